"""Fitting a program's constants, and rounding those that the data cannot tell from simple numbers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import leastsq

from evolve import Population
from evolve.programs.assembly import number
from evolve.programs.powers import Tree
from popstat.estimators.lengths import SIMPLE_NUMBER
from popstat.estimators.rows import InputRows
from popstat.estimators.trees import SIMPLE

Residuals = Callable[[np.ndarray], np.ndarray]  # from a row of outputs for each program
# From values to simple ones that might replace them, and the nats that each would save.
Roundings = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

STEPS = 12
ROUGHLY = 1e-5  # of the targets: first-order steps cannot tell closer fits apart
_NUDGE = 1e-7
_FAILED = 1e100  # stands for a residual that is not finite
_RIDGE = 1e-13


class ConstantFit(NamedTuple):
    """Fitted constants, with what is needed to tell how much each matters."""

    values: np.ndarray
    residuals: np.ndarray
    slopes: np.ndarray  # of the residuals: a row for each value


def fitted(tree: Tree, places: list[int], rows: InputRows, residuals: Residuals) -> ConstantFit:
    """Levenberg-Marquardt on the constants at `places` of a tree."""
    copies = rows.programs([tree]).take([0] * (len(places) + 1))
    first = copies.take([0])

    def run(programs: Population, values: np.ndarray) -> np.ndarray:
        constants = programs.constants.reshape(len(programs), -1).copy()
        constants[:, places] = values
        found = residuals(rows.run(programs, constants.ravel()))
        return np.where(abs(found) < _FAILED, found, _FAILED)

    def slopes(values: np.ndarray) -> np.ndarray:
        nudges = _NUDGE * np.where(values == 0, 1, values)
        found = run(copies, np.vstack([values, values + np.diag(nudges)]))
        return (found[1:] - found[0]) / nudges[:, None]

    values = first.constants[places]
    if 0 < len(places) < len(run(first, values)[0]):
        values = leastsq(
            lambda values: run(first, values)[0],
            values,
            Dfun=slopes,
            col_deriv=True,
            full_output=True,
            maxfev=STEPS,
            ftol=1e-4,
            xtol=1e-14,
        )[0]
    return ConstantFit(values, run(first, values)[0], slopes(values))


def with_values(tree: Tree, places: list[int], values: np.ndarray) -> Tree:
    changed = list(tree)
    for place, value in zip(places, values, strict=True):
        changed[place] = number(value)[0]
    return changed


def snapped(fit: ConstantFit, variance: float, roundings: Roundings) -> np.ndarray:
    """Round the constants to simple numbers one at a time, for as long as that lowers the description length.

    After each rounding, the other constants are adjusted to make up for it, to first order. That is the update
    of Hassibi and Stork's "optimal brain surgeon".
    """
    values, lengths = fit.values.copy(), np.linalg.norm(fit.slopes, axis=1)
    is_free = lengths > 0  # slopes say nothing of a threshold
    lengths[~(lengths > 0)] = 1
    directions = fit.slopes / lengths[:, None]
    if not np.isfinite(directions).all():
        return values
    covariance = np.linalg.inv(directions @ directions.T + _RIDGE * np.eye(len(values)))
    covariance /= np.outer(lengths, lengths)
    while is_free.any():
        simple, saved = roundings(values)
        gains = saved - (values - simple) ** 2 / (2 * variance * abs(covariance.diagonal()))
        gains = np.where(is_free & ~np.isnan(gains), gains, -np.inf)
        rounding, index = np.unravel_index(gains.argmax(), gains.shape)
        if not gains[rounding, index] > 0:
            break
        is_free[index] = False
        pull = np.where(is_free, covariance[index] / covariance[index, index], 0)
        values += pull * (simple[rounding, index] - values[index])
        values[index] = simple[rounding, index]
        covariance = covariance - np.outer(pull, covariance[index])
    return values


def simplest(fit: ConstantFit, variance: float, constant: float) -> np.ndarray:
    """`snapped` to the simple numbers, where a fitted one takes `constant` nats. 0 and 1 also save their nodes."""
    saved = constant - SIMPLE_NUMBER + 2 * SIMPLE_NUMBER * np.isin(SIMPLE, (0, 1, -1))
    candidates = np.repeat(SIMPLE[:, None], len(fit.values), axis=1), saved[:, None]
    return snapped(fit, variance, lambda values: candidates)


def leverages(slopes: np.ndarray) -> np.ndarray:
    """How much of its own fit each row decides."""
    lengths = np.linalg.norm(slopes, axis=1)
    useful = (lengths > 0) & np.isfinite(lengths)
    return np.square(np.linalg.qr((slopes[useful] / lengths[useful, None]).T)[0]).sum(axis=1)
