"""How a text is laid out: its separator and decimal mark, and the lines that are no data."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress, islice

import numpy as np
import pandas as pd

from popstat.sources.cells import BLANKS, Row, Table, is_filled, is_number, rejoined, rows, trimmed
from popstat.sources.reading import NONE, SEPARATORS, Reading

TOP = 20  # rows, among which titles and the header stand
ANY_SEPARATOR = "".join(SEPARATORS.values())  # in this order, since commas and spaces also stand inside cells

_SAMPLE = 60  # rows that decide the layout
# Two words in a row, a capitalised word, Excel's hint or a rule: how a title starts.
_PROSE = re.compile(r"[^()+*^]*?[^\W\d]{2}[:,.]?\s+[\w#\"']|[A-Z][A-Za-z]{3,}(:|:? )|sep=|[=*-]{3}|[=-]{2} ")
_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|sum|summe|mean|average|avg|median|std|min|max|overall)\b[.:]?", re.I
)
_COMMA_NUMBER = re.compile(r"\n([-+]?\d++,\d++(?:[eE][-+]?\d+)?)(?=\n)")  # a whole cell, among cells in lines
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 may be a thousand or about one


def is_prose(text: str) -> bool:
    return bool(_PROSE.match(text[:500]))


def find_separator(
    lines: Sequence[str], reading: Reading, is_known: Callable[[str], bool], candidates: str = ANY_SEPARATOR
) -> str | None:
    """The first candidate that splits most rows alike; better, the first that also sets a known name apart."""
    if told := reading.hints.separator:
        return None if told == NONE else SEPARATORS.get(told, told)
    fitting: list[tuple[bool, bool, int, str]] = []
    for separator in candidates:
        try:
            sample = sample_rows(lines, separator, strict=False)
        except csv.Error:
            continue
        body = [cells for _, cells in lower_half(sample)]
        widths = Counter(len(cells) for cells in body if len(trimmed(cells)) > 1)
        if widths and 2 * max(widths.values()) >= len(body):
            is_headed = any(len(cells) in widths and any(map(is_known, cells)) for _, cells in sample[:TOP])
            is_aligned = mostly(
                _is_several_numbers, [cells[0] for cells in body]
            )  # as before a tab and a label
            fitting.append((not is_headed, is_aligned, len(fitting), separator))
    return min(fitting)[-1] if fitting else None


def table_separator(lines: Sequence[str], reading: Reading, is_known: Callable[[str], bool]) -> str:
    """Under a lone known name, `dark red` and `1,5` are one cell each."""
    separator = find_separator(lines, reading, is_known)
    if separator is None or reading.hints.separator:
        return separator or ","
    first, *below = islice(filter(None, lines), TOP)
    is_title = any(is_known(cell.strip('"')) for line in below for cell in line.split(separator))
    return "\t" if is_known(first) and not is_title else separator


def leave_out_title(name: str, line: int, text: str, reading: Reading) -> None:
    reading.leave_out(f"{name}, line {line}: {text[:40]!r} is taken for a title")


def without_notes(table: Table, reading: Reading) -> Table:
    """Last rows that hold only a few words."""
    is_note = np.zeros(len(table.cells), bool)
    for row in range(len(is_note) - 1, 0, -1):
        cells = trimmed(table.cells.iloc[row].tolist())
        if reading.hints.keep_all or len(cells) > 1 or not is_prose(cells[0]) or table.cells.shape[1] == 1:
            break
        is_note[row] = True
        reading.leave_out(f"{table.place(row)}: {cells[0][:40]!r} is taken for a note")
    return table.without(is_note)


def without_totals(table: Table, reading: Reading) -> Table:
    """Last rows that alone are labelled `Total`, `Mean` or the like, or that hold the sums of two columns."""
    while len(table.cells) > 3 and not reading.hints.keep_all:
        last = table.cells.iloc[-1]
        is_labelled = any(
            _SUMMARY.fullmatch(cell) and table.texts(c).count(cell) == 1 for c, cell in last.items()
        )
        numeric = (
            pd.to_numeric(table.cells[c], errors="coerce") for c, cell in last.items() if is_number(cell)
        )
        sums = [bool(v.iloc[-1]) and np.isclose(v.iloc[:-1].sum(), v.iloc[-1], 1e-6, 0) for v in numeric]
        if not is_labelled and not (sum(sums) >= 2 and 2 * sum(sums) > len(sums)):
            break
        reading.leave_out(f"{table.place(-1)} is taken for a row of totals (--keep-all keeps it)")
        table = table.without(np.arange(len(table.cells)) == len(table.cells) - 1)
    return table


def with_decimal_mark(table: Table, mark: str) -> Table:
    """Numbers that have this decimal mark, and any other between their thousands, as Python writes them."""
    grouping = "," if mark == "." else "."
    number = re.compile(rf"[-+]?(\d+|\d{{1,3}}([{grouping} ']\d{{3}})+)([{mark}]\d*)?([eE][-+]?\d+)?")
    plain = str.maketrans(mark, ".", f"{grouping} '")
    cells = table.cells.map(lambda cell: cell.translate(plain) if number.fullmatch(cell) else cell)
    return replace(table, cells=cells)


def with_decimal_points(table: Table, separator: str, reading: Reading) -> Table:
    """Commas are decimal marks between semicolons, or when some number cannot be read in another way."""
    if reading.hints.decimal:
        return with_decimal_mark(table, reading.hints.decimal)
    texts = ("\n".join(["", *cells.tolist(), ""]) for _, cells in table.cells.items())
    found = [_COMMA_NUMBER.findall(text) if "," in text else [] for text in texts]
    if not any(separator == ";" or not _THOUSANDS.fullmatch(cell) for cells in found for cell in cells):
        return table
    reading.say("format", "decimal commas")
    columns = {}
    for column, commas in zip(table.cells, map(set, found), strict=True):
        cells = table.cells[column].tolist()
        grouped = np.array(["." in cell and bool(_THOUSANDS.fullmatch(cell)) for cell in cells])
        if not any("." in cell and is_number(cell) for cell in compress(cells, ~grouped)):
            table.refuse_any(
                grouped, column, "a point may group thousands among decimal commas; if so, give --decimal ,"
            )
        columns[column] = [cell.replace(",", ".") if cell in commas else cell for cell in cells]
    return replace(table, cells=pd.DataFrame(columns, table.cells.index, dtype=object))


def sample_rows(lines: Sequence[str], separator: str, strict: bool = True) -> list[Row]:
    filled = (row for row in rows(lines, separator, strict=strict) if is_filled(row[1]))
    return [(line, rejoined(cells, separator)) for line, cells in islice(filled, _SAMPLE)]


def lower_half(sample: list[Row]) -> list[Row]:
    return sample[len(sample) // 2 :]


def mostly(holds: Callable[[str], bool], column: Sequence[str]) -> bool:
    filled = [cell for cell in column if cell.lower() not in BLANKS]
    return bool(filled) and 2 * sum(map(holds, filled)) >= len(filled)


def _is_several_numbers(cell: str) -> bool:
    return " " in cell and all(map(is_number, cell.split()))
