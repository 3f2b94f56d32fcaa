"""A sampler's settings, each declared once, with its default and its check."""

from collections.abc import Callable, Collection
from dataclasses import Field, dataclass, field, fields, is_dataclass
from inspect import Parameter, Signature
from math import inf
from typing import Any

import numpy as np

from evolve.errors import LARGEST, InputError, check_choice, check_count, check_flag, check_number
from evolve.memory import check_population
from evolve.programs.language import Language
from evolve.programs.population import Population


class Configurable:
    """A sampler whose settings are the fields of a dataclass, which its subclasses inherit.

        class Sampler(Configurable):
            population_size: int = population_setting(500)
            tournament: int = integer(7, least=1)

    `Sampler(language, rng, population=100)` checks each setting and keeps it as an attribute. It then calls
    `__post_init__`, which checks the settings against each other and prepares the first generation.

    A subclass changes a default with a plain value, as in `tournament = 2`, and the check stays. It changes
    the check too by declaring the setting again.

    Nearly every sampler has the settings `population`, the programs in a generation; `max_height`, the most
    edges on a program's longest path; and `max_size`, the most nodes in a program.
    """

    def __init__(self, language: Language, rng: np.random.Generator, *args: Any, **settings: Any) -> None:
        self.language = language
        self.rng = rng

    def __post_init__(self) -> None:
        """Nothing is prepared by default."""

    def __init_subclass__(cls) -> None:
        _take_plain_defaults(cls)
        if any(isinstance(member, Field) for member in vars(cls).values()):
            # The constructor of a dataclass could not take `population` and keep it as `population_size`.
            dataclass(cls, init=False, repr=False, eq=False)
        elif not hasattr(cls.__init__, "__signature__"):  # it inherits a constructor that was written by hand
            return
        if "__init__" not in vars(cls):
            cls.__init__ = _constructor(cls)  # type: ignore[method-assign]


def setting(default: Any, check: Callable[[str, Any], None] | None = None, keyword: str | None = None) -> Any:
    """A field of a `Configurable`.

    Args:
        default: If it is None, then None passes unchecked, and means that the sampler chooses.
        check: Given the keyword and the value, it raises an InputError or does nothing.
        keyword: What users write, if the attribute of that name holds something else.
    """
    return field(default=default, metadata={"check": check, "keyword": keyword})


def population_setting(default: int | None, least: int = 1) -> Any:
    return setting(default, lambda _, value: check_population(value, least), keyword="population")


def programs_setting() -> Any:
    return setting(None, _check_programs)


def _check_programs(name: str, value: Any) -> None:
    if not isinstance(value, Population):
        raise InputError(
            f"{name} must be a Population, as evolve.parse(texts, language) makes, not {value!r:.60}"
        )


def integer(default: int | None, least: int, most: float = LARGEST) -> Any:
    return setting(default, lambda name, value: check_count(name, value, least, most))


def number(default: float | None, least: float, most: float = inf) -> Any:
    return setting(default, lambda name, value: check_number(name, value, least, most))


def choice(default: str | None, choices: Collection[str], keyword: str | None = None) -> Any:
    return setting(default, lambda name, value: check_choice(name, value, choices), keyword)


def flag(default: bool | None) -> Any:
    return setting(default, check_flag)


def _take_plain_defaults(kind: type) -> None:
    """Leave each plain value for an inherited setting as a class attribute, under the field's name."""
    for one in fields(kind) if is_dataclass(kind) else ():
        keyword = one.metadata.get("keyword") or ""
        if isinstance(value := vars(kind).get(keyword), int | float | str):
            setattr(kind, one.name, value)
            delattr(kind, keyword)
            kind.__annotations__.pop(keyword, None)
        if not isinstance(vars(kind).get(one.name), Field):
            kind.__annotations__.pop(one.name, None)  # or it would become a new field, with no check


def _constructor(kind: type) -> Any:
    """An `__init__` that takes the fields of `kind` after a language and a generator.

    Their defaults are the class's attributes, so that a subclass can change them.
    """
    declared = {one.metadata.get("keyword") or one.name: one for one in fields(kind)}

    def initialize(self: Configurable, *args: Any, **settings: Any) -> None:
        given = _signature(kind, declared).bind(self, *args, **settings).arguments
        Configurable.__init__(self, given["language"], given["rng"])
        for keyword, one in declared.items():
            value = given.get(keyword, getattr(type(self), one.name, one.default))
            is_left_open = value is None and one.default is None
            if not is_left_open and (check := one.metadata.get("check")):
                check(keyword, value)
            setattr(self, one.name, value)
        self.__post_init__()

    initialize.__signature__ = _signature(kind, declared)  # type: ignore[attr-defined]
    return initialize


def _signature(owner: type, declared: dict[str, Field[Any]]) -> Signature:
    defaults: dict[str, Any] = dict.fromkeys(["self", "language", "rng"], Parameter.empty)
    defaults |= {keyword: getattr(owner, one.name, one.default) for keyword, one in declared.items()}
    kind = Parameter.POSITIONAL_OR_KEYWORD
    return Signature([Parameter(name, kind, default=default) for name, default in defaults.items()])
