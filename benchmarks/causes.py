"""How often a relation or a block is credited to the target, on noise, on shuffled targets and on real ones.

python benchmarks/causes.py [nulls] [real] [--first=SEED] [--studies=N] [--show]

A study has 6 runs of 200 programs for 11 generations, and `experiments` of 60,000. Each has a seed and targets of
its own. The methods were designed on seeds under 1,000.
"""

import argparse
from itertools import islice

import numpy as np

from evolve import Language, search
from evolve.gp import GP
from evolve.problems import find_problem
from evolve.problems.classification import Classification
from evolve.problems.numeric import Numeric
from evolve.problems.scaling import Scaled
from evolve.search import generator
from popstat.evidence.blocks import find_blocks
from popstat.evidence.causes import RANDOM_PROGRAMS, has_signal
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.experiments import experiment_findings, experiment_on_run

RUNS, POPULATION, GENERATIONS = 6, 200, 11
FOR_RELATIONS, FOR_BLOCKS = 30_000, 28_000
ARITHMETIC = {"+": 2, "-": 2, "*": 2, "%": 2}
WIDE = ARITHMETIC | dict.fromkeys(["sin", "cos", "exp", "log", "sqrt"], 1)


def table(law, rng, functions=WIDE, has_test_set=True):
    """100 training cases of a law of a, b, c and d."""
    language = Language.of(functions, [*"abcd", "1.0"], (-1.0, 1.0))
    inputs = [dict(zip("abcd", rng.uniform(-2, 2, (4, 100)), strict=True)) for _ in range(1 + has_test_set)]
    return Numeric("table", language, *((own, law(**own)) for own in inputs))


def noise(rng, **options):
    return table(lambda a, **_: rng.normal(2, 1, len(a)), rng, **options)


def products(rng, **options):
    return table(lambda a, b, c, d: a * b + c * d, rng, **options)


def coin_flips(rng):
    return Classification("flips", dict(zip("abcd", rng.normal(size=(4, 150)), strict=True)), rng.random(150) < 0.5)


NULLS = {
    "noise, nine functions": noise,
    "noise, arithmetic, no held-out cases": lambda rng: noise(rng, functions=ARITHMETIC, has_test_set=False),
    "a b + c d shuffled, linear scaling": lambda rng: Scaled(products(rng)).shuffled(rng),
    "random classes, three folds": coin_flips,
    "multiplexer shuffled": lambda rng: find_problem("multiplexer").shuffled(rng),
    "loan shuffled": lambda rng: find_problem("loan").shuffled(rng),
}
REAL = {
    "a b + c d, nine functions": products,
    "a b + c d, arithmetic, no held-out cases": lambda rng: products(rng, functions=ARITHMETIC, has_test_set=False),
    "a b + c d, linear scaling": lambda rng: Scaled(products(rng)),
    **{name: lambda _, name=name: find_problem(name) for name in ("pagie", "multiplexer", "loan")},
}


def studied(problem, seed):
    """Whether the targets differ from noise, the verdicts, and the blocks."""
    instances = [problem.for_run(run, generator(seed, run, "problem")) for run in range(RUNS)]
    runs, records = [], []
    for run, instance in enumerate(instances):
        rng = generator(seed, run)
        sampler = GP(instance.language, rng, POPULATION, max_height=6, max_size=60)
        runs.append(dict(enumerate(sampler.population for _ in islice(search(sampler, instance), GENERATIONS))))
        records.append(experiment_on_run(runs[-1], instance, FOR_RELATIONS, RUNS, rng, finds_cause=True))
    evaluators = list(map(Evaluator, instances))
    signal = has_signal(runs, evaluators, RANDOM_PROGRAMS, generator(seed, 0, "signal"))
    verdicts = experiment_findings(records, instances[0] is not problem, signal).verdicts
    return signal, verdicts, find_blocks(runs, None, evaluators, FOR_BLOCKS, seed, signal)


def report(cases, first, studies, show):
    print("| problem | studies | with a real relation | a block that helps | targets unlike noise |", end="")
    print(" a relation credited | a block credited | the commonest first block |")
    for number, (name, make) in enumerate(cases.items()):
        counts, firsts = np.zeros(5, int), []
        for seed in range(first + 100 * number, first + 100 * number + studies):
            signal, verdicts, blocks = studied(make(generator(seed, 0, "targets")), seed)
            real = blocks.table.block[blocks.table.verdict == "real"].tolist()
            is_credited = (verdicts.cause == "target").any()
            counts += [(verdicts.verdict == "real").any(), bool(blocks.helpful), signal, is_credited, bool(real)]
            firsts += real[:1]
            if show:
                print(verdicts[["relation", "strength", "shuffled", "cause"]].round(3).to_string())
                print(blocks.table[["block", "verdict", "spellings", "reason"]].to_csv(sep="|", index=False))
        commonest = max(firsts, key=firsts.count, default="")
        cell = f"`{commonest}` in {firsts.count(commonest)}" if firsts else "-"
        print("|", " | ".join(map(str, [name, studies, *counts, cell])), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--first", type=int, default=30_000)
    parser.add_argument("--studies", type=int)
    parser.add_argument("--show", action="store_true", help="print every study's tables")
    given = parser.parse_args()
    for part in given.parts or ["nulls", "real"]:
        cases, studies = {"nulls": (NULLS, 30), "real": (REAL, 10)}[part]
        report(cases, given.first, given.studies or studies, given.show)
