"""A model reads a new table as it read the first, and its predictions are its printed formula's values."""

import io
import os
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import popstat
from evolve import InputError
from popstat import Classifier, Hints, Model, Regressor
from popstat.cli import main

pytestmark = pytest.mark.usefixtures("blank_images")

RNG = np.random.default_rng(0)
A, B = RNG.uniform(1, 9, (2, 80)).round(3)
PICKS = RNG.integers(3, size=80)
IS_HELD_OUT = np.random.default_rng(0).random(80).argsort().argsort() % 4 == 3
NAN = np.nan


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fitted(y, hints=None, **columns):
    pd.DataFrame(columns | {"y": y}).to_csv("old.csv", index=False)
    return popstat.fit("old.csv", target="y", evaluations=400_000, hints=hints, out="fitted")


def predicted(text):
    """The saved model's predictions for a file, and its warnings."""
    Path("new.csv").write_text(text)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = popstat.predict("fitted", "new.csv")
    return pytest.approx(found.tolist(), nan_ok=True), [str(warning.message) for warning in caught]


def test_rows_where_the_formula_has_no_value_keep_their_lines(capsys):
    assert str(fitted(np.sqrt(A) / B, a=A, b=B).model.formulas[0]) == "sqrt(a) / b"
    values, said = predicted("a,b\n4,2\n-4,2\n4,0\n4,two\n9,inf\n9,3\n")
    assert values == [1, NAN, NAN, NAN, NAN, 1]
    assert said == [
        "new.csv gets no prediction for 4 of 6 rows: in line 5 and 1 more, 'b' is not a finite number "
        "('two', 'inf'); in line 3 and 1 more, the formula has no finite value"
    ]
    with warnings.catch_warnings(action="always"):
        assert main(["predict", "fitted", "new.csv"]) == 0
    shown = capsys.readouterr()
    assert shown.out == "line,y\n2,1.0\n3,\n4,\n5,\n6,\n7,1.0\n"
    assert shown.err.count("\n") == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,a,b\n#1,1,2\n#2,2,3\nA3,3,5\n", [2, 6, 15]),
        ("a,b\n1,2\n,\n3,5\nNA,NA\n", [2, NAN, 15, NAN]),
        ("id,a,b\nu,1,2\nv,,\n", [2, None]),
        ("a,b\n3,4\n5\n5,6\n1,2,3\n2,2\n", [12, NAN, 30, NAN, 4]),
        ("a,b\n3,4\n5\n", [12, NAN]),
        ("a,b\n1_2,2\n3,4\n", [NAN, 12]),
        ("a,b\n1,1\n2,2\n3,3\n6,6\n", [1, 4, 9, 36]),
        ("name,a,b\nu,1,1\nv,2,2\nw,3,3\nTotal,7,2\n", [1, 4, 9, 14]),
        ("a,b\nlost,lost\n2,2\n3,3\n", [NAN, 4, 9]),
        ("2,3\n4,5\n", [6, 20]),
    ],
)
def test_a_line_out_for_each_row_in(text, expected):
    fitted(A * B, a=A, b=B)
    of_medians = np.median(A[~IS_HELD_OUT]) * np.median(B[~IS_HELD_OUT])
    assert predicted(text)[0] == [of_medians if value is None else value for value in expected]


@pytest.mark.parametrize("classes", [[False, True], [0, 1], [2.5, 10.0], ["01", "02"], ["Aa", "aa"]], ids=str)
@pytest.mark.filterwarnings("ignore:.*(only in case|gets no prediction)")
def test_classes_come_back_as_they_were_given(classes, capsys):
    y = np.where(A < 5, *classes)
    pd.DataFrame({"a": A, "y": y}).to_csv("old.csv", index=False)
    popstat.fit("old.csv", target="y", evaluations=2000, out="fitted")
    for model in popstat.fit({"a": A, "y": y}, target="y", evaluations=2000).model, "fitted":
        assert repr(popstat.predict(model, {"a": [1, 9]}).tolist()) == repr(classes)
    Path("new.csv").write_text("a\n1\nlost\n9\n")
    assert main(["predict", "fitted", "new.csv"]) == 0
    assert capsys.readouterr().out == f"line,y\n2,{classes[0]}\n3,\n4,{classes[1]}\n"


def test_the_classes_plus_one_and_minus_one_are_numbers():
    pd.DataFrame({"a": A, "y": np.where(A < 5, "-1", "+1")}).to_csv("old.csv", index=False)
    model = popstat.fit("old.csv", target="y", evaluations=2000).model
    assert popstat.predict(model, {"a": [1, 9]}).tolist() == [-1, 1]


