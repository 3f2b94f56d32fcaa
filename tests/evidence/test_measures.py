"""Each measure against a plain twin, which runs one program on one case at a time."""

import math
import statistics
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import popstat
from evolve import Language, Numeric, Population, Problem, parse, random_trees
from evolve.problems import find_problem
from evolve.programs.printing import fold
from popstat import curves
from popstat.evidence.evaluator import Evaluator, translated
from popstat.evidence.measures import COLUMNS, measures_table

LANGUAGE = Language.of({"+": 2, "-": 2, "*": 2}, ["x", "0", "1"], (-1.0, 1.0))
TRAIN, TEST = [-2.0, -1.0, 0.5, 1.0, 3.0], [2.0, 4.0, 1e60]
OPERATIONS = {"+": float.__add__, "-": float.__sub__, "*": float.__mul__}
OVERFLOWING = [
    "(* 1e300 (* 1e300 x))",  # infinite
    "(- (* 1e300 1e300) (* 1e300 1e300))",  # not a number
    "(* 1e200 x)",  # finite, but its square is not
    "(* 1e100 x)",
    "(* 2e100 x)",  # these two differ, though neither fits in 32 bits
]
GENERATIONS = [
    ["x", "x", "(+ x 0)", "1", "(+ 1 1)", *OVERFLOWING],
    ["(+ (* x x) (- x x))", "(* (+ 0.1 0.2) x)", "(* x 0.3)", "(+ x 1)"],
    ["(* (* (* x x) (* x x)) (* 0.1 1))", *OVERFLOWING[3:]],  # the best overflows on the test set
    OVERFLOWING[:3],
]


def target(x):
    return x * x + 1


def problem():
    train, test = (({"x": xs}, list(map(target, xs))) for xs in (TRAIN, TEST))
    return Numeric("square", LANGUAGE, train, test)


def output(program, x):
    def value(name, arguments):
        return OPERATIONS[name](*arguments) if arguments else x if name == "x" else float(name)

    return fold(program.nodes, value)


def rmse(outputs, xs):
    misses = [got - target(x) for got, x in zip(outputs, xs, strict=True)]
    error = math.sqrt(sum(miss * miss for miss in misses) / len(xs))
    return error if math.isfinite(error) else math.inf


def error_of(program, xs=TRAIN):
    return rmse([output(program, x) for x in xs], xs)


def scored(programs):
    programs = programs if isinstance(programs, Population) else translated(parse(programs), LANGUAGE)
    return programs.scored(list(map(error_of, programs)))


def plain_measures(programs):
    errors = list(map(error_of, programs))
    best = min(programs, key=lambda program: (error_of(program), program.size))
    behaviours = {
        tuple(f"{output(program, x) + 0.0:.10g}" for x in TRAIN) if error < math.inf else "failed"
        for program, error in zip(programs, errors, strict=True)
    }
    constant = statistics.mean(map(target, TRAIN))
    return {
        "best_error": min(errors),
        "median_error": statistics.median(errors),
        "constant_error": rmse([constant] * len(TRAIN), TRAIN),
        "test_error": error_of(best, TEST) if min(errors) < math.inf else math.nan,
        "constant_test_error": rmse([constant] * len(TEST), TEST),
        "distinct_programs": len(set(programs)) / len(programs),
        "distinct_behaviours": len(behaviours) / len(programs),
        "distinct_errors": len({f"{error:.10g}" for error in errors}) / len(programs),
        "mean_size": statistics.mean(program.size for program in programs),
        "best_size": best.size if min(errors) < math.inf else math.nan,
        "failed": errors.count(math.inf) / len(programs),
    }


class OwnFitness(Problem):
    name, language, calls = "own", LANGUAGE, 0

    def errors(self, programs):
        OwnFitness.calls += len(programs)
        return list(map(error_of, programs))

    def test_errors(self, programs):
        OwnFitness.calls += len(programs)
        return [error_of(program, TEST) for program in programs]


@pytest.fixture(scope="module")
def run():
    random = random_trees(LANGUAGE, np.random.default_rng(0), 100, 3)
    return dict(enumerate(map(scored, [*GENERATIONS, random])))


def test_each_measure_agrees_with_its_definition(run):
    table = measures_table([run], [Evaluator(problem())])
    assert list(table) == list(COLUMNS) and table.test_error[2] == math.inf
    for generation, programs in run.items():
        expected = plain_measures(programs)
        assert dict(table.loc[generation, list(expected)]) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("(+ (* x x) (- x x))", 3),
        ("(* 1 (+ 0 (* x x)))", 3),
        ("(+ x (* 0 (* 1e200 x)))", 1),
        ("(+ (* x x) 1)", 5),  # which solves the problem
        ("(+ (* x x) 100)", 5),  # cutting the 100 lowers the error, so it did something
        ("(* 1e100 (+ x 0))", 3),
    ],
)
def test_inactive_code_is_what_can_be_cut_without_changing_the_error(text, needed):
    programs = scored([text])
    table = measures_table([{0: programs}], [Evaluator(problem())])
    assert table.inactive[0] == pytest.approx(1 - needed / programs.sizes[0])


