"""Watch a DEAP run without changing it."""

import io
import json
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from deap import base

from evolve import InputError, Population
from evolve.errors import check_count
from evolve.stock.breeding import Pedigree, watch
from popstat.sources.fitness import ErrorRule, check_rule
from popstat.sources.trees import snapshot
from popstat.store import Folder, PathLike
from popstat.store.archive import pack

MOST_CASE_ERRORS = 10_000_000  # in memory; later generations keep only their cases' fingerprints
_RULE = "rule.json"  # in a generation's file, beside its arrays


class Recorder:
    """Records the generations of one run of your own GP system, for `popstat.analyze`.

    Pass it as `stats` to one of DEAP's loops, as in `eaSimple(..., stats=recorder)`. In your own loop, call
    `record` once a generation. Then call `popstat.analyze(recorder)`. Each run needs its own recorder.

    A value whose weight is positive counts as its negative, and one whose weight is 0 is left out. Errors by
    case are kept as `case_errors`. Past ten million values, and in a folder, only their `case_fingerprints`
    are.

    Args:
        stats: Your own Statistics or MultiStatistics, which is logged as before.
        toolbox: Give it to record each program's parents and operator too. Its `clone`, `mate` and `mutate` are
            wrapped, so that they note each child's parents in an attribute. That does not change the run.
        out: A folder for the generations, so that none stays in memory.
        every: How often to record. With 5, it keeps every fifth generation.
        cases: If true, a fitness's several numbers are taken as an error for each fitness case, and their mean
            is the program's error. That is the default for more than three numbers, unless `objective` is
            given.
        objective: If a fitness has several objectives, which of them to use, counted from 0. By default the first.
    """

    rule: ErrorRule | None = None  # known once it has seen a DEAP fitness
    _toolbox: base.Toolbox | None = None

    def __init__(
        self,
        stats: Any = None,
        *,
        toolbox: base.Toolbox | None = None,
        out: PathLike | None = None,
        every: int = 1,
        cases: bool | None = None,
        objective: int | None = None,
    ) -> None:
        check_count("every", every, 1)
        check_rule(cases, objective)
        if isinstance(stats, base.Toolbox):
            raise InputError("give the toolbox by name, as in Recorder(stats, toolbox=toolbox)")
        if toolbox is not None and not isinstance(toolbox, base.Toolbox):
            raise InputError(f"toolbox must be a DEAP toolbox, not a {type(toolbox).__name__}")
        if toolbox is not None and every > 1:
            raise InputError("a program's parents are in the generation before, so toolbox= needs every=1")
        if stats is not None and not hasattr(stats, "compile"):
            raise InputError(f"stats must be DEAP's Statistics, not {stats!r}; give a folder as out=")
        self.stats, self.every = stats, every
        self.cases, self.objective = cases, objective
        self.out = None if out is None else Path(out).expanduser().absolute()
        self._generations: dict[int, Population] = {}
        self._snapshots: dict[int, Callable[[], Population]] = {}
        self._next = self._kept = 0
        self._room = MOST_CASE_ERRORS
        if self.out and self.out.exists() and (self.out.is_file() or any(self.out.iterdir())):
            raise InputError(f"{out} is not an empty folder; each run needs one of its own")
        self._toolbox, self._pedigree = toolbox, Pedigree()
        if toolbox is not None:
            watch(toolbox)

    def record(self, population: Sequence[Any], generation: int | None = None) -> None:
        """Keep a copy of one generation: DEAP individuals, gplearn programs, or texts."""
        generation = self._next if generation is None else generation
        check_count("generation", generation, 0)
        if generation < self._next:
            raise InputError(
                f"generation {generation} is not later than the last one recorded; each run needs its own Recorder"
            )
        follows_last, self._next = generation == self._next, generation + 1
        if generation % self.every:
            return
        programs, self.rule = snapshot(population, self.cases, self.objective, self._room)
        if self._toolbox is not None:
            if not hasattr(population[0], "fitness"):
                raise InputError("a Recorder with a toolbox records DEAP individuals, which have a fitness")
            watch(self._toolbox)  # a loop may register other operators as it goes
            columns = self._pedigree.read(population)
            programs = partial(_with_columns, programs, columns if follows_last else dict)
        self._room -= len(population) * self.rule.values if self.rule else 0
        self._kept += 1
        if self.out:
            Folder(self.out).write(f"gen{generation:05}.npz", _packed(generation, programs(), self.rule))
        else:
            self._snapshots[int(generation)] = programs

    @property
    def generations(self) -> dict[int, Population]:
        """The populations by generation. It is empty when they go to a folder."""
        for generation in list(self._snapshots):
            self._generations[generation] = self._snapshots[generation]()
            del self._snapshots[generation]
        return self._generations

    def __getstate__(self) -> dict[str, Any]:
        """A recorder may come back from a worker process, which DEAP's nodes and toolboxes often cannot."""
        return vars(self) | {"_generations": self.generations, "_toolbox": None, "_pedigree": None}

    @property
    def fields(self) -> list[str]:
        return self.stats.fields if self.stats else []

    def compile(self, population: Sequence[Any]) -> dict[str, Any]:
        """What DEAP's loops call once a generation."""
        self.record(population)
        return self.stats.compile(population) if self.stats else {}

    def __repr__(self) -> str:
        return f"<Recorder of {self._kept} generations{f' in {self.out}' if self.out else ''}>"


def _with_columns(programs: Callable[[], Population], columns: Callable[[], dict[str, Any]]) -> Population:
    return replace(programs(), **columns())


def _packed(generation: int, programs: Population, rule: ErrorRule | None) -> bytes:
    content = io.BytesIO(pack([(generation, programs)]))
    if rule and rule.values > 1:
        with zipfile.ZipFile(content, "a") as archive:
            archive.writestr(f"{generation}/{_RULE}", json.dumps(rule._asdict()))
    return content.getvalue()


def recorded_rule(content: bytes) -> ErrorRule | None:
    """How the errors in a recorder's file came from a fitness of several values, if the file says."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            if name.endswith(_RULE):
                stored = ErrorRule(**json.loads(archive.read(name)))
                return ErrorRule.of(stored.values, stored.objective is None, stored.objective)
    return None
