"""The peers: DEAP's own GP, and pyAgrum's hill climbing."""

import operator
import random
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from deap import algorithms, base, creator, gp, tools

# As near to the paper's settings as DEAP's operators come.
STOCK_GP = "deap:tournament=7:cxpb=0.9:crossover=leaf-biased:initial_height=5"


creator.create("Error", base.Fitness, weights=(-1.0,))
creator.create("Individual", gp.PrimitiveTree, fitness=creator.Error)


def stock_gp(population: int, generations: int, max_height: int, seed: int) -> Iterator[list]:
    """Each generation of DEAP's GP on Pagie, compiled by DEAP and evaluated with numpy. The loop is `eaSimple`'s."""
    axis = np.linspace(-5, 5, 26)
    x, y = np.repeat(axis, 26), np.tile(axis, 26)
    target = 1 / (1 + x**-4) + 1 / (1 + y**-4)

    def div(a, b):
        return np.where(b == 0, 1.0, np.divide(a, b))

    primitives = gp.PrimitiveSet("main", 2)
    for function in (np.add, np.subtract, np.multiply, div):
        primitives.addPrimitive(function, 2)
    for constant in (0.1, 1.0):
        primitives.addTerminal(constant)

    toolbox = base.Toolbox()
    toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    toolbox.register("subtree", gp.genGrow, min_=0, max_=4)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.subtree, pset=primitives)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), max_height))

    random.seed(seed)
    trees = [creator.Individual(gp.genHalfAndHalf(primitives, 1, 5)) for _ in range(population)]
    for generation in range(generations + 1):
        if generation:
            trees = algorithms.varAnd(tools.selTournament(trees, population, 7), toolbox, 0.9, 0.1)
        with np.errstate(all="ignore"):
            for tree in trees:
                if not tree.fitness.valid:
                    error = np.sqrt(np.mean((gp.compile(tree, primitives)(x, y) - target) ** 2))
                    tree.fitness.values = (error if np.isfinite(error) else np.inf,)
        yield trees


def stock_frame(trees: Iterable[Iterable[tuple[str, int]]]) -> pd.DataFrame:
    """Binary trees against the 63-node prototype, numbered as a heap. A node is a name and an arity."""
    rows = []
    for tree in trees:
        row, pending = ["absent"] * 63, [0]
        for name, arity in tree:
            position = pending.pop()
            row[position] = name
            if arity:
                pending += [2 * position + 2, 2 * position + 1]
        rows.append(row)
    return pd.DataFrame(rows).add_prefix("n")


def agrum_edges(frame: pd.DataFrame) -> list[tuple[str, str]]:
    """Greedy hill climbing on one thread: BDeu with sample size 10, at most 3 parents."""
    import pyagrum

    varying = frame.loc[:, (frame != frame.iloc[0]).any()]
    learner = pyagrum.BNLearner(varying)
    learner.setNumberOfThreads(1)
    learner.useScoreBDeu()
    learner.useBDeuPrior(9)  # the score itself holds a sample size of 1
    learner.setMaxIndegree(3)
    learner.useGreedyHillClimbing()
    return [(learner.nameFromId(a), learner.nameFromId(b)) for a, b in learner.learnDAG().arcs()]
