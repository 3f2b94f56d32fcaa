import os
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pytest

import evolve
from evolve.compiling_notice import MARK, NOTICE
from evolve.kernel import in_any_order, inline, kernel

ROOT = str(Path(evolve.__file__).parents[1])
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
    environment = os.environ | {"PYTHONPATH": ROOT, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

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


RACER = """
import sys, time
from pathlib import Path
from evolve.kernel import kernel
@kernel
def total(count):
    return sum([value * value for value in range(count)])
total.compiled
Path(sys.argv[1]).touch()
while not (Path("a").exists() and Path("b").exists()):
    time.sleep(0.005)
print(total(4), len(total.compiled.stats.cache_misses))
"""


def test_of_two_processes_one_compiles_and_one_says_so(tmp_path):
    (tmp_path / "racer.py").write_text(RACER)
    own = {"PYTHONPATH": ROOT, "NUMBA_CACHE_DIR": str(tmp_path / "cache"), MARK: str(tmp_path / "told")}

    def race():
        options = {"cwd": tmp_path, "env": os.environ | own, "text": True, "stdout": PIPE, "stderr": PIPE}
        racers = [subprocess.Popen([sys.executable, "-B", "racer.py", name], **options) for name in "ab"]
        outputs, messages = zip(*(racer.communicate() for racer in racers), strict=True)
        return sorted(outputs), "".join(messages)

    assert race() == (["14 0\n", "14 1\n"], f"{NOTICE}\n")
    (tmp_path / "told").unlink()
    assert race() == (["14 0\n", "14 0\n"], "")


@inline
def _halved(values, place):
    if place < 0:
        raise ValueError("no such place")
    return values[place] / 2


@in_any_order
def _sum(values):
    total = 0.0
    for place in range(len(values)):
        total += _halved(values, place)
    return total


@kernel
def _left_to_right(values):
    total = 0.0
    for value in values:
        total += value
    return total


@in_any_order
def _both(values, place):
    return _sum(values), _left_to_right(values), _halved(values, place)


def test_a_kernel_that_another_calls_keeps_its_own_options_and_errors():
    values = np.array([1e16, *[1.0] * 1000])  # each 1 is lost, unless they are added first
    assert _both(values, 1) == (pytest.approx(5e15), 1e16, 0.5)
    assert np.isnan(_both(np.append(values, np.nan), 1)[0])
    with pytest.raises(ValueError, match="no such place"):
        _both(values, -1)
