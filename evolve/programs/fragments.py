"""Fragments of trees, such as `(% 1.0 (+ 1.0 _))`, and where they occur."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from evolve.errors import InputError
from evolve.programs.index import TreeIndex
from evolve.programs.language import CONSTANT, Symbol
from evolve.programs.parsing import parse
from evolve.programs.printing import Nodes, fold, lisp

HOLE = "_"


class Fragment(NamedTuple):
    """A piece of a program: a symbol with its arguments. An argument of None is a hole, which any subtree fills."""

    symbol: Symbol
    arguments: tuple["Fragment | None", ...] = ()

    @staticmethod
    def of(nodes: Nodes) -> "Fragment | None":
        """From names and arities in prefix order. A terminal named HOLE makes a hole."""

        def joined(name: str, arguments: list[Fragment | None]) -> Fragment | None:
            symbol = Symbol(name, len(arguments))
            return None if symbol == (HOLE, 0) else Fragment(symbol, tuple(arguments))

        return fold(nodes, joined)

    @staticmethod
    def parse(text: str) -> "Fragment | None":
        """From what `str` gives, unless a user's name, such as `f(x`, makes that unreadable."""
        stand_in = "any_constant"  # the parser would give the constant's own name a value
        try:
            nodes = parse([text.replace(CONSTANT.name, stand_in)]).nodes(0)
        except InputError:
            return None
        return Fragment.of(CONSTANT if name == stand_in else (name, arity) for name, arity in nodes)

    def __str__(self) -> str:
        return lisp(self.nodes())

    def nodes(self) -> Iterator[Symbol]:
        """The symbols in prefix order, with a terminal named HOLE for each hole."""
        yield self.symbol
        for argument in self.arguments:
            yield from argument.nodes() if argument else [Symbol(HOLE, 0)]

    @property
    def size(self) -> int:
        """Nodes, not counting holes."""
        return 1 + sum(argument.size for argument in self.arguments if argument)

    @property
    def holes(self) -> int:
        return sum(argument.holes if argument else 1 for argument in self.arguments)

    def cuts(self) -> np.ndarray:
        """[edge, node]: whether each node, in prefix order, lies below each edge."""
        sizes = np.array(list(self._subtree_sizes()))
        nodes = np.arange(len(sizes))
        return ((nodes >= nodes[:, None]) & (nodes < (nodes + sizes)[:, None]))[1:]

    def filled(self, slot: int, argument: "Fragment", commutes: bool) -> "Fragment":
        """With one more argument. A commutative symbol has its arguments in order, and its holes last."""
        if commutes:
            given = sorted([*filter(None, self.arguments), argument], key=lambda part: (part.size, str(part)))
            return Fragment(self.symbol, (*given, *[None] * (self.symbol.arity - len(given))))
        return Fragment(self.symbol, (*self.arguments[:slot], argument, *self.arguments[slot + 1 :]))

    def _subtree_sizes(self) -> Iterator[int]:
        yield self.size
        for argument in filter(None, self.arguments):
            yield from argument._subtree_sizes()


class Matcher:
    """Finds the copies of fragments in a population."""

    def __init__(self, index: TreeIndex, commutative: Collection[str]) -> None:
        """`commutative` names the functions whose arguments match in any order."""
        self.index, self.programs = index, index.programs
        symbols = self.programs.language.symbols
        self.commutes = np.array([symbol.name in commutative for symbol in symbols])
        self._codes = {symbol: code for code, symbol in enumerate(symbols)}

    def copies(self, fragment: Fragment) -> np.ndarray:
        """[copy, node]: the nodes of each copy, in the fragment's own prefix order."""
        roots = np.flatnonzero(self.programs.symbols == self._codes.get(fragment.symbol, -1))
        return self._matches(fragment, roots)[1]

    def carriers(self, fragment: Fragment) -> np.ndarray:
        """Whether each program has a copy."""
        owners = self.index.program[self.copies(fragment)[:, 0]]
        return np.bincount(owners, minlength=len(self.programs)) > 0

    def _matches(self, fragment: Fragment, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the `roots` where a copy starts, and the copies' nodes."""
        code = self._codes.get(fragment.symbol, -1)
        found = np.flatnonzero(self.programs.symbols[roots] == code)
        nodes = roots[found, None]
        taken = np.empty((len(found), 0), int)  # the slots that a partial match has used
        for own_slot, argument in enumerate(fragment.arguments):
            if argument is None:
                continue
            choices = np.arange(fragment.symbol.arity) if self.commutes[code] else np.array([own_slot])
            partial, choice = np.nonzero((taken[:, :, None] != choices).all(axis=1))
            matched, below = self._matches(argument, self.index.child(nodes[partial, 0], choices[choice]))
            partial, slots = partial[matched], choices[choice[matched]]
            found = found[partial]
            nodes = np.hstack([nodes[partial], below])
            taken = np.column_stack([taken[partial], slots])
        first = np.diff(found, prepend=-1) > 0  # one copy for each root, however many orders match
        return found[first], nodes[first]