def test_a_bare_log_gets_the_measures_that_it_can(run):
    table = measures_table([run])
    blank = {"test_error", "constant_test_error", "distinct_behaviours", "inactive", "scaled_error"}
    assert set(table.columns[table.isna().all()]) == blank
    assert table.constant_error[3] == min(
        p.error for programs in run.values() for p in programs if "x" not in p
    )
    unscored = measures_table([{0: parse(["x", "x", "(+ x y)", "y"])}]).dropna(axis=1)
    assert unscored.to_dict("records") == [dict(run=0, generation=0, distinct_programs=0.75, mean_size=1.5)]


def test_a_log_with_errors_by_case_has_behaviours():
    programs = parse(["x", "y", "z", "w"]).scored([1, 1, 1, np.inf])
    programs = programs.with_cases([[0, 2], [2, 0], [0, 2], [np.inf, np.inf]])
    assert measures_table([{0: programs}]).distinct_behaviours[0] == 0.75


@pytest.mark.parametrize("name", ["multiplexer", "parity", "top-half"])
def test_behaviours_and_constants_of_problems_that_are_not_numeric(name):
    built_in = find_problem(name)
    programs = random_trees(built_in.language, np.random.default_rng(0), 200, 3)
    errors, cases = built_in.errors_by_case(programs)
    row = measures_table([{0: programs.scored(errors)}], [Evaluator(built_in)]).iloc[0]
    assert row.distinct_behaviours == len(set(map(tuple, cases))) / 200
    assert row.constant_error == 0.5 or built_in.language.is_typed


def test_where_every_program_is_a_number_there_is_no_constant_to_beat():
    assert measures_table([{0: parse(["1", "(+ 1 1)"]).scored([2, 1])}]).constant_error.isna().all()


@pytest.mark.parametrize("budget", [0, 1, 3, 70, 90, 5000])
def test_a_users_fitness_is_called_within_the_budget_and_counted(run, budget):
    full = measures_table([run], [Evaluator(problem())])
    evaluator, OwnFitness.calls = Evaluator(OwnFitness()), 0
    table = measures_table([run], [evaluator], budget)
    assert OwnFitness.calls == evaluator.evaluations <= budget
    for column in ("inactive", "test_error"):  # what the budget did not reach is blank, and never wrong
        known = table[column].notna() | (budget == 5000)
        assert table[column][known].tolist() == pytest.approx(full[column][known].tolist(), nan_ok=True)
    if budget >= 70:
        assert table.constant_error[0] == pytest.approx(full.constant_error[0], rel=1e-4)


def test_a_noisy_fitness_has_no_inactive_code(run):
    assert measures_table([run], [Evaluator(problem())], is_noisy=True).inactive.isna().all()


def test_a_study_stores_and_draws_measures_that_overflow(run, tmp_path):
    wild = {
        generation: replace(programs, errors=programs.errors * 1e200) for generation, programs in run.items()
    }
    study = popstat.analyze(run, wild, views="local", controls="none", out=tmp_path, jobs=1)
    pd.testing.assert_frame_equal(popstat.load(tmp_path).measures, measures_table([run, wild]))
    assert np.isfinite(curves.measures(study)["median"].dropna()).all()
    assert "figures/measures" in (tmp_path / "report.html").read_text()


def test_an_earlier_release_s_folder_has_measures():
    study = popstat.load(Path(__file__).parent.parent / "fixtures/format2/study")
    assert study.measures.best_error.tolist() == study.generations.best_error.tolist()


def test_the_scaled_error_is_that_of_the_program_that_scaling_suits_best():
    programs = scored(["x", "(* x x)", "(- x (* x (* x x)))", "(+ x (* x x))"])
    outputs = [[output(program, x) for x in TRAIN] for program in programs]
    lines = [np.polyval(np.polyfit(row, list(map(target, TRAIN)), 1), row) for row in outputs]
    table = measures_table([{0: programs}], [Evaluator(problem())])
    assert table.scaled_error[0] == pytest.approx(min(rmse(line, TRAIN) for line in lines), abs=1e-9)
    assert measures_table([{0: programs}], [Evaluator(OwnFitness())]).scaled_error.isna().all()
