"""Counts and lists in English, and a name that tables and plots share."""

from collections.abc import Iterable

from evolve.errors import counted as counted

SIBLING_OVER_CHILDREN = "sibling / children"  # over 62, not 31: the paper may count either way


def listed(words: Iterable[str]) -> str:
    *others, last = list(words) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last
