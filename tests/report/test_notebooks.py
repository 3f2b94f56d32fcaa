from pathlib import Path

import pytest

nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")

ROOT = Path(__file__).parents[2]
# A fifth of the usual budget gives the usual number of trials for each relation.
FEWER_EXPERIMENTS = """
import functools, popstat
popstat.study = functools.partial(popstat.study, experiments=100_000)
popstat.analyze = functools.partial(popstat.analyze, experiments=100_000)
"""


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_its_results(path, tmp_path, monkeypatch):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit notebooks without outputs"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(FEWER_EXPERIMENTS))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    errors = "".join(output.text for output in outputs if output.get("name") == "stderr")
    assert "UserWarning" not in errors
    assert "RuntimeWarning" not in errors
    assert any("text/html" in output.get("data", {}) for output in outputs)
