"""A folder with the files that the snippets name, and a popstat whose work can be scaled down."""

import inspect
import operator
import random
from dataclasses import dataclass
from functools import wraps

import numpy as np
import pandas as pd
import pytest
from deap import base, gp, tools
from matplotlib import pyplot

import popstat

CAPS = {
    "study": {"runs": 2, "population": 100, "generations": 2, "experiments": 5000},
    "compare": {"runs": 2, "evaluations": 2000},
    "learn": {"runs": 2, "evaluations": 2000},
    "analyze": {"experiments": 5000},
    "contrast": {},
    "redraw": {},
}


@dataclass
class Effort:
    """How much of the work that a snippet asks for is done."""

    full_size: bool = False
    figures: bool = False  # they are most of a small study's time, and tests/report covers them


def scaled_down(verb, caps, effort):
    parameters = inspect.signature(verb).parameters

    @wraps(verb)
    def call(*arguments, **options):
        limits = {"jobs": 1} if effort.full_size else caps | {"jobs": 1}
        for name, cap in limits.items():
            if name in parameters:
                options[name] = min(options.get(name) or cap, cap)
        if "figures" in parameters and not effort.figures:
            options["figures"] = False
        return verb(*arguments, **options)

    return call


@pytest.fixture
def effort(monkeypatch):
    effort = Effort()
    for name, caps in CAPS.items():
        monkeypatch.setattr(popstat, name, scaled_down(getattr(popstat, name), caps, effort))
    yield effort
    pyplot.close("all")


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """Holds data.csv (a, b, y), wine.csv (id, acid, sugar, quality) and two runs of programs in runs/."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    a, b = np.random.default_rng(0).uniform(1, 3, (2, 60))
    pd.DataFrame({"a": a, "b": b, "y": a * b + a}).to_csv("data.csv", index=False)
    pd.DataFrame({"acid": a, "sugar": b, "quality": a + b}).to_csv("wine.csv", index_label="id")
    rng = random.Random(0)
    (tmp_path / "runs").mkdir()
    for name in ("run1_gen0", "run1_gen1", "run2_gen0", "run2_gen1"):
        programs = [random_program(rng, height=3) for _ in range(40)]
        errors = [program.count("x") + rng.random() for program in programs]
        pd.DataFrame({"program": programs, "error": errors}).to_csv(f"runs/{name}.csv", index=False)
    return tmp_path


class Error(base.Fitness):
    weights = (-1.0,)


class Individual(gp.PrimitiveTree):
    def __init__(self, nodes):
        super().__init__(nodes)
        self.fitness = Error()


@pytest.fixture
def deap_script():
    """The names that a reader's DEAP script has already: pset, evaluate, toolbox, population and stats."""
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.add, 2)
    pset.addPrimitive(operator.mul, 2)
    pset.addPrimitive(operator.sub, 2)
    pset.addTerminal(1.0)

    def evaluate(individual):
        x = np.linspace(-1, 1, 10)
        return (float(np.mean((gp.compile(individual, pset)(x) - (x**3 + x)) ** 2)),)

    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: Individual(gp.genFull(pset, 1, 3)))
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutNodeReplacement, pset=pset)
    toolbox.decorate("mate", gp.staticLimit(len, 15))
    random.seed(0)
    population = [Individual(gp.genFull(pset, 1, 3)) for _ in range(30)]
    stats = tools.Statistics(len)
    return {"pset": pset, "evaluate": evaluate, "toolbox": toolbox, "population": population, "stats": stats}


def random_program(rng, height):
    if not height:
        return rng.choice("xy")
    left, right = (random_program(rng, rng.randrange(height)) for _ in range(2))
    return f"({rng.choice('+*')} {left} {right})"
