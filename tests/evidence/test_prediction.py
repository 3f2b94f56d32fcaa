from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from trees import AWKWARD, population, walk

from evolve import Language, random_trees
from evolve.problems.known import null, planted
from evolve.programs.index import TreeIndex
from evolve.programs.relatives import relation
from popstat.evidence.logs import PROGRAMS, read_log
from popstat.evidence.pairs import related_pairs
from popstat.evidence.prediction import predict_relations
from popstat.evidence.verdicts import RELATIONS

UNEVEN = Language.of({"f": 2, "g": 2, "neg": 1, "if": 3}, ["a", "b", "c"])


def rescored(runs, errors):
    return [{generation: part.scored(errors(part)) for generation, part in run.items()} for run in runs]


def real(runs):
    return predict_relations(runs).query("verdict == 'real'").relation.tolist()


@pytest.fixture(scope="module")
def sums(evolved):
    return evolved(null("sum", seed=1))[0]


@pytest.mark.parametrize("name", AWKWARD)
def test_related_pairs_agree_with_the_routes_to_the_nodes(name):
    expected, start = Counter(), 0
    for tree in AWKWARD[name]:
        routes = list(enumerate((route for route, _ in walk(tree)), start))
        expected.update((relation(a, b), i, j) for (i, a), (j, b) in combinations(routes, 2))
        start += len(routes)
    found = Counter(
        (name, *sorted(pair))
        for name, pairs in related_pairs(TreeIndex(population(AWKWARD[name])))
        for pair in pairs[:2].T
    )
    assert found == {key: count for key, count in expected.items() if key[0] in RELATIONS}


@pytest.mark.parametrize("name", ["parent", "grandparent", "ancestor3", "sibling", "uncle"])
def test_exactly_the_planted_relation_is_real(evolved, name):
    assert real(evolved(planted(name, seed=2))[0]) == [name]


def test_a_planted_relation_is_found_with_mixed_arities_on_any_scale(evolved):
    runs, _ = evolved(planted("uncle", language=UNEVEN))
    assert real(rescored(runs, lambda part: np.exp(part.errors / 4))) == ["uncle"]


def test_uncles_do_not_hide_a_grandparent_whose_arity_names_it(evolved):
    language = Language.of({"one": 1, "two": 2, "three": 3}, "xyz")
    assert real(evolved(planted("grandparent", language=language))[0]) == ["grandparent"]


@pytest.mark.parametrize("kind", ["size", "height", "hash"])
def test_nothing_is_real_without_a_coupling(evolved, kind):
    assert set(predict_relations(evolved(null(kind))[0]).verdict) == {"not detected"}


@pytest.mark.parametrize(
    "curve", [np.exp, np.floor, lambda x: x**3, lambda x: np.maximum(x, -6), lambda x: abs(x + 10)]
)
def test_no_function_of_a_sum_over_symbols_makes_a_relation(sums, curve):
    assert real(rescored(sums, lambda part: curve(part.errors))) == []


@pytest.mark.parametrize(
    ("count", "error", "reason"),
    [
        (1, None, "only one"),
        (2, None, "there are 2"),
        (6, np.nan, "no errors"),
        (6, 1, "vary"),
        (6, np.inf, "vary"),
    ],
)
def test_a_log_that_cannot_tell_says_why(sums, count, error, reason):
    runs = sums if error is None else rescored(sums, lambda part: np.full(len(part), error))
    table = predict_relations(runs[:count])
    assert table.relation.tolist() == list(RELATIONS) and set(table.verdict) == {"cannot be tested"}
    assert table.reason.str.contains(reason).all()


def test_an_error_that_the_size_explains_leaves_intervals_of_some_width(sums):
    table = predict_relations(rescored(sums[:3], lambda part: part.sizes + part.heights / 4))
    assert set(table.verdict) == {"not detected"}
    assert (table.low < -0.02).all() and (table.high > 0).all()


def test_a_log_with_fewer_programs_than_features_has_no_relation_by_luck():
    rng = np.random.default_rng(0)
    for _ in range(8):
        runs = [{0: random_trees(UNEVEN, rng, 60)} for _ in range(5)]
        assert real(rescored(runs, lambda part: rng.choice([-1.7e308, 0, 1, 1.7e308], len(part)))) == []


def test_a_relation_whose_symbols_follow_from_the_shape_cannot_be_tested(evolved):
    table = predict_relations(evolved(null("hash", language=Language.of({"join": 2}, "abc")))[0])
    assert table.query("verdict != 'cannot be tested'").relation.tolist() == ["sibling", "uncle", "cousin"]


def test_the_sample_is_bounded_and_has_no_clones(sums):
    log = read_log(sums * 8, seed=0)
    assert PROGRAMS * 0.9 < len(log.programs) <= PROGRAMS
    assert len(set(zip(log.run, log.programs.hashes, strict=True))) == len(log.programs)
