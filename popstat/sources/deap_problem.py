"""A user's DEAP set-up as a problem."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from math import inf
from operator import attrgetter
from typing import Any

import numpy as np
from deap import gp

from evolve import InputError, Population, Problem
from evolve.errors import counted
from evolve.programs.constants import with_whole_constants
from evolve.programs.typechecking import is_well_typed
from evolve.stock.global_random import GlobalRandom
from popstat.sources.deap_calls import EvaluateCalls, Map, Outcome
from popstat.sources.deap_language import SetNodes, individuals_language, small_trees
from popstat.sources.deap_sets import set_list
from popstat.sources.fitness import ErrorRule, check_rule, mean_errors
from popstat.sources.listing import one_tree, tree_counts

SOUND_TREES = 3  # that show how many values `evaluate` gives
MOST_TREES = 16  # in the lists that are tried on a function that takes no lone tree


class DeapProblem(Problem):
    """Your own DEAP problem, for `analyze`, `study` and `compare`: `DeapProblem(pset, toolbox.evaluate)`.

    A program counts as failed if `evaluate` raises an error, gives no finite number or runs out of time.
    `evaluate` is never given a program that breaks the primitive set's types.

    Experiments draw new constants from the range that your ephemeral constants give, and round them where
    only whole ones fit. To find that range, this calls your ephemeral constants with `random` seeded, and
    then restores its state. So make the problem before any other thread runs DEAP.

    If all of an individual's trees have one set, you may give that set alone. `analyze` then takes the number
    of trees from the runs, and the other verbs take the shortest list, of 2 to 16, that `evaluate` accepts.

    Args:
        pset: A `PrimitiveSet` or `PrimitiveSetTyped`. For individuals of several trees, such as those with
            ADFs, a list with the set of each tree.
        evaluate: Takes a `PrimitiveTree` or a list of them, and gives a number, or several in a tuple, list
            or array.
        map: A function such as a pool's `map`, to run the calls of `evaluate` in parallel. Its results may come
            in any order.
        timeout: The seconds that one call of `evaluate` may take.
        cases: If true, several numbers are taken as an error for each fitness case, and their mean is the
            program's error. That is the default for more than three numbers, unless `objective` is given.
        objective: If several numbers are objectives, which of them to use, counted from 0. By default the first.
        maximize: Whether a higher fitness is better. By default a lower one is, unless `analyze` sees otherwise
            in the runs.
        tolerance: A run succeeds when its error is under this. If the fitness is maximised, the error is minus
            the fitness, and no run succeeds unless you give a tolerance.
        name: What tables and figures call it.

    Attributes:
        trees: The length of the list that `evaluate` takes, or 0 if it takes a tree.
    """

    is_own_fitness = True
    _signs: np.ndarray | None = None  # of the objectives, if they take the place of cases

    def __init__(
        self,
        pset: gp.PrimitiveSetTyped | Sequence[gp.PrimitiveSetTyped],
        evaluate: Callable[[Any], Any],
        *,
        map: Map | None = None,
        timeout: float | None = None,
        cases: bool | None = None,
        objective: int | None = None,
        maximize: bool | None = None,
        tolerance: float | None = None,
        name: str = "deap",
    ) -> None:
        if not callable(evaluate):
            given = f"{type(pset).__name__} and {type(evaluate).__name__}"
            raise InputError(f"DeapProblem takes a DEAP primitive set and a function, not {given}")
        psets = set_list(pset)
        check_rule(cases, objective)
        self.name = name
        self.calls = EvaluateCalls(evaluate, map, timeout, psets)
        self.cases, self.objective = cases, objective
        self._stated_tolerance = tolerance
        self._set_direction(maximize)
        self._has_lone_set = isinstance(pset, gp.PrimitiveSetTyped)
        with GlobalRandom(0).installed():  # ephemeral constants draw from the global generators
            nodes = {one: SetNodes(one) for one in dict.fromkeys(psets)}
            for own in nodes.values():
                own.admit([number for other in nodes.values() for number in other.fixed_numbers])
            self.sets = [nodes[one] for one in psets]
            trees, self.rule = self._try_out(psets)
        self._set_trees(trees)

    def _set_direction(self, maximize: bool | None) -> None:
        self.maximize = maximize
        usual = -inf if maximize else Problem.tolerance
        self.tolerance = usual if self._stated_tolerance is None else self._stated_tolerance

    def _set_trees(self, trees: int) -> None:
        self.trees = trees
        notes = [str(self.rule)] if self.rule and self.rule.values > 1 else []
        if self._has_lone_set and trees:
            self.sets = self.sets[:1] * trees
            notes.append(f"an individual is a list of {trees} trees of the one primitive set")
        self.language = individuals_language(self.sets)
        self.error_note = ", and ".join(notes)

    def maximized(self) -> "DeapProblem":
        """A copy of the problem in which a higher fitness is better."""
        other = copy(self)
        other._set_direction(True)
        return other

    def by_objective(self, is_maximized: np.ndarray) -> "DeapProblem":
        """A copy of the problem that reports each objective as a fitness case, negated if it is maximised."""
        other = copy(self)
        other._signs = np.where(is_maximized, -1.0, 1.0)
        return other

    def suited_to(self, logged: Population) -> "DeapProblem":
        """The problem for individuals with as many trees as the `logged` ones. One primitive set does not say
        how many.
        """
        counts = tree_counts(logged)
        if set(counts) <= {len(self.sets)}:
            return self
        if not self._has_lone_set or len(counts) > 1 or counts == [1]:
            raise InputError(
                f"the problem's individuals have {counted(len(self.sets), 'tree')}, but those of the runs have "
                f"{' or '.join(str(count) for count in counts)}; give DeapProblem a list with a set for each tree"
            )
        other = copy(self)
        other._set_trees(counts[0])
        return other

    @property
    def has_map(self) -> bool:
        return self.calls.map is not None

    @property
    def has_cases(self) -> bool:
        is_by_case = self.rule.objective is None if self.rule else bool(self.cases)
        return is_by_case or self._signs is not None

    def errors(self, programs: Population) -> np.ndarray:
        return self.errors_by_case(programs)[0]

    def errors_by_case(self, programs: Population) -> tuple[np.ndarray, np.ndarray]:
        individuals = self.individuals(programs)
        usable = [program for program, individual in enumerate(individuals) if individual]
        outcomes = self.calls.outcomes([individuals[program] for program in usable])
        errors = np.full(len(programs), inf)
        rows: dict[int, np.ndarray] = {}
        for program, outcome in zip(usable, outcomes, strict=True):
            with suppress(InputError):
                row = self._errors_in(outcome)
                if np.isfinite(error := mean_errors(row)):
                    is_by_objective = self._signs is not None and len(outcome) == len(self._signs)
                    rows[program] = self._signs * _numbers(outcome) if is_by_objective else row
                    errors[program] = error
        usual = self.rule.values if self.rule and self.has_cases else 1
        cases = np.full((len(programs), max([usual, *map(len, rows.values())])), inf)
        for program, row in rows.items():
            cases[program, : len(row) if len(row) > 1 else None] = row  # a lone penalty is on every case
        return errors, cases

    def individuals(self, programs: Population) -> list[Any]:
        """What `evaluate` gets for each program, or None for one that breaks the types."""
        programs = programs.translated(self.language)
        if len(self.sets) == 1:
            return [[tree] if tree and self.trees else tree for tree in self.sets[0].trees(programs)]
        individuals: list[Any] = [None] * len(programs)
        usable = np.flatnonzero(programs.sizes)
        usable = usable[is_well_typed(programs.take(usable))]
        if len(usable):
            by_tree = [own.trees(one_tree(programs.take(usable), k)) for k, own in enumerate(self.sets)]
            for program, *trees in zip(usable, *by_tree, strict=True):
                individuals[program] = trees if all(trees) else None
        return individuals

    def model(self, programs: Population) -> Population:
        """The programs as `evaluate` gets them, with constants rounded where only whole numbers are allowed."""
        return with_whole_constants(programs, self.language)

    def _errors_in(self, outcome: Outcome) -> np.ndarray:
        """The values that count, signed so that less is better."""
        if isinstance(outcome, str):
            raise InputError(outcome)
        rule = ErrorRule.of(len(outcome), self.cases, self.objective)
        values = _numbers(outcome[rule.counted])
        return -values if self.maximize else values

    def _try_out(self, psets: list[gp.PrimitiveSetTyped]) -> tuple[int, ErrorRule | None]:
        """How many trees `evaluate` takes, and what it gives."""
        trees = [list(small_trees(pset)) for pset in psets]
        if not self._has_lone_set:
            return len(psets), self._rule(list(map(list, zip(*trees, strict=False))))
        try:
            return 0, self._rule(trees[0])
        except InputError:
            for count in range(2, MOST_TREES + 1):
                with suppress(InputError):
                    return count, self._rule([trees[0][k : k + count] for k in range(SOUND_TREES)])
            raise

    def _rule(self, individuals: list[Any]) -> ErrorRule | None:
        """A function that is simply broken must not pass for one whose programs all fail."""
        failure, rules = None, []
        for individual in individuals:
            [outcome] = self.calls.outcomes([individual])
            try:
                self._errors_in(outcome)
                rules.append(ErrorRule.of(len(outcome), self.cases, self.objective))
            except InputError as error:
                trees = [individual] if isinstance(individual, gp.PrimitiveTree) else individual
                failure = (
                    f"evaluate failed on every program tried, such as {'; '.join(map(str, trees))}: {error}"
                )
            if len(rules) == SOUND_TREES:
                break
        if failure and not rules:
            raise InputError(failure)
        return max(rules, key=attrgetter("values"), default=None)  # a penalty may be a lone number


def _numbers(values: Sequence[Any]) -> np.ndarray:
    try:
        return np.array(list(map(float, values)))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(repr(error)) from None
