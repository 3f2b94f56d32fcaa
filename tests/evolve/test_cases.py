from copy import deepcopy
from itertools import islice

import numpy as np
import pytest
from trees import MIXED

from evolve import InputError, Numeric, Problem, memory, parse, random_trees, search
from evolve.algorithms import Algorithm
from evolve.gp import GP
from evolve.problems import find_problem
from evolve.problems.classification import Classification, Multiclass
from popstat.store.archive import Archive
from popstat.store.layout import DATA
from popstat.studies.evolution import evolve_run
from popstat.studies.memory import RunMemory

X, Y = np.random.default_rng(0).normal(size=(2, 30))
CASES = {"x": X, "y": Y}, X * Y


def some_programs(problem):
    return random_trees(problem.language, np.random.default_rng(0), 60)


def root_mean_square(table):
    return np.sqrt(np.mean(table**2, axis=1))


def mean(table):
    return table.mean(axis=1)


@pytest.mark.parametrize(
    ("problem", "combined"),
    [
        ("pagie", root_mean_square),
        ("keijzer-4:scaling=linear", root_mean_square),
        ("pagie:scaling=power", root_mean_square),
        ("nguyen-1", lambda table: table.sum(axis=1)),
        ("parity:bits=3", mean),
        ("multiplexer:bits=11", mean),
        ("parity:bits=15", mean),
        (Classification("two", CASES[0], X > Y), mean),
        (Multiclass("three", CASES[0], np.arange(30) % 3), mean),
        (Numeric("own", MIXED, CASES, loss=lambda outputs, targets: mean((outputs - targets) ** 4)), mean),
    ],
)
def test_the_cases_add_up_to_the_error(problem, combined):
    problem = find_problem(problem)
    programs = some_programs(problem)
    errors, table = problem.errors_by_case(programs)
    assert problem.has_cases
    np.testing.assert_array_equal(errors, problem.errors(programs))
    sound = np.isfinite(errors)
    np.testing.assert_allclose(combined(table[sound]), errors[sound])


def test_each_column_is_one_case():
    _, table = Numeric("product", MIXED, CASES).errors_by_case(parse(["x", "y", "x"], MIXED))
    np.testing.assert_allclose(table, abs(np.array([X, Y, X]) - X * Y))
    _, table = find_problem("parity:bits=2").errors_by_case(parse(["d0", "(or d0 d1)"]))
    assert table.tolist() == [[1, 0, 1, 0], [1, 1, 1, 0]]


class Penalised(Numeric):
    def errors(self, programs):
        return super().errors(programs) + programs.sizes


@pytest.mark.parametrize(
    "problem",
    [
        find_problem("ant"),
        find_problem("max"),
        Penalised("penalised", MIXED, CASES),
        Numeric(
            "relative", MIXED, CASES, loss=lambda out, targets: mean((out - targets) ** 2) / targets.var()
        ),
        Numeric("correlation", MIXED, CASES, loss=lambda out, targets: 1 - np.corrcoef(targets, out)[0, 1:]),
        Numeric("weighted", MIXED, CASES, loss=lambda out, targets: abs(out - targets) @ abs(X)),
    ],
)
def test_lexicase_without_cases_is_refused_by_name(problem):
    with pytest.raises(
        InputError, match=f"lexicase selection needs errors by case, and {problem.name} gives"
    ):
        Algorithm.find("gp:selection=lexicase").start(problem, np.random.default_rng(0))


def test_cases_that_would_not_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr(memory, "_room", lambda: 1e9)
    problem = find_problem("parity:bits=20")
    with pytest.raises(InputError, match="errors of 60 programs on 1,048,576 cases needs about"):
        problem.errors_by_case(some_programs(problem))


class Given(Problem):
    name, language = "given", MIXED

    def __init__(self, result):
        self.result, self.calls = result, []

    def errors(self, programs):
        self.calls.append("errors")
        return self.result[0]

    def errors_by_case(self, programs):
        self.calls.append("errors_by_case")
        return self.result


class Listener:
    def __init__(self, wants_cases):
        self.wants_cases = wants_cases

    def ask(self):
        return parse(["x", "y", "x"], MIXED)

    def tell(self, *told):
        self.told = [array.tolist() for array in told]


@pytest.mark.parametrize("wants_cases", [False, True])
def test_one_evaluation_tells_a_sampler_what_it_wants_and_never_nan(wants_cases):
    problem, sampler = Given(([1, np.nan, 2], [[0, 2], [0, 0], [np.nan, 2]])), Listener(wants_cases)
    assert next(search(sampler, problem)).evaluations == 3
    assert problem.calls == ["errors_by_case" if wants_cases else "errors"]
    assert sampler.told == [[1, np.inf, 2], [[0, 2], [np.inf, np.inf], [np.inf, 2]]][: 1 + wants_cases]


@pytest.mark.parametrize("result", [np.ones((3, 2)), ([1, 2, 3], [1, 2, 3]), ([1], [[1]]), None])
def test_a_wrong_table_of_cases_is_named(result):
    with pytest.raises(InputError, match=r"Given\.errors_by_case must return a pair"):
        next(search(Listener(True), Given(result)))


def test_cases_follow_their_programs_through_limits_elites_and_copies():
    problem = Numeric("product", MIXED, CASES)
    settings = {"population": 60, "max_height": 3, "selection": "lexicase", "elite": 3}
    sampler = GP(MIXED, np.random.default_rng(0), **settings)
    select = sampler.toolbox.select
    sampler.toolbox.register("select", lambda trees, k: select(deepcopy(trees), k))
    for _ in islice(search(sampler, problem), 5):
        programs = sampler.population
        np.testing.assert_array_equal(programs.case_errors, problem.errors_by_case(programs)[1])


def test_lexicase_adopts_only_programs_whose_cases_are_known():
    sampler = GP(MIXED, np.random.default_rng(0), population=20, selection="lexicase")
    sampler.tell(np.ones(len(sampler.ask())), np.ones((20, 2)))
    found = parse(["x", "y"], MIXED).scored([0, 0])
    sampler.adopt(found)
    sampler.adopt(found.with_cases([[np.nan, np.nan], [0, 0]]))
    sampler.toolbox.register("mate", lambda first, second: (first, second))
    sampler.toolbox.register("mutate", lambda tree: (tree,))
    assert set(sampler.ask().hashes) == {found.hashes[1]}


def test_lexicase_solves_a_multiplexer():
    problem = find_problem("multiplexer")
    sampler = GP(problem.language, np.random.default_rng(0), population=200, selection="lexicase")
    assert any(step.evaluated.errors.min() == 0 for step in search(sampler, problem, 6000))


def test_a_study_stores_the_fingerprints_of_the_cases_and_not_the_cases():
    problem, algorithm = find_problem("parity:bits=3"), Algorithm.find("gp:selection=lexicase:population=40")
    stored = Archive(evolve_run(problem, algorithm, 2, DATA, 0, 0, RunMemory(63, 0)).archive)[2]
    assert stored.case_errors is None
    expected = stored.with_cases(problem.errors_by_case(stored)[1]).case_fingerprints
    assert stored.case_fingerprints.tolist() == expected.tolist()
