"""Growing trees level by level, so that every node's relatives come before it.

OFGP and the prior both grow their trees with this, but each has its own loop that chooses the symbols. The prior
weighs the whole alphabet at every node, for types and unused variables. With 8 symbols that takes about twice
as long as OFGP's draw, and with thousands over a hundred times as long.
"""

from typing import NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.programs.index import AT_DEPTH, AT_SLOT, N_LINKS, NONE, TO_COUSIN, TO_LEFT, TO_PARENT, TO_RIGHT
from evolve.programs.language import Language
from evolve.programs.population import Population


class GrowingTree(NamedTuple):
    """Room for one tree at a time. Its nodes are numbered level by level."""

    symbols: np.ndarray
    originals: np.ndarray  # the node that each is a copy of, or NONE
    first_child: np.ndarray
    links: np.ndarray  # as in `TreeIndex`
    waiting: np.ndarray  # a stack for `append_tree`

    @classmethod
    def empty(cls, room: int) -> "GrowingTree":
        links = np.full((room, N_LINKS), NONE, np.int32)
        links[0, AT_SLOT] = links[0, AT_DEPTH] = 0
        originals, first_child, waiting = np.empty((3, room), np.int64)
        return cls(np.empty(room, np.int16), originals, first_child, links, waiting)


@inline
def set_symbol(tree: GrowingTree, node: int, symbol: int, arity: int, size: int) -> None:
    """Give a node its symbol, and add its children after the `size` nodes that the tree has."""
    tree.symbols[node], tree.first_child[node] = symbol, size
    left = tree.links[node, TO_LEFT]  # it was the last to be set, so any children of its end at `size`
    cousin = tree.first_child[left] if left != NONE and tree.first_child[left] < size else NONE
    for slot in range(arity):
        child = size + slot
        tree.links[child, TO_COUSIN] = cousin
        tree.links[child, TO_PARENT], tree.links[child, AT_SLOT] = node, slot
        tree.links[child, TO_LEFT] = child - 1 if slot else NONE
        tree.links[child, TO_RIGHT] = child + 1 if slot + 1 < arity else NONE
        tree.links[child, AT_DEPTH] = tree.links[node, AT_DEPTH] + 1


@kernel
def append_tree(grown: np.ndarray, end: int, tree: GrowingTree, size: int, arities: np.ndarray) -> np.ndarray:
    """`grown`, or a longer copy, with a row from `end` on for each node in prefix order: its symbol and original."""
    while end + size > len(grown):
        grown = np.concatenate((grown, grown))
    tree.waiting[0], n_waiting = 0, 1
    for place in range(end, end + size):
        n_waiting -= 1
        node = tree.waiting[n_waiting]
        grown[place, 0], grown[place, 1] = tree.symbols[node], tree.originals[node]
        for slot in range(arities[tree.symbols[node]] - 1, -1, -1):
            tree.waiting[n_waiting] = tree.first_child[node] + slot
            n_waiting += 1
    return grown


def grown_programs(
    language: Language, grown: np.ndarray, sizes: np.ndarray, constants: np.ndarray, rng: np.random.Generator
) -> Population:
    """Nodes keep the `constants` of their originals. Where that is NaN or there is none, a constant is new."""
    symbols, originals = grown.T
    values = np.append(constants, np.nan).take(originals)
    is_unset = np.isnan(values)
    np.putmask(values, is_unset, 0.0)
    if language.constant != NONE:
        is_new = is_unset & (symbols == language.constant)
        values[is_new] = rng.uniform(*language.constant_range, is_new.sum())
    return Population.of(language, symbols, sizes, values)
