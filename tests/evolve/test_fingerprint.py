import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import evolve
from evolve.fingerprint import UnknowableError, fingerprint

EVERYTHING = """
from evolve.algorithms import ALGORITHMS, Algorithm
from evolve.fingerprint import fingerprint
from evolve.problems import PROBLEMS, find_problem
print([fingerprint(Algorithm.find(name)) for name in ALGORITHMS])
print([fingerprint(find_problem(name)) for name in PROBLEMS])
"""
DEAP = """
import functools, operator, random
import numpy as np, pandas as pd
from deap import base, creator, gp
pset = gp.PrimitiveSet("main", 1)
pset.addPrimitive(operator.add, 2)
pset.addEphemeralConstant("number", functools.partial(random.uniform, -1, 1))
creator.create("Fit", base.Fitness, weights=(-1.0,))
frame = pd.DataFrame({"x": [1.0, 2.0], "name": ["a", "b"]})
@functools.cache
def helper(value, scale=2):
    return {"a", "b"}, frame, creator.Fit, value * scale
toolbox = base.Toolbox()
toolbox.register("evaluate", lambda tree: helper(gp.compile(tree, pset)))
"""


def test_bundled_and_deap_objects_have_the_same_fingerprints_in_every_process():
    script = f"{EVERYTHING}{DEAP}print(fingerprint(toolbox))"
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


@pytest.mark.filterwarnings("ignore:A class named")
@pytest.mark.parametrize(
    "edit", [("operator.add", "operator.mul"), ("-1, 1", "-2, 1"), ("2.0]", "3.0]"), ("scale=2", "scale=3")]
)
def test_a_change_deep_in_a_deap_set_up_is_seen(edit, monkeypatch):
    monkeypatch.setattr(
        sys.modules["__main__"], "__file__", "site-packages/runner/__main__.py", raising=False
    )

    def stamp(script):
        names = {"__name__": "__main__"}
        exec(script, names)
        return fingerprint(names["toolbox"])

    assert stamp(DEAP) == stamp(DEAP) != stamp(DEAP.replace(*edit))


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Writes a user's package, and gives its function `rate` as a new process would import it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "lab/samplers").mkdir(parents=True)

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
            del sys.modules[name]

    def written(body, settings):
        forget()
        files = {"__init__": "", "rates": settings, "samplers/__init__": "", "samplers/settings": settings}
        for name, text in {**files, "samplers/mine": f"def rate():\n    {body}"}.items():
            (tmp_path / f"lab/{name}.py").write_text(text)
        return import_module("lab.samplers.mine").rate

    yield written
    forget()


@pytest.mark.parametrize(
    "body",
    [
        "from .settings import X; return X",
        "from . import settings; return settings.X",
        "from ..rates import X as x; return x",
        "from lab import rates; return rates.X",
        "from lab import rates; return getattr(rates, 'X')",
        "import lab.rates; return lab.rates.X",
        "import lab.samplers.settings as s; return s.X",
        "".join(f"a = 0.{k}1; " for k in range(300)) + "from .settings import X; return X",
    ],
    ids=lambda body: body[-50:],
)
def test_what_a_function_imports_counts_whether_or_not_it_has_run(body, lab):
    rate = lab(body, "X = 1")
    before = fingerprint(rate)
    assert rate() == 1 and fingerprint(rate) == before
    assert fingerprint(lab(body, "X = 1  # a comment")) == before != fingerprint(lab(body, "X = 2"))


def test_an_import_that_breaks_cannot_be_looked_into(lab):
    with pytest.raises(UnknowableError, match="no GPU"):
        fingerprint(lab("from . import settings", "raise RuntimeError('no GPU')"))


def test_our_own_imports_inside_functions_count_without_being_made(tmp_path):
    shutil.copytree(Path(evolve.__file__).parent, tmp_path / "evolve", ignore=lambda *_: ["__pycache__"])
    (tmp_path / "evolve/early.py").write_text("def work():\n    from evolve import late")
    (tmp_path / "evolve/late.py").write_text("from evolve.later import X\nraise SystemExit(1)")
    script = "import evolve; print(evolve.fingerprint.fingerprint(evolve.early.work))"

    def stamp(text):
        (tmp_path / "evolve/later.py").write_text(text)
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path)

    assert stamp("X = 1") != stamp("X = 2")


def test_an_upgrade_of_the_compilers_lock_outdates_no_run():
    script = """
import sys, types
from evolve import fingerprint as module, search
from evolve.gp import GP
installed = module.distributions
later = [types.SimpleNamespace(version="99")]
module.distributions = lambda name=None: later if name == sys.argv[1] else installed(name=name)
print(module.fingerprint(GP, search))
"""
    now, with_lock, with_compiler = (
        subprocess.check_output([sys.executable, "-c", script, name]) for name in ("", "filelock", "numba")
    )
    assert now == with_lock != with_compiler
