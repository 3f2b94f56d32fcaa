"""Models as files: those of format 1, which must never be made again, and those that were edited by hand."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import popstat
from evolve import Formula, InputError
from popstat import Model
from popstat.cli import main

FORMAT_1 = Path(__file__).parents[1] / "fixtures/model1"
NEW = FORMAT_1 / "new.csv"


def test_format_1_predicts_what_it_did(tmp_path):
    Model.load(FORMAT_1 / "fit").save(tmp_path / "again.json")
    for path in FORMAT_1 / "fit", tmp_path / "again.json":
        expected = pd.read_csv(FORMAT_1 / "fit/predictions.csv", index_col="line").power
        pd.testing.assert_series_equal(popstat.predict(path, NEW), expected)
        assert popstat.predict(path, {"wind speed": [1], "site": ["sea"], "wet": ["y"]}).tolist() == [15]
    assert popstat.predict(FORMAT_1 / "classes.json", NEW).tolist() == ["low", "fair", "high", "fair", "low"]
    found = popstat.predict(FORMAT_1 / "array.json", np.array([[0.5, 9, 1]]))
    assert found.tolist() == pytest.approx([np.pi / 6])


@pytest.mark.parametrize("name", ["fit/model.json", "classes.json", "array.json"])
def test_format_1_opens_whole(name):
    stored = json.loads((FORMAT_1 / name).read_text())
    assert json.loads(Model.load(FORMAT_1 / name).to_json()).items() >= (stored | {"format": 2}).items()


def test_a_folder_that_does_not_say_what_its_data_were_is_kept(tmp_path):
    shutil.copytree(FORMAT_1 / "fit", tmp_path / "fit")
    with pytest.raises(InputError, match="holds another fit"):
        popstat.fit({"a": range(9), "power": range(9)}, target="power", out=tmp_path / "fit")


def test_save_replaces_no_file(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError):
        Model.load(FORMAT_1 / "fit").save(tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "edit",
    [
        {"classes": ["only"]},
        {"classes": "ab"},
        {"classes": [[1], [2]]},
        {"classes": [1, 2, 3]},
        {"target": ["a", "b"]},
        {"header": [1]},
        {"decimal": 1},
        {"formulas": []},
        {"formulas": [[[], 4]]},
        {"formulas": [[[["1", 0], ["2", 0]], 4]]},
        {"formulas": [[[["gust", 0]], 4]]},
        {"formulas": [[[["modf", 1], ["1", 0]], 4]], "numpy": ["modf"]},
        {"formulas": [[[["matmul", 2], ["1", 0], ["1", 0]], 4]], "numpy": ["matmul"]},
        {"numpy": ["load"]},
        {"fills": {"wind_speed": "nan", "site_sea": 0, "wet": 0}},
        {"origins": {"wind_speed": ["site", ""]}},
        {"codings": None},
        {"codings": {}},
        "[" * 100_000,
        "null",
    ],
    ids=lambda edit: str(edit)[:40],
)
def test_an_edit_that_breaks_a_model_gives_one_line(edit, tmp_path, capsys):
    content = json.loads(Model.load(FORMAT_1 / "fit").to_json())
    (tmp_path / "model.json").write_text(edit if isinstance(edit, str) else json.dumps(content | edit))
    assert main(["predict", str(tmp_path), str(NEW)]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "is not a model that this popstat can read" in line


def test_a_choice_that_was_stored_with_a_number_as_its_test_keeps_its_meaning(tmp_path):
    X = pd.DataFrame({"a": np.linspace(-2, 3, 11)})
    estimator = popstat.Regressor(evaluations=1000, random_state=0).fit(X, 2 * X.a)
    nodes = [("(if)", 3), ("-", 2), ("a", 0), ("1", 0), ("(if)", 3), ("a", 0), ("5", 0), ("6", 0), ("a", 0)]
    estimator.model_ = replace(estimator.model_, formulas=[Formula(nodes)])
    estimator.front_ = estimator.front_.drop(columns="printed")  # as in the pickles of that release
    estimator.model_.save(tmp_path / "model.json")
    unpickled = pickle.loads(pickle.dumps(estimator))
    for model in Model.load(tmp_path / "model.json"), unpickled.model_:
        assert model.predict({"a": X.a.to_numpy()}, 11).tolist() == np.where(X.a > 1, 5, X.a).tolist()
        assert str(model.formulas[0]) == "Piecewise((Piecewise((5, a > 0), (6, True)), a > 1), (a, True))"
    assert "a > 1" in unpickled.latex()
