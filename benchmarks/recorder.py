"""Run DEAP's own GP examples with and without a Recorder: are the runs identical, and what does it cost?

python benchmarks/recorder.py DEAP/examples/gp     (the examples are in DEAP's source distribution)
"""

import contextlib
import io
import random
import re
import sys
import tempfile
import time
import warnings
from pathlib import Path

import popstat

EXAMPLES = ("symbreg", "ant", "multiplexer", "parity", "spambase", "adf_symbreg")


class TimedRecorder(popstat.Recorder):
    """Also records to a folder, and times both inside the run, where a busy machine cannot blur them."""

    def __init__(self, stats, out):
        super().__init__(stats)
        self.on_disk, self.seconds = popstat.Recorder(out=out), [0.0, 0.0]

    def record(self, population, generation=None):
        for index, record in enumerate([super().record, self.on_disk.record]):
            start = time.process_time()
            record(population, generation)
            self.seconds[index] += time.process_time() - start


def run(example, wrap):
    """The example's outcome and CPU time, with `wrap` around the statistics that its loop uses."""
    source = Path(f"{example}.py").read_text()
    source = re.sub(r"\bm?stats(?=\.compile|,\s+halloffame)", r"wrap(\g<0>, toolbox)", source)
    script, printed = {"__name__": example, "wrap": wrap}, io.StringIO()
    with contextlib.redirect_stdout(printed), warnings.catch_warnings(action="ignore"):
        exec(compile(source, example, "exec"), script)
        random.seed(0)
        start = time.process_time()
        population = script["main"]()[0]
        seconds = time.process_time() - start
    trees = [list(map(str, one)) if example.startswith("adf") else str(one) for one in population]
    return (trees, [one.fitness.values for one in population], printed.getvalue(), random.getstate()), seconds


def measure(example, out):
    recorders = []

    def wrap(stats, toolbox):
        if not recorders:
            recorders.append(TimedRecorder(stats, out))
        return recorders[0]

    stock, seconds = run(example, lambda stats, toolbox: stats)
    identical = run(example, wrap)[0] == stock
    [recorder] = recorders
    in_memory, on_disk = (cost / seconds for cost in recorder.seconds)
    edges = len(popstat.analyze(recorder, jobs=1).edges)
    print(
        f"| {example} | {seconds:.1f} | {identical} | {in_memory:.2%} | {on_disk:.2%} | {edges:,} |",
        flush=True,
    )


if __name__ == "__main__":
    print("| example | stock run, s | identical | cost in memory | cost to a folder | edges found |")
    with contextlib.chdir(sys.argv[1]), tempfile.TemporaryDirectory() as scratch:
        for example in sys.argv[2:] or EXAMPLES:
            measure(example, Path(scratch, example))
