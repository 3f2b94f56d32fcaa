"""Which of a table's lines that start with `#` are comments, and which are rows, such as `#12,0.5,3`."""

import csv
import re

import numpy as np

from popstat.sources.cells import Table, is_number, is_word, rejoined, trimmed
from popstat.sources.decisions.layout import mostly
from popstat.sources.reading import Reading

_ID = re.compile(r"#\w[^()+*^]*")  # and not a program or a formula
_FEW = 2  # other rows for each whose id starts with #, at which it may have been commented out
_SAMPLE = 200  # rows that show what a column holds


def may_be_row(line: str, separator: str, width: int) -> bool:
    """Whether it has as many cells as the table."""
    cells = rejoined(next(csv.reader([line], delimiter=separator, skipinitialspace=True)), separator)
    if line.count('"') % 2:  # its last cell may go on below
        return bool(re.fullmatch(r"#\w+", cells[0])) and separator != " "
    return cells[0] != "#" and len(trimmed(cells)) <= width <= len(cells)


def without_comments(table: Table, marked: np.ndarray, reading: Reading, every_row: bool) -> Table:
    """`marked` is a mask of the rows that start with `#`.

    Such a row is data if it starts like an id, and has no word in a column of numbers.
    """
    if not marked.any():
        return table
    grid, lines = table.cells.to_numpy(), np.flatnonzero(marked)
    is_numeric = [mostly(is_number, column) for column in grid[:_SAMPLE, 1:].T]
    where_numbers = grid[marked, 1:][:, is_numeric].tolist()
    has_word = np.array([any(map(is_word, cells)) for cells in where_numbers])
    has_number = np.array([any(map(is_number, cells)) for cells in where_numbers])
    has_id = np.array([bool(_ID.fullmatch(cell)) for cell in grid[marked, 0]])
    is_row = has_id & ~has_word & (grid[marked, 1:] != "").any(axis=1)
    may_be_data = is_row | has_number | (has_id & every_row)
    if reading.hints.keep_all:
        is_row = may_be_data
    elif mostly(is_number, grid[~marked, 0][:_SAMPLE].tolist()):  # where `#7` is a word too
        is_row[:] = False
    elif 0 < _FEW * is_row.sum() <= (~marked).sum():
        advice = "to leave a row out, put a space after its #"
        reading.doubts.append(
            f"{table.statement(lines[is_row], 'starts with # and is read as data')}; {advice}"
        )
    if len(doubtful := lines[may_be_data & ~is_row]):
        reading.leave_out(f"{table.statement(doubtful, 'is taken for a comment')} (--keep-all keeps it)")
    return table.without(np.isin(np.arange(len(grid)), lines[~is_row]))
