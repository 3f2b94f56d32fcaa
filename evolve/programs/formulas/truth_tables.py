"""Logic without the parts on which its truth table does not depend."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from evolve.programs.assembly import call
from evolve.programs.formulas.notation import AND, IF_THEN, LOGIC, NOT, OR, XOR
from evolve.programs.printing import Nodes, fold

MOST_INPUTS, TALLEST = 16, 100  # of logic that is simplified

_Written = tuple[tuple[str, int], ...]
_FALSE, _TRUE = (("0", 0),), (("1", 0),)
_TABLES: dict[str, Callable[..., int]] = {
    AND: lambda a, b: a & b,
    OR: lambda a, b: a | b,
    XOR: lambda a, b: a ^ b,
    NOT: lambda a: ~a,
    IF_THEN: lambda a, b, c: a & b | ~a & c,
}


class Gate(NamedTuple):
    """A connective with its arguments, or an input, which is any part that is not logic."""

    nodes: _Written
    arguments: tuple["Gate", ...] = ()
    table: int = 0  # a bit for each row of the truth table, so that -1 is true in all
    height: int = 0

    @classmethod
    def of(cls, label: str, *arguments: "Gate") -> "Gate":
        nodes = tuple(call(label, *(argument.nodes for argument in arguments)))
        table = _TABLES[label](*(argument.table for argument in arguments))
        return cls(nodes, arguments, table, 1 + max(argument.height for argument in arguments))

    @property
    def label(self) -> str:
        return self.nodes[0][0]

    def parts(self) -> Iterator["Gate"]:
        """All those below it."""
        waiting = list(self.arguments)
        while waiting:
            yield (part := waiting.pop())
            waiting += part.arguments


def without_redundant_logic(nodes: Nodes) -> list[tuple[str, int]]:
    def combine(label: str, arguments: list[Gate]) -> Gate:
        if label in LOGIC:
            return Gate.of(label, *arguments)
        return Gate(tuple(call(label, *map(_simplest, arguments))))

    whole = fold(nodes, combine)
    return list(_simplest(whole)) if whole else []


def _simplest(gate: Gate) -> _Written:
    inputs = sorted({part.nodes for part in gate.parts() if not part.arguments} - {_FALSE, _TRUE})
    if not gate.arguments or len(inputs) > MOST_INPUTS or gate.height > TALLEST:
        return gate.nodes
    every_row = (1 << 2 ** len(inputs)) - 1
    # Input k is true in alternate stretches of 2**k rows.
    tables = {nodes: every_row // ((1 << 2**k) + 1) for k, nodes in enumerate(inputs)}
    gate = _tabulated(gate, tables | {_FALSE: 0, _TRUE: -1})
    while len((pruned := _pruned(gate, every_row)).nodes) < len(gate.nodes):
        gate = pruned
    return gate.nodes


def _tabulated(gate: Gate, tables: dict[_Written, int]) -> Gate:
    if not gate.arguments:
        return gate._replace(table=tables[gate.nodes])
    return Gate.of(gate.label, *(_tabulated(argument, tables) for argument in gate.arguments))


def _pruned(gate: Gate, rows: int) -> Gate:
    """A gate that is no larger, and has the same values in the `rows` in which the whole depends on it."""
    parts = sorted(gate.parts(), key=lambda part: len(part.nodes))
    for part in Gate(_FALSE), Gate(_TRUE, table=-1), *parts:
        if not (part.table ^ gate.table) & rows:
            return _pruned(part, rows) if part.arguments else part
        if not (~part.table ^ gate.table) & rows and len(part.nodes) + 1 < len(gate.nodes):
            return Gate.of(NOT, _pruned(part, rows))
    if not gate.arguments:
        return gate
    arguments = list(gate.arguments)
    for slot, argument in enumerate(arguments):
        tables = [other.table for other in arguments]
        low, high = (_TABLES[gate.label](*tables[:slot], value, *tables[slot + 1 :]) for value in (0, -1))
        arguments[slot] = _pruned(argument, rows & (low ^ high))
    return _choice(*arguments) if gate.label == IF_THEN else Gate.of(gate.label, *arguments)


def _choice(test: Gate, then: Gate, otherwise: Gate) -> Gate:
    if test.label == NOT:
        return _choice(test.arguments[0], otherwise, then)
    if then.nodes == _TRUE:
        return Gate.of(OR, test, otherwise)
    if then.nodes == _FALSE:
        return Gate.of(AND, Gate.of(NOT, test), otherwise)
    if otherwise.nodes == _TRUE:
        return Gate.of(OR, Gate.of(NOT, test), then)
    if otherwise.nodes == _FALSE:
        return Gate.of(AND, test, then)
    return Gate.of(IF_THEN, test, then, otherwise)
