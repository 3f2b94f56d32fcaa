import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from evolve import Formula
from evolve.problems.meter import Meter
from evolve.programs.parsing import parse
from popstat import Classifier, Regressor
from popstat.estimators.intervals import ConstantIntervals
from popstat.estimators.noises import GaussianNoise
from popstat.estimators.rows import InputRows
from popstat.estimators.selection import refitted
from popstat.estimators.sentences import constant_lines

X0, X1 = np.random.default_rng(0).uniform(1, 5, (2, 100))
NOISE = np.random.default_rng(1).normal(size=100)


def intervals(program, y, x=X0):
    """Of a program whose constants are fitted to y: the table, and the formula as it is printed."""
    rows, noise = InputRows({0: x, 1: X1}, {}, Meter()), GaussianNoise(y, relative=False)
    formula = Formula.of(refitted(list(parse([program]).nodes(0)), rows, noise)[0], rows.inputs)
    found = ConstantIntervals(formula, lambda each: each.values(rows.inputs, len(y)), noise)
    table = found.table()
    printed, table["printed"] = found.printed(table)
    return table, printed


def fitted(x, y, kind=Regressor):
    return kind(evaluations=5000, functions="+,-,*", random_state=0).fit(pd.DataFrame({"a": x}), y)


def test_a_lines_intervals_are_the_textbooks_or_a_little_wider():
    y = 2.7 * X0 + 1.3 + 0.1 * NOISE
    table, printed = intervals("(+ (* 2.5 x0) 1.5)", y)
    line = stats.linregress(X0, y)
    np.testing.assert_allclose((table.low + table.high) / 2, [line.slope, line.intercept])
    ratios = (table.high - table.value) / stats.t.ppf(0.975, 98) / [line.stderr, line.intercept_stderr]
    assert ratios.between(0.9999, 1.1).all()
    assert str(printed) == "{} * x0 + {}".format(*table.printed)
    assert len(table.printed[0]) <= 5


def test_constants_inside_a_function_are_covered_as_often_as_is_said():
    covers = []
    for noise in np.random.default_rng(2).normal(0, 0.1, (150, 100)):
        table = intervals("(* 7.3 (exp (* -0.6 x0)))", 7.3 * np.exp(-0.6 * X0) + noise)[0]
        covers.append((table.low <= [7.3, -0.6]) & (table.high >= [7.3, -0.6]))
    assert 0.91 < np.mean(covers) < 0.99


def test_a_rounded_factor_gets_an_interval_and_a_square_does_not():
    table = intervals("(* 2 (square x0))", 2.02 * X0**2 + 0.1 * NOISE)[0]
    assert table[["value", "kind"]].to_numpy().tolist() == [[2, "rounded"]]
    assert table.low[0] <= 2 < 2.02 < table.high[0] < 2.03


def test_constants_that_only_matter_together_get_no_interval():
    table = intervals("(+ (* 1.5 (exp (+ x0 0.3))) 1.2)", 2.1 * np.exp(X0) + 1.2 + 0.1 * NOISE)[0]
    assert np.isinf(table.high - table.low).tolist() == [True, True, False]
    assert "do not determine it" in constant_lines(table)[2]


@pytest.mark.parametrize("threshold", [2.3, 2.0, float(X0[0])])
def test_a_threshold_lies_anywhere_between_its_rows_and_further_under_noise(threshold):
    program, y = f"(if (- x0 {threshold}) 5.5 1.5)", np.where(threshold < X0, 5.5, 1.5)
    exact, noisy = (intervals(program, y + size * NOISE)[0].iloc[0] for size in (0, 4))
    assert exact.kind == "threshold"
    gap = X0[threshold >= X0].max(), X0[threshold < X0].min()
    assert (exact.low, exact.high) == pytest.approx(gap, abs=1e-4)
    assert noisy.high - noisy.low > exact.high - exact.low


def test_two_constants_of_one_condition_get_no_interval():
    y = np.where(1.3 * X0 > 3.7, 5.5, 1.5)
    table = intervals("(if (- (* 1.3 x0) 3.7) 5.5 1.5)", y)[0]
    assert np.isinf(table.high - table.low).tolist() == [True, True, False, False]


def test_constants_that_cancel_keep_the_digits_that_the_formula_needs():
    y = 2.7 * X0 + 1.3 + 0.1 * NOISE
    printed = intervals("(- (* 2.7 x0) 2698.7)", y, x=X0 + 1000)[1]
    assert np.sqrt(np.mean((printed.values({"x0": X0 + 1000}, 100) - y) ** 2)) < 0.1


@pytest.mark.parametrize(
    ("size", "x_origin", "y_origin"), [(1e-9, 0, 0), (1e-60, 0, 0), (1, 1e9, 0), (1, 0, 1e9)]
)
def test_intervals_are_in_the_users_units(size, x_origin, y_origin):
    y = 2.7 * X0 + 1.3 + 0.1 * NOISE
    model = fitted(X0 + x_origin, size * y + y_origin)
    slope = model.constants_.iloc[0]
    assert slope.printed in model.front_.formula[model.front_.chosen].item()
    width = (slope.high - slope.low) / slope.value
    assert width == pytest.approx(4 * stats.linregress(X0, y).stderr / 2.7, rel=0.15)
    assert "exact" not in set(model.constants_.kind)


def test_only_the_printing_is_rounded():
    model = fitted(X0, 2.7 * X0 + 1.3 + 0.1 * NOISE)
    for row in model.constants_.itertuples():
        assert repr(row.value) in model.infix()
        assert f"{row.value:.5}" not in model.latex()
        assert row.printed in model.latex()


def test_an_exact_formula_has_exact_constants():
    table = fitted(X0, 1.8 * X0 + 32).constants_
    np.testing.assert_allclose(table[["value", "low", "high"]], [[1.8] * 3, [32] * 3], rtol=1e-9)
    assert constant_lines(table) == []
    assert list(fitted(X0, X0**2).constants_) == list(table)


def test_log_odds_have_intervals_unless_the_classes_are_separate():
    x, draws = np.random.default_rng(3).random((2, 1000))
    table = fitted(x, draws < expit(13 * x - 7.4), Classifier).constants_
    assert ((table.low < [13, 7.4]) & (table.high > [13, 7.4]) & (table.high < 1.3 * table.value)).all()
    assert np.isinf(fitted(np.sign(x - 0.5) + x, x > 0.5, Classifier).constants_.high).all()


@pytest.mark.parametrize(
    ("program", "text"), [("(* 1.0074 x0)", "1.01 * x0"), ("(* -0.9996 x0)", "-0.9996 * x0")]
)
def test_no_factor_on_the_front_is_rounded_to_one(program, text):
    inputs, noise = {"x0": X0}, GaussianNoise(100 * NOISE, relative=False)
    formula = Formula.of(parse([program]).nodes(0), inputs)
    found = ConstantIntervals(formula, lambda each: each.values(inputs, 100), noise)
    assert str(found.shortened(formula)) == text


def test_a_users_function_may_hold_a_constant():
    def gain(u):
        return 2 * u

    inputs, own = {"x0": X0}, {"gain": gain}
    formula = Formula.of(parse(["(* (gain 1.5001) x0)"]).nodes(0), inputs, own)
    noise = GaussianNoise(3 * X0 + NOISE / 10, relative=False)
    table = ConstantIntervals(formula, lambda each: each.values(inputs, 100, own), noise, (), own).table()
    assert 1.49 < table.low.item() < 1.5 < table.high.item() < 1.51
