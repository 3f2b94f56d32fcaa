"""The prior: what it learns, how it moves between languages, and what it draws."""

from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest

from evolve import InputError, Language, Population, Problem, Symbol, parse, random_trees, search
from evolve.algorithms import ALGORITHMS, Algorithm
from evolve.gp import GP
from evolve.prior import Fold, Guided, Prior, PriorSampler
from evolve.prior.conditional import SMOOTHINGS, Conditional
from evolve.prior.grower import Grower
from evolve.problems import find_problem
from evolve.programs.checking import checked
from evolve.programs.context import contexts
from evolve.programs.fragments import Fragment
from evolve.programs.index import NONE
from evolve.programs.limits import Limits
from evolve.programs.relatives import CONTEXT, NODE_RELATIVES
from popstat.profile.counting import learn_prior
from popstat.profile.held_out import Observations

LOGIC = {"and": 2, "or": 2, "not": 1, "if": 3}
SIX = Language.of(LOGIC, ["a0", "a1", "d0", "d1", "d2", "d3"])
SOLUTIONS = ["(if a0 (if a1 d3 d1) (if a1 d2 d0))", "(if a1 (if a0 d3 d2) (if a0 d1 d0))"] * 3
MULTIPLEXER = learn_prior([Fold(parse([text], SIX)) for text in SOLUTIONS]).prior
ARITHMETIC = Language.of({"+": 2, "-": 2, "*": 2, "%": 2}, ["w", "x", "y", "z"])


def drawn(prior, language, count=2000, limits=(16, 127)):
    return Grower(prior, language, Limits(*limits)).draw(np.random.default_rng(0), count)


def shares(programs):
    names = Counter(programs.language.symbols[code].name for code in programs.symbols)
    return {name: count / names.total() for name, count in names.items()}


def planted_folds(relation, seed):
    """Random shapes, in which most nodes follow one relative by a fixed table."""
    rng, folds = np.random.default_rng(seed), []
    table = rng.permutation(8) % 4
    for _ in range(10):
        trees = random_trees(ARITHMETIC, rng, 6, max_height=5)
        symbols = trees.symbols.copy()
        places = contexts(Population.of(ARITHMETIC, symbols, trees.sizes))
        for node in np.argsort(places[:, CONTEXT.index("depth")], kind="stable") if relation else []:
            relative = contexts(Population.of(ARITHMETIC, symbols, trees.sizes))[
                node, CONTEXT.index(relation)
            ]
            if relative != NONE and rng.random() < 0.8:
                symbols[node] = (
                    table[relative] % 4 + 4 * (symbols[node] >= 4) if relative < 4 else symbols[node]
                )
        folds.append(Fold(Population.of(ARITHMETIC, symbols, trees.sizes)))
    return folds


@pytest.mark.parametrize("relation", ["parent", "grandparent", "uncle"])
def test_the_context_is_the_planted_relation(relation):
    context = learn_prior(planted_folds(relation, seed=1)).prior.symbols.context
    assert [fact for fact in context if fact in NODE_RELATIVES] == [relation]


@pytest.mark.parametrize("seed", range(5))
def test_random_programs_give_no_context_and_one_class(seed):
    prior = learn_prior(planted_folds(None, seed)).prior
    assert prior.symbols.context == () and len(prior.classes) == 1


def test_held_out_bits_agree_with_refitting_without_each_fold():
    rng = np.random.default_rng(0)
    first, second, outcomes = rng.integers(3, size=(3, 200))
    folds, weights = rng.integers(4, size=200), rng.random(200)
    observed = Observations({"slot": first, "depth": second}, outcomes, 0 * outcomes, folds, weights)

    def refitted(fold, smoothing):
        counts = {}
        for node in np.flatnonzero(folds != fold):
            counts.setdefault((first[node], second[node]), Counter())[outcomes[node]] += weights[node]
        chances = Conditional(("slot", "depth"), counts, smoothing).chances([range(3)], ())
        own = np.flatnonzero(folds == fold)
        bits = [np.log2(chances[first[node], second[node]][outcomes[node]]) for node in own]
        return np.average(bits, weights=weights[own])

    expected = max(([refitted(fold, smoothing) for fold in range(4)] for smoothing in SMOOTHINGS), key=sum)
    np.testing.assert_allclose(observed.held_out_bits(["slot", "depth"]), expected)


