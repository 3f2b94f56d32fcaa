"""Which files count, and which make one run."""

import gzip
import json
import pickle
import shutil
import tracemalloc
import zipfile

import numpy as np
import pytest
from listed import listed

from evolve import InputError
from popstat.sources import files, folders
from popstat.sources.preview import preview

FRONT = "Complexity,Loss,Equation\n1,9.0,v\n3,0.5,(v + w)\n"
READ = {0: [("v", 9), ("(+ v w)", 0.5)]}


@pytest.mark.parametrize(
    "backup", ["front.csv.bak", "front.csv.bkup", "front.csv~", "front.old", "front.bak.csv"]
)
def test_a_backup_is_no_second_run(saved, tmp_path, backup):
    paths = saved(FRONT, "front.csv"), saved(FRONT.replace("0.5", "0.7"), backup)
    assert listed(tmp_path) == listed(*paths) == [READ]
    assert f"{backup} (a backup)" in str(preview(tmp_path))
    assert len(listed(tmp_path, keep_all=True)) == 2
    paths[0].unlink()
    assert len(listed(tmp_path)) == 1


@pytest.mark.parametrize("copy", ["front - Copy.csv", "front (1).csv", "Copy of front.csv", "old/front.csv"])
def test_nor_is_a_copy(saved, tmp_path, copy):
    saved(FRONT, "front.csv")
    saved(FRONT, copy)
    with pytest.warns(UserWarning, match="only repeats .*front.csv"):
        assert listed(tmp_path) == [READ]


def test_numbered_runs_may_be_alike_and_so_may_first_generations(saved, tmp_path):
    for name in ("a/run1.csv", "a/run2.csv", "b/plain/gen0.csv", "b/elitist/gen0.csv", "b/plain/gen1.csv"):
        saved(FRONT, name)
    saved(FRONT.replace("0.5", "0.1"), "b/elitist/gen1.csv")
    assert listed(tmp_path / "a") == [READ, READ]
    assert [list(run) for run in listed(tmp_path / "b")] == [[0, 1], [0, 1]]


def test_other_files_are_named_and_pickles_never_opened(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(pickle, "loads", None)
    saved(FRONT, "front.csv")
    saved(pickle.dumps([1]), "state.pkl")
    saved(pickle.dumps([1]), "checkpoint")
    saved("Started the second try\nIt ran for an hour\n", "notes.txt")
    saved("", "errors.log")
    saved("f(x)", "trash/old.txt")
    np.save(tmp_path / "inputs.npy", np.zeros(3))
    np.savez(tmp_path / "inputs.npz", np.zeros(3))
    with pytest.warns(UserWarning, match="it is left out") as said:
        assert listed(tmp_path, exclude="trash") == [READ]
    assert len(said) == 5


@pytest.mark.parametrize(
    ("pattern", "hint", "generations"),
    [
        ("front_output{}.csv", None, [[0], [0]]),
        ("front_2024-03-0{}_1200.csv", None, [[0], [0]]),
        ("front_output{}.csv", "generations", [[1, 2]]),
        ("pop_{}.csv", None, [[1, 2]]),
        ("pop_{}.csv", "runs", [[0], [0]]),
    ],
)
def test_the_numbers_in_names(saved, tmp_path, pattern, hint, generations):
    for number in (1, 2):
        saved(FRONT.replace("0.5", f"0.{number}"), pattern.format(number))
    assert [list(run) for run in listed(tmp_path, numbers=hint)] == generations
    assert ("names are generations" in str(preview(tmp_path))) == pattern.startswith("pop")


@pytest.mark.parametrize("archive", [None, "zip", "gztar"])
def test_results_folders_are_never_input(saved, tmp_path, archive):
    saved(FRONT, "all/front.csv")
    saved(json.dumps({"format": 1, "kind": "analysis", "settings": {}}), "all/results/first/manifest.json")
    saved("block,effect\n(* x x),1\n", "all/results/first/blocks.csv")
    folder = tmp_path / "all"
    assert listed(shutil.make_archive(folder, archive, folder) if archive else folder) == [READ]
    with pytest.raises(InputError, match="popstat's own results"):
        listed(folder / "results/first")


def test_what_unpacks_to_far_more_than_its_size_is_refused_early(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SMALL", 1 << 20)
    content = b"x" * (40 << 20)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as zipped:
        zipped.writestr("a.txt", content)
    for path in (saved(gzip.compress(content, 4), "a.gz"), tmp_path / "a.zip"):
        tracemalloc.start()
        with pytest.raises(InputError, match="bytes, unpacked; unpack it first"):
            listed(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < len(content) / 4


def test_other_limits(saved, monkeypatch):
    monkeypatch.setattr(folders, "MAX_POPULATION", 100)
    monkeypatch.setattr(files, "MAX_LINES", 100)
    monkeypatch.setattr(files, "CHUNK", 100)
    monkeypatch.setattr(files, "MAX_PROGRAM_BYTES", 100)
    for text, cause in {
        "x\n" * 101: "limit of 100 programs",
        "Evaluated: T\nTree 0:\n x\n" * 40: "or 100 lines",
        "x" * 300: "line past the limit of 100 characters",
    }.items():
        with pytest.raises(InputError, match=cause):
            listed(saved(text))
