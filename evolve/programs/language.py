"""The symbols that programs are made of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evolve.errors import InputError
from evolve.programs.definitions import Definition, checked_arity
from evolve.programs.types import Types, TypeTable

MAX_SYMBOLS = 30_000


class Symbol(NamedTuple):
    """A function or a terminal. A name that is used with two arities is two symbols."""

    name: str
    arity: int


CONSTANT = Symbol("<constant>", 0)  # an ephemeral constant: each node carries its own value


class ConstantRange(NamedTuple):
    """The values that an ephemeral constant of one type may have."""

    returns: str
    low: float
    high: float
    is_whole: bool


@dataclass(frozen=True)
class Language:
    """The functions and terminals that programs are made of, with any types. DEAP calls this a primitive set.

    For example, `Language.of({"+": 2, "sin": 1}, ["x", "y"])`. Programs refer to a symbol by its index in
    `symbols`.
    """

    symbols: tuple[Symbol, ...]
    constant_range: tuple[float, float] = (-1.0, 1.0)  # new constants are uniform in it
    definitions: Mapping[str, Definition] = field(default_factory=dict, compare=False, repr=False)  # by name
    types: Types = field(default=Types(), repr=False)
    # Of a DEAP set's ephemeral constants. `constant_range` spans them all.
    ranges_by_type: tuple[ConstantRange, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        for name in "symbols", "constant_range":  # a list would make the language unhashable
            object.__setattr__(self, name, tuple(getattr(self, name)))
        if len(self.symbols) > MAX_SYMBOLS:
            raise InputError(f"{len(self.symbols):,} symbols are past the limit of {MAX_SYMBOLS:,}")
        if len(set(self.symbols)) < len(self.symbols):
            repeated = max(self.symbols, key=self.symbols.count)
            raise InputError(f"the symbol {repeated.name!r} is listed twice")

    @classmethod
    def of(
        cls,
        functions: Mapping[str, int | Definition],
        terminals: Iterable[str],
        constants: tuple[float, float] | None = None,
        types: Types | None = None,
    ) -> "Language":
        """A language from its parts.

        Args:
            functions: Each function's name, with its arity or with a numpy function that defines it.
            terminals: The names of variables and of fixed numbers.
            constants: The range of ephemeral constants, if there are any.
            types: The symbols' types, if the language is typed.
        """
        definitions = {name: given for name, given in functions.items() if callable(given)}
        arities = [
            checked_arity(name, given) if callable(given) else given for name, given in functions.items()
        ]
        symbols = (*map(Symbol, functions, arities), *(Symbol(name, 0) for name in terminals))
        symbols += (CONSTANT,) if constants else ()
        if types is not None:
            types.check_usable(symbols)
        return cls(symbols, constants or cls.constant_range, definitions, types or Types())

    def merged(self, other: "Language") -> "Language":
        """This language, with the symbols and types that only the other has."""
        if other.symbols == self.symbols and other.types == self.types:
            return self
        symbols = dict.fromkeys(self.symbols + other.symbols)
        types, definitions = self.types.merged(other.types), {**other.definitions, **self.definitions}
        return replace(self, symbols=tuple(symbols), types=types, definitions=definitions)

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def arities(self) -> np.ndarray:
        return np.array([symbol.arity for symbol in self.symbols], np.int16)

    @property
    def is_typed(self) -> bool:
        return bool(self.types.signatures)

    @cached_property
    def type_table(self) -> TypeTable:
        return self.types.table(self.symbols)

    @cached_property
    def strata(self) -> np.ndarray:
        """A group number for each symbol. Symbols in one group have the same arity and types, so they can
        replace each other.
        """
        if not self.is_typed:
            return self.arities
        numbers: dict[frozenset[tuple[str, tuple[str, ...]]], int] = {}
        types = (
            frozenset((one.returns, one.takes) for one in own) for own in self.types.of_symbols(self.symbols)
        )
        return np.array([numbers.setdefault(own, len(numbers)) for own in types], np.int16)

    @property
    def has_functions_and_terminals(self) -> bool:
        return bool(self.arities.any() and not self.arities.all())

    @cached_property
    def constant(self) -> int:
        """The index of the ephemeral constant, or -1 if there is none."""
        return self.symbols.index(CONSTANT) if CONSTANT in self.symbols else -1
