import pickle
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy import causal_discovery, structure_score
from pgmpy.base import DAG
from sklearn.base import clone

from evolve import InputError
from evolve.counts import Counts
from popstat import OrderSearch
from popstat.networks.greedy import PgmpyScore, climb
from popstat.networks.learners import encode
from popstat.networks.scores import families


def tangled(columns, seed, rows=400):
    """Each column is a noisy sum of up to two earlier ones."""
    rng = np.random.default_rng(seed)
    table = rng.integers(3, size=(columns, rows))
    for column in range(1, columns):
        causes = table[rng.choice(column, min(column, rng.integers(1, 3)), replace=False)]
        table[column] = np.where(rng.random(rows) < 0.7, np.minimum(causes.sum(axis=0), 2), table[column])
    return pd.DataFrame(table.T)


@pytest.mark.parametrize("score", ["bdeu", "bic", "k2"])
@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_best_of_all_orders(score, seed):
    frame = tangled(6, seed)
    scores = families(Counts(encode(frame)), score, 10)
    best_given = {
        (node, frozenset(earlier)): max(
            scores.score(node, ps) for k in range(3) for ps in combinations(earlier, k)
        )
        for node in range(6)
        for size in range(6)
        for earlier in combinations(set(range(6)) - {node}, size)
    }
    best = max(
        sum(best_given[v, frozenset(order[:k])] for k, v in enumerate(order))
        for order in permutations(range(6))
    )
    assert OrderSearch(2, scoring_method=score).fit(frame).score_ == pytest.approx(best)


def test_it_behaves_as_a_pgmpy_learner():
    frame = tangled(7, 0).map("s{}".format).add_prefix("c").assign(constant="null")
    learner = pickle.loads(pickle.dumps(clone(OrderSearch(equivalent_sample_size=3)).fit(frame)))
    graph = learner.causal_graph_
    assert isinstance(graph, DAG) and list(graph) == list(frame) and graph.degree("constant") == 0
    assert learner.adjacency_matrix_.to_numpy().sum() == len(graph.edges) > 0
    assert learner.score_ == pytest.approx(structure_score.BDeu(frame, equivalent_sample_size=3).score(graph))
    assert "".join(nx.generate_graphml(graph)).count("<edge") == len(graph.edges)
    for same in (frame.astype("category"), frame.astype(object), frame.to_numpy(str)):
        assert OrderSearch(equivalent_sample_size=3).fit(same).score_ == pytest.approx(learner.score_)


def test_a_chain_of_more_than_64_columns_with_many_states():
    rng = np.random.default_rng(0)
    table = rng.integers(20, size=(140, 3000))
    for column in range(1, 140):
        table[column] = np.where(rng.random(3000) < 0.8, table[column - 1], table[column])
    graph = OrderSearch(1, 100).fit(pd.DataFrame(table.T)).causal_graph_
    assert nx.is_directed_acyclic_graph(graph) and max(degree for _, degree in graph.in_degree) == 1
    assert sum(abs(a - b) == 1 for a, b in graph.edges) >= 130


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.DataFrame({"a": ["x", None]}, dtype=object), "'a' has missing values"),
        (pd.DataFrame({"a": [1, np.nan]}), "'a' has missing values"),
        (pd.DataFrame({"a": np.linspace(0, 1, 8)}), "'a' has 8 different values in 8 rows"),
        (pd.DataFrame({"a": np.arange(400) // 4 / 7}), "'a' has 100 different values.*bins"),
        (pd.DataFrame({"a": [f"id{k}" for k in range(50)]}), "'a' has 50 different values"),
        (pd.DataFrame({"a": []}), "empty"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "same name"),
    ],
)
def test_bad_tables_are_refused(frame, cause):
    with pytest.raises(InputError, match=cause):
        OrderSearch().fit(frame)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("learner", ["hill-climb", "ges"])
def test_the_overrides_change_no_result(learner, seed):
    frame = tangled(7, seed)
    scores = families(Counts(encode(frame)), "bdeu", 10)
    score = PgmpyScore(scores, 3)
    stock = (
        causal_discovery.GES(score, return_type="dag")
        if learner == "ges"
        else causal_discovery.HillClimbSearch(score, max_indegree=3, return_type="dag", show_progress=False)
    )
    expected = set(stock.fit(frame).causal_graph_.edges)
    assert {(p, child) for child, ps in enumerate(climb(learner, scores, 3)) for p in ps} == expected
