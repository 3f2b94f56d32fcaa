"""A user's DEAP toolbox as an algorithm, and the fitnesses that its `select` sees."""

from typing import Any

import numpy as np
from deap import base, tools

from evolve import InputError, Language, Population, Problem
from evolve.errors import check_number, counted
from evolve.memory import check_population
from evolve.problems.meter import Meter
from evolve.settings import flag, setting
from evolve.stock.loop import CXPB, MUTPB, POPULATION, DeapLoop
from popstat.evidence.evaluator import translated
from popstat.sources.deap_problem import DeapProblem
from popstat.toolboxes.charging import calls_charged, code_of
from popstat.toolboxes.operators import (
    check_evaluate,
    operators_of,
    own_size,
    programs_of,
    trial_generation,
    try_out,
)

FAILED = 1e300  # a failed program's error. Infinity would give NaN in epsilon-lexicase and crowding distances
_PROPORTIONAL = (tools.selRoulette, tools.selStochasticUniversalSampling)  # they add up the fitnesses


class DeapAlgorithm:
    """A DEAP toolbox as an algorithm, for `study`, `learn` and `compare`. It runs as in `eaSimple`.

    The problem gives the fitnesses, and so takes the place of the toolbox's `evaluate` and `map`.

    On a `DeapProblem`, `select` sees what `evaluate` gave, or only the error if the fitness has one weight.
    On any other problem it sees the error or the errors by case, and a maximised value is Koza's adjusted
    fitness, 1 / (1 + error). Each value of a failed program is 1e300, or minus that where more is better, or
    0 for a roulette. In a study's controls, `random` replaces `select` with `selRandom`, and `hash` gives
    each value its own hash of the program.

    If the problem or the command sets `max_height` or `max_size`, a child past it is replaced as by
    `staticLimit`, and an initial individual past it is drawn again.

    An operator that calls `evaluate` itself is charged for each call, which a comparison shows as
    `probe_evaluations`. Counting makes the operators slower. Calls that go to a pool are not charged, nor are
    calls so rare that a trial of about 50 mutations sees none. In controls, such operators see the real
    fitness.

    Args:
        toolbox: It needs `select`, `mate` and `mutate`, and `population` or `individual`. They are taken as
            they are now, so others may then be registered to make another algorithm.
        population: Individuals in a generation. By default the size that the toolbox fixes, or the command's.
        cxpb: The chance of a crossover.
        mutpb: The chance of a mutation.
        lambda_: With this many children in each generation, the loop is `eaMuPlusLambda`. `selNSGA2` needs it.
        name: What tables and figures call it.
    """

    def __init__(
        self,
        toolbox: base.Toolbox,
        population: int | None = None,
        cxpb: float = CXPB,
        mutpb: float = MUTPB,
        *,
        lambda_: int | None = None,
        name: str = "toolbox",
    ) -> None:
        if not isinstance(toolbox, base.Toolbox):
            raise InputError(f"DeapAlgorithm takes a DEAP toolbox, not a {type(toolbox).__name__}")
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"an algorithm's name must be some text, not {name!r}")
        if isinstance(population, list):
            raise InputError(
                "population is the number of individuals; each run makes its own with the toolbox"
            )
        check_number("cxpb", cxpb, 0, 1)
        check_number("mutpb", mutpb, 0, 1)
        size = own_size(toolbox) if population is None else population
        counts = {
            key: count for key, count in {"population": size, "lambda_": lambda_}.items() if count is not None
        }
        for count in counts.values():
            check_population(count)
        self.__name__ = name
        self.settings = {"cxpb": float(cxpb), "mutpb": float(mutpb)} | {
            key: int(n) for key, n in counts.items()
        }
        self.toolbox = operators_of(toolbox, cxpb, mutpb)

        meter, evaluate = Meter(), getattr(toolbox, "evaluate", None)
        with meter.running(), calls_charged(code_of(evaluate)):
            trial = try_out(self.toolbox, self.settings)
        self.charged_code = code_of(evaluate) if meter.evaluations else None  # if the operators call it
        self._trial_children: list[int] | None = trial.children
        smallest = min(trial.parents, key=len)
        self.weights = tuple(smallest.fitness.weights)
        self._tried = programs_of(trial.parents)
        # An operator in a module that a worker imports may look these up in `creator`.
        self._classes = type(smallest), *map(type, smallest if isinstance(smallest[0], list) else ())
        if evaluate:
            check_evaluate(evaluate, smallest)

    def __getstate__(self) -> dict[str, Any]:
        """On a typed set, DEAP's crossovers may make other children in another process."""
        return vars(self) | {"_trial_children": None}

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        return f"<DeapAlgorithm {self.__name__!r}: {settings}>"

    def __call__(
        self,
        language: Language,
        rng: np.random.Generator,
        population: int = POPULATION,
        cxpb: float = CXPB,
        mutpb: float = MUTPB,
        lambda_: int | None = None,
        max_height: int | None = None,
        max_size: int | None = None,
        random_selection: bool = False,
        is_own_fitness: bool = False,
        is_control: bool = False,
    ) -> "ToolboxSampler":
        """The sampler of one run."""
        translated(self._tried, language)  # refuses a problem that lacks the toolbox's symbols
        shared = population, cxpb, mutpb, lambda_, max_height, max_size, random_selection
        return ToolboxSampler(language, rng, *shared, self, is_own_fitness, is_control)

    def posed(self, problem: Problem) -> Problem:
        """The problem, adapted if need be so that it gives a value for each objective of the toolbox's fitness."""
        self._check_unchanged()
        if not isinstance(problem, DeapProblem) or problem.rule is None:
            if len(self.weights) > 1 and not problem.has_cases:
                raise InputError(_other_length(self.weights, 1))
            return problem
        if len(self.weights) not in (1, problem.rule.values):
            raise InputError(_other_length(self.weights, problem.rule.values))
        deciding = np.array(self.weights if len(self.weights) == 1 else self.weights[problem.rule.counted])
        if (deciding < 0).any() and (deciding > 0).any():
            raise InputError("the toolbox's weights have both signs, so give the DeapProblem an objective=")
        if problem.maximize and (deciding < 0).any():
            raise InputError(f"{problem.name} has maximize=True, but the toolbox's fitness is minimised")
        if not problem.maximize and (deciding > 0).any():
            raise InputError("the toolbox's fitness is maximised, so give the DeapProblem maximize=True")
        has_objectives = len(self.weights) > 1 and not problem.has_cases
        return problem.by_objective(np.greater(self.weights, 0)) if has_objectives else problem

    def _check_unchanged(self) -> None:
        """Otherwise two variants that were made one after the other could both run as the second."""
        if (
            self._trial_children
            and self._trial_children != trial_generation(self.toolbox, self.settings).children
        ):
            raise InputError(
                f"the operators of {self.__name__!r} have changed since it was made, through a variable or a part "
                "of the toolbox that they look up as they run; make it again, and give each variant its own"
            )


