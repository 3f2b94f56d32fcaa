"""Genomes of gene expression programming: strings of one length, read into a tree level by level."""

import numpy as np

from evolve.boap.genomes import swapped
from evolve.boap.model import ALWAYS, Variable
from evolve.boap.places import FixedPlaceEncoding
from evolve.kernel import kernel
from evolve.programs.index import TreeIndex
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population


class GEPEncoding(FixedPlaceEncoding):
    """Genomes of gene expression programming: a head of any symbols, and enough terminals to finish it."""

    def __init__(self, language: Language, limits: Limits, head: int) -> None:
        super().__init__(language)
        self.limits = limits
        self.head = self.max_leaves = head
        self.length = head * int(language.arities.max()) + 1

    def spell(self, programs: Population, rng: np.random.Generator) -> Population:
        """Genomes for programs no larger than the head. The genes that are not read are random."""
        language, shape = self.language, (len(programs), self.length)
        is_function = (rng.random(shape) < 0.5) & (np.arange(self.length) < self.head)
        functions, terminals = np.flatnonzero(language.arities), np.flatnonzero(language.arities == 0)
        genes = np.where(is_function, rng.choice(functions, shape), rng.choice(terminals, shape))
        constants = np.where(genes == language.constant, rng.uniform(*language.constant_range, shape), 0.0)
        index = TreeIndex(programs)
        by_level = np.lexsort((index.depth, index.program))
        is_read = np.arange(self.length) < programs.sizes[:, None]
        genes[is_read] = programs.symbols[by_level]
        constants[is_read] = programs.constants[by_level]
        lengths = np.full(len(programs), self.length)
        return Population.of(self.genes, genes.ravel(), lengths, constants.ravel()).scored(programs.errors)

    def decode(self, genomes: Population) -> tuple[Population, np.ndarray]:
        origins, sizes = _read(genomes.symbols, self.length, self.language.arities, *self.limits)
        return self.programs(genomes, origins, sizes), origins

    def modelled(self, selected: Population) -> Population:
        return selected

    def encode(self, genomes: Population) -> tuple[tuple[Variable, ...], np.ndarray]:
        names = list(map(str, range(self.length)))
        return self.tabulate(
            genomes, names, [ALWAYS] * self.length, np.ones((self.length, len(genomes)), bool)
        )

    def cross(self, genomes: Population, rng: np.random.Generator) -> Population:
        """Each pair of neighbours swaps the genes between two points."""
        ends = rng.integers(self.length, size=(2, len(genomes) // 2)).repeat(2, axis=1)
        return swapped(genomes, ends.min(axis=0), ends.max(axis=0) + 1, self.length)


@kernel
def _read(
    genes: np.ndarray, length: int, arities: np.ndarray, max_height: int, max_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The gene of each node in prefix order, and the sizes. A program past a limit is empty."""
    origins, sizes, end = np.empty(len(genes), np.int64), np.zeros(len(genes) // length, np.int64), 0
    first_child, depths, pending = np.zeros((3, length), np.int64)
    for genome in range(len(sizes)):
        start, place, size = genome * length, 0, 1
        while place < size:
            first_child[place] = size
            for _ in range(arities[genes[start + place]]):
                depths[size] = depths[place] + 1
                size += 1
            place += 1
        if size > max_size or depths[size - 1] > max_height:
            continue
        sizes[genome], pending[0], top = size, 0, 1
        while top:
            top -= 1
            place = pending[top]
            origins[end] = start + place
            end += 1
            for slot in range(arities[genes[start + place]] - 1, -1, -1):
                pending[top] = first_child[place] + slot
                top += 1
    return origins[:end], sizes
