"""How sure a finished formula's constants are, and how many of their digits are worth printing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from math import floor, inf, isclose, log10
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from evolve import Formula
from evolve.programs.assembly import number
from evolve.programs.formulas.notation import ALL_DIGITS, CHOICE, PI, STEP
from evolve.programs.powers import Tree
from evolve.programs.syntax import NUMBER
from popstat.estimators import noises
from popstat.estimators.noises import BernoulliNoise, Noise, StudentNoise
from popstat.estimators.trees import arguments, is_fitted

FITTED, ROUNDED, THRESHOLD, EXACT = "fitted", "rounded", "threshold", "exact"

STEPS = (1e-5, 1e-8, 1e-11, 1e-2)  # shares of a constant, tried in turn for its slope
SMOOTH = 1e-2  # the most by which the slopes on its two sides may differ, as a share
DEPENDENT = 1e-8  # a mix of the constants' slopes that is this small counts as none
THRESHOLD_NATS = (
    3.68  # by which the likelihood falls at the ends of a threshold's 95% interval: -ln(1 - √0.95)
)
HOPELESS_NATS = 100.0  # past these, a threshold is moved no further
ROUNDING_NATS = 0.5  # that a shorter constant may cost, which is as much as one standard error does


class FormulaNode(NamedTuple):
    """A node of a formula in which each constant, such as `-1 / 3`, is one number."""

    label: str
    arity: int
    may_vary: bool = False
    condition: str = ""  # the one that it stands in, if any


class ConstantIntervals:
    """The 95% intervals of a formula's constants as they are printed, if the formula has the right form.

    The formula is taken to be linear in its constants near their values. Those that the search rounded to simple
    numbers are set free, apart from ones and exponents, and each interval is stretched to hold the value as written.

    A 1, a simple exponent and a term that the search has dropped are parts of the form, and get no interval.
    The interval has no ends where other constants can make up for any change, as in `2.1 * exp(a + 0.3)`, for
    two constants in one condition, and for log-odds that separate the classes without a mistake.

    Args:
        formula: With its constants fitted.
        outputs: Gives any formula's values on the rows of the noise, and in its units.
        noise: The one that the formula was chosen under.
        fixed: Numbers in the formula that no fit has set.
        own_functions: The names of the user's functions.
    """

    def __init__(
        self,
        formula: Formula,
        outputs: Callable[[Formula], np.ndarray],
        noise: Noise,
        fixed: Collection[float] = (),
        own_functions: Collection[str] = (),
    ) -> None:
        self._formula, self._outputs, self._noise = formula, outputs, noise
        self._nodes = list(_with_whole_constants(list(formula.nodes), own_functions))
        self._fitted = outputs(formula)
        places = defaultdict(list)
        for place, node in enumerate(self._nodes):
            size = abs(float(node.label)) if node.may_vary else 0
            if 0 < size < inf and not any(isclose(size, abs(value)) for value in fixed):
                # A fitted number that stands twice is one constant. Two 2s have nothing to do with each other.
                places[size, None if is_fitted(node[:2]) else place].append(place)
        self._places = list(places.values())

    def table(self) -> pd.DataFrame:
        """A row for each constant, from left to right, with its `value`, `low`, `high` and `kind`."""
        firsts = [self._nodes[places[0]] for places in self._places]
        slopes = {k: slope for k in range(len(firsts)) if (slope := self._slope(k)) is not None}
        fitted = [k for k in slopes if is_fitted(firsts[k][:2])]
        simple = [k for k in slopes if k not in fitted and abs(float(firsts[k].label)) != 1]
        factors = self._linear_intervals({k: slopes[k] for k in fitted + simple})
        if any(np.isinf(factors[k][0]) for k in simple):
            # They may only set a scale, as the 2 does in c / (2 + d x). Then they are a part of the form.
            without = self._linear_intervals({k: slopes[k] for k in fitted})
            factors = without if np.isfinite(list(without.values())).any() else factors
        thresholds = [k for k in range(len(firsts)) if k not in slopes]
        sharing = Counter(firsts[k].condition for k in thresholds)
        for k in thresholds:
            # One constant of a condition could make up for another, which moving it alone would not show.
            is_alone = not firsts[k].condition or sharing[firsts[k].condition] == 1
            factors[k] = (self._reach(k, -1), self._reach(k, 1)) if is_alone else (-inf, inf)
        rows, is_exact = [], self._is_exact()
        for k, (low, high) in sorted(factors.items()):
            value = float(firsts[k].label)
            kind = THRESHOLD if k in thresholds else EXACT if is_exact else ROUNDED if k in simple else FITTED
            rows.append((value, *sorted([low * value, high * value]), kind))
        types = {"value": float, "low": float, "high": float, "kind": object}
        return pd.DataFrame(rows, columns=list(types)).astype(types)

    def printed(self, table: pd.DataFrame) -> tuple[Formula, list[str]]:
        """The formula with the digits that the `table` supports, and each of its constants as it stands there.

        Constants that make up for each other need more digits, and get them.
        """
        formula, texts = self._formula, []
        for value, low, high in table[["value", "low", "high"]].to_numpy():
            allowed, text = self._length(formula) + ROUNDING_NATS, f"{value:.{formula.digits}g}"
            for digits in range(supported_digits(value, high - low), formula.digits):
                short = rounded(value, digits)
                nodes = [
                    (short.lstrip("-"), 0)
                    if NUMBER.fullmatch(label) and float(label) == abs(value)
                    else (label, arity)
                    for label, arity in formula.nodes
                ]
                if nodes == formula.nodes and float(short) != value:  # it is written as pi or as a fraction
                    break
                if low <= float(short) <= high and self._length(Formula(nodes)) <= allowed:
                    formula, text = formula._replace(nodes=nodes), short
                    break
            texts.append(text)
        return formula, texts

    def shortened(self, other: Formula) -> Formula:
        """Another formula for the same targets, with as few digits for all its constants as its fit needs."""
        allowed = self._length(other) + ROUNDING_NATS
        for digits in range(2, other.digits):
            if self._length(short := _with_digits(other, digits)) <= allowed:
                return short
        return _with_digits(other, other.digits)

    def _is_exact(self) -> bool:
        """Whether the residuals, apart from outliers, are only the rounding of the arithmetic."""
        working, weights = self._noise.working_targets(self._fitted)
        residuals, sizes = (working - self._fitted) * weights, working * weights
        return bool(np.linalg.norm(residuals) <= noises.EXACT * np.linalg.norm(sizes))

    def _length(self, formula: Formula) -> float:
        return self._noise.length(self._outputs(formula))

    def _scaled(self, constant: int, factor: float) -> Formula:
        nodes = [(node.label, node.arity) for node in self._nodes]
        for place in self._places[constant]:
            nodes[place] = number(float(nodes[place][0]) * factor)[0]
        return Formula(nodes)

    def _slope(self, constant: int) -> np.ndarray | None:
        """Of the outputs, as the constant is multiplied by a factor. None if they stay as they are, or jump."""
        for step in STEPS:
            below, above = (self._outputs(self._scaled(constant, 1 + side)) for side in (-step, step))
            if (
                np.linalg.norm(above + below - 2 * self._fitted)
                < SMOOTH * np.linalg.norm(above - below)
                < inf
            ):
                return (above - below) / (2 * step)
        return None

    def _linear_intervals(self, slopes: dict[int, np.ndarray]) -> dict[int, tuple[float, float]]:
        """For the factor of each constant, with all the others free to make up for it."""
        noise, outputs = self._noise, self._fitted
        if isinstance(noise, BernoulliNoise):
            working, weights = noise.working_targets(outputs, surest=30)
            is_bounded = noise.error(outputs) > 0  # steeper log-odds would always fit separate classes better
        else:
            (working, weights), is_bounded = noise.working_targets(outputs), True
        freedom = np.count_nonzero(weights) - len(slopes)
        design, residuals = (
            np.array(list(slopes.values())).reshape(-1, len(weights)) * weights,
            (working - outputs) * weights,
        )
        if not (slopes and is_bounded and freedom > 0 and np.isfinite(design + residuals).all()):
            return dict.fromkeys(slopes, (-inf, inf))
        lengths = np.linalg.norm(design, axis=1, keepdims=True) + 1e-300
        mixes, sizes, directions = np.linalg.svd(design / lengths, full_matrices=False)
        is_seen = sizes > DEPENDENT
        pulls = (
            mixes[:, is_seen] / sizes[is_seen] @ directions[is_seen] / lengths
        )  # of each row, on each factor
        leverages = np.square(directions[is_seen]).sum(axis=0)
        # The usual variance trusts the noise's model, and the sandwich trusts only the residuals.
        usual = noise.variance(residuals, working * weights) * len(weights) / freedom * (pulls**2).sum(axis=1)
        sandwich = pulls**2 @ (residuals**2 / np.maximum(1 - leverages, 1e-6))
        if isinstance(noise, StudentNoise):
            sandwich *= noise.OVERSTATED**2
        reach = stdtrit(freedom, 0.975) * np.sqrt(np.maximum(usual, sandwich))
        reach[np.linalg.norm(mixes[:, ~is_seen], axis=1) > 1e-4] = inf
        best = (
            1 + pulls @ residuals
        )  # a rounded constant is not at its best value, and nor are the others then
        ends = zip(np.minimum(best - reach, 1), np.maximum(best + reach, 1), strict=True)
        return dict(zip(slopes, ends, strict=True))

    def _reach(self, constant: int, side: int) -> float:
        """The farthest factor, on one side of 1, with which a constant without a slope still fits."""
        least = self._noise.length(self._fitted)

        def cost(move: float) -> float:
            return self._length(self._scaled(constant, 1 + side * move)) - least

        inside = 0.0
        for move in 2.0 ** np.arange(-30, 30):
            nats = cost(move)
            if nats <= THRESHOLD_NATS:
                inside = move
            elif not nats < HOPELESS_NATS:
                break
        if inside == move:
            return side * inf
        outside = 2 * inside or 2.0**-30
        for _ in range(12):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if cost(middle) <= THRESHOLD_NATS else (inside, middle)
        return 1 + side * outside


def supported_digits(value: float, width: float) -> int:
    """The significant digits of a value whose interval is so wide. The width is 6 to 60 units of the last."""
    if not width:
        return ALL_DIGITS
    return max(floor(log10(abs(value))) - floor(log10(width / 6)) + 1, 1) if value and width < inf else 1


def rounded(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}"  # 1200, and not 1.2e+03


def _with_digits(formula: Formula, digits: int) -> Formula:
    """A factor keeps the digits that tell it from 1, or the front would list `1 * b` after `b`."""
    nodes, above = list(formula.nodes), ""
    for place, (label, arity) in enumerate(nodes):
        if NUMBER.fullmatch(label):
            texts = (rounded(float(label), own) for own in range(digits, ALL_DIGITS + 1))
            nodes[place] = next((text for text in texts if text != "1" or above != "*"), label), arity
        above = above if label == "neg" else label
    return Formula(nodes)


def _with_whole_constants(
    nodes: Tree, own_functions: Collection[str], condition: str = "", is_exponent: bool = False
) -> Iterator[FormulaNode]:
    """A simple exponent, as in a square, is a part of the form."""
    is_constant = all(arity or label == PI or NUMBER.fullmatch(label) for label, arity in nodes)
    if is_constant and not any(label in own_functions for label, _ in nodes):
        value = Formula(nodes).values({}, 1)[0]
        if np.isfinite(value):
            [node] = number(value)
            yield FormulaNode(*node, is_fitted(node) or not is_exponent, condition)
            return
    yield FormulaNode(*nodes[0])
    for slot, argument in enumerate(arguments(nodes)):
        is_tested = nodes[0][0] in (CHOICE, STEP) and not slot
        own = str(argument) if is_tested else condition
        yield from _with_whole_constants(
            argument, own_functions, own, is_exponent=nodes[0][0] == "^" and slot == 1
        )
