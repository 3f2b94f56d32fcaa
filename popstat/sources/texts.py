"""Programs in text files: one a line, or in a column of a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from evolve.programs.literals import plain
from popstat.sources import files
from popstat.sources.cells import COMMENT, Table
from popstat.sources.decisions import direction, layout, programs
from popstat.sources.decisions.header import find_header
from popstat.sources.decisions.headings import Headings, Restarts
from popstat.sources.ecj import is_ecj, read_ecj
from popstat.sources.fitness import mean_errors
from popstat.sources.listing import Direction, Listing, parse_lines
from popstat.sources.parents import logged_parents
from popstat.sources.reading import OtherKindError, Reading
from popstat.sources.tables import split_table

_ROWS_AT_ONCE = 20_000  # of a data frame
_SEVERAL = ("(", "[", "np.", "array(")  # how a cell with a fitness of several values starts


class _Lines(NamedTuple):
    """As many of a file's lines as are read at once."""

    above: int  # lines before these
    lines: list[str]


def read_programs(name: str, texts: Iterator[str], reading: Reading) -> Iterator[Listing]:
    """From a file's text, a chunk at a time. The first decides the format, whatever the file is called."""
    first = next(texts, "")
    if is_ecj(first):
        yield read_ecj(name, files.whole(name, chain([first], texts)), reading)
        return
    log = _LogReader(name, reading)
    top = log.lines(first)
    later = map(log.lines, texts)

    def is_known(cell: str) -> bool:
        return programs.is_header(cell) or cell == reading.hints.column

    if separator := layout.find_separator(top.lines, reading, is_known, programs.separators(top.lines)):
        header = find_header(name, top.lines, separator, reading, programs.is_datum, is_known)
        tables = (
            layout.with_decimal_points(
                split_table(name, lines, above, separator, header, reading), separator, reading
            )
            for above, lines in chain([_Lines(header.above, top.lines[header.above :])], later)
        )
        yield from log.of_tables(tables)
    else:
        yield from log.of_lines(chain([top], later))


def frame_programs(table: Table, reading: Reading) -> Iterator[Listing]:
    starts = range(0, len(table.cells), _ROWS_AT_ONCE)
    tables = (replace(table, cells=table.cells.iloc[start : start + _ROWS_AT_ONCE]) for start in starts)
    for listing in _LogReader(table.name, reading).of_tables(tables):
        is_stated = listing.generations is not None
        yield listing if is_stated else listing._replace(generations=np.zeros(len(listing.programs), int))


