import random
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from itertools import islice

import numpy as np
import pytest
from deap import gp, tools
from trees import MIXED

from evolve import InputError, Language, Numeric, parse, search
from evolve.gp import GP, OPERATORS, Fitness, Tree, generate_full, mutate_point, select_by_tournament
from evolve.problems import find_problem

PAGIE = find_problem("pagie")


def generations(problem, count, **settings):
    sampler = GP(problem.language, np.random.default_rng(0), **settings)
    return [sampler.population for _ in islice(search(sampler, problem), count)]


def test_the_first_generation_is_ecjs():
    (first,) = generations(PAGIE, 1, population=10_000, max_height=5)
    assert len(first.distinct()) == 10_000
    assert first.sizes.mean() == pytest.approx(24.03, abs=0.6)  # ECJ's mean; its runs vary by 0.17
    assert set(first.heights) == {0, 1, 2, 3, 4, 5}


@pytest.mark.parametrize("operators", OPERATORS)
def test_limits_hold_and_errors_belong_to_their_programs(operators):
    x, y = np.random.default_rng(0).normal(size=(2, 20))
    problem = Numeric("product", MIXED, ({"x": x, "y": y}, x * y))
    for programs in generations(problem, 6, population=80, max_height=3, max_size=25, operators=operators):
        assert len(programs) == 80
        assert programs.heights.max() <= 3 and programs.sizes.max() <= 25
        np.testing.assert_array_equal(programs.errors, problem.errors(programs))


def test_point_mutation_makes_no_new_shape():
    first, *_, last = generations(PAGIE, 4, population=100, operators="point")

    def shapes(programs):
        return {tuple(arity for _, arity in programs.nodes(k)) for k in range(len(programs))}

    assert shapes(last) <= shapes(first)


def test_the_callers_random_state_is_untouched():
    before = random.getstate()
    generations(PAGIE, 2, population=20)
    assert random.getstate() == before


def test_runs_in_threads_do_not_disturb_each_other():
    def last_hashes(_):
        random.random()
        return generations(PAGIE, 4, population=300)[-1].hashes.tolist()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(last_hashes, range(3))) == [last_hashes(0)] * 3


def test_known_solutions():
    term = "(% (* (* {0} {0}) (* {0} {0})) (+ 1.0 (* (* {0} {0}) (* {0} {0}))))"
    programs = parse([f"(+ {term.format('x')} {term.format('y')})", "1.0"], PAGIE.language)
    grid = np.linspace(-5, 5, 26)
    targets = np.add.outer(1 / (1 + grid**-4), 1 / (1 + grid**-4))
    np.testing.assert_allclose(PAGIE.errors(programs), [0, np.sqrt(np.mean((targets - 1) ** 2))], atol=1e-12)
    assert PAGIE.test_errors(programs)[0] < 1e-12
    for name, solution in {
        "multiplexer": "(if a1 (if a0 d3 d2) (if a0 d1 d0))",
        "parity": "(not (xor (xor (xor d0 d1) (xor d2 d3)) (xor d4 d5)))",
    }.items():
        assert find_problem(name).errors(parse([solution, f"(not {solution})"])).tolist() == [0, 1]


@pytest.fixture
def same_draws():
    """A generator in the state of the global one, from which DEAP's operators draw."""
    state = random.getstate()
    random.seed(3)
    yield random.Random(3)
    random.setstate(state)


@pytest.mark.parametrize("count", [1, 2, 5, 2000])
def test_tournaments_are_deaps(count, same_draws):
    trees = [Tree([k]) for k in range(count)]
    for tree, error in zip(trees, np.random.default_rng(0).choice([0, 1, 2, np.inf], count), strict=True):
        tree.fitness = Fitness(-error)
    assert select_by_tournament(trees, 200, 3, same_draws) == tools.selTournament(trees, 200, 3)
    assert same_draws.random() == random.random()


def test_full_trees_and_point_mutation_are_deaps(same_draws):
    pset = GP(PAGIE.language, np.random.default_rng(0)).pset
    for _ in range(50):
        nodes = generate_full(pset, 0, 3, same_draws)
        assert nodes == gp.genFull(pset, 0, 3)
        assert mutate_point(Tree(nodes), pset, same_draws) == gp.mutNodeReplacement(Tree(nodes), pset)


