"""A folder reuses a run only if nothing that made it has changed."""

import copy
import errno
import gc
import os
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import popstat
from evolve import InputError, Language, Numeric
from evolve.fingerprint import fingerprint
from evolve.gp import GP
from evolve.ofgp import OFGP
from evolve.problems.looks import Sunspots

STUDY = {"runs": 1, "population": 30, "generations": 1, "views": "raw", "controls": "none", "jobs": 1}
STUDY |= {"experiments": 1000, "figures": False}
CELL = """
import numpy as np
from evolve import Language, Problem
from evolve.fingerprint import fingerprint
from evolve.gp import GP

WEIGHT, CALLS = 1, []

def scaled(sizes):
    return WEIGHT * sizes

class Base(Problem):
    name, language = "mine", Language.of({"+": 2}, ["x", "y"])

    def errors(self, programs):
        CALLS.append(len(programs))
        return scaled(np.maximum(programs.sizes - 9, 0)) + self.offset * (programs.sizes > 20) + self.noise.random()

class Mine(Base):
    def __init__(self, offset):
        self.offset, self.noise = offset, np.random.default_rng()

class Sampler(GP):
    def tell(self, errors):
        super().tell(errors + 0)

problem = Mine(1)
"""
EDITS = {
    "a constant": ("WEIGHT, CALLS = 1", "WEIGHT, CALLS = 2"),
    "a helper": ("WEIGHT * sizes", "WEIGHT + sizes"),
    "a base class": ("sizes > 20", "sizes > 30"),
    "an argument": ("Mine(1)", "Mine(2)"),
    "a seed": ("default_rng()", "default_rng(3)"),
    "the sampler": ("errors + 0", "-errors"),
}


def typed(cell):
    """As in a notebook, where a class has no source file."""
    names = {"__name__": "__main__"}
    exec(cell, names)
    return names["problem"], names["Sampler"]


def compared(problem, algorithm, out, runs=1):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the tables in")
        options = {"runs": runs, "evaluations": 60, "population": 30, "jobs": 1, "figures": False}
        return popstat.compare(problem, algorithms=[algorithm], out=out, **options).results


def stored(folder):
    return {file: file.read_bytes() for file in folder.glob("runs/*/*")}


def test_an_unchanged_noisy_problem_carries_on_even_though_it_counts_its_calls(tmp_path):
    problem, sampler = typed(CELL)
    for runs, made in enumerate([(problem, sampler), (problem, sampler), typed(f"# a comment{CELL}")], 1):
        compared(*made, tmp_path / "comparison", runs)
        assert len(stored(tmp_path / "comparison")) == runs
        study = popstat.study(made[0], algorithm=made[1], out=tmp_path / "study", **STUDY | {"runs": runs})
        assert study.runs == runs


@pytest.mark.parametrize("edit", EDITS)
def test_changed_code_never_mixes_with_old_runs(edit, tmp_path):
    problem, sampler = typed(CELL)
    compared(problem, sampler, tmp_path / "comparison")
    popstat.study(problem, algorithm=sampler, out=tmp_path / "study", **STUDY)
    old = stored(tmp_path / "comparison")

    problem, sampler = typed(CELL.replace(*EDITS[edit]))
    compared(problem, sampler, tmp_path / "comparison", runs=2)
    new = stored(tmp_path / "comparison")
    assert old.items() < new.items() and len(new) == 3
    with pytest.raises(InputError, match=r"other code|code of mine have changed"):
        popstat.study(problem, algorithm=sampler, out=tmp_path / "study", **STUDY | {"runs": 2})


def test_a_change_in_a_bundled_sampler_is_seen(tmp_path, monkeypatch):
    compared("pagie", "ofgp", tmp_path)
    tell = OFGP.tell
    monkeypatch.setattr(OFGP, "tell", lambda self, errors: tell(self, -errors))
    compared("pagie", "ofgp", tmp_path)
    assert len(stored(tmp_path)) == 2


