"""N-gram GP (Poli and McPhee 2008)."""

import numpy as np

from evolve.errors import check_count, check_number
from evolve.memory import check_population
from evolve.ngrams.machine import Machine
from evolve.ngrams.model import NGrams
from evolve.programs.chance import new_stream
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population

MAX_LENGTH = 10_000


class NGramGP:
    """Draws a length, and then each instruction given the n - 1 before it, wherever in the program they are.

    Args:
        language: The symbols of the programs.
        rng: The source of every random choice.
        population: The programs in a generation.
        max_height: The greatest height of a program's tree.
        max_size: The most nodes in a program's tree.
        n: The instructions in an n-gram.
        max_length: The most instructions in a program.
        registers: By default the greatest arity, and at least two.
        selection: The share of a generation that is learned from.
        rate: The weight of each generation's n-grams against all that was learned before.
        length_rate: The same for the lengths. With both rates 0, nothing is learned.
        mutation: How many instructions of a program, on average, are replaced at random.
    """

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        population: int = 100,
        max_height: int = 32,
        max_size: int = 255,
        n: int = 3,
        max_length: int = 50,
        registers: int | None = None,
        selection: float = 0.2,
        rate: float = 0.3,
        length_rate: float = 0.02,
        mutation: float = 0.25,
    ) -> None:
        limits = Limits.checked(language, max_height, max_size)
        arity = int(language.arities.max())
        registers = max(2, arity) if registers is None else registers
        check_count("n", n, 1, 10)
        check_count("max_length", max_length, n, MAX_LENGTH)
        check_count("registers", registers, arity, arity + 100)
        check_population(population, nodes=max(limits.size, max_length))
        check_number("selection", selection, 0, 1)
        check_number("rate", rate, 0, 0.99)
        check_number("length_rate", length_rate, 0, 0.99)
        check_number("mutation", mutation, 0)
        self.machine = Machine(language, registers, limits, rng)
        self.ngrams = NGrams(self.machine.initial_chances(), n)
        self.rng = rng
        self.population_size = population
        self.n_selected = max(1, round(selection * population))
        self.rate = rate
        self.length_rate = length_rate
        self.mutation = mutation
        self.lengths = np.append(0, np.full(max_length, 1 / max_length))  # the chance of each
        self.population = Population.of(language, [], [])
        self._best: tuple[float, np.ndarray] = np.inf, np.empty(0, np.int32)  # its error and its listing
        self._stream = new_stream(rng)

    def ask(self) -> Population:
        self._lengths = self.rng.choice(len(self.lengths), self.population_size, p=self.lengths)
        self._listings = self.ngrams.sample(self._lengths, self.mutation, self._stream)
        self._asked = self.machine.run(self._listings, self._lengths)
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        self.population = self._asked.scored(errors)
        selected = np.argsort(errors, kind="stable")[: self.n_selected]
        listings = [self._listings[program, : self._lengths[program]] for program in selected]
        if errors[selected[0]] <= self._best[0]:
            self._best = errors[selected[0]], listings[0]
        else:
            listings[-1] = self._best[1]
        self._learn(listings)

    def adopt(self, programs: Population) -> None:
        """The best of the programs teaches, if it is the best so far and the machine can compute it."""
        best = programs.best(1)
        if len(best) and best.errors[0] < self._best[0]:
            listing = self.machine.assemble(best)
            if listing and len(listing) < len(self.lengths):
                self._best = best.errors[0], np.array(listing, np.int32)
                self._learn([self._best[1]])

    def _learn(self, listings: list[np.ndarray]) -> None:
        lengths = np.array([len(listing) for listing in listings])
        shares = np.bincount(lengths, minlength=len(self.lengths)) / len(lengths)
        self.lengths += self.length_rate * (shares - self.lengths)
        self.ngrams.learn(listings, self.rate)
