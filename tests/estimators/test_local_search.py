import random
import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares
from trees import population, random_tree

from evolve import Formula, Language
from evolve.problems.meter import Meter
from evolve.programs.assembly import call, number
from popstat import Classifier, Regressor
from popstat.estimators.edits import Neighbourhood
from popstat.estimators.forms import SUM
from popstat.estimators.gradients import smoothed_gradients
from popstat.estimators.lengths import length, lengths
from popstat.estimators.local_runs import LocalPlan, LocalRun
from popstat.estimators.monomials import collected
from popstat.estimators.noises import GaussianNoise
from popstat.estimators.pieces import PieceDrawer
from popstat.estimators.regression import FormRegression
from popstat.estimators.rows import InputRows
from popstat.estimators.search import LOCAL_RESERVE
from popstat.estimators.simplifying import tidied
from popstat.estimators.stability import StabilityCheck
from popstat.estimators.switches import with_best_conditions
from popstat.estimators.symmetries import reductions
from popstat.estimators.trees import is_fitted, subtrees, trees_of, value_of, variable
from popstat.estimators.variable_projection import VariableProjection

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X0, X1, X2, X3 = map(variable, range(4))
COLUMNS = np.random.default_rng(0).uniform(0.5, 3, (4, 120))
ROWS = InputRows(dict(enumerate(COLUMNS)), {}, Meter())
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, 120)
ARITIES = {"+": 2, "-": 2, "*": 2, "%": 2, "pow": 2, "max": 2, "if": 3}
ARITIES |= dict.fromkeys(("square", "sqrt", "exp", "log", "sin", "tanh", "abs"), 1)


def random_trees(count, depth=3):
    language, rng = Language.of(ARITIES, ["x0", "x1"], (-3, 3)), random.Random(0)
    return trees_of(population([random_tree(language, depth, rng) for _ in range(count)], language))


def is_tame(tree):
    """Away from overflow and from the protections, where slopes and rewrites mean nothing."""
    sizes = abs(ROWS.outputs(*subtrees(tree)))
    return sizes.min() > 1e-4 and sizes.max() < 1e3


def test_slopes_equal_those_of_nudged_constants():
    fitter, tested = VariableProjection(ROWS, COLUMNS[2], WEIGHTS), 0
    for tree in filter(is_tame, random_trees(300)):
        values, slopes = fitter.values_and_slopes(tree)
        np.testing.assert_allclose(values, ROWS.outputs(*subtrees(tree)), rtol=1e-12)
        for place in (place for place, node in enumerate(tree) if is_fitted(node)):
            value = value_of([tree[place]])
            up, down = ROWS.outputs(
                *([*tree[:place], *number(value + step), *tree[place + 1 :]] for step in (1e-7, -1e-7))
            )
            np.testing.assert_allclose(slopes[place], WEIGHTS * (up - down) / 2e-7, rtol=1e-3, atol=1e-4)
            tested += 1
    assert tested > 100


def test_variable_projection_reaches_the_least_squares_of_scipy():
    def hill(c):
        return call(
            "+", number(c[0]), call("%", number(c[1]), call("+", call("pow", X0, number(c[2])), number(c[3])))
        )

    targets = ROWS.outputs(hill([0.3, 5, 2.6, 1.7]))[0] + np.random.default_rng(2).normal(0, 0.02, 120)
    start = [90.0, -0.01, 1.1, 0.9]
    plain = least_squares(lambda c: (ROWS.outputs(hill(c))[0] - targets) * WEIGHTS, [0.3, 5, 2.6, 1.7])
    fitted = VariableProjection(ROWS, targets, WEIGHTS).fitted([hill(start)])
    assert fitted.errors[0] == pytest.approx(2 * plain.cost, rel=1e-3)
    assert fitted.errors[0] == pytest.approx(
        np.sum(((ROWS.outputs(*trees_of(fitted))[0] - targets) * WEIGHTS) ** 2)
    )


@pytest.mark.parametrize("rewrite", [tidied, lambda tree: collected(tree, ROWS.unsigned)])
def test_rewriting_powers_and_conditions_keeps_the_values(rewrite):
    trees = list(filter(is_tame, random_trees(600, depth=4)))
    assert len(trees) > 200
    np.testing.assert_allclose(ROWS.outputs(*map(rewrite, trees)), ROWS.outputs(*trees), rtol=1e-8)


