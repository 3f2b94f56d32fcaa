"""Following a fragment, populations as lists, and a maximised fitness as the user's own number."""

import operator
import pickle

import numpy as np
import pandas as pd
import pytest
from deap import base, gp
from told import told as whole_story

import popstat
from evolve import InputError, Population, parse
from popstat import curves
from popstat.plots import measures, trends

QUICK = dict(views="local", controls="none", jobs=1)
LOG = {
    0: ["(sin x)", "(+ x (sin 2.5))", "(+ (sin y) x)", "x"],
    2: ["(+ x x)", "(+ x x)", "(sin (sin 0.5))", "(+ y 2.5)"],
}


@pytest.mark.parametrize("constants", ["pooled", "distinct"])
def test_any_fragment_can_be_followed(constants):
    study = popstat.analyze(LOG, {0: ["y"]}, constants=constants, **QUICK)
    assert study.follow("(sin _)").to_numpy().tolist() == [[0, 0, 0.75], [0, 2, 0.25], [1, 0, 0]]
    shares = {
        "sin(_)": [0.75, 0.25, 0],
        "(+ x (sin _))": [0.5, 0, 0],
        "(+ x x)": [0, 0.5, 0],
        "(sin 2.50)": [0.25, 0, 0],
        "y": [0.25, 0.25, 1],
        study.population(0)[2]: [0, 0.25, 0],
    }
    assert {text: study.follow(text).share.tolist() for text in shares} == shares
    assert study.follow("(+ x (sin _))", commutative="none").share[0] == 0.25


def test_a_fragment_is_followed_as_the_study_s_blocks_are():
    study = popstat.analyze(LOG, commutative="none", **QUICK)
    assert study.follow("(+ x (sin _))").share[0] == 0.25
    for text, cause in {
        "(cos _)": "no symbol .cos _.",
        "(sin _ _)": "no symbol",
        "(sin": "cannot read",
    }.items():
        with pytest.raises(InputError, match=cause):
            study.follow(text)
    for text in ("_", "", None):
        with pytest.raises(InputError, match="cannot read"):
            study.follow(text)


def test_a_population_indexes_and_iterates_like_a_list():
    texts = LOG[0]
    programs = parse(texts).scored([3, 1, 2, np.inf])
    assert list(programs) == texts and list(reversed(programs)) == texts[::-1] and "x" in programs
    assert list(programs[1::2]) == texts[1::2] and list(programs[9:]) == [] and programs[-1] == "x"
    assert list(programs[programs.errors < 3]) == list(programs[[1, 2]]) == texts[1:3]
    program = pickle.loads(pickle.dumps(programs[np.int64(1)]))
    assert (program, program.error, program.fitness, program.size, program.height) == (texts[1], 1, 1, 4, 2)
    for index in (4, -5):
        with pytest.raises(IndexError):
            programs[index]
    with pytest.raises(TypeError):
        programs[1.5]


def hits_log(shift=0):
    rows = [
        (run, generation, program, 10 * generation + place + 50 + shift + run / 10)
        for run in range(5)
        for generation, programs in LOG.items()
        for place, program in enumerate(programs)
    ]
    return pd.DataFrame(rows, columns=["run", "generation", "program", "fitness"])


@pytest.mark.parametrize("told", [True, False])
def test_a_maximised_fitness_is_shown_as_the_user_s_own_number(told):
    study = popstat.analyze(hits_log(), maximize=told, **QUICK)
    assert "median best fitness 73.2" in whole_story(study)
    assert (study.generations.best_error[1], study.measures.best_error[1]) == (-73, -73)
    assert study.measures.best_fitness[1] == 73
    best = pickle.loads(pickle.dumps(Population.join([study.population()] * 2))).best(1)
    assert (best[0].fitness, best[0].error, best.fitness[0]) == (73, -73, 73)
    assert "<th>fitness</th>" in best._repr_html_() and "<td>73</td>" in best._repr_html_()
    for ax in (
        measures.plot_errors(curves.measures(study), study.maximized),
        trends.plot_best_error(curves.best_error(study), maximized=study.maximized),
    ):
        assert "fitness" in ax.get_ylabel() and ax.lines[0].get_ydata()[-1] == pytest.approx(73.2)


def test_a_contrast_shows_a_maximised_fitness():
    result = popstat.contrast({"low": hits_log(), "high": hits_log(20)})
    assert "best fitness (73.2 against 93.2, p = " in result.headline and "low < high" in result.summary()
    assert result.differences.value[0] == -73.2


@pytest.mark.parametrize(("weights", "maximized"), [((2.0,), True), ((-1.0, 1.0), False), ((1.0,) * 4, True)])
def test_a_recorder_keeps_the_direction_of_the_weights(weights, maximized, tmp_path):
    individual = type("Individual", (gp.PrimitiveTree,), {})([gp.Terminal("x", True, object)])
    individual.fitness = type("Fitness", (base.Fitness,), {"weights": weights})((7.0,) * len(weights))
    recorder = popstat.Recorder(out=tmp_path)
    recorder.record([individual])
    study = popstat.analyze(recorder, **QUICK)
    assert study.maximized == maximized and study.population()[0].fitness == 7


def test_runs_on_a_maximised_problem_show_its_fitness(tmp_path):
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.add, 2)
    problem = popstat.DeapProblem(pset, lambda tree: min(len(tree), 3), maximize=True)
    study = popstat.study(problem, runs=1, generations=1, population=20, experiments=0, **QUICK)
    assert "median best fitness 3," in whole_story(study)
    result = popstat.compare(
        problem, algorithms="gp:population=20", runs=2, evaluations=40, jobs=1, out=tmp_path
    )
    assert "median training fitness of 3" in result.summary() and result.results.train_error[0] == -3
    assert "training fitness of 3" in (tmp_path / "report.html").read_text()