@pytest.mark.parametrize("codes", [["AA", "Aa", "aa"], ["MWH", "MWh", "mWh"]])
def test_short_codes_that_differ_in_case_are_kept_apart(codes):
    with pytest.warns(UserWarning, match=f"{str(codes)[1:-1]} differ only in case"):
        fitted(A + 10 * PICKS, a=A, g=np.array(codes)[PICKS])
    rows = "".join(f"1,{code}\n" for code in [*codes, codes[1].swapcase()])
    assert predicted(f"a,g\n{rows}")[0] == [1, 11, 21, NAN]


@pytest.mark.parametrize("letter", "TFYN")
def test_a_letter_that_could_mean_yes_or_no_keeps_its_case_among_other_codes(letter):
    codes = [letter, letter.lower(), "X"]
    with pytest.warns(UserWarning, match="differ only in case"):
        said = str(popstat.preview({"g": codes * 3, "y": range(9)}, target="y"))
    assert "3 categories" in said


def test_longer_words_that_differ_in_case_are_merged_and_named():
    table = {"g": ["green", "Green", "green", "blue"] * 2, "s": ["Y", "y", "n", "N"] * 2, "y": range(8)}
    said = str(popstat.preview(table, target="y"))
    assert "2 categories" in said and "'Green' in 'g' is read as 'green'" in said and "y is 1" in said


def test_a_first_column_whose_name_starts_as_a_comment_does_is_found():
    fitted(A / B, **{"# kids": A, "b": B})
    for text in "# kids,b\n6,2\n", "b,# kids\n2,6\n":
        assert predicted(text) == ([3], [])


def test_an_array_without_an_ignored_column_is_told_which_are_wanted():
    model = popstat.fit({"id": PICKS, "a": A, "y": 2 * A}, target="y", ignore="id", evaluations=2000).model
    with pytest.raises(InputError, match="even if they were ignored: 'id', 'a'"):
        popstat.predict(model, A[:, None])


def test_every_far_held_out_row_is_named_unless_its_input_was_blank():
    y, a = A * B + np.random.default_rng(1).normal(0, 0.01, 80), A.copy()
    typos = np.flatnonzero(IS_HELD_OUT)[:5]
    y[typos] *= 10
    others = IS_HELD_OUT & ~np.isin(np.arange(80), typos)
    for rows in others, ~IS_HELD_OUT:
        a[(rows * A).argmax()] = NAN
    result = popstat.fit({"a": a, "b": B, "y": y}, target="y", evaluations=20_000)
    assert sorted(result.outliers.index) == typos.tolist()
    residuals = popstat.predict(result.model, {"a": a, "b": B}) - y
    assert result.test_error_without_outliers == pytest.approx(np.mean(residuals[others] ** 2) ** 0.5)
    assert "do count in the held-out error. Without them it is" in result.summary()


def test_a_reader_that_has_seen_enough_is_no_error(monkeypatch, capsys):
    fitted(2 * A, a=A)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed_pipe:
        monkeypatch.setattr("sys.stdout", closed_pipe)
        assert main(["predict", "fitted", "old.csv"]) == 0
    assert not capsys.readouterr().err


def test_a_category_of_0_and_1_is_no_switch():
    fitted(A + 10 * (PICKS == 1), Hints(categories="g"), a=A, g=1 * (PICKS == 1))
    values, [said] = predicted("a,g\n1,1\n1,0.0\n1,2\n1,\n")
    assert values == [11, 1, NAN, NAN]
    assert "'g' is not '0' or '1' ('2', a blank)" in said


@pytest.mark.parametrize(
    ("text", "cause"), [("q,r\n1,2\n", "none of the inputs 'a', 'b'"), ("1\n2\n", "1 column without names")]
)
def test_a_table_that_suits_no_formula_is_refused_before_the_search(text, cause, monkeypatch):
    Path("new.csv").write_text(text)
    monkeypatch.delattr(Regressor, "fit")
    with pytest.raises(InputError, match=cause):
        popstat.fit({"a": A, "b": B, "y": A * B}, target="y", predict="new.csv", out="fitted")


def test_a_numbered_category_is_known_however_it_is_written():
    fitted(
        A + np.array([0, 10, 30])[PICKS], Hints(categories="g"), a=A, g=np.array(["1", "2", "2.50"])[PICKS]
    )
    values, [said] = predicted("a,g\n1,1.0\n1,02\n1,2.5\n1,4\n")
    assert values == [1, 11, 31, NAN]
    assert "'g' is not a category of the training rows ('4')" in said


