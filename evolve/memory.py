"""Work that this machine cannot hold is refused before it starts."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from evolve.errors import InputError, check_count

MAX_POPULATION = 2_000_000
MAX_NODES = 500_000_000  # in one generation
PROGRAM_BYTES = 2000  # what a sampler needs for each program of a usual size
_NODE_BYTES = 6  # and for each node that it keeps room for
_PROCESS_BYTES = 400_000_000  # for Python and the libraries
_MAPPED_BYTES = 500_000_000  # more, which they never touch, but which count against `ulimit -v`
_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def check_population(population: int, least: int = 1, nodes: float = 1) -> None:
    """Refuse a generation that would not fit in memory, given the `nodes` that each program needs room for."""
    check_count("population", population, least, min(MAX_POPULATION, int(MAX_NODES // nodes)))
    check_memory(f"a population of {population:,}", (PROGRAM_BYTES + _NODE_BYTES * nodes) * int(population))


def check_memory(work: str, needed: float) -> None:
    """`needed` is in bytes, beyond those of an idle process."""
    needed, room = needed + _PROCESS_BYTES, _room()
    if needed > room:
        raise InputError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory, past the limit of {room / 1e9:.1f} GB on this machine"
        )


def processes_that_fit(needed: float) -> int:
    """How many workers this machine holds, if each needs that many bytes and so does their parent."""
    return max(int(_shared_room() // (needed + _PROCESS_BYTES)) - 1, 1)


def _room() -> int:
    """The most that this process can have."""
    room = _shared_room()
    if psutil.LINUX and (cap := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        return min(room, cap - _MAPPED_BYTES)
    return room


def _shared_room() -> int:
    """The most that this process and its workers can have together."""
    limits = [psutil.virtual_memory().total]
    for file in _cgroup_limit_files():
        with suppress(OSError, ValueError):  # a group without a limit has no such file, or `max` in it
            limits.append(int(file.read_text()))
    return min(limits)


def _cgroup_limit_files() -> Iterator[Path]:
    """Where Linux may state the limit of a container or a cluster's job.

    The groups above this process's own count too. SLURM limits a job and not its tasks, and a container sees
    its own group as the root.
    """
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents):
            if not controllers:  # version 2
                yield _CGROUPS / group / "memory.max"
            elif "memory" in controllers.split(","):
                yield _CGROUPS / controllers / group / "memory.limit_in_bytes"
