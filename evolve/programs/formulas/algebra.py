"""A formula with like terms collected, equal factors joined, and whatever cancels left out.

Each part is a polynomial, whose variables are the inputs and the calls of other functions. SymPy is not asked,
since it is slow to import, and can take minutes over an evolved program.
"""

from collections.abc import Mapping
from functools import partial, reduce

import numpy as np

from evolve.programs.assembly import call
from evolve.programs.definitions import Definition
from evolve.programs.formulas.notation import ABOVE, CHOICE, GUARDED_DIVISION, GUARDED_LOG, PI, simple_number
from evolve.programs.formulas.numeric import as_values
from evolve.programs.printing import Nodes, fold
from evolve.programs.syntax import NUMBER

_Written = tuple[tuple[str, int], ...]
Monomial = frozenset[tuple[_Written, int]]  # factors with their exponents
Polynomial = dict[Monomial, float]  # no coefficient is zero

# Multiplying out may shorten a formula or lengthen it, so each part is kept in all these forms.
FACTORED, DISTRIBUTED, EXPANDED = FORMS = range(3)  # multiplied out: no product, those by a number, and all
MOST_TERMS, HIGHEST_POWER = 32, 16
CANCELLED = 1e-14  # of a term: a sum this small is rounding
_UNIT: Monomial = frozenset()


def collected(nodes: Nodes, definitions: Mapping[str, Definition]) -> list[tuple[str, int]]:
    """The nodes as they are, unless they can be shortened. Rounding may differ, so the caller compares values."""

    def combine(label: str, arguments: list[list[Polynomial]]) -> list[Polynomial]:
        if label not in definitions:
            forms = [_arithmetic(label, [argument[form] for argument in arguments], form) for form in FORMS]
            if None not in forms:
                return [form for form in forms if form is not None]
        return [_called(label, list(map(_shortest, arguments)), definitions)] * len(FORMS)

    nodes = list(nodes)
    with np.errstate(all="ignore"):
        whole = fold(nodes, combine)
    return min(nodes, list(_written(_shortest(whole))), key=_length) if whole else nodes


def _arithmetic(label: str, parts: list[Polynomial], form: int) -> Polynomial | None:
    """None for any other function."""
    match label, parts:
        case "+", [a, b]:
            return _sum(a, b)
        case "-", [a, b]:
            return _sum(a, _scaled(b, -1))
        case "neg", [a]:
            return _scaled(a, -1)
        case "*", [a, b]:
            return _product(a, b, form)
        case "/", [a, b] if b:
            return _number(1) if a == b else _product(a, _power(b, -1, form), form)
        case "^", [a, b] if a and (exponent := _value(b)) in range(-HIGHEST_POWER, HIGHEST_POWER + 1):
            return _power(a, int(exponent or 0), form)
    return None


def _called(label: str, parts: list[Polynomial], definitions: Mapping[str, Definition]) -> Polynomial:
    values = list(map(_value, parts))
    if label == GUARDED_DIVISION and (parts[0] == parts[1] or values[1] is not None):
        return _scaled(parts[0], 1 / values[1]) if values[1] else _number(1)
    if label == ABOVE and (gap := _value(_sum(parts[0], _scaled(parts[1], -1)))) is not None:
        return _number(float(gap > 0))
    if label == CHOICE and (values[0] is not None or parts[1] == parts[2]):
        return parts[1] if values[0] else parts[2]
    if label in ("min", "max") and label not in definitions and parts[1:] == parts[:1]:
        return parts[0]
    nodes = tuple(call(label, *map(_written, parts)))
    if label in ("log", GUARDED_LOG) and nodes[1] == ("exp", 1) and not definitions.keys() & {"log", "exp"}:
        return {frozenset([(nodes[2:], 1)]): 1.0}
    is_constant = None not in values if parts else label == PI or NUMBER.fullmatch(label)
    if is_constant and np.isfinite(value := as_values(nodes, {}, 1, definitions)[0]):
        return _number(value)
    return {frozenset([(nodes, 1)]): 1.0}


def _number(value: float) -> Polynomial:
    return {_UNIT: value} if value else {}


def _value(a: Polynomial) -> float | None:
    """Of a constant."""
    return a.get(_UNIT, 0.0) if a.keys() <= {_UNIT} else None


