"""OFGP as published: section 4 of Hemberg et al. (2012)."""

from collections.abc import Sequence

import numpy as np

from evolve.errors import check_count, check_flag, check_number
from evolve.memory import check_population
from evolve.ofgp.model import ContextModel
from evolve.ofgp.shapes import bubble_down
from evolve.programs.language import Language
from evolve.programs.limits import MAX_SIZE, Limits
from evolve.programs.population import Population
from evolve.programs.relatives import MAX_ANCESTORS, ancestors, relatives


class OFGP:
    """Algorithm 2: bubble down shapes, and label them from the n-grams of the last generation's best `alpha`.

    An n-gram is a node and its n - 1 ancestors. A `context` such as `parent/slot` takes the ancestors' place,
    and then the model backs off unless told otherwise.
    """

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        population: int = 2000,
        n: int = 3,
        alpha: float = 0.2,
        initial_size: float = 24,
        context: str | Sequence[str] | None = None,
        smoothing: float = 1.0,
        backoff: bool | None = None,
        accumulate: bool = False,
        max_height: int = 1000,
        max_size: int = 1000,
    ) -> None:
        check_count("n", n, 1, MAX_ANCESTORS + 1)
        check_number("alpha", alpha, 0, 1)
        check_number("initial_size", initial_size, 1, MAX_SIZE)
        check_population(population, nodes=initial_size)
        check_number("smoothing", smoothing, 0)
        backoff = context is not None if backoff is None else backoff
        check_flag("backoff", backoff)
        check_flag("accumulate", accumulate)
        self.language = language
        self.rng = rng
        self.population_size = population
        self.n_selected = max(1, round(alpha * population))
        self.limits = Limits.checked(language, max_height, max_size)
        self.context = ancestors(n - 1) if context is None else relatives(context)
        self.smoothing = smoothing
        self.backoff = backoff
        self.accumulate = accumulate
        self.mean_size = initial_size
        self.population = Population.of(language, [], [])
        self.model = ContextModel(self.population, self.context, smoothing, backoff=backoff)

    def ask(self) -> Population:
        shapes = bubble_down(self.language, self.rng, self.population_size, self.mean_size, self.limits)
        self._asked = self.model.sample(self.rng, self.population_size, self.limits, shapes)
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        self.population = self._asked.scored(errors)
        self._earlier = self.model.programs
        self._learn(self.population)

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere compete with the last generation for selection."""
        self._learn(Population.join([self.population, programs]))

    def _learn(self, candidates: Population) -> None:
        selected = candidates.best(self.n_selected)
        self.mean_size = selected.sizes.mean()
        counted = Population.join([self._earlier, selected]) if self.accumulate else selected
        self.model = ContextModel(counted, self.context, self.smoothing, backoff=self.backoff)
