"""`popstat analyze` on one long table: CPU time and peak memory, as the runs grow and beside another checkout.

python benchmarks/long_logs.py [--runs 30 300] [--generations 100] [--population 500] [--against CHECKOUT]

The log repeats the populations of three real runs of `gp` on Pagie, with new constants in each copy.
"""

import argparse
import csv
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

HERE = Path(__file__).resolve().parent.parent
REAL_RUNS = 3
CAP = 2 << 30  # on our address space


def write_log(path, runs, generations, population):
    """In a process of its own, since a child's peak memory starts at its parent's."""
    import numpy as np

    from evolve import search
    from evolve.gp import GP
    from evolve.problems import find_problem

    problem = find_problem("pagie")

    def evolved(seed):
        sampler = GP(problem.language, np.random.default_rng(seed), population, max_height=5)
        populations = (sampler.population for _ in islice(search(sampler, problem), generations))
        return [
            (generation, programs.text(k), programs.errors[k])
            for generation, programs in enumerate(populations)
            for k in range(len(programs))
        ]

    real = [evolved(seed) for seed in range(min(runs, REAL_RUNS))]
    with Path(path).open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["run", "generation", "program", "error"])
        for run in range(runs):
            constant = f"0.{100 + run}"
            rows = real[run % len(real)]
            table.writerows((run, g, re.sub(r"0\.1\b", constant, text), error) for g, text, error in rows)


def measure(checkout, log, out, options):
    """CPU seconds and peak megabytes of the command, in one process."""
    command = [
        sys.executable,
        "-m",
        "popstat",
        "analyze",
        log,
        "--out",
        out,
        "--jobs=1",
        "--constants=pooled",
    ]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (CAP, CAP)) if checkout == HERE else None
    process = subprocess.Popen(
        [*command, *options], cwd=log.parent, env=environment, stdout=subprocess.DEVNULL, preexec_fn=cap
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{checkout} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def mean_scores(out):
    scores = defaultdict(list)
    with (out / "networks.csv").open() as file:
        for row in csv.DictReader(file):
            scores[row["view"]].append(float(row["score"]))
    return ", ".join(f"{view} {fmean(values):.1f}" for view, values in scores.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(epilog="Other options go to popstat analyze.")
    parser.add_argument("--runs", type=int, nargs="+", default=[30])
    parser.add_argument("--generations", type=int, default=100)
    parser.add_argument("--population", type=int, default=500)
    parser.add_argument(
        "--against", type=Path, help="another checkout, such as a release, for the first size"
    )
    given, options = parser.parse_known_args()
    checkouts = [HERE, *([given.against.resolve()] if given.against else [])]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log.csv")
        print("| code | runs | log, MB | CPU, s | peak memory, MB | mean score of a network |")
        for index, runs in enumerate([REAL_RUNS, *given.runs]):
            sizes = (runs, given.generations, given.population) if index else (runs, 3, 100)
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(write_log, log, *sizes).result()
            for number, checkout in enumerate(checkouts if index < 2 else [HERE]):
                out = Path(scratch, f"{index}-{number}")
                seconds, peak = measure(checkout, log, out, options)
                if index:  # the first, tiny log only compiles the kernels
                    size = log.stat().st_size / 1e6
                    cells = (
                        checkout.name,
                        runs,
                        f"{size:.0f}",
                        f"{seconds:.1f}",
                        f"{peak:.0f}",
                        mean_scores(out),
                    )
                    print("", *cells, "", sep=" | ", flush=True)
