"""Finding one's way in a population's trees: from a node to its parent, siblings, children and subtree."""

from functools import cached_property

import numpy as np

from evolve.kernel import kernel
from evolve.programs.population import Population

NONE = -1  # no such node
N_LINKS = 6
TO_PARENT, TO_LEFT, TO_RIGHT, TO_COUSIN, AT_SLOT, AT_DEPTH = range(
    N_LINKS
)  # the columns of `TreeIndex.links`


class TreeIndex:
    """Where each node of a population stands in its tree. A node is an index into `programs.symbols`.

    Attributes:
        parent: Each node's parent, or NONE for a root.
        left: The sibling just before each node, or NONE.
        right: The sibling just after it, or NONE.
        cousin: The first child of the sibling just before its parent, or NONE.
        slot: Which argument of its parent each node is.
        depth: The number of edges between each node and its root.
        links: Those six as the columns of one array, for kernels.
    """

    def __init__(self, programs: Population) -> None:
        self.programs = programs
        self.links = _links(programs.symbols, programs.offsets, programs.language.arities)
        self.parent, self.left, self.right, self.cousin, self.slot, self.depth = self.links.T

    def __len__(self) -> int:
        return len(self.links)

    @cached_property
    def arity(self) -> np.ndarray:
        return self.programs.language.arities[self.programs.symbols]

    @cached_property
    def program(self) -> np.ndarray:
        """The program that each node belongs to."""
        return np.repeat(np.arange(len(self.programs)), self.programs.sizes)

    @cached_property
    def end(self) -> np.ndarray:
        """One past the last node of each node's subtree, which is the slice `node:end[node]`."""
        return ends_from_arities(self.arity)

    def subtrees(self, nodes: np.ndarray) -> Population:
        """The subtree of each of these nodes, as a program."""
        sizes, programs = self.end[nodes] - nodes, self.programs
        below = np.arange(sizes.sum()) + np.repeat(self.end[nodes] - sizes.cumsum(), sizes)
        return Population.of(programs.language, programs.symbols[below], sizes, programs.constants[below])

    def ancestor(self, nodes: np.ndarray, steps: int) -> np.ndarray:
        """The node that is `steps` above each, or NONE."""
        for _ in range(steps):
            nodes = follow(self.parent, nodes)
        return nodes

    def child(self, nodes: np.ndarray, slots: np.ndarray | int) -> np.ndarray:
        """Each node's child in a slot, or the end of its subtree for the slot after the last."""
        children = nodes + 1
        for slot in range(np.max(slots, initial=0)):
            moving = np.broadcast_to(slots > slot, nodes.shape)
            children[moving] = self.end[children[moving]]
        return children

    def first_child(self, nodes: np.ndarray) -> np.ndarray:
        """Each node's first child, or NONE."""
        return np.where((nodes != NONE) & (self.arity[nodes] > 0), nodes + 1, NONE)

    def uncle(self, nodes: np.ndarray) -> np.ndarray:
        """The left sibling of each node's parent or, failing that, the right one, or NONE."""
        parents = self.ancestor(nodes, 1)
        before, after = follow(self.left, parents), follow(self.right, parents)
        return np.where(before == NONE, after, before)


def follow(link: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Where a link, such as `TreeIndex.left`, leads from each node. NONE leads to NONE."""
    return np.where(nodes == NONE, NONE, link[nodes])


@kernel
def ends_from_arities(arities: np.ndarray) -> np.ndarray:
    ends = np.empty(len(arities), np.int64)
    for node in range(len(arities) - 1, -1, -1):
        end = node + 1
        for _ in range(arities[node]):
            end = ends[end]
        ends[node] = end
    return ends


@kernel
def _links(symbols: np.ndarray, offsets: np.ndarray, arities: np.ndarray) -> np.ndarray:
    links = np.empty((len(symbols), N_LINKS), np.int32)
    for program in range(len(offsets) - 1):
        parent, left = NONE, NONE
        for node in range(offsets[program], offsets[program + 1]):
            links[node, TO_PARENT], links[node, TO_LEFT], links[node, TO_RIGHT] = parent, left, NONE
            links[node, AT_DEPTH] = 0 if parent == NONE else links[parent, AT_DEPTH] + 1
            links[node, AT_SLOT] = 0 if left == NONE else links[left, AT_SLOT] + 1
            uncle = NONE if parent == NONE else links[parent, TO_LEFT]
            links[node, TO_COUSIN] = uncle + 1 if uncle != NONE and arities[symbols[uncle]] else NONE
            if left != NONE:
                links[left, TO_RIGHT] = node
            if arities[symbols[node]]:
                parent, left = node, NONE
                continue
            left = node
            while parent != NONE and links[left, AT_SLOT] + 1 == arities[symbols[parent]]:
                parent, left = links[parent, TO_PARENT], parent
    return links
