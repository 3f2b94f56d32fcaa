"""A population as a table, in four ways."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evolve import Language, Population
from evolve.counts import Counts, check_cells
from evolve.errors import check_choice
from evolve.programs.context import contexts
from evolve.programs.positions import ABSENT, Positions
from evolve.programs.relatives import CONTEXT, NODE_RELATIVES, SLOT, closeness
from popstat.networks.centred import centred
from popstat.networks.families import FamilyScores
from popstat.networks.scores import families
from popstat.options import Method
from popstat.store.layout import DATA, analysis_file

NODE = "node"  # the column of a node's own symbol, in the view `local`


@dataclass(frozen=True)
class ViewTable:
    """One population in one view."""

    programs: Population  # those that the rows come from
    columns: list[str]
    cells: np.ndarray  # [column, row]: a symbol's index (its arity in `shape`; a slot or depth), or ABSENT

    @property
    def arities(self) -> np.ndarray:
        """Of the language's symbols, then ABSENT, so that cells can index it."""
        return np.append(self.programs.language.arities, ABSENT).astype(np.int16)

    @property
    def strata(self) -> np.ndarray:
        """Likewise, what a symbol is judged within: its arity and, in a typed language, its types."""
        return np.append(self.programs.language.strata, ABSENT).astype(np.int16)