@pytest.mark.parametrize(
    ("address", "data"),
    [("a{}", "d{}"), ("A{}", "D{}"), ("addr_{}", "data[{}]"), ("select{}", "line{}")],
)
def test_address_and_data_bits_are_told_apart_under_other_names(address, data):
    addresses, lines = [address.format(k) for k in range(3)], [data.format(k) for k in range(8)]
    roles = MULTIPLEXER.roles(Language.of({"if_then_else": 3, "and_": 2}, [*lines, *addresses]))
    assert {roles[Symbol(name, 0)] for name in addresses} == {("<a>",)}
    assert {roles[Symbol(name, 0)] for name in lines} == {("<d>",)}
    assert roles[Symbol("if_then_else", 3)] == ("if",)


def test_names_that_say_nothing_play_every_class_until_they_are_stated():
    language = Language.of(LOGIC, [f"x{k}" for k in range(11)])
    assert set(MULTIPLEXER.roles(language)[Symbol("x0", 0)]) == {"<a>", "<d>"}
    assert MULTIPLEXER.with_roles({"x0": "a"}).roles(language)[Symbol("x0", 0)] == ("<a>",)
    with pytest.raises(InputError, match="unknown role 'adress'"):
        MULTIPLEXER.with_roles({"x0": "adress"})


def test_draws_in_a_larger_language_keep_the_pattern_and_use_its_variables():
    language = find_problem("multiplexer:bits=11").language
    programs = checked(drawn(MULTIPLEXER, language))
    facts, names = contexts(programs), np.array([name[0] for name, _ in language.symbols])[programs.symbols]
    tests = (facts[:, 0] == language.symbols.index(("if", 3))) & (facts[:, CONTEXT.index("slot")] == 0)
    assert (names[tests] == "a").mean() > 0.9
    assert min(shares(programs)[f"d{k}"] for k in range(8)) > 0.02

    control = drawn(MULTIPLEXER.frequencies(), language)
    names = np.array([name[0] for name, _ in language.symbols])[control.symbols]
    assert (names[contexts(control)[:, CONTEXT.index("slot")] == 0] == "a").mean() < 0.4


def test_an_unseen_symbol_has_an_even_chance_and_an_unused_one_little():
    found = shares(drawn(MULTIPLEXER.frequencies(), Language.of({**LOGIC, "xor": 2}, ["a0", "d0", "d1"])))
    functions = sum(found[name] for name in (*LOGIC, "xor"))
    assert found["xor"] / functions > 0.18 and found["or"] / functions < 0.05


def test_a_language_that_shares_no_function_is_refused():
    with pytest.raises(InputError, match=r"lacks \+ - \* %.*lacks and or not if"):
        MULTIPLEXER.roles(ARITHMETIC)


def test_a_real_block_is_drawn_whole_with_its_holes_filled():
    language = Language.of({"+": 2, "%": 2}, ["x", "1"])
    folds = [Fold(random_trees(language, np.random.default_rng(seed), 5)) for seed in range(4)]
    block = Fragment.parse("(% 1 (+ 1 (% 1 _)))")

    def count(prior):
        programs = drawn(prior, language)
        return sum("(% 1 (+ 1 (% 1 " in programs.text(k) for k in range(len(programs)))

    assert count(learn_prior(folds, blocks=[block]).prior) > 5 * count(learn_prior(folds).prior)


@pytest.mark.parametrize("limits", [(1, 3), (2, 100), (100, 7), (4, 20)])
def test_draws_and_edits_are_whole_trees_within_the_limits(limits):
    language = Language.of({**LOGIC, "many": 5}, ["a0", "d0", "d1", "1.0"], constants=(-2, 2))
    grower, rng = Grower(MULTIPLEXER, language, Limits(*limits)), np.random.default_rng(0)
    programs = grower.draw(rng, 200)
    for _ in range(5):
        assert len(checked(programs)) and programs.sizes.min() > 0
        assert programs.heights.max() <= limits[0] and programs.sizes.max() <= limits[1]
        assert np.isfinite(programs.constants).all()
        assert not programs.constants[programs.symbols != language.constant].any()
        programs = grower.edit(rng, programs, rng.integers(len(programs), size=200))


