from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from trees import AWKWARD, population, walk

from evolve import parse
from evolve.programs.fragments import Matcher
from evolve.programs.index import TreeIndex
from popstat.evidence.inheritance import history
from popstat.evidence.mining import mine

COMMUTATIVE = {"+", "*"}


def matches(fragment, tree):
    if fragment is None:
        return True
    name, arity = fragment.symbol
    is_constant = len(tree) == 1 and tree[0] not in ("x", "y", "1.0")
    if (name, arity) != ("<constant>" if is_constant else tree[0], len(tree) - 1):
        return False
    orders = permutations(tree[1:]) if name in COMMUTATIVE else [tree[1:]]
    return any(all(map(matches, fragment.arguments, order)) for order in orders)


def mined(programs, commutative=COMMUTATIVE):
    fragments, copies = mine(Matcher(TreeIndex(programs), commutative), np.ones(len(programs)))
    return {str(part): (part, counts) for part, counts in zip(fragments, copies.toarray().T, strict=True)}


@pytest.mark.parametrize("name", AWKWARD)
def test_mining_and_matching_agree_with_recursion(name):
    trees = AWKWARD[name][:40]
    matcher = Matcher(TreeIndex(population(trees)), COMMUTATIVE)
    for fragment, counts in list(mined(matcher.programs).values())[::9]:
        expected = [sum(matches(fragment, subtree) for _, subtree in walk(tree)) for tree in trees]
        assert counts.tolist() == expected
        copies = matcher.copies(fragment)
        assert np.bincount(matcher.index.program[copies[:, 0]], minlength=len(trees)).tolist() == expected
        assert all(len(set(copy)) == fragment.size for copy in copies)


def test_every_fragment_of_a_small_tree_is_found_once():
    assert sorted(mined(parse(["(% a (+ b a))"]))) == [
        *(
            "(% _ (+ _ _))",
            "(% _ (+ a _))",
            "(% _ (+ a b))",
            "(% _ (+ b _))",
            "(% a (+ _ _))",
            "(% a (+ a _))",
        ),
        *("(% a (+ a b))", "(% a (+ b _))", "(% a _)", "(+ a _)", "(+ a b)", "(+ b _)"),
    ]


def test_only_commutative_arguments_are_pooled():
    programs = parse(["(+ x y)", "(+ y x)", "(+ x x)"])
    assert mined(programs)["(+ x y)"][1].tolist() == [1, 1, 0]
    assert mined(programs)["(+ x _)"][1].tolist() == [1, 1, 1]
    assert mined(programs, ())["(+ x y)"][1].tolist() == [1, 0, 0]


def test_a_cut_is_the_nodes_below_an_edge():
    fragment = mined(parse(["(% (cos x) y)"]))["(% (cos x) y)"][0]
    assert fragment.cuts().astype(int).tolist() == [[0, 1, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


def test_shares_count_clones_and_a_changed_child_is_held_against_its_true_parent():
    parents = parse(["(- (* x x) (sin y))", "(- (* x x) (sin y))", "(% y (% y (cos x)))", "x"])
    children = parse(["(- (* x x) x)", "(- (* x x) (sin y))", "(% y (% y (cos y)))", "(- (* x y) (sin y))"])
    bred = replace(children, parents=np.array([0, 1, 1, -1]))
    block, rng = mined(parents)["(* x x)"][0], np.random.default_rng(0)
    found = history({0: parents, 1: bred}, [[block]], COMMUTATIVE, rng)
    assert found.shares.tolist() == [[0.5], [0.5]]
    assert (found.parents, found.inherited) == ([2], [1])
    for unknown in ({0: parents, 5: bred}, {0: parents, 1: children}):
        assert history(unknown, [[block]], (), rng).parents == [0]
