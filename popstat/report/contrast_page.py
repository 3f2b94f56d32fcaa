"""A contrast's figures, its report.html, and its cell in a notebook."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from popstat.evidence.differences import CURVE_OF, CURVES, ERROR
from popstat.evidence.verdicts import REAL
from popstat.plots.contrasts import plot_measures, plot_progress, progress_curves, setup_key
from popstat.plots.notebook import LEAD, TEXT, drawing, table
from popstat.report.figures import saved_panels
from popstat.report.frame import write_page
from popstat.report.overviews import TALLEST
from popstat.report.repeat import command
from popstat.report.terms import VIEW_MEANINGS
from popstat.results import contrast as words
from popstat.results.contrast import BLOCK, COUPLING, EDGES, ContrastTables
from popstat.words import listed

_ALWAYS_DRAWN = (ERROR, "mean size")  # other curves are drawn if they differ
_AXES = {
    BLOCK: "share of the last generation",
    COUPLING: "coupling, by experiment",
    EDGES: "edges per network",
}


def write_contrast_report(contrast: ContrastTables) -> None:
    write_page(
        contrast.folder,
        "contrast",
        title=f"Contrast of {listed(contrast.setups)}",
        command=command(contrast.folder.manifest),
        contrast=contrast,
        words=words,
        curves=_save_curves(contrast),
        measures=_save_measures(contrast),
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


def _save_curves(contrast: ContrastTables) -> dict[str, str]:
    """Two to a figure, which then fits a page. Gives each figure's caption, by its name."""
    runs, real = _by_generation(contrast), contrast.differences[contrast.differences.verdict == REAL]
    drawn, captions = _drawn_curves(contrast), {}
    for first in range(0, len(drawn), 2):
        measures = drawn[first : first + 2]
        name = f"figures/contrast-{first // 2 + 1}" if first else "figures/contrast"
        curves = {measure: progress_curves(runs, CURVES[measure]) for measure in measures}
        points = pd.concat(curves, names=["measure"]).reset_index("measure")
        heights = [2.0 + _key_height(contrast)] * len(measures)
        with saved_panels(contrast.folder, name, points, heights) as panels:
            for measure, panel in zip(measures, panels, strict=True):
                ax = plot_progress(runs, CURVES[measure], _keyed(panel, contrast), contrast.maximized)
                for row in real[real.measure == CURVE_OF + measure].itertuples():
                    ax.axvspan(row.first_generation - 0.4, row.last_generation + 0.4, color="0.93", zorder=0)
        shown = listed(f"the {words.in_users_terms(contrast, measure)}" for measure in measures)
        captions[name] = f"How {shown} changed, generation by generation."
        if real.measure.isin([CURVE_OF + measure for measure in measures]).any():
            captions[name] += " Grey marks the generations in which a real difference is clearest."
    return captions


def _save_measures(contrast: ContrastTables) -> dict[str, str]:
    """A figure for each kind of measure that has no curve. Gives each figure's caption, by its name."""
    tested, captions = contrast.differences, {}
    for kind, rows in tested[tested.kind.isin(_AXES)].groupby("kind", sort=False):
        name = f"figures/contrast-{kind}"
        height = 0.6 + 0.11 * len(contrast.setups) * rows.measure.nunique() + _key_height(contrast)
        runs = contrast.measures[contrast.measures.kind == kind]
        with saved_panels(contrast.folder, name, runs, [min(height, TALLEST)]) as (panel,):
            plot_measures(contrast.measures, tested, kind, _keyed(panel, contrast)).set_xlabel(_AXES[kind])
        caption = [words.explained(contrast, [kind])]
        if kind == EDGES and contrast.view in VIEW_MEANINGS:
            caption.append(VIEW_MEANINGS[contrast.view])
        caption.append("Each dot is a run, and a bar is their mean.")
        if (rows.verdict == REAL).any():
            caption.append("A star marks a real difference.")
        captions[name] = " ".join(caption)
    return captions


def _key_height(contrast: ContrastTables) -> float:
    return 0.17 * ((len(contrast.setups) + 1) // 2)


def _keyed(panel: SubFigure, contrast: ContrastTables) -> Axes:
    panel.legend(handles=setup_key(contrast.setups), loc="outside upper center", ncols=2, borderpad=0)
    return panel.subplots()
