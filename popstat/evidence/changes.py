"""Programs with two nodes changed, and which of two such programs is the better."""

from typing import NamedTuple

import numpy as np

from evolve import Population
from evolve.programs.index import TreeIndex
from evolve.programs.splicing import relabelled
from popstat.evidence.bench import Bench

NODES_AT_ONCE = 1 << 20
ROUNDING = 1e-12  # errors that differ by a smaller share tie. With more, an offset would hide differences


class Grids(NamedTuple):
    """Pairs of nodes, each to be tried with every combination of some symbols at the one and at the other."""

    pairs: np.ndarray  # two nodes of one program in each row
    rows: np.ndarray  # for each pair, the symbols to try at its first node
    columns: np.ndarray  # and at its second
    row_values: np.ndarray  # beside `rows`: the value of an ephemeral constant, and 0 otherwise
    column_values: np.ndarray

    @classmethod
    def of(
        cls, pairs: np.ndarray, rows: np.ndarray, columns: np.ndarray, bench: Bench, rng: np.random.Generator
    ) -> "Grids":
        return cls(pairs, rows, columns, bench.constants(rows, rng), bench.constants(columns, rng))

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.pairs), self.rows.shape[1], self.columns.shape[1]

    def take(self, picked: np.ndarray | slice) -> "Grids":
        return Grids(*(array[picked] for array in self))

    def programs(self, index: TreeIndex) -> Population:
        """Every combination, in the order of `shape`."""

        def both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            sides = [np.broadcast_to(side, self.shape) for side in (first[:, :, None], second[:, None, :])]
            return np.stack(sides, axis=-1).reshape(-1, 2)

        pairs = both(self.pairs[:, :1], self.pairs[:, 1:])
        symbols, values = both(self.rows, self.columns), both(self.row_values, self.column_values)
        return relabelled(index, pairs, symbols, values)

    def errors(self, index: TreeIndex, bench: Bench, repeats: int) -> np.ndarray:
        """Each combination's errors, by grid, row, column and repeat."""
        nodes_in_grid = self.shape[1] * self.shape[2] * index.programs.sizes.max(initial=1)
        step = max(1, NODES_AT_ONCE // nodes_in_grid)
        parts = [np.empty((0, repeats))]
        for start in range(0, len(self.pairs), step):
            programs = self.take(slice(start, start + step)).programs(index)
            parts.append(np.column_stack([bench.errors(programs) for _ in range(repeats)]))
        return np.concatenate(parts).reshape(*self.shape, repeats)


def exceeds(ones: np.ndarray | float, others: np.ndarray | float) -> np.ndarray:
    """Where one error is the greater by more than rounding. Two failed programs tie."""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.subtract(ones, others) > ROUNDING * np.minimum(np.abs(ones), np.abs(others))


def order(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """1 where one error is the greater, -1 where it is the smaller, and 0 for a tie."""
    return exceeds(ones, others).astype(np.int8) - exceeds(others, ones)
