"""Programs set aside in a temporary file as they are read, so that memory holds one generation at a time."""

import io
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from evolve import Language, Population, Symbol
from evolve.programs.language import MAX_SYMBOLS
from evolve.programs.types import Types
from popstat.sources.listing import Listing

Value = TypeVar("Value")

IN_MEMORY = 1 << 24  # bytes, past which a spool goes to disk


class Run(Mapping[int, Population]):
    """One run's populations by generation, each made when it is used."""

    def __init__(self, generations: Iterable[int], load: Callable[[int], Population]) -> None:
        self._generations = dict.fromkeys(sorted(generations))
        self._load = load

    def __getitem__(self, generation: int) -> Population:
        if generation not in self._generations:
            raise KeyError(generation)
        return self._load(generation)

    def __iter__(self) -> Iterator[int]:
        return iter(self._generations)

    def __len__(self) -> int:
        return len(self._generations)

    def changed(self, change: Callable[[Population], Population]) -> "Run":
        return Run(self, lambda generation: change(self[generation]))


class SpooledPiece(NamedTuple):
    """Where a spool keeps some programs of one generation."""

    start: int  # in bytes
    programs: int
    nodes: int
    hash_sum: int  # a sum over the programs and their errors, so that pieces add up however they were cut
    # Fetches a log's parents, which can be looked up only once the whole run is read.
    parents: Callable[[], pd.DataFrame] | None = None


class Spool:
    """A temporary file for the programs that have been read, so that a long log need not fit in memory."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115 (it lasts as long as the runs)
        weakref.finalize(self, self._file.close)
        self._codes: dict[Symbol, int] = {}  # in the order met
        self._types = Types()

    def add(self, listing: Listing) -> Iterator[tuple[str, int | None, SpooledPiece]]:
        """A piece for each run's label and generation, where the listing states them."""
        programs = self._recoded(listing.programs)
        self._types = self._types.merged(listing.programs.language.types)
        labels = np.zeros(len(programs), np.intp) if listing.runs is None else pd.factorize(listing.runs)[0]
        generations = np.zeros_like(labels) if listing.generations is None else listing.generations
        order = np.lexsort((generations, labels))
        if (np.diff(order) < 0).any():
            programs = programs.take(order)
        starts = 1 + np.flatnonzero(np.diff(labels[order]) | np.diff(generations[order]))
        for start, stop in pairwise([0, *starts.tolist(), len(programs)]):
            label = "0" if listing.runs is None else str(listing.runs[order[start]])
            generation = None if listing.generations is None else int(generations[order[start]])
            piece = self._write(programs, start, stop)
            if listing.parents is not None:
                logged = listing.parents.iloc[order[start:stop]].assign(program=programs.hashes[start:stop])
                piece = piece._replace(parents=self.set_aside(logged))
            yield label, generation, piece

    def runs(self, runs: Iterable[Mapping[int, Sequence[SpooledPiece]]]) -> list[Run]:
        """Their language has the symbols that occur, sorted, so that it does not depend on the source's kind."""
        language = Language(tuple(sorted(self._codes)), types=self._types.among(self._codes))
        codes = np.argsort([self._codes[symbol] for symbol in language.symbols]).astype(np.int16)

        read = partial(self._read, language, codes)

        def run(pieces: Mapping[int, Sequence[SpooledPiece]]) -> Run:
            return Run(
                pieces, lambda generation: Population.join([read(piece) for piece in pieces[generation]])
            )

        return list(map(run, runs))

    def set_aside(self, value: Value) -> Callable[[], Value]:
        """A function that fetches it again."""
        return partial(self._load, self._append(value))

    def _append(self, value: Any) -> int:
        start = self._file.seek(0, io.SEEK_END)
        self._file.write(pickle.dumps(value))
        return start

    def _load(self, start: int) -> Any:
        self._file.seek(start)
        return pickle.load(self._file)  # only `_append` has written there

    def _recoded(self, programs: Population) -> Population:
        codes = np.zeros(len(programs.language), np.int16)
        for code in np.flatnonzero(np.bincount(programs.symbols)).tolist():
            codes[code] = self._codes.setdefault(programs.language.symbols[code], len(self._codes))
            if len(self._codes) > MAX_SYMBOLS:
                break  # the language refuses
        return replace(programs, language=Language(tuple(self._codes)), symbols=codes[programs.symbols])

    def _write(self, programs: Population, start: int, stop: int) -> SpooledPiece:
        nodes = slice(programs.offsets[start], programs.offsets[stop])
        symbols, errors = programs.symbols[nodes], programs.errors[start:stop]
        constants = programs.constants[nodes][symbols == programs.language.constant]
        columns: dict[str, Any] = {
            name: column[start:stop] for name, column in programs.optional_columns.items()
        }
        columns["maximized"] = programs.maximized
        hash_sum = int((programs.hashes[start:stop] * (errors.view(np.uint64) | np.uint64(1))).sum())
        at = self._append((symbols, programs.sizes[start:stop], constants, errors, columns))
        return SpooledPiece(at, stop - start, len(symbols), hash_sum)

    def _read(self, language: Language, codes: np.ndarray, piece: SpooledPiece) -> Population:
        symbols, sizes, values, errors, columns = self._load(piece.start)
        symbols, constants = codes[symbols], np.zeros(len(symbols))
        constants[symbols == language.constant] = values
        return replace(Population.of(language, symbols, sizes, constants), errors=errors, **columns)