@pytest.mark.parametrize(("first", "at_blank"), [("blue", NAN), ("", 1)])
def test_a_new_category_is_named_and_a_blank_is_one_unless_training_had_it(first, at_blank):
    fitted(A + 10 * PICKS, a=A, colour=np.array([first, "red", "green"])[PICKS])
    values, [said] = predicted("a,colour\n1,RED\n1,Green.\n1,purple\n1,\n1,gren\n")
    assert values == [11, 21, NAN, at_blank, NAN]
    assert "'purple'" in said and "'gren'" in said


@pytest.mark.parametrize("words", [("n", "y"), ("off", "On"), ("F", "T"), ("no", "yes"), (False, True)])
def test_one_word_of_a_switch_is_enough(words):
    fitted(A + 10 * (PICKS == 1), a=A, s=np.where(PICKS == 1, words[1], words[0]))
    assert predicted(f"a,s\n1,{words[1]}\n") == ([11], [])
    assert predicted(f"a,s\n1,{words[0]}\n1,1\n1,maybe\n1,2\n")[0] == [1, 11, NAN, NAN]


@pytest.mark.parametrize("law", [A * B**2, 3 * A])
def test_case_counts_where_it_told_columns_apart(law):
    fitted(law, m=A, M=B)
    with pytest.raises(InputError, match="no column 'm'"):
        predicted("M,z\n2,1\n3,7\n")


def test_the_target_does_not_stand_in_for_an_input_of_another_case():
    fitted(3 * A, Y=A)
    with pytest.raises(InputError, match="no column 'Y'"):
        predicted("y,z\n2,1\n3,7\n")


def test_a_number_that_the_fitted_tables_decimal_mark_would_change_is_not_guessed():
    fitted(3 * np.arange(80), Hints(decimal=","), a=np.arange(80))
    for text in "a;b\n1,5;2\n", "a,b\n1.5,1.500\n":
        assert predicted(text) == ([4.5], [])
    with pytest.raises(InputError, match=r"line 2, column 'a'.*give --decimal"):
        predicted("a;b\n1.500;2\n")
    assert popstat.predict("fitted", "new.csv", hints=Hints(decimal=",")).tolist() == pytest.approx([4500])


def test_columns_without_names_go_by_their_places():
    X = np.column_stack([RNG.random(80), A, B, RNG.random(80)])
    model = Regressor(evaluations=20_000, random_state=0).fit(X, A / B).model_
    for found in model, popstat.fit((X, A / B), evaluations=20_000).model:
        for table in X, X.tolist(), pd.DataFrame(X):
            np.testing.assert_allclose(popstat.predict(found, table), A / B)
        with pytest.raises(InputError, match="3 columns without names"):
            popstat.predict(found, X[:, 1:])
    assert popstat.predict(model, pd.DataFrame({"x2": [2], "x1": [6]})).tolist() == [3]


def test_a_file_without_a_header_may_lack_its_target():
    np.savetxt("old.csv", np.column_stack([3 * A, A, B]), delimiter=",")
    popstat.fit("old.csv", target="x1", evaluations=20_000, out="fitted")
    assert predicted("2,7\n4,9\n")[0] == [6, 12]
    assert predicted("0,2,7\n0,4,9\n")[0] == [6, 12]


@pytest.mark.parametrize("flaw", ["pole", "category"])
def test_a_held_out_row_without_a_prediction_counts_as_the_mean(flaw):
    y, row = A / B + 5 * (PICKS == 1), IS_HELD_OUT.argmax()
    b, kinds = B.copy(), np.array(["ash", "elm", "oak"])[PICKS]
    b[row], kinds[row] = (0, kinds[row]) if flaw == "pole" else (B[row], "yew")
    result = fitted(y, a=A, b=b, kind=kinds)
    assert result.unpredicted == 1
    assert result.test_error == pytest.approx(abs(y[row] - y[~IS_HELD_OUT].mean()) / 20**0.5)
    assert result.front.test_error[result.front.chosen].tolist() == [result.test_error]
    assert "In 1 of the held-out rows" in result.summary()
    assert np.flatnonzero(np.isnan(predicted(Path("old.csv").read_text())[0].expected)).tolist() == [row]


@pytest.mark.parametrize("classes", [["low", "high"], [3, 5], [True, False]])
def test_a_row_that_cannot_be_classified_gets_no_class(classes):
    X, new = pd.DataFrame({"a": A}), pd.DataFrame({"a": [1, "lost", 9]})
    model = Classifier(evaluations=10_000, random_state=0).fit(X, np.where(A < 5, *classes))
    with pytest.warns(UserWarning, match="1 of 3 rows"):
        found, chances = model.predict(new), model.predict_proba(new)
        assert model.score(new, [classes[0], *classes]) == pytest.approx(2 / 3)
    assert [found[0], found[2]] == classes
    assert pd.isna(found[1]) and np.isnan(chances[1]).all()


