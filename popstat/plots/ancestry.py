"""Where the best program came from: its ancestors' errors, and the generation in which each part arose."""

import re
import textwrap
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from evolve.errors import counted
from evolve.programs.population import INITIAL
from popstat.evidence.ancestry import UNKNOWN
from popstat.plots import style
from popstat.plots.trends import by_generation
from popstat.words import OPERATOR_WORDS, as_given, score_name

_LETTERS, _MOST_LINES = 47, 3  # of a part's text
_CODE_SIZE = 7.5  # points
_GAP = 0.35  # between two parts, in lines
_TEXT: dict[str, Any] = {"va": "center_baseline", "in_layout": False}
_LONG_NUMBER = re.compile(r"(?<![\w.])\d+\.\d{4,}(?:e[-+]?\d+)?")
_ERROR_ROWS = 6  # the height of the curve of errors, in parts
_LOG_FROM = 30  # errors that span this factor get a logarithmic axis
_OPERATOR_COLOURS = (style.BLUE, style.VERMILION, style.GREEN, style.PURPLE, style.ORANGE, style.SKY)


def plot_ancestry(
    origins: pd.DataFrame, errors: pd.DataFrame, ax: Axes | None = None, maximized: bool = False
) -> Axes:
    """A run's `origins` above its `ancestor_errors`, on one axis of generations."""
    ax = style.axes(ax)
    ax.set_axis_off()
    share = _ERROR_ROWS / (_ERROR_ROWS + len(origins) + 1)
    below = ax.inset_axes((0, 0, 1, share))
    above = ax.inset_axes((0, share, 1, 1 - share), sharex=below)
    _plot_errors(errors, below, maximized)
    _plot_origins(origins, errors.generation, above)
    for part in (above, below):
        part.grid(axis="x", color="#E8E8E8", linewidth=0.6)
        part.set_axisbelow(True)
    return ax


def ancestry_height(origins: pd.DataFrame) -> float:
    """The inches that `plot_ancestry` needs, with a title."""
    return 0.65 + 0.17 * (_ERROR_ROWS + len(origins) + 1)


def _plot_errors(errors: pd.DataFrame, ax: Axes, maximized: bool) -> None:
    best = errors.best.apply(as_given, maximized=maximized).where(np.isfinite(errors.best))
    ax.plot(errors.generation, best, color=style.BLACK, drawstyle="steps-post", linewidth=1.2)
    if 0 < _LOG_FROM * best.min() < best.max():
        ax.set_yscale("log")
        ax.yaxis.set(
            major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_formatter=NullFormatter()
        )
    by_generation(ax, f"{score_name(maximized)} of its\nbest ancestor")


def _plot_origins(origins: pd.DataFrame, generations: pd.Series, ax: Axes) -> None:
    """Each part where it arose, with a line to the part that took it in, or else to the last generation."""
    parts, colours = origins.set_index("part"), _colours(origins)
    order = _inside_out(origins, origins.part.iloc[-1])
    for row, letter in enumerate(order):
        generation, within = parts.generation[letter], parts.within[letter]
        end = (parts.generation[within], order.index(within)) if within in order else (generations.max(), row)
        ax.plot([generation, end[0], end[0]], [row, row, end[1]], color=style.GREY, linewidth=1)
        _badge(ax, generation, row, letter, colours[parts.operator[letter]])
    whole = origins.generation.iloc[-1]
    side, shift = ("right", 5) if whole > generations.mean() else ("left", -5)
    look: dict[str, Any] = {"ha": side, "va": "top", "textcoords": "offset points"}
    ax.annotate("the whole program", (whole, len(order) - 1), (shift, -7), **look)
    ax.set(ylim=(len(order) + 0.6, -0.6), yticks=[], ylabel="parts")
    ax.tick_params(bottom=False, labelbottom=False)
    ax.spines[:].set_visible(False)


def plot_parts(origins: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A run's `origins` as text, from the whole program down."""
    ax = style.axes(ax)
    ax.set_axis_off()
    row, colours = 0.0, _colours(origins)
    for part in origins[::-1].itertuples():
        _badge(ax, 0.03, row, part.part, colours[part.operator])
        lines = _lines(part.text)
        made = f"{counted(part.size, 'node')}, {_made(part.operator)} generation {part.generation}"
        ax.text(0.08, row, made, **_TEXT, color="#555555")
        for place, line in enumerate(lines, 1):
            ax.text(0.08, row + place, line, **_TEXT, family="monospace", size=_CODE_SIZE)
        row += len(lines) + 1 + _GAP
    ax.set(xlim=(0, 1), ylim=(row - 0.5, -0.7))
    return ax


def parts_height(origins: pd.DataFrame) -> float:
    """The inches that `plot_parts` needs, with a title."""
    return 0.35 + 0.135 * sum(len(_lines(text)) + 1 + _GAP for text in origins.text)


def _made(operator: str) -> str:
    special = {INITIAL: "drawn at random in", UNKNOWN: "first seen in"}
    name = OPERATOR_WORDS.get(operator) or style.label(operator, 14)
    return special.get(operator, f"by {name} in" if len(name) > 14 else f"made by {name} in")


def _lines(text: str) -> list[str]:
    short = _LONG_NUMBER.sub(lambda number: f"{float(number[0]):.3g}", text)
    return textwrap.wrap(
        style.label(short, len(short) * 10), _LETTERS, max_lines=_MOST_LINES, placeholder=" …"
    )


def _badge(ax: Axes, x: float, y: float, letter: str, colour: str) -> None:
    ax.scatter(x, y, 105, colour, zorder=3, clip_on=False, linewidths=0)
    ax.text(x, y, letter, color="white", ha="center", va="center_baseline", weight="bold", size=7, zorder=4)


def _inside_out(origins: pd.DataFrame, letter: str) -> list[str]:
    """Each part under those within it, so that no lines cross."""
    inner = origins.part[origins.within == letter]
    return [*(part for own in inner for part in _inside_out(origins, own)), letter]


def _colours(origins: pd.DataFrame) -> dict[str, str]:
    others = cycle(_OPERATOR_COLOURS)
    return {name: "#666666" if name == INITIAL else next(others) for name in sorted(set(origins.operator))}
