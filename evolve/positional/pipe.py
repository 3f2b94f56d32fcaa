"""Probabilistic incremental program evolution (Salustowicz and Schmidhuber 1997).

Only the paper's abstract was to hand. The details follow Hemberg et al. (2012, section 2).
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from evolve.positional.prototype import Genomes, PrototypeSampler
from evolve.programs.population import Population
from evolve.settings import number

STEP = 0.1  # of the learning rate, in each round of raising a program's chances
MAX_ROUNDS = 1 << 20
KEEP_CONSTANT = 0.3  # a position reuses its constant once a constant is this likely there


class ScoredGenome(NamedTuple):
    """One program that PIPE learns from."""

    genome: Genomes
    positions: np.ndarray  # that it visits
    error: float


class PIPE(PrototypeSampler):
    """An EDA in which each position has its own distribution, which moves towards each generation's best.

    The defaults are those that the documentation of ExprOptimization.jl quotes, but for `population` and
    `functions`. It is our choice to allocate the tree whole, to shrink the other symbols' chances in proportion
    while one rises, and to learn from the smallest of equally good programs.

    Args:
        functions: The first chance of a function. The quoted 0.2 keeps trees too small for ORDER.
        learning_rate: The best program's chance P rises by (1 - P) times this, times (`epsilon` + the least error
            ever) / (`epsilon` + its error).
        elitist: The chance of a step towards the best program ever, which costs no evaluation.
        mutation: Each symbol at each node of the best program is raised with this chance, divided by the number of
            symbols and by the root of the program's size.
        mutation_rate: How far its chance then moves towards 1.
        prune: Once a symbol is this likely, the arguments that it does not take return to their first chances.
    """

    functions: float = number(0.9, 0, 1)
    learning_rate: float = number(0.05, 0, 1)
    epsilon: float = number(1.0, 1e-12)
    elitist: float = number(0.2, 0, 0.99)
    mutation: float = number(0.2, 0, 1)
    mutation_rate: float = number(0.6, 0, 1)
    prune: float = number(0.999, 0.5, 1)

    def __post_init__(self) -> None:
        self.prototype = self._prototype(self.functions)
        self.chances = self.prototype.initial_chances.copy()  # [position, symbol]
        self._constants = self.rng.uniform(*self.language.constant_range, len(self.prototype))
        self._elite: ScoredGenome | None = None

    def ask(self) -> Population:
        self._genomes = self._draw()
        self._asked = self.prototype.express(self._genomes)
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        self.population = self._asked.scored(errors)
        self._learn_from_best(self.population, self._genomes)

    def adopt(self, programs: Population) -> None:
        """The best of the programs is learned from, if it beats the last generation."""
        better = programs.take(programs.errors < self.population.errors.min())
        self._learn_from_best(*self.prototype.encode(better, self.rng))

    def _draw(self) -> Genomes:
        genomes = self.prototype.sample(self.chances, self.population_size, self.rng)
        if self.language.constant >= 0:
            settled = self.chances[:, self.language.constant] > KEEP_CONSTANT
            genomes.constants[settled] = self._constants[settled, None]
        return genomes

    def _learn_from_best(self, programs: Population, genomes: Genomes) -> None:
        if np.isfinite(programs.errors).any():
            best = np.lexsort((programs.sizes, programs.errors))[:1]
            genome = genomes.take(best)
            self._learn(ScoredGenome(genome, self.prototype.visited(genome), programs.errors[best].item()))

    def _learn(self, best: ScoredGenome) -> None:
        self._elite = elite = min(best, self._elite or best, key=lambda one: (one.error, len(one.positions)))
        floor = min(elite.error, 0) - self.epsilon
        self.adapt(best, (elite.error - floor) / (best.error - floor))
        self._mutate(best.positions)
        self._prune(best.positions)
        while self.rng.random() < self.elitist:
            self.adapt(elite, 1.0)

    def adapt(self, best: ScoredGenome, quality: float) -> None:
        """Raise the program's chance P to P + (1 - P) * learning_rate * quality, in small rounds."""
        symbols = best.genome.symbols[best.positions, 0]
        cells = best.positions, symbols
        misses, shrink = 1 - self.chances[cells], 1 - STEP * self.learning_rate
        chance = (1 - misses).prod()
        target = chance + (1 - chance) * self.learning_rate * quality
        rounds = bisect_left(range(MAX_ROUNDS), target, key=lambda n: (1 - misses * shrink**n).prod())
        self.chances[best.positions] *= shrink**rounds
        self.chances[cells] = 1 - misses * shrink**rounds
        if self.language.constant >= 0:
            constant = best.positions[symbols == self.language.constant]
            self._constants[constant] = best.genome.constants[constant, 0]

    def _mutate(self, positions: np.ndarray) -> None:
        chances = self.chances[positions]
        hit = self.rng.random(chances.shape) < self.mutation / (len(self.language) * np.sqrt(len(positions)))
        chances += (
            (hit & (self.prototype.initial_chances[positions] > 0)) * self.mutation_rate * (1 - chances)
        )
        self.chances[positions] = chances / chances.sum(axis=1, keepdims=True)

    def _prune(self, positions: np.ndarray) -> None:
        """Forget the arguments that a nearly certain symbol does not take."""
        chances = self.chances[positions, : len(self.language)]  # a skip forgets nothing
        for position in positions[chances.max(axis=1) > self.prune].tolist():
            below = self.prototype.subtree(position)[1:]
            arity = self.language.arities[self.chances[position].argmax()]
            unused = slice(below.start + len(below) // self.prototype.arity * arity, below.stop)
            self.chances[unused] = self.prototype.initial_chances[unused]
