from dataclasses import replace

import numpy as np
import pytest

from evolve import Language, random_trees
from evolve.problems.known import LANGUAGE, null
from evolve.programs.index import TreeIndex
from popstat.evidence.recurrence import pairings, recurrence


def copying(rng, names):
    """Random trees in which a right leaf takes its sibling's symbol, under these names."""
    programs = random_trees(LANGUAGE, rng, 300)
    symbols, left = programs.symbols.copy(), TreeIndex(programs).left
    copies = (symbols >= 4) & (left >= 0) & (symbols[left] >= 4)
    symbols[copies] = names[symbols[left[copies]] - 4]
    return replace(programs, symbols=symbols)


def table(runs):
    return recurrence(list(map(pairings, runs))).set_index("relative")


def test_a_leaf_that_copies_its_sibling_recurs():
    rng = np.random.default_rng(0)
    found = table([[copying(rng, np.arange(4, 8))] for _ in range(4)]).query("recurs")
    assert found.index.tolist() == ["sibling"]
    assert set(found.pairs["sibling"].split(", ")) == {f"{name} beside {name}" for name in "xyzw"}


def test_runs_that_each_pair_their_own_symbols_do_not_recur():
    rng = np.random.default_rng(0)
    assert not table([[copying(rng, 4 + rng.permutation(4))] for _ in range(8)]).recurs.any()


@pytest.mark.parametrize("kind", ["sum", "count"])
def test_selection_for_single_symbols_makes_no_pair_recur(evolved, kind):
    runs, _ = evolved(null(kind), runs=12, generations=8)
    assert not table([[run[4], run[6], run[8]] for run in runs]).recurs.any()


def test_what_cannot_be_tested_says_why():
    rng = np.random.default_rng(0)
    one_of_each_arity = Language.of({"a": 1, "b": 2}, ["x"])
    assert table([[random_trees(one_of_each_arity, rng, 50)]] * 5).reason.str.contains("arity").all()
    assert table([[copying(rng, np.arange(4, 8))]] * 2).reason.str.contains("3 independent runs").all()
