"""A comparison's report.html, and its cell in a notebook."""

from functools import partial

from popstat.plots.comparisons import plot_curves
from popstat.plots.league import plot_critical_difference
from popstat.plots.notebook import LEAD, TEXT, drawing, table
from popstat.report.frame import write_page
from popstat.report.mathml import mathml
from popstat.report.overviews import MOST_TREES, figure_names
from popstat.report.repeat import command
from popstat.results import standings, typeset, winners
from popstat.results.comparison import ComparisonTables
from popstat.results.descriptions import problem_in_words
from popstat.words import counted, score_name


def write_comparison_report(comparison: ComparisonTables) -> None:
    """The figures come from the folder, so they must be drawn first."""
    problems = winners.some(list(map(problem_in_words, comparison.problems)), "problem")
    write_page(
        comparison.folder,
        "comparison",
        title=f"{counted(len(comparison.algorithms), 'algorithm')} on {problems}",
        command=command(comparison.folder.manifest),
        comparison=comparison,
        winners=winners,
        standings=standings,
        score_name=score_name,
        changes=comparison.first_changes,
        changed=typeset.changed,
        figure_names=figure_names(comparison),
        most_trees=MOST_TREES,
    )


def comparison_html(comparison: ComparisonTables) -> str:
    problems = comparison.problems
    html = TEXT.format(winners.opening(comparison))
    if len(problems) <= winners.FEW:
        html += TEXT.format(" ".join(winners.problems_in_words(comparison)))
    algorithms = winners.algorithms_in_words(comparison)
    html += TEXT.format(" ".join(f"{name} is {words}." for name, words in algorithms.items()))
    html += LEAD.format(winners.headline(comparison))
    html += TEXT.format(" ".join(winners.cautions(comparison)))
    shown, caption = standings.main_table(comparison)
    html += table(shown) + TEXT.format(caption)
    if len(problems) > winners.FEW:
        plot = partial(plot_critical_difference, comparison.ranks, comparison.friedman)
        size = 4.6, 1.0 + 0.22 * len(comparison.algorithms)
        return html + drawing(plot, "the mean ranks", size) if comparison.is_league else html
    for problem, curves in comparison.curves.groupby("problem", sort=False):
        if len(problems) > 1:
            html += LEAD.format(winners.problem_headline(comparison, str(problem)))
        html += TEXT.format(winners.about_best(comparison, problem))
        html += TEXT.format(mathml(*comparison.best_of_all(problem)))
        plot = partial(plot_curves, curves, maximized=comparison.is_maximized(problem))
        html += drawing(plot, "the best program so far, as the budget is spent")
    return html
