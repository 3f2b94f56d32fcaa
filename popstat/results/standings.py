"""A comparison's tables as a reader sees them. Each comes with a caption that explains the columns that it has."""

from typing import Any

import numpy as np
import pandas as pd

from popstat.evidence.standings import KEYS, as_wins
from popstat.results import typeset
from popstat.results.comparison import ComparisonTables
from popstat.words import scored

_INTERVALS = "Brackets hold 95% intervals."


def brief(comparison: ComparisonTables, problems: list[str]) -> pd.DataFrame:
    """The standings on these problems as text, with the best first."""
    maximized = all(map(comparison.is_maximized, problems))
    return typeset.brief(comparison.placed(problems), comparison.unit, maximized)


def standings_table(comparison: ComparisonTables, problems: list[str]) -> tuple[pd.DataFrame, str]:
    """Without the columns that would say nothing, and those that only summary.csv needs."""
    unit, placed = comparison.unit, comparison.placed(problems)
    table = brief(comparison, problems).drop(columns=["probe", "repeats"])
    is_empty = table.isin(["-", "no test set"]).all()
    table = table.drop(columns=[*table.columns[is_empty], *(["problem"] if len(problems) == 1 else [])])
    caption = ["Numbers are medians over the runs, and size is that of a run's best program, in nodes."]
    if placed.train_low.notna().any():
        caption.append(_INTERVALS)
    if placed.success_rate.any():
        caption.append(f"Runs that found a solution rank first, by the {unit} that it took.")
    if f"{unit} to solve" in table and np.isinf(placed.cost).any():
        caption.append("A dash means that at most half found one.")
    return table, " ".join(caption)


def league_table(comparison: ComparisonTables) -> tuple[pd.DataFrame, str]:
    """The mean ranks. Wins and losses are counted only if there are any."""
    table = typeset.league(comparison.ranks).rename(columns={"first on": "first places"})
    caption = ["The algorithms are ranked on each problem, and a mean rank is the average of those places."]
    if comparison.ranks.low.notna().any():
        caption.append(_INTERVALS)
    caption.append("A first place counts only if it is not shared, and it may be due to chance.")
    if not comparison.ranks.wins.any():
        caption.append("No difference on a single problem is significant.")
        return table.drop(columns=["wins", "losses"]), " ".join(caption)
    caption.append("A win or a loss is a significant difference from one rival on one problem.")
    return table, " ".join(caption)


def main_table(comparison: ComparisonTables) -> tuple[pd.DataFrame, str]:
    """The mean ranks where there are any, and otherwise the standings."""
    return (
        league_table(comparison) if comparison.is_league else standings_table(comparison, comparison.problems)
    )


def pairs_table(comparison: ComparisonTables) -> tuple[pd.DataFrame, str]:
    """The pairs of algorithms that differ."""
    clear = as_wins(comparison.tests[comparison.tests.differs])
    table = pd.DataFrame(
        {
            "problem": clear.problem,
            "winner": clear.algorithm,
            "loser": clear.other,
            "A": clear.effect.map("{:.2f}".format),
            "p": clear.p_adjusted.map("{:.2g}".format),
        }
    )
    return table, (
        "A is the chance that a run of the winner beats a run of the loser. "
        "p is from a Mann-Whitney test, with Holm's correction for the number of tests."
    )


def league_marks(comparison: ComparisonTables) -> pd.DataFrame:
    """Each problem and algorithm's median run as a `cell`, and whether it `is_first` or `is_beaten` by the first.

    A cell that is not an error says what it is, since all stand side by side.
    """
    unit, standings, tests = comparison.unit, comparison.standings, comparison.tests

    def cell(row: Any) -> str:
        if np.isfinite(row.cost):
            return typeset.solved_in(typeset.cost(row.cost, unit), unit)
        is_fitness = comparison.is_maximized(row.problem)
        return scored(row.test_error, True, 3) if is_fitness else f"{row.test_error:.3g}"

    is_first = standings["rank"] == standings.groupby("problem")["rank"].transform("min")
    clear = as_wins(tests[tests.differs]).merge(standings.loc[is_first, KEYS])
    beaten = set(zip(clear.problem, clear.other, strict=True))
    rows = list(standings.itertuples())
    return standings[KEYS].assign(
        cell=list(map(cell, rows)),
        is_first=is_first,
        is_beaten=[(row.problem, row.algorithm) in beaten for row in rows],
    )
