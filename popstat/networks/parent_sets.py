"""Each node's known parent sets, best first, as bits."""

from typing import NamedTuple

import numpy as np

from evolve.counts import NO_COLUMN
from evolve.counts.vectors import LANES, disjoint_words, trailing_zeros
from evolve.kernel import inline, kernel


class ParentSets(NamedTuple):
    """A set is kept only if it beats its known subsets, so a node's last one is the empty set.

    An entry is an index into `scores` and `bits`. Each node has a stretch of its own, with room to grow.
    """

    starts: np.ndarray  # by node: its best entry; then the end of all room
    ends: np.ndarray  # by node: one past its last entry
    scores: np.ndarray
    bits: np.ndarray  # [word, entry]: a bit for each parent. A search reads ahead, so LANES spare ones follow

    @classmethod
    def empty(cls, scores: np.ndarray, room: int) -> "ParentSets":
        """Only the empty set, with these scores, and room for that many sets a node."""
        sets = cls._unfilled(np.full(len(scores), room), 1)
        sets.scores[sets.starts[:-1]] = scores
        sets.bits[:, sets.starts[:-1]] = 0
        return sets

    @classmethod
    def _unfilled(cls, room: np.ndarray, lengths: np.ndarray | int) -> "ParentSets":
        starts, words = np.append(0, room.cumsum()), (len(room) + 63) // 64
        return cls(
            starts,
            starts[:-1] + lengths,
            np.empty(starts[-1]),
            np.empty((words, starts[-1] + LANES), np.uint64),
        )

    def ranked(self, rank: int) -> np.ndarray:
        """Each node's entry at that place from its best, or its last."""
        return np.minimum(self.starts[:-1] + rank, self.ends - 1)

    def with_room(self, more: np.ndarray) -> "ParentSets":
        """The same sets, where each node has room for `more`."""
        lengths, room = self.ends - self.starts[:-1], np.diff(self.starts)
        roomier = self._unfilled(np.maximum(room, 2 * (lengths + more)), lengths)
        for old, new, length in zip(
            self.starts.tolist(), roomier.starts.tolist(), lengths.tolist(), strict=False
        ):
            roomier.scores[new : new + length] = self.scores[old : old + length]
            roomier.bits[:, new : new + length] = self.bits[:, old : old + length]
        return roomier


@inline
def within(bits: np.ndarray, entry: int, allowed: np.ndarray) -> bool:
    """Whether a parent set lies inside the set `allowed`. Most tables need only one word."""
    word = 0
    while not bits[word, np.uint64(entry)] & ~allowed[word]:
        word += 1
        if word == len(allowed):
            return True
    return False


@inline
def first_within(bits: np.ndarray, entry: int, allowed: np.ndarray) -> int:
    """The best entry, from `entry` on, whose set lies inside `allowed`. The empty set ends every search."""
    while True:
        fitting, word = disjoint_words(bits, 0, entry, ~allowed[0]), 1
        while fitting and word < len(allowed):
            fitting &= disjoint_words(bits, word, entry, ~allowed[word])
            word += 1
        if fitting:
            return entry + trailing_zeros(fitting)
        entry += LANES


@inline
def toggle(bits: np.ndarray, node: int) -> None:
    bits[np.uint64(node >> 6)] ^= np.uint64(1) << np.uint64(node & 63)


@kernel
def members(sets: ParentSets, entries: np.ndarray, width: int) -> np.ndarray:
    """[entry, member], in increasing order after the padding."""
    found = np.empty((len(entries), width), np.int64)
    for row, entry in enumerate(entries):
        place = width
        for node in range(len(sets.ends) - 1, -1, -1):
            if sets.bits[node >> 6, entry] >> np.uint64(node & 63) & np.uint64(1):
                place -= 1
                found[row, place] = node
        for spare in range(place):
            found[row, spare] = NO_COLUMN
    return found


@inline
def insert(sets: ParentSets, node: int, base: np.ndarray, added: np.ndarray, extensions: np.ndarray) -> None:
    """Merge in the set `base` with each of the `added` nodes, best first. `extensions` has their scores by node."""
    starts, ends, scores, bits = sets
    end = ends[node]  # of the old entries that have not moved yet
    ends[node] += len(added)
    for rank in range(len(added) - 1, -1, -1):
        start, score = end, extensions[added[rank]]
        while start > starts[node] and scores[np.uint64(start - 1)] < score:
            scores[np.uint64(start + rank)] = scores[np.uint64(start - 1)]
            bits[0, np.uint64(start + rank)] = bits[0, np.uint64(start - 1)]
            start -= 1
        for word in range(1, len(base)):
            for entry in range(end, start, -1):
                bits[word, np.uint64(entry + rank)] = bits[word, np.uint64(entry - 1)]
        scores[start + rank] = score
        for word in range(len(base)):
            bits[word, start + rank] = base[word]
        toggle(bits[:, start + rank], added[rank])
        end = start
