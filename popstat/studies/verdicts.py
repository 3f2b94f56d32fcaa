"""The step of a study that gives verdicts on the problem, from the stored populations and their errors."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evolve import InputError, Population, Problem, problems
from evolve.errors import check_count, warn
from evolve.fingerprint import fingerprint
from evolve.search import generator
from popstat.evidence.agreement import LoggedErrorCheck
from popstat.evidence.calls import ProblemCalls
from popstat.evidence.evaluator import Evaluator, translated
from popstat.evidence.experiments import (
    SHARE_FOR_BLOCKS,
    Record,
    experiment_on_run,
    programs_to_change,
)
from popstat.evidence.forecast import announce_experiments
from popstat.evidence.independent import SHARE_FOR_SEARCHES
from popstat.evidence.logs import Run
from popstat.evidence.pace import Pace
from popstat.options import Names
from popstat.sources.deap_problem import DeapProblem
from popstat.sources.one_tree import OneTreeProblem
from popstat.sources.problems import find_problem
from popstat.store import Folder
from popstat.store.archive import Archive
from popstat.store.layout import DATA, archive_file, errors_file, evidence_file, experiments_file
from popstat.store.origin import Fingerprints
from popstat.store.records import Evidence, RunEvidence
from popstat.studies.conclusions import Conclusions
from popstat.studies.solution import SolutionStep
from popstat.studies.stored_runs import StoredRuns
from popstat.workers import Workers

EXPERIMENTS = 500_000
MAX_EXPERIMENTS = 100_000_000
USUAL_FOR_BLOCKS = 10_000  # what knock-outs and pruning take of their share


class CallForecast(NamedTuple):
    """What to expect of a study's experiments."""

    pace: Pace
    calls: float


class DueEvidence(NamedTuple):
    """A study's evidence, of which the conclusions may still have to be drawn."""

    name: str  # under which the folder keeps it
    on_runs: Callable[[], RunEvidence]
    store: Callable[[], None]


