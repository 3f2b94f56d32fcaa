import random

import numpy as np
import pytest
from trees import population, random_tree

from evolve import InputError, Language, Numeric, Scaled, parse
from evolve.problems import SUITES, find_problem, members
from evolve.problems.ant import TRAIL
from evolve.programs.interpreter import Interpreter


def random_trees(language, count, height=4):
    rng = random.Random(0)
    return [random_tree(language, height, rng) for _ in range(count)]


def succeeds(problem, text):
    program = parse([text], problem.language)
    program = program.scored(problem.errors(program))
    return bool(problem.solved(program)[0] and problem.passed(program)[0])


@pytest.mark.parametrize(
    "name", ["multiplexer:bits=3", "multiplexer", "multiplexer:bits=11", "parity:bits=15"]
)
def test_truth_tables_agree_with_the_interpreter(name):
    problem = find_problem(name)
    bits = np.indices((2,) * len(problem.inputs)).reshape(len(problem.inputs), -1)
    k = sum(name.startswith("a") for name in problem.inputs)
    truth = [row[k + row[:k] @ 2 ** np.arange(k)] for row in bits.T] if k else 1 - bits.sum(axis=0) % 2
    programs = population(random_trees(problem.language, 60), problem.language)
    outputs = Interpreter(problem.language, dict(zip(problem.inputs, bits, strict=True)))(programs)
    np.testing.assert_array_equal(problem.errors(programs), (outputs != truth).mean(axis=1))
    assert (problem.name, problem.has_test_set) == (name, False)


@pytest.mark.parametrize("addresses", [4, 5])
def test_large_multiplexers_are_solved_only_by_the_right_program(addresses):
    def select(place, first):
        if place < 0:
            return f"d{first}"
        return f"(if a{place} {select(place - 1, first + 2**place)} {select(place - 1, first)})"

    problem = find_problem(f"multiplexer:bits={addresses + 2**addresses}")
    assert succeeds(problem, select(addresses - 1, 0))
    assert not succeeds(problem, select(addresses - 1, 0).replace("d3", "d2"))
    assert problem.tolerance < 1 / problem.rows
    assert problem.has_test_set == (addresses == 5)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("multiplexer:bits=7", "3, 6, 11, 20"),
        ("multiplexer:bits=[6]", "3, 6, 11, 20"),
        ("parity:bit=4", "did you mean bits"),
        ("parity:bits=many", "whole number"),
        ("parity:bits", "needs a value"),
        ("trap:delta=big", "must be a number"),
        ("trap:scaling=linear", "compares numbers with targets"),
        ("pagie:scaling=cubic", "unknown scaling"),
        ("keijzer-1:cases=5", "on a grid"),
        ("nguyen", "is a suite"),
        ("koza-4", "koza-1, koza-2, koza-3$"),
    ],
)
def test_bad_names_and_settings_are_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        find_problem(name)


def test_suites_hand_their_settings_to_their_members():
    assert [len(SUITES[suite]) for suite in SUITES] == [3, 12, 15, 15, 8]
    assert members("koza:seed=2") == ["koza-1:seed=2", "koza-2:seed=2", "koza-3:seed=2"]
    assert all(find_problem(name).name == name for suite in SUITES for name in members(suite))
    assert find_problem("royal-tree:level=3").optimum == 384


@pytest.mark.parametrize(
    ("name", "train", "test", "program"),
    [
        ("koza-2", 20, 0, "(* x (* (- (* x x) (% x x)) (- (* x x) (% x x))))"),
        ("nguyen-11", 100, 0, "(exp (* y (log x)))"),
        ("keijzer-8", 101, 1001, "(sqrt x)"),
        ("keijzer-14", 20, 601**2, "(* 8 (inv (+ 2 (+ (* x x) (* y y)))))"),
        ("korns-7", 10_000, 10_000, "(- 213.80940889 (% 213.80940889 (exp (* 0.54723748542 x))))"),
        ("korns-12:cases=50", 50, 10_000, "(- 2 (* 2.1 (* (cos (* 9.8 x)) (sin (* 1.3 w)))))"),
        ("vladislavleva-1", 100, 45**2, "(% (negexp (square (- x 1))) (+ 1.2 (square (- y 2.5))))"),
        ("vladislavleva-5", 300, 2700, "(% (* 30 (* (- x 1) (- z 1))) (* (pow y 2) (- x 10)))"),
    ],
)
def test_standard_problems_have_their_cases_and_solutions(name, train, test, program):
    problem = find_problem(name)
    assert len(problem.training.targets) == train
    assert (len(problem.held_out.targets) if problem.has_test_set else 0) == test
    assert succeeds(problem, program)
    assert not succeeds(problem, "x")


