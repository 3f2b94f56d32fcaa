"""A study is populations followed by their verdicts and networks. Each step does only what the folder lacks."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from itertools import product
from typing import Any

from evolve.errors import InputError, check_choice, check_seed
from evolve.programs.positions import Positions, Route, route_to
from popstat.advice.findings import find
from popstat.advice.trials import AdviceTrials
from popstat.options import CONTROLS, Method, Names, chosen
from popstat.store import Folder
from popstat.store.drawn import figure_files
from popstat.store.layout import DATA, EVOLVED, archive_file, profile_file, statistics_file
from popstat.studies.analysis import Analysis
from popstat.studies.compiling import EarlyCompiler
from popstat.studies.evolution import StoredRun
from popstat.studies.memory import RunMemory
from popstat.studies.study import Study
from popstat.studies.verdicts import VerdictProcedure
from popstat.views.view import LOCAL, VIEWS
from popstat.workers import Workers

Key = tuple[str, int]  # the data or a control, and a run


class StudySteps:
    """The checked options that `study` and `analyze` share, and the steps that fill a folder by them."""

    def __init__(
        self,
        views: Names,
        controls: Names,
        seed: int,
        method: dict[str, Any],
        workers: Workers,
        figures: bool,
    ) -> None:
        check_seed(seed)
        for name in method:
            check_choice("option", name, [field.name for field in fields(Method)])
        self.views = chosen("view", views, VIEWS)
        self.controls = chosen("control", controls, CONTROLS)
        if not self.views:
            raise InputError(f"choose at least one view from {', '.join(VIEWS)}")
        self.seed = seed
        self.method = Method(**method)
        self.memory = RunMemory.of(self.method, self.views)
        self.workers = workers
        self.figures = figures
        self._compiler = EarlyCompiler(workers)
        self.settings = {"seed": seed, **asdict(self.method)}

    def unmade(self, folder: Folder, runs: int) -> list[Key]:
        """The runs that are still to be evolved."""
        sources = [DATA, *(control for control in self.controls if control in EVOLVED)]
        return [key for key in product(sources, range(runs)) if not folder.has(archive_file(*key))]

    def run(
        self,
        folder: Folder,
        runs: int,
        procedure: VerdictProcedure,
        makers: Workers,
        task: Callable[..., StoredRun],
        arguments: Callable[[Key], tuple[Any, ...]],
        trials: AdviceTrials | None = None,
    ) -> Study:
        """`makers` run `task` for each run's populations. The folder keeps its runs, views and controls."""
        held = folder.manifest
        runs = max(runs, held.get("runs", 0))
        views = chosen("view", self.views + held.get("views", []), VIEWS)
        controls = chosen("control", self.controls + held.get("controls", []), CONTROLS)
        keys = list(product([DATA, *controls], range(runs)))

        evolved = [key for key in keys if key[0] in (DATA, *EVOLVED)]
        missing = [key for key in evolved if not _has_populations(folder, key)]
        makers = makers.suited_to(procedure.problem)
        for key, (archive, statistics) in makers.run("populations", task, missing, arguments):
            folder.write(archive_file(*key), archive)
            folder.write_record(statistics_file(*key), statistics)
        occupied: Counter[Route] = Counter({(): 1})  # the root, even if every program is empty
        task_bytes = 0.0
        for source, run in evolved:
            statistics = folder.read_record(statistics_file(source, run))
            task_bytes = max(task_bytes, self.memory.for_stored(statistics))
            if source == DATA:
                occupied.update({route_to(name): count for name, count in statistics["occupancy"].items()})
        self.workers = replace(self.workers, task_bytes=task_bytes)
        positions = Positions.most_occupied(occupied, self.method.max_positions)

        contents: dict[str, Any] = {
            "runs": runs,
            "views": views,
            "controls": controls,
            "positions": positions.names,
        }
        contents["context"] = list(LOCAL.context)  # stored edges refer to columns by number
        conclude = None
        # Verdicts that need no problem, no option and no report can wait until they are read.
        if not folder.temporary or procedure != VerdictProcedure(seed=self.seed):
            contents["evidence"], conclude = procedure.experiment(folder, runs, self.workers)

        def meanwhile() -> None:
            if conclude:
                conclude()
                contents["solution"] = procedure.store_solution(folder, contents["evidence"], runs)

        self._analyse(folder, keys, views, positions, meanwhile)

        if runs != held.get("runs"):  # `reproduce` adds these, about the runs that there were
            folder.remove_stale(["claims.csv", "claims.tex", *figure_files("figures/sensitivity")])
        folder.note(**contents)
        result = Study(folder)
        if trials:
            trials = trials.with_missing(result.missing_functions)
            trials.store(folder, list(find(result.measured_runs)), result.population(), makers)
        if not folder.temporary:
            result.report(1 if self.workers.scheduler else self.workers.jobs, self.figures)
        return result

    def _analyse(
        self,
        folder: Folder,
        keys: list[Key],
        views: list[str],
        positions: Positions,
        meanwhile: Callable[[], None],
    ) -> None:
        tasks = {key: self._lacking(folder, key, views, positions) for key in keys}
        missing = [key for key, task in tasks.items() if task.views or task.with_profile]

        def arguments(key: Key) -> tuple[Analysis, bytes]:
            return tasks[key], folder.read(archive_file(*key))

        self._compiler.wait()
        for _, files in self.workers.run("networks", Analysis.files, missing, arguments, meanwhile):
            for name, content in files.items():
                folder.write(name, content)

    def _lacking(self, folder: Folder, key: Key, views: list[str], positions: Positions) -> Analysis:
        """The task that makes what the folder lacks of one run's analysis."""
        source, run = key
        held = folder.manifest
        was_analysed = held.get("positions") == positions.names and _listed(folder, key)
        lacking = []
        for view in (VIEWS[name] for name in views if VIEWS[name].differs_in(source)):
            expected = was_analysed and view.name in held["views"]
            if not folder.finished(view.file(source, run, positions), expected):
                lacking.append(view)
        return Analysis(
            source=source,
            run=run,
            views=lacking,
            with_profile=not folder.finished(profile_file(source, run), was_analysed),
            positions=positions,
            method=self.method,
            seed=self.seed,
        )


def _has_populations(folder: Folder, key: Key) -> bool:
    return all(folder.finished(file(*key), _listed(folder, key)) for file in (archive_file, statistics_file))


def _listed(folder: Folder, key: Key) -> bool:
    """Whether an earlier command finished this run."""
    source, run = key
    return run < folder.manifest.get("runs", 0) and source in (DATA, *folder.manifest["controls"])
