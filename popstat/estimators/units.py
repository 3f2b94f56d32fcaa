"""Columns whose size or offset would drown a fit in rounding errors are brought near 1, and then put back."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from evolve.programs.assembly import call, number
from evolve.programs.powers import Tree
from popstat.estimators.noises import most_outliers
from popstat.estimators.simplifying import spelt, tidy_call
from popstat.estimators.trees import value_of

LARGEST_EXPONENT = 30  # of ten, for a column that is left as it is
LARGEST_OFFSET = 1e4  # times its range
DIGITS = 12  # of a fitted constant, that are more than rounding


class Unit(NamedTuple):
    """The origin and the size by which the search measures a column."""

    origin: float = 0.0
    size: float = 1.0

    @classmethod
    def of(cls, low: float, high: float) -> "Unit":
        """For a column with this range."""
        if low == high:
            return cls()
        origin = _origin(low, high)
        return cls(origin, _size(max(abs(low - origin), abs(high - origin))))

    @classmethod
    def of_targets(cls, targets: np.ndarray) -> "Unit":
        """By the typical target, since a few may be outliers, and the rest may span many decades."""
        if targets.min() == targets.max():
            return cls()
        most = most_outliers(len(targets))
        low, high = np.sort(targets)[[most, -1 - most]]
        origin = _origin(low, high) if low < high else 0.0
        return cls(origin, _size(np.median(abs(targets[targets != origin] - origin))))

    def measured(self, column: np.ndarray) -> np.ndarray:
        return column if self == Unit() else (column - self.origin) / self.size

    def as_input(self, name: str) -> Tree:
        tree = call("+", [(name, 0)], number(-self.origin)) if self.origin else [(name, 0)]
        return tree if self.size == 1 else call("*", number(1 / self.size), tree)

    def as_output(self, tree: Tree, functions: Collection[str]) -> Tree:
        """A program of the search, for the user's targets."""
        if self == Unit():
            return tree
        tree = tidy_call("*", number(self.size), tree)
        if tree[0][0] == "*" and (factor := value_of(tree[1:])) is not None:
            # The search has fitted the size's inverse, which must not leave a factor of 0.9999999999999999.
            tree = call("*", number(float(f"{factor:.{DIGITS}g}")), tree[2:])
        tree = tidy_call("+", tree, number(self.origin))
        return spelt(tree, {"+", "*", *functions}) or tree  # tidying may have written a difference


def _origin(low: float, high: float) -> float:
    return float(low) if abs(low) / LARGEST_OFFSET > high / 2 - low / 2 else 0.0


def _size(typical: float) -> float:
    exponent = np.floor(np.log10(typical))
    return float(10**exponent) if abs(exponent) > LARGEST_EXPONENT else 1.0
