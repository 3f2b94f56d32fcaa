"""Families in batches, and the hashes that name them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from evolve.counts import NO_COLUMN
from evolve.kernel import inline

Columns = tuple[int, ...]  # in increasing order


class BaseFamilies(NamedTuple):
    """Families that are each to be extended by one more parent."""

    children: np.ndarray
    parents: np.ndarray  # [base, member], with NO_COLUMN for padding

    @classmethod
    def of(cls, children: list[int], parents: list[Columns]) -> "BaseFamilies":
        width = max(map(len, parents), default=0)
        padded = [(NO_COLUMN,) * (width - len(members)) + members for members in parents]
        return cls(np.array(children, np.int64), np.array(padded, np.int64).reshape(len(children), width))

    @property
    def members(self) -> np.ndarray:
        """Each base's parents, then its child."""
        return np.concatenate([self.parents, self.children[:, None]], axis=1)


@cache
def column_hashes(n_columns: int) -> np.ndarray:
    """Random numbers whose sums name sets of columns. The last, which NO_COLUMN picks, is 0."""
    return np.append(np.random.default_rng(0).integers(2**63, size=n_columns), 0)


@inline
def set_hash(hashes: np.ndarray, columns: np.ndarray) -> int:
    total = 0
    for column in columns:
        total += hashes[column]
    return total
