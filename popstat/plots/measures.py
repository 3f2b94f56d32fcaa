"""The measures of a study's runs, by generation. Each function draws a table from `popstat.curves.measures`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from popstat.plots import style
from popstat.plots.trends import by_generation, legend_above
from popstat.words import score_name

ERRORS = {"best_error": "best program", "test_error": "on the test set", "constant_error": "a constant"}
DIVERSITY = {
    "distinct_programs": "programs",
    "distinct_behaviours": "behaviours",
    "distinct_errors": "errors",
}
SIZES = {"mean_size": "mean", "best_size": "best program"}
WASTE = {"inactive": "inactive code of the best", "failed": "failed programs"}
LOGARITHMIC = 100  # errors that span this factor get a logarithmic axis
_LOOKS = ((style.BLUE, "-"), (style.VERMILION, "--"), (style.BLACK, ":"))


def plot_errors(table: pd.DataFrame, maximized: bool = False, ax: Axes | None = None) -> Axes:
    """The best program against a constant. A wild test error leaves the axes, so as not to flatten the rest."""
    table = table[table.measure.isin(ERRORS)]
    table = style.as_fitness(table) if maximized else table
    ax = _plot_lines(table, ERRORS, score_name(maximized), ax)
    trained = table.loc[table.measure.isin(["best_error", "constant_error"]), ["low", "high"]]
    low, high = trained.min(axis=None), trained.max(axis=None)
    if low > 0 and high > LOGARITHMIC * low:
        ax.set_yscale("log")
        ax.set_ylim(low / 2, min(ax.get_ylim()[1], LOGARITHMIC * high))
    elif high > low:
        reach = max(high - low, abs(high))
        bottom, top = np.clip([table.low.min(), table.high.max()], low - reach, high + reach)
        ax.set_ylim(bottom - 0.05 * (top - bottom), top + 0.05 * (top - bottom))
    return ax


def plot_diversity(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Distinct errors stand in for behaviours, where those are not known."""
    if (table.measure == "distinct_behaviours").any():
        table = table[table.measure != "distinct_errors"]
    return _as_shares(_plot_lines(table, DIVERSITY, "distinct", ax))


def plot_sizes(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    ax = _plot_lines(table, SIZES, "size, in nodes", ax)
    ax.set_ylim(bottom=0)
    return ax


def plot_waste(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The code that does nothing, and the programs that fail."""
    return _as_shares(_plot_lines(table, WASTE, "share", ax))


def _plot_lines(table: pd.DataFrame, names: Mapping[str, str], ylabel: str, ax: Axes | None) -> Axes:
    ax = style.axes(ax)
    for (measure, name), (colour, dashes) in zip(names.items(), _LOOKS, strict=False):
        curve = table[table.measure == measure].rename(columns={"median": "mean"})
        if len(curve):
            style.band(ax, curve, "generation", colour, name, linestyle=dashes)
    legend_above(ax, columns=len(names))
    return by_generation(ax, ylabel)


def _as_shares(ax: Axes) -> Axes:
    ax.set_ylim(-0.03, 1.03)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax
