"""Lines cut into cells, and a table of cells that knows where each row stood."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import pandas as pd

from evolve.errors import InputError, counted
from evolve.programs.syntax import MAX_PROGRAM_BYTES, NUMBER

BLANKS = {"", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
TRUTHS = dict.fromkeys(("true", "yes"), 1.0) | dict.fromkeys(("false", "no"), 0.0)
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # a spreadsheet's #N/A, #NAME? and #DIV/0! are cells

Row = tuple[int, list[str]]  # a line number, and the cells


@dataclass(frozen=True)
class Table:
    """Named columns of cells, as a file or a data frame gave them."""

    name: str
    cells: pd.DataFrame  # a file's cells are text, and its index is the line number
    unit: str = "line"
    has_names: bool = True  # otherwise its columns are x1, x2 and so on

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str = "table") -> "Table":
        names = [str(column).strip() for column in frame.columns]
        return cls(name, frame.set_axis(distinct(names, name), axis=1), "row")

    def column(self, wanted: str) -> str:
        """The column of that name, in any case."""
        names = list(self.cells)
        alike = [name for name in names if folded(name) == folded(str(wanted))]
        if wanted not in names and len(alike) != 1:
            raise InputError(f"{self.name} has no column {wanted!r}; its columns are {self.listing}")
        return wanted if wanted in names else alike[0]

    @property
    def listing(self) -> str:
        return ", ".join(map(repr, self.cells))

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.cells.index[row]}"

    def statement(self, rows: np.ndarray, predicate: str) -> str:
        """What is said of the first of some rows, with a count of the others."""
        others = f", like {counted(len(rows) - 1, 'other row')}" if len(rows) > 1 else ""
        return f"{self.place(rows[0])} {predicate}{others}"

    def without(self, rows: np.ndarray) -> "Table":
        """`rows` is a mask."""
        return replace(self, cells=self.cells[~rows]) if rows.any() else self

    def texts(self, column: str) -> list[str]:
        """A missing value is empty."""
        cells = self.cells[column].tolist()
        if set(map(type, cells)) == {str}:
            return cells
        return ["" if pd.isna(cell) is True else str(cell) for cell in cells]

    def blanks(self, column: str) -> np.ndarray:
        texts = self.texts(column)
        blank = {text for text in set(texts) if len(text) < 5 and text.lower() in BLANKS}
        return np.array([text in blank for text in texts], bool) if blank else np.zeros(len(texts), bool)

    def parsed(
        self, column: str, words: Mapping[str, float], spelling: Callable[[str], str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """A column as floats, and a mask of the cells that are neither numbers, blanks nor `words`.

        Those cells and the blanks are NaN. `spelling` gives the form in which a text is looked up.
        """
        cells, none_wrong = self.cells[column], np.zeros(len(self.cells), bool)
        if cells.dtype.kind in "fiub":
            return cells.to_numpy(np.float64, na_value=np.nan, copy=True), none_wrong
        if not any(type(cell) is str and "_" in cell for cell in cells.tolist()):
            with suppress(ValueError, TypeError, OverflowError):  # most columns hold nothing but numbers
                return cells.to_numpy(object).astype(np.float64), none_wrong
        texts, meanings = self.texts(column), dict.fromkeys(BLANKS, np.nan) | dict(words)
        values = {text: meanings.get(spelling(text), as_number(text)) for text in set(texts)}
        found = [values[text] for text in texts]
        return np.array(found, np.float64), np.array([value is None for value in found], bool)

    def numbers(self, column: str, advice: str = "") -> np.ndarray:
        """A column as floats, with NaN for blanks, and 1 and 0 for yes and no. Any other text is refused."""
        values, is_wrong = self.parsed(column, TRUTHS, lambda text: text.strip().lower())
        if is_wrong.any():
            row = int(is_wrong.argmax())
            raise self.refusal(row, column, f"{self.texts(column)[row][:40]!r} is not a number{advice}")
        return values

    def refuse_any(self, wrong: np.ndarray, column: str, cause: str) -> None:
        if wrong.any():
            raise self.refusal(int(wrong.argmax()), column, cause)

    def refusal(self, row: int, column: str, cause: str) -> InputError:
        return InputError(f"{self.place(row)}, column {column!r}: {cause}")


def rows(
    lines: Sequence[str],
    separator: str,
    above: int = 0,
    strict: bool = True,
    may_be_row: Callable[[str], bool] = lambda comment: False,
) -> Iterator[Row]:
    """Each row, blank ones too, and no comment unless it `may_be_row`. A broken one raises `csv.Error`."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_PROGRAM_BYTES))
    done = 0  # lines, in the rows so far

    def texts() -> Iterator[str]:
        for index, line in enumerate(lines):
            text = " ".join(line.split()) if separator == " " else line
            is_skipped = (
                "#" in text and index == done and is_comment(text, separator) and not may_be_row(text)
            )
            yield "" if is_skipped else text + "\n"
        if strict and done < len(lines):
            raise csv.Error("a quotation mark is never closed")

    reader = csv.reader(texts(), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if strict and reader.line_num > done + 1:
                _check_quotes(lines[done : reader.line_num], separator)
            if cells or not lines[done]:
                yield above + done + 1, cells
            done = reader.line_num
    except csv.Error as error:
        raise csv.Error(f"line {above + done + 1}: {error}") from None


def _check_quotes(lines: Sequence[str], separator: str) -> None:
    """A stray quotation mark would swallow the rows as far as the next quoted cell."""
    padding = re.compile(rf'(?<=")[^\S{re.escape(separator)}]+(?={re.escape(separator)}|$)')
    unpadded = (padding.sub("", line.strip(" ")) for line in lines)
    try:
        next(csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise csv.Error("a quotation mark is never closed") from None


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def is_comment(line: str, separator: str) -> bool:
    """A header's lone '#' is a cell."""
    text = line.lstrip(" ")
    return bool(COMMENT.match(text)) and (text[1:2] != separator or separator == " ")


def rejoined(cells: list[str], separator: str) -> list[str]:
    """Mend the cells that an unquoted `add(x, y)` or `x[:, 0]` was cut into."""
    depths = accumulate(map(unclosed, cells), initial=0)
    groups: list[list[str]] = []
    for cell, depth in zip(cells, depths, strict=False):
        if depth <= 0:
            groups.append([])
        groups[-1].append(cell)
    return list(map((", " if separator == "," else separator).join, groups))


def unclosed(text: str) -> int:
    return text.count("(") + text.count("[") - text.count(")") - text.count("]")


def trimmed(cells: list[str]) -> list[str]:
    """Without spaces around them, nor the cells that trailing separators make."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def as_number(text: str) -> float | None:
    """Python alone would read the label 1_2 as 12."""
    try:
        return None if "_" in text else float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(NUMBER.fullmatch(cell.replace(",", ".").replace("\u2212", "-")))


def is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in BLANKS


def folded(name: str) -> str:
    """For comparing names whatever their case and spacing. A header in a comment has lost its first `#`."""
    name = name.lstrip("# ") or name
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()


def distinct(names: list[str], table: str) -> list[str]:
    """A column with no name is called '' if it comes first, and otherwise x2, x3 and so on."""
    names = [name or (f"x{index + 1}" if index else "") for index, name in enumerate(names)]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{table} has {count} columns called {name!r}")
    return names
