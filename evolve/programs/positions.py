"""Positions in the prototype tree."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evolve.kernel import kernel
from evolve.programs.population import Population
from evolve.programs.relatives import Route, relation

ABSENT = -1  # a program has no node at this position


def position_name(route: Route) -> str:
    return ".".join(["r", *map(str, route)])


def route_to(name: str) -> Route:
    return tuple(map(int, name.split(".")[1:]))


@dataclass(frozen=True)
class Positions:
    """A prototype tree: any set of positions that holds each one's parent and left siblings."""

    routes: tuple[Route, ...]  # in depth-first order

    @classmethod
    def named(cls, names: Iterable[str]) -> "Positions":
        return cls(tuple(sorted(map(route_to, names))))

    @classmethod
    def most_occupied(cls, counts: Counter[Route], cap: int) -> "Positions":
        ranked = sorted(counts, key=lambda route: (-counts[route], len(route), route))
        return cls(tuple(sorted(ranked[:cap])))

    def __len__(self) -> int:
        return len(self.routes)

    @cached_property
    def names(self) -> list[str]:
        return [position_name(route) for route in self.routes]

    @cached_property
    def relations(self) -> np.ndarray:
        """The relation of every pair, by index. The diagonal is blank."""
        return np.array(
            [[relation(a, b) if a != b else "" for b in self.routes] for a in self.routes], object
        )

    @cached_property
    def _trie(self) -> np.ndarray:
        index = {route: row for row, route in enumerate(self.routes)}
        rows = [
            (
                index.get((*route, 0), ABSENT),
                index.get((*route[:-1], route[-1] + 1), ABSENT) if route else ABSENT,
            )
            for route in self.routes
        ]
        return np.array([*rows, (ABSENT, ABSENT)], np.int32)

    def flatten(self, population: Population) -> np.ndarray:
        """The symbol of each program (a column) at each position (a row), or ABSENT."""
        table = np.full((len(self) + 1, len(population)), ABSENT, np.int16)
        programs = np.repeat(np.arange(len(population)), population.sizes)
        table[_locate(population, self._trie, grow=False), programs] = population.symbols
        return table[:-1]  # the last row took the nodes that lie outside the prototype


def occupancy(population: Population, cap: int) -> Counter[Route]:
    """How many programs have a node at each of the `cap` most occupied positions."""
    trie = np.full((len(population.symbols) + 1, 2), ABSENT, np.int32)
    counts = np.bincount(_locate(population, trie, grow=True))
    routes: dict[int, Route] = {0: ()}
    # A position's row is made after those of its parent and left sibling, and is no fuller than they are.
    kept = np.argsort(-counts, kind="stable")[:cap].tolist()
    for row in kept:
        route = routes[row]
        routes[trie[row, _FIRST_CHILD]] = (*route, 0)
        if route:
            routes[trie[row, _NEXT_SIBLING]] = (*route[:-1], route[-1] + 1)
    return Counter({routes[row]: int(counts[row]) for row in kept})


_FIRST_CHILD, _NEXT_SIBLING = 0, 1  # a trie's columns. Row 0 is the root; the last, ABSENT, leads nowhere.


def _locate(population: Population, trie: np.ndarray, grow: bool) -> np.ndarray:
    return _walk(population.symbols, population.offsets, population.language.arities, trie, grow)


@kernel
def _walk(
    symbols: np.ndarray, offsets: np.ndarray, arities: np.ndarray, trie: np.ndarray, grow: bool
) -> np.ndarray:
    """The trie row of each node. With `grow`, an empty trie gains a row for each position met."""
    rows = np.empty(len(symbols), np.int32)
    pending = np.empty(len(symbols) + 1, np.int32)
    n_rows = 1
    for program in range(len(offsets) - 1):
        pending[0], top = 0, 1
        for node in range(offsets[program], offsets[program + 1]):
            top -= 1
            row = rows[node] = pending[top]
            arity, link = arities[symbols[node]], _FIRST_CHILD
            for slot in range(arity):
                if grow and trie[row, link] == ABSENT:
                    trie[row, link] = n_rows
                    n_rows += 1
                row, link = trie[row, link], _NEXT_SIBLING
                pending[top + arity - 1 - slot] = row
            top += arity
    return rows
