"""Statistics over a comparison's runs. They use ranks, since errors have heavy tails and may be infinite."""

from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from popstat.evidence.corrections import holm
from popstat.evidence.ranks import rank_test

KEYS = ["problem", "algorithm"]
LEVEL = 0.05  # of significance
_KEPT_BITS = 40  # of an error's 53


def median_interval(values: ArrayLike) -> tuple[float, float, float]:
    """The median, and two order statistics that hold it with at least 95%. That takes six values."""
    ordered = np.sort(np.asarray(values, np.float64))
    outside = int(scipy.stats.binom.ppf(0.025, len(ordered), 0.5))
    low, high = (ordered[outside - 1], ordered[-outside]) if outside else (np.nan, np.nan)
    return float(np.median(ordered)), low, high


def share_interval(hits: int, runs: int) -> tuple[float, float, float]:
    """A share, and its 95% Wilson interval."""
    low, high = scipy.stats.binomtest(hits, runs).proportion_ci(method="wilson")
    return hits / runs, low, high


def without_rounding(errors: ArrayLike, rounding: ArrayLike) -> np.ndarray:
    """Errors to twelve digits, and zero for those within `rounding` of it, so that ties tie."""
    values = np.asarray(errors, np.float64)
    fractions, exponents = np.frexp(values)
    shortened = np.ldexp(np.round(np.ldexp(fractions, _KEPT_BITS)), exponents - _KEPT_BITS)
    return np.where(np.abs(values) < np.asarray(rounding), 0.0, shortened)


def with_ties(results: pd.DataFrame) -> pd.DataFrame:
    """The same runs, with both their errors `without_rounding`."""
    errors = {
        name: without_rounding(results[name], results.rounding) for name in ("train_error", "test_error")
    }
    return results.assign(**errors)


def is_below_zero(errors: Any, rounding: Any) -> Any:
    """Where errors fall below zero although the tolerance is above it, being under it solves nothing."""
    return (rounding > 0) & (errors < -rounding)


def success_costs(results: pd.DataFrame, unit: str = "evaluations") -> pd.Series:
    """What each run spent up to its success, or infinity without one."""
    return results[f"{unit}_to_success"].where(results.success, np.inf)


def run_ranks(results: pd.DataFrame, unit: str = "evaluations") -> pd.Series:
    """The one rule: each run's rank among those on its problem, where 1 is best and ties share their mean.

    Successes come first, by what they cost in the budget's `unit`. Then the test error decides.
    """
    keys = with_ties(results).assign(cost=success_costs(results, unit))
    return keys.groupby(["cost", "test_error"]).ngroup().groupby(results.problem).rank()


def summarise(results: pd.DataFrame, unit: str = "evaluations") -> pd.DataFrame:
    """A row for each problem and algorithm. `rank` is its place there, by its runs' mean rank."""
    groups = with_ties(results).assign(cost=success_costs(results, unit)).groupby(KEYS, sort=False)
    table = pd.DataFrame([dict(zip(KEYS, key, strict=True)) | _summary(runs) for key, runs in groups])
    table["rank"] = table.groupby("problem")["rank"].rank()
    return table


def _summary(runs: pd.DataFrame) -> dict[str, Any]:
    successes = int(runs.success.sum())
    spent = runs.evaluations_to_success.fillna(runs.evaluations).sum()
    row: dict[str, Any] = {"runs": len(runs), "rank": runs["rank"].mean()}
    row["train_error"], row["train_low"], row["train_high"] = median_interval(runs.train_error)
    row["test_error"], row["test_low"], row["test_high"] = median_interval(runs.test_error)
    row["success_rate"], row["success_low"], row["success_high"] = share_interval(successes, len(runs))
    row["cost"], row["cost_low"], row["cost_high"] = median_interval(runs.cost)
    return row | {
        "expected_evaluations": spent / successes if successes else np.inf,  # with restarts until a success
        "overfitted": int((runs.train_success & ~runs.success).sum()),
        "has_test_set": runs.has_test_set.any(),
        "size": runs["size"].median(),
        "seconds": runs.seconds.median(),
        "probe_share": runs.probe_evaluations.sum(skipna=False) / max(runs.evaluations.sum(), 1),
        "repeats": runs.repeats.mean(),
    }


def rank_tests(results: pd.DataFrame, measure: str = "rank") -> pd.DataFrame:
    """A two-sided Mann-Whitney test for each pair of algorithms on each problem, Holm-corrected over all.

    `effect` is Vargha and Delaney's A: the chance that a run of `algorithm` has a lower `measure` than a run
    of `other`, with ties counting half.
    """
    rows = []
    for problem, runs in results.groupby("problem", sort=False):
        groups = runs[measure].rank().groupby(runs.algorithm, sort=False)
        ranks = {name: group.to_numpy() for name, group in groups}
        for (name, own), (other, theirs) in combinations(ranks.items(), 2):
            rows.append((problem, name, other, *rank_test(own, theirs)))
    table = pd.DataFrame(rows, columns=[*KEYS, "other", "effect", "p"])
    return table.assign(p_adjusted=holm(table.p))


def least_p(runs: int, other_runs: int) -> float:
    """The p of that test when every run of one algorithm beats every run of the other."""
    return 2 / comb(runs + other_runs, runs)


def as_wins(tests: pd.DataFrame) -> pd.DataFrame:
    """The same tests, each turned so that `algorithm` is the one that did better."""
    lost = tests.effect < 0.5
    return tests.assign(
        algorithm=tests.algorithm.mask(lost, tests.other),
        other=tests.other.mask(lost, tests.algorithm),
        effect=tests.effect.mask(lost, 1 - tests.effect),
    )


def budget_unit(curves: pd.DataFrame) -> str:
    return "evaluations" if "evaluations" in curves else "seconds"


def quartile_curves(curves: pd.DataFrame) -> pd.DataFrame:
    """The runs' median best error at each checkpoint, with the quartiles as `low` and `high`."""
    errors = curves.groupby([*KEYS, budget_unit(curves)], sort=False).best_error
    low, high = errors.quantile(0.25, "lower"), errors.quantile(0.75, "higher")
    table = pd.DataFrame({"median": errors.median(), "low": low, "high": high, "runs": errors.size()})
    is_whole = table.runs == table.groupby(KEYS).runs.transform("max")  # pilots end at different points
    return table[is_whole].reset_index()
