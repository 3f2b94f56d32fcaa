from functools import partial

import numpy as np
import pandas as pd
import pytest

import popstat
from evolve import InputError
from evolve.problems.meter import Meter
from popstat import Classifier, Regressor
from popstat.cli import main
from popstat.estimators.noises import BernoulliNoise, GaussianNoise
from popstat.estimators.rows import InputRows
from popstat.estimators.selection import refitted

ROWS = 80


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    a, bar = rng.uniform(1, 9, ROWS), 10 ** rng.uniform(-2, 0, ROWS)
    return pd.DataFrame({"a": a, "bar": bar, "y": 2.7 * a + 1.3 + bar * rng.normal(size=ROWS)})


def fitted(X, y, weights, kind=Regressor):
    return kind(evaluations=5000, functions="+,*", random_state=0).fit(X, y, sample_weight=weights)


def fit(table, **options):
    return popstat.fit(table, target="y", evaluations=5000, functions="+,*", **options)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
@pytest.mark.parametrize("heaviest", [1, 1e8])
def test_the_constants_are_those_of_weighted_least_squares(table, scale, heaviest):
    weights = table.bar.to_numpy() ** -2
    weights[0] *= heaviest
    table.loc[0, "y"] = 2.7 * table.a[0] + 1.3
    model = fitted(table[["a"]], table.y, scale * weights)
    line = np.polyfit(table.a, table.y, 1, w=weights**0.5)
    np.testing.assert_allclose(model.constants_.value, line, rtol=1e-5)
    error = np.average((np.polyval(line, table.a) - table.y) ** 2, weights=weights) ** 0.5
    assert model.front_.error[model.front_.chosen].item() == pytest.approx(error, rel=1e-3)


def test_whole_weights_give_the_constants_of_repeated_rows(table):
    counts = 1 + np.arange(ROWS) % 3
    labels = table.a + np.random.default_rng(1).logistic(0, 0.7, ROWS) > 6.5
    line, a = [("+", 2), ("*", 2), ("1.1", 0), ("x0", 0), ("-6.1", 0)], table.a.to_numpy()
    for noise, y in (BernoulliNoise, 1.0 * labels), (partial(GaussianNoise, relative=True), table.y):
        rows, copies = (InputRows({0: x}, {}, Meter()) for x in (a, a.repeat(counts)))
        weighted, repeated = line, line
        for _ in range(8):
            weighted, _, own = refitted(weighted, rows, noise(y.to_numpy(), weights=counts / counts.mean()))
            repeated, _, other = refitted(repeated, copies, noise(y.to_numpy().repeat(counts)))
        np.testing.assert_allclose(own.values, other.values, rtol=1e-3)
    assert fitted(np.zeros((8, 1)), [0, 4.0] * 4, [3, 1] * 4).predict([[0]]) == pytest.approx(1)
    assert fitted(np.zeros((8, 1)), [0, 1] * 4, [3, 1] * 4, Classifier).predict_proba([[0]])[
        0, 1
    ] == pytest.approx(0.25, abs=1e-4)


def test_an_estimator_leaves_out_a_row_of_weight_zero(table):
    table.loc[3, "a"], table.loc[20, "y"] = np.nan, 9999
    weights = np.where(table.index % 7, 1.0, 0)
    table.loc[weights == 0, ["a", "y"]] = 1e50
    kept = table[weights > 0]
    model, without = fitted(table[["a"]], table.y, weights), fitted(kept[["a"]], kept.y, None)
    assert model.model_ == without.model_
    assert model.constants_.equals(without.constants_)
    assert list(table.index[model.outliers_]) == list(kept.index[without.outliers_])
    assert model.outliers_[20]


def test_a_class_may_weigh_next_to_nothing():
    X = np.arange(20.0)[:, None]
    y = X[:, 0] > 4
    model = Classifier(evaluations=60_000, random_state=0).fit(X, y, sample_weight=np.where(y, 1, 1e-30))
    assert np.isfinite(model.decision_function(X)).all() and model.predict(X[y]).all()


