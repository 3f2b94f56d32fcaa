from itertools import islice
from math import lgamma

import networkx as nx
import numpy as np
import pytest

from evolve.boap import DecisionTreeNetwork, Variable, hboa
from evolve.boap.learning import CHILD, HIGH, LEAF, LOW, TEST, TESTED
from evolve.boap.replacement import restricted_tournament
from evolve.problems.traps import concatenated_traps, hierarchical_trap

BIT = ("0", "1")


def score(classes, states):
    counts = np.bincount(classes.astype(int))
    return lgamma(states) - lgamma(states + len(classes)) + sum(lgamma(1 + count) for count in counts)


def plain_leaves(table, states, cost):
    """The definition: try every split of every leaf, and make the best that closes no cycle."""
    graph = nx.empty_graph(len(table), nx.DiGraph)
    leaves = [(v, np.arange(table.shape[1])) for v in graph]
    while True:
        best = (1e-9,)
        for index, (v, rows) in enumerate(leaves):
            for u in set(graph) - {v} - nx.descendants(graph, v) if len(rows) >= 4 else ():
                for state in range(states):
                    sides = rows[table[u, rows] == state], rows[table[u, rows] != state]
                    gain = sum(score(table[v, side], states) for side in sides) - score(
                        table[v, rows], states
                    )
                    if all(map(len, sides)) and gain - cost[v, u] > best[0]:
                        best = gain - cost[v, u], index, u, sides
        if len(best) == 1:
            return sorted((v, rows.tolist()) for v, rows in leaves)
        v, _ = leaves.pop(best[1])
        leaves += [(v, side) for side in best[3]]
        graph.add_edge(best[2], v)


def leaves_of(model, table):
    pending, found = [(v, v, np.arange(table.shape[1])) for v in range(len(table))], []
    while pending:
        v, node, rows = pending.pop()
        if model.nodes[node, TEST] == LEAF:
            found.append((v, rows.tolist()))
            continue
        test, child = model.tests[model.nodes[node, TEST]], model.nodes[node, CHILD]
        values = table[int(test[TESTED]), rows]
        passes = (test[LOW] <= values) & (values < test[HIGH])
        pending += [(v, child, rows[~passes]), (v, child + 1, rows[passes])]
    return sorted(found)


@pytest.mark.parametrize("seed", range(4))
def test_the_learner_agrees_with_its_definition_and_weights_with_copies(seed):
    rng = np.random.default_rng(seed)
    table = rng.choice(3, (4, 90), p=[0.6, 0.3, 0.1]).astype(float)
    for v in range(1, 4):
        table[v] = np.where(rng.random(90) < 0.7, (table[v - 1] + table[0] * (v > 1)) % 3, table[v])
    weights, cost = rng.integers(1, 4, 90), rng.uniform(1, 2, (4, 4))  # unequal costs leave no ties
    variables = tuple(Variable(f"v {v}", ("a", "b", "c")) for v in range(4))
    model, copies = DecisionTreeNetwork.learn(variables, table, weights, cost), table.repeat(weights, axis=1)
    assert model.splits > 3
    assert leaves_of(model, copies) == plain_leaves(copies, 3, cost)


@pytest.mark.parametrize(("cost", "splits"), [(3.2268, 1), (3.2269, 0)])
def test_a_perfect_split_of_eight_rows_gains_3_22684(cost, splits):
    table = np.tile([0, 1], (2, 4))
    assert (
        DecisionTreeNetwork.learn((Variable("a", BIT), Variable("b", BIT)), table, costs=cost).splits
        == splits
    )


def test_samples_keep_guards_and_dependencies_between_numbers_and_states():
    rng = np.random.default_rng(0)
    present, number = rng.random(2000) < 0.5, rng.uniform(-1, 1, 2000)
    table = np.array([present, np.where(present, number, np.nan), present & (number > 0)])
    variables = Variable("present", BIT), Variable("number", guard=0), Variable("positive", BIT)
    model = DecisionTreeNetwork.learn(variables, table, costs=4.0)
    present, number, positive = model.sample(2000, rng)
    np.testing.assert_array_equal(np.isnan(number), present == 0)
    assert np.mean(positive == (number > 0)) > 0.95
    assert not np.isin(number, table[1]).any()
    assert nx.is_directed_acyclic_graph(model.graph)
    assert model.graph.to_undirected().edges["number", "positive"]["splits"] > 0
    tree = model.tree("positive")
    assert sum(tree.nodes[node]["rows"] for node in tree if not tree.out_degree(node)) == 2000


def test_only_smoothing_draws_unseen_states_and_templates_stay():
    rng = np.random.default_rng(0)
    model = DecisionTreeNetwork.learn((Variable("v", ("a", "b", "c")),), np.zeros((1, 6)))
    assert not model.sample(500, rng).any()
    assert np.mean(model.sample(5000, rng, smoothing=3) == 2) == pytest.approx(1 / 9, abs=0.02)
    assert model.sample(2, rng, templates=np.array([[2, np.nan]])).tolist() == [[2, 0]]


def test_a_child_replaces_only_its_nearest_rival_and_only_if_better():
    strings = np.array([[0, 0, 0, 0], [1, 1, 1, 1], [1, 1, 1, 0], [0, 0, 0, 1]])
    survivors = restricted_tournament(strings, np.array([5, 2, 3, 4]), 2, 30, np.random.default_rng(0))
    assert survivors.tolist() == [3, 1]


@pytest.mark.parametrize(("errors", "bits"), [(concatenated_traps, 30), (hierarchical_trap, 27)])
@pytest.mark.parametrize("splits", [True, False])
def test_hboa_solves_shuffled_traps_but_not_without_splits(errors, bits, splits):
    rng = np.random.default_rng(0)
    order = rng.permutation(bits)
    generations = islice(hboa(lambda strings: errors(strings[:, order]), bits, 2000, rng, splits), 40)
    assert any(generation.errors.min() < 1e-9 for generation in generations) == splits
