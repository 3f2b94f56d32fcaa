"""Relations on small trees: their verdicts, and a node's parents in a network."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from evolve.programs.relatives import CONTEXT
from popstat.evidence.verdicts import LANGUAGE, NOT_DETECTED, REAL
from popstat.plots import style


class DrawnRelative(NamedTuple):
    """Where a node's relative stands in a figure, and which relative is above it."""

    place: tuple[float, float]  # in the unit square, from its top left
    parent: str = ""


RELATIVES = {  # a node among its relatives, and the two facts about its place
    "ancestor4": DrawnRelative((0.4, 0)),
    "ancestor3": DrawnRelative((0.4, 0.25), "ancestor4"),
    "other": DrawnRelative((0.15, 0.5), "ancestor3"),
    "grandparent": DrawnRelative((0.6, 0.5), "ancestor3"),
    "parent": DrawnRelative((0.33, 0.75), "grandparent"),
    "uncle": DrawnRelative((0.85, 0.75), "grandparent"),
    "sibling": DrawnRelative((0.15, 1), "parent"),
    "node": DrawnRelative((0.5, 1), "parent"),
    "cousin": DrawnRelative((0.85, 1), "uncle"),
    "slot": DrawnRelative((0.9, 0.25)),
    "depth": DrawnRelative((0.9, 0)),
}


def plot_verdicts(verdicts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A node's relatives on a tree, each with the verdict on its relation to the node. Darker is stronger."""
    ax = _draw_tree(ax, RELATIVES)
    _box(ax, "other", "other:\nthe baseline", "0.35", edgecolor="white")
    for row, is_languages in zip(verdicts.itertuples(), _are_languages(verdicts), strict=True):
        text = f"{row.relation}\n{row.verdict}"
        if is_languages:
            text = f"{row.relation}\nlanguage, {row.strength:.2f}"
            _box(ax, row.relation, text, "black", facecolor="0.9", edgecolor="0.6")
        elif row.verdict == REAL:
            _shaded_box(
                ax, row.relation, f"{text}, {row.strength:.2f}", row.strength / verdicts.strength.max()
            )
        else:
            linestyle = "-" if row.verdict == NOT_DETECTED else ":"
            _box(ax, row.relation, text, "0.35", edgecolor="0.6", linestyle=linestyle)
    return ax


def plot_parents(edges: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A network of the view `local`, such as `Study.local_edges`. The node's parents are blue, with their bits."""
    ax = _draw_tree(ax, CONTEXT)
    bits = edges.set_index("source").bits
    for name in CONTEXT:
        if name in bits:
            _shaded_box(ax, name, f"{name}\n{bits[name]:.2g} bits", bits[name] / bits.max())
        else:
            _box(ax, name, name, "0.35", edgecolor="0.6")
    return ax


def _draw_tree(ax: Axes | None, names: Iterable[str]) -> Axes:
    """The node's own box, and the branches above it and above these relatives."""
    ax = style.axes(ax, (style.COLUMN, 2.5))
    drawn = (RELATIVES[name] for name in dict.fromkeys([*names, "node"]))
    branches = [(relative.place, RELATIVES[relative.parent].place) for relative in drawn if relative.parent]
    ax.add_collection(LineCollection(branches, colors="0.6", linewidths=0.8))
    ax.set(xlim=(-0.02, 1.02), ylim=(1.11, -0.11))
    ax.set_axis_off()
    _box(ax, "node", "any\nnode", "black", edgecolor="black", linewidth=1.6)
    return ax


def _box(ax: Axes, name: str, text: str, ink: str, **look: object) -> None:
    frame = {"boxstyle": "round,pad=0.3", "facecolor": "white", "linewidth": 0.8} | look
    ax.text(*RELATIVES[name].place, text, ha="center", va="center", color=ink, bbox=frame, in_layout=False)


def _are_languages(verdicts: pd.DataFrame) -> pd.Series:
    """The `verdicts.csv` of an earlier release has no cause."""
    return verdicts.reindex(columns=["cause"]).cause == LANGUAGE


def _shaded_box(ax: Axes, name: str, text: str, share: float) -> None:
    shade = 0.1 + 0.9 * share
    fill = 1 - shade * (1 - np.array(to_rgb(style.BLUE)))
    _box(ax, name, text, "white" if shade > 0.75 else "black", facecolor=fill, edgecolor=style.BLUE)


def plot_strengths(verdicts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each relation's strength with its interval. A real one is blue, unless it is the language's."""
    ax = style.axes(ax, (style.COLUMN, 2.2))
    rows = np.arange(len(verdicts))
    colours = np.where(
        (verdicts.verdict == REAL) & ~_are_languages(verdicts), style.BLUE, style.GREY
    ).tolist()
    ax.axvline(0, color="black", linewidth=0.7)
    ax.hlines(rows, verdicts.low, verdicts.high, colors=colours)
    ax.scatter(verdicts.strength, rows, 20, colours, zorder=3)
    ax.set_yticks(rows, verdicts.relation)
    ax.locator_params("x", nbins=5)
    ax.set(xlabel="strength", ylim=(len(rows) - 0.5, -0.5))
    return ax
