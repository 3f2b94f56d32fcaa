import os
import random

import pytest

import popstat
from evolve.compiling_notice import MARK
from popstat.collector import collect_seldom
from popstat.report import drawings, figures

# Or what a test sees on stderr would depend on which kernels earlier tests have compiled.
os.environ[MARK] = os.devnull
# pytest keeps every core busy already, so only a test that names its `jobs` starts workers.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"
collect_seldom()

HOSTILE = "$</script><script>document.title='run'</script><img/src=x>$"


@pytest.fixture(scope="session", autouse=True)
def _no_waiting_for_the_disk():
    """No test cuts the power, and the tests write many thousands of files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)
        yield


@pytest.fixture
def blank_images(monkeypatch):
    """For a test that needs a report's files, but not its pictures, which are most of its time."""
    svg = b'<svg viewBox="0 0 9 9"></svg>'
    for module in figures, drawings:
        monkeypatch.setattr(module, "in_every_format", lambda _: dict.fromkeys(("pdf", "png", "svg"), svg))


def _program(rng):
    """The two leaves under the first argument always agree, and nothing else depends on anything."""
    twin, third, fourth = (rng.choice([HOSTILE, "table", "x"]) for _ in range(3))
    root, left, right = (rng.choice(["+", "//"]) for _ in range(3))
    return f"({root} ({left} {twin} {twin}) ({right} {third} {fourth}))"


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    rng, folder = random.Random(0), tmp_path_factory.mktemp("planted")
    for run in (1, 2):
        for generation, size in {0: 1, 5: 300}.items():
            lines = [_program(rng) for _ in range(size)]
            (folder / f"run{run}_gen{generation}.txt").write_text("\n".join(lines))
    return popstat.analyze(folder, out=tmp_path_factory.mktemp("results"), jobs=1)
