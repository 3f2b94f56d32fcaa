"""Pairs of nodes in a given relation: all of them for prediction, and random ones for experiments."""

from collections.abc import Iterator

import numpy as np

from evolve.programs.index import NONE, TreeIndex, follow
from evolve.programs.relatives import STEPS

REACH = 4  # in `related_pairs`, arguments further apart than this do not count as related
CANDIDATES = 24  # nodes drawn in the search for one distant node


def related_pairs(index: TreeIndex) -> Iterator[tuple[str, np.ndarray]]:
    """Each relation, with three rows that describe its pairs: the relative, the node and the way.

    The way is under REACH. It is a child's slot, or whether another sibling or uncle is nearer.
    """
    nodes = np.arange(len(index))

    def pairs(*choices: tuple[np.ndarray, np.ndarray | int]) -> np.ndarray:
        parts = [np.empty((3, 0), int)]
        for relatives, ways in choices:
            parts.append(np.stack(np.broadcast_arrays(relatives, nodes, ways))[:, relatives != NONE])
        return np.hstack(parts)

    yield "parent", pairs((index.parent, index.slot.clip(max=REACH - 1)))
    for relation in "grandparent", "ancestor3", "ancestor4":
        yield relation, pairs((index.ancestor(nodes, STEPS[relation][1]), 0))
    yield "sibling", pairs(*((sibling, min(k, 1)) for k, sibling in enumerate(_along(index.left, nodes))))
    before, after = _along(index.left, index.parent), _along(index.right, index.parent)
    yield "uncle", pairs(*((uncle, uncle != index.uncle(nodes)) for uncle in before + after))
    eldest = map(index.first_child, before)
    yield (
        "cousin",
        pairs(*((cousin, 0) for first in eldest for cousin in [first, *_along(index.right, first)])),
    )


def _along(link: np.ndarray, nodes: np.ndarray) -> list[np.ndarray]:
    """The nodes reached by following a link once, twice, and so on up to REACH times."""
    reached: list[np.ndarray] = []
    while len(reached) < REACH and ((nodes := follow(link, nodes)) != NONE).any():
        reached.append(nodes)
    return reached


def random_pairs(index: TreeIndex, relation: str, rng: np.random.Generator) -> np.ndarray:
    """Rows of two nodes in a relation, the higher first: up to one row for each node, as the lower."""
    near, far = STEPS[relation]
    lower = np.flatnonzero(index.depth >= far)
    if near == 0:
        return np.column_stack([index.ancestor(lower, far), lower])
    branch = index.ancestor(lower, far - 1)
    fork = index.parent[branch]
    forked = index.arity[fork] > 1
    lower, branch, fork = lower[forked], branch[forked], fork[forked]
    upper = index.child(fork, (index.slot[branch] + rng.integers(1, index.arity[fork])) % index.arity[fork])
    if near == 2:
        lower, upper = lower[index.arity[upper] > 0], upper[index.arity[upper] > 0]
        upper = index.child(upper, rng.integers(index.arity[upper]))
    return np.column_stack([upper, lower])


def are_distant(index: TreeIndex, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether two nodes of one program have the relation `other`: not in one line, and beyond cousins."""
    near = np.maximum(ones, others) < index.end[np.minimum(ones, others)]
    for steps in (1, 2):
        above = index.ancestor(ones, steps)
        for other_steps in (1, 2):
            near |= (above != NONE) & (above == index.ancestor(others, other_steps))
    return ~near


def distant_nodes(
    index: TreeIndex, kept: np.ndarray, replaced: np.ndarray, kinds: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each replaced node, one of its program and kind that is distant from the kept node, or NONE.

    Of those found, it is the nearest in depth, since depth often decides how much a node matters.
    """
    keys = index.program * (kinds.max(initial=0) + 1) + kinds
    order = np.argsort(keys, kind="stable")
    first, last = (np.searchsorted(keys[order], keys[replaced], side) for side in ("left", "right"))
    candidates = order[rng.integers(first, last, (CANDIDATES, len(kept)))]
    gaps = np.abs(index.depth[candidates] - index.depth[replaced]).astype(float)
    gaps[~are_distant(index, kept[None], candidates)] = np.inf
    nearest = np.take_along_axis(candidates, gaps.argmin(axis=0)[None], axis=0)[0]
    return np.where(np.isfinite(gaps.min(axis=0)), nearest, NONE)