class _LogReader:
    """Reads a log a chunk at a time, and keeps what carries over from one chunk to the next."""

    def __init__(self, name: str, reading: Reading) -> None:
        self.name = name
        self.reading = reading
        self.lines_read = 0
        self.headings = Headings(name)
        self.restarts = Restarts()
        self._beside_runs: dict[tuple[str, str], str] = {}

    def lines(self, text: str) -> _Lines:
        """Its lines, with those that mark a run or generation made blank."""
        above = self.lines_read
        self.lines_read += text.count("\n")
        if text.isspace():
            return _Lines(above, [])
        lines, headings = text.split("\n"), self.headings.find(text, above)
        for line in headings:
            lines[line - above - 1] = ""
        self.headings.is_cut |= len(text) >= files.CHUNK
        return _Lines(above, lines)

    def of_lines(self, chunks: Iterator[_Lines]) -> Iterator[Listing]:
        for above, lines in chunks:
            numbers, texts = _filled(lines, above)
            start = 0 if above else programs.first_program(self.name, texts, numbers, self.reading)
            if texts[start:]:
                yield self._with_runs(self._listing(texts[start:], numbers[start:]))
            elif not above:
                raise OtherKindError(f"{self.name} holds no programs")
        self.reading.say("format", "one program a line")

    def of_tables(self, tables: Iterator[Table]) -> Iterator[Listing]:
        first = next(tables, None)
        if first is None or first.cells.empty:
            raise OtherKindError(f"{self.name} has no rows under its header")
        columns = programs.find_columns(first, self.reading)
        if not first.has_names and columns[1:] == ([], None, None, None):
            self.reading.doubts.append(f"{self.name} has no header, so only its programs are read")
        if first.blanks(columns.program).all():
            raise OtherKindError(f"{self.name} has no programs in its column {columns.program!r}")
        for table in chain([first], tables):
            if (blank := table.blanks(columns.program)).any():
                self.reading.leave_out(table.statement(np.flatnonzero(blank), "has no program"))
            if not blank.all():
                yield self._with_runs(self._of_table(table.without(blank), columns))

    def _of_table(self, table: Table, columns: programs.LogColumns) -> Listing:
        # A spreadsheet's guard before a minus is no quotation mark.
        texts = [
            text[1:] if text[:2] == "'-" and text.count("'") % 2 else text
            for text in table.texts(columns.program)
        ]
        listing = self._listing(texts, table.cells.index, table.unit)
        if columns.fitness is not None:
            told = direction.by_header(columns.fitness)
            maximized = direction.settled(told, f"as the header {columns.fitness!r} says", self.reading)
            usual = Direction.USUALLY_MORE if direction.is_score(columns.fitness) else Direction.UNKNOWN
            listing = listing.scored(_fitness(table, columns.fitness, self.reading), maximized, usual)
        if columns.generation is not None:
            numbers = table.numbers(columns.generation, " (--generation-column overrides)")
            is_whole = (numbers >= 0) & (numbers < 2**53) & (numbers == np.floor(numbers))
            table.refuse_any(~is_whole, columns.generation, "a generation must be a whole number, 0 or more")
            listing = listing._replace(generations=numbers.astype(np.int64))
        if columns.parents:
            listing = listing._replace(parents=logged_parents(table, columns.parents))
        for column in columns.run:
            table.refuse_any(table.blanks(column), column, "the run is blank (--run-column overrides)")
        if columns.run and not self.reading.hints.run_column:
            programs.check_one_run_column(table, columns.run[0], self._beside_runs)
        if columns.run:
            labels = map(" ".join, zip(*map(table.texts, columns.run), strict=True))
            listing = listing._replace(runs=np.fromiter(labels, object))
        return listing

    def _listing(self, texts: list[str], lines: Sequence[int], unit: str = "line") -> Listing:
        found = parse_lines(self.name, programs.in_known_syntax(self.name, texts, self.reading), lines, unit)
        hints = self.reading.hints
        generations = None if hints.generation_column else self.headings.of("generation", lines)
        runs = None if hints.run_column else self.headings.of("run", lines)
        if generations is not None:
            self.restarts.are_runs = True
        if generations is not None or runs is not None:
            part = "run" if generations is None else "generation"
            self.reading.say(
                "format", f"lines such as line {min(self.headings.starts[part])} start each {part}"
            )
        return Listing(found, generations, runs)

    def _with_runs(self, listing: Listing) -> Listing:
        if listing.generations is None or listing.runs is not None or self.reading.hints.run_column:
            return listing
        runs = self.restarts.runs(listing.generations)
        if not runs.any():
            return listing
        self.reading.say(
            "format", "a new run wherever the generations start again (--run-column none overrides)"
        )
        return listing._replace(runs=runs)


def _filled(lines: list[str], above: int) -> tuple[list[int], list[str]]:
    """The numbers and texts of the lines that are neither blank nor comments."""
    numbers, texts = [], []
    for number, line in enumerate(lines, above + 1):
        text = line.strip(" \t;,")
        if (
            text
            and line.lstrip()[:1] != ";"
            and not (text[0] == "#" and COMMENT.match(text))
            and text != '""'
        ):
            numbers.append(number)
            texts.append(text[1:-1].replace('""', '"') if text[0] == text[-1] == '"' and text[1:] else text)
    return numbers, texts


def _fitness(table: Table, column: str, reading: Reading) -> np.ndarray:
    """A cell may hold several values, as DEAP's `(0.5, 3)` and ECJ's `[0.5 3.0]` do."""
    advice = " (--fitness-column overrides)"
    is_told = reading.hints.by_case or reading.hints.objective
    if not is_told and pd.api.types.is_numeric_dtype(table.cells[column]):
        return table.numbers(column, advice)
    # numpy rounds and shortens the arrays that it prints.
    cells = table.cells[column].map(lambda cell: cell.tolist() if isinstance(cell, np.ndarray) else cell)
    texts = replace(table, cells=cells.to_frame()).texts(column)
    if not is_told and not any(text.startswith(_SEVERAL) for text in texts):
        return table.numbers(column, advice)
    rows = [re.findall(r"[^,\s()\[\]]+", plain(text).replace("array(", "(")) for text in texts]
    rule = reading.error_rule(table.name, max(1, *map(len, rows)))
    rows = [row[rule.counted] or [""] for row in rows]
    lengths = np.array(list(map(len, rows)))
    width = lengths.max()
    is_cut = (lengths > 1) & (lengths < width)
    table.refuse_any(is_cut, column, f"it has fewer than the {width:,} cases of other rows")
    # A lone value, such as a penalty, stands for every case.
    words = [word for row in rows for word in (row * width if len(row) == 1 else row)]
    values = replace(table, cells=pd.DataFrame({column: words}, table.cells.index.repeat(width)))
    return mean_errors(values.numbers(column, advice).reshape(-1, width))
