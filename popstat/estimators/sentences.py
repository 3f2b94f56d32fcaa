"""What a fit's summary and its report say of its constants, its weights and its inputs."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import chdtri

from popstat.estimators.intervals import EXACT, ROUNDED, THRESHOLD, rounded, supported_digits
from popstat.sources.cells import folded
from popstat.words import counted

_NOTES = {
    ROUNDED: "rounded to a simple number",
    THRESHOLD: "a threshold; the rows do not locate it more exactly",
}
# Not sigma, which is as often a stress or a conductivity.
_ERROR_BAR_NAME = re.compile(r"±|\+/-|\b([xy]?err|error|sd|se|sem|std|stdd?ev|stderr|unc|uncertainty)\b")


def shown_constants(constants: pd.DataFrame) -> pd.DataFrame:
    """A fit's `constants` as text."""
    rows = []
    for row in constants.to_dict("records"):
        ends, note = (row["low"], row["high"]), _NOTES.get(row["kind"], "")
        width = row["high"] - row["low"]
        if np.isinf(ends).all():
            interval, note = "none", "the rows do not determine it on its own"
        elif row["kind"] == EXACT:
            interval, note = "exact", ""
        else:
            digits = [supported_digits(end, width) if width < np.inf else 3 for end in ends]
            interval = " to ".join(map(rounded, ends, digits))
        label = {"class": row["class"]} if "class" in row else {}
        rows.append(label | {"constant": row["printed"], "95% interval": interval, "note": note})
    shown = pd.DataFrame(rows)
    return shown.loc[:, (shown != "").any()]


def constant_lines(constants: pd.DataFrame) -> list[str]:
    """A table of the constants, unless all are exact."""
    shown = shown_constants(constants)
    if shown.empty or (shown["95% interval"] == "exact").all():
        return []
    columns = [[name, *map(str, shown[name])] for name in shown]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    lines = ["  " + "  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
    return ["", *lines, "The intervals hold only if the formula has the right form."]


def weight_sentences(
    weights: str | None, error_bars: str | None, chi_square: float, freedom: int
) -> list[str]:
    """`weights` and `error_bars` are columns, of which a fit has one at most."""
    if weights is not None:
        return [f"The fit and all the errors are weighted by the column {weights!r}."]
    if error_bars is None:
        return []
    sentences = [
        f"The fit and all the errors are weighted by 1 / error bar squared, from the column {error_bars!r}."
    ]
    if not np.isnan(chi_square):
        sentences += _chi_square_sentences(chi_square, freedom)
    return sentences


def _chi_square_sentences(reduced: float, freedom: int) -> list[str]:
    low, high = chdtri(freedom, [0.975, 0.025]) / freedom
    sentences = [
        f"On the training rows the reduced chi-square is {reduced:.3g}. "
        f"If the formula and the error bars are right, its 95% range is {low:.3g} to {high:.3g}."
    ]
    if reduced > high:
        sentences.append("So the formula may miss something, or the error bars may be too small.")
    if reduced < low:
        sentences.append(
            "So the formula may follow the noise, or the error bars may be too large. "
            "The constants' intervals come from the residuals, and may be too narrow."
        )
    return sentences


def blank_sentences(training: int, held_out: int, left_out: int) -> list[str]:
    """Of the rows, so many of each kind, that have a blank in one of the formula's inputs."""
    counts = {"training row": training, "held-out row": held_out}
    rows = " and ".join(counted(count, kind) for kind, count in counts.items() if count)
    if not rows:
        return []
    sentences = [
        f"An input of the formula is blank in {rows}. "
        "Blanks are filled with the median of the training rows, which can raise the errors."
    ]
    if left_out:
        sentences.append(
            f"The fit and the training errors leave out {counted(left_out, 'such row')}, "
            "where the formula was far from the target."
        )
    return sentences


def error_bar_hints(columns: Iterable[str]) -> list[str]:
    """For those of a formula's columns that are named like error bars, which often grow with the target."""
    return [
        f"The formula uses the column {column!r}. If that holds the target's error bars, "
        "name it with --error-bars, so that it is not used as an input."
        for column in columns
        if _ERROR_BAR_NAME.search(folded(column))
    ]
