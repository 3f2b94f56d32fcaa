"""OFGP's trees in a typed language, where each node is drawn given the type that its place wants.

The kernel for one type stays apart, in model.py, since it is the inner loop of most runs and needs none of this.
"""

from typing import NamedTuple

import numpy as np

from evolve.counts.contexts import ContextCounts, draw_observation
from evolve.kernel import inline, kernel
from evolve.programs.context import read_relatives
from evolve.programs.growing import BLIND_CHILDREN, TypeChoices
from evolve.programs.index import AT_DEPTH, NONE
from evolve.programs.levels import GrowingTree, append_tree, set_symbol
from evolve.programs.types import TypeTable


class TypedCounts(NamedTuple):
    """The observed nodes. Their outcomes are signatures, and their contexts begin with the type that was wanted."""

    nodes: ContextCounts
    terminals: ContextCounts  # in which functions have no type, so that none is drawn


@kernel
def grow_typed(
    counts: TypedCounts,
    noise: float,
    row: np.ndarray,
    tree: GrowingTree,
    arities: np.ndarray,
    types: TypeTable,
    choices: TypeChoices,
    count: int,
    max_height: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The trees' nodes, as `append_tree` gives them, and their sizes."""
    grown, sizes, end = np.empty((count + 1, 2), np.int32), np.empty(count, np.int64), 0
    max_size, last_row = len(tree.symbols), len(choices.nodes) - 1
    wanted = np.zeros(max_size, np.int64)  # by node
    for program in range(count):
        node, size = 0, 1
        planned = choices.fewest[min(max_height, last_row), 0]  # the size if every open place were ended now
        while node < size:
            read_relatives(node, tree.symbols, tree.links, row[:-1])
            kind = row[-1] = wanted[node]
            levels = min(max_height - tree.links[node, AT_DEPTH], last_row)
            planned -= choices.fewest[levels, kind]
            original = NONE if rng.random() < noise else draw_observation(counts.nodes, row, rng.random())
            if original == NONE:
                signature = _blind(kind, levels, arities, types, choices, rng)
            else:
                signature = counts.nodes.outcomes[original]
            if planned + choices.nodes[levels, signature] > max_size:
                original = draw_observation(counts.terminals, row, rng.random())
                signature = (
                    _ending(kind, levels, choices, rng)
                    if original == NONE
                    else counts.nodes.outcomes[original]
                )
            planned += choices.nodes[levels, signature]
            symbol, tree.originals[node] = types.symbols[signature], original
            set_symbol(tree, node, symbol, arities[symbol], size)
            for slot in range(arities[symbol]):
                wanted[size + slot] = types.arguments[signature, slot]
            node, size = node + 1, size + arities[symbol]
        grown = append_tree(grown, end, tree, size, arities)
        sizes[program], end = size, end + size
    return grown[:end], sizes


@inline
def _blind(
    kind: int,
    levels: int,
    arities: np.ndarray,
    types: TypeTable,
    choices: TypeChoices,
    rng: np.random.Generator,
) -> int:
    """A signature that fits, when nothing is known."""
    function = choices.functions[kind, int(rng.random() * choices.n_functions[kind])]
    if choices.n_functions[kind] and rng.random() * arities[types.symbols[function]] < BLIND_CHILDREN:
        return function
    return _ending(kind, levels, choices, rng)


@inline
def _ending(kind: int, levels: int, choices: TypeChoices, rng: np.random.Generator) -> int:
    return choices.endings[levels, kind, int(rng.random() * choices.n_endings[levels, kind])]
