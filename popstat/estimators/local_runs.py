"""One local search, from its plan to whole formulas over the table's own variables."""

from collections.abc import Collection
from random import Random
from typing import NamedTuple

import numpy as np

from evolve.problems.meter import Meter
from evolve.programs.assembly import call
from evolve.programs.powers import Tree
from popstat.estimators.local_search import LocalSearch
from popstat.estimators.monomials import collected
from popstat.estimators.pieces import PieceDrawer
from popstat.estimators.regression import FormRegression
from popstat.estimators.switches import likeliest_condition, settled
from popstat.estimators.trees import ZERO, substituted, trees_of, variable, variables_in
from popstat.estimators.variable_projection import VariableProjection

STEPS, STEPS_FOR_A_SIDE = 35, 15
STEPS_WHEN_EXACT = 8  # more, to find a shorter formula
SPLIT_ROWS, LEAST_ON_A_SIDE = 256, 8
NEAR_THE_THRESHOLD = 0.15  # this share of a side's rows may belong to the other side, and is left out


class LocalPlan(NamedTuple):
    """What one local search looks for."""

    regression: FormRegression  # of a sum. The search is for that sum, inside the form's link and factor
    leaves: list[Tree]  # its variables: those of the table, or groups of them
    functions: Collection[str]
    starts: list[Tree]  # formulas to edit, beside a constant
    max_size: int
    rows: int
    may_split: bool = False  # whether it looks for a condition first


class LocalRun:
    """Carries out one plan, within a number of evaluations and of seconds."""

    def __init__(self, plan: LocalPlan, rng: np.random.Generator, evaluations: float, seconds: float) -> None:
        self._plan, self._rng, self._rows = plan, rng, plan.regression.rows
        self._most, self._seconds, self._clock = self._rows.meter.evaluations + evaluations, seconds, Meter()
        leaves = self._rows.with_columns(self._rows.outputs(*plan.leaves))
        self._whole = VariableProjection(leaves, plan.regression.working, plan.regression.weights)
        self._usable = rng.permutation(np.flatnonzero(plan.regression.weights))

    def found(self, rival: np.ndarray) -> list[Tree]:
        """The most accurate formulas for their lengths, fitted to all the rows. `rival` has the best one's outputs."""
        plan = self._plan
        starts = self._split(rival) if plan.may_split else []
        rows = max(plan.rows, SPLIT_ROWS // 2) if starts else plan.rows
        found = self._searched(self._usable[:rows], starts or _over_leaves(plan.starts, plan.leaves), STEPS)
        fitted = settled(found, self._whole)
        names = {f"x{index}": leaf for index, leaf in enumerate(plan.leaves)}
        trees = (
            substituted(tree, names) for tree in trees_of(fitted, np.flatnonzero(np.isfinite(fitted.errors)))
        )
        return [collected(plan.regression.form.around(tree), self._rows.unsigned) for tree in trees]

    @property
    def _is_spent(self) -> bool:
        return self._clock.seconds >= self._seconds or self._rows.meter.evaluations >= self._most

    def _split(self, rival: np.ndarray) -> list[Tree]:
        """Formulas with a condition, if one promises to beat the rival. Each side gets a search of its own."""
        picked = self._usable[:SPLIT_ROWS]
        few = self._whole.on(picked)
        with self._clock.running():
            condition, error = likeliest_condition(few)
        if self._is_spent:
            return []
        values = self._whole.rows.outputs(condition)[0, self._usable]
        margins = [sign * values for sign in (1, -1)]
        has_enough = min((each > 0).sum() for each in margins) >= LEAST_ON_A_SIDE
        if not (has_enough and error < 2 * np.sum(np.square((rival[picked] - few.targets) * few.weights))):
            return []
        sides = [self._usable[each >= np.quantile(each[each > 0], NEAR_THE_THRESHOLD)] for each in margins]
        above, below = (self._searched(side[: self._plan.rows], [], STEPS_FOR_A_SIDE) for side in sides)
        fitted = settled(
            [call("if", condition, one, other) for one in above[-3:] for other in below[-3:]], few
        )
        return trees_of(fitted)

    def _searched(self, picked: np.ndarray, starts: list[Tree], steps: int) -> list[Tree]:
        with self._clock.running():
            few = self._whole.on(picked)
            drawer = PieceDrawer(few.rows, self._plan.functions, Random(int(self._rng.integers(2**32))))
            search = LocalSearch(few, drawer, [ZERO, *starts], self._plan.max_size)
        while steps and not self._is_spent:
            with self._clock.running():
                search.step()
            steps = min(steps - 1, STEPS_WHEN_EXACT) if search.is_exact else steps - 1
        return search.shortest_exact() if search.is_exact else search.front()


def _over_leaves(trees: list[Tree], leaves: list[Tree]) -> list[Tree]:
    """Those whose variables are all leaves, with each renamed for its place among them."""
    names = {leaf[0][0]: variable(index) for index, leaf in enumerate(leaves)}
    usable = [tree for tree in trees if all(f"x{index}" in names for index in variables_in(tree))]
    return [substituted(tree, names) for tree in usable]
