"""No control character in a user's text reaches the terminal."""

import csv
import io
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import popstat
from evolve import InputError
from popstat.cli import main

MARKED = "a\x1bc\x07\x9b\u202eb"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.arange(40.0)
    labels = np.where(x >= 20, "low\x1bc", "high\u202aup")
    pd.DataFrame({MARKED: x, f"id{MARKED}": [f"n{k}" for k in x], "y": labels}).to_csv(
        "t.csv", index=False, quoting=csv.QUOTE_NONNUMERIC
    )
    Path(f"{MARKED}.csv").write_bytes(Path("t.csv").read_bytes())


@pytest.mark.parametrize(
    "command",
    [
        f"fit {MARKED}.csv --target y --evaluations 1000",
        f"fit {MARKED}.csv --target y --dry-run",
        f"fit {MARKED}.csv --target other",
        f"compare {MARKED}.csv --target y --algorithms gp --runs 1 --evaluations 60 --jobs 1 --no-figures",
        f"report {MARKED}",
    ],
)
def test_a_command_spells_control_characters_out(command, capsys):
    main(command.split(" "))
    shown = "".join(capsys.readouterr())
    assert "\\x1b" in shown and not CONTROL.search(shown)


def test_so_does_the_parser(capsys):
    with pytest.raises(SystemExit):
        main(["study", f"--{MARKED}"])
    assert "--a\\x1bc" in capsys.readouterr().err


def test_so_do_summaries_errors_and_warnings_in_python(capsys):
    table, programs = f"{MARKED}.csv", ["(+ x\x1b y)", "(* x\x1b x\x1b)"]
    sizes = {"runs": 1, "population": 20, "jobs": 1, "target": "y"}
    with pytest.warns(UserWarning) as warned:
        results = [
            popstat.fit(table, target="y", evaluations=1000),
            popstat.compare(table, algorithms="gp", evaluations=60, **sizes),
            popstat.study(table, generations=1, views="labels", controls="none", experiments=0, **sizes),
            popstat.contrast({MARKED: programs, "other": programs}),
            popstat.learn(programs),
        ]
    with pytest.raises(InputError) as raised:
        popstat.load(MARKED)
    texts = [*results, raised.value, *(warning.message for warning in warned), *capsys.readouterr()]
    assert [text for text in map(str, texts) if CONTROL.search(text)] == []


@pytest.mark.parametrize(("is_terminal", "high"), [(False, "high\u202aup"), (True, "high\\u202aup")])
def test_predictions_stay_a_table(is_terminal, high, capsys, monkeypatch):
    main(["fit", "t.csv", "--target=y", "--evaluations=2000"])
    capsys.readouterr()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    assert main(["predict", "results/fit-t", "t.csv"]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert len(rows) == 40 and {row["y"] for row in rows} == {"low\\x1bc", high}
