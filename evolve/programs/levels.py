"""Inside kernels: a tree that grows level by level, so that every node's relatives come before it."""

import numpy as np

from evolve.kernel import inline, kernel
from evolve.programs.index import AT_DEPTH, AT_SLOT, NONE, TO_LEFT, TO_PARENT, TO_RIGHT


@inline
def link_children(links: np.ndarray, parent: int, first: int, arity: int) -> None:
    for slot in range(arity):
        child = first + slot
        links[child, TO_PARENT], links[child, AT_SLOT] = parent, slot
        links[child, TO_LEFT] = child - 1 if slot else NONE
        links[child, TO_RIGHT] = child + 1 if slot + 1 < arity else NONE
        links[child, AT_DEPTH] = links[parent, AT_DEPTH] + 1


@kernel
def prefix_order(symbols: np.ndarray, arities: np.ndarray, first_child: np.ndarray, size: int) -> np.ndarray:
    """The nodes still to visit wait at the far end of the result, the next one foremost."""
    order = np.zeros(size, np.int64)
    waiting = size - 1
    for place in range(size):
        node = order[place] = order[waiting]
        arity = arities[symbols[node]]
        waiting += 1 - arity
        for slot in range(arity):
            order[waiting + slot] = first_child[node] + slot
    return order
