"""Whether the diagnosis names planted flaws and spares their twins, and whether its first advice helps.

python benchmarks/diagnosis.py feynman.csv [PART ...] [--tuning] [--first-round]

The parts are flaws, regression and others. The table is SRBench's, with the columns name, formula and variables.
The thresholds were chosen on every fifth law, which `--tuning` uses.
Otherwise the other laws are used, with other seeds. `--first-round` plants three of the flaws more mildly,
and takes the first 20 suitable laws in place of the last 20.
"""

import argparse
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
from contests import markdown

import popstat
from evolve import Population, Scaled, problems, search
from evolve.algorithms import Algorithm
from popstat.advice.changes import CHANGES, StudySetup, suited
from popstat.advice.findings import find, measured_runs
from popstat.advice.trials import UNCHANGED, trial_run
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.measures import measures_table
from popstat.evidence.standings import share_interval
from popstat.profile.best_programs import BestProgram

RUNS = 5  # of a set-up with a planted flaw
POPULATION, GENERATIONS, CHECKING_RUNS = 500, 13, 15
UNPROTECTED = "+,-,*,%,numpy.log,numpy.sqrt,numpy.arcsin,numpy.arccosh"
DISCRETE = (
    *("multiplexer", "multiplexer:bits=11", "parity:bits=7", "parity:bits=9", "parity:bits=10"),
    *("loan:cases=100", "top-half:cases=40", "zero-span", "rotate:cases=40", "email-domain"),
)


def law(row, scaling="linear", **options):
    return popstat.formulas(row, scaling=scaling, **options)[0]


def shuffled(problem):
    return Scaled(problem.shuffled(np.random.default_rng(0)))


def is_suitable(problem):
    """An easy law is solved before a flaw can act, and on one with huge outliers every twin stalls as well."""
    targets = problem.held_out.targets
    return len(problem.ranges) >= 4 and np.abs(targets - targets.mean()).max() < 6 * targets.std()


def planted(row, is_mild):
    """For each finding, a set-up that should have it and a twin that should not: problem, algorithm, generations."""
    scaled, plain, gp = law(row), law(row, None), "gp:population=200:max_height=5"
    deap, tall = "deap:population=100:max_height=6:initial_height=4", "gp:population=150:max_height=30"
    weak = "gp:max_height=5:operators=mutation:tournament=2:population="
    able = gp if is_mild else "gp:population=200:max_height=8:selection=lexicase"
    overfitted, few, drifting = (30, 30, 30) if is_mild else (45, 15, 60)
    copying = f"{deap}:cxpb=0.05:mutpb=0.01:tournament=20"
    return {
        "constant": [(problem, able, 10) for problem in (shuffled(plain), scaled)],
        "no-progress": [(scaled, f"{deap}:cxpb=0:mutpb=0", 6), (scaled, gp, 10)],
        "overfitting": [(law(row, noise=0.5, cases=cases), tall, overfitted) for cases in (12, 300)],
        "failures": [(law(row, None, functions=UNPROTECTED), f"{weak}200", 8), (plain, f"{weak}200", 8)],
        "takeover": [(plain, copying, 20), (plain, f"{deap}:mutpb=0.5", 12)],
        "lost-best": [(scaled, f"{weak}{few}{elite}", drifting) for elite in ("", ":elite=2")],
        "bloat": [(scaled, f"{tall}{limit}", 80) for limit in ("", ":max_size=40")],
        "still-improving": [
            (scaled, "gp:population=500", 5),
            (scaled, "gp:population=50:max_height=2:elite=1", 90),
        ],
    }


def findings(problem, algorithm, generations, seed):
    """What a study would find, without its networks and experiments."""
    runs = []
    for run in range(RUNS):
        sampler = Algorithm.find(algorithm).start(problem, np.random.default_rng([seed, run]))
        runs.append(
            dict(enumerate(sampler.population for _ in islice(search(sampler, problem), generations + 1)))
        )
    measures = measures_table(runs, [Evaluator(problem)] * RUNS, evaluations=10_000, is_noisy=True)
    bests = [Population.join(list(run.values())).best(1) for run in runs]
    bests = [BestProgram.of(best, Evaluator(problem), budget=0) for best in bests]
    measured = measured_runs(measures, bests)
    return find(measured), 2 * sum(run.is_solved for run in measured) > RUNS


