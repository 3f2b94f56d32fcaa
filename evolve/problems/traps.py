"""Deceptive functions of bit strings, which only a model of dependent bits can optimise.

Each gives an error for every row of 0s and 1s. It is 0 only for a row of 1s.
"""

import numpy as np

from evolve.errors import InputError


def concatenated_traps(strings: np.ndarray, order: int = 5) -> np.ndarray:
    """A block of all 1s has no error. Any other has one more than it has 1s."""
    if strings.shape[1] % order:
        raise InputError(f"{strings.shape[1]} bits do not make blocks of {order}; give a multiple of {order}")
    ones = strings.reshape(len(strings), -1, order).sum(axis=2)
    return np.where(ones == order, 0, ones + 1).sum(axis=1)


def hierarchical_trap(strings: np.ndarray) -> np.ndarray:
    """Traps of three at every level. A block that agrees is one bit of the next level; others are void.

    000 and 111 score the same below the top, where 000 gets 0.9. Each level has the same weight in all.
    """
    level, errors = strings.astype(np.float64), np.zeros(len(strings))
    while level.shape[1] > 1:
        if level.shape[1] % 3:
            raise InputError(f"{strings.shape[1]} bits are not a power of three")
        ones = level.reshape(len(level), -1, 3).sum(axis=2)
        decoy = 0.9 if ones.shape[1] == 1 else 1.0
        errors += 1 - np.nan_to_num(np.where(ones == 3, 1, decoy * (1 - ones / 2))).mean(axis=1)
        level = np.where(np.isin(ones, (0, 3)), ones / 3, np.nan)
    return errors
