"""OFGP as published: section 4 of Hemberg et al. (2012)."""

from collections.abc import Sequence

from evolve.generations import GenerationalEDA, starting_with
from evolve.memory import check_population
from evolve.ofgp.model import ContextModel
from evolve.ofgp.shapes import bubble_down
from evolve.programs.checking import usable
from evolve.programs.limits import MAX_SIZE, Limits
from evolve.programs.population import Population
from evolve.programs.relatives import MAX_ANCESTORS, ancestors, relatives
from evolve.settings import flag, integer, number, population_setting, programs_setting, setting


class OFGP(GenerationalEDA):
    """Operator-free GP (Hemberg et al. 2012, Algorithm 2), which has no crossover and no mutation.

    It counts n-grams in the best share `alpha` of each generation. It then draws random tree shapes, and fills
    them with symbols according to those counts.

    An n-gram is a node and its n - 1 ancestors. A `context` such as `parent/slot` takes the ancestors' place,
    and then the model backs off unless told otherwise: where a context was seldom seen, it relies on a shorter one.

    Where the paper is silent or says two things, we read it as follows. `n` counts the node itself, as in section
    4.1, although the caption of Fig. 7 calls it the number of ancestors. A size counts all nodes, and the first is
    the mean size of GP's first generation. Each generation's counts replace the last. Every context has one
    pseudo-count, which the symbols of the needed arity share evenly.

    Types rule out most random shapes. So in a typed language the model chooses the shapes, the first generation is
    ramped half-and-half, and `initial_size` has no effect.

    Args:
        initial_size: The mean size of the first shapes. Later ones have the mean size of the selected programs.
        context: Any of `parent`, `grandparent`, `ancestor3` to `ancestor64`, `sibling`, `uncle`, `slot` and
            `depth`, joined by slashes, or `none`.
        smoothing: The pseudo-counts of each context.
        backoff: Whether those follow the chances in a shorter context. Otherwise they are spread evenly.
        accumulate: Whether each generation's counts are added to the old ones.
        max_height: The paper has no limit on height or size, and runs on Pagie never meet the defaults.
        first_generation: Programs that stand in for the random first ones.
        first_counts: Programs that are counted in every generation, with a fifth of the weight of the selected.
    """

    population_size: int = population_setting(2000)
    n: int = integer(3, 1, MAX_ANCESTORS + 1)
    alpha: float = number(0.2, 0, 1)
    initial_size: float = number(24, 1, MAX_SIZE)
    context: str | Sequence[str] | None = setting(None)
    smoothing: float = number(1.0, 0)
    backoff: bool = flag(None)
    accumulate: bool = flag(False)
    max_height: int = integer(1000, 1)
    max_size: int = integer(1000, 1, MAX_SIZE)
    first_generation: Population | None = programs_setting()
    first_counts: Population | None = programs_setting()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_population(self.population_size, nodes=self.initial_size)
        if self.backoff is None:
            self.backoff = self.context is not None
        self.context = ancestors(self.n - 1) if self.context is None else relatives(self.context)
        self.n_selected = max(1, round(self.alpha * self.population_size))
        self.limits = Limits.checked(self.language, self.max_height, self.max_size)
        self.first_counts = usable(self.first_counts, self.language, self.limits)
        self.mean_size = self.initial_size
        self.model = self._model_of(self.population)

    def _breed(self) -> Population:
        shapes = bubble_down(self.language, self.rng, self.population_size, self.mean_size, self.limits)
        self._earlier = self.model.programs
        drawn = self.model.sample(self.rng, self.population_size, self.limits, shapes)
        if len(self.population):
            return drawn
        return starting_with(usable(self.first_generation, self.language, self.limits), drawn)

    def _update_model(self) -> None:
        selected = self.population.best(self.n_selected)
        self.mean_size = selected.sizes.mean()
        counted = Population.join([self._earlier, selected]) if self.accumulate else selected
        self.model = self._model_of(counted)

    def _model_of(self, programs: Population) -> ContextModel:
        context = relatives(self.context or ())
        return ContextModel(programs, context, self.smoothing, self.backoff, first_counts=self.first_counts)
