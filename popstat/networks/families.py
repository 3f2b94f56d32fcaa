"""Scores of families: a child column and its parents. Higher is better, in natural logarithms."""

from abc import ABC, abstractmethod

import numpy as np

from evolve.counts import Counts
from popstat.networks.bases import BaseFamilies, Columns


def joined(columns: Columns, column: int) -> Columns:
    return tuple(sorted((*columns, column)))


class FamilyScores(ABC):
    """The scores of the families of one table's columns.

    They come a row at a time, because counting for every next parent costs little more than for one.
    """

    def __init__(self, counts: Counts) -> None:
        self.counts = counts
        self.strata = counts.no_strata.of_state  # [column, state]: what a state is conditioned on
        varies = counts.n_states > 1
        self.allowed = np.outer(varies, varies) & ~np.eye(len(varies), dtype=bool)  # [child, parent]
        self._asked: dict[tuple[int, Columns], np.ndarray] = {}

    @abstractmethod
    def extensions(self, bases: BaseFamilies) -> np.ndarray:
        """[base, x]: the score of the child given its parents and x, for every column x outside the family."""

    @abstractmethod
    def alone(self) -> np.ndarray:
        """The score of every column without parents."""

    def free_bases(self, bases: BaseFamilies) -> BaseFamilies:
        """Other bases whose extensions need no more counting than these had.

        On ECJ's populations they cost a fifteenth of the search's time, and raise its score by 0.06%.
        """
        return BaseFamilies(bases.children[:0], bases.parents[:0])

    def extended(self, child: int, parents: Columns) -> np.ndarray:
        """One row of `extensions`."""
        if (child, parents) not in self._asked:
            self._asked[child, parents] = self.extensions(BaseFamilies.of([child], [parents]))[0]
        return self._asked[child, parents]

    def score(self, child: int, parents: Columns) -> float:
        """One family's score, from a row already asked for if any serves. The parents may come in any order."""
        if not parents:
            return float(self.alone()[child])
        for added in sorted(parents):
            others = tuple(sorted(set(parents) - {added}))
            if (child, others) in self._asked:
                break
        return float(self.extended(child, others)[added])

    def total(self, parents: list[Columns]) -> float:
        """The score of a network."""
        return sum(self.score(*family) for family in enumerate(parents))
