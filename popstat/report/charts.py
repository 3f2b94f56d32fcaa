"""The usual form of a study's figure: panels of plots, over a key."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure, SubFigure

from popstat.plots.style import COLUMN
from popstat.report.drawings import Drawing
from popstat.report.figures import stacked

_KEY_MARGIN, _KEY_ROW = 0.1, 0.19  # inches


class Panel(NamedTuple):
    """One row of a figure."""

    height: float  # in inches
    plots: Sequence[Callable[..., object]]  # side by side; each takes `ax=`
    title: str = ""


class Chart(NamedTuple):
    """A figure of a paper's column: panels one under another, and under them any key."""

    panels: Sequence[Panel]
    key: Callable[[], Sequence[Artist]] = tuple  # makes its entries
    has_axis: bool = True  # bare trees need no layout, which is a third of a drawing's cost
    width: float = COLUMN  # in inches

    def drawing(self, table: pd.DataFrame) -> Drawing:
        return Drawing(table, self._draw, (self.width, sum(self._heights)), has_layout=self.has_axis)

    @property
    def _key_columns(self) -> int:
        return 2 if len(self.key()) <= 4 else 3

    @property
    def _heights(self) -> list[float]:
        key_rows = ceil(len(self.key()) / self._key_columns)
        return [panel.height for panel in self.panels] + [_KEY_MARGIN + _KEY_ROW * key_rows] * bool(key_rows)

    def _draw(self, figure: Figure) -> None:
        parts = stacked(figure, self._heights)
        for panel, part in zip(self.panels, parts, strict=False):
            _draw_panel(panel, part)
        if handles := self.key():
            look = {"columnspacing": 0.8, "handlelength": 1.5, "handletextpad": 0.5}
            parts[-1].legend(handles=handles, loc="center", ncols=self._key_columns, **look)


def _draw_panel(panel: Panel, part: SubFigure) -> None:
    margins = {"left": 0.02, "right": 0.98, "bottom": 0.01, "top": 0.88}  # unless a layout sets them
    [axes] = part.subplots(1, len(panel.plots), squeeze=False, gridspec_kw=margins)
    for plot, ax in zip(panel.plots, axes, strict=True):
        plot(ax=ax)
    if len(axes) > 1:
        part.suptitle(panel.title, x=0.02, ha="left", size="medium")
    elif panel.title:
        axes[0].set_title(panel.title)
