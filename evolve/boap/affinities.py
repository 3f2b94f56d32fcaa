"""A bonus for the model's splits, from how the leaves at two positions are related in the decoded programs."""

from collections.abc import Mapping

import numpy as np

from evolve.boap.genomes import gene_positions
from evolve.errors import InputError, check_choice, check_number
from evolve.kernel import kernel
from evolve.programs.context import read_context
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.population import Population
from evolve.programs.relatives import CONTEXT, NODE_RELATIVES


def relation_weights(relevance: Mapping[str, float]) -> np.ndarray:
    """A weight for each of NODE_RELATIVES: 1 for the most telling, and the others in proportion."""
    if not isinstance(relevance, Mapping):
        raise InputError(f"relevance must map relations to numbers, but it is {relevance!r}")
    for name, bits in relevance.items():
        check_choice("relation", name, CONTEXT)
        check_number(f"the relevance of {name}", bits, -np.inf)
    weights = np.array([max(relevance.get(name, 0.0), 0.0) for name in NODE_RELATIVES])
    return weights / (weights.max() or 1.0)


def affinities(
    genomes: Population, programs: Population, origins: np.ndarray, weights: np.ndarray, flat: bool
) -> np.ndarray:
    """For two positions, the mean weight of their leaves' relation over the genomes that have both.

    A position has affinity 1 with itself. With `flat`, every pair gets the mean over all pairs of leaves.
    """
    sizes = genomes.sizes
    positions = gene_positions(genomes)[origins]
    totals = _totals(positions.astype(np.int16), TreeIndex(programs).links, weights, sizes.max())
    reaching = np.bincount(sizes)[:0:-1].cumsum()[::-1]
    pairs = np.minimum.outer(reaching, reaching)
    totals = np.minimum(totals + totals.T + np.diag(reaching), pairs)  # combinators can repeat a leaf
    return np.full(pairs.shape, totals.sum() / pairs.sum()) if flat else totals / pairs


@kernel
def _totals(positions: np.ndarray, links: np.ndarray, weights: np.ndarray, length: int) -> np.ndarray:
    totals, context = np.zeros((length, length)), np.empty(len(CONTEXT), np.int16)
    for node in range(len(positions)):
        read_context(node, positions, links, context)
        for relative in range(len(weights)):
            if context[relative] != NONE:
                totals[positions[node], context[relative]] += weights[relative]
    return totals
