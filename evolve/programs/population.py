"""A population as a few flat, read-only arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evolve.errors import InputError
from evolve.kernel import kernel
from evolve.programs.display import SHOWN, Listed, population_html
from evolve.programs.language import Language
from evolve.programs.printing import lisp

_TYPES = {"symbols": np.int16, "offsets": np.int64, "constants": np.float64, "errors": np.float64}


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    language: Language
    symbols: np.ndarray  # every program in prefix order, end to end, as indices into the language
    offsets: np.ndarray  # program k occupies offsets[k]:offsets[k + 1]; it may be empty
    constants: np.ndarray  # beside `symbols`: an ephemeral constant's value, and 0 at other nodes
    errors: np.ndarray  # one for each program: NaN if unknown, infinity if the program failed

    def __post_init__(self) -> None:
        for name, dtype in _TYPES.items():
            array = np.ascontiguousarray(getattr(self, name), dtype).view()
            array.flags.writeable = False
            object.__setattr__(self, name, array)
        if len(self.errors) != len(self):
            raise InputError(f"{len(self.errors)} errors were given for {len(self)} programs")

    def __reduce__(self) -> tuple[Any, ...]:
        return Population, (self.language, *(getattr(self, name) for name in _TYPES))  # stays read-only

    @classmethod
    def of(
        cls, language: Language, symbols: ArrayLike, sizes: ArrayLike, constants: ArrayLike | None = None
    ) -> "Population":
        """Programs not yet evaluated, from their symbols end to end and their sizes."""
        symbols, sizes = np.asarray(symbols), np.asarray(sizes, np.int64)
        values = np.zeros(len(symbols)) if constants is None else np.asarray(constants)
        return cls(language, symbols, np.append(0, sizes.cumsum()), values, np.full(len(sizes), np.nan))

    @classmethod
    def join(cls, parts: Sequence["Population"]) -> "Population":
        """Populations end to end. If their languages differ, the first's gains the symbols that it lacks."""
        language = parts[0].language
        if any(part.language.symbols != language.symbols for part in parts):
            every_symbol = dict.fromkeys(symbol for part in parts for symbol in part.language.symbols)
            language = replace(language, symbols=tuple(every_symbol))
            parts = [part.translated(language) for part in parts]
        symbols, sizes, constants, errors = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("symbols", "sizes", "constants", "errors")
        )
        return cls.of(language, symbols, sizes, constants).scored(errors)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<Population of {len(self):,} programs, {len(self.symbols):,} nodes>"

    def _repr_html_(self) -> str:
        distinct = self.distinct()
        best = distinct.best(SHOWN)
        listed = [Listed(best.errors[k], best.heights[k], list(best.nodes(k))) for k in range(len(best))]
        return population_html(listed, programs=len(self), distinct=len(distinct))

    def scored(self, errors: ArrayLike) -> "Population":
        return replace(self, errors=np.asarray(errors))

    def take(self, programs: np.ndarray | Sequence[int] | slice) -> "Population":
        """The programs picked by indices, a mask or a slice."""
        picked = np.ascontiguousarray(np.arange(len(self))[programs])
        offsets = np.append(0, self.sizes[picked].cumsum())
        symbols, constants = _gather(self.symbols, self.constants, self.offsets, picked, offsets[-1])
        return Population(self.language, symbols, offsets, constants, self.errors[picked])

    def best(self, count: int) -> "Population":
        """The programs of least error, best first. Ties keep their order."""
        return self.take(np.argsort(self.errors, kind="stable")[:count])

    def distinct(self) -> "Population":
        """The first copy of each program."""
        return self.take(self.first_copies)

    def translated(self, language: Language) -> "Population":
        """The same programs in a language that has all their symbols."""
        if language.symbols == self.language.symbols:
            return self
        index = {symbol: code for code, symbol in enumerate(language.symbols)}
        for name, arity in self.language.symbols:
            if (name, arity) not in index:
                raise InputError(f"the language has no symbol {name!r} with {arity} arguments")
        codes = np.array([index[symbol] for symbol in self.language.symbols], np.int16)
        return replace(self, language=language, symbols=codes[self.symbols])

    def nodes(self, program: int) -> Iterable[tuple[str, int]]:
        """One program's labels and arities in prefix order. A constant's label is its value."""
        program = range(len(self))[program]
        span = slice(*self.offsets[program : program + 2])
        for code, value in zip(self.symbols[span].tolist(), self.constants[span].tolist(), strict=True):
            yield (repr(value), 0) if code == self.language.constant else self.language.symbols[code]

    def text(self, program: int) -> str:
        """One program in Lisp syntax."""
        return lisp(self.nodes(program))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def heights(self) -> np.ndarray:
        """Edges on each program's longest path."""
        return _heights(self.symbols, self.offsets, self.language.arities)

    @cached_property
    def first_copies(self) -> np.ndarray:
        """The indices of the programs that repeat no earlier one."""
        return np.sort(np.unique(self.hashes, return_index=True)[1])

    @cached_property
    def hashes(self) -> np.ndarray:
        """64 bits for each program, constants included. Programs of equal hash count as the same."""
        return _hashes(self.symbols, self.constants.view(np.uint64), self.offsets)


@kernel
def mix(value: np.uint64) -> np.uint64:
    """Scramble 64 bits (the SplitMix64 finaliser)."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def _hashes(symbols: np.ndarray, constant_bits: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for program in range(len(hashes)):
        total = np.uint64(0)
        for node in range(offsets[program], offsets[program + 1]):
            place = np.uint64((node - offsets[program] + 1) << 16 | symbols[node])
            total += mix(mix(place) ^ constant_bits[node])
        hashes[program] = total
    return hashes


@kernel
def _gather(
    symbols: np.ndarray, constants: np.ndarray, offsets: np.ndarray, programs: np.ndarray, nodes: int
) -> tuple[np.ndarray, np.ndarray]:
    new_symbols, new_constants = np.empty(nodes, np.int16), np.empty(nodes)
    end = 0
    for program in programs:
        for node in range(offsets[program], offsets[program + 1]):
            new_symbols[end], new_constants[end] = symbols[node], constants[node]
            end += 1
    return new_symbols, new_constants


@kernel
def _heights(symbols: np.ndarray, offsets: np.ndarray, arities: np.ndarray) -> np.ndarray:
    heights = np.zeros(len(offsets) - 1, np.int64)
    open_depths = np.empty(len(symbols) + 1, np.int32)
    for program in range(len(heights)):
        open_depths[0], top = 0, 1
        for node in range(offsets[program], offsets[program + 1]):
            top -= 1
            depth = open_depths[top]
            heights[program] = max(heights[program], depth)
            for _ in range(arities[symbols[node]]):
                open_depths[top] = depth + 1
                top += 1
    return heights
