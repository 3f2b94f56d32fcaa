"""Typed problems: python benchmarks/typed.py search|repairs|networks"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

import popstat
from evolve.algorithms import ALGORITHMS, Algorithm
from evolve.problems import find_problem, known
from evolve.problems.typed import TASKS
from evolve.programs.growing import random_trees
from evolve.programs.positions import Positions, occupancy
from evolve.programs.types import Types
from evolve.seen import Seen
from popstat.options import Method
from popstat.views.learning import learn
from popstat.views.view import LABELS, LOCAL

RUNS, SEED = 15, 1
SEEDS = range(1, 11)


class RandomTyped:
    """Ramped half-and-half within the types. It spends no evaluation on a program that it has had before."""

    def __init__(self, language, rng, max_size=63):
        self.language, self.rng, self.max_size, self.seen = language, rng, max_size, Seen()

    def ask(self):
        drawn = random_trees(self.language, self.rng, 2000, max_height=5, max_size=self.max_size)
        return drawn.take(self.seen.admit(drawn.hashes))

    def tell(self, errors):
        pass


def search():
    """Three samplers with their default settings, against random typed programs."""
    algorithms = [Algorithm("random", RandomTyped, {}), "gp", "ofgp-elite", "patterns"]
    results = popstat.compare(
        *TASKS, algorithms=algorithms, runs=RUNS, seed=SEED, stop_at_success=True, jobs=1
    ).results
    blind = results[results.algorithm == "random"]
    for (problem, algorithm), own in results.groupby(["problem", "algorithm"], sort=False):
        test = mannwhitneyu(own.test_error, blind.test_error[blind.problem == problem])
        yield {
            "problem": problem,
            "algorithm": algorithm,
            "successes": own.success.sum(),
            "median_test_error": own.test_error.median(),
            "p": test.pvalue,
            "microseconds_each": 1e6 * own.seconds.sum() / own.evaluations.sum(),
        }


def repairs():
    """The share of each algorithm's programs that are repaired, in one short run on each problem."""
    results = popstat.compare(
        *TASKS, algorithms=list(ALGORITHMS), runs=1, evaluations=5000, seed=SEED, jobs=1
    ).results
    for algorithm, own in results.groupby("algorithm", sort=False):
        yield {"algorithm": algorithm, "least": own.repaired.min(), "most": own.repaired.max()}


def networks():
    """Of ten populations in the language of `loan`, how many have any edge, or one of the planted relation."""
    language = find_problem("loan").language
    for name in "null-hash", "null-size", "null-sum", "planted-parent", "planted-sibling":
        samples = [_selected(known.KNOWN[name](seed, language), seed) for seed in SEEDS]
        planted = name.partition("planted-")[2]
        for types in language.types, Types():
            row = {"problem": name, "types": "known" if types.signatures else "hidden"}
            for view in LABELS, LOCAL:
                found = [
                    _relations(view, replace(one, language=replace(language, types=types))) for one in samples
                ]
                row[view.name] = sum(planted in own if planted else bool(own) for own in found)
            yield row


def _selected(problem, seed):
    """The best twentieth of random programs of about one size."""
    programs = random_trees(problem.language, np.random.default_rng(seed), 300_000, max_height=4)
    programs = programs.take((programs.sizes >= 12) & (programs.sizes <= 20))
    return programs.scored(problem.errors(programs)).best(len(programs) // 20)


def _relations(view, programs):
    positions = Positions.most_occupied(occupancy(programs, 15), 15)
    network = learn(view, view.tabulate(programs, positions), Method(), np.random.default_rng(0))
    ends = [(parent, child) for child, own in enumerate(network.parents) for parent in own]
    return set(view.relations(positions, *np.array(ends, int).reshape(-1, 2).T))


if __name__ == "__main__":
    rows = {"search": search, "repairs": repairs, "networks": networks}[sys.argv[1]]()
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format))
