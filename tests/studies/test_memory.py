"""What the machine cannot hold is refused in one line, or run on fewer workers."""

import os
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import popstat
from evolve import InputError, Language, memory, random_trees, seen
from evolve.algorithms import Algorithm
from evolve.memory import check_memory, processes_that_fit
from evolve.problems import find_problem
from evolve.programs.fragments import Fragment, Matcher
from evolve.programs.index import TreeIndex
from popstat.cli import main
from popstat.evidence import inheritance, progress
from popstat.options import Method
from popstat.studies.memory import RunMemory
from popstat.workers import Workers

SMALL = {"runs": 1, "views": "local", "controls": "none", "experiments": 0, "jobs": 1}


@pytest.fixture
def machine(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "no cgroups")

    def of(gigabytes):
        monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=gigabytes * 1e9))

    return of


@pytest.mark.parametrize(
    "words",
    [
        "study --population 1000000",
        "study --generations 100000 --population 100",
        "compare pagie --population 1000000",
        "learn pagie --algorithm gp --population 1000000",
    ],
)
def test_a_small_machine_refuses_before_it_writes(words, machine, tmp_path, capsys):
    machine(2)
    assert main([*words.split(), "--out", str(tmp_path / "out")]) == 2
    assert "GB of memory, past the limit of 2.0 GB on this machine" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_networks_that_are_not_asked_for_cost_nothing():
    method = Method(max_positions=512)
    local, both = (
        RunMemory.of(method, views).in_bytes(5000, 20, 500) for views in (["local"], ["local", "raw"])
    )
    assert local < 0.1e9 < 1e9 < both


def test_bloat_is_refused_when_it_comes(machine):
    machine(0.405)
    small, bloated = (["(f " * depth + "x" + ")" * depth] * 100 for depth in (5, 500))
    assert len(popstat.analyze([small] * 3, views="local", jobs=1).generations) == 3
    with pytest.raises(InputError, match=r"a run of 3 generations of 100 programs \(50,100 nodes\) needs"):
        popstat.analyze([small, small, bloated], views="local", jobs=1)


@pytest.mark.parametrize("cell", ["1", "1." + "0" * 100])
def test_a_table_is_refused_for_its_cells_or_its_text(cell, machine, tmp_path):
    (tmp_path / "table.csv").write_text("a,y\n" + f"{cell},{cell}\n" * 10_000)
    machine(0.401)
    with pytest.raises(InputError, match=r"table\.csv needs about 0\.4 GB"):
        popstat.fit(tmp_path / "table.csv", target="y")


@pytest.mark.skipif(not psutil.LINUX, reason="only there can the cap be read")
def test_a_cap_on_the_process_counts(monkeypatch):
    check_memory("this", 1.5e9)
    monkeypatch.setattr(psutil.Process, "rlimit", lambda *_: (2 << 30, 2 << 30))
    with pytest.raises(InputError, match=r"this needs about 1\.9 GB of memory, past the limit of 1\.6 GB"):
        check_memory("this", 1.5e9)


V1, V2, NO_LIMIT = "memory.limit_in_bytes", "memory.max", 2**63 - 4096


@pytest.mark.parametrize(
    ("own", "files", "gigabytes"),
    [
        ("0::/", {V2: 2e9}, 2),  # Docker
        ("0::/", {V2: "max"}, 64),
        ("0::/slurm/job_7/task_0", {f"slurm/job_7/task_0/{V2}": "max", f"slurm/job_7/{V2}": 4e9}, 4),
        ("0::/slurm/job_7", {f"slurm/job_7/{V2}": 8e9, f"slurm/{V2}": 6e9, f"slurm/job_8/{V2}": 1e9}, 6),
        ("4:memory:/docker/ab12\n3:cpu:/docker/ab12\n0::/", {f"memory/{V1}": 2e9}, 2),
        ("4:memory:/job_7/task_0", {f"memory/job_7/{V1}": 4e9, f"memory/job_7/task_0/{V1}": NO_LIMIT}, 4),
        ("4:memory:/\n3:cpu:/job_8", {f"memory/{V1}": NO_LIMIT, f"memory/job_8/{V1}": 1e9}, 64),
        (None, {}, 64),  # not Linux
    ],
)
def test_the_limit_of_a_container_or_a_job_counts(own, files, gigabytes, machine, tmp_path, monkeypatch):
    machine(64)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    if own:
        (tmp_path / "own").write_text(f"{own}\n")
    for name, limit in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{int(limit) if isinstance(limit, float) else limit}\n")
    assert processes_that_fit(0.6e9) == gigabytes - 1
    with pytest.raises(InputError, match=f"past the limit of {gigabytes}.0 GB"):
        check_memory("this", gigabytes * 1e9)


