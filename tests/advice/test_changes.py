"""Every change is an option that popstat takes, and a line that DEAP runs."""

import operator
import random
import shlex

import numpy as np
import pytest
from deap import algorithms, base, gp, tools

import popstat
from evolve import Scaled, problems
from evolve.algorithms import Algorithm
from popstat.advice.changes import CHANGES, StudySetup, as_option, suited
from popstat.advice.findings import FINDINGS
from popstat.cli.arguments import parse
from popstat.cli.reading import gather_hints
from popstat.studies.steps import StudySteps

X = np.linspace(-1, 1, 5)
TARGETS = 3 * X**2 + 1
PSET = gp.PrimitiveSet("main", 1)
PSET.addPrimitive(operator.add, 2)
PSET.addPrimitive(operator.mul, 2)


class CaseErrors(base.Fitness):
    weights = (-1.0,) * len(X)


class Individual(gp.PrimitiveTree):
    def __init__(self, nodes):
        super().__init__(nodes)
        self.fitness = CaseErrors()


def evaluate(individual):
    return tuple(np.abs(gp.compile(individual, PSET)(X) - TARGETS))


def individual():
    return Individual(gp.genFull(PSET, 1, 2))


def new_toolbox():
    toolbox = base.Toolbox()
    toolbox.register("population", tools.initRepeat, list, individual)
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutNodeReplacement, pset=PSET)
    return toolbox


def after_the_line(name, size=20):
    """A script's variables. Its chances add up to over 1, which eaSimple allows and eaMuPlusLambda does not."""
    random.seed(0)
    toolbox = new_toolbox()
    population, _ = algorithms.eaSimple(toolbox.population(size), toolbox, 0.5, 0.1, 0, verbose=False)
    script = {"np": np, "operator": operator, "algorithms": algorithms, "gp": gp, "tools": tools}
    script |= {"toolbox": toolbox, "population": population, "offspring": list(population)}
    script |= {"cxpb": 0.9, "mutpb": 0.2, "ngen": 1, "outputs": X**2, "targets": TARGETS}
    script["pset"] = gp.PrimitiveSet("other", 1)
    exec(CHANGES[name].deap.format(in_numpy="np.sin, np.pow"), script)
    return script


def test_the_line_for_editing_breeds_as_many_children_as_the_script_did(monkeypatch):
    bred = []
    monkeypatch.setattr(algorithms, "eaMuPlusLambda", lambda *given: bred.append(given[3] * given[6]))
    after_the_line("editing", size=300)
    assert bred == [300]


@pytest.mark.parametrize("name", CHANGES)
def test_deap_runs_the_line(name):
    script = after_the_line(name)
    last, _ = algorithms.eaSimple(script["population"], script["toolbox"], 0.5, 0.1, 1, verbose=False)
    assert all(individual.fitness.valid for individual in last)
    assert np.allclose(script["outputs"], TARGETS) == (name == "scaling")


@pytest.fixture
def setup_of(monkeypatch):
    """What a call of `study` would run."""
    monkeypatch.setattr(StudySteps, "run", lambda *arguments: arguments[-1].setup)
    monkeypatch.setattr("popstat.studies.verbs.fingerprint", lambda *_: "")
    return lambda **options: popstat.study("nguyen-7", **options)


def essence(setup):
    sampler = setup.algorithm.sampler
    settings = {**setup.algorithm.defaults, **setup.algorithm.settings}
    return type(setup.problem), getattr(sampler, "__name__", ""), settings, setup.generations


def test_each_option_gives_the_set_up_that_is_tried(setup_of):
    seen = {"functions"}  # which needs a reference solution, and is tested with that
    for start in {"algorithm": "gp:tournament=8", "population": 40}, {"algorithm": "deap:population=30"}:
        start |= {"generations": 21}
        setup = setup_of(**start)
        for name in (CHANGES.keys() - seen) | {"mutation", "larger-population"}:
            if settings := suited(setup, name):
                command, python = as_option(setup.algorithm, settings)
                keywords = eval(f"dict({python})")
                assert essence(setup_of(**start | keywords)) == essence(setup.changed(settings)), name
                _, _, typed = parse(["study", *shlex.split(command)])
                gather_hints(typed)
                assert {key: typed[key] for key in keywords} == keywords
                seen.add(name)
    assert seen == set(CHANGES) == {change for finding in FINDINGS.values() for change in finding.changes}


def test_a_toolbox_is_changed_where_it_is_made():
    toolbox = new_toolbox()
    algorithm = Algorithm.find(popstat.DeapAlgorithm(toolbox, 30))
    command, python = as_option(algorithm, {"mutpb": 0.5})
    assert not command
    assert eval(f"dict({python})")["algorithm"].settings == {"cxpb": 0.5, "mutpb": 0.5, "population": 30}


def test_a_change_that_the_problem_refuses_does_not_suit():
    gp = Algorithm.find("gp:max_height=4")
    for problem, name in [
        (problems.find_problem("ant"), "lexicase"),
        (problems.find_problem("parity"), "scaling"),
        (Scaled(problems.find_problem("pagie")), "scaling"),
        (problems.find_problem("max"), "taller"),
    ]:
        assert not suited(StudySetup(problem, gp, 10), name)


def test_no_tournament_is_advised_under_lexicase_selection():
    setup = StudySetup(problems.find_problem("pagie"), Algorithm.find("gp:selection=lexicase"), 10)
    assert not suited(setup, "stronger-selection") and not suited(setup, "weaker-selection")


def test_a_sampler_whose_settings_mean_something_else_is_left_as_it_is():
    def sampler(language, rng, tournament=None, selection="rank"):
        return {"rank": object()}[selection]

    setup = StudySetup(problems.find_problem("pagie"), Algorithm.find(sampler), 10)
    assert not suited(setup, "lexicase") and not suited(setup, "stronger-selection")
