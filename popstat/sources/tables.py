"""The one table reader: delimited text, workbooks, ARFF files and data frames."""

import csv
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd

from evolve.errors import InputError
from evolve.memory import check_memory
from popstat.sources.cells import Table, distinct, folded, is_number, rejoined, rows, trimmed, unclosed
from popstat.sources.decisions import layout
from popstat.sources.decisions.header import find_header
from popstat.sources.files import read_text
from popstat.sources.reading import Reading

MAX_CELLS = 10_000_000  # in a table that is read whole
_CELL_BYTES = 100  # of memory, beside its text

_ARFF = re.compile(r"^\s*@attribute\s", re.IGNORECASE | re.MULTILINE)
_ARFF_DATE = re.compile(
    r"""^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""", re.IGNORECASE | re.MULTILINE
)
_ARFF_KEYWORD = re.compile(r"^[ \t]*(@\w+)[ \t]*", re.MULTILINE)


def load_table(source: Any, reading: Reading | None = None, known: Sequence[str] = ()) -> Table:
    """A path, or anything that makes a data frame. Names that are `known` help to find a file's header."""
    reading = reading or Reading()
    if not isinstance(source, str | os.PathLike):
        return _frame(source)
    name, text = str(source), read_text(Path(source).expanduser(), reading)
    if _ARFF.search(text, 0, 100_000):
        reading.say("format", "ARFF")
        return _arff(name, text)
    lines, names = text.split("\n"), set(map(folded, known))

    def is_known(cell: str) -> bool:
        return folded(cell) in names

    separator = layout.find_separator(lines, reading, is_known) or ","
    header, start = find_header(name, lines, separator, reading, is_number, is_known)
    if len(header) * len(lines) > MAX_CELLS:
        raise InputError(f"{name} is past the limit of {MAX_CELLS:,} cells; take a sample of its rows")
    check_memory(name, _CELL_BYTES * len(header) * len(lines) + 3 * len(text))
    cells = split_table(name, lines[start - 1 :], start - 1, separator, header, reading).cells
    if cells.empty:
        raise InputError(f"{name} has no rows under its header")
    margins = [
        column for column, given in zip(cells, header, strict=True) if not given and not cells[column].any()
    ]
    table = layout.without_totals(Table(name, cells.drop(columns=margins)), reading)
    reading.warn()
    return table


def split_table(
    name: str, lines: Sequence[str], above: int, separator: str, names: list[str], reading: Reading
) -> Table:
    """Lines of data under the header `names`, where `above` lines of the file come before them."""
    numbers, flat = [], []  # all cells end to end: a list for each row would keep the garbage collector busy
    width = len(names)
    try:
        for line, cells in rows(lines, separator, above):
            if cells[0] == names[0] and trimmed(cells) == names:  # where files were joined
                continue
            numbers.append(line)
            flat += cells if len(cells) == width else _fitted(cells, width, separator, line)
    except csv.Error as error:
        raise InputError(f"{name}, {error}") from None
    grid = np.fromiter(map(str.strip, flat), object, len(flat)).reshape(-1, width)
    frame = pd.DataFrame(grid, np.array(numbers), distinct(names, name), dtype=object, copy=False)
    return layout.with_decimal_points(layout.without_notes(Table(name, frame), reading), separator, reading)


def _fitted(cells: list[str], width: int, separator: str, line: int) -> list[str]:
    mended = rejoined(cells, separator)
    if len(mended) < width and layout.is_prose(note := " ".join(mended)):
        return [note] + [""] * (width - 1)
    if len(mended) < width or len(trimmed(mended)) > width:
        cause = f"the row has {len(mended)} cells, and the table {width}"
        raise csv.Error(
            f"line {line}: {'its brackets do not pair up' if sum(map(unclosed, cells)) else cause}"
        )
    return mended[:width]


def _frame(source: Any) -> Table:
    try:
        frame = pd.DataFrame(source)
    except (ValueError, TypeError) as error:
        raise InputError(f"a table is a path, a data frame or arrays (X, y): {error}") from None
    if not isinstance(source, Mapping) and isinstance(frame.columns, pd.RangeIndex):
        frame = frame.rename(columns=lambda column: f"x{column + 1}")
    return Table.of(frame)


def _arff(name: str, text: str) -> Table:
    """Nominal attributes become categories. The library knows no dates, and wants a space after a keyword."""
    try:
        content = arff.loads(_ARFF_DATE.sub(r"\1string", _ARFF_KEYWORD.sub(r"\1 ", text)))
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"{name} is not sound ARFF: {error}") from None
    names = distinct([attribute for attribute, _ in content["attributes"]], name)
    frame = pd.DataFrame(content["data"], range(1, len(content["data"]) + 1), names)
    nominal = {attribute: "category" for attribute, kind in content["attributes"] if isinstance(kind, list)}
    return Table(name, frame.astype(nominal), "row")
