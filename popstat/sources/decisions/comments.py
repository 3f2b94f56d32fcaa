"""Which of a table's lines that start with `#` are comments, and which are rows, such as `#12,0.5,3`."""

import csv
import re

import numpy as np

from evolve.errors import counted
from popstat.sources.cells import Table, is_number, is_word, rejoined, trimmed
from popstat.sources.decisions.layout import is_prose, mostly
from popstat.sources.reading import Reading

_ID = re.compile(r"#\w[^()+*^]*")  # and not a program or a formula
_SAMPLE = 200  # rows that show what a column holds


def may_be_row(line: str, separator: str, width: int) -> bool:
    """Whether it has as many cells as the table."""
    cells = rejoined(next(csv.reader([line], delimiter=separator, skipinitialspace=True)), separator)
    if line.count('"') % 2:  # its last cell may go on below
        return bool(re.fullmatch(r"#\w+", cells[0])) and separator != " "
    return cells[0] != "#" and len(trimmed(cells)) <= width <= len(cells)


def without_comments(table: Table, marked: np.ndarray, reading: Reading, every_row: bool) -> Table:
    """`marked` is a mask of the rows that start with `#`.

    One that holds data is a row if the mark can be part of its id. Otherwise someone has commented it out.
    """
    if not marked.any():
        return table
    grid = table.cells.to_numpy()
    holds_numbers = [mostly(is_number, column) for column in grid[:_SAMPLE, 1:].T]
    has_data = np.array([_has_data(cells, holds_numbers) for cells in grid[marked, 1:].tolist()])
    is_id = np.array([bool(_ID.fullmatch(cell)) for cell in grid[marked, 0]])
    if every_row:
        is_row = has_data | is_id
    elif reading.hints.keep_all:
        is_row = has_data
    else:
        is_row = has_data & is_id & (not mostly(is_number, grid[~marked, 0][:_SAMPLE].tolist()))
    if len(doubtful := np.flatnonzero(marked)[has_data & ~is_row]):
        others = f", like {counted(len(doubtful) - 1, 'other row')}" if len(doubtful) > 1 else ""
        reading.leave_out(f"{table.place(doubtful[0])} is taken for a comment{others} (--keep-all keeps it)")
    is_comment = marked.copy()
    is_comment[marked] = ~is_row
    return table.without(is_comment)


def _has_data(cells: list[str], holds_numbers: list[bool]) -> bool:
    where_numbers = [cell for cell, holds in zip(cells, holds_numbers, strict=True) if holds]
    if any(map(is_word, where_numbers)):
        return any(map(is_number, where_numbers))
    if any(where_numbers):
        return True
    text = " ".join(cells)
    return any(cells) and (any(map(str.isdigit, text)) or not is_prose(text))
