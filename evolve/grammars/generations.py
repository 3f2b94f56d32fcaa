"""What the grammar samplers share: each generation is sampled from a grammar of the best programs so far.

These choices are ours: the first generation, the limits, drawing a terminal where a rule would pass a limit, and
copying most constants from the selected programs. In a typed language a nonterminal uses only the rules that fit
its place, so a repair is needed only where a limit cuts off a branch whose type has no terminal.
"""

from abc import abstractmethod

from evolve.errors import InputError
from evolve.generations import GenerationalEDA
from evolve.grammars.grammar import Grammar
from evolve.memory import check_population
from evolve.programs.growing import random_trees
from evolve.programs.limits import MAX_SIZE, Limits
from evolve.programs.population import Population
from evolve.retention import retained
from evolve.settings import integer, number, population_setting

INITIAL_HEIGHT = 5
MAX_ENTRIES = 20_000_000  # in a grammar: nonterminals times rules times slots


class GrammarSampler(GenerationalEDA):
    """An EDA whose model is a grammar. It starts from random trees. If it is `elitist`, the selected live on."""

    population_size: int = population_setting(500, least=2)
    max_height: int = integer(10, 1)
    max_size: int = integer(127, 1, MAX_SIZE)
    selection: float = number(0.1, 0, 0.9)

    elitist = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_population(self.population_size, least=2, nodes=self.max_size)
        self.n_selected = max(1, int(self.selection * self.population_size))
        self.limits = Limits.checked(self.language, self.max_height, self.max_size)
        self.grammar: Grammar | None = None  # the last one learned

    @abstractmethod
    def learn(self, selected: Population) -> Grammar:
        """A grammar of these programs, which come best first."""

    def select(self) -> Population:
        """The best, with one program for each error, so that none takes over."""
        return self.population.take(retained(self.population, self.n_selected))

    def _breed(self) -> Population:
        if not len(self.population):
            height = min(self.max_height, INITIAL_HEIGHT)
            return random_trees(self.language, self.rng, self.population_size, height, self.max_size)
        selected = self.select()
        self.grammar = self.learn(selected)
        if self.elitist:
            self._survivors = selected
        return self.grammar.sample(self.rng, self.population_size - len(self._survivors), self.limits)

    def check_entries(self, nonterminals: int, rules: int, remedy: str) -> None:
        nonterminals *= len(self.language.type_table.fits)  # each is sampled as one for each type
        if nonterminals * rules * int(self.language.arities.max()) > MAX_ENTRIES:
            raise InputError(
                f"a grammar of up to {nonterminals:,} nonterminals with {rules:,} rules each is past the "
                f"limit of {MAX_ENTRIES:,} entries; lower {remedy}"
            )
