"""Networks on the prototype tree's own layout, where parents, siblings and uncles show at a glance."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.path import Path

from evolve import InputError
from evolve.programs.positions import Positions
from popstat.evidence.verdicts import REAL
from popstat.plots import style
from popstat.views.view import LABELS
from popstat.words import counted

CUT_OFF = 0.1
RELATION_COLOURS = {
    "parent": style.BLUE,
    "grandparent": style.GREEN,
    "higher ancestor": style.SKY,
    "sibling": style.VERMILION,
    "uncle": style.PURPLE,
    "cousin": style.ORANGE,
    "other": style.GREY,
}


def plot_network(
    study: Any,
    run: int = 0,
    generation: int | None = None,
    view: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One network of a Study, by default the run's last. An edge's width grows with its strength."""
    view, generation = positional_view(study, view), study.checked_generation(run, generation)
    return draw_network(study.positions, study.run_edges(run), view, generation, ax)


def draw_network(
    positions: Positions, edges: pd.DataFrame, view: str, generation: int, ax: Axes | None = None
) -> Axes:
    """The same from one run's rows of `Study.edges`."""
    edges = edges[(edges.generation == generation) & (edges["view"] == view)]
    ax = draw_edges(positions, edges, widths_for(edges.bits), ax)
    ax.set_title(f"{view}, generation {generation}: {counted(len(edges), 'edge')}")
    return ax


def plot_consensus(
    study: Any, view: str | None = None, cut_off: float = CUT_OFF, ax: Axes | None = None
) -> Axes:
    """The pairs joined in at least `cut_off` of all networks. Width grows with that share (the paper's Fig. 5)."""
    return draw_consensus(study.positions, study.consensus, positional_view(study, view), cut_off, ax)


def draw_consensus(
    positions: Positions, consensus: pd.DataFrame, view: str, cut_off: float = CUT_OFF, ax: Axes | None = None
) -> Axes:
    """The same from `Study.consensus`."""
    edges = consensus[(consensus["view"] == view) & (consensus.share >= cut_off)]
    ax = draw_edges(positions, edges, 2.2 * edges.share, ax)
    ax.set_title(f"{view}: {counted(len(edges), 'edge')} in {cut_off:.0%} of networks or more")
    return ax


def plot_dependencies(positions: Positions, edges: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The network without descent on the prototype tree, from `Study.dependency_edges`."""
    edges = edges[edges["view"] == LABELS.name]
    ax = draw_edges(positions, edges, widths_for(edges.bits.astype(float)), ax)
    ax.set_title(f"without descent, {LABELS.name}: {counted(len(edges), 'edge')}")
    return ax


def plot_couplings(positions: Positions, verdicts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Every pair of positions whose relation is real. Width grows with the relation's strength."""
    strengths = verdicts[verdicts.verdict == REAL].set_index("relation").strength
    sources, targets = np.triu_indices(len(positions), 1)
    names = np.array(positions.names)
    pairs = pd.DataFrame(
        {
            "source": names[sources],
            "target": names[targets],
            "relation": positions.relations[sources, targets],
        }
    )
    pairs = pairs[pairs.relation.isin(strengths.index)]
    shares = pairs.relation.map(strengths / strengths.max()).astype(float)  # with no pairs, it would be text
    ax = draw_edges(positions, pairs, 0.15 + 1.6 * shares**3, ax)
    ax.set_title("the nodes that interact" if len(strengths) else "no relation was found to be real")
    return ax


def widths_for(bits: pd.Series) -> pd.Series:
    return 0.4 + 1.5 * np.sqrt(bits)


def kind_of(relation: str) -> str:
    """A relation's name in RELATION_COLOURS."""
    if relation in RELATION_COLOURS:
        return relation
    return "higher ancestor" if relation.startswith("ancestor") else "other"


def colour_of(relation: str) -> str:
    return RELATION_COLOURS[kind_of(relation)]


def relation_key() -> list[Line2D]:
    return [
        Line2D([], [], color=colour, linewidth=2, label=name) for name, colour in RELATION_COLOURS.items()
    ]


def positional_view(study: Any, view: str | None) -> str:
    views = study.positional_views
    if not views or (view and view not in views):
        raise InputError(f"this needs a view with positions, and the study has {', '.join(views) or 'none'}")
    return view or views[0]


def layout(positions: Positions) -> np.ndarray:
    """(x, y) of each position: leaves evenly spaced in the unit width, and parents above their children."""
    children: dict[tuple[int, ...], list[float]] = {}
    places, leaves = [], 0
    for route in reversed(positions.routes):
        leaves += route not in children
        x = float(np.mean(children.get(route, -leaves)))
        children.setdefault(route[:-1], []).append(x)
        places.append((x, -len(route)))
    points = np.array(places[::-1])
    return points / [leaves, max(-points[:, 1].min(), 1) * 2]


def draw_edges(positions: Positions, edges: pd.DataFrame, widths: pd.Series, ax: Axes | None) -> Axes:
    alone = ax is None
    ax = style.axes(ax, (7.0, 3.8))
    points = dict(zip(positions.names, layout(positions), strict=True))
    skeleton = [(points[name.rpartition(".")[0]], points[name]) for name in positions.names[1:]]
    ax.add_collection(LineCollection(skeleton, colors="0.88", linewidths=0.6, zorder=0))
    kinds = edges.relation.map(kind_of).to_numpy()
    layers = np.argsort(
        [-list(RELATION_COLOURS).index(kind) for kind in kinds], kind="stable"
    )  # parents on top
    ends = edges[["source", "target"]].to_numpy()
    arcs = [arc(points[ends[k, 0]], points[ends[k, 1]], kinds[k]) for k in layers]
    colours = [(RELATION_COLOURS[kind], 0.45 if kind == "other" else 0.9) for kind in kinds[layers]]
    if arcs:
        look: dict[str, Any] = {"edgecolors": colours, "linewidths": widths.to_numpy(float)[layers]}
        ax.add_collection(PathCollection(arcs, facecolors="none", **look))
    x, y = np.transpose(list(points.values()))
    ax.scatter(x, y, s=9, c="white", edgecolors="black", linewidths=0.6, zorder=3)
    ax.set_axis_off()
    if alone:
        ax.legend(handles=relation_key(), ncols=4, **style.BELOW_AXES | {"borderaxespad": 0})
    return ax


def arc(start: np.ndarray, end: np.ndarray, kind: str) -> Path:
    """Parents are joined straight; other edges sag, so that they do not hide behind the tree."""
    step = end - start
    normal = np.array([step[1], -step[0]]) * (1 if step[0] > 0 else -1)
    bend = {"parent": 0, "sibling": 0.15}.get(kind, 0.2)
    control = (start + end) / 2 + bend * normal
    return Path([start, control, end], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
