"""A figure described by plain data, so that a worker process can draw it."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure, SubFigure

from popstat.plots.style import COLUMN, STYLE
from popstat.report.figures import in_every_format, stacked

_KEY_MARGIN, _KEY_ROW = 0.1, 0.19  # inches


class Panel(NamedTuple):
    """One row of a figure."""

    height: float  # in inches
    plots: Sequence[Callable[..., object]]  # side by side; each takes `ax=`
    title: str = ""


class Chart(NamedTuple):
    """A figure of a paper's column: panels one under another, and under them any key."""

    panels: Sequence[Panel]
    key: Sequence[Artist] = ()
    has_axis: bool = True  # bare trees need no layout, which is a third of a drawing's cost
    width: float = COLUMN  # in inches


def draw_chart(chart: Chart) -> dict[str, bytes]:
    """The files' contents, by suffix."""
    key_columns = 2 if len(chart.key) <= 4 else 3
    heights = [panel.height for panel in chart.panels]
    if chart.key:
        heights.append(_KEY_MARGIN + _KEY_ROW * ceil(len(chart.key) / key_columns))
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(chart.width, sum(heights)), layout="constrained" if chart.has_axis else None)
        parts = stacked(figure, heights)
        for panel, part in zip(chart.panels, parts, strict=False):
            _draw_panel(panel, part)
        if chart.key:
            look = {"columnspacing": 0.8, "handlelength": 1.5, "handletextpad": 0.5}
            parts[-1].legend(handles=chart.key, loc="center", ncols=key_columns, **look)
        return in_every_format(figure)


def _draw_panel(panel: Panel, part: SubFigure) -> None:
    margins = {"left": 0.02, "right": 0.98, "bottom": 0.01, "top": 0.88}  # unless a layout sets them
    [axes] = part.subplots(1, len(panel.plots), squeeze=False, gridspec_kw=margins)
    for plot, ax in zip(panel.plots, axes, strict=True):
        plot(ax=ax)
    if len(axes) > 1:
        part.suptitle(panel.title, x=0.02, ha="left", size="medium")
    elif panel.title:
        axes[0].set_title(panel.title)