@dataclass(frozen=True)
class VerdictProcedure:
    """How a study's verdicts are reached. A folder may get new ones by another, and keeps its runs."""

    problem: Problem | None = None
    problem_fingerprint: str = ""
    experiments: int = EXPERIMENTS
    commutative: Names | None = None
    seed: int = 0
    solution: str | None = None  # the user's own
    forecast: CallForecast | None = None  # if the user has had it already
    rescored: Population | None = None  # programs of the first run, with errors that were just found

    def __post_init__(self) -> None:
        check_count("experiments", self.experiments, 0, MAX_EXPERIMENTS)

    @property
    def options(self) -> dict[str, Any]:
        """What a command needs for this procedure, beside the problem."""
        commutative = self.commutative
        return {
            "experiments": None if self.experiments == EXPERIMENTS else self.experiments,
            "commutative": commutative
            if isinstance(commutative, str | None)
            else ",".join(commutative) or "none",
        }

    def experiment(self, folder: Folder, runs: int, workers: Workers) -> DueEvidence:
        """Make the experiments that the folder lacks.

        What follows from them is left to the caller, who can do it while the workers are busy. If the fitness is
        so slow that it needs the workers, it is done now.
        """
        name = self._name(runs)
        file = evidence_file(name)
        finished = DueEvidence(name, partial(folder.read_record, file), lambda: None)
        if folder.finished(file):
            return finished

        def due(conclusions: Conclusions) -> DueEvidence:
            return DueEvidence(
                name, conclusions.on_runs, lambda: folder.write_record(file, conclusions.evidence())
            )

        stored, as_logged = StoredRuns(folder, runs, self.problem), StoredRuns(folder, runs, None)
        if not self._experimented(runs):
            return due(self._conclusions(stored, []))
        pace, expected = self.forecast or self._announce(folder, stored, workers)
        calls = self._calls(folder, runs, workers, pace)
        if self.rescored:
            calls.confirm(0, self.rescored)
        with calls.kept_in(folder, self._errors_file), calls.shown(expected):
            for run, record in calls.each_run(
                self._experiment,
                self._missing(folder, runs),
                lambda run: (as_logged[run], run, runs, self._for_runs),
            ):
                folder.write_record(experiments_file(name, run), record)
            records = [folder.read_record(experiments_file(name, run)) for run in range(runs)]
            calls.noisy |= any(record["noisy"] for record in records)
            evidence = due(self._conclusions(stored, records, calls.evaluator))
            if calls.is_brief:
                return evidence
            evidence.store()
        return finished

    def _solution_step(self) -> SolutionStep:
        assert self.problem is not None
        return SolutionStep(
            self.problem, self._instance, self.solution, self.experiments, self.commutative, self.seed
        )

    def check_solution(self) -> None:
        """Refuse a given solution that cannot be read or run."""
        if self.solution is not None and self.problem is None:
            raise InputError("a solution can only be checked on its problem, so give `problem` too")
        if self.solution is not None:
            self._solution_step().check()

    def store_solution(self, folder: Folder, evidence: DueEvidence, runs: int) -> str | None:
        """It gives the name under which the folder keeps the solution, if it has one."""
        if self.problem is None:
            return None
        stored = StoredRuns(folder, runs, self.problem)
        return self._solution_step().store(folder, evidence.name, evidence.on_runs, stored)

    def _calls(self, folder: Folder, runs: int, workers: Workers, pace: Pace) -> ProblemCalls:
        calls = ProblemCalls(self._instance, runs, workers.suited_to(self.problem), pace, self.experiments)
        calls.load(folder, self._errors_file)
        return calls

    def _announce(self, folder: Folder, runs: Sequence[Run], workers: Workers) -> CallForecast:
        """Time the fitness, and tell the user if the experiments that the folder lacks will take long."""
        problem, rng = self._instance(0), generator(self.seed, 0, "pace")
        pace = Pace.of(problem, programs_to_change(runs[0], problem.language, rng))
        if pace.is_brief(self.experiments):
            return CallForecast(pace, 0)
        usual_later = self.experiments * SHARE_FOR_SEARCHES + USUAL_FOR_BLOCKS
        expected = announce_experiments(
            self._calls(folder, len(runs), workers, pace),
            lambda run, *rest: self._experiment(runs[run], run, len(runs), *rest),
            self._missing(folder, len(runs)),
            self._for_runs,
            later=min(self.experiments - self._for_runs, usual_later),
            is_kept=not folder.temporary,
        )
        return CallForecast(pace, expected)

    def announce_if_due(self, folder: Folder, runs: Sequence[Run], workers: Workers) -> CallForecast | None:
        """For a caller that has slow work to do before `experiment`, such as `checked`."""
        is_due = self._experimented(len(runs)) and not folder.has(evidence_file(self._name(len(runs))))
        return self._announce(folder, runs, workers) if is_due else None

    def evidence(self, folder: Folder, runs: int) -> Evidence:
        """The same evidence, made in this process and without writing to the folder."""
        stored, as_logged = StoredRuns(folder, runs, self.problem), StoredRuns(folder, runs, None)
        records = [
            self._experiment(as_logged[run], run, runs, self._for_runs, Evaluator(self._instance(run)))
            for run in self._experimented(runs)
        ]
        return self._conclusions(stored, records).evidence()

    def _name(self, runs: int) -> str:
        cls = VerdictProcedure
        options = self.problem_fingerprint, self.options, self.seed, runs
        return fingerprint(options, cls._experiment, cls._conclusions)[:12]

    @property
    def _errors_file(self) -> str:
        """Other budgets and more runs share it. Its keys are programs' hashes, so their code counts too."""
        return errors_file(fingerprint(self.problem_fingerprint, Population)[:12])

    @property
    def _for_runs(self) -> int:
        return int(self.experiments * (1 - SHARE_FOR_BLOCKS))

    def _missing(self, folder: Folder, runs: int) -> list[int]:
        name = self._name(runs)
        return folder.missing([experiments_file(name, run) for run in range(runs)])

    def _experimented(self, runs: int) -> range:
        return range(runs if self.problem is not None and self.experiments else 0)

    def _instance(self, run: int) -> Problem:
        assert self.problem is not None
        return self.problem.for_run(run, generator(self.seed, run, "problem"))

    def _experiment(
        self, generations: Run, run: int, runs: int, evaluations: int, evaluator: Evaluator
    ) -> Record:
        rng = generator(self.seed, run, "experiments")
        return experiment_on_run(
            generations, evaluator.problem, evaluations, runs, rng, evaluator, finds_cause=True
        )

    def _conclusions(
        self, runs: StoredRuns, records: list[Record], sharing: Callable[[int], Evaluator] | None = None
    ) -> Conclusions:
        evaluator = sharing or (lambda run: Evaluator(self._instance(run)))
        return Conclusions(
            runs, records, self.problem, evaluator, self.experiments, self.commutative, self.seed
        )

    def with_problem(self, problem: Problem, fingerprints: Fingerprints) -> "VerdictProcedure":
        return replace(self, problem=problem, problem_fingerprint=fingerprints.of_problem(problem))

    def checked(self, logged: Population) -> "VerdictProcedure":
        """A problem that did not score the runs itself is checked against a logged population."""
        problem = self.problem
        assert problem is not None
        rescored = LoggedErrorCheck(self._instance(0), logged)
        rescored.check_runnable()
        disagreement = rescored.disagreement()
        if rescored.is_opposite and isinstance(problem, DeapProblem) and problem.maximize is None:
            return replace(self, problem=problem.maximized()).checked(logged)
        if rescored.is_opposite:
            raise InputError(
                f"{problem.name} ranks the programs in the opposite order to their logged errors; "
                "one of the two is a fitness that needs `maximize`"
            )
        if disagreement:
            warn(
                f"the errors that the problem {problem.name!r} gives differ from the logged ones {disagreement}; "
                "unless it is noisy, these runs faced another problem",
                stacklevel=3,
            )
        return replace(self, rescored=rescored.programs.scored(rescored.own))

    def for_one_tree(self, tree: int, runs: Sequence[Mapping[int, Population]]) -> "VerdictProcedure":
        """For one tree of these runs' individuals. The others stay as they are in each run's best individual."""
        assert isinstance(self.problem, DeapProblem)
        bests = [Population.join([programs.best(1) for programs in run.values()]).best(1) for run in runs]
        hosts = translated(Population.join(bests), self.problem.language)
        return replace(
            self,
            problem=OneTreeProblem(self.problem, tree, hosts),
            problem_fingerprint=fingerprint(self.problem_fingerprint, tree, hosts.hashes, OneTreeProblem),
            rescored=None,
        )


