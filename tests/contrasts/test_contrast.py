import re
import shlex
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from latex import assert_fit_for_a_paper

import popstat
from evolve import InputError, parse
from popstat.cli import main
from popstat.evidence.differences import differences
from popstat.report.repeat import command
from popstat.results.contrast import side_by_side

SMALL = dict(population=60, generations=3, views="local", controls="none", experiments=20_000, jobs=1)


def measures(*setups, names=None):
    """Each set-up is an array [run, measure]."""
    return pd.DataFrame(
        {
            "setup": f"s{number}",
            "run": run,
            "kind": "progress",
            "measure": (names or "abcdefgh")[column],
            "value": value,
        }
        for number, values in enumerate(setups)
        for (run, column), value in np.ndenumerate(values)
    )


@pytest.fixture(scope="module")
def studies():
    return {
        name: popstat.study(f"planted-{name}", runs=6, trial_runs=0, **SMALL) for name in ("parent", "uncle")
    }


def test_the_p_values_agree_with_the_definition():
    values = np.random.default_rng(0).normal(size=(9, 3))
    values[:4] += [3, 0, 1]
    scaled = values / values.std(axis=0)
    deals = [list(deal) for deal in combinations(range(9), 4)]
    gaps = np.array([abs(scaled[deal].mean(0) - np.delete(scaled, deal, 0).mean(0)) for deal in deals])
    alone = [np.mean(gaps[:, gaps[0] <= gap].max(axis=1) >= gap - 1e-9) for gap in gaps[0]]
    expected = [max(np.compress(gaps[0] >= gap, alone)) for gap in gaps[0]]
    assert differences(measures(values[:4], values[4:])).p.tolist() == pytest.approx(expected)


def test_an_interval_is_welchs_and_never_of_no_width():
    one, other = np.array([[1.0, 0.1], [2, 0.1], [6, 0.1]]), np.array([[0.0, 0.7]] * 3)
    table = differences(measures(one, other))
    assert table.high[0] == pytest.approx(3 + 4.3027 * (7 / 3) ** 0.5, abs=1e-3)
    assert np.isnan(table.low[1]) and np.isnan(table.high[1])


def test_equal_set_ups_seldom_differ_in_anything():
    rng = np.random.default_rng(0)
    found = [
        (differences(measures(*rng.lognormal(size=(2, 5, 8)))).verdict == "real").any() for _ in range(40)
    ]
    assert sum(found) <= 4


def test_a_failed_run_does_not_hide_a_difference_in_errors():
    one, other = np.arange(8.0)[:, None], np.arange(10.0, 18)[:, None]
    other[0] = np.inf
    row = differences(measures(one, other, names=["best error"])).iloc[0]
    assert (row.verdict, row.value, row.other_value) == ("real", 3.5, 14.5)


@pytest.mark.parametrize("runs", [(1, 50), (3, 3), (4, 4, 4)])
def test_too_few_runs_cannot_be_tested(runs):
    table = differences(measures(*(np.arange(count)[:, None] + 99 * k for k, count in enumerate(runs))))
    assert set(table.verdict) == {"cannot be tested"} and table.reason.str.contains("too few").all()


def test_two_planted_problems_differ_in_their_two_couplings(studies):
    result = popstat.contrast(studies)
    real = result.differences.query("verdict == 'real' and kind == 'coupling'").set_index("measure")
    assert set(real.index) == {"parent", "uncle"} and real.low["parent"] > 0 > real.high["uncle"]
    assert "parent coupling" in result.headline and "different problems" in result.summary()
    assert "best error" not in set(result.measures.measure)
    assert "uncle" in result._repr_html_()


def test_a_study_does_not_differ_from_itself(studies):
    result = popstat.contrast({"a": studies["uncle"], "b": studies["uncle"]})
    assert result.headline.startswith("No difference was detected between a and b.") and not result.notes
    assert "The primary measure is best error (" in result.headline and "p = 1)" in result.headline
    assert list(side_by_side(result).columns) == ["measure", "a", "b"]


def test_the_command_contrasts_logs_and_its_folder_opens_again(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for name, pairs in {"mine": ["x x", "y y"], "control": ["x y", "y x"]}.items():
        programs = [f"(- (* {rng.choice(pairs)}) (- {rng.choice(pairs)}))" for _ in range(6 * 30)]
        pd.DataFrame({"run": np.arange(6 * 30) // 30, "program": programs}).to_csv(f"{name}.csv", index=False)
    assert main(["contrast", "<b>=mine.csv", "control.csv", "--out", "out"]) == 0
    assert "<b> and control.csv differ in" in capsys.readouterr().out
    result = popstat.load("out")
    row = result.differences.set_index("measure").loc["(* x x)"]
    assert row.verdict == "real" and row.other_value == 0
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page and (tmp_path / "out/figures/contrast.pdf").exists()
    assert_fit_for_a_paper(tmp_path / "out")
    assert shlex.split(command(result.folder.manifest))[1:] == [
        "contrast",
        "<b>=mine.csv",
        "control.csv=control.csv",
    ]
    with pytest.raises(InputError, match="is a contrast"):
        popstat.contrast("out", "mine.csv")


def test_bad_set_ups_are_refused(studies, tmp_path):
    with pytest.raises(InputError, match="2 to 8 set-ups, not 1"):
        popstat.contrast({"only": studies["uncle"]})
    with pytest.raises(InputError, match="a name"):
        popstat.contrast(*studies.values())
    with pytest.raises(InputError, match="NAME=PATH"):
        popstat.contrast("one/runs", "other/runs")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        popstat.contrast(studies, out=tmp_path)


def test_lone_terminals_have_no_blocks_to_contrast():
    result = popstat.contrast({"a": parse(["x", "y"]), "b": parse(["z"])})
    assert "cannot be tested" in result.headline


def test_a_contrast_says_what_was_run_and_draws_what_its_table_holds(tmp_path):
    options = SMALL | {"experiments": 0, "runs": 3, "trial_runs": 0}
    setups = {name: popstat.study("pagie", operators=name, **options) for name in ("crossover", "point")}
    result = popstat.contrast(setups, out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    for text in " ".join(result.summary().split()), result._repr_html_(), page:
        assert "2 set-ups of gp on pagie" in text and "They differ in their operators." in text
        assert "The task is to find 1/(1 + x^-4)" in text and "It takes 4 runs of each set-up" in text
    assert "in the view local" in page
    drawn = pd.read_csv(tmp_path / "figures/contrast.csv").query("generation == 3")
    tested = result.differences.set_index("measure").loc[["best error", "mean size"]]
    assert drawn.value.tolist() == pytest.approx(tested[["value", "other_value"]].to_numpy().ravel())


def test_eight_set_ups_fit_a_screen_and_their_figures_a_page(studies, tmp_path):
    result = popstat.contrast(
        {f"{name}{k}": studies[name] for name in studies for k in range(4)}, out=tmp_path
    )
    assert len(result.summary().splitlines()) <= 38
    files = list(tmp_path.glob("figures/*.svg"))
    sizes = [re.search(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', file.read_text()).groups() for file in files]
    assert len(sizes) >= 4 and all(345 * float(height) / float(width) < 550.1 for width, height in sizes)
