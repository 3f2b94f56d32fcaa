"""Are a Recorder's parents those of a plain twin, is the run unchanged, and what does recording them cost?

python benchmarks/parents.py [DEAP/examples/gp]     (the examples are in DEAP's source distribution)
"""

import contextlib
import gc
import random
import sys
import time
from pathlib import Path

import numpy as np
from recorder import EXAMPLES
from recorder import run as run_example
from scipy import stats

import popstat

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from pedigrees import Twin, by_hand, first_generation, new_toolbox, origins, plus, simple

LOOPS = {"eaSimple": simple, "eaMuPlusLambda": plus, "by hand": by_hand}
POPULATION, GENERATIONS = 300, 40
SEEDS, TURNS = range(100, 103), 20
LOW_LIMIT, USUAL_LIMIT = 5, 17  # heights for staticLimit


def check(loop, seed):
    """The programs, those whose parent, donor and operator are the twin's, and whether the run is the same."""
    books = Twin(LOW_LIMIT).run(loop, first_generation(seed, POPULATION), GENERATIONS)
    plain, recorded = (run(loop, seed, LOW_LIMIT, with_parents) for with_parents in (False, True))
    found = [origin for programs in recorded["recorder"].generations.values() for origin in origins(programs)]
    expected = [entry[1:] for entries in books for entry in entries]
    right = sum(one == other for one, other in zip(found, expected, strict=True))
    return len(expected), right, plain["outcome"] == recorded["outcome"]


def run(loop, seed, height, with_parents):
    toolbox, population = new_toolbox(height), first_generation(seed, POPULATION)
    start = time.process_time()
    recorder = popstat.Recorder(toolbox=toolbox) if with_parents else None
    loop(population, toolbox, GENERATIONS, recorder)
    seconds = time.process_time() - start
    outcome = [(str(one), one.fitness.values) for one in population], random.getstate()
    return {"recorder": recorder, "seconds": seconds, "outcome": outcome}


def cost(timed):
    """The time that `timed(with_parents)` adds, from pairs of turns, with its 95% interval."""
    turns = np.array([[(gc.collect(), timed(parents))[1] for parents in (False, True)] for _ in range(TURNS)])
    added = turns[:, 1] / turns[:, 0] - 1
    low, high = stats.ttest_1samp(added, 0).confidence_interval()
    return f"{turns[:, 0].mean():.1f} | {added.mean():.1%} ({low:.1%} to {high:.1%})"


def loop_row(name, loop):
    programs, right, unchanged = np.sum([check(loop, seed) for seed in SEEDS], axis=0)
    added = cost(lambda with_parents: run(loop, SEEDS[0], USUAL_LIMIT, with_parents)["seconds"])
    return f"| {name} | {programs:,} | {right:,} | {unchanged} of {len(SEEDS)} | {added} |"


def example_row(example):
    outcomes = []

    def timed(with_parents):
        recorders = []

        def wrap(stats, toolbox):
            if not recorders:
                recorders.append(popstat.Recorder(stats, toolbox=toolbox) if with_parents else stats)
            return recorders[0]

        outcome, seconds = run_example(example, wrap)
        outcomes.append(outcome)
        return seconds

    added = cost(timed)
    return f"| {example} | {all(outcome == outcomes[0] for outcome in outcomes)} | {added} |"


if __name__ == "__main__":
    print("| loop | programs | with the twin's parents | runs unchanged | stock run, s | added time |")
    for name, loop in LOOPS.items():
        print(loop_row(name, loop), flush=True)
    for folder in sys.argv[1:]:
        print("| example | unchanged | stock run, s | added time |")
        with contextlib.chdir(folder):
            for example in EXAMPLES:
                print(example_row(example), flush=True)
