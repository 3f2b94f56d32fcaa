"""Files of programs, gathered into runs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from evolve import InputError
from evolve.memory import MAX_POPULATION
from evolve.programs.checking import checked
from popstat.sources import files
from popstat.sources.decisions.files import find_copies, series, without_companions
from popstat.sources.listing import Direction, Listing, one_tree
from popstat.sources.reading import OtherKindError, Reading
from popstat.sources.recorder import recorded_rule
from popstat.sources.spool import Spool, SpooledPiece
from popstat.sources.texts import read_programs
from popstat.store.archive import Archive

MAX_NODES = 30_000_000  # in one generation


@dataclass
class SpooledRun:
    """One run, or the part of it that is in one file."""

    direction: Direction
    name: str  # the user's, from its files or its column; empty if it has none
    pieces: dict[Any, list[SpooledPiece]] = field(
        default_factory=dict
    )  # by generation, or None if none is stated
    has_errors: bool = False

    @property
    def programs(self) -> int:
        return sum(piece.programs for pieces in self.pieces.values() for piece in pieces)

    def hashes(self) -> dict[int, tuple[int, int]]:
        """Each generation's number of programs, and a hash of them."""
        return {
            generation: (
                sum(piece.programs for piece in pieces),
                sum(piece.hash_sum for piece in pieces) % 2**64,
            )
            for generation, pieces in self.pieces.items()
        }


def spooled(name: str, listings: Iterable[Listing], spool: Spool, tree: int | None) -> dict[str, SpooledRun]:
    """One source's runs by their labels, in order."""
    runs: dict[str, SpooledRun] = {}
    for listing in listings:
        if tree is not None:
            listing = listing._replace(programs=one_tree(listing.programs, tree))
        has_errors = not np.isnan(listing.programs.errors).all()
        for label, generation, piece in spool.add(listing):
            run = runs.setdefault(label, SpooledRun(listing.direction, "" if listing.runs is None else label))
            run.has_errors |= has_errors
            pieces = run.pieces.setdefault(generation, [])
            pieces.append(piece)
            if sum(p.programs for p in pieces) > MAX_POPULATION or sum(p.nodes for p in pieces) > MAX_NODES:
                limits = f"{MAX_POPULATION:,} programs or {MAX_NODES:,} nodes"
                raise InputError(f"{name} is past the limit of {limits} in one generation")
    return {label: runs[label] for label in sorted(runs, key=_numeric_order)}


def file_runs(paths: list[Path], spool: Spool, tree: int | None, reading: Reading) -> list[SpooledRun]:
    """Files of one folder whose names differ only in a generation number are one run."""
    groups = defaultdict(list)  # files that are named one by one are read as their folder would be
    for path in without_companions(paths, reading):
        groups[path.parent if path.is_file() else (path,)].append(path)
    found = dict(entry for group in groups.values() for entry in _files(group, spool, tree, reading))
    places = {name: series(name, reading) for name in found}
    lengths = Counter(place.name for place in places.values())
    runs: dict[tuple[str, str], SpooledRun] = {}
    file_names = defaultdict(list)
    for name, parts in found.items():
        common_name, number, is_certain = places[name]
        stated = {generation for part in parts.values() for generation in part.pieces} - {None}
        if not is_certain and (lengths[common_name] == 1 or stated - {number}):
            common_name, number = str(name), 0
        elif not stated:
            reading.say("format", "the numbers in files' names are generations (--numbers runs overrides)")
        for label, part in parts.items():
            pieces = part.pieces if stated else {number: part.pieces[None]}
            run = runs.setdefault((common_name, label), SpooledRun(part.direction, part.name))
            if twice := pieces.keys() & run.pieces.keys():
                advice = "give each run a folder, or leave one file out with --exclude"
                raise InputError(f"{name} repeats generation {min(twice)} of its run; {advice}")
            run.pieces |= pieces
            run.has_errors |= part.has_errors
            file_names[common_name, label].append(name)
    copies = find_copies({key: run.hashes() for key, run in runs.items()}, reading)
    keys = sorted(runs.keys() - copies, key=lambda key: [*map(_numeric_order, key)])
    reading.say("files", *(str(name) for key in keys for name in file_names[key]))
    short_names = _telling_apart({common_name for common_name, _ in keys})
    for key in keys:
        runs[key].name = " in ".join(filter(None, [runs[key].name, short_names[key[0]]]))
    return [runs[key] for key in keys]


def _telling_apart(paths: set[str]) -> dict[str, str]:
    """Of each path, no more than it takes to tell it from the others, since a report may be shared."""
    if len(paths) < 2:
        return dict.fromkeys(paths, "")
    backwards = {path: Path(path).parts[::-1] for path in paths}
    ends = list(zip(*backwards.values(), strict=False))  # the last parts of all, then those before them
    start = stop = next((place for place, parts in enumerate(ends) if len(set(parts)) > 1), len(ends) - 1)
    while len({parts[start:stop] for parts in backwards.values()}) < len(set(backwards.values())):
        stop += 1
    return {path: Path(*parts[start:stop][::-1]).as_posix() for path, parts in backwards.items()}


def _files(
    paths: list[Path], spool: Spool, tree: int | None, reading: Reading
) -> list[tuple[Path, dict[str, SpooledRun]]]:
    found, others = [], []
    for name, stream in chain.from_iterable(files.documents(path, reading) for path in paths):
        own = Reading(reading.hints)  # what is decided about a file that is then left out goes unsaid
        if name.suffix == ".npz":
            listings = _recorded(name, stream, own)
        else:
            listings = read_programs(str(name), files.chunks(name, stream, own), own)
        try:
            found.append((name, spooled(str(name), listings, spool, tree)))
            reading.add(own)
        except OtherKindError as error:
            others.append(error)
    if not found:
        passed_over = "".join(f"; left out: {fact}" for fact in list(reading.facts["left out"])[:1])
        raise others[0] if others else InputError(f"{paths[0]} holds no files of programs{passed_over}")
    for other in others:
        reading.leave_out(str(other))
    return found


def _recorded(name: Path, stream: IO[bytes], reading: Reading) -> Iterator[Listing]:
    with files.refusing_damage(name):
        content = files.zip_content(name, stream)
        if b"/language.npy" not in content:
            raise OtherKindError(f"{name} was not recorded by popstat")
        try:
            reading.note_rule(recorded_rule(content))
            for generation, programs in Archive(content).items():
                yield Listing(checked(programs), np.full(len(programs), generation))
        except (ValueError, LookupError, TypeError, MemoryError):
            raise InputError(f"{name} is damaged, or was not recorded by popstat") from None


def _numeric_order(text: str) -> list[Any]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", text))]
