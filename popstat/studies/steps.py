"""A study is populations, then their findings, and then their networks. Each step does only what the folder lacks."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from functools import cached_property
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
from popstat.studies.compiling import compile_networks
from popstat.studies.evolution import StoredRun
from popstat.studies.memory import RunMemory
from popstat.studies.study import Study
from popstat.studies.unfinished import UnfinishedStudy
from popstat.studies.verdicts import DueEvidence, VerdictProcedure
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
        self._compiler = compile_networks(workers, self.views)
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
        makers = makers.suited_to(procedure.problem)

        def make(label: str, keys: list[Key], meanwhile: Callable[[], None] = lambda: None) -> None:
            missing = [key for key in keys if not _has_populations(folder, key)]
            for key, (archive, statistics) in makers.run(label, task, missing, arguments, meanwhile):
                folder.write(archive_file(*key), archive)
                folder.write_record(statistics_file(*key), statistics)
            needs = (self.memory.for_stored(folder.read_record(statistics_file(*key))) for key in keys)
            self.workers = replace(self.workers, task_bytes=max([self.workers.task_bytes, *needs]))

        make("populations", list(product([DATA], range(runs))))
        positions = self._positions(folder, runs)
        contents: dict[str, Any] = {
            "runs": runs,
            "views": views,
            "controls": controls,
            "positions": positions.names,
            "context": list(LOCAL.context),  # stored edges refer to columns by number
        }
        keys = list(product([DATA, *controls], range(runs)))
        tasks = {key: self._lacking(folder, key, views, positions) for key in keys}
        tasks = {key: task for key, task in tasks.items() if task.views or task.with_profile}
        evolved_controls = [key for key in keys if key[0] in EVOLVED]

        # Verdicts that need no problem, no option and no report can wait until they are read.
        if folder.temporary and procedure == VerdictProcedure(seed=self.seed):
            self._analyse(folder, tasks)
        else:
            evidence = procedure.experiment(folder, runs, self.workers)
            findings = _FirstFindings(
                folder, contents, evidence, is_told=self.workers.progress and bool(tasks)
            )
            # The solution is sought while the first controls evolve. The rest come after the advice.
            first = makers.most_unstored
            make("controls", evolved_controls[:first], lambda: findings.store_solution(procedure))
            if trials:
                findings.store_advice(trials, makers)
            make("other controls", evolved_controls[first:])
            self._analyse(folder, tasks, meanwhile=evidence.store)

        if runs != held.get("runs"):  # `reproduce` adds these, about the runs that there were
            folder.remove_stale(["claims.csv", "claims.tex", *figure_files("figures/sensitivity")])
        folder.note(**contents)
        result = Study(folder)
        if not folder.temporary:
            result.report(1 if self.workers.scheduler else self.workers.jobs, self.figures)
        return result

    def _positions(self, folder: Folder, runs: int) -> Positions:
        occupied: Counter[Route] = Counter({(): 1})  # the root, even if every program is empty
        for run in range(runs):
            occupancy = folder.read_record(statistics_file(DATA, run))["occupancy"]
            occupied.update({route_to(name): count for name, count in occupancy.items()})
        return Positions.most_occupied(occupied, self.method.max_positions)

    def _analyse(
        self, folder: Folder, tasks: dict[Key, Analysis], meanwhile: Callable[[], None] = lambda: None
    ) -> None:
        def arguments(key: Key) -> tuple[Analysis, bytes]:
            return tasks[key], folder.read(archive_file(*key))

        for _, files in self.workers.run("networks", Analysis.files, tasks, arguments, meanwhile):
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


class _FirstFindings:
    """The steps that need no networks. Each adds to the `contents` of the manifest, and may tell what it found."""

    def __init__(
        self, folder: Folder, contents: dict[str, Any], evidence: DueEvidence, is_told: bool
    ) -> None:
        self._folder = folder
        self._contents = contents
        self._evidence = evidence
        self._is_told = is_told

    def store_solution(self, procedure: VerdictProcedure) -> None:
        self._note(evidence=self._evidence.name)
        told = self._study.tell_flaws() if self._is_told else []
        self._note(solution=procedure.store_solution(self._folder, self._evidence, self._contents["runs"]))
        if self._is_told:
            self._study.tell_other_flaws(told)
            if procedure.problem:
                self._study.tell_parts()

    def store_advice(self, trials: AdviceTrials, workers: Workers) -> None:
        study = self._study
        trials, flaws = trials.with_missing(study.missing_functions), list(find(study.measured_runs))
        self._note(advice=trials.store(self._folder, study.runs, flaws, study.population(), workers))
        if self._is_told:
            self._study.tell_advice()

    def _note(self, **found: Any) -> None:
        self._contents.update(found)
        vars(self).pop("_study", None)  # it has the earlier contents

    @cached_property
    def _study(self) -> UnfinishedStudy:
        return UnfinishedStudy(self._folder, self._contents, self._evidence.on_runs())


def _has_populations(folder: Folder, key: Key) -> bool:
    return all(folder.finished(file(*key), _listed(folder, key)) for file in (archive_file, statistics_file))


def _listed(folder: Folder, key: Key) -> bool:
    """Whether an earlier command finished this run."""
    source, run = key
    return run < folder.manifest.get("runs", 0) and source in (DATA, *folder.manifest["controls"])
