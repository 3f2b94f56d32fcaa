"""The frame of every report.html: one file that works offline, with links to each figure's and table's files."""

import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Any
from urllib.parse import quote

import pandas as pd
from markupsafe import Markup

from popstat.plots.notebook import svg_address
from popstat.report.figures import panel_heights
from popstat.report.markup import render
from popstat.report.mathml import mathml
from popstat.results.latex_tables import latex_table
from popstat.store import Folder
from popstat.store.drawn import IMAGE_FORMATS, REPORT

_FORMATS = {suffix: suffix.upper() for suffix in IMAGE_FORMATS} | {"csv": "CSV", "tex": "LaTeX"}
_LEAST_SCALE = 1.38  # pixels to a point, at which a figure's text is 11 pixels high
_PHONE_LETTERS = 42  # across a phone, on which a wider table has a paragraph for each row
_LONG_CELL, _LONG_COLUMN = 32, 28  # in letters: a cell that counts as text, and the least width of its column


def write_page(folder: Folder, template: str, title: str, command: str = "", **values: Any) -> None:
    """Write report.html from a template that extends page.html.

    Besides `values`, the template has `figure`, `table` and `links` of `FolderMarkup`, and `mathml(nodes)`.
    `command` is the one that makes the folder again.
    """
    markup = FolderMarkup(folder)
    tools = {"figure": markup.figure, "table": markup.table, "links": markup.links, "mathml": mathml}
    page = render(template, title=title, command=command, manifest=folder.manifest, **tools, **values)
    folder.write(REPORT, page.encode())


@dataclass
class FolderMarkup:
    """A folder's figures and tables, as a page shows them."""

    folder: Folder

    def figure(self, name: str, caption: str) -> Markup:
        """The figure that was saved under `name`, such as `figures/edges`; nothing if there is none."""
        if not self.folder.has(f"{name}.svg"):
            return Markup()
        svg = (self.folder.path / f"{name}.svg").read_text(encoding="utf-8")
        width, height = map(float, re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)[0])
        heights = panel_heights(svg) or [height]
        return render(
            "figure",
            name=re.sub(r"\W", "-", name),
            address=svg_address(svg.encode()),
            width=width,
            height=height,
            least_width=round(_LEAST_SCALE * width),
            panels=list(zip(accumulate(heights, initial=0), heights, strict=False)),
            caption=caption,
            links=self.links(name),
        )

    def table(
        self, shown: pd.DataFrame, name: str, caption: str, latex: bool = True, rows: int | None = None
    ) -> Markup:
        """The reader's form of the table that was saved as `name`.csv; nothing if it is empty.

        With `latex`, that form is also written as `name`.tex. The page shows its first `rows`.
        """
        if shown.empty:
            return Markup()
        cells = shown.astype(object).map(_cell)
        if latex:
            self.folder.write(f"{name}.tex", latex_table(cells).encode())
        cells = cells.iloc[:rows]
        layout = {"is_stacked": _least_letters(cells) > _PHONE_LETTERS, "long_cell": _LONG_CELL}
        return render("table", cells=cells, caption=caption, links=self.links(name), **layout)

    def links(self, name: str) -> Markup:
        """Relative links to those of `name`.pdf, .svg, .png, .csv and .tex that exist."""
        link = Markup('<a href="{}">{}</a>')
        files = {f"{name}.{suffix}": text for suffix, text in _FORMATS.items()}
        found = [link.format(quote(file), text) for file, text in files.items() if self.folder.has(file)]
        return Markup('<span class="files">{}</span>').format(Markup(" ").join(found))


def _least_letters(cells: pd.DataFrame) -> int:
    """The table's width in letters, once its cells wrap between words."""

    def least(text: str) -> int:
        return _LONG_COLUMN if len(text) > _LONG_CELL else max(map(len, text.split()), default=0)

    return sum(2 + max(map(least, [str(name), *column])) for name, column in cells.items())


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.3g}" if isinstance(value, float) else str(value)
