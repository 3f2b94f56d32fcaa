"""Which measures differ between set-ups, by a permutation test over their runs."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from popstat.evidence.corrections import bonferroni
from popstat.evidence.standings import LEVEL, least_p, without_rounding
from popstat.evidence.stretches import standardised, stretches
from popstat.evidence.verdicts import NOT_DETECTED, REAL, UNTESTABLE

PERMUTATIONS = 9999
KEYS = ["kind", "measure"]
PROGRESS, CURVE = "progress", "curve"  # the kinds of measure that are a run's end, and the whole of it
ERROR, RELATIVE_ERROR = "best error", "best error over a constant's"
CURVES = {  # each measure's column in a contrast's `curves`
    ERROR: "best_error",
    "test error": "test_error",
    "median error": "median_error",
    RELATIVE_ERROR: "relative_error",
    "mean size": "mean_size",
    "share of distinct programs": "distinct_programs",
    "share of distinct behaviours": "distinct_behaviours",
    "share of inactive code": "inactive",
    "share of failed programs": "failed",
}
ERRORS = [measure for measure, column in CURVES.items() if column.endswith("_error")]
CURVE_OF = "curve of "  # before a measure's name
COLUMNS = [
    *(*KEYS, "setup", "other", "value", "other_value", "low", "high", "p", "verdict", "reason"),
    *("primary", "first_generation", "last_generation"),
]


def differences(
    measures: pd.DataFrame, curves: pd.DataFrame | None = None, primary: Sequence[str] | None = None
) -> pd.DataFrame:
    """A row for each measure and pair of set-ups, and one for each curve and pair.

    `value` and `other_value` are means over runs, and `low` and `high` are Welch's 95% interval of the first
    less the second. Errors have heavy tails, so they get medians and no interval. A curve's row is about
    the generations in which the set-ups differ most clearly, and has no interval either.

    Args:
        measures: With the columns setup, run, kind, measure and value.
        curves: With the columns setup, run, generation, and any of those in CURVES.
        primary: The kind and the name of a measure whose `p` allows only for the pairs. Every other `p` allows
            for all the other measures and curves too.
    """
    keys = pd.MultiIndex.from_frame(measures[KEYS].drop_duplicates())
    by_setup = {
        name: rows.pivot(index="run", columns=KEYS, values="value").reindex(columns=keys)
        for name, rows in measures.groupby("setup", sort=False)
    }
    pairs, parts = list(combinations(by_setup, 2)), []
    for pair in pairs:
        one, other = (by_setup[name] for name in pair)
        table, values = _ends(one, other)
        if curves is not None:
            rows, scores = _curves(curves, {name: by_setup[name].index for name in pair})
            table, values = pd.concat([table, *rows], ignore_index=True), np.column_stack([values, *scores])
        table["primary"] = [list(key) == list(primary or ()) for key in table[KEYS].to_numpy()]
        parts.append(_tested(table, values, len(one), len(pairs)).assign(setup=pair[0], other=pair[1]))
    table = pd.concat(parts, ignore_index=True).reindex(columns=COLUMNS)
    return table.astype({"first_generation": "Int64", "last_generation": "Int64"})


def _ends(one: pd.DataFrame, other: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each measure, and the [run, measure] values to test."""
    both = pd.concat([one, other]).dropna(axis=1)  # a measure must be known in every run
    one, other = both.iloc[: len(one)], both.iloc[len(one) :]
    is_error = both.columns.get_level_values("measure").isin(ERRORS)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        table = _intervals(one, other)
        table.loc[is_error, ["low", "high"]] = np.nan
        table["value"] = one.mean().mask(is_error, one.median())
        table["other_value"] = other.mean().mask(is_error, other.median())
    values = without_rounding(both.to_numpy(), 0)
    # Errors are ranked, or one wild run hides a difference.
    values[:, is_error] = scipy.stats.rankdata(values[:, is_error], axis=0)
    return table.reset_index(), values


