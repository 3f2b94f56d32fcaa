"""The combinations of symbols behind an edge."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from popstat.plots.style import axes, label

MAX_STATES = 14
SIZE = 5.6, 4.2  # inches
_DOUBLINGS = 2  # at either end of the colour scale


def plot_combinations(table: pd.DataFrame, source: str, target: str, ax: Axes | None = None) -> Axes:
    """The commonest pairs in an explanation's `table`: each count, coloured by how far it is from the expected one."""
    ax = axes(ax, SIZE)
    rows, columns = (
        table.groupby(side)["count"].sum().nlargest(MAX_STATES).index.sort_values()
        for side in ("source", "target")
    )
    counts, expected = (
        table.pivot(index="source", columns="target", values=name).loc[rows, columns].to_numpy(float)
        for name in ("count", "expected")
    )
    doublings = np.log2((counts + 1) / (expected + 1))  # the ones keep rare pairs from shouting
    colours = colormaps["RdBu_r"].with_extremes(bad="0.85")
    mesh = ax.pcolormesh(doublings, cmap=colours, vmin=-_DOUBLINGS, vmax=_DOUBLINGS)
    for row, column in np.argwhere(counts >= 0):
        colour = "white" if abs(doublings[row, column]) > 1.3 else "black"
        ax.text(
            column + 0.5,
            row + 0.5,
            f"{counts[row, column]:.0f}",
            ha="center",
            va="center",
            size=8,
            color=colour,
        )
    slant = 45 * (max(map(len, columns), default=0) > 4)
    ax.set_xticks(
        np.arange(len(columns)) + 0.5,
        list(map(label, columns)),
        parse_math=False,
        rotation=slant,
        ha="right" if slant else "center",
    )
    ax.set_yticks(np.arange(len(rows)) + 0.5, list(map(label, rows)), parse_math=False)
    ax.set(xlabel=target, ylabel=source, ylim=(max(len(rows), 1), 0))
    bar = ax.figure.colorbar(mesh, ax=ax, label="count / expected if independent")
    bar.set_ticks([-2, -1, 0, 1, 2], labels=["1/4", "1/2", "1", "2", "4"])
    return ax
