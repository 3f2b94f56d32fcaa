"""Follows one run, evaluation by evaluation, and tests its best program at the end."""

from typing import NamedTuple

import numpy as np

from evolve import Formula, Population, Problem
from evolve.search import Step
from popstat.evidence.standings import is_below_zero, without_rounding
from popstat.store.records import RunOutcome

COMPARED = 10_000_000  # a run's first programs, among which repeats are counted


class _Quality(NamedTuple):
    """How good a program is on the training cases. Of two, the lesser is the better."""

    is_unsolved: bool
    error: float
    size: int


class _Solution(NamedTuple):
    """A program that solves the training cases, with what the run had spent when it found it."""

    program: Population
    evaluations: int
    seconds: float


class RunProgress:
    """A run's curve of errors, and its best program so far.

    That program solves the training cases if any does, then has the least error, then is smallest.
    The test set is used only at the end, so it cannot choose a program or the moment to stop.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._rounding = problem.rounding
        self._best = Population.of(problem.language, [], [0]).scored([np.inf])
        self._quality = _Quality(is_unsolved=True, error=np.inf, size=0)
        self._solutions: list[_Solution] = []  # each that was the best when it was found
        self._curve: list[tuple[int, float]] = []
        self._curve_seconds: list[float] = []
        self._hashes = [np.empty(0, np.uint64)]
        self.evaluations = 0
        self.programs = 0

    @property
    def is_solved(self) -> bool:
        return bool(self._solutions)

    def add(self, step: Step, seconds: float) -> None:
        """The probe's work comes before a batch, so the batch's programs are the step's last evaluations."""
        programs = step.evaluated
        self.evaluations = step.evaluations
        self.programs += len(programs)
        if len(programs):
            first = step.evaluations - len(programs) + 1
            if self.programs - len(programs) < COMPARED:
                self._hashes.append(programs.hashes)
            self._extend_curve(programs.errors, first, seconds)
            self._choose(programs, first, seconds)

    def _extend_curve(self, errors: np.ndarray, first: int, seconds: float) -> None:
        lows = np.minimum.accumulate(np.append(self._curve[-1][1] if self._curve else np.inf, errors))
        for program in np.flatnonzero(lows[1:] < lows[:-1]).tolist():
            self._curve.append((first + program, float(errors[program])))
            self._curve_seconds.append(seconds)

    def _choose(self, programs: Population, first: int, seconds: float) -> None:
        errors = without_rounding(programs.errors, self._rounding)
        solved = np.asarray(self._problem.solved(programs), bool) & np.isfinite(errors)
        if is_below_zero(errors.min(initial=self._quality.error), self._rounding):
            solved[:] = False
            self._solutions.clear()
            self._quality = self._quality._replace(is_unsolved=True)
        is_smaller = (errors == self._quality.error) & (programs.sizes < self._quality.size)
        may_win = (errors < self._quality.error) | is_smaller | (solved & self._quality.is_unsolved)
        for program in np.flatnonzero(may_win).tolist():
            quality = _Quality(not solved[program], errors[program], int(programs.sizes[program]))
            if quality < self._quality:
                self._quality = quality
                self._best = programs.take([program])
                if solved[program]:
                    self._solutions.append(_Solution(self._best, first + program, seconds))

    def test_error(self) -> float:
        """That of the best program, or infinity if there is none or it fails."""
        error = float(np.ravel(self._problem.test_errors(self._best))[0]) if self._curve else np.inf
        return error if np.isfinite(error) else np.inf

    def outcome(self) -> RunOutcome:
        problem = self._problem
        has_program = bool(self._curve)
        model = problem.model(self._best) if has_program else self._best
        success = self._success()
        hashes = np.concatenate(self._hashes)[:COMPARED]
        return RunOutcome(
            evaluations=self.evaluations,
            repeats=1 - len(np.unique(hashes)) / len(hashes) if self.programs else 0.0,
            train_error=float(self._best.errors[0]),
            test_error=self.test_error(),
            has_test_set=bool(problem.has_test_set),
            rounding=self._rounding,
            train_success=self.is_solved,
            success=success is not None,
            evaluations_to_success=success.evaluations if success else None,
            seconds_to_success=success.seconds if success else None,
            size=int(model.sizes[0]),
            program=model.text(0),
            nodes=list(model.nodes(0)),
            formula=problem.formula(self._best) if has_program else Formula([]),
            curve=self._curve,
            curve_seconds=self._curve_seconds,
        )

    def _success(self) -> _Solution | None:
        """The solution from which on the run's best program always passed the test set."""
        success = None
        for solution in reversed(self._solutions):
            if self._problem.has_test_set and not np.all(self._problem.passed(solution.program)):
                break
            success = solution
        return success
