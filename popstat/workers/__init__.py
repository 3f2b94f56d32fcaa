"""Runs tasks here, in worker processes or on a Dask cluster, behind a progress bar."""

import os
import signal
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import repeat
from typing import Any, TypeVar

import joblib
import psutil

from evolve import Problem
from evolve.compiling_notice import share_notice
from evolve.errors import InputError, check_count
from evolve.memory import processes_that_fit
from popstat.collector import collect_seldom
from popstat.workers.counting import progress_bar
from popstat.workers.pickling import portable

Key = TypeVar("Key")
Result = TypeVar("Result")

_GLANCE = 1.0  # seconds between looks at how many workers a cluster has
_TASKS_AHEAD = 10  # for each job
_KILLED = "a worker process was killed, perhaps for lack of memory; try fewer jobs"


@dataclass(frozen=True)
class Workers:
    """Where tasks run. It has no effect on their results."""

    jobs: int | None = None  # None: every core, or every thread that the cluster has at the time
    scheduler: str | None = None  # the address of a Dask scheduler
    progress: bool = False
    task_bytes: float = 0  # the memory that a task needs; fewer jobs run if the machine has too little

    def __post_init__(self) -> None:
        if self.jobs is not None:
            check_count("jobs", self.jobs, 1)

    @property
    def local_jobs(self) -> int:
        """How many tasks run at once on this machine."""
        return min(self.jobs or joblib.cpu_count(), processes_that_fit(self.task_bytes))

    @property
    def most_unstored(self) -> int:
        """How many tasks may end while the parent is busy. Their results wait in memory, and Ctrl-C loses them."""
        return _TASKS_AHEAD * self.local_jobs

    def start(self, module: str) -> None:
        """Have the workers start and import a module now, while this process prepares their tasks."""
        if self.scheduler is None and self.local_jobs > 1:
            threading.Thread(target=self._import_in_each, args=(module,), daemon=True).start()

    def _import_in_each(self, module: str) -> None:
        with suppress(Exception):  # the real tasks will report it
            list(self.outcomes(repeat(partial(_import, module), self.local_jobs)))

    def at_once(self) -> int:
        """How many tasks run at once, here or on the cluster as it is now."""
        if self.scheduler is None:
            return self.local_jobs
        with _dask().Client(self.scheduler) as client:
            return self.jobs or max(sum(client.nthreads().values()), 1)

    def suited_to(self, *problems: Problem | None) -> "Workers":
        """A user's `map` cannot be sent to a worker, so the tasks of a problem that has one run here."""
        has_map = any(problem and problem.has_map for problem in problems)
        return replace(self, jobs=1, scheduler=None) if has_map else self

    def run(
        self,
        label: str,
        task: Callable[..., Result],
        keys: Iterable[Key],
        arguments: Callable[[Key], tuple[Any, ...]],
        meanwhile: Callable[[], object] = lambda: None,
    ) -> Iterator[tuple[Key, Result]]:
        """Yield `(key, task(*arguments(key)))` as each one ends. Arguments are made just before use.

        `meanwhile` is called once, while the last `most_unstored` tasks are under way. It keeps the caller from
        storing those that end.
        """
        keys = list(keys)
        if not keys:
            meanwhile()
            return
        calls = (partial(_keyed, key, task, *arguments(key)) for key in keys)
        outcomes = (replace(self, jobs=1) if len(keys) == 1 else self).outcomes(calls)
        with progress_bar(self.progress) as bar, closing(outcomes):
            step = bar.add_task(label, total=len(keys))
            for done, outcome in enumerate(outcomes, 1):
                yield outcome
                bar.advance(step)
                if done == max(len(keys) - self.most_unstored, 1):
                    meanwhile()

    def outcomes(self, calls: Iterator[Callable[[], Result]]) -> Generator[Result, None, None]:
        """What the calls give, as each one ends, without a bar."""
        if self.scheduler is None:
            return _on_this_machine(calls, self.local_jobs)
        return _on_a_cluster(map(portable, calls), self.jobs, self.scheduler)


def _on_this_machine(calls: Iterator[Callable[[], Result]], jobs: int) -> Generator[Result, None, None]:
    share_notice()
    parallel = joblib.Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=1,
        mmap_mode="c",  # large arrays are shared, and a user's fitness may still write to its own
        initializer=_start_worker,
        initargs=(os.getpid(),),
    )
    outcomes = parallel(joblib.delayed(call)() for call in (calls if jobs == 1 else map(portable, calls)))
    try:
        for outcome in outcomes:  # noqa: UP028 (`yield from` would close it, with a warning)
            yield outcome
    except BrokenProcessPool:
        raise OSError(_KILLED) from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib's advice on tasks that are cut short
            outcomes.close()


def _on_a_cluster(
    calls: Iterator[Callable[[], Result]], jobs: int | None, scheduler: str
) -> Generator[Result, None, None]:
    """Every task goes to the scheduler, where it waits for a worker however long a queue takes to give one."""
    distributed = _dask()
    with distributed.Client(scheduler) as client:
        if not client.nthreads():
            warnings.warn(f"{scheduler} has no workers yet; waiting for the first", stacklevel=3)
        under_way: set[Any] = set()
        while True:
            room = jobs or sum(client.nthreads().values()) + 1
            while len(under_way) < room and (call := next(calls, None)):
                with warnings.catch_warnings():
                    warnings.filterwarnings(
                        "ignore", "Sending large graph"
                    )  # tasks carry their data by design
                    under_way.add(client.submit(call, key=f"popstat-{uuid.uuid4().hex}"))
            if not under_way:
                return
            with suppress(TimeoutError, CancelledError):
                distributed.wait(under_way, _GLANCE, "FIRST_COMPLETED")
            for future in [future for future in under_way if future.done()]:
                under_way.remove(future)
                try:
                    yield future.result()
                except distributed.KilledWorker:
                    raise OSError(_KILLED) from None
                except CancelledError:
                    raise OSError(f"the scheduler {scheduler} is gone; finished runs are kept") from None


def _dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError('a scheduler needs Dask: pip install ".[dask]"') from None
    return distributed


def _keyed(key: Key, task: Callable[..., Result], *arguments: Any) -> tuple[Key, Result]:
    return key, task(*arguments)


def _import(module: str) -> None:
    import_module(module)


def _start_worker(parent: int) -> None:
    collect_seldom()
    _end_with_parent(parent)


def _end_with_parent(pid: int) -> None:
    """Ctrl-C is the parent's to handle. One that is killed outright cannot stop its workers, so they watch."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):  # not os.getppid(), which outlives the parent on Windows
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
