"""`+profile` with no profile at hand: the run's first tenth learns one.

Its good programs all come from one run, so the edges of its network may be due to descent.
"""

from collections.abc import Generator
from dataclasses import replace
from typing import cast

import numpy as np

from evolve import InputError, Population, Problem, Sampler
from evolve.algorithms import Algorithm
from evolve.gp import GP
from evolve.prior import Fold, Guided
from evolve.programs.checking import checked
from evolve.pruning import pruning
from evolve.retention import retained
from evolve.search import knows_constants, tell, wants_cases
from popstat.profile import informed
from popstat.profile.training import TrainingData

PARTS = 10  # the pilot takes one of this many parts of the budget
LEAST_BUDGET = 2000
FOR_PRUNING = 0.2  # of the pilot
GENERATIONS = 5  # at least, so a larger population is cut down
FOLDS = 8  # the best programs of distinct errors
MAX_IDLE = 10  # empty generations in a row

_Steps = Generator[Population, np.ndarray, None]  # yields what to ask, and is sent what is told


class Piloted:
    """Runs an algorithm briefly, prunes its best programs and learns a profile; then starts it again with that.

    Everything is asked for, so the search loop charges it all. The pilot's best programs are carried over.

    Attributes:
        pilot_evaluations: The programs that the pilot has asked for.
        changes: What its profile set, once there is one.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        problem: Problem,
        rng: np.random.Generator,
        budget: int,
        use: str,
        guide: bool = True,
    ) -> None:
        if budget < LEAST_BUDGET:
            raise InputError(
                f"a budget of {budget:,} evaluations is too small for the pilot, "
                "the first tenth of a run, which learns a profile; "
                f"allow at least {LEAST_BUDGET:,}, or supply a profile"
            )
        self.pilot_evaluations = 0
        self.changes: list[informed.Change] = []
        self._algorithm = algorithm
        self._problem = problem
        self._rng = rng
        self._use = use
        self._guide = guide
        self._budget = budget
        self._search_budget = int(budget // PARTS * (1 - FOR_PRUNING))
        self._sampler: Sampler = self._pilot().start(problem, rng)
        self.wants_cases, self.knows_constants = wants_cases(self._sampler), knows_constants(self._sampler)
        self._best = Population.of(problem.language, [], [])
        self._steps = self._run()
        self._errors: np.ndarray | None = None

    @property
    def population(self) -> Population:
        return self._sampler.population

    def ask(self) -> Population:
        return next(self._steps) if self._errors is None else self._steps.send(self._errors)

    def tell(self, errors: np.ndarray, cases: np.ndarray | None = None) -> None:
        self._errors, self._cases = errors, cases

    def _pilot(self) -> Algorithm:
        pilot = self._algorithm.with_defaults(evaluations=self._search_budget)
        population = {**pilot.defaults, **pilot.settings}.get("population")
        if isinstance(population, int) and population > self._search_budget // GENERATIONS:
            smaller = {"population": self._search_budget // GENERATIONS}
            elite = pilot.settings.get("elite")
            if pilot.sampler is GP and isinstance(elite, int):  # they keep their share
                smaller["elite"] = elite * smaller["population"] // population
            return replace(pilot, settings={**pilot.settings, **smaller})
        return pilot

    def _run(self) -> _Steps:
        yield from self._search()
        yield from self._prune()
        self._restart()
        while True:
            errors = yield self._sampler.ask()
            tell(self._sampler, errors, self._cases)

    def _search(self) -> _Steps:
        idle = 0
        while (room := self._search_budget - self.pilot_evaluations) and idle < MAX_IDLE:
            asked = checked(self._sampler.ask()).translated(self._problem.language)
            tried = asked.take(slice(room))
            self.pilot_evaluations += len(tried)
            errors = yield tried
            if len(tried) == len(asked):
                tell(self._sampler, errors, self._cases)
            idle = 0 if len(tried) else idle + 1
            known = Population.join([self._best, tried.scored(errors).take(np.isfinite(errors))])
            self._best = known.take(retained(known, FOLDS))

    def _prune(self) -> _Steps:
        smaller = [self._best.take(slice(0))]
        for index, error in enumerate(self._best.errors):
            room = (self._budget // PARTS - self.pilot_evaluations) // (len(self._best) - index)
            program, spent = yield from pruning(self._best.take([index]), error, room)
            self.pilot_evaluations += spent
            smaller.append(program)
        self._best = Population.join(smaller)

    def _restart(self) -> None:
        algorithm = self._algorithm.with_defaults(evaluations=self._budget - self.pilot_evaluations)
        if not len(self._best):  # every program failed
            self._sampler = algorithm.start(self._problem, self._rng)
            return
        max_height = self._problem.limits.get("max_height")
        folds = [Fold(self._best.take([index]), max_height) for index in range(len(self._best))]
        profile = TrainingData(programs=folds).profile()
        sampler, self.changes[:] = informed.start(
            algorithm, self._problem, self._rng, profile, self._use, self._guide
        )
        if self._guide:  # otherwise the profile alone carries over
            cast(Guided, sampler).adopt(self._best)
        self._sampler = sampler
