"""A formula as text, for SymPy or for a person to read."""

import builtins
import re
from inspect import isbuiltin
from keyword import iskeyword

from evolve.programs.formulas import notation
from evolve.programs.formulas.logic import as_arithmetic, condition, with_conditions
from evolve.programs.formulas.notation import ATOM, POWER, Term, bracketed, joined, negated, shortened
from evolve.programs.printing import Nodes, fold
from evolve.programs.syntax import NUMBER

_BRACKETS = "({})"
_SIGNS = {"+": " + ", "-": " - ", "*": " * ", "/": " / ", "%": " / "}
_PIECEWISE = {
    notation.ABOVE: "{0} > {1}",
    notation.CHOICE: "Piecewise(({1}, {0}), ({2}, True))",
    notation.GUARDED_DIVISION: "Piecewise((1, Eq({1}, 0)), (({0}) / ({1}), True))",
    notation.GUARDED_LOG: "Piecewise((0, Eq({0}, 0)), (log(abs({0})), True))",
}
_BY_EXPONENTS = {
    notation.ABOVE: "max(sign({0} - ({1})), 0)",
    notation.CHOICE: "(({1})**{0} * ({2})**(1 - {0}))",
    notation.GUARDED_DIVISION: "((({0}) / ({1}))**sign(abs({1})))",
    notation.GUARDED_LOG: "log(abs({0})**sign(abs({0})))",
}
_IN_WORDS = {
    notation.AND: "{0} and {1}",
    notation.OR: "{0} or {1}",
    notation.XOR: "{0} xor {1}",
    notation.NOT: "not {0}",
    notation.IF_THEN: "if {0} then {1} else {2}",
    notation.ABOVE: "{0} > {1}",
    notation.BELOW: "{0} < {1}",
}
_PLAIN_NAME = re.compile(r"[a-z]\d*|X\d+")  # known to be free without importing SymPy, which is slow
_LONGEST_REPEATED = (
    500  # characters. A tested argument is written twice, which doubles the text at each level.
)


def as_infix(nodes: Nodes, digits: int) -> str:
    nodes = as_arithmetic(nodes)
    cases = _BY_EXPONENTS if notation.has_nested_cases(nodes) else _PIECEWISE
    return _text(nodes, digits, {notation.STEP: "max(sign({0}), 0)", **cases}, {})


def as_text(nodes: Nodes, digits: int) -> str:
    """The infix, but with any logic in words, and with `a < b` for the number that is 1 where it holds."""
    nodes = list(nodes)
    if not any(label in (*notation.LOGIC, notation.STEP) for label, _ in nodes):
        return as_infix(nodes, digits)
    choices = {notation.INDICATOR: "({0})", notation.CHOICE: "(if {0} then {1} else {2})"}
    return _text(with_conditions(nodes), digits, _PIECEWISE | choices, _IN_WORDS)


def _text(nodes: Nodes, digits: int, cases: dict[str, str], conditions: dict[str, str]) -> str:
    templates = {notation.PI: "pi", **cases}

    def combine(label: str, terms: list[Term]) -> Term:
        if label in conditions:
            return condition(label, terms, conditions, _BRACKETS)
        texts = [term.text for term in terms]
        is_repeated = label in notation.TESTED and cases[label].count(f"{{{notation.TESTED[label]}}}") > 1
        if is_repeated and len(tested := texts[notation.TESTED[label]]) > _LONGEST_REPEATED:
            texts[notation.TESTED[label]] = "_t"
            return Term(f"Lambda(_t, {cases[label].format(*texts)})({tested})")
        if label in templates:
            return Term(templates[label].format(*texts))
        if label in _SIGNS and len(terms) > 1:
            return joined(label, _SIGNS[label], terms, _BRACKETS)
        if (label, len(terms)) == ("^", 2):
            return Term("**".join(bracketed(term, ATOM, _BRACKETS) for term in terms), POWER)
        if label in ("neg", "-") and terms:
            return negated(terms[0], _BRACKETS)
        if terms:
            return Term(f"{label}({', '.join(texts)})")
        if not NUMBER.fullmatch(label):
            return Term(label if _is_free(label) else f"Symbol({label!r})")
        return Term(shortened(label, digits), notation.PRODUCT if label.startswith("-") else ATOM)

    return (fold(nodes, combine) or Term("")).text


def with_bare_names(text: str) -> str:
    """Each `Symbol('E')` becomes `E`, for a reader other than SymPy."""
    return re.sub(r"\bSymbol\('(\w+)'\)", r"\1", text)


def _is_free(name: str) -> bool:
    """Whether `sympify` takes the name for a variable, and not for syntax, a constant or a function."""
    if _PLAIN_NAME.fullmatch(name):
        return True
    import sympy

    is_taken = iskeyword(name) or name in sympy.__all__ or isbuiltin(vars(builtins).get(name))
    return name.isidentifier() and not is_taken
