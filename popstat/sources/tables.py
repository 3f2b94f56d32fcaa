"""The one table reader: delimited text, workbooks, ARFF files and data frames."""

import csv
import os
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evolve.errors import InputError
from evolve.memory import check_memory
from popstat.sources.cells import (
    Table,
    distinct,
    folded,
    is_comment,
    is_filled,
    is_number,
    rejoined,
    rows,
    trimmed,
    unclosed,
)
from popstat.sources.decisions import comments, layout, preamble
from popstat.sources.decisions.header import Header, find_header
from popstat.sources.files import read_text
from popstat.sources.frames import as_pandas
from popstat.sources.reading import Reading
from popstat.sources.weka import is_arff, read_arff

MAX_CELLS = 10_000_000  # in a table that is read whole
_CELL_BYTES = 100  # of memory, beside its text


def load_table(
    source: Any,
    reading: Reading | None = None,
    known: Sequence[str] = (),
    *,
    every_row: bool = False,
    fitted_decimal: str | None = None,
) -> Table:
    """A path, or anything that makes a data frame. Names that are `known` help to find a file's header.

    With `every_row`, rows that are blank or look like units, notes or totals are kept too, and a row with too
    few or too many cells is made blank. A plain comment is still no row, and nor is an empty line, except
    between the rows of a table with one column. A number such as 1.500 in a known column is refused if the
    mark `fitted_decimal` would give it another value.
    """
    reading = reading or Reading()
    if every_row:
        reading = copy(reading)  # it shares its facts, and the caller's hints stay as they are
        reading.hints = replace(reading.hints, keep_all=True)
    if not isinstance(source, str | os.PathLike):
        return _frame(source)
    name, text = str(source), read_text(Path(source).expanduser(), reading)
    if is_arff(text):
        reading.say("format", "ARFF")
        return read_arff(name, text)
    lines, names = text.rstrip("\n").split("\n"), set(map(folded, known))

    def is_known(cell: str) -> bool:
        return folded(cell) in names

    lines = preamble.without_preamble(lines, reading)
    separator = layout.table_separator(lines, reading, is_known)
    header = find_header(name, lines, separator, reading, is_number, is_known)
    if len(header.names) * len(lines) > MAX_CELLS:
        raise InputError(f"{name} is past the limit of {MAX_CELLS:,} cells; take a sample of its rows")
    check_memory(name, _CELL_BYTES * len(header.names) * len(lines) + 3 * len(text))
    if reading.hints.header is None:
        preamble.check_header(name, lines, header, is_known)
    written = split_table(name, lines[header.above :], header.above, separator, header, reading, every_row)
    if written.cells.empty:
        raise InputError(f"{name} has no rows under its header")
    columns = zip(written.cells, header.names, strict=True)
    margins = [column for column, given in columns if not given and not written.cells[column].any()]
    written = replace(written, cells=written.cells.drop(columns=margins))
    table = layout.with_decimal_points(written, separator, reading)
    if fitted_decimal and not reading.hints.decimal:
        as_fitted = layout.with_decimal_mark(written, fitted_decimal)
        cause = (
            f"the number can be read in two ways; give --decimal, which was {fitted_decimal!r} for the fit"
        )
        for column in filter(is_known, table.cells) if table.has_names else table.cells:
            table.refuse_any(np.array(table.texts(column)) != as_fitted.texts(column), column, cause)
    table = layout.without_totals(table, reading)
    reading.warn()
    return table


def split_table(
    name: str,
    lines: Sequence[str],
    above: int,
    separator: str,
    header: Header,
    reading: Reading,
    every_row: bool = False,
) -> Table:
    """Lines of data under `header`, where `above` lines of the file come before them."""
    numbers, flat = [], []  # all cells end to end: a list for each row would keep the garbage collector busy
    names, width = header.names, len(header.names)
    may_be_row = partial(comments.may_be_row, separator=separator, width=width)
    try:
        for line, cells in rows(lines, separator, above, may_be_row=may_be_row):
            if not (cells and cells[0].strip()) and not is_filled(cells):
                if not every_row or len(cells) <= 1 < width:
                    continue
                cells = [""] * width
            elif cells[0] == names[0] and trimmed(cells) == names and not (every_row and width == 1):
                continue  # where files were joined
            numbers.append(line)
            flat += cells if len(cells) == width else _of_width(cells, width, separator, line, every_row)
    except csv.Error as error:
        raise InputError(f"{name}, {error}") from None
    grid = np.fromiter(map(str.strip, flat), object, len(flat)).reshape(-1, width)
    frame = pd.DataFrame(grid, np.array(numbers), distinct(names, name), dtype=object, copy=False)
    table = Table(name, frame, has_names=bool(header.line))
    starts = (lines[line - above - 1] for line in numbers)
    marked = np.array(["#" in text and is_comment(text, separator) for text in starts], bool)
    return layout.without_notes(comments.without_comments(table, marked, reading, every_row), reading)


def _of_width(cells: list[str], width: int, separator: str, line: int, every_row: bool) -> list[str]:
    mended = rejoined(cells, separator)
    if len(mended) < width and layout.is_prose(note := " ".join(mended)):
        return [note] + [""] * (width - 1)
    if len(mended) < width or len(trimmed(mended)) > width:
        if every_row:  # nothing says which of its cells belongs to which column
            return [""] * width
        cause = f"the row has {len(mended)} cells, and the table {width}"
        raise csv.Error(
            f"line {line}: {'its brackets do not pair up' if sum(map(unclosed, cells)) else cause}"
        )
    return mended[:width]


def _frame(source: Any) -> Table:
    try:
        frame = pd.DataFrame(as_pandas(source))
    except (ValueError, TypeError) as error:
        raise InputError(f"a table is a path, a data frame or arrays (X, y): {error}") from None
    if not isinstance(source, Mapping) and isinstance(frame.columns, pd.RangeIndex):
        return replace(Table.of(frame.rename(columns=lambda column: f"x{column + 1}")), has_names=False)
    return Table.of(frame)
