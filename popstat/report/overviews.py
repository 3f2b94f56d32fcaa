"""The figures of a comparison's folder."""

import re
from math import ceil

import numpy as np
from matplotlib.figure import SubFigure

from popstat.evidence.standings import KEYS, quartile_curves, with_ties
from popstat.plots.comparisons import (
    add_key,
    label_as_fitness,
    plot_curves,
    plot_finals,
    plot_sizes,
    plot_successes,
)
from popstat.plots.league import plot_critical_difference, plot_places, plot_targets
from popstat.plots.programs import plot_tree
from popstat.plots.style import COLUMN, label
from popstat.report.figures import saved_figure, saved_panels
from popstat.results.comparison import ComparisonTables
from popstat.store import Folder

PANEL, ROW = 2.0, 0.17  # heights in inches: of a plot, and of a line of text


def figure_names(comparison: ComparisonTables) -> dict[str, str]:
    """The name of each problem's overview. That of its trees ends in `-trees`."""
    problems = enumerate(comparison.problems, 1)
    return {problem: f"{k}-{re.sub(r'[^A-Za-z0-9]+', '-', problem)[:40]}" for k, problem in problems}


def is_league(comparison: ComparisonTables) -> bool:
    return comparison.friedman.problems > 1 and len(comparison.algorithms) > 1


def save_figures(comparison: ComparisonTables) -> None:
    if is_league(comparison):
        save_league_figures(comparison, comparison.folder, "figures/")
    for problem, name in figure_names(comparison).items():
        if not np.isfinite(comparison.results.train_error[comparison.results.problem == problem]).any():
            continue  # every program failed, so there is nothing to draw
        _save_overview(comparison, problem, f"figures/{name}")
        _save_trees(comparison, problem, f"figures/{name}-trees")


def save_league_figures(comparison: ComparisonTables, folder: Folder, prefix: str) -> None:
    algorithms = comparison.algorithms
    with saved_figure(
        folder, f"{prefix}ranks", comparison.ranks, (COLUMN, 1.0 + 0.22 * len(algorithms))
    ) as figure:
        plot_critical_difference(comparison.ranks, comparison.friedman, figure.subplots())
    with saved_panels(folder, f"{prefix}targets", comparison.targets, [2.4 + _key_height(algorithms)]) as (
        panel,
    ):
        plot_targets(comparison.targets, panel.subplots())
        _add_key(panel, list(comparison.targets.algorithm.unique()))
    standings = comparison.standings[[*KEYS, "rank"]]
    size = COLUMN, 1.3 + 0.14 * len(comparison.problems)
    with saved_figure(folder, f"{prefix}places", standings, size) as figure:
        plot_places(standings, figure.subplots())


def _save_overview(comparison: ComparisonTables, problem: str, name: str) -> None:
    results = with_ties(comparison.results[comparison.results.problem == problem])
    curves = comparison.curves[comparison.curves.problem == problem]
    algorithms = list(results.algorithm.unique())
    measure = "test_error" if results.has_test_set.any() else "train_error"
    keyed = PANEL + _key_height(algorithms)
    heights = [keyed, keyed, max(PANEL, 0.7 + ROW * len(algorithms)), PANEL]
    with saved_panels(comparison.folder, name, quartile_curves(curves), heights) as panels:
        errors, successes, finals, sizes = (panel.subplots() for panel in panels)
        plot_curves(curves, errors, legend=False, maximized=comparison.maximized)
        plot_successes(results, successes, comparison.unit)
        plot_finals(results, measure, finals).set_title("Each run's best program")
        plot_sizes(results, sizes, measure)
        if comparison.maximized:
            label_as_fitness(finals.xaxis)
            label_as_fitness(sizes.yaxis)
            sizes.set_title("Fitness against size")
        for panel in panels[:2]:
            _add_key(panel, algorithms)


def _save_trees(comparison: ComparisonTables, problem: str, name: str) -> None:
    best = comparison.best[comparison.best.problem == problem]
    with saved_panels(comparison.folder, name, best, [PANEL] * len(best)) as panels:
        for panel, row in zip(panels, best.itertuples(), strict=True):
            ax = plot_tree(comparison.best_nodes(problem, row.algorithm), panel.subplots())
            ax.set_title(f"{label(row.algorithm)}: {row.size} nodes")


def _key_height(algorithms: list[str]) -> float:
    return ROW * ceil(len(algorithms) / 2)


def _add_key(panel: SubFigure, algorithms: list[str]) -> None:
    add_key(panel, algorithms, loc="outside lower center", ncols=2)