@pytest.mark.parametrize("operators", ["standard", "point"])
def test_a_users_deap_run_is_untouched_in_the_middle_of_breeding(operators, same_draws):
    sampler = GP(PAGIE.language, np.random.default_rng(0), population=50, operators=operators)
    mutate, theirs = sampler.toolbox.mutate, []

    def users_steps():
        trees = [Tree(gp.genFull(sampler.pset, 1, 2)) for _ in range(5)]
        for tree in trees:
            tree.fitness = Fitness(-len(tree))
        return tools.selTournament(trees, 3, 2)

    def interrupted(tree):
        with ThreadPoolExecutor(1) as thread:
            theirs.append(thread.submit(users_steps).result())
        return mutate(tree)

    sampler.toolbox.register("mutate", interrupted)
    list(islice(search(sampler, PAGIE), 4))
    random.seed(3)
    assert theirs and theirs == [users_steps() for _ in theirs]


def test_the_operators_can_be_replaced(same_draws):
    sampler = GP(PAGIE.language, np.random.default_rng(0), population=40)
    sampler.toolbox.register("select", lambda trees, k: tools.selBest(trees, 1))
    sampler.toolbox.register("mate", lambda first, second: (first, second))
    sampler.toolbox.register("mutate", lambda tree: (tree,))
    first, second = (sampler.population for _ in islice(search(sampler, PAGIE), 2))
    assert second.hashes.tolist() == first.best(1).hashes.tolist() * 40


def test_deaps_own_operators_fit_the_toolbox(same_draws):
    sampler = GP(PAGIE.language, np.random.default_rng(0), population=40)
    sampler.toolbox.register("select", tools.selTournament, tournsize=2)
    sampler.toolbox.register("mate", gp.cxOnePoint)
    sampler.toolbox.register("mutate", gp.mutShrink)
    sampler.toolbox.decorate("mate", gp.staticLimit(len, 63))
    first, last = (sampler.population for _ in islice(search(sampler, PAGIE), 2))
    assert set(last.hashes) - set(first.hashes) and last.sizes.max() <= 63
    np.testing.assert_array_equal(last.errors, PAGIE.errors(last))


@pytest.mark.parametrize("size", [40, 41])
def test_each_program_names_its_true_parent_donor_and_operator(size):
    sampler = GP(Language.of({"f": 2}, "xyz"), np.random.default_rng(0), population=size, max_height=3)
    made = {}  # by a child's identity: the child, its operator, and its parent and donor before they changed

    def watched(name):
        operator = getattr(sampler.toolbox, name)

        def watching(*trees):
            before = [sampler.pset.encode([tree]).text(0) for tree in trees] + [None]
            children = operator(*trees)
            for k, child in enumerate(children):
                made[id(child)] = child, name, before[k], before[1 - k]
            return children

        return watching

    for name in "mate", "mutate":
        sampler.toolbox.register(name, watched(name))
    sampler.tell(sampler.ask().hashes / 2.0**64)
    assert set(sampler.population.operators) == {"initial"} and set(sampler.population.parents) == {-1}
    seen = set()
    for _ in range(4):
        last = sampler.population
        sampler.tell(sampler.ask().hashes / 2.0**64)
        now = sampler.population
        for k, tree in enumerate(sampler._trees):
            donor = last.text(now.donors[k]) if now.donors[k] >= 0 else None
            told = now.operators[k], last.text(now.parents[k]), donor
            assert told == (made[id(tree)][1:] if id(tree) in made else ("copy", now.text(k), None))
        seen.update(now.operators)
        made.clear()
    assert seen == {"mate", "mutate", "copy"}


def bred_with(decorator):
    """Two generations, of which the second is made by crossover under this decorator."""
    sampler = GP(
        Language.of({"f": 2}, "xyz"), np.random.default_rng(0), population=101, operators="crossover"
    )
    sampler.toolbox.decorate("mate", decorator)
    sampler.tell(sampler.ask().hashes / 2.0**64)
    last = sampler.population
    sampler.tell(sampler.ask().hashes / 2.0**64)
    return last, sampler.population


