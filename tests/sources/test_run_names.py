"""The results number a log's runs from 0, and say what the user calls them."""

from pathlib import Path

import pandas as pd
import pytest

import popstat
from evolve import InputError


def log(runs):
    rows = [(run, gen, f"(+ x {run})", 20 - gen - place) for place, run in enumerate(runs) for gen in (0, 1)]
    return pd.DataFrame(rows, columns=["run", "generation", "program", "error"])


@pytest.mark.parametrize(
    ("runs", "names"),
    [
        ([1, 2, 10], ["1", "2", "10"]),
        ([0, 1, 5], ["0", "1", "5"]),
        (["run00", "run01"], []),
        ([7], []),
        (["a0", "b1"], ["a0", "b1"]),
    ],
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


def test_tables_without_a_column_of_runs_are_named_by_their_places(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [tmp_path / "private/alpha/log.csv", Path("beta/log.csv")]
    for number, file in enumerate(files):
        file.parent.mkdir(parents=True)
        log([number]).drop(columns="run").to_csv(file, index=False)
    assert popstat.preview(*files).run_names == ["alpha", "beta"]


@pytest.mark.parametrize(
    ("folders", "names"),
    [("1/1 1/2 2/1", "1/1 1/2 2/1"), ("1/1 1/2 1/3", "1 2 3"), ("gp gp/gp", "private gp")],
)
def test_folders_that_share_words_give_away_no_more_than_tells_them_apart(tmp_path, folders, names):
    for number, folder in enumerate(folders.split()):
        (tmp_path / "private" / folder).mkdir(parents=True)
        (tmp_path / "private" / folder / "log.txt").write_text(f"(+ x {number})\n(* x x)\n")
    assert sorted(popstat.preview(tmp_path).run_names) == sorted(names.split())


def test_two_frames_with_the_same_names_are_told_apart():
    assert popstat.preview(log([1, 2]), log([1, 3])).run_names == ["1", "2", "1 in input 2", "3"]


@pytest.mark.parametrize("column", ["best_of_run", "eval_seed", "time_in_run"])
def test_a_measure_that_ends_in_a_word_for_runs_is_no_run(column):
    assert popstat.preview(log([1, 2]).assign(**{column: range(4)})).run_names == ["1", "2"]


def test_a_seed_may_stand_only_in_a_runs_first_row():
    assert popstat.preview(log([1, 2]).assign(seed=["7", "", "8", ""])).run_names == ["1", "2"]


def test_trials_that_begin_where_a_part_of_a_long_log_does_are_not_merged():
    long = pd.DataFrame({"seed": 1, "trial": [0] * 20_000 + [1] * 20_000, "program": "(+ x x)"})
    with pytest.raises(InputError, match="varies within"):
        popstat.preview(long)


def test_trials_within_seeds_are_not_merged():
    trials = log([1, 2, 3, 4]).rename(columns={"run": "trial"})
    assert len(popstat.preview(trials.assign(seed=trials.trial * 7)).run_names) == 4
    nested = trials.assign(seed=(trials.trial - 1) // 2, trial=trials.trial % 2)
    with pytest.raises(InputError, match="'trial' varies within a value of 'seed'"):
        popstat.preview(nested)
    assert len(popstat.preview(nested, hints=popstat.Hints(run_column="seed,trial")).run_names) == 4


def test_the_names_are_printed_kept_and_used_for_the_best_run(tmp_path, capsys):
    popstat.analyze(log([1, 2, 10]), out=tmp_path, views="raw", controls="none", figures=False)
    assert "numbers:  your '1' is run 0; your '2' is run 1; your '10' is run 2" in capsys.readouterr().out
    study = popstat.load(tmp_path)
    assert study.run_names == {0: "1", 1: "2", 2: "10"}
    assert "Best program (run 2, which you call '10', error 17)" in study.summary()
    assert "numbered from 0 here, so your '1' is run 0, your '2' is run 1" in study.summary()
    with pytest.raises(InputError, match="`run_names` says which"):
        study.population(run=10)
