"""A figure as a PDF whose pages each fit the page of an article, with room for a caption."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_pdf import Op, PdfFile, RendererPdf
from matplotlib.figure import Figure

PAGE_WIDTH, PAGE_HEIGHT = 4.75, 7.05  # inches. The text of LaTeX's article is 4.77 by 7.61.
FLATTEST = 0.8  # of its height: what a panel may be lowered to, if the figure then needs only one page
KEY_HEIGHT = 1.0  # inches. A lower panel is a key, which keeps its height and stays with the panel above.
_POINTS = 72  # to an inch


def lowered(heights: Sequence[float]) -> list[float]:
    """Panels' heights in inches, lowered a little if that brings them onto one page. Their text keeps its size."""
    plots = sum(height for height in heights if height >= KEY_HEIGHT)
    excess = sum(heights) - PAGE_HEIGHT
    if len(heights) == 1 or not 0 < excess <= (1 - FLATTEST) * plots:
        return list(heights)
    return [height * (1 - excess / plots) if height >= KEY_HEIGHT else height for height in heights]


def as_pdf(figure: Figure) -> bytes:
    """Panels that do not fit go on further pages. Only what cannot be parted is scaled down."""
    width, height = figure.get_size_inches()
    buffer, dpi = io.BytesIO(), figure.dpi
    file = PdfFile(buffer, metadata={"CreationDate": None})
    figure.set_dpi(_POINTS)
    try:
        for bottom, top in _pages(figure):
            scale = min(1.0, PAGE_WIDTH / width, PAGE_HEIGHT / (top - bottom))
            file.newPage(scale * width, scale * (top - bottom))
            file.width, file.height = (
                width,
                height,
            )  # or lines and markers beyond the page's size are left out
            file.output(scale, 0, 0, scale, 0, -scale * _POINTS * bottom, Op.concat_matrix)
            for panel in figure.subfigs:
                middle = height * panel.bbox_relative.intervaly.mean()
                panel.set_visible(bottom <= middle <= top)
            image_dpi = matplotlib.rcParams["savefig.dpi"]
            vectors = RendererPdf(file, image_dpi, height, width)
            renderer: Any = MixedModeRenderer(figure, width, height, image_dpi, vectors)
            figure.draw(renderer)
            vectors.finalize()
        file.finalize()
    finally:
        file.close()
        figure.set_dpi(dpi)
        for panel in figure.subfigs:
            panel.set_visible(True)
    return buffer.getvalue()


def _pages(figure: Figure) -> list[tuple[float, float]]:
    """The bottom and the top of each page, in inches above the figure's foot."""
    height = figure.get_figheight()
    spans = [height * panel.bbox_relative.intervaly for panel in figure.subfigs]
    cuts = [top for bottom, top in spans[1:] if top - bottom >= KEY_HEIGHT]
    pages: list[tuple[float, float]] = []
    for top, bottom in zip([height, *cuts], [*cuts, 0.0], strict=True):
        if pages and pages[-1][1] - bottom <= PAGE_HEIGHT + 1e-6:
            pages[-1] = bottom, pages[-1][1]
        else:
            pages.append((bottom, top))
    return pages