def replace_verdicts(folder: Folder, progress: bool, problem: Any = None, **options: Any) -> None:
    """Give a finished study's folder new verdicts. The caller holds its lock."""
    [solution] = folder.manifest.get("inputs", {}).get("options", {}).get("solution", [None])
    procedure = replace(built_in_procedure(folder), solution=solution, **options)
    runs, workers = folder.manifest["runs"], Workers(jobs=1, progress=progress)
    had_experiments = folder.has(experiments_file(folder.manifest.get("evidence", "none"), run=0))
    if problem is not None:
        problem = find_problem(problem)
    elif procedure.problem is None and had_experiments:
        raise InputError(
            f"the verdicts in {folder.path} rest on experiments, so give the problem again, with --problem"
        )
    with Fingerprints(problem, is_stored=False) as fingerprints:
        if problem is not None:
            procedure = procedure.with_problem(problem, fingerprints)
            forecast = procedure.announce_if_due(folder, StoredRuns(folder, runs, problem), workers)
            procedure = replace(procedure.checked(_first_population(folder)), forecast=forecast)
        evidence = procedure.experiment(folder, runs, workers)
        evidence.store()
        solution = procedure.store_solution(folder, evidence, runs)
    folder.note(evidence=evidence.name, solution=solution)


def built_in_procedure(folder: Folder) -> VerdictProcedure:
    """For a folder without verdicts: with the built-in problem that it names, if that gives its errors."""
    settings = folder.manifest["settings"]
    name, _, problem_fingerprint = settings.get("problem", "").rpartition("#")
    with suppress(InputError):
        procedure = VerdictProcedure(problems.find_problem(name), problem_fingerprint, seed=settings["seed"])
        rescored = LoggedErrorCheck(procedure._instance(0), _first_population(folder))
        if len(rescored.own) and np.allclose(rescored.logged, rescored.own):
            return procedure
    return VerdictProcedure(seed=settings["seed"])


def _first_population(folder: Folder) -> Population:
    archive = Archive(folder.read(archive_file(DATA, 0)))
    return archive[min(archive)]
