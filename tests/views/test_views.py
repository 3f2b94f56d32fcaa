import numpy as np
import pytest
from trees import AWKWARD, population

from benchmarks.planting import PAIRS, found, gp_shapes, planted
from evolve import parse
from evolve.programs.positions import Positions
from popstat import Profile
from popstat.options import Method
from popstat.views import learning
from popstat.views.controls import shuffled
from popstat.views.view import VIEWS


@pytest.fixture(scope="module")
def shapes():
    return list(gp_shapes(2000, seed=1, generations=(3, 13)))


def test_the_four_tables_of_a_tiny_population():
    programs = parse(["(+ x y)", "x", "(+ x y)"])  # + is 0, x is 1, y is 2
    positions = Positions.named(["r", "r.0", "r.1"])
    cells = {
        view: VIEWS[view].tabulate(programs, positions).cells.T.tolist()
        for view in ("raw", "shape", "labels", "local")
    }
    assert cells["raw"] == [[0, 1, 2], [1, -1, -1], [0, 1, 2]]
    assert cells["shape"] == [[2, 0, 0], [0, -1, -1], [2, 0, 0]]
    assert cells["labels"] == cells["raw"][:2]
    assert len(cells["local"]) == 4 and cells["local"][2] == [2, 0, -1, -1, -1, 1, -1, -1, 1, 1]


def test_shuffling_keeps_shapes_and_symbol_counts():
    programs = population(AWKWARD["mixed arities"])
    mixed = shuffled(programs, np.random.default_rng(0))
    arities = programs.language.arities
    assert (arities[mixed.symbols] == arities[programs.symbols]).all() and (
        mixed.symbols != programs.symbols
    ).any()
    assert sorted(zip(mixed.symbols, mixed.constants, strict=True)) == sorted(
        zip(programs.symbols, programs.constants, strict=True)
    )


@pytest.mark.parametrize(("symbols", "skew"), [(8, 0), (8, 2), (120, 1)])
def test_independent_symbols_give_no_edges_in_labels_but_many_in_raw(shapes, symbols, skew):
    for programs in shapes:
        independent = planted(programs, np.random.default_rng(0), symbols, skew)
        assert not found(independent, "labels")
    assert len(found(independent, "raw")) > 20


@pytest.mark.parametrize("symbols", [8, 120])
@pytest.mark.parametrize("relation", PAIRS)
def test_a_planted_dependency_is_the_only_edge(shapes, relation, symbols):
    rng = np.random.default_rng(0)
    at_one_place = planted(shapes[1], rng, symbols, pair=PAIRS[relation], strength=0.7)
    assert found(at_one_place, "labels") == {frozenset(PAIRS[relation])}
    anywhere = planted(shapes[1], rng, symbols, relative=relation, strength=0.4)
    assert {"node", relation} in found(anywhere, "local")
    assert Profile.of([anywhere]).context[0] == relation


def test_local_sees_a_pattern_that_depends_on_depth(shapes):
    programs = planted(shapes[1], np.random.default_rng(0), relative="parent", strength=0.8, depth=3)
    assert found(programs, "local") == {frozenset(("node", "parent")), frozenset(("node", "depth"))}


@pytest.mark.parametrize("view", ["labels", "local"])
def test_the_bootstrap_counts_a_program_as_often_as_it_is_drawn(shapes, view, monkeypatch):
    programs, rows = planted(shapes[0], np.random.default_rng(0), pair=PAIRS["sibling"], strength=0.5), []
    positions = Positions.named(["r", "r.0", "r.1", "r.1.0", "r.1.1"])

    def learn(view, table, method, rng, plain=learning.learn):
        rows.append(table.cells.shape[1])
        return plain(view, table, method, rng)

    monkeypatch.setattr(learning, "learn", learn)
    shares = learning.bootstrap(
        VIEWS[view], programs, positions, Method(bootstrap=5), np.random.default_rng(0)
    )
    assert rows == pytest.approx([VIEWS[view].tabulate(programs, positions).cells.shape[1]] * 5, rel=0.1)
    assert len(set(rows)) > 1 if view == "local" else shares[frozenset((3, 4))] == 1


def test_local_sees_the_arity_of_a_parent():
    def tree(height, leaf):
        if not height or rng.random() < 0.2:
            return leaf
        if rng.random() < 0.5:
            return f"({rng.choice(['sin', 'cos'])} {tree(height - 1, 'x')})"
        return f"({rng.choice(['+', '*'])} {tree(height - 1, 'y')} {tree(height - 1, 'y')})"

    rng = np.random.default_rng(0)
    assert found(parse([tree(4, "x") for _ in range(500)]), "local") == {frozenset(("node", "parent"))}
