"""Curves across runs, with the controls behind them. Each function draws a table from `popstat.curves`."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from popstat.plots import style
from popstat.store.layout import DATA
from popstat.words import SIBLING_OVER_CHILDREN, score_name

_CAUSES = {"shuffle": "tree shape", "random": "the operators", "hash": "common descent"}  # that a control has
_SOURCES = {  # colour, dashes, marker
    DATA: (style.BLUE, "-", "o"),
    "shuffle": (style.GREY, ":", "s"),
    "random": (style.GREEN, "-.", "^"),
    "hash": (style.ORANGE, "--", "D"),
}
_RELATIONS = {
    "parent": (style.BLUE, "-"),
    "grandparent": (style.GREEN, "-"),
    "ancestor3": (style.SKY, "-"),
    "ancestor4": (style.BLACK, ":"),
    "sibling": (style.VERMILION, "-"),
    SIBLING_OVER_CHILDREN: (style.VERMILION, "--"),
    "uncle": (style.PURPLE, "-"),
    "cousin": (style.ORANGE, "-"),
    "other": (style.GREY, "-"),
    "slot": (style.ORANGE, "--"),
    "depth": (style.GREY, "--"),
}


def source_key(sources: Iterable[str], markers: bool = False) -> list[Line2D]:
    key = []
    for source in sources:
        colour, dashes, marker = _SOURCES[source]
        label = f"{source} ({_CAUSES[source]})" if source in _CAUSES else source
        look = {"marker": marker, "linestyle": ""} if markers else {"linestyle": dashes}
        key.append(Line2D([], [], color=colour, label=label, **look))  # type: ignore[arg-type]
    return key


def plot_trend(table: pd.DataFrame, ylabel: str = "", ax: Axes | None = None) -> Axes:
    """One quantity by generation, for each source in the table."""
    ax = style.axes(ax)
    for source, curve in table.groupby("source", sort=False):
        colour, dashes, _ = _SOURCES[source]
        front = source == DATA
        style.band(
            ax, curve, "generation", colour, source, linestyle=dashes, linewidth=1 + front, zorder=2 + front
        )
    return by_generation(ax, ylabel)


def plot_best_error(table: pd.DataFrame, ax: Axes | None = None, maximized: bool = False) -> Axes:
    table = style.as_fitness(table) if maximized else table
    ax = plot_trend(table, f"best {score_name(maximized)} of the generation", ax)
    if table.source.nunique() > 1:
        legend_above(ax, columns=3)
    return ax


def plot_edges(table: pd.DataFrame, ceiling: int, ax: Axes | None = None) -> Axes:
    ax = plot_trend(table, "edges", ax)
    ax.axhline(ceiling, color="black", linewidth=0.7)
    ax.annotate(
        f"ceiling: {ceiling}", (1, ceiling), xycoords=("axes fraction", "data"), ha="right", va="bottom"
    )
    ax.set_ylim(0, max(ceiling, 1) * 1.1)
    return ax


def plot_ratios(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Every relation of one view of the data together (the paper's Fig. 4b)."""
    ax = style.axes(ax)
    unnamed = iter(["higher ancestors"])  # one entry in the legend for them all
    for relation, curve in table[table.source == DATA].groupby("relation", sort=False):
        colour, dashes = _RELATIONS.get(relation, (style.GREY, ":"))
        name = relation if relation in _RELATIONS else next(unnamed, None)
        style.band(ax, curve, "generation", colour, name, linestyle=dashes, linewidth=1.2)
    ax.set_ylim(0, 1.03)
    if not table.empty:
        look = {"frameon": False, "handlelength": 1.4, "labelspacing": 0.2, "borderpad": 0}
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), **look)
    return by_generation(ax, "share of pairs joined")


def plot_connections(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """One view's connections by position, coloured by depth (the paper's Fig. 4a)."""
    ax = style.axes(ax)
    for source, rows in table.groupby("source", sort=False):
        x, (colour, _, marker) = np.arange(len(rows)), _SOURCES[source]
        if source == DATA:
            ax.vlines(x, rows.low, rows.high, color="black", linewidth=0.7, zorder=3)
            depths = rows.position.str.count(r"\.")
            shades = colormaps["viridis"].resampled(depths.max() + 1)
            dots = ax.scatter(
                x, rows["mean"], 10, depths, cmap=shades, vmin=-0.5, vmax=depths.max() + 0.5, zorder=4
            )
            ax.figure.colorbar(dots, ax=ax, label="depth", ticks=MaxNLocator(6, integer=True), pad=0.01)
        else:
            ax.scatter(x, rows["mean"], 4, colour, marker=marker, alpha=0.6, linewidths=0)
    ax.set(xlabel="position, in depth-first order", ylabel="share joined", ylim=(0, None))
    return ax


def plot_excess(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """One view's rows of `Study.excess`: each relation's edges beside those of the controls.

    On new Axes it also has a key. A figure of several panels has one key for all of them.
    """
    alone, ax = ax is None, style.axes(ax)
    table = table.query("measure == 'edges' and relation != 'all'")
    data = table.drop_duplicates("relation")
    rows = dict(zip(data.relation, range(len(data)), strict=True))
    ax.barh(range(len(data)), data["mean"], 0.7, color=style.BLUE, alpha=0.25)
    ax.hlines(range(len(data)), data.low, data.high, color=style.BLUE)
    ax.scatter(data["mean"], range(len(data)), 24, style.BLUE, zorder=3)
    for step, (control, part) in enumerate(table.groupby("control", sort=False)):
        colour, _, marker = _SOURCES[control]
        places = part.relation.map(rows) + 0.2 * (step - 1)
        ax.scatter(part["mean"] - part.excess, places, 16, colour, marker=marker, zorder=4, clip_on=False)
    starred = table.exceeds.eq(True).groupby(table.relation).all()
    ax.set_yticks(range(len(data)), [f"{'* ' * int(starred[name])}{name}" for name in rows])
    ax.set(xlabel="edges per network", xlim=(0, None), ylim=(max(len(data), 1) - 0.5, -0.5))
    if alone:
        key = source_key([DATA, *table.control.dropna().unique()], markers=True)
        star = (
            "* marks a relation that has clearly more edges than in every control" if starred.any() else None
        )
        ax.legend(handles=key, title=star, ncols=2, **style.BELOW_AXES)
    return ax


def plot_profile(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """What each relative tells about a node's symbol, from `Profile.bits_table()`."""
    ax = style.axes(ax)
    rows = np.arange(len(table))
    ax.barh(rows - 0.2, table.bits, 0.4, color=style.BLUE, label="alone")
    ax.barh(rows + 0.2, table.added_bits.fillna(0), 0.4, color=style.SKY, label="added to better ones")
    for control, bits in table.drop(columns=["relative", "bits", "added_bits"]).items():
        colour, _, marker = _SOURCES[control]
        name = f"alone, in {control}"
        ax.scatter(bits, rows - 0.2, 16, colour, marker=marker, label=name, zorder=3, clip_on=False)
    ax.set_yticks(rows, table.relative)
    ax.set(xlabel="bits about a node's symbol", xlim=(0, None), ylim=(len(rows) - 0.5, -0.5))
    legend_above(ax, columns=2)
    return ax


def legend_above(ax: Axes, columns: int) -> None:
    look = {"frameon": False, "borderaxespad": 0, "columnspacing": 0.8, "handlelength": 1.5}
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=columns, **look)


def by_generation(ax: Axes, ylabel: str) -> Axes:
    ax.set(xlabel="generation", ylabel=ylabel)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    return ax
