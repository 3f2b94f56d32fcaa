"""What a fit's summary and its report say of its constants and its weights."""

import numpy as np
import pandas as pd

from popstat.estimators.intervals import EXACT, ROUNDED, THRESHOLD, rounded, supported_digits

_NOTES = {
    ROUNDED: "rounded to a simple number",
    THRESHOLD: "a threshold, known only as well as the rows near it show",
}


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


def weight_sentences(weights: str | None, error_bars: str | None, chi_square: float) -> list[str]:
    """`weights` and `error_bars` are columns, of which a fit has one at most."""
    if weights is not None:
        return [f"The fit and all the errors are weighted by the column {weights!r}."]
    if error_bars is None:
        return []
    sentences = [
        f"The fit and all the errors are weighted by 1 / error bar squared, from the column {error_bars!r}."
    ]
    if not np.isnan(chi_square):
        sentences.append(
            f"On the training rows the reduced chi-square is {chi_square:.3g}. "
            "It is near 1 if the formula and the error bars are both right."
        )
    return sentences
