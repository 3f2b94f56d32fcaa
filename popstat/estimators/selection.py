"""Choosing among whole formulas, by the length of their description of the targets."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from evolve.programs.assembly import number
from evolve.programs.powers import Tree
from popstat.estimators.constants import ROUGHLY, ConstantFit, fitted, leverages, simplest, with_values
from popstat.estimators.lengths import constant_length, length
from popstat.estimators.noises import (
    EXACT,
    SMALL,
    BernoulliNoise,
    Noise,
    StudentNoise,
    likeliest,
    small_target,
)
from popstat.estimators.rows import InputRows
from popstat.estimators.simplifying import spelt, tidied
from popstat.estimators.stability import StabilityCheck
from popstat.estimators.trees import is_fitted, variables_in

ANY_FORMULA = 3.0  # nats that anything but a constant must save, since many formulas are tried
CONSIDERED, USUAL_CONSTANT = 4, 4.0  # formulas of one local search; nats
LEAST_SHARE = 1e-15  # of a class
MOST_LEVERAGE = 0.999  # past this, the other rows say nothing of what the formula gives for a row


class ScoredFormula(NamedTuple):
    """A formula whose constants are fitted, with all that the choice rests on."""

    length: float  # in nats, of itself and of the targets
    error: float
    tree: Tree
    outputs: np.ndarray
    noise: Noise  # that gives the shortest description
    outliers: np.ndarray  # a mask of the rows that this noise leaves out
    is_exact: bool  # apart from those
    simpler: Tree  # with the constants that may be simple ones made so


class FormulaSelector:
    """Scores formulas, and keeps the one of the shortest description and the most accurate of each size."""

    def __init__(
        self,
        rows: InputRows,
        targets: np.ndarray,
        noises: Sequence[Noise],
        functions: Collection[str],
        max_size: int,
        rng: np.random.Generator,
    ) -> None:
        self.rows, self.targets, self.noises = rows, targets, noises
        self.functions, self.max_size = functions, max_size
        self._stability = StabilityCheck(rows, rng)
        self.is_classifier = isinstance(noises[0], BernoulliNoise)
        mean = _mean_without_outliers(targets, noises[0])
        if self.is_classifier:  # weights can make a class so rare that its share is rounded to nothing
            mean = logit(np.clip(mean, LEAST_SHARE, 1 - LEAST_SHARE))
        self.best = self._constant = self._score(number(mean), noises[0])
        self._by_size = {1: self.best}
        self._scored: dict[tuple[tuple[str, int], ...], ScoredFormula | None] = {}

    def consider(self, tree: Tree, noise: Noise) -> ScoredFormula | None:
        """Fit a formula's constants under this noise, and score it. None if it is not allowed, or fails."""
        key = tuple(tree)
        if key not in self._scored:
            self._scored[key] = None  # in case its simpler form leads back to it
            self._scored[key] = self._entered(tree, noise)
        return self._scored[key]

    def consider_best(self, trees: Sequence[Tree], noise: Noise) -> None:
        """Of formulas whose constants are fitted already, only those that look shortest, since scoring is slow."""
        allowed = [tree for tree in trees if len(tree) <= self.max_size]
        for tree in sorted(allowed, key=partial(self.rough_length, constant=USUAL_CONSTANT))[:CONSIDERED]:
            self.consider(tree, noise)

    def _entered(self, tree: Tree, noise: Noise) -> ScoredFormula | None:
        written = spelt(tree, self.functions)
        if not written or not variables_in(written) or len(written) > self.max_size:
            return None
        scored = self._score(written, noise)
        if not np.isfinite(scored.length):
            return None
        if len(written) not in self._by_size or scored.error < self._by_size[len(written)].error:
            self._by_size[len(written)] = scored
        if scored.length >= self.best.length:
            return scored
        self.best = scored
        if scored.simpler != scored.tree:
            self.consider(scored.simpler, noise)
        return self.best

    @property
    def heavy_tails(self) -> Noise:
        """The noise that leaves no row out."""
        return next(noise for noise in self.noises if isinstance(noise, StudentNoise))

    def rough_length(self, tree: Tree, constant: float = 0) -> float:
        """With its constants as they are, and at this price for each."""
        outputs = self.rows.outputs(tree)[0]
        return likeliest(self.noises, outputs)[0] + length(tree, len(self.rows.columns), constant)

    def front(self) -> list[ScoredFormula]:
        """By size, the best formula and each that has a lower error than all smaller ones."""
        front: list[ScoredFormula] = []
        for _, scored in sorted((self._by_size | {len(self.best.tree): self.best}).items()):
            if scored is self.best or not front or scored.error < min(each.error for each in front):
                front.append(scored)
        return front

    def _score(self, tree: Tree, noise: Noise) -> ScoredFormula:
        tree, places, fit = refitted(tree, self.rows, noise)
        outputs = self.rows.outputs(tree)[0]
        working, weights = noise.working_targets(outputs)
        residuals = (working - outputs) * weights
        if not np.isfinite(residuals @ residuals):
            return ScoredFormula(np.inf, np.inf, tree, outputs, noise, noise.outliers(outputs), False, tree)
        is_close = _agree(outputs[weights > 0], working[weights > 0]) and len(places) < len(working) / 2
        as_if_new = outputs if is_close else _left_out(outputs, working, leverages(fit.slopes))
        misfit, best_noise = likeliest(self.noises, as_if_new)
        if _at_one_end(best_noise.outliers(outputs), self.rows.columns):
            best_noise = self.heavy_tails
            misfit = likeliest([best_noise], as_if_new)[0]
        outliers, error = best_noise.outliers(outputs), best_noise.error(outputs)
        is_exact = is_close and _agree(outputs[~outliers], self.targets[~outliers])
        variance = noise.variance(residuals, working * weights)
        constant = constant_length(variance, working, weights)
        total = misfit + length(tree, len(self.rows.columns), constant)
        if variables_in(tree):
            total += ANY_FORMULA
            if not is_exact:
                total += self._instability(tree, outputs, outliers, misfit)
        simple = simplest(
            fit, max(variance, (ROUGHLY / 100) ** 2 * np.mean((working * weights) ** 2)), constant
        )
        return ScoredFormula(
            length=total,
            error=error,
            tree=tree,
            outputs=outputs,
            noise=best_noise,
            outliers=outliers,
            is_exact=is_exact,
            simpler=tidied(with_values(tree, places, simple)),
        )

    def _instability(self, tree: Tree, outputs: np.ndarray, outliers: np.ndarray, misfit: float) -> float:
        if self._stability.is_rounding_noise(tree, outputs):
            return np.inf
        if self.is_classifier:
            return 0
        gain = (self._constant.length - misfit) / len(outputs)
        return self._stability.penalty(tree, self.targets[~outliers], gain)


