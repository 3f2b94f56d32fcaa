"""How often prediction and building blocks are right on problems whose answer is known.

python benchmarks/blocks.py [nulls] [planted] [deap] [time]

Unless it says otherwise, a study has 10 runs of 300, a table and seeds of its own, and one of five languages
in turn. The seeds are not those of the tests, nor those on which the methods were designed.
"""

import random
import sys
from contextlib import redirect_stdout
from functools import partial
from itertools import cycle, islice

import numpy as np
from deap import algorithms, base, gp, tools
from experiments import LANGUAGES, RELATIONS, report, typed_set
from verdict_time import SECONDS, time_calls

import popstat
from evolve import search
from evolve.gp import GP
from evolve.problems import known
from evolve.search import generator
from popstat.evidence.blocks import find_blocks
from popstat.evidence.evaluator import Evaluator, translated
from popstat.evidence.prediction import predict_relations
from popstat.sources.trees import population_of
from popstat.studies.analysis import Analysis
from popstat.studies.verdicts import VerdictProcedure

FIRST_SEED = 20_000
RUNS, POPULATION, GENERATIONS = 10, 300, 6
BLOCKS = ["(mul x x)", "(sin y)", "(cos (mul x y))"]
SETUPS = {  # generations, tournament, the chance of crossover, and whether there is division and a constant
    "tournaments of 3": (30, 3, 0.7, False),
    "tournaments of 7": (20, 7, 0.9, False),
    "tournaments of 7, with division and 1.0": (20, 7, 0.7, True),
}


def evolved(problem, rng, population=POPULATION, generations=GENERATIONS):
    sampler = GP(problem.language, rng, population, max_height=5, max_size=60)
    return dict(enumerate(sampler.population for _ in islice(search(sampler, problem), generations + 1)))


def study(problem, seed, make_run=evolved):
    instances = [problem.for_run(run, generator(seed, run, "problem")) for run in range(RUNS)]
    return [make_run(one, generator(seed, run)) for run, one in enumerate(instances)], instances


def seeds_and_languages(first, count):
    return zip(range(FIRST_SEED + first, FIRST_SEED + first + count), cycle(LANGUAGES))


def real(table, column):
    return table[column][table.verdict == "real"].tolist()


class Stepped(known.NullProblem):
    def scores(self, programs):
        return np.floor(super().scores(programs) / 3)


class Capped(known.NullProblem):
    def scores(self, programs):
        return np.minimum(super().scores(programs), 10)


def random_typed_run(problem, rng):
    random.seed(int(rng.integers(2**32)))
    pset = typed_set()
    trees = [gp.PrimitiveTree(gp.genHalfAndHalf(pset, 2, 4)) for _ in range(POPULATION)]
    programs = translated(population_of(trees), problem.language)
    return {0: programs.scored(problem.errors(programs))}


def null_studies():
    """Each case's name, with its studies."""
    for number, kind in enumerate(known.NULLS):
        cases = seeds_and_languages(100 * number, 20 if kind == "hash" else 5)
        yield kind, (study(known.null(kind, seed, language), seed) for seed, language in cases)
    cases = seeds_and_languages(700, 5)
    yield "sum, in steps", (study(Stepped("sum", seed, language, 0), seed) for seed, language in cases)
    cases = seeds_and_languages(750, 5)
    yield "sum, with a floor", (study(Capped("sum", seed, language, 0), seed) for seed, language in cases)
    cases = seeds_and_languages(800, 5)
    yield "monotone, noise 100", (study(known.null("monotone", *case, noise=100), case[0]) for case in cases)

    for kind in "hash", "sum":
        cases, small = seeds_and_languages(900, 10), partial(evolved, population=30, generations=2)
        yield (
            f"{kind}, noise 1, runs of 30",
            (study(known.null(kind, *case, noise=1), case[0], small) for case in cases),
        )

    typed = popstat.DeapProblem(typed_set(), len)
    problems = [
        known.null(kind, FIRST_SEED + seed, typed.language) for seed, kind in enumerate(known.NULLS * 2)
    ]
    yield "random typed trees, each error twice", (study(one, one.seed, random_typed_run) for one in problems)


def nulls():
    print("| error | studies | with a relation | with a block, from the log | by knock-outs |")
    for name, studies in null_studies():
        found = [
            (
                bool(real(predict_relations(runs), "relation")),
                bool(real(find_blocks(runs).table, "block")),
                bool(real(find_blocks(runs, evaluators=list(map(Evaluator, instances))).table, "block")),
            )
            for runs, instances in studies
        ]
        print("|", " | ".join(map(str, [name, len(found), *np.sum(found, axis=0)])), "|", flush=True)


