"""Two set-ups' curves, cut into stretches of generations so that their runs can be compared on each."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from popstat.evidence.standings import without_rounding

STRETCHES = 6  # a difference that lasts adds up within one, and one that passes is not lost among the others
LEAST_RUNS = 2  # of each set-up, that must have a generation


class Stretch(NamedTuple):
    """Some successive generations of one measure's curves."""

    first_generation: int
    last_generation: int
    scores: np.ndarray  # for each run, how far it lies above the other runs; NaN if it has none of these
    value: float  # the first set-up's mean here, or its median if the measure is ranked
    other_value: float


def stretches(one: pd.DataFrame, other: pd.DataFrame, is_ranked: bool) -> list[Stretch]:
    """All the generations that both set-ups have, and then each part of them. The tables are [run, generation].

    A run is scored in each generation against the runs that have that generation. So a run that ended early
    is neither continued with made-up values nor compared with what others did later.
    """
    both = pd.concat([one, other], ignore_index=True).sort_index(axis=1)
    is_one = np.arange(len(both)) < len(one)
    both = both.loc[:, (both[is_one].count() >= LEAST_RUNS) & (both[~is_one].count() >= LEAST_RUNS)]
    if both.shape[1] < 2:
        return []
    values = pd.DataFrame(without_rounding(both, 0), columns=both.columns)
    scores = standardised(values.rank() if is_ranked else values)
    centre = "median" if is_ranked else "mean"

    def stretch(generations: np.ndarray) -> Stretch:
        value, other_value = (both.loc[runs, generations].agg(centre).mean() for runs in (is_one, ~is_one))
        by_run = scores[generations].mean(axis=1).to_numpy()
        return Stretch(generations[0], generations[-1], by_run, value, other_value)

    shared = both.columns.to_numpy()
    return list(map(stretch, [shared, *np.array_split(shared, min(STRETCHES, len(shared)))]))


def standardised(table: pd.DataFrame) -> pd.DataFrame:
    """Each column in standard deviations from its mean. One that does not vary is all zeros."""
    return (table - table.mean()) / table.std().where(table.nunique() > 1, np.inf)