class View(ABC):
    """A way to ask what depends on what. Unless it says otherwise, a row is a program and a column a position."""

    name: str
    is_positional = True
    is_directed = True
    is_conditional = False  # it counts each distinct program once, and asks about a symbol given its stratum

    @abstractmethod
    def families(self, table: ViewTable, method: Method) -> FamilyScores:
        """The scores that a search for a network needs."""

    def lists_in_tree_order(self, score: str | None) -> bool:
        """Whether tables hide the direction that was learned, because the score gives it no meaning."""
        return self.is_positional and (not self.is_directed or score == "k2")

    def differs_in(self, control: str) -> bool:
        """Whether a control can change this view's table."""
        return True

    def columns(self, positions: Positions) -> list[str]:
        return positions.names

    def relations(self, positions: Positions, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The name of each edge's relation."""
        return positions.relations[sources, targets]

    def possible(self, positions: Positions) -> dict[str, int]:
        """How many edges each relation could have, with the nearest relation first."""
        pairs = Counter(positions.relations[np.triu_indices(len(positions), 1)].tolist())
        return {name: pairs[name] for name in sorted(pairs, key=closeness)}

    def counted(self, population: Population) -> Population:
        """The programs that the rows come from.

        No view sees a constant's value, so programs that differ only in that are copies. If they were not, the
        small trees that have a constant would all be counted, and the others once, which passes for a dependency.
        """
        if not self.is_conditional:
            return population
        return population.take(replace(population, constants=np.zeros(len(population.symbols))).first_copies)

    def tabulate(self, population: Population, positions: Positions) -> ViewTable:
        programs = self.counted(population)
        check_cells(len(positions), len(programs))
        return ViewTable(programs, positions.names, positions.flatten(programs))

    def row_programs(self, table: ViewTable) -> np.ndarray:
        """The program that each row comes from."""
        return np.arange(len(table.programs))

    def coverage(self, table: ViewTable) -> float:
        """The share of the programs' nodes that the table holds."""
        return np.count_nonzero(table.cells != ABSENT) / max(len(table.programs.symbols), 1)

    def number_in(self, column: str) -> str | None:
        """What a column's cells count, if they are not symbols."""
        return None

    def state_names(self, states: list[int], language: Language, column: str = "") -> list[str]:
        """Cells in words. A name that has several arities gets its own after a slash."""
        if number := self.number_in(column):
            return ["absent" if state == ABSENT else f"{number} {state}" for state in states]
        uses = Counter(["absent", *(name for name, _ in language.symbols)])
        names = [name if uses[name] == 1 else f"{name}/{arity}" for name, arity in language.symbols]
        return ["absent" if state == ABSENT else names[state] for state in states]

    def file(self, source: str, run: int, positions: Positions) -> str:
        """Where a study keeps one run's networks. A control that cannot differ shares the data's."""
        source = source if self.differs_in(source) else DATA
        return analysis_file(self.name, source, run, positions if self.is_positional else None)


class Raw(View):
    """The paper's table, in which absence is one more symbol."""

    name = "raw"
    default_score = "bdeu"

    def families(self, table: ViewTable, method: Method) -> FamilyScores:
        return families(Counts(table.cells), method.score or self.default_score, method.ess)


class Shape(Raw):
    """Each symbol reduced to its arity."""

    name = "shape"
    default_score = "bic"  # shapes are full of certainties, on which BDeu rewards a parent that tells nothing

    def differs_in(self, control: str) -> bool:
        return control != "shuffle"  # which keeps every shape

    def tabulate(self, population: Population, positions: Positions) -> ViewTable:
        table = super().tabulate(population, positions)
        return ViewTable(table.programs, table.columns, table.arities[table.cells])

    def number_in(self, column: str) -> str:
        return "arity"


class Labels(View):
    """Which symbol stands at a position, given its arity and types."""

    name = "labels"
    is_directed = False
    is_conditional = True

    def families(self, table: ViewTable, method: Method) -> FamilyScores:
        may_have_parents = np.ones(len(table.columns), bool)
        return centred(table.cells, table.strata[table.cells], may_have_parents, method.ess)


class Local(View):
    """A row is any node, and the columns are its symbol and its context."""

    name = "local"
    is_positional = False
    is_conditional = True

    def __init__(self, context: Sequence[str] = CONTEXT) -> None:
        self.context = tuple(context)

    def families(self, table: ViewTable, method: Method, beyond_arity: bool = False) -> FamilyScores:
        """With `beyond_arity`, a relative may be a parent only if its symbol tells more than its arity does."""
        # An edge between two relatives would repeat one that ends at some other node.
        may_have_parents = np.arange(len(table.columns)) == 0
        shapes = np.zeros_like(table.cells)
        shapes[0] = table.strata[table.cells[0]]
        # A relative's shape is only absent, terminal or function, so `sin` against `+` above does count.
        is_relative = np.isin(table.columns, NODE_RELATIVES)
        of_relatives = table.strata if beyond_arity else table.arities.clip(max=1)
        shapes[is_relative] = of_relatives[table.cells[is_relative]]
        return centred(table.cells, shapes, may_have_parents, method.ess)

    def columns(self, positions: Positions | None = None) -> list[str]:
        return [NODE, *self.context]

    def relations(self, positions: Positions, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.array(self.columns(), object)[sources]

    def possible(self, positions: Positions) -> dict[str, int]:
        return dict.fromkeys(self.context, 1)

    def tabulate(self, population: Population, positions: Positions | None = None) -> ViewTable:
        programs, columns = self.counted(population), self.columns()
        check_cells(len(columns), len(programs.symbols))
        cells = np.empty((len(columns), len(programs.symbols)), np.int16)
        cells[0] = programs.symbols
        cells[1:] = contexts(programs).T[[CONTEXT.index(name) for name in self.context]]
        return ViewTable(programs, columns, cells)

    def row_programs(self, table: ViewTable) -> np.ndarray:
        return super().row_programs(table).repeat(table.programs.sizes)

    def coverage(self, table: ViewTable) -> float:
        return 1

    def number_in(self, column: str) -> str | None:
        return column if column in CONTEXT[SLOT:] else None


RAW, SHAPE, LABELS, LOCAL = Raw(), Shape(), Labels(), Local()
VIEWS: dict[str, View] = {view.name: view for view in (RAW, SHAPE, LABELS, LOCAL)}


def find_view(name: str) -> View:
    check_choice("view", name, VIEWS)
    return VIEWS[name]
