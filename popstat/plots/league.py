"""The figures of a comparison over many problems."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from popstat.evidence.league import FriedmanTest, places
from popstat.plots.comparisons import each_algorithm, line_style, short_names
from popstat.plots.style import BLACK, BLUE, GREY, axes

BAR_SPACING = 0.4  # of a row's height


def close_groups(mean_ranks: np.ndarray, test: FriedmanTest) -> list[tuple[float, float]]:
    """The ends of each longest stretch of ascending mean ranks that cannot be told apart."""
    reach = test.critical_difference if test.differs else np.inf
    lasts = np.searchsorted(mean_ranks, mean_ranks + reach, "right") - 1
    ends, starts = np.unique(lasts, return_index=True)
    return [
        (mean_ranks[start], mean_ranks[end]) for start, end in zip(starts, ends, strict=True) if start < end
    ]


def plot_critical_difference(ranks: pd.DataFrame, test: FriedmanTest, ax: Axes | None = None) -> Axes:
    """A critical-difference diagram, from a comparison's `ranks` and `friedman`. A bar joins those that tie."""
    ax, count, names = axes(ax), len(ranks), short_names(ranks.algorithm)
    groups = close_groups(ranks.mean_rank.to_numpy(), test)
    top = -BAR_SPACING * (len(groups) + 1.5)
    left = 1 - 0.04 * count
    for row, rank in enumerate(ranks.mean_rank):
        ax.plot([left, rank, rank], [row, row, top], color=GREY, linewidth=0.8)
    for index, ends in enumerate(groups, 1):
        ax.plot(ends, [top + BAR_SPACING * index] * 2, color=BLUE, linewidth=2.5, solid_capstyle="projecting")
    ruler = [1, 1 + test.critical_difference]
    ax.plot(ruler, [count + 0.2] * 2, color=BLACK, linewidth=1, marker="|")
    ax.text(1, count + 0.6, f"critical difference {test.critical_difference:.2f}", va="top")
    ax.set_yticks(
        range(count),
        [f"{names[row.algorithm]}  {row.mean_rank:.2f}" for row in ranks.itertuples()],
        parse_math=False,
    )
    ax.set(xlim=(left, 1.02 * max(count, ruler[1])), ylim=(count + 1.6, top), xlabel="mean rank (1 is best)")
    ax.xaxis.set(ticks_position="top", label_position="top", major_locator=MaxNLocator(8, integer=True))
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    return ax


def plot_targets(targets: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The share of targets reached against the share of the budget, from a comparison's `targets`."""
    ax = axes(ax)
    for place, name, curve in each_algorithm(targets):
        ax.plot(curve.budget_share, curve.reached, label=name, **line_style(place))
    ax.set(xscale="log", xlabel="share of the budget", title="Targets reached", ylim=(0, None))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def plot_places(standings: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each algorithm's place on each problem, darker for the better. A dot marks the first."""
    ax, grid = axes(ax), places(standings)
    grid = grid[grid.mean().sort_values(kind="stable").index]
    ax.pcolormesh(range(grid.shape[1]), range(len(grid)), grid, cmap="Blues_r")
    rows, columns = np.nonzero(grid.eq(grid.min(axis=1), axis=0).to_numpy())
    ax.plot(columns, rows, "o", color="white", markersize=2.5)
    ax.set_xticks(range(grid.shape[1]), short_names(grid.columns).values(), rotation=90, parse_math=False)
    ax.set_yticks(range(len(grid)), short_names(grid.index).values(), parse_math=False)
    ax.set_ylim(len(grid) - 0.5, -0.5)
    ax.xaxis.tick_top()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax
