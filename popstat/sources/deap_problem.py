"""A user's DEAP set-up as a problem."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from itertools import chain, pairwise
from math import inf
from numbers import Integral
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
from deap import gp

from evolve import CONSTANT, InputError, Language, Population, Problem, Symbol
from evolve.programs.chance import new_stream
from evolve.programs.growing import ramped
from popstat.sources.deap_sets import language_of
from popstat.sources.deap_types import deap_types
from popstat.sources.fitness import ErrorRule, check_rule, mean_errors
from popstat.sources.trees import deap_meaning

DRAWS = 200  # from each ephemeral constant, to learn its values
TRIED_TREES = 40
TRIED_SIZE = 1000
ROUNDED = 10**9  # the doubt about a constant that had to be rounded, which outweighs all others
SOUND_TREES = 3  # that show how many values `evaluate` gives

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


class DeapProblem(Problem):
    """A DEAP primitive set and evaluation function, for `analyze`, `study` and `compare`.

    A program on which `evaluate` raises, or gives no finite number, has failed. `evaluate` never gets a
    program that breaks the set's types.

    Args:
        pset: A `PrimitiveSet` or `PrimitiveSetTyped`.
        evaluate: Takes a `PrimitiveTree`, and gives a number, or several in a tuple, list or array.
        cases: Whether several numbers are errors by case, whose mean is the error. Unless `objective` is
            given, that is assumed of more than three.
        objective: Otherwise, which of the numbers is the error, from 0. By default it is the first.
        maximize: Whether more is better. By default less is, unless `analyze` sees otherwise in the runs.
        tolerance: A run succeeds with an error under this. The error is minus a fitness that is maximised,
            and by default such a problem is never solved.
        name: What tables and figures call it.
    """

    def __init__(
        self,
        pset: gp.PrimitiveSetTyped,
        evaluate: Callable[[gp.PrimitiveTree], Any],
        *,
        cases: bool | None = None,
        objective: int | None = None,
        maximize: bool | None = None,
        tolerance: float | None = None,
        name: str = "deap",
    ) -> None:
        if not isinstance(pset, gp.PrimitiveSetTyped) or not callable(evaluate):
            given = f"{type(pset).__name__} and {type(evaluate).__name__}"
            raise InputError(f"DeapProblem takes a DEAP primitive set and a function, not {given}")
        check_rule(cases, objective)
        self.name = name
        self.evaluate = evaluate
        self.cases, self.objective = cases, objective
        self._stated_tolerance = tolerance
        self._set_direction(maximize)
        self._root_type = pset.ret
        with _own_random_state():
            meanings, numbers = _meanings(pset)
            self._nodes = list(meanings.values())
            types = deap_types(
                [(symbol, node) for symbol in meanings for node in meanings[symbol]], [pset.ret]
            )
            constant_range = min(numbers, default=-1), max(numbers, default=1)
            self.language = Language(tuple(meanings), constant_range, types=types)
            self.rule = self._try_out(pset)
        if self.rule and self.rule.values > 1:
            self.error_note = str(self.rule)

    def _set_direction(self, maximize: bool | None) -> None:
        self.maximize = maximize
        usual = -inf if maximize else Problem.tolerance
        self.tolerance = usual if self._stated_tolerance is None else self._stated_tolerance

    def maximized(self) -> "DeapProblem":
        """The same problem, with more taken to be better."""
        other = copy(self)
        other._set_direction(True)
        return other

    def errors(self, programs: Population) -> np.ndarray:
        programs = programs.translated(self.language)
        symbols, constants = programs.symbols.tolist(), programs.constants.tolist()
        values = np.full(len(programs), np.nan)
        for program, (start, end) in enumerate(pairwise(programs.offsets.tolist())):
            with suppress(Exception):
                if tree := self._tree(symbols[start:end], constants[start:end]):
                    values[program] = self._error(self._values(tree))
        return np.where(np.isfinite(values), -values if self.maximize else values, np.inf)

    def model(self, programs: Population) -> Population:
        """Samplers draw any numbers, and `evaluate` gets them rounded if the set has only whole ones."""
        ephemerals = self._nodes[self.language.constant] if self.language.constant >= 0 else []
        if all(issubclass(ephemeral.number, Integral) for ephemeral in ephemerals):
            return replace(programs, constants=programs.constants.round() + 0.0)  # no -0.0
        return programs

    def _values(self, tree: gp.PrimitiveTree) -> Sequence[Any]:
        with np.errstate(all="ignore"):
            values = self.evaluate(tree)
        return values if isinstance(values, tuple | list) and len(values) > 1 else np.ravel(values).tolist()

    def _error(self, values: Sequence[Any]) -> float:
        counted = ErrorRule.of(len(values), self.cases, self.objective).counted
        return float(mean_errors(np.array(list(map(float, values[counted])))))

    def _tree(self, symbols: list[int], constants: list[float]) -> gp.PrimitiveTree | None:
        """DEAP's form of a program, or None if it breaks the types."""
        choices = list(map(self._choices, symbols, constants))
        if not self.language.is_typed:
            return gp.PrimitiveTree(nodes[0][1] for nodes in choices)
        return _typed_tree(choices, self._root_type)

    def _choices(self, symbol: int, constant: float) -> list[_Choice]:
        """The nodes that a symbol may stand for here, the likeliest first."""
        nodes = self._nodes[symbol]
        if not isinstance(nodes[-1], _Numbers):
            return [(0, node) for node in nodes]
        value = constant if symbol == self.language.constant else float(self.language.symbols[symbol].name)
        choices = (_constant(node, value) if isinstance(node, _Numbers) else (0, node) for node in nodes)
        return sorted(choices, key=itemgetter(0))

    def _try_out(self, pset: gp.PrimitiveSetTyped) -> ErrorRule | None:
        """A function that is simply broken must not pass for one whose programs all fail."""
        failure, rules = None, []
        for tree in _small_trees(pset):
            try:
                values = self._values(tree)
                self._error(values)
                rules.append(ErrorRule.of(len(values), self.cases, self.objective))
            except Exception as error:
                failure = f"evaluate failed on every program tried, such as {tree}: {error!r}"
            if len(rules) == SOUND_TREES:
                break
        if failure and not rules:
            raise InputError(failure)
        return max(rules, key=attrgetter("values"), default=None)  # a penalty may be a lone number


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


def _small_trees(pset: gp.PrimitiveSetTyped) -> Iterator[gp.PrimitiveTree]:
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


def _meanings(pset: gp.PrimitiveSetTyped) -> tuple[dict[Symbol, list[Any]], list[float]]:
    """The nodes that each symbol can stand for, named as a Recorder names them, and some ephemeral numbers."""
    meanings: dict[Symbol, list[Any]] = {}
    fixed: list[Symbol] = []
    numbers: list[float] = []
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
        for one in (node() for _ in range(DRAWS)):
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
            numbers += values
        for symbol in sorted(others):
            meanings.setdefault(symbol, []).append(others[symbol])
    for symbol in fixed:  # an ephemeral constant of another type may have the same value
        meanings[symbol] += [one for one in meanings.get(CONSTANT, []) if one.holds(float(symbol.name))]
    return meanings, numbers


@contextmanager
def _own_random_state() -> Iterator[None]:
    """Ephemeral constants draw from the global generators, whose state belongs to the caller."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(0)
    np.random.seed(0)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
