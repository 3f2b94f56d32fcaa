"""Small laws, wrong rows, wide targets and formulas that would fail on new rows."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
import pytest
import sympy
from threadpoolctl import threadpool_info, threadpool_limits
from trees import population, random_tree

import popstat
from evolve import Language
from evolve.problems.meter import Meter
from evolve.programs.interpreter import Interpreter
from evolve.programs.parsing import parse
from popstat import Regressor
from popstat.estimators.enumeration import all_programs
from popstat.estimators.noises import likeliest, outliers_among, regression_noises
from popstat.estimators.rows import InputRows
from popstat.estimators.stability import StabilityCheck

a, b, c = sympy.symbols("a b c")
FUNCTIONS = dict.fromkeys("+-*%", 2) | dict.fromkeys(
    ["square", "sqrt", "exp", "log", "sin", "cos", "tanh"], 1
)


def frame(rows=200, low=1.0, high=4.0, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(low, high, (rows, 3)), columns=list("abc"))


def fit(X, y, evaluations=100_000):
    return Regressor(evaluations=evaluations, random_state=0).fit(X, y)


@pytest.mark.parametrize("low", [-4, 1])
def test_a_target_that_equals_an_input_is_that_input(low):
    X = frame(low=low)
    assert fit(X, X.b).infix() == "b"
    assert fit(X, X.b + np.random.default_rng(1).normal(0, 0.05, len(X)), 20_000).infix() == "b"


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_a_random_small_formula_is_fitted_exactly(size):
    language, rng = Language.of(FUNCTIONS, [*"abc"], (-3, 3)), random.Random(size)
    programs = population([random_tree(language, 4, rng) for _ in range(3000)], language)
    programs = programs.take(np.flatnonzero(programs.sizes == size)[:6])
    assert len(programs) == 6
    for k in range(len(programs)):
        X = frame(60, low=rng.choice([-2, 0.5]), high=2, seed=k)
        y = Interpreter(language, dict(X.items()))(programs)[k]
        np.testing.assert_allclose(fit(X, y, 1_000_000).predict(X), y, rtol=1e-8, atol=1e-10)


def test_enumeration_gives_every_program_once():
    language = Language.of({"sin": 1, "+": 2, "if": 3}, ["x", "y"])

    def is_a_program(symbols):
        owed = 1 + np.cumsum(language.arities[list(symbols)] - 1)
        return owed[-1] == 0 and owed[:-1].all()

    for size, programs in enumerate(all_programs(language, 5, 1000), 1):
        found = sorted(map(tuple, programs.symbols.reshape(-1, size).tolist()))
        assert found == list(filter(is_a_program, product(range(len(language)), repeat=size)))
    assert size == 5
    assert len(list(all_programs(language, 5, 10))) == 3


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("wrong", [9999, -1e300, 0, 1e-30, 30])
def test_a_wrong_target_is_left_out_and_named(wrong, noise):
    X = frame(low=2)
    y = X.a * X.b + np.random.default_rng(1).normal(0, noise, len(X))
    y[17] = wrong
    model = fit(X, y, 40_000)
    assert model.sympy() == a * b
    assert np.flatnonzero(model.outliers_).tolist() == [17]
    assert model.front_.error[model.front_.chosen].item() <= 1.2 * noise + 1e-12


def test_explaining_a_wrong_row_exactly_saves_no_more_than_an_outliers_price():
    law = frame().prod(axis=1).to_numpy()
    targets = np.append(-law[0], law[1:])
    with_outlier, with_spike = (likeliest(regression_noises(targets), each)[0] for each in (law, targets))
    assert with_outlier - with_spike == pytest.approx(np.log(200) + 15, abs=1)


def test_a_wrong_input_is_left_out_too():
    X = frame()
    y = X.a * X.b + np.random.default_rng(1).normal(0, 0.05, len(X))
    X.loc[17, "a"] = 9999
    model = fit(X, y, 40_000)
    assert (model.sympy(), np.flatnonzero(model.outliers_).tolist()) == (a * b, [17])


@pytest.mark.parametrize("kind", ["gaussian", "shuffled", "steep", "rare category", "threshold", "offset"])
def test_no_outlier_is_named_where_there_is_none(kind):
    X, rng = frame(), np.random.default_rng(1)
    X["c"] = 1.0 * (X.index < 4)
    y = {
        "gaussian": X.a * X.b + rng.normal(0, 0.1, len(X)),
        "shuffled": rng.permutation(X.a + X.b),
        "steep": np.exp(X.a * X.b),
        "rare category": X.a + 1000 * X.c + rng.normal(0, 0.05, len(X)),
        "threshold": X.b + 1000 * (X.a - X.a.quantile(0.98)).clip(0) + rng.normal(0, 0.05, len(X)),
        "offset": 1e9 + X.a,
    }[kind]
    assert not fit(X, y).outliers_.any()


@pytest.mark.parametrize(("rows", "rare", "noise"), [(200, 2, 0.05), (200, 3, 0), (20_000, 20, 0.05)])
def test_a_rare_category_is_explained(rows, rare, noise):
    X = frame(rows).assign(c=lambda X: 1.0 * (X.index < rare))
    model = fit(X, X.a + 50 * X.c + np.random.default_rng(1).normal(0, noise, rows), 20_000)
    assert model.predict(pd.DataFrame({"a": [1], "b": [1], "c": [1]})) == pytest.approx(51, rel=0.01)


def test_a_noisy_power_of_a_long_tailed_input_is_still_found():
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"a": rng.lognormal(0, 1, 100)})
    assert fit(X, X.a**3 * rng.normal(1, 0.2, 100)).sympy() == a**3


def test_outliers_agree_with_trying_every_number_of_them():
    rng = np.random.default_rng(0)
    counts = set()
    for _ in range(300):
        residuals = rng.standard_t(rng.uniform(0.5, 4), 100)
        order = np.argsort(-abs(residuals))
        lengths = [50 * np.log(np.sum(residuals[order[k:]] ** 2)) + k * (np.log(100) + 15) for k in range(4)]
        sizes = abs(residuals[order])
        lengths = [lengths[k] if not k or sizes[k - 1] > 3 * sizes[k] else np.inf for k in range(4)]
        found = np.flatnonzero(outliers_among(residuals, np.ones(100)))
        assert set(found) == set(order[: np.argmin(lengths)])
        counts.add(len(found))
    assert counts == {0, 1, 2, 3}


def test_fit_names_wrong_rows_by_their_lines_also_if_held_out(tmp_path):
    table = frame().assign(y=lambda X: X.a * X.b)
    table.loc[[10, 11, 12, 13], "y"] = 9999, 500, 400, 300
    table.to_csv(tmp_path / "typos.csv", index=False)
    result = popstat.fit(tmp_path / "typos.csv", target="y", evaluations=20_000, seed=1, out=tmp_path / "out")
    assert result.outliers.index.tolist() == [12, 13, 14, 15]
    assert set(result.outliers.held_out) == {True, False}
    assert "y = a * b" in result.summary() and "y is 9999" in result.summary()
    assert pd.read_csv(tmp_path / "out" / "outliers.csv").line.tolist() == [12, 13, 14, 15]


@pytest.mark.parametrize("scale", [1, 1e-60])
def test_a_target_of_a_hundred_decades(scale):
    X = frame(100, low=0.1, high=15)
    model = fit(X, scale * X.a * np.exp(X.b * X.c), 1_000_000)
    assert float(model.sympy() / (a * sympy.exp(b * c))) == pytest.approx(scale, rel=1e-9)
    assert model.size_ == (6 if scale == 1 else 8)


def test_a_large_offset_is_one_constant():
    X = frame()
    assert fit(X, X.a + 1.7e9, 10_000).size_ == 3


def stability(*columns):
    rows = InputRows(dict(enumerate(columns)), {}, Meter())
    with np.errstate(all="ignore"):
        return rows, StabilityCheck(rows, np.random.default_rng(0))


def tree(text):
    return list(parse([text]).nodes(0))


@pytest.mark.parametrize(
    ("text", "is_noise"),
    [("(% 1 (sin (exp x0)))", True), ("(cos (* 1e9 x0))", True), ("(sin x0)", False), ("(exp x0)", False)],
)
def test_rounding_noise_is_told_from_a_steep_function(text, is_noise):
    rows, judge = stability(np.tile([245.0, 269.5, 294, 318.5], 20))
    assert judge.is_rounding_noise(tree(text), rows.outputs(tree(text))[0]) == is_noise


@pytest.mark.parametrize(
    ("text", "long_tail", "is_penalised"),
    [
        ("(+ x0 (% 0.002 (- x0 1.2345)))", False, True),
        ("(square x0)", False, False),
        ("(square x0)", True, True),
        ("x0", True, False),
    ],
)
def test_a_narrow_pole_and_growth_in_a_long_tail_are_penalised(text, long_tail, is_penalised):
    rng = np.random.default_rng(0)
    rows, judge = stability(rng.lognormal(0, 1.5, 100) if long_tail else np.linspace(1, 4, 100))
    targets = rows.outputs(tree(text))[0]
    assert (judge.penalty(tree(text), targets, gain=1) > 0) == is_penalised


def test_fits_in_threads_give_what_they_give_alone_and_restore_the_users_blas():
    X = frame()
    y = np.sin(X.a * X.b) + np.random.default_rng(1).normal(0, 0.1, len(X))
    with threadpool_limits(2, user_api="blas"):
        before = threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda budget: fit(X, y, budget).infix(), [5000, 20_000, 20_000, 10_000]))
        assert threadpool_info() == before
    assert found[1] == found[2] == fit(X, y, 20_000).infix()
