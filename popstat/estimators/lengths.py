"""The length of a formula's description, in nats."""

from math import log

import numpy as np

from evolve.programs.powers import Tree
from popstat.estimators.trees import is_fitted, value_of

ARITHMETIC, OTHER_FUNCTION, SIMPLE_NUMBER, VARIABLE = 0.6, 2.0, 1.5, 0.5
_PRICES = {"+": ARITHMETIC, "-": ARITHMETIC, "*": ARITHMETIC, "%": 2 * ARITHMETIC, "square": 2 * ARITHMETIC}


def length(tree: Tree, variables: int, constant: float) -> float:
    """A formula's length, where each fitted constant takes `constant`."""

    def price(node: tuple[str, int]) -> float:
        if node[1]:
            return _PRICES.get(node[0], OTHER_FUNCTION)
        if value_of([node]) is None:
            return VARIABLE + log(max(variables, 3))
        return constant if is_fitted(node) else SIMPLE_NUMBER

    return sum(map(price, tree))


def constant_length(variance: float, working: np.ndarray, weights: np.ndarray) -> float:
    """A constant needs more digits when there are more rows, and when the fit is closer."""
    mean = (working * weights) @ weights / (weights @ weights)
    return log(len(working) * max(np.mean(((working - mean) * weights) ** 2) / variance, 1.0)) / 2
