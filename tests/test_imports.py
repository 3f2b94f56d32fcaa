"""A command imports only the slow libraries that it uses."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import popstat

SLOW = {"numba", "matplotlib.figure", "pgmpy", "sklearn", "sympy", "scipy.stats", "networkx"}
COMMAND = "import sys; from popstat.cli import main; assert not main(sys.argv[1:]); print(*sys.modules)"


def slow_imports(*words):
    output = subprocess.check_output([sys.executable, "-c", COMMAND, *map(str, words)], text=True)
    return SLOW.intersection(output.splitlines()[-1].split())


def test_predicting_needs_no_compiler(tmp_path):
    table = pd.DataFrame({"a": np.arange(30.0), "kind": list("pq") * 15}).eval("y = 3 * a")
    table.to_csv(tmp_path / "table.csv", index=False)
    popstat.fit(table, target="y", evaluations=1000).model.save(tmp_path / "model.json")
    assert not slow_imports("predict", tmp_path / "model.json", tmp_path / "table.csv")


def test_a_finished_study_is_neither_analysed_nor_drawn(planted):
    popstat.redraw(planted.folder.path, jobs=1)
    assert slow_imports("report", planted.folder.path) <= {"numba"}


def test_a_command_keeps_pyarrow_from_reserving_a_gigabyte_of_addresses(tmp_path):
    pytest.importorskip("pyarrow")
    (tmp_path / "log.txt").write_text("(+ x x)\n")
    script = f"{COMMAND}; import pyarrow; print(pyarrow.default_memory_pool().backend_name)"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ARROW")}
    command = [sys.executable, "-c", script, "analyze", tmp_path / "log.txt", "--dry-run"]
    assert subprocess.check_output(command, env=environment, text=True).split()[-1] == "system"
