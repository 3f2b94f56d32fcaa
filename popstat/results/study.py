"""A finished study, as tidy tables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from evolve import Formula, InputError, Population
from evolve.errors import check_choice
from evolve.programs.positions import Positions
from evolve.programs.relatives import CONTEXT
from evolve.search import generator
from popstat.advice.findings import MeasuredRun, measured_runs
from popstat.evidence.dependencies import by_relation, local_edges, positional_edges
from popstat.evidence.excess import (
    EdgeCounts,
    consensus,
    count_edges,
    excess,
    tally_pairs,
    with_confidence,
)
from popstat.evidence.fates import NO_PARTS
from popstat.evidence.independent import FIRST_GENERATIONS, SEARCHES, IndependentPrograms, selected_at_start
from popstat.evidence.measures import COLUMNS as MEASURES
from popstat.evidence.measures import measures_table
from popstat.evidence.recurrence import recurrence
from popstat.evidence.verdicts import REAL, UNKNOWN
from popstat.options import Method
from popstat.profile import Profile
from popstat.profile.best_programs import BestProgram
from popstat.profile.training import TrainingData
from popstat.results.ancestry import AncestryTables
from popstat.results.diagnosis import NOT_OURS, NOT_STORED, Diagnosis
from popstat.results.reference import NO_PROBLEM, NOT_SOUGHT, no_solution
from popstat.store import Folder
from popstat.store.archive import recorded_population
from popstat.store.layout import (
    DATA,
    PROFILE,
    advice_file,
    evidence_file,
    profile_file,
    solution_file,
    statistics_file,
)
from popstat.store.records import (
    EdgeRow,
    Evidence,
    ExperimentSummary,
    NetworkRow,
    PartsRecord,
    SolutionRecord,
    ViewRecord,
)
from popstat.views.view import LABELS, LOCAL, RAW, SHAPE, VIEWS, Local, View

TABLES = (
    *("diagnosis", "parts", "variables"),
    *("verdicts", "couplings", "blocks", "block_shares", "groups", "dependencies", "dependency_edges"),
    *("generations", "networks", "edges", "relations", "controls", "excess", "recurrence", "consensus"),
    "measures",
)
_KEY = ["run", "generation", "view"]
_CONTROLS = [*_KEY, "control", "relation", "count", "possible", "bits"]
_BATCH = 10  # runs
_EARLIEST_CONTEXT = [name for name in CONTEXT if name != "cousin"]  # of a manifest that lists none


def _with_cause(columns: dict[str, list[Any]]) -> pd.DataFrame:
    """Earlier releases stored no cause."""
    table = pd.DataFrame(columns)
    return table if "cause" in table else table.assign(cause=UNKNOWN)


class StudyTables(AncestryTables):
    """A study's results. Each of TABLES is a data frame here and a CSV file in the folder."""

    def __init__(self, folder: Folder) -> None:
        if "runs" not in folder.manifest:
            raise InputError(f"{folder.path} is unfinished; repeat the command that made it")
        self.folder = folder
        self.settings: dict[str, Any] = folder.manifest["settings"]
        self.runs: int = folder.manifest["runs"]
        self.views: list[str] = folder.manifest["views"]
        for view in self.views:
            check_choice(f"view in the manifest of {folder.path},", view, VIEWS)
        self._views = VIEWS | {LOCAL.name: Local(folder.manifest.get("context", _EARLIEST_CONTEXT))}
        self.control_names: list[str] = folder.manifest["controls"]
        self.positions = Positions.named(folder.manifest["positions"])
        self._counts: dict[tuple[str, str, int], EdgeCounts] = {}  # by source, view and run

    @property
    def problem_name(self) -> str:
        """Empty for populations that were made elsewhere."""
        return self.settings.get("problem", "").rpartition("#")[0]

    @property
    def has_problem(self) -> bool:
        """Whether the programs could be run, as they can in a study, or in an analysis that was given one."""
        return bool(self.problem_name or self.folder.manifest.get("about_problem") or self.testing["budget"])

    @property
    def error_note(self) -> str:
        """A sentence on how a fitness of several values gave the error, if it had several."""
        note = self.folder.manifest.get("error_note")
        return f"{note[0].upper()}{note[1:]}." if note else ""

    @property
    def commutative(self) -> str | None:
        """The option of that name, with which the blocks were found. None stands for the default."""
        [option] = self.folder.manifest.get("inputs", {}).get("options", {}).get("commutative", [None])
        return option

    @property
    def lead_view(self) -> View:
        """The view that is least misled by tree shape."""
        return next(self._views[view.name] for view in (LABELS, LOCAL, RAW, SHAPE) if view.name in self.views)

    @property
    def positional_views(self) -> list[str]:
        """The names of the views that can be drawn on the tree of positions."""
        return [name for name in self.views if self._views[name].is_positional]

    def view(self, name: str | None = None) -> View:
        """One of the study's views, by default its first."""
        name = name or self.views[0]
        check_choice("view", name, self.views)
        return self._views[name]

    @cached_property
    def _evidence(self) -> Evidence:
        return self.folder.read_record(evidence_file(self.folder.manifest["evidence"]))

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """For each relation, a verdict on whether it couples nodes, and the `cause` of a real one."""
        return _with_cause(self._evidence["verdicts"])

    @cached_property
    def couplings(self) -> pd.DataFrame:
        """The experiments behind the verdicts, by run, relation and depth."""
        return pd.DataFrame(self._evidence["couplings"])

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """Pieces of program and their effects on the error, best first."""
        return _with_cause(self._evidence["blocks"])

    @property
    def helpful_blocks(self) -> list[str]:
        """For samplers: every spelling that lowers errors, even if it is the language's or builds a constant."""
        return self._evidence.get("helpful_blocks", self.blocks.block[self.blocks.verdict == REAL].tolist())

    @cached_property
    def block_shares(self) -> pd.DataFrame:
        """The share of each generation's programs that hold each block."""
        return pd.DataFrame(self._evidence["block_shares"])

    @cached_property
    def groups(self) -> pd.DataFrame:
        """The symbols that interact wherever they stand, by group."""
        return pd.DataFrame(self._evidence["groups"])

    @property
    def testing(self) -> ExperimentSummary:
        """The `evaluations` that experiments took, their `budget`, and the programs that `failed`."""
        return self._evidence["testing"]

    @cached_property
    def independent(self) -> IndependentPrograms:
        """Selected `programs` that share no ancestor, and their `source`."""
        if record := self._evidence.get("searched"):
            sample = IndependentPrograms(recorded_population(record), SEARCHES)
            if sample.are_enough:
                return sample
        return IndependentPrograms(selected_at_start(self.archives()), FIRST_GENERATIONS)

    @cached_property
    def dependencies(self) -> pd.DataFrame:
        """The networks of the `independent` programs: their `edges` and `bits`, by `view` and `relation`."""
        return by_relation(self.dependency_edges, self.positions)

    @cached_property
    def dependency_edges(self) -> pd.DataFrame:
        """Each edge of those networks, with its `source`, `target`, `relation` and `bits`."""
        rng = generator(self.settings["seed"], 0, "dependencies")
        on_tree = positional_edges(self.independent, self.positions, self._method, rng)
        return pd.concat([self.local_edges, on_tree], ignore_index=True)

    @cached_property
    def local_edges(self) -> pd.DataFrame:
        """Those of them that are in the view `local`."""
        return local_edges(self.independent, self._method)

    @property
    def _method(self) -> Method:
        return Method(**{name: self.settings[name] for name in vars(Method())})

    @cached_property
    def generations(self) -> pd.DataFrame:
        return self.census(DATA)

    @cached_property
    def measures(self) -> pd.DataFrame:
        """By run and generation: the errors, the diversity, the sizes, the inactive code and the failures."""
        if "evidence" in self.folder.manifest and "measures" in self._evidence:
            table = pd.DataFrame(self._evidence["measures"]).reindex(columns=MEASURES)  # it may lack some
        else:
            table = measures_table(list(self.archives()))
        return table.assign(best_fitness=0 - table.best_error) if self.maximized else table

    @cached_property
    def maximized(self) -> bool:
        """Whether the errors are minus a fitness of which more is better. Words and figures show that fitness."""
        return all(self.population(run).maximized for run in range(self.runs))

    @cached_property
    def diagnosed(self) -> Diagnosis:
        """The findings behind `diagnosis`, with their words."""
        manifest = self.folder.manifest
        record = NOT_STORED if self.problem_name else NOT_OURS
        if "advice" in manifest:
            record = self.folder.read_record(advice_file(manifest["advice"]))
        options, functions = manifest.get("inputs", {}).get("options", {}), ""
        if self.missing_functions and "target" in options:
            own = (name for name, arity in self.finds[0].program.language.symbols if arity)
            functions = ",".join(options.get("functions", own))
        return Diagnosis(self.measured_runs, record, self.maximized, functions)

    @property
    def measured_runs(self) -> list[MeasuredRun]:
        return measured_runs(self.measures, self.finds, self.solution_record["reference"])

    @cached_property
    def solution_record(self) -> SolutionRecord:
        """The reference solution with its source and its errors, or the reason why there is none."""
        if name := self.folder.manifest.get("solution"):
            return self.folder.read_record(solution_file(name))
        return no_solution(NOT_SOUGHT if self.problem_name else NO_PROBLEM)

    @property
    def solution(self) -> Formula | None:
        """The reference solution: the user's own, or else the best that was found. None if none beats a constant."""
        reference = self.solution_record["reference"]
        if reference is None:
            return None
        return Formula.from_stored(reference["formula"])

    @property
    def missing_functions(self) -> list[str]:
        reference = self.solution_record["reference"]
        return reference["missing"] if reference else []

    @property
    def parts_record(self) -> PartsRecord:
        return self.solution_record.get("parts", NO_PARTS)

    @cached_property
    def parts(self) -> pd.DataFrame:
        """Each `part` of the solution, the whole last, with the runs that `made` and `kept` it and its `verdict`."""
        return pd.DataFrame(self.parts_record["parts"])

    @property
    def solution_tree(self) -> pd.DataFrame:
        """The figure's nodes in prefix order: each `symbol` and `arity`, with its row of `parts` if it has one."""
        nodes = pd.DataFrame(self.parts_record["tree"], columns=["symbol", "arity", "row"])
        return nodes.join(self.parts[["part", "made", "kept", "verdict"]], on="row").drop(columns="row")

    @cached_property
    def variables(self) -> pd.DataFrame:
        """Each variable's `importance` to the runs' best programs on held-out cases, and whether it is `real`."""
        return pd.DataFrame(self.solution_record["variables"])

    @property
    def diagnosis(self) -> pd.DataFrame:
        """What went wrong in the runs, the most important first, each with its evidence and one change to make."""
        return self.diagnosed.table

    @cached_property
    def repaired(self) -> float:
        """The share of the sampler's programs that broke the types and were repaired, as a mean over the runs."""
        records = (self.folder.read_record(statistics_file(DATA, run)) for run in range(self.runs))
        return float(np.mean([record.get("repaired", 0.0) for record in records]))

    @cached_property
    def networks(self) -> pd.DataFrame:
        parts = []
        for run, view in product(range(self.runs), self.views):
            rows = self._record(DATA, run, self._views[view])["networks"]
            parts.append(pd.DataFrame(rows, columns=NetworkRow._fields).assign(run=run, view=view))
        return _ordered(pd.concat(parts))

    @cached_property
    def edges(self) -> pd.DataFrame:
        return pd.concat(map(self.run_edges, range(self.runs)), ignore_index=True)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return tally_pairs(map(self._run_edges, range(self.runs)), self.networks)

    @cached_property
    def relations(self) -> pd.DataFrame:
        return pd.concat(self.batches("relations"), ignore_index=True)

    @cached_property
    def controls(self) -> pd.DataFrame:
        return pd.concat(self.batches("controls"), ignore_index=True)

    @cached_property
    def excess(self) -> pd.DataFrame:
        return excess(self.batches("relations"), self.batches("controls"))

    @cached_property
    def consensus(self) -> pd.DataFrame:
        return consensus(self.pairs, self.networks)

    @cached_property
    def profile(self) -> Profile:
        """What the runs have in common, for samplers."""
        if "evidence" in self.folder.manifest and "searched" not in self._evidence:
            # An earlier release learned it in another way, so the stored one stands.
            with suppress(InputError):
                return Profile.load(self.folder.path / PROFILE)
        controls = {name: Profile.mean(self.run_profiles(name)).bits for name in self.control_names}
        measured = Profile.mean(self.run_profiles(), runs=self.runs, control_bits=controls)
        training = TrainingData(given=self.runs)
        # A folder of format 1 keeps its profile of format 1.
        if "evidence" in self.folder.manifest or self.folder.temporary:
            training.add_study(self.finds, self.verdicts, self.helpful_blocks)
        if training.is_empty:
            return measured if self._method.max_parents else replace(measured, context=())
        training.add_network(self.independent, self.local_edges)
        return training.profile(measured, max_parents=self._method.max_parents)

    @cached_property
    def finds(self) -> list[BestProgram]:
        """Each run's best program, without its dead code if the problem was at hand."""
        return list(map(BestProgram.from_record, self._evidence["finds"]))

    @cached_property
    def recurrence(self) -> pd.DataFrame:
        parts = {
            source: recurrence([record["pairings"] for record in self._profile_records(source)])
            for source in (DATA, *self.control_names)
        }
        return pd.concat(parts, names=["source"]).reset_index("source").reset_index(drop=True)

    def batches(self, name: str) -> Iterable[pd.DataFrame]:
        """One of TABLES, the long ones a few runs at a time, so that a report never holds them whole."""
        batches = [range(self.runs)[start : start + _BATCH] for start in range(0, self.runs, _BATCH)]
        if name == "edges":
            return map(self.run_edges, range(self.runs))
        if name == "relations":
            return (self._relations(DATA, runs) for runs in batches)
        if name == "controls" and self.control_names:
            pairs = product(self.control_names, batches)
            return (
                self._relations(control, runs).assign(control=control)[_CONTROLS] for control, runs in pairs
            )
        if name == "controls":
            return [self._relations(DATA, [0]).head(0).assign(control="")[_CONTROLS]]
        return [getattr(self, name)]

    def view_relations(self, source: str, view: str, runs: Sequence[int]) -> pd.DataFrame:
        """Some runs' rows of `relations` in one view of the data or a control."""
        possible = self._views[view].possible(self.positions)
        counts = [self.edge_counts(source, view, run) for run in runs]
        generations, numbers, bits, _ = map(np.concatenate, zip(*counts, strict=True))
        owners = np.repeat(runs, [len(one.generations) for one in counts])
        table = {
            "run": np.repeat(owners, len(possible)),
            "generation": np.repeat(generations, len(possible)),
            "view": view,
            "relation": np.tile(np.array(list(possible), object), len(generations)),
            "count": numbers.ravel().astype(int),
            "possible": np.tile(np.array(list(possible.values()), int), len(generations)),
            "bits": bits.ravel(),
        }
        return pd.DataFrame(table).astype({"view": str, "relation": str})

    def run_edges(self, run: int) -> pd.DataFrame:
        """One run's rows of `edges`. The whole table is large, so a report never builds it."""
        return with_confidence(self._run_edges(run), self.pairs)

    def _run_edges(self, run: int) -> pd.DataFrame:
        views = (self._views[name] for name in self.views)
        return _ordered(pd.concat(self._edges(run, view, self._record(DATA, run, view)) for view in views))

    def network_edges(self, run: int, generation: int, view: View) -> pd.DataFrame:
        """The edges of one network, each in the direction that was learned."""
        edges = self._edges(run, view, self._record(DATA, run, view), as_learned=True)
        return edges[edges.generation == generation]

    def run_profiles(self, source: str = DATA) -> list[Profile]:
        """Each run's own profile, in the data or in a control."""
        return [Profile.from_fields(record["profile"]) for record in self._profile_records(source)]

    def population(self, run: int = 0, generation: int | None = None) -> Population:
        """A stored generation, by default the run's last."""
        generation = self.checked_generation(run, generation)
        return self.archive(run)[generation]

    def census(self, source: str) -> pd.DataFrame:
        """The table `generations` of the data, or of a control that was evolved."""
        rows = [
            {"run": run, **row}
            for run in range(self.runs)
            for row in self.folder.read_record(statistics_file(source, run))["generations"]
        ]
        return pd.DataFrame(rows)

    def edge_counts(self, source: str, view: str, run: int) -> EdgeCounts:
        """One run's edges by relation and by end, in one view of the data or of a control."""
        if (source, view, run) not in self._counts:
            seen = self._views[view]
            record = self._record(source, run, seen)
            self._counts[source, view, run] = count_edges(
                self._edges(run, seen, record),
                generations=[NetworkRow(*row).generation for row in record["networks"]],
                relations=list(seen.possible(self.positions)),
                columns=seen.columns(self.positions),
            )
        return self._counts[source, view, run]

    def _record(self, source: str, run: int, view: View) -> ViewRecord:
        return self.folder.read_record(view.file(source, run, self.positions))

    def _profile_records(self, source: str) -> Iterator[dict[str, Any]]:
        return (self.folder.read_record(profile_file(source, run)) for run in range(self.runs))

    def _edges(self, run: int, view: View, record: ViewRecord, as_learned: bool = False) -> pd.DataFrame:
        cells = np.array(record["edges"]).reshape(-1, len(EdgeRow._fields))
        stored = dict(zip(EdgeRow._fields, cells.T, strict=True))
        sources = stored["source"].astype(int)
        targets = stored["target"].astype(int)
        if not as_learned and view.lists_in_tree_order(self.settings["score"]):
            sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
        names = np.array(view.columns(self.positions), object)
        table = pd.DataFrame(
            {
                "run": run,
                "generation": stored["generation"].astype(int),
                "view": view.name,
                "source": names[sources],
                "target": names[targets],
                "relation": view.relations(self.positions, sources, targets),
                "bits": stored["bits"],
                "bootstrap": stored["bootstrap"],
            }
        )
        return table.astype(dict.fromkeys(["view", "source", "target", "relation"], str))

    def _relations(self, source: str, runs: Sequence[int]) -> pd.DataFrame:
        return _ordered(pd.concat(self.view_relations(source, view, runs) for view in self.views))

    def checked_generation(self, run: int, generation: int | None) -> int:
        self.check_run(run)
        held = self.generations.generation[self.generations.run == run].tolist()
        if generation is not None and generation not in held:
            raise InputError(
                f"run {run} has no generation {generation}; it has {len(held)}, up to {held[-1]}"
            )
        return held[-1] if generation is None else generation


def _ordered(table: pd.DataFrame) -> pd.DataFrame:
    table = table.sort_values(["run", "generation"], kind="stable", ignore_index=True)
    return table[[*_KEY, *table.columns.drop(_KEY)]]
