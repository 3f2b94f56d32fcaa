"""The score of the views `labels` and `local`: which symbol stands at a node, given the node's arity."""

from math import log

import numpy as np

from evolve.counts import NO_COLUMN, Counts
from popstat.networks.bases import BaseFamilies
from popstat.networks.dirichlet import DirichletScores

FALSE_EDGES = 0.02  # a bound on how many a network is expected to have when all symbols are independent


class CentredScores(DirichletScores):
    """The log Bayes factor of a family against no parents, less a penalty for each parent.

    In each cell of the parents, the symbols of one arity have pseudo-counts in proportion to their overall
    frequencies. BDeu's equal ones would invent edges on skewed columns and hide them in large alphabets.
    Without a dependency a Bayes factor has mean 1, so it seldom passes the penalty (Markov's inequality).
    """

    def __init__(self, counts: Counts, shapes: np.ndarray, children: np.ndarray, ess: float) -> None:
        """`shapes[column, row]` are arities. Absence is a stratum of one state, so it scores 0."""
        columns, occurs = np.arange(counts.n_columns)[:, None], counts.frequencies > 0
        strata = counts.by_state(shapes + 1)
        totals, n_symbols = np.zeros((2, counts.n_columns, int(strata.max()) + 1))
        np.add.at(totals, (columns, strata), counts.frequencies.astype(float))
        np.add.at(n_symbols, (columns, strata), occurs.astype(float))
        shares = np.maximum(counts.frequencies, 1) / np.maximum(totals[columns, strata], 1)
        weights = ess + 2.0 * n_symbols
        is_scored = children[:, None] & occurs  # the other pseudo-counts need no tabulating
        super().__init__(counts, strata, np.where(is_scored, weights[columns, strata] * shares, 1), weights)
        self._independent = (counts.frequencies * np.log(shares)).sum(axis=1)
        self.n_shapes = np.maximum(np.count_nonzero(n_symbols, axis=1), 1)
        self.penalty = 0.0

    def extensions(self, bases: BaseFamilies) -> np.ndarray:
        n_parents = (bases.parents != NO_COLUMN).sum(axis=1) + 1
        offsets = self._independent[bases.children] + self.penalty * n_parents
        return super().extensions(bases) - offsets[:, None]

    def alone(self) -> np.ndarray:
        return np.zeros(self.counts.n_columns)


def centred(symbols: np.ndarray, shapes: np.ndarray, children: np.ndarray, ess: float) -> CentredScores:
    """The score of a table whose cells have the arities `shapes`. Only `children` may have parents.

    In a typed language, symbols of different types count as of different arities: see `Language.strata`.

    A column of several arities may be a parent only if its symbol says more about the child than its arity
    does. Keeping distinct programs evens out the symbols of small trees, which would pass for a dependency.
    """
    families = CentredScores(Counts(symbols), shapes, children, ess)
    has_choice = families.counts.n_states > families.n_shapes
    families.allowed &= np.outer(has_choice & children, has_choice)
    families.penalty = log(max(families.allowed.sum(), 1) / FALSE_EDGES)

    in_doubt = families.allowed & (families.n_shapes > 1)
    scored = np.flatnonzero(in_doubt.any(axis=1))
    gains = np.zeros(in_doubt.shape)
    gains[scored] = families.extensions(BaseFamilies.of(scored.tolist(), [()] * len(scored)))
    if (gaining := in_doubt & (gains > 0)).any():
        scored, parents = np.flatnonzero(gaining.any(axis=1)), np.flatnonzero(gaining.any(axis=0))
        by_shape = _given_shapes(families.counts, symbols[scored], shapes[scored], shapes[parents], ess)
        gains[np.ix_(scored, parents)] -= np.maximum(by_shape, 0)
    families.allowed &= ~in_doubt | (gains > 0)
    return families


def _given_shapes(
    counts: Counts, symbols: np.ndarray, shapes: np.ndarray, given: np.ndarray, ess: float
) -> np.ndarray:
    """[child, parent]: the score of each column of `symbols` given each column of arities. `counts` has the rows."""
    table = np.concatenate([symbols, given]).take(counts.origins, axis=1)
    shapes = np.concatenate([shapes, given]).take(counts.origins, axis=1)
    is_child = np.arange(len(table)) < len(symbols)
    families = CentredScores(Counts(table, counts.weights, counts.term_table), shapes, is_child, ess)
    return families.extensions(BaseFamilies.of(list(range(len(symbols))), [()] * len(symbols)))[:, ~is_child]
