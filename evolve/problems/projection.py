"""Linear least squares: one fit, or many at once that share all their columns but the last."""

import numpy as np

from evolve.programs.elementary import protected_log

COLLINEAR = 1e-5  # a column adds nothing if a smaller share of its length is new


class Projection:
    """Regresses `targets` on the columns of `design` and on one more: each row of values in turn.

    Args:
        design: A row for each shared column.
        targets: One for each case.
        weights: Multiply each case's residual.

    Attributes:
        kept: Which shared columns add something to those before them.
        left: The weighted residuals on the shared columns alone.
        directions: Those, and then an orthonormal basis of the shared columns, all times the weights.
    """

    def __init__(self, design: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
        self.targets, self.weights = targets, weights
        self.design = design * weights
        self.kept = np.zeros(len(design), bool)
        self._basis = np.empty((0, len(targets)))
        for index, column in enumerate(self.design):
            new = self._outside(self._outside(column))  # twice, since once leaves rounding errors
            length = np.linalg.norm(new)
            if length > COLLINEAR * np.linalg.norm(column):
                self.kept[index] = True
                self._basis = np.vstack([self._basis, new / length])
        self.left = self._outside(targets * weights)
        self.directions = np.vstack([self.left, self._basis]) * weights

    def errors(self, values: np.ndarray) -> np.ndarray:
        """The root mean squares of `residuals`, several times as fast, but good only to 1e-8 of `left`."""
        shadows = values @ self.directions.T
        lengths = np.square(values) @ np.square(self.weights)
        new = lengths - np.einsum("ij,ij->i", shadows[:, 1:], shadows[:, 1:])
        explained = np.where(new <= COLLINEAR**2 * lengths, 0 * lengths, shadows[:, 0] ** 2 / new)
        return np.sqrt(abs(self.left @ self.left - explained) / len(self.left))

    def product_fits(self, factors: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `errors` and the last `coefficients` for each row of `factors` times each row of `values`."""
        directions = (factors[:, None] * self.directions).reshape(-1, len(self.left))
        shadows = (directions @ values.T).reshape(len(factors), -1, len(values))
        lengths = np.square(factors * self.weights) @ np.square(values).T
        new = lengths - np.einsum("ijk,ijk->ik", shadows[:, 1:], shadows[:, 1:])
        slopes = np.where(new <= COLLINEAR**2 * lengths, 0 * lengths, shadows[:, 0] / new)
        return np.sqrt(abs(self.left @ self.left - slopes * shadows[:, 0]) / len(self.left)), slopes

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """A row of weighted residuals for each row of values."""
        new, slopes = self._slopes(values)
        return self.left - slopes[:, None] * new

    def coefficients(self, values: np.ndarray) -> np.ndarray:
        """For each row of values, the coefficients of the shared columns and then its own."""
        slopes = self._slopes(values)[1]
        rests = (self.targets - slopes[:, None] * values) * self.weights
        shared = np.zeros((len(values), len(self.design)))
        shared[:, self.kept] = rests @ self._basis.T @ np.linalg.inv(self.design[self.kept] @ self._basis.T)
        return np.column_stack([shared, slopes])

    def _slopes(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weighted = values * self.weights
        new = self._outside(weighted)
        lengths, new_lengths = np.einsum("ij,ij->i", weighted, weighted), np.einsum("ij,ij->i", new, new)
        return new, np.where(
            new_lengths <= COLLINEAR**2 * lengths, 0 * lengths, new @ self.left / new_lengths
        )

    def _outside(self, rows: np.ndarray) -> np.ndarray:
        return rows - rows @ self._basis.T @ self._basis


def logarithms(values: np.ndarray) -> np.ndarray:
    """ln|a| of each value, and 0 at zero, as the interpreter has it."""
    flat = np.ascontiguousarray(values).ravel()
    out = np.empty_like(flat)
    protected_log(out, flat, len(flat))
    return out.reshape(values.shape)


def least_squares(design: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The coefficients of one fit. `design` has a row for each column, and their sizes may differ widely."""
    lengths = np.linalg.norm(design, axis=1)
    lengths[lengths == 0] = 1
    return np.linalg.lstsq((design / lengths[:, None]).T, targets)[0] / lengths
