"""A fitness of several values gives the same error, and the same words on it, from every source."""

import operator
import random

import numpy as np
import pandas as pd
import pytest
from deap import base, gp
from told import on_screen

import popstat
from evolve import InputError
from popstat.evidence.evaluator import translated
from popstat.sources.reading import Reading
from popstat.sources.runs import read_runs
from popstat.sources.trees import population_of

QUICK = {"views": "local", "controls": "none", "jobs": 1, "experiments": 0}
MEAN = "mean of the fitness's 6 values, taken for errors by case"

PSET = gp.PrimitiveSet("main", 1)
for function in operator.add, operator.mul, operator.sub:
    PSET.addPrimitive(function, 2)
PSET.addTerminal(1)


class Individual(gp.PrimitiveTree):
    pass


def by_case(tree, cases=6):
    inputs = np.linspace(0.1, 2, cases)
    return np.abs(gp.compile(tree, PSET)(inputs) - inputs**3)


def scored(rows, weights):
    individuals = [Individual.from_string("add(ARG0, 1)", PSET) for _ in rows]
    for individual, row in zip(individuals, rows, strict=True):
        individual.fitness = type("Fitness", (base.Fitness,), {"weights": weights})(row)
    return individuals


def generation(cases=6):
    random.seed(0)
    individuals = [Individual(gp.genHalfAndHalf(PSET, 1, 3)) for _ in range(20)]
    fitness = type("Fitness", (base.Fitness,), {"weights": (-1.0,) * cases})
    for individual in individuals:
        individual.fitness = fitness(tuple(by_case(individual, cases)))
    return individuals


def recorded(individuals, **options):
    recorder = popstat.Recorder(**options)
    recorder.record(individuals)
    return recorder


def errors(source, **hints):
    return read_runs(source, reading=Reading(popstat.Hints(**hints)))[0][0].errors.tolist()


@pytest.mark.parametrize(
    ("count", "options", "column"),
    [
        (1, {}, 0),
        (3, {}, 0),
        (4, {}, None),
        (2, {"cases": True}, None),
        (6, {"cases": False}, 0),
        (6, {"objective": 0}, 0),
        (6, {"cases": False, "objective": 4}, 4),
    ],
)
def test_every_source_follows_one_rule(count, options, column, saved, tmp_path):
    individuals = generation(count)
    rows = [one.fitness.values for one in individuals]
    right = pytest.approx([sum(row) / count if column is None else row[column] for row in rows], rel=1e-12)

    assert errors(recorded(individuals, **options)) == right
    assert errors(recorded(individuals, out=tmp_path / "run", **options).out) == right
    for wrapped in np.asarray, tuple, list, lambda values: (values,), lambda values: values[:, None]:
        problem = popstat.DeapProblem(PSET, lambda tree, f=wrapped: f(by_case(tree, count)), **options)
        assert problem.errors(translated(population_of(individuals), problem.language)) == right

    hints = {"by_case": column is None, "objective": column} if options else {}
    assert errors(individuals, **hints) == right
    for cells in rows, list(map(np.array, rows)):
        assert errors(pd.DataFrame({"program": map(str, individuals), "error": cells}), **hints) == right
    log = pd.DataFrame({"program": map(str, individuals), "error": rows}).to_csv(index=False)
    assert errors(saved(log, "log.csv"), **hints) == right
    ecj = "".join(f"Evaluated: T\nFitness: [{' '.join(map(str, row))}]\nTree 0:\n x\n" for row in rows)
    assert errors(saved(ecj, "out.stat"), minimize=True, **hints) == right


@pytest.mark.parametrize(
    ("weights", "error"),
    [((1.0,) * 4, -3), ((-1, -2, -0.5, -10), 3), ((-1, -1, -1, 1), 0), ((-1, -1, -1, 0), 2)],
)
def test_a_weights_sign_counts_and_its_size_does_not(weights, error):
    assert errors(scored([(1, 2, 3, 6)], weights)) == [error]


def test_cases_in_one_array_under_one_weight():
    assert errors(scored([(np.array([1.0, 2, 3, 6]),)], (-2.0,))) == [3]


