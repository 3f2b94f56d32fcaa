"""A fitted formula: its error against its size, its predictions, its residuals, and its curve.

`rows` is a table with the columns `target`, `prediction`, `held_out` and `outlier`. It may have an
`error_bar` or a `weight` too. If the formula has only one variable, its values are in `input`.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ticker import MaxNLocator

from popstat.plots.style import BLACK, BLUE, GREY, VERMILION, axes, label

DECADES = 3  # values that span more get a logarithmic axis
CURVE_POINTS = 400
FEW_ROWS = 100  # these get larger dots
_WIDEST_LABEL = 32  # characters
_SETS = {"training": BLUE, "held out": VERMILION}


def plot_front(front: pd.DataFrame, measure: str, ax: Axes | None = None) -> Axes:
    """The errors of the best formula of each size. With several classes, each has its own lines."""
    ax = axes(ax)
    errors = front[["train_error", "test_error"]]
    for column, (name, colour) in zip(errors, _SETS.items(), strict=True):
        for place, (_, own) in enumerate(front.groupby((front["size"].diff() <= 0).cumsum())):
            ax.plot(own["size"], own[column], ".-", color=colour, linewidth=1, label=None if place else name)
    chosen = front[front.chosen]
    ax.plot(
        chosen["size"], chosen.train_error, "o", color=BLACK, fillstyle="none", markersize=9, label="chosen"
    )
    if _spans_decades(errors.to_numpy(), 1.5):
        _logarithmic(ax, "y")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    ax.set(xlabel="size of the formula, in nodes", ylabel=measure)
    _key(ax)
    return ax


def plot_predictions(rows: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Predictions against targets. Outliers are left out, or one could squeeze the rest into a corner."""
    ax, rows = axes(ax), rows[~rows.outlier]
    ends = [rows.target.min(), rows.target.max()]
    ax.plot(ends, ends, color=GREY, linewidth=0.8)
    _dots(ax, rows, rows.target, rows.prediction)
    if _spans_decades(rows[["target", "prediction"]].to_numpy()):
        _logarithmic(ax, "xy")
    ax.set(xlabel="target", ylabel="prediction")
    return ax


def plot_residuals(rows: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Residuals against predictions, without the outliers. They are weighted, if the rows are."""
    ax, rows = axes(ax), rows[~rows.outlier]
    ax.axhline(0, color=GREY, linewidth=0.8)
    residuals, name = rows.target - rows.prediction, "residual"
    if "error_bar" in rows:
        residuals, name = residuals / rows.error_bar, "residual, in error bars"
    if "weight" in rows:
        residuals, name = residuals * np.sqrt(rows.weight / rows.weight.mean()), "weighted residual"
    _dots(ax, rows, rows.prediction, residuals)
    if _spans_decades(rows.prediction.to_numpy()):
        _logarithmic(ax, "x")
    ax.set(xlabel="prediction", ylabel=name)
    return ax


def plot_curve(
    rows: pd.DataFrame,
    formula: Callable[[np.ndarray], np.ndarray],
    names: tuple[str, str],
    ax: Axes | None = None,
) -> Axes:
    """A formula of one variable over the rows and their error bars. `names` are the input's and the target's."""
    ax, rows = axes(ax), rows[~rows.outlier & rows.input.notna()]
    if "error_bar" in rows:
        for is_held_out, colour in enumerate(_SETS.values()):
            own = rows[rows.held_out == is_held_out]
            ends = own.target - own.error_bar, own.target + own.error_bar
            ax.vlines(own.input, *ends, color=colour, linewidth=0.7, alpha=0.5)
    _dots(ax, rows, rows.input, rows.target)
    is_logarithmic = _spans_decades(rows.input.to_numpy())
    if is_logarithmic:
        _logarithmic(ax, "x")
    if _spans_decades(rows.target.to_numpy()):
        _logarithmic(ax, "y")
    ax.set_ylim(ax.get_ylim())  # or a pole between two rows would flatten them all
    spaced = np.geomspace if is_logarithmic else np.linspace
    grid = spaced(rows.input.min(), rows.input.max(), CURVE_POINTS)
    ax.plot(grid, formula(grid), color=BLACK, linewidth=0.8, label="formula")
    ax.set_xlabel(_axis_label(names[0], "input"), parse_math=False)
    ax.set_ylabel(_axis_label(names[1], "target"), parse_math=False)
    _key(ax)
    return ax


def plot_calibration(rows: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """How often a class is the true one, against the chance that it is given.

    Here `prediction` is that chance, and `target` is 1 where the class is the true one. Rows have a `weight`.
    """
    ax = axes(ax)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for is_held_out, (name, colour) in enumerate(_SETS.items()):
        own = rows[rows.held_out == is_held_out].dropna()
        fifths = np.minimum(own.prediction // 0.2, 4)
        sums = own[["prediction", "target"]].assign(rows=1).mul(own.weight, axis=0).groupby(fifths).sum()
        ax.plot(
            sums.prediction / sums.rows, sums.target / sums.rows, ".-", color=colour, linewidth=1, label=name
        )
    ax.set(xlabel="predicted chance of a class", ylabel="share of rows in that class")
    _key(ax)
    return ax


def _axis_label(name: str, otherwise: str) -> str:
    """A column's name, unless the font lacks one of its letters and would draw a box."""
    text, font = label(name, _WIDEST_LABEL), get_font(findfont(FontProperties()))
    return text if all(font.get_char_index(ord(letter)) for letter in text) else otherwise


def _dots(ax: Axes, rows: pd.DataFrame, x: pd.Series, y: pd.Series) -> None:
    size = 8 if len(rows) <= FEW_ROWS else 5
    for is_held_out, (name, colour) in enumerate(_SETS.items()):
        own = rows.held_out == is_held_out
        ax.plot(x[own], y[own], ".", color=colour, markersize=size, markeredgewidth=0, alpha=0.7, label=name)
    _key(ax)


def _key(ax: Axes) -> None:
    ax.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderpad=0, columnspacing=1, handletextpad=0.4
    )


def _logarithmic(ax: Axes, directions: str) -> None:
    for direction in directions:
        ax.set(**{f"{direction}scale": "log"})
        getattr(ax, f"{direction}axis").set_major_formatter("{x:g}")  # the default labels need mathtext
    ax.minorticks_off()


def _spans_decades(values: np.ndarray, decades: float = DECADES) -> bool:
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() > 10**decades * values.min())
