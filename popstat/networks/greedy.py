"""pgmpy's hill climbing and GES on our scores, with overrides of the steps that stall on dense graphs."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import permutations
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy import causal_discovery
from pgmpy.base import PDAG
from pgmpy.structure_score import BaseStructureScore

from popstat.networks.bases import Columns
from popstat.networks.families import FamilyScores


def climb(learner: str, scores: FamilyScores, max_parents: int) -> list[Columns]:
    """The parents of each column, by `hill-climb` or `ges`."""
    columns = range(scores.counts.n_columns)  # not names: ties are broken in the order of their hashes
    score = PgmpyScore(scores, max_parents)
    search = (
        GES(score, return_type="dag")
        if learner == "ges"
        else HillClimbSearch(score, return_type="dag", show_progress=False)
    )
    graph = search.fit(
        pd.DataFrame([columns] * 2)
    ).causal_graph_  # any rows will do: the score holds the data
    return [tuple(sorted(graph.predecessors(column))) for column in columns]


class PgmpyScore(BaseStructureScore):
    """Our scores, for pgmpy's learners. Families of more than `max_parents` parents score minus infinity."""

    def __init__(self, scores: FamilyScores, max_parents: int) -> None:
        self._score, self._max_parents = cache(scores.score), max_parents

    def local_score(self, variable: int, parents: Columns) -> float:
        return self._score(variable, parents) if len(parents) <= self._max_parents else -np.inf


class HillClimbSearch(causal_discovery.HillClimbSearch):
    """Hill climbing that finds cycles from each node's descendants. pgmpy lists paths, at 15 times the cost."""

    def _legal_operations_dag(
        self, model: nx.DiGraph, scoring_method: PgmpyScore, tabu_list: Collection[Any], **_: Any
    ) -> Iterator[Any]:
        """Each addition, removal and reversal of an edge that makes no cycle, with its gain in score."""
        descendants = {node: nx.descendants(model, node) for node in model}
        score, tabu = scoring_method.local_score, set(tabu_list)

        def gain(parent: int, child: int) -> float:
            """From adding an edge, or from removing it if it is there."""
            old = tuple(model.predecessors(child))
            new = tuple(node for node in old if node != parent) if parent in old else (*old, parent)
            return score(child, new) - score(child, old)

        for a, b in set(permutations(model, 2)) - set(model.edges):
            if a not in descendants[b] and ("+", (a, b)) not in tabu:
                yield ("+", (a, b)), gain(a, b)
        for a, b in model.edges:
            if ("-", (a, b)) not in tabu:
                yield ("-", (a, b)), gain(a, b)
            has_detour = any(b in descendants[child] for child in model.successors(a))
            if not has_detour and tabu.isdisjoint([("flip", (a, b)), ("flip", (b, a))]):
                yield ("flip", (a, b)), gain(a, b) + gain(b, a)


class GES(causal_discovery.GES):
    """GES that copies the graph only for the insertion that it chooses. pgmpy does so for all that it considers."""

    def insert(self, u: int, v: int, T: Iterable[int], current_model: PDAG) -> Any:
        return _DeferredInsertion(partial(super().insert, u, v, T, current_model))


class _DeferredInsertion:
    """Stands for a graph with one more edge, which is made only if GES goes on from it."""

    def __init__(self, make: Callable[[], PDAG]) -> None:
        self._make = make

    def has_acyclic_extension(self) -> bool:
        return True  # GES has already tested the two conditions that ensure it

    def to_cpdag(self) -> PDAG:
        graph = _PathCachingPDAG()
        graph.update(self._make().to_cpdag())
        graph.calibrate_directed_undirected_edges()
        return graph


class _PathCachingPDAG(PDAG):
    """A graph that GES only reads, so it may remember what each node reaches. That is over ten times as fast."""

    def __init__(self) -> None:
        super().__init__()
        self._reached: dict[tuple[int, frozenset[int]], set[int]] = {}

    def has_semidirected_path(
        self, source: int, target: int, blocked_nodes: Any = (), ignore_direct_edge: bool = False
    ) -> bool:
        if ignore_direct_edge:
            return super().has_semidirected_path(source, target, blocked_nodes, ignore_direct_edge)
        start = source, frozenset(blocked_nodes)
        if start not in self._reached:
            graph = nx.restricted_view(self, blocked_nodes, ()) if blocked_nodes else self
            self._reached[start] = nx.descendants(graph, source)
        return target in self._reached[start]
