"""DEAP's primitive sets as a problem's language, and that language's programs as DEAP's trees."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise
from numbers import Integral
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
from deap import gp

from evolve import CONSTANT, InputError, Language, Population, Symbol
from evolve.programs.chance import new_stream
from evolve.programs.growing import ramped
from evolve.programs.language import ConstantRange
from evolve.programs.types import ANY
from popstat.sources.deap_sets import language_of
from popstat.sources.deap_types import deap_types, type_name
from popstat.sources.tree_types import language_of_trees
from popstat.sources.trees import deap_meaning

DRAWS = 200  # from each ephemeral constant, to learn its values
DRAWS_PER_TEXT, MOST_DRAWS = 20, 4000  # each text is a symbol, so none may be missed
TRIED_TREES = 40
TRIED_SIZE = 1000
ROUNDED = 10**9  # the doubt about a constant that had to be rounded, which outweighs all others

_Choice = tuple[int, Any]  # how doubtful a node is as the meaning of a symbol, and the node


class _Numbers(NamedTuple):
    """The numbers of one Python type that an ephemeral constant gives."""

    ret: type  # as DEAP's nodes call it
    number: type  # such as int or float
    drawn: frozenset[float]

    def holds(self, value: float) -> bool:
        """Whether a number of this type can have exactly that value."""
        try:
            return bool(self.number(value) == value)
        except (OverflowError, ValueError):
            return False


class _TypedSubtree(NamedTuple):
    """One way to put DEAP's nodes to a program's symbols."""

    doubt: int  # summed over its constants
    nodes: list[Any]


class SetNodes:
    """The nodes of one primitive set, by the symbols that a Recorder gives them.

    Making one draws from the set's ephemeral constants.
    """

    def __init__(self, pset: gp.PrimitiveSetTyped) -> None:
        self._root_type = pset.ret
        self._nodes, self.fixed_numbers = _meanings(pset)
        self.ephemerals: list[_Numbers] = self._nodes.get(CONSTANT, [])
        for symbol in self.fixed_numbers:  # an ephemeral constant of another type may have the same value
            self._nodes[symbol] += [one for one in self.ephemerals if one.holds(float(symbol.name))]

    def admit(self, numbers: Sequence[Symbol]) -> None:
        """Take those fixed numbers of other sets that this one's ephemeral constants may also give."""
        for symbol in numbers:
            value = float(symbol.name)
            giving = [one for one in self.ephemerals if min(one.drawn) <= value <= max(one.drawn)]
            if giving := [one for one in giving if one.holds(value)]:
                self._nodes.setdefault(symbol, giving)

    @cached_property
    def language(self) -> Language:
        nodes = [(symbol, node) for symbol, own in self._nodes.items() for node in own]
        types = deap_types(nodes, [self._root_type])
        ranges = [
            ConstantRange(
                type_name(one.ret) if types.signatures else ANY,
                *_constant_range([one]),
                is_whole=issubclass(one.number, Integral),
            )
            for one in self.ephemerals
        ]
        return Language(
            tuple(self._nodes), _constant_range(self.ephemerals), types=types, ranges_by_type=tuple(ranges)
        )

    def trees(self, programs: Population) -> Iterator[gp.PrimitiveTree | None]:
        """DEAP's form of each program, or None if it is empty or breaks the types."""
        symbols = [programs.language.symbols[code] for code in programs.symbols.tolist()]
        constants = programs.constants.tolist()
        for start, end in pairwise(programs.offsets.tolist()):
            yield self._tree(symbols[start:end], constants[start:end]) if end > start else None

    def _tree(self, symbols: list[Symbol], constants: list[float]) -> gp.PrimitiveTree | None:
        try:
            choices = list(map(self._choices, symbols, constants))
        except (OverflowError, ValueError):  # a constant that its type cannot hold
            return None
        if not self.language.is_typed:
            return gp.PrimitiveTree(nodes[0][1] for nodes in choices)
        return _typed_tree(choices, self._root_type)

    def _choices(self, symbol: Symbol, constant: float) -> list[_Choice]:
        """The nodes that a symbol may stand for here, the likeliest first."""
        nodes = self._nodes[symbol]
        if not isinstance(nodes[-1], _Numbers):
            return [(0, node) for node in nodes]
        value = constant if symbol == CONSTANT else float(symbol.name)
        choices = (_constant(node, value) if isinstance(node, _Numbers) else (0, node) for node in nodes)
        return sorted(choices, key=itemgetter(0))


def individuals_language(sets: Sequence[SetNodes]) -> Language:
    """The language whose programs have a tree of each set, under one root."""
    if len(sets) == 1:
        return sets[0].language
    constant_range = _constant_range([one for own in sets for one in own.ephemerals])
    return replace(language_of_trees([own.language for own in sets]), constant_range=constant_range)


