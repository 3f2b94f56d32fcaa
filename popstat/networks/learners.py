"""Our order search as one of pgmpy's learners."""

from collections.abc import Hashable, Iterable
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.causal_discovery._base import _BaseCausalDiscovery

from evolve.counts import Counts, check_cells
from evolve.errors import InputError, check_choice, check_count, check_number
from evolve.programs.language import MAX_SYMBOLS
from popstat.networks.order import search_orders
from popstat.networks.scores import families

MAX_COLUMNS = 2000  # the search's memory grows with their square


class OrderSearch(_BaseCausalDiscovery):
    """Learn a Bayesian network by searching over node orders, as Hemberg et al. (2012) do.

    Every column is discrete, with the states that occur in it. `scoring_method` is `bdeu`, `bic` or `k2`.
    `effort` scales the length of the search. `return_type` is `dag`, or `pdag` for the equivalence class.
    `fit` sets `causal_graph_`, `adjacency_matrix_` and `score_`.
    """

    def __init__(
        self,
        max_indegree: int = 3,
        equivalent_sample_size: float = 10,
        seed: int | None = 0,
        scoring_method: str = "bdeu",
        effort: float = 1,
        return_type: str = "dag",
    ) -> None:
        self.max_indegree = max_indegree
        self.equivalent_sample_size = equivalent_sample_size
        self.seed = seed
        self.scoring_method = scoring_method
        self.effort = effort
        self.return_type = return_type

    def _check_fit_data(self, X: Any) -> pd.DataFrame:
        """pgmpy's checks visit every cell in Python, which takes longer than the search. `encode` has ours."""
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")
        self.n_features_in_ = frame.shape[1]
        if all(isinstance(name, str) for name in frame.columns):
            self.feature_names_in_ = frame.columns.to_numpy(object)
        return frame

    def _fit(self, X: pd.DataFrame) -> "OrderSearch":
        check_count("max_indegree", self.max_indegree, 0)
        check_number("effort", self.effort, 0)
        check_choice("return_type", self.return_type, ("dag", "pdag"))
        scores = families(Counts(encode(X)), self.scoring_method, self.equivalent_sample_size)
        parents, self.score_ = search_orders(
            scores, self.max_indegree, np.random.default_rng(self.seed), self.effort
        )
        self.variables_ = names = list(X.columns)
        graph = as_dag(names, ((names[p], name) for name, ps in zip(names, parents, strict=True) for p in ps))
        self.causal_graph_ = graph if self.return_type == "dag" else graph.to_pdag()
        self.adjacency_matrix_ = nx.to_pandas_adjacency(self.causal_graph_, names, weight=None, dtype=int)
        return self


def as_dag(nodes: Iterable[Hashable], edges: Iterable[tuple[Any, ...]], kind: type[DAG] = DAG) -> DAG:
    """Added through networkx, since pgmpy gives each edge a weight of None that GraphML cannot write."""
    graph = kind()
    graph.add_nodes_from(nodes)
    nx.DiGraph.add_edges_from(graph, edges)
    return graph


def encode(frame: pd.DataFrame) -> np.ndarray:
    """The table as `[column, row]` state numbers."""
    if frame.empty or frame.columns.has_duplicates:
        raise InputError("the table is empty" if frame.empty else "two columns have the same name")
    if frame.shape[1] > MAX_COLUMNS:
        raise InputError(f"the table has {frame.shape[1]:,} columns, past the limit of {MAX_COLUMNS:,}")
    check_cells(*frame.shape[::-1])
    table = np.empty(frame.shape[::-1], np.int16)
    for column, (name, cells) in enumerate(frame.items()):
        codes, values = pd.factorize(cells)
        states = len(values)
        if codes.min() < 0:
            raise InputError(f"column {name!r} has missing values; make absence a state, such as 'absent'")
        if states > MAX_SYMBOLS:
            raise InputError(f"column {name!r} has {states:,} states, past the limit of {MAX_SYMBOLS:,}")
        is_fractional = cells.dtype.kind == "f" and (cells % 1).any()
        if states > max(min(10, len(cells) - 1), 2, len(cells) ** 0.5 if is_fractional else len(cells) / 2):
            raise InputError(
                f"column {name!r} has {states:,} different values in {len(cells):,} rows, too many to be states; "
                "put measurements in bins, as pandas.qcut does, and drop identifiers"
            )
        table[column] = codes
    return table
