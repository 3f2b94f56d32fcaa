"""Whether the networks without descent are right, and what they are worth to samplers that have no guide.

python benchmarks/dependencies.py OUT [PART ...] [--feynman feynman.csv] [--seed N]

The parts are networks, shuffled, planted, larger and feynman. Profiles and runs are kept in OUT, and are not repeated.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import profiles
from profiles import FEYNMAN, FLOOR, kept, learned, markdown
from scipy import stats

import popstat
from evolve import Language, Numeric, search
from evolve.gp import GP
from evolve.prior.conditional import PORTABLE
from evolve.problems.known import NULLS, PLANTED, null, planted
from evolve.programs.relatives import NODE_RELATIVES
from popstat.evidence.dependencies import local_edges
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.independent import (
    FIRST_GENERATIONS,
    SEARCHES,
    SHARE_FOR_SEARCHES,
    IndependentPrograms,
    searched,
    selected_at_start,
)
from popstat.options import Method
from popstat.studies.verdicts import EXPERIMENTS

LANGUAGES = {  # only the first was among those tuned on, with other tables
    "default": None,
    "binary": Language.of(dict.fromkeys("fghijk", 2), list("uvwxyz")),
    "mixed": Language.of({"f": 1, "g": 1, "h": 2, "i": 2, "j": 2, "k": 2, "l": 3}, list("vwxyz")),
}
SAMPLERS = ["boap", "ofgp", "ofgp-elite"]
RESAMPLES = 1000


def relatives_found(problem, source, seed):
    """In the sample that a default study would have with the problem, or `analyze` without it."""
    rng = np.random.default_rng(seed)
    instances = [problem.for_run(run, rng) for run in range(10)]
    if source == SEARCHES:
        programs = searched(list(map(Evaluator, instances)), int(EXPERIMENTS * SHARE_FOR_SEARCHES), rng)
    else:
        starts = (
            next(search(GP(one.language, rng, population=1000, max_height=5), one)) for one in instances
        )
        programs = selected_at_start({0: step.evaluated} for step in starts)
    edges = local_edges(IndependentPrograms(programs, source), Method())
    return "/".join(name for name in edges.relation if name in NODE_RELATIVES) or "none"


def networks():
    def rows():
        for name, language in LANGUAGES.items():
            for kind in (*PLANTED, *NULLS):
                for seed in range(100 * SEED, 100 * SEED + 8):
                    problem = (planted if kind in PLANTED else null)(kind, seed, language)
                    for source in [SEARCHES, FIRST_GENERATIONS][: 1 + (seed % 4 == 0)]:
                        yield source, name, kind, relatives_found(problem, source, seed)

    table = kept("networks", lambda: pd.DataFrame(rows(), columns=["source", "language", "problem", "found"]))
    table["problem"] = table.problem.where(table.problem.isin(PLANTED), "none")
    table["right"] = table.problem == table.found
    counts = table.groupby(["problem", "source", "language"], sort=False).right.agg(
        lambda x: f"{x.sum()}/{len(x)}"
    )
    counts = counts.unstack([1, 2], sort=False)
    counts.columns = counts.columns.map(", ".join)
    markdown("Networks with exactly the planted relative", counts.reset_index())
    print(table[~table.right & (table.found != "none")].value_counts(["source", "problem", "found"]))


def shuffled():
    """An edge needs no target: what the language's functions do to each other is enough."""
    rows = []
    for problem in popstat.formulas(profiles.halves()[1][::3]):
        inputs, targets = problem.training.interpreter.inputs, problem.training.targets
        for kind, values in {
            "real": targets,
            "shuffled": np.random.default_rng(SEED).permutation(targets),
        }.items():
            found = relatives_found(Numeric(kind, problem.language, (inputs, values)), SEARCHES, SEED)
            rows.append([kind, found != "none", *(name in found.split("/") for name in NODE_RELATIVES)])
    table = pd.DataFrame(rows, columns=["targets", "any", *NODE_RELATIVES]).groupby("targets").sum()
    markdown(f"Of {len(rows) // 2} Feynman laws, those whose network has a relative", table.reset_index())


