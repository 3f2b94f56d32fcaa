import random
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from deap import base, tools
from scipy.stats import chi2_contingency, chisquare

from evolve.gp import Fitness, Tree, select_by_double_tournament, select_by_lexicase


@pytest.fixture(autouse=True)
def seeded():
    state = random.getstate()
    random.seed(0)
    yield
    random.setstate(state)


def trees_of(table, sizes=None):
    """Each tree's nodes are its index."""
    trees = [Tree([k] * (sizes[k] if sizes else 1)) for k in range(len(table))]
    for tree, row in zip(trees, np.array(table, float), strict=True):
        tree.fitness, tree.case_errors = Fitness(-row.mean()), row
    return trees


def deaps_trees(table):
    by_case = type("ByCase", (base.Fitness,), {"weights": (-1.0,) * table.shape[1]})
    trees = trees_of(table)
    for tree in trees:
        tree.fitness = by_case(tuple(tree.case_errors))
    return trees


def counts(chosen, trees):
    return np.bincount([tree[0] for tree in chosen], minlength=trees)


def lexicase_counts(table, draws=20_000):
    return counts(select_by_lexicase(trees_of(table), draws, random.Random(1)), len(table))


def chances(table, with_epsilon):
    """From the definition, over every order of the cases."""
    orders, found = list(permutations(table.T)), np.zeros(len(table))
    for order in orders:
        left = np.arange(len(table))
        for case in order:
            epsilon = np.median(abs(case[left] - np.median(case[left]))) if with_epsilon else 0
            left = left[case[left] <= case[left].min() + epsilon]
        found[left] += 1 / len(left) / len(orders)
    return found


def table_with_copies(seed, is_real):
    rng = np.random.default_rng(seed)
    rows = rng.exponential(size=(14, 4)) if is_real else rng.integers(4, size=(14, 4))
    return rows[rng.integers(14, size=24)]


@pytest.mark.parametrize("is_real", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_lexicase_gives_the_chances_of_its_definition(seed, is_real):
    table = table_with_copies(seed, is_real)
    expected, seen = chances(table, is_real), lexicase_counts(table)
    assert ((seen > 0) == (expected > 0)).all()
    assert chisquare(seen[seen > 0], 20_000 * expected[seen > 0]).pvalue > 0.001


@pytest.mark.parametrize(
    ("is_real", "theirs"), [(False, tools.selLexicase), (True, tools.selAutomaticEpsilonLexicase)]
)
def test_lexicase_gives_deaps_chances(is_real, theirs):
    table = table_with_copies(7, is_real)
    both = np.array([lexicase_counts(table), counts(theirs(deaps_trees(table), 2000), len(table))])
    assert chi2_contingency(both[:, both.any(axis=0)]).pvalue > 0.001


def test_failed_programs_are_never_chosen_and_do_not_change_epsilon():
    table = table_with_copies(0, is_real=True)
    with_failures = np.vstack([table, np.full((30, 4), np.inf), np.full((1, 4), np.nan)])
    assert lexicase_counts(with_failures).tolist() == lexicase_counts(table).tolist() + [0] * 31


@pytest.mark.parametrize("error", [0, 0.5, np.inf, np.nan, 1e308 / 3])
def test_programs_that_tie_on_every_case_are_equally_likely(error):
    assert chisquare(lexicase_counts(np.full((5, 3), error))).pvalue > 0.001


@pytest.mark.parametrize("failure", [np.inf, -np.inf, np.nan])
def test_a_failure_on_one_case_is_the_worst_error_there(failure):
    trees = trees_of([[0, 0.5], [0, 0.5], [1.5, 0.5], [0, 0.1]])
    for tree in trees[0], trees[1], trees[3]:
        tree.case_errors[0] = failure
    assert Counter(tree[0] for tree in select_by_lexicase(trees, 200, random.Random(0))).keys() == {2, 3}


def test_the_double_tournament_gives_deaps_chances():
    trees = trees_of([[0], [0], [1], [1], [2], [np.inf]], sizes=[9, 3, 3, 5, 1, 1])
    ours = select_by_double_tournament(trees, 20_000, 2, random.Random(0))
    theirs = tools.selDoubleTournament(trees, 20_000, 2, parsimony_size=1.4, fitness_first=True)
    assert chi2_contingency([counts(ours, 6), counts(theirs, 6)]).pvalue > 0.001
