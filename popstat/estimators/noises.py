"""How targets scatter about a formula's outputs, and the length in nats of their description.

A noise may have the user's weights, which are positive and have a mean of 1. A row's variance is divided by its
weight. The weights of `working_targets` multiply residuals, so they hold the square roots of the user's.
"""

from collections.abc import Sequence
from math import ceil, e, lgamma, log
from typing import Protocol

import numpy as np
from scipy.special import expit, log_expit

EXACT = 1e-11  # residuals under this share of the targets' size are rounding
RELUCTANCE = 0.15  # nats for each row by which heavy tails must win, since they serve the mean less well
LEAST_SCALE = 0.1  # of the RMSE
SMALL = 0.05  # a target is small under this share of the median, and among this share of the smallest

OUTLIER = 15.0  # nats, beside those that say which row it is. That is worth a residual of about 6 deviations.
OUTLIER_SHARE = 0.03  # the most rows that can be outliers
OUTLIER_GAP = 3.0  # the least outlier is so many times any other residual, or it is only part of a long tail
ROWS_FOR_OUTLIERS = 6  # with fewer, there are none


class Noise(Protocol):
    """A model of how the targets scatter about a formula's outputs."""

    steps: int  # of reweighted least squares, to reach the likeliest constants
    weights: np.ndarray  # the user's, or ones

    def outliers(self, outputs: np.ndarray) -> np.ndarray:
        """Which targets are taken to be mistakes, and left out of all that follows."""

    def length(self, outputs: np.ndarray) -> float:
        """Of the targets, given these outputs, up to a constant."""

    def working_targets(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Targets and weights for a least-squares step from these outputs."""

    def variance(self, residuals: np.ndarray, working: np.ndarray) -> float:
        """Of weighted residuals, given the weighted working targets."""

    def error(self, outputs: np.ndarray) -> float:
        """As users read it."""


class GaussianNoise:
    """Noise of one size for all rows, or if `relative` in proportion to the output. A few rows may be outliers."""

    steps = 1

    def __init__(self, targets: np.ndarray, relative: bool, weights: np.ndarray | None = None) -> None:
        self.targets, self.relative = targets, relative
        self.weights = np.ones(len(targets)) if weights is None else weights
        self._roots, self._capped_roots = np.sqrt(self.weights), np.sqrt(capped(self.weights))
        self._floor = small_target(targets)  # relative noise is taken to stop shrinking there

    def outliers(self, outputs: np.ndarray) -> np.ndarray:
        weights = self._capped_roots * self._inverse_sizes(
            outputs
        )  # no row is an outlier for its weight alone
        return outliers_among((outputs - self.targets) * weights, outputs * weights)

    def length(self, outputs: np.ndarray) -> float:
        is_outlier, weights = self.outliers(outputs), self._inverse_sizes(outputs)
        spread = -np.log(weights).sum()  # the user's weights would add the same to every length
        weights = weights * self._roots
        working = np.where(is_outlier, outputs, self.targets)
        variance = self.variance((outputs - working) * weights, np.where(is_outlier, 0, working * weights))
        scatter = len(working) / 2 * np.log(variance) + spread
        return float(scatter + is_outlier.sum() * _outlier_length(len(working)))

    def working_targets(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        is_outlier, weights = self.outliers(outputs), self._roots * self._inverse_sizes(outputs)
        return np.where(is_outlier, outputs, self.targets), np.where(is_outlier, 0, weights)

    def variance(self, residuals: np.ndarray, working: np.ndarray) -> float:
        return max(residuals @ residuals, EXACT**2 * (working @ working), 1e-300) / len(working)

    def error(self, outputs: np.ndarray) -> float:
        is_kept = ~self.outliers(outputs)
        squares = ((outputs - self.targets) * self._roots)[is_kept] ** 2
        return float(np.sqrt(squares.sum() / self.weights[is_kept].sum()))

    def _inverse_sizes(self, outputs: np.ndarray) -> np.ndarray:
        return 1 / (abs(outputs) + self._floor) if self.relative else np.ones(len(outputs))


class StudentNoise(GaussianNoise):
    """Noise with heavy tails and no outliers. A search under it sees the rows that the other noises leave out."""

    steps = 3
    _FREEDOM = 3.0
    OVERSTATED = (_FREEDOM + 3) / (
        _FREEDOM + 1
    )  # so many times do its weights exceed the likelihood's curvature

    def __init__(self, targets: np.ndarray, weights: np.ndarray | None = None) -> None:
        super().__init__(targets, relative=False, weights=weights)
        self._rounding = self.variance(
            np.zeros(len(targets)), targets * self._roots
        )  # that of an exact formula

    def outliers(self, outputs: np.ndarray) -> np.ndarray:
        return np.zeros(len(outputs), bool)

    def length(self, outputs: np.ndarray) -> float:
        squares, scale = self._standardised(outputs)
        nu = self._FREEDOM
        peak = lgamma((nu + 1) / 2) - lgamma(nu / 2) - log(nu / (2 * e)) / 2  # beside the Gaussian's constant
        return float(
            len(squares) * (np.log(scale) / 2 - peak + RELUCTANCE)
            + (nu + 1) / 2 * np.log1p(squares / nu).sum()
        )

    def working_targets(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        trust = (self._FREEDOM + 1) / (self._FREEDOM + self._standardised(outputs)[0])
        return self.targets, self._roots * np.sqrt(trust)

    def _standardised(self, outputs: np.ndarray) -> tuple[np.ndarray, float]:
        """The squared residuals in units of the squared scale, and that."""
        residuals = (outputs - self.targets) * self._roots
        # No residual counts as less than rounding, or heavy tails would describe an exact formula best.
        squares, nu = np.maximum(residuals**2, self._rounding), self._FREEDOM
        # Without a least scale, many equal targets would be all that counts.
        least = LEAST_SCALE**2 * self.variance(residuals, self.targets * self._roots)
        scale = max(np.median(squares), least)
        for _ in range(3):
            scale = max(np.mean(squares * (nu + 1) / (nu + squares / scale)), least)
        return squares / scale, scale


class BernoulliNoise:
    """Targets of 0 and 1, whose log-odds the outputs are."""

    steps = 5
    # Log-odds. Past this, classes that a formula separates would drive its constants to infinity.
    _SUREST = 8.0

    def __init__(self, targets: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.targets = targets
        self.weights = np.ones(len(targets)) if weights is None else weights

    def outliers(self, outputs: np.ndarray) -> np.ndarray:
        return np.zeros(len(outputs), bool)

    def length(self, outputs: np.ndarray) -> float:
        return float(-(self.weights * log_expit((2 * self.targets - 1) * outputs)).sum())

    def working_targets(self, outputs: np.ndarray, surest: float = _SUREST) -> tuple[np.ndarray, np.ndarray]:
        chances = expit(np.clip(outputs, -surest, surest))
        variances = chances * (1 - chances)
        return outputs + (self.targets - chances) / variances, np.sqrt(self.weights * variances)

    def variance(self, residuals: np.ndarray, working: np.ndarray) -> float:
        return 1.0

    def error(self, outputs: np.ndarray) -> float:
        return float(np.average((outputs > 0) != self.targets, weights=self.weights))


def regression_noises(targets: np.ndarray, weights: np.ndarray | None = None) -> list[Noise]:
    return [
        GaussianNoise(targets, relative=False, weights=weights),
        StudentNoise(targets, weights),
        GaussianNoise(targets, relative=True, weights=weights),
    ]


def capped(weights: np.ndarray) -> np.ndarray:
    """With the few largest cut down to the next, so that a handful of rows cannot decide everything."""
    return np.minimum(weights, np.sort(weights)[-1 - most_outliers(len(weights))])


def likeliest(noises: Sequence[Noise], outputs: np.ndarray) -> tuple[float, Noise]:
    """The shortest length of the targets given these outputs, and the noise that gives it."""
    lengths = np.nan_to_num([noise.length(outputs) for noise in noises], nan=np.inf, posinf=np.inf)
    return lengths.min(), noises[int(lengths.argmin())]


def small_target(targets: np.ndarray) -> float:
    """The size below which a target counts as near zero, even if the targets span many decades."""
    sizes = abs(targets[targets != 0])
    return float(min(SMALL * np.median(sizes), np.quantile(sizes, SMALL))) if len(sizes) else 1.0


def most_outliers(rows: int) -> int:
    return ceil(OUTLIER_SHARE * rows) if rows >= ROWS_FOR_OUTLIERS else 0


def outliers_among(residuals: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Marks as many of the largest residuals as gives the shortest description, if the rest are Gaussian.

    An outlier's length does not depend on its size. So however wrong a row is, a formula gains little by
    explaining it. Residuals that are only the rounding of the `outputs` are never marked.
    """
    rows, most = len(residuals), most_outliers(len(residuals))
    residuals = np.where(abs(residuals) <= EXACT * abs(outputs), 0, abs(residuals))
    sizes = np.sort(residuals)
    # Each array has an entry for leaving out the 0, 1, 2, ... largest.
    largest = sizes[::-1][: most + 1]
    sums = np.cumsum(sizes**2)[::-1][: most + 1]
    rounding = rows * (EXACT * np.median(abs(outputs))) ** 2 + 1e-300
    lengths = rows / 2 * np.log(np.maximum(sums, rounding)) + np.arange(most + 1) * _outlier_length(rows)
    stand_apart = np.append(True, largest[:-1] > OUTLIER_GAP * largest[1:])
    return residuals > largest[np.where(stand_apart, lengths, np.inf).argmin()]


def _outlier_length(rows: int) -> float:
    return log(rows) + OUTLIER
