"""Which measures differ between set-ups, by dealing their runs out again."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from popstat.evidence.standings import LEVEL, least_p, without_rounding
from popstat.evidence.verdicts import NOT_DETECTED, REAL, UNTESTABLE

DEALS = 9999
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
    if min(len(one), len(other)) < 2 or least_p(len(one), len(other)) * pairs >= LEVEL:
        reason = f"{len(one)} runs against {len(other)} are too few to show any difference"
        return table.assign(p=np.nan, verdict=UNTESTABLE, reason=reason)
    values = without_rounding(both.to_numpy(), 0)
    values[:, is_error] = stats.rankdata(values[:, is_error], axis=0)  # or one wild run hides a difference
    p = np.minimum(_step_down(values, len(one)) * pairs, 1)
    return table.assign(p=p, verdict=np.where(p < LEVEL, REAL, NOT_DETECTED), reason="")


def _intervals(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    variances = one.var() / len(one), other.var() / len(other)
    freedom = sum(variances) ** 2 / (
        variances[0] ** 2 / (len(one) - 1) + variances[1] ** 2 / (len(other) - 1)
    )
    margin = np.sqrt(sum(variances)) * stats.t.ppf(0.975, freedom.fillna(1))
    gap = one.mean() - other.mean()
    return pd.DataFrame({"low": gap - margin, "high": gap + margin})


def _step_down(values: np.ndarray, count: int) -> np.ndarray:
    """Westfall and Young's p for each column, whose first `count` rows are one set-up's.

    It is the share of deals in which any gap that was no larger than this column's comes out as large as it.
    """
    scaled = (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)

    def gap(one: np.ndarray, other: np.ndarray, axis: int) -> np.ndarray:
        return np.abs(one.mean(axis=axis) - other.mean(axis=axis))

    dealt = stats.permutation_test(
        (scaled[:count], scaled[count:]), gap, n_resamples=DEALS, batch=500, random_state=0
    )
    order = np.argsort(dealt.statistic)
    largest = np.maximum.accumulate(dealt.null_distribution[:, order], axis=1)
    reached = (largest >= dealt.statistic[order] - 1e-9).sum(axis=0)
    is_sampled = len(largest) == DEALS  # then the true deal is not among them, and counts too
    p = (reached + is_sampled) / (len(largest) + is_sampled)
    return np.maximum.accumulate(p[::-1])[::-1][np.argsort(order)]
