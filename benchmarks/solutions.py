"""Whether a study's reference solution is the law, its variables the true ones, and noise left alone.

python benchmarks/solutions.py feynman.csv [PART ...] [--tuning] [--verbose]

The parts are tables, irrelevant, noisy and noise. The laws are SRBench's table and benchmarks/everyday_laws.csv.
The first, third, ... of each were tuned on, and `--tuning` uses those. The runs are short, since they seldom find
a law anyway, and the estimator has the budget of a default study.
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from contests import markdown
from diagnosis import share

import popstat
from evolve import Numeric, problems, search
from evolve.algorithms import Algorithm
from evolve.programs.identities import lacking, respelt
from evolve.search import generator
from popstat.evidence.evaluator import Evaluator
from popstat.profile.best_programs import BestProgram
from popstat.sources.formulas import FUNCTIONS
from popstat.sources.problems import table_problem
from popstat.sources.solutions import read_solution
from popstat.studies.solution import SolutionStep
from popstat.studies.verdicts import EXPERIMENTS

ROWS, DEFAULT_PROGRAMS = 200, 140_000
SET_UPS = {  # irrelevant variables, noise, the table's functions, and every how manieth law
    "tables": (0, 0, None, 1),
    "irrelevant": (2, 0, FUNCTIONS, 1),
    "noisy": (2, 0.05, None, 3),
}


def studied(problem, seed, runs=3, programs=DEFAULT_PROGRAMS):
    """The record of a study's solution, and the CPU seconds that it took."""
    step = SolutionStep(problem, lambda run: problem.for_run(run, None), None, EXPERIMENTS, None, seed)
    gp, logs, bests = Algorithm.find("gp:population=100:max_height=5"), [], []
    for run in range(runs):
        instance = step.instance(run)
        sampler = gp.start(instance, generator(seed, run, "search"))
        logs.append(dict(enumerate(sampler.population for _ in islice(search(sampler, instance), 5))))
        bests.append(BestProgram.in_log(logs[-1], Evaluator(instance), budget=300))
    start = time.process_time()
    record = step.record(bests, [best.program.errors[0] for best in bests], programs, logs[:1])
    return record, time.process_time() - start


def on_law(row, irrelevant, noise, functions, seed):
    law = popstat.formulas(
        row.reset_index(drop=True), cases=ROWS, irrelevant=irrelevant, noise=noise, scaling=None, seed=seed
    )[0]
    table = pd.DataFrame({**law.training.interpreter.inputs, "target": law.training.targets})
    problem = table_problem(table, "target", functions=functions, classify=False)
    record, seconds = studied(problem, seed)
    reference, variables = record["reference"], pd.DataFrame(record["variables"])
    names = dict(zip(problem.training.interpreter.inputs, law.ranges, strict=True))
    real = {names[name] for name in variables.variable[variables.verdict == "real"]}
    true = {label for label, arity in law.target.nodes if label in law.ranges and not arity}
    own = [name for name, arity in problem.language.symbols if arity]
    needed = lacking(respelt(read_solution(law.target.text, law), own), own)
    is_law = False
    if reference:  # on 200 cases that the study never had
        fresh = {name: law.held_out.interpreter.inputs[original] for name, original in names.items()}
        values = reference["formula"].values(fresh, ROWS, {"asin": np.asin, "acos": np.acos})
        is_law = np.std(values - law.held_out.targets) < 1e-8 * law.held_out.targets.std()
    return {
        "law": law.target.text,
        "source": row.index[0][0],
        "found": reference and str(reference["formula"]),
        "is_law": is_law,
        "exact": bool(reference and reference["is_exact"]),
        "true_variables": real == true,
        "false_variable": bool(real - true),
        "needs": bool(needed),
        "missing": bool(reference and reference["missing"]),
        "seconds": seconds,
    }


def on_laws(name, laws, args):
    *set_up, every = SET_UPS[name]
    rows = pd.DataFrame(on_law(laws[k : k + 1], *set_up, args.seed) for k in range(0, len(laws), every))
    if args.verbose:
        is_odd = (~rows.is_law & (name != "noisy")) | rows.false_variable | (rows.needs != rows.missing)
        print(rows[is_odd | (rows.exact & ~rows.true_variables)].to_csv(), flush=True)
    return {
        **{
            f"the reference is the law: {source}": share(own)
            for source, own in rows.is_law.groupby(rows.source)
        },
        "it is called exact, and is not the law": share(rows.exact & ~rows.is_law),
        "exactly the true variables, if it is exact": share(rows.true_variables[rows.exact]),
        "exactly the true variables, of all": share(rows.true_variables),
        "an irrelevant variable": share(rows.false_variable),
        "`missing-function`, if the law needs one": share(rows.missing[rows.needs]),
        "`missing-function`, if it does not": share(rows.missing[~rows.needs]),
        "CPU seconds, median and most": f"{rows.seconds.median():.1f} and {rows.seconds.max():.1f}",
    }


def noise_problems(rng):
    inputs = pd.DataFrame(rng.uniform(1, 5, (80, 4)), columns=list("abcd"))
    few = problems.find_problem("nguyen-7")
    return {
        "Gaussian noise, 80 rows": table_problem(inputs.assign(y=rng.normal(size=80)), "y"),
        "Cauchy noise, nine functions": table_problem(
            inputs.assign(y=rng.standard_cauchy(80)), "y", (), FUNCTIONS
        ),
        "random classes, one in five true": table_problem(inputs.assign(y=rng.permutation(80) < 16), "y"),
        "noise on 20 cases, no test set": Numeric(
            "noise", few.language, (few.training.interpreter.inputs, rng.normal(size=20))
        ),
        **{
            f"{name}, shuffled": problems.find_problem(name).shuffled(rng)
            for name in ("pagie:scaling=linear", "multiplexer", "loan")
        },
    }


def on_noise(args):
    """The estimator has a twentieth of its budget here, so that there can be many studies."""
    rows = []
    for seed in range(1000 * args.seed, 1000 * args.seed + args.studies):
        for name, problem in noise_problems(np.random.default_rng(seed)).items():
            record, _ = studied(problem, seed, programs=750)
            rows.append((name, bool(record["reference"]), "real" in record["variables"]["verdict"]))
    table = pd.DataFrame(rows, columns=["target", "a reference, and so any part", "a real variable"])
    table = pd.concat([table, table.assign(target="all")])
    return table.groupby("target", sort=False).agg(share).reset_index()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("feynman")
    parser.add_argument("parts", nargs="*", default=[*SET_UPS, "noise"])
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="list the laws on which something was missed")
    parser.add_argument("--studies", type=int, default=50, help="of each kind of noise")
    args = parser.parse_args()
    args.seed, first = (0, 0) if args.tuning else (7, 1)
    files = {"Feynman's": args.feynman, "everyday": Path(__file__).with_name("everyday_laws.csv")}
    laws = pd.concat({source: pd.read_csv(file)[first::2] for source, file in files.items()})
    laws = laws[["name", "formula", "variables"]]
    if columns := {name: on_laws(name, laws, args) for name in args.parts if name in SET_UPS}:
        print(markdown(pd.DataFrame(columns).reset_index(names="")), flush=True)
    if "noise" in args.parts:
        print(markdown(on_noise(args)))
