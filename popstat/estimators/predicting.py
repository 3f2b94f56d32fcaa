"""A model applied to a table. Every interface predicts through here, so all give the same."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from evolve import InputError
from evolve.errors import counted, warn
from popstat.estimators.model import Model, predicted
from popstat.sources.cells import Table, folded
from popstat.sources.codings import BLANK, category_key
from popstat.sources.reading import Hints, Reading
from popstat.sources.tables import load_table
from popstat.store import PathLike

_SHOWN = 5  # cells that a warning quotes from one column


def predict(model: Model | PathLike, table: Any, *, hints: Hints | None = None) -> pd.Series:
    """A model's prediction for each row of a table, which needs only the columns that its formula uses.

    A row gets NaN if the formula has no finite value there, if its category is new, or if it has text where a
    number should be. One warning counts such rows.

    A row also gets NaN if it is wholly blank, has the wrong number of cells, or has a blank category that no
    training row had. A blank number takes the training rows' median. Columns and categories match in any
    case, unless that is ambiguous. Columns without names are the fitted table's, in order.

    Args:
        model: A `Model`, its JSON file, or the folder that `popstat fit` wrote.
        table: A path, a data frame, or an array with the columns that the model was fitted to.
        hints: A `Hints`, to correct how the table is read.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    return predictions(model, table_for(model, table, hints))


def table_for(model: Model, source: Any, hints: Hints | None) -> Table:
    """Every row of a table. Columns without names stand in the order of those that the model was fitted to."""
    known = list(model.codings)
    table = load_table(source, Reading(hints), known, every_row=True, fitted_decimal=model.decimal)
    if table.has_names or not known:
        return table
    names = _names_by_place(model, table)
    cells = table.cells.loc[:, [name is not None for name in names]]
    return replace(table, cells=cells.set_axis([name for name in names if name is not None], axis=1))


def predictions(model: Model, table: Table) -> pd.Series:
    """The value or the class for each row. A row that is wholly blank gets none."""
    outputs = table_outputs(model, table, _blank_rows(table))
    classes = np.array(
        model.classes, object if np.isnan(outputs).any() else None
    )  # a NaN would make 1 into 1.0
    return pd.Series(predicted(outputs, classes), table.cells.index.rename(table.unit), name=model.target)


def table_outputs(model: Model, table: Table, is_blank: np.ndarray | None = None) -> np.ndarray:
    """A row of outputs for each formula. Rows of the table that have no prediction get NaN, and one warning."""
    outputs, causes = outputs_and_causes(model, table, is_blank)
    if causes:
        count = f"{np.isnan(outputs[0]).sum():,} of {len(table.cells):,} rows"
        warn(f"{table.name} gets no prediction for {count}: {'; '.join(causes)}", stacklevel=4)
    return outputs


def outputs_and_causes(
    model: Model, table: Table, is_blank: np.ndarray | None = None
) -> tuple[np.ndarray, list[str]]:
    """The outputs, and why some rows have none. `is_blank` marks rows that are not to be read."""
    rows = len(table.cells)
    is_blank = np.zeros(rows, bool) if is_blank is None else is_blank
    read, causes, is_unread = {}, [], is_blank.copy()
    if is_blank.any():
        causes.append(f"{_places(table, is_blank)}, the row is blank, or has too few or too many cells")
    for wanted, coding in model.codings.items():
        column = _column(model, table, wanted)
        read[wanted], is_wrong = coding.read(table, column)
        is_wrong &= ~is_blank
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
    return np.where(is_unread, np.nan, outputs), causes


def check_width(table: Table, header: Sequence[str | None]) -> None:
    """A table without names must have all the columns of a model's `header`, with or without the target."""
    inputs = [repr(column) for column in header if column is not None]
    if (width := table.cells.shape[1]) not in (len(inputs), len(header)):
        raise InputError(
            f"{table.name} has {counted(width, 'column')} without names; name them, or give all {len(inputs)} "
            f"of the fitted table's in order, even if they were ignored: {shorten(', '.join(inputs), 200)}"
        )


def _blank_rows(table: Table) -> np.ndarray:
    is_blank = np.ones(len(table.cells), bool)
    for column in table.cells:
        texts = table.without(~is_blank).texts(column)
        blanks = {text for text in set(texts) if len(text) < 5 and category_key(text) == BLANK}
        is_blank[is_blank] = [text in blanks for text in texts]
    return is_blank


def _names_by_place(model: Model, table: Table) -> Sequence[str | None]:
    """With None for the target, if the table has it."""
    width = table.cells.shape[1]
    if not model.header:  # format 1: fit counted such columns from x1, and the estimators from x0
        if not model.origins and "x0" not in model.fills:
            raise InputError(f"{table.name} must name its columns for this model: {', '.join(model.fills)}")
        return list(table.cells) if model.origins else [f"x{place}" for place in range(width)]
    inputs = [column for column in model.header if column is not None]
    check_width(table, model.header)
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
