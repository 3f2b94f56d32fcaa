"""The typed problems, against a plain interpreter of Python's own values."""

import math
import operator
from functools import cache

import numpy as np
import pytest

from evolve import Population, parse
from evolve.problems import find_problem
from evolve.problems.typed import TASKS
from evolve.programs.growing import random_trees

SOLUTIONS = {
    "loan": "(or (and employed (< (+ debt debt) income)) (and (= region north) (< children rooms)))",
    "top-half": "(sum (drop (sort xs) (div (length xs) 2)))",
    "zero-span": "(- (- (- (length xs) 1) (find (reverse xs) 0)) (find xs 0))",
    "rotate": "(join (drop xs (- (length xs) n)) (take xs (- (length xs) n)))",
    "email-domain": "(drop (take address (find address dot)) (+ 1 (find address at_sign)))",
}


def bounded(function):
    return lambda a, b: min(max(function(a, b), -1e6), 1e6)


PLAIN = {
    "+": bounded(operator.add),
    "-": bounded(operator.sub),
    "*": bounded(operator.mul),
    "div": lambda a, b: a // b if b else 0,
    "<": operator.lt,
    "=": operator.eq,
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "not": operator.not_,
    "if": lambda test, a, b: a if test else b,
    "length": len,
    "sum": sum,
    "at": lambda items, index: items[index % len(items)] if items else 0,
    "find": lambda items, item: items.index(item) if item in items else len(items),
    "take": lambda items, count: items[: max(count, 0)],
    "drop": lambda items, count: items[max(count, 0) :],
    "reverse": lambda items: items[::-1],
    "sort": lambda items: tuple(sorted(items)),
    "join": lambda one, other: (one + other)[:16],
}


def plain(value):
    return (
        tuple(map(ord, value))
        if isinstance(value, str)
        else tuple(value)
        if isinstance(value, list)
        else value
    )


def output(nodes, inputs):
    name, arity = next(nodes)
    if arity:
        return PLAIN[name](*[output(nodes, inputs) for _ in range(arity)])
    return plain(inputs[name]) if name in inputs else float(name)


@cache
def distance(one, other):
    if not isinstance(one, tuple):
        return abs(float(one) - float(other))
    if not one or not other:
        return len(one) + len(other)
    replacing = distance(one[1:], other[1:]) + (one[0] != other[0])
    return min(replacing, distance(one[1:], other) + 1, distance(one, other[1:]) + 1)


@pytest.mark.parametrize("name", TASKS)
def test_errors_agree_with_a_plain_interpreter(name):
    problem, rng = find_problem(f"{name}:cases=6"), np.random.default_rng(0)
    cases = [TASKS[name].draw(rng) for _ in range(6)]
    programs = random_trees(problem.language, rng, 150, max_height=6)
    expected = [
        [distance(output(iter(programs.nodes(k)), inputs), plain(target)) for inputs, target in cases]
        for k in range(len(programs))
    ]
    errors, by_case = problem.errors_by_case(programs)
    np.testing.assert_array_equal(by_case, expected)
    np.testing.assert_allclose(errors, np.mean(expected, axis=1))


@pytest.mark.parametrize("name", TASKS)
def test_a_solution_passes_a_test_set_of_other_cases(name):
    problem = find_problem(name)
    solution = parse([SOLUTIONS[name]], problem.language)
    assert problem.errors(solution) == problem.test_errors(solution) == 0
    others = random_trees(problem.language, np.random.default_rng(0), 20)
    assert problem.has_cases and (problem.errors(others) != problem.test_errors(others)).any()


def test_ill_typed_and_empty_programs_fail():
    problem = find_problem("top-half")
    programs = Population.join(
        [parse(["(length 2)", "xs"], problem.language), Population.of(problem.language, [], [0])]
    )
    assert problem.errors(programs).tolist() == [math.inf] * 3
