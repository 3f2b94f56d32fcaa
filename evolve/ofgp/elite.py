"""OFGP with an elite, and with shapes of the model's own choice."""

from collections.abc import Sequence

import numpy as np

from evolve.generations import GenerationalEDA, starting_with
from evolve.memory import check_population
from evolve.ofgp.model import ContextModel
from evolve.ofgp.shapes import bubble_down
from evolve.programs.checking import usable
from evolve.programs.limits import MAX_SIZE, Limits
from evolve.programs.population import Population
from evolve.programs.relatives import ancestors, relatives
from evolve.retention import retained
from evolve.seen import Seen
from evolve.settings import integer, number, population_setting, programs_setting, setting

LEAST_ASKED = 0.2  # of a generation, repeats included, so that a model with nothing new still ends its run


class EliteOFGP(GenerationalEDA):
    """Samples whole trees, shapes included, from a model of the `elite` best distinct programs so far.

    A program that was sampled before is not evaluated again. `extra_context` follows `context`, so it is
    the first to be dropped on backing off. In a typed language, where the order of arguments usually matters,
    `slot` follows `parent` unless `context` has it elsewhere.

    `noise` is the share of each arity's probability that is spread evenly over its symbols. `initial_size`,
    `smoothing`, `first_generation` and `first_counts` are as in `ofgp`.
    """

    population_size: int = population_setting(2000)
    elite: int = integer(100, 1)
    initial_size: float = number(24, 1, MAX_SIZE)
    context: str | Sequence[str] = setting(ancestors(3))
    extra_context: str | Sequence[str] = setting(())
    smoothing: float = number(1.0, 0)
    noise: float = number(0.02, 0, 1)
    max_height: int = integer(16, 1)
    max_size: int = integer(127, 1, MAX_SIZE)
    first_generation: Population | None = programs_setting()
    first_counts: Population | None = programs_setting()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_population(self.population_size, nodes=self.initial_size)
        self.limits = Limits.checked(self.language, self.max_height, self.max_size)
        self.first_counts = usable(self.first_counts, self.language, self.limits)
        context = list(relatives(self.context))
        if self.language.is_typed and "parent" in context and "slot" not in context:
            context.insert(context.index("parent") + 1, "slot")
        self._context = tuple(dict.fromkeys([*context, *relatives(self.extra_context)]))
        self._update_model()
        self._seen = Seen()

    def _breed(self) -> Population:
        shapes = None
        if not len(self.population):
            shapes = bubble_down(
                self.language, self.rng, self.population_size, self.initial_size, self.limits
            )
        drawn = self.model.sample(self.rng, self.population_size, self.limits, shapes)
        if not len(self.population):
            drawn = starting_with(usable(self.first_generation, self.language, self.limits), drawn)
        is_new = self._seen.admit(drawn.hashes[::-1])[::-1]  # of equal programs, the last counts as new
        count = max(is_new.sum(), int(LEAST_ASKED * self.population_size))
        return drawn.take(np.argsort(~is_new, kind="stable")[:count])

    def tell(self, errors: np.ndarray) -> None:
        """The elite comes first, so that a new program which only ties does not displace a member."""
        self.population = Population.join([self.model.programs, self._asked.scored(errors)])
        self._update_model()

    def _admit(self, programs: Population) -> np.ndarray:
        self._seen.admit(programs.hashes)
        return super()._admit(programs)

    def _update_model(self) -> None:
        elite = self.population.take(retained(self.population, self.elite))
        self.model = ContextModel(
            elite, self._context, self.smoothing, noise=self.noise, first_counts=self.first_counts
        )
