"""Least squares from cross products, on whichever scale of the errors suits a model best."""

import numpy as np
import scipy
from scipy.linalg import cho_solve, cholesky, solve_triangular

from popstat.evidence.logs import LogSample

ERROR_KNOTS = 48
JITTER = 1e-6  # a ridge that only makes collinear columns solvable


class ErrorScales:
    """A log's errors on every scale that keeps their order: any sum of `ramps` with positive weights.

    A sum over symbols that has been squared, or ranked, is no longer a sum, and pairs of symbols would help
    to predict it. So a model is fitted on the scale that suits it best, which undoes any such rescaling.
    """

    def __init__(self, log: LogSample) -> None:
        self.ramps = log.centred(ramps(log.programs.errors, ERROR_KNOTS))
        self._ranks = log.centred(scipy.stats.rankdata(log.programs.errors))

    def best_scale(self, explained: np.ndarray) -> np.ndarray:
        """The weights that leave least unexplained for a given covariance with the errors' ranks.

        `explained` is the part of the ramps' cross products that a model accounts for. Where it accounts for
        nothing, the scale is that of the ranks. On the scale returned, the errors have variance 1.
        """
        total = self.ramps.T @ self.ramps
        root = square_root(total - explained, JITTER * total.diagonal())
        target = solve_triangular(root, self.ramps.T @ self._ranks, trans="T")
        weights = scipy.optimize.nnls(root, target, maxiter=100 * len(root))[0]
        return weights / np.sqrt(weights @ total @ weights / len(self.ramps))


def ramps(values: np.ndarray, count: int) -> np.ndarray:
    """[value, ramp]: each rises from 0 to 1 between two quantiles, which lie closest in the tails."""
    values = values / 2  # so that no difference overflows
    ends = knots(values, count)
    low, high = ends[:-1], ends[1:]
    return (values[:, None].clip(low, high) - low) / (high - low)


def knots(values: np.ndarray, count: int) -> np.ndarray:
    levels = (1 - np.cos(np.linspace(0, np.pi, count + 1))) / 2
    return np.unique(np.quantile(values, levels, method="nearest"))


def solve(gram: np.ndarray, cross: np.ndarray) -> np.ndarray:
    """Least squares from its cross products."""
    return cho_solve((square_root(gram), False), cross, check_finite=False)


def square_root(gram: np.ndarray, penalties: np.ndarray | float = 0) -> np.ndarray:
    """The upper Cholesky factor of cross products, with a ridge."""
    ridged = np.array(gram.T, order="F")
    np.fill_diagonal(ridged, gram.diagonal() * (1 + JITTER) + JITTER + penalties)
    return cholesky(ridged, overwrite_a=True, check_finite=False)
