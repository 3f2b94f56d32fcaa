"""Where to look: which variables matter, and which groups of them act as one."""

import numpy as np

from popstat.estimators.gradients import Gradients, formula_gradients, relative_error, smoothed_gradients
from popstat.estimators.selection import FormulaSelector
from popstat.estimators.symmetries import Reduction, reductions
from popstat.estimators.trees import variable

GRADIENT_ROWS = 320  # the smooth fit's time grows with their cube
ROWS_FOR_A_VARIABLE = 10
CLOSER = 4  # a formula's gradients take over if its error is so many times smaller
GROUP_PRICES = (0.1, 0.8)  # the range of what a group adds to the logarithm of a reduction's misfit
GROUP_NODE = 0.05  # of a group's price, for each of its nodes
JITTER = 0.1


class ReductionFinder:
    """Keeps the reductions that the best gradients so far suggest: those of a smooth fit, or of a formula."""

    def __init__(self, selector: FormulaSelector, variables: list[int], rng: np.random.Generator) -> None:
        self._selector, self._variables, self._rng = selector, variables, rng
        self._picked = rng.permutation(np.flatnonzero(~selector.best.outliers))[:GRADIENT_ROWS]
        self._rows = selector.rows.with_columns(selector.rows.columns[:, self._picked])
        self._columns, self._targets = self._rows.columns[variables], selector.targets[self._picked]
        self._found: list[Reduction] = []
        self._error = 0.0  # which no formula beats, if there can be no reductions
        has_enough = 1 < len(variables) <= len(self._picked) / ROWS_FOR_A_VARIABLE
        if has_enough and np.ptp(self._columns, axis=1).all() and np.median(abs(self._targets)):
            self._take(smoothed_gradients(self._columns, self._targets))

    def drawn(self) -> Reduction | None:
        """One that fits well for its size. The price of size is random, so that all good ones get their turn."""
        best = self._selector.best
        if relative_error(best.outputs[self._picked] - self._targets, self._targets) < self._error / CLOSER:
            self._take(formula_gradients(best.tree, self._rows, self._variables, self._targets))
        if not self._found:
            return None
        sizes = np.array([sum(1 + GROUP_NODE * len(group) for group in each.groups) for each in self._found])
        scores = (
            np.log([each.misfit + 1e-9 for each in self._found]) + self._rng.uniform(*GROUP_PRICES) * sizes
        )
        return self._found[np.argmin(scores - JITTER * self._rng.gumbel(size=len(scores)))]

    def _take(self, gradients: Gradients) -> None:
        leaves = list(map(variable, self._variables))
        self._found = list(reductions(leaves, self._columns, self._targets, gradients, self._rng))
        self._error = gradients.error


def likeliest_variables(columns: np.ndarray, residuals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The columns in order of how well they or their squares go with the residuals, give or take chance."""
    columns, residuals = _standardised(columns), _standardised(residuals)
    evidence = np.maximum(abs(columns @ residuals), abs(_standardised(columns**2) @ residuals))
    return np.argsort(-evidence / np.sqrt(len(residuals)) - rng.normal(size=len(columns)))


def _standardised(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return np.nan_to_num(centred / centred.std(axis=-1, keepdims=True))
