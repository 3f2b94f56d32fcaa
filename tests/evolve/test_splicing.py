from dataclasses import replace

import numpy as np
import pytest
from trees import AWKWARD, population, walk

from evolve import Language, parse, random_trees
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.splicing import Splices, relabelled, spliced
from evolve.programs.typechecking import is_well_typed
from evolve.programs.types import Signature, Types
from evolve.pruning import pruned

ONE_OF_EACH = Language.of({"a": 1, "b": 2, "c": 3}, "xyz", constants=(-1, 1))
SIGNATURES = (
    Signature("if", "real", ("bool", "real", "real")),
    Signature("not", "bool", ("bool",)),
    Signature("=", "bool", ("real", "real")),
    Signature("=", "bool", ("bool", "bool")),
    Signature("x", "real"),
    Signature("n", "whole"),
    Signature("p", "bool"),
)
TYPED = replace(
    Language.of({"if": 3, "not": 1, "=": 2}, "xnp"), types=Types(SIGNATURES, "real", (("whole", "real"),))
)


def texts(programs):
    return [programs.text(k) for k in range(len(programs))]


@pytest.mark.parametrize("name", AWKWARD)
def test_the_index_agrees_with_the_routes_to_the_nodes(name):
    places = [(k, route) for k, tree in enumerate(AWKWARD[name][:40]) for route, _ in walk(tree)]
    node_at = {place: node for node, place in enumerate(places)}
    index = TreeIndex(population(AWKWARD[name][:40]))
    for node, (k, route) in enumerate(places):
        assert (index.program[node], index.depth[node]) == (k, len(route))
        below = [other for j, other in places if j == k and other[: len(route)] == route]
        assert index.end[node] == node + len(below)
        if route:
            above, slot = route[:-1], route[-1]
            assert (index.parent[node], index.slot[node]) == (node_at[k, above], slot)
            assert index.left[node] == node_at.get((k, (*above, slot - 1)), NONE)
            assert index.right[node] == node_at.get((k, (*above, slot + 1)), NONE)
            assert index.child(index.parent[[node]], slot) == node


def test_crossover_agrees_with_slices_of_lists_and_records_the_parents():
    rng = np.random.default_rng(0)
    programs = random_trees(ONE_OF_EACH, rng, 30, max_height=4)
    index = TreeIndex(programs)
    sites, roots = rng.integers(len(index), size=(2, 100))
    parents = index.program[sites]
    splices = Splices(np.arange(100), sites, index.end[sites], roots, index.end[roots])
    children = spliced(programs, parents, splices, programs.symbols, programs.constants)

    nodes = [node for k in range(30) for node in programs.nodes(k)]
    for child, (parent, site, root) in enumerate(zip(parents, sites, roots, strict=True)):
        start, stop = programs.offsets[parent : parent + 2]
        expected = nodes[start:site] + nodes[root : index.end[root]] + nodes[index.end[site] : stop]
        assert list(children.nodes(child)) == expected
    assert children.parents.tolist() == parents.tolist()


@pytest.mark.parametrize(
    ("nodes", "symbols", "expected"),
    [
        ([1, 2], [0, 2], "(a (c y z x))"),
        ([5, 1], [1, 1], "(b (b y z) (b y x))"),
        ([2, 7], [0, 4], "(c (a y) (a y) y)"),
        ([5, 3], [NONE, 6], "(c (b 0.5 z) y z)"),
        ([3, 3], [3, 3], "(c (b x z) (a y) z)"),
    ],
)
def test_new_symbols_drop_or_add_arguments_as_they_need(nodes, symbols, expected):
    index = TreeIndex(parse(["x", "(c (b y z) (a y) z)"]).translated(ONE_OF_EACH))
    symbols = np.array([symbols])
    children = relabelled(index, np.array([nodes]), symbols, 0.5 * (symbols == ONE_OF_EACH.constant))
    assert texts(children) == [expected] and children.parents.tolist() == [1]


def test_types_are_checked_with_subtypes_and_with_every_signature_of_a_symbol():
    good = ["x", "n", "(if (= x n) n x)", "(if (= p (not p)) x x)"]
    bad = ["p", "(if x x x)", "(if (= p x) x x)", "(if (not (not n)) x x)"]
    assert is_well_typed(parse(good + bad).translated(TYPED)).tolist() == [True] * 4 + [False] * 4


def test_pruning_keeps_types():
    def errors(programs):
        return [float("p" not in text) for text in texts(programs)]

    program = parse(["(if (not (not p)) (if p x x) x)"]).translated(TYPED).scored([0])
    assert texts(pruned(program, errors)) == ["(if p x x)"]
