"""A study's programs with their parents, and what those show, as tables and sentences."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evolve import InputError
from evolve.errors import check_count, warn
from evolve.programs.population import INITIAL, NO_PARENT
from popstat.evidence import ancestry
from popstat.evidence.ancestry import Parentage, with_parentage
from popstat.evidence.origins import origins
from popstat.results.passages import IMPORTANT, USEFUL, Passage, cut, in_python, next_step
from popstat.store import Folder
from popstat.store.archive import Archive
from popstat.store.layout import DATA, archive_file
from popstat.words import OPERATOR_WORDS, counted

if TYPE_CHECKING:
    import networkx as nx

ANCESTRY_TABLES = ("operators", "lineages")  # written only for a study that has parents
_NAME_WIDTH = 60  # characters
_TO_RECORD = (
    "In DEAP, use `popstat.Recorder(stats, toolbox=toolbox)`. In a log of every generation, add the columns id "
    "and parent."
)
_RECORDING = (
    "The algorithms gp, deap, gp-elite, patterns and prior record parents, from their second generation on."
)
NO_PARENTS = f"These runs have no recorded parents. {_TO_RECORD} {_RECORDING}"
SURVIVORS = (
    "Only the children that survived selection were seen, as under (mu + lambda), so the operators look better "
    "than they are."
)


class AncestryTables:
    """The tables of a study that follow programs to their parents."""

    folder: Folder
    runs: int

    @property
    def run_names(self) -> dict[int, str]:
        """Your own names for the runs of a log, by their numbers here. It is empty if they kept their numbers."""
        return {run: name for run, name in enumerate(self.folder.manifest.get("run_names", ())) if name}

    def check_run(self, run: int) -> None:
        """Raise `InputError` unless a run has this number."""
        try:
            check_count("run", run, 0, self.runs - 1)
        except InputError as error:
            advice = "; `run_names` says which of your runs has which number" if self.run_names else ""
            raise InputError(f"{error}{advice}") from None

    def run_in_words(self, run: int) -> str:
        """Its number, with your own name for it."""
        name = self.run_names.get(run)
        return f"run {run}, which you call {cut(name, _NAME_WIDTH)!r}" if name else f"run {run}"

    @cached_property
    def programs(self) -> pd.DataFrame:
        """Every stored program. Its `parent` and `donor` are indices into the generation before."""
        parts = []
        for run, stored in enumerate(self.archives()):
            for generation, programs in stored.items():
                parents, donors, operators = Parentage.of(programs)
                texts = {programs.hashes[k]: programs.text(k) for k in programs.first_copies}
                columns = {
                    "run": run,
                    "generation": generation,
                    "index": np.arange(len(programs)),
                    "program": list(map(texts.get, programs.hashes)),
                    "size": programs.sizes,
                    "height": programs.heights,
                    "error": programs.errors,
                    "parent": parents,
                    "donor": donors,
                    "operator": operators,
                }
                parts.append(pd.DataFrame(columns))
        table = pd.concat(parts, ignore_index=True).astype({"parent": "Int64", "donor": "Int64"})
        blanks = {"parent": NO_PARENT, "donor": NO_PARENT, "operator": ""}
        return table.assign(
            **{name: table[name].mask(table[name] == blank) for name, blank in blanks.items()}
        )

    @cached_property
    def has_parents(self) -> bool:
        """Whether some program's parent is known. Without any, `operators` and `lineages` are empty."""
        return any(map(self._has_parents, self.archives()))

    @cached_property
    def operators(self) -> pd.DataFrame:
        """The shares of each operator's children that beat, match or trail their parent, and of the `gains`."""
        if not self.has_parents:
            warn(NO_PARENTS, stacklevel=3)
            return pd.DataFrame(columns=ancestry.OPERATOR_COLUMNS)
        runs = ((ancestry.children(run), ancestry.gains(run)) for run in self.archives())
        return ancestry.operator_table(*map(list, zip(*runs, strict=True)))

    @cached_property
    def lineages(self) -> pd.DataFrame:
        """By run, the `founders` that its last generation descends from, and since when it has had `one_ancestor`."""
        if not self.has_parents:
            warn(NO_PARENTS, stacklevel=3)
        counts = map(ancestry.founders, self.archives()) if self.has_parents else ()
        rows = [(run, own.iloc[-1], ancestry.one_ancestor(own)) for run, own in enumerate(counts)]
        return pd.DataFrame(rows, columns=["run", "founders", "one_ancestor"]).astype("Int64")

    def ancestry(self, run: int = 0) -> "nx.DiGraph":
        """The last generation's best program and its ancestors, copies included, as a networkx graph.

        A node is (generation, index), and has its `program`, `size`, `error` and `operator`. An edge leads from
        an ancestor to its child, and its `role` is `parent` or `donor`.
        """
        import networkx as nx

        graph = nx.DiGraph()
        for generation, indices, programs, parentage in ancestry.ancestors(self._with_parents(run)):
            parents, donors, operators = parentage
            for row, index in enumerate(indices.tolist()):
                graph.add_node(
                    (generation, index),
                    program=programs.text(row),
                    size=int(programs.sizes[row]),
                    error=float(programs.errors[row]),
                    operator=str(operators[row]),
                )
                for role, source in (("donor", donors[row]), ("parent", parents[row])):
                    if source != NO_PARENT:
                        graph.add_edge((generation - 1, int(source)), (generation, index), role=role)
        return graph

    def origins(self, run: int = 0) -> pd.DataFrame:
        """The main parts of that best program, each with the ancestor in which it first arose."""
        return origins(self._with_parents(run))

    def ancestor_errors(self, run: int = 0) -> pd.DataFrame:
        """By generation, the number of that program's `ancestors`, and the error of the `best` of them."""
        rows = [
            (generation, len(programs), programs.best(1).errors[0])
            for generation, _, programs, _ in ancestry.ancestors(self._with_parents(run))
        ]
        return pd.DataFrame(rows[::-1], columns=["generation", "ancestors", "best"])

    @cached_property
    def traced_run(self) -> int | None:
        """The run whose ancestry a report draws: of those with errors and parents, the one that ends best."""
        ends = {}
        for run, stored in enumerate(self.archives() if self.has_parents else ()):
            best = next(ancestry.ancestors(stored))
            if best.parentage.parents[0] != NO_PARENT and np.isfinite(best.programs.errors[0]):
                ends[run] = best.programs.errors[0]
        return min(ends, key=ends.__getitem__, default=None)

    def archives(self) -> Iterator[Archive]:
        """Each run's `archive`, read in turn."""
        return map(self.archive, range(self.runs))

    def archive(self, run: int) -> Archive:
        """One run's stored populations, by generation."""
        return Archive(self.folder.read(archive_file(DATA, run)))

    def _with_parents(self, run: int) -> Archive:
        self.check_run(run)
        if not self._has_parents(stored := self.archive(run)):
            raise InputError(NO_PARENTS)
        return stored

    @staticmethod
    def _has_parents(run: Archive) -> bool:
        return any((parentage.parents != NO_PARENT).any() for _, _, parentage in with_parentage(run))


