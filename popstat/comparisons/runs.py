"""One algorithm on one problem: the task that a comparison repeats."""

import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import numpy as np

from evolve import InputError, Problem, Sampler, search
from evolve.algorithms import Algorithm, check_sampler, start_fingerprint
from evolve.problems.meter import Meter
from evolve.search import generator
from popstat.comparisons.algorithms import ComparedAlgorithm
from popstat.evidence.progress import RunProgress
from popstat.profile import informed
from popstat.profile.pilot import Piloted
from popstat.results.descriptions import problem_in_words
from popstat.store.origin import behaviour
from popstat.store.records import RunRecord


class RunFailure(NamedTuple):
    """The error that ended a run, as text that can leave a worker."""

    message: str
    traceback: str


class Budget(NamedTuple):
    """What a run may spend. One of the two is None."""

    evaluations: int | None
    seconds: float | None


@dataclass(frozen=True)
class RunSetup:
    """One algorithm on one problem, with all else that a run needs but its number."""

    problem: Problem
    compared: ComparedAlgorithm
    budget: Budget
    options: Mapping[str, int]  # for a sampler that has them: population, max_height, max_size
    seed: int
    stop_at_success: bool = False

    @property
    def label(self) -> str:
        return self.compared.label

    @property
    def population(self) -> int:
        return self._algorithm.with_defaults(**self.problem.limits).population

    def start_fingerprint(self) -> str:
        return start_fingerprint(self._algorithm, self._instance(0))

    def check(self) -> None:
        """Refuse what would fail at the start of every run."""
        try:
            problem = self._instance(0)
            check_sampler(self._algorithm.start(problem, self._rng(0)))
            if self.compared.use:
                if not self.compared.guide:
                    informed.check_without_guide(self._algorithm, self.compared.use)
                self._start(problem, run=0)
            behaviour(self.problem)  # evaluates a few programs
        except Exception as error:
            name = problem_in_words(self.problem.name)
            raise InputError(f"the algorithm {self.label} cannot run on {name}: {_cause(error)}") from error

    def attempt(self, run: int) -> RunRecord | RunFailure:
        try:
            return self.run(run)
        except Exception as error:
            name = problem_in_words(self.problem.name)
            message = f"{self.label} failed in run {run} on {name}: {_cause(error)}"
            return RunFailure(message, traceback.format_exc())

    def run(self, run: int) -> RunRecord:
        problem = self._instance(run)
        if self.compared.use and not self.compared.profile:
            # A pilot needs pgmpy, whose import is no part of the run.
            import_module("popstat.networks.one_child")
        meter = Meter()
        with meter.running():
            sampler, changes = self._start(problem, run)
        progress, failed = RunProgress(problem), 0
        for step in search(sampler, problem, self.budget.evaluations, self.budget.seconds, meter):
            progress.add(step, meter.seconds)
            failed += int(np.count_nonzero(~np.isfinite(step.evaluated.errors)))
            if self.stop_at_success and progress.is_solved:
                break
        return {
            **progress.outcome(),
            "seconds": meter.seconds,
            "probe_evaluations": max(progress.evaluations - progress.programs, 0),
            "pilot_evaluations": sampler.pilot_evaluations if isinstance(sampler, Piloted) else 0,
            "repaired": meter.repaired_share,
            "failed": failed / max(progress.programs, 1),
            "changes": [change._asdict() for change in changes],
        }

    @property
    def _algorithm(self) -> Algorithm:
        """With this setup's settings, and without a profile."""
        return self.compared.algorithm.with_defaults(**self.options, evaluations=self._evaluations)

    @property
    def _evaluations(self) -> int:
        """What a sampler is told to plan for, even under a budget in seconds."""
        return self.budget.evaluations or self.problem.evaluations

    def _rng(self, run: int, purpose: str = "search") -> np.random.Generator:
        return generator(self.seed, run, purpose)

    def _instance(self, run: int) -> Problem:
        return self.compared.algorithm.posed(self.problem.for_run(run, self._rng(run, "problem")))

    def _start(self, problem: Problem, run: int) -> tuple[Sampler, list[informed.Change]]:
        """The sampler, and what a profile changed. A pilot fills that list when it ends."""
        compared, rng = self.compared, self._rng(run)
        algorithm = compared.algorithm.with_defaults(**self.options)
        if compared.use and not compared.profile:
            piloted = Piloted(algorithm, problem, rng, self._evaluations, compared.use, compared.guide)
            return piloted, piloted.changes
        algorithm = algorithm.with_defaults(evaluations=self._evaluations)
        if compared.use and compared.profile:
            return informed.start(algorithm, problem, rng, compared.profile, compared.use, compared.guide)
        return algorithm.start(problem, rng), []


def _cause(error: Exception) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"
