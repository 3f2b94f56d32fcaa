"""Which positions GOMEA copies together: clusters of a similarity that is learned, fixed or random."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from evolve.counts import Counts
from evolve.positional.prototype import Genomes, Prototype
from evolve.programs.language import Language
from evolve.programs.relatives import relation

CONSTANT_BINS = 25  # an ephemeral constant counts as one of this many symbols
_TIE_BREAK = 1e-9


class LinkageSets(NamedTuple):
    """The sets of positions that are copied together. Set k is `order[starts[k]:stops[k]]`."""

    order: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def singletons(cls, count: int) -> "LinkageSets":
        return cls(np.arange(count), np.arange(count), np.arange(count) + 1)

    @classmethod
    def clustered(cls, similarity: np.ndarray, rng: np.random.Generator) -> "LinkageSets":
        """The linkage tree: each position alone, and each cluster that UPGMA makes short of the whole."""
        pairs = squareform(similarity, checks=False)
        merges = hierarchy.average(pairs.max() - pairs + _TIE_BREAK * rng.random(len(pairs)))
        order = hierarchy.leaves_list(merges).astype(np.int64)  # in which every cluster is one stretch
        starts = np.argsort(order).tolist()
        for one, other in merges[:-1, :2].astype(int).tolist():
            starts.append(min(starts[one], starts[other]))
        lengths = np.append(np.ones(len(order)), merges[:-1, 3]).astype(np.int64)
        return cls(order, np.array(starts), starts + lengths)


def joint_entropies(genomes: Genomes, language: Language) -> np.ndarray:
    """Of the symbols at each pair of positions, in nats. The diagonal has each position's own."""
    table = genomes.symbols
    if language.constant >= 0:
        edges = np.linspace(*language.constant_range, CONSTANT_BINS + 1)[1:-1]
        table = np.where(
            table == language.constant, len(language) + edges.searchsorted(genomes.constants), table
        )
    counts = Counts(table)
    terms = np.array([counts.log_likelihood_terms((position,)) for position in range(len(table))])
    return np.log(counts.n_rows) - terms / counts.n_rows


def corrected_information(entropies: np.ndarray, initial: np.ndarray) -> np.ndarray:
    """Mutual information, with each entropy measured against that of the first generation.

    Random trees already have dependent positions. On this scale they have none (Virgolin et al. 2021).
    """
    relative = np.divide(entropies, initial, out=np.ones_like(entropies), where=initial > _TIE_BREAK)
    own = relative.diagonal()
    return own[:, None] + own - 2 * relative


def proximity(prototype: Prototype) -> np.ndarray:
    """From 1 for a position and itself, down with each edge between two, to just over 0."""
    steps = _steps_up(prototype)
    return 1 - (steps + steps.T) / (2 * prototype.height + 1)


def coupling(prototype: Prototype, strengths: Mapping[str, float]) -> np.ndarray:
    """For each pair of positions, the strength of their relation, with the strongest as 1."""
    levels = range(prototype.height + 1)
    by_steps = np.array(
        [[strengths.get(relation((0,) * one, (1,) * other), 0.0) for other in levels] for one in levels]
    ).clip(min=0)
    steps = _steps_up(prototype)
    return by_steps[steps, steps.T] / (by_steps.max() or 1)


def _steps_up(prototype: Prototype) -> np.ndarray:
    """[one, other]: how far above `one` their nearest common ancestor is."""
    steps = np.repeat(prototype.depths.astype(np.int16)[:, None], len(prototype), axis=1)
    for position in range(1, len(prototype)):
        below = slice(position, prototype.subtree(position).stop)
        steps[below, below] -= 1
    return steps
