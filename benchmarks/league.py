"""The league: every algorithm at its own defaults on 24 problems, after 100,000 evaluations and after 10,000.

python benchmarks/league.py [--runs N] [--jobs N] [--out DIR] [--figures DIR]

It takes a few CPU hours. Each budget is one `popstat.compare`, so the command carries on where it stopped.
"""

import argparse
from pathlib import Path

import pandas as pd
from contests import SEED, markdown

import popstat
from evolve import Numeric, Scaled
from evolve.algorithms import ALGORITHMS, Algorithm
from evolve.gp import GP
from popstat.evidence.league import places
from popstat.report.figures import write_figure
from popstat.report.overviews import league_drawings
from popstat.results import typeset
from popstat.store import Folder

FAMILIES = {
    "regression": [
        *("pagie", "sunspots"),
        *(f"keijzer-{number}" for number in (4, 6, 11, 13, 14)),
        *(f"vladislavleva-{number}" for number in (1, 2, 6, 8)),
    ],
    "Boolean": ["multiplexer", "multiplexer:bits=11", "parity:bits=4", "parity"],
    "typed": ["loan", "top-half", "zero-span", "rotate", "email-domain"],
    "deceptive": ["trap", "dmax-weak", "dmax-strong"],
    "ant": ["ant"],
}
FAMILY_OF = {problem: family for family, problems in FAMILIES.items() for problem in problems}
# `patterns` and `gp-elite` were tuned on these, or on a close relative.
TUNED_ON = ["pagie", "vladislavleva-1", *FAMILIES["Boolean"], "dmax-weak", "dmax-strong"]
LONG, SHORT = 100_000, 10_000


class WithLexicase(Algorithm):
    """Lexicase selection on the problems that have cases, and the plain algorithm on the rest."""

    def start(self, problem, rng):
        return Algorithm.start(self.given(selection="lexicase") if problem.has_cases else self, problem, rng)


class WithScaling(Algorithm):
    """Linear scaling on the regression problems, and the plain algorithm on the rest."""

    def posed(self, problem):
        is_regression = isinstance(problem, Numeric) and not problem.has_classes
        return Scaled(problem) if is_regression else problem


def algorithms():
    """Each plans for the long budget, so a short run is the start of the long run that has its seed."""
    bundled = [Algorithm.find(name) for name in ALGORITHMS if name != "prior"]  # which needs a profile
    variants = [WithLexicase("gp-lexicase", GP, {}), WithScaling("gp-scaled", GP, {})]
    return [algorithm.with_defaults(evaluations=LONG) for algorithm in [*bundled, *variants]]


def league(evaluations, args):
    return popstat.compare(
        *FAMILY_OF,
        algorithms=algorithms(),
        evaluations=evaluations,
        runs=args.runs,
        seed=SEED,
        stop_at_success=True,
        jobs=args.jobs,
        out=args.out / str(evaluations),
        figures=False,
    )


def check_is_cut(short, long):
    """Every improvement that a short run made, its long run made at the same evaluation."""
    for start, whole, run in zip(short.records, long.records, long.results.itertuples(), strict=True):
        if start["curve"] != whole["curve"][: len(start["curve"])]:
            raise SystemExit(f"run {run.run} of {run.algorithm} on {run.problem} differs between the budgets")


def standing(comparison):
    """The product's table of mean ranks, with those of each family of problems and the costs beside it."""
    grid = places(comparison.standings)
    families = grid.groupby(FAMILY_OF).mean().T[list(FAMILIES)]
    families["not tuned on"] = grid.drop(TUNED_ON).mean()
    totals = comparison.results.groupby("algorithm")
    costs = pd.DataFrame(
        {
            "µs an evaluation": (1e6 * totals.seconds.sum() / totals.evaluations.sum()).map("{:.0f}".format),
            "repeats": totals.repeats.mean().map("{:.0%}".format),
        }
    )
    table = typeset.league(comparison.ranks).join(families.map("{:.1f}".format).join(costs), on="algorithm")
    return table.assign(algorithm="`" + table.algorithm + "`")


def publish(short, long, figures):
    check_is_cut(short, long)
    for name, comparison in {"long": long, "short": short}.items():
        for figure, drawing in league_drawings(comparison).items():
            write_figure(figures, f"{name}-{figure}", drawing.table, drawing.images())
        figures.write_table(f"{name}-standings.csv", comparison.standings)
        print(comparison.headline, markdown(standing(comparison)), sep="\n\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, default="results/league")
    parser.add_argument("--figures", type=Folder, default="figures/league")
    args = parser.parse_args()
    long = league(LONG, args)
    publish(league(SHORT, args), long, args.figures)
