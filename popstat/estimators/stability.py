"""Whether a formula can be trusted on new rows that are like the training rows.

It is run on made-up rows, whose targets are unknown. An output that lies far outside the range of the known
targets is taken for a sign of a pole, or of growth that the data do not support.
"""

from math import ceil

import numpy as np

from evolve.programs.powers import Tree
from popstat.estimators.noises import most_outliers
from popstat.estimators.rows import InputRows
from popstat.estimators.trees import arguments, subtrees, value_of

BETWEEN_ROWS, STRETCHED_ROWS, FAR_ROWS = 5000, 2000, 600  # so many are made up
TAIL_ROWS, TAIL_REACH = 10, 2.5  # a new value may pass a column's end by so many times the span of its tail
MISTYPED = 10  # an input lies so many times its column's usual range away from that range

# How far an output may lie from the middle of the targets, in their ranges.
ALLOWED_BETWEEN, ALLOWED_IN_TAILS, ALLOWED_FAR = 1, 2.5, 10
# Each doubling past that costs so many nats. A pole can save more where there are more rows, so it costs more.
PENALTY, PENALTY_BY_ROW, PENALTY_IN_TAILS, MOST_DOUBLINGS = 10.0, 0.1, 25.0, 3
# Steep growth is doubted in a formula that saves under 1.3 nats a row, and believed in one that saves this many.
CONVINCING_GAIN = 2.3  # as when the error falls to a tenth of a constant's
TAME_POWER, STEEP_POWER = 4, 0.5  # each doubling of an exponent past the first costs this share of a pole's

NUDGE = 1e-10  # the share of each input by which it is changed, to find rounding noise
STEADY = 1e-4  # the share of its size by which an output may then move


class StabilityCheck:
    """Tries formulas on made-up rows that are like one set of training rows."""

    def __init__(self, rows: InputRows, rng: np.random.Generator) -> None:
        columns = _without_mistyped_rows(rows.columns)
        self._known = rows.with_columns(columns)
        self._between = rows.with_columns(_between(columns, rng))
        self._in_tails = rows.with_columns(_in_tails(columns, rng))
        self._far = rows.with_columns(_far(columns, rng))
        self._nudged = rows.with_columns(rows.columns * (1 + NUDGE * rng.uniform(-1, 1, rows.columns.shape)))

    def is_rounding_noise(self, tree: Tree, outputs: np.ndarray) -> bool:
        """Whether the outputs hang on the inputs' last digits, as those of sin(exp(x)) do near x = 300."""
        moves = abs(self._nudged.outputs(tree)[0] - outputs)
        return not (moves <= STEADY * (abs(outputs) + outputs.std())).all()

    def penalty(self, tree: Tree, targets: np.ndarray, gain: float) -> float:
        """The description length, in nats, that a formula is charged for wild outputs on made-up rows.

        `gain` is how many nats a row the formula saves over a constant. The larger it is, the less steep growth
        is doubted.
        """
        low, high = targets.min(), targets.max()

        def doublings(rows: InputRows, allowed: float, most: float = MOST_DOUBLINGS) -> float:
            reach = abs(rows.outputs(tree)[0] - (low + high) / 2).max() / (high - low)
            return np.fmin(np.log2(np.maximum(reach / allowed, 1)), most)  # NaN counts in full

        has_values = not _needs_protection(tree, self._in_tails)
        in_tails = doublings(self._in_tails, ALLOWED_IN_TAILS) if has_values else MOST_DOUBLINGS
        price = max(PENALTY, PENALTY_BY_ROW * len(targets))
        doubt = np.clip(CONVINCING_GAIN - gain, 0, 1)
        return (
            price * doublings(self._known, ALLOWED_BETWEEN, most=np.inf)  # as at an outlier
            + price * doublings(self._between, ALLOWED_BETWEEN)
            + doubt * PENALTY_IN_TAILS * in_tails
            + PENALTY * doublings(self._far, ALLOWED_FAR)
            + STEEP_POWER * price * np.log2(max(_highest_power(tree) / TAME_POWER, 1))
        )


def _highest_power(tree: Tree) -> float:
    """To which any part is raised. The exponents of a power of a power multiply."""
    label, parts = tree[0][0], arguments(tree)
    own = (
        abs(value_of(parts[1]) or 1)
        if label == "pow"
        else {"square": 2, "cube": 3, "sqrt": 0.5}.get(label, 1)
    )
    return own * max(map(_highest_power, parts), default=1)


def _needs_protection(tree: Tree, rows: InputRows) -> bool:
    """Whether it divides by zero, or takes the logarithm of zero. The formula then has no value."""
    guarded = [arguments(part)[-1] for part in subtrees(tree) if part[0][0] in ("%", "inv", "log")]
    return bool(guarded) and not rows.outputs(*guarded).all()


def _without_mistyped_rows(columns: np.ndarray) -> np.ndarray:
    """The right formula is far out at a mistyped input, and new rows will not be like that one."""
    most = most_outliers(columns.shape[1])
    low, high = np.sort(columns)[:, [most, -1 - most]].T[:, :, None]
    is_mistyped = (np.maximum(low - columns, columns - high) > MISTYPED * (high - low)) & (low < high)
    is_kept = ~is_mistyped.any(axis=0)
    return columns[:, is_kept] if (~is_kept).sum() <= most else columns


def _between(columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Points near the lines between random pairs of rows. Poles that miss the rows will not miss all of these."""
    first, second = (columns[:, rng.integers(columns.shape[1], size=BETWEEN_ROWS)] for _ in range(2))
    points = first + rng.uniform(-0.3, 0.5, BETWEEN_ROWS) * (second - first)
    is_whole = (columns % 1 == 0).all(axis=1, keepdims=True)  # as counts and codes are, in new rows too
    points = np.where(is_whole, points.round(), points)
    return np.clip(points, columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True))


def _in_tails(columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows, with half of their columns stretched until the ends lie as far out as a new row's might.

    That is far for a column with a long tail, and hardly at all for one that is evenly filled.
    """
    count = columns.shape[1]
    tail = min(TAIL_ROWS, count // 4)
    places = [0, tail, count // 2, -1 - tail, -1]
    low, nearly_low, middle, nearly_high, high = np.sort(columns)[:, places].T[:, :, None]
    rows = np.tile(columns, ceil(STRETCHED_ROWS / count))
    stretch = np.where(
        rows < middle, (nearly_low - low) / (middle - low), (high - nearly_high) / (high - middle)
    )
    moves = TAIL_REACH * np.nan_to_num(stretch) * (rows - middle) * rng.integers(2, size=rows.shape)
    return np.maximum(rows + moves, np.where(low >= 0, 0, -np.inf))  # signs are kept


def _far(columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random rows, each with one value moved to as much as a whole range beyond its column's."""
    rows = columns[:, rng.integers(columns.shape[1], size=FAR_ROWS)]
    low, high = columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True)
    is_moved = np.arange(len(columns))[:, None] == rng.integers(len(columns), size=FAR_ROWS)
    lowest = np.where(low >= 0, np.maximum(2 * low - high, low / 2), 2 * low - high)  # signs are kept
    return np.where(is_moved, rng.uniform(lowest, 2 * high - low, rows.shape), rows)
