"""The target's slope by each variable at each row, from a smooth fit that assumes no formula.

The fit is kernel ridge regression. Its metric is learned from its own gradients, as in the recursive feature
machines of Radhakrishnan et al. (2024), so that directions in which nothing changes stop counting as distance.
"""

from typing import NamedTuple

import numpy as np

from evolve.problems.projection import least_squares, logarithms
from evolve.programs.powers import Tree
from popstat.estimators.rows import InputRows

ROUNDS = 5
WIDTH = 1.5  # of the kernel, in standard deviations along the direction in which the target changes most
FIRST_RIDGE, LEAST_RIDGE = 1e-4, 1e-9
RIDGE_BY_ERROR = 1e-3  # later ridges are this share of the last round's squared error, to smooth over noise
_NUDGE = 1e-6


class Gradients(NamedTuple):
    """Estimated slopes, and how far they can be trusted."""

    slopes: np.ndarray  # [variable, row]
    error: float  # of the fit that they come from, as `relative_error` gives it


def smoothed_gradients(columns: np.ndarray, targets: np.ndarray) -> Gradients:
    """`columns` has a row for each variable."""
    points, stretch = _coordinates(columns)
    # A power law takes out most of the targets' range, which a smooth fit could not follow.
    design = np.vstack([np.ones(len(targets)), points.T])
    powers = least_squares(design, np.log(abs(targets) + 1e-3 * np.median(abs(targets))))
    trend = np.exp(powers @ design)
    metric, ridge = np.eye(len(columns)) / WIDTH, FIRST_RIDGE
    best = Gradients(np.zeros(columns.shape), np.inf)
    for _ in range(ROUNDS):
        slopes, misses = _kernel_fit(points @ metric, targets / trend, ridge)
        slopes = slopes @ metric.T
        if not (np.isfinite(slopes).all() and slopes.any()):
            break
        if (error := relative_error(misses * trend, targets)) < best.error:
            best = Gradients((slopes.T * trend + np.outer(powers[1:], targets)) * stretch, error)
        ridge = max(RIDGE_BY_ERROR * np.mean(misses**2) / np.var(targets / trend), LEAST_RIDGE)
        strengths, directions = np.linalg.eigh(slopes.T @ slopes)
        metric = directions * (abs(strengths) / strengths.max()) ** 0.25 / WIDTH
    return best


def formula_gradients(tree: Tree, rows: InputRows, variables: list[int], targets: np.ndarray) -> Gradients:
    """A close imitation of a law has nearly its slopes, however wrong its form is."""
    steps = _NUDGE * abs(rows.columns).mean(axis=1, keepdims=True)
    outputs = rows.outputs(tree)[0]
    slopes = []
    for index in variables:
        nudged = rows.columns.copy()
        nudged[index] += steps[index]
        slopes.append((rows.with_columns(nudged).outputs(tree)[0] - outputs) / steps[index])
    return Gradients(np.array(slopes), relative_error(outputs - targets, targets))


def relative_error(residuals: np.ndarray, targets: np.ndarray) -> float:
    return float(np.sqrt(np.mean((residuals / (abs(targets) + np.median(abs(targets)))) ** 2)))


def _coordinates(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardised points, in logarithms where those are evenly spread, and their slopes by the columns."""
    logs = logarithms(columns)
    skews = np.mean((logs.T - logs.mean(axis=1)) ** 3, axis=0) / logs.std(axis=1) ** 3
    has_one_sign = (columns > 0).all(axis=1) | (columns < 0).all(axis=1)
    in_logs = (has_one_sign & (abs(skews) < 1))[:, None]
    points = np.where(in_logs, logs, columns)
    spreads = points.std(axis=1, keepdims=True)
    return ((points - points.mean(axis=1, keepdims=True)) / spreads).T, np.where(
        in_logs, 1 / columns, 1
    ) / spreads


def _kernel_fit(points: np.ndarray, targets: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """The fit's gradient at each point, and its residual there if that point is left out."""
    squares = np.square(points).sum(axis=1) / 2
    kernel = np.exp(points @ points.T - squares - squares[:, None])
    inverse = np.linalg.inv(kernel + ridge * np.eye(len(points)))
    weights = inverse @ (targets - targets.mean())
    return (kernel * weights) @ points - (kernel @ weights)[:, None] * points, weights / inverse.diagonal()