def curves(name, problems, samplers, profile, uses=("frequencies", "profile"), **options):
    """Each run's best error so far, without the guide."""
    algorithms = [f"{sampler}+{use}" for sampler in samplers for use in uses]

    def run():
        chosen = {"algorithms": algorithms, "profile": profile, "seed": SEED, "stop_at_success": True}
        table = popstat.compare(problems, guide=False, jobs=1, **chosen | options).curves
        return table.assign(algorithm=table.algorithm.str.split().str[0])

    return kept(name, run)


def best_so_far(table, algorithm, budget):
    """[run, hundredth of the budget]: the least training error by then. Solutions tie at 0."""
    steps = np.linspace(0, budget, 101)[1:]
    rows = []
    for _, own in table[table.algorithm == algorithm].groupby(["source", "problem", "run"]):
        errors = np.append(np.inf, own.best_error.where(own.best_error.abs() > 1e-6, 0))
        rows.append(errors[np.searchsorted(own.evaluations, steps, side="right")])
    return np.array(rows)


def speed_up(slow, fast, budget):
    """The ratio of the evaluations that two median curves take to reach the worse of their final errors."""
    medians = np.median(slow, axis=0), np.median(fast, axis=0)
    target = max(median[-1] for median in medians)
    slow, fast = (max(budget / 100 * (1 + np.argmax(median <= target)), FLOOR) for median in medians)
    return slow / fast


def lead(slow, fast):
    """How much lower the median error is after half the budget than `slow`'s after all. From 0 up, that is "2x"."""
    return np.median(slow[:, -1]) - np.median(fast[:, 49])


def mean_with_interval(values):
    return "{:.1f} [{:.1f}, {:.1f}]".format(
        np.mean(values), *stats.ttest_1samp(values, 0).confidence_interval()
    )


def resampled_speed_up(slow, fast, budget):
    """With a 95% bootstrap interval over the runs."""
    rng = np.random.default_rng(0)
    ratios = [
        speed_up(rng.choice(slow, len(slow)), rng.choice(fast, len(fast)), budget) for _ in range(RESAMPLES)
    ]
    return "{:.1f} [{:.1f}, {:.1f}]".format(speed_up(slow, fast, budget), *np.percentile(ratios, [2.5, 97.5]))


def with_interval(ratios):
    """The geometric mean, with its 95% t interval."""
    logs = np.log(ratios)
    half = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    return "{:.2f} [{:.2f}, {:.2f}]".format(*np.exp(logs.mean() + np.array([0, -half, half])))


def planted_gains():
    budget, rows, costs = 6000, [], []
    samplers = [*SAMPLERS, "ofgp:population=200", "ofgp-elite:population=200"]
    for number, relation in enumerate(PLANTED):
        for table, language in enumerate(LANGUAGES):
            name, seed = f"{relation}-{language}", 100 * SEED + table
            problem = planted(relation, seed, LANGUAGES[language])
            options = {"views": "local", "controls": "none", "figures": False, "jobs": 1, "seed": SEED}
            study = popstat.study(problem, out=profiles.OUT / name, trial_runs=0, **options)
            costs.append(study.generations.programs.sum() + study.testing["evaluations"])
            other = PLANTED[(number + 3 + table % 2) % len(PLANTED)]
            wrong = popstat.learn(study, context=[other], jobs=1)
            sizes = {"evaluations": budget, "runs": 7}
            own = curves(name, problem, samplers, study.profile, **sizes).assign(source=0)
            misled = curves(f"{name}-wrong", problem, samplers, wrong, ["profile"], **sizes).assign(source=0)
            for sampler in samplers:
                slow = best_so_far(own, f"{sampler}+frequencies", budget)
                for kind, runs in {"own": own, "wrong": misled}.items():
                    fast = best_so_far(runs, f"{sampler}+profile", budget)
                    rows.append([relation, sampler, kind, lead(slow, fast), speed_up(slow, fast, budget)])
            print(name, study.profile.prior.symbols.context, flush=True)
    table = pd.DataFrame(rows, columns=["relation", "sampler", "network", "lead", "ratio"])
    table["twice"] = table.lead >= 0
    twice = table[table.network == "own"].pivot_table("twice", "relation", "sampler", "sum", sort=False)
    markdown(
        f"Tables of {len(LANGUAGES)} with 2x; a study took {np.mean(costs):,.0f} evaluations",
        twice.reset_index(),
    )
    groups = table.groupby(["sampler", "network"], sort=False)
    summary = groups.agg(
        twice=("twice", "sum"), lead=("lead", mean_with_interval), speed_up=("ratio", with_interval)
    )
    markdown("Over all relations", summary.reset_index())


