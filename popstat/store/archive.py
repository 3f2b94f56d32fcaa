"""One run's populations as the bytes of an `.npz` file."""

import base64
import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from evolve import Language, Population, Symbol
from evolve.programs.types import Types

# The errors by case would fill a disk.
OPTIONAL = ("parents", "donors", "operators", "survivors", "case_fingerprints")


def pack(generations: Iterable[tuple[int, Population]]) -> bytes:
    """Takes one generation at a time, so that a whole run is never in memory uncompressed."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(
        buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:  # numpy's level is slow
        for generation, programs in generations:
            language = programs.language
            arrays = {
                "language": np.array(json.dumps([language.symbols, language.constant_range])),
                "symbols": programs.symbols.astype(np.min_scalar_type(len(language))),
                "sizes": programs.sizes.astype(np.int32),
                "constants": programs.constants[programs.symbols == language.constant],
                "errors": programs.errors,
            }
            arrays |= {name: column for name, column in programs.optional_columns.items() if name in OPTIONAL}
            if programs.maximized:
                arrays["maximized"] = np.array(True)
            if language.is_typed:
                arrays["types"] = np.array(json.dumps(language.types))
            for name, array in arrays.items():
                with archive.open(f"{generation}/{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


class Archive(Mapping[int, Population]):
    """A packed run: its populations by generation, each unpacked on use."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._files = zipfile.ZipFile(io.BytesIO(content))
        self._names = {name.removesuffix(".npy") for name in self._files.namelist()}
        self._generations = sorted({int(name.split("/")[0]) for name in self._names})

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Archive, (self._content,)  # it travels packed

    def __getitem__(self, generation: int) -> Population:
        if generation not in self._generations:
            raise KeyError(generation)
        language = _language(self._files.read(f"{generation}/language.npy"))
        if f"{generation}/types" in self._names:
            language = replace(language, types=Types(*json.loads(self._array(generation, "types").item())))
        present = [name for name in OPTIONAL if f"{generation}/{name}" in self._names]
        columns: dict[str, Any] = {name: self._array(generation, name) for name in present}
        symbols, sizes, values, errors = (
            self._array(generation, name) for name in ("symbols", "sizes", "constants", "errors")
        )
        columns["maximized"] = f"{generation}/maximized" in self._names
        constants = np.zeros(len(symbols))
        constants[symbols == language.constant] = values
        return replace(Population.of(language, symbols, sizes, constants), errors=errors, **columns)

    def _array(self, generation: int, name: str) -> np.ndarray:
        """`np.load` of the whole archive opens each member twice, and reads it in small pieces."""
        return np.lib.format.read_array(io.BytesIO(self._files.read(f"{generation}/{name}.npy")))

    def __iter__(self) -> Iterator[int]:
        return iter(self._generations)

    def __len__(self) -> int:
        return len(self._generations)


def population_record(programs: Population) -> str:
    """One population as text, to stand in a record."""
    return base64.b64encode(pack([(0, programs)])).decode()


def recorded_population(record: str) -> Population:
    return Archive(base64.b64decode(record))[0]


@lru_cache(maxsize=1)  # a run's generations nearly always share it
def _language(stored: bytes) -> Language:
    pairs, constant_range = json.loads(np.load(io.BytesIO(stored), allow_pickle=False).item())
    return Language(tuple(Symbol(*pair) for pair in pairs), tuple(constant_range))
