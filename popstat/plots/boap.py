"""BOAP's learned models, and our figures beside those of its thesis."""

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from evolve.boap import DecisionTreeNetwork
from evolve.errors import check_count
from popstat.plots.style import BLACK, BLUE, COLOURS, GREY, axes, label


def plot_model(model: DecisionTreeNetwork, positions: int = 16, ax: Axes | None = None) -> Axes:
    """The dependencies among the first positions. Learned edges widen with their splits; built-in are grey."""
    check_count("positions", positions, 1)
    ax = axes(ax, (8.0, 3.4))
    parts = {name: name.rpartition(" ") for name in model.graph}
    kinds = list(dict.fromkeys(kind for kind, _, _ in parts.values()))
    places = {name: (int(position), -kinds.index(kind)) for name, (kind, _, position) in parts.items()}
    graph = model.graph.subgraph(name for name, (position, _) in places.items() if position < positions)
    splits = np.array([count for _, _, count in graph.edges(data="splits")])
    nx.draw_networkx_edges(
        graph,
        places,
        width=(0.4 + 0.5 * np.sqrt(splits)).tolist(),
        edge_color=[BLUE if count else "0.8" for count in splits],
        alpha=0.6,
        arrowsize=7,
        node_size=60,
        connectionstyle="arc3,rad=0.12",
        ax=ax,
    )
    x, y = np.transpose([places[name] for name in graph])
    ax.scatter(x, y, 36, "white", edgecolors=BLACK, linewidths=0.7, zorder=3)
    ax.set(
        xticks=np.unique(x),
        xlabel="position",
        ylim=(-len(kinds) - 0.5, 1),
        title=f"{model.splits:,} splits in all",
    )
    ax.set_yticks(-np.arange(len(kinds)), kinds)
    ax.tick_params(left=True, bottom=True, labelleft=True, labelbottom=True)
    return ax


def plot_decision_tree(
    model: DecisionTreeNetwork, variable: str, depth: int = 4, ax: Axes | None = None
) -> Axes:
    """The top of one variable's tree, as an outline from left to right."""
    check_count("depth", depth, 0)
    tree = model.tree(variable)
    root = next(iter(tree))
    depths = nx.single_source_shortest_path_length(tree, root, depth)
    rows = {node: row for row, node in enumerate(nx.dfs_preorder_nodes(tree.subgraph(depths), root))}
    ax = axes(ax, (6.4, 0.6 + 0.22 * len(rows)))
    for node, row in rows.items():
        text = tree.nodes[node]["label"] + ("?" if tree.out_degree(node) else "")
        for parent in tree.predecessors(node):
            text = f"{tree.edges[parent, node]['label']}: {text}"
            left = depths[parent] + 0.2
            ax.plot(
                [left, left, depths[node] - 0.1], [rows[parent] + 0.4, row, row], color=GREY, linewidth=0.8
            )
        colour = BLACK if tree.out_degree(node) else BLUE
        text += f"  ({tree.nodes[node]['rows']} rows)"
        ax.text(depths[node], row, text, va="center", color=colour, parse_math=False)
    ax.set(xlim=(0, depth + 7), ylim=(len(rows), -1), title=variable)
    ax.set_axis_off()
    return ax


def plot_beside_thesis(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """One measure: for each method, our mean and interval in colour, and the thesis's in grey."""
    ax, rows = axes(ax), np.arange(len(table))
    ours = table["mean"].where(np.isfinite(table["mean"]))
    margins = [ours - table.low, table.high - ours]
    ax.errorbar(ours, rows - 0.12, xerr=margins, fmt="o", color=BLUE, markersize=4, label="ours")
    margin = table.thesis_margin.fillna(0)
    ax.errorbar(table.thesis, rows + 0.12, xerr=margin, fmt="s", color=GREY, markersize=4, label="thesis")
    ax.set_yticks(rows, table.method)
    ax.set(title=table.measure.iloc[0], ylim=(len(table) - 0.5, -0.5))
    return ax


def plot_accuracies(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """One measure: each method's mean accuracy and interval, on each data set."""
    ax, names = axes(ax), list(table.data.unique())
    for place, (method, rows) in enumerate(table.groupby("method", sort=False)):
        y = rows.data.map(names.index) + 0.18 * (place - 1)
        margin = rows.high - rows["mean"]
        ax.errorbar(rows["mean"], y, xerr=margin, fmt="o", color=COLOURS[place], markersize=4, label=method)
    ax.axvline(0.5, color=GREY, linestyle=":")
    ax.set_yticks(range(len(names)), list(map(label, names)))
    ax.set(title=table.measure.iloc[0], ylim=(len(names) - 0.5, -0.5), xlim=(0.4, 1))
    return ax
