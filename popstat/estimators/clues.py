"""Where to look: which variables are plain factors of the target, and which groups of them act as one."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np

from evolve.problems.projection import least_squares, logarithms
from evolve.programs.assembly import call
from evolve.programs.powers import Factor, Tree, product
from evolve.programs.printing import fold
from popstat.estimators.regression import FormRegression
from popstat.estimators.trees import arguments, split, value_of, variable

MOST_GROUP_NODES = 13


class LogCurvature:
    """A quadratic fit of ln|y| on every ln|x|. A plain factor such as x^2 has a slope in it, and no curvature."""

    def __init__(self, regression: FormRegression, variables: Sequence[int]) -> None:
        self.variables = np.array(variables)
        columns = regression.rows.columns[self.variables]
        logs = logarithms(columns)
        spreads = logs.std(axis=1) + 1e-12
        logs = (logs - logs.mean(axis=1, keepdims=True)) / spreads[:, None]
        first, second = np.array(list(combinations_with_replacement(range(len(logs)), 2))).T
        design = np.vstack([np.ones(logs.shape[1]), logs, logs[first] * logs[second]])
        fit = least_squares(design * regression.weights, regression.working * regression.weights)
        hessian = np.zeros((len(logs), len(logs)))
        hessian[first, second] = fit[1 + len(logs) :]
        hessian += hessian.T
        strengths = np.linalg.norm(hessian, axis=1)
        self._strengths = np.where((columns < 0).any(axis=1), 1, strengths / (strengths.max() or 1))
        self._exponents = np.round(2 * fit[1 : 1 + len(logs)] / spreads) / 2
        sizes, directions = np.linalg.eigh(hessian)
        self._direction = directions[:, abs(sizes).argmax()] / spreads

    def involved(self, threshold: float) -> list[int]:
        """The variables with more than this share of the greatest curvature."""
        return self.variables[self._strengths >= threshold].tolist()

    def factor(self, threshold: float) -> Tree:
        """The product of the others, each to its power."""
        return self._monomial(np.where(self._strengths < threshold, self._exponents, 0))

    def group(self, highest_power: int) -> Tree:
        """The product of powers along which the target curves most."""
        return self._monomial(np.round(highest_power * self._direction / max(self._direction, key=abs)))

    def _monomial(self, exponents: np.ndarray) -> Tree:
        return product(1, map(Factor, map(variable, self.variables), exponents.tolist()))


def groups(part: Tree) -> Iterator[Tree]:
    """Small pieces of a part: its sums, the arguments of its functions, and a / b for a + b, which is b (1 + a / b)."""
    pending = [fold(part, _without_factors) or []]
    while pending:
        tree = pending.pop()
        parts = arguments(tree)
        pending += parts
        found = []
        if tree[0][0] in ("+", "-"):
            terms = split(tree, ("+", "-"))
            found = [tree, *terms, *([call("%", *terms)] if len(terms) == 2 else [])]
        elif len(parts) == 1:
            found = [tree, *parts]
        yield from (group for group in found if 1 < len(group) <= MOST_GROUP_NODES)


def _without_factors(label: str, parts: list[Tree]) -> Tree:
    return parts[1] if label == "*" and value_of(parts[0]) is not None else call(label, *parts)


def likeliest_variables(columns: np.ndarray, residuals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The columns in order of how well they or their squares go with the residuals, give or take chance."""
    columns, residuals = _standardised(columns), _standardised(residuals)
    evidence = np.maximum(abs(columns @ residuals), abs(_standardised(columns**2) @ residuals))
    return np.argsort(-evidence / np.sqrt(len(residuals)) - rng.normal(size=len(columns)))


def _standardised(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return np.nan_to_num(centred / centred.std(axis=-1, keepdims=True))
