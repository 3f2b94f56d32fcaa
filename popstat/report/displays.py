"""What networks and studies show in a notebook's cell."""

from functools import partial

import networkx as nx
from markupsafe import Markup
from matplotlib.axes import Axes

from evolve.programs.display import CELL
from evolve.programs.positions import Positions
from popstat.evidence.verdicts import UNTESTABLE
from popstat.plots import ancestry, measures, relations, trees
from popstat.plots.notebook import LEAD, ROWS, drawing, table
from popstat.plots.solution import plot_solution, solution_size
from popstat.plots.style import COLUMN
from popstat.report.markup import render
from popstat.results import curves
from popstat.results.story import Story
from popstat.results.study import StudyTables
from popstat.views.view import VIEWS
from popstat.words import counted


def study_html(study: StudyTables) -> str:
    """The story, with one figure for each question that the study has the data for."""
    figures = {}
    if (progress := curves.measures(study)).measure.isin(measures.ERRORS).any():
        figures["runs"] = drawing(
            partial(measures.plot_errors, progress, study.maximized), "the errors by generation"
        )
    if len(tree := study.solution_tree):
        figures["solution"] = drawing(
            partial(plot_solution, tree), "the solution, with the fate of each part", solution_size(tree)
        )
    if (study.verdicts.verdict != UNTESTABLE).any():
        figures["dependencies"] = drawing(
            partial(relations.plot_verdicts, study.verdicts),
            "which relatives interact with a node",
            (3.4, 2.4),
        )
    if (run := study.traced_run) is not None:
        origins = study.origins(run)
        parts = drawing(
            partial(ancestry.plot_parts, origins),
            "the best program's parts",
            (COLUMN, ancestry.parts_height(origins)),
        )
        figures["ancestry"] = parts + drawing(
            partial(ancestry.plot_ancestry, origins, study.ancestor_errors(run), maximized=study.maximized),
            "when each part arose",
            (COLUMN, ancestry.ancestry_height(origins)),
        )
    return Markup(CELL.format(render("cell", story=Story.of(study), figures=figures)))


def network_html(network: nx.DiGraph) -> str:
    """A study's network on its tree, and its strongest edges."""
    edges = nx.to_pandas_edgelist(network)
    place = "".join(f", {name} {value}" for name, value in network.graph.items())
    html = LEAD.format(f"{counted(len(edges), 'edge')} on {counted(len(network), 'node')}{place}")
    if "bits" not in edges:
        return html + table(edges.head(ROWS))
    if VIEWS[network.graph["view"]].is_positional:

        def plot(ax: Axes) -> None:
            trees.draw_edges(Positions.named(network), edges, trees.widths_for(edges.bits), ax)
            ax.legend(handles=trees.relation_key(), loc="upper left")

        html += drawing(plot, "the network on the tree of positions", (6.0, 3.0))
    return html + table(edges.nlargest(ROWS, "bits")[["source", "target", "relation", "bits"]])
