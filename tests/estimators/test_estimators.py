import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import popstat
from evolve import InputError
from popstat import Classifier, Model, Regressor

a, b, c = sympy.symbols("a b c")


def frame(rows=200, low=1.0, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(low, 4, (rows, 3)), columns=list("abc"))


def fit(X, y, kind=Regressor, evaluations=300_000, **options):
    return kind(evaluations=evaluations, random_state=0, **options).fit(X, y)


def evaluated(expression, X):
    return sympy.lambdify(list(X), expression)(*X.to_numpy().T) + np.zeros(len(X))


@pytest.mark.parametrize(
    ("law", "low"),
    [
        (a * b / (a + b), 1),
        (a * (b - c) ** 2 / 2, -4),
        (2.5 * a**1.5 * sympy.exp(-0.3 * b), 1),
        (a + 273.15, -4),
    ],
    ids=str,
)
def test_a_law_is_recovered_and_holds_far_from_its_rows(law, low):
    X, far = frame(low=low), 10 * frame(low=low, seed=1)
    model = fit(X, evaluated(law, X), evaluations=2_000_000)
    np.testing.assert_allclose(model.predict(far), evaluated(law, far), rtol=1e-8)
    np.testing.assert_allclose(evaluated(model.sympy(), X), model.predict(X), rtol=1e-9)
    assert model.sympy().free_symbols == law.free_symbols
    assert model.size_ <= 15


def test_noise_leaves_the_formula_small():
    X = frame()
    model = fit(X, 3 * X.a * X.b**2 * np.random.default_rng(1).normal(1, 0.02, len(X)), evaluations=100_000)
    assert float(model.sympy() / (a * b**2)) == pytest.approx(3, rel=0.01)
    assert model.front_.chosen.sum() == 1
    assert model.front_["size"].is_monotonic_increasing


@pytest.mark.parametrize("draw", ["standard_normal", "standard_exponential", "standard_cauchy"])
def test_pure_noise_gives_a_constant(draw):
    assert fit(frame(80), getattr(np.random.default_rng(2), draw)(80), evaluations=60_000).size_ == 1


def test_the_same_seed_and_evaluations_give_the_same_formula_within_the_budget():
    X = frame()
    y = np.sin(X.a * X.b) + np.random.default_rng(1).normal(0, 0.1, len(X))
    first, second = (fit(X, y, evaluations=40_000) for _ in range(2))
    assert first.front_.program.tolist() == second.front_.program.tolist()
    assert 30_000 < first.evaluations_ <= 40_000


@pytest.mark.parametrize(("size", "offset"), [(1e-200, 0), (1e24, 0), (1e200, 0), (1, 1e9)])
def test_any_scale_works(size, offset):
    X = frame()
    y = size * X.a * X.b + offset
    model = fit(X.assign(a=X.a * size + offset, c=7.0), y, evaluations=150_000)
    assert abs(model.predict(X.assign(a=X.a * size + offset, c=7.0)) - y).max() < 1e-5 * size


@pytest.mark.parametrize("value", [0.0, 0.1, -3e40])
def test_a_constant_target_is_that_constant(value):
    assert fit(frame(), np.full(200, value)).predict(frame(3)).tolist() == [value] * 3


def test_a_blank_takes_the_training_median_and_other_columns_are_named():
    X = frame()
    model = pickle.loads(pickle.dumps(fit(X, X.a * X.b)))
    assert model.predict(pd.DataFrame({"a": [np.nan], "b": [2], "c": [1]})) == pytest.approx(2 * X.a.median())
    with pytest.raises(ValueError, match=r"(?s)unseen.*- z.*missing.*- b"):
        model.predict(X.rename(columns={"b": "z"}))


def test_a_formula_keeps_to_its_functions_and_size():
    X = frame()
    model = fit(X, X.a**2.3 / X.b + np.sin(X.c), evaluations=30_000, functions="-,/", max_size=11)
    assert {label for nodes in model.front_.nodes for label, arity in nodes if arity} <= set("+-*%")
    assert 1 < model.front_["size"].max() <= 11


def bump(x):
    return x / (1 + x**4)


def test_huge_targets_bring_in_no_other_function():
    X = frame()
    y = 1e40 * (1.3 * X.a - 2.7 * X.b + 0.6)
    model = fit(X, y, evaluations=5000, functions="+,*")
    assert {label for nodes in model.front_.nodes for label, arity in nodes if arity} == {"+", "*"}
    assert model.predict(X) == pytest.approx(y)


def test_a_users_function_is_searched_with_but_never_named_in_a_file(tmp_path):
    X = frame(60)
    model = fit(X, 2 * bump(X.a) + 1, evaluations=20_000, functions=["+", bump])
    assert model.infix() == "2 * bump(a) + 1"
    with pytest.raises(InputError, match="'bump' cannot be saved"):
        model.model_.save(tmp_path / "model.json")


def test_a_profile_finds_a_law_that_the_same_budget_misses_without_it(tmp_path):
    known = "(sin (* (+ x y) (exp z)))"
    (tmp_path / "known.txt").write_text(f"{known}\n(* x {known})\n(+ y {known})\n(- {known} z)\n")
    X, law = frame(), sympy.sin((a + b) * sympy.exp(c))
    guided = fit(X, evaluated(law, X), evaluations=150_000, profile=popstat.learn(tmp_path / "known.txt"))
    assert guided.sympy() == law
    assert fit(X, evaluated(law, X), evaluations=150_000).score(X, evaluated(law, X)) < 0.5


def test_a_curved_boundary_is_classified_with_its_chances():
    X, new = frame(300, low=-4), frame(300, low=-4, seed=1)
    model = fit(X, np.where(X.a * X.b > 1, "yes", "no"), Classifier, 60_000)
    assert model.score(new, np.where(new.a * new.b > 1, "yes", "no")) > 0.97
    np.testing.assert_allclose(
        model.predict_proba(new)[:, 1], evaluated(1 / (1 + sympy.exp(-model.sympy())), new)
    )


def test_coin_flips_give_a_constant():
    assert fit(frame(60), np.random.default_rng(3).integers(2, size=60), Classifier, 40_000).size_ == 1


def test_a_damaged_model_is_refused(tmp_path):
    X = frame()
    text = fit(X, X.a * X.b).model_.to_json()
    for damaged in (
        text[:-9],
        text.replace('["*", 2]', '["*", 3]'),
        text.replace('"*"', '"load"').replace('"numpy": []', '"numpy": ["load"]'),
    ):
        (tmp_path / "model.json").write_text(damaged)
        with pytest.raises(InputError, match="is not a model"):
            Model.load(tmp_path)


@pytest.mark.parametrize("kind", [Regressor, Classifier])
def test_scikit_learns_own_checks(kind):
    unlike = {
        "check_sample_weight_equivalence_on_dense_data": "repeated rows are more evidence, and weights are not"
    }
    estimator = kind(evaluations=1000, functions="+,*", random_state=0)
    check_estimator(estimator, on_skip=None, expected_failed_checks=unlike)


def test_in_a_pipeline_under_cross_validation():
    X = frame(60)
    pipeline = make_pipeline(StandardScaler(), Regressor(seconds=1, random_state=0))
    assert cross_val_score(pipeline, X, 2 * X.a - X.c, cv=2) == pytest.approx([1, 1])