def refitted(tree: Tree, rows: InputRows, noise: Noise) -> tuple[Tree, list[int], ConstantFit]:
    """A formula with the constants that make the targets likeliest, their places, and their fit."""
    places = [place for place, node in enumerate(tree) if is_fitted(node)]
    for _ in range(noise.steps):
        working, weights = noise.working_targets(rows.outputs(tree)[0])
        fit = fitted(tree, places, rows, partial(_residuals, working, weights))
        tree = with_values(tree, places, fit.values)
    return tree, places, fit


def _residuals(working: np.ndarray, weights: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    return (outputs - working) * weights


def _mean_without_outliers(targets: np.ndarray, noise: Noise) -> float:
    median = np.median(targets)
    is_kept = ~noise.outliers(np.full(len(targets), median))
    offset = np.average(targets[is_kept] - median, weights=noise.weights[is_kept])
    return float(median + offset)  # equal targets give exactly their value


def _at_one_end(outliers: np.ndarray, columns: np.ndarray) -> bool:
    """Whether several outliers crowd at one end of a column, as under a threshold. Mistakes fall anywhere."""
    count = outliers.sum()
    if count < 2:
        return False
    far, kept = columns[:, outliers], columns[:, ~outliers]
    as_high, as_low = kept >= far.min(axis=1, keepdims=True), kept <= far.max(axis=1, keepdims=True)
    return bool(min(as_high.sum(axis=1).min(), as_low.sum(axis=1).min()) < count)


def _agree(outputs: np.ndarray, targets: np.ndarray) -> bool:
    """Whether they differ only by rounding. Each row has its own scale, or the largest would hide the rest."""
    sizes = np.maximum(abs(targets), small_target(targets) / SMALL)
    return bool(np.mean(((outputs - targets) / sizes) ** 2) <= EXACT**2)


def _left_out(outputs: np.ndarray, working: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """Each row's output if the constants were fitted without it, to first order."""
    return np.where(
        leverage < MOST_LEVERAGE, working - (working - outputs) / (1 - leverage), np.median(working)
    )
