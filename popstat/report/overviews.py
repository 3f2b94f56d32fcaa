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
    short_names,
)
from popstat.plots.league import plot_critical_difference, plot_places, plot_targets
from popstat.plots.programs import plot_tree
from popstat.plots.style import COLUMN
from popstat.report.figures import saved_figure, saved_panels
from popstat.results.comparison import ComparisonTables
from popstat.store import Folder

PANEL, ROW = 2.0, 0.17  # heights in inches: of a plot, and of a line of text
TALLEST = COLUMN * 550 / 345  # which fills an article's page, of 345 by 550 points
LETTER = 0.065  # inches: its usual width
MOST_TREES = 3


def figure_names(comparison: ComparisonTables) -> dict[str, str]:
    """The name of each problem's overview. Its other figures end in `-runs` and `-trees`."""
    problems = enumerate(comparison.problems, 1)
    return {problem: f"{k}-{re.sub(r'[^A-Za-z0-9]+', '-', problem)[:40]}" for k, problem in problems}


def save_figures(comparison: ComparisonTables) -> None:
    if comparison.is_league:
        save_league_figures(comparison, comparison.folder, "figures/")
    for problem, name in figure_names(comparison).items():
        if not np.isfinite(comparison.results.train_error[comparison.results.problem == problem]).any():
            continue  # every program failed, so there is nothing to draw
        _save_overview(comparison, problem, f"figures/{name}")
        _save_trees(comparison, problem, f"figures/{name}-trees")


def save_league_figures(comparison: ComparisonTables, folder: Folder, prefix: str) -> None:
    algorithms = comparison.algorithms
    with saved_figure(
        folder, f"{prefix}ranks", comparison.ranks, _for_a_page(1.0 + 0.22 * len(algorithms))
    ) as figure:
        plot_critical_difference(comparison.ranks, comparison.friedman, figure.subplots())
    with saved_panels(folder, f"{prefix}targets", comparison.targets, [2.4 + _key_height(algorithms)]) as (
        panel,
    ):
        plot_targets(comparison.targets, panel.subplots())
        _add_key(panel, list(comparison.targets.algorithm.unique()))
    standings = comparison.standings[[*KEYS, "rank"]]
    heads = LETTER * max(map(len, short_names(algorithms).values()))  # which stand upright
    size = _for_a_page(0.3 + heads + max(0.14 * len(comparison.problems), 0.8))
    with saved_figure(folder, f"{prefix}places", standings, size) as figure:
        plot_places(standings, figure.subplots())


def _save_overview(comparison: ComparisonTables, problem: str, name: str) -> None:
    results = with_ties(comparison.results[comparison.results.problem == problem])
    curves = comparison.curves[comparison.curves.problem == problem]
    algorithms = list(results.algorithm.unique())
    measure = "test_error" if results.has_test_set.any() else "train_error"
    maximized, key = comparison.is_maximized(problem), _key_height(algorithms)
    is_key_repeated = 2 * (PANEL + key) <= TALLEST  # a page may set the panels side by side
    heights = _within_a_page([PANEL + key * is_key_repeated, PANEL + key])
    with saved_panels(comparison.folder, name, quartile_curves(curves), heights) as panels:
        plot_curves(curves, panels[0].subplots(), legend=False, maximized=maximized)
        plot_successes(results, panels[1].subplots(), comparison.unit)
        for panel in panels if is_key_repeated else panels[1:]:
            _add_key(panel, algorithms)
    heights = _within_a_page([max(PANEL, 0.7 + ROW * len(algorithms)), PANEL])
    runs = results[[*KEYS, "run", measure, "size"]]
    with saved_panels(comparison.folder, f"{name}-runs", runs, heights) as panels:
        finals = plot_finals(results, measure, panels[0].subplots())
        finals.set_title("Each run's best program")
        sizes = plot_sizes(results, panels[1].subplots(), measure)
        if maximized:
            label_as_fitness(finals.xaxis)
            label_as_fitness(sizes.yaxis)
            sizes.set_title("Fitness against size")


def _save_trees(comparison: ComparisonTables, problem: str, name: str) -> None:
    best = comparison.placed([problem])[KEYS].head(MOST_TREES).merge(comparison.best)
    titles = short_names(comparison.algorithms, 24)
    with saved_panels(comparison.folder, name, best, _within_a_page([PANEL] * len(best))) as panels:
        for panel, row in zip(panels, best.itertuples(), strict=True):
            ax = plot_tree(comparison.best_nodes(problem, row.algorithm), panel.subplots())
            ax.set_title(f"{titles[row.algorithm]}: {row.size} nodes")


def _within_a_page(heights: list[float]) -> list[float]:
    return [height * min(TALLEST / sum(heights), 1) for height in heights]


def _for_a_page(height: float) -> tuple[float, float]:
    """A figure of many rows is widened, so that it fits a page when it is scaled to the width of the text."""
    return COLUMN * max(height / TALLEST, 1), height


def _key_height(algorithms: list[str]) -> float:
    return ROW * ceil(len(algorithms) / 2)


def _add_key(panel: SubFigure, algorithms: list[str]) -> None:
    add_key(panel, algorithms, loc="outside lower center", ncols=2, columnspacing=1, handlelength=1.6)