class Counting(Problem):
    """The more `x` the better, up to a size."""

    name = "counting"
    language = ARITHMETIC

    def errors(self, programs):
        so_far = np.append(0, np.cumsum(programs.symbols == ARITHMETIC.symbols.index(("x", 0))))
        return -np.diff(so_far[programs.offsets]) + programs.hashes / 2**65


@pytest.mark.parametrize("name", [name for name in ALGORITHMS if name != "prior"])
def test_every_sampler_can_be_guided_and_keeps_true_errors(name):
    problem, rng = Counting(), np.random.default_rng(0)
    algorithm = Algorithm.find(name).with_defaults(population=40, max_height=3, max_size=15)
    sampler = Guided(algorithm.start(problem, rng), PriorSampler(ARITHMETIC, rng, max_height=3, max_size=15))
    *_, last = search(sampler, problem, 1000)
    assert last.evaluations == 1000
    known = sampler.population.take(np.isfinite(sampler.population.errors))
    np.testing.assert_allclose(known.errors, problem.errors(known))


@pytest.mark.parametrize("name", ["gp", "ofgp", "ofgp-elite", "boap", "boap-tuned"])
def test_a_sampler_learns_from_what_it_adopts(name):
    problem = Counting()
    good = parse(
        [f"({f} ({g} x x) ({h} x (* x x)))" for f in "+-*" for g in "+-*" for h in "+-*"], ARITHMETIC
    )

    def share_of_x(adopts):
        sampler = (
            Algorithm.find(name)
            .with_defaults(population=60, max_size=9)
            .start(problem, np.random.default_rng(0))
        )
        steps = search(sampler, problem)
        next(steps)
        if adopts:
            sampler.adopt(good.scored(problem.errors(good)))
        return shares(next(steps).evaluated)["x"]

    assert share_of_x(adopts=True) > 1.25 * share_of_x(adopts=False)


class Large:
    """A user's sampler, with no `adopt`. All its programs are larger than its guide's."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def ask(self):
        trees = random_trees(ARITHMETIC, self.rng, 200, max_height=5)
        self.population = trees.take(trees.sizes > 9)
        return self.population

    def tell(self, errors):
        self.population = self.population.scored(errors)


@pytest.mark.parametrize(("prior_pays", "low", "high"), [(True, 0.7, 1.01), (False, 0, 0.15)])
def test_the_priors_share_follows_what_it_pays(prior_pays, low, high):
    class Rigged(Problem):
        name, language, calls = "rigged", ARITHMETIC, 0

        def errors(self, programs):
            self.calls += 1
            return np.where((programs.sizes <= 9) == prior_pays, 0.5**self.calls, 1.0)

    guided = Guided(Large(), PriorSampler(ARITHMETIC, np.random.default_rng(0), max_size=9, prior=Prior()))
    assert len(list(islice(search(guided, Rigged()), 40))) == 40
    assert low < guided.share < high


def test_a_sampler_is_told_known_errors_for_free_whatever_its_language():
    class Repeating:
        texts = iter([["(+ x y)", "w", "(+ x y)"], ["z", "(+ x y)", "(* x x)"]])
        told = ()

        def ask(self):
            self.asked = parse(next(self.texts))  # its codes differ from batch to batch
            return self.asked

        def tell(self, errors):
            self.told += (np.floor(errors).tolist(),)

    sampler = Repeating()
    guided = Guided(sampler, PriorSampler(ARITHMETIC, np.random.default_rng(0)))
    for step in search(guided, Counting()):  # noqa: B007
        if len(sampler.told) == 2:
            break
    assert sampler.told == ([-1, 0, -1], [0, -1, -2]) and len(step.evaluated) < 3


def test_a_guided_samplers_parents_are_in_the_generation_before():
    rng = np.random.default_rng(0)
    sampler = Guided(
        GP(ARITHMETIC, rng, population=50, max_height=2), PriorSampler(ARITHMETIC, rng, max_height=2)
    )
    generations = []
    for _ in range(40):
        sampler.tell(1 + sampler.ask().hashes / 2.0**70)
        generations.append(sampler.population)
    copies = [
        (last.hashes[now.parents[k]], now.hashes[k])
        for last, now in pairwise(generations)
        for k in np.flatnonzero(now.operators == "copy" if now.parents is not None else [])
        if now.parents[k] >= 0
    ]
    assert copies and all(parent == copy for parent, copy in copies)
