"""What the grammar samplers share: each generation is sampled from a grammar of the best programs so far."""

from abc import ABC, abstractmethod

import numpy as np

from evolve.errors import InputError, check_number
from evolve.grammars.grammar import Grammar
from evolve.memory import check_population
from evolve.programs.growing import random_trees
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.retention import retained

INITIAL_HEIGHT = 5
MAX_ENTRIES = 20_000_000  # in a grammar: nonterminals times rules times slots


class GrammarSampler(ABC):
    """The first generation is random trees. If it is `elitist`, the selected live on without another evaluation."""

    elitist = True

    def __init__(
        self, language: Language, rng: np.random.Generator, population: int, selection: float, limits: Limits
    ) -> None:
        check_population(population, least=2, nodes=limits.size)
        check_number("selection", selection, 0, 0.9)
        self.language = language
        self.rng = rng
        self.population_size = population
        self.n_selected = max(1, int(selection * population))
        self.limits = limits
        self.population = Population.of(language, [], [])
        self.grammar: Grammar | None = None  # the last one learned
        self._survivors = self.population

    @abstractmethod
    def learn(self, selected: Population) -> Grammar:
        """A grammar of these programs, which come best first."""

    def select(self) -> Population:
        """The best, with one program for each error, so that none takes over."""
        return self.population.take(retained(self.population, self.n_selected))

    def ask(self) -> Population:
        if len(self.population):
            selected = self.select()
            self.grammar = self.learn(selected)
            self._survivors = selected if self.elitist else selected.take(slice(0))
            count = self.population_size - len(self._survivors)
            self._asked = self.grammar.sample(self.rng, count, self.limits)
        else:
            height = min(self.limits.height, INITIAL_HEIGHT)
            self._asked = random_trees(
                self.language, self.rng, self.population_size, height, self.limits.size
            )
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        self.population = Population.join([self._asked.scored(errors), self._survivors])

    def adopt(self, programs: Population) -> None:
        """The programs join the generation, and its worst leave."""
        new = programs.take(~np.isin(programs.hashes, self.population.hashes))
        self.population = Population.join([self.population, new]).best(self.population_size)

    def check_entries(self, nonterminals: int, rules: int, remedy: str) -> None:
        if nonterminals * rules * int(self.language.arities.max()) > MAX_ENTRIES:
            raise InputError(
                f"a grammar of up to {nonterminals:,} nonterminals with {rules:,} rules each is past the "
                f"limit of {MAX_ENTRIES:,} entries; lower {remedy}"
            )
