"""Section 5 of Hemberg et al. (2012): OFGP against GP on Pagie, which is their Fig. 7b."""

from pathlib import Path

import pandas as pd

from popstat.comparisons import compare
from popstat.evidence.corrections import holm
from popstat.evidence.standings import LEVEL, rank_tests
from popstat.plots.comparisons import add_key, plot_curves, plot_finals
from popstat.plots.style import GREY
from popstat.report.figures import saved_panels
from popstat.store import Folder, PathLike

NGRAMS = ["ofgp:n=3", "ofgp:n=4", "ofgp:n=5"]
GOOD = 0.40  # the error by which the paper counts its runs


def reproduce_samplers(
    out: PathLike,
    runs: int = 30,
    jobs: int | None = None,
    seed: int = 0,
    progress: bool = False,
    scheduler: str | None = None,
    population: int = 2000,
) -> pd.DataFrame:
    """Write `hemberg-fig7b` into `out`, keep the runs in `out`/samplers, and return the verdicts."""
    comparison = compare(
        "pagie",
        algorithms=["gp", *NGRAMS],
        population=population,
        evaluations=40 * population,
        runs=runs,
        seed=seed,
        out=Path(out, "samplers"),
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
    )
    results = comparison.results[["problem", "algorithm", "run", "train_error", "size"]]
    with saved_panels(Folder(out), "hemberg-fig7b", results, [2.4, 2.4]) as panels:
        left, right = (panel.subplots() for panel in panels)
        plot_finals(results, ax=left).axvline(GOOD, color=GREY, linestyle=":")
        left.set(title="Fig. 7b: the best of each run", xlabel="RMSE")
        plot_curves(comparison.curves, right, legend=False).set(ylabel="best RMSE so far")
        add_key(right, comparison.algorithms)
    return verdicts(results)


def verdicts(results: pd.DataFrame) -> pd.DataFrame:
    """The columns claim, found and verdict. We read "few" as at most a third."""
    by_name = results.assign(good=results.train_error < GOOD).groupby("algorithm")
    good, runs, sizes = by_name.good.sum(), by_name.size(), by_name["size"].median()
    ofgp = results[results.algorithm != "gp"]
    tests = rank_tests(ofgp, "train_error").head(2)  # n = 3 against the others
    tests = tests.assign(p_adjusted=holm(tests.p))
    rows = [
        ("GP is under 0.40 in most runs", f"{good['gp']} of {runs['gp']}", good["gp"] > runs["gp"] / 2),
        (
            "OFGP is under 0.40 in few runs",
            ", ".join(f"{good[name]} of {runs[name]} at {name[5:]}" for name in NGRAMS),
            (good <= runs / 3)[NGRAMS].all(),
        ),
        (
            "OFGP's trees have 20-30 nodes",
            f"median {ofgp['size'].median():g}, with {ofgp['size'].between(20, 30).mean():.0%} in that range; "
            f"GP's median is {sizes['gp']:g}",
            20 <= ofgp["size"].median() <= 30,
        ),
        (
            "n = 4 and 5 beat n = 3",
            ", ".join(
                f"{test.other[5:]} wins {1 - test.effect:.0%} of pairs of runs (p = {test.p_adjusted:.2g})"
                for test in tests.itertuples()
            ),
            (tests.effect < 0.5).all(),
        ),
    ]
    table = pd.DataFrame(rows, columns=["claim", "found", "verdict"])
    words = ["reproduced" if holds else "not reproduced" for holds in table.verdict]
    if words[-1] == "reproduced" and (tests.p_adjusted >= LEVEL).any():
        words[-1] = "inconclusive"
    return table.assign(verdict=words)
