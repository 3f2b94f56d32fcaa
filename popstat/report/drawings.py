"""Figures that are described by plain data, so that workers can draw them, and only when that data has changed."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from matplotlib.figure import Figure, SubFigure

from evolve.fingerprint import fingerprint
from popstat.plots.style import COLUMN, styled_figure
from popstat.report.figures import in_every_format, stacked, write_figure
from popstat.results.last_report import LastReport, drawing_settings
from popstat.store import Folder
from popstat.workers import Workers


class Drawing(NamedTuple):
    """A figure with its table. `draw` fills an empty figure, and holds no more data than that needs."""

    table: pd.DataFrame
    draw: Callable[[Figure], object]
    size: tuple[float, float]  # in inches
    has_layout: bool = True

    @classmethod
    def of_panels(
        cls, table: pd.DataFrame, draw: Callable[[list[SubFigure]], object], heights: Sequence[float]
    ) -> "Drawing":
        """For panels of these heights in inches, one under another in a paper's column."""
        return cls(table, partial(_on_panels, draw, heights), (COLUMN, sum(heights)))

    def images(self, settings: Any = None) -> dict[str, bytes]:
        """The files' contents, by suffix. A worker must be given the user's `settings` for matplotlib."""
        with matplotlib.rc_context(settings), styled_figure(self.size, self.has_layout) as figure:
            self.draw(figure)
            return in_every_format(figure)


def save_changed(
    folder: Folder,
    drawings: Mapping[str, Drawing],
    last: LastReport,
    workers: Workers,
    meanwhile: Callable[[], object],
) -> None:
    """Save, by their names, those that the `last` report lacks. `meanwhile` is called while the workers draw."""
    changed = [name for name, drawing in drawings.items() if last.lacks(name, fingerprint(drawing))]
    settings = drawing_settings()
    drawn = workers.run(
        "figures", Drawing.images, changed, lambda name: (drawings[name], settings), meanwhile
    )
    for name, images in drawn:
        write_figure(folder, name, drawings[name].table, images)


def _on_panels(draw: Callable[[list[SubFigure]], object], heights: Sequence[float], figure: Figure) -> None:
    draw(stacked(figure, heights))
