"""The figures of docs/results/league.md.

python benchmarks/patterns.py optima|pole|rival|ablations|speed [--table PATH TARGET]...

The page's $TABLES stands for three public tables, which are not bundled:

    --table airfoil_self_noise.dat Decibels --table enb_cooling.tsv.gz target --table winequality-red.csv quality
"""

import pandas as pd
from contests import SEED, contest, markdown, options, problems

import popstat
from popstat.evidence.standings import as_wins
from popstat.results import typeset
from popstat.results.standings import league_marks

HELD_OUT = ("keijzer15", "sincos", "sunspots")
BUDGET, SHORT_BUDGET, SECONDS = 80_000, 10_000, 0.1
ABLATIONS = {
    "no probe": "patterns:cases=0",
    "a probe of 64 cases": "patterns:cases=64",
    "no forecast": "patterns:forecast=false",
    "no table": "patterns:table=false",
}


def optima(args):
    names = ["pagie", "multiplexer", "parity", "quartic", "dmax-weak", "dmax-strong"]
    comparison = contest(names, ["patterns", "gp-elite"], args, evaluations=BUDGET)
    tests = comparison.tests[["problem", "algorithm", "effect", "p_adjusted"]]
    shown = typeset.brief(comparison.standings).merge(tests, how="left")
    shown["A"] = shown.effect.map("{:.2f}".format, na_action="ignore")
    shown["p"] = shown.p_adjusted.map("{:.1g}".format, na_action="ignore")
    return shown[
        ["problem", "algorithm", "solved", "evaluations to solve", "probe", "seconds", "A", "p"]
    ].fillna("")


def pole(args):
    """At the populations of the PAGE paper, which reports means."""
    entries = {"dmax-weak": "pole", "dmax-strong": "pole:population=6300"}
    runs = pd.concat(contest(*entry, args, evaluations=250_000).results for entry in entries.items())
    return (
        runs.groupby(["problem", "algorithm"])
        .evaluations_to_success.agg(["count", "mean"])
        .round()
        .reset_index()
    )


def rival(args):
    """At equal evaluations, and at equal seconds."""
    columns = {}
    for unit, amount in {"evaluations": SHORT_BUDGET, "seconds": SECONDS}.items():
        comparison = contest(problems(HELD_OUT, args), ["patterns", "gp-elite"], args, **{unit: amount})
        marks = league_marks(comparison).set_index("problem")
        for name, rows in marks.groupby("algorithm", sort=False):
            columns[f"`{name}`, {amount:,} {unit}"] = rows.cell.mask(rows.is_beaten, rows.cell + " †")
    return pd.DataFrame(columns).reset_index()


def ablations(args):
    comparison = contest(
        problems(HELD_OUT, args), ["patterns", *ABLATIONS.values()], args, evaluations=SHORT_BUDGET
    )
    rows = []
    for label, variant in ABLATIONS.items():
        tests = comparison.tests.query("algorithm == 'patterns' and other == @variant")
        clear = as_wins(tests[tests.differs])
        rows.append(
            {
                "variant": label,
                "name": f"`{variant}`",
                "mean A": f"{tests.effect.mean():.2f}",
                "`patterns` is better on": ", ".join(clear.problem[clear.algorithm == "patterns"]) or "none",
                "worse on": ", ".join(clear.problem[clear.algorithm == variant]) or "none",
            }
        )
    return pd.DataFrame(rows)


def speed(args):
    """pyoperon spends its evaluations, and `patterns` then gets half of its time, in alternating runs."""
    from operon import run_operon

    rows = []
    for problem in problems(("pagie", "ripple", "sunspots"), args):
        for run in range(args.runs):
            peer = run_operon(problem, BUDGET, run)
            settings = {"runs": 1, "seconds": peer.seconds / 2, "seed": SEED + run, "jobs": 1}
            own = popstat.compare(problem, algorithms="patterns", **settings).results.iloc[0]
            rows.append((problem.name, peer.seconds, peer.test_error, own.test_error))
    columns = ["problem", "pyoperon's seconds", "its test error", "that of `patterns`, in half the time"]
    medians = pd.DataFrame(rows, columns=columns).groupby("problem", sort=False).median()
    return medians.map("{:.3g}".format).reset_index()


PARTS = {
    "optima": (optima, 30),
    "pole": (pole, 30),
    "rival": (rival, 10),
    "ablations": (ablations, 8),
    "speed": (speed, 3),
}

if __name__ == "__main__":
    parser = options(__doc__, runs=None)
    parser.add_argument("part", choices=PARTS)
    args = parser.parse_args()
    part, runs = PARTS[args.part]
    args.runs = args.runs or runs
    print(markdown(part(args)))
