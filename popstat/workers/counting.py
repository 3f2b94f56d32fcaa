"""A progress bar that any process on this machine can move."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Count = Callable[[int], None]

_SLOTS = 4096  # a process adds to the one that its id picks, so none needs a lock
_GLANCE = 0.05  # seconds between looks at them


def progress_bar(is_shown: bool) -> Progress:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=Console(stderr=True), disable=not is_shown, speed_estimate_period=3600)


def ignore(_: int) -> None:
    """Counts for no bar."""


@contextmanager
def counting(label: str, expected: int, is_shown: bool) -> Iterator[Count]:
    """A function that moves a bar, also when it is sent to a worker. The total is an estimate until the end."""
    if not is_shown:
        yield ignore
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as place, progress_bar(True) as bar:
        path = Path(place, "counts")
        counts = np.memmap(path, np.int64, "w+", shape=_SLOTS)
        step, has_ended = bar.add_task(label, total=expected), threading.Event()

        def follow() -> None:
            while not has_ended.wait(_GLANCE):
                done = int(counts.sum())
                bar.update(step, completed=done, total=max(expected, done + 1))

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield partial(_add, path)
        finally:
            has_ended.set()
            follower.join()
        bar.update(step, completed=int(counts.sum()), total=int(counts.sum()))


def _add(path: Path, count: int) -> None:
    np.memmap(path, np.int64, "r+")[os.getpid() % _SLOTS] += count
