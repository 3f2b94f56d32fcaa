"""The limits that sampled trees keep to."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

from evolve.errors import InputError, check_count
from evolve.programs.language import Language

MAX_SIZE = 100_000


class Limits(NamedTuple):
    """The greatest height and size that a program may have."""

    height: int
    size: int

    @classmethod
    def checked(cls, language: Language, max_height: int, max_size: int) -> "Limits":
        check_count("max_height", max_height, 1)
        check_count("max_size", max_size, 1, MAX_SIZE)
        check_language(language)
        return cls(int(max_height), int(max_size))

    @classmethod
    def among(cls, settings: Mapping[str, Any]) -> "Limits":
        """Those that a sampler's or a problem's settings state. The others are as wide as can be."""
        stated = (settings.get(name) for name in ("max_height", "max_size"))
        return cls(*(min(int(one), MAX_SIZE) if isinstance(one, Integral) else MAX_SIZE for one in stated))


def check_language(language: Language) -> None:
    if not language.has_functions_and_terminals:
        raise InputError("making programs needs a language with both functions and terminals")
