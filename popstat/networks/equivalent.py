"""Scores that have one term for each set of columns: a family's, less its parents'. Each set is counted once."""

from abc import abstractmethod
from math import lgamma, log

import numpy as np

from evolve.counts import NO_COLUMN, Counts
from evolve.counts.numbering import HashNumbering, is_known, number
from evolve.counts.term_table import with_room
from evolve.kernel import kernel
from evolve.scores import LIKELIHOOD
from popstat.networks.bases import BaseFamilies, column_hashes, set_hash
from popstat.networks.families import FamilyScores


class _EquivalentScores(FamilyScores):
    """Scores that are equal for networks with the same independences."""

    def __init__(self, counts: Counts) -> None:
        super().__init__(counts)
        self._hashes = column_hashes(counts.n_columns)
        self._states = np.append(counts.n_states, 1.0)  # NO_COLUMN has one
        self._counted = HashNumbering.empty(1024)  # of the sets' hashes
        # [set's number, x]: for every x outside a set, the term of the set with x
        self._terms = np.empty((1024, counts.n_columns))
        self.extensions(BaseFamilies.of([NO_COLUMN], [()]))  # the empty set gets the number 0

    @abstractmethod
    def _term_rows(self, cells: np.ndarray) -> np.ndarray:
        """Rows of the term table, by [set, level, x], for sets that have `cells[set, level, 0]` cells."""

    def _penalised(self, terms: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return terms

    def extensions(self, bases: BaseFamilies) -> np.ndarray:
        self._counted = self._counted.with_room(2 * len(bases.children))
        numbers, sets, cells, counted = _passes(*bases, self._hashes, self._states, self._counted)
        if len(sets):
            terms = self.counts.nested_terms(sets, counted[:, 1] >= 0, self._term_rows(cells))
            self._terms = with_room(self._terms, self._counted.used[0] + 1)
            self._terms[counted] = self._penalised(terms, cells)  # the spare last row takes those of -1
        return self._terms.take(numbers[0], axis=0) - self._terms.take(numbers[1], axis=0)

    def free_bases(self, bases: BaseFamilies) -> BaseFamilies:
        return BaseFamilies(*_counted_exchanges(*bases, self._hashes, self._counted))


class BDeu(_EquivalentScores):
    """The Bayesian Dirichlet score that spreads `ess` pseudo-counts evenly over a family's cells."""

    def __init__(self, counts: Counts, ess: float) -> None:
        self.ess = ess
        self._sizes, self._size_of = np.unique(counts.n_states, return_inverse=True)
        super().__init__(counts)

    def _term_rows(self, cells: np.ndarray) -> np.ndarray:
        return self.counts.term_table.rows(self.ess / (cells * self._sizes)).take(self._size_of, axis=2)

    def alone(self) -> np.ndarray:
        return self._terms[0] - (lgamma(self.ess + self.counts.n_rows) - lgamma(self.ess))


class BIC(_EquivalentScores):
    """The log-likelihood, less half the logarithm of the number of rows for each parameter."""

    def _term_rows(self, cells: np.ndarray) -> np.ndarray:
        return self.counts.term_table.rows(np.full(cells.shape, LIKELIHOOD)).repeat(
            self.counts.n_columns, axis=2
        )

    def _penalised(self, terms: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return terms - log(self.counts.n_rows or 1) / 2 * cells * self.counts.n_states

    def alone(self) -> np.ndarray:
        return self._terms[0] - log(self.counts.n_rows or 1) * (self.counts.n_rows - 0.5)


@kernel
def _passes(
    children: np.ndarray, parents: np.ndarray, hashes: np.ndarray, states: np.ndarray, known: HashNumbering
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Number each base's two sets, and list the passes that count the new ones.

    A pass counts a family, and at its second level the parents if they are new too. Or it counts only those.

    Returns:
        The numbers of the families and of the parents; then by pass its set, and for each of its levels the
        cells and the number (or -1).
    """
    count, width = parents.shape
    numbers = np.empty((2, count), np.int64)
    sets = np.empty((count, width + 1), np.int64)
    cells = np.empty((count, 2, 1))
    counted = np.empty((count, 2), np.int64)
    passes = 0
    for base, child in enumerate(children):
        parent_hash, first_new = set_hash(hashes, parents[base]), known.used[0]
        family = numbers[0, base] = number(known, parent_hash + hashes[child])
        others = numbers[1, base] = number(known, parent_hash)
        if max(family, others) < first_new:
            continue
        last = child if family >= first_new else NO_COLUMN
        parent_cells = 1.0
        for member in range(width):
            sets[passes, member] = parents[base, member]
            parent_cells *= states[parents[base, member]]
        sets[passes, width] = last
        cells[passes, 0, 0] = parent_cells * states[last]
        cells[passes, 1, 0] = parent_cells
        counted[passes, 0] = others if last == NO_COLUMN else family
        counted[passes, 1] = others if last != NO_COLUMN and others >= first_new else -1
        passes += 1
    return numbers, sets[:passes], cells[:passes], counted[:passes]


@kernel
def _counted_exchanges(
    children: np.ndarray, parents: np.ndarray, hashes: np.ndarray, known: HashNumbering
) -> tuple[np.ndarray, np.ndarray]:
    """The bases with their child and one parent exchanged, where the new set of parents is counted."""
    width = parents.shape[1]
    new_children = np.empty(parents.size, np.int64)
    new_parents = np.empty((parents.size, width), np.int64)
    count = 0
    for base, child in enumerate(children):
        family_hash = set_hash(hashes, parents[base]) + hashes[child]
        for parent in parents[base]:
            if parent != NO_COLUMN and is_known(known, family_hash - hashes[parent]):
                new_children[count] = parent
                for member in range(width):
                    other = parents[base, member]
                    new_parents[count, member] = child if other == parent else other
                count += 1
    return new_children[:count], new_parents[:count]
