"""A comparison's tables for reading: as plain text and as LaTeX."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from evolve import Formula
from popstat.profile.informed import Change
from popstat.results.latex_tables import latex_paragraph, latex_table
from popstat.words import score_name, scored

_COST_STYLES = {"evaluations": ",.0f", "seconds": ".3g"}


def interval(value: float, low: float, high: float, style: str = ".3g") -> str:
    return f"{value:{style}}" + ("" if np.isnan(low) else f" [{low:{style}}, {high:{style}}]")


def setting(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "/".join(map(str, value)) or "none"
    if isinstance(value, dict):
        return ", ".join(f"{key}: {setting(part)}" for key, part in value.items())
    return f"{value:.4g}" if isinstance(value, float) else str(value).lower()


def changed(change: Change) -> str:
    """The value that a profile gave to a setting, short enough to read, and the default if there is one."""
    value, default = (_brief_setting(change.setting, one) for one in (change.value, change.default))
    if change.default is None:  # which leaves the choice to the sampler
        return "as by default" if change.value is None else value
    return f"{value} (as by default)" if value == default else f"{value} (default: {default})"


def _brief_setting(name: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or "none"
    if not isinstance(value, dict) or not value:
        return setting(value) or "none"
    ranked = sorted(value, key=lambda key: -value[key])
    if name == "initial_sizes":
        return f"from {min(map(int, value))} to {max(map(int, value))} nodes, most often {ranked[0]}"
    parts = [f"{key} {value[key]:.2g}" for key in ranked if value[key]]
    if len(parts) < len(ranked):
        parts.append("the others 0" if parts else "0 for all")
    return ", ".join(parts)


def cost(value: float, unit: str) -> str:
    return f"{value:{_COST_STYLES[unit]}}" if np.isfinite(value) else "over budget"


def solved_in(amount: str, unit: str) -> str:
    """A cell of the league, such as `in 1,837 evals`."""
    return f"in {amount} {'s' if unit == 'seconds' else 'evals'}"


def successes(row: Any) -> int:
    """Of a row of the standings."""
    return round(row.success_rate * row.runs)


def brief(standings: pd.DataFrame, unit: str = "evaluations", maximized: bool = False) -> pd.DataFrame:
    """The standings with their numbers as text, and their intervals in brackets."""

    def estimate(error: float, low: float, high: float) -> str:
        return interval(0 - error, 0 - high, 0 - low) if maximized else interval(error, low, high)

    score = score_name(maximized)
    return pd.DataFrame(
        {
            "problem": row.problem,
            "algorithm": row.algorithm,
            "rank": f"{row.rank:g}",
            "solved": f"{successes(row)}/{row.runs}",
            f"{unit} to solve": _cost_interval(row, unit),
            f"test {score}": estimate(row.test_error, row.test_low, row.test_high)
            if row.has_test_set
            else "no test set",
            f"train {score}": estimate(row.train_error, row.train_low, row.train_high),
            "size": f"{row.size:g}",
            "seconds": f"{row.seconds:.3g}",
            "probe": _share(row.probe_share),
            "repeats": _share(row.repeats),
        }
        for row in standings.itertuples()
    )


def _cost_interval(row: Any, unit: str) -> str:
    """A median needs most runs to succeed."""
    if not np.isfinite(row.cost):
        return "-"
    return interval(row.cost, row.cost_low, row.cost_high, _COST_STYLES[unit]).replace("inf", "over budget")


def _share(value: float) -> str:
    return "-" if np.isnan(value) else f"{value:.0%}"


def league(ranks: pd.DataFrame) -> pd.DataFrame:
    """The mean ranks, as text."""
    return pd.DataFrame(
        {
            "algorithm": row.algorithm,
            "mean rank": interval(row.mean_rank, row.low, row.high, ".2f"),
            "first on": row.firsts,
            "wins": row.wins,
            "losses": row.losses,
            "runs solved": _share(row.success_rate),
        }
        for row in ranks.itertuples()
    )


def latex_league(marks: pd.DataFrame, ranks: pd.DataFrame, unit: str) -> str:
    """A table of problems by algorithms, with significance marks, the mean ranks and a key."""
    marks = marks.assign(cell=marks.cell.mask(marks.is_beaten, marks.cell + "†"))
    grid = marks.pivot_table("cell", "problem", "algorithm", "first", sort=False).fillna("\N{EN DASH}")
    mean_ranks = ranks.set_index("algorithm").mean_rank.reindex(grid.columns)
    rows = [*grid.itertuples(), ("mean rank", *(f"{rank:.2f}" for rank in mean_ranks))]
    firsts = marks[marks.is_first]
    bold = zip(
        grid.index.get_indexer(firsts.problem), grid.columns.get_indexer(firsts.algorithm) + 1, strict=True
    )
    key = (
        f"“{solved_in('N', unit)}” means that most runs solved the problem, and that the median run took N {unit}. "
        "Any other cell is the median error or fitness, on the test set where there is one. "
        "Bold marks first place. A dagger (†) marks an algorithm that the first clearly beats "
        "(Mann-Whitney test, with Holm's correction). The best possible mean rank is 1."
    )
    return latex_table(pd.DataFrame(rows, columns=["problem", *grid.columns]), key, set(bold), has_foot=True)


def latex_programs(
    best: pd.DataFrame, formula: Callable[[str, str], Formula], is_maximized: Callable[[str], bool]
) -> str:
    """`formula` takes a problem and an algorithm, and `is_maximized` a problem."""

    def entry(row: Any) -> str:
        score = scored(row.train_error, is_maximized(row.problem), 3)
        title = latex_paragraph(f"{row.algorithm} on {row.problem}, with training {score}:")
        return f"{title}\\nopagebreak\n{formula(row.problem, row.algorithm).latex_display()}"

    return "\n".join(map(entry, best.itertuples()))
