"""The description above a table, as NIST's reference sets and instruments' exports have."""

import re
from collections.abc import Callable
from itertools import pairwise

from evolve import InputError
from popstat.sources.cells import is_number
from popstat.sources.decisions.header import Header
from popstat.sources.reading import Reading

_LONGEST = 500  # lines
_LABEL = re.compile(r"^\s*Data:\s+", re.IGNORECASE)  # before the columns' names
_RULE = re.compile(r"[-=\s]*")


def without_preamble(lines: list[str], reading: Reading) -> list[str]:
    """The lines, with those above the header that the user gave made blank, and any rule under it."""
    header = reading.hints.header
    if not header or header > len(lines):
        return lines
    if any(lines[: header - 1]):
        reading.say("left out", f"all above line {header}")
    below = lines[header:]
    if below and _RULE.fullmatch(below[0]) and "--" in below[0]:
        below[0] = ""
    return [""] * (header - 1) + [_LABEL.sub("", lines[header - 1]), *below]


def check_header(name: str, lines: list[str], found: Header, is_known: Callable[[str], bool]) -> None:
    """Refuse a header that is unlike the first line with a known name directly over numbers."""
    top = enumerate(lines[:_LONGEST], 1)
    filled = [(number, _cells(line)) for number, line in top if not _RULE.fullmatch(line) and line[0] != "#"]
    for (number, names), (_, row) in pairwise(filled):
        is_over_numbers = len(names) == len(row) > 1 and any(map(is_number, row))
        are_names = "=" not in names and not any(map(is_number, names))  # and no equation
        if is_over_numbers and are_names and any(map(is_known, names)):
            is_alike = any(map(is_known, found.names)) and len(names) == len(list(filter(None, found.names)))
            if is_alike or (number == found.line and not _LABEL.match(lines[number - 1])):
                return
            advice = f"if line {number} names the columns, give --header {number}"
            raise InputError(f"{name}: the header is unclear; {advice}")


def _cells(line: str) -> list[str]:
    """Roughly, as the separator may have been mistaken too."""
    text = _LABEL.sub("", line[:10_000])
    separator = next((mark for mark in "\t;,|" if mark in text), None)
    return [cell.strip(' "') for cell in text.split(separator) if cell.strip()]
