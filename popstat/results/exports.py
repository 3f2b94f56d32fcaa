"""Networks for other tools: GraphML, DOT, and fitted pgmpy models that save as BIF."""

import io
import re
from math import prod
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from pgmpy.readwrite import BIFWriter

from evolve import InputError
from evolve.errors import check_choice
from popstat.networks.learners import as_dag
from popstat.results.study import StudyTables
from popstat.store import PathLike, write_file
from popstat.views.learning import fittest

FORMATS = (".graphml", ".dot", ".bif")
MAX_MODEL_CELLS = 10_000_000

_WORDS = {
    "+": "plus",
    "-": "minus",
    "*": "times",
    "/": "slash",
    "%": "div",
    "^": "power",
    "-/1": "negate",
    "-/2": "minus",
}
_BIF_KEYWORDS = re.compile("default|network|probability|property|table|variable")


def network(
    study: StudyTables, run: int, generation: int | None, view: str | None, kind: type[DAG] = DAG
) -> DAG:
    chosen = study.view(view)
    generation = study.checked_generation(run, generation)
    edges = (
        (edge.source, edge.target, {"relation": edge.relation, "bits": edge.bits})
        for edge in study.network_edges(run, generation, chosen).itertuples()
    )
    graph = as_dag(chosen.columns(study.positions), edges, kind)
    graph.graph.update(run=run, generation=generation, view=chosen.name)
    return graph


def export(study: StudyTables, path: PathLike, run: int, generation: int | None, view: str | None) -> None:
    """Write one network to a new file, in the format that its extension names."""
    path = Path(path).expanduser()
    check_choice("format", path.suffix.lower(), FORMATS)
    if path.exists():
        raise InputError(f"{path} exists already; choose another name")
    if path.suffix.lower() == ".bif":
        write_file(path, str(BIFWriter(fit_model(study, run, generation, view))))
        return
    kind = nx.DiGraph if study.view(view).is_directed else nx.Graph
    graph = kind(network(study, run, generation, view))
    if path.suffix.lower() == ".dot":
        quoted = nx.relabel_nodes(graph, '"{}"'.format)  # a bare `node` is a keyword
        write_file(path, nx.nx_pydot.to_pydot(quoted).to_string())
    else:
        buffer = io.BytesIO()
        nx.write_graphml(graph, buffer)
        write_file(path, buffer.getvalue())


def fit_model(
    study: StudyTables, run: int, generation: int | None, view: str | None
) -> DiscreteBayesianNetwork:
    """A network with its conditional tables, estimated with the study's BDeu pseudo-counts.

    States are spelt so that BIF keeps them: `plus` for +, `n0_1` for 0.1, and `_` for other marks. A
    position with one state gets a second, `unseen_`, since pyAgrum reads no variable that has fewer.
    """
    chosen = study.view(view)
    graph = network(study, run, generation, view)
    if chosen.is_conditional:
        raise InputError(
            f"the view {chosen.name} is conditioned on tree shape, so it is no whole model; use raw or shape"
        )
    programs = fittest(study.population(run, generation), study.settings["top"])
    table = chosen.tabulate(programs, study.positions)
    states = {name: len(np.unique(cells)) for name, cells in zip(table.columns, table.cells, strict=True)}
    cells = sum(prod(states[member] for member in [name, *graph.predecessors(name)]) for name in states)
    if cells > MAX_MODEL_CELLS:
        raise InputError(
            f"the model has {cells:,} cells, past the limit of {MAX_MODEL_CELLS:,}; lower max_parents"
        )
    codes, indices = np.unique(table.cells, return_inverse=True)
    names = np.array(_plain_names(chosen.state_names(codes.tolist(), programs.language)), object)
    frame = pd.DataFrame(names[indices.reshape(table.cells.shape).T], columns=table.columns, dtype="category")
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(table.columns)
    model.add_edges_from(graph.edges)
    lone = {name: [frame[name].iloc[0], "unseen_"] for name, count in states.items() if count == 1}
    estimator = DiscreteBayesianEstimator(
        prior_type="BDeu", equivalent_sample_size=study.settings["ess"], state_names=lone
    )
    return model.fit(frame, estimator=estimator)


def _plain_names(names: list[str]) -> list[str]:
    plain: dict[str, None] = {}
    for name in names:
        word = re.sub(r"[^A-Za-z0-9]", "_", _WORDS.get(name, name.strip("<>")))
        word = _BIF_KEYWORDS.sub(
            lambda keyword: keyword[0].upper(), word if word[:1].isalpha() else f"n{word}"
        )
        while word in plain:
            word += "_"
        plain[word] = None
    return list(plain)