class ToolboxSampler(DeapLoop):
    """One run of a `DeapAlgorithm`."""

    algorithm: DeapAlgorithm = setting(None)
    is_own_fitness: bool = flag(False)  # the errors come from a DeapProblem
    is_control: bool = flag(False)

    knows_constants = True  # they come from the user's own ephemerals and mutations

    @property
    def wants_cases(self) -> bool:
        return len(self.algorithm.weights) > 1 and not self.is_control

    def ask(self) -> Population:
        with calls_charged(self.algorithm.charged_code):
            return super().ask()

    def tell(self, errors: np.ndarray, cases: np.ndarray | None = None) -> None:
        with calls_charged(self.algorithm.charged_code):
            super().tell(errors, cases)

    def _toolbox(self) -> base.Toolbox:
        return self.algorithm.toolbox

    def _encoded(self, individuals: list[Any]) -> Population:
        if tuple(individuals[0].fitness.weights) != self.algorithm.weights:
            raise InputError(
                "the toolbox's individuals now have other weights; was their class created again?"
            )
        return translated(programs_of(individuals), self.language)

    def _fitness_values(self, errors: np.ndarray, cases: np.ndarray | None) -> np.ndarray:
        """A DeapProblem's errors are turned back into its values. Any others are ranked as the weights say."""
        table, weights = errors[:, None] if cases is None else cases, self.algorithm.weights
        if self.is_control:  # each further value means as little as the error, and is as fixed as it is
            further = [
                np.random.default_rng(bits).random(len(weights) - 1) for bits in errors.view(np.uint64)
            ]
            table = np.hstack([table, further])
        if table.shape[1] != len(weights):
            raise InputError(_other_length(weights, table.shape[1]))
        is_failed = np.isinf(table)
        table = np.where(is_failed, FAILED, table)
        scores = -table if self.is_own_fitness else _adjusted(table)
        values = np.where(np.greater(weights, 0), scores, table)
        if getattr(self.algorithm.toolbox.select, "func", None) in _PROPORTIONAL:
            values[is_failed] = 0
        return values


def _adjusted(errors: np.ndarray) -> np.ndarray:
    """Koza's adjusted fitness, 1 / (1 + error), continued to errors below 0. A roulette needs it positive."""
    return np.where(errors < 0, 1 - errors, 1 / (1 + np.abs(errors)))


def _other_length(weights: tuple[float, ...], given: int) -> str:
    return (
        f"the toolbox's fitness has {len(weights):,} values, but the problem gives {counted(given, 'error')} for "
        "each program; use a DeapProblem with the toolbox's own evaluate"
    )
