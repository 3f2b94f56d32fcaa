"""Refusals: what a user reads when an option or a file is wrong."""

import re
import warnings
from collections.abc import Collection, Hashable
from difflib import get_close_matches
from math import inf, isfinite
from numbers import Integral, Real

LARGEST = 10**15  # of a count with no limit of its own, so that sums of them fit a kernel's 64 bits

TEXT_DIRECTIONS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"  # marks that reorder a line
_CONTROL = re.compile(f"[\x00-\x1f\x7f-\x9f\ud800-\udfff{TEXT_DIRECTIONS}]")


def printable(text: object, keep: str = "\n") -> str:
    """Text for a terminal: each control character that is not in `keep` is spelt out, as in `\\x1b`."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], str(text))


class InputError(ValueError):
    """Bad input. The message is one line that names the cause."""

    def __str__(self) -> str:
        return printable(super().__str__(), keep="")


def warn(message: str, stacklevel: int = 1) -> None:
    """Give a warning of one line, which may hold users' names."""
    warnings.warn(printable(message, keep=""), stacklevel=stacklevel + 1)


def check_choice(kind: str, name: str, choices: Collection[str]) -> None:
    if not isinstance(name, Hashable) or name not in choices:
        nearest = get_close_matches(str(name).lower(), choices)
        hint = f" (did you mean {' or '.join(nearest)}?)" if nearest else ""
        raise InputError(f"unknown {kind} {name!r}{hint}; choose from {', '.join(choices)}")


def check_count(name: str, value: object, least: int, most: float = LARGEST) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        is_open = most >= LARGEST and not (isinstance(value, Integral) and int(value) > most)
        limits = f"of at least {least}" if is_open else f"from {least} to the limit of {most:,}"
        raise InputError(f"{name} must be a whole number {limits}, not {value!r}")


def check_seed(seed: object) -> None:
    check_count("seed", seed, 0, inf)


def check_number(name: str, value: object, least: float, most: float = inf) -> None:
    if not isinstance(value, Real) or not isfinite(value) or not least <= float(value) <= most:
        limits = f"of at least {least:g}" if most == inf else f"from {least:g} to {most:g}"
        raise InputError(f"{name} must be a number {limits}, not {value!r}")


def check_flag(name: str, value: object) -> None:
    if isinstance(value, Collection) or value not in (False, True):
        raise InputError(f"{name} must be true or false, not {value!r}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"
