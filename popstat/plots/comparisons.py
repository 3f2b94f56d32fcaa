"""The figures of a comparison. Each plot takes the rows of one problem."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter

from popstat.evidence.standings import budget_unit, quartile_curves
from popstat.plots.style import BELOW_AXES, COLOURS, axes, band, label

EXACT = 1e-10  # of the larger errors: a smaller one is drawn at zero
_SETTING = re.compile(r"(?<=:)(\w{3})\w{2,}(?==)")  # a name that three letters can stand for


def plot_curves(
    curves: pd.DataFrame, ax: Axes | None = None, legend: bool = True, maximized: bool = False
) -> Axes:
    """The median best error against the budget, over the band between the quartiles."""
    ax, unit = axes(ax), budget_unit(curves)
    quartiles = quartile_curves(curves).replace(np.inf, np.nan).rename(columns={"median": "mean"})
    for place, name, curve in each_algorithm(quartiles):
        style = line_style(place)
        band(ax, curve, unit, style["color"], name, linestyle=style["linestyle"])
    ax.set(ylabel="best training error", title="Median and quartiles", xlim=(0, None))
    _label_budget(ax, unit)
    _scale_errors(ax, "y", pd.concat([quartiles.low, quartiles.high]))
    if maximized:
        label_as_fitness(ax.yaxis)
    if legend:
        add_key(ax, list(quartiles.algorithm.unique()), ncols=2, **BELOW_AXES)
    return ax


def plot_finals(results: pd.DataFrame, measure: str = "train_error", ax: Axes | None = None) -> Axes:
    """A dot for each run, and a bar at the median. Runs of infinite error are counted in the label."""
    ax, labels, names = axes(ax), [], short_names(results.algorithm)
    for place, name, runs in each_algorithm(results):
        rows = place + np.linspace(-0.25, 0.25, len(runs) + 2)[1:-1]
        ax.plot(
            runs[measure],
            rows,
            "o",
            color=line_style(place)["color"],
            markersize=3,
            alpha=0.6,
            markeredgewidth=0,
        )
        ax.plot([runs[measure].median()] * 2, [place - 0.35, place + 0.35], color="black", linewidth=1.2)
        failed = np.isinf(runs[measure]).sum()
        labels.append(f"{names[name]}\n({failed} infinite)" if failed else names[name])
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.set(xlabel=measure.replace("train_", "training_").replace("_", " "), ylim=(len(labels) - 0.5, -0.5))
    _scale_errors(ax, "x", results[measure])
    return ax


def plot_sizes(results: pd.DataFrame, ax: Axes | None = None, measure: str = "train_error") -> Axes:
    """Each run's best program: its error against its size."""
    ax = axes(ax)
    for place, name, runs in each_algorithm(results):
        marker = "os^"[place // len(COLOURS) % 3]
        colour = line_style(place)["color"]
        ax.scatter(
            runs["size"], runs[measure], 12, colour, marker=marker, alpha=0.7, linewidths=0, label=name
        )
    ylabel = measure.replace("train_", "training_").replace("_", " ")
    ax.set(xlabel="nodes", ylabel=ylabel, title="Error against size", xlim=(0, None))
    _scale_errors(ax, "y", results[measure])
    return ax


def plot_successes(results: pd.DataFrame, ax: Axes | None = None, unit: str = "evaluations") -> Axes:
    """The share of runs that have succeeded, against `evaluations` or `seconds`."""
    ax, end = axes(ax), results[unit].max()
    for place, name, runs in each_algorithm(results):
        times = np.sort(runs[f"{unit}_to_success"].dropna())
        shares = np.append(np.arange(len(times) + 1), len(times)) / len(runs)
        ax.step([0, *times, end], shares, where="post", label=name, **line_style(place))
    ax.set(title="Runs solved" if results.success.any() else "Runs solved: none", ylim=(-0.03, 1.03))
    _label_budget(ax, unit)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def each_algorithm(table: pd.DataFrame) -> Iterator[tuple[int, str, pd.DataFrame]]:
    for place, (name, rows) in enumerate(table.groupby("algorithm", sort=False)):
        yield place, name, rows


def short_names(names: Iterable[str], width: int = 22) -> dict[str, str]:
    """A label for each name, and no two alike.

    A long name first loses "(supplied)" unless it needs that, and then the settings that its namesakes share.
    The settings that are left keep their values sooner than their names.
    """
    bare = {name: name.removesuffix(" (supplied)") for name in names}
    twins = Counter(bare.values())
    kept = {name: bare[name] if len(name) > width and twins[bare[name]] == 1 else name for name in bare}
    parts = {name: text.split(":") for name, text in kept.items()}
    labels = {}
    for name, (kind, *settings) in parts.items():
        namesakes = [other for other in parts.values() if other[0] == kind]
        own = [setting for setting in settings if not all(setting in other for other in namesakes)]
        is_cut = len(kept[name]) > width and own != settings
        text = ":".join([kind, *own]) + "…" if is_cut else kept[name]
        labels[name] = label(_SETTING.sub(r"\1…", text) if len(text) > width else text, width)
    uses, ordered = Counter(labels.values()), sorted(labels)
    return {
        name: text if uses[text] == 1 else f"{text} #{ordered.index(name) + 1}"
        for name, text in labels.items()
    }


def line_style(place: int) -> dict[str, Any]:
    """Dashes tell algorithms apart once the colours repeat."""
    return {"color": COLOURS[place % len(COLOURS)], "linestyle": ("-", "--", ":")[place // len(COLOURS) % 3]}


def add_key(owner: Axes | SubFigure, algorithms: Sequence[str], **placing: Any) -> None:
    lines = [Line2D([], [], **line_style(place)) for place in range(len(algorithms))]
    for text in owner.legend(lines, list(short_names(algorithms).values()), **placing).get_texts():
        text.set_parse_math(False)


def _label_budget(ax: Axes, unit: str) -> None:
    ax.set_xlabel("CPU seconds" if unit == "seconds" else unit)
    if unit == "evaluations":
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))


def label_as_fitness(axis: Axis) -> None:
    """Turn an axis of errors round, so that it reads as the fitness of which they are the negative."""
    axis.set_inverted(True)
    axis.set_major_formatter(lambda error, _: f"{0 - error:g}")
    axis.set_label_text(axis.get_label_text().replace("error", "fitness"))


def _scale_errors(ax: Axes, axis: str, errors: pd.Series) -> None:
    """Logarithmic where errors span orders of magnitude, but linear near zero, where exact solutions lie."""
    finite = errors[np.isfinite(errors)]
    ticks = getattr(ax, f"{axis}axis")
    inexact = finite[finite > EXACT * finite.quantile(0.9)]
    if len(inexact) and finite.min() >= 0 and inexact.max() > 20 * inexact.quantile(0.25):
        least = 10 ** np.floor(np.log10(inexact.min()))
        decades = np.log10(inexact.max()) - np.log10(least)
        getattr(ax, f"set_{axis}scale")("symlog", linthresh=least, linscale=decades / 6)
        ticks.get_major_locator().set_params(numticks=4 if axis == "x" else 6)
        ax.set(**{f"{axis}lim": (0.8 * finite.min() - 0.2 * least, 1.3 * finite.max())})
    ticks.set_major_formatter("{x:g}")  # the default's common factor would run into the title
