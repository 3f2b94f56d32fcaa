"""A log is read a block at a time, and its runs wait on disk."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from listed import listed

from evolve import InputError
from popstat.sources import files, spool, texts
from popstat.sources.runs import read_runs


def log(runs, generations=4, size=10):
    places = np.indices((runs, generations, size)).reshape(3, -1).T.tolist()
    rows = [(r, g, f"add(x{r % 7}, mul({k}.5,\n y{g}))", g + k / 100) for r, g, k in places]
    return pd.DataFrame(rows, columns=["run", "gen", "program", "fitness"])


def marked(frame):
    lines = frame.program.str.replace("\n", "")
    return "".join(
        f"# gen {g}\n" + "\n".join(part) + "\n" for (_, g), part in lines.groupby([frame.run, frame.gen])
    )


FORMS = {
    "in order": lambda frame: frame.to_csv(),
    "shuffled": lambda frame: frame.sample(frac=1, random_state=0).to_csv(),
    "appended": lambda frame: frame.drop(columns="run").to_csv(),
    "late accent": lambda frame: frame.to_csv().replace("x2", "é").encode("cp1252"),
    "marked lines": marked,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_size_of_the_blocks_makes_no_difference(saved, monkeypatch, form):
    path = saved(form(log(3)))
    at_once = listed(path)
    assert [[len(programs) for programs in run.values()] for run in at_once] == [[10] * 4] * 3
    monkeypatch.setattr(files, "CHUNK", 150 if form is marked else 450)
    monkeypatch.setattr(files, "_SAMPLE", 200)
    monkeypatch.setattr(spool, "IN_MEMORY", 100)
    assert listed(path) == at_once


def test_nor_for_a_frame(monkeypatch):
    at_once = listed(log(2))
    monkeypatch.setattr(texts, "_ROWS_AT_ONCE", 7)
    assert listed(log(2)) == at_once


def test_a_late_fault_has_its_own_line(saved, monkeypatch):
    monkeypatch.setattr(files, "CHUNK", 100)
    for text in ("f(x)\n" * 99 + "f(x\n", "program,loss\n" + "f(x),1\n" * 98 + "f(x),bad\n"):
        with pytest.raises(InputError, match="line 100"):
            listed(saved(text))


def test_memory_does_not_follow_the_runs(saved, monkeypatch):
    monkeypatch.setattr(files, "CHUNK", 30_000)
    monkeypatch.setattr(files, "_SAMPLE", 1000)
    monkeypatch.setattr(spool, "IN_MEMORY", 100)
    peaks = []
    for runs in (2, 2, 20):  # the first loads the kernels
        path = saved(log(runs, size=200).to_csv())
        tracemalloc.start()
        assert len(read_runs(path)) == runs
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]
