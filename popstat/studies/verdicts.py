"""The last step of a study: verdicts on the problem, from the stored populations and their errors."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evolve import InputError, Population, Problem, problems
from evolve.errors import check_count, warn
from evolve.fingerprint import fingerprint
from evolve.search import generator
from popstat.evidence.agreement import LoggedErrorCheck
from popstat.evidence.blocks import find_blocks
from popstat.evidence.evaluator import Evaluator, translated
from popstat.evidence.experiments import (
    SHARE_FOR_BLOCKS,
    ExperimentFindings,
    Record,
    experiment_findings,
    experiment_on_run,
)
from popstat.evidence.independent import SHARE_FOR_SEARCHES, searched
from popstat.evidence.measures import SHARE_FOR_MEASURES, measures_table
from popstat.evidence.prediction import predict_relations
from popstat.evidence.verdicts import UNTESTABLE
from popstat.options import Names
from popstat.profile.best_programs import BestProgram
from popstat.sources.deap_problem import DeapProblem
from popstat.sources.one_tree import OneTreeProblem
from popstat.sources.problems import find_problem
from popstat.store import Folder
from popstat.store.archive import Archive, population_record
from popstat.store.layout import DATA, archive_file, evidence_file, experiments_file
from popstat.store.origin import Fingerprints
from popstat.store.records import Evidence, ExperimentSummary
from popstat.workers import Workers

EXPERIMENTS = 500_000
MAX_EXPERIMENTS = 100_000_000
SHARE_FOR_PRUNING = 1 / 40  # out of the blocks' share, for the programs that the profile learns from


@dataclass(frozen=True)
class VerdictProcedure:
    """How a study's verdicts are reached. A folder may get new ones by another, and keeps its runs."""

    problem: Problem | None = None
    problem_fingerprint: str = ""
    experiments: int = EXPERIMENTS
    commutative: Names | None = None
    seed: int = 0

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

    def experiment(self, folder: Folder, runs: int, workers: Workers) -> tuple[str, Callable[[], None]]:
        """Run the experiments that the folder lacks.

        Returns:
            The name under which the folder keeps this evidence, and a function that stores the verdicts and
            blocks, for the caller to run while its workers are busy.
        """
        cls = VerdictProcedure
        options = self.problem_fingerprint, self.options, self.seed, runs
        name = fingerprint(options, cls._experiment, cls._concluded, cls._verdicts)[:12]
        if folder.finished(evidence_file(name)):
            return name, lambda: None

        def arguments(run: int) -> tuple[Any, ...]:
            return self, folder.read(archive_file(DATA, run)), run, runs

        def conclude() -> None:
            records = list(map(folder.read_record, files))
            folder.write_record(evidence_file(name), self._concluded(folder, runs, records))

        files = [experiments_file(name, run) for run in self._experimented(runs)]
        missing = [run for run, file in enumerate(files) if not folder.finished(file)]
        for run, record in workers.suited_to(self.problem).run(
            "experiments", cls._experiment, missing, arguments
        ):
            folder.write_record(files[run], record)
        return name, conclude

    def evidence(self, folder: Folder, runs: int) -> Evidence:
        """The same evidence, made in this process and without writing to the folder."""
        records = [
            self._experiment(folder.read(archive_file(DATA, run)), run, runs)
            for run in self._experimented(runs)
        ]
        return self._concluded(folder, runs, records)

    def _experimented(self, runs: int) -> range:
        return range(runs if self.problem is not None and self.experiments else 0)

    def _instance(self, run: int) -> Problem:
        assert self.problem is not None
        return self.problem.for_run(run, generator(self.seed, run, "problem"))

    def _experiment(self, archive: bytes, run: int, runs: int) -> Record:
        return experiment_on_run(
            Archive(archive),
            self._instance(run),
            evaluations=int(self.experiments * (1 - SHARE_FOR_BLOCKS)),
            runs=runs,
            rng=generator(self.seed, run, "experiments"),
        )

    def _concluded(self, folder: Folder, runs: int, records: list[Record]) -> Evidence:
        stored = _StoredRuns(folder, runs, self.problem)
        evaluators = [Evaluator(self._instance(run)) for run in self._experimented(runs)]
        for_pruning = int(self.experiments * SHARE_FOR_PRUNING / runs)
        bests = [
            BestProgram.in_log(stored[run], self.problem and self._instance(run), for_pruning)
            for run in range(runs)
        ]
        pruning = sum(best.evaluations for best in bests)
        for_searches, rng = int(self.experiments * SHARE_FOR_SEARCHES), generator(self.seed, 0, "independent")
        independent = searched(evaluators, for_searches, rng) if evaluators else None
        found = experiment_findings(
            records, any(evaluator.problem is not self.problem for evaluator in evaluators)
        )
        measurers = evaluators or [Evaluator(self._instance(run)) for run in range(runs) if self.problem]
        measures = measures_table(stored, measurers, int(self.experiments * SHARE_FOR_MEASURES), found.noisy)
        searching = sum(evaluator.evaluations for evaluator in evaluators)  # and measuring
        blocks = find_blocks(
            stored,
            commutative=self.commutative,
            evaluators=evaluators or None,
            evaluations=self.experiments - found.evaluations - pruning - searching,
            seed=self.seed,
        )
        testing = ExperimentSummary(
            evaluations=found.evaluations + sum(evaluator.evaluations for evaluator in evaluators) + pruning,
            budget=self.experiments if records else 0,
            failed=found.failed + sum(evaluator.failed for evaluator in evaluators),
            noisy=found.noisy,
            blocks_reason=blocks.reason,
            groups_reason=found.groups_reason,
        )
        return Evidence(
            verdicts=self._verdicts(found, stored).to_dict("list"),
            couplings=found.couplings.to_dict("list"),
            blocks=blocks.table.to_dict("list"),
            block_shares=blocks.shares.to_dict("list"),
            groups=found.groups.to_dict("list"),
            testing=testing,
            finds=[best.to_record() for best in bests],
            searched=population_record(independent) if independent else None,
            measures=measures.to_dict("list"),
        )

    def _verdicts(self, found: ExperimentFindings, runs: "_StoredRuns") -> pd.DataFrame:
        """Experiments decide where they can, and prediction otherwise. The reason why they could not is kept."""
        verdicts = found.verdicts
        is_open = verdicts.verdict == UNTESTABLE
        if not is_open.any():
            return verdicts
        predicted = predict_relations(runs, self.seed).reindex(columns=verdicts.columns)
        if self.problem is not None and self.experiments:
            is_open &= predicted.verdict != UNTESTABLE
            predicted["reason"] = verdicts.reason
        return pd.concat([verdicts[~is_open], predicted[is_open]]).sort_index()

    def with_problem(self, problem: Problem, logged: Population) -> "VerdictProcedure":
        """With a problem that did not score the runs itself, and so is checked against a logged population."""
        with Fingerprints(problem, is_stored=False) as fingerprints:
            procedure = replace(self, problem=problem, problem_fingerprint=fingerprints.of_problem(problem))
            rescored = LoggedErrorCheck(procedure._instance(0), logged)
            rescored.check_runnable()
            disagreement = rescored.disagreement()
        if rescored.is_opposite and isinstance(problem, DeapProblem) and problem.maximize is None:
            return self.with_problem(problem.maximized(), logged)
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
        return procedure

    def for_one_tree(self, tree: int, runs: Sequence[Mapping[int, Population]]) -> "VerdictProcedure":
        """For one tree of these runs' individuals. The others stay as they are in each run's best individual."""
        assert isinstance(self.problem, DeapProblem)
        bests = [Population.join([programs.best(1) for programs in run.values()]).best(1) for run in runs]
        hosts = translated(Population.join(bests), self.problem.language)
        return replace(
            self,
            problem=OneTreeProblem(self.problem, tree, hosts),
            problem_fingerprint=fingerprint(self.problem_fingerprint, tree, hosts.hashes, OneTreeProblem),
        )


