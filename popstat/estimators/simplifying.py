"""Rules that rewrite one program, and keep its values wherever it does not divide by zero.

The rules match nested tuples, such as `("*", 2.0, ("sin", "x0"))`, in which a constant is a float.
"""

import operator
from collections.abc import Callable, Collection
from functools import partial
from math import e, isfinite, log, pi, remainder
from typing import Any, TypeAlias

import numpy as np

from evolve.programs.assembly import call, number
from evolve.programs.interpreter import FUNCTIONS, apply
from evolve.programs.powers import Tree
from evolve.programs.printing import fold
from popstat.estimators.trees import NEARLY_ONE, NEARLY_ZERO, is_fitted, value_of

Expression: TypeAlias = float | str | tuple[Any, ...]

# Quicker than the interpreter, for one value.
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "%": lambda a, b: a / b if b else 1.0,
    "square": lambda a: a * a,
}
_SCALE_MATTERS = ("sin", "cos", "tan", "exp", "tanh", "negexp")


def tidied(tree: Tree) -> Tree:
    """With constant parts worked out, and without factors of 1 or terms of 0."""
    return _rewritten(tree, _tidy)


def tidy_call(function: str, *arguments: Tree) -> Tree:
    """A call in which only the top is tidied, so that no function deeper down is written another way."""
    return _nodes(_tidy(function, *(_expression(argument, _unchanged) for argument in arguments)))


def loosened(tree: Tree) -> Tree:
    """With a factor of 1 wherever a fit could use one: in sums, and under functions such as sin."""
    return _rewritten(tree, _loosen)


def with_outer_weights(tree: Tree) -> Tree:
    """With a constant term, and a factor for each other term. None is a simple number, so a fit moves them all."""
    return _nodes(_with_offset(_expression(tree, _unchanged)))


def _with_offset(expression: Expression) -> Expression:
    match expression:
        case "if", condition, u, v:
            return "if", condition, _with_offset(u), _with_offset(v)
    return _weighted(expression) if _has_offset(expression) else ("+", _weighted(expression), NEARLY_ZERO)


def _has_offset(expression: Expression) -> bool:
    match expression:
        case "+" | "-", u, v:
            return _has_offset(u) or _has_offset(v)
    return isinstance(expression, float)


def _weighted(expression: Expression) -> Expression:
    match expression:
        case "+" | "-" as sign, u, v:
            return sign, _weighted(u), _weighted(v)
        case "*" | "%" as sign, float(c), u:
            return sign, _weighted(c), u
        case float(c):
            return c * NEARLY_ONE or NEARLY_ZERO
    return "*", NEARLY_ONE, expression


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
            case "exp", u:
                return "pow", e, u
            case "pow", u, v:
                return "exp", ("*", v, ("log", u))
        return expression

    written = _rewritten(tree, spell)
    return written if all(label in functions for label, arity in written if arity) else None