def ancestry_passages(study: AncestryTables) -> list[Passage]:
    if not study.has_parents:
        is_ours = "algorithm" in study.folder.manifest["settings"]
        return [
            Passage("That is unknown, since no program's parents were recorded."),
            next_step(f"Use an algorithm that records them. {_RECORDING}" if is_ours else _TO_RECORD),
        ]
    run = study.traced_run
    return [
        Passage(
            "That is unknown, since it has no recorded parent or error."
            if run is None
            else _origin(study, run)
        ),
        Passage(_gains(study.operators), IMPORTANT),
        Passage(_founders(study), USEFUL),
        next_step(
            f"In Python, `{in_python(study.folder)}.programs` lists every program with its parents."
            if run is None
            else f"In Python, `{in_python(study.folder)}.ancestry({run})` gives the best program's family tree."
        ),
    ]


def _origin(study: AncestryTables, run: int) -> str:
    subject = "The best program of the last generation" + f" ({study.run_in_words(run)})" * (study.runs > 1)
    if (parts := study.origins(run)).empty:
        return f"{subject} is empty."
    whole = parts.iloc[-1]
    if whole.operator == INITIAL:
        return f"{subject} was drawn at random, in generation {whole.generation}."
    if whole.operator == ancestry.UNKNOWN:
        return f"{subject} goes back to generation {whole.generation}. What made it was not recorded."
    operator = OPERATOR_WORDS.get(whole.operator, whole.operator)
    return f"{subject} was made by {operator} in generation {whole.generation}."


def _gains(table: pd.DataFrame) -> str:
    named, sentences = table[table.operator != ancestry.UNKNOWN].dropna(subset=["gains", "better"]), []
    if named.gains.max() > 0:
        top = named.loc[named.gains.idxmax()]
        name = OPERATOR_WORDS.get(top.operator, "").capitalize() or f"The operator {top.operator}"
        sentences.append(
            f"{name} made {top.children / table.children.sum():.0%} of the children, and "
            f"{top.gains:.0%} of the progress among the best programs' ancestors. "
            f"Of its children, {top.better:.0%} were better than their parent and {top.worse:.0%} were worse."
        )
    return " ".join([*sentences, SURVIVORS] if table.survivors_only.any() else sentences)


def _founders(study: AncestryTables) -> str:
    lineages = study.lineages.dropna(subset="founders")
    settled = lineages.one_ancestor.dropna()
    typically = "typically " if len(settled) > 1 else ""
    if len(settled):
        where = f"In {len(settled)} of {study.runs} runs, all" if study.runs > 1 else "All"
        since = settled.quantile(0.5, interpolation="lower")
        return f"{where} programs came to have one ancestor, {typically}by generation {since}."
    if len(lineages) < study.runs:  # one may have taken over in a run whose lines are unknown
        return ""
    fewest = counted(int(lineages.founders.min()), "first-generation program")
    return f"No single ancestor took over: a last generation descends from at least {fewest}."


def brief_operators(study: AncestryTables) -> pd.DataFrame:
    """The table `operators` as a page shows it."""
    if not study.has_parents:
        return pd.DataFrame()
    table = study.operators
    shares = table[[*ancestry.OUTCOMES, "gains"]].dropna(axis="columns", how="all")
    names = table[["operator"]].replace(OPERATOR_WORDS)
    return names.assign(
        children=table.children.map("{:,}".format), **shares.map("{:.1%}".format, na_action="ignore")
    )
