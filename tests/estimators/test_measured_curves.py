"""What `fit` says and draws for a curve that was measured with error bars."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import chi2

import popstat
from evolve import InputError
from popstat.cli import main
from popstat.plots.fits import plot_curve

ROWS = 40
IS_HELD_OUT = np.random.default_rng(0).random(ROWS).argsort().argsort() % 4 == 3


@pytest.fixture
def table():
    t = np.random.default_rng(1).uniform(1, 9, ROWS)
    noise = 0.125 * (-1) ** np.arange(ROWS)  # of exactly one error bar
    return pd.DataFrame({"t": t, "y": 2.7 * t + 1.3 + noise, "bar": 0.125})


def fit(table, **options):
    return popstat.fit(table, **{"target": "y", "evaluations": 5000, "functions": "+,*"} | options)


@pytest.mark.parametrize(("factor", "hints"), [(1, []), (0.2, ["too small"]), (5, ["too large"])])
def test_the_chi_square_comes_with_its_usual_range(table, factor, hints):
    summary = fit(table.assign(bar=factor * table.bar), error_bars="bar").summary()
    low, high = np.array(chi2.interval(0.95, 28)) / 28
    assert f"its 95% range is {low:.3g} to {high:.3g}" in summary
    assert [hint for hint in ("too small", "too large") if hint in summary] == hints


@pytest.mark.parametrize(("bar", "outliers"), [(0.125, 1), (4, 0)])
def test_a_held_out_row_within_its_error_bars_is_no_mistake(table, bar, outliers):
    table.loc[IS_HELD_OUT.argmax(), "y"] += 9
    assert len(fit(table.assign(bar=bar), error_bars="bar").outliers) == outliers


def test_rows_with_a_blank_input_are_counted(table):
    assert "blank" not in fit(table.assign(bar=table.bar.mask(IS_HELD_OUT))).summary()
    table.loc[np.flatnonzero(IS_HELD_OUT)[:2], "t"] = np.nan
    assert "is blank in 2 held-out rows." in fit(table).summary()


@pytest.mark.parametrize(("name", "is_hinted"), [("y_err", True), ("SD (mV)", True), ("terrain", False)])
def test_error_bars_that_became_an_input_are_pointed_out(table, name, is_hinted):
    summary = fit(pd.DataFrame({"y": table.y, name: 0.03 * table.y})).summary()
    assert ("--error-bars" in summary) == is_hinted


@pytest.mark.parametrize("spelling", ["{:.2f} ± 0.1", "{:.2f}+/-0.1", "{:.2e} +- 0,1 mV", "{:.2f}(3)"])
def test_a_target_with_its_error_bar_is_not_taken_for_classes(table, spelling):
    with pytest.raises(InputError, match="error bars in a column of their own"):
        fit(table.assign(y=table.y.map(spelling.format)))


@pytest.mark.parametrize("cell", ["±0.125", "± 0.125", "+/-0.125"])
def test_an_error_bar_may_have_a_plus_minus_sign(table, cell, tmp_path):
    table.assign(bar=cell).to_csv(path := tmp_path / "t.csv", index=False)
    expected = fit(table, error_bars="bar").reduced_chi_square
    assert fit(path, error_bars="bar").reduced_chi_square == pytest.approx(expected)


def test_a_table_without_inputs_names_its_column_of_weights(table):
    with pytest.raises(InputError, match="'t' weighs the rows"):
        fit(table, weights="t", ignore="bar")


def test_the_summary_says_how_to_read_a_condition(table):
    table["y"] = np.where(table.t > 5, 2 * table.t, -7.3)
    assert "where the condition holds" in fit(table, functions="+,*,if", evaluations=50_000).summary()


def test_the_curve_is_drawn_through_the_error_bars_and_a_pole_does_not_set_the_scale():
    rows = pd.DataFrame({"input": [1, 3, np.nan, 2.5], "target": [-1, 1, 50, 99], "error_bar": 0.5})
    rows = rows.assign(held_out=False, outlier=rows.target == 99)
    ax = plot_curve(rows, lambda x: 1 / (x - 2), ("$t_$", "温度"), Figure().subplots())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$t_$", "target")
    np.testing.assert_allclose(
        ax.collections[0].get_segments(), [[[1, -1.5], [1, -0.5]], [[3, 0.5], [3, 1.5]]]
    )
    x, y = ax.lines[-1].get_data()
    np.testing.assert_allclose(y, 1 / (x - 2))
    assert 1.5 < ax.get_ylim()[1] < 2


def test_the_report_has_the_curve_and_is_replaced_when_error_bars_are_named(table, tmp_path):
    table = table.rename(columns={"t": "$t_$ <i>"})
    fit(table, ignore="bar", out=tmp_path)
    assert fit(table, error_bars="bar", out=tmp_path).earlier
    assert fit(table, error_bars="bar", out=tmp_path).earlier is None
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "through the rows and their error bars" in page
    assert "<i>" not in page
    np.testing.assert_allclose(pd.read_csv(tmp_path / "figures/fit.csv").input, table["$t_$ <i>"])


def test_the_help_of_fit_does_not_speak_of_a_studys_runs(capsys):
    with pytest.raises(SystemExit):
        main(["fit", "--help"])
    assert {"runs", "run's", "pilot"}.isdisjoint(capsys.readouterr().out.split())
