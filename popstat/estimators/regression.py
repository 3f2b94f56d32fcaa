"""The least-squares problem in which parts are sought and weighed."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evolve import Population
from evolve.problems.projection import Projection, least_squares
from evolve.programs.powers import Tree
from evolve.pruning import pruned
from popstat.estimators.constants import ROUGHLY, ConstantFit, fitted, simplest, snapped, with_values
from popstat.estimators.forms import Form
from popstat.estimators.lengths import ARITHMETIC, SIMPLE_NUMBER, constant_length, length
from popstat.estimators.noises import Noise, outliers_among
from popstat.estimators.rows import InputRows
from popstat.estimators.simplifying import loosened, tidied
from popstat.estimators.trees import is_fitted, split, value_of

MOST_CUTS = 300  # tried in pruning one part
_STEP = 1e-6  # relative, for the slope of a form's transformation
_ALWAYS = 1e12  # nats, as a saving that no loss outweighs


class WeightedParts(NamedTuple):
    """The parts that a form keeps, and the formula that they make with their weights."""

    parts: list[Tree]
    tree: Tree


class FormRegression:
    """A form's linear problem, weighted so that near `outputs` it agrees with the noise.

    Weights that came from the targets themselves would favour the rows that noise had moved one way.
    """

    def __init__(self, form: Form, rows: InputRows, noise: Noise, outputs: np.ndarray) -> None:
        self.form, self.rows, self.noise = form, rows, noise
        self.targets, weights = noise.working_targets(outputs)
        factor = rows.outputs(list(form.factor))[0]
        self.targets, outputs, weights = self.targets / factor, outputs / factor, weights * abs(factor)
        working = form.linear(self.targets)
        if form.is_product or form.link:
            slopes = (form.linear(outputs * (1 + _STEP)) - form.linear(outputs)) / (_STEP * outputs)
            weights = weights / abs(slopes)
            # A wrong target of 1e-30 is near enough to the outputs, but its logarithm or its inverse is not.
            residuals = np.nan_to_num((working - form.linear(outputs)) * weights, posinf=0, neginf=0)
            weights[outliers_among(residuals, outputs * abs(slopes) * weights)] = 0
        counts = np.isfinite(working) & np.isfinite(weights)
        self.working, self.weights = np.where(counts, working, 0), np.where(counts, weights, 0)

    @property
    def is_usable(self) -> bool:
        return bool(self.weights.any()) and self.form.suits(self.targets)

    def projection(self, parts: Sequence[Tree], picked: np.ndarray | slice = slice(None)) -> Projection:
        """On a constant and these parts."""
        columns = self.form.columns(self.rows.outputs(*parts))[:, picked]
        design = np.vstack([np.ones(columns.shape[1]), columns])
        return Projection(design, self.working[picked], self.weights[picked])

    def best_part(self, found: Sequence[Tree], beside: Projection) -> Tree:
        """The one that gives the shortest description, beside the parts already there."""
        return found[int(np.argmin(list(map(self._length, found, self._residuals(found, beside)))))]

    def refined(self, part: Tree, beside: Projection) -> Tree:
        """A part with its constants fitted and made simple, and with what it does not need cut away."""
        part = self._pruned(part, beside)
        loose = loosened(part)
        places = [place for place, node in enumerate(loose) if value_of([node]) is not None]
        if not places:
            return part
        fit = fitted(loose, places, self.rows, partial(self._left_by, beside))
        variance, constant = self._precision(fit.residuals)
        variance = max(variance, ROUGHLY**2 * np.mean(beside.left**2))
        free = tidied(with_values(loose, places, fit.values))
        simple = self.tuned(tidied(with_values(loose, places, simplest(fit, variance, constant))), beside)
        best = self.best_part([part, simple, free], beside)
        return part if best == part else self._pruned(best, beside)

    def tuned(self, part: Tree, beside: Projection) -> Tree:
        """A part with its constants fitted, except the simple ones."""
        places = [place for place, node in enumerate(part) if is_fitted(node)]
        if not places:
            return part
        fit = fitted(part, places, self.rows, partial(self._left_by, beside))
        return with_values(part, places, fit.values)

    def weighed(self, parts: Sequence[Tree], has_powers: bool) -> WeightedParts:
        """The parts that earn their place, with their weights. Without `has_powers`, exponents are whole or half."""
        pieces = {tuple(piece): piece for part in parts for piece in split(part, self.form.joiners)}
        parts = sorted(pieces.values(), key=len)[: max(len(self.rows) - 3, 0)]
        projection = self.projection(parts)
        parts = [part for part, is_kept in zip(parts, projection.kept[1:], strict=True) if is_kept]
        weights = self._simple_weights(parts, projection, has_powers)
        used = np.flatnonzero(weights[1:])
        parts = [parts[index] for index in used]
        tree = self.form.written(parts, weights[[0, *used + 1]], self.rows.outputs(*parts), self.targets)
        return WeightedParts(parts, tidied(tree))

    def _simple_weights(self, parts: list[Tree], projection: Projection, has_powers: bool) -> np.ndarray:
        """The constant's and each part's. Where it pays they are 0, or 1 in a sum and halves in a product."""
        design, working = projection.design[np.append(True, projection.kept[1:])], self.working * self.weights
        variance, constant = self._precision(projection.left)
        variance *= len(working) / max(len(working) - len(design), 1)
        prices = [2 * ARITHMETIC + length(part, len(self.rows.columns), constant) for part in parts]
        by_rounding = constant if has_powers or not self.form.is_product else _ALWAYS
        saved = np.array([[constant, *np.add(prices, by_rounding)], [-np.inf, *[by_rounding] * len(parts)]])

        def roundings(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            rounded = np.round(2 * values) / 2 if self.form.is_product else np.sign(values)
            return np.array([0 * values, rounded]), saved

        weights = snapped(
            ConstantFit(least_squares(design, working), projection.left, design), variance, roundings
        )
        is_free = ~(roundings(weights)[0] == weights).any(axis=0)
        weights[is_free] = least_squares(design[is_free], working - weights[~is_free] @ design[~is_free])
        return weights

    def without_weakest(self, parts: list[Tree]) -> list[Tree]:
        """Less the part that the others can best make up for."""
        design = self.projection(parts).design
        design /= np.linalg.norm(design, axis=1, keepdims=True) + 1e-300
        weights = least_squares(design, self.working * self.weights)
        losses = weights**2 / np.linalg.pinv(design @ design.T).diagonal()
        weakest = losses[1:].argmin()
        return [*parts[:weakest], *parts[weakest + 1 :]]

    def _pruned(self, part: Tree, beside: Projection) -> Tree:
        def errors(programs: Population) -> np.ndarray:
            return np.linalg.norm(self._left_by(beside, self.rows.run(programs)), axis=1)

        if len(part) < 3:
            return part
        program = self.rows.programs([part])
        program = program.scored(errors(program))
        variance = self._precision(self._residuals([part], beside)[0])[0]
        allowed = np.sqrt(program.errors**2 + 2 * variance * 2 * SIMPLE_NUMBER)  # what a small cut saves
        return tidied(list(pruned(program, errors, allowed, MOST_CUTS).nodes(0)))

    def _residuals(self, parts: Sequence[Tree], beside: Projection) -> np.ndarray:
        return self._left_by(beside, self.rows.outputs(*parts))

    def _left_by(self, beside: Projection, outputs: np.ndarray) -> np.ndarray:
        return beside.residuals(self.form.columns(outputs))

    def _precision(self, residuals: np.ndarray) -> tuple[float, float]:
        """The variance of the noise, if these residuals are all noise, and the length of a constant then."""
        variance = self.noise.variance(residuals, self.working * self.weights)
        return variance, constant_length(variance, self.working, self.weights)

    def _length(self, part: Tree, residuals: np.ndarray) -> float:
        if not np.isfinite(residuals @ residuals):
            return np.inf
        variance, constant = self._precision(residuals)
        misfit = len(residuals) * np.log(variance) + residuals @ residuals / variance
        return misfit / 2 + length(part, len(self.rows.columns), constant)
