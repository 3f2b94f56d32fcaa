"""A node's context: the relatives that views tabulate and samplers condition on.

Every relative comes before the node in breadth-first order, so a sampler that grows trees level by
level knows the whole context of the node that it is about to draw.
"""

import numpy as np

from evolve.kernel import inline, kernel
from evolve.programs.index import AT_DEPTH, AT_SLOT, NONE, TO_COUSIN, TO_LEFT, TO_PARENT, TO_RIGHT, TreeIndex
from evolve.programs.population import Population
from evolve.programs.relatives import CONTEXT, COUSIN, DEPTH, N_ANCESTORS, SIBLING, SLOT, UNCLE

MAX_LEVEL = 17  # greater depths and slots count as this one


def contexts(population: Population, width: int = len(CONTEXT)) -> np.ndarray:
    """A row for each node, with the columns of CONTEXT or, given a greater `width`, that many of RELATIVES."""
    return _contexts(population.symbols, TreeIndex(population).links, width)


@inline
def read_context(node: int, symbols: np.ndarray, links: np.ndarray, context: np.ndarray) -> None:
    """Fill `context` with the relatives' symbols (or NONE), the argument slot and the depth.

    The sibling is the left one. The uncle is the parent's left sibling or, failing that, its right one.
    The cousin is the first child of an uncle on the left, since those of one on the right come later.
    """
    ancestor = node
    for level in range(N_ANCESTORS):
        if ancestor != NONE:
            ancestor = links[ancestor, TO_PARENT]
        context[level] = NONE if ancestor == NONE else symbols[ancestor]
    parent, sibling, uncle = links[node, TO_PARENT], links[node, TO_LEFT], NONE
    if parent != NONE:
        uncle = links[parent, TO_RIGHT if links[parent, TO_LEFT] == NONE else TO_LEFT]
    context[SIBLING] = NONE if sibling == NONE else symbols[sibling]
    context[UNCLE] = NONE if uncle == NONE else symbols[uncle]
    cousin = links[node, TO_COUSIN]
    context[COUSIN] = NONE if cousin == NONE else symbols[cousin]
    context[SLOT] = min(links[node, AT_SLOT], MAX_LEVEL)
    context[DEPTH] = min(links[node, AT_DEPTH], MAX_LEVEL)


@inline
def read_relatives(node: int, symbols: np.ndarray, links: np.ndarray, row: np.ndarray) -> None:
    """Fill `row` with as many of RELATIVES as it has room for, which is at least all of CONTEXT."""
    read_context(node, symbols, links, row)
    if len(row) > len(CONTEXT):
        for level in range(N_ANCESTORS + len(row) - len(CONTEXT)):
            node = NONE if node == NONE else links[node, TO_PARENT]
            if level >= N_ANCESTORS:
                row[len(CONTEXT) + level - N_ANCESTORS] = NONE if node == NONE else symbols[node]


@kernel
def _contexts(symbols: np.ndarray, links: np.ndarray, width: int) -> np.ndarray:
    table = np.empty((len(symbols), width), np.int16)
    for node in range(len(symbols)):
        read_relatives(node, symbols, links, table[node])
    return table
