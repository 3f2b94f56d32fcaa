"""Building blocks: their trees, and how common each is through the generations."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from evolve import CONSTANT
from evolve.programs.fragments import Fragment
from popstat.plots import style
from popstat.plots.programs import plot_tree
from popstat.plots.trends import by_generation


def plot_block(block: str, ax: Axes | None = None) -> Axes:
    """A block's text as a tree."""
    symbols = fragment.nodes() if (fragment := Fragment.parse(block)) else ()
    return plot_tree([("const", 0) if symbol == CONSTANT else symbol for symbol in symbols], ax)


def plot_rise(curve: pd.DataFrame, colour: str = style.BLUE, ax: Axes | None = None) -> Axes:
    """One block's rows of `popstat.curves.block_shares`."""
    ax = style.axes(ax)
    style.band(ax, curve, "generation", colour)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set(ylim=(0, 1.03), yticks=[0, 0.5, 1])
    return by_generation(ax, "programs")
