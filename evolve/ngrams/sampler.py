"""N-gram GP (Poli and McPhee 2008)."""

import numpy as np

from evolve.errors import check_count
from evolve.memory import check_population
from evolve.ngrams.machine import RegisterMachine
from evolve.ngrams.model import NGrams
from evolve.programs.chance import new_stream
from evolve.programs.limits import MAX_SIZE, Limits
from evolve.programs.population import Population
from evolve.settings import Configurable, integer, number, population_setting, setting

MAX_LENGTH = 10_000


class NGramGP(Configurable):
    """An EDA of linear programs. It draws a length, and then each instruction given the n - 1 before it.

    `n` and `selection` are the paper's, and the other defaults are ours. The paper adds a fixed amount for each
    n-gram and then normalises. We give each generation a fixed share, which means the same in every language.

    Args:
        max_height: The greatest height of a program's tree.
        max_size: The most nodes in a program's tree.
        n: The instructions in an n-gram.
        max_length: The most instructions in a program.
        registers: By default the greatest arity, and at least two. Then two arguments cannot be computed apart,
            as (a + b)(c + d) needs. One more register allows that, at the price of more n-grams.
        selection: The share of a generation that is learned from.
        rate: The weight of each generation's n-grams against all that was learned before.
        length_rate: The same for the lengths. With both rates 0, nothing is learned.
        mutation: How many instructions of a program, on average, are replaced at random.
    """

    population_size: int = population_setting(100)
    max_height: int = integer(32, 1)
    max_size: int = integer(255, 1, MAX_SIZE)
    n: int = integer(3, 1, 10)
    max_length: int = setting(50)
    registers: int | None = setting(None)
    selection: float = number(0.2, 0, 1)
    rate: float = number(0.3, 0, 0.99)
    length_rate: float = number(0.02, 0, 0.99)
    mutation: float = number(0.25, 0)

    def __post_init__(self) -> None:
        limits = Limits.checked(self.language, self.max_height, self.max_size)
        arity = int(self.language.arities.max())
        registers = max(2, arity) if self.registers is None else self.registers
        check_count("max_length", self.max_length, self.n, MAX_LENGTH)
        check_count("registers", registers, arity, arity + 100)
        check_population(self.population_size, nodes=max(self.max_size, self.max_length))
        self.machine = RegisterMachine(self.language, registers, limits, self.rng)
        self.ngrams = NGrams(self.machine.initial_chances(), self.n)
        self.n_selected = max(1, round(self.selection * self.population_size))
        self.lengths = np.append(0, np.full(self.max_length, 1 / self.max_length))  # the chance of each
        self.population = Population.of(self.language, [], [])
        self._best: tuple[float, np.ndarray] = np.inf, np.empty(0, np.int32)  # its error and its listing
        self._stream = new_stream(self.rng)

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
        """The best of the programs is learned from, if it is the best so far and the machine can compute it."""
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
