"""A formula as a SymPy expression. It is built from the nodes, so no name is ever read as code."""

import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce

import numpy as np
import sympy
from sympy import Expr
from sympy.utilities.lambdify import implemented_function

from evolve.programs.definitions import Definition
from evolve.programs.formulas import notation
from evolve.programs.formulas.logic import as_arithmetic
from evolve.programs.printing import Nodes, fold
from evolve.programs.syntax import NUMBER

# SymPy would take symbols for complex numbers here, and can spend minutes on their real parts.
_absolute = partial(sympy.Abs, evaluate=False)
_sign = partial(sympy.sign, evaluate=False)


def _step(a: Expr) -> Expr:
    return sympy.Max(_sign(a), 0, evaluate=False)


def _unless_zero(tested: Expr, at_zero: int, otherwise: Expr) -> Expr:
    return sympy.Piecewise((at_zero, sympy.Eq(tested, 0)), (otherwise, True))


_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.truediv,
}
_MEANINGS: dict[tuple[str, int], Callable[..., Expr]] = {
    (notation.PI, 0): lambda: sympy.pi,
    (notation.STEP, 1): _step,
    ("^", 2): operator.pow,
    ("neg", 1): operator.neg,
    ("-", 1): operator.neg,
    ("abs", 1): _absolute,
    ("min", 2): partial(sympy.Min, evaluate=False),
    ("max", 2): partial(sympy.Max, evaluate=False),
    **{(name, 1): getattr(sympy, name) for name in ("sin", "cos", "tan", "tanh", "exp", "log", "sqrt")},
    **{(name, 1): getattr(sympy, name) for name in ("asin", "acos", "atan")},
}
_PIECEWISE: dict[tuple[str, int], Callable[..., Expr]] = {
    (notation.ABOVE, 2): operator.gt,
    (notation.CHOICE, 3): lambda a, b, c: sympy.Piecewise((b, a), (c, True)),
    (notation.GUARDED_DIVISION, 2): lambda a, b: _unless_zero(b, 1, a / b),
    (notation.GUARDED_LOG, 1): lambda a: _unless_zero(a, 0, sympy.log(_absolute(a))),
}
_BY_EXPONENTS: dict[tuple[str, int], Callable[..., Expr]] = {
    (notation.ABOVE, 2): lambda a, b: _step(a - b),
    (notation.CHOICE, 3): lambda a, b, c: b**a * c ** (1 - a),
    (notation.GUARDED_DIVISION, 2): lambda a, b: sympy.S.One if b == 0 else (a / b) ** _sign(_absolute(b)),
    (notation.GUARDED_LOG, 1): lambda a: sympy.log(_absolute(a) ** _sign(_absolute(a))),
}


def as_sympy(nodes: Nodes, definitions: Mapping[str, Definition]) -> Expr:
    nodes = as_arithmetic(nodes)
    meanings = _MEANINGS | (_BY_EXPONENTS if notation.has_nested_cases(nodes) else _PIECEWISE)
    own = {
        name: implemented_function(name, definition)
        for name, definition in definitions.items()
        if (name, 1) not in meanings or definition is not getattr(np, name, None)
    }

    def combine(label: str, arguments: list[Expr]) -> Expr:
        if arguments and label in own:
            return own[label](*arguments)
        if (label, len(arguments)) in meanings:
            return meanings[label, len(arguments)](*arguments)
        if label in _OPERATORS and len(arguments) > 1:
            return reduce(_OPERATORS[label], arguments)
        if arguments:
            return sympy.Function(label)(*arguments)
        return _number(float(label)) if NUMBER.fullmatch(label) else sympy.Symbol(label)

    expression = fold(nodes, combine)
    return sympy.nan if expression is None else expression


def _number(value: float) -> Expr:
    """Small whole numbers and halves are exact, so that x**0.5 is a square root."""
    return sympy.Rational(value) if abs(value) < 1000 and (2 * value).is_integer() else sympy.Float(value)
