"""What every bundled sampler must do."""

import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from evolve import InputError, Language, Numeric, Problem, parse, search
from evolve.algorithms import ALGORITHMS, Algorithm

BUDGET = 1500
X, Y = np.random.default_rng(0).uniform(-2, 2, (2, 20))
ARITHMETIC = Language.of({"+": 2, "-": 2, "*": 2}, ["x", "y"])
MIXED = Language.of({"neg": 1, "+": 2, "%": 2, "if": 3}, ["x", "y", "1.0"], constants=(-2, 2))


def toy(language=ARITHMETIC, kind=Numeric):
    return kind("toy", language, ({"x": X, "y": Y}, X * Y + X))


class Share(Problem):
    name = "share"
    language = Language.of({"+": 2, "-": 2, "*": 2}, ["x", "a", "b", "c", "d", "e"])

    def __init__(self, sign):
        self.sign = sign

    def errors(self, programs):
        so_far = np.append(0, np.cumsum(programs.symbols == self.language.symbols.index(("x", 0))))
        shares = np.diff(so_far[programs.offsets]) / np.maximum(programs.sizes, 1)
        return self.sign * (shares + 0.01 * (programs.hashes / 2**64))  # some keep one program of each error


def start(name, problem, seed=0, **settings):
    algorithm = Algorithm.find(name).with_defaults(**{"population": 60, "evaluations": BUDGET, **settings})
    return algorithm.start(problem, np.random.default_rng(seed))


def history(name, seed=0):
    problem = toy()
    steps = search(start(name, problem, seed), problem, 300)
    return [int(key) for step in steps for key in step.evaluated.hashes]


every_sampler = pytest.mark.parametrize("name", [*ALGORITHMS, "boap:genome=gep", "boap:genome=curried"])


@every_sampler
def test_programs_are_well_formed_and_keep_the_limits(name):
    problem, limits = toy(MIXED), {"max_height": 3, "max_size": 15}
    declared = Algorithm.find(name).defaults
    for step in search(start(name, problem, **limits), problem, 600):
        programs = step.evaluated.take(step.evaluated.sizes > 0)
        texts = [programs.text(program) for program in range(len(programs))]
        np.testing.assert_array_equal(parse(texts, MIXED).sizes, programs.sizes)
        assert not programs.constants[programs.symbols != MIXED.constant].any()
        assert "max_height" not in declared or (programs.heights <= 3).all()
        assert "max_size" not in declared or (programs.sizes <= 15).all()
    assert step.evaluations == 600


@every_sampler
def test_the_population_carries_its_own_errors(name):
    problem = toy()
    sampler = start(name, problem)
    for _ in islice(search(sampler, problem), 4):
        errors = problem.errors(sampler.population)
        assert len(errors)
        np.testing.assert_allclose(sampler.population.errors, np.where(np.isfinite(errors), errors, np.inf))


@every_sampler
@pytest.mark.parametrize("failing", [2, 1])
def test_failed_programs_are_survived(name, failing):
    class Failing(Numeric):
        def errors(self, programs):
            return np.where(programs.hashes % failing == 0, np.nan, super().errors(programs))

    problem = toy(kind=Failing)
    *_, last = search(start(name, problem), problem, 300)
    assert last.evaluations == 300


@every_sampler
def test_a_sampler_makes_more_of_what_is_rewarded(name):
    def share_of_x(sign):
        """Late in a run whose error is `sign` times each program's share of x."""
        problem = Share(sign)
        steps = search(start(name, problem, max_height=4), problem, BUDGET)
        errors = np.concatenate([step.evaluated.errors for step in steps])
        return sign * errors[np.isfinite(errors)][-BUDGET // 2 :].mean()

    assert share_of_x(-1) > 1.5 * share_of_x(+1)


@every_sampler
def test_a_bad_setting_is_refused(name):
    for setting in {"population", "max_size", "max_height"} & set(Algorithm.find(name).defaults):
        for value in (-1, "many"):
            with pytest.raises(InputError, match=setting):
                start(name, toy(), **{setting: value})


@every_sampler
def test_a_population_that_cannot_fit_in_memory_is_refused(name):
    with pytest.raises(InputError, match=r"population .* limit"):
        start(name, toy(), population=30_000_000)


@pytest.fixture(scope="module")
def fresh_process():
    """Answers each algorithm's name with its history. One process serves all, to spare start-up time."""
    script = f"import runpy, sys; history = runpy.run_path({__file__!r})['history']\n"
    script += "for name in sys.stdin: print(history(name.strip()), flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[2], **pipes) as process:
        yield process


@every_sampler
def test_the_seed_alone_decides_the_run(name, fresh_process):
    here = history(name)
    print(name, file=fresh_process.stdin)
    assert fresh_process.stdout.readline().strip() == str(here)
    assert history(name, seed=1) != here
