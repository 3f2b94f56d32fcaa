import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from trees import AWKWARD, population, walk

from evolve import InputError, Language, parse, search
from evolve.grammars import PAGE, PEEL, PRODIGY, Grammar
from evolve.grammars.annotations import AnnotatedGrammar, Subtrees, expect
from evolve.grammars.merging import first_ways, merged_paths
from evolve.problems.structured import weak_dmax
from evolve.programs.index import AT_SLOT, NONE, TO_PARENT, TreeIndex
from evolve.programs.limits import Limits

SMALL = Language.of({"+": 2, "neg": 1}, ["x", "y"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def shares(programs):
    counts = Counter(map(programs.text, range(len(programs))))
    return {text: count / len(programs) for text, count in counts.items()}


def two_nonterminals():
    """S0 -> + S1 S0 | x, and S1 -> y."""
    chances, arguments = np.array([[0.4, 0, 0.6, 0], [0, 0, 0, 1]]), np.tile([1, 0], (2, 4, 1))
    return Grammar.by_symbol(chances, arguments, parse(["x"], SMALL), np.zeros(1, int))


@pytest.mark.parametrize("limits", [Limits(2, 99), Limits(99, 6)])
def test_programs_follow_the_rules_up_to_the_limits(limits, rng):
    expected = {"x": 0.6, "(+ y x)": 0.24, "(+ y (+ y x))": 0.16}
    assert shares(two_nonterminals().sample(rng, 10_000, limits)) == pytest.approx(expected, abs=0.015)


def test_rules_read_as_text():
    expected = ["start -> S0 (1.00)", "S0 -> + S1 S0 (0.40)", "S0 -> x (0.60)", "S1 -> y (1.00)"]
    assert two_nonterminals().rules() == expected


def test_constants_are_mostly_copied_within_their_nonterminal(rng):
    language = Language.of({"+": 2}, [], constants=(-1, 1))
    prodigy = PRODIGY(language, rng, price=0, mutation=0)
    drawn = prodigy.learn(parse(["(+ 3.0 7.0)"], language)).sample(rng, 2000, prodigy.limits)
    left, right = drawn.constants.reshape(-1, 3).T[1:]
    assert [(left == 3).mean(), (right == 7).mean()] == pytest.approx([0.8, 0.8], abs=0.03)
    assert (abs(left[left != 3]) <= 1).all()


def test_expected_counts_agree_with_a_sum_over_all_annotations(rng):
    programs = parse(["(+ (neg x) (neg x))", "(neg (+ x y))", "(neg x)", "y", "y"], SMALL)
    model = AnnotatedGrammar.normalised(rng.random((4, 2, 2)), rng.random(2))
    log_likelihood, counts, root_counts = 0, np.zeros((4, 2, 2)), np.zeros(2)
    for program in (programs.take([index]) for index in range(len(programs))):
        parents, derivations = TreeIndex(program).parent, []
        for *below, root in product(range(2), repeat=len(parents) + 1):  # what each node gives its arguments
            own = [root if parent == NONE else below[parent] for parent in parents]
            rules = list(zip(program.symbols, own, below, strict=True))
            derivations.append(
                (model.roots[root] * math.prod(model.chances[rule] for rule in rules), root, rules)
            )
        total = sum(chance for chance, *_ in derivations)
        log_likelihood += math.log(total)
        for chance, root, rules in derivations:
            root_counts[root] += chance / total
            for rule in rules:
                counts[rule] += chance / total
    found = expect(Subtrees.of(programs), *model)
    for ours, plain in zip(found, (log_likelihood, counts, root_counts), strict=False):
        np.testing.assert_allclose(ours, plain)


@pytest.mark.parametrize("trees", AWKWARD.values(), ids=AWKWARD)
def test_a_forest_has_each_shape_once(trees):
    def shape(tree):
        return ("constant" if tree[0][-1].isdigit() and tree[0] != "1.0" else tree[0], *map(shape, tree[1:]))

    counts = Counter(shape(subtree) for tree in trees for _, subtree in walk(tree))
    assert sorted(Subtrees.of(population(trees)).copies) == sorted(counts.values())


@pytest.mark.parametrize(("annotations", "solves"), [(16, True), (1, False)])
def test_page_needs_its_annotations_for_dmax(annotations, solves, rng):
    problem = weak_dmax(3)
    page = PAGE(problem.language, rng, annotations=annotations, **problem.limits)
    assert any(problem.solved(step.evaluated).any() for step in search(page, problem, 20_000)) == solves


def test_peel_splits_by_place_and_never_by_the_symbols_above(rng):
    peel = PEEL(SMALL, rng, evaporation=1, mutation=0)
    assert shares(peel.learn(parse(["(+ x y)"] * 10, SMALL)).sample(rng, 99, peel.limits)) == {"(+ x y)": 1}
    grammar = peel.learn(parse(["(+ x y)", "(neg y)"] * 10, SMALL))
    assert set(shares(grammar.sample(rng, 200, peel.limits))) == {"(+ x y)", "(+ y y)", "(neg x)", "(neg y)"}


def test_peel_leaves_places_together_that_are_filled_alike(rng):
    peel = PEEL(SMALL, rng, max_height=3)
    assert len(peel.learn(parse(["(+ x y)", "(+ y x)"] * 10, SMALL))) == 4


@pytest.mark.parametrize("trees", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.parametrize("price", [0.5, 2, 1e9])
def test_a_merged_grammar_derives_its_programs_with_the_counts_that_it_holds(trees, price):
    programs = population(trees)
    paths, ways = merged_paths(programs, price), first_ways(programs.language.arities)
    counts = np.zeros_like(paths.counts)
    for node, (parent, slot) in enumerate(TreeIndex(programs).links[:, [TO_PARENT, AT_SLOT]]):
        way = ways[programs.symbols[parent]] + slot
        assert paths.of_node[node] == (0 if parent == NONE else paths.below[paths.of_node[parent], way])
        counts[paths.of_node[node], programs.symbols[node]] += 1
    np.testing.assert_array_equal(paths.counts, counts)


def test_prodigy_finds_a_recursion_and_keeps_its_two_roles_apart(rng):
    chains = ["(+ x " * length + "y" + ")" * length for length in (1, 1, 1, 2, 2, 3, 4)]
    prodigy = PRODIGY(SMALL, rng, price=5, mutation=0)
    drawn = shares(prodigy.learn(parse(chains, SMALL)).sample(rng, 2000, prodigy.limits))
    assert {text.replace("(+ x ", "").rstrip(")") for text in drawn} == {"y"}
    assert "(+ x " * 5 + "y" + ")" * 5 in drawn


@pytest.mark.parametrize(
    ("kind", "settings"),
    [(PAGE, {"annotations": 5000}), (PEEL, {"nonterminals": 10**7}), (PRODIGY, {"max_size": 100_000})],
)
def test_a_grammar_past_the_limit_is_refused(kind, settings, rng):
    with pytest.raises(InputError, match="limit of 20,000,000 entries"):
        kind(SMALL, rng, **settings)
