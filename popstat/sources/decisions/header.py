"""Which line names a table's columns, and where its data start."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple

import numpy as np

from evolve.errors import InputError
from popstat.sources.cells import is_number, is_word, trimmed
from popstat.sources.decisions.layout import TOP, leave_out_title, lower_half, mostly, sample_rows
from popstat.sources.reading import SEPARATORS, OtherKindError, Reading

Test = Callable[[str], bool]


class Header(NamedTuple):
    """The line that names a table's columns."""

    line: int  # 0 if there is none
    names: list[str]
    above: int = 0  # the number of lines before the data: titles, the header and units


def find_header(
    name: str, lines: Sequence[str], separator: str, reading: Reading, is_datum: Test, is_known: Test
) -> Header:
    """`is_datum` knows the cells that make no title or header, and `is_known` those that make a header."""
    top = _FirstRows(name, lines, separator, is_datum)
    if reading.hints.header is not None:
        header = top.told(reading.hints.header)
    else:
        header = top.likeliest(is_known) or top.numbered()
    split = next((word for word, mark in SEPARATORS.items() if mark == separator), repr(separator))
    reading.say(
        "format", f"{split}-separated", f"header on line {header.line}" if header.line else "no header"
    )
    if header.line:
        titles = (lines[line - 1].strip(separator) for line, _ in top.rows if line < header.line)
        reading.say("left out", *(f"the title {title[:40]!r}" for title in titles))
        units = [] if reading.hints.keep_all else top.units(header.line)
        for line in units:
            reading.leave_out(
                f"{name}, line {line}: {lines[line - 1][:40]!r} is taken for the columns' units"
            )
        return header._replace(above=max([header.line, *units]))
    start, cells = top.rows[0] if reading.hints.keep_all else top.untitled
    above = [line for line, _ in top.rows if line < start]
    for line in above:  # with no header between, it may be a broken row
        leave_out_title(name, line, lines[line - 1], reading)
    names = [f"x{column + 1}" for column in range(max(top.width, len(cells)))]
    return Header(0, names, max(above, default=0))


class _FirstRows:
    """A table's first rows. Their lower half, below any titles, shows what each column holds."""

    def __init__(self, name: str, lines: Sequence[str], separator: str, is_datum: Test) -> None:
        self.name = name
        self.lines = lines
        self.separator = separator
        self.is_datum = is_datum
        try:
            self.rows = [(line, trimmed(cells)) for line, cells in sample_rows(lines, separator)]
        except csv.Error as error:
            raise InputError(f"{name}, {error}") from None
        if not self.rows:
            raise OtherKindError(f"{name} is empty")
        body = [cells for _, cells in lower_half(self.rows)]
        widths = Counter(map(len, body))
        self.width = max(widths, key=lambda width: (widths[width], width))
        self.columns = list(zip_longest(*body, fillvalue=""))
        self._holds_data = [mostly(is_datum, column) for column in self.columns]
        self._holds_numbers = [mostly(is_number, column) for column in self.columns]
        self.untitled = next((row for row in self.rows if not self._is_title(row[1])), self.rows[0])
        # The header stands no lower than the first row that is plainly data.
        self._plain = next((k for k, (_, cells) in enumerate(self.rows) if self._is_plain(cells)), TOP)

    def likeliest(self, is_known: Test) -> Header | None:
        """A line that is split like the rows goes before any other. Then the most known names decide."""
        for candidates in (self._like_the_rows(is_known), self._otherwise()):
            if found := max(candidates, key=lambda header: sum(map(is_known, header.names)), default=None):
                return found
        return None

    def told(self, line: int) -> Header:
        if not line:
            return Header(0, [])
        candidates = (*self._like_the_rows(lambda _: True), *self._otherwise())
        own = sample_rows([text.lstrip("# ") for text in self.lines[line - 1 : line]], self.separator)
        if not own:
            raise InputError(f"{self.name} has nothing on line {line}, which --header names")
        return next(
            (header for header in candidates if header.line == line), Header(line, trimmed(own[0][1]))
        )

    def numbered(self) -> Header:
        """pandas numbers columns from 0. Other whole numbers that count up, above fractions, may be years or data."""
        line, cells = self.untitled
        numbers = cells if cells[0] else cells[1:]
        if (
            len(numbers) < 2
            or not all(map(str.isdecimal, numbers))
            or (np.diff(list(map(float, numbers))) != 1).any()
        ):
            return Header(0, [])
        below = (cell for column in self.columns for cell in column)
        over_fractions = any(is_number(cell) and not cell.lstrip("-").isdecimal() for cell in below)
        signs = (numbers[0] == "0") + over_fractions + (len(numbers) > 2)
        if signs == 2:
            advice = f"give --header {line} or --header 0"
            raise InputError(f"{self.name}, line {line} may be the columns' names or a row of data; {advice}")
        return Header(line, cells) if signs == 3 else Header(0, [])

    def units(self, header: int) -> list[int]:
        """The lines just under the header that have words where numbers belong, and no data."""
        under = (row for row in self.rows[: self._plain] if row[0] > header)
        wordy = takewhile(lambda row: self._has_words(row[1]) and not self._has_data(row[1]), under)
        return [line for line, _ in wordy]

    def _like_the_rows(self, is_known: Test) -> Iterator[Header]:
        for index, (line, cells) in enumerate(self.rows[: self._plain + 1]):
            has_known = any(map(is_known, cells))
            is_one_short = len(cells) == self.width - 1 and index == self._plain - 1
            if len(cells) >= self.width and (has_known or not self._has_data(cells)):
                yield Header(line, cells)
            elif (
                is_one_short
                and (has_known or self.lines[line - 1][0] == '"')
                and _names_rows(self.columns[0])
            ):
                yield Header(line, ["", *cells])  # R gives its row names no header

    def _otherwise(self) -> Iterator[Header]:
        """In a comment, or split by another separator; the nearest first."""
        for line in range(self.untitled[0] - 1, 0, -1):
            text = self.lines[line - 1]
            for cells in (re.split(r"\s*[\t;,|]\s*", text.strip('#;," \t')), text.strip("#").split()):
                if len(cells) == self.width and not self._has_data(cells):
                    yield Header(line, cells)

    def _has_data(self, cells: list[str]) -> bool:
        return any(
            holds and self.is_datum(cell) for holds, cell in zip(self._holds_data, cells, strict=False)
        )

    def _has_words(self, cells: list[str]) -> bool:
        return any(holds and is_word(cell) for holds, cell in zip(self._holds_numbers, cells, strict=False))

    def _is_title(self, cells: list[str]) -> bool:
        return len(cells) < self.width and is_word(cells[0] or "untitled") and not self.is_datum(cells[0])

    def _is_plain(self, cells: list[str]) -> bool:
        return self._has_data(cells) and not self._has_words(cells) and not self._is_title(cells)


def _names_rows(column: Sequence[str]) -> bool:
    """Words, or whole numbers, and none twice."""
    return len(set(column)) == len(column) and all(cell.isdigit() or is_word(cell) for cell in column)
