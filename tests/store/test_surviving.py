"""Resuming, damage, interruptions and other machines."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

import popstat
from evolve import InputError
from evolve.gp import GP
from popstat.cli import main
from popstat.store import Folder

OPTIONS = {
    "population": 100,
    "generations": 2,
    "max_height": 3,
    "views": "raw",
    "controls": "none",
    "experiments": 5000,
    "jobs": 1,
}
STORED = OPTIONS | {"figures": False}


@pytest.fixture(scope="module")
def unbroken():
    return popstat.study(runs=3, **OPTIONS)


def stored(path):
    return {file: file.stat().st_mtime_ns for file in path.glob("*/**/run*")}


def assert_same(study, other):
    for name in ("generations", "networks", "edges", "relations"):
        pd.testing.assert_frame_equal(getattr(study, name), getattr(other, name))


def test_more_runs_or_views_compute_only_what_is_new(unbroken, tmp_path):
    popstat.study(runs=2, out=tmp_path, **STORED)
    before = stored(tmp_path)
    assert_same(popstat.study(runs=3, out=tmp_path, **STORED), unbroken)
    grown = popstat.study(runs=1, out=tmp_path, **STORED | {"views": "labels"})
    assert (grown.runs, grown.views) == (3, ["raw", "labels"])
    assert before.items() < stored(tmp_path).items()


@pytest.mark.parametrize(
    "pattern", ["populations/data/run1.npz", "populations/*/run0.json.gz", "analyses/raw*/*/run2*"]
)
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_a_truncated_or_missing_file_is_named_and_made_again(unbroken, tmp_path, pattern, kept):
    shutil.copytree(unbroken.folder.path, tmp_path, dirs_exist_ok=True)
    (file,) = tmp_path.glob(pattern)
    file.unlink() if kept is None else os.truncate(file, int(kept * file.stat().st_size))
    with pytest.raises(InputError, match=file.name):
        popstat.load(tmp_path).edges, popstat.load(tmp_path).population(1)
    with pytest.warns(UserWarning, match=file.name):
        assert_same(popstat.study(runs=3, out=tmp_path, **STORED), unbroken)


def test_a_full_disk_loses_no_finished_run(unbroken, tmp_path, monkeypatch, capsys):
    def fsync(_):
        if len(stored(tmp_path)) >= 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    words = [f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS.items()]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert main(["study", *words, "--runs=3", "--no-figures", f"--out={tmp_path}"]) == 1
    assert "run1.json.gz: No space left on device" in capsys.readouterr().err
    with pytest.raises(InputError, match="unfinished"):
        popstat.load(tmp_path)
    assert_same(popstat.study(runs=3, out=tmp_path, **STORED), unbroken)


def test_a_folder_in_use_or_from_a_newer_release_is_refused(unbroken, tmp_path):
    with Folder(unbroken.folder.path).locked(), pytest.raises(InputError, match="in use"):
        popstat.study(runs=3, out=unbroken.folder.path, **OPTIONS)
    (tmp_path / "manifest.json").write_text(json.dumps(unbroken.folder.manifest | {"format": 99}))
    with pytest.raises(InputError, match="newer popstat"):
        popstat.load(tmp_path)


def test_a_killed_worker_is_reported():
    class Doomed(GP):
        def tell(self, errors):
            os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(OSError, match="worker process was killed"):
        popstat.study(algorithm=Doomed, runs=2, **OPTIONS | {"jobs": 2})


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_ctrl_c_says_how_to_carry_on_and_leaves_no_worker(tmp_path):
    words = [
        sys.executable,
        "-m",
        "popstat",
        "study",
        "--runs=500",
        "--generations=3",
        "--jobs=2",
        f"--out={tmp_path}",
    ]
    interruptible = {"process_group": 0, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, **interruptible) as process:
        wait_for(lambda: stored(tmp_path))
        workers = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "same command carries on" in said and "Traceback" not in said
    wait_for(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers), 20)


def test_dask_gives_the_same_tables_though_a_worker_is_killed(tmp_path):
    def dask(*words):
        command = [
            sys.executable,
            "-m",
            "dask",
            *words,
            "--host=127.0.0.1",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
        ]
        environment = os.environ | {"PYTHONPATH": str(Path(popstat.__file__).parent.parent)}
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL)

    def kill_one_midway():
        wait_for(lambda: len(stored(out)) >= 4)
        processes[-1].kill()

    contact, out = tmp_path / "scheduler.json", tmp_path / "out"
    processes = [dask("scheduler", "--port=0", f"--scheduler-file={contact}")]
    try:
        processes += [
            dask("worker", f"--scheduler-file={contact}", "--nthreads=2", "--no-nanny") for _ in range(2)
        ]
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        threading.Thread(target=kill_one_midway, daemon=True).start()
        options = STORED | {"runs": 10, "population": 300}
        remote = popstat.study(
            out=out, scheduler=json.loads(contact.read_text())["address"], **options | {"jobs": 4}
        )
        assert processes[-1].poll() == -signal.SIGKILL
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert_same(remote, popstat.study(**options))