def test_a_quotient_loses_its_spare_constant():
    above = call("+", call("*", number(3e12), X0), number(6e11))
    below = call("+", call("*", number(4e11), X1), number(1e12))
    assert str(Formula(tidied(call("%", above, below)), 6)) == "7.5 * (x0 + 0.2) / (x1 + 2.5)"


def test_the_lengths_of_many_are_those_of_each():
    trees = random_trees(100)
    assert lengths(ROWS.programs(trees), 4) == pytest.approx([length(tree, 1, 4) for tree in trees])
    side_by_side, nested = (
        call("+", call("exp", X0), call("log", X1)),
        call("+", call("exp", call("log", X0)), X1),
    )
    assert length(nested, 1, 4) == pytest.approx(length(side_by_side, 1, 4) + 3)


def test_a_threshold_is_the_best_of_every_gap():
    targets = np.where(COLUMNS[0] > 1.9, 5, COLUMNS[0]) + np.random.default_rng(3).normal(0, 2, 120)
    fitter = VariableProjection(ROWS.with_columns(COLUMNS[:1]), targets, WEIGHTS)
    found = with_best_conditions(call("if", X0, number(5), X0), fitter)

    def error(outputs):
        return np.sum(((outputs - targets) * WEIGHTS) ** 2)

    least = min(error(np.where(COLUMNS[0] > cut, 5, COLUMNS[0])) for cut in COLUMNS[0])
    assert error(ROWS.outputs(found)[0]) == pytest.approx(least)


@pytest.mark.parametrize("largest", [1e-3, 2e-3, 0])
def test_a_condition_is_found_beside_a_column_of_any_size(largest):
    columns = np.array([COLUMNS[0], largest * COLUMNS[1] / COLUMNS[1].max()])
    targets = np.where(COLUMNS[0] > 1.9, 5, COLUMNS[0])
    fitter = VariableProjection(ROWS.with_columns(columns), targets, WEIGHTS)
    found = with_best_conditions(call("if", X0, number(5), X0), fitter)
    assert fitter.rows.outputs(found)[0] == pytest.approx(targets)


def test_the_sides_of_a_condition_are_not_searched_once_the_budget_is_spent():
    columns = np.random.default_rng(2).uniform(0.5, 3, (5, 300))
    targets = np.where(columns[0] > 1.8, columns[1], 3 + np.sin(columns[0])) + 0.1 * np.sin(99 * columns[2])
    rows, mean = InputRows(dict(enumerate(columns)), {}, Meter()), np.full(300, targets.mean())
    regression = FormRegression(SUM, rows, GaussianNoise(targets, relative=False), mean)
    plan = LocalPlan(regression, list(map(variable, range(5))), set(ARITIES), [], 50, 64, may_split=True)
    LocalRun(plan, np.random.default_rng(0), evaluations=1, seconds=np.inf).found(mean)
    assert rows.meter.evaluations < 1.2 * LOCAL_RESERVE  # they would bring it to about 1.5 times


def test_every_edit_is_a_whole_program():
    fitter, drawer = (
        VariableProjection(ROWS, COLUMNS[2], WEIGHTS),
        PieceDrawer(ROWS, ARITIES, random.Random(0)),
    )
    for tree in random_trees(40):
        near = Neighbourhood(tree, fitter, drawer)
        for edited in [*near.cuts(), *near.rewrites(), near.random_edit()]:
            assert sum(arity for _, arity in edited) == len(edited) - 1


def test_gradients_show_a_planted_group_and_nothing_in_noise():
    def best_groups(targets):
        gradients = smoothed_gradients(COLUMNS, targets)
        found = reductions([X0, X1, X2, X3], COLUMNS, targets, gradients, np.random.default_rng(0))
        return [each for each in found if len(each.groups) == 1 and each.misfit < 0.1]

    a, b, c, d = COLUMNS
    planted = a * d**2 * np.tanh(b / c / 2)
    reduction = min(best_groups(planted), key=lambda each: each.misfit)
    assert str(Formula(reduction.groups[0])) in ("x1 / x2", "x2 / x1")
    assert str(Formula(reduction.factor)) == "x0 * square(x3)"
    assert not best_groups(np.random.default_rng(4).permutation(planted))
    assert not best_groups(np.random.default_rng(4).normal(size=120))


