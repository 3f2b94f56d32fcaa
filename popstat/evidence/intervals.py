"""Means across runs, with t intervals: a bootstrap is far too narrow for a handful of runs."""

import numpy as np
import pandas as pd

from evolve.t_test import SampleMean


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
