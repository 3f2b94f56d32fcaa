"""An explorer of a study's networks and blocks. It is plain HTML, and needs neither a kernel nor a server."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from evolve.programs.fragments import Fragment
from popstat.evidence.blocks import commutative_names
from popstat.evidence.causes import are_usual
from popstat.evidence.verdicts import NOT_DETECTED, REAL
from popstat.plots import relations, trees
from popstat.plots.notebook import drawing
from popstat.report.markup import render
from popstat.report.packing import pack_runs, packed, run_name
from popstat.report.terms import VIEW_MEANINGS
from popstat.results.study import StudyTables
from popstat.results.typeset_study import block_facts
from popstat.views.view import LABELS, LOCAL, RAW, SHAPE, View
from popstat.words import listed

# A notebook that is not trusted drops the frame, and then shows what follows it.
_CELL = Markup(
    '<iframe class="popstat" title="explorer" sandbox="allow-scripts" width="100%" height="900" '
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
    """What the template explorer.html needs. It offers `runs`, and opens on `view` if that is given."""
    runs = list(runs or range(study.runs))
    for run in runs:
        study.check_run(run)
    run, first, generation = _opening(study, view, runs)
    outline = {
        "opening": {
            "run": run_name(run),
            "view": first.name,
            "generation": "last" if generation is None else generation,
        },
        "views": {name: _describe(study, study.view(name)) for name in study.views},
        "positions": _tree(study, RAW),
        "blocks": _blocks(study, runs),
        "hasAnyEdge": any(len(study.run_edges(run)) for run in runs),
    }
    still = Markup()
    if study.positional_views:
        drawn = first.name if first.is_positional else None
        plot = partial(trees.plot_network, study, run, generation, drawn)
        still = drawing(plot, "a network on the tree of positions", (3.4, 2.0))
    return {
        "packed": {"outline": packed(outline), "runs": pack_runs(study, runs)},
        "colours": trees.RELATION_COLOURS,
        "still": still,
        "tested": _tested(study),
    }


def _opening(study: StudyTables, view: str | None, runs: Sequence[int]) -> tuple[int, View, int | None]:
    """The run, view and generation of a network that has edges, if any has. None is the last generation.

    It prefers the first run, then the view that tree shape misleads least, then the latest generation.
    """
    preferred = [one.name for one in (LABELS, LOCAL, RAW, SHAPE) if one.name in study.views]
    views = [study.view(name) for name in ([view] if view else preferred)]
    for run in runs:
        edges = study.run_edges(run)
        last = study.generations.generation[study.generations.run == run].max()
        for candidate in views:
            generations = edges.generation[edges["view"] == candidate.name]
            if len(generations):
                return run, candidate, None if generations.max() == last else int(generations.max())
    return runs[0], views[0], None


def _tree(study: StudyTables, view: View) -> dict[str, Any]:
    """A view's columns, with their places in the unit square and their parents in the drawing."""
    columns = view.columns(study.positions)
    if view.is_positional:
        points = trees.layout(study.positions) * [1, -2]
        places = points - [(points[:, 0].min() + points[:, 0].max() - 1) / 2, 0]
        parents = [name.rpartition(".")[0] for name in columns]
    else:
        places = np.array([relations.RELATIVES[name].place for name in columns])
        parents = [relations.RELATIVES[name].parent for name in columns]
    return {
        "isPositional": view.is_positional,
        "columns": columns,
        "places": places.round(4).tolist(),
        "parents": [columns.index(parent) if parent else None for parent in parents],
    }


def _describe(study: StudyTables, view: View) -> dict[str, Any]:
    """A view's tree, and the relation of each pair of its columns."""
    columns = view.columns(study.positions)
    sources, targets = np.indices((len(columns), len(columns))).reshape(2, -1)
    names, codes = np.unique(view.relations(study.positions, sources, targets), return_inverse=True)
    return {
        **_tree(study, view),
        "meaning": VIEW_MEANINGS.get(view.name, ""),
        "isConditional": view.is_conditional,
        "numbers": [view.number_in(column) for column in columns],
        "relations": [
            {"name": name, "colour": trees.colour_of(name), "tested": _tested_relation(study, name)}
            for name in names
        ],
        "relationOf": codes.tolist(),
    }


def _tested(study: StudyTables) -> str:
    """What the tests on errors found, which is what a reader should trust in place of the edges."""
    verdicts = study.verdicts
    question = (
        "A better guide is whether two nodes interact, so that the best symbol at one depends on the other."
    )
    if real := list(verdicts.relation[verdicts.verdict == REAL]):
        usual = " Almost any problem would give that." * are_usual(verdicts)
        return f"{question} This study found that a node interacts with its {listed(real)}.{usual}"
    if (verdicts.verdict == NOT_DETECTED).any():
        return f"{question} This study tested that, and detected no interaction between relatives."
    return f"{question} This study could not test that."


def _tested_relation(study: StudyTables, relation: str) -> str:
    verdict = dict(zip(study.verdicts.relation, study.verdicts.verdict, strict=True)).get(relation)
    if verdict == REAL:
        return "The study found that nodes in this relation interact, but this edge may still be inherited."
    doubt = "so the edge may record nothing but tree shape or descent."
    if verdict == NOT_DETECTED:
        return f"The study did not detect that nodes in this relation interact, {doubt}"
    return f"The study did not test whether nodes in this relation interact, {doubt}"


def _blocks(study: StudyTables, runs: Sequence[int]) -> list[dict[str, Any]]:
    """Each block's facts, the `fragments` by which the page finds its copies, and the `peak` of its share."""
    if study.blocks.empty:
        return []
    commutative = commutative_names(study.commutative, study.population().language.symbols)
    others = dict(zip(study.blocks.block, study.blocks.get("spellings", []), strict=False))
    real = set(study.blocks.block[study.blocks.verdict == REAL])
    shares = study.block_shares[study.block_shares.run.isin(runs) & (study.block_shares.share > 0)]
    peaks = {  # a later row replaces an earlier one
        row.block: {"run": run_name(row.run), "generation": row.generation}
        for row in shares.sort_values(["share", "generation"]).itertuples()
    }
    blocks = block_facts(study)
    for block in blocks:
        block["label"] = block["text"] + ", which helps" * (block["text"] in real)
        block["peak"] = peaks.get(block["text"])
        spellings = [block["text"], *filter(None, re.split(r", (?=\()", others.get(block["text"], "")))]
        fragments = filter(None, map(Fragment.parse, spellings))
        block["fragments"] = [_nested(fragment, commutative) for fragment in fragments]
    return blocks


def _nested(fragment: Fragment, commutative: Collection[str]) -> dict[str, Any]:
    name = fragment.symbol.name
    parts = [part and _nested(part, commutative) for part in fragment.arguments]
    return {"name": name, "commutes": name in commutative, "parts": parts}
