"""A user's mistakes in a problem or a sampler are named."""

import numpy as np
import pytest

from evolve import InputError, Language, Problem, parse
from evolve.algorithms import Algorithm, check_sampler
from evolve.problems.checking import check_problem

LANGUAGE = Language.of({"f": 2}, ["x", "y"])
PROGRAMS = parse(["x", "f(x, y)"], LANGUAGE)


def problem(errors=lambda programs: programs.sizes, **members):
    members = {"name": "mine", "language": LANGUAGE, "errors": lambda _, programs: errors(programs)} | members
    return type("Mine", (Problem,), members)()


@pytest.mark.parametrize("kind", [list, iter, np.array])
def test_deap_s_tuples_are_errors(kind):
    mine = problem(lambda programs: kind([(size,) for size in programs.sizes.tolist()]))
    assert mine.errors(PROGRAMS).tolist() == mine.test_errors(PROGRAMS).tolist() == [1, 3]
    assert not mine.has_test_set


@pytest.mark.parametrize(
    ("returned", "shown"),
    [
        (None, "None"),
        (0.5, "0.5"),
        ([1.0], r"an array of shape \(1,\)"),
        ([(1, 2), (3, 4)], r"an array of shape \(2, 2\)"),
        ([1.0, None], r"\[1.0, None\]"),
        (["a", "b"], r"\['a', 'b'\]"),
        ([(1,), 2], r"\[\(1,\), 2\]"),
    ],
)
def test_anything_else_is_named(returned, shown):
    with pytest.raises(InputError, match=f"must return one number for each of the 2 programs.*not {shown}"):
        problem(lambda _: returned).errors(PROGRAMS)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"name": None}, "Mine needs a name"),
        ({"language": {"f": 2}}, "Mine needs a language"),
        ({"limits": {"max_depth": 3}}, "unknown limit of Mine 'max_depth'"),
        ({"evaluations": 1e4}, "Mine.evaluations must be a whole number"),
        ({"tolerance": "0"}, "Mine.tolerance must be a number"),
    ],
)
def test_missing_and_wrong_attributes(members, cause):
    check_problem(problem())
    with pytest.raises(InputError, match=cause):
        check_problem(problem(**members))


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"__init__": lambda self, language: None}, r"must be built from \(language, rng"),
        ({"__init__": lambda self, language, rng, size: None}, "missing a required argument: 'size'"),
        ({"ask": None}, r"needs a method ask\(self\)"),
        ({"tell": lambda self, programs, errors: None}, r"needs a method tell\(self, errors\)"),
        ({"ask": lambda self: ["x"]}, "ask must return a Population, not list"),
    ],
)
def test_a_sampler_s_mistakes(members, cause):
    def start(members):
        return Algorithm.find(type("Mine", (), members)).start(problem(), np.random.default_rng(0))

    sound = {
        "__init__": lambda self, language, rng: None,
        "ask": lambda self: PROGRAMS,
        "tell": lambda self, errors: None,
    }
    check_sampler(start(sound))
    with pytest.raises(InputError, match=cause):
        check_sampler(start(sound | members))


def test_a_context_that_a_sampler_cannot_use_is_named():
    with pytest.raises(InputError, match="unknown relative 'ancestor5'"):
        Algorithm.find("patterns:context=ancestor5").start(problem(), np.random.default_rng(0))
