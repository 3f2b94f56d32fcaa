"""A solution as a tree, with each part coloured by its fate."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from popstat.evidence.fates import BYPASSED, KEPT, LOST, NEVER_MADE, SELDOM_MADE
from popstat.plots import style
from popstat.plots.programs import PLAIN_LEAF, NodeLook, plot_tree, tree_size

# Tints of the palette, under black text. The outlines tell them apart without colour.
BOXES: dict[str, dict[str, Any]] = {
    KEPT: {"facecolor": "#8CC8F0", "edgecolor": style.BLUE, "linewidth": 1.6},
    LOST: {"facecolor": "#FAD889", "edgecolor": "#FAD889", "linewidth": 0.8},
    SELDOM_MADE: {"facecolor": "#F5DDEA", "edgecolor": "#9C3F74", "linewidth": 0.9, "linestyle": ":"},
    NEVER_MADE: {
        "facecolor": "white",
        "edgecolor": style.VERMILION,
        "linewidth": 1.3,
        "linestyle": (0, (3, 1.5)),
    },
    BYPASSED: {"facecolor": "#EEEEEE", "edgecolor": "#777777", "linewidth": 0.6},
}
WIDEST, MOST_LEVELS = 7.0, 12  # inches: a paper's two columns
_EM = style.STYLE["font.size"] / 72  # in inches
_KEY_HEIGHT, _MARGIN = 0.6, 0.2


def plot_solution(tree: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw `study.solution_tree`. Under a part's symbol are the runs that made it and those that kept it."""
    ax = style.axes(ax, solution_size(tree))
    fates = set(tree.verdict)
    key = [Patch(label=fate, **box) for fate, box in BOXES.items() if fate in fates]
    look = {"ncols": 3, "frameon": False, "columnspacing": 1.0, "handlelength": 1.4, "handletextpad": 0.5}
    ax.legend(
        handles=key, loc="upper center", bbox_to_anchor=(0.5, 0), title="runs that made / kept it", **look
    )
    return plot_tree(zip(tree.symbol, tree.arity, strict=True), ax, _looks(tree))


def solution_size(tree: pd.DataFrame) -> tuple[float, float]:
    """In inches, with the key."""
    nodes = zip(tree.symbol, tree.arity, strict=True)
    width, height = tree_size(nodes, _looks(tree), (WIDEST - _MARGIN) / _EM, MOST_LEVELS)
    return max(style.COLUMN, width * _EM + _MARGIN), height * _EM + _KEY_HEIGHT + _MARGIN


def _looks(tree: pd.DataFrame) -> list[NodeLook]:
    return [
        NodeLook({"boxstyle": "round,pad=0.2", **BOXES[node.verdict]}, f"{node.made:.0f}/{node.kept:.0f}")
        if node.verdict in BOXES
        else PLAIN_LEAF
        for node in tree.itertuples()
    ]
