"""Logic and comparisons in a formula: as arithmetic to compute with, and as conditions to read."""

from collections.abc import Mapping

from evolve.programs.assembly import call
from evolve.programs.formulas.notation import (
    ABOVE,
    AND,
    BELOW,
    CHOICE,
    IF_THEN,
    INDICATOR,
    LOGIC,
    NOT,
    OR,
    POWER,
    STEP,
    SUM,
    XOR,
    Term,
    bracketed,
)
from evolve.programs.printing import Nodes, fold
from evolve.programs.syntax import NUMBER

CONDITIONS = (IF_THEN, OR, XOR, AND, ABOVE, BELOW, NOT)
_BINDINGS = {label: SUM - 1 - place for place, label in enumerate(reversed(CONDITIONS))}
_ZERO, _ONE = [("0", 0)], [("1", 0)]

_Written = list[tuple[str, int]]


def as_arithmetic(nodes: Nodes) -> _Written:
    """The same values from arithmetic on 0 and 1, which SymPy can take in any place."""

    def combine(label: str, arguments: list[_Written]) -> _Written:
        if label == NOT:
            return call("-", _ONE, *arguments)
        if label == XOR:
            return call("abs", call("-", *arguments))
        if label == IF_THEN:
            return call(CHOICE, call(ABOVE, arguments[0], _ZERO), *arguments[1:])
        return call({AND: "*", OR: "max"}.get(label, label), *arguments)

    nodes = list(nodes)
    return fold(nodes, combine) or [] if any(label in LOGIC for label, _ in nodes) else nodes


def with_conditions(nodes: Nodes) -> _Written:
    """Each step becomes a comparison. A condition that arithmetic takes for 0 or 1 stands in an `INDICATOR`."""

    def as_number(part: _Written) -> _Written:
        return call(INDICATOR, part) if part[0][0] in CONDITIONS else part

    def combine(label: str, parts: list[_Written]) -> _Written:
        if label in LOGIC:
            return call(label, *parts)
        if label == CHOICE:
            return call(label, parts[0], *map(as_number, parts[1:]))
        if label == ABOVE and parts[0][0][0] in CONDITIONS and parts[1] == _ZERO:
            return parts[0]
        if label == STEP:
            return _comparison(as_number(parts[0]))
        return call(label, *map(as_number, parts))

    return fold(nodes, combine) or []


def _comparison(positive: _Written) -> _Written:
    """`b - a` is positive where a < b. A number reads better on the right."""
    if positive[0] != ("-", 2):
        return call(ABOVE, positive, _ZERO)
    end, unread = 1, 1
    while unread:
        unread += positive[end][1] - 1
        end += 1
    larger, smaller = positive[1:end], positive[end:]
    return call(ABOVE, larger, smaller) if NUMBER.fullmatch(smaller[0][0]) else call(BELOW, smaller, larger)


def condition(label: str, terms: list[Term], templates: Mapping[str, str], brackets: str) -> Term:
    """Different connectives are always bracketed, so that a reader need not know which binds more tightly."""
    binding = _BINDINGS[label]
    if label in (ABOVE, BELOW):
        texts = [term.text for term in terms]
    elif label == IF_THEN:
        texts = [bracketed(term, binding + 1, brackets) for term in terms]
    else:
        texts = [term.text if term.binding == binding else bracketed(term, POWER, brackets) for term in terms]
    return Term(templates[label].format(*texts), POWER if label == NOT else binding)
