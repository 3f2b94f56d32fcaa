"""The full prototype tree, and genomes that hold a symbol at each of its positions."""

from itertools import product
from typing import NamedTuple

import numpy as np

from evolve.errors import InputError, check_count
from evolve.kernel import kernel
from evolve.memory import MAX_NODES, check_population
from evolve.programs.chance import weighted
from evolve.programs.language import Language
from evolve.programs.limits import check_language
from evolve.programs.population import Population
from evolve.programs.positions import Positions
from evolve.settings import Configurable, integer, population_setting

MAX_POSITIONS = 4096
MAX_CELLS = 100_000_000  # positions times programs, or times symbols


class Genomes(NamedTuple):
    """A symbol at every position of the prototype tree, for each of some programs.

    Both tables are indexed [position, program]. Positions that a program does not reach are filled too.
    The code `len(language) + k` is a skip: it stands for its argument k, and is no node of the program.
    """

    symbols: np.ndarray
    constants: np.ndarray  # what an ephemeral constant would be. It has no rows if the language has none.

    @classmethod
    def join(cls, *parts: "Genomes") -> "Genomes":
        return cls(*map(np.hstack, zip(*parts, strict=True)))

    def take(self, programs: np.ndarray) -> "Genomes":
        return Genomes(*(table.take(programs, axis=1) for table in self))

    def put(self, programs: np.ndarray, others: "Genomes") -> None:
        """Overwrite these programs' genomes."""
        for table, other in zip(self, others, strict=True):
            table[:, programs] = other


