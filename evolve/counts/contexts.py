"""The chance of an outcome given a context, as counts with back-off. OFGP and the prior both rest on it.

    P(outcome | context) = (count + smoothing * P(outcome | shorter context)) / (total + smoothing)

A context is shortened from its end, and the last resort is uniform. Observations have weights, so those
of a prior and those of a population can stand in one table.
"""

from typing import NamedTuple

import numpy as np

from evolve.counts.numbering import HashNumbering, is_known, number
from evolve.kernel import inline, kernel
from evolve.programs.index import NONE

NO_CEILING = np.iinfo(np.int16).max
_MULTIPLIER = 0x1E3779B97F4A7C15  # of the rolling hash of a context's values


class ContextTrie(NamedTuple):
    """A number, or cell, for every start of a context that was seen. Cell 0 is the empty context."""

    columns: np.ndarray  # where the context's values stand in a node's row of relatives
    shortest: int  # no shorter start has counts
    cells: HashNumbering  # by the hash of a start
    ceilings: np.ndarray  # by cell: a value seen next, which any greater one counts as; or NO_CEILING


class ContextCounts(NamedTuple):
    """Weighted observations, each listed under every start of its context."""

    trie: ContextTrie
    outcomes: np.ndarray  # by observation
    weights: np.ndarray  # by observation
    cells: np.ndarray  # [observation, length of the start - shortest]
    shorter: np.ndarray  # by cell: the cell that it backs off to, or NONE
    smoothing: np.ndarray  # by cell
    starts: np.ndarray  # the observations of cell c are listed[starts[c]:starts[c + 1]]
    listed: np.ndarray
    weight_before: np.ndarray  # the running total of the weights in `listed`, from 0

    @classmethod
    def of(
        cls,
        columns: np.ndarray,
        contexts: np.ndarray,
        outcomes: np.ndarray,
        weights: np.ndarray,
        smoothing: float,
        shortest: int = 0,
    ) -> "ContextCounts":
        """`contexts[observation]` has a value, from NONE up, for each of the `columns`."""
        cells = np.zeros((len(contexts), len(columns) + 1 - shortest), np.int32)
        numbering = HashNumbering.empty(cells.size + 1)
        shorter = _assign_cells(np.ascontiguousarray(contexts, np.int16), shortest, numbering, cells)
        trie = ContextTrie(columns, shortest, numbering, np.full(len(shorter), NO_CEILING, np.int16))
        smoothings = np.full(len(shorter), float(smoothing))
        ends = np.bincount(cells.ravel(), minlength=len(shorter) + 1).cumsum()
        starts, listed, listed_weights = _list_by_cell(cells, weights, ends)
        return cls(
            trie, outcomes, weights, cells, shorter, smoothings, starts, listed, listed_weights.cumsum()
        )

    def chances(self, kinds: np.ndarray) -> np.ndarray:
        """[cell, outcome]. Each outcome has a kind, and the chances of each kind sum to 1."""
        is_of_kind = np.equal.outer(kinds, np.unique(kinds))
        counts = np.zeros((len(self.shorter), len(kinds)))
        np.add.at(counts, (self.cells, self.outcomes[:, None]), self.weights[:, None])
        totals = counts @ is_of_kind @ is_of_kind.T
        # The further row stays uniform, and is the one that NONE leads to.
        chances = np.tile(1 / np.bincount(kinds)[kinds], (len(counts) + 1, 1))
        for cells in map(np.unique, self.cells.T):
            smoothing = self.smoothing[cells, None]
            pseudo_counts = smoothing * chances[self.shorter[cells]]
            chances[cells] = (counts[cells] + pseudo_counts) / (totals[cells] + smoothing)
        return chances[:-1]


@inline
def find_cell(trie: ContextTrie, row: np.ndarray) -> int:
    """The cell of the longest start of a node's context that was seen."""
    cell = hashed = 0
    for level in range(trie.shortest - 1):
        hashed = _extended(hashed, row[np.uint64(trie.columns[level])])
    for column in trie.columns[max(trie.shortest - 1, 0) :]:
        shorter, hashed = hashed, _extended(hashed, row[column])
        if not is_known(trie.cells, hashed):
            if row[column] <= trie.ceilings[cell]:
                break
            hashed = _extended(shorter, trie.ceilings[cell])
        cell = number(trie.cells, hashed)
    return cell


@inline
def draw_observation(counts: ContextCounts, row: np.ndarray, chance: float) -> int:
    """One that was made in a node's context or, on backing off, in less of it. NONE is the last resort.

    Its outcome has the model's chances, at a cost that does not grow with the number of outcomes.
    `chance` is uniform in [0, 1). What a context leaves of it is uniform again, and serves the shorter one.
    """
    cell = find_cell(counts.trie, row)
    while cell != NONE:
        start, stop = counts.starts[cell], counts.starts[cell + 1]
        total = counts.weight_before[stop] - counts.weight_before[start]
        if total:
            pick = chance * (total + counts.smoothing[cell])
            if pick < total:
                return counts.listed[_place_of(pick, counts.weight_before, start, stop)]
            chance = (pick - total) / counts.smoothing[cell]
        cell = counts.shorter[cell]
    return NONE


@inline
def _place_of(pick: float, weight_before: np.ndarray, start: int, stop: int) -> int:
    """Where the weights from `start` on first exceed `pick`. If they are all 1, the first guess is right."""
    place = min(start + int(pick), stop - 1)
    while weight_before[place] - weight_before[start] > pick:
        place -= 1
    while weight_before[place + 1] - weight_before[start] <= pick:
        place += 1
    return place


@inline
def _extended(hashed: int, value: int) -> int:
    return hashed * _MULTIPLIER + value + 2


@kernel
def _assign_cells(
    contexts: np.ndarray, shortest: int, numbering: HashNumbering, cells: np.ndarray
) -> np.ndarray:
    """Fill in `numbering` and `cells`. Returns the cell that each backs off to."""
    shorter = np.empty(cells.size + 1, np.int32)
    shorter[number(numbering, 0)] = NONE
    for observation in range(len(contexts)):
        cell = hashed = 0
        for level in range(contexts.shape[1]):
            hashed = _extended(hashed, contexts[observation, level])
            if level + 1 >= shortest:
                longer = number(numbering, hashed)
                shorter[longer] = cell
                cell = cells[observation, level + 1 - shortest] = longer
    return shorter[: numbering.used[0]]


@kernel
def _list_by_cell(
    cells: np.ndarray, weights: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A counting sort, which fills each cell's list from its end. So `ends` become the starts."""
    starts = ends
    listed, listed_weights = np.empty(cells.size, np.int32), np.zeros(cells.size + 1)
    for observation in range(len(cells)):
        for cell in cells[observation]:
            starts[cell] -= 1
            listed[starts[cell]] = observation
            listed_weights[starts[cell] + 1] = weights[observation]
    return starts, listed, listed_weights
