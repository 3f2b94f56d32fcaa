"""How much each edge tells."""

from math import log

import numpy as np

from evolve.counts import NO_COLUMN
from evolve.counts.cells import append_digit, cell_keys, merge
from evolve.kernel import kernel
from popstat.networks.bases import BaseFamilies, Columns
from popstat.networks.families import FamilyScores


def edge_bits(families: FamilyScores, parents: list[Columns]) -> np.ndarray:
    """For each child in turn and each of its parents, their mutual information given the other parents.

    It is in bits a row. Where the score has strata, it is also given those of the edge's two ends.
    """
    counts = families.counts
    members = BaseFamilies.of(list(range(len(parents))), parents).members
    information = _information(members, counts.codes, counts.n_states, families.strata, counts.weights)
    return np.maximum(information[members[:, :-1] != NO_COLUMN], 0) / (max(counts.n_rows, 1) * log(2))


@kernel
def _information(
    families: np.ndarray, codes: np.ndarray, n_states: np.ndarray, strata: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """[family, parent], from four entropies: with each end of the edge seen whole or only by its stratum."""
    information = np.zeros((len(families), families.shape[1] - 1))
    for index in range(len(families)):
        family, child = families[index], families[index, -1]
        if len(family) == 1 or family[-2] == NO_COLUMN:
            continue
        cells, counts, whole = merge(cell_keys(codes, n_states, family), weights)
        table = family, cells, counts, codes, strata
        of_child = whole - _hiding(child, child, *table)
        for place, parent in enumerate(family[:-1]):
            if parent != NO_COLUMN:
                information[index, place] = (
                    of_child - _hiding(parent, parent, *table) + _hiding(parent, child, *table)
                )
    return information


@kernel
def _hiding(
    one: int,
    other: int,
    family: np.ndarray,
    cells: np.ndarray,
    counts: np.ndarray,
    codes: np.ndarray,
    strata: np.ndarray,
) -> float:
    """The sum of n ln n over a family's cells, once two of its columns are reduced to their strata."""
    keys, digits = np.zeros(len(cells), np.int64), np.empty(len(cells), np.uint16)
    for column in family:
        if column != NO_COLUMN:
            is_hidden, base = (column == one) | (column == other), np.int64(1)
            for index, row in enumerate(cells):
                digits[index] = strata[column, codes[column, row]] if is_hidden else codes[column, row]
                base = max(base, digits[index] + 1)
            append_digit(keys, digits, base)
    return merge(keys, counts)[2]
