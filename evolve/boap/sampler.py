"""BOA programming as Looks (2005) runs it in chapter 4."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from time import process_time

import numpy as np

from evolve.boap.curried import Curried
from evolve.boap.decoding import decode
from evolve.boap.encoding import Encoding
from evolve.boap.genomes import MAX_LEAVES, Alphabet, from_root
from evolve.boap.gep import GEP
from evolve.boap.model import Model
from evolve.boap.prior import affinities, relation_weights
from evolve.boap.replacement import restricted_tournament
from evolve.errors import InputError
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.settings import Configurable, choice, flag, integer, number, population_setting, setting

MODELS = {"trees": 0.2, "empty": 0.2, "none": 0.9}  # and the share of the population that is crossed
GENOMES = ("zigzag", "gep", "curried")
REPLACEMENTS = ("half", "tournament")
GENERATIONS = 40  # the default population spreads the budget over these
POPULATIONS = (20, 10_000)  # and stays within these bounds
WINDOW = 20  # rivals in a restricted tournament


class BaseBOAP(Configurable, ABC):
    """An EDA that learns a Bayesian network with decision trees over linear genomes.

    docs/method/samplers/boap.md defines the settings. `model` and `genomes` are those of the latest generation.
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

    def __post_init__(self) -> None:
        if self.model_kind == "none" and not self.crossover:
            raise InputError("with neither a model nor crossover, boap would make nothing new")
        self.alphabet = Alphabet(self.language, str(self.combinators).upper())
        self.model: Model | None = None
        self.modelling_seconds = 0.0  # spent on learning models and sampling from them
        limits = Limits(self.max_height, self.max_size)
        self._encoding = self._choose_encoding(limits)
        self.genomes = Population.of(self._encoding.genes, [], [])
        self._relation_weights = relation_weights(self.relevance or {})

    def _choose_encoding(self, limits: Limits) -> Encoding | GEP | Curried:
        return Encoding(self.alphabet, limits, min(self.max_size, MAX_LEAVES))

    @abstractmethod
    def _breed(self) -> tuple[Population, Population]:
        """The genomes that stay as they are, and the new ones."""

    def ask(self) -> Population:
        if np.isfinite(self.genomes.errors).any():
            self._kept, self._asked = self._breed()
        else:  # the start, or nothing to learn from
            self._kept, self._asked = self.genomes.take(slice(0)), self._random_genomes()
        return self._encoding.decode(self._asked)[0]

    def tell(self, errors: np.ndarray) -> None:
        self.genomes = Population.join([self._kept, self._asked.scored(errors)])

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere take the places of worse genomes."""
        genomes = self._encoding.spell(programs.take(programs.sizes <= self._encoding.max_leaves), self.rng)
        is_new = ~np.isin(self._encoding.decode(genomes)[0].hashes, self.population.hashes)
        candidates = Population.join([self.genomes, genomes.take(is_new)])
        self.genomes = candidates.best(max(len(self.genomes), self.population_size))

    @property
    def population(self) -> Population:
        return self._encoding.decode(self.genomes)[0]

    def _random_genomes(self) -> Population:
        """Every encoding starts from the same programs."""
        max_leaves = self._encoding.max_leaves
        smallest, largest = (max(1, min(round(self.initial_size * k / 3), max_leaves)) for k in (2, 4))
        sizes = self.rng.integers(smallest, largest, size=self.population_size, endpoint=True)
        chains = self.alphabet.chains(sizes, self.max_height, self.rng)
        if isinstance(self._encoding, Encoding):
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
        self.model = Model.learn(variables, table, copies, self._costs(distinct, len(selected)))
        genomes = self._encoding.genomes(self._draw(self.model, table, count))
        self.modelling_seconds += process_time() - start
        return genomes

    def _draw(self, model: Model, table: np.ndarray, count: int) -> np.ndarray:
        return model.sample(count, self.rng, self.width)

    def _costs(self, genomes: Population, rows: int) -> np.ndarray | float:
        """Minus the log prior of a split. The unit is BIC's price of a parameter."""
        if self.model_kind == "empty":
            return np.inf
        units: np.ndarray | float = self.penalty
        if self._relation_weights.any() and isinstance(self._encoding, Encoding):
            affinity = affinities(genomes, *self._encoding.decode(genomes), self._relation_weights, self.flat)
            kinds = self._encoding.kinds
            units -= self.prior * affinity.repeat(kinds, axis=0).repeat(kinds, axis=1)
        return units * np.log(rows) / 2


class BOAP(BaseBOAP):
    """Each generation keeps its top half, samples the rest from a model, and is then partly crossed."""

    selection: float = number(0.1, 0, 1)
    replacement: str = choice("half", REPLACEMENTS)
    genome: str = choice("zigzag", GENOMES)
    head: int = integer(24, 1, MAX_LEAVES)

    def __post_init__(self) -> None:
        if self.genome != "zigzag" and (self.combinators or self.replacement != "half"):
            raise InputError(f"combinators and restricted tournaments need zigzag genomes, not {self.genome}")
        if self.crossover is None:
            self.crossover = MODELS[self.model_kind]
        if self.population_size is None:
            renewed = self.crossover if self.model_kind == "none" else (1 + self.crossover) / 2
            affordable = round(self.evaluations / (1 + GENERATIONS * renewed))
            self.population_size = int(np.clip(affordable, *POPULATIONS))
        super().__post_init__()

    def _choose_encoding(self, limits: Limits) -> Encoding | GEP | Curried:
        if self.genome == "gep":
            return GEP(self.language, limits, min(self.max_size, self.head))
        if self.genome == "curried":
            return Curried(self.language, limits, min(self.max_size, MAX_LEAVES))
        return super()._choose_encoding(limits)

    def tell(self, errors: np.ndarray) -> None:
        super().tell(errors)
        if self.replacement == "tournament" and len(self._kept):
            strings, errors = from_root(self.genomes), self.genomes.errors
            survivors = restricted_tournament(strings, errors, self.population_size, WINDOW, self.rng)
            self.genomes = self.genomes.take(survivors)

    def _breed(self) -> tuple[Population, Population]:
        ranked = np.lexsort((self.genomes.sizes, self.genomes.errors))
        n_new = self.population_size // 2
        if self.model_kind == "none":
            new = self.genomes.take(ranked[:n_new])
        else:
            n_selected = max(2, round(self.selection * self.population_size))
            new = self._sample(self.genomes.take(ranked[:n_selected]), n_new)
        merged = Population.join([self.genomes.take(ranked[: self.population_size - n_new]), new])
        pairs = min(int(self.crossover * self.population_size), self.population_size - 1) // 2
        crossed = 1 + self.rng.permutation(self.population_size - 1)[: 2 * pairs]  # never the best
        children = self._encoding.cross(merged.take(crossed), self.rng)
        intact, sampled = ~np.isin(np.arange(self.population_size), crossed), np.isnan(merged.errors)
        kept = self.genomes if self.replacement == "tournament" else merged.take(intact & ~sampled)
        return kept, Population.join([merged.take(intact & sampled), children])
