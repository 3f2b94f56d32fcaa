"""Means across runs, with t intervals: a bootstrap is far too narrow for a handful of runs."""

import numpy as np
import pandas as pd

from evolve.t_test import SampleMean

FAILED = 1e200  # stands in for infinity, between which and a number nothing can be interpolated


def mean_interval(
    table: pd.DataFrame, by: list[str], value: str, level: float = 0.95, least_sd: str | None = None
) -> pd.DataFrame:
    """The columns `by`, then mean, low, high and runs. `table` has a row a run in each group.

    A single run has no interval. `least_sd` names a column with a floor for the standard deviation.
    """
    grouped = table.groupby(by, sort=False, observed=True)
    groups = grouped[value].agg(["mean", "sem", "count"])
    if least_sd:
        groups["sem"] = np.maximum(groups["sem"], grouped[least_sd].mean() / np.sqrt(groups["count"]))
    low, high = SampleMean(groups["mean"], groups["sem"], groups["count"]).interval(level)
    return pd.DataFrame(
        {"mean": groups["mean"], "low": low, "high": high, "runs": groups["count"]}
    ).reset_index()


def quartiles(table: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """The columns `by`, then median, low, high and runs, for values such as errors whose mean says little.

    A failed run ranks last, and a quartile that it reaches is blank.
    """
    known = table.dropna(subset=value)
    grouped = known.assign(**{value: known[value].clip(-FAILED, FAILED)}).groupby(by, sort=False)[value]
    found = pd.DataFrame(
        {"median": grouped.median(), "low": grouped.quantile(0.25), "high": grouped.quantile(0.75)}
    )
    return found.where(found.abs() < FAILED / 10).assign(runs=grouped.size()).reset_index()