def _curves(
    curves: pd.DataFrame, runs: Mapping[str, pd.Index]
) -> tuple[list[pd.DataFrame], list[np.ndarray]]:
    """Rows for the stretches of each curve, and the runs' scores in each. `runs` has those of two set-ups."""
    rows, scores = [], []
    for measure in (measure for measure in CURVES if CURVES[measure] in curves):
        values = curves.pivot(index=["setup", "run"], columns="generation", values=CURVES[measure])
        one, other = (values.loc[name].reindex(own) for name, own in runs.items())
        if found := stretches(one, other, is_ranked=measure in ERRORS):
            rows.append(
                pd.DataFrame(found).drop(columns="scores").assign(kind=CURVE, measure=CURVE_OF + measure)
            )
            scores += [stretch.scores for stretch in found]
    return rows, scores


def _tested(table: pd.DataFrame, values: np.ndarray, count: int, pairs: int) -> pd.DataFrame:
    """`values` has a column for each row of the table. Of a curve's stretches, the clearest is kept."""
    others = len(values) - count
    if min(count, others) < 2 or bonferroni(least_p(count, others), pairs) >= LEVEL:
        reason = f"{count} runs against {others} are too few to show any difference"
        return table.drop_duplicates(KEYS).assign(p=np.nan, verdict=UNTESTABLE, reason=reason)
    gaps, permuted = _gaps(values, count)
    p = np.ones(len(table))
    for family in (table.primary.to_numpy(bool), ~table.primary.to_numpy(bool)):
        p[family] = bonferroni(_step_down(gaps[family], permuted[:, family]), pairs)
    table = table.assign(p=p, verdict=np.where(p < LEVEL, REAL, NOT_DETECTED), reason="")
    return table.loc[table.assign(gap=gaps.round(9)).groupby(KEYS, sort=False).gap.idxmax()]


def _intervals(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """A measure that varies in neither set-up gets none, since one of no width would pass for certainty."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # about runs that agree
        low, high = scipy.stats.ttest_ind(
            one.to_numpy(), other.to_numpy(), equal_var=False
        ).confidence_interval()
    return pd.DataFrame({"low": low, "high": high}, one.columns)[high - low > 1e-9].reindex(one.columns)


def _gaps(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the gap between the first `count` runs and the rest; and [permutation, column] of the same.

    A gap is in standard errors, so that columns which some runs lack can stand beside the others.
    """
    columns = pd.DataFrame(values)
    scaled, is_known = standardised(columns).fillna(0).to_numpy(), columns.notna().to_numpy(float)
    known = is_known.sum(axis=0)

    def gap(one: np.ndarray, other: np.ndarray, axis: int) -> np.ndarray:
        """From the runs' numbers, since it is whole runs that change sides."""
        is_one = np.zeros((*one.shape[:-1], len(values)))
        np.put_along_axis(is_one, one.astype(int), 1, axis)
        own = is_one @ is_known
        return np.abs(is_one @ scaled) / np.sqrt(np.maximum(own * (known - own), 1) / known)

    runs = np.split(np.arange(len(values)), [count])
    test = scipy.stats.permutation_test(runs, gap, n_resamples=PERMUTATIONS, batch=2000, random_state=0)
    return test.statistic, test.null_distribution


def _step_down(gaps: np.ndarray, permuted: np.ndarray) -> np.ndarray:
    """Westfall and Young's p for each gap.

    It is the share of permutations in which any gap that was no larger than this one comes out as large as it.
    """
    order = np.argsort(gaps)
    largest = np.maximum.accumulate(permuted[:, order], axis=1)
    reached = (largest >= gaps[order] - 1e-9).sum(axis=0)
    is_sampled = len(largest) == PERMUTATIONS  # then the true split is not among them, and counts too
    p = (reached + is_sampled) / (len(largest) + is_sampled)
    return np.maximum.accumulate(p[::-1])[::-1][np.argsort(order)]
