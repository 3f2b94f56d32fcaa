import errno
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from latex import assert_fit_for_a_paper

import popstat
from evolve import InputError
from popstat.cli import main
from popstat.estimators import fit_folder, scikit
from popstat.store import OtherResults, write_file


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"wind speed": rng.uniform(1, 9, 80), "site": rng.choice(["hill", "sea", "town"], 80)}
    )
    rows["power"] = 3 * rows["wind speed"] + 5 * (rows.site == "sea")
    rows.to_csv("wind.csv", index=False)
    return rows


def test_fit_shows_the_formula_and_its_model_predicts_another_table(table, capsys):
    pd.DataFrame({"Site": ["SEA", "town"], "wind speed": [10, 20]}).to_csv("new.csv", index=False, sep=";")
    assert (
        main(["fit", "wind.csv", "--target", "power", "--evaluations", "20000", "--predict", "new.csv"]) == 0
    )
    shown = capsys.readouterr().out
    assert "power = 3 * wind_speed + 5 * site_sea\nOn 20 held-out rows" in shown
    assert main(["predict", "results/fit-wind", "new.csv"]) == 0
    for predictions in io.StringIO(capsys.readouterr().out), "results/fit-wind/predictions.csv":
        np.testing.assert_allclose(pd.read_csv(predictions)[["line", "power"]], [[2, 35], [3, 60]])


def test_predict_names_a_missing_column(table, capsys):
    popstat.fit("wind.csv", target="power", evaluations=20_000, out="fitted")
    table.drop(columns="site").to_csv("new.csv")
    assert main(["predict", "fitted/model.json", "new.csv"]) == 2
    assert "no column 'site'" in capsys.readouterr().err


def test_held_out_rows_choose_nothing(table):
    first = popstat.fit(table, target="power", evaluations=20_000)
    is_held_out = np.random.default_rng(0).random(80).argsort().argsort() % 4 == 3
    second = popstat.fit(
        table.assign(power=table.power + 7 * is_held_out), target="power", evaluations=20_000
    )
    assert second.model.programs == first.model.programs
    assert (first.test_error, second.test_error) == pytest.approx((0, 7), abs=1e-9)


def test_three_classes_get_a_formula_each(table):
    table["power"] = np.select([table["wind speed"] < 3, table["wind speed"] > 7], ["low", "high"], "fair")
    result = popstat.fit(table, target="power", ignore="site", evaluations=60_000, out="fitted")
    assert result.test_error <= 0.1 < result.baseline
    assert "log-odds that power is low = " in result.summary()
    assert popstat.predict("fitted", pd.DataFrame({"wind speed": [1.5, 5, 8.5]})).tolist() == [
        "low",
        "fair",
        "high",
    ]


def test_a_folder_of_other_files_is_left_alone(table, capsys):
    assert main(["fit", "wind.csv", "--target", "power", "--out", "."]) == 2
    assert "holds other files" in capsys.readouterr().err


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("[!.]*") if file.is_file()}


def refit(table, **options):
    return popstat.fit(
        table, **{"target": "power", "evaluations": 5000, "out": "fitted", "figures": False} | options
    )


def test_results_of_other_data_or_another_target_are_never_replaced(table):
    table["POWER"] = 2 * table.power
    refit(table)
    before = contents("fitted")
    for other, target in (table, "POWER"), (table.assign(site=table.site[::-1].to_numpy()), "power"):
        with pytest.raises(OtherResults):
            refit(other, target=target)
    assert contents("fitted") == before


def test_a_refit_keeps_the_earlier_fit_if_it_differs(table):
    refit(table, predict=table)
    first = contents("fitted")
    assert refit(table, target="Power").earlier is None
    assert contents("fitted") == first
    assert "now in fitted/earlier/1" in refit(table, ignore="site").summary()
    assert not Path("fitted/predictions.csv").exists()
    for name in "model.json", "front.csv", "formula.tex", "predictions.csv":
        assert Path("fitted/earlier/1", name).read_bytes() == first[Path("fitted", name)]


