"""What the networks of many runs add up to."""

from collections.abc import Iterable
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from popstat.evidence.intervals import mean_interval
from popstat.views.view import LOCAL, VIEWS

_PAIR = ["generation", "view", "source", "target"]
_WAITING_EDGES = 150_000  # before they are added to a tally


class EdgeCounts(NamedTuple):
    """One run and view: small enough to keep for any number of runs."""

    generations: np.ndarray
    edges: np.ndarray  # [generation, relation]
    bits: np.ndarray  # their summed strength
    ends: np.ndarray  # by column of the view: the edges that touch it, in all generations


def count_edges(
    edges: pd.DataFrame, generations: list[int], relations: list[str], columns: list[str]
) -> EdgeCounts:
    shape = len(generations), len(relations)
    cells = _places(edges.generation, generations) * shape[1] + _places(edges.relation, relations)
    counts, bits = (np.bincount(cells, weights, prod(shape)).reshape(shape) for weights in (None, edges.bits))
    ends = np.bincount(_places(pd.concat([edges.source, edges.target]), columns), minlength=len(columns))
    return EdgeCounts(np.array(generations), counts.astype(np.int16), bits.astype(float).round(6), ends)


def _places(values: pd.Series, among: list[int] | list[str]) -> np.ndarray:
    return pd.Index(among).get_indexer(values)


def excess(relations: Iterable[pd.DataFrame], controls: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """For each relation, its edges and bits per network, and their excess over each control, with 95% intervals.

    Each run gives one value, its mean over the generations after the first, and is paired with its own
    controls. `exceeds` holds at 95% for all of a view's relations together (Bonferroni), and never for a single
    run. The input tables come in parts, each with all the generations of its runs.
    """
    keys = ["view", "relation", "measure"]
    means = _run_means(relations, [])
    data = _by_measure(means, [])
    table = mean_interval(data, keys, "value")
    paired = _by_measure(_run_means(controls, ["control"]), ["control"])
    paired = paired.merge(data, on=["run", *keys], suffixes=("_control", ""))
    pairs = zip(paired["view"], paired.control, strict=True)
    paired = paired[np.fromiter((VIEWS[view].differs_in(control) for view, control in pairs), bool)]
    paired["gap"] = paired["value"] - paired["value_control"]
    keys_and_control = [*keys, "control"]
    gaps = mean_interval(paired, keys_and_control, "gap", least_sd="least_sd")
    tests = max(means.groupby("view").relation.nunique(), default=0) + 1
    gaps["exceeds"] = (
        mean_interval(paired, keys_and_control, "gap", 1 - 0.05 / tests, "least_sd")["low"] > 1e-9
    )
    gaps = gaps.drop(columns="runs").rename(
        columns={"mean": "excess", "low": "excess_low", "high": "excess_high"}
    )
    return table.merge(gaps, on=keys, how="left")


def later_generations(table: pd.DataFrame) -> pd.DataFrame:
    """The rows after each run's first generation, or of that one if the run has no other."""
    by_run = table.groupby("run").generation
    return table[(table.generation > by_run.transform("min")) | (by_run.transform("nunique") == 1)]


def _run_means(parts: Iterable[pd.DataFrame], more: list[str]) -> pd.DataFrame:
    """Over the generations after the first, with how many were `averaged`."""

    def means(table: pd.DataFrame) -> pd.DataFrame:
        groups = later_generations(table).groupby(["run", "view", *more, "relation"], sort=False)
        return groups.agg(
            edges=("count", "mean"), bits=("bits", "mean"), averaged=("bits", "size")
        ).reset_index()

    return pd.concat(map(means, parts), ignore_index=True)


def _by_measure(means: pd.DataFrame, more: list[str]) -> pd.DataFrame:
    """A row for edges and one for bits, with the far ancestors pooled, and all relations as `all`."""
    means = means.assign(relation=means.relation.replace(r"ancestor([6-9]|\d\d+)$", "ancestor6+", regex=True))
    pooled = pd.concat([means, means.assign(relation="all")])
    sums = pooled.groupby(["run", "view", *more, "relation"], sort=False)[["edges", "bits"]].sum()
    long = sums.melt(var_name="measure", ignore_index=False).reset_index()
    # Whole numbers of edges can tie across runs by luck, which must not pass for certainty.
    averaged = long.run.map(means.groupby("run").averaged.max()).astype(float)
    return long.assign(least_sd=(long.measure == "edges") * 0.5 / np.sqrt(averaged))


def tally_pairs(runs: Iterable[pd.DataFrame], networks: pd.DataFrame) -> pd.DataFrame:
    """Each pair joined in a generation: in how many runs, their share of all, and its summed strength.

    It takes a few runs' edges at a time, so its memory does not grow with the runs.
    """

    def summed(parts: list[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(parts).groupby([*_PAIR, "relation"], as_index=False).sum()

    parts: list[pd.DataFrame] = []
    for edges in runs:
        if sum(map(len, parts[1:])) > _WAITING_EDGES:
            parts = [summed(parts)]
        parts.append(_undirected(edges)[[*_PAIR, "relation", "bits"]].assign(runs=1))
    tally = summed(parts)
    held = networks.groupby(_PAIR[:2]).size().reindex(pd.MultiIndex.from_frame(tally[_PAIR[:2]])).to_numpy()
    return tally.assign(confidence=np.where(held > 1, tally.runs / held, np.nan).round(4))


def with_confidence(edges: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    return edges.assign(confidence=_undirected(edges).merge(pairs, "left", _PAIR).confidence.to_numpy())


def consensus(pairs: pd.DataFrame, networks: pd.DataFrame) -> pd.DataFrame:
    """Each pair that is ever joined: in what share of a view's networks, and how strongly when it is."""
    table = pairs.groupby(["view", "source", "target", "relation"], as_index=False)[["runs", "bits"]].sum()
    joined = table.pop("runs")
    table.insert(4, "share", joined / table["view"].map(networks["view"].value_counts()).astype(float))
    return table.assign(bits=table.bits / joined).round(6)


def _undirected(edges: pd.DataFrame) -> pd.DataFrame:
    keep = (edges.source < edges.target) | (edges["view"] == LOCAL.name)
    return edges.assign(
        source=edges.source.where(keep, edges.target), target=edges.target.where(keep, edges.source)
    )
