"""The description above a table, as NIST's reference sets and instruments' exports have."""

import re
from collections.abc import Callable

from evolve import InputError
from popstat.sources.cells import is_number
from popstat.sources.reading import Reading

_LONGEST = 500  # lines
_TITLES = 3  # no more lines than this are left to the search for the header
_ROWS = 3  # of numbers, which show that the line above them is a header
_LABEL = re.compile(r"^\s*Data:\s+", re.IGNORECASE)  # before the columns' names
_RULE = re.compile(r"[-=\s]*")


def without_preamble(
    name: str, lines: list[str], reading: Reading, is_known: Callable[[str], bool]
) -> list[str]:
    """The lines, with those above a header that is told, or stands far down, made blank."""
    header = reading.hints.header
    if header is None:
        header = _far_header(lines, is_known)
        if any(lines[: max(header - 1, 0)]):
            reading.leave_out(f"{name}: all above line {header} is taken for a preamble (--header overrides)")
    elif any(lines[: max(header - 1, 0)]):
        reading.say("left out", f"all above line {header}")
    if not 0 < header <= len(lines):
        return lines
    below = lines[header:]
    if below and _RULE.fullmatch(below[0]) and "--" in below[0]:
        below[0] = ""
    return [""] * (header - 1) + [_LABEL.sub("", lines[header - 1]), *below]


def check_header(name: str, lines: list[str], header: list[str], is_known: Callable[[str], bool]) -> None:
    """A wanted column that the header lacks may be named further down."""
    if any(map(is_known, header)):
        return
    for number, line in enumerate(lines[:_LONGEST], 1):
        if len(cells := _cells(line)) > 1 and any(map(is_known, cells)) and not any(map(is_number, cells)):
            raise InputError(
                f"{name}: the header is unclear; if line {number} names the columns, give --header {number}"
            )


def _far_header(lines: list[str], is_known: Callable[[str], bool]) -> int:
    """The first line of names directly over the first rows of numbers, or 0."""
    filled = [
        (number, _cells(line))
        for number, line in enumerate(lines[:_LONGEST], 1)
        if not _RULE.fullmatch(line) and not line.startswith("#")
    ]
    rows = [cells for _, cells in filled]
    for index, (number, cells) in enumerate(filled):
        is_header = any(map(is_known, cells)) or _LABEL.match(lines[number - 1])
        below = rows[index + 1 : index + 1 + _ROWS]
        if is_header and below and all(_is_numbers(row, len(cells)) for row in below):
            has_table_above = any(row == cells or _is_numbers(row, len(cells)) for row in rows[:index])
            is_far = index > _TITLES or _LABEL.match(lines[number - 1])
            return number if is_far and not has_table_above and not any(map(is_number, cells)) else 0
    return 0


def _cells(line: str) -> list[str]:
    """Roughly, as the separator is not yet known."""
    text = _LABEL.sub("", line[:10_000])
    separator = next((mark for mark in "\t;,|" if mark in text), None)
    return [cell.strip(' "') for cell in text.split(separator) if cell.strip()]


def _is_numbers(cells: list[str], width: int) -> bool:
    return len(cells) == width and all(map(is_number, cells))
