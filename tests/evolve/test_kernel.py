import os
import subprocess
import sys
from pathlib import Path

import evolve

FILES = {
    "parts/__init__.py": "from parts.steps import step\n",
    "parts/steps.py": """
from typing import NamedTuple
from evolve.kernel import kernel
STEP = 1
class Pair(NamedTuple):
    first: int
    second: int
@kernel
def step(value):
    return value + STEP
""",
    "caller.py": """
from evolve.kernel import awaits_compiling, kernel
from parts import step
from parts.steps import Pair
@kernel
def outer(value):
    return step(value)
@kernel
def first(pair):
    return pair.first
print(awaits_compiling(outer), outer(10), first(Pair(first=1, second=2)), len(outer.compiled.stats.cache_hits))
""",
}


def test_compiled_code_is_reused_until_what_it_reaches_changes_or_its_file_is_damaged(tmp_path):
    """It also fails when numba stops reading the private fields that the cache sets."""
    (tmp_path / "parts").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    root = str(Path(evolve.__file__).parents[1])
    environment = os.environ | {"PYTHONPATH": root, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run(*edits):
        steps = tmp_path / "parts/steps.py"
        for old, new in edits:
            steps.write_text(steps.read_text().replace(old, new))
        command = [sys.executable, "-B", "caller.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert run() == ["True", "11", "1", "0"]
    assert run(("STEP = 1", "# a comment\nSTEP = 1")) == ["False", "11", "1", "1"]
    swapped = "first: int\n    second: int", "second: int\n    first: int"
    assert run(("STEP = 1", "STEP = 5"), swapped) == ["True", "15", "1", "0"]

    for pattern, share in ("*.nbi", 0), ("*.nbc", 0.5):
        for file in (tmp_path / "cache").rglob(pattern):
            file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
        assert run()[1:] == ["15", "1", "0"]
    assert run()[1:] == ["15", "1", "1"]
