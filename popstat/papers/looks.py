"""Looks (2005): Tables and Figures 4.1 to 4.3, the time spent on modelling, and section 2.2's encodings."""

from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evolve import InputError, Problem, parse, search
from evolve.boap import BOAP
from evolve.problems.classification import FOLDS, Classification
from evolve.problems.looks import Sunspots
from evolve.search import generator
from popstat.comparisons import Comparison, compare
from popstat.comparisons.same_data import note_data, other_data
from popstat.evidence.corrections import holm
from popstat.evidence.intervals import mean_interval
from popstat.evidence.ranks import rank_test
from popstat.evidence.standings import share_interval
from popstat.loading import REPRODUCTION
from popstat.plots.boap import plot_accuracies, plot_beside_thesis
from popstat.plots.comparisons import add_key, plot_curves
from popstat.report.claims import Claims
from popstat.report.figures import saved_panels
from popstat.report.frame import write_page
from popstat.sources.problems import table_problem
from popstat.sources.tables import load_table
from popstat.store import Folder, PathLike
from popstat.store.drawn import figure_files
from popstat.store.places import DefaultOut

Compare = Callable[..., Comparison]
Figure = tuple[float, float]  # a mean and its margin, as the thesis prints them

EMPTY, NONE, TOP_HALF = "boap:model=empty", "boap:model=none", "boap:selection=0.5"
GEP, CURRIED = "boap:genome=gep", "boap:genome=curried"
GP, LOGISTIC = "gp:population=5000", "logistic regression"
SUCCESS, ERROR = "success rate", "summed error"
TRAINING, EARLY, LATE, AFTER_PEAK = "training", "1921-55", "1956-79", "1962-79"
IN_SAMPLE, OUT_OF_SAMPLE, SIZE = "in-sample accuracy", "out-of-sample accuracy", "size"

LINEAR_RUNS, THESIS_LINEAR_RUNS, RUNS, PEEL_RUNS = 100, 50, 15, 30
TABLE_4_1: dict[str, dict[str, Figure]] = {
    "boap": {SUCCESS: (0.62, np.nan), ERROR: (0.471, 0.2655)},
    EMPTY: {SUCCESS: (0.14, np.nan), ERROR: (1.05, 0.338)},
    NONE: {SUCCESS: (0.0, np.nan), ERROR: (2.33, 0.654)},
}
# The thesis leaves a peak out of its last period without saying which years, so we set it beside 1962-79.
TABLE_4_2: dict[str, dict[str, Figure]] = {
    method: dict(zip((TRAINING, EARLY, AFTER_PEAK), figures, strict=True))
    for method, figures in {
        "boap": [(0.124, 0.007), (0.169, 0.018), (0.289, 0.06)],
        "boap best": [(0.107, np.nan), (0.134, np.nan), (0.202, np.nan)],
        "PEEL": [(0.137, 0.016), (0.185, 0.039), (0.291, 0.071)],
        "PEEL best": [(0.115, np.nan), (0.150, np.nan), (0.184, np.nan)],
        "GP": [(0.125, 0.006), (0.182, 0.037), (0.37, 0.06)],
        "GP best": [(0.118, np.nan), (0.127, np.nan), (0.329, np.nan)],
    }.items()
}
TABLE_4_3: dict[str, dict[str, Figure]] = {  # on human genes, which were never published
    "catalytic activity": {IN_SAMPLE: (0.729, 0.009), OUT_OF_SAMPLE: (0.464, 0.025)},
    "intracellular": {IN_SAMPLE: (0.766, 0.01), OUT_OF_SAMPLE: (0.526, 0.027)},
    "ribosome": {IN_SAMPLE: (0.907, 0.005), OUT_OF_SAMPLE: (0.814, 0.022)},
    "cell growth and maintenance": {IN_SAMPLE: (0.751, 0.016), OUT_OF_SAMPLE: (0.5084, 0.043)},
    "metabolism": {IN_SAMPLE: (0.773, 0.007), OUT_OF_SAMPLE: (0.549, 0.023)},
}
RULE_SIZE, MODELLING_SHARE = 17, 0.5


