"""Algorithms over many problems: mean ranks, Friedman's test, and the share of targets reached."""

from math import factorial, log
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from popstat.evidence.intervals import mean_interval
from popstat.evidence.standings import LEVEL, as_wins

SHUFFLES = 9999
OVERALL_LEVEL = LEVEL / 2  # the tests of single problems have the other half
TARGET_GAPS = np.logspace(0, -2, 11)  # of the gap between a typical early error and the least of any run


class FriedmanTest(NamedTuple):
    """Whether the algorithms' places differ over the problems.

    Attributes:
        problems: How many problems have runs of every algorithm.
        statistic: Friedman's chi-squared, corrected for ties.
        p: From shuffling the places within each problem: exact where there are few ways to, and at least 0.0001.
        critical_difference: Nemenyi's, at 5%. Mean ranks further apart than this differ, if any do.
        is_testable: Whether there are enough problems and algorithms for any outcome to count.
    """

    problems: int
    statistic: float
    p: float
    critical_difference: float
    is_testable: bool

    @property
    def differs(self) -> bool:
        return self.p < OVERALL_LEVEL

    @property
    def level_for_pairs(self) -> float:
        """Both kinds of test share the 5% of false findings. This one hands on its half when it finds one."""
        return LEVEL - OVERALL_LEVEL if self.is_testable and not self.differs else LEVEL


def places(standings: pd.DataFrame) -> pd.DataFrame:
    """Problems by algorithms. A problem that lacks an algorithm's runs is left out."""
    return standings.pivot_table("rank", "problem", "algorithm", sort=False).dropna()


def friedman_test(standings: pd.DataFrame) -> FriedmanTest:
    grid = places(standings).to_numpy()
    n_problems, n_algorithms = grid.shape
    if n_problems < 2 or n_algorithms < 2:
        return FriedmanTest(n_problems, np.nan, np.nan, np.nan, is_testable=False)
    centred = grid - (n_algorithms + 1) / 2
    scale = (n_algorithms - 1) / ((centred**2).sum() or 1.0)

    def statistic(*algorithms: np.ndarray, axis: int) -> np.ndarray:
        return scale * sum(column.sum(axis=axis) ** 2 for column in algorithms)

    test = scipy.stats.permutation_test(  # the usual chi-squared p is too small with few problems
        centred.T,
        statistic,
        permutation_type="samples",
        n_resamples=SHUFFLES,
        batch=1000,
        alternative="greater",
        random_state=0,
    )
    studentized = scipy.stats.studentized_range.ppf(1 - LEVEL, n_algorithms, np.inf)
    log_least_p = (1 - n_problems) * log(factorial(n_algorithms))  # when every problem has the same order
    return FriedmanTest(
        problems=n_problems,
        statistic=float(test.statistic),
        p=float(test.pvalue),
        critical_difference=float(
            studentized * np.sqrt(n_algorithms * (n_algorithms + 1) / (12 * n_problems))
        ),
        is_testable=log_least_p < log(OVERALL_LEVEL),
    )


def mean_ranks(standings: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """A row for each algorithm, best first, with a t interval over the problems.

    `firsts` counts the problems where it has the first place alone. `wins` and `losses` count the tests,
    against one rival on one problem, that found a difference.
    """
    grid = places(standings)
    table = mean_interval(grid.melt(var_name="algorithm", value_name="rank"), ["algorithm"], "rank")
    table = table.rename(columns={"mean": "mean_rank", "runs": "problems"}).set_index("algorithm")
    table[["low", "high"]] = table[["low", "high"]].clip(1, grid.shape[1])
    table.loc[table.low == table.high, ["low", "high"]] = np.nan  # the same place every time is no certainty
    clear = as_wins(tests[tests.differs])
    counts = pd.DataFrame(
        {
            "firsts": (grid == 1).sum(),
            "wins": clear.algorithm.value_counts(),
            "losses": clear.other.value_counts(),
        }
    )
    table = table.join(counts.fillna(0).astype(int))
    table["success_rate"] = standings.groupby("algorithm").success_rate.mean()
    return table.sort_values("mean_rank", kind="stable").reset_index()


def targets_reached(errors: pd.DataFrame) -> pd.DataFrame:
    """For each algorithm and share of the budget: the share of targets reached, over problems and runs.

    `errors` has each run's best training error so far. Its index has the problem and the algorithm, and its
    columns are shares of the budget.
    """
    by_problem = []
    for _, runs in errors.groupby("problem", sort=False):
        finite = runs.replace(np.inf, np.nan)
        least = finite.min(axis=None)
        early = finite.bfill(axis=1).iloc[:, 0].median()
        targets = least + (early - least) * TARGET_GAPS
        reached = pd.DataFrame(
            np.mean(runs.to_numpy()[..., None] <= targets, axis=-1), runs.index, runs.columns
        )
        by_problem.append(reached.groupby("algorithm", sort=False).mean())
    table = pd.concat(by_problem).groupby("algorithm", sort=False).mean()
    return table.rename_axis(columns="budget_share").stack().rename("reached").reset_index()
