"""Samplers on the typed problems, against random typed programs: python benchmarks/typed.py [runs] [algorithms]"""

import sys

import pandas as pd
from scipy.stats import mannwhitneyu

import popstat
from evolve.algorithms import Algorithm
from evolve.problems.typed import TASKS
from evolve.programs.growing import random_trees
from evolve.seen import Seen

EVALUATIONS = 20_000
SEED = 1


class RandomTyped:
    """Ramped half-and-half within the types. It spends no evaluation on a program that it has had before."""

    def __init__(self, language, rng, max_size=63):
        self.language, self.rng, self.max_size, self.seen = language, rng, max_size, Seen()

    def ask(self):
        drawn = random_trees(self.language, self.rng, 1000, max_height=5, max_size=self.max_size)
        return drawn.take(self.seen.admit(drawn.hashes))

    def tell(self, errors):
        pass


def main(runs=20, algorithms="gp,ofgp-elite,patterns"):
    entered = [Algorithm("random", RandomTyped, {}), *algorithms.split(",")]
    options = {"runs": int(runs), "evaluations": EVALUATIONS, "population": 500, "seed": SEED, "jobs": 1}
    results = popstat.compare(*TASKS, algorithms=entered, stop_at_success=True, **options).results
    rows = []
    for (problem, algorithm), own in results.groupby(["problem", "algorithm"], sort=False):
        blind = results[(results.problem == problem) & (results.algorithm == "random")]
        rows.append(
            {
                "problem": problem,
                "algorithm": algorithm,
                "solved": own.solved.sum(),
                "median_error": own.best_error.median(),
                "median_test_error": own.test_error.median(),
                "median_evaluations": own.evaluations.median(),
                "p": mannwhitneyu(own.best_error, blind.best_error, alternative="less").pvalue,
                "repaired": own.repaired.mean(),
            }
        )
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format))


if __name__ == "__main__":
    main(*sys.argv[1:])
