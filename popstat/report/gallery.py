"""The figures of a study's folder. The parent makes each one's table, and a worker draws it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from popstat.evidence.blocks import real_first
from popstat.evidence.verdicts import REAL, UNTESTABLE
from popstat.plots import ancestry, measures, relations, style, trees, trends
from popstat.plots.blocks import plot_block, plot_rise
from popstat.plots.solution import plot_solution, solution_size
from popstat.report.charts import Chart, Panel
from popstat.report.drawings import Drawing, save_changed
from popstat.results import curves
from popstat.results.last_report import LastReport
from popstat.results.study import StudyTables
from popstat.store.layout import DATA
from popstat.workers import Workers

DRAWN_BLOCKS = 6
_TREE, _CURVE = 1.9, 1.8  # heights, in inches
_QUICK = ("measures", "verdicts", "solution", "blocks", "best_error", "ancestry")  # which need no networks

TableAndChart = tuple[pd.DataFrame, Chart]  # a figure's table, and how to draw it


def draw_study(study: StudyTables, last: LastReport, workers: Workers, meanwhile: Callable[[], None]) -> None:
    """The slow tables are made while the workers draw the quick figures. Then `meanwhile` is called."""
    figures = _StudyFigures(study).available()

    def drawings(are_slow: bool) -> dict[str, Drawing]:
        made = {name: make() for name, make in figures.items() if (name not in _QUICK) == are_slow}
        return {f"figures/{name}": chart.drawing(table) for name, (table, chart) in made.items()}

    slow: dict[str, Drawing] = {}
    save_changed(
        study.folder, drawings(are_slow=False), last, workers, lambda: slow.update(drawings(are_slow=True))
    )
    save_changed(study.folder, slow, last, workers, meanwhile)


@dataclass
class _StudyFigures:
    """A method for each figure of a study."""

    study: StudyTables

    def available(self) -> dict[str, Callable[[], TableAndChart]]:
        """The figures that this study has the data for, by name."""
        study = self.study
        always = (self.measures, self.verdicts, self.relations, self.edges, self.findings, self.profile)
        found: dict[str, Callable[[], TableAndChart]] = {make.__name__: make for make in always}
        if len(study.parts):
            found["solution"] = self.solution
        if len(study.blocks):
            found["blocks"] = self.blocks
        if study.generations.best_error.notna().any():
            found["best_error"] = self.best_error
        if study.traced_run is not None:
            found["ancestry"] = partial(self.ancestry, study.traced_run)
        if study.independent.are_enough and study.settings["max_parents"]:
            found["dependencies"] = self.dependencies
        if study.positional_views:
            found |= {"connections": self.connections, "consensus": self.consensus}
            if (study.verdicts.verdict != UNTESTABLE).any():
                found["couplings"] = self.couplings
        return found | {f"networks_{view}": partial(self.networks, view) for view in study.positional_views}

    def measures(self) -> TableAndChart:
        table = curves.measures(self.study)
        parts = [
            (measures.ERRORS, partial(measures.plot_errors, table, self.study.maximized)),
            (measures.DIVERSITY, partial(measures.plot_diversity, table)),
            (measures.SIZES, partial(measures.plot_sizes, table)),
            (measures.WASTE, partial(measures.plot_waste, table)),
        ]
        return table, Chart(
            [Panel(_CURVE, [plot]) for names, plot in parts if table.measure.isin(names).any()]
        )

    def solution(self) -> TableAndChart:
        table = self.study.solution_tree
        width, height = solution_size(table)
        return table, Chart([Panel(height, [partial(plot_solution, table)])], width=width)

    def verdicts(self) -> TableAndChart:
        table = self.study.verdicts
        panels = [Panel(2.4, [partial(relations.plot_verdicts, table)])]
        if table.strength.notna().any():
            panels.append(Panel(2.4, [partial(relations.plot_strengths, table)]))
        return table, Chart(panels)

    def blocks(self) -> TableAndChart:
        best = real_first(self.study.blocks).head(DRAWN_BLOCKS)
        table, panels = curves.block_shares(self.study, best.block), []
        for row in best.itertuples():
            colour = style.BLUE if row.verdict == REAL else style.GREY
            plots = [
                partial(plot_block, row.block),
                partial(plot_rise, table[table.block == row.block], colour),
            ]
            panels.append(Panel(1.4, plots, f"{style.label(row.block, 28)}: {row.verdict}"))
        return table, Chart(panels)

    def couplings(self) -> TableAndChart:
        """The verdicts and the networks on the same tree."""
        study = self.study
        coupled = Panel(_TREE, [partial(trees.plot_couplings, study.positions, study.verdicts)])
        return study.verdicts, _tree_chart([coupled, self._consensus(study.positional_views[0])])

    def dependencies(self) -> TableAndChart:
        """The networks without descent, after the paper's."""
        study, table = self.study, self.study.dependency_edges
        panels = [self._consensus(view) for view in study.positional_views[:1]]
        panels.append(Panel(_TREE, [partial(trees.plot_dependencies, study.positions, table)]))
        panels.append(
            Panel(2.5, [partial(relations.plot_parents, study.local_edges)], "without descent, local")
        )
        return table, _tree_chart(panels)

    def findings(self) -> TableAndChart:
        views = list(dict.fromkeys([self.study.views[0], self.study.lead_view.name]))
        table = self.study.excess.query("view in @views")
        height = 0.8 + 0.17 * max(table.relation.nunique(), 4)
        return table, Chart(
            _by_view(trends.plot_excess, table, views, height),
            partial(_key, self.study.control_names, markers=True),
        )

    def edges(self) -> TableAndChart:
        table, panels = curves.total_edges(self.study), []
        for view in self.study.views:
            plot = partial(trends.plot_edges, ceiling=curves.edge_ceiling(self.study, view))
            panels += _by_view(plot, table, [view], _CURVE)
        return table, Chart(panels, partial(_key, self.study.control_names))

    def relations(self) -> TableAndChart:
        table = curves.relation_ratios(self.study)
        return table, Chart(_by_view(trends.plot_ratios, table, self.study.views, _CURVE + 0.2))

    def profile(self) -> TableAndChart:
        table = self.study.profile.bits_table()
        return table, Chart([Panel(2.8, [partial(trends.plot_profile, table)])])

    def best_error(self) -> TableAndChart:
        table = curves.best_error(self.study)
        return table, Chart(
            [Panel(2.1, [partial(trends.plot_best_error, table, maximized=self.study.maximized)])]
        )

    def ancestry(self, run: int) -> TableAndChart:
        table, errors = self.study.origins(run), self.study.ancestor_errors(run)
        parts = partial(ancestry.plot_parts, table)
        timeline = partial(ancestry.plot_ancestry, table, errors, maximized=self.study.maximized)
        panels = [
            Panel(
                ancestry.parts_height(table),
                [parts],
                f"the best program, {table.part.iloc[-1]}, and its parts",
            ),
            Panel(ancestry.ancestry_height(table), [timeline], "when each part arose"),
        ]
        return table, Chart(panels)

    def connections(self) -> TableAndChart:
        views = self.study.positional_views
        table = pd.concat(curves.connections(self.study, view) for view in views)
        return table, Chart(
            _by_view(trends.plot_connections, table, views, _CURVE),
            partial(_key, self.study.control_names, markers=True, has_data=False),
        )

    def consensus(self) -> TableAndChart:
        views = self.study.positional_views
        table = self.study.consensus.query(f"view in @views and share >= {trees.CUT_OFF}")
        return table, _tree_chart([self._consensus(view) for view in views])

    def networks(self, view: str) -> TableAndChart:
        """The first run at the paper's generations 0, 13, 25 and 40, or at the same shares of its length."""
        held = self.study.generations.query("run == 0").generation.to_numpy()
        places = np.rint(np.array([0, 13, 25, 40]) / 40 * (len(held) - 1)).astype(int)
        shown = np.unique(held[places]).tolist()
        table = self.study.run_edges(0).query("view == @view and generation in @shown")
        plots = (
            partial(trees.draw_network, self.study.positions, table, view, generation) for generation in shown
        )
        return table, _tree_chart([Panel(_TREE, [plot]) for plot in plots])

    def _consensus(self, view: str) -> Panel:
        return Panel(_TREE, [partial(trees.draw_consensus, self.study.positions, self.study.consensus, view)])


def _key(controls: list[str], markers: bool = False, has_data: bool = True) -> list[Line2D]:
    entries = trends.source_key([DATA, *controls], markers) if controls else []
    return entries if has_data else entries[1:]


def _by_view(
    plot: Callable[..., object], table: pd.DataFrame, views: list[str], height: float
) -> list[Panel]:
    return [Panel(height, [partial(plot, table[table["view"] == view])], view) for view in views]


def _tree_chart(panels: list[Panel]) -> Chart:
    return Chart(panels, trees.relation_key, has_axis=False)
