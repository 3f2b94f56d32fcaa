"""Genomes as the model's variables, and back (section 2.2.1)."""

import numpy as np

from evolve.boap.decoding import decode
from evolve.boap.genomes import MAX_LEAVES, Alphabet, cross
from evolve.boap.model import ALWAYS, Variable
from evolve.kernel import inline, kernel
from evolve.programs.limits import Limits
from evolve.programs.population import Population

KINDS = ("exists", "flag", "symbol", "type", "constant")  # the last two only where there are constants
EXISTS, FLAG, SYMBOL, TYPE, VALUE = range(len(KINDS))
ROOMY = Limits(MAX_LEAVES, MAX_LEAVES)


class Encoding:
    """Zigzag genomes, with a few variables for each position. Position 0 is the leaf that hangs from the root."""

    def __init__(self, alphabet: Alphabet, limits: Limits = ROOMY, max_leaves: int = MAX_LEAVES) -> None:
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
        return self.alphabet.spell(programs)

    def decode(self, genomes: Population) -> tuple[Population, np.ndarray]:
        return decode(self.alphabet, genomes, self.limits.size, self.limits.height)

    def cross(self, genomes: Population, rng: np.random.Generator) -> Population:
        return cross(genomes, self.max_leaves, rng)

    def modelled(self, selected: Population) -> Population:
        return selected

    def encode(self, genomes: Population) -> tuple[tuple[Variable, ...], np.ndarray]:
        """The variables of the positions that occur, and their table."""
        table = np.full((genomes.sizes.max() * self.kinds, len(genomes)), np.nan)
        _encode(table, genomes.symbols, genomes.constants, genomes.offsets, self.kinds, self.constant)
        return self._variables[: len(table)], table

    def genomes(self, table: np.ndarray) -> Population:
        return Population.of(self.alphabet.genes, *_genomes(table, self.kinds, self.constant))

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


@kernel
def _encode(
    table: np.ndarray,
    genes: np.ndarray,
    constants: np.ndarray,
    offsets: np.ndarray,
    kinds: int,
    constant: int,
) -> None:
    for row in range(table.shape[1]):
        first = 0
        for index in range(offsets[row + 1] - 1, offsets[row] - 1, -1):
            leaf = genes[index] >> 1
            table[first + EXISTS, row], table[first + FLAG, row] = 1, genes[index] & 1
            if constant >= 0:
                table[first + TYPE, row] = leaf == constant
            if leaf == constant:
                table[first + VALUE, row] = constants[index]
            else:
                table[first + SYMBOL, row] = leaf
            first += kinds
        if first < len(table):
            table[first + EXISTS, row] = 0


@kernel
def _genomes(table: np.ndarray, kinds: int, constant: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    genes, constants = np.empty(table.size // kinds, np.int16), np.empty(table.size // kinds)
    lengths, end = np.zeros(table.shape[1], np.int64), 0
    for row in range(table.shape[1]):
        lengths[row] = _length(table, row, kinds)
        for first in range((lengths[row] - 1) * kinds, -1, -kinds):
            is_constant = constant >= 0 and table[first + TYPE, row] == 1
            genes[end] = (
                2 * (constant if is_constant else table[first + SYMBOL, row]) + table[first + FLAG, row]
            )
            constants[end] = table[first + VALUE, row] if is_constant else 0.0
            end += 1
    return genes[:end], lengths, constants[:end]


@kernel
def blank(table: np.ndarray, places: np.ndarray, lengths: np.ndarray, kinds: int) -> None:
    """Forget `lengths` positions of each genome, from a place given as a share of its length."""
    for row in range(table.shape[1]):
        start = int(places[row] * _length(table, row, kinds))
        for variable in range(start * kinds, min((start + lengths[row]) * kinds, len(table))):
            table[variable, row] = np.nan


@inline
def _length(table: np.ndarray, row: int, kinds: int) -> int:
    length = 0
    while length * kinds < len(table) and table[length * kinds + EXISTS, row] == 1:
        length += 1
    return length