def share(hits):
    if not len(hits):
        return "none"
    _, low, high = share_interval(int(sum(hits)), len(hits))
    return f"{sum(hits)} of {len(hits)} ({low:.0%} to {high:.0%})"


def flaws(laws, seed, is_first_round):
    rows = []
    laws = laws[list(map(is_suitable, popstat.formulas(laws)))]
    for place in range(len(laws))[slice(20) if is_first_round else slice(-20, None)]:
        for finding, pair in planted(laws.iloc[[place]], is_first_round).items():
            (flawed, is_solved), (twin, _) = (findings(*setup, seed + place) for setup in pair)
            is_named = finding in flawed or (finding == "no-progress" and "constant" in flawed)
            rows.append((finding, is_named, finding in twin, is_solved))
            if not is_named or finding in twin:
                print(laws.name.iloc[place], finding, list(flawed), list(twin), is_solved, flush=True)
    table = pd.DataFrame(rows, columns=["finding", "named", "named in the twin", "solved"])
    print(markdown(table.groupby("finding", sort=False).agg(share).reset_index()))


def checked_advice(problem, seed):
    """A study's first tried advice, and the median errors of further runs without it and with it."""
    sizes = {"population": POPULATION, "generations": GENERATIONS, "experiments": 10_000, "trial_runs": 60}
    study = popstat.study(problem, runs=5, **sizes, views="local", controls="none", seed=seed, jobs=1)
    row = {"problem": problem.name, "is_solved": study.diagnosed.solved > 2}
    for first in study.diagnosis.dropna().head(1).itertuples():
        change = next(name for name in CHANGES if first.advice.startswith(CHANGES[name].words))
        gp = Algorithm.find("gp").with_defaults(**problem.limits, population=POPULATION, max_height=5)
        setup, runs = StudySetup(problem, gp, GENERATIONS), range(CHECKING_RUNS)
        before = pd.DataFrame(trial_run(setup, None, seed + 1, UNCHANGED, run) for run in runs)
        changed, budget = setup.changed(suited(setup, change)), int(before.evaluations.median())
        after = pd.DataFrame(trial_run(changed, budget, seed + 1, change, run) for run in runs)
        row |= {"change": change, "before": before.error.median(), "after": after.error.median()}
        row["reported"] = first.error_after / first.error_before
    print(row, study.diagnosis.finding.tolist(), flush=True)
    return row


def advice(title, chosen, seed):
    table = pd.DataFrame(checked_advice(problem, seed) for problem in chosen)
    given = table.dropna()
    print(
        f"{title}: solved by most runs {table.is_solved.sum()}; advice on {share(table.change.notna())}; "
        f"better on {share(given.after < given.before)}; median ratio {(given.after / given.before).median():.2f}, "
        f"reported as {given.reported.median():.2f}; {dict(Counter(given.change))}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("table")
    parser.add_argument("parts", nargs="*", default=["flaws", "regression", "others"])
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--first-round", action="store_true")
    given = parser.parse_args()
    table = pd.read_csv(given.table)
    laws = table[(table.index % 5 == 0) == given.tuning].sample(frac=1, random_state=0)
    laws, seed = laws, 0 if given.tuning else 1000
    if "flaws" in given.parts:
        flaws(laws, seed, given.first_round)
    if "regression" in given.parts:
        advice("Regression", popstat.formulas(laws.head(30), scaling=None), seed)
    if "others" in given.parts:
        advice("Scaled", popstat.formulas(laws.tail(20)), seed)
        advice("Boolean and typed", map(problems.find_problem, DISCRETE), seed)
