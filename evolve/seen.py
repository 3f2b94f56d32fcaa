"""The programs that a sampler has already tried, each known by a mark of 64 bits."""

import numpy as np

from evolve.kernel import inline, kernel

ENTRY = np.dtype([("mark", "u8"), ("size", "i8")])  # a free one has the mark 0, which is the empty program's
MOST_KEPT = 5_000_000


class Seen:
    """A hash table of marks, such as `Population.hashes`.

    Args:
        slots: With this many, the memory is fixed, and a mark stays until another needs its slot.
            By default the table grows, and forgets nothing until it has MOST_KEPT marks.
    """

    def __init__(self, slots: int | None = None) -> None:
        self.entries = np.zeros(slots or 1, ENTRY)
        self._keeps_all = slots is None
        self._count = 0

    def admit(self, marks: np.ndarray) -> np.ndarray:
        """Remember the marks. The mask that comes back picks the first copy of each that is new."""
        distinct, firsts = np.unique(marks, return_index=True)
        self._keeps_all &= self._count + len(distinct) <= MOST_KEPT
        if self._keeps_all:
            self._make_room(self._count + len(distinct))
        is_new = np.zeros(len(marks), bool)
        is_new[firsts] = _admit(self.entries, distinct, self._keeps_all)
        self._count += int(is_new.sum())
        return is_new

    def _make_room(self, count: int) -> None:
        if 2 * count > len(self.entries):
            marks = self.entries["mark"]
            self.entries = np.zeros(4 * count, ENTRY)
            _admit(self.entries, marks[marks != 0], True)


@inline
def admit_smaller(entries: np.ndarray, mark: np.uint64, size: int) -> bool:
    """Inside a kernel, on a table of fixed slots: remember a program if it is the smallest of its mark."""
    if has_met(entries, mark, size):
        return False
    entry = entries[_slot(entries, mark, False)]
    entry["mark"] = mark
    entry["size"] = size
    return True


@inline
def has_met(entries: np.ndarray, mark: np.uint64, size: int) -> bool:
    """Whether a table of fixed slots remembers a program of this mark that is no larger."""
    entry = entries[_slot(entries, mark, False)]
    return entry["mark"] == mark and entry["size"] <= size


@kernel
def _admit(entries: np.ndarray, marks: np.ndarray, keeps_all: bool) -> np.ndarray:
    """All are looked up before any is written, so that one mark cannot push out another of its batch."""
    is_new = np.empty(len(marks), np.bool_)
    for index, mark in enumerate(marks):
        is_new[index] = entries[_slot(entries, mark, keeps_all)]["mark"] != mark
    for mark in marks:
        entries[_slot(entries, mark, keeps_all)]["mark"] = mark
    return is_new


@inline
def _slot(entries: np.ndarray, mark: np.uint64, keeps_all: bool) -> np.uint64:
    slot = mark % np.uint64(len(entries))
    while keeps_all and entries[slot]["mark"] != mark and entries[slot]["mark"] != 0:
        slot = (slot + np.uint64(1)) % np.uint64(len(entries))
    return slot
