"""The order search's compiled steps against twins that try everything."""

from itertools import combinations, islice

import numpy as np
import pytest

from evolve import search
from evolve.counts import Counts
from evolve.gp import GP
from evolve.problems import find_problem
from popstat.networks.candidates import CandidateParents
from popstat.networks.equivalent import BDeu
from popstat.networks.order import search_orders
from popstat.networks.sweeps import sweep_orders
from popstat.options import Method
from popstat.views.view import LOCAL


def explored(n, seed):
    """CandidateParents after a few rounds on a table whose columns echo each other, with an order and its entries."""
    rng = np.random.default_rng(seed)
    table = rng.integers(3, size=(n, 60))
    for column in range(2, n):
        echo = table[rng.integers(column, size=2)].max(axis=0)
        table[column] = np.where(rng.random(60) < 0.9, echo, table[column])
    candidates = CandidateParents(BDeu(Counts(table), 10), max_parents=3, breadth=1)
    order, entries = rng.permutation(n).astype(np.uint32), np.zeros(n, np.int64)
    for _ in range(4):
        sweep_orders(candidates.sets, order, entries, np.arange(n), rng.random((1, n)), 5.0)
        candidates.explore(entries)
    return candidates, order, entries


def listed(sets):
    """For each node, its known parent sets with their scores, in the stored order."""

    def parents(entry):
        bits = np.unpackbits(sets.bits[:, entry].copy().view(np.uint8), bitorder="little")
        return frozenset(np.flatnonzero(bits).tolist())

    spans = map(range, sets.starts, sets.ends)
    return [[(parents(entry), sets.scores[entry]) for entry in span] for span in spans]


def plain_score(known, order):
    return sum(
        max(score for parents, score in known[node] if parents <= set(order[:place]))
        for place, node in enumerate(order)
    )


@pytest.mark.parametrize("n", [12, 70])
def test_known_sets_are_distinct_rightly_scored_and_best_first(n):
    candidates, _, _ = explored(n, seed=n)
    for node, known in list(enumerate(listed(candidates.sets)))[-6:]:
        sets, scores = zip(*known, strict=True)
        assert len(set(sets)) == len(sets) > 1
        assert sets[-1] == frozenset()
        assert (np.diff(scores) < 1e-7).all()
        assert scores == pytest.approx([candidates.families.score(node, tuple(each)) for each in sets])


@pytest.mark.parametrize("n", [12, 70])
def test_a_sweep_leaves_each_node_its_best_parents(n):
    candidates, order, entries = explored(n, seed=n)
    draws = np.random.default_rng(0).random((3, n))
    score = sweep_orders(candidates.sets, order, entries, np.arange(n), draws, 2.0)
    assert sorted(order) == list(range(n))
    assert score == pytest.approx(plain_score(listed(candidates.sets), order.tolist()))


@pytest.mark.parametrize("temperature", [0.1, 3.0])
def test_a_place_is_drawn_by_the_score_of_the_whole_order(temperature):
    candidates, order, entries = explored(10, seed=1)
    known, rng = listed(candidates.sets), np.random.default_rng(2)
    for mover, uniform in zip(rng.integers(10, size=40), rng.random(40), strict=True):
        others = [node for node in order.tolist() if node != mover]
        orders = [[*others[:place], mover, *others[place:]] for place in range(10)]
        scores = np.array([plain_score(known, each) for each in orders])
        weights = np.exp((scores - scores.max()) / temperature).cumsum()
        sweep_orders(candidates.sets, order, entries, np.array([mover]), np.array([[uniform]]), temperature)
        assert order.tolist() == orders[np.searchsorted(weights, uniform * weights[-1])]


def test_a_lone_child_gets_the_best_of_all_parent_sets_in_a_converging_run():
    problem, rng = find_problem("pagie"), np.random.default_rng(1)
    sampler = GP(problem.language, rng, population=300, max_height=5)
    for _ in islice(search(sampler, problem), 40):
        families = LOCAL.families(LOCAL.tabulate(sampler.population), Method())
        allowed = np.flatnonzero(families.allowed[0]).tolist()
        best = max(families.score(0, each) for size in range(4) for each in combinations(allowed, size))
        assert search_orders(families, 3, np.random.default_rng(0))[1] == pytest.approx(best)
