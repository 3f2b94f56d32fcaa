"""Text, tables and plots as HTML for a notebook's cell. Every value is escaped, so users' names stay text."""

import base64
from collections.abc import Callable

import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from evolve.programs.display import CELL
from popstat.plots.style import rendered, styled_figure

ROWS = 8  # of a long table
TEXT = Markup(CELL.format("<p>{}</p>"))
LEAD = Markup(CELL.format("<p><b>{}</b></p>"))


def svg_address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def table(frame: pd.DataFrame) -> Markup:
    return Markup(CELL.format(frame.to_html(index=False, border=0, na_rep="", float_format="{:.4g}".format)))


def drawing(
    plot: Callable[[Axes], object], description: str, size: tuple[float, float] = (4.6, 2.6)
) -> Markup:
    """As an image, an SVG can run nothing and shares no names with the page."""
    with styled_figure(size) as figure:
        plot(figure.subplots())
        address = svg_address(rendered(figure, "svg"))
    tag = Markup('<img alt="{}" width="{:.0f}" style="max-width:100%" src="{}">')
    return tag.format(description, 120 * size[0], address)
