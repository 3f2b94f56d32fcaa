"""Counts and lists in English, and a name that tables and plots share."""

from collections.abc import Iterable

from evolve.errors import counted as counted

SIBLING_OVER_CHILDREN = "sibling / children"  # over 62, not 31: the paper may count either way


def listed(words: Iterable[str]) -> str:
    *others, last = list(words) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def scored(error: float, maximized: bool, digits: int = 4) -> str:
    """Such as `error 0.25`, or `fitness 61` where the error is minus a fitness of which more is better."""
    return f"fitness {0 - error:.{digits}g}" if maximized else f"error {error:.{digits}g}"
