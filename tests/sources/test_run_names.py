"""The results number a log's runs from 0, and say what the user calls them."""

import pandas as pd
import pytest

import popstat


def log(runs):
    rows = [(run, gen, f"(+ x {run})", 20 - gen - place) for place, run in enumerate(runs) for gen in (0, 1)]
    return pd.DataFrame(rows, columns=["run", "generation", "program", "error"])


@pytest.mark.parametrize(
    ("runs", "names"),
    [([1, 2, 10], ["1", "2", "10"]), ([0, 1, 5], ["", "", "5"]), (["run00", "run01"], ["", ""]), ([7], [])],
)
def test_a_column_names_the_runs_that_get_another_number(runs, names):
    assert popstat.preview(log(runs)).run_names == names


@pytest.mark.parametrize(
    ("file", "name"), [("private/seed{}/gen0.txt", "seed{}"), ("private/job.{}.txt", "job.{}.txt")]
)
def test_a_path_names_a_run_by_only_what_tells_it_apart(tmp_path, file, name):
    for run in (3, 4):
        path = tmp_path / file.format(run)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"(+ x {run})\n(* x x)\n")
    assert popstat.preview(tmp_path).run_names == [name.format(3), name.format(4)]


def test_the_names_are_printed_kept_and_used_for_the_best_run(tmp_path, capsys):
    popstat.analyze(log([1, 2, 10]), out=tmp_path, views="raw", controls="none", figures=False)
    assert "numbers:  your '1' is run 0; your '2' is run 1; your '10' is run 2" in capsys.readouterr().out
    study = popstat.load(tmp_path)
    assert study.run_names == {0: "1", 1: "2", 2: "10"}
    assert "Best program (run 2, which you call '10', error 17)" in study.summary()
