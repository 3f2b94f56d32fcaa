"""The protocol of every algorithm, and the one loop that evaluates and counts."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from evolve.errors import InputError
from evolve.problems.base import Problem
from evolve.problems.checking import checked_cases
from evolve.problems.meter import Meter
from evolve.programs.checking import checked
from evolve.programs.constants import with_constants_in_range
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.programs.repair import repaired

MAX_IDLE_GENERATIONS = 100


class Sampler(Protocol):
    """A search algorithm. It proposes programs with `ask`, and is given their errors with `tell`.

    It is built as `Sampler(language, rng, **settings)`, and never sees the problem itself.

    To get an error for each fitness case, as lexicase selection needs, set the attribute `wants_cases` to true.
    The call is then `tell(errors, cases)`, where `cases` has a row for each program. A failed program has
    infinity on every case.

    Draw all random numbers from `rng`, and raise `InputError` for a setting or a language that will not do.
    After 100 empty batches in a row the run ends.

    A constructor that declares `population`, `max_height` or `max_size` gets the user's option, or else the
    problem's own limit. So does one with `**settings`, unless it extends a class that names its settings. In
    a comparison, `evaluations` gets the budget.

    A constructor that declares `probe` can call `probe(rng, cases)` for a `Probe`, or None if the problem has
    none. That runs programs on a few training inputs, and each costs its `share` of an evaluation. If you run
    code of your own on its `inputs`, pay with its `charge(runs)`.

    An optional method `adopt(programs)` gets the programs that a profile's guide has found, after a `tell`
    and before the next `ask`. They are scored, come best first, keep to the sampler's limits, and are no more
    than its `population` holds.
    """

    @property
    def population(self) -> Population:
        """The whole current generation with its errors, as of the last `tell`."""

    def ask(self) -> Population:
        """The next generation's new or changed programs."""

    def tell(self, errors: np.ndarray) -> None:
        """The errors of all the programs last asked for. A failed program has infinity, never NaN."""


class Step(NamedTuple):
    """What `search` yields for each generation."""

    evaluated: Population  # this generation's new programs, with their errors
    evaluations: int  # spent so far: these, the earlier ones, and the runs on a probe


def search(
    sampler: Sampler,
    problem: Problem,
    budget: int | None = None,
    seconds: float | None = None,
    meter: Meter | None = None,
) -> Iterator[Step]:
    """Run a sampler on a problem, and yield each generation.

    The search ends when a budget is spent or the sampler proposes nothing new. Each program that the sampler
    proposes costs one evaluation. Running a program on a few inputs (see `Problem.probe`) costs a fraction of
    one.

    Args:
        sampler: Proposes the programs.
        problem: Gives their errors.
        budget: The most evaluations. If the last batch would exceed it, only the programs that fit are
            evaluated, and the sampler is not told their errors.
        seconds: The most CPU time, which leaves out compiling and whatever the caller does between steps.
            A generation that ends after it is not yielded, unless it is the first.
        meter: A `Meter`, from which you can read the cost. What it has already counted is taken off the budgets.
    """
    check_cases(sampler, problem)
    meter = meter or Meter()
    idle, is_first = 0, True
    while idle < MAX_IDLE_GENERATIONS and (budget is None or meter.evaluations < budget):
        with meter.running():
            asked = checked(sampler.ask())
            if problem.language.is_typed:  # a sampler that was built by hand has no `Repairing` around it
                asked = within_types(asked, sampler, problem.language, Limits.among(problem.limits))
            room = len(asked) if budget is None else max(budget - meter.evaluations, 0)
            programs = asked if room >= len(asked) else asked.take(slice(room))
            errors, cases = _evaluated(programs, problem, wants_cases(sampler))
            programs = programs.scored(errors)
            meter.programs += len(programs)
            spent = meter.evaluations if budget is None else min(meter.evaluations, budget)
            if len(programs) == len(asked):
                tell(sampler, errors.copy(), cases)
        if seconds is not None and meter.seconds > seconds and not is_first:
            return
        idle = 0 if len(programs) else idle + 1
        is_first = False
        yield Step(programs, spent)


def wants_cases(sampler: Sampler) -> bool:
    return getattr(sampler, "wants_cases", False)


def knows_constants(sampler: Sampler) -> bool:
    """Whether its constants come from a user's own operators, and so must stay as they are."""
    return getattr(sampler, "knows_constants", False)


def within_types(
    programs: Population, sampler: Sampler, language: Language, limits: Limits, salt: int = 0
) -> Population:
    """A sampler's programs after the repair, with each constant in its type's range."""
    programs = repaired(programs.translated(language), limits, salt)
    return programs if knows_constants(sampler) else with_constants_in_range(programs, language)


def tell(sampler: Sampler, errors: np.ndarray, cases: np.ndarray | None) -> None:
    """Only a sampler that wants errors by case need take them."""
    sampler.tell(*((errors, cases) if wants_cases(sampler) else (errors,)))


def check_cases(sampler: Sampler, problem: Problem) -> None:
    if wants_cases(sampler) and not problem.has_cases:
        raise InputError(
            f"lexicase selection needs errors by case, and {problem.name} gives only one error for each "
            "program; choose another selection, or a problem that has cases"
        )


def _evaluated(programs: Population, problem: Problem, by_case: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """Their errors and, if asked for, those by case. A program that failed, or is empty, has infinity."""
    if not len(programs):
        return np.empty(0), np.empty((0, 0)) if by_case else None
    errors, cases = checked_cases(problem, programs) if by_case else (problem.errors(programs), None)
    is_sound = np.isfinite(programs.scored(errors).errors) & (programs.sizes > 0)
    if cases is not None:
        cases = np.where(is_sound[:, None] & np.isfinite(cases), cases, np.inf)
    return np.where(is_sound, errors, np.inf), cases


def generator(seed: int, run: int, *purpose: object) -> np.random.Generator:
    """A stream of its own for each purpose, so that no result depends on what else was computed."""
    return np.random.default_rng([seed, run, *(zlib.crc32(str(part).encode()) for part in purpose)])