def test_keijzers_sixth_is_the_harmonic_series():
    np.testing.assert_allclose(find_problem("keijzer-6").held_out.targets, np.cumsum(1 / np.arange(1, 121)))


def walk_ant(tree, steps):
    food = {complex(column, row) for row, columns in enumerate(TRAIL) for column in columns}
    place, heading = 0j, 1 + 0j

    def ahead():
        return complex((place + heading).real % 32, (place + heading).imag % 32)

    def actions(tree):
        if tree[0] == "if_food_ahead":
            yield from actions(tree[1] if ahead() in food else tree[2])
        else:
            yield from (action for child in tree[1:] for action in actions(child)) if tree[1:] else tree

    while steps:
        for _, action in zip(range(steps), actions(tree), strict=False):
            steps -= 1
            place = ahead() if action == "move_forward" else place
            heading *= {"turn_left": 1j, "turn_right": -1j}.get(action, 1)
            food.discard(place)
    return len(food)


def test_the_ant_agrees_with_a_plain_walk():
    problem = find_problem("ant:steps=200")
    trees = random_trees(problem.language, 100)
    assert problem.errors(population(trees, problem.language)).tolist() == [walk_ant(t, 200) for t in trees]


def test_kozas_ant_eats_all_89_pieces():
    koza = """(if_food_ahead move_forward (prog3 turn_left
        (prog2 (if_food_ahead move_forward turn_right) (prog2 turn_right (prog2 turn_left turn_right)))
        (prog2 (if_food_ahead move_forward turn_left) move_forward)))"""
    problem = find_problem("ant")
    assert problem.errors(parse([koza, "turn_left"])).tolist() == [0, 89]


def test_scaling_is_least_squares_on_the_training_cases_and_is_in_the_model():
    rng = np.random.default_rng(0)
    language = Language.of({"-": 2, "%": 2, "sin": 1}, ["x", "y"])
    train, test = (
        ({"x": x, "y": y}, 3 * x / y + shift) for shift in (5, 9) for x, y in [rng.uniform(1, 2, (2, 30))]
    )
    problem = Scaled(Numeric("ratio", language, train, test))
    programs = population(random_trees(language, 50), language)
    models = problem.model(programs)
    unscaled = Numeric("ratio", models.language, train, test)
    np.testing.assert_allclose(problem.errors(programs), unscaled.errors(models), atol=1e-9)
    np.testing.assert_allclose(problem.test_errors(programs), unscaled.test_errors(models), atol=1e-9)
    for outputs, error in zip(
        Interpreter(language, train[0])(programs), problem.errors(programs), strict=True
    ):
        design = np.column_stack([outputs, np.ones(30)])
        residuals = design @ np.linalg.lstsq(design, train[1], rcond=1e-10)[0] - train[1]
        assert error == pytest.approx(residuals.std(), abs=1e-9)
    right = parse(["(% x y)"], language)
    assert problem.formula(right).infix() == "3 * x / y + 5"
    assert problem.test_errors(right)[0] == pytest.approx(4)  # the held-out shift is not fitted


def test_scaling_follows_a_problem_into_each_run():
    problem = find_problem("linear:scaling=linear")
    drawn = problem.for_run(1, np.random.default_rng(1))
    assert drawn.training.targets[0] != problem.training.targets[0]
    assert succeeds(drawn, "x")
    assert (drawn.evaluations, drawn.hit) == (25_000, 0.01)


def test_a_scaled_program_that_overflows_fails():
    problem = find_problem("nguyen-8:scaling=linear")
    assert not np.isfinite(problem.errors(parse(["(exp (exp (exp (exp x))))"])))


def test_power_scaling_leaves_only_the_part_that_is_no_power_law():
    rng = np.random.default_rng(0)
    language = Language.of({"-": 2, "*": 2, "sin": 1}, ["x", "y", "z"])
    train, test = (
        ({"x": x, "y": y, "z": z}, -3 * x**3 * np.sqrt(abs(y)) / (y - z))
        for x, y, z in rng.uniform(-2, 2, (2, 3, 40))
    )
    problem = Scaled(Numeric("law", language, train, test), "power")
    assert [succeeds(problem, text) for text in ("(- z y)", "(* x (- y z))", "(* y z)")] == [
        True,
        True,
        False,
    ]
    assert str(problem.formula(parse(["(- z y)"]))) == "3 * x**3 * sqrt(abs(y)) / (z - y)"
    programs = population(random_trees(language, 40), language)
    programs = programs.take(np.isfinite(problem.errors(programs)))
    models = problem.model(programs)
    np.testing.assert_allclose(
        Interpreter(models.language, test[0])(models), problem.outputs(programs, problem.held_out)
    )
