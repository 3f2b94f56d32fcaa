"""A population as a few flat, read-only arrays."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike

from evolve.errors import InputError, counted
from evolve.kernel import kernel, uncompiled
from evolve.programs.display import SHOWN, Program, population_html
from evolve.programs.language import Language
from evolve.programs.printing import lisp

NO_PARENT = -1
INITIAL = "initial"  # the operator of a program that has no parent
COPY = "copy"  # and of one that is its parent, unchanged

_REQUIRED = {"symbols": np.int16, "offsets": np.int64, "constants": np.float64, "errors": np.float64}
_UNKNOWN: dict[str, Any] = {  # what each optional column holds for a program of which it is not known
    "parents": np.int32(NO_PARENT),
    "donors": np.int32(NO_PARENT),
    "operators": np.str_(""),
    "case_errors": np.float64(np.nan),
    "case_fingerprints": np.uint64(0),
    "survivors": np.bool_(False),
}


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """Programs in one language, with their errors and, where they are known, their parents.

    A study stores `parents`, `donors` and `operators` if a sampler sets them, with `dataclasses.replace`.
    They follow their programs through `take` and `join`, so set them again for a program that stays for
    another generation, or drop them with `without_parents`.

    `scored` replaces only `errors`, so call `with_cases` again after evaluating the programs on other cases.
    """

    language: Language
    symbols: np.ndarray  # every program in prefix order, end to end, as indices into the language
    offsets: np.ndarray  # program k occupies offsets[k]:offsets[k + 1]; it may be empty
    constants: np.ndarray  # beside `symbols`: an ephemeral constant's value, and 0 at other nodes
    errors: np.ndarray  # one for each program: NaN if unknown, infinity if the program failed
    # The optional columns have a row for each program.
    parents: np.ndarray | None = None  # the index in the generation before of what it was copied from
    donors: np.ndarray | None = None  # likewise, of the mate that gave it a subtree
    operators: np.ndarray | None = None  # INITIAL, COPY, or a toolbox's names joined by "+"
    case_errors: np.ndarray | None = None  # [program, case]; set by `with_cases`
    case_fingerprints: np.ndarray | None = None  # equal for equal `case_errors`, and stored in their place
    survivors: np.ndarray | None = None  # whether it was seen only after selection among the children
    maximized: bool = False  # the errors are minus a fitness of which more is better

    def __post_init__(self) -> None:
        optional = {name: type(_UNKNOWN[name]) for name in self.optional_columns}
        for name, dtype in (_REQUIRED | optional).items():
            array = np.ascontiguousarray(getattr(self, name), dtype).view()
            array.flags.writeable = False
            object.__setattr__(self, name, array)
        for name in ("errors", *optional):
            if (rows := len(getattr(self, name))) != len(self):
                raise InputError(f"{rows} {name} were given for {len(self)} programs")

    def __reduce__(self) -> tuple[Any, ...]:
        columns = (getattr(self, name) for name in (*_REQUIRED, *_UNKNOWN))
        return Population, (self.language, *columns, self.maximized)  # stays read-only

    @classmethod
    def of(
        cls, language: Language, symbols: ArrayLike, sizes: ArrayLike, constants: ArrayLike | None = None
    ) -> "Population":
        """Make unevaluated programs from arrays: all their symbols in prefix order, one program after another,
        and their sizes.
        """
        symbols, sizes = np.asarray(symbols), np.asarray(sizes, np.int64)
        values = np.zeros(len(symbols)) if constants is None else np.asarray(constants)
        return cls(language, symbols, np.append(0, sizes.cumsum()), values, np.full(len(sizes), np.nan))

    @classmethod
    def join(cls, parts: Sequence["Population"]) -> "Population":
        """Join several populations into one. If their languages differ, the result has the symbols of them all."""
        language = reduce(Language.merged, (part.language for part in parts))
        parts = [part.translated(language) for part in parts]
        symbols, sizes, constants, errors = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("symbols", "sizes", "constants", "errors")
        )
        present = {name for part in parts for name in part.optional_columns}
        optional = {name: _joined(parts, name) for name in present}
        offsets, maximized = np.append(0, sizes.cumsum()), all(part.maximized for part in parts)
        return cls(language, symbols, offsets, constants, errors, **optional, maximized=maximized)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: SupportsIndex) -> Program: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int]) -> "Population": ...
    def __getitem__(self, index: Any) -> "Program | Population":
        """As in a list, a number gives one program and a slice gives several. So do indices, or a mask."""
        if isinstance(index, slice) or np.ndim(index):
            return self.take(index)
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no program {index} among {len(self):,}")
        nodes = list(self.nodes(index))
        return Program.of(nodes, int(self.heights[index]), float(self.errors[index]), self.maximized)

    def __iter__(self) -> Iterator[Program]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Population of {counted(len(self), 'program')}, {counted(len(self.symbols), 'node')}>"

    def _repr_html_(self) -> str:
        distinct = self.distinct()
        return population_html(list(distinct.best(SHOWN)), programs=len(self), distinct=len(distinct))

    @property
    def fitness(self) -> np.ndarray:
        """Each program's fitness as it was given: its error, or minus its error if a higher fitness is better."""
        return 0 - self.errors if self.maximized else self.errors

    def scored(self, errors: ArrayLike) -> "Population":
        """A copy in which the programs have these errors."""
        return replace(self, errors=np.asarray(errors))

    def column(self, name: str) -> np.ndarray:
        """An optional column, such as `parents`. If it was never set, every program has the value for unknown."""
        column = getattr(self, name)
        return np.full(len(self), _UNKNOWN[name]) if column is None else column

    def without_parents(self) -> "Population":
        """A copy with no record of parents. Use it on programs taken out of their run, since a parent is only
        an index.
        """
        return replace(self, parents=None, donors=None, operators=None, survivors=None)

    def with_cases(self, case_errors: ArrayLike) -> "Population":
        """A copy that holds each program's error on each case. A row of NaN means that they are unknown."""
        cases = np.asarray(case_errors, np.float64)
        if cases.ndim != 2:
            raise InputError("errors by case need a row for each program and a column for each case")
        return replace(self, case_errors=cases, case_fingerprints=case_fingerprints(cases))

    @property
    def optional_columns(self) -> dict[str, np.ndarray]:
        """The optional columns that are set, by name."""
        return {name: column for name in _UNKNOWN if (column := getattr(self, name)) is not None}

    def take(self, programs: np.ndarray | Sequence[int] | slice) -> "Population":
        """The programs picked by indices, a mask or a slice."""
        picked = np.ascontiguousarray(np.arange(len(self))[programs])
        offsets = np.append(0, self.sizes[picked].cumsum())
        symbols, constants = _gather(self.symbols, self.constants, self.offsets, picked, offsets[-1])
        optional: dict[str, Any] = {name: column[picked] for name, column in self.optional_columns.items()}
        errors = self.errors[picked]
        return replace(self, symbols=symbols, offsets=offsets, constants=constants, errors=errors, **optional)

    def best(self, count: int) -> "Population":
        """The programs of least error, best first. Ties keep their order."""
        return self.take(np.argsort(self.errors, kind="stable")[:count])

    def distinct(self) -> "Population":
        """The first copy of each program."""
        return self.take(self.first_copies)

    def translated(self, language: Language) -> "Population":
        """The same programs in a language that has all their symbols."""
        if language.symbols == self.language.symbols:
            return self if language.types == self.language.types else replace(self, language=language)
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
        """A 64-bit hash of each program, constants included. Programs with equal hashes count as the same."""
        return _hashes(self.symbols, self.constants.view(np.uint64), self.offsets)


def _joined(parts: Sequence[Population], name: str) -> np.ndarray:
    """An optional column of all the parts. It is unknown where a part lacks it, or has fewer cases."""
    columns = [getattr(part, name) for part in parts]
    present = [column for column in columns if column is not None]
    shape = (sum(map(len, parts)), *max(column.shape[1:] for column in present))
    joined = np.full(shape, _UNKNOWN[name], np.result_type(*{column.dtype for column in present}))
    start = 0
    for part, column in zip(parts, columns, strict=True):
        if column is not None:
            joined[start:][tuple(map(slice, column.shape))] = column
        start += len(part)
    return joined


def case_fingerprints(cases: np.ndarray) -> np.ndarray:
    """64 bits for each row, from its known errors and their places. They are 0 if none is known."""
    scramble: Any = uncompiled(mix)  # numpy runs it on whole arrays, with nothing to compile
    places = scramble(np.arange(1, cases.shape[1] + 1, dtype=np.uint64))
    bits = (cases + 0.0).view(np.uint64)  # -0.0 becomes 0.0
    return scramble(bits ^ places).sum(axis=1, where=~np.isnan(cases))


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