def _constant_range(ephemerals: Sequence[_Numbers]) -> tuple[float, float]:
    numbers = [number for one in ephemerals for number in one.drawn]
    return min(numbers, default=-1), max(numbers, default=1)


def _constant(ephemeral: _Numbers, value: float) -> _Choice:
    """A log does not say which ephemeral gave a number. It is surely not one that would have to round it."""
    is_whole = issubclass(ephemeral.number, Integral)
    number = ephemeral.number(round(value) if is_whole else value)
    if number != value:
        doubt = ROUNDED
    elif value in ephemeral.drawn:
        doubt = 0
    else:
        doubt = 1 if is_whole else 2  # few floats happen to be whole
    return doubt, gp.Terminal(number, False, ephemeral.ret)


def _typed_tree(choices: list[list[_Choice]], root_type: type) -> gp.PrimitiveTree | None:
    """A name with several signatures is told by its arguments as well as by its place.

    So the work goes from the leaves up, and keeps each way to read a subtree until its parent picks one.
    """
    waiting: list[list[_TypedSubtree]] = []
    for own in reversed(choices):
        children = [waiting.pop() for _ in range(own[0][1].arity)]
        ways = (_subtree(doubt, node, children) for doubt, node in own)
        waiting.append(sorted(filter(None, ways), key=attrgetter("doubt")))
    best = _first_of_type(waiting[0], root_type)
    return gp.PrimitiveTree(best.nodes) if best else None


def _subtree(doubt: int, node: Any, children: list[list[_TypedSubtree]]) -> _TypedSubtree | None:
    nodes = [node]
    for place, ways in enumerate(children):
        if not (argument := _first_of_type(ways, node.args[place])):
            return None
        doubt += argument.doubt
        nodes += argument.nodes
    return _TypedSubtree(doubt, nodes)


def _first_of_type(ways: list[_TypedSubtree], needed: type) -> _TypedSubtree | None:
    for way in ways:
        if issubclass(way.nodes[0].ret, needed):
            return way
    return None


def small_trees(pset: gp.PrimitiveSetTyped) -> Iterator[gp.PrimitiveTree]:
    """The lowest trees that the types allow. DEAP's generators fail on a set in which some type lacks terminals."""
    language, nodes = language_of(pset)
    stream = new_stream(np.random.default_rng(0))
    for height in range(1, len(language.type_table.fits) + 1):
        try:
            trees = ramped(language, stream, TRIED_TREES, height, TRIED_SIZE)
        except InputError:
            continue
        for tree in np.argsort(trees.sizes == 1, kind="stable"):  # a lone terminal shows the least
            chosen = (nodes[symbol] for symbol in trees.take([tree]).symbols)
            yield gp.PrimitiveTree(node() if callable(node) else node for node in chosen)
        return


def _draws(ephemeral: Any) -> Iterator[Any]:
    texts = set()
    for count in range(1, MOST_DRAWS + 1):
        yield (node := ephemeral())
        if isinstance(node.value, str):
            texts.add(node.value)
        if count >= max(DRAWS, DRAWS_PER_TEXT * len(texts)):
            return


def _meanings(pset: gp.PrimitiveSetTyped) -> tuple[dict[Symbol, list[Any]], list[Symbol]]:
    """The nodes that each symbol can stand for, named as a Recorder names them, and the fixed numbers."""
    meanings: dict[Symbol, list[Any]] = {}
    fixed: list[Symbol] = []
    listed = chain(*pset.primitives.values(), *pset.terminals.values())  # once for each type that it suits
    for node in {id(node): node for node in listed}.values():
        if not callable(node):  # an ephemeral constant is a class
            symbol, value = deap_meaning(node)
            if symbol == CONSTANT:
                fixed.append(symbol := Symbol(repr(value), 0))
            meanings.setdefault(symbol, []).append(node)
            continue
        drawn: dict[type, list[float]] = {}
        others = {}
        for one in _draws(node):
            symbol, value = deap_meaning(one)
            if symbol == CONSTANT:
                drawn.setdefault(type(one.value), []).append(value)
            elif isinstance(one.value, str | bool | np.bool_):
                others[symbol] = gp.Terminal(one.value, False, node.ret)
            else:
                raise InputError(
                    f"the ephemeral constant {node.name} must give numbers, texts or truth values"
                )
        for number, values in drawn.items():
            meanings.setdefault(CONSTANT, []).append(_Numbers(node.ret, number, frozenset(values)))
        for symbol in sorted(others):
            meanings.setdefault(symbol, []).append(others[symbol])
    return meanings, fixed