class Prototype:
    """The prototype tree down to `height`, under the greatest arity, with its symbols' first chances.

    Above the last level, functions share the chance `functions`. Terminals share the rest, unless the tree
    is `expanded`: there the rest goes to a skip to the first argument. A function that would take its
    program past `max_size` is skipped in the same way.
    """

    def __init__(
        self,
        language: Language,
        height: int,
        functions: float,
        expanded: bool = False,
        max_size: int = MAX_POSITIONS,
    ) -> None:
        check_language(language)
        arity = int(language.arities.max())
        n_positions = sum(arity**depth for depth in range(min(height, MAX_POSITIONS) + 1))
        if n_positions > MAX_POSITIONS:
            raise InputError(
                f"a prototype tree of arity {arity} and height {height} is past the limit of "
                f"{MAX_POSITIONS:,} positions; lower max_height"
            )
        check_count("the number of symbols", len(language), 1, MAX_CELLS // n_positions)
        routes = (route for depth in range(height + 1) for route in product(range(arity), repeat=depth))
        self.language = language
        self.height = height
        self.arity = arity
        self.max_size = int(min(max_size, MAX_POSITIONS))
        self.positions = Positions(tuple(sorted(routes)))
        self.depths = np.array([len(route) for route in self.positions.routes])
        self.index = {route: position for position, route in enumerate(self.positions.routes)}
        self._spans = (arity ** np.arange(height + 1)).cumsum()[height - self.depths]
        self.initial_chances = self.chances(functions, expanded)

    def __len__(self) -> int:
        return len(self.positions)

    def chances(self, functions: float, expanded: bool = False) -> np.ndarray:
        """[position, symbol], with a last column for the skip to the first argument."""
        is_function = np.append(self.language.arities > 0, False)
        is_terminal = np.append(self.language.arities == 0, False)
        leaf = is_terminal / is_terminal.sum()
        rest = ~is_function & ~is_terminal if expanded else leaf
        inner = functions * is_function / is_function.sum() + (1 - functions) * rest
        return np.where((self.depths < self.height)[:, None], inner, leaf)

    def subtree(self, position: int) -> range:
        return range(position, position + self._spans[position])

    def sample(self, chances: np.ndarray, count: int, rng: np.random.Generator) -> Genomes:
        """Draw each position on its own, from its row of `chances`."""
        symbols = _draw(chances.cumsum(axis=1), count, rng)
        rows = len(self) if self.language.constant >= 0 else 0
        return Genomes(symbols, rng.uniform(*self.language.constant_range, (rows, count)))

    def express(self, genomes: Genomes) -> Population:
        """The programs that the genomes stand for."""
        positions, sizes = _reach(genomes.symbols, self.language.arities, self._spans, self.max_size, False)
        cells = positions, np.repeat(np.arange(len(sizes)), sizes)
        symbols = genomes.symbols[cells]
        constants = None
        if self.language.constant >= 0:
            constants = np.where(symbols == self.language.constant, genomes.constants[cells], 0.0)
        return Population.of(self.language, symbols, sizes, constants)

    def visited(self, genome: Genomes) -> np.ndarray:
        """The positions that are read in expressing one genome: those of its nodes and of its skips."""
        return _reach(genome.symbols, self.language.arities, self._spans, self.max_size, True)[0]

    def encode(self, programs: Population, rng: np.random.Generator) -> tuple[Population, Genomes]:
        """Those of the programs that the first chances allow, and their genomes. What they do not reach is random."""
        genomes = self.sample(self.initial_chances, len(programs), rng)
        fits = _place(
            programs.symbols,
            programs.constants,
            programs.offsets,
            self.language.arities,
            self._spans,
            self.initial_chances > 0,
            genomes,
        )
        kept = np.flatnonzero(fits & (programs.sizes <= self.max_size))
        return programs.take(kept), genomes.take(kept)


class PrototypeSampler(Configurable):
    """A sampler over the prototype tree of height `max_height`."""

    population_size: int = population_setting(100)
    max_height: int = integer(5, 1)
    max_size: int = integer(MAX_POSITIONS, 1)

    def _prototype(self, functions: float, expanded: bool = False) -> Prototype:
        prototype = Prototype(self.language, self.max_height, functions, expanded, self.max_size)
        nodes_per_cell = MAX_NODES / MAX_CELLS  # a cell costs more memory than a node
        check_population(self.population_size, nodes=len(prototype) * nodes_per_cell)
        return prototype


@kernel
def _draw(cumulative: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    symbols = np.empty((len(cumulative), count), np.int16)
    for position in range(len(cumulative)):
        for program in range(count):
            symbols[position, program] = weighted(cumulative, position, rng.random())
    return symbols


@kernel
def _reach(
    symbols: np.ndarray, arities: np.ndarray, spans: np.ndarray, max_size: int, with_skips: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each program's positions in prefix order, end to end, and how many each has."""
    positions, counts = np.empty(symbols.size, np.int32), np.zeros(symbols.shape[1], np.int64)
    pending, end = np.empty(len(spans), np.int64), 0
    for program in range(len(counts)):
        pending[0], top, size, start = 0, 1, 1, end
        while top:
            top -= 1
            position = positions[end] = pending[top]
            symbol = symbols[position, program]
            if symbol >= len(arities) or size + arities[symbol] > max_size:
                pending[top] = position + 1 + max(symbol - len(arities), 0) * spans[position + 1]
                top += 1
                end += with_skips
                continue
            end += 1
            size += arities[symbol]
            for slot in range(arities[symbol] - 1, -1, -1):
                pending[top] = position + 1 + slot * spans[position + 1]
                top += 1
        counts[program] = end - start
    return positions[:end], counts


@kernel
def _place(
    symbols: np.ndarray,
    constants: np.ndarray,
    offsets: np.ndarray,
    arities: np.ndarray,
    spans: np.ndarray,
    allowed: np.ndarray,
    genomes: Genomes,
) -> np.ndarray:
    """Write programs into genomes, and say which fit. A node sinks by skips to where its symbol is allowed."""
    fits, pending = np.zeros(len(offsets) - 1, np.bool_), np.empty(len(spans), np.int64)
    skip = len(arities)
    for program in range(len(fits)):
        pending[0], top = 0, 1
        for node in range(offsets[program], offsets[program + 1]):
            position, symbol = pending[top - 1], symbols[node]
            while not allowed[position, symbol] and allowed[position, skip]:
                genomes.symbols[position, program] = skip
                position += 1
            if not allowed[position, symbol]:
                break
            top -= 1
            genomes.symbols[position, program] = symbol
            if len(genomes.constants):
                genomes.constants[position, program] = constants[node]
            for slot in range(arities[symbol] - 1, -1, -1):
                pending[top] = position + 1 + slot * spans[position + 1]
                top += 1
        fits[program] = top == 0
    return fits
