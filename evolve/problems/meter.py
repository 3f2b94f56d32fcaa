"""What a run has spent: evaluations, runs on a probe, and CPU time."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from typing import NamedTuple

from numba.core import event

_RUNNING: ContextVar["Meter | None"] = ContextVar("meter", default=None)


class Meter:
    """The costs of one run. Give the same meter to several searches, and they share one budget.

    Attributes:
        programs: How many programs were evaluated on all the training cases.
        probed: The runs on probes, each counted as its share of an evaluation.
        seconds: The CPU time of the run's own thread, and of the subprocesses that it waited for. It leaves out
            what numba spent compiling or loading, which only a first run would pay.
    """

    def __init__(self) -> None:
        self.programs = 0
        self.probed = Fraction(0)
        self.seconds = 0.0

    @property
    def probe_evaluations(self) -> int:
        return math.ceil(self.probed)

    @property
    def evaluations(self) -> int:
        """All the work that ran a program on training inputs."""
        return self.programs + self.probe_evaluations

    @contextmanager
    def running(self) -> Iterator[None]:
        """Charge this meter for the time that the block takes, and for its runs on any probe."""
        token = _RUNNING.set(self)
        compiling = _Compiling()
        start = _Clocks.now()
        try:
            with event.install_listener("numba:compiler_lock", compiling):
                yield
        finally:
            self.seconds += _cpu_time_since(start) - compiling.seconds
            _RUNNING.reset(token)


def charge(evaluations: Fraction) -> None:
    """Add work on a probe to the meter that is running. Outside a search there is none."""
    if meter := _RUNNING.get():
        meter.probed += evaluations


class _Clocks(NamedTuple):
    thread: float  # not the process's time, which runs in other threads add to
    subprocesses: float  # that have finished
    wall: float

    @classmethod
    def now(cls) -> "_Clocks":
        times = os.times()
        return cls(time.thread_time(), times.children_user + times.children_system, time.perf_counter())


def _cpu_time_since(start: _Clocks) -> float:
    """This thread's CPU time, and that of the subprocesses that it waited for, such as a problem's simulator.

    The system adds up all the subprocesses that finish, even a pool's idle workers with their whole past.
    So they count for no longer than this thread was waiting.
    """
    end = _Clocks.now()
    own = end.thread - start.thread
    waiting = max(end.wall - start.wall - own, 0)
    return own + min(end.subprocesses - start.subprocesses, waiting)


class _Compiling(event.Listener):
    """This thread's CPU time under numba's compiler lock, which is taken again while it is held."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._thread = threading.get_ident()  # numba tells every listener about every thread
        self._starts: list[float] = []

    def on_start(self, event: object) -> None:
        if threading.get_ident() == self._thread:
            self._starts.append(time.thread_time())

    def on_end(self, event: object) -> None:
        if threading.get_ident() == self._thread and self._starts:
            start = self._starts.pop()
            if not self._starts:
                self.seconds += time.thread_time() - start