def test_a_class_of_weight_zero_is_no_class():
    assert fitted(np.zeros((6, 1)), list("abcabc"), [1, 1, 0] * 2, Classifier).classes_.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, -1, 1], r"\[1\] is negative"),
        ([1, 1, None], r"\[2\] is missing"),
        (pd.array([1, None, 1], "Int64"), r"\[1\] is missing"),
        ([np.inf, 1, 1], r"\[0\] is infinite"),
        ([0, 0, 0], " is zero for every row"),
        ([1, 1], " must be a number for each of 3 rows"),
        (["a", 1, 1], " must be a number"),
        (2, " must be a number"),
    ],
)
@pytest.mark.parametrize("kind", [Regressor, Classifier])
def test_bad_weights_are_refused_by_name(kind, weights, cause):
    with pytest.raises(InputError, match=f"sample_weight{cause}"):
        fitted(np.eye(3), [0, 1, 1], weights, kind)


def test_weights_in_the_place_of_progress_are_refused():
    with pytest.raises(InputError, match="sample_weight="):
        Regressor().fit(np.eye(3), [0, 1, 2], np.ones(3))


def test_error_bars_weigh_the_errors_and_give_a_chi_square(table):
    result = fit(table, error_bars="Bar")
    is_held_out = np.random.default_rng(0).random(ROWS).argsort().argsort() % 4 == 3
    squares, weights = (popstat.predict(result.model, table) - table.y) ** 2, table.bar**-2
    mean = np.average(table.y[~is_held_out], weights=weights[~is_held_out])
    for error, own in (result.test_error, squares), (result.baseline, (table.y - mean) ** 2):
        assert error**2 == pytest.approx(np.average(own[is_held_out], weights=weights[is_held_out]))
    assert result.reduced_chi_square == pytest.approx((squares * weights)[~is_held_out].sum() / 58)
    assert "weighted RMSE" in result.summary()
    assert "reduced chi-square" in result.summary()
    assert fit(table.assign(bar=weights), weights="bar").test_error == pytest.approx(result.test_error)


def test_the_column_of_weights_is_no_input(table):
    assert "bar" not in fit(table.assign(y=table.bar), weights="bar").model.fills


def test_a_table_leaves_out_a_row_of_weight_zero(table):
    table = table.assign(bar=np.where(table.index % 7, table.bar**-2, 0)).astype(object)
    table.loc[table.bar == 0, ["a", "y"]] = "broken", None
    table.loc[20, "y"] = 9999
    result, without = fit(table, weights="bar"), fit(table[table.bar > 0], weights="bar")
    assert result.summary() == without.summary()
    assert result.model == without.model
    assert result.outliers.index.tolist() == [20]


def test_the_commonest_class_is_the_heaviest(table):
    result = fit(table.assign(y=["p", "q", "q", "q"] * 20, bar=[9, 1, 1, 1] * 20), weights="bar")
    assert result.baseline == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("option", "cell", "cause"),
    [
        ("--weights", "-1", "the weight is negative"),
        ("--weights", "", "the weight is blank"),
        ("--weights", "inf", "the weight is infinite"),
        ("--weights", "high", "'high' is not a number"),
        ("--error-bars", "0", "the error bar is zero"),
        ("--error-bars", "-1", "the error bar is negative"),
        ("--error-bars", "", "the error bar is blank"),
    ],
)
def test_a_bad_cell_is_refused_by_its_line(table, option, cell, cause, tmp_path, capsys):
    table.assign(bar=np.where(table.index == 5, cell, "1")).to_csv(path := tmp_path / "t.csv", index=False)
    for last in "--dry-run", f"--out={tmp_path / 'fit'}":
        assert main(["fit", str(path), "--target", "y", option, "bar", last]) == 2
        assert f"line 7, column 'bar': {cause}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"bar": 0}, {"weights": "bar"}, "column 'bar': all the weights are zero"),
        ({"bar": np.arange(ROWS) < 3}, {"weights": "bar"}, "3 rows with a weight above zero"),
        ({}, {"weights": "bar", "error_bars": "bar"}, "not both"),
        ({}, {"weights": "y"}, "is the target"),
        ({}, {"weights": "w"}, "no column 'w'"),
        ({}, {"weights": np.ones(ROWS)}, "name of a column"),
        ({"y": ["p", "q"] * 40}, {"error_bars": "bar"}, "classes, which have no error bars"),
    ],
)
def test_a_bad_column_is_refused(table, columns, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(table.assign(**columns), **options)


@pytest.mark.parametrize("option", ["error_bars", "weights", "ignore"])
def test_a_column_with_another_use_is_not_offered_as_the_target(option):
    table = pd.DataFrame({"a": [1.0, 2.0], "Err": 0.1, "y": [2.0, 4.0]})
    with pytest.raises(InputError, match=r"\(--target\) from 'a', 'y'$"):
        popstat.fit(table, **{option: "err"})
