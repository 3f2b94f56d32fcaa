"""What networks and studies show in a notebook's cell."""

from functools import partial

import networkx as nx
from markupsafe import Markup
from matplotlib.axes import Axes

from evolve.programs.display import CELL
from evolve.programs.positions import Positions
from popstat.evidence.causes import are_usual
from popstat.plots import relations, trees
from popstat.plots.notebook import LEAD, ROWS, TEXT, drawing, table
from popstat.plots.solution import plot_solution, solution_size
from popstat.report.markup import render
from popstat.results import sentences, typeset_study
from popstat.results.findings import findings
from popstat.results.solution import SolutionText
from popstat.results.study import StudyTables
from popstat.views.view import VIEWS
from popstat.words import counted


def study_html(study: StudyTables) -> str:
    html = Markup(CELL.format(render("diagnosis", diagnosis=study.diagnosed)))
    html += _solution_html(study)
    html += LEAD.format(sentences.headline(study))
    if not are_usual(study.verdicts):
        html += drawing(
            partial(relations.plot_verdicts, study.verdicts), "each relation's verdict", (3.4, 2.4)
        )
    if len(study.blocks):
        html += table(typeset_study.brief_blocks(study).head(ROWS))
    subject = study.problem_name or "Given populations"
    html += TEXT.format(f"{subject}: {typeset_study.scope(study)} {typeset_study.explained(study)}")
    said = dict(findings(study))
    return html + TEXT.format(f"{said['dependencies']} {said.get('descent', '')}")


def _solution_html(study: StudyTables) -> Markup:
    text = SolutionText(study)
    if not text.solution:
        return TEXT.format(text.reference)
    html = LEAD.format(f"The reference solution is {text.solution}")
    html += TEXT.format(f"{text.reference} {text.variables}") + TEXT.format(f"{text.fates} {text.caveats}")
    if len(tree := study.solution_tree):
        html += drawing(
            partial(plot_solution, tree), "the solution, with the fate of each part", solution_size(tree)
        )
    return html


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
