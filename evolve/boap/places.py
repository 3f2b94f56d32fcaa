"""What the two encodings of section 2.2 share: a genome has one gene at each of some fixed places."""

from collections.abc import Sequence

import numpy as np

from evolve.boap.model import ALWAYS, Variable
from evolve.programs.language import Language, Symbol
from evolve.programs.population import Population

TYPES = ("symbol", "constant", "@")
SYMBOL, CONSTANT, APPLICATION = range(len(TYPES))


class FixedPlaceEncoding:
    """What GEP and curried genomes share. A gene is a symbol, as a leaf, or the application `@`, coded last.

    A place has a variable for its gene's type, one for its symbol and, if there are constants, one for its value.
    """

    def __init__(self, language: Language) -> None:
        self.language = language
        leaves = (Symbol(str(code), 0) for code in range(len(language)))
        self.genes = Language((*leaves, Symbol("@", 2)))
        self.kinds = 3 if language.constant >= 0 else 2

    def tabulate(
        self, genomes: Population, names: Sequence[str], parents: Sequence[int], is_filled: np.ndarray
    ) -> tuple[tuple[Variable, ...], np.ndarray]:
        """The variables and their table. A place exists always, or where its parent place holds an `@`.

        `is_filled[place, genome]` must list each genome's genes in their order.
        """
        symbols, variables = tuple(name for name, _ in self.language.symbols), []
        for place, (name, parent) in enumerate(zip(names, parents, strict=True)):
            guard = ALWAYS if parent == ALWAYS else parent * self.kinds
            variables += [
                Variable(f"type {name}", TYPES, guard, APPLICATION),
                Variable(f"symbol {name}", symbols, place * self.kinds, SYMBOL),
                Variable(f"constant {name}", (), place * self.kinds, CONSTANT),
            ][: self.kinds]
        genes = genomes.symbols
        types = np.select(
            [genes == len(self.language), genes == self.language.constant], [APPLICATION, CONSTANT]
        )
        values = (
            types,
            np.where(types == SYMBOL, genes, np.nan),
            np.where(types == CONSTANT, genomes.constants, np.nan),
        )
        table = np.full((len(names), self.kinds, len(genomes)), np.nan)
        for kind in range(self.kinds):
            table[:, kind].T[is_filled.T] = values[kind]
        return tuple(variables), table.reshape(-1, len(genomes))

    def genomes(self, table: np.ndarray) -> Population:
        is_filled = ~np.isnan(table[:: self.kinds].T)
        types, symbols, *values = (table[kind :: self.kinds].T[is_filled] for kind in range(self.kinds))
        genes = np.select(
            [types == SYMBOL, types == CONSTANT], [symbols, self.language.constant], len(self.language)
        )
        constants = np.where(types == CONSTANT, values[0], 0.0) if values else None
        return Population.of(self.genes, genes, is_filled.sum(axis=1), constants)

    def programs(self, genomes: Population, origins: np.ndarray, sizes: np.ndarray) -> Population:
        """Given the gene of each node, as an index into `genomes.symbols`."""
        programs = Population.of(self.language, genomes.symbols[origins], sizes, genomes.constants[origins])
        return programs.scored(genomes.errors)
