"""The memory that one run of a study needs. benchmarks/limits.py tries runs that it only just admits."""

from typing import NamedTuple

from evolve.errors import counted
from evolve.memory import check_memory
from popstat.options import Method
from popstat.store.records import RunStatistics
from popstat.views.view import VIEWS

USUAL_SIZE = 25  # nodes in a program, until a run shows better

# In bytes.
_NODE = 200  # of the largest generation: the view `local` has a row for each, and a profile holds several
_CELL = 8  # programs times positions
_STORED_NODE = 4  # of any generation, packed, and again on its way between processes
_EDGE = 170  # as records and as tables


class RunMemory(NamedTuple):
    """Estimates the memory of one run's populations and networks."""

    positions: int
    edges: int  # that a generation's networks have room for

    @classmethod
    def of(cls, method: Method, views: list[str]) -> "RunMemory":
        positional = sum(VIEWS[view].is_positional for view in views)
        return cls(method.max_positions, positional * method.max_positions * min(method.max_parents, 4))

    def in_bytes(self, generations: int, programs: int, nodes: float) -> float:
        """The `programs` and `nodes` are those of the largest generation."""
        for_the_largest = _NODE * nodes + _CELL * programs * self.positions
        return for_the_largest + generations * (_STORED_NODE * nodes + _EDGE * self.edges)

    def for_stored(self, statistics: RunStatistics) -> float:
        rows = statistics["generations"]
        return max(
            self.in_bytes(len(rows), row["programs"], row["programs"] * row["mean_size"]) for row in rows
        )

    def check(self, generations: int, programs: int, nodes: int) -> None:
        run = f"a run of {counted(generations, 'generation')} of {counted(programs, 'program')} ({nodes:,} nodes)"
        check_memory(run, self.in_bytes(generations, programs, nodes))
