"""Counts and lists in English, and a name that tables and plots share."""

from collections.abc import Iterable, Sequence

from evolve.errors import counted as counted

SIBLING_OVER_CHILDREN = "sibling / children"  # over 62, not 31: the paper may count either way
OPERATOR_WORDS = {"mate": "crossover", "mutate": "mutation", "mate+mutate": "crossover with mutation"}


def listed(words: Iterable[str]) -> str:
    *others, last = list(words) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def first_few(items: Sequence[str], most: int) -> str:
    """Such as `a, b and 5 more`."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def renumbering(run: int, name: str) -> str:
    """The results number a log's runs from 0, whatever the user calls them."""
    return f"your {name!r} is run {run}"


def score_name(maximized: bool) -> str:
    return "fitness" if maximized else "error"


def as_given(error: float, maximized: bool) -> float:
    """The user's own number: the error, or the fitness that it is the negative of."""
    return 0 - error if maximized else error


def scored(error: float, maximized: bool, digits: int = 4) -> str:
    """Such as `error 0.25`, or `fitness 61` where more is better."""
    return f"{score_name(maximized)} {as_given(error, maximized):.{digits}g}"
