"""Section 3 of Hemberg et al. (2012): the dependency study."""

import io
from contextlib import redirect_stdout
from typing import Any

import pandas as pd

from popstat.evidence.intervals import mean_interval
from popstat.papers.hemberg_samplers import reproduce_samplers
from popstat.plots import style
from popstat.report.figures import saved_panels
from popstat.report.study_page import write_study_report
from popstat.results import curves
from popstat.store import PathLike
from popstat.studies.study import Study
from popstat.studies.verbs import analyze, study

_AS_PUBLISHED: dict[str, Any] = {"views": "raw", "controls": "none"}
_VARIATIONS: dict[str, list[Any]] = {
    "max_parents": [1, 2, 3, 4],
    "ess": [1, 10, 100],
    "score": ["bdeu", "bic", "k2"],
}
_DEFAULTS = {"max_parents": 3, "ess": 10, "score": "bdeu"}
_SAMPLED_RUNS, _SAMPLED_GENERATIONS = 10, (0, 2, 6, 13, 25, 40)


def reproduce(
    out: PathLike,
    runs: int = 30,
    population: int = 10_000,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """The study at Table 1's settings, its sensitivity to what the paper leaves open, and Fig. 7b."""
    running: dict[str, Any] = {"seed": seed, "jobs": jobs, "scheduler": scheduler, "progress": progress}
    result = study(
        "pagie",
        runs=runs,
        generations=40,
        population=population,
        trial_runs=0,
        out=out,
        **_AS_PUBLISHED,
        **running,
    )
    with result.folder.locked():
        stored = f"analyses/sensitivity/runs{min(result.runs, _SAMPLED_RUNS)}.json.gz"
        if not result.folder.finished(stored):
            result.folder.write_record(stored, sensitivity(result, **running).to_dict("list"))
        _draw_sensitivity(result, pd.DataFrame(result.folder.read_record(stored)))
        samplers = reproduce_samplers(out, runs, population=max(population // 5, 10), **running)
        table = pd.concat([claims(result), samplers], ignore_index=True)
        result.folder.write_table("claims.csv", table)
        write_study_report(result)  # which now opens with the claims
    return table


def sensitivity(result: Study, **running: Any) -> pd.DataFrame:
    """Edges by generation with one setting changed at a time, on some of the study's populations."""
    runs = range(min(result.runs, _SAMPLED_RUNS))
    sample = [{g: result.population(run, g) for g in _SAMPLED_GENERATIONS} for run in runs]
    unchanged = result.networks.query(
        "view == 'raw' and run in @runs and generation in @_SAMPLED_GENERATIONS"
    )
    parts = []
    for setting, values in _VARIATIONS.items():
        for value in values:
            is_default = value == _DEFAULTS[setting]
            changed = _AS_PUBLISHED | running | {setting: value}
            with redirect_stdout(io.StringIO()):  # how it read our own populations is no news
                networks = unchanged if is_default else analyze(*sample, **changed).networks
            parts.append(networks.assign(setting=setting, value=str(value)))
    return mean_interval(pd.concat(parts), ["setting", "value", "generation"], "edges")


def _draw_sensitivity(result: Study, table: pd.DataFrame) -> None:
    with saved_panels(result.folder, "figures/sensitivity", table, [2.0] * len(_VARIATIONS)) as panels:
        for panel, (setting, rows) in zip(panels, table.groupby("setting", sort=False), strict=True):
            ax = panel.subplots()
            for colour, (value, curve) in zip(style.COLOURS, rows.groupby("value", sort=False), strict=False):
                style.band(ax, curve, "generation", colour, value)
            ax.set(title=f"--{setting.replace('_', '-')}", xlabel="generation", ylabel="edges", ylim=(0, 260))
            ax.legend(ncols=4, loc="upper right", borderaxespad=0, columnspacing=1, handlelength=1.2)


def claims(result: Study) -> pd.DataFrame:
    """A number within 10% of the paper's is reproduced. Within 25%, or with one half of two, is partly."""
    edges = result.edges.query("view == 'raw'")
    totals = result.networks.query("view == 'raw'").groupby("generation").edges.mean()
    ratios = curves.relation_ratios(result).query("view == 'raw' and source == 'data'")
    ratios = ratios.pivot(index="generation", columns="relation", values="mean")
    late, settled = ratios.loc[21:].mean(), totals.loc[25:].mean()
    parent, sibling, halved = late["parent"], late["sibling"], late[curves.SIBLING_OVER_CHILDREN]
    ranking = late.drop(curves.SIBLING_OVER_CHILDREN).nlargest(3)
    drift = (ratios.loc[25:].max() - ratios.loc[25:].min()).max()

    def mean_count(chosen: pd.Series) -> pd.Series:
        return chosen.groupby(edges.generation).sum().reindex(totals.index, fill_value=0) / result.runs

    at_root = mean_count((edges.source == "r") | (edges.target == "r"))
    long = mean_count((edges.source.str.count(r"\.") - edges.target.str.count(r"\.")).abs() > 1)
    joined = curves.connections(result, "raw").query("source == 'data'")
    by_depth = joined["mean"].groupby(joined.position.str.count(r"\.")).mean()
    errors = result.generations.groupby("generation").best_error.mean()
    steady = int(totals.index[(totals - settled).abs() > 0.05 * settled].to_numpy().max(initial=-1)) + 1
    still_to_gain = (errors.get(steady, errors.iloc[-1]) - errors.iloc[-1]) / (
        errors.iloc[0] - errors.iloc[-1]
    )
    rows = [
        ("About 70 edges at first", f"{totals[0]:.1f}", _near(totals[0], 70)),
        ("None of them at the root", f"{at_root[0]:.1f}", _all(at_root[0] < 0.5)),
        (
            "A peak of about 180 edges, near generation 6",
            f"{totals.max():.1f} at generation {totals.idxmax()}; {totals[6]:.1f} at 6",
            _all(_near(totals.max(), 180) == "reproduced", abs(totals.idxmax() - 6) <= 2),
        ),
        ("Edges settle at about 130", f"{settled:.1f} over generations 25-40", _near(settled, 130)),
        (
            "They settle when fitness stops improving",
            f"within 5% from generation {steady}, with {still_to_gain:.0%} of the fall in error still to come",
            _all(still_to_gain < 0.1),
        ),
        (
            "Generation 13 has more edges at the root",
            f"{at_root[13]:.1f}",
            _all(at_root[13] > at_root[0] + 1),
        ),
        (
            "Generation 25 has fewer edges than 13, and fewer that span several levels",
            f"{totals[25]:.1f} against {totals[13]:.1f}; long ones, {long[25]:.1f} against {long[13]:.1f}",
            _all(totals[25] < 0.95 * totals[13], long[25] < 0.95 * long[13]),
        ),
        ("After generation 20 almost every node is joined to its parent", f"{parent:.2f}", _near(parent, 1)),
        (
            "Half are joined to their left sibling",
            f"{halved:.2f} of the 62 children, which is {sibling:.2f} of the 31 pairs",
            _near(halved, 0.5),
        ),
        (
            "The ratios are stable after generation 25",
            f"none moves by more than {drift:.2f}",
            _all(drift < 0.1),
        ),
        (
            "Deeper nodes have fewer connections",
            "by depth: " + ", ".join(f"{share:.3f}" for share in by_depth),
            _all(by_depth.idxmin() == by_depth.index[-1], by_depth.is_monotonic_decreasing),
        ),
        (
            "Parent and grandparent are the most important relations",
            ", ".join(f"{relation} {ratio:.2f}" for relation, ratio in ranking.items()),
            _all("parent" in ranking.index[:2], "grandparent" in ranking.index[:2]),
        ),
    ]
    return pd.DataFrame(rows, columns=["claim", "found", "verdict"])


def _near(found: float, claimed: float) -> str:
    return _all(abs(found / claimed - 1) <= 0.1, abs(found / claimed - 1) <= 0.25)


def _all(*parts: bool) -> str:
    return "reproduced" if all(parts) else "partly" if any(parts) else "not reproduced"
