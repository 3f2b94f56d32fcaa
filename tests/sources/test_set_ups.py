"""DEAP as people set it up: each kind is recorded, analysed with its problem, and then given its profile."""

import operator
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pytest
from deap import algorithms, base, gp, tools

import popstat
from evolve import parse
from popstat.evidence.evaluator import translated
from tests.sources.test_several_trees import QUICK, X, adf_error, adf_sets, arithmetic

SIZE, GENERATIONS = 32, 3
TOURNAMENT = partial(tools.selTournament, tournsize=3)


def simple(population, toolbox, stats):
    return algorithms.eaSimple(population, toolbox, 0.5, 0.4, GENERATIONS, stats, verbose=False)[0]


def mu_plus_lambda(population, toolbox, stats):
    arguments = SIZE, SIZE, 0.5, 0.4, GENERATIONS, stats
    return algorithms.eaMuPlusLambda(population, toolbox, *arguments, verbose=False)[0]


class SetUp(NamedTuple):
    pset: Any
    evaluate: Callable
    weights: tuple = (-1.0,)
    select: Callable = TOURNAMENT
    loop: Callable = simple
    options: dict = {}  # noqa: RUF012 (never changed)


def residuals(pset, tree):
    return np.abs(gp.compile(tree, pset)(X, X[::-1] ** 2) - X**3 - X)


def typed():
    pset = gp.PrimitiveSetTyped("main", [float, float], float)
    for function in operator.add, operator.mul:
        pset.addPrimitive(function, [float, float], float)
    for function in operator.lt, operator.gt:
        pset.addPrimitive(function, [float, float], bool)
    pset.addPrimitive(np.where, [bool, float, float], float)
    pset.addTerminal(True, bool)
    return SetUp(pset, lambda tree: (residuals(pset, tree).mean(),))


def by_case():
    pset = arithmetic("main", 2)
    return SetUp(pset, lambda tree: tuple(-residuals(pset, tree)), (1.0,) * len(X), tools.selLexicase)


def several_trees():
    psets = adf_sets()
    return SetUp(psets, partial(adf_error, psets))


def several_objectives():
    pset = arithmetic("main", 2)
    evaluate = lambda tree: (len(tree), residuals(pset, tree).mean())  # noqa: E731
    return SetUp(pset, evaluate, (-1.0, -1.0), tools.selSPEA2, mu_plus_lambda, {"objective": 1})


def nsga2():
    pset = arithmetic("main", 2)
    evaluate = lambda tree: (residuals(pset, tree).mean(), len(tree))  # noqa: E731
    return SetUp(pset, evaluate, (-1.0, -1.0), tools.selNSGA2, mu_plus_lambda)


def all_at_once():
    """A typed main tree with an untyped ADF, errors by case, and (mu + lambda)."""
    main, adf = typed().pset, gp.PrimitiveSetTyped("ADF0", [float, float], float)
    for function in operator.add, operator.sub, operator.mul:
        adf.addPrimitive(function, [float, float], float)
    main.addADF(adf)

    def evaluate(trees):
        return tuple(np.abs(gp.compileADF(trees, [main, adf])(X, X[::-1] ** 2) - X**3 - X))

    return SetUp([main, adf], evaluate, (-1.0,) * len(X), tools.selLexicase, mu_plus_lambda)


def evolved(set_up, seed, stats=None, profile=None):
    has_trees = isinstance(set_up.pset, list)
    fitness = type("Fitness", (base.Fitness,), {"weights": set_up.weights})
    kind = type("Individual", (list if has_trees else gp.PrimitiveTree,), {})

    def initialize():
        if has_trees:
            return [gp.PrimitiveTree(gp.genFull(pset, 1, 3)) for pset in set_up.pset]
        return gp.genFull(set_up.pset, 1, 3)

    def mate(one, other):
        gp.cxOnePoint(*((one, other) if not has_trees else random.choice(list(zip(one, other, strict=True)))))
        return one, other

    def mutate(one):
        tree, pset = (
            random.choice(list(zip(one, set_up.pset, strict=True))) if has_trees else (one, set_up.pset)
        )
        gp.mutNodeReplacement(tree, pset)
        return (one,)

    if profile:
        initialize, mutate = profile.initializer(set_up.pset), profile.mutation(set_up.pset)
    toolbox = base.Toolbox()
    vars(toolbox).update(evaluate=set_up.evaluate, select=set_up.select, mate=mate, mutate=mutate)
    random.seed(seed)
    population = [kind(initialize()) for _ in range(SIZE)]
    for individual in population:
        individual.fitness = fitness()
    return set_up.loop(population, toolbox, stats)


@pytest.mark.parametrize("make", [typed, by_case, several_trees, several_objectives, nsga2, all_at_once])
def test_it_is_recorded_analysed_with_its_problem_and_given_a_profile(make, recwarn):
    set_up = make()
    recorders = [popstat.Recorder(**set_up.options) for _ in range(4)]
    for seed, recorder in enumerate(recorders[:3]):
        evolved(set_up, seed, recorder)
    problem = popstat.DeapProblem(set_up.pset, set_up.evaluate, **set_up.options)
    study = popstat.analyze(recorders[:3], problem=problem, experiments=2000, **QUICK)
    assert study.testing["evaluations"] > 500 and not study.testing["failed"] and not recwarn

    evolved(set_up, 3, recorders[3], study.profile)
    last = translated(recorders[3].generations[GENERATIONS], problem.language)
    problem = problem.maximized() if set_up.weights[0] > 0 else problem
    assert problem.errors(last) == pytest.approx(last.errors)
    assert problem.has_cases == (last.case_errors is not None) == (len(set_up.weights) == len(X))
    if problem.has_cases:
        assert problem.errors_by_case(last)[1].tolist() == last.case_errors.tolist()


def test_a_penalty_counts_on_every_case_and_a_failure_is_infinite_on_all():
    values = {3: [1, 2, 3, 6], 5: 99, 1: [1, np.nan, 0, 0]}
    problem = popstat.DeapProblem(arithmetic("main", 1), lambda tree: values[len(tree)])
    texts = ["(add ARG0 ARG0)", "(add ARG0 (add ARG0 ARG0))", "ARG0"]
    errors, cases = problem.errors_by_case(parse(texts, problem.language))
    assert (errors.tolist(), cases.tolist()) == ([3, 99, np.inf], [[1, 2, 3, 6], [99] * 4, [np.inf] * 4])


def test_a_study_makes_its_calls_through_the_users_map_whatever_the_jobs():
    set_up, mapped = nsga2(), []
    with ThreadPoolExecutor(2) as pool:

        def counting(call, individuals):
            mapped.extend(individuals)
            return pool.map(call, individuals)

        problem = popstat.DeapProblem(set_up.pset, set_up.evaluate, map=counting)
        comparison = popstat.compare(problem, algorithms="gp", runs=2, population=50, evaluations=200, jobs=2)
    assert len(mapped) >= comparison.results.evaluations.sum() > 200
