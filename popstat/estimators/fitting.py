"""One fit, from arrays to a front of formulas, within its budget."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from math import inf
from threading import RLock
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from evolve import InputError
from evolve.algorithms import Algorithm
from evolve.problems.meter import Meter
from evolve.programs.definitions import Definition
from evolve.programs.powers import Tree
from popstat.estimators.combining import PartCombiner
from popstat.estimators.noises import BernoulliNoise, Noise, capped, regression_noises
from popstat.estimators.rows import InputRows
from popstat.estimators.search import FormulaSearch, Starter
from popstat.estimators.selection import FormulaSelector, refitted
from popstat.estimators.trees import variables_in
from popstat.profile.informed import guided
from popstat.profile.model import Profile
from popstat.store import PathLike

SCORED_ROWS, REFITTED_ROWS = 1500, 20_000
ROWS_AT_AN_END, ROWS_AT_ENDS = 5, 100  # of one column, and of all; more would crowd out the random rows
# Left over for refining what the last run finds, and for writing it out.
RESERVED_SECONDS, RESERVED_EVALUATIONS = 0.08, 6000

_TURN = RLock()


class FoundFormulas(NamedTuple):
    """What one fit returns."""

    front: list[Tree]  # by size
    chosen: int  # its place on the front
    outliers: np.ndarray  # a mask of the rows that it leaves out
    rows: np.ndarray  # to which its constants were fitted
    noise: Noise  # of those rows


@dataclass(frozen=True)
class FitTask:
    """The settings and the budget of a search for one formula."""

    functions: Mapping[str, int | Definition]
    max_size: int
    evaluations: float = inf
    seconds: float = inf
    classify: bool = False
    start: Starter = Algorithm.start

    @property
    def definitions(self) -> dict[str, Definition]:
        return {name: given for name, given in self.functions.items() if callable(given)}

    def run(
        self,
        columns: Sequence[np.ndarray],
        targets: np.ndarray,
        rng: np.random.Generator,
        meter: Meter,
        progress: Callable[[float], None],
        weights: np.ndarray | None = None,
    ) -> FoundFormulas:
        """Search until a formula is exact, or the meter reaches a budget.

        To classify, the targets are 0 and 1. `progress` is called with the best error. `weights` are positive.
        """
        functions = {"+": 2, "*": 2, **self.functions}
        picked = _picked(columns, targets, rng, self.classify)
        weights = np.ones(len(targets)) if weights is None else weights

        def inputs(variables: Iterable[int], rows: np.ndarray | slice) -> InputRows:
            return InputRows({index: columns[index][rows] for index in variables}, self.definitions, meter)

        with _working(meter):
            scored = picked if len(picked) <= SCORED_ROWS else rng.permutation(picked[:SCORED_ROWS])
            rows = inputs(range(len(columns)), scored)
            # Formulas are judged on each row as if it were new, which a row of huge weight would dominate.
            noises = self._noises(targets[scored], capped(weights[scored]))
            selector = FormulaSelector(rows, targets[scored], noises, functions, self.max_size, rng)
            combiner = PartCombiner(selector)
            search = FormulaSearch(combiner, functions, self.start, rng)
        reserve = min(RESERVED_EVALUATIONS, (self.evaluations - meter.evaluations) / 4)
        while not search.is_done:
            evaluations = self.evaluations - reserve - meter.evaluations
            seconds = max(self.seconds - RESERVED_SECONDS, self.seconds / 2) - meter.seconds
            if evaluations < 1 or (seconds <= 0 and search.has_a_baseline):
                break
            with _working(meter):
                search.step(evaluations, seconds)
            progress(selector.best.error)
        with _working(meter):
            search.simplify()
            combiner.fill_front()
            front = selector.front()
        chosen = [each is selector.best for each in front].index(True)
        trees = [scored.tree for scored in front]
        noise, used = selector.noises.index(selector.best.noise), variables_in(trees[chosen]) | {0}
        with _working(meter):
            final = self._noises(targets[picked], weights[picked])[noise]
            if len(picked) > SCORED_ROWS or np.ptp(weights):
                trees[chosen] = refitted(trees[chosen], inputs(used, picked), final)[0]
            outputs = inputs(used, slice(None)).outputs(trees[chosen])[0]
            outliers = self._noises(targets, weights)[noise].outliers(outputs)
            return FoundFormulas(trees, chosen, outliers, picked, final)

    def _noises(self, targets: np.ndarray, weights: np.ndarray) -> list[Noise]:
        weights = weights / weights.mean()
        return [BernoulliNoise(targets, weights)] if self.classify else regression_noises(targets, weights)


@contextmanager
def _working(meter: Meter) -> Iterator[None]:
    """A step of a fit. Fits in threads take turns, since under Python's lock they would only slow each other.

    BLAS gets one thread, because the meter would not count others. That limit is the whole process's.
    """
    with _TURN, _thread_pools().limit(limits=1), np.errstate(all="ignore"), meter.running():
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()  # finding them takes milliseconds


def starter(profile: Profile | PathLike | None) -> Starter:
    """Starts each run's sampler, with the profile's prior if there is one."""
    if profile is None:
        return Algorithm.start
    prior = (profile if isinstance(profile, Profile) else Profile.load(profile)).prior
    if prior is None:
        raise InputError(
            "this profile has no prior (its model of good programs) to guide the search; "
            "make a new one with `popstat learn`"
        )
    return partial(guided, prior=prior)


def _picked(
    columns: Sequence[np.ndarray], targets: np.ndarray, rng: np.random.Generator, classify: bool
) -> np.ndarray:
    """Random rows, led by those that a sample must not miss: one of each class, and the ends of each column."""
    order = rng.permutation(len(targets))
    needed = np.unique(targets, return_index=True)[1].tolist() if classify else []
    if len(targets) > SCORED_ROWS:
        each = max(min(ROWS_AT_AN_END, ROWS_AT_ENDS // (2 * len(columns))), 1)
        for column in columns[: ROWS_AT_ENDS // 2]:
            ranks = np.argpartition(column, [each, -each])
            needed += [*ranks[:each], *ranks[-each:]]
    is_needed = np.isin(order, needed)
    return np.append(order[is_needed], order[~is_needed])[:REFITTED_ROWS]
