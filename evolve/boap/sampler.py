"""BOA programming as Looks (2005) runs it in chapter 4."""

from collections.abc import Mapping
from time import process_time

import numpy as np

from evolve.boap.curried import Curried
from evolve.boap.encoding import Encoding
from evolve.boap.genomes import MAX_LEAVES, Alphabet, from_root
from evolve.boap.gep import GEP
from evolve.boap.model import Model
from evolve.boap.prior import affinities, relation_weights
from evolve.boap.replacement import restricted_tournament
from evolve.errors import InputError, check_choice, check_count, check_flag, check_number
from evolve.memory import check_population
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population

MODELS = {"trees": 0.2, "empty": 0.2, "none": 0.9}  # and the share of the population that is crossed
GENOMES = ("zigzag", "gep", "curried")
REPLACEMENTS = ("half", "tournament")
GENERATIONS = 40  # the default population spreads the budget over these
POPULATIONS = (20, 10_000)  # and stays within these bounds
WINDOW = 20  # rivals in a restricted tournament


class BOAP:
    """Each generation keeps its top half, samples the rest from a model, and is then partly crossed.

    docs/method/samplers/boap.md defines the settings. `model` and `genomes` are those of the latest generation.
    """

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        evaluations: int = 25_000,
        population: int | None = None,
        max_size: int = MAX_LEAVES,
        max_height: int = MAX_LEAVES,
        model: str = "trees",
        selection: float = 0.1,
        crossover: float | None = None,
        replacement: str = "half",
        penalty: float = 0.0,
        width: float = 0.5,
        combinators: str = "",
        initial_size: float = 12,
        relevance: Mapping[str, float] | None = None,
        prior: float = 2.0,
        flat: bool = False,
        genome: str = "zigzag",
        head: int = 24,
    ) -> None:
        check_choice("model", model, MODELS)
        check_choice("replacement", replacement, REPLACEMENTS)
        check_choice("genome", genome, GENOMES)
        check_count("head", head, 1, MAX_LEAVES)
        if genome != "zigzag" and (combinators or replacement != "half"):
            raise InputError(f"combinators and restricted tournaments need zigzag genomes, not {genome}")
        self.crossover = MODELS[model] if crossover is None else crossover
        check_count("evaluations", evaluations, 1)
        check_count("max_size", max_size, 1)
        check_count("max_height", max_height, 1)
        check_number("selection", selection, 0, 1)
        check_number("crossover", self.crossover, 0, 1)
        check_number("penalty", penalty, 0)
        check_number("width", width, 0)
        check_number("prior", prior, 0)
        check_flag("flat", flat)
        check_number("initial_size", initial_size, 1)
        if model == "none" and not self.crossover:
            raise InputError("with neither a model nor crossover, boap would make nothing new")
        if population is None:
            renewed = self.crossover if model == "none" else (1 + self.crossover) / 2
            population = int(np.clip(round(evaluations / (1 + GENERATIONS * renewed)), *POPULATIONS))
        check_population(population, least=4)
        self.rng = rng
        self.population_size = population
        self.max_size = max_size
        self.max_height = max_height
        self.kind = model
        self.selection = selection
        self.replacement = replacement
        self.penalty = penalty
        self.width = width
        self.prior = prior
        self.flat = flat
        self.alphabet = Alphabet(language, str(combinators).upper())
        self.model: Model | None = None
        self.modelling_seconds = 0.0  # spent on learning models and sampling from them
        self._max_leaves = min(max_size, head if genome == "gep" else MAX_LEAVES)
        limits = Limits(max_height, max_size)
        self._zigzags = Encoding(self.alphabet, limits, self._max_leaves)
        self._encoding: Encoding | GEP | Curried = self._zigzags
        if genome == "gep":
            self._encoding = GEP(language, limits, self._max_leaves)
        elif genome == "curried":
            self._encoding = Curried(language, limits, self._max_leaves)
        self.genomes = Population.of(self._encoding.genes, [], [])
        self._size_range = [max(1, min(round(initial_size * k / 3), self._max_leaves)) for k in (2, 4)]
        self._relation_weights = relation_weights(relevance or {})

    def ask(self) -> Population:
        if np.isfinite(self.genomes.errors).any():
            self._kept, self._asked = self._breed()
        else:  # the start, or nothing to learn from
            smallest, largest = self._size_range
            sizes = self.rng.integers(smallest, largest, size=self.population_size, endpoint=True)
            self._kept = self.genomes.take(slice(0))
            self._asked = self.alphabet.chains(sizes, self.max_height, self.rng)
            if self._encoding is not self._zigzags:  # every encoding starts from the same programs
                self._asked = self._encoding.spell(self._zigzags.decode(self._asked)[0], self.rng)
        return self._encoding.decode(self._asked)[0]

    def tell(self, errors: np.ndarray) -> None:
        self.genomes = Population.join([self._kept, self._asked.scored(errors)])
        if self.replacement == "tournament" and len(self._kept):
            strings, errors = from_root(self.genomes), self.genomes.errors
            self.genomes = self.genomes.take(
                restricted_tournament(strings, errors, self.population_size, WINDOW, self.rng)
            )

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere take the places of worse genomes."""
        genomes = self._encoding.spell(programs.take(programs.sizes <= self._max_leaves), self.rng)
        is_new = ~np.isin(self._encoding.decode(genomes)[0].hashes, self.population.hashes)
        self.genomes = Population.join([self.genomes, genomes.take(is_new)]).best(
            max(len(self.genomes), self.population_size)
        )

    @property
    def population(self) -> Population:
        return self._encoding.decode(self.genomes)[0]

    def _breed(self) -> tuple[Population, Population]:
        """The genomes that stay as they are, and the new ones."""
        ranked = np.lexsort((self.genomes.sizes, self.genomes.errors))
        n_new = self.population_size // 2
        if self.kind == "none":
            new = self.genomes.take(ranked[:n_new])
        else:
            new = self._sample(
                self.genomes.take(ranked[: max(2, round(self.selection * self.population_size))]), n_new
            )
        merged = Population.join([self.genomes.take(ranked[: self.population_size - n_new]), new])
        pairs = min(int(self.crossover * self.population_size), self.population_size - 1) // 2
        crossed = 1 + self.rng.permutation(self.population_size - 1)[: 2 * pairs]  # never the best
        children = self._encoding.cross(merged.take(crossed), self.rng)
        intact, sampled = ~np.isin(np.arange(self.population_size), crossed), np.isnan(merged.errors)
        kept = self.genomes if self.replacement == "tournament" else merged.take(intact & ~sampled)
        return kept, Population.join([merged.take(intact & sampled), children])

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
        if self.kind == "empty":
            return np.inf
        units: np.ndarray | float = self.penalty
        if self._relation_weights.any() and self._encoding is self._zigzags:
            affinity = affinities(genomes, *self._encoding.decode(genomes), self._relation_weights, self.flat)
            kinds = self._encoding.kinds
            units -= self.prior * affinity.repeat(kinds, axis=0).repeat(kinds, axis=1)
        return units * np.log(rows) / 2
