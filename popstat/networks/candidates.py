"""The parent sets that a search knows. They grow on demand, around the networks that it visits."""

import numpy as np

from evolve.counts import NO_COLUMN
from evolve.counts.numbering import HashNumbering, is_known, number
from evolve.kernel import inline, kernel
from popstat.networks.bases import BaseFamilies, Columns, column_hashes, set_hash
from popstat.networks.families import FamilyScores
from popstat.networks.parent_sets import ParentSets, first_within, insert, members, toggle

# Only so many extensions of a base are kept, so that a node's list does not grow with the number of nodes.
BEST_SINGLES, BEST_EXTENSIONS = 64, 32
_USUAL_BASES = 48  # that a node has room for at first
_NODE_BITS = 0xFFFF  # a key's lowest bits hold its node, so no two keys tie
_NOISE = 1e-7  # smaller gains are rounding


class CandidateParents:
    """The parent sets scored so far for each node, from which an order picks."""

    def __init__(self, families: FamilyScores, max_parents: int, breadth: float) -> None:
        """`breadth` is the share of BEST_EXTENSIONS to keep."""
        n = len(families.allowed)
        self.families = families
        self.max_parents = min(max_parents, n - 1)
        self.network = np.full((n, self.max_parents), NO_COLUMN)  # the one last explored
        self._kept = round(BEST_EXTENSIONS * breadth)
        self.sets = ParentSets.empty(families.alone(), BEST_SINGLES + _USUAL_BASES * self._kept)
        self._hashes = column_hashes(n)
        self._expanded = HashNumbering.empty(_USUAL_BASES * n)  # of the bases' hashes
        self._takes_parents = np.flatnonzero(families.allowed.any(axis=1) & (self.max_parents > 0))
        # [node, x]: what a set with x must beat. That is the score with x alone, or infinity if x is barred.
        self._floors = np.where(families.allowed, -np.inf, np.inf)
        if len(self._takes_parents):
            bases = BaseFamilies(self._takes_parents, self.network[self._takes_parents, 1:].copy())
            singles = self._expand(bases, BEST_SINGLES)
            self._floors[bases.children] = np.maximum(self._floors[bases.children], singles)

    def parents(self) -> list[Columns]:
        """The parent set of each node in the network last explored."""
        return [tuple(node for node in padded if node != NO_COLUMN) for padded in self.network.tolist()]

    def explore(self, entries: np.ndarray) -> bool:
        """Score the families one added or exchanged parent away from a network. False if all were known."""
        self.network = members(self.sets, entries, self.max_parents)
        bases = BaseFamilies(*_new_bases(self.network, self._takes_parents, self._hashes, self._expanded))
        if not len(bases.children):
            return False
        self._expand(bases, self._kept)
        free = self.families.free_bases(bases)
        if len(free.children):
            self._expand(free, self._kept)
        return True

    def explore_leaders(self, count: int) -> None:
        """Explore around each node's `count` best sets, until those no longer change."""
        while any(self.explore(self.sets.ranked(rank)) for rank in range(count)):
            pass

    def _expand(self, bases: BaseFamilies, most: int) -> np.ndarray:
        """Returns the bases' extensions."""
        extensions, done = self.families.extensions(bases), 0
        self._expanded = self._expanded.with_room(len(extensions))
        while True:
            done = _admit(
                self.sets, bases, extensions, self._floors, self._hashes, self._expanded, most, done
            )
            if done == len(extensions):
                return extensions
            self.sets = self.sets.with_room(
                most * np.bincount(bases.children[done:], minlength=len(self._floors))
            )


@inline
def _base_hash(hashes: np.ndarray, child: int, parents: np.ndarray) -> int:
    return set_hash(hashes, parents) - hashes[child]


@kernel
def _new_bases(
    network: np.ndarray, nodes: np.ndarray, hashes: np.ndarray, expanded: HashNumbering
) -> tuple[np.ndarray, np.ndarray]:
    """Leaving out a parent makes room for an exchange, and leaving out the padding for an addition."""
    width = network.shape[1]
    children = np.empty(network.size, np.int64)
    parents = np.empty((network.size, max(width - 1, 0)), np.int64)
    count = 0
    for node in nodes:
        for left_out in range(width):
            if left_out and network[node, left_out] == NO_COLUMN:  # the same as the first padding
                continue
            children[count] = node
            for member in range(width - 1):
                parents[count, member] = network[node, member + (member >= left_out)]
            count += not is_known(expanded, _base_hash(hashes, node, parents[count]))
    return children[:count], parents[:count]


@kernel
def _admit(
    sets: ParentSets,
    bases: BaseFamilies,
    extensions: np.ndarray,
    floors: np.ndarray,
    hashes: np.ndarray,
    expanded: HashNumbering,
    most: int,
    start: int,
) -> int:
    """Insert the best of each base's `extensions`, and return the base at which a node's room ran out."""
    family = np.empty(len(sets.bits), np.uint64)
    keys, ranked = np.empty(len(floors), np.int64), np.empty(len(floors), np.uint32)
    for base in range(start, len(extensions)):
        child, scores = bases.children[base], extensions[base]
        hashed = _base_hash(hashes, child, bases.parents[base])
        if is_known(expanded, hashed):
            continue
        if sets.ends[child] + most > sets.starts[child + 1]:
            return base
        number(expanded, hashed)
        for word in range(len(family)):
            family[word] = 0
        for parent in bases.parents[base]:
            if parent != NO_COLUMN:
                toggle(family, parent)
                scores[parent] = -np.inf
        best = sets.starts[child]
        least = sets.scores[first_within(sets.bits, best, family)]
        count = 0  # of those that no known subset beats, which move to the front
        for x in ranked[: min(_rank(scores, floors[child], least, keys, ranked), most)]:
            toggle(family, x)
            ranked[count] = x
            count += scores[x] > sets.scores[first_within(sets.bits, best, family)] + _NOISE
            toggle(family, x)
        insert(sets, child, family, ranked[:count], scores)
    return len(extensions)


@inline
def _rank(scores: np.ndarray, floors: np.ndarray, least: float, keys: np.ndarray, ranked: np.ndarray) -> int:
    """Fill `ranked` with those that beat `least` and their floors, best first. Returns how many there are.

    A place is the number of greater keys, which vector units count faster than any sort would run.
    """
    count = 0
    for x, score in enumerate(scores):
        gain = np.float64(score - least).view(np.int64)  # positive floats sort as their bits do
        keys[np.uint64(count)] = gain & ~_NODE_BITS | x
        count += score > max(least, floors[x]) + _NOISE
    for key in keys[:count]:
        place = 0
        for other in range(count):
            place += keys[other] > key
        ranked[place] = key & _NODE_BITS
    return count
