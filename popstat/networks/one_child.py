"""Networks in which only one variable has parents, by pgmpy's hill climbing as it stands."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge, HillClimbSearch
from pgmpy.structure_score import BaseStructureScore

_CHILD = 0  # variables are numbered, since pgmpy breaks ties in the order of their hashes


def best_parents(
    candidates: Sequence[str],
    score: Callable[[tuple[str, ...]], float],
    max_parents: int,
    required: Sequence[str] = (),
    start: Sequence[str] = (),
) -> tuple[str, ...]:
    """The parents that pgmpy's search gives the one child, in the order of the `candidates`.

    Args:
        candidates: The names of the other variables.
        score: Of the child with some of them as its parents. Higher is better.
        max_parents: The most that it may have.
        required: Those that it must have.
        start: Those that it has at first, and may lose.
    """
    numbers = {name: number for number, name in enumerate(candidates, _CHILD + 1)}
    first = DAG([(numbers[name], _CHILD) for name in start])
    first.add_nodes_from([_CHILD, *numbers.values()])
    search = HillClimbSearch(
        _OneChildScore(lambda parents: score(tuple(name for name in numbers if numbers[name] in parents))),
        start_dag=first,
        tabu_length=0,  # a parent may go again at once, if a later one tells all that it does
        max_indegree=max_parents,
        expert_knowledge=ExpertKnowledge(required_edges=[(numbers[name], _CHILD) for name in required]),
        return_type="dag",
        show_progress=False,
    )
    variables = pd.DataFrame([range(1 + len(numbers))] * 2)  # any rows will do: the score holds the data
    graph = search.fit(variables).causal_graph_
    return tuple(name for name, number in numbers.items() if graph.has_edge(number, _CHILD))


class _OneChildScore(BaseStructureScore):
    """A score for pgmpy, under which the other variables cannot have parents."""

    def __init__(self, score: Callable[[frozenset[int]], float]) -> None:
        self._score = cache(score)

    def local_score(self, variable: int, parents: Sequence[int]) -> float:
        if variable == _CHILD:
            return self._score(frozenset(parents))
        return -np.inf if parents else 0.0
