"""Findings depend on neither the zero, the unit nor the direction of a fitness."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from told import on_screen

import popstat
from evolve import Language, Problem, search
from evolve.gp import GP
from popstat.evidence.differences import ERROR, differences

RNG = np.random.default_rng(0)
MOVES = [  # a factor and an offset. A negative factor makes a fitness that is maximised
    (1, 1e7),
    (1e-9, 0),
    (-1, 200),
    (-(10 ** RNG.uniform(-3, 3)), RNG.uniform(-1000, 1000)),
]


class Moved(Problem):
    """An error that falls with each (* x y), and rises with the size."""

    name, language = "moved", Language.of({"+": 2, "*": 2, "sin": 1}, "xyz")

    def __init__(self, factor, offset):
        self.factor, self.offset = factor, offset

    def fitness(self, programs):
        names = np.array([symbol.name for symbol in programs.language.symbols])[programs.symbols]
        starts = np.flatnonzero((names[:-2] == "*") & (names[1:-1] == "x") & (names[2:] == "y"))
        owners = np.repeat(np.arange(len(programs)), programs.sizes)
        copies = np.bincount(owners[starts], minlength=len(programs))
        return (20 + programs.sizes / 70 - copies) * self.factor + self.offset

    def errors(self, programs):
        return self.fitness(programs) * np.sign(self.factor)


@pytest.fixture(scope="module")
def runs():
    samplers = [GP(Moved.language, np.random.default_rng(run), 120, max_height=3) for run in range(6)]
    return [[sampler.population for _ in islice(search(sampler, Moved(1, 0)), 3)] for sampler in samplers]


def findings(runs, problem, with_problem):
    log = pd.DataFrame(
        {"run": run, "generation": generation, "program": programs.text(index), "fitness": fitness}
        for run, populations in enumerate(runs)
        for generation, programs in enumerate(populations)
        for index, fitness in enumerate(problem.fitness(programs))
    )
    study = popstat.analyze(
        log,
        problem=problem if with_problem else None,
        hints=popstat.Hints(maximize=problem.factor < 0, minimize=problem.factor > 0),
        experiments=30_000,
        views="local",
        controls="none",
        jobs=1,
    )
    return {
        "headline": study.headline,
        "verdicts": study.verdicts[["verdict", "evidence", "strength"]].round(2).to_csv(),
        "blocks": study.blocks[["block", "verdict", "evidence"]].to_csv(),
        "progress": "little progress" in on_screen(study),
        "grounds": study.profile.grounds,
        "prior": (study.profile.context, study.profile.prior.blocks),
    }


@pytest.mark.parametrize("with_problem", [False, True])
def test_a_study_finds_the_same(runs, with_problem):
    expected = findings(runs, Moved(1, 0), with_problem)
    assert not expected["progress"] and "Programs do better with" in expected["headline"]
    for move in MOVES:
        assert findings(runs, Moved(*move), with_problem) == expected, move


def test_a_contrast_finds_the_same():
    rng = np.random.default_rng(0)
    errors = np.exp(rng.normal(np.repeat([0, 3], 6), 2))
    runs = pd.DataFrame({"setup": np.repeat(["a", "b"], 6), "run": range(12), "kind": "progress"})

    def p(errors):
        sizes = runs.assign(measure="mean size", value=np.arange(12) % 5)
        return differences(pd.concat([runs.assign(measure=ERROR, value=errors), sizes])).p.tolist()

    for factor, offset in MOVES:
        assert p(errors * abs(factor) + offset * np.sign(factor)) == p(errors)
