"""A product of powers as a program."""

from collections.abc import Iterable
from functools import partial, reduce
from math import isclose
from typing import NamedTuple

from evolve.programs.assembly import call, number

Tree = list[tuple[str, int]]
MOST_MULTIPLIED = 8  # higher whole powers are left to `pow`


class Factor(NamedTuple):
    """One base with its exponent, in a product of powers."""

    base: Tree
    exponent: float  # of the base's absolute value
    signed: bool | None = None  # whether it takes the base's sign; None if the base is never negative


def product(scale: float, factors: Iterable[Factor]) -> Tree:
    """Whole and half powers are written with `*`, `%`, `square` and `sqrt`, and others with `pow`."""
    above = [] if isclose(scale, 1, rel_tol=1e-13) else [number(scale)]
    below: list[Tree] = []
    factors = list(factors)
    roots = [factor for factor in factors if abs(factor.exponent) == 0.5 and not factor.signed]
    if len(roots) > 1:
        under = product(1, (Factor(root.base, 2 * root.exponent) for root in roots))
        factors = [*(factor for factor in factors if factor not in roots), Factor(under, 0.5)]
    for base, exponent, signed in factors:
        if exponent or signed:
            (above if exponent >= 0 else below).append(_power(base, abs(exponent), signed))
    multiplied = partial(reduce, partial(call, "*"))
    numerator = multiplied(above) if above else number(1)
    return call("%", numerator, multiplied(below)) if below else numerator


def _power(base: Tree, exponent: float, signed: bool | None) -> Tree:
    if exponent % 1 == 0 and 0 < exponent <= MOST_MULTIPLIED and signed in (None, exponent % 2 == 1):
        if exponent == 1:
            return base
        if exponent % 2:
            return call("*", base, _power(base, exponent - 1, None))
        return call("square", _power(base, exponent / 2, None))
    if signed:
        return call("*", base, _power(base, exponent - 1, False))
    if exponent in (0.5, 1):
        return call("sqrt" if exponent == 0.5 else "abs", base)
    return call("pow", base, number(exponent))
