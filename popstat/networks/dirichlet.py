"""Scores whose pseudo-counts depend only on the child's state."""

import numpy as np
from scipy.special import gammaln

from evolve.counts import Counts
from evolve.counts.term_table import Strata
from popstat.networks.bases import BaseFamilies
from popstat.networks.families import FamilyScores


class DirichletScores(FamilyScores):
    """Bayesian Dirichlet scores with given pseudo-counts. Each family needs a pass over the rows of its own."""

    def __init__(
        self, counts: Counts, strata: np.ndarray, pseudo_counts: np.ndarray, totals: np.ndarray
    ) -> None:
        """`strata` and `pseudo_counts` are [column, state], and their `totals` [column, stratum]."""
        super().__init__(counts)
        self.strata = strata
        self._term_rows = Strata(
            strata, counts.term_table.rows(pseudo_counts), counts.term_table.rows(totals)
        )

    def extensions(self, bases: BaseFamilies) -> np.ndarray:
        count = len(bases.children)
        by_column = np.zeros((count, 2, self.counts.n_columns), np.uint32)
        terms = self.counts.nested_terms(bases.members, np.ones(count, bool), by_column, self._term_rows)
        return terms[:, 0] - terms[:, 1]


class K2(DirichletScores):
    """Cooper and Herskovits's score, in which every pseudo-count is 1.

    It is the textbook's. pgmpy 1.1's differs when a configuration of the parents is unseen, as most are in GP
    tables.
    """

    def __init__(self, counts: Counts) -> None:
        ones = np.ones(counts.values.shape)
        super().__init__(counts, counts.no_strata.of_state, ones, counts.n_states[:, None] * 1.0)

    def alone(self) -> np.ndarray:
        states, rows = self.counts.n_states, self.counts.n_rows
        cells = gammaln(self.counts.frequencies + 1).sum(axis=1)
        return cells - gammaln(states + rows) + gammaln(states)
