"""DEAP set-ups as projects write them. Each function gives a toolbox and its problem."""

import operator
import random
import warnings
from functools import partial

import numpy as np
from deap import base, creator, gp, tools

import popstat

X = np.linspace(-1, 1, 8)
TARGET = X**3 + X


def primitives():
    pset = gp.PrimitiveSet("MAIN", 1)
    pset.renameArguments(ARG0="x")
    for function in operator.add, operator.sub, operator.mul:
        pset.addPrimitive(function, 2)
    pset.addTerminal(1)
    pset.addEphemeralConstant("real", partial(random.uniform, -1, 1))
    pset.addEphemeralConstant("normal", partial(np.random.normal, 0, 1))
    return pset


def individual_class(weights, kind=gp.PrimitiveTree):
    """Every set-up takes the same names, as when a notebook's cell is run again."""
    with warnings.catch_warnings(action="ignore"):
        creator.create("Fitness", base.Fitness, weights=weights)
        creator.create("Individual", kind, fitness=creator.Fitness)
    return creator.Individual


def toolbox_for(pset, weights, evaluate, select):
    toolbox = base.Toolbox()
    toolbox.register("expr", gp.genHalfAndHalf, pset=pset, min_=1, max_=3)
    toolbox.register("individual", tools.initIterate, individual_class(weights), toolbox.expr)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", select)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("expr_mut", gp.genFull, min_=0, max_=2)
    toolbox.register("mutate", lambda tree: gp.mutUniform(tree, toolbox.expr_mut, pset))
    for name in "mate", "mutate":
        toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), 4))
    return toolbox


def regression(weights=(-1.0,), values=lambda misses, tree: (misses.mean(),), select=None, **options):
    pset = primitives()

    def evaluate(tree):
        return values(np.abs(gp.compile(tree, pset)(X) - TARGET), tree)

    select = select or partial(tools.selTournament, tournsize=3)
    return toolbox_for(pset, weights, evaluate, select), popstat.DeapProblem(pset, evaluate, **options)


def roulette():
    return regression((2.0,), lambda misses, _: (np.exp(-misses.mean()),), tools.selRoulette, maximize=True)


def lexicase():
    return regression((-1.0,) * len(X), lambda misses, _: tuple(misses), tools.selAutomaticEpsilonLexicase)


def objectives():
    """The error is the second objective, and is maximised."""
    values = lambda misses, tree: (len(tree), -misses.mean())  # noqa: E731
    return regression((-1.0, 1.0), values, tools.selNSGA2, objective=1, maximize=True)


def typed():
    def choose(condition, one, other):
        return np.where(condition, one, other)

    pset = gp.PrimitiveSetTyped("MAIN", [float], float, "IN")
    pset.addPrimitive(operator.mul, [float, float], float)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(choose, [bool, float, float], float)
    pset.addTerminal(True, bool)
    pset.addEphemeralConstant("number", partial(random.uniform, -2, 2), float)

    def evaluate(tree):
        return (np.abs(gp.compile(tree, pset)(X) - np.abs(X)).mean(),)

    toolbox = toolbox_for(pset, (-1.0,), evaluate, partial(tools.selTournament, tournsize=3))
    return toolbox, popstat.DeapProblem(pset, evaluate)


def two_trees():
    """The toolbox has no `population`, and its operators look a class up in `creator`."""
    pset, toolbox = primitives(), base.Toolbox()
    individual_class((-1.0,), list)

    def individual():
        return creator.Individual(gp.PrimitiveTree(gp.genFull(pset, 1, 2)) for _ in range(2))

    def evaluate(pair):
        first, second = (gp.compile(tree, pset)(X) for tree in pair)
        return (np.abs(first * second - TARGET).mean(),)

    def mate(one, other):
        tree = random.randrange(2)
        one[tree], other[tree] = gp.cxOnePoint(one[tree], other[tree])
        return one, other

    def mutate(pair):
        gp.mutNodeReplacement(pair[np.random.randint(2)], pset)
        return (pair,)

    for function in individual, evaluate, mate, mutate:
        toolbox.register(function.__name__, function)
    toolbox.register("select", tools.selTournament, tournsize=2)
    return toolbox, popstat.DeapProblem([pset, pset], evaluate)
