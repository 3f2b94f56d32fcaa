"""The programs that a sampler has already tried, each known by its hash."""

import numpy as np

from evolve.kernel import inline, kernel

ENTRY = np.dtype([("hash", "u8"), ("size", "i8")])  # a free one has the hash 0, which is the empty program's
MOST_KEPT = 5_000_000


class Seen:
    """A set of programs' hashes, such as `Population.hashes`.

    Args:
        slots: With this many, the memory is fixed, and a hash stays until another needs its slot.
            By default the table grows, and forgets nothing until it has MOST_KEPT hashes.
    """

    def __init__(self, slots: int | None = None) -> None:
        self.entries = np.zeros(slots or 1, ENTRY)
        self._keeps_all = slots is None
        self._count = 0

    def admit(self, hashes: np.ndarray) -> np.ndarray:
        """Remember the hashes. The mask that comes back picks the first copy of each that is new."""
        distinct, firsts = np.unique(hashes, return_index=True)
        self._keeps_all &= self._count + len(distinct) <= MOST_KEPT
        if self._keeps_all:
            self._make_room(self._count + len(distinct))
        is_new = np.zeros(len(hashes), bool)
        is_new[firsts] = _admit(self.entries, distinct, self._keeps_all)
        self._count += int(is_new.sum())
        return is_new

    def admit_first(self, hashes: np.ndarray, count: int) -> np.ndarray:
        """In a table of fixed slots: a mask of the first `count` new hashes. Only those are remembered."""
        return _admit_first(self.entries, hashes, count)

    def _make_room(self, count: int) -> None:
        if 2 * count > len(self.entries):
            hashes = self.entries["hash"]
            self.entries = np.zeros(4 * count, ENTRY)
            _admit(self.entries, hashes[hashes != 0], True)


@inline
def admit_smaller(entries: np.ndarray, value: np.uint64, size: int) -> bool:
    """Inside a kernel, on a table of fixed slots: remember a program if it is the smallest of its hash."""
    if has_met(entries, value, size):
        return False
    entry = entries[_slot(entries, value, False)]
    entry["hash"] = value
    entry["size"] = size
    return True


@inline
def has_met(entries: np.ndarray, value: np.uint64, size: int) -> bool:
    """Whether a table of fixed slots remembers a program of this hash that is no larger."""
    entry = entries[_slot(entries, value, False)]
    return entry["hash"] == value and entry["size"] <= size


@kernel
def _admit(entries: np.ndarray, hashes: np.ndarray, keeps_all: bool) -> np.ndarray:
    """All are looked up before any is written, so that one hash cannot push out another of its batch."""
    is_new = np.empty(len(hashes), np.bool_)
    for index, value in enumerate(hashes):
        is_new[index] = entries[_slot(entries, value, keeps_all)]["hash"] != value
    for value in hashes:
        entries[_slot(entries, value, keeps_all)]["hash"] = value
    return is_new


@kernel
def _admit_first(entries: np.ndarray, hashes: np.ndarray, count: int) -> np.ndarray:
    admitted = np.zeros(len(hashes), np.bool_)
    for index, value in enumerate(hashes):
        admitted[index] = count > 0 and admit_smaller(entries, value, 0)
        count -= admitted[index]
    return admitted


@inline
def _slot(entries: np.ndarray, value: np.uint64, keeps_all: bool) -> np.uint64:
    slot = value % np.uint64(len(entries))
    while keeps_all and entries[slot]["hash"] != value and entries[slot]["hash"] != 0:
        slot = (slot + np.uint64(1)) % np.uint64(len(entries))
    return slot
