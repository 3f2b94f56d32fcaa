"""The pictures of the README and the manual: python benchmarks/illustrations.py relations|findings|ancestry"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import PathPatch

import popstat
from evolve.programs.positions import Positions, Route
from popstat.plots.ancestry import ancestry_height, plot_ancestry, plot_parts
from popstat.plots.comparisons import plot_successes
from popstat.plots.solution import plot_solution
from popstat.plots.style import STYLE
from popstat.plots.trees import arc, colour_of, layout

FIGURES = Path(__file__).parents[1] / "figures"
EXAMPLES: dict[str, tuple[Route, Route]] = {
    "parent": ((0, 1, 0), (0, 1)),
    "grandparent": ((0, 1, 1), (0,)),
    "ancestor3": ((0, 1, 1), ()),
    "sibling": ((0, 1, 0), (0, 1, 1)),
    "uncle": ((0, 1, 0), (0, 0)),
    "cousin": ((0, 1, 0), (0, 0, 1)),
    "other": ((0, 1, 0), (1, 1, 0)),
}


def plot_relation(relation: str, ax: Axes) -> None:
    """Two nodes in one of the relations of `EXAMPLES`."""
    tree = Positions(tuple(sorted(route for depth in range(4) for route in product((0, 1), repeat=depth))))
    points = dict(zip(tree.routes, layout(tree), strict=True))
    branches = [(points[route[:-1]], points[route]) for route in tree.routes[1:]]
    ax.add_collection(LineCollection(branches, colors="0.8", linewidths=0.8))
    x, y = np.transpose(list(points.values()))
    ax.scatter(x, y, s=22, c="white", edgecolors="0.6", zorder=2)
    ends = np.array([points[route] for route in EXAMPLES[relation]])
    colour = colour_of(relation)
    ax.add_patch(PathPatch(arc(ends[0], ends[1], relation), fill=False, color=colour, linewidth=2.5))
    ax.scatter(ends[:, 0], ends[:, 1], s=60, color=colour, zorder=3)
    ax.set_title(relation, loc="center", size="large")
    ax.margins(0.1)
    ax.set_axis_off()


def relations() -> None:
    figure, panels = pyplot.subplots(2, 4, figsize=(7.2, 3.2), layout="constrained")
    lines_of_descent, others = list(EXAMPLES)[:3], list(EXAMPLES)[3:]
    for row, names in zip(panels, (lines_of_descent, others), strict=True):
        for name, ax in zip(names, row, strict=False):
            plot_relation(name, ax)
    panels[0, 3].set_axis_off()
    panels[0, 3].text(0.5, 0.5, "and so on:\nancestor4, ...", ha="center", va="center", size="large")
    figure.savefig(FIGURES / "relations.png")


def findings() -> None:
    """The README's study, and its comparison with the advice taken."""
    study = popstat.study("multiplexer", population=200, jobs=1)
    selections = {"gp": "tournament selection", "gp:selection=lexicase": "lexicase selection, as advised"}
    sizes = {"population": 200, "max_height": 5, "evaluations": 2800}
    results = popstat.compare("multiplexer", algorithms=list(selections), jobs=1, **sizes).results

    figure, (left, right) = pyplot.subplots(1, 2, figsize=(7.6, 2.9), layout="constrained")
    plot_solution(study.solution_tree, left).set_title("What became of the solution's parts", weight="bold")
    plot_successes(results, right).set_title("Runs solved, with and without the advice", weight="bold")
    solved = results.groupby("algorithm").success.agg(["sum", "size"])
    labels = [f"{text}: {solved['sum'][name]} of {solved['size'][name]}" for name, text in selections.items()]
    right.legend(right.lines, labels, loc="upper left")
    figure.savefig(FIGURES / "findings.png")


def ancestry() -> None:
    quick = {"views": "local", "controls": "none", "experiments": 0, "jobs": 1}
    study = popstat.study("pagie", algorithm="deap", runs=1, population=200, generations=100, **quick)
    origins = study.origins(0)
    figure = pyplot.figure(figsize=(7.2, ancestry_height(origins)), layout="constrained")
    left, right = figure.subplots(1, 2)
    plot_parts(origins, left).set_title(f"the best program, {origins.part.iloc[-1]}, and its parts")
    plot_ancestry(origins, study.ancestor_errors(0), right).set_title("when each part arose")
    figure.savefig(FIGURES / "ancestry.png")


if __name__ == "__main__":
    with pyplot.rc_context(STYLE):
        {"relations": relations, "findings": findings, "ancestry": ancestry}[sys.argv[1]]()
