"""The terms that cells add to a score, tabulated once for each pseudo-count."""

from typing import NamedTuple

import numpy as np

from evolve.counts.numbering import HashNumbering, numbers
from evolve.kernel import kernel
from evolve.scores import TABULATED, tabulate


class Strata(NamedTuple):
    """Groups of each column's states, with the row of a TermTable for each state and each group."""

    of_state: np.ndarray  # [column, state]: its stratum
    state_term_rows: np.ndarray  # [column, state]
    stratum_term_rows: np.ndarray  # [column, stratum]


class TermTable:
    """For each Dirichlet pseudo-count met so far, a row with the term of each count."""

    def __init__(self) -> None:
        self.terms = np.empty((256, TABULATED + 2))
        self._numbering = HashNumbering.empty(256)  # of the pseudo-counts' bits

    def rows(self, pseudo_counts: np.ndarray) -> np.ndarray:
        """The row of `terms` for each pseudo-count, or for LIKELIHOOD."""
        self._numbering = numbering = self._numbering.with_room(pseudo_counts.size)
        known = numbering.used[0]
        rows = numbers(numbering, pseudo_counts.ravel().view(np.int64))
        if numbering.used[0] > known:
            self.terms = with_room(self.terms, numbering.used[0])
            _tabulate(numbering.hashes[known : numbering.used[0]].view(np.float64), self.terms[known:])
        return rows.reshape(pseudo_counts.shape)


def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """The array if it is that long, or a copy with room to spare."""
    if length <= len(array):
        return array
    longer = np.empty((2 * length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


@kernel
def _tabulate(pseudo_counts: np.ndarray, terms: np.ndarray) -> None:
    for row in range(len(pseudo_counts)):
        tabulate(pseudo_counts[row], terms[row])
