"""The rows that lie far from a finished formula, so that the user can check them for mistakes."""

import numpy as np
import pandas as pd

from popstat.estimators.noises import EXACT, OUTLIER_GAP, capped, small_target
from popstat.words import counted

NAMED = 3  # in a summary


def far_rows(
    targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray, is_kept: np.ndarray
) -> np.ndarray:
    """A mask of the rows whose residual is far above that of every kept row, both in size and as a share.

    A row without a prediction is not among them.
    """
    residuals = abs(targets - predictions)
    shares = residuals / (abs(predictions) + small_target(targets[is_kept]))
    is_far = residuals > EXACT * np.maximum(abs(targets), np.median(abs(targets)))  # more than rounding
    for measure in np.array([residuals, shares]) * np.sqrt(capped(weights)):
        is_far &= measure > OUTLIER_GAP * np.nanmax(measure[is_kept], initial=0)
    return is_far


def outlier_sentences(rows: pd.DataFrame, target: str, error_without: float) -> list[str]:
    """`rows` is a fit's `outliers`, and `error_without` its held-out error without them."""
    if rows.empty:
        return []
    sentences = [
        f"The formula is far from {counted(len(rows), 'row')}, which you may want to check for mistakes."
    ]
    if not rows["held_out"].all():
        sentences.append(
            "Outliers among the training rows are left out of the fit and of the training errors."
        )
    if rows["held_out"].any():
        without = "" if np.isnan(error_without) else f" Without them it is {error_without:.3g}."
        sentences.append(f"Outliers among the held-out rows do count in the held-out error.{without}")
    for place, row in rows.head(NAMED).iterrows():
        held_out = ", which was held out," if row["held_out"] else ""
        sentences.append(
            f"  In {rows.index.name} {place}{held_out} {target} is {row['target']:.6g}, "
            f"and the formula gives {row['prediction']:.6g}."
        )
    if len(rows) > NAMED:
        sentences.append("  The others are in outliers.csv or, in Python, in the fit's `outliers`.")
    return sentences