def reproduce(
    out: PathLike = "results/reproduce-looks",
    runs: int | None = None,
    jobs: int | None = None,
    seed: int = 0,
    progress: bool = False,
    genes: PathLike | None = None,
    scheduler: str | None = None,
    evaluations: int | None = None,
) -> pd.DataFrame:
    """Write the tables and figures into `out`, with the runs in its subfolders, and return the verdicts.

    `genes` is a two-class table or a folder of them; without it section 4.3 is left out. `runs` and
    `evaluations` replace those of every experiment, for a quick look.
    """
    tables = _gene_tables(Path(genes)) if genes else []
    folder = Folder(out)
    options: dict[str, Any] = dict(
        seed=seed, jobs=jobs, scheduler=scheduler, progress=progress, figures=False
    )

    def part(name: str, usual_runs: int) -> Compare:
        count = usual_runs if runs is None else runs
        return partial(compare, out=folder.path / name, runs=count, evaluations=evaluations, **options)

    settings = {"paper": "looks", "seed": seed or None, "evaluations": evaluations}  # None is as if absent
    with folder.claim(REPRODUCTION, settings, partial(other_data, tables, isinstance(out, DefaultOut))):
        note_data(folder, tables)
        claims = [
            *_linear(part("looks-linear", LINEAR_RUNS), folder),
            *_sunspots(part("looks-sunspots", RUNS), part("looks-peel", PEEL_RUNS), folder),
        ]
        if tables:
            claims += _genes(part("looks-genes", RUNS), folder, tables)
        for problem in (Sunspots(), *tables[:1]):
            share = _modelling_share(problem, evaluations or problem.evaluations, seed)
            claim = f"4.4: modelling takes about half of the time ({problem.name})"
            claims.append((claim, f"{share:.0%}", _holds(abs(share - MODELLING_SHARE) <= 0.15)))
        verdicts = pd.DataFrame(claims, columns=["claim", "found", "verdict"])
        folder.remove_stale(["looks-table4.3.csv", *figure_files("looks-fig4.3")])
        folder.write_table("looks-verdicts.csv", verdicts)
        shown = Claims.read(folder, "looks-verdicts")
        write_page(folder, "looks", "Looks's BOA programming", claims=shown, has_genes=bool(tables))
    return verdicts


def _linear(run: Compare, folder: Folder) -> list[tuple[str, str, str]]:
    comparison = run("linear", algorithms=["boap", EMPTY, NONE, "boap-tuned", GEP, CURRIED])
    results = comparison.results.rename(columns={"algorithm": "method"})
    successes = pd.DataFrame(
        [
            (method, *share_interval(int(solved.sum()), len(solved)), len(solved))
            for method, solved in results.groupby("method", sort=False).train_success
        ],
        columns=["method", "mean", "low", "high", "runs"],
    )
    errors = mean_interval(results, ["method"], "train_error")
    table = _beside(pd.concat([successes.assign(measure=SUCCESS), errors.assign(measure=ERROR)]), TABLE_4_1)
    folder.write_table("looks-table4.1.csv", table)
    with saved_panels(folder, "looks-fig4.1", table, [1.9, 1.9, 2.8]) as panels:
        successes_ax, errors_ax, curves_ax = (panel.subplots() for panel in panels)
        plot_beside_thesis(table[table.measure == SUCCESS], successes_ax)
        panels[0].legend(loc="outside upper right", ncols=2)
        plot_beside_thesis(table[table.measure == ERROR], errors_ax)
        add_key(plot_curves(comparison.curves, curves_ax, legend=False), comparison.algorithms)
    return _claims("4.1", table) + _encodings(comparison.results)


