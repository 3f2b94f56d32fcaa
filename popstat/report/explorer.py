"""An explorer of a study's networks and blocks. It is plain HTML, and needs neither a kernel nor a server."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from evolve.errors import check_count
from popstat.plots import relations, trees
from popstat.plots.notebook import drawing
from popstat.report.markup import render
from popstat.report.packing import pack_runs, packed
from popstat.report.terms import VIEW_MEANINGS
from popstat.results.study import StudyTables
from popstat.results.typeset_study import block_facts
from popstat.views.view import View

# A notebook that is not trusted drops the frame, and then shows what follows it.
_CELL = Markup(
    '<iframe class="popstat" title="explorer" sandbox="allow-scripts" width="100%" height="760" '
    'style="border:0" srcdoc="{page}"></iframe>'
    "<div>{still}<p>This is a still picture. Trust the notebook, or run this cell again, to explore.</p></div>"
    "<style>iframe.popstat + div {{ display: none }}</style>"
)


class Explorer:
    """An interactive view of a study's networks, for a notebook. `html` is the same as a page."""

    def __init__(
        self, study: StudyTables, view: str | None = None, runs: Sequence[int] | None = None
    ) -> None:
        self._values = explorer_values(study, view, runs)
        self.html = str(render("alone", title="Explorer", **self._values))

    def _repr_html_(self) -> str:
        return str(_CELL.format(page=self.html, still=self._values["still"]))


def explorer_values(
    study: StudyTables, view: str | None = None, runs: Sequence[int] | None = None
) -> dict[str, Any]:
    """What the template explorer.html needs. It opens on `view` in the first of `runs`."""
    first = study.view(view) if view else study.lead_view
    runs = list(runs or range(study.runs))
    for run in runs:
        check_count("run", run, 0, study.runs - 1)
    outline = {
        "firstView": first.name,
        "views": {name: _describe(study, study.view(name)) for name in study.views},
        "blocks": block_facts(study),
    }
    still = Markup()
    if study.positional_views:
        drawn = first.name if first.is_positional else None
        plot = partial(trees.plot_network, study, runs[0], None, drawn)
        still = drawing(plot, "a network on the tree of positions", (3.4, 2.0))
    return {
        "packed": {"outline": packed(outline), "runs": pack_runs(study, runs)},
        "colours": trees.RELATION_COLOURS,
        "still": still,
    }


def _describe(study: StudyTables, view: View) -> dict[str, Any]:
    """A view's columns, their places in the unit square, and the relation of each pair of them."""
    columns = view.columns(study.positions)
    if view.is_positional:
        points = trees.layout(study.positions) * [1, -2]
        places = points - [(points[:, 0].min() + points[:, 0].max() - 1) / 2, 0]
        parents = [name.rpartition(".")[0] for name in columns]
    else:
        places = np.array([relations.RELATIVES[name].place for name in columns])
        parents = [relations.RELATIVES[name].parent for name in columns]
    sources, targets = np.indices((len(columns), len(columns))).reshape(2, -1)
    names, codes = np.unique(view.relations(study.positions, sources, targets), return_inverse=True)
    return {
        "meaning": VIEW_MEANINGS[view.name],
        "isPositional": view.is_positional,
        "isConditional": view.is_conditional,
        "columns": columns,
        "numbers": [view.number_in(column) for column in columns],
        "places": places.round(4).tolist(),
        "parents": [columns.index(parent) if parent else None for parent in parents],
        "relations": [{"name": name, "colour": trees.colour_of(name)} for name in names],
        "relationOf": codes.tolist(),
    }
