"""The first half of a study: one run's populations, packed, with their statistics."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from evolve import InputError, Population, Problem, Sampler, search
from evolve.algorithms import Algorithm
from evolve.gp import GP
from evolve.problems.meter import Meter
from evolve.programs.checking import check_parents
from evolve.programs.constants import with_whole_constants
from evolve.programs.positions import Route, occupancy, position_name
from evolve.search import generator
from popstat.store.archive import pack
from popstat.store.layout import DATA
from popstat.store.records import GenerationStatistics, RunStatistics
from popstat.studies.memory import RunMemory
from popstat.views.controls import ControlProblem


class StoredRun(NamedTuple):
    """One run as a folder keeps it: its packed populations, and their statistics."""

    archive: bytes
    statistics: RunStatistics


def evolve_run(
    problem: Problem,
    algorithm: Algorithm,
    generations: int,
    source: str,
    seed: int,
    run: int,
    memory: RunMemory,
) -> StoredRun:
    """A control starts from the same first generation as its run of the data."""
    real = algorithm.posed(problem.for_run(run, generator(seed, run, "problem")))
    # In DEAP's loops a copy keeps its fitness, so random errors alone would not make selection random.
    algorithm = algorithm.with_defaults(random_selection=source == "random", is_control=source != DATA)
    faced = (
        real
        if source == DATA
        else ControlProblem(source, real, generator(seed, run, source), algorithm.sampler is GP)
    )
    sampler = algorithm.start(faced, generator(seed, run, "search"))
    meter = Meter()
    populations = (_population(sampler) for _ in islice(search(sampler, faced, meter=meter), generations + 1))
    maximized = source == DATA and bool(getattr(problem, "maximize", False))
    populations = (with_whole_constants(programs, real.language) for programs in populations)
    populations = (replace(programs, maximized=maximized) for programs in populations)
    stored = store_run(enumerate(populations), memory, None if source == DATA else real)
    stored.statistics["repaired"] = meter.repaired_share
    return stored


def _population(sampler: Sampler) -> Population:
    programs = getattr(sampler, "population", None)
    if not isinstance(programs, Population):
        raise InputError(
            f"a study reads {type(sampler).__name__}.population, which must be the current Population"
        )
    return programs


def store_run(
    generations: Iterable[tuple[int, Population]], memory: RunMemory, real: Problem | None = None
) -> StoredRun:
    """A control's errors are taken on the `real` problem, for the statistics alone."""
    rows: list[GenerationStatistics] = []
    occupied: Counter[Route] = Counter()

    def counted() -> Iterator[tuple[int, Population]]:
        for generation, programs in generations:
            memory.check(len(rows) + 1, len(programs), len(programs.symbols))  # programs may bloat
            if rows and rows[-1]["generation"] == generation - 1:
                check_parents(programs, generation, rows[-1]["programs"])
            errors = real.errors(programs) if real else programs.errors
            rows.append(
                {
                    "generation": generation,
                    "best_error": np.fmin.reduce(errors, initial=np.nan),
                    "mean_size": programs.sizes.mean(),
                    "distinct": len(programs.first_copies),
                    "programs": len(programs),
                }
            )
            # More than the study keeps, so that its fullest positions over all runs can be ranked.
            occupied.update(occupancy(programs, 4 * memory.positions))
            yield generation, programs

    archive = pack(counted())
    named = {position_name(route): nodes for route, nodes in occupied.items()}
    return StoredRun(archive, RunStatistics(generations=rows, occupancy=named))
