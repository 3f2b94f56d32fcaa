"""A fit's inputs: with blanks filled, in the search's units and names, and back in the user's."""

from collections.abc import Sequence

import numpy as np

from evolve.problems.classification import filler
from evolve.programs.powers import Tree
from popstat.estimators.units import Unit


class InputColumns:
    """The columns of a fit's inputs. `X` has a row for each case, and a large one is gone over as seldom as can be."""

    def __init__(self, names: Sequence[str], X: np.ndarray) -> None:
        self._given = dict(zip(names, X.T, strict=True))
        self._filled = dict(self._given)
        for name, has_blanks in zip(names, np.isnan(X).any(axis=0), strict=True):
            if has_blanks:
                self._filled[name] = np.nan_to_num(self._given[name], nan=self.fill(name))
        ranges = np.nan_to_num([np.fmin.reduce(X), np.fmax.reduce(X)])
        self._units = dict(zip(names, map(Unit.of, *ranges), strict=True))

    def fill(self, name: str) -> float:
        return filler(self._given[name])

    def measured(self) -> list[np.ndarray]:
        """The columns that the search calls x0, x1 and so on."""
        return [unit.measured(self._filled[name]) for name, unit in self._units.items()]

    def restored(self, tree: Tree) -> Tree:
        """A program of the search, over the user's columns."""
        leaves = {
            (f"x{index}", 0): unit.as_input(name) for index, (name, unit) in enumerate(self._units.items())
        }
        return [new for node in tree for new in leaves.get(node, [node])]

    @property
    def unit_numbers(self) -> list[float]:
        """The numbers that `restored` adds to a program."""
        return [value for unit in self._units.values() for value in (unit.origin, 1 / unit.size)]

    def used_by(self, trees: Sequence[Tree]) -> dict[str, np.ndarray]:
        nodes = {node for tree in trees for node in tree}
        return {name: column for name, column in self._filled.items() if (name, 0) in nodes}
