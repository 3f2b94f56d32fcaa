"""The interpreter's functions in terms of the usual ones, with their protection spelt out where it can act."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from evolve.programs.assembly import assembled, call
from evolve.programs.formulas.notation import (
    ABOVE,
    AND,
    CHOICE,
    GUARDED_DIVISION,
    GUARDED_LOG,
    IF_THEN,
    NOT,
    OR,
    STEP,
    XOR,
    simple_number,
)
from evolve.programs.interpreter import FUNCTIONS, Interpreter, apply
from evolve.programs.language import Language
from evolve.programs.printing import Nodes, fold
from evolve.programs.syntax import NUMBER

ANY, NOT_NEGATIVE, TRUTH = range(3)  # what is known of a value. A truth is 0 or 1.
HIGHEST_JOINED = 16  # a power of a power is written as one, up to this exponent


class Subformula(NamedTuple):
    """A piece of a formula, with what is known of its values."""

    nodes: list[tuple[str, int]]
    known: int = ANY
    may_be_zero: bool = True
    value: float | None = None  # of a constant
    power: int = 0  # the exponent, if it is a whole power


def _constant(value: float) -> Subformula:
    nodes = call("neg", simple_number(-value)) if value < 0 else simple_number(abs(value))
    return Subformula(
        nodes, TRUTH if value in (0, 1) else ANY if value < 0 else NOT_NEGATIVE, value == 0, value
    )


ZERO, ONE = map(_constant, (0.0, 1.0))


def rewritten(
    nodes: Nodes, language: Language, interpreter: Interpreter | None = None
) -> list[tuple[str, int]]:
    """The nodes of a formula. An interpreter tells which parts are ever zero or negative on its inputs."""

    def combine(label: str, arguments: list[tuple[Subformula, Nodes]]) -> tuple[Subformula, Nodes]:
        parts = [part for part, _ in arguments]
        if interpreter and label in ("%", "inv", "log"):
            for slot in range(label == "%", len(parts)):
                values = interpreter(assembled([arguments[slot][1]], language))
                parts[slot] = parts[slot]._replace(may_be_zero=not values.all())
        source = call(label, *(source for _, source in arguments))
        if not parts:
            return _terminal(label, interpreter), source
        return _of(label, ANY, *parts) if label in language.definitions else _function(label, parts), source

    whole = fold(nodes, combine)
    return whole[0].nodes if whole else []


def with_comparisons(nodes: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """Earlier releases stored the test of a choice as a number, which held where it was positive."""
    if (CHOICE, 3) not in nodes or (ABOVE, 2) in nodes:
        return nodes

    def combine(label: str, parts: list[list[tuple[str, int]]]) -> list[tuple[str, int]]:
        if label == CHOICE:
            return call(label, _is_positive(Subformula(parts[0])).nodes, *parts[1:])
        return call(label, *parts)

    return fold(nodes, combine) or []


def _terminal(label: str, interpreter: Interpreter | None) -> Subformula:
    if interpreter and label in interpreter.inputs:
        column = interpreter.inputs[label]
        is_truth = np.isin(column, (0, 1)).all()
        return Subformula([(label, 0)], TRUTH if is_truth else NOT_NEGATIVE if (column >= 0).all() else ANY)
    return _constant(float(label)) if NUMBER.fullmatch(label) else Subformula([(label, 0)])


def _function(name: str, parts: list[Subformula]) -> Subformula:
    if FUNCTIONS.get(name) == len(parts) and all(part.value is not None for part in parts):
        return _constant(float(apply(name, [np.array([part.value]) for part in parts])[0]))
    if len(parts) == 1 and (name == "-" or FUNCTIONS.get(name) == 1):
        return _unary(name, parts[0])
    if len(parts) > 1 and FUNCTIONS.get(name) == 2:
        return reduce(lambda a, b: _binary(name, a, b), parts)
    if (name, len(parts)) == ("if", 3) and parts[0].value is not None:
        return parts[1] if parts[0].value > 0 else parts[2]
    if (name, len(parts)) == ("if", 3) and parts[1].known == parts[2].known == TRUTH:
        return _of(IF_THEN, TRUTH, _truth(parts[0]), *parts[1:])
    if (name, len(parts)) == ("if", 3):
        return _of(CHOICE, min(parts[1].known, parts[2].known), _is_positive(parts[0]), *parts[1:])
    return _of(name, ANY, *parts)


def _unary(name: str, a: Subformula) -> Subformula:
    match name:
        case "neg" | "-":
            return _negative(a)
        case "abs":
            return _absolute(a)
        case "sqrt":
            return _of(name, NOT_NEGATIVE, _absolute(a))
        case "log":
            return _of(GUARDED_LOG, ANY, a) if a.may_be_zero else _of(name, ANY, _absolute(a))
        case "exp":
            return _of(name, NOT_NEGATIVE, a)
        case "negexp":
            return _unary("exp", _negative(a))
        case "square":
            return _raised(a, 2)
        case "cube":
            return _raised(a, 3)
        case "inv":
            return _binary("%", ONE, a)
        case "not":
            return _of(NOT, TRUTH, _truth(a))
        case "pnot":
            return _of("-", TRUTH if a.known == TRUTH else ANY, ONE, a)
    return _of(name, ANY, a)


def _binary(name: str, a: Subformula, b: Subformula) -> Subformula:
    common = min(a.known, b.known)
    sign = min(common, NOT_NEGATIVE)
    match name:
        case "+" | "-" if b.nodes[0] == ("neg", 1):
            return _of("-" if name == "+" else "+", ANY, a, Subformula(b.nodes[1:]))
        case "+":
            return _of(name, sign, a, b)
        case "-":
            return ZERO if a.nodes == b.nodes else _of(name, ANY, a, b)
        case "*" if a.value == -1:
            return _negative(b)
        case "*" if a.nodes == b.nodes:
            return _unary("square", a)
        case "*" if b.power and a.nodes == b.nodes[1:-1]:
            return _raised(a, b.power + 1)
        case "*":
            return _of(name, common, a, b)
        case "%" if b.nodes in (a.nodes, ZERO.nodes):
            return ONE
        case "%":
            return _of(GUARDED_DIVISION if b.may_be_zero else "/", sign, a, b)
        case "pow":
            return _of("^", NOT_NEGATIVE, _absolute(a), b)
        case "aq":
            divisor = _unary("sqrt", _binary("+", ONE, _unary("square", b)))
            return _of("/", min(a.known, NOT_NEGATIVE), a, divisor)
        case "min" | "max":
            return _of(name, common, a, b)
        case "<":
            return _truth(_binary("-", b, a))
        case "and":
            return _of(AND, TRUTH, _truth(a), _truth(b))
        case "or":
            return _of(OR, TRUTH, _truth(a), _truth(b))
        case "xor":
            return _of(XOR, TRUTH, _truth(a), _truth(b))
        case "nand" | "nor":
            return _unary("not", _binary(name[1:], a, b))
    return _unary("pnot", _binary("*", _unary("pnot", a), _unary("pnot", b)))  # por


def _of(label: str, known: int, *parts: Subformula) -> Subformula:
    return Subformula(call(label, *(part.nodes for part in parts)), known)


def _raised(a: Subformula, power: int) -> Subformula:
    known = min(a.known, NOT_NEGATIVE) if power % 2 else NOT_NEGATIVE
    base, power = (
        (a.nodes[1:-1], a.power * power) if 0 < a.power * power <= HIGHEST_JOINED else (a.nodes, power)
    )
    return Subformula(call("^", base, [(str(power), 0)]), known, power=power)


def _negative(a: Subformula) -> Subformula:
    return _of("neg", ANY, a)


def _absolute(a: Subformula) -> Subformula:
    if a.value is not None:
        return _constant(abs(a.value))
    return a if a.known >= NOT_NEGATIVE else _of("abs", NOT_NEGATIVE, a)


def _is_positive(a: Subformula) -> Subformula:
    """A difference is written as a comparison of its terms."""
    return Subformula([(ABOVE, 2), *a.nodes[1:]]) if a.nodes[0] == ("-", 2) else _of(ABOVE, ANY, a, ZERO)


def _truth(a: Subformula) -> Subformula:
    if a.value is not None:
        return ONE if a.value > 0 else ZERO
    return a if a.known == TRUTH else _of(STEP, TRUTH, a)
