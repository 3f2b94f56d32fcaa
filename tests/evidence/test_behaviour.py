"""Running programs and subtrees on some cases, and telling which behave alike."""

import numpy as np
import pytest

from evolve import parse
from evolve.problems import find_problem
from evolve.problems.typed import TypedProblem
from popstat.evidence.behaviour import Behaviour, distinct_subtrees, fingerprints, is_constant, standardised

X, Y = np.random.default_rng(0).uniform(1, 3, (2, 64))


def test_distinct_subtrees_are_those_of_every_node():
    subtrees, of_node = distinct_subtrees(parse(["(+ x (sin x))", "(sin x)", "(* 2.5 1.5)"]))
    expected = ["(+ x (sin x))", "x", "(sin x)", "x", "(sin x)", "x", "(* 2.5 1.5)", "2.5", "1.5"]
    assert [subtrees.text(subtree) for subtree in of_node] == expected
    assert len(subtrees) == len(set(expected))


def test_constants_are_told_from_outputs_that_vanish_or_overflow():
    constants = [X * 0, X / X, X / Y * Y - X, np.log(X / Y * Y / X), X * np.nan, X * 0 + 1e308]
    others = [X * 1e-300, X * 1e-320, (X - 2) * 1.7e308, np.where(X > 2, np.inf, 1), 1.0 * (X > 2)]
    assert is_constant(np.array(constants)).all()
    assert not is_constant(np.array(others)).any()


def test_rows_are_alike_exactly_or_up_to_scale():
    rows = np.array([X, X / Y * Y, 2 - 3 * X, X * 1e-300, X * 5e307, Y * 1e-300, Y * 5e307, X * 0])
    exact, scaled = fingerprints(rows), fingerprints(rows, up_to_scale=True)
    assert (exact == exact[0]).tolist() == [True] * 2 + [False] * 6
    assert (scaled == scaled[0]).tolist() == [True] * 5 + [False] * 3
    assert standardised(rows)[3] @ standardised(rows)[6] == pytest.approx(np.corrcoef(X, Y)[0, 1])


def test_typed_subtrees_of_any_type_are_run_and_charged():
    behaviour = Behaviour.of(TypedProblem("top-half"), 25)
    texts = ["(sort xs)", "(sort (reverse xs))", "xs", "(sum xs)", "(sum (sort xs))", "(length xs)"]
    found = fingerprints(behaviour.outputs(parse(texts))).tolist()
    assert [found.index(one) for one in found] == [0, 0, 2, 3, 3, 5]
    assert behaviour.evaluations == 3


def test_truth_tables_are_seen_and_the_ant_is_not():
    outputs = Behaviour.of(find_problem("multiplexer")).outputs(parse(["(if a0 d1 d1)", "d1", "(or a0 d1)"]))
    assert outputs.mean(axis=1).tolist() == [0.5, 0.5, 0.75]
    assert Behaviour.of(find_problem("ant")) is None
