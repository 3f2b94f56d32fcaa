"""The tables behind a study's figures: means across runs with 95% intervals, for the data and each control."""

from collections.abc import Callable, Collection
from itertools import product

import pandas as pd

from popstat.evidence.intervals import mean_interval, quartiles
from popstat.results.study import StudyTables
from popstat.store.layout import DATA, EVOLVED
from popstat.views.view import find_view
from popstat.words import SIBLING_OVER_CHILDREN as SIBLING_OVER_CHILDREN


def best_error(study: StudyTables) -> pd.DataFrame:
    sources = [DATA, *(control for control in study.control_names if control in EVOLVED)]
    table = pd.concat([study.census(source).assign(source=source) for source in sources])
    return _means(table, ["source", "generation"], "best_error")


def measures(study: StudyTables) -> pd.DataFrame:
    """Each measure's median and quartiles, in the generations where at least half of their runs have it."""
    values = study.measures.melt(["run", "generation"], var_name="measure")
    table = quartiles(values, ["measure", "generation"], "value")
    running = table.generation.map(study.measures.generation.value_counts())
    return table[table.runs >= running / 2].sort_values(["measure", "generation"], ignore_index=True)


def block_shares(study: StudyTables, blocks: Collection[str]) -> pd.DataFrame:
    """The share of each generation's programs that have each of these blocks."""
    table = study.block_shares[study.block_shares.block.isin(blocks)]
    return _means(table, ["block", "generation"], "share")


def total_edges(study: StudyTables) -> pd.DataFrame:
    def means(table: pd.DataFrame) -> pd.DataFrame:
        keys = ["view", "source", "generation"]
        return _means(table.groupby([*keys, "run"], sort=False)["count"].sum().reset_index(), keys, "count")

    return _by_source_and_view(study, means)


def relation_ratios(study: StudyTables) -> pd.DataFrame:
    """Edges of each relation over the pairs of positions that have it."""

    def means(table: pd.DataFrame) -> pd.DataFrame:
        siblings = table.query("relation == 'sibling' and view == 'raw'")
        table = pd.concat(
            [table, siblings.assign(relation=SIBLING_OVER_CHILDREN, possible=len(study.positions) - 1)]
        )
        table["ratio"] = table["count"] / table.possible
        return _means(table, ["view", "source", "relation", "generation"], "ratio")

    return _by_source_and_view(study, means)


def connections(study: StudyTables, view: str) -> pd.DataFrame:
    """The share of the other positions that each one is joined to, averaged over the generations."""
    names, generations = study.positions.names, study.generations.groupby("run").size()
    parts = []
    for source in (DATA, *study.control_names):
        for run in range(study.runs):
            shares = study.edge_counts(source, view, run).ends / (generations[run] * max(len(names) - 1, 1))
            parts.append(pd.DataFrame({"view": view, "source": source, "position": names, "share": shares}))
    return _means(pd.concat(parts), ["view", "source", "position"], "share")


def edge_ceiling(study: StudyTables, view: str) -> int:
    """The most edges that the parent limit allows."""
    limit = study.settings["max_parents"]
    if not find_view(view).is_positional:
        return limit  # only the node has parents
    return sum(min(earlier, limit) for earlier in range(len(study.positions)))


def _means(table: pd.DataFrame, by: list[str], column: str) -> pd.DataFrame:
    """An interval stops at 0 where the values do: a t interval knows of no such bound."""
    means = mean_interval(table, by, column)
    return means if (table[column] < 0).any() else means.assign(low=means.low.clip(lower=0))


def _by_source_and_view(study: StudyTables, means: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """The `means` of the relations' counts, for one source and view at a time."""
    tables = (
        study.view_relations(source, view, range(study.runs)).assign(source=source)
        for source, view in product([DATA, *study.control_names], study.views)
    )
    return pd.concat(map(means, tables)).sort_values("generation", kind="stable", ignore_index=True)
