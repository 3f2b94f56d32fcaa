"""Writing a figure into a folder, with its table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import pandas as pd
from matplotlib.figure import Figure, SubFigure

from popstat.plots.paper import as_pdf, lowered
from popstat.plots.style import COLUMN, rendered, styled_figure
from popstat.store import Folder
from popstat.store.drawn import IMAGE_FORMATS


@contextmanager
def saved_figure(
    folder: Folder, name: str, table: pd.DataFrame, size: tuple[float, float] = (COLUMN, 2.4)
) -> Iterator[Figure]:
    """A figure to draw on, which is then written with its table."""
    with styled_figure(size) as figure:
        yield figure
        write_figure(folder, name, table, in_every_format(figure))


@contextmanager
def saved_panels(
    folder: Folder, name: str, table: pd.DataFrame, heights: Sequence[float]
) -> Iterator[list[SubFigure]]:
    """The same for panels of these heights in inches, one under another in a paper's column.

    A page cuts the figure into its panels, and sets as many side by side as the screen has room for.
    """
    with saved_figure(folder, name, table, (COLUMN, sum(heights))) as figure:
        yield stacked(figure, heights)


def write_figure(folder: Folder, name: str, table: pd.DataFrame, images: Mapping[str, bytes]) -> None:
    """As `name`.png, .pdf and .svg, with its table as .csv."""
    for suffix, content in images.items():
        folder.write(f"{name}.{suffix}", content)
    folder.write_table(f"{name}.csv", table)


def stacked(figure: Figure, heights: Sequence[float]) -> list[SubFigure]:
    heights = lowered(heights)
    figure.set_figheight(sum(heights))
    panels = list(figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights, hspace=0).flat)
    for index, (panel, height) in enumerate(zip(panels, heights, strict=True)):
        panel.set_gid(f"panel{index}-{72 * height:.2f}pt")
    return panels


def panel_heights(svg: str) -> list[float]:
    """In points, from the top down. A figure that is not `stacked` has none."""
    return [float(height) for height in re.findall(r'<g id="panel\d+-([\d.]+)pt"', svg)]


def in_every_format(figure: Figure) -> dict[str, bytes]:
    if layout := figure.get_layout_engine():
        layout.execute(figure)  # once: left to `savefig`, it costs a further drawing for each format
        figure.set_layout_engine(None)
    return {
        suffix: as_pdf(figure) if suffix == "pdf" else rendered(figure, suffix) for suffix in IMAGE_FORMATS
    }