def _tidy(*expression: Any) -> Expression:
    """One call, whose arguments are tidy. A factor goes to the front, and a constant term to the end."""
    function, *arguments = expression
    if function in FUNCTIONS and all(isinstance(argument, float) for argument in arguments):
        if function in _ARITHMETIC:
            return _ARITHMETIC[function](*arguments)
        return float(apply(function, [np.array([value]) for value in arguments])[0])
    match expression:
        case ("*", 0, _) | ("*", _, 0) | ("%", 0, _):
            return 0.0
        case "pow", _, 0:
            return 1.0
        case "pow", u, 1:  # the sign may now count, which is right more often than not
            return u
        case ("*", 1, u) | ("+", 0, u) | ("*" | "%", u, 1) | ("+" | "-", u, 0):
            return u
        case "*", u, float(c):
            return _tidy("*", c, u)
        case "%", u, float(c) if c:
            return _tidy("*", 1 / c, u)
        case "+", ("+" | "-" as sign, u, float(c)), float(d):
            return _tidy("+", u, d + c if sign == "+" else d - c)
        case "+", float(c), u:
            return _tidy("+", u, c)
        case "*", float(c), ("if", condition, u, v):
            return "if", condition, _tidy("*", c, u), _tidy("*", c, v)
        case "if", float(c), u, v:
            return u if c > 0 else v
        case "if", _, u, v if u == v:
            return u
        case "pow", ("square" | "sqrt" | "abs" as inner, u), float(power):
            return _tidy("pow", u, power * {"square": 2, "sqrt": 0.5, "abs": 1}[inner])
        case "pow", ("pow", u, float(inner)), float(power):
            return _tidy("pow", u, power * inner)
        case "pow", ("exp", u), float(power):
            return "exp", _tidy("*", power, u)
        case "+" | "-", u, ("*" | "%" as inner, float(c), v) if c < 0:
            return "-" if function == "+" else "+", u, _tidy(inner, -c, v)
        case "%", u, ("exp", ("*", float(c), v)):
            return _tidy("*", u, ("exp", _tidy("*", -c, v)))
        case "pow", float(base), u if base and is_fitted(number(base)[0]):
            return "exp", _tidy("*", log(abs(base)), u)
        case "exp", ("*", float(power), ("log", u)):
            return "pow", u, power
        case "sin" | "cos", ("+" | "-" as sign, u, float(phase)) if 2 < abs(phase) < np.inf and phase not in (
            3,
            4,
        ):
            half_turns = round(phase / pi)
            return _tidy("*", (-1.0) ** half_turns, (function, _tidy(sign, u, remainder(phase, pi))))
        case "*", float(c), ("+" | "-", _, _) as terms if list(map(_weight, _terms(terms))).count(None) < 2:
            return _each_term(partial(_tidy, "*", c), terms)
        case ("*" | "%" | "square", ("*", float(), _), *_) | ("*" | "%", _, ("*", float(), _)):
            factors, rests = zip(*map(_factor_and_rest, arguments), strict=True)
            return _tidy("*", _tidy(function, *factors), _tidy(function, *rests))
        case "*" | "%", u, v if not isinstance(u, float) and (factor := _common_factor(u)):
            return _tidy("*", factor, _tidy(function, _divided(u, factor), v))
        case "*" | "%", u, v if (function == "%" or not isinstance(u, float)) and (
            factor := _common_factor(v)
        ):
            return _tidy("*", _tidy(function, 1.0, factor), _tidy(function, u, _divided(v, factor)))
        case "*", -1, ("-", u, v):
            return "-", v, u
        case "*", float(c), ("%", float(d), u):
            return "%", c * d, u
        case ("*", ("%", 1, v), u) | ("*", u, ("%", 1, v)):
            return "%", u, v
    return expression


def _terms(expression: Expression) -> list[Expression]:
    match expression:
        case "+" | "-", u, v:
            return [*_terms(u), *_terms(v)]
    return [expression]


def _weight(term: Expression) -> float | None:
    """The fitted constant of a term, which could take up a factor."""
    match term:
        case ("*" | "%", float(c), _) | float(c) if is_fitted(number(c)[0]):
            return c
    return None


def _common_factor(expression: Expression) -> float | None:
    """The largest weight of a sum whose terms all have one. Inside a product that is one constant too many."""
    terms = _terms(expression)
    if len(terms) < 2 or None in map(_weight, terms):
        return None
    factor = max((_weight(term) or 0 for term in terms if not isinstance(term, float)), key=abs, default=0)
    return factor if isfinite(factor) else None


def _each_term(change: Callable[[Expression], Expression], expression: Expression) -> Expression:
    match expression:
        case "+" | "-" as sign, u, v:
            return _tidy(sign, _each_term(change, u), _each_term(change, v))
    return change(expression)


def _divided(terms: Expression, factor: float) -> Expression:
    """A sum whose terms all have weights. One that equals the factor must become exactly 1."""

    def divided(term: Any) -> Expression:
        return term / factor if isinstance(term, float) else _tidy(term[0], term[1] / factor, term[2])

    return _each_term(divided, terms)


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


def _unchanged(*expression: Any) -> Expression:
    return expression


def _rewritten(tree: Tree, rule: Callable[..., Expression]) -> Tree:
    return _nodes(_expression(tree, rule))


def _expression(tree: Tree, rule: Callable[..., Expression]) -> Any:
    """With the rule applied to each call, from the leaves up."""

    def combine(label: str, arguments: list[Expression]) -> Expression:
        if arguments:
            return rule(label, *arguments)
        value = value_of([(label, 0)])
        return label if value is None else value

    return fold(tree, combine)


def _nodes(expression: Any) -> Tree:
    if isinstance(expression, tuple):
        return call(expression[0], *map(_nodes, expression[1:]))
    return number(expression) if isinstance(expression, float) else [(expression, 0)]