def replace_verdicts(folder: Folder, problem: Any = None, **options: Any) -> None:
    """Give a finished study's folder new verdicts. The caller holds its lock."""
    procedure = replace(built_in_procedure(folder), **options)
    had_experiments = folder.has(experiments_file(folder.manifest.get("evidence", "none"), run=0))
    if problem is not None:
        procedure = procedure.with_problem(find_problem(problem), _first_population(folder))
    elif procedure.problem is None and had_experiments:
        raise InputError(f"the verdicts in {folder.path} rest on experiments, so give the problem again")
    name, conclude = procedure.experiment(folder, folder.manifest["runs"], Workers(jobs=1))
    conclude()
    folder.note(evidence=name)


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


class _StoredRuns(Sequence[Mapping[int, Population]]):
    """A folder's runs, each read when it is used, in the problem's language if there is a problem."""

    def __init__(self, folder: Folder, runs: int, problem: Problem | None) -> None:
        self._folder = folder
        self._runs = range(runs)
        self._problem = problem

    def __len__(self) -> int:
        return len(self._runs)

    def __getitem__(self, run: Any) -> Any:
        content = self._folder.read(archive_file(DATA, self._runs[run]))
        return Archive(content) if self._problem is None else _TranslatedArchive(content, self._problem)


class _TranslatedArchive(Archive):
    """A packed run whose populations come in a problem's language."""

    def __init__(self, content: bytes, problem: Problem) -> None:
        super().__init__(content)
        self._language = problem.language

    def __getitem__(self, generation: int) -> Population:
        return translated(super().__getitem__(generation), self._language)