def planted():
    def is_exact(name, seed, language, **options):
        runs, _ = study(known.planted(name, seed, language, **options), seed)
        found = real(predict_relations(runs), "relation")
        if found != [name]:
            print(f"seed {seed}: {found}")
        return found == [name]

    print("| planted | studies with exactly that relation |")
    for number, name in enumerate(RELATIONS):
        report(name, (is_exact(name, *case) for case in seeds_and_languages(1000 + 100 * number, 20)))
    for options in {"strength": 0.1}, {"noise": 2}:
        report(
            f"uncle, {options}",
            (is_exact("uncle", *case, **options) for case in seeds_and_languages(1600, 5)),
        )


class Error(base.Fitness):
    weights = (-1.0,)


class Individual(gp.PrimitiveTree):
    def __init__(self, nodes):
        super().__init__(nodes)
        self.fitness = Error()

    def __deepcopy__(self, memo):
        clone = Individual(self)
        clone.fitness.wvalues = self.fitness.wvalues
        return clone


def deap_study(seed, generations, tournament, crossover, has_more):
    """Ten runs of DEAP's eaSimple on x*x + 2 sin y + 2 cos(x*y), and the problem."""
    pset = gp.PrimitiveSet("main", 2)
    pset.renameArguments(ARG0="x", ARG1="y")
    for name, function in dict(add=np.add, sub=np.subtract, mul=np.multiply, sin=np.sin, cos=np.cos).items():
        pset.addPrimitive(function, function.nin, name)
    if has_more:
        pset.addPrimitive(lambda a, b: np.where(b == 0, 1, a / np.where(b == 0, 1, b)), 2, "div")
        pset.addTerminal(1.0)
    x, y = np.random.default_rng(seed).uniform(-3, 3, (2, 60))
    target, values = x * x + 2 * np.sin(y) + 2 * np.cos(x * y), {"x": x, "y": y, 1.0: 1.0}

    def evaluate(tree):  # several times quicker than gp.compile
        stack = []
        for node in reversed(tree):
            arguments = [stack.pop() for _ in range(node.arity)]
            stack.append(pset.context[node.name](*arguments) if arguments else values[node.value])
        misses = stack[0] - target
        return (misses @ misses / len(misses),)

    toolbox, limit = base.Toolbox(), gp.staticLimit(len, 80)
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=tournament)
    toolbox.register("mate", limit(gp.cxOnePoint))
    toolbox.register("grow", gp.genFull, min_=0, max_=2)
    toolbox.register("mutate", limit(gp.mutUniform), expr=toolbox.grow, pset=pset)
    problem, runs = popstat.DeapProblem(pset, evaluate), []
    for run in range(RUNS):
        random.seed(seed * RUNS + run)
        recorder = popstat.Recorder()
        population = [Individual(gp.genHalfAndHalf(pset, 1, 3)) for _ in range(POPULATION)]
        algorithms.eaSimple(population, toolbox, crossover, 0.2, generations, recorder, verbose=False)
        runs.append(
            {number: translated(part, problem.language) for number, part in recorder.generations.items()}
        )
    return runs, problem


def deap():
    print(
        "| set-up | runs whose best has each | places, from the log | real, from the log | with the problem |"
    )
    for seed, name in enumerate([*SETUPS] * 3, FIRST_SEED):
        runs, problem = deap_study(seed, *SETUPS[name])
        best = [run[max(run)].best(1).text(0).replace("(mul y x)", "(mul x y)") for run in runs]
        logged, tried = (
            find_blocks(runs, evaluators=evaluators).table
            for evaluators in (None, [Evaluator(problem)] * RUNS)
        )
        places = {block: place for place, block in enumerate(logged.block, 1)}
        cells = [
            [sum(block in text for text in best) for block in BLOCKS],
            [places.get(block, "-") for block in BLOCKS],
            *(
                [("no", "yes")[block in real(table, "block")] for block in BLOCKS]
                for table in (logged, tried)
            ),
        ]
        print("|", " | ".join([name, *(", ".join(map(str, cell)) for cell in cells)]), "|", flush=True)


def time():
    runs, problem = deap_study(FIRST_SEED, *SETUPS["tournaments of 7"])
    wide, _ = study(known.planted("parent", FIRST_SEED, LANGUAGES[3]), FIRST_SEED)
    cases = {
        "warming up": ([{0: run[0], 1: run[1]} for run in runs[:3]], problem),
        "the DEAP runs, from the log": (runs, None),
        "the DEAP runs, with the problem": (runs, problem),
        "a log of 7 generations with 10 symbols": (wide, None),
    }
    time_calls(Analysis, "files", "networks")
    for name in "_experiment", "_concluded":
        time_calls(VerdictProcedure, name, "verdicts")
    print("| study | networks, s | verdicts and blocks, s |")
    for name, (logs, faced) in cases.items():
        SECONDS.clear()
        with redirect_stdout(None):
            assert len(popstat.analyze(*logs, problem=faced, jobs=1).verdicts)
        print(f"| {name} | {SECONDS['networks']:.1f} | {SECONDS['verdicts']:.1f} |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["nulls", "planted", "deap", "time"]:
        {"nulls": nulls, "planted": planted, "deap": deap, "time": time}[part]()
