"""A contrast's figure and its report.html."""

from matplotlib.figure import SubFigure

from popstat.evidence.differences import CURVE_OF, CURVES, ERROR
from popstat.evidence.verdicts import REAL
from popstat.plots.contrasts import plot_measures, plot_progress, setup_key
from popstat.report.figures import saved_panels
from popstat.report.frame import write_page
from popstat.report.repeat import command
from popstat.results.contrast import (
    BLOCK,
    COUPLING,
    EDGES,
    ContrastTables,
    headline,
    own_findings,
    side_by_side,
)
from popstat.words import listed

_ALWAYS_DRAWN = (ERROR, "mean size")  # other curves are drawn if they differ
_AXES = {
    BLOCK: "share of the last generation",
    COUPLING: "coupling, by experiment",
    EDGES: "edges per network",
}


def write_contrast_report(contrast: ContrastTables) -> None:
    _save_figure(contrast)
    write_page(
        contrast.folder,
        "contrast",
        title=f"Contrast of {listed(contrast.setups)}",
        command=command(contrast.folder.manifest),
        headline=headline(contrast),
        notes=contrast.notes,
        has_primary=contrast.primary is not None,
        has_curves=len(contrast.curves) > 0,
        measures=side_by_side(contrast),
        findings=own_findings(contrast),
    )


def _save_figure(contrast: ContrastTables) -> None:
    tested, count = contrast.differences, len(contrast.setups)
    real = tested[tested.verdict == REAL]
    drawn = {*_ALWAYS_DRAWN, *real.measure.str.removeprefix(CURVE_OF)} & set(tested.measure)
    by_generation = contrast.curves if len(contrast.curves) else contrast.generations  # an earlier release's
    curves = [measure for measure in CURVES if measure in drawn and CURVES[measure] in by_generation]
    rows = tested.groupby("kind").measure.nunique()
    kinds = [kind for kind in _AXES if kind in rows]
    key_height = 0.17 * ((count + 1) // 2)
    heights = [2.0] * len(curves) + [0.6 + 0.11 * count * rows[kind] for kind in kinds]
    heights = [height + key_height for height in heights]

    def keyed(panel: SubFigure) -> SubFigure:
        panel.legend(handles=setup_key(contrast.setups), loc="outside upper center", ncols=2, borderpad=0)
        return panel

    with saved_panels(contrast.folder, "figures/contrast", contrast.measures, heights) as panels:
        for measure, panel in zip(curves, panels, strict=False):
            ax = plot_progress(by_generation, CURVES[measure], keyed(panel).subplots(), contrast.maximized)
            for row in real[real.measure == CURVE_OF + measure].itertuples():
                ax.axvspan(row.first_generation - 0.4, row.last_generation + 0.4, color="0.93", zorder=0)
        for kind, panel in zip(kinds, panels[len(curves) :], strict=True):
            plot_measures(contrast.measures, tested, kind, keyed(panel).subplots()).set_xlabel(_AXES[kind])
