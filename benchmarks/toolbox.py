"""`DeapAlgorithm` against DEAP's `eaSimple`, on DEAP's example of symbolic regression.

python benchmarks/toolbox.py
"""

import math
import operator
import random
import time
from functools import partial
from itertools import islice

import numpy as np
from deap import algorithms, base, creator, gp, tools

import popstat
from evolve import search
from evolve.algorithms import Algorithm

RUNS, POPULATION, GENERATIONS = 30, 100, 20
POINTS = [x / 10 for x in range(-10, 10)]


def divide(left, right):
    return left / right if right else 1


pset = gp.PrimitiveSet("MAIN", 1)
for function in operator.add, operator.sub, operator.mul, divide:
    pset.addPrimitive(function, 2)
for function in operator.neg, math.cos, math.sin:
    pset.addPrimitive(function, 1)
pset.addEphemeralConstant("rand101", partial(random.randint, -1, 1))


def evaluate(tree):
    program = gp.compile(tree, pset)
    return (math.fsum((program(x) - x**4 - x**3 - x**2 - x) ** 2 for x in POINTS) / len(POINTS),)


creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
creator.create("Individual", gp.PrimitiveTree, fitness=creator.FitnessMin)
toolbox = base.Toolbox()
toolbox.register("expr", gp.genHalfAndHalf, pset=pset, min_=1, max_=2)
toolbox.register("individual", tools.initIterate, creator.Individual, toolbox.expr)
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", evaluate)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("expr_mut", gp.genFull, min_=0, max_=2)
toolbox.register("mutate", gp.mutUniform, expr=toolbox.expr_mut, pset=pset)
for name in "mate", "mutate":
    toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), 17))
PROBLEM = popstat.DeapProblem(pset, evaluate)
ALGORITHM = Algorithm.find(popstat.DeapAlgorithm(toolbox, POPULATION, 0.5, 0.1))


def by_deap(run):
    """The errors and sizes of the last generation, and the evaluations."""
    random.seed(int(np.random.default_rng(run).integers(2**63)))  # as a sampler seeds it
    last, log = algorithms.eaSimple(
        toolbox.population(POPULATION), toolbox, 0.5, 0.1, GENERATIONS, verbose=False
    )
    return [tree.fitness.values[0] for tree in last], list(map(len, last)), sum(log.select("nevals"))


def by_popstat(run):
    sampler = ALGORITHM.start(PROBLEM, np.random.default_rng(run))
    *_, last = islice(search(sampler, PROBLEM), GENERATIONS + 1)
    return sampler.population.errors.tolist(), sampler.population.sizes.tolist(), last.evaluations


def timed(method, runs):
    start = time.process_time()
    outcomes = list(map(method, runs))
    return outcomes, (time.process_time() - start) / len(runs)


if __name__ == "__main__":
    by_popstat(0)  # loads the kernels
    ours, our_seconds = timed(by_popstat, range(RUNS))
    theirs, their_seconds = timed(by_deap, range(RUNS))
    print(f"same seeds: {sum(map(operator.eq, ours, theirs))} of {RUNS} runs are identical")
    print(f"seconds a run: DeapAlgorithm {our_seconds:.2f}, eaSimple {their_seconds:.2f}")
