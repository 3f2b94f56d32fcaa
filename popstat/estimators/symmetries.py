"""Groups of variables that act as one, found in the target's gradients.

Suppose that y = m v**2 F(v / c, a - b). Then the slopes by a and by b are opposite on every row. And the slopes of
ln y by the logarithms are the exponents of the factor, m v**2, plus some multiple of each group's exponents. So two
groups show as two principal components. This is dimensional analysis for columns whose units nobody gave.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evolve.programs.assembly import call
from evolve.programs.powers import Factor, Tree, product
from popstat.estimators.gradients import Gradients

ROUGHEST = 0.3  # gradients from a fit with a larger error show nothing
SLOPE_ERROR = 6  # a fit's slopes are about so many times as wrong as its values
MOST_MISMATCH = 0.6  # of two slopes, as a share of their size, for their variables to be joined
MISMATCH_WEIGHT = 0.2  # in a reduction's misfit
PIVOTINGS = 12  # that are tried for each number of groups
HIGHEST_POWER = 8


class Reduction(NamedTuple):
    """The guess that the target is `factor` times some function of the `groups`."""

    factor: Tree
    groups: list[Tree]
    bases: list[Tree]  # the variables, sums and differences of which both are products
    misfit: float  # the share of the gradients that it leaves unexplained, plus their own error


def reductions(
    variables: list[Tree],
    columns: np.ndarray,
    targets: np.ndarray,
    gradients: Gradients,
    rng: np.random.Generator,
) -> Iterator[Reduction]:
    """A few for each number of groups, with their exponents rounded."""
    sizes = np.linalg.norm([*(gradients.slopes * columns), targets], axis=0)
    sizes[sizes == 0] = np.inf  # such a row says nothing
    slopes, targets = gradients.slopes / sizes, targets / sizes  # all other rows count alike
    if not (gradients.error < ROUGHEST and np.isfinite(np.square(slopes).sum()) and targets.any()):
        return
    for bases, elasticities, mismatch in _joined(variables, columns, slopes):
        least = SLOPE_ERROR * gradients.error + MISMATCH_WEIGHT * mismatch
        for factor, groups, misfit in _scalings(elasticities, targets, rng):
            written = [product(1, map(Factor, bases, powers.tolist())) for powers in (factor, *groups)]
            yield Reduction(written[0], written[1:], bases, misfit + least)


def _joined(
    bases: list[Tree], columns: np.ndarray, slopes: np.ndarray
) -> Iterator[tuple[list[Tree], np.ndarray, float]]:
    """The variables as they are, and then with one pair after another joined in a difference or a sum.

    With them come the slopes by their logarithms, and how far the joined slopes were from equal.
    """
    mismatch = 0.0
    while mismatch < MOST_MISMATCH:
        yield bases, slopes * columns, mismatch
        if len(bases) == 1:
            return
        sizes = np.linalg.norm(slopes, axis=1)
        own, a, b, sign = min(
            (
                (2 * np.linalg.norm(slopes[a] - sign * slopes[b]) + 1e-300) / (sizes[a] + sizes[b] + 1e-300),
                a,
                b,
                sign,
            )
            for a, b in combinations(range(len(bases)), 2)
            for sign in (1, -1)
        )
        mismatch = max(mismatch, own)
        others = [index for index in range(len(bases)) if index not in (a, b)]
        bases = [*(bases[index] for index in others), call("+" if sign > 0 else "-", bases[a], bases[b])]
        columns = np.vstack([columns[others], columns[a] + sign * columns[b]])
        slopes = np.vstack([slopes[others], (slopes[a] + sign * slopes[b]) / 2])


def _scalings(
    elasticities: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """The factor's exponents, the groups' exponents and the misfit, for one group, for two, and so on."""
    mean = elasticities @ targets / (targets @ targets)
    _, strengths, components = np.linalg.svd((elasticities - np.outer(mean, targets)).T, full_matrices=False)
    for count in range(1, len(mean) + 1):
        span = components[:count]
        # Each group has a pivot: a variable that the other groups and the factor lack.
        chances = np.log(np.square(span * strengths[:count, None]).sum(axis=0) + 1e-300)
        draws = np.argsort(-chances - rng.gumbel(size=(PIVOTINGS, len(mean))))[:, :count]
        for pivots in np.unique(np.sort(draws), axis=0):
            if abs(np.linalg.det(span[:, pivots])) < 0.01:
                continue
            groups = _rounded(np.linalg.solve(span[:, pivots], span))
            factor = _rounded(mean - mean[pivots] @ groups)
            left = elasticities - np.outer(factor, targets)
            left -= groups.T @ np.linalg.solve(groups @ groups.T, groups @ left)
            whole = groups * np.where((groups % 1).any(axis=1, keepdims=True), 2, 1)
            yield factor, whole, float(np.linalg.norm(left) / np.sqrt(len(targets)))


def _rounded(exponents: np.ndarray) -> np.ndarray:
    """To whole numbers, or to a half if they are nearly one."""
    halves = np.round(2 * exponents) / 2
    return np.where(abs(exponents - halves) < 0.15, halves, np.round(exponents)).clip(
        -HIGHEST_POWER, HIGHEST_POWER
    )
