"""Set-ups side by side. Each has the same colour and marker in every plot."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from popstat.evidence.differences import CURVES
from popstat.evidence.intervals import mean_interval, quartiles
from popstat.plots.comparisons import short_names
from popstat.plots.style import COLOURS, as_fitness, axes, band
from popstat.plots.trends import by_generation

MARKERS = "os^Dv<>P"


def progress_curves(generations: pd.DataFrame, column: str) -> pd.DataFrame:
    """Each set-up's `value` by generation, between `low` and `high`.

    As in a contrast's table, it is the median of an error, with the quartiles, and otherwise the mean, with its
    95% interval.
    """
    ordered, keys = generations.sort_values("generation", kind="stable"), ["setup", "generation"]
    if column.endswith("_error"):
        return quartiles(ordered, keys, column).rename(columns={"median": "value"})
    means = mean_interval(ordered, keys, column).rename(columns={"mean": "value"})
    return means.assign(low=means.low.clip(lower=0))  # sizes and shares are never negative


def plot_progress(
    generations: pd.DataFrame, column: str = "best_error", ax: Axes | None = None, maximized: bool = False
) -> Axes:
    """A column of a contrast's `curves` or `generations`, as `progress_curves` gives it."""
    ax, is_error = axes(ax), column.endswith("_error")
    is_fitness = maximized and is_error
    curves = progress_curves(generations, column).rename(columns={"value": "mean"})
    for colour, (name, short) in zip(COLOURS, short_names(generations.setup).items(), strict=False):
        curve = curves[curves.setup == name]
        band(ax, as_fitness(curve) if is_fitness else curve, "generation", colour, short)
    ax.set_title("Median of the runs, with quartiles" if is_error else "Mean of the runs, with 95% interval")
    words = {known: name for name, known in CURVES.items()}.get(column, column.replace("_", " "))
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
    ax.set_yticks(
        range(len(names)),
        [short + " ★" * (name in differing) for name, short in short_names(names, 24).items()],
    )
    ax.set_ylim(len(names) - 0.5, -0.5)
    for row in range(1, len(names)):
        ax.axhline(row - 0.5, color="0.9", linewidth=0.5)
    return ax


def setup_key(setups: list[str]) -> list[Line2D]:
    """Handles for a legend."""
    return [
        Line2D([], [], color=colour, marker=marker, markersize=4, label=name)
        for name, colour, marker in zip(short_names(setups, 18).values(), COLOURS, MARKERS, strict=False)
    ]
