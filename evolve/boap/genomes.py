"""Zigzag genomes in bulk: their genes, how they start, and their crossover.

Genomes are held as a `Population` whose symbols are genes. A gene is twice a leaf's code, plus its flag.
The leaves are the problem's symbols, then any combinators.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evolve.boap.sloppy import COMBINATORS
from evolve.boap.zigzag import Zigzag
from evolve.errors import InputError, check_choice
from evolve.kernel import kernel
from evolve.programs.language import Language, Symbol
from evolve.programs.limits import check_language
from evolve.programs.population import Population
from evolve.programs.splicing import Splices, spliced

LEFT, RIGHT = 0, 1
MAX_LEAVES = 128
MAX_SYMBOLS = 500  # the learner's tables grow with the square of this
CONSTANT_SHARE = 0.5  # of the initial terminals
COMBINATOR_SHARE = 0.3  # of the initial links


@dataclass(frozen=True)
class ZigzagAlphabet:
    """The leaves that zigzag genomes are made of."""

    language: Language
    combinators: str = ""

    def __post_init__(self) -> None:
        for name in self.combinators:
            check_choice("combinator", name, COMBINATORS)
        check_language(self.language)
        if len(self.language) > MAX_SYMBOLS:
            raise InputError(f"{len(self.language):,} symbols are past boap's limit of {MAX_SYMBOLS}")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*(symbol.name for symbol in self.language.symbols), *self.combinators)

    @cached_property
    def genes(self) -> Language:
        return Language(tuple(Symbol(f"{flag}{leaf}", 0) for leaf in range(len(self.names)) for flag in "LR"))

    def zigzag(self, genomes: Population, index: int) -> Zigzag:
        genome = genomes.take([index])
        leaves = [
            repr(value) if leaf == self.language.constant else self.names[leaf]
            for leaf, value in zip((genome.symbols >> 1).tolist(), genome.constants.tolist(), strict=True)
        ]
        return Zigzag(tuple(leaves), "".join("LR"[gene & 1] for gene in genome.symbols[1:]))

    def chains(self, sizes: np.ndarray, max_links: int, rng: np.random.Generator) -> Population:
        """Well-typed genomes: a terminal, then links, each an operator with its other arguments.

        A chain is as long as its size allows. Combinators are strewn between the links.
        """
        arities, constant = self.language.arities, self.language.constant
        terminals = np.flatnonzero(arities == 0)
        if constant >= 0:
            copies = round((len(terminals) - 1) * CONSTANT_SHARE / (1 - CONSTANT_SHARE))
            terminals = np.append(terminals, np.full(max(0, copies - 1), constant))
        codes = np.flatnonzero(arities), terminals, np.arange(len(arities), len(self.names))
        genes, lengths = _chains(sizes, max_links, arities, *codes, rng)
        constants = rng.uniform(*self.language.constant_range, len(genes)) * (genes >> 1 == constant)
        return Population.of(self.genes, genes, lengths, constants + 0.0)  # adding 0 turns -0 into 0


def gene_positions(genomes: Population) -> np.ndarray:
    """Each gene's position. They count from the root, so a genome's last gene is at 0."""
    return genomes.offsets[1:].repeat(genomes.sizes) - 1 - np.arange(len(genomes.symbols))


def from_root(genomes: Population) -> np.ndarray:
    """A row of genes for each genome, aligned at the root and padded with -1."""
    strings = np.full((len(genomes), genomes.sizes.max()), -1, np.int16)
    strings[np.arange(len(genomes)).repeat(genomes.sizes), gene_positions(genomes)] = genomes.symbols
    return strings


def cross(genomes: Population, max_leaves: int, rng: np.random.Generator, span: float = 0) -> Population:
    """Each pair of neighbours swaps two substrings, unless that would pass the limit.

    Their ends are uniform or, given a `span`, their lengths are geometric with that mean, and may be 0.
    """
    ends = (rng.random((2, len(genomes))) * genomes.sizes).astype(np.int64)
    if span:
        starts = ends[0]
        stops = np.minimum(starts + rng.geometric(1 / (1 + span), len(genomes)) - 1, genomes.sizes)
    else:
        starts, stops = ends.min(axis=0), ends.max(axis=0) + 1
    return swapped(genomes, starts, stops, max_leaves)


def swapped(genomes: Population, starts: np.ndarray, stops: np.ndarray, max_genes: int) -> Population:
    """Each pair of neighbours swaps its genes from `starts` up to `stops`, unless that would pass the limit."""
    own = np.arange(len(genomes))
    mates, lengths = own ^ 1, stops - starts
    sizes = genomes.sizes - lengths + lengths[mates]
    fits = (sizes >= 1) & (sizes <= max_genes)
    donors = np.where(fits & fits[mates], mates, own)
    starts, stops = genomes.offsets[:-1] + starts, genomes.offsets[:-1] + stops
    splices = Splices(own, starts, stops, starts[donors], stops[donors])
    children = spliced(genomes, own, splices, genomes.symbols, genomes.constants)
    return replace(children, parents=None)  # they would number the pairs, and not the last generation


@kernel
def _chains(
    sizes: np.ndarray,
    max_links: int,
    arities: np.ndarray,
    functions: np.ndarray,
    terminals: np.ndarray,
    combinators: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    genes, lengths, end = np.empty(sizes.sum(), np.int16), np.empty(len(sizes), np.int64), 0
    for genome, size in enumerate(sizes):
        start = end
        genes[end] = 2 * _pick(terminals, rng)
        end += 1
        for _ in range(max_links):
            if len(combinators) and end - start < size and rng.random() < COMBINATOR_SHARE:
                genes[end] = 2 * _pick(combinators, rng) + (rng.random() < 0.5)
                end += 1
            function = _pick(functions, rng)
            if end - start + arities[function] > size:
                break
            genes[end] = 2 * function + LEFT
            for argument in range(1, arities[function]):
                genes[end + argument] = 2 * _pick(terminals, rng) + RIGHT
            end += arities[function]
        lengths[genome] = end - start
    return genes[:end], lengths


@kernel
def _pick(choices: np.ndarray, rng: np.random.Generator) -> int:
    return choices[int(rng.random() * len(choices))]
