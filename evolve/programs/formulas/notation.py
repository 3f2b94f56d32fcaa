"""What the written forms share: a few labels of their own, numbers, and when to bracket."""

from fractions import Fraction
from math import isclose, isfinite, pi, sqrt
from typing import NamedTuple

from evolve.programs.assembly import call
from evolve.programs.printing import Nodes, fold
from evolve.programs.syntax import NUMBER

# Labels that no user's function or variable has.
PI = "(pi)"
STEP = "(step)"  # 1 for a positive argument, and otherwise 0
CHOICE = "(if)"  # the second argument if the first holds, and otherwise the third
ABOVE = "(>)"  # a choice's first argument
GUARDED_DIVISION = "(/)"  # 1 for a zero divisor
GUARDED_LOG = "(log)"  # of the absolute value, and 0 at zero
# The arguments and the values of these are 0 or 1.
AND, OR, XOR, NOT, IF_THEN = LOGIC = "(and)", "(or)", "(xor)", "(not)", "(if-then)"
# These two are only shown, and never stored.
BELOW = "(<)"
INDICATOR = "(indicator)"  # 1 where a condition holds, and otherwise 0
TESTED = {CHOICE: 0, GUARDED_DIVISION: 1, GUARDED_LOG: 0}  # the argument that decides between their cases

ALL_DIGITS = 17
SUM, PRODUCT, POWER, ATOM = range(4)

_PI = [(PI, 0)]
_FACTORS: tuple[tuple[float, list[tuple[str, int]]], ...] = (
    (1.0, []),
    (pi, _PI),
    (pi**2, call("^", _PI, [("2", 0)])),
    (sqrt(2), call("sqrt", [("2", 0)])),
    (sqrt(2 * pi), call("sqrt", call("*", [("2", 0)], _PI))),
)
_SHORT_DECIMAL, _LARGEST_WHOLE = 6, 64


class Term(NamedTuple):
    """A piece of a formula, written out."""

    text: str
    binding: int = ATOM  # how tightly its outermost operator binds


def simple_number(value: float, tolerance: float = 1e-13) -> list[tuple[str, int]]:
    """The nodes of a number that is not negative: 0.3 for 0.30000000000000004, and 1/(4 pi) for 0.0795..."""
    short = f"{value:.{_SHORT_DECIMAL}g}"
    if not isfinite(value) or isclose(float(short), value, rel_tol=tolerance):
        return [(short, 0)]
    for factor, nodes in _FACTORS:
        for is_above in (True, False):
            multiple = value / factor if is_above else value * factor
            ratio = Fraction(min(multiple, _LARGEST_WHOLE)).limit_denominator(_LARGEST_WHOLE)
            if ratio.numerator <= _LARGEST_WHOLE and isclose(ratio, multiple, rel_tol=tolerance):
                above = _multiple(ratio.numerator, nodes if is_above else [])
                below = _multiple(ratio.denominator, [] if is_above else nodes)
                return above if below == [("1", 0)] else call("/", above, below)
    return [(repr(value), 0)]


def _multiple(whole: int, factor: list[tuple[str, int]]) -> list[tuple[str, int]]:
    if not factor:
        return [(str(whole), 0)]
    return factor if whole == 1 else call("*", [(str(whole), 0)], factor)


def shortened(label: str, digits: int) -> str:
    """A number to so many significant digits, if that is shorter. Any other label as it is."""
    return min(label, f"{float(label):.{digits}g}", key=len) if NUMBER.fullmatch(label) else label


def has_nested_cases(nodes: Nodes) -> bool:
    """Whether a choice or a guard stands in the test of another, or in a divisor.

    SymPy multiplies out a Piecewise there, in exponential time, and divides by zero in cases that cannot occur.
    Such formulas choose by exponents of 0 and 1 instead, since anything to the power of 0 is 1.
    """

    def combine(label: str, arguments: list[tuple[bool, bool]]) -> tuple[bool, bool]:
        place = (TESTED | {"/": 1}).get(label)
        has_cases = label in TESTED or any(cases for cases, _ in arguments)
        is_nested = place is not None and place < len(arguments) and arguments[place][0]
        return has_cases, is_nested or any(nested for _, nested in arguments)

    return (fold(nodes, combine) or (False, False))[1]


def bracketed(term: Term, binding: int, brackets: str) -> str:
    """A term's text, in brackets if it binds less tightly than `binding`."""
    return brackets.format(term.text) if term.binding < binding else term.text


def joined(operator: str, sign: str, terms: list[Term], brackets: str) -> Term:
    """Terms with `sign` between them. Sums keep their grouping, on which their rounding can depend."""
    binding = SUM if operator in "+-" else PRODUCT
    later_binding = binding if operator == "*" else binding + 1
    later = [
        brackets.format(term.text) if term.text.startswith("-") else bracketed(term, later_binding, brackets)
        for term in terms[1:]
    ]
    return Term(sign.join([bracketed(terms[0], binding, brackets), *later]), binding)


def negated(term: Term, brackets: str) -> Term:
    is_plain = term.binding > SUM and not term.text.startswith("-")
    return Term("-" + (term.text if is_plain else brackets.format(term.text)), PRODUCT)
