"""The figures of a comparison's folder."""

import re
from collections.abc import Callable
from functools import partial
from math import ceil

import numpy as np
import pandas as pd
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
from popstat.report.drawings import Drawing, save_changed
from popstat.results.comparison import ComparisonTables
from popstat.results.last_report import LastReport
from popstat.workers import Workers

PANEL, ROW = 2.0, 0.17  # heights in inches: of a plot, and of a line of text
TALLEST = COLUMN * 550 / 345  # which fills an article's page, of 345 by 550 points
LETTER = 0.065  # inches: its usual width
MOST_TREES = 3


def figure_names(comparison: ComparisonTables) -> dict[str, str]:
    """The name of each problem's overview. Its other figures end in `-runs` and `-trees`."""
    problems = enumerate(comparison.problems, 1)
    return {problem: f"{k}-{re.sub(r'[^A-Za-z0-9]+', '-', problem)[:40]}" for k, problem in problems}


def draw_comparison(
    comparison: ComparisonTables, last: LastReport, workers: Workers, meanwhile: Callable[[], None]
) -> None:
    """`meanwhile` is called while the workers draw."""
    drawings = league_drawings(comparison) if comparison.is_league else {}
    for problem, name in figure_names(comparison).items():
        results = with_ties(comparison.results[comparison.results.problem == problem]).reset_index(drop=True)
        if np.isfinite(results.train_error).any():  # or every program failed, and there is nothing to draw
            drawings[name] = _overview(comparison, problem, results)
            drawings[f"{name}-runs"] = _runs(results, comparison.is_maximized(problem))
            drawings[f"{name}-trees"] = _trees(comparison, problem)
    named = {f"figures/{name}": drawing for name, drawing in drawings.items()}
    save_changed(comparison.folder, named, last, workers, meanwhile)


def league_drawings(comparison: ComparisonTables) -> dict[str, Drawing]:
    algorithms, ranks, targets = comparison.algorithms, comparison.ranks, comparison.targets
    standings, friedman = comparison.standings[[*KEYS, "rank"]], comparison.friedman
    heads = LETTER * max(map(len, short_names(algorithms).values()))  # which stand upright
    return {
        "ranks": Drawing(
            ranks,
            lambda figure: plot_critical_difference(ranks, friedman, figure.subplots()),
            _for_a_page(1.0 + 0.22 * len(algorithms)),
        ),
        "targets": Drawing.of_panels(
            targets, partial(_draw_targets, targets), [2.4 + _key_height(algorithms)]
        ),
        "places": Drawing(
            standings,
            lambda figure: plot_places(standings, figure.subplots()),
            _for_a_page(0.3 + heads + max(0.14 * len(comparison.problems), 0.8)),
        ),
    }


def _draw_targets(targets: pd.DataFrame, panels: list[SubFigure]) -> None:
    plot_targets(targets, panels[0].subplots())
    _add_key(panels[0], list(targets.algorithm.unique()))


def _overview(comparison: ComparisonTables, problem: str, results: pd.DataFrame) -> Drawing:
    curves = comparison.curves[comparison.curves.problem == problem].reset_index(drop=True)
    algorithms = list(results.algorithm.unique())
    maximized, unit, key = comparison.is_maximized(problem), comparison.unit, _key_height(algorithms)
    is_key_repeated = 2 * (PANEL + key) <= TALLEST  # a page may set the panels side by side

    def draw(panels: list[SubFigure]) -> None:
        plot_curves(curves, panels[0].subplots(), legend=False, maximized=maximized)
        plot_successes(results, panels[1].subplots(), unit)
        for panel in panels if is_key_repeated else panels[1:]:
            _add_key(panel, algorithms)

    heights = _within_a_page([PANEL + key * is_key_repeated, PANEL + key])
    return Drawing.of_panels(quartile_curves(curves), draw, heights)


def _runs(results: pd.DataFrame, maximized: bool) -> Drawing:
    measure = "test_error" if results.has_test_set.any() else "train_error"

    def draw(panels: list[SubFigure]) -> None:
        finals = plot_finals(results, measure, panels[0].subplots())
        finals.set_title("Each run's best program")
        sizes = plot_sizes(results, panels[1].subplots(), measure)
        if maximized:
            label_as_fitness(finals.xaxis)
            label_as_fitness(sizes.yaxis)
            sizes.set_title("Fitness against size")

    heights = _within_a_page([max(PANEL, 0.7 + ROW * results.algorithm.nunique()), PANEL])
    return Drawing.of_panels(results[[*KEYS, "run", measure, "size"]], draw, heights)


def _trees(comparison: ComparisonTables, problem: str) -> Drawing:
    best = comparison.placed([problem])[KEYS].head(MOST_TREES).merge(comparison.best)
    names = short_names(comparison.algorithms, 24)
    trees = [
        (f"{names[row.algorithm]}: {row.size} nodes", comparison.best_nodes(problem, row.algorithm))
        for row in best.itertuples()
    ]

    def draw(panels: list[SubFigure]) -> None:
        for panel, (title, nodes) in zip(panels, trees, strict=True):
            plot_tree(nodes, panel.subplots()).set_title(title)

    return Drawing.of_panels(best, draw, _within_a_page([PANEL] * len(best)))


def _within_a_page(heights: list[float]) -> list[float]:
    return [height * min(TALLEST / sum(heights), 1) for height in heights]


def _for_a_page(height: float) -> tuple[float, float]:
    """A figure of many rows is widened, so that it fits a page when it is scaled to the width of the text."""
    return COLUMN * max(height / TALLEST, 1), height


def _key_height(algorithms: list[str]) -> float:
    return ROW * ceil(len(algorithms) / 2)


def _add_key(panel: SubFigure, algorithms: list[str]) -> None:
    add_key(panel, algorithms, loc="outside lower center", ncols=2, columnspacing=1, handlelength=1.6)
