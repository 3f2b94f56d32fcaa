"""Anything that holds programs, as runs of numbered generations."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evolve import InputError, Population
from evolve.errors import check_count, counted
from evolve.programs.checking import checked
from popstat.options import check_run
from popstat.sources.cells import Table
from popstat.sources.decisions import direction
from popstat.sources.folders import SpooledRun, file_runs, spooled
from popstat.sources.frames import as_pandas
from popstat.sources.listing import Direction, Listing, with_fitness
from popstat.sources.parents import linked
from popstat.sources.reading import Reading
from popstat.sources.recorder import Recorder
from popstat.sources.spool import Run, Spool
from popstat.sources.texts import frame_programs
from popstat.sources.trees import is_program, snapshot
from popstat.words import renumbering

_FILE_NAME = re.compile(r"[^()+*^]*\.[A-Za-z]{2,}2?")


def read_runs(
    *sources: Any, tree: int | None = None, reading: Reading | None = None, needs_fittest: bool = False
) -> list[Run]:
    """A mapping for each run, from generation number to population, all in one language.

    A source is a path, a Recorder, a data frame, one generation (a Population, or a list of texts, DEAP
    individuals or gplearn programs), a list or dict of generations, or a list of sources. `tree` picks one of
    an individual's trees. `reading` has the user's hints, and hears what was decided. With `needs_fittest`,
    a fitness whose direction is unclear is refused even in a single generation.
    """
    reading = reading or Reading()
    if tree is not None:
        check_count("tree", tree, 0)
    spool, paths = Spool(), []
    found: list[SpooledRun] = []
    names_taken: set[str] = set()
    for place, source in enumerate(_flattened(sources, reading), 1):
        if isinstance(source, Path):
            paths.append(source)
        else:
            for run in spooled("a population", source, spool, tree).values():
                if run.name and run.name in names_taken:
                    run.name += f" in input {place}"
                names_taken.add(run.name)
                found.append(run)
    found += file_runs(paths, spool, tree, reading)
    if not found:
        raise InputError("there is nothing to analyse: give a path, a Recorder or programs")
    for run in found:
        check_run(run.programs)
    runs = spool.runs(run.pieces for run in found)
    runs = [_with_logged_parents(run, read, spool, reading) for run, read in zip(runs, found, strict=True)]
    for known in Direction:
        unsettled = [k for k, run in enumerate(found) if run.direction == known != Direction.SETTLED]
        if unsettled:
            maximized = direction.by_runs([runs[k] for k in unsettled], known, needs_fittest, reading)
            for k in unsettled:
                runs[k] = runs[k].changed(partial(_with_errors, maximized))
    _check_rules(reading)
    _describe(found, reading)
    reading.warn()
    return runs


def _with_logged_parents(run: Run, read: SpooledRun, spool: Spool, reading: Reading) -> Run:
    logged = {
        generation: [piece.parents() for piece in pieces if piece.parents]
        for generation, pieces in read.pieces.items()
        if all(piece.parents is not None for piece in pieces)
    }
    if len(logged) < 2:  # one generation holds nobody's parents
        return run
    origins = {
        generation: spool.set_aside(columns) for generation, columns in linked(logged, reading).items()
    }

    def population(generation: int) -> Population:
        programs = run[generation]
        return replace(programs, **origins[generation]()) if generation in origins else programs

    return Run(run, population)


def _with_errors(maximized: bool | None, programs: Population) -> Population:
    """From the fitness as it was written. Without a direction there are none."""
    fitness = np.full(len(programs), np.nan) if maximized is None else programs.errors
    return with_fitness(programs, fitness, bool(maximized))


def _check_rules(reading: Reading) -> None:
    hints, rules = reading.hints, reading.error_rules
    for rule in rules:
        if (hints.by_case or hints.objective is not None) and rule.objective != hints.objective:
            raise InputError(
                f"a Recorder kept only each program's error, and {rule}; it cannot be chosen again"
            )
    if len({rule.objective for rule in rules}) > 1:
        reading.doubts.append(f"the runs' errors are not alike: {'; in others '.join(map(str, rules))}")


def _describe(runs: list[SpooledRun], reading: Reading) -> None:
    numbers = sorted({number for run in runs for number in run.pieces})
    span = f"{numbers[0]} to {numbers[-1]}" if numbers[1:] else f"number {numbers[0]}"
    programs = sum(run.programs for run in runs)
    sizes = (
        counted(len(runs), "run"),
        f"{counted(len(numbers), 'generation')} ({span})",
        counted(programs, "program"),
    )
    reading.say("runs", ", ".join(sizes))
    names = {number: run.name for number, run in enumerate(runs) if run.name}
    if len(runs) > 1 and not _are_only_numbered(names):
        reading.run_names = [run.name for run in runs]
        reading.say("numbers", *starmap(renumbering, names.items()))
    if not reading.facts["fitness"]:
        carried = "as the programs carry it; if it is maximised, the tables' errors are minus the fitness"
        reading.say("fitness", carried if any(run.has_errors for run in runs) else "none")
    reading.say("fitness", *map(str, reading.error_rules))


def _are_only_numbered(names: dict[int, str]) -> bool:
    """Whether the names differ only in a number, which is the one that the results give each run."""
    around = [
        tuple(re.split(rf"(?<!\d)0*{number}(?!\d)", name, maxsplit=1)) for number, name in names.items()
    ]
    return len(set(around)) <= 1 and all(len(texts) == 2 for texts in around)


def _flattened(sources: Iterable[Any], reading: Reading) -> Iterator[Path | Iterable[Listing]]:
    """Each source as a path, or as the programs that it holds in memory."""
    for source in map(as_pandas, sources):
        if isinstance(source, Recorder) and source.out:
            source = source.out
        if _is_path(source):
            yield Path(source).expanduser()
        elif isinstance(source, Recorder):
            if not source.generations:
                raise InputError("the Recorder is empty: pass it as `stats`, or call its `record`")
            reading.note_rule(source.rule)
            yield starmap(_listing, source.generations.items())
        elif isinstance(source, pd.DataFrame):
            levels = [name for name in source.index.names if name is not None and name not in source]
            yield frame_programs(Table.of(source.reset_index(levels)), reading)
        elif isinstance(source, Mapping) and source:
            yield _generations(source.items(), reading)
        elif isinstance(source, Population):
            yield _generations([(0, source)], reading)
        elif not isinstance(source, Iterable) or not (items := list(source)):
            raise InputError(f"cannot read programs from {source!r:.60}")
        elif all(map(_is_generation, items)):
            yield _generations(enumerate(items), reading)
        elif _is_generation(items) and not all(map(_names_file, items)):
            yield _generations([(0, items)], reading)
        else:
            yield from _flattened(items, reading)


def _generations(generations: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[Listing]:
    for number, given in generations:
        check_count("a generation", number, 0)
        # These may be parts of generations, or not successive, and then indices would name the wrong parents.
        yield _listing(number, _population(given, reading).without_parents())


def _listing(generation: int, programs: Population) -> Listing:
    return Listing(checked(programs), np.full(len(programs), generation))


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _names_file(item: Any) -> bool:
    """A mistyped `runs/a.txt` must not pass for a division."""
    return _is_path(item) and bool(os.path.exists(item) or _FILE_NAME.fullmatch(str(item)))  # noqa: PTH110 (a long program is too long a name for Path)


def _is_generation(source: Any) -> bool:
    if isinstance(source, list | tuple) and not is_program(source):
        return any(map(is_program, source))
    return isinstance(source, Population)


def _population(programs: Any, reading: Reading) -> Population:
    if isinstance(programs, Population) and len(programs):
        return programs
    items = [] if isinstance(programs, Population) else list(programs)
    population, rule = snapshot(items, reading.hints.by_case or None, reading.hints.objective)
    reading.note_rule(rule)
    return population()
