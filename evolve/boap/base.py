"""What `boap` and `boap-tuned` share: their genomes, their model and most of their settings."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from time import process_time

import numpy as np

from evolve.boap.affinities import affinities, relation_weights
from evolve.boap.curried import CurriedEncoding
from evolve.boap.decoding import decode
from evolve.boap.encoding import ZigzagEncoding
from evolve.boap.genomes import MAX_LEAVES, ZigzagAlphabet
from evolve.boap.gep import GEPEncoding
from evolve.boap.model import DecisionTreeNetwork
from evolve.errors import InputError
from evolve.generations import starting_with
from evolve.programs.checking import usable
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.settings import (
    Configurable,
    choice,
    flag,
    integer,
    number,
    population_setting,
    programs_setting,
    setting,
)

MODELS = {"trees": 0.2, "empty": 0.2, "none": 0.9}  # and the share of the population that is crossed


class BaseBOAP(Configurable, ABC):
    """An EDA that learns a Bayesian network with decision trees over linear genomes.

    The attributes `model` and `genomes` are those of the latest generation.

    Args:
        evaluations: The budget, from which the default population is worked out.
        max_size: The most nodes in a program. It also limits a genome, which never has more than 128 leaves.
        model: `trees` learns dependencies, `empty` learns none, and `none` uses no model at all.
        crossover: The share of a generation that is crossed.
        penalty: What a split in a decision tree must gain, in units of ln(rows) / 2.
        width: A constant's noise, as a multiple of its leaf's range over the root of the leaf's count.
        combinators: Those of I, K, W, B, S and P that may be leaves, as in `SW`. They make decoding much slower.
        initial_size: The first genomes are well-typed chains of up to 2/3 to 4/3 of this size.
        relevance: A weight for each relation, which `+profile` supplies. A split gets a bonus if the nodes of its
            two positions tend to be related in that way. Only zigzag genomes get the bonus.
        prior: The largest such bonus, in units of ln(rows) / 2.
        flat: Whether every split gets the mean bonus instead, as a control.
        first_generation: Programs that stand in for the random first ones.
    """

    evaluations: int = integer(25_000, 1)
    population_size: int = population_setting(None, least=4)
    max_size: int = integer(MAX_LEAVES, 1)
    max_height: int = integer(MAX_LEAVES, 1)
    model_kind: str = choice("trees", MODELS, keyword="model")
    crossover: float = number(None, 0, 1)
    penalty: float = number(0.0, 0)
    width: float = number(0.5, 0)
    combinators: str = setting("")
    initial_size: float = number(12, 1)
    relevance: Mapping[str, float] | None = setting(None)
    prior: float = number(2.0, 0)
    flat: bool = flag(False)
    first_generation: Population | None = programs_setting()

    def __post_init__(self) -> None:
        if self.model_kind == "none" and not self.crossover:
            raise InputError(
                "with neither a model nor crossover, boap would make nothing new; "
                "give it a model, or a crossover above 0"
            )
        self.alphabet = ZigzagAlphabet(self.language, str(self.combinators).upper())
        self.model: DecisionTreeNetwork | None = None
        self.modelling_seconds = 0.0  # spent on learning models and sampling from them
        limits = Limits(self.max_height, self.max_size)
        self._encoding = self._choose_encoding(limits)
        self.genomes = Population.of(self._encoding.genes, [], [])
        self._relation_weights = relation_weights(self.relevance or {})

    def _choose_encoding(self, limits: Limits) -> ZigzagEncoding | GEPEncoding | CurriedEncoding:
        return ZigzagEncoding(self.alphabet, limits, min(self.max_size, MAX_LEAVES))

    @abstractmethod
    def _breed(self) -> tuple[Population, Population]:
        """The genomes that stay as they are, and the new ones."""

    def ask(self) -> Population:
        if np.isfinite(self.genomes.errors).any():
            self._kept, self._asked = self._breed()
        else:  # the start, or nothing to learn from
            self._kept, self._asked = self.genomes.take(slice(0)), self._random_genomes()
            if self.first_generation and not len(self.genomes):
                given = usable(self.first_generation, self.language, Limits(self.max_height, self.max_size))
                self._asked = starting_with(self._spelt(given), self._asked)
        return self._encoding.decode(self._asked)[0]

    def tell(self, errors: np.ndarray) -> None:
        self.genomes = Population.join([self._kept, self._asked.scored(errors)])

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere take the places of worse genomes."""
        genomes = self._spelt(programs)
        is_new = ~np.isin(self._encoding.decode(genomes)[0].hashes, self.population.hashes)
        candidates = Population.join([self.genomes, genomes.take(is_new)])
        self.genomes = candidates.best(max(len(self.genomes), self.population_size))

    @property
    def population(self) -> Population:
        return self._encoding.decode(self.genomes)[0]

    def _spelt(self, programs: Population) -> Population:
        return self._encoding.spell(programs.take(programs.sizes <= self._encoding.max_leaves), self.rng)

    def _random_genomes(self) -> Population:
        """Every encoding starts from the same programs."""
        max_leaves = self._encoding.max_leaves
        smallest, largest = (max(1, min(round(self.initial_size * k / 3), max_leaves)) for k in (2, 4))
        sizes = self.rng.integers(smallest, largest, size=self.population_size, endpoint=True)
        chains = self.alphabet.chains(sizes, self.max_height, self.rng)
        if isinstance(self._encoding, ZigzagEncoding):
            return chains
        programs, _ = decode(self.alphabet, chains, self.max_size, self.max_height)
        return self._encoding.spell(programs, self.rng)

    def _sample(self, selected: Population, count: int) -> Population:
        """Learn a model of the selected genomes, and draw new ones."""
        start = process_time()
        selected = self._encoding.modelled(selected)
        _, firsts, copies = np.unique(selected.hashes, return_index=True, return_counts=True)
        distinct = selected.take(firsts)
        variables, table = self._encoding.encode(distinct)
        self.model = DecisionTreeNetwork.learn(variables, table, copies, self._costs(distinct, len(selected)))
        genomes = self._encoding.genomes(self._draw(self.model, table, count))
        self.modelling_seconds += process_time() - start
        return genomes

    def _draw(self, model: DecisionTreeNetwork, table: np.ndarray, count: int) -> np.ndarray:
        return model.sample(count, self.rng, self.width)

    def _costs(self, genomes: Population, rows: int) -> np.ndarray | float:
        """Minus the log prior of a split. The unit is BIC's price of a parameter."""
        if self.model_kind == "empty":
            return np.inf
        units: np.ndarray | float = self.penalty
        if self._relation_weights.any() and isinstance(self._encoding, ZigzagEncoding):
            affinity = affinities(genomes, *self._encoding.decode(genomes), self._relation_weights, self.flat)
            kinds = self._encoding.kinds
            units -= self.prior * affinity.repeat(kinds, axis=0).repeat(kinds, axis=1)
        return units * np.log(rows) / 2
