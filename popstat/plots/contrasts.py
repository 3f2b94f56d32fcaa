"""Set-ups side by side. Each has the same colour and marker in every plot."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from popstat.evidence.intervals import quartiles
from popstat.plots.style import COLOURS, as_fitness, axes, band, label
from popstat.plots.trends import by_generation

MARKERS = "os^Dv<>P"


def plot_progress(
    generations: pd.DataFrame, column: str = "best_error", ax: Axes | None = None, maximized: bool = False
) -> Axes:
    """A column of a contrast's `curves` or `generations`: each set-up's median over runs, with the quartiles."""
    ax, is_fitness = axes(ax), maximized and column.endswith("_error")
    for colour, (name, rows) in zip(COLOURS, generations.groupby("setup", sort=False), strict=False):
        curve = (
            quartiles(rows, ["generation"], column)
            .sort_values("generation")
            .rename(columns={"median": "mean"})
        )
        band(ax, as_fitness(curve) if is_fitness else curve, "generation", colour, label(name))
    words = column.replace("_", " ")
    return by_generation(ax, words.replace("error", "fitness") if is_fitness else words)


def plot_measures(
    measures: pd.DataFrame, differences: pd.DataFrame, kind: str, ax: Axes | None = None
) -> Axes:
    """A row for each measure of one kind, with a dot for each run. A star marks a real difference."""
    ax = axes(ax)
    setups = measures.setup.unique().tolist()
    measures, differences = measures[measures.kind == kind], differences[differences.kind == kind]
    names = measures.measure.unique().tolist()
    for (name, setup), runs in measures.groupby(["measure", "setup"]):
        number = setups.index(setup)
        height = names.index(name) + 0.7 * ((number + 0.5) / len(setups) - 0.5)
        style: dict[str, Any] = {"color": COLOURS[number], "marker": MARKERS[number], "linestyle": ""}
        ax.plot(runs.value, np.full(len(runs), height), markersize=3, alpha=0.55, markeredgewidth=0, **style)
        ax.plot(runs.value.mean(), height, "|", color=COLOURS[number], markersize=7, markeredgewidth=1.5)
    differing = set(differences.measure[differences.verdict == "real"])
    ax.set_yticks(range(len(names)), [label(name) + (" ★" if name in differing else "") for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    for row in range(1, len(names)):
        ax.axhline(row - 0.5, color="0.9", linewidth=0.5)
    return ax


def setup_key(setups: list[str]) -> list[Line2D]:
    """Handles for a legend."""
    return [
        Line2D([], [], color=colour, marker=marker, markersize=4, label=label(name, 18))
        for name, colour, marker in zip(setups, COLOURS, MARKERS, strict=False)
    ]
