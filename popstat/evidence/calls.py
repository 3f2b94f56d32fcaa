"""The calls of a problem's fitness for experiments: each program once, spread over the workers, and kept.

The experiments themselves run in the parent, in one order, and workers get only batches of new programs. So one
table of errors serves all runs and steps, whatever the number of jobs. In two cases a worker gets a whole run's
experiments. A brief fitness takes less time than the work around it. A noisy one has no table, and its noise may
come from its own state, which each batch's copy would repeat.
"""

import io
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from math import ceil, inf
from time import perf_counter
from typing import Any

import cloudpickle
import numpy as np

from evolve import Population, Problem
from evolve.fingerprint import data_fingerprint
from popstat.evidence.evaluator import Evaluator, Shuffles, errors_shape, order
from popstat.evidence.pace import Pace
from popstat.store import Folder
from popstat.workers import Workers
from popstat.workers.counting import Count, counting, ignore

MOST_KNOWN = 2_000_000  # errors, which take about 100 bytes each
STORING = 10  # seconds between writes of them
TASK = 0.1  # seconds of work that a worker gets at once
SENDING = 20  # a worker's task takes at least this many times as long as packing the problem for it

Batch = tuple[slice, np.ndarray]  # some of the programs, and their errors


class ProblemCalls:
    """What the evaluators of one problem's experiments share.

    Args:
        instance: Gives the instance that a run faces.
        runs: How many there are.
        workers: Where the fitness may be called.
        pace: How quick it is.
        budget: The most evaluations that the experiments may ask for.

    Attributes:
        known: The errors so far, by the `keys` of their programs.
        jobs: How many calls can be under way at once, beside those of the problem's own `map`.
    """

    def __init__(
        self, instance: Callable[[int], Problem], runs: int, workers: Workers, pace: Pace, budget: int
    ) -> None:
        self.instance, self.runs, self.pace = instance, runs, pace
        self.noisy, self.is_brief = pace.noisy, pace.is_brief(budget)
        self.known: dict[int, float] = {}
        self._first_alike, self._packing = _alike(map(instance, range(runs)))
        self.workers = workers if self._packing < inf else replace(workers, jobs=1, scheduler=None)
        self.jobs = 1 if self.is_brief else self.workers.at_once()
        self._count: Count = ignore
        self._store: Callable[[], None] | None = None
        self._stored = perf_counter()

    def evaluator(self, run: int) -> Evaluator:
        return _SharingEvaluator(self, run)

    def keys(self, run: int, programs: Population) -> list[int]:
        """They are equal for equal programs on equal instances."""
        return (programs.hashes + np.uint64(self._first_alike[run])).tolist()

    def errors(self, problem: Problem, run: int, programs: Population, fresh: bool) -> np.ndarray:
        """With `fresh`, or once noise has been seen, every program is run, and in this process."""
        errors = np.empty(len(programs))
        keys = np.array(self.keys(run, programs), np.uint64)
        if fresh or self.noisy:
            for batch, found in self._batches(problem, programs, may_spread=False):
                errors[batch] = found
            self.confirm(run, programs.scored(errors))
            return errors
        distinct, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
        errors = np.array([self.known.get(key, np.nan) for key in distinct.tolist()])
        new = np.flatnonzero(np.isnan(errors))
        with closing(
            self._batches(problem, programs.take(firsts[new]), may_spread=not self.is_brief)
        ) as batches:
            for batch, found in batches:
                errors[new[batch]] = found
                self._remember(distinct[new[batch]].tolist(), found)
        return errors[copies]

    def errors_with_shuffles(self, problem: Problem, programs: Population, shuffles: Shuffles) -> np.ndarray:
        """These need the programs' outputs, so a known error saves nothing."""
        _, firsts, copies = np.unique(programs.hashes, return_index=True, return_inverse=True)
        distinct = programs.take(firsts)
        errors = np.empty(errors_shape(distinct, shuffles))
        with closing(
            self._batches(problem, distinct, not (self.is_brief or self.noisy), shuffles)
        ) as batches:
            for batch, found in batches:
                errors[batch] = found
        return errors[copies]

    def confirm(self, run: int, programs: Population) -> None:
        """Take in fresh errors. If one is not as it was, the problem has changed, and nothing known holds."""
        keys = self.keys(run, programs)
        before = np.array(list(map(self.known.get, keys, programs.errors)))
        if order(before, programs.errors).any():
            self.known.clear()
        if not self.noisy:
            self._remember(keys, programs.errors)

    def _remember(self, keys: list[int], errors: np.ndarray) -> None:
        if len(self.known) < MOST_KNOWN:
            self.known.update(zip(keys, errors.tolist(), strict=True))
            if self._store and perf_counter() - self._stored > STORING:
                self._store()

    def _batches(
        self, problem: Problem, programs: Population, may_spread: bool, shuffles: Shuffles | None = None
    ) -> Generator[Batch, None, None]:
        """Yield slices of the programs with their errors, as each ends."""
        size, each = self.pace.batch, self.pace.each
        for_worker = max(size, min(TASK / each, len(programs) / self.jobs), SENDING * self._packing / each)
        has_workers = self.jobs > 1 or self.workers.scheduler is not None
        is_spread = may_spread and has_workers and len(programs) > for_worker
        size = ceil(for_worker) if is_spread else size
        slices = (slice(start, start + size) for start in range(0, len(programs), size))
        tasks = (partial(_errors_of, batch, problem, programs.take(batch), shuffles) for batch in slices)
        with closing(self.workers.outcomes(tasks) if is_spread else (task() for task in tasks)) as outcomes:
            for batch, errors in outcomes:
                yield batch, errors
                self._count(len(errors))

    def each_run(
        self, task: Callable[..., Any], runs: Iterable[int], arguments: Callable[[int], tuple[Any, ...]]
    ) -> Iterator[tuple[int, Any]]:
        """As `Workers.run`, for a task that takes the run's evaluator after its arguments."""
        workers = self.workers if self.pace.noisy or self.is_brief else Workers(jobs=1)
        workers = replace(workers, progress=workers.progress and self._count is ignore)
        return workers.run("experiments", task, runs, lambda run: (*arguments(run), self.evaluator(run)))

    @contextmanager
    def shown(self, expected: float) -> Iterator[None]:
        """A bar of the calls in the block. A cluster cannot tell of those in its runs, so its bar counts runs."""
        is_shown = self.workers.progress and not (
            self.is_brief or (self.pace.noisy and self.workers.scheduler)
        )
        with counting("experiments", round(expected), is_shown) as self._count:
            yield

    def load(self, folder: Folder, file: str) -> None:
        if not (self.noisy or self.is_brief) and folder.finished(file):
            stored = np.load(io.BytesIO(folder.read(file)))
            self.known.update(zip(stored["keys"].tolist(), stored["errors"].tolist(), strict=True))

    @contextmanager
    def kept_in(self, folder: Folder, file: str) -> Iterator[None]:
        """The known errors are written now and then, and when the block ends, however it does."""

        def store() -> None:
            keys, buffer = np.fromiter(self.known, np.uint64), io.BytesIO()
            in_order = keys.argsort()  # so that the file does not depend on which worker ended first
            np.savez(buffer, keys=keys[in_order], errors=np.fromiter(self.known.values(), float)[in_order])
            folder.write(file, buffer.getvalue())
            self._stored = perf_counter()

        self._store = None if folder.temporary or self.noisy or self.is_brief else store
        try:
            yield
        finally:
            if self._store:
                store()


