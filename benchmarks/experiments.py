"""How often experiments are right on problems whose answer is known.

python benchmarks/experiments.py [nulls] [few] [planted] [groups] [power]

Each study has a table and runs of its own, and one of five languages in turn. The seeds are not those of
the tests, nor those on which the method was designed. Studies are small, as experiments need few programs.
"""

import operator
import random
import sys
from functools import partial
from itertools import cycle, islice

import numpy as np
from deap import gp

from evolve import Language, search
from evolve.gp import GP
from evolve.problems import find_problem, known
from evolve.problems.structured import order, trap
from evolve.search import generator
from popstat import DeapProblem
from popstat.evidence.evaluator import translated
from popstat.evidence.experiments import experiment_findings, experiment_on_run
from popstat.sources.trees import population_of
from popstat.studies.verdicts import EXPERIMENTS, SHARE_FOR_BLOCKS

FIRST_SEED = 7000
RUNS, POPULATION, GENERATIONS = 10, 60, 4
LANGUAGES = [
    known.LANGUAGE,
    Language.of({"f": 2, "g": 2}, "ab"),
    Language.of({"f": 2, "g": 2, "h": 2, "sin": 1, "cos": 1}, "xy", constants=(-1, 1)),
    Language.of({"and": 2, "or": 2, "not": 1, "if": 3}, "abcdef"),
    Language.of({"one": 1, "two": 2, "three": 3}, "xyz"),
]
RELATIONS = ["parent", "grandparent", "ancestor3", "sibling", "uncle"]


def evolved(problem, rng):
    sampler = GP(problem.language, rng, POPULATION, **{"max_height": 5, **problem.limits})
    return dict(enumerate(sampler.population for _ in islice(search(sampler, problem), GENERATIONS + 1)))


def experiments(problem, seed, runs=RUNS, make_run=evolved):
    budget, records = int(EXPERIMENTS * (1 - SHARE_FOR_BLOCKS)), []
    for run in range(runs):
        rng = generator(seed, run)
        instance = problem.for_run(run, rng)
        records.append(experiment_on_run(make_run(instance, rng), instance, budget, runs, rng))
    return experiment_findings(records)


def real(found):
    return found.verdicts.relation[found.verdicts.verdict == "real"].tolist()


def studies(make_problem, count, first=0, **options):
    for seed, language in zip(range(FIRST_SEED + first, FIRST_SEED + first + count), cycle(LANGUAGES)):
        yield experiments(make_problem(seed=seed, language=language), seed, **options)


def report(case, outcomes):
    outcomes = list(outcomes)
    print(f"| {case} | {sum(outcomes)} of {len(outcomes)} |", flush=True)


def finds_anything(found):
    return bool(real(found)) or not found.groups.empty


def typed_set():
    pset = gp.PrimitiveSetTyped("main", [float] * 4, float)
    for names, takes, gives in [("add mul", float, float), ("lt gt", float, bool), ("and_ or_", bool, bool)]:
        for name in names.split():
            pset.addPrimitive(getattr(operator, name), [takes] * 2, gives)
    pset.addPrimitive(None, [bool, float, float], float, "choose")
    for truth in (True, False):
        pset.addTerminal(truth, bool)
    return pset


def typed_studies(count):
    """Random typed trees, never selected, under a hash."""
    pset = typed_set()
    typed = DeapProblem(pset, len)

    def random_run(problem, rng):
        random.seed(int(rng.integers(2**32)))
        trees = [gp.PrimitiveTree(gp.genHalfAndHalf(pset, 2, 5)) for _ in range(200)]
        return {0: translated(population_of(trees), problem.language)}

    problem = known.null("hash", language=typed.language)
    return (experiments(problem, FIRST_SEED + seed, make_run=random_run) for seed in range(count))


def nulls():
    print("| error | studies with a relation or a group |")
    for kind in known.NULLS:
        report(kind, map(finds_anything, studies(partial(known.null, kind), 40 if kind == "hash" else 5)))
    report("hash, random typed trees", map(finds_anything, typed_studies(10)))
    report("sum, noise 1", map(finds_anything, studies(partial(known.null, "sum", noise=1), 15)))


def few():
    for runs in (3, 5):
        found = studies(partial(known.null, "hash"), 20, first=100 * runs, runs=runs)
        report(f"hash, {runs} runs", map(finds_anything, found))


def planted():
    print("| planted | studies with exactly that relation |")
    for number, name in enumerate(RELATIONS):
        found = studies(partial(known.planted, name), 15, first=100 * number)
        report(name, (real(one) == [name] and one.groups.empty for one in found))
    for noise in (0.5, 1, 2):
        found = studies(partial(known.planted, "grandparent", noise=noise), 5)
        report(f"grandparent, noise {noise}", (real(one) == ["grandparent"] for one in found))


def groups():
    def bits(found):
        return [{int(name[1:]) for name in rows.symbol} for _, rows in found.groups.groupby("group")]

    print("| problem | studies with exactly its groups of bits |")
    for k in (3, 4):
        wanted = [set(range(first, first + k)) for first in range(1, 25, k)]
        found = [experiments(trap(24, k), FIRST_SEED + seed) for seed in range(15)]
        report(f"trap, k = {k}", (bits(one) == wanted for one in found))
        print(f"symbols in a group, of 48: {np.mean([len(one.groups) for one in found]):.1f}")
    report("order", (experiments(order(), FIRST_SEED + seed).groups.empty for seed in range(10)))


def power():
    print("| runs | real relations on Pagie, of 7 in each study |")
    for runs in (6, 10, 20):
        found = (experiments(find_problem("pagie"), FIRST_SEED + seed, runs) for seed in range(5))
        report(runs, np.concatenate([one.verdicts.verdict == "real" for one in found]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (nulls, few, planted, groups, power)}
    for name in sys.argv[1:] or parts:
        parts[name]()
