"""Rules that rewrite one program, and keep its values wherever it does not divide by zero.

The rules match nested tuples, such as `("*", 2.0, ("sin", "x0"))`, in which a constant is a float.
"""

from collections.abc import Callable, Collection
from math import log
from typing import Any, TypeAlias

import numpy as np

from evolve.programs.assembly import call, number
from evolve.programs.interpreter import FUNCTIONS, apply
from evolve.programs.powers import Tree
from evolve.programs.printing import fold
from popstat.estimators.trees import value_of

Expression: TypeAlias = float | str | tuple[Any, ...]

_SCALE_MATTERS = ("sin", "cos", "tan", "exp", "tanh", "negexp")


def tidied(tree: Tree) -> Tree:
    """With constant parts worked out, and without factors of 1 or terms of 0."""
    return _rewritten(tree, _tidy)


def loosened(tree: Tree) -> Tree:
    """With a factor of 1 wherever a fit could use one: in sums, and under functions such as sin."""
    return _rewritten(tree, _loosen)


def spelt(tree: Tree, functions: Collection[str]) -> Tree | None:
    """The same program with only these functions, or None if we know no way to write it so."""

    def spell(*expression: Any) -> Expression:
        match expression:
            case function, *_ if function in functions:
                return expression
            case "square", u:
                return "*", u, u
            case "abs", u:
                return "sqrt", spell("square", u)
            case "-", u, v:
                return "+", u, ("*", -1.0, v)
            case "pow", u, v:
                return "exp", ("*", v, ("log", u))
        return expression

    written = _rewritten(tree, spell)
    return written if all(label in functions for label, arity in written if arity) else None


def _tidy(*expression: Any) -> Expression:
    """One call, whose arguments are tidy. A factor goes to the front, and a constant term to the end."""
    function, *arguments = expression
    if function in FUNCTIONS and all(isinstance(argument, float) for argument in arguments):
        return float(apply(function, [np.array([value]) for value in arguments])[0])
    match expression:
        case ("*", 0, _) | ("*", _, 0) | ("%", 0, _):
            return 0.0
        case "pow", _, 0:
            return 1.0
        case ("*", 1, u) | ("+", 0, u) | ("*" | "%" | "pow", u, 1) | ("+" | "-", u, 0):
            return u
        case "*", u, float(c):
            return _tidy("*", c, u)
        case "%", u, float(c) if c:
            return _tidy("*", 1 / c, u)
        case "+", ("+" | "-" as sign, u, float(c)), float(d):
            return _tidy("+", u, d + c if sign == "+" else d - c)
        case "pow", ("exp", u), float(power):
            return "exp", _tidy("*", power, u)
        case "pow", ("pow", float(base), u), float(power) if base:
            return "exp", _tidy("*", power * log(abs(base)), u)
        case "+" | "-", u, ("*", float(c), v) if c < 0:
            return "-" if function == "+" else "+", u, _tidy("*", -c, v)
        case ("*" | "%" | "square", ("*", float(), _), *_) | ("*" | "%", _, ("*", float(), _)):
            factors, rests = zip(*map(_factor_and_rest, arguments), strict=True)
            return _tidy("*", _tidy(function, *factors), _tidy(function, *rests))
        case "*", -1, ("-", u, v):
            return "-", v, u
        case "*", float(c), ("%", float(d), u):
            return "%", c * d, u
        case ("*", ("%", 1, v), u) | ("*", u, ("%", 1, v)):
            return "%", u, v
    return expression


def _factor_and_rest(expression: Expression) -> tuple[float, Expression]:
    match expression:
        case "*", float(factor), rest:
            return factor, rest
        case float(factor):
            return factor, 1.0
    return 1.0, expression


def _loosen(function: str, *arguments: Expression) -> Expression:
    *others, last = arguments
    needs_factor = function in _SCALE_MATTERS or (function in ("+", "-") and not _has_factor(arguments[0]))
    return function, *others, ("*", 1.0, last) if needs_factor and not _has_factor(last) else last


def _has_factor(expression: Expression) -> bool:
    match expression:
        case "*" | "%", u, v:
            return _has_factor(u) or _has_factor(v)
    return isinstance(expression, float)


def _rewritten(tree: Tree, rule: Callable[..., Expression]) -> Tree:
    """With the rule applied to each call, from the leaves up."""

    def combine(label: str, arguments: list[Expression]) -> Expression:
        if arguments:
            return rule(label, *arguments)
        value = value_of([(label, 0)])
        return label if value is None else value

    return _nodes(fold(tree, combine))


def _nodes(expression: Any) -> Tree:
    if isinstance(expression, tuple):
        return call(expression[0], *map(_nodes, expression[1:]))
    return number(expression) if isinstance(expression, float) else [(expression, 0)]