def test_a_regressors_score_counts_such_a_row_as_the_mean():
    model = Regressor(evaluations=20_000, random_state=0).fit(np.column_stack([A, B]), A / B)
    with pytest.warns(UserWarning, match="no finite value"):
        assert model.score([[4, 2], [1, 0]], [2, 0]) == pytest.approx(1 - np.mean(A / B) ** 2 / 2)


@pytest.mark.parametrize("kind", [Regressor, Classifier])
def test_a_failed_fit_leaves_no_model(kind):
    X = np.column_stack([A, B])
    for model in kind(), kind(evaluations=1000).fit(X, PICKS):
        with pytest.raises(InputError):
            model.set_params(seconds=0).fit(X[:, :1], PICKS)
        with pytest.raises(NotFittedError):
            model.predict(X[:, :1])


@pytest.mark.filterwarnings("ignore:.*gets no prediction")
@pytest.mark.parametrize("seed", range(6))
def test_any_rows_in_any_order_get_the_same_through_every_interface(seed, capsys):
    rng = np.random.default_rng(seed)
    kinds = {
        "a": [*A[:20], -4, 0, None, "lost"],
        "b (kg)": [*B[:20], -1, 0, None],
        "tree": ["ash", "Elm", "oak", "yew", None],
        "wet": ["on", "off", None, "damp"],
    }
    old = pd.DataFrame({"a": A, "b (kg)": B, "tree": np.take(kinds["tree"], PICKS)})
    old["wet"] = rng.choice(["on", "off"], 80)
    y = np.sqrt(A) / B + (seed % 3 == PICKS) + 2 * (old.wet == "on") + rng.normal(0, 0.01, 80)
    y = np.take(["low", "fair", "high"], np.digitize(y, [1, 2.5])) if seed % 2 else y
    new = pd.DataFrame({name: rng.choice(np.array(cells, object), 40) for name, cells in kinds.items()})
    new.to_csv("new.csv", index=False)
    options = {"evaluations": 15_000, "predict": "new.csv", "out": "fitted"}
    model = popstat.fit(old.assign(y=y), target="y", seed=seed, **options).model
    whole = popstat.predict(model, new)
    assert 0 < whole.isna().sum() < 40

    def check(found, expected):
        pd.testing.assert_series_equal(
            pd.Series(list(found)), pd.Series(list(expected)), check_dtype=False, rtol=1e-12
        )

    check(pd.read_csv("fitted/predictions.csv").y, whole)
    numbers = ["a", "b (kg)"]
    estimator = (Classifier if seed % 2 else Regressor)(evaluations=5000, random_state=seed).fit(
        old[numbers], y
    )
    estimator.model_.save("own.json")
    own = pd.Series(estimator.predict(new[numbers]))
    for size in 1, 2, 7, 40:
        rows = new.iloc[rng.permutation(40)[:size]]
        rows[rng.permutation(new.columns)].to_csv("some.csv", index=False)
        assert main(["predict", "fitted", "some.csv"]) == 0
        printed = pd.read_csv(io.StringIO(capsys.readouterr().out)).y
        for found in printed, popstat.predict(model, "some.csv"), popstat.predict(Model.load("fitted"), rows):
            check(found, whole[rows.index])
        check(pickle.loads(pickle.dumps(estimator)).predict(rows[numbers]), own[rows.index])
        for table in "some.csv", rows, rows[numbers].to_numpy():
            check(popstat.predict("own.json", table), own[rows.index])


def test_long_numbers_that_are_one_float_are_two_classes():
    classes = [2**53, 2**53 + 1]
    pd.DataFrame({"a": A, "y": np.where(A < 5, *classes)}).to_csv("old.csv", index=False)
    model = popstat.fit("old.csv", target="y", evaluations=2000).model
    assert popstat.predict(model, {"a": [1, 9]}).tolist() == classes


def test_labels_that_are_one_number_are_one_class_with_a_warning():
    labels = np.select([A < 3, A < 5], ["1.1", "1.10"], "1.2")
    pd.DataFrame({"a": A, "y": labels}).to_csv("old.csv", index=False)
    with pytest.warns(UserWarning, match="are the same number, and so one class"):
        assert popstat.fit("old.csv", target="y", evaluations=2000).model.classes == [1.1, 1.2]
