"""`popstat analyze` on one long table with parents: its time and peak memory, as the runs grow.

python benchmarks/long_logs.py [--runs 30 300] [--generations 20] [--population 500]

The log repeats the populations of three real runs of `gp` on Pagie, with new constants in each copy.
"""

import argparse
import csv
import re
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from commands import popstat

from evolve import search
from evolve.gp import GP
from evolve.problems import find_problem

REAL_RUNS = 3


def evolved(seed, generations, population):
    problem = find_problem("pagie")
    sampler = GP(problem.language, np.random.default_rng(seed), population, max_height=5)
    populations = (sampler.population for _ in islice(search(sampler, problem), generations))
    return [
        (programs.text(k), generation, programs.errors[k], k, programs.parents[k], programs.donors[k])
        for generation, programs in enumerate(populations)
        for k in range(len(programs))
    ]


def write_log(path, runs, generations, population):
    real = [evolved(seed, generations, population) for seed in range(REAL_RUNS)]
    with Path(path).open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["run", "program", "generation", "error", "id", "parent", "donor"])
        for run in range(runs):
            constant = f"0.{100 + run}"
            table.writerows(
                (run, re.sub(r"0\.1\b", constant, text), *rest) for text, *rest in real[run % REAL_RUNS]
            )


def analysed(runs, generations, population):
    """The log's megabytes, and the cost of the command in one process."""
    with TemporaryDirectory() as scratch:
        log, out = Path(scratch, "log.csv"), Path(scratch, "out")
        write_log(log, runs, generations, population)
        cost = popstat(f"analyze {log} --out {out} --jobs 1 --constants pooled")
        assert (out / "lineages.csv").exists(), "the parents were not read"
        return log.stat().st_size / 1e6, cost


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, nargs="+", default=[30, 300])
    parser.add_argument("--generations", type=int, default=20)
    parser.add_argument("--population", type=int, default=500)
    args = parser.parse_args()
    analysed(REAL_RUNS, 3, args.population)  # which compiles the kernels
    print("| runs | log, MB | seconds | peak memory, MB |")
    for runs in args.runs:
        size, cost = analysed(runs, args.generations, args.population)
        print(f"| {runs} | {size:.0f} | {cost.seconds:.0f} | {cost.megabytes:.0f} |", flush=True)
