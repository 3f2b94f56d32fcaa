"""The reading step, as the commands show it."""

import shlex
from pathlib import Path

import pytest

import popstat
from popstat.cli import main
from popstat.report.repeat import command

LOG = "trial;gen;size;tree;quality\n1;0;2;f(x);0,5\n1;1;3;g(x, y);0,75\n1;1;2;f(y);0,25\n"
TABLE = "id,wet,a,y\n" + "".join(f"{k},{'yes' if k % 2 else 'no'},{k * k},{k / 8}\n" for k in range(8))
QUICK = ["--views=raw", "--controls=none", "--jobs=1", "--no-figures"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_dry_run_says_how_programs_are_read_and_writes_nothing(saved, capsys):
    saved(LOG, "log.csv")
    saved(LOG, "log.csv.bak")
    assert main(["analyze", ".", "--dry-run", "--fitness-column=quality", "--maximize"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "files:    log.csv",
        "left out: log.csv.bak (a backup)",
        "format:   UTF-8; semicolon-separated; header on line 1; decimal commas",
        "runs:     1 run, 2 generations (0 to 1), 3 programs",
        "columns:  programs in 'tree'; run in 'trial'; generation in 'gen'; fitness in 'quality'",
        "unused:   'size'",
        "fitness:  more is better, by --maximize",
    ]
    assert not Path("results").exists()


@pytest.mark.parametrize("verb", ["study", "compare"])
def test_a_dry_run_on_a_table(saved, capsys, verb):
    saved(TABLE, "data.csv")
    assert main([verb, "data.csv", "--target=y", "--ignore=id", "--dry-run"]) == 0
    said = capsys.readouterr().out
    assert "rows:     8; 2 held out" in said
    assert "inputs:   'wet' (yes is 1, no is 0); 'a'\nunused:   'id'\nfitness:  less is better" in said


def test_analysing_a_folder_twice_carries_on_and_the_hints_are_kept(saved, capsys):
    saved(LOG, "log.csv")
    words = ["analyze", ".", "--out=results/mine", "--fitness-column=quality", "--maximize", *QUICK]
    assert main(words) == 0
    assert capsys.readouterr().out.startswith("files:    log.csv\n")
    study = popstat.load("results/mine")
    assert study.generations.best_error.tolist() == [-0.5, -0.75]
    assert (
        main(
            [
                *shlex.split(command(study.folder.manifest))[1:],
                "--out=results/mine",
                "--jobs=1",
                "--no-figures",
            ]
        )
        == 0
    )
    assert "left out: results/mine (popstat's own results)" in capsys.readouterr().out


@pytest.mark.parametrize("scale", [1e-9, 1e23])
def test_a_product_is_found_at_any_scale(saved, capsys, scale):
    rows = [(a, b, a * b * scale) for a, b in zip(range(2, 10), (5, 1, 8, 3, 9, 2, 7, 4), strict=True)]
    path = saved("p,q,y\n" + "".join(f"{a},{b},{y}\n" for a, b, y in rows))
    options = {"algorithms": "gp", "runs": 2, "population": 200, "evaluations": 1000, "jobs": 1}
    results = popstat.compare(path, target="y", **options).results
    assert "linear scaling" in capsys.readouterr().out
    assert results.success.all()
    assert (results.test_error < 1e-9 * scale).all()
