"""Errors by case reach lexicase selection through a guide, a pilot and a study's controls."""

from itertools import islice

import numpy as np
import pytest

import popstat
from evolve import InputError, search
from evolve.algorithms import Algorithm
from evolve.prior import guided
from evolve.problems import find_problem
from popstat.profile.pilot import Piloted
from popstat.views.controls import ControlProblem

LEXICASE = Algorithm.find("gp:selection=lexicase:population=100:elite=40")


@pytest.mark.parametrize("remembered", [1000, guided.REMEMBERED_BY_CASE])
def test_a_piloted_and_guided_sampler_is_told_each_programs_own_cases(remembered, monkeypatch):
    monkeypatch.setattr(guided, "REMEMBERED_BY_CASE", remembered)
    problem = find_problem("nguyen-7")
    sampler = Piloted(LEXICASE, problem, np.random.default_rng(0), 2000, "profile")
    for _ in search(sampler, problem, 4000):
        pass
    programs = sampler.population
    assert sampler.changes and len(programs) == 100
    sound = programs.take(np.isfinite(programs.errors))
    np.testing.assert_array_equal(sound.case_errors, problem.errors_by_case(sound)[1])


@pytest.mark.parametrize("control", ["random", "hash"])
def test_a_control_leaves_lexicase_many_parents(control):
    problem = ControlProblem(control, find_problem("parity"), np.random.default_rng(0), tied=True)
    sampler = LEXICASE.start(problem, np.random.default_rng(0))
    list(islice(search(sampler, problem), 2))
    programs = sampler.population
    assert len(set(programs.parents[programs.operators != "copy"])) > 15


def test_a_pilot_refuses_a_problem_without_cases_before_any_run():
    with pytest.raises(InputError, match="errors by case, and ant gives"):
        popstat.compare("ant", algorithms="gp:selection=lexicase+profile", runs=2, jobs=1)
