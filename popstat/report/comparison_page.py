"""A comparison's report.html."""

from functools import partial

import pandas as pd

from popstat.evidence.standings import as_wins
from popstat.report.frame import write_page
from popstat.report.overviews import figure_names, is_league
from popstat.report.repeat import command
from popstat.results import typeset, winners
from popstat.results.comparison import ComparisonTables
from popstat.words import as_given, counted, score_name

FEW_PROBLEMS = 3  # with no more, each problem's headline and formula open the page, and nothing is folded


def write_comparison_report(comparison: ComparisonTables) -> None:
    """The figures come from the folder, so they must be drawn first."""
    problems = comparison.problems
    has_few = len(problems) <= FEW_PROBLEMS
    placed = comparison.best.merge(comparison.standings[["problem", "algorithm", "rank"]])
    placed = placed.sort_values("rank", kind="stable")
    write_page(
        comparison.folder,
        "comparison",
        title=f"{counted(len(comparison.algorithms), 'algorithm')} on "
        + (", ".join(problems) if has_few else f"{len(problems)} problems"),
        command=command(comparison.folder.manifest),
        comparison=comparison,
        has_few=has_few,
        score=score_name(comparison.maximized),
        as_given=partial(as_given, maximized=comparison.maximized),
        headline=winners.headline(comparison),
        headlines={problem: winners.problem_headline(comparison, problem) for problem in problems},
        cautions=winners.cautions(comparison),
        programs={problem: list(rows.itertuples()) for problem, rows in placed.groupby("problem")},
        league=typeset.league(comparison.ranks) if is_league(comparison) else None,
        standings=typeset.brief(comparison.standings, comparison.unit, comparison.maximized),
        pairs=_pairs(comparison.tests),
        changes=comparison.first_changes,
        changed=typeset.changed,
        figure_names=figure_names(comparison),
    )


def _pairs(tests: pd.DataFrame) -> pd.DataFrame:
    clear = as_wins(tests[tests.differs])
    return pd.DataFrame(
        {
            "problem": clear.problem,
            "winner": clear.algorithm,
            "loser": clear.other,
            "A": clear.effect.map("{:.2f}".format),
            "p": clear.p_adjusted.map("{:.2g}".format),
        }
    )
