"""The rows that lie far from a finished formula, so that the user can check them for mistakes."""

import numpy as np
import pandas as pd

from popstat.estimators.noises import EXACT, likeliest, regression_noises
from popstat.estimators.units import Unit
from popstat.results.words import counted

NAMED = 3  # in a summary


def outliers(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """A mask of the rows that the search's rule leaves out. A row without a prediction is not among them."""
    unit, is_predicted = Unit.of_targets(targets), ~np.isnan(predictions)
    found = np.zeros(len(targets), bool)
    with np.errstate(all="ignore"):
        working, outputs = unit.measured(targets[is_predicted]), unit.measured(predictions[is_predicted])
        found[is_predicted] = likeliest(regression_noises(working), outputs)[1].outliers(outputs)
    return found & (abs(targets - predictions) > EXACT * abs(targets))  # which a large origin would hide


def outlier_sentences(rows: pd.DataFrame, target: str) -> list[str]:
    """`rows` is a fit's `outliers`."""
    if rows.empty:
        return []
    sentences = [
        f"The formula is far from {counted(len(rows), 'row')}, which you may want to check for mistakes. "
        "Such outliers are left out of the fit and of the training errors."
    ]
    for place, row in rows.head(NAMED).iterrows():
        held_out = ", which was held out," if row["held_out"] else ""
        sentences.append(
            f"  In {rows.index.name} {place}{held_out} {target} is {row['target']:.6g}, "
            f"and the formula gives {row['prediction']:.6g}."
        )
    if len(rows) > NAMED:
        sentences.append("  The others are in outliers.csv or, in Python, in the fit's `outliers`.")
    return sentences
