"""What stands behind an edge: the combinations of symbols, and programs that have them."""

from dataclasses import dataclass
from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evolve import InputError
from evolve.errors import check_choice, printable
from evolve.programs.positions import ABSENT
from popstat.results.study import StudyTables
from popstat.views.learning import fittest
from popstat.views.view import LOCAL, View, ViewTable, find_view

if TYPE_CHECKING:  # matplotlib is slow to import, so it waits until something is drawn
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Explanation:
    """The combinations of symbols at the two ends of an edge.

    `table` has a row for each pair of states, the most telling first.
    `expected` is the count if the two ends were independent: given their arities and types, in `labels` and `local`.
    `bits` is the row's part of their mutual information. `example` is the smallest program with the pair.
    """

    source: str
    target: str
    place: str  # the view, run and generation, in words
    table: pd.DataFrame

    @property
    def title(self) -> str:
        return f"{self.source} and {self.target} share {self.table.bits.sum():.3f} bits ({self.place})"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the counts of the commonest pairs on `ax`, or on new Axes."""
        from popstat.plots.combinations import plot_combinations

        return plot_combinations(self.table, self.source, self.target, ax)

    def _repr_html_(self) -> str:
        from popstat.plots.combinations import SIZE
        from popstat.plots.notebook import LEAD, ROWS, drawing, table

        rows = self.table.head(ROWS)
        rows = rows.assign(example=[shorten(text, 200) for text in rows.example])
        return (
            LEAD.format(self.title) + drawing(self.plot, "the counts of pairs of symbols", SIZE) + table(rows)
        )

    def __repr__(self) -> str:
        rows = self.table.head(10).round(3).to_string(index=False, max_colwidth=60)
        return printable(f"{self.title}\n{rows}")


def explain(
    study: StudyTables,
    source: str | None,
    target: str | None,
    run: int,
    generation: int | None,
    view: str | None,
) -> Explanation:
    """Any two positions, or a relative and `node` in the view `local`. By default, the strongest edge."""
    default = LOCAL if {source, target} & set(LOCAL.columns()) else study.lead_view
    chosen = find_view(view) if view else default
    generation = study.checked_generation(run, generation)
    if source is None or target is None:
        source, target = _strongest(study, source or target, run, generation, chosen.name)
    table = chosen.tabulate(
        fittest(study.population(run, generation), study.settings["top"]), study.positions
    )
    ends = {"source": source, "target": target}
    for end in ends.values():
        check_choice("position" if chosen.is_positional else "relative", end, table.columns)

    pairs = _pairs(_rows(chosen, table, ends))
    pairs["bits"] /= max(table.cells.shape[1], 1)
    examples = pairs.pop("program").fillna(-1).astype(int)
    pairs["example"] = [table.programs.text(program) if program >= 0 else "" for program in examples]
    for side, end in ends.items():
        pairs[side] = chosen.state_names(pairs[side].tolist(), table.programs.language, end)
    return Explanation(
        source, target, f"{chosen.name}, {study.run_in_words(run)}, generation {generation}", pairs
    )


def _rows(view: View, table: ViewTable, ends: dict[str, str]) -> pd.DataFrame:
    """The states at the two ends, each with the stratum that it is judged within. Small programs come first."""
    rows = pd.DataFrame({"program": view.row_programs(table)})
    for side, end in ends.items():
        rows[side] = states = table.cells[table.columns.index(end)]
        is_stratified = view.is_conditional and not view.number_in(end)
        rows[f"{side}_stratum"] = table.strata[states] if is_stratified else 0
    if view.is_conditional:
        rows = rows[(rows.source != ABSENT) & (rows.target != ABSENT)]
    return rows.iloc[np.argsort(table.programs.sizes[rows.program], kind="stable")]


def _strongest(study: StudyTables, end: str | None, run: int, generation: int, view: str) -> tuple[str, str]:
    check_choice("view", view, study.views)
    edges = study.run_edges(run).query("generation == @generation and view == @view")
    edges = edges.query("source == @end or target == @end") if end else edges
    if edges.empty:
        where = f" at {end}" if end else ""
        raise InputError(f"the view {view} has no edge{where} in generation {generation} of run {run}")
    return tuple(edges.loc[edges.bits.idxmax(), ["source", "target"]])


def _pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """Counts against independence within strata, with the pairs that could occur and never do."""
    strata = ["source_stratum", "target_stratum"]
    sources, targets = (
        rows.groupby([*strata, side]).size().reset_index(name=f"{side}s") for side in ("source", "target")
    )
    seen = rows.groupby(["source", "target"]).program.agg(count="size", program="first").reset_index()
    pairs = sources.merge(targets, on=strata).merge(seen, "left", on=["source", "target"])
    pairs["count"] = count = pairs["count"].fillna(0).astype(int)
    pairs["expected"] = (
        pairs.sources * pairs.targets / count.groupby([pairs[name] for name in strata]).transform("sum")
    )
    pairs["ratio"] = count / pairs.expected
    pairs["bits"] = count * np.log2(pairs.ratio.where(count > 0, 1))
    columns = ["source", "target", "count", "expected", "ratio", "bits", "program"]
    return pairs[columns].sort_values("bits", ascending=False, kind="stable", ignore_index=True)
