"""Lexicase selection against DEAP's, in CPU seconds at 2,000 programs and 40 cases; then `gp`'s selections compared.

python benchmarks/lexicase.py
"""

import random
import time
from itertools import islice

import numpy as np
from deap import base, tools

import popstat
from evolve import Language, Numeric, search
from evolve.gp import GP, Fitness, Tree, select_by_lexicase
from evolve.problems.numeric import rmse, share_wrong

PROGRAMS, CASES = 2000, 40
DEAPS_SHARE = 20  # DEAP starts afresh for each parent, so one in this many is timed
GENERATIONS = 0, 10


class ByCase(base.Fitness):
    weights = (-1.0,) * CASES


def tables(is_real):
    """The errors by case of some generations of a run."""
    x, y = np.random.default_rng(0).uniform(-3, 3, (2, CASES))
    language = Language.of({"+": 2, "-": 2, "*": 2, "%": 2}, ["x", "y"], (-1, 1))
    cases = {"x": x, "y": y}, np.sin(x * y)
    problem = Numeric("sine", language, cases, loss=rmse if is_real else share_wrong)
    sampler = GP(language, np.random.default_rng(0), population=PROGRAMS, selection="lexicase")
    for generation, _ in enumerate(islice(search(sampler, problem), max(GENERATIONS) + 1)):
        if generation in GENERATIONS:
            yield generation, sampler.population.case_errors


def seconds(select, *arguments):
    start = time.process_time()
    select(*arguments)
    return time.process_time() - start


def side_by_side(table, deaps_selection):
    ours, theirs = [Tree() for _ in table], [Tree() for _ in table]
    for our, their, row in zip(ours, theirs, table, strict=True):
        our.fitness, our.case_errors = Fitness(-row.mean()), row
        their.fitness = ByCase(tuple(row.tolist()))
    fast = np.median([seconds(select_by_lexicase, ours, PROGRAMS, random.Random(seed)) for seed in range(5)])
    return fast, DEAPS_SHARE * seconds(deaps_selection, theirs, PROGRAMS // DEAPS_SHARE)


if __name__ == "__main__":
    random.seed(0)
    for is_real, selection in (False, tools.selLexicase), (True, tools.selAutomaticEpsilonLexicase):
        for generation, table in tables(is_real):
            fast, slow = side_by_side(table, selection)
            print(
                f"{selection.__name__}, generation {generation}: {slow:.1f} s; ours {fast:.4f} s, {slow / fast:.0f}x"
            )
    algorithms = ["gp", "gp:selection=lexicase", "gp:selection=double", "gp:elite=5"]
    summaries = {"success": "sum", "train_error": "median", "size": "median", "seconds": "median"}
    for problem in "multiplexer:bits=11", "parity:bits=6", "nguyen-7":
        comparison = popstat.compare(
            problem, algorithms=algorithms, runs=10, population=500, evaluations=20_000, jobs=1
        )
        print(problem, comparison.results.groupby("algorithm").agg(summaries), sep="\n")
