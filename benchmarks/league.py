"""The league: every algorithm on 42 problems, at equal evaluations and at equal seconds.

python benchmarks/league.py evaluations|seconds [--algorithms A,B] [--budget N] [--population N] [--out DIR]

It is one `popstat.compare`, so it carries on where it stopped, and an algorithm that is added costs only its own runs.
"""

import argparse
import json
from pathlib import Path

import pandas as pd
from contests import SEED, markdown

import popstat
from evolve.algorithms import ALGORITHMS, Algorithm
from popstat.evidence.league import places
from popstat.report.overviews import save_league_figures
from popstat.results import typeset
from popstat.store import Folder

SUITES = ["nguyen", "keijzer", "vladislavleva"]
OTHERS = ["pagie", "sunspots", "multiplexer:bits=11", "parity", "ant", "royal-tree", "trap"]
TUNED_ON = ["pagie", "parity", "multiplexer:bits=11", "nguyen-2", "vladislavleva-1"]  # or on a close relative
BUDGETS = {"evaluations": 4000, "seconds": 0.03}
POPULATION = 200  # the published populations, of thousands, would get only a generation or two
SELF_SIZING = ["patterns", "gp-elite"]


def entrant(name, population):
    algorithm = Algorithm.find(name)
    if name in SELF_SIZING:
        return algorithm
    return algorithm.with_defaults(
        population=min(algorithm.defaults.get("population") or population, population)
    )


def standing(league):
    """The product's table of mean ranks, with those of each family of problems beside it."""
    grid = places(league.standings)
    families = grid.groupby(lambda problem: next((suite for suite in SUITES if suite in problem), "others"))
    parts = families.mean().T[[*SUITES, "others"]].assign(**{"not tuned on": grid.drop(TUNED_ON).mean()})
    totals = league.results.groupby("algorithm")
    costs = pd.DataFrame(
        {
            "µs an evaluation": (1e6 * totals.seconds.sum() / totals.evaluations.sum()).map("{:.0f}".format),
            "probe": (totals.probe_evaluations.sum() / totals.evaluations.sum()).map("{:.0%}".format),
            "repeats": totals.repeats.mean().map("{:.0%}".format),
        }
    )
    table = typeset.league(league.ranks).join(parts.map("{:.1f}".format).join(costs), on="algorithm")
    return table.assign(algorithm="`" + table.algorithm + "`")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("unit", choices=BUDGETS)
    parser.add_argument(
        "--algorithms", default=",".join(name for name in ALGORITHMS if name not in ("prior", "deap"))
    )
    parser.add_argument("--budget", type=json.loads)
    parser.add_argument("--population", type=int, default=POPULATION)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, default="results/league")
    parser.add_argument("--figures", default="figures/league")
    args = parser.parse_args()
    league = popstat.compare(
        *SUITES,
        *OTHERS,
        algorithms=[entrant(name, args.population) for name in args.algorithms.split(",")],
        runs=args.runs,
        seed=SEED,
        stop_at_success=True,
        jobs=args.jobs,
        out=args.out / args.unit,
        figures=False,
        **{args.unit: args.budget or BUDGETS[args.unit]},
    )
    figures = Folder(args.figures)
    save_league_figures(league, figures, f"{args.unit}-")
    figures.write_table(f"{args.unit}-standings.csv", league.standings)
    print(league.headline, markdown(standing(league)), sep="\n\n")
