"""Genomes as the model's variables, and back (section 2.2.1)."""

import numpy as np

from evolve.boap.decoding import decode
from evolve.boap.genomes import LEFT, MAX_LEAVES, ZigzagAlphabet, cross, gene_positions
from evolve.boap.model import ALWAYS, Variable
from evolve.programs.limits import Limits
from evolve.programs.population import Population

KINDS = ("exists", "flag", "symbol", "type", "constant")  # the last two only where there are constants
EXISTS, FLAG, SYMBOL, TYPE, VALUE = range(len(KINDS))
ROOMY = Limits(MAX_LEAVES, MAX_LEAVES)


class ZigzagEncoding:
    """Zigzag genomes, with a few variables for each position. Position 0 is the leaf that hangs from the root."""

    def __init__(
        self, alphabet: ZigzagAlphabet, limits: Limits = ROOMY, max_leaves: int = MAX_LEAVES
    ) -> None:
        self.alphabet = alphabet
        self.limits = limits
        self.max_leaves = max_leaves
        self.genes = alphabet.genes
        self.constant = alphabet.language.constant
        self.kinds = len(KINDS) if self.constant >= 0 else TYPE
        self._variables = tuple(
            variable for position in range(MAX_LEAVES) for variable in self._at(position)[: self.kinds]
        )

    def spell(self, programs: Population, rng: np.random.Generator) -> Population:
        """A genome for each program: its prefix order reversed, with every flag L."""
        nodes = programs.offsets[:-1].repeat(programs.sizes) + gene_positions(programs)
        genes, constants = 2 * programs.symbols[nodes] + LEFT, programs.constants[nodes]
        return Population.of(self.genes, genes, programs.sizes, constants).scored(programs.errors)

    def decode(self, genomes: Population) -> tuple[Population, np.ndarray]:
        return decode(self.alphabet, genomes, self.limits.size, self.limits.height)

    def cross(self, genomes: Population, rng: np.random.Generator) -> Population:
        return cross(genomes, self.max_leaves, rng)

    def modelled(self, selected: Population) -> Population:
        return selected

    def encode(self, genomes: Population) -> tuple[tuple[Variable, ...], np.ndarray]:
        """The variables of the positions that occur, and their table."""
        rows, positions = np.arange(len(genomes)).repeat(genomes.sizes), gene_positions(genomes)
        leaves, longest = genomes.symbols >> 1, genomes.sizes.max()
        is_constant = leaves == self.constant
        table = np.full((longest + 1, self.kinds, len(genomes)), np.nan)
        table[genomes.sizes, EXISTS, np.arange(len(genomes))] = 0
        table[positions, EXISTS, rows] = 1
        table[positions, FLAG, rows] = genomes.symbols & 1
        table[positions, SYMBOL, rows] = np.where(is_constant, np.nan, leaves)
        if self.constant >= 0:
            table[positions, TYPE, rows] = is_constant
            table[positions, VALUE, rows] = np.where(is_constant, genomes.constants, np.nan)
        return self._variables[: longest * self.kinds], table[:longest].reshape(-1, len(genomes))

    def genomes(self, table: np.ndarray) -> Population:
        deepest_first = table.reshape(-1, self.kinds, table.shape[1])[::-1]
        by_genome = deepest_first.transpose(1, 2, 0)
        exists = by_genome[EXISTS] == 1
        leaves, constants = by_genome[SYMBOL][exists], None
        if self.constant >= 0:
            is_constant = by_genome[TYPE][exists] == 1
            leaves[is_constant] = self.constant
            constants = np.where(is_constant, by_genome[VALUE][exists], 0.0)
        return Population.of(self.genes, 2 * leaves + by_genome[FLAG][exists], exists.sum(axis=1), constants)

    def _at(self, position: int) -> list[Variable]:
        exists = position * self.kinds
        is_symbol = (exists + TYPE, 0) if self.constant >= 0 else (exists, 1)
        return [
            Variable(f"exists {position}", ("no", "yes"), exists - self.kinds if position else ALWAYS),
            Variable(f"flag {position}", ("L", "R"), exists),
            Variable(f"symbol {position}", self.alphabet.names, *is_symbol),
            Variable(f"type {position}", ("symbol", "constant"), exists),
            Variable(f"constant {position}", (), exists + TYPE),
        ]


def blank(table: np.ndarray, places: np.ndarray, lengths: np.ndarray, kinds: int) -> None:
    """Forget `lengths` positions of each genome, from a place given as a share of its length."""
    starts = (places * (table[EXISTS::kinds] == 1).sum(axis=0)).astype(np.int64)
    positions = np.arange(len(table))[:, None] // kinds
    table[(starts <= positions) & (positions < starts + lengths)] = np.nan
