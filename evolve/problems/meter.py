"""What a run has spent: evaluations, runs on a probe, and CPU time."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from operator import sub
from typing import ClassVar

import numpy as np

_RUNNING: ContextVar["Meter | None"] = ContextVar("meter", default=None)


class Meter:
    """Counts the evaluations and the CPU time of one run. Searches that are given the same meter share one budget.

    Attributes:
        programs: How many programs were evaluated on all the training cases.
        probed: The cost, in evaluations, of running programs on a few inputs only (see `Problem.probe`).
        drawn: In a typed language, how many programs the sampler drew.
        repaired: How many of those broke the types, and were repaired.
        seconds: The CPU time of the run's own thread, and of the threads and subprocesses that it waited for.
            It leaves out what numba spent compiling or loading, which only a first run would pay.
    """

    def __init__(self) -> None:
        self.programs = 0
        self.probed = Fraction(0)
        self.drawn = self.repaired = 0
        self.seconds = 0.0

    @property
    def repaired_share(self) -> float:
        return self.repaired / max(self.drawn, 1)

    @property
    def probe_evaluations(self) -> int:
        return math.ceil(self.probed)

    @property
    def evaluations(self) -> int:
        """The evaluations spent, including the fractions that running programs on a probe cost."""
        return self.programs + self.probe_evaluations

    @contextmanager
    def running(self) -> Iterator[None]:
        """A context manager that charges this meter for the CPU time and the use of probes inside it."""
        from evolve.compiler import CompilingTime  # numba is slow to import

        token = _RUNNING.set(self)
        compiling = CompilingTime()
        stopwatch = _Stopwatch()
        try:
            with compiling.counted():
                yield
        finally:
            self.seconds += stopwatch.stop() - compiling.seconds
            _RUNNING.reset(token)


def charge(evaluations: Fraction) -> None:
    """Add work on a probe to the meter that is running. Outside a search there is none."""
    if meter := _RUNNING.get():
        meter.probed += evaluations


def count_repairs(is_repaired: np.ndarray) -> None:
    """Tell the meter that is running which of a sampler's new programs broke the types."""
    if meter := _RUNNING.get():
        meter.drawn += len(is_repaired)
        meter.repaired += int(is_repaired.sum())


class _Stopwatch:
    """The CPU time of this thread, and of the threads and subprocesses that it waits for, such as a simulator.

    The system does not say who started those. So they count for no longer than this thread was waiting, which
    leaves out a pool's idle workers when they exit. Threads do not count if another run may be among them.
    """

    _running: ClassVar[set["_Stopwatch"]] = set()

    def __init__(self) -> None:
        self._is_alone = not self._running
        for other in tuple(self._running):
            other._is_alone = False
        self._running.add(self)
        self._start = _clocks()

    def stop(self) -> float:
        self._running.remove(self)
        own, process, subprocesses, wall = map(sub, _clocks(), self._start)
        others = subprocesses + (process - own if self._is_alone else 0)
        return own + max(min(others, wall - own), 0)


def _clocks() -> tuple[float, ...]:
    times = os.times()
    return (
        time.thread_time(),
        time.process_time(),
        times.children_user + times.children_system,
        time.perf_counter(),
    )
