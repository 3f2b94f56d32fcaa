"""OFGP with an elite, and with shapes of the model's own choice."""

from collections.abc import Sequence

import numpy as np

from evolve.errors import check_count, check_number
from evolve.memory import check_population
from evolve.ofgp.model import ContextModel
from evolve.ofgp.shapes import bubble_down
from evolve.programs.language import Language
from evolve.programs.limits import MAX_SIZE, Limits
from evolve.programs.population import Population
from evolve.programs.relatives import ancestors, relatives
from evolve.retention import retained
from evolve.seen import Seen

LEAST_ASKED = 0.2  # of a generation, repeats included, so that a model with nothing new still ends its run


class EliteOFGP:
    """Samples whole trees, shapes included, from a model of the `elite` best distinct programs so far.

    A program that was sampled before is not evaluated again. `extra_context` follows `context`, so it is
    the first to be dropped on backing off.
    """

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        population: int = 2000,
        elite: int = 100,
        initial_size: float = 24,
        context: str | Sequence[str] = ancestors(3),
        extra_context: str | Sequence[str] = (),
        smoothing: float = 1.0,
        noise: float = 0.02,
        max_height: int = 16,
        max_size: int = 127,
    ) -> None:
        check_count("elite", elite, 1)
        check_number("initial_size", initial_size, 1, MAX_SIZE)
        check_population(population, nodes=initial_size)
        check_number("smoothing", smoothing, 0)
        check_number("noise", noise, 0, 1)
        self.language = language
        self.rng = rng
        self.population_size = population
        self.n_elite = elite
        self.initial_size = initial_size
        self.limits = Limits.checked(language, max_height, max_size)
        self.population = Population.of(language, [], [])
        names = tuple(dict.fromkeys(relatives(context) + relatives(extra_context)))
        self.model = ContextModel(self.population, names, smoothing, noise=noise)
        self._seen = Seen()

    def ask(self) -> Population:
        shapes = None
        if not len(self.population):
            shapes = bubble_down(
                self.language, self.rng, self.population_size, self.initial_size, self.limits
            )
        drawn = self.model.sample(self.rng, self.population_size, self.limits, shapes)
        is_new = self._seen.admit(drawn.hashes[::-1])[::-1]  # of equal programs, the last counts as new
        count = max(is_new.sum(), int(LEAST_ASKED * self.population_size))
        asked = np.argsort(~is_new, kind="stable")[:count]
        self._asked = drawn.take(asked)
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        self.population = Population.join([self.model.programs, self._asked.scored(errors)])
        self._learn(self.population)

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere compete for the elite."""
        self._seen.admit(programs.hashes)
        self._learn(Population.join([self.model.programs, programs]))

    def _learn(self, candidates: Population) -> None:
        model = self.model
        elite = candidates.take(retained(candidates, self.n_elite))
        self.model = ContextModel(elite, model.context, model.smoothing, noise=model.noise)