def test_one_case_that_is_not_finite_fails_its_program(saved):
    rows = [(1, 2, 3, 6), (1, np.nan, 1, 1), (1, 1, -np.inf, 1), (1, np.inf, -np.inf, 1), ()]
    right = [3, *[np.inf] * 4]
    assert errors(scored(rows, (-1.0,) * 4)) == right
    assert errors(saved("program;error\n" + "".join(f"f(x);{row}\n" for row in rows))) == right
    answers = iter([rows[0]] * 3 + rows)
    problem = popstat.DeapProblem(PSET, lambda tree: next(answers))
    assert problem.errors(translated(population_of(generation()[:5]), problem.language)).tolist() == right


def test_a_logged_penalty_may_be_one_number_but_a_row_cut_short_is_refused(saved):
    log = "program;error\nf(x);1e9\nf(x);array([1., 2., 3., 6.])\n"
    assert errors(saved(log)) == [1e9, 3]
    with pytest.raises(InputError, match=r"line 4.*fewer than the 4 cases"):
        errors(saved(f"{log}f(x);(1, 2)\n"))


@pytest.mark.parametrize(("library", "maker"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_another_librarys_frame_with_a_list_of_cases(library, maker):
    make = getattr(pytest.importorskip(library), maker)
    assert errors(make({"program": ["f(x)", "g(x)"], "error": [[1, 2, 3, 6], [0, 0, 0, 4]]})) == [3, 1]


def test_what_follows_the_objective_need_not_be_a_number():
    problem = popstat.DeapProblem(PSET, lambda tree: (len(tree), {"note": 1}))
    programs = translated(population_of(generation()), problem.language)
    assert problem.errors(programs).tolist() == programs.sizes.tolist()


def test_options_that_cannot_hold_are_refused():
    for make in popstat.Recorder, lambda **options: popstat.DeapProblem(PSET, by_case, **options):
        with pytest.raises(InputError, match="either errors by case or objectives"):
            make(cases=True, objective=0)
        with pytest.raises(InputError, match="cases must be true or false"):
            make(cases=50)
    with pytest.raises(InputError, match="no objective 6"):
        recorded(generation(), objective=6)
    with pytest.raises(InputError, match="no objective 6"):
        popstat.DeapProblem(PSET, by_case, objective=6)
    with pytest.raises(InputError, match="kept only each program's error"):
        errors(recorded(generation()), objective=1)


def test_the_output_says_how_the_error_was_taken(capsys):
    study = popstat.analyze(recorded(generation()), problem=popstat.DeapProblem(PSET, by_case), **QUICK)
    assert capsys.readouterr().out.count(MEAN) == 1
    assert study.error_note == f"The error is the {MEAN}."
    study = popstat.study(popstat.DeapProblem(PSET, by_case), runs=1, population=10, generations=1, **QUICK)
    assert MEAN in study.error_note
    assert "objective 2 of the fitness's 6" in str(popstat.preview(recorded(generation(), objective=2)))
    assert "fitness's" not in str(popstat.preview(generation(cases=1)))


def test_a_recorders_folder_and_the_stored_study_remember_it(tmp_path, capsys):
    recorded(generation(), out=tmp_path / "runs" / "0")
    study = popstat.analyze(tmp_path / "runs", **QUICK)
    assert MEAN in capsys.readouterr().out
    assert MEAN in popstat.load(study.folder.path).error_note
    with pytest.raises(InputError, match="kept only each program's error"):
        errors(tmp_path / "runs", objective=0)


def test_summaries_and_the_page_say_it_too(tmp_path):
    study = popstat.analyze(recorded(generation()), out=tmp_path, **QUICK)
    assert study.edges.empty and MEAN in on_screen(study)
    assert "taken for errors by case" in (tmp_path / "report.html").read_text(encoding="utf-8")
    problem = popstat.DeapProblem(PSET, by_case)
    comparison = popstat.compare(problem, algorithms="gp", runs=2, population=10, evaluations=20, jobs=1)
    assert MEAN in " ".join(comparison.summary().split())


def test_sources_that_take_the_error_differently_are_named():
    first = recorded(generation(), objective=0)
    with pytest.warns(UserWarning) as caught:
        popstat.analyze(first, problem=popstat.DeapProblem(PSET, by_case), **QUICK)
    assert any("give both the same cases= or objective=" in str(one.message) for one in caught)
    with pytest.warns(UserWarning, match="errors are not alike"):
        read_runs(first, recorded(generation()))