def _sunspots(run: Compare, run_peel: Compare, folder: Folder) -> list[tuple[str, str, str]]:
    comparison = run("sunspots", algorithms=["boap", TOP_HALF, "boap-tuned", GEP, CURRIED])
    peel = run_peel("sunspots", algorithms=["peel"]).results.assign(algorithm="PEEL")
    results = pd.concat([comparison.results, peel], ignore_index=True).rename(
        columns={"algorithm": "method", "train_error": TRAINING, "test_error": EARLY}
    )
    for period, years in {LATE: (1956, 1979), AFTER_PEAK: (1962, 1979)}.items():
        problem = Sunspots(test=years)
        results[period] = problem.test_errors(parse(results.program, problem.language))
    best = results.loc[results.groupby("method", sort=False)[TRAINING].idxmin()]
    scored = pd.concat([results, best.assign(method=best.method + " best")])
    table = _beside(_means(scored, ["method"], [TRAINING, EARLY, LATE, AFTER_PEAK, SIZE]), TABLE_4_2)
    folder.write_table("looks-table4.2.csv", table)
    means = table[~table.method.str.endswith(" best")]
    with saved_panels(folder, "looks-fig4.2", means, [1.85, 1.5, 1.5, 2.2]) as panels:
        *axes, last = (panel.subplots() for panel in panels)
        for ax, period in zip(axes, (TRAINING, EARLY, AFTER_PEAK), strict=True):
            plot_beside_thesis(means[means.measure == period], ax)
        panels[0].legend(loc="outside upper right", ncols=2)
        plot_curves(comparison.curves, last, legend=False)
        add_key(panels[-1], comparison.algorithms, loc="outside lower center", ncols=2)
    return _claims("4.2", means) + _encodings(comparison.results)


def _encodings(results: pd.DataFrame) -> list[tuple[str, str, str]]:
    """Section 2.2 ranks zigzag trees over curried ones, and those over GEP's strings, but gives no figures."""
    names = {"boap": "zigzag", CURRIED: "curried", GEP: "gep"}
    errors = {name: results.train_error[results.algorithm == algorithm] for algorithm, name in names.items()}
    pairs = list(combinations(errors, 2))
    tests = [rank_test(errors[better], errors[worse]) for better, worse in pairs]
    claims = []
    for (better, worse), test, p in zip(pairs, tests, holm([test.p for test in tests]), strict=True):
        claim = f"2.2: {better} genomes beat {worse} ones ({results.problem.iloc[0]})"
        found = f"a lower training error in {test.effect:.0%} of pairs of runs, p = {p:.2g}"
        claims.append((claim, found, _holds(test.effect > 0.5) if p < 0.05 else "no difference shown"))
    return claims


def _genes(run: Compare, folder: Folder, tables: list[Classification]) -> list[tuple[str, str, str]]:
    results = run(*tables, algorithms=["boap", GP]).results
    results = pd.concat([results, *map(_logistic, tables)]).rename(
        columns={"algorithm": "method", "problem": "data"}
    )
    results = results.assign(
        **{IN_SAMPLE: 1 - results.train_error, OUT_OF_SAMPLE: 1 - results.test_error.clip(upper=1)}
    )
    table = _means(results, ["data", "method"], [IN_SAMPLE, OUT_OF_SAMPLE, SIZE]).dropna(subset="mean")
    theirs = _printed(TABLE_4_3, "data").assign(method="boap", verdict="other data: human genes")
    folder.write_table(
        "looks-table4.3.csv", pd.concat([table.assign(verdict="other data: the user's"), theirs])
    )
    _save_accuracies(folder, table)
    held_out = table[(table.method == "boap") & (table.measure == OUT_OF_SAMPLE)]
    above_chance, means = (held_out.low > 0.5).sum(), results.groupby("method")[[IN_SAMPLE, SIZE]].mean()
    found = {
        "BOAP finds rules that hold out of sample": (
            f"on {above_chance} of {len(tables)} tables",
            above_chance,
        ),
        "GP stays at chance even in sample": (
            f"accuracy {means[IN_SAMPLE][GP]:.3f}",
            means[IN_SAMPLE][GP] <= 0.51,
        ),
        f"BOAP's rules have about {RULE_SIZE} symbols": (
            f"mean {means[SIZE]['boap']:.1f}; GP's {means[SIZE][GP]:.0f}",
            2 / 3 <= means[SIZE]["boap"] / RULE_SIZE <= 3 / 2,
        ),
    }
    return [(f"4.3, on other data: {claim}", text, _holds(holds)) for claim, (text, holds) in found.items()]


