"""Counts to scores.

A Dirichlet score is a sum of `log_rising(pseudo_count, count)` over the cells of a family, less the same sum
over the cells of its parents. A log-likelihood is the same with `n_log_n(count)`.
"""

import math

import numpy as np

from evolve.kernel import inline, kernel

TABULATED = 256  # smaller counts are looked up
LIKELIHOOD = 0.0  # as a pseudo-count, it asks for n_log_n


@kernel
def log_rising(pseudo_count: float, count: float) -> float:
    """ln Γ(pseudo_count + count) - ln Γ(pseudo_count)."""
    return math.lgamma(pseudo_count + count) - math.lgamma(pseudo_count)


@kernel
def n_log_n(count: float) -> float:
    return count * math.log(count) if count else 0.0


@kernel
def tabulate(pseudo_count: float, row: np.ndarray) -> None:
    """Fill a row of TABULATED + 2 numbers, from which `cell_term` gives the terms of this pseudo-count."""
    row[0] = 0.0
    for count in range(1, TABULATED):
        if pseudo_count == LIKELIHOOD:
            row[count] = n_log_n(count)
        else:
            row[count] = row[count - 1] + math.log(pseudo_count + count - 1)
    row[TABULATED], row[TABULATED + 1] = pseudo_count, math.lgamma(pseudo_count)


@inline
def cell_term(rows: np.ndarray, row: int, count: int) -> float:
    if count < TABULATED:
        return rows[row, count]
    return _large_term(rows[row, TABULATED], rows[row, TABULATED + 1], count)


@kernel
def _large_term(pseudo_count: float, its_log_gamma: float, count: int) -> float:
    if pseudo_count == LIKELIHOOD:
        return n_log_n(count)
    n = pseudo_count + count  # Stirling's series is exact to rounding at this size
    series = (1 - 1 / (30 * n * n)) / (12 * n)
    return (n - 0.5) * math.log(n) - n + 0.5 * math.log(2 * math.pi) + series - its_log_gamma
