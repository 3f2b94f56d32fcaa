"""The numbers on which set-ups are contrasted: one of each for every run."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from popstat.evidence.blocks import commutative_names
from popstat.evidence.differences import CURVES, PROGRESS, RELATIVE_ERROR
from popstat.evidence.excess import later_generations
from popstat.evidence.inheritance import block_histories
from popstat.evidence.logs import Run, last_programs
from popstat.evidence.shortlist import enriched
from popstat.evidence.verdicts import RELATIONS
from popstat.options import Method, Names
from popstat.results.contrast import BLOCK, COUPLING, EDGES
from popstat.results.study import StudyTables
from popstat.views.view import LABELS, LOCAL, RAW, SHAPE

BLOCKS = 10
COLUMNS = ["setup", "run", "kind", "measure", "value"]

Setups = Mapping[str, StudyTables]


def measure(setups: Setups, commutative: Names | None) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """A table with COLUMNS, the curves, and sentences on what was left out or differs in a way that matters."""
    view, notes = shared_view(setups), []
    problems = {
        study.settings["problem"].partition("#")[0]
        for study in setups.values()
        if "problem" in study.settings
    }
    if len(problems) > 1:
        notes.append("The set-ups face different problems, so their errors are not compared as they stand.")
    elif len({study.maximized for study in setups.values()}) > 1:
        notes.append("More is better in only some set-ups. Their errors are minus their fitness.")
    if not view:
        notes.append("The set-ups learned their networks in different ways, so their edges are not compared.")
    elif len({study.generations.programs.max() for study in setups.values()}) > 1:
        notes.append(
            "The populations differ in size, and a larger one shows more edges for that reason alone."
        )
    if len({study.generations.generation.max() for study in setups.values()}) > 1:
        notes.append(
            "The set-ups end at different generations, and each is measured at its own last. "
            "Curves are compared in the generations that both have."
        )

    curves = {name: _curves(study, len(problems) <= 1) for name, study in setups.items()}
    parts = [
        part.assign(setup=name)
        for name, study in setups.items()
        for part in (_progress(curves[name]), _couplings(study), _edges(study, view))
    ]
    table = pd.concat([*parts, _block_shares(setups, commutative)], ignore_index=True)[COLUMNS]
    gathered = pd.concat(curves, names=["setup"]).reset_index("setup").dropna(axis=1, how="all")
    return table.astype({"run": int, "value": float}).dropna(), gathered, notes


def _curves(study: StudyTables, with_errors: bool) -> pd.DataFrame:
    """A study's measures. The errors of different problems can be compared only as shares of a constant's."""
    table = study.measures
    if with_errors:
        return table
    constant = table.constant_error.where((table.constant_error > 0) & (not study.maximized))
    errors = table.filter(regex="_(error|fitness)$").columns
    return table.drop(columns=errors).assign(**{CURVES[RELATIVE_ERROR]: table.best_error / constant})


def _progress(curves: pd.DataFrame) -> pd.DataFrame:
    last = curves.groupby("run").tail(1).set_index("run").reindex(columns=list(CURVES.values()))
    return _long(last.set_axis(list(CURVES), axis=1), PROGRESS)


def _couplings(study: StudyTables) -> pd.DataFrame:
    """Prediction is left out: its runs share one fitted model, so they are not independent."""
    tally = study.couplings
    sums = (
        tally.assign(gained=(tally.rate - tally.baseline) * tally.trials).groupby(["run", "relation"]).sum()
    )
    return _long((sums.gained / sums.trials).unstack().reindex(columns=RELATIONS), COUPLING)


def _edges(study: StudyTables, view: str | None) -> pd.DataFrame:
    later = later_generations(study.relations[study.relations["view"] == view])
    means = later.groupby(["run", "relation"])["count"].mean().unstack()
    return _long(means.reindex(columns=RELATIONS).assign(all=means.sum(axis=1)), EDGES)


def shared_view(setups: Setups) -> str | None:
    studies = setups.values()
    names = vars(Method()).keys() - {"bootstrap"}
    if any(len({study.settings.get(name) for study in studies}) > 1 for name in names):
        return None
    views = (view.name for view in (LABELS, LOCAL, RAW, SHAPE))
    return next((view for view in views if all(view in study.views for study in studies)), None)


def _block_shares(setups: Setups, commutative: Names | None) -> pd.DataFrame:
    """The blocks come from all the runs together. Each set-up's own would differ by having been picked."""
    keys = [(name, run) for name, study in setups.items() for run in range(study.runs)]
    keys.sort(key=lambda key: key[1])  # in turns, since only the first runs are mined
    runs = _LastGenerations([(setups[name], run) for name, run in keys])
    symbols = {symbol for study in setups.values() for symbol in study.population().language.symbols}
    commutes = commutative_names(commutative, symbols)
    blocks = enriched(last_programs(runs, seed=0), commutes, np.random.default_rng(0), in_most_runs=False)
    shares = block_histories(runs, [[block] for block in blocks[:BLOCKS]], commutes, seed=0)[1]
    owners = pd.DataFrame(keys, columns=["setup", "run"]).iloc[shares.run].reset_index(drop=True)
    return owners.assign(kind=BLOCK, measure=shares.block, value=shares.share)


class _LastGenerations(Sequence[Run]):
    """Stored runs, cut to their last generation. Each is read when it is used."""

    def __init__(self, runs: list[tuple[StudyTables, int]]) -> None:
        self._runs = runs

    def __len__(self) -> int:
        return len(self._runs)

    def __getitem__(self, place: Any) -> Any:
        study, run = self._runs[place]
        return {0: study.population(run)}


def _long(by_run: pd.DataFrame, kind: str) -> pd.DataFrame:
    return (
        by_run.melt(var_name="measure", ignore_index=False).rename_axis("run").reset_index().assign(kind=kind)
    )
