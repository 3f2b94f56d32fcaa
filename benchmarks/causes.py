"""How often a relation or a block is credited to the target, on noise, on shuffled targets and on real ones.

python benchmarks/causes.py [nulls] [together] [real] [planted] [--first=SEED] [--studies=N]

A study has 10 runs of 200 programs for 11 generations, and the default budget for experiments.
Each has a seed and targets of its own. The methods were designed on seeds under 60,000.
"""

import argparse
from collections import Counter
from functools import partial
from itertools import islice

import numpy as np

import popstat
from evolve import Language, parse, search
from evolve.gp import GP
from evolve.problems import find_problem, known
from evolve.problems.classification import Classification
from evolve.problems.numeric import Numeric
from evolve.problems.scaling import Scaled
from evolve.search import generator
from popstat.evidence.behaviour import Behaviour
from popstat.evidence.blocks import find_blocks
from popstat.evidence.causes import RANDOM_PROGRAMS, has_signal, leading
from popstat.evidence.evaluator import Evaluator, translated
from popstat.evidence.experiments import experiment_findings, experiment_on_run
from popstat.evidence.prediction import predict_relations
from popstat.evidence.verdicts import RELATIONS

RUNS, POPULATION, GENERATIONS = 10, 200, 11
FOR_RELATIONS, FOR_BLOCKS = 400_000, 100_000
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
    return Classification(
        "flips", dict(zip("abcd", rng.normal(size=(4, 150)), strict=True)), rng.random(150) < 0.5
    )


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
    "a b + c d, arithmetic, no held-out cases": lambda rng: products(
        rng, functions=ARITHMETIC, has_test_set=False
    ),
    "a b + c d, linear scaling": lambda rng: Scaled(products(rng)),
    **{name: lambda _, name=name: find_problem(name) for name in ("pagie", "multiplexer", "loan")},
}


def evolved(problem, seed):
    """The runs, an evaluator for each, and whether the targets differ from noise."""
    instances = [problem.for_run(run, generator(seed, run, "problem")) for run in range(RUNS)]
    runs = []
    for run, instance in enumerate(instances):
        sampler = GP(instance.language, generator(seed, run), POPULATION, max_height=6, max_size=60)
        runs.append(
            dict(enumerate(sampler.population for _ in islice(search(sampler, instance), GENERATIONS)))
        )
    evaluators = list(map(Evaluator, instances))
    return runs, evaluators, has_signal(runs, evaluators, RANDOM_PROGRAMS, generator(seed, 0, "signal"))


def findings(runs, evaluators, signal, seed):
    """The verdicts on relations, and the real blocks."""
    records = [
        experiment_on_run(
            run, own.problem, FOR_RELATIONS, RUNS, generator(seed, k, "experiments"), None, True
        )
        for k, (run, own) in enumerate(zip(runs, evaluators, strict=True))
    ]
    verdicts = experiment_findings(
        records, evaluators[0].problem is not evaluators[1].problem, signal
    ).verdicts
    blocks = find_blocks(runs, None, evaluators, FOR_BLOCKS, seed, signal).table
    return verdicts, blocks.block[blocks.verdict == "real"].tolist()


def is_disguise(block, problem):
    """Whether a block without holes is a constant, or a variable but for its scale, on all the training cases."""
    if "_" in block:
        return False
    inputs = [name for name, arity in problem.language.symbols if not arity and name[0].isalpha()]
    texts = [block.replace("<constant>", "0.37", 1).replace("<constant>", "0.81"), *inputs]
    own, *others = Behaviour.of(problem, 10_000).outputs(translated(parse(texts), problem.language))
    with np.errstate(all="ignore"):
        return np.ptp(own) < 1e-9 or any(abs(np.corrcoef(own, other)[0, 1]) > 1 - 1e-9 for other in others)


def report(cases, first, studies):
    print("| problem | studies | targets unlike noise | a relation credited | a block credited |", end="")
    print(" real blocks | in disguise | the commonest first blocks |")
    for number, (name, make) in enumerate(cases.items()):
        counts, firsts = np.zeros(5, int), Counter()
        for seed in range(first + 100 * number, first + 100 * number + studies):
            problem = make(generator(seed, 0, "targets"))
            runs, evaluators, signal = evolved(problem, seed)
            if signal:  # otherwise nothing can be credited, whatever the other tests find
                verdicts, real = findings(runs, evaluators, signal, seed)
                disguises = sum(is_disguise(block, problem) for block in real)
                counts += [1, (verdicts.cause == "target").any(), bool(real), len(real), disguises]
                firsts.update(real[:1])
        commonest = ", ".join(f"`{block}` in {count}" for block, count in firsts.most_common(2))
        print("|", " | ".join(map(str, [name, studies, *counts, commonest or "-"])), "|", flush=True)


def together(first, studies):
    """Whole studies, on the targets of `nulls`. A part or a real variable needs a reference."""
    print("| problem | studies | a relation | a block | a reference solution | any of them |")
    options = {
        "views": "local",
        "controls": "none",
        "trial_runs": 0,
        "jobs": 1,
        "generations": GENERATIONS - 1,
    }
    algorithm = f"gp:population={POPULATION}:max_height=6:max_size=60"
    for number, (name, make) in enumerate(NULLS.items()):
        counts = np.zeros(4, int)
        for seed in range(first + 100 * number, first + 100 * number + studies):
            problem = make(generator(seed, 0, "targets"))
            study = popstat.study(problem, algorithm=algorithm, runs=RUNS, seed=seed, **options)
            credited = [(rows.cause == "target").any() for rows in (study.verdicts, study.blocks)]
            credited.append(study.solution is not None)
            counts += [*credited, any(credited)]
        print("|", " | ".join(map(str, [name, studies, *counts])), "|", flush=True)


def planted(first, studies):
    print("| planted | studies | it alone leads, by experiment | by prediction |")
    for number, name in enumerate(RELATIONS):
        counts = np.zeros(2, int)
        for seed in range(first + 100 * number, first + 100 * number + studies):
            runs, evaluators, _ = evolved(known.planted(name, seed), seed)
            records = [
                experiment_on_run(run, own.problem, FOR_RELATIONS, RUNS, generator(seed, k, "experiments"))
                for k, (run, own) in enumerate(zip(runs, evaluators, strict=True))
            ]
            tables = (
                experiment_findings(records, False).verdicts,
                predict_relations(runs).assign(cause="unknown"),
            )
            counts += [table.relation[leading(table)].tolist() == [name] for table in tables]
        print("|", " | ".join(map(str, [name, studies, *counts])), "|", flush=True)


if __name__ == "__main__":
    parts = {
        "nulls": (partial(report, NULLS), 100),
        "together": (together, 20),
        "real": (partial(report, REAL), 10),
        "planted": (planted, 3),
    }
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--first", type=int, default=60_000)
    parser.add_argument("--studies", type=int)
    given = parser.parse_args()
    for part in given.parts:
        run_part, studies = parts[part]
        run_part(given.first, given.studies or studies)
