import math

import numpy as np
import pytest
from trees import AWKWARD, MIXED, population

from evolve import InputError, Language, Population
from evolve.problems.targets import TargetFormula
from evolve.programs.functions import function_set
from evolve.programs.interpreter import Interpreter


def gauss(a, width=1.0):
    return np.exp(-((a / width) ** 2))


@pytest.mark.parametrize("trees", AWKWARD.values(), ids=AWKWARD)
def test_numpy_twins_of_built_in_functions_give_the_same_outputs(trees):
    twins = {"neg": np.negative, "if": lambda a, b, c: np.where(a > 0, b, c)}
    own = Language.of(
        {"neg": 1, "+": 2, "%": 2, "if": 3, "*": 4, "max": 5} | twins, ["x", "y", "1.0", "0.0"], (-2, 2)
    )
    inputs = dict(zip("xy", np.random.default_rng(0).integers(-3, 4, (2, 40)) / 2, strict=True))
    programs = Population.join([Population.of(MIXED, [], [0]), population(trees)])
    np.testing.assert_array_equal(Interpreter(own, inputs)(programs), Interpreter(MIXED, inputs)(programs))


def test_functions_by_name_by_import_path_and_as_objects():
    chosen = function_set(["+, /,TANH", "numpy.hypot", gauss])
    assert Language.of(chosen, []).symbols == (("+", 2), ("%", 2), ("tanh", 1), ("hypot", 2), ("gauss", 1))


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        (lambda a: a.sum(), r"returns the shape \(\)"),
        (lambda a, b: np.outer(a, b), "returns the shape"),
        (lambda a: None, "returns the shape"),
        (lambda a: a * 1j, "returns complex"),
        (lambda a: a - a.mean(), "must give each case's value"),
        (math.sin, "fails on arrays"),
        (lambda *a: a[0], "must name its arguments"),
    ],
)
def test_a_faulty_function_is_named_at_once(definition, cause):
    with pytest.raises(InputError, match=f"the function 'mine' {cause}"):
        Language.of({"mine": definition}, ["x"])


@pytest.mark.parametrize("given", ["sine", "numpy.nothing", "numpy.pi", [lambda a: a], "sin,numpy.sin"])
def test_a_faulty_set_is_refused(given):
    with pytest.raises(InputError):
        function_set(given)


@pytest.mark.parametrize("name", ["/", "div", "Divide", "truediv", "protectedDiv", "safe_div"])
def test_a_function_is_found_by_its_other_names(name):
    assert function_set(name) == {"%": 2}


@pytest.mark.parametrize("name", ["%", "pdiv", "protectedDiv"])
def test_a_target_takes_no_protected_function_for_an_ordinary_one(name):
    assert TargetFormula("divide(x, 4)", ["x"])({"x": np.ones(1)}) == 0.25
    with pytest.raises(InputError, match="function"):
        TargetFormula(f"({name} x 4)", ["x"])
