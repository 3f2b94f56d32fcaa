"""The paper's open questions: do the patterns change with the target, the operators, the language or depth?

python benchmarks/questions.py RESULTS figures [questions] [network]

`network` asks how much of the paper's network the problem explains.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import f_oneway, ttest_rel

import popstat
from evolve.problems.known import null
from evolve.problems.surfaces import LANGUAGE
from popstat.evidence.corrections import holm
from popstat.evidence.intervals import mean_interval
from popstat.plots import style
from popstat.report.figures import saved_figure
from popstat.store import Folder

SETTINGS = {"runs": 10, "population": 1000, "generations": 15, "views": "local", "controls": "none"}
RUNNING = {"seed": 500, "jobs": 1}
QUESTIONS = {
    "target": {name: {"problem": name} for name in ("pagie", "kotanchek", "keijzer15", "sincos", "ripple")},
    "operators": {"pagie": {}} | {name: {"operators": name} for name in ("crossover", "mutation", "point")},
    "language": {name: {"problem": name} for name in ("pagie", "multiplexer", "parity")},
}
RELATIONS = ["parent", "grandparent", "sibling", "uncle"]
MEASURES = {"strength": "coupling in the problem", "bits": "bits per node in the populations"}
SHALLOW = 3  # the greatest depth of the lower node that counts as shallow


def strengths(couplings: pd.DataFrame, by: list[str]) -> pd.Series:
    totals = couplings.assign(excess=(couplings.rate - couplings.baseline) * couplings.trials).groupby(by)
    return totals.excess.sum() / totals.trials.sum()


def measured(case: str, options: dict, results: Path) -> pd.DataFrame:
    """A row for each run and relation. It is kept, so that an interrupted command carries on."""
    if not (results / f"{case}.csv").exists():
        study = popstat.study(**SETTINGS, **RUNNING, **options)
        couplings, keys = study.couplings, ["run", "relation"]
        bits = pd.DataFrame([profile.bits for profile in study.run_profiles()]).stack().rename_axis(keys)
        columns = {
            "strength": strengths(couplings, keys),
            "shallow": strengths(couplings[couplings.depth <= SHALLOW], keys),
            "deep": strengths(couplings[couplings.depth > SHALLOW], keys),
            "bits": bits,
        }
        table = pd.DataFrame(columns).reset_index().merge(study.verdicts[["relation", "verdict", "baseline"]])
        table.assign(case=case).to_csv(results / f"{case}.csv", index=False)
    return pd.read_csv(results / f"{case}.csv")


def questions(results: Path, out: str) -> None:
    cases = {case: options for question in QUESTIONS.values() for case, options in question.items()}
    table = pd.concat(measured(case, options, results) for case, options in cases.items())
    for case, rows in table.groupby("case", sort=False):
        real = rows[rows.verdict == "real"].groupby("relation").strength.mean().sort_values(ascending=False)
        print(f"{case}: distant {rows.baseline.mean():.2f}; real {real.round(2).to_dict()}")
    table = table[table.relation.isin(RELATIONS)]
    for question, members in QUESTIONS.items():
        rows = table[table.case.isin(members)]
        for measure in MEASURES:
            samples = [rows[rows.relation == name].groupby("case")[measure].agg(list) for name in RELATIONS]
            p = holm([f_oneway(*sample).pvalue for sample in samples])
            print(f"{question}, {measure}: ANOVA", dict(zip(RELATIONS, p.round(4).tolist(), strict=True)))
        draw(question, rows, out)

    surfaces = table[table.case.isin(QUESTIONS["target"])].dropna(subset=["shallow", "deep"])
    # The targets share their first generations, so each seed counts once.
    by_seed = surfaces.groupby(["relation", "run"])[["shallow", "deep"]].mean().groupby("relation")
    p = holm([ttest_rel(rows.shallow, rows.deep).pvalue for _, rows in by_seed])
    print("depth:", by_seed.mean().assign(p=p).round(4), sep="\n")


def draw(question: str, rows: pd.DataFrame, out: str) -> None:
    cases = list(QUESTIONS[question])
    long = rows.melt(["case", "relation"], list(MEASURES), "measure")
    table = mean_interval(long, ["measure", "relation", "case"], "value")
    labels = ["standard" if (question, case) == ("operators", "pagie") else case for case in cases]
    with saved_figure(Folder(out), f"questions/{question}", table, (7.0, 1.6 + 0.36 * len(cases))) as figure:
        panels = figure.subfigures(len(MEASURES), 1)
        for panel, (measure, title), colour in zip(panels, MEASURES.items(), style.COLOURS, strict=False):
            panel.suptitle(title, color=colour)
            axes = panel.subplots(1, len(RELATIONS), sharex=True, sharey=True)
            for ax, name in zip(axes, RELATIONS, strict=True):
                own = table[(table.measure == measure) & (table.relation == name)]
                places = own.case.map(cases.index)
                ax.errorbar(own["mean"], places, xerr=own.high - own["mean"], fmt="o", ms=3, color=colour)
                ax.axvline(0, color=style.GREY, lw=0.6)
                ax.set(xlabel=name, ylim=(len(cases) - 0.5, -0.5))
                ax.set_yticks(range(len(cases)), labels)


def network(results: Path, out: str) -> None:
    """The paper's view on Pagie, on its shuffled populations, and on an error that couples nothing."""
    settings = {"runs": 6, "population": 2000, "generations": 15, "views": "raw", **RUNNING}
    pagie = popstat.study("pagie", controls="shuffle,hash", **settings)
    uncoupled = popstat.study(null("sum", language=LANGUAGE), controls="none", **settings)
    print(pagie.verdicts.round(3), uncoupled.headline, sep="\n")
    parts = [
        pagie.relations.assign(case="pagie"),
        pagie.controls.rename(columns={"control": "case"}),
        uncoupled.relations.assign(case="a sum over symbols"),
    ]
    edges = pd.concat(parts).query("generation > 0")
    edges["relation"] = np.where(edges.relation.isin(RELATIONS), edges.relation, "the rest")
    by_network = edges.groupby(["case", "run", "generation", "relation"])["count"].sum().unstack()
    by_run = by_network.assign(all=by_network.sum(axis=1)).groupby(["case", "run"]).mean()
    table = mean_interval(by_run.stack().rename("edges").reset_index(), ["case", "relation"], "edges")
    Folder(out).write_table("questions/network.csv", table)
    print(table.round(1).to_string(index=False))


if __name__ == "__main__":
    results, out, *parts = sys.argv[1:]
    Path(results).mkdir(parents=True, exist_ok=True)
    for part in parts or ["questions", "network"]:
        {"questions": questions, "network": network}[part](Path(results), out)
