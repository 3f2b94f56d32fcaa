"""How soon and how well the calls of a fitness that sleeps for 20 ms are foretold.

python benchmarks/slow_fitness.py [SEED]

With the default budget, experiments take half an hour. So the first table stops the sleeping once the estimate is
given, and compares only the number of calls. The second lets each command run to its end, on a small budget.
"""

import io
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from itertools import islice

import numpy as np

import popstat
from evolve import Problem, search
from evolve.gp import GP
from evolve.problems import find_problem

SLEEP = 0.02
SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600}
HEARD = []  # when each estimate came, and its line
SMALL = {"views": "labels", "controls": "none"}


class Listener(io.StringIO):
    def write(self, text):
        if "will call" in text:
            HEARD.append((time.perf_counter(), text))


class Sleeping(Problem):
    """A built-in problem that sleeps for each program, in `threads` threads."""

    def __init__(self, name, threads, to_the_end):
        self.quick, self.threads, self.to_the_end = find_problem(name), threads, to_the_end
        self.name, self.language, self.limits = name, self.quick.language, self.quick.limits
        self.calls = 0

    @property
    def has_map(self):
        return self.threads > 1

    def errors(self, programs):
        self.calls += len(programs)
        if self.to_the_end or not HEARD:
            with ThreadPoolExecutor(self.threads) as pool:
                list(pool.map(time.sleep, [SLEEP] * len(programs)))
        return self.quick.errors(programs)


def analysis(problem, runs, population, seed):
    """`analyze` on logs that are made now, with the quick fitness."""
    samplers = (
        GP(problem.language, np.random.default_rng([seed, run]), population, max_height=5)
        for run in range(runs)
    )
    logs = [[one.population for _ in islice(search(one, problem.quick), 6)] for one in samplers]
    return partial(popstat.analyze, *logs, problem=problem, **SMALL)


def foretold(command, **options):
    """The seconds to the first estimate, the calls and seconds of all, and the seconds that really followed."""
    HEARD.clear()
    start = time.perf_counter()
    with redirect_stdout(io.StringIO()), redirect_stderr(Listener()):
        command(**options)
    calls = seconds = 0
    for _, line in HEARD:
        count, length, unit = re.search(r"about ([\d,]+) times.*? about (\d+) (\w+)", line).groups()
        calls += int(count.replace(",", ""))
        seconds += int(length) * SECONDS[unit]
    first = HEARD[0][0]
    return first - start, calls, seconds, time.perf_counter() - first


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 1
    print(
        "| problem | runs | estimate after, s | calls foretold | range given | calls made | made / foretold |"
    )
    for name, runs, population in [
        *[("pagie", 10, 200), ("pagie", 1, 50), ("quartic", 5, 50), ("ant", 3, 100)],
        *[("multiplexer", 5, 100), ("loan", 3, 100), ("max", 10, 50), ("order", 5, 100)],
    ]:
        problem = Sleeping(name, 1, to_the_end=False)
        after, calls, _, _ = foretold(analysis(problem, runs, population, seed), seed=seed, jobs=1)
        made, spread = problem.calls, "".join(re.findall(r"from ([\d,]+ to [\d,]+)", HEARD[0][1]))
        print(
            f"| {name} | {runs} | {after:.1f} | {calls:,} | {spread} | {made:,} | {made / calls:.2f} |",
            flush=True,
        )
    print("| command | first estimate after, s | foretold, s | taken, s |")
    serial, threaded = (Sleeping("pagie", threads, to_the_end=True) for threads in (1, 8))
    for label, command, jobs, budget in (
        ("`analyze`", analysis(serial, 3, 100, seed), 1, 2000),
        ("`analyze`, 2 jobs", analysis(serial, 3, 100, seed), 2, 4000),
        ("`analyze`, a map of 8 threads", analysis(threaded, 3, 100, seed), 1, 12_000),
        ("`study`", partial(popstat.study, serial, runs=2, population=100, generations=2, **SMALL), 1, 2000),
        ("`learn`", partial(popstat.learn, serial, runs=2, evaluations=300), 1, 2000),
    ):
        after, _, seconds, taken = foretold(command, seed=seed, jobs=jobs, experiments=budget)
        print(f"| {label} | {after:.1f} | {seconds} | {taken:.0f} |", flush=True)
