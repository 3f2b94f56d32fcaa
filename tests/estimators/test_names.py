"""Columns whose names could pass for numbers, constants, functions or syntax."""

import numpy as np
import pandas as pd
import pytest
import sympy

import popstat
from evolve import Formula, parse
from evolve.programs.formulas.names import variable_names
from evolve.programs.interpreter import Interpreter
from popstat.sources.problems import table_problem

pytestmark = pytest.mark.usefixtures("blank_images")

U, V = np.random.default_rng(0).uniform(1, 9, (2, 40))
PAIRS = [
    ("a+b", "a_b"),
    ("a+b", "a-b"),
    ("pi", "1e3"),
    ("inf", "nan"),
    ("E", "I"),
    ("S", "lambda"),
    ("sin", "id"),
    ("wind speed", "wind_speed"),
    ("it's", "{a.b}"),
    ("2nd", "%"),
]


@pytest.mark.parametrize("names", PAIRS, ids=" ".join)
def test_every_form_has_the_columns_values(names, tmp_path):
    X, y = pd.DataFrame(dict(zip(names, (U, V), strict=True))), np.pi * U / V
    result = popstat.fit(X.assign(y=y), target="y", evaluations=20_000, out=tmp_path)
    estimator = popstat.Regressor(evaluations=20_000, random_state=0).fit(X, y)
    for model, front in (popstat.Model.load(tmp_path), result.front), (estimator.model_, estimator.front_):
        inputs = {name: X[column] for name, (column, _) in model.origins.items()}
        [formula], [row] = model.formulas, front[front.chosen].itertuples()
        for expression in formula.sympy(), *map(sympy.sympify, (formula.infix(), row.formula)):
            function = sympy.lambdify(list(map(sympy.Symbol, inputs)), expression)
            np.testing.assert_allclose(function(*inputs.values()), y)
        program = parse([row.program])
        np.testing.assert_allclose(Interpreter(program.language, inputs)(program)[0], y)
        np.testing.assert_allclose(popstat.predict(model, X), y)
        assert formula.latex().count(r"\pi") == 1
    problem = table_problem(X.assign(y=U / V), "y")
    program = parse(["(% {} {})".format(*variable_names(names))], problem.language)
    assert problem.errors(program)[0] < 1e-12


def test_a_sound_name_stays_and_the_summary_explains_the_others():
    assert variable_names(["a+b", "a_b", "a_b_2", "pi", "pi_", "1e3"]) == [
        *("a_b_3", "a_b", "a_b_2", "pi_2", "pi_", "x1e3")
    ]
    result = popstat.fit({"a+b": U, "y": 2 * U}, target="y", evaluations=5000)
    assert "a_b is the column 'a+b'" in result.summary()


def test_latex_sets_no_two_things_alike():
    formula = Formula([("+", 4), ("x1", 0), ("x_1", 0), ("pi", 0), ("x2", 0)])
    assert formula.latex() == r"\text{x1} + \text{x\_1} + \text{pi} + x_{2}"