def test_a_parent_that_deaps_limit_returns_is_a_copy_of_that_parent():
    random.seed(0)
    last, now = bred_with(gp.staticLimit(len, 0))
    assert set(now.operators) == {"copy"} and set(now.donors) == {-1}
    assert now.hashes.tolist() == last.hashes[now.parents].tolist()


def test_a_crossover_may_return_its_children_in_either_order():
    _, usual = bred_with(lambda mate: mate)
    _, turned = bred_with(lambda mate: lambda *pair, rng: mate(*pair, rng)[::-1])
    mates = np.arange(100) ^ 1
    assert turned.hashes[mates].tolist() == usual.hashes[:100].tolist()
    assert turned.parents[mates].tolist() == usual.parents[:100].tolist()


def test_an_adopted_parent_has_no_index():
    language = Language.of({"f": 2}, "xyz")
    sampler = GP(language, np.random.default_rng(0), population=20, tournament=500)
    sampler.tell(np.ones(len(sampler.ask())))
    sampler.adopt(parse(["(f x y)"], language).scored([0]))
    sampler.tell(np.ones(len(sampler.ask())))
    assert set(sampler.population.parents) == {-1}


@pytest.mark.parametrize("selection", [tools.selNSGA2, tools.selSPEA2])
def test_deaps_selections_by_dominance_keep_the_best(selection):
    trees = [Tree() for _ in range(4)]
    for tree, error in zip(trees, [3.0, 1.0, 4.0, 2.0], strict=True):
        tree.fitness = Fitness(-error)
    assert {tree.fitness.values for tree in selection(trees, 2)} == {(1.0,), (2.0,)}


def test_a_selection_may_return_deep_copies():
    sampler = GP(PAGIE.language, np.random.default_rng(0), population=40, max_height=2)
    sampler.toolbox.register("select", lambda trees, k: tools.selBest(deepcopy(trees), k))
    *_, last = (sampler.population for _ in islice(search(sampler, PAGIE), 3))
    np.testing.assert_array_equal(last.errors, PAGIE.errors(last))


@pytest.mark.parametrize("wrong", [lambda *trees: trees[0], lambda *trees: None, lambda *trees: trees * 2])
@pytest.mark.parametrize(("name", "operators"), [("mate", "crossover"), ("mutate", "mutation")])
def test_an_operator_that_returns_no_tuple_of_trees_is_named(name, operators, wrong):
    sampler = GP(PAGIE.language, np.random.default_rng(0), population=10, operators=operators)
    sampler.toolbox.register(name, wrong)
    with pytest.raises(InputError, match=f"toolbox's {name} must return"):
        list(islice(search(sampler, PAGIE), 2))


@pytest.mark.parametrize("elite", [1, 5, 29])
def test_elites_live_on_and_are_not_evaluated_again(elite):
    sampler = GP(PAGIE.language, np.random.default_rng(0), population=30, elite=elite, tournament=1)
    steps = search(sampler, PAGIE)
    assert len(next(steps).evaluated) == 30
    last = sampler.population
    for step in islice(steps, 4):
        now = sampler.population
        assert (len(now), len(step.evaluated)) == (30, 30 - elite)
        kept = now.take(now.operators == "copy")
        assert kept.hashes.tolist() == last.best(elite).hashes.tolist() == last.hashes[kept.parents].tolist()
        last = now


def test_the_double_tournament_keeps_programs_smaller():
    plain, double = (
        generations(PAGIE, 15, population=300, selection=one)[-1] for one in ("tournament", "double")
    )
    assert double.sizes.mean() < plain.sizes.mean()


def test_a_first_generation_is_cut_or_filled_to_size_and_kept_to_the_limits():
    given = parse(["(+ x (* y y))", "(* y x)", "x", "(+ y y)"])  # in a language of its own
    for size in 2, 10:
        (first,) = generations(PAGIE, 1, population=size, max_height=1, first_generation=given)
        assert len(first) == size and first.heights.max() == 1
        assert [first.text(k) for k in range(size)][:3] == ["(* y x)", "x", "(+ y y)"][:size]
        np.testing.assert_array_equal(first.errors, PAGIE.errors(first))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"elite": 10}, "elite"),
        ({"selection": "lexi"}, "lexicase"),
        ({"first_generation": ["x"]}, "first_generation must be a Population"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        GP(PAGIE.language, np.random.default_rng(0), population=10, **settings)
