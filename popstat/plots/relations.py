"""Relations and their verdicts, on small trees."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from popstat.evidence.verdicts import NOT_DETECTED, REAL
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
    ax = style.axes(ax, (style.COLUMN, 2.5))
    branches = [
        (relative.place, RELATIVES[relative.parent].place)
        for relative in RELATIVES.values()
        if relative.parent
    ]
    ax.add_collection(LineCollection(branches, colors="0.6", linewidths=0.8))

    def box(name: str, text: str, ink: str, **look: object) -> None:
        frame = {"boxstyle": "round,pad=0.3", "facecolor": "white", "linewidth": 0.8} | look
        ax.text(
            *RELATIVES[name].place, text, ha="center", va="center", color=ink, bbox=frame, in_layout=False
        )

    box("node", "any\nnode", "black", edgecolor="black", linewidth=1.6)
    box("other", "other:\nthe baseline", "0.35", edgecolor="white")
    for row in verdicts.itertuples():
        text = f"{row.relation}\n{row.verdict}"
        if row.verdict == REAL:
            shade = 0.1 + 0.9 * (row.strength / verdicts.strength.max())  # bracketed, so never over 1
            fill = 1 - shade * (1 - np.array(to_rgb(style.BLUE)))
            ink = "white" if shade > 0.75 else "black"
            box(row.relation, f"{text}, {row.strength:.2f}", ink, facecolor=fill, edgecolor=style.BLUE)
        else:
            box(
                row.relation,
                text,
                "0.35",
                edgecolor="0.6",
                linestyle="-" if row.verdict == NOT_DETECTED else ":",
            )
    ax.set(xlim=(-0.02, 1.02), ylim=(1.11, -0.11))
    ax.set_axis_off()
    return ax


def plot_strengths(verdicts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each relation's strength with its interval. A real one is blue."""
    ax = style.axes(ax, (style.COLUMN, 2.2))
    rows = np.arange(len(verdicts))
    colours = np.where(verdicts.verdict == REAL, style.BLUE, style.GREY).tolist()
    ax.axvline(0, color="black", linewidth=0.7)
    ax.hlines(rows, verdicts.low, verdicts.high, colors=colours)
    ax.scatter(verdicts.strength, rows, 20, colours, zorder=3)
    ax.set_yticks(rows, verdicts.relation)
    ax.locator_params("x", nbins=5)
    ax.set(xlabel="strength", ylim=(len(rows) - 0.5, -0.5))
    return ax
