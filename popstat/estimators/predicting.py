"""A model applied to a table. Every interface predicts through here, so all give the same."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evolve import InputError
from evolve.errors import warn
from popstat.estimators.model import Model, predicted
from popstat.sources.cells import Table, folded
from popstat.sources.frames import as_pandas
from popstat.sources.reading import Hints, Reading
from popstat.sources.tables import load_table

_SHOWN = 5  # cells that a warning quotes from one column


def table_for(model: Model, source: Any, hints: Hints | None) -> Table:
    """Every row of a table. A number such as 1.500 is refused if the fitted table's marks give it another value."""
    reading = Reading(hints)
    table = _named_table(model, source, reading)
    if model.decimal and not reading.hints.decimal:
        as_fitted = _named_table(model, source, Reading(hints, decimal=model.decimal))
        cause = f"the number can be read in two ways; give --decimal, which was {model.decimal!r} for the fit"
        for column in (_column(model, table, wanted) for wanted in model.codings):
            table.refuse_any(np.array(table.texts(column)) != as_fitted.texts(column), column, cause)
    return table


def _named_table(model: Model, source: Any, reading: Reading) -> Table:
    """Columns without names stand in the order of those that the model was fitted to."""
    table = load_table(source, reading, list(model.codings), every_row=True)
    if not model.codings or _has_names(source, reading):
        return table
    names = _names_by_place(model, table)
    cells = table.cells.loc[:, [name is not None for name in names]]
    return replace(table, cells=cells.set_axis([name for name in names if name is not None], axis=1))


def table_outputs(model: Model, table: Table) -> np.ndarray:
    """A row of outputs for each formula. Rows of the table that have no prediction get NaN, and one warning."""
    rows = len(table.cells)
    read, causes, is_unread = {}, [], np.zeros(rows, bool)
    for wanted, coding in model.codings.items():
        column = _column(model, table, wanted)
        read[wanted], is_wrong = coding.read(table, column)
        if is_wrong.any():
            cells = _quoted(table, column, is_wrong)
            causes.append(f"{_places(table, is_wrong)}, {column!r} is not {coding.expected} ({cells})")
            is_unread |= is_wrong
    origins = {name: model.origin(name) for name in model.fills}
    inputs = {
        name: read[column].get(category, np.zeros(rows)) for name, (column, category) in origins.items()
    }
    outputs = model.outputs(inputs, rows)
    is_undefined = np.isnan(outputs[0]) & ~is_unread
    if is_undefined.any():
        causes.append(f"{_places(table, is_undefined)}, the formula has no finite value")
    if causes:
        count = f"{(is_unread | is_undefined).sum():,} of {rows:,} rows"
        warn(f"{table.name} gets no prediction for {count}: {'; '.join(causes)}", stacklevel=4)
    return np.where(is_unread, np.nan, outputs)


def predictions(model: Model, table: Table) -> pd.Series:
    values = predicted(table_outputs(model, table), model.classes)
    return pd.Series(values, table.cells.index.rename(table.unit), name=model.target)


def _has_names(source: Any, reading: Reading) -> bool:
    if isinstance(source, str | os.PathLike):
        return "no header" not in reading.facts["format"]
    columns = pd.DataFrame(as_pandas(source)).columns
    return isinstance(source, Mapping) or not isinstance(columns, pd.RangeIndex)


def _names_by_place(model: Model, table: Table) -> Sequence[str | None]:
    """With None for the target, if the table has it."""
    width = table.cells.shape[1]
    if not model.header:  # format 1: fit counted such columns from x1, and the estimators from x0
        if not model.origins and "x0" not in model.fills:
            raise InputError(f"{table.name} must name its columns for this model: {', '.join(model.fills)}")
        return list(table.cells) if model.origins else [f"x{place}" for place in range(width)]
    inputs = [column for column in model.header if column is not None]
    if width not in (len(inputs), len(model.header)):
        raise InputError(
            f"{table.name} has {width} columns without names, and the model was fitted to {len(inputs)}; "
            "give them all, in order, or name them"
        )
    return inputs if width == len(inputs) else model.header


def _column(model: Model, table: Table, wanted: str) -> str:
    """Case and spacing may differ, unless they were all that told two of the fitted table's columns apart."""
    fitted = {model.target if column is None else column for column in model.header or [None, *model.codings]}
    if wanted not in table.cells and [*map(folded, fitted)].count(folded(wanted)) > 1:
        raise InputError(f"{table.name} has no column {wanted!r}; its columns are {table.listing}")
    return table.column(wanted)


def _places(table: Table, rows: np.ndarray) -> str:
    first, more = table.cells.index[rows.argmax()], rows.sum() - 1
    return f"in {table.unit} {first}" + (f" and {more:,} more" if more else "")


def _quoted(table: Table, column: str, rows: np.ndarray) -> str:
    texts = list(dict.fromkeys(table.without(~rows).texts(column)))
    shown = [repr(text[:40]) if text else "a blank" for text in texts[:_SHOWN]]
    return ", ".join(shown + ["..."] * (len(texts) > _SHOWN))
