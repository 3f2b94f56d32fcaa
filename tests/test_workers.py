"""Tasks on a Dask cluster that lives in this process, on loopback."""

import os
import subprocess
import sys
import threading
import time

import psutil
import pytest
from distributed import LocalCluster, get_worker

from popstat.workers import Workers


def span(key):
    start = time.monotonic()
    time.sleep(0.05)
    return get_worker().name, start, time.monotonic()


def spans(cluster, jobs):
    workers = Workers(jobs, cluster.scheduler_address)
    return dict(workers.run("tasks", span, range(6), lambda key: (key,)))


def local_cluster(workers, threads):
    place = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=workers, threads_per_worker=threads, processes=False, **place)


def test_tasks_wait_for_a_late_worker_and_none_runs_in_the_client():
    with local_cluster(0, 1) as cluster, pytest.warns(UserWarning, match="no workers yet"):
        threading.Timer(2.5, cluster.scale, [1]).start()
        assert {key: name for key, (name, *_) in spans(cluster, None).items()} == dict.fromkeys(range(6), 0)


def test_jobs_is_how_many_tasks_are_under_way():
    with local_cluster(1, 4) as cluster:
        for jobs in (1, 2):
            found = spans(cluster, jobs).values()
            assert (
                max(sum(start <= moment < end for _, start, end in found) for _, moment, _ in found) <= jobs
            )


def test_a_worker_ends_with_its_parent_though_getppid_does_not_change():
    """As on Windows. Here the watched process is not the worker's parent at all."""
    script = "import sys, time; from popstat.workers import _end_with_parent as watch"
    script += "; watch(int(sys.argv[1])); print(flush=True); time.sleep(60)"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    parent = psutil.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    command = [sys.executable, "-c", script, str(parent.pid)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as worker:
        worker.stdout.readline()
        assert worker.poll() is None
        parent.kill()
        assert worker.wait(20) == 1
    parent.wait()


@pytest.mark.parametrize(("count", "before"), [(0, 0), (1, 1), (9, 1), (17, 7)])
def test_the_callers_own_work_waits_until_most_results_are_stored(count, before):
    events = []
    for key, _ in Workers(jobs=1).run(
        "tasks", abs, range(count), lambda key: (key,), lambda: events.append("own")
    ):
        events.append(key)
    assert events == [*range(before), "own", *range(before, count)]


def test_a_stop_in_the_callers_own_work_brings_no_warning(recwarn):
    with pytest.raises(ZeroDivisionError):
        list(Workers(jobs=2).run("tasks", abs, range(6), lambda key: (key,), lambda: 1 / 0))
    assert not recwarn


def test_a_file_that_a_users_module_leaves_open_is_whole_when_our_process_ends(tmp_path):
    (tmp_path / "mine.py").write_text("LOG = open('log.txt', 'w')\ndef fitness(): LOG.write('a call')")
    script = "from popstat.collector import collect_seldom; collect_seldom(); import mine; mine.fitness()"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "log.txt").read_text() == "a call"
