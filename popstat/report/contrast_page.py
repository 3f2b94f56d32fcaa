"""A contrast's figures, its report.html, and its cell in a notebook."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from popstat.evidence.differences import CURVE_OF, CURVES, ERROR
from popstat.evidence.verdicts import REAL
from popstat.plots.contrasts import plot_measures, plot_progress, progress_curves, setup_key
from popstat.plots.notebook import LEAD, TEXT, drawing, table
from popstat.report.drawings import Drawing, save_changed
from popstat.report.frame import write_page
from popstat.report.overviews import TALLEST
from popstat.report.repeat import command
from popstat.report.terms import VIEW_MEANINGS
from popstat.results import contrast as words
from popstat.results.contrast import BLOCK, COUPLING, EDGES, ContrastTables
from popstat.results.last_report import LastReport
from popstat.words import listed
from popstat.workers import Workers

_ALWAYS_DRAWN = (ERROR, "mean size")  # other curves are drawn if they differ
_AXES = {
    BLOCK: "share of the last generation",
    COUPLING: "coupling, by experiment",
    EDGES: "edges per network",
}


class _CaptionedDrawing(NamedTuple):
    """A figure of the page."""

    drawing: Drawing
    caption: str


def draw_contrast(
    contrast: ContrastTables, last: LastReport, workers: Workers, meanwhile: Callable[[], None]
) -> None:
    """`meanwhile` is called while the workers draw."""
    figures = _figures_of_curves(contrast) | _figures_of_measures(contrast)
    drawings = {name: figure.drawing for name, figure in figures.items()}
    save_changed(contrast.folder, drawings, last, workers, meanwhile)


def write_contrast_report(contrast: ContrastTables) -> None:
    """The figures come from the folder, so they must be drawn first."""
    write_page(
        contrast.folder,
        "contrast",
        title=f"Contrast of {listed(contrast.setups)}",
        command=command(contrast.folder.manifest),
        contrast=contrast,
        words=words,
        curves={name: figure.caption for name, figure in _figures_of_curves(contrast).items()},
        measures={name: figure.caption for name, figure in _figures_of_measures(contrast).items()},
    )


def contrast_html(contrast: ContrastTables) -> str:
    html = TEXT.format(words.opening(contrast)) + table(words.setups_table(contrast))
    html += TEXT.format(contrast.about) + LEAD.format(words.headline(contrast))
    shown, caption = words.main_measures(contrast)
    html += TEXT.format(" ".join(contrast.notes)) + table(shown) + TEXT.format(caption)
    for measure in _drawn_curves(contrast)[:2]:

        def plot(ax: Axes, column: str = CURVES[measure]) -> None:
            plot_progress(_by_generation(contrast), column, ax, contrast.maximized)
            ax.legend(handles=setup_key(contrast.setups))

        html += drawing(plot, f"the {measure}, by generation")
    return html


def _by_generation(contrast: ContrastTables) -> pd.DataFrame:
    return contrast.curves if len(contrast.curves) else contrast.generations  # an earlier release's


def _drawn_curves(contrast: ContrastTables) -> list[str]:
    """The primary measure's comes first."""
    tested = contrast.differences
    differing = tested.measure[tested.verdict == REAL].str.removeprefix(CURVE_OF)
    wanted = dict.fromkeys([*tested.measure[tested.primary], *_ALWAYS_DRAWN, *differing])
    known = set(tested.measure)
    return [name for name in wanted if name in known and CURVES.get(name) in _by_generation(contrast)]


def _figures_of_curves(contrast: ContrastTables) -> dict[str, _CaptionedDrawing]:
    """Two to a figure, which then fits a page."""
    drawn, figures = _drawn_curves(contrast), {}
    for first in range(0, len(drawn), 2):
        name = f"figures/contrast-{first // 2 + 1}" if first else "figures/contrast"
        figures[name] = _figure_of_curves(contrast, drawn[first : first + 2])
    return figures


def _figure_of_curves(contrast: ContrastTables, measures: list[str]) -> _CaptionedDrawing:
    runs, real = _by_generation(contrast), contrast.differences[contrast.differences.verdict == REAL]
    setups, maximized = contrast.setups, contrast.maximized

    def draw(panels: list[SubFigure]) -> None:
        for measure, panel in zip(measures, panels, strict=True):
            ax = plot_progress(runs, CURVES[measure], _keyed(panel, setups), maximized)
            for row in real[real.measure == CURVE_OF + measure].itertuples():
                ax.axvspan(row.first_generation - 0.4, row.last_generation + 0.4, color="0.93", zorder=0)

    curves = {measure: progress_curves(runs, CURVES[measure]) for measure in measures}
    points = pd.concat(curves, names=["measure"]).reset_index("measure")
    shown = listed(f"the {words.in_users_terms(contrast, measure)}" for measure in measures)
    caption = f"How {shown} changed, generation by generation."
    if real.measure.isin([CURVE_OF + measure for measure in measures]).any():
        caption += " Grey marks the generations in which a real difference is clearest."
    return _CaptionedDrawing(
        Drawing.of_panels(points, draw, [2.0 + _key_height(setups)] * len(measures)), caption
    )


def _figures_of_measures(contrast: ContrastTables) -> dict[str, _CaptionedDrawing]:
    """A figure for each kind of measure that has no curve."""
    kinds = contrast.differences.kind[contrast.differences.kind.isin(_AXES)].unique()
    return {f"figures/contrast-{kind}": _figure_of_measures(contrast, kind) for kind in kinds}


def _figure_of_measures(contrast: ContrastTables, kind: str) -> _CaptionedDrawing:
    measures, tested, setups = contrast.measures, contrast.differences, contrast.setups
    rows = tested[tested.kind == kind]

    def draw(panels: list[SubFigure]) -> None:
        plot_measures(measures, tested, kind, _keyed(panels[0], setups)).set_xlabel(_AXES[kind])

    caption = [words.explained(contrast, [kind])]
    if kind == EDGES and contrast.view in VIEW_MEANINGS:
        caption.append(VIEW_MEANINGS[contrast.view])
    caption.append("Each dot is a run, and a bar is their mean.")
    if (rows.verdict == REAL).any():
        caption.append("A star marks a real difference.")
    height = min(0.6 + 0.11 * len(setups) * rows.measure.nunique() + _key_height(setups), TALLEST)
    return _CaptionedDrawing(
        Drawing.of_panels(measures[measures.kind == kind], draw, [height]), " ".join(caption)
    )


def _key_height(setups: list[str]) -> float:
    return 0.17 * ((len(setups) + 1) // 2)


def _keyed(panel: SubFigure, setups: list[str]) -> Axes:
    panel.legend(handles=setup_key(setups), loc="outside upper center", ncols=2, borderpad=0)
    return panel.subplots()
