"""A study's networks, and samples of its programs, packed small enough to travel inside a page."""

import base64
import gzip
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evolve import Population
from popstat.plots.style import evenly_spaced
from popstat.results.study import StudyTables
from popstat.views.learning import fittest

NETWORK_BYTES = 6_000_000  # of all runs together; past that, a run shows fewer of its generations
SAMPLED_NODES = 1_500_000  # in all samples together, which pack to about a byte a node at worst
FEWEST_PROGRAMS, MOST_PROGRAMS = 50, 200  # in one sample


def pack_runs(study: StudyTables, runs: Sequence[int]) -> list[dict[str, str]]:
    """The `name`, `label`, `networks` and `samples` of each run; then, without samples, what half of all runs share."""
    series = []
    room = NETWORK_BYTES // (len(runs) + 1)
    for run in runs:
        statistics = study.generations[study.generations.run == run]
        networks = _fitted(study, study.run_edges(run), statistics.generation.to_numpy(), room)
        samples = packed(_samples(study, run, statistics, SAMPLED_NODES // len(runs)))
        series.append(
            {
                "name": run_name(run),
                "label": study.run_in_words(run),
                "networks": networks,
                "samples": samples,
            }
        )
    if study.runs > 1:
        shared = study.pairs.query("confidence >= 0.5")
        shared = shared.assign(bits=shared.bits / shared.runs)
        networks = _fitted(study, shared, np.unique(study.generations.generation), room)
        series.append({"name": "half the runs or more", "networks": networks})
    return series


def run_name(run: int) -> str:
    return f"run {run}"


def packed(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _fitted(study: StudyTables, edges: pd.DataFrame, generations: np.ndarray, room: int) -> str:
    """The networks of as many evenly spaced generations as fit in `room` bytes."""
    count = len(generations)
    while True:
        shown = generations[evenly_spaced(len(generations), count)]
        views = {name: _networks(study, name, edges[edges["view"] == name], shown) for name in study.views}
        text = packed({"held": len(generations), "generations": shown.tolist(), "views": views})
        if len(text) <= room or count <= 2:
            return text
        count = max(2, int(0.95 * count * room / len(text)))


def _networks(study: StudyTables, view: str, edges: pd.DataFrame, generations: np.ndarray) -> dict[str, Any]:
    """For each generation, its sorted pairs as steps in source x columns + target, and their millibits."""
    columns = pd.Index(study.view(view).columns(study.positions))
    pairs = columns.get_indexer(edges.source) * len(columns) + columns.get_indexer(edges.target)
    millibits = 1000 * edges.bits.to_numpy(float)
    # Two digits are all that the page shows, and each further one costs a third more bytes.
    millibits = np.where(millibits < 100, millibits.round(), millibits.round(-1)).astype(int)
    rows = edges.groupby("generation").indices
    found = [rows.get(generation, np.empty(0, int)) for generation in generations]
    in_order = [chosen[np.argsort(pairs[chosen])] for chosen in found]
    return {
        "steps": [np.diff(pairs[chosen], prepend=0).tolist() for chosen in in_order],
        "millibits": [millibits[chosen].tolist() for chosen in in_order],
    }


def _samples(study: StudyTables, run: int, statistics: pd.DataFrame, nodes: int) -> list[dict[str, Any]]:
    """Samples of about `nodes` nodes in all. Rather than get too small, they skip generations."""
    programs = int(nodes / max(statistics.mean_size.mean(), 1))
    count = max(programs // FEWEST_PROGRAMS, 1)
    generations = statistics.generation.to_numpy()[::-1][evenly_spaced(len(statistics), count)]
    size = min(max(programs // len(generations), 1), MOST_PROGRAMS)
    archive = study.archive(run)
    return [
        {"generation": generation, **_sample(fittest(archive[generation], study.settings["top"]), size)}
        for generation in generations.tolist()
    ]


def _sample(population: Population, size: int) -> dict[str, Any]:
    """Programs evenly spaced in rank, from the best."""
    ranked = np.argsort(population.errors, kind="stable")
    sample = population.take(ranked[evenly_spaced(len(ranked), size)])
    language = sample.language
    return {
        "population": len(population),
        "symbols": language.symbols,
        "constant": language.constant,
        "codes": sample.symbols.tolist(),
        "constants": [f"{value:.3g}" for value in sample.constants[sample.symbols == language.constant]],
    }
