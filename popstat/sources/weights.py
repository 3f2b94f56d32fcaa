"""A table's column of weights, or of error bars."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evolve import InputError
from popstat.sources.cells import Table, as_number
from popstat.sources.reading import Reading


class WeightColumn(NamedTuple):
    """The column that says how much each row counts."""

    name: str  # as the table spells it
    values: np.ndarray  # all positive
    has_error_bars: bool

    @property
    def weights(self) -> np.ndarray:
        return relative((self.values.min() / self.values) ** 2 if self.has_error_bars else self.values)


def relative(weights: np.ndarray) -> np.ndarray:
    """Positive weights as shares of the largest. None is so small that arithmetic would round it to 0."""
    return np.maximum(weights / weights.max(), 1e-100)


def weighed(
    table: Table, target: str, weights: str | None, error_bars: str | None, reading: Reading
) -> tuple[Table, WeightColumn | None]:
    """The table without the rows whose weight is zero, and the column that is named, if one is."""
    if weights is not None and error_bars is not None:
        raise InputError("give either weights or error bars, not both")
    name, noun = (weights, "weight") if error_bars is None else (error_bars, "error bar")
    if name is None:
        return table, None
    if not isinstance(name, str):
        raise InputError(f"give the {noun}s as the name of a column; the columns are {table.listing}")
    column = table.column(name)
    if column == target:
        raise InputError(f"{column!r} is the target, so it cannot hold the {noun}s too")
    values = (table if error_bars is None else _without_plus_minus(table, column)).numbers(column)
    table.refuse_any(np.isnan(values), column, f"the {noun} is blank; fill it in or delete the row")
    table.refuse_any(np.isinf(values), column, f"the {noun} is infinite")
    table.refuse_any(values < 0, column, f"the {noun} is negative")
    is_zero = values == 0
    if error_bars is not None:
        table.refuse_any(
            is_zero, column, "the error bar is zero, which would give the row an infinite weight"
        )
    if is_zero.all():
        raise InputError(f"{table.name}, column {column!r}: all the weights are zero")
    reading.say("weights", f"{column!r}" if error_bars is None else f"1 / {column!r} squared")
    if is_zero.any():
        reading.say("weights", f"zero in {is_zero.sum():,} of {len(values):,} rows, which are left out")
    return table.without(is_zero), WeightColumn(column, values[~is_zero], error_bars is not None)


def _without_plus_minus(table: Table, column: str) -> Table:
    """With 0.1 for an error bar that is written as ±0.1."""
    texts = table.texts(column)
    bare = (text.strip().removeprefix("±").removeprefix("+/-") for text in texts)
    cells = table.cells.copy()
    cells[column] = [text if as_number(own) is None else own for text, own in zip(texts, bare, strict=True)]
    return replace(table, cells=cells)