def _save_accuracies(folder: Folder, table: pd.DataFrame) -> None:
    with saved_panels(folder, "looks-fig4.3", table, [1.2 + 0.35 * table.data.nunique()] * 2) as panels:
        for panel, measure in zip(panels, (IN_SAMPLE, OUT_OF_SAMPLE), strict=True):
            ax = plot_accuracies(table[table.measure == measure], panel.subplots())
            panel.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _gene_tables(path: Path) -> list[Classification]:
    """The class is the column `label`. A column named `row` is an identifier."""
    files = sorted(path.glob("*.[ct]sv*")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no .csv or .tsv tables")
    identifiers = [{"row"} & set(load_table(file).cells) for file in files]
    problems = map(partial(table_problem, classify=True), files, ["label"] * len(files), identifiers)
    return [problem for problem in problems if isinstance(problem, Classification)]


def _logistic(problem: Classification) -> pd.DataFrame:
    """On the same folds, with standardised inputs. It is deterministic, so a fold has one run."""
    rows = []
    for run in range(FOLDS):
        fold = problem.for_run(run, generator(0, run))
        train, test = ((np.column_stack(list(inputs.values())), y) for inputs, y in (fold.train, fold.test))
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(*train)
        rows.append((problem.name, LOGISTIC, 1 - model.score(*train), 1 - model.score(*test)))
    return pd.DataFrame(rows, columns=["problem", "algorithm", "train_error", "test_error"])


def _modelling_share(problem: Problem, evaluations: int, seed: int) -> float:
    """Of one run's processor time. A short run goes first, to load the kernels."""
    for budget in (100, evaluations):
        sampler, start = BOAP(problem.language, generator(seed, 0, "search"), budget), process_time()
        deque(search(sampler, problem, budget), maxlen=0)
    return sampler.modelling_seconds / (process_time() - start)


def _means(results: pd.DataFrame, by: list[str], measures: list[str]) -> pd.DataFrame:
    long = results.melt(by, measures, var_name="measure")
    return mean_interval(long, [*by, "measure"], "value")


def _printed(figures: dict[str, dict[str, Figure]], key: str) -> pd.DataFrame:
    rows = [(name, measure, *figure) for name, row in figures.items() for measure, figure in row.items()]
    return pd.DataFrame(rows, columns=[key, "measure", "thesis", "thesis_margin"])


def _beside(ours: pd.DataFrame, figures: dict[str, dict[str, Figure]]) -> pd.DataFrame:
    """Our rows and the thesis's, joined where both have the method."""
    keys, theirs = ["method", "measure"], _printed(figures, "method")
    rows = pd.concat([ours[keys], theirs[keys]]).drop_duplicates()
    table = rows.merge(theirs, "left", keys).merge(ours, "left", keys)
    return table.assign(verdict=[_verdict(row) for row in table.itertuples()])


def _verdict(row: Any) -> str:
    """Two figures agree if their 95% intervals overlap."""
    if np.isnan(row.thesis):
        return "not in the thesis"
    if np.isnan(row.runs):
        return "quoted, not run"
    if row.runs == 1:
        return "one run: no verdict"
    low, high = row.thesis - row.thesis_margin, row.thesis + row.thesis_margin
    if row.measure == SUCCESS:
        _, low, high = share_interval(round(row.thesis * THESIS_LINEAR_RUNS), THESIS_LINEAR_RUNS)
    if row.low <= high and low <= row.high:
        return "agrees"
    return "ours is better" if (row.mean > row.thesis) == (row.measure == SUCCESS) else "ours is worse"


def _claims(section: str, table: pd.DataFrame) -> list[tuple[str, str, str]]:
    return [
        (
            f"{section}: {row.method}, {row.measure} {row.thesis:g}",
            f"{row.mean:.3f} ({row.low:.3f} to {row.high:.3f})",
            row.verdict,
        )
        for row in table.dropna(subset=["thesis", "runs"]).itertuples()
    ]


def _holds(condition: object) -> str:
    return "agrees" if condition else "differs"