@pytest.mark.parametrize("fault", ["column", "option", "interrupt", "disk", "move"])
def test_a_fit_that_fails_changes_nothing_and_claims_no_folder(table, fault, monkeypatch):
    refit(table, ignore="site", predict=table)
    before, rename = contents("fitted"), Path.rename

    def interrupt(*_):
        raise KeyboardInterrupt

    def unless_model(action):
        def act(path, other):
            if path.name == "model.json" and path.parent.name.startswith(".new"):
                raise OSError(errno.ENOSPC, "No space left on device")
            return action(path, other)

        return act

    patches = {
        "interrupt": (scikit.Regressor, "fit", interrupt),
        "disk": (fit_folder, "write_file", unless_model(write_file)),
        "move": (Path, "rename", unless_model(rename)),
    }
    if fault in patches:
        monkeypatch.setattr(*patches[fault])
    options = {"column": {"predict": table[["site"]]}, "option": {"seconds": 0}}.get(fault, {})
    for out in "fitted", "new":
        with pytest.raises((ValueError, OSError, KeyboardInterrupt)):
            refit(table, out=out, **options)
    assert contents("fitted") == before
    assert not contents("new")


@pytest.mark.parametrize("target", ["<i>$温度", "site"])
def test_the_report_shows_the_formula_and_keeps_names_as_text(table, target):
    table["<i>$温度"] = table.pop("power") ** 4 * np.random.default_rng(1).normal(1, 0.01, 80)
    result = refit(table, target=target, figures=True)
    page = Path("fitted/report.html").read_text(encoding="utf-8")
    assert_fit_for_a_paper("fitted")
    assert page.count("<math") == len(result.model.formulas)
    assert "<i>" not in page
    assert f"{result.test_error:.3g}" in page
    assert "mathdefault" not in Path("fitted/figures/fit.svg").read_text(encoding="utf-8")
    assert pd.read_csv("fitted/figures/fit.csv").held_out.mean() == 0.25
    np.testing.assert_allclose(pd.read_csv("fitted/constants.csv").value, result.constants.value)
    assert refit(table, target=target).earlier is None
    earlier = refit(table, target=target, seed=1).earlier
    assert (earlier / "report.html").read_text(encoding="utf-8") == page
    assert (earlier / "figures/fit.svg").exists()
    assert not Path("fitted/report.html").exists()


def test_rows_that_the_fit_leaves_out_are_counted_and_do_not_flatter_it():
    x = np.linspace(1, 9, 120)
    table = pd.DataFrame({"x": x, "y": 3 * x + np.random.default_rng(0).normal(0, 0.05, 120)})
    clean = popstat.fit(table, target="y", evaluations=2000)
    first, second = np.flatnonzero(np.random.default_rng(0).random(120).argsort().argsort() % 4 != 3)[:2]
    table.loc[first, "x"], table.loc[second, "y"] = np.nan, 9999
    spoilt = popstat.fit(table, target="y", evaluations=2000)
    assert spoilt.baseline == pytest.approx(clean.baseline, rel=0.05)
    assert spoilt.blanks == (1, 0) and len(spoilt.outliers) == 1
    assert "The fit and the training errors leave out 1 such row," in spoilt.summary()


@pytest.mark.parametrize(("rows", "is_constant"), [(14, True), (60, False)])
def test_a_fit_says_why_it_chose_a_constant(rows, is_constant):
    frame = pd.DataFrame({"a": 1.5 * np.arange(rows), "b": np.arange(rows) * 7 % 5})
    result = popstat.fit(frame.assign(y=np.repeat(["no", "yes"], rows // 2)), target="y", evaluations=3000)
    assert (not result.model.fills) == ("uses no input, because" in result.summary()) == is_constant


@pytest.mark.parametrize("common", [["ok"], ["a", "b"]])
@pytest.mark.parametrize("rare", ["Alarm", "stop"])
def test_a_class_of_one_row_is_learned_wherever_it_sorts(common, rare):
    frame = pd.DataFrame({"x": np.arange(60), "y": [*np.resize(common, 59), rare]})
    assert set(popstat.fit(frame, target="y", evaluations=1000).model.classes) == {*common, rare}


def test_classes_of_one_row_leave_other_rows_to_hold_out():
    frame = pd.DataFrame({"x": range(8), "y": list("aaabcccd")})
    assert popstat.fit(frame, target="y", evaluations=2000).held_out == 1
    with pytest.raises(InputError, match="none can be held out"):
        popstat.fit(frame.assign(y=list("aabcdefg")), target="y", evaluations=2000)
