"""Curried genomes: any binary tree of applications, modelled by absolute address."""

import numpy as np

from evolve.boap.decoding import NO_LEAF, write_result
from evolve.boap.genomes import swapped
from evolve.boap.model import ALWAYS, Variable
from evolve.boap.places import FixedPlaceEncoding
from evolve.kernel import kernel
from evolve.programs.index import TreeIndex
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.programs.positions import ABSENT, Positions, occupancy

MAX_ADDRESSES = 511  # in one model. The learner's time grows with the square of this.


class CurriedEncoding(FixedPlaceEncoding):
    """Genomes that are curried trees in prefix order. They are evaluated as sloppily as zigzag trees."""

    def __init__(self, language: Language, limits: Limits, max_leaves: int) -> None:
        super().__init__(language)
        self.limits = limits
        self.max_leaves = max_leaves

    def spell(self, programs: Population, rng: np.random.Generator) -> Population:
        """f(a, b) is @ @ f a b."""
        own = (self.language.arities[programs.symbols] + 1).cumsum() - 1
        lengths = 2 * programs.sizes - 1
        genes, constants = np.full(lengths.sum(), len(self.language)), np.zeros(lengths.sum())
        genes[own] = programs.symbols
        constants[own] = programs.constants
        return Population.of(self.genes, genes, lengths, constants).scored(programs.errors)

    def decode(self, genomes: Population) -> tuple[Population, np.ndarray]:
        longest = genomes.sizes.max(initial=1)
        origins, sizes = _evaluate(
            genomes.symbols, genomes.offsets, longest, self.language.arities, *self.limits
        )
        return self.programs(genomes, origins, sizes), origins

    def modelled(self, selected: Population) -> Population:
        """As many of the best as have no more than MAX_ADDRESSES between them."""
        while len(occupancy(selected, MAX_ADDRESSES + 1)) > MAX_ADDRESSES:
            selected = selected.take(slice(len(selected) * 3 // 4))
        return selected

    def encode(self, genomes: Population) -> tuple[tuple[Variable, ...], np.ndarray]:
        addresses = Positions(tuple(sorted(occupancy(genomes, MAX_ADDRESSES))))
        index = {route: place for place, route in enumerate(addresses.routes)}
        parents = [index[route[:-1]] if route else ALWAYS for route in addresses.routes]
        return self.tabulate(genomes, addresses.names, parents, addresses.flatten(genomes) != ABSENT)

    def cross(self, genomes: Population, rng: np.random.Generator) -> Population:
        """Each pair of neighbours swaps two subtrees."""
        first, starts = genomes.offsets[:-1], rng.integers(genomes.sizes)
        stops = TreeIndex(genomes).end[first + starts] - first
        return swapped(genomes, starts, stops, 2 * self.max_leaves - 1)


@kernel
def _evaluate(
    genes: np.ndarray, offsets: np.ndarray, longest: int, arities: np.ndarray, max_height: int, max_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The gene of each node in prefix order, and the sizes. A value is a linked list of leaves, all of one kind."""
    origins, sizes, n_nodes = np.empty(len(genes), np.int64), np.zeros(len(offsets) - 1, np.int64), 0
    missing, height, last_argument, argument_before = np.empty((4, longest), np.int64)
    following, fronts, backs, stack = np.empty((4, longest), np.int64)
    for genome in range(len(sizes)):
        start, top = offsets[genome], 0
        for node in range(offsets[genome + 1] - start - 1, -1, -1):
            if genes[start + node] < len(arities):
                missing[node], height[node] = arities[genes[start + node]], 0
                last_argument[node] = following[node] = NO_LEAF
                fronts[top] = backs[top] = node
                top += 1
                continue
            top -= 1
            left, right = top, top - 1  # the result takes the place of the right value
            if (missing[fronts[left]] > 0) == (missing[fronts[right]] > 0):
                following[backs[left]], fronts[right] = fronts[right], fronts[left]
                continue
            operators, numbers = (left, right) if missing[fronts[left]] else (right, left)
            while fronts[operators] != NO_LEAF and fronts[numbers] != NO_LEAF:
                operator, number = fronts[operators], fronts[numbers]
                fronts[numbers] = following[number]
                argument_before[number], last_argument[operator] = last_argument[operator], number
                height[operator] = max(height[operator], height[number] + 1)
                missing[operator] -= 1
                if not missing[operator]:  # it is now a number, and the first of them
                    fronts[operators], following[operator] = following[operator], fronts[numbers]
                    if fronts[numbers] == NO_LEAF:
                        backs[numbers] = operator
                    fronts[numbers] = operator
            rest = numbers if fronts[operators] == NO_LEAF else operators
            fronts[right], backs[right] = fronts[rest], backs[rest]
        first = fronts[0]
        while first != NO_LEAF and missing[first] and last_argument[first] == NO_LEAF:
            first = following[first]
        if first != NO_LEAF:
            calls = missing, height, last_argument, argument_before
            sizes[genome] = write_result(first, calls, start, origins[n_nodes:], stack, max_size, max_height)
            n_nodes += sizes[genome]
    return origins[:n_nodes], sizes