def line(test_slope):
    x = np.arange(1.0, 9)
    return Numeric("line", Language.of({"+": 2}, ["x"]), ({"x": x}, 2 * x), ({"x": x}, test_slope * x))


@pytest.mark.parametrize("pair", [(Sunspots(), Sunspots(test=(1956, 1979))), (line(2), line(3))])
def test_another_test_set_is_other_data(pair, tmp_path):
    compared(pair[0], "gp", tmp_path)
    with pytest.raises(InputError, match="had other data"):
        compared(pair[1], "gp", tmp_path)


def test_a_change_in_a_file_that_the_problem_reads_is_seen(tmp_path):
    class Filed(Numeric):
        def errors(self, programs):
            return super().errors(programs) + float((tmp_path / "offset").read_text())

    problem = Filed("filed", Language.of({"+": 2}, ["x"]), ({"x": [1.0]}, [2.0]))
    for offset in (1, 5):
        (tmp_path / "offset").write_text(str(offset))
        assert compared(problem, "gp", tmp_path / "out").train_error[0] == offset


def test_a_change_in_a_file_that_the_sampler_reads_is_seen_and_a_timestamp_is_not(tmp_path, monkeypatch):
    file = tmp_path / "setting"

    class Filed(GP):
        def __init__(self, language, rng, population):
            super().__init__(language, rng, population, max_size=int(file.read_text()))
            self.started = os.environ["MINUTE"]

    for minute, (setting, count) in enumerate([(5, 1), (5, 1), (9, 2)]):
        monkeypatch.setenv("MINUTE", f"12:0{minute}")
        file.write_text(str(setting))
        compared("pagie", Filed, tmp_path / "comparison")
        assert len(stored(tmp_path / "comparison")) == count

    for _ in range(2):
        popstat.study(algorithm=Filed, out=tmp_path / "study", **STUDY)
    file.write_text("5")
    with pytest.raises(InputError, match="other code"):
        popstat.study(algorithm=Filed, out=tmp_path / "study", **STUDY)


def test_what_cannot_be_looked_into_is_never_reused(tmp_path):
    problem = line(2)
    problem.stream = (k for k in range(3))
    for count in (1, 2):
        with pytest.warns(UserWarning, match="line holds an object of the type generator"):
            compared(problem, "gp", tmp_path)
        assert len(stored(tmp_path)) == count


def test_the_class_of_gp_gives_the_same_study_as_its_name():
    named, given = (popstat.study(algorithm=algorithm, **STUDY) for algorithm in ("gp", GP))
    pd.testing.assert_frame_equal(named.generations, given.generations)
    assert given.settings["max_height"] == 5


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda study: pickle.loads(pickle.dumps(study))])
def test_a_copy_of_a_study_without_a_folder_outlives_the_original(duplicate):
    study = popstat.study(**STUDY)
    best, other = study.population().best(1).text(0), duplicate(study)
    del study
    gc.collect()
    assert other.population().best(1).text(0) == best and len(other.networks) == 2


def test_looks_leaves_the_users_files_alone(tmp_path):
    (tmp_path / "looks-verdicts.csv").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        popstat.reproduce("looks", out=tmp_path, runs=1, evaluations=100, jobs=1)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_a_folder_is_still_held_by_one_command_where_files_cannot_be_locked(code, tmp_path, monkeypatch):
    def flock(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr("fcntl.flock", flock)
    folder = popstat.study(out=tmp_path, **STUDY).folder
    with folder.locked(), pytest.raises(InputError, match="in use"):
        popstat.study(out=tmp_path, **STUDY)
    assert popstat.study(out=tmp_path, **STUDY).runs == 1


def test_the_way_that_a_profile_is_drawn_changes_no_run(monkeypatch):
    before = fingerprint(popstat.Profile)
    for method in "plot", "_repr_html_":
        monkeypatch.setattr(popstat.Profile, method, lambda _: None)
    assert fingerprint(popstat.Profile) == before
