"""The test of whole curves, and the primary measure."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import popstat
from evolve import InputError
from popstat.cli import main
from popstat.evidence import differences as module
from popstat.evidence.differences import differences

GENERATIONS = 30
BUMP = np.exp(-(((np.arange(GENERATIONS) - 15) / 4) ** 2))


@pytest.fixture
def few_permutations(monkeypatch):
    monkeypatch.setattr(module, "PERMUTATIONS", 399)


def growing(rng, runs=10):
    """[run, generation]: each run has a level of its own, and wanders."""
    steps = rng.normal(0.5, 0.2, (runs, GENERATIONS))
    return rng.normal(size=(runs, 1)) + steps.cumsum(axis=1)


def ended(sizes, lengths):
    return np.where(np.arange(GENERATIONS) < np.reshape(lengths, (-1, 1)), sizes, np.nan)


def curve_row(one, other, column="mean_size"):
    """The ends are all alike, so that only the curve is tested."""
    curves = pd.concat({"a": pd.DataFrame(one), "b": pd.DataFrame(other)}, names=["setup", "run"])
    ends = curves.index.to_frame(index=False).assign(kind="progress", measure="nothing", value=0.0)
    curves = curves.melt(var_name="generation", value_name=column, ignore_index=False).dropna().reset_index()
    [row] = differences(ends, curves).query("kind == 'curve'").itertuples()
    return row


ALIKE = {
    "equal lengths": lambda rng: (growing(rng), growing(rng)),
    "one set-up is shorter": lambda rng: (growing(rng)[:, :12], growing(rng)),
    "one set-up's runs end early": lambda rng: (
        ended(growing(rng), rng.integers(3, 30, 10)),
        growing(rng, 6),
    ),
    "runs end at a goal": lambda rng: [np.where(s < 9, s, np.nan) for s in (growing(rng), growing(rng))],
}


@pytest.mark.parametrize("case", ALIKE)
def test_curves_that_do_not_differ_seldom_seem_to(case, few_permutations):
    rng = np.random.default_rng(0)
    assert sum(curve_row(*ALIKE[case](rng)).verdict == "real" for _ in range(40)) <= 5


@pytest.mark.parametrize("shortest", [GENERATIONS, 12])
def test_a_difference_in_the_middle_of_the_runs_is_found_and_placed(shortest, few_permutations):
    rng = np.random.default_rng(1)
    for _ in range(5):
        lengths = rng.integers(shortest, GENERATIONS + 1, 10)
        row = curve_row(ended(growing(rng) + 5 * BUMP, lengths), growing(rng))
        assert row.verdict == "real" and row.value > row.other_value
        assert 10 <= row.first_generation <= row.last_generation <= 19


def test_a_failed_run_does_not_hide_a_difference_in_curves_of_errors():
    rng = np.random.default_rng(2)
    one, other = np.exp(growing(rng) + 5 * BUMP), np.exp(growing(rng))
    other[0] = np.inf
    row = curve_row(one, other, "best_error")
    assert row.verdict == "real" and row.other_value < row.value < np.inf


def log(seed, padding):
    """The set-ups end with the same sizes. One has larger programs in the middle, and slightly larger errors."""
    rng = np.random.default_rng(seed)
    rows = [
        (run, generation, "(sin " * size + "x" + ")" * size, run + 3.5 * bool(padding))
        for run in range(8)
        for generation in range(6)
        for size in rng.integers(1, 4, 5) + padding * (generation in (2, 3))
    ]
    return pd.DataFrame(rows, columns=["run", "generation", "program", "error"])


@pytest.fixture(scope="module")
def studies():
    logs = {"plain": log(0, 0), "padded": log(1, 6)}
    return {name: popstat.analyze(rows, views="local", controls="none") for name, rows in logs.items()}


def test_a_contrast_names_a_curve_whose_ends_agree(studies):
    result = popstat.contrast(studies)
    verdicts = result.differences.set_index("measure").verdict
    assert (verdicts["mean size"], verdicts["curve of mean size"]) == ("not detected", "real")
    assert "curve of mean size (" in result.headline and "in generation" in result.headline


def test_the_primary_measure_is_tested_as_if_it_were_the_only_one(studies):
    result, without = popstat.contrast(studies), popstat.contrast(studies, primary="none")
    alone = differences(result.measures.query("measure == 'best error'")).p[0]
    assert result.differences.query("primary").p.tolist() == [alone]
    assert alone < 0.05 < without.differences.p[0] and not without.differences.primary.any()
    assert "differ in best error" in result.headline and "best error (primary)" in result.summary()
    with pytest.raises(InputError, match=r"primary measure.*test error"):
        popstat.contrast(studies, primary="test error")  # which these logs lack


def test_the_command_takes_a_primary_measure_and_the_folder_keeps_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log(0, 0).to_csv("a.csv", index=False)
    log(1, 6).to_csv("b.csv", index=False)
    assert main(["contrast", "a.csv", "b.csv", "--primary", "mean_size", "--out", "out"]) == 0
    assert popstat.load("out").differences.query("primary").measure.tolist() == ["mean size"]
    assert "--primary=mean_size" in (tmp_path / "out/report.html").read_text()


def test_an_earlier_release_s_contrast_keeps_its_p_values():
    result = popstat.load(Path(__file__).parent.parent / "fixtures/format2/contrast")
    assert result.differences.p[:3].tolist() == pytest.approx([68 / 70, 22 / 70, 6 / 70])
    assert result.curves.empty and result.primary is None
