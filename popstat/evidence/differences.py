"""Which measures differ between set-ups, by a permutation test over their runs."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from popstat.evidence.corrections import bonferroni
from popstat.evidence.standings import LEVEL, least_p, without_rounding
from popstat.evidence.verdicts import NOT_DETECTED, REAL, UNTESTABLE

PERMUTATIONS = 9999
KEYS = ["kind", "measure"]
ERROR = "best error"
COLUMNS = [*KEYS, "setup", "other", "value", "other_value", "low", "high", "p", "verdict", "reason"]


def differences(measures: pd.DataFrame) -> pd.DataFrame:
    """A row for each measure and pair of set-ups. `measures` has the columns setup, run, kind, measure, value.

    `value` and `other_value` are means over runs, and `low` and `high` are Welch's 95% interval of the first
    less the second. Errors have heavy tails, so they get medians and no interval. `p` allows for every
    measure and pair.
    """
    keys = pd.MultiIndex.from_frame(measures[KEYS].drop_duplicates())
    by_setup = {
        name: rows.pivot(index="run", columns=KEYS, values="value").reindex(columns=keys)
        for name, rows in measures.groupby("setup", sort=False)
    }
    pairs = list(combinations(by_setup, 2))
    parts = [
        _pair(by_setup[one], by_setup[other], len(pairs)).assign(setup=one, other=other)
        for one, other in pairs
    ]
    return pd.concat(parts).reset_index()[COLUMNS]


def _pair(one: pd.DataFrame, other: pd.DataFrame, pairs: int) -> pd.DataFrame:
    both = pd.concat([one, other]).dropna(axis=1)  # a measure must be known in every run
    one, other = both.iloc[: len(one)], both.iloc[len(one) :]
    is_error = both.columns.get_level_values("measure") == ERROR
    with np.errstate(invalid="ignore", divide="ignore"):
        table = _intervals(one, other)
        table.loc[is_error, ["low", "high"]] = np.nan
        table["value"] = one.mean().mask(is_error, one.median())
        table["other_value"] = other.mean().mask(is_error, other.median())
    if min(len(one), len(other)) < 2 or bonferroni(least_p(len(one), len(other)), pairs) >= LEVEL:
        reason = f"{len(one)} runs against {len(other)} are too few to show any difference"
        return table.assign(p=np.nan, verdict=UNTESTABLE, reason=reason)
    values = without_rounding(both.to_numpy(), 0)
    values[:, is_error] = stats.rankdata(values[:, is_error], axis=0)  # or one wild run hides a difference
    p = bonferroni(_step_down(values, len(one)), pairs)
    return table.assign(p=p, verdict=np.where(p < LEVEL, REAL, NOT_DETECTED), reason="")


def _intervals(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """A measure that varies in neither set-up gets none, since one of no width would pass for certainty."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # about runs that agree
        low, high = stats.ttest_ind(one.to_numpy(), other.to_numpy(), equal_var=False).confidence_interval()
    return pd.DataFrame({"low": low, "high": high}, one.columns)[high - low > 1e-9].reindex(one.columns)


def _step_down(values: np.ndarray, count: int) -> np.ndarray:
    """Westfall and Young's p for each column, whose first `count` rows are one set-up's.

    It is the share of permutations in which any gap that was no larger than this column's comes out as large as it.
    """
    scaled = (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)

    def gap(one: np.ndarray, other: np.ndarray, axis: int) -> np.ndarray:
        return np.abs(one.mean(axis=axis) - other.mean(axis=axis))

    test = stats.permutation_test(
        (scaled[:count], scaled[count:]), gap, n_resamples=PERMUTATIONS, batch=500, random_state=0
    )
    order = np.argsort(test.statistic)
    largest = np.maximum.accumulate(test.null_distribution[:, order], axis=1)
    reached = (largest >= test.statistic[order] - 1e-9).sum(axis=0)
    is_sampled = len(largest) == PERMUTATIONS  # then the true split is not among them, and counts too
    p = (reached + is_sampled) / (len(largest) + is_sampled)
    return np.maximum.accumulate(p[::-1])[::-1][np.argsort(order)]