def _scaled(a: Polynomial, factor: float) -> Polynomial:
    return {monomial: product for monomial, weight in a.items() if (product := weight * factor)}


def _sum(a: Polynomial, b: Polynomial) -> Polynomial:
    total = dict(a)
    for monomial, weight in b.items():
        total[monomial] = total.get(monomial, 0.0) + weight
        if abs(total[monomial]) < CANCELLED * abs(weight):
            del total[monomial]
    return total


def _product(a: Polynomial, b: Polynomial, form: int) -> Polynomial:
    numbers = {_value(a), _value(b)} - {None}
    if form == EXPANDED:
        is_multiplied_out = len(a) * len(b) <= MOST_TERMS
    else:
        is_multiplied_out = bool(numbers if form == DISTRIBUTED else numbers & {0, 1, -1})
    if not is_multiplied_out:
        a, b = _as_factor(a), _as_factor(b)
    terms = (_scaled({_joined(x, y): a[x]}, b[y]) for x in a for y in b)
    return reduce(_sum, terms, {})


def _joined(a: Monomial, b: Monomial) -> Monomial:
    exponents = dict(a)
    for factor, exponent in b:
        exponents[factor] = exponents.get(factor, 0) + exponent
    return frozenset((factor, exponent) for factor, exponent in exponents.items() if exponent)


def _power(a: Polynomial, exponent: int, form: int) -> Polynomial:
    if exponent == 1 or (form == EXPANDED and exponent > 0 and len(a) ** exponent <= MOST_TERMS):
        return reduce(partial(_product, form=form), [a] * exponent)
    [(monomial, weight)] = _as_factor(a).items()
    raised = frozenset((factor, own * exponent) for factor, own in monomial if exponent)
    return _scaled({raised: 1.0}, float(np.float64(weight) ** exponent))


def _as_factor(a: Polynomial) -> Polynomial:
    """A sum in brackets."""
    return a if len(a) <= 1 else {frozenset([(_written(a), 1)]): 1.0}


def _shortest(forms: list[Polynomial]) -> Polynomial:
    return min(reversed(forms), key=lambda form: _length(_written(form)))


def _length(nodes: Nodes) -> int:
    """About the number of symbols that a reader sees: a bracket counts, and the sign of a power does not."""

    def combine(label: str, parts: list[tuple[int, bool]]) -> tuple[int, bool]:
        brackets = 2 * sum(is_sum for _, is_sum in parts) if label in ("*", "^") else 0
        return (label != "^") + brackets + sum(length for length, _ in parts), label in ("+", "-")

    return (fold(nodes, combine) or (0, False))[0]


def _written(a: Polynomial) -> _Written:
    """The highest powers come first and the constant last, but a sum starts with a positive term if it has one."""
    if not a:
        return (("0", 0),)
    monomials = sorted(a, key=_place)
    first = next((monomial for monomial in monomials if a[monomial] > 0), monomials[0])
    monomials.remove(first)
    nodes = _term(first, abs(a[first]))
    nodes = nodes if a[first] > 0 else call("neg", nodes)
    for monomial in monomials:
        nodes = call("+" if a[monomial] > 0 else "-", nodes, _term(monomial, abs(a[monomial])))
    return tuple(nodes)


def _place(monomial: Monomial) -> tuple[object, ...]:
    """Equal sums must be written alike, to be known for the same factor."""
    highest = max((exponent for _, exponent in monomial), default=0)
    return not monomial, -highest, sorted((len(factor), factor, exponent) for factor, exponent in monomial)


def _term(monomial: Monomial, weight: float) -> list[tuple[str, int]]:
    above: list[list[tuple[str, int]]] = []
    below: list[list[tuple[str, int]]] = []
    for factor, exponent in sorted(monomial, key=lambda power: (len(power[0]), power)):
        power = list(factor) if abs(exponent) == 1 else call("^", factor, [(str(abs(exponent)), 0)])
        (above if exponent > 0 else below).append(power)
    number = simple_number(float(weight))
    if number != [("1", 0)] or not above:
        above.insert(0, number)
    times = partial(call, "*")
    return call("/", reduce(times, above), reduce(times, below)) if below else reduce(times, above)
