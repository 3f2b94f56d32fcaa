"""The programs of a trial: copies of one program, with every combination of some symbols at two nodes."""

from typing import NamedTuple

import numpy as np

from evolve import Population
from evolve.programs.index import TreeIndex
from evolve.programs.splicing import relabelled
from popstat.evidence.evaluator import Evaluator, Shuffles

NODES_AT_ONCE = 1 << 20


class TrialGrids(NamedTuple):
    """Pairs of nodes, each to be tried with every combination of some symbols at the one and at the other."""

    pairs: np.ndarray  # two nodes of one program in each row
    rows: np.ndarray  # for each pair, the symbols to try at its first node
    columns: np.ndarray  # and at its second
    row_constants: np.ndarray  # beside `rows`: the value of an ephemeral constant, and 0 otherwise
    column_constants: np.ndarray

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.pairs), self.rows.shape[1], self.columns.shape[1]

    def take(self, picked: np.ndarray | slice) -> "TrialGrids":
        return TrialGrids(*(array[picked] for array in self))

    def programs(self, index: TreeIndex) -> Population:
        """Every combination, in the order of `shape`."""

        def both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            sides = [np.broadcast_to(side, self.shape) for side in (first[:, :, None], second[:, None, :])]
            return np.stack(sides, axis=-1).reshape(-1, 2)

        pairs = both(self.pairs[:, :1], self.pairs[:, 1:])
        symbols, constants = both(self.rows, self.columns), both(self.row_constants, self.column_constants)
        return relabelled(index, pairs, symbols, constants)

    def errors(
        self, index: TreeIndex, evaluator: Evaluator, repeats: int, shuffles: Shuffles | None = None
    ) -> np.ndarray:
        """Each combination's errors, by grid, row, column, and then repeat or set of targets."""
        width = repeats * (1 + shuffles.sets if shuffles else 1)
        nodes_in_grid = self.shape[1] * self.shape[2] * index.programs.sizes.max(initial=1)
        step = max(1, NODES_AT_ONCE // nodes_in_grid)
        parts = [np.empty((0, width))]
        for start in range(0, len(self.pairs), step):
            programs = self.take(slice(start, start + step)).programs(index)
            parts.append(np.column_stack([evaluator.errors(programs, shuffles) for _ in range(repeats)]))
        return np.concatenate(parts).reshape(*self.shape, width)