@pytest.mark.parametrize(
    ("options", "population"),
    [
        ({"algorithms": "gp"}, 2000),
        ({"algorithms": "gp", "population": 3000}, 3000),
        ({"algorithms": "gp,gp:population=4000", "population": 50}, 4000),
    ],
)
def test_a_comparison_reckons_with_its_largest_population(options, population, monkeypatch):
    reckoned = []
    monkeypatch.setattr("popstat.workers.processes_that_fit", lambda needed: reckoned.append(needed) or 1)
    popstat.compare("pagie", runs=1, evaluations=4000, **options)
    assert set(reckoned) == {population * memory.PROGRAM_BYTES}


def test_tasks_that_need_most_of_the_memory_run_one_at_a_time(machine):
    machine(8)
    done = Workers(jobs=10_000, task_bytes=5e9).run("tasks", os.getpid, range(3), lambda _: ())
    assert dict(done) == dict.fromkeys(range(3), os.getpid())


def test_running_out_all_the_same_is_one_line(monkeypatch, capsys):
    monkeypatch.setattr(popstat, "study", lambda *_, **__: bytearray(1 << 60), raising=False)
    assert main(["study"]) == 1
    assert capsys.readouterr().err.startswith("popstat: out of memory; try a smaller population")


@pytest.mark.parametrize(
    "name", [f"gp:tournament={10**9}", f"ofgp:max_height={10**30}", "boap-tuned:span=1e30", "prior:prior=1"]
)
def test_a_setting_too_large_for_a_kernel_is_named(name):
    with pytest.raises(InputError, match=f"{name.split(':')[1].split('=')[0]} must be"):
        Algorithm.find(name).start(find_problem("pagie"), np.random.default_rng(0))


def test_a_seed_may_be_of_any_size():
    assert popstat.study("pagie", population=20, generations=0, seed=2**100, **SMALL).runs == 1


def test_a_very_long_run_remembers_only_so_much(monkeypatch):
    monkeypatch.setattr(seen, "MOST_KEPT", 100)
    marks = seen.Seen()
    assert all(
        marks.admit(np.arange(start, start + 50, dtype=np.uint64)).all() for start in range(1, 5000, 50)
    )
    assert len(marks.entries) <= 400

    options = {"algorithms": "gp", "runs": 1, "population": 100, "evaluations": 1000, "jobs": 1}
    assert popstat.compare("pagie", **options).results.repeats[0] > 0
    monkeypatch.setattr(progress, "COMPARED", 100)  # the first generation, which has no duplicates
    assert popstat.compare("pagie", **options).results.repeats[0] == 0


def test_blocks_are_found_alike_in_slices_of_a_generation(monkeypatch):
    language = Language.of({"+": 2}, ["x", "y"])
    programs = random_trees(language, np.random.default_rng(0), 50, max_height=3)
    plus, x, _ = language.symbols
    block = Fragment(plus, (Fragment(x, ()), None))
    monkeypatch.setattr(inheritance, "_NODES_AT_ONCE", 40)
    whole = Matcher(TreeIndex(programs), ()).carriers(block)
    assert 0 < whole.sum() < 50
    assert (inheritance.carried(programs, [block], ())[:, 0] == whole).all()
