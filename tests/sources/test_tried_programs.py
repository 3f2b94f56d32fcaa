"""The programs that time a DEAP fitness, or show whether it has changed, are ones that its set could make."""

import operator
import random
from functools import partial
from itertools import pairwise

import pytest
from deap import gp

import popstat
from popstat.evidence.forecast import pace_of_runs
from popstat.store.origin import behaviour


def test_their_constants_keep_to_the_range_of_their_type():
    pset = gp.PrimitiveSetTyped("main", [float], float)
    pset.addPrimitive(operator.truediv, [float, int], float)
    pset.addEphemeralConstant("divisor", partial(random.randint, 2, 4), int)
    pset.addEphemeralConstant("dividend", partial(random.uniform, -9, 9), float)
    divisors = set()

    def evaluate(tree):
        divisors.update(node.value for node in tree if node.ret is int)
        return len(tree)

    problem = popstat.DeapProblem(pset, evaluate)
    behaviour(problem)
    pace_of_runs([(problem, 1)])
    assert divisors == {2, 3, 4}


def test_a_study_runs_where_the_types_force_tall_programs():
    kinds = [type(f"Stage{stage}", (), {}) for stage in range(8)]
    pset = gp.PrimitiveSetTyped("main", kinds[:1], kinds[-1])
    for taken, given in pairwise(kinds):
        pset.addPrimitive(abs, [taken], given, name=f"to{given.__name__}")
    small = {"runs": 1, "population": 10, "generations": 1, "views": "shape", "controls": "none", "jobs": 1}
    with pytest.warns(UserWarning, match="no terminal has"):
        study = popstat.study(popstat.DeapProblem(pset, len), max_height=9, experiments=0, **small)
    assert set(study.population(0, 1).sizes) == {8}
