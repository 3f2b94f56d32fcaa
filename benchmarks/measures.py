"""The measures of a run, and the test of whole curves: python benchmarks/measures.py cost|curves"""

import sys
import time

import numpy as np
import pandas as pd
from scipy.stats import binomtest

import popstat
from evolve.problems import find_problem
from popstat.evidence.differences import CURVES, ERROR, PROGRESS, differences
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.measures import measures_table

QUICK = dict(views="local", controls="none", experiments=0, trial_runs=0, jobs=1, seed=27)
POOL, RUNS, GENERATIONS, CONTRASTS = 100, 10, 30, 200


def cost():
    """The CPU time of the measures of ten runs of the default size."""
    for name in ("pagie", "multiplexer", "ant", "top-half"):
        study = popstat.study(name, **QUICK)
        runs, seconds = [study.archive(run) for run in range(study.runs)], []
        for _ in range(3):
            start = time.process_time()
            measures_table(runs, [Evaluator(find_problem(name)) for _ in runs])
            seconds.append(time.process_time() - start)
        print(f"{name}: {min(seconds):.2f} to {max(seconds):.2f} s", flush=True)


def unchanged(runs, rng):
    return runs


def halved(runs, rng):
    return runs[runs.generation <= GENERATIONS // 2]


def ending_early(runs, rng):
    return runs[runs.generation <= rng.integers(5, GENERATIONS + 1, POOL)[runs.run]]


def larger_in_the_middle(runs, rng):
    """By up to twice the size, around the middle generation. The ends are as they were."""
    bump = np.clip(1 - abs(runs.generation - GENERATIONS / 2) / 10, 0, None)
    return runs.assign(mean_size=runs.mean_size * (1 + bump))


def curves():
    """Each contrast draws both set-ups from one pool of real runs, and then changes the second."""
    pool = popstat.study("multiplexer", runs=POOL, generations=GENERATIONS, population=100, **QUICK).measures
    rng = np.random.default_rng(27)
    for change in (unchanged, halved, ending_early, larger_in_the_middle):
        found = pd.DataFrame(_found(pool, change, rng) for _ in range(CONTRASTS))
        for name, count in found.sum().items():
            low, high = binomtest(count, CONTRASTS).proportion_ci()
            print(f"{change.__name__}, {name}: {count / CONTRASTS:.1%} [{low:.1%}, {high:.1%}]", flush=True)


def _found(pool, change, rng):
    one, other = (pool[pool.run.isin(runs)] for runs in rng.permutation(POOL)[: 2 * RUNS].reshape(2, -1))
    both = pd.concat([one.assign(setup="one"), change(other, rng).assign(setup="other")])
    # Ends at different generations do differ. So they are taken uncut, and only the curves can show the cut.
    last = pd.concat([one.assign(setup="one"), other.assign(setup="other")]).query(
        "generation == @GENERATIONS"
    )
    names = {column: name for name, column in CURVES.items() if column in last}
    ends = last.rename(columns=names).melt(["setup", "run"], list(names.values()), "measure").dropna()
    table = differences(ends.assign(kind=PROGRESS), both, (PROGRESS, ERROR))
    real = table[table.verdict == "real"]
    return {
        "primary": real.primary.any(),
        "any other": not real.primary.all(),
        "any curve": (real.kind == "curve").any(),
        "curve of size": (real.measure == "curve of mean size").any(),
    }


if __name__ == "__main__":
    {"cost": cost, "curves": curves}[sys.argv[1]]()