def test_a_high_power_is_doubted():
    check, targets = StabilityCheck(ROWS, np.random.default_rng(0)), np.array([0.0, 100.0])
    near_one = call("+", call("*", number(1e-3), X0), number(1))
    penalties = [check.penalty(call("pow", near_one, number(power)), targets, 0) for power in (2.5, 8, 47)]
    assert penalties[0] == 0 < penalties[1] < penalties[2]


def table(columns, rows=150, seed=0):
    return pd.DataFrame(
        {
            name: np.random.default_rng([seed, ord(name)]).uniform(*span, rows)
            for name, span in columns.items()
        }
    )


def fit(X, y, kind=Regressor, evaluations=1_000_000, **options):
    return kind(evaluations=evaluations, random_state=0, **options).fit(X, y)


@pytest.mark.parametrize(
    ("law", "columns"),
    [
        ("0.4 + 3 * x**1.8 / (4.5**1.8 + x**1.8)", {"x": (0.1, 12)}),
        ("2.5 / (1 + exp(0.7 - 1.3 * a + 0.6 * b))", {"a": (-3, 3), "b": (-3, 3)}),
        ("1.7 * exp(-0.2 * t) * sin(2.3 * t + 0.4)", {"t": (0, 10)}),
        ("0.3 * x - 0.11 * x**3 * y + 0.007 * x**5 - y**2 + 1.1 * x * y", {"x": (-3, 3), "y": (-1, 2)}),
    ],
)
def test_constants_inside_functions_are_found(law, columns):
    X, far = table(columns), 3 * table(columns, seed=1)
    model = fit(X, X.eval(law))
    np.testing.assert_allclose(model.predict(far), far.eval(law), rtol=1e-7, atol=1e-9)


def test_a_switch_comes_back_as_a_condition():
    X = table({"a": (-3, 3), "b": (-3, 3)})
    assert fit(X, np.where(X.a > 1, 2 * X.b, X.b**2)).infix() == "Piecewise((2 * b, a > 1), (b**2, True))"


def test_a_noisy_switch_is_found_and_shuffled_targets_show_none():
    X, rng = table({"a": (0, 5), "b": (0, 5)}), np.random.default_rng(0)
    y = np.where(X.a > X.b, 7.3, 1.4 * X.b) + rng.normal(0, 0.2, len(X))
    assert re.fullmatch(
        r"Piecewise\(\(.*, (a > b|b > a)\), \(.*, True\)\)", fit(X, y, evaluations=400_000).infix()
    )
    assert fit(X, rng.permutation(y), evaluations=400_000).size_ == 1


def test_a_line_with_noise_gets_no_condition():
    X = table({"a": (0, 5), "b": (0, 5)})
    model = fit(X, 1.7 * X.a + 4.4 + np.random.default_rng(0).normal(0, 0.5, len(X)), evaluations=400_000)
    assert {label for label, arity in model.model_.programs[0] if arity} == {"+", "*"}


def test_local_searches_keep_to_the_users_functions():
    X = table({"a": (-3, 3), "b": (1, 3)})
    model = fit(X, abs(X.a - 1.3) * X.b, evaluations=200_000, functions=["-", "abs", np.exp, np.cbrt])
    assert {label for nodes in model.front_.nodes for label, arity in nodes if arity} <= {
        *"+-*",
        "abs",
        "exp",
        "cbrt",
    }
    assert model.score(X, abs(X.a - 1.3) * X.b) > 1 - 1e-12


def test_the_users_own_square_may_be_the_only_function_of_one_argument():
    X = table({"a": (-3, 3)})
    model = fit(X, np.cos(X.a), evaluations=70_000, functions=["+", "*", np.square])
    assert model.score(X, np.cos(X.a)) > 0.9


def test_a_classifier_fits_constants_inside_functions():
    X, new = table({"a": (0, 10)}, 400), table({"a": (0, 10)}, 400, seed=1)
    model = fit(X, np.sin(1.7 * X.a + 0.4) > 0, Classifier, 200_000)
    assert model.score(new, np.sin(1.7 * new.a + 0.4) > 0) > 0.95