class _SharingEvaluator(Evaluator):
    """Counts as any evaluator does, so that budgets and verdicts do not depend on what is known already."""

    def __init__(self, calls: ProblemCalls, run: int) -> None:
        super().__init__(calls.instance(run))
        self._calls, self._run_number = calls, run
        self._is_fresh = False

    def is_noisy(self, programs: Population) -> bool:
        self._is_fresh = True
        noisy = super().is_noisy(programs)
        self._is_fresh = False
        self._calls.noisy |= noisy
        return noisy

    def _run(self, programs: Population, shuffles: Shuffles | None) -> np.ndarray:
        if shuffles:
            return self._calls.errors_with_shuffles(self.problem, programs, shuffles)
        return self._calls.errors(self.problem, self._run_number, programs, self._is_fresh)


def _errors_of(batch: slice, problem: Problem, programs: Population, shuffles: Shuffles | None) -> Batch:
    return batch, Evaluator(problem).errors(programs, shuffles)


def _alike(instances: Iterable[Problem]) -> tuple[list[int], float]:
    """For each run, the first whose instance is the same; and the seconds to pack one, infinite if it cannot be."""
    firsts: dict[str, int] = {}
    alike, packing, previous = [], inf, None
    for run, instance in enumerate(instances):
        if instance is not previous:
            begun = perf_counter()
            try:
                content = data_fingerprint([cloudpickle.dumps(instance)])
                packing = min(packing, perf_counter() - begun)
            except Exception:  # whatever a stranger's class raises
                content = str(run)
        alike.append(firsts.setdefault(content, run))
        previous = instance
    return alike, packing