def transfer_curves(source, target, seed, budget):
    """The cost of one profile, and the runs with it. Those named `+portable` have a profile that keeps no relative."""
    name, options = f"{source.split(':')[0]}-{seed}", {"evaluations": budget, "runs": 5, "seed": seed}
    profile = learned(name, source, seed=seed)
    print(source, profile.prior.symbols.context, profile.prior.branching.context, flush=True)
    tables = {part: getattr(profile.prior, part).given(PORTABLE) for part in ("symbols", "branching")}
    reduced = replace(profile, context=(), prior=replace(profile.prior, **tables))
    control = curves(f"{name}-portable", target, SAMPLERS, reduced, ["profile"], **options)
    control["algorithm"] = control.algorithm.str.replace("+profile", "+portable")
    runs = pd.concat([curves(name, target, SAMPLERS, profile, **options), control])
    return profile.grounds.evaluations, runs.assign(source=seed)


def larger():
    budget, rows = 20_000, []
    for source, target in [
        ("dmax-weak:height=3", "dmax-weak:height=4"),
        ("royal-tree:level=3", "royal-tree:level=4"),
        ("multiplexer", "multiplexer:bits=11"),
        ("ant", "ant"),
    ]:
        made = [transfer_curves(source, target, seed, budget) for seed in range(SEED, SEED + 3)]
        costs, parts = zip(*made, strict=True)
        for sampler in SAMPLERS:
            slow, portable, fast = (
                best_so_far(pd.concat(parts), f"{sampler}+{use}", budget)
                for use in ("frequencies", "portable", "profile")
            )
            rows.append(
                {
                    "problem": target,
                    "learning": f"{np.mean(costs):,.0f}",
                    "sampler": f"`{sampler}`",
                    "frequencies at N": f"{np.median(slow[:, -1]):.3g}",
                    "profile at N/2": f"{np.median(fast[:, 49]):.3g}",
                    "over frequencies": resampled_speed_up(slow, fast, budget),
                    "over no relatives": resampled_speed_up(portable, fast, budget),
                }
            )
    markdown("From small to large", pd.DataFrame(rows))


def feynman():
    budget, rows = FEYNMAN["evaluations"], []
    for split in profiles.SPLITS:
        profile, problems = profiles.half_profile(split), popstat.formulas(profiles.halves(split)[1])
        table = curves(f"feynman-alone-{split}", problems, SAMPLERS, profile, **FEYNMAN).assign(source=0)
        for sampler in SAMPLERS:
            slow, fast = (
                best_so_far(table, f"{sampler}+{use}", budget) for use in ("frequencies", "profile")
            )
            ratios = [speed_up(one[None], other[None], budget) for one, other in zip(slow, fast, strict=True)]
            solved = f"{(slow[:, -1] == 0).sum()}, {(fast[:, 49] == 0).sum()}, {(fast[:, -1] == 0).sum()}"
            rows.append(
                [split, f"{profile.grounds.evaluations:,}", f"`{sampler}`", solved, with_interval(ratios)]
            )
    columns = ["split", "learning", "sampler", "solved: frequencies, profile at N/2, profile", "speed-up"]
    markdown("Feynman", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    parts = {
        "networks": networks,
        "shuffled": shuffled,
        "planted": planted_gains,
        "larger": larger,
        "feynman": feynman,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--feynman", type=Path)
    parser.add_argument("--seed", type=int, default=profiles.SEED, help="tuning used 0")
    given = parser.parse_args()
    profiles.OUT, profiles.TABLE, SEED = given.out, given.feynman, given.seed
    given.out.mkdir(parents=True, exist_ok=True)
    for part in given.parts:
        parts[part]()
