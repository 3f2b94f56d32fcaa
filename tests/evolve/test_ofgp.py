import random
from collections import Counter

import numpy as np
import pytest
from trees import AWKWARD, MIXED, population, walk

from evolve import InputError, Language, Population, parse, search
from evolve.algorithms import Algorithm
from evolve.ofgp import OFGP, EliteOFGP
from evolve.ofgp.model import ContextModel
from evolve.ofgp.shapes import bubble_down
from evolve.problems import find_problem
from evolve.programs.limits import Limits
from evolve.programs.relatives import CONTEXT, ancestors

PAGIE = find_problem("pagie")
ROOMY = Limits(100, 1000)


def rng():
    return np.random.default_rng(0)


def texts(programs):
    return [programs.text(program) for program in range(len(programs))]


def random_trees(language, count, size, limits=ROOMY):
    model = ContextModel(Population.of(language, [], []), (), 1)
    return model.sample(rng(), count, limits, bubble_down(language, rng(), count, size, limits))


def test_the_trigrams_of_a_seven_node_tree():
    tree = parse(["(+ (* x x) (- y 1.0))"], PAGIE.language)
    assert ContextModel(tree, ancestors(2), 1).counts() == {  # (parent, grandparent, node)
        (None, None, "+"): 1,
        ("+", None, "*"): 1,
        ("+", None, "-"): 1,
        ("*", "+", "x"): 2,
        ("-", "+", "y"): 1,
        ("-", "+", "1.0"): 1,
    }


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("n", [1, 4, 9])
def test_ngrams_agree_with_a_recursive_walk(name, n):
    expected = Counter()
    for tree in AWKWARD[name]:
        labels = {route: node[0] for route, node in walk(tree)}
        for route, label in labels.items():
            above = [labels[route[:-level]] if level <= len(route) else None for level in range(1, n)]
            expected[*above, label if label in dict(MIXED.symbols) else "<constant>"] += 1
    assert ContextModel(population(AWKWARD[name]), ancestors(n - 1), 1).counts() == expected


def test_shapes_are_those_of_binary_search_trees():
    def search_tree(keys):
        if not keys:
            return "x"
        left, right = [key for key in keys if key < keys[0]], [key for key in keys if key > keys[0]]
        return f"(+ {search_tree(left)} {search_tree(right)})"

    keys = random.Random(0)
    expected = Counter(search_tree(keys.sample(range(4), 4)) for _ in range(10_000))
    found = Counter(texts(random_trees(Language.of({"+": 2}, ["x"]), 10_000, 99, Limits(9, 9))))
    assert len(found) == len(expected) == 14
    assert max(abs(found[shape] - expected[shape]) for shape in expected) < 150


@pytest.mark.parametrize("language", [PAGIE.language, MIXED])
def test_sizes_lie_around_the_mean(language):
    sizes = random_trees(language, 5000, 30).sizes
    assert sizes.mean() == pytest.approx(30, abs=0.6)
    assert 17 <= sizes.min() <= 21 and 39 <= sizes.max() <= 43


@pytest.mark.parametrize(("backoff", "noise"), [(True, 0), (False, 0), (True, 0.3)])
def test_draws_follow_the_smoothed_counts(backoff, noise):
    seen = parse(["(+ x y)", "(+ x x)", "(+ y 0.1)", "(* 1.0 1.0)"], PAGIE.language)
    model = ContextModel(seen, ["parent", "slot"], 2, backoff, noise)
    drawn = model.sample(rng(), 40_000, ROOMY, np.tile(np.int16([2, 0, 0]), 40_000)).symbols.reshape(-1, 3)
    left_of_plus = drawn[drawn[:, 0] == 0, 1]
    expected = np.full(4, 1 / 4)
    for counts in [[3, 2, 1, 2], [3, 2, 1, 0], [2, 1, 0, 0]][0 if backoff else 2 :]:  # x, y, 0.1, 1.0
        expected = (counts + 2 * expected) / (sum(counts) + 2)
    expected = (1 - noise) * expected + noise / 4
    np.testing.assert_allclose(np.bincount(left_of_plus)[4:] / len(left_of_plus), expected, atol=0.01)


def test_growth_reads_the_contexts_that_counting_reads():
    seen = population(AWKWARD["mixed arities"])
    context = [*CONTEXT, "ancestor5"]
    model = ContextModel(seen, context, smoothing=0)
    drawn = model.sample(rng(), 500, ROOMY)
    assert set(drawn.constants) <= set(seen.constants)
    assert set(texts(drawn)) - set(texts(seen))
    # Without smoothing, a context that was seen only ever gives the symbols seen in it.
    known = {gram[:-1] for gram in model.counts()}
    grams = {gram for gram in ContextModel(drawn, context, 0).counts() if gram[:-1] in known}
    assert len(grams) > 100 and grams <= set(model.counts())


def test_ofgp_learns_from_the_best_fifth_only():
    sampler = OFGP(PAGIE.language, rng(), population=100, n=4)
    for _ in search(sampler, PAGIE, 300):
        selected = sampler.population.best(20)
        assert sampler.model.counts() == ContextModel(selected, ancestors(3), 1).counts()
        assert sampler.mean_size == selected.sizes.mean()


def test_the_elite_keeps_its_best_and_evaluates_nothing_twice():
    sampler = EliteOFGP(PAGIE.language, rng(), population=200, elite=20)
    evaluated = Population.join([step.evaluated for step in search(sampler, PAGIE, 1000)])
    assert len(evaluated.distinct()) == 1000
    errors = sampler.model.programs.errors
    assert len(errors) == 20 and (np.diff(errors) > 0).all()
    assert errors[0] <= evaluated.errors[:800].min() * 1.0001


def test_a_model_with_nothing_new_still_spends_its_budget_quickly():
    sampler = EliteOFGP(PAGIE.language, rng(), population=100, max_height=1)
    assert len(list(search(sampler, PAGIE, 1000))) <= 50


@pytest.mark.parametrize(
    ("algorithm", "cause"),
    [
        ("ofgp:n=0", "n must be"),
        ("ofgp:alpha=2", "alpha must be"),
        ("ofgp:backoff=no", "backoff must be"),
        ("ofgp-elite:context=parnet", "did you mean parent"),
        ("ofgp-elite:context=slot/slot", "twice"),
        ("ofgp-elite:context=3", "unknown relative"),
    ],
)
def test_bad_settings_are_named(algorithm, cause):
    with pytest.raises(InputError, match=cause):
        Algorithm.find(algorithm).start(PAGIE, rng())
