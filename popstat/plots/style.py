"""What all figures share: colours, type, bands, and how they are rendered."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK, GREY = COLOURS

COLUMN = 3.4  # inches: a column of a paper. On a phone, the same width shows 8 points as over 11 pixels.
MAX_POINTS = 200  # of a curve, since a column cannot show more

# Our own colours need a white ground with black text, whatever the user's style has.
_PLAIN_COLOURS = {name: value for name, value in matplotlib.rcParamsDefault.items() if name.endswith("color")}
STYLE: Any = _PLAIN_COLOURS | {
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # or every drawing measures the ticks to place the title
    "axes.titlesize": "medium",
    "font.size": 8,
    "image.cmap": "viridis",  # the user's default may be registered only in their process, as seaborn's is
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType: publishers' checks reject the default, Type 3
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "popstat",
    "text.parse_math": False,  # a `$` in a user's name is text
}
# Where a key covers nothing. The padding, in ems, leaves room for the ticks and the axis's label.
BELOW_AXES: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 3.5, "frameon": False}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}}
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@contextmanager
def styled_figure(size: tuple[float, float], has_layout: bool = True) -> Iterator[Figure]:
    """An empty figure, which must be drawn on and rendered within the block."""
    with matplotlib.rc_context(STYLE):
        yield Figure(figsize=size, layout="constrained" if has_layout else None)


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.0)) -> Axes:
    """The caller's Axes, or new ones that a notebook shows."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def label(name: str, width: int = 24) -> str:
    """A user's name as a figure can hold it: control characters spelt out, and a long one without its middle."""
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name)
    if len(text) <= width:
        return text
    tail = (width - 1) // 2
    return f"{text[: width - 1 - tail]}…{text[len(text) - tail :]}"


def evenly_spaced(count: int, most: int) -> np.ndarray:
    """Up to `most` of `count` indices, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def band(ax: Axes, curve: pd.DataFrame, x: str, colour: str, name: str | None = None, **line: Any) -> None:
    """Draw a table from `mean_interval`: its mean as a line, over its interval."""
    curve = curve.iloc[evenly_spaced(len(curve), MAX_POINTS)]
    ax.fill_between(curve[x], curve["low"], curve["high"], color=colour, alpha=0.18, linewidth=0)
    ax.plot(curve[x], curve["mean"], color=colour, label=name, marker="o" if len(curve) == 1 else "", **line)


def as_fitness(curves: pd.DataFrame) -> pd.DataFrame:
    """Curves of errors, with their bands, as the fitness of which they are the negative."""
    centres = {name: 0 - curves[name] for name in ("mean", "median") if name in curves}
    return curves.assign(low=0 - curves.high, high=0 - curves.low, **centres)


def rendered(figure: Figure, suffix: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix, metadata=_UNDATED.get(suffix))
    return _NOT_IN_XML.sub(b"?", buffer.getvalue()) if suffix == "svg" else buffer.getvalue()
