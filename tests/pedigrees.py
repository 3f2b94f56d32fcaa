"""DEAP's loops with a Recorder, and a plain twin of each that keeps its own books on who came from whom."""

import copy
import operator
import random
from dataclasses import dataclass
from functools import partial

from deap import algorithms, base, gp, tools

CXPB, MUTPB = 0.5, 0.3
POINTS = [x / 10 for x in range(-10, 10)]

PSET = gp.PrimitiveSet("pedigree", 1)
for function in (operator.add, operator.sub, operator.mul):
    PSET.addPrimitive(function, 2)
PSET.addPrimitive(operator.neg, 1)
PSET.addEphemeralConstant("pedigree_constant", partial(random.randint, -1, 1))


class Fitness(base.Fitness):
    weights = (-1.0,)


class Individual(gp.PrimitiveTree):
    def __init__(self, nodes):
        super().__init__(nodes)
        self.fitness = Fitness()


def error(tree):
    function = gp.compile(tree, PSET)
    return (sum((function(x) - x**4 - x**3 - x**2 - x) ** 2 for x in POINTS) / len(POINTS),)


def new_toolbox(height=None):
    """As in DEAP's example of symbolic regression."""
    toolbox = base.Toolbox()
    toolbox.register("evaluate", error)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=PSET)
    return limited(toolbox, height) if height else toolbox


def limited(toolbox, height):
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), height))
    return toolbox


def first_generation(seed, size):
    random.seed(seed)
    return [Individual(gp.genHalfAndHalf(PSET, 1, 2)) for _ in range(size)]


def simple(population, toolbox, generations, stats):
    algorithms.eaSimple(population, toolbox, CXPB, MUTPB, generations, stats, verbose=False)


def plus(population, toolbox, generations, stats):
    size = len(population)
    algorithms.eaMuPlusLambda(population, toolbox, size, size, CXPB, MUTPB, generations, stats, verbose=False)


def by_hand(population, toolbox, generations, stats):
    """It has an elite, copies without the toolbox, and keeps only the second child of a crossover."""
    for generation in range(generations + 1):
        if generation:
            children = tools.selBest(population, 1)
            while len(children) < len(population):
                child, other = map(copy.deepcopy, toolbox.select(population, 2))
                if random.random() < CXPB:
                    _, child = toolbox.mate(other, child)
                if random.random() < MUTPB:
                    (child,) = toolbox.mutate(child)
                children.append(child)
            population[:] = children
        for one in population:
            one.fitness.values = toolbox.evaluate(one)
        if stats:
            stats.record(population)


@dataclass(eq=False)
class Entry:
    """A tree in the twin's books."""

    tree: Individual
    parent: int = -1
    donor: int = -1
    operators: tuple = ()

    @property
    def fitness(self):
        return self.tree.fitness


class Twin:
    """Draws the same random numbers as each loop and as `staticLimit`, with operators that nothing watches."""

    def __init__(self, height):
        self.toolbox, self.height = new_toolbox(), height

    def run(self, loop, population, generations):
        """For each generation, each program's text, parent, donor and operator."""
        entries, books = self.scored([Entry(tree, operators=("initial",)) for tree in population]), []
        for generation in range(generations + 1):
            if generation:
                entries = self.scored(getattr(self, loop.__name__)(entries))
            books.append([(str(e.tree), e.parent, e.donor, "+".join(e.operators) or "copy") for e in entries])
            for index, entry in enumerate(entries):  # one that stands in several places goes by the last
                entry.parent, entry.donor, entry.operators = index, -1, ()
        return books

    def scored(self, entries):
        for entry in entries:
            entry.tree.fitness.values = error(entry.tree)
        return entries

    def varied(self, name, *entries):
        before = copy.deepcopy(entries[0]), *copy.deepcopy(entries[1:])
        getattr(self.toolbox, name)(*(entry.tree for entry in entries))
        for entry, other in zip(entries, before[::-1], strict=True):
            entry.operators += (name,)
            entry.donor = other.parent if name == "mate" else entry.donor
        return [random.choice(before) if entry.tree.height > self.height else entry for entry in entries]

    def simple(self, entries):
        children = [copy.deepcopy(entry) for entry in self.toolbox.select(entries, len(entries))]
        for k in range(1, len(children), 2):
            if random.random() < CXPB:
                children[k - 1 : k + 1] = self.varied("mate", children[k - 1], children[k])
        for k in range(len(children)):
            if random.random() < MUTPB:
                [children[k]] = self.varied("mutate", children[k])
        return children

    def plus(self, entries):
        children = []
        for _ in entries:
            if (draw := random.random()) < CXPB:
                children.append(self.varied("mate", *map(copy.deepcopy, random.sample(entries, 2)))[0])
            elif draw < CXPB + MUTPB:
                children += self.varied("mutate", copy.deepcopy(random.choice(entries)))
            else:
                children.append(random.choice(entries))
        return self.toolbox.select(entries + self.scored(children), len(entries))

    def by_hand(self, entries):
        children = tools.selBest(entries, 1)
        while len(children) < len(entries):
            child, other = map(copy.deepcopy, self.toolbox.select(entries, 2))
            if random.random() < CXPB:
                _, child = self.varied("mate", other, child)
            if random.random() < MUTPB:
                [child] = self.varied("mutate", child)
            children.append(child)
        return children


def origins(programs):
    return list(
        zip(programs.parents.tolist(), programs.donors.tolist(), programs.operators.tolist(), strict=True)
    )
