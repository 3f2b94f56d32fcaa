"""A formula for LaTeX's math mode."""

import re
from collections import Counter

from evolve.programs.formulas import notation
from evolve.programs.formulas.notation import (
    ATOM,
    POWER,
    PRODUCT,
    Term,
    bracketed,
    joined,
    negated,
    shortened,
)
from evolve.programs.printing import GREEK, Nodes, escape_latex, fold

_BRACKETS = r"\left({}\right)"
_SIGNS = {"+": " + ", "-": " - ", "*": r" \cdot "}
_TEMPLATES = {
    (notation.PI, 0): r"\pi",
    (notation.STEP, 1): r"\mathbf{{1}}\left[{0} > 0\right]",
    (notation.ABOVE, 2): "{0} > {1}",
    (notation.CHOICE, 3): r"\left(\begin{{cases}} {1} & {0} \\ {2} & \text{{otherwise}} \end{{cases}}\right)",
    (notation.GUARDED_DIVISION, 2): r"\operatorname{{div}}\left({0}, {1}\right)",
    (notation.GUARDED_LOG, 1): r"\operatorname{{rlog}}\left({0}\right)",
    ("abs", 1): r"\left|{0}\right|",
    ("sqrt", 1): r"\sqrt{{{0}}}",
    ("log", 1): r"\ln\left({0}\right)",
    **{(name, 1): rf"\{name}\left({{0}}\right)" for name in ("sin", "cos", "tan", "tanh", "exp")},
    **{(f"a{name}", 1): rf"\arc{name}\left({{0}}\right)" for name in ("sin", "cos", "tan")},
    **{(name, 2): rf"\{name}\left({{0}}, {{1}}\right)" for name in ("min", "max")},
}
_LEGENDS = {
    notation.GUARDED_DIVISION: r"\operatorname{div}(a, b) = a / b \text{, or 1 at } b = 0",
    notation.GUARDED_LOG: r"\operatorname{rlog}(a) = \ln|a| \text{, or 0 at } a = 0",
}
_NUMBER = re.compile(r"(-?\d+\.?\d*)(?:e([-+]?\d+))?", re.ASCII)
_LETTER = re.compile(rf"([A-Za-z]|{'|'.join([*GREEK, *GREEK.values()])})([0-9]*|_[A-Za-z0-9]+)")


def as_latex(nodes: Nodes, digits: int) -> str:
    def combine(label: str, terms: list[Term]) -> Term:
        texts = [term.text for term in terms]
        if (label, len(terms)) in _TEMPLATES:
            return Term(_TEMPLATES[label, len(terms)].format(*texts))
        if label in ("/", "%") and len(terms) > 1:
            return Term(
                r"\frac{" * (len(texts) - 1) + texts[0] + "".join(f"}}{{{t}}}" for t in texts[1:]), POWER
            )
        if label in _SIGNS and len(terms) > 1:
            return joined(label, _SIGNS[label], terms, _BRACKETS)
        if (label, len(terms)) == ("^", 2):
            return Term(f"{bracketed(terms[0], ATOM, _BRACKETS)}^{{{texts[1]}}}", POWER)
        if label in ("neg", "-") and terms:
            return negated(terms[0], _BRACKETS)
        if terms:
            return Term(rf"\text{{{escape_latex(label)}}}" + _BRACKETS.format(", ".join(texts)))
        term = _terminal(shortened(label, digits))
        return _as_text(label) if meanings[term.text] > 1 else term

    nodes = list(nodes)
    # x1 and x_1 would look alike, and so would a variable called pi and the number.
    variables = {label for label, arity in nodes if not arity and _LETTER.fullmatch(label)}
    meanings = Counter([r"\pi", *(_terminal(label).text for label in variables)])
    legends = [legend for guard, legend in _LEGENDS.items() if any(label == guard for label, _ in nodes)]
    return r", \quad ".join([(fold(nodes, combine) or Term("")).text, *legends])


def _terminal(label: str) -> Term:
    if number := _NUMBER.fullmatch(label):
        mantissa, exponent = number.groups()
        text = rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
        return Term(text, PRODUCT if exponent or label.startswith("-") else ATOM)
    if variable := _LETTER.fullmatch(label):
        name, index = GREEK.get(variable[1], variable[1]), variable[2].lstrip("_")
        letter = name if len(name) == 1 else f"\\{name}"
        return Term(f"{letter}_{{{index}}}" if index else letter)
    return _as_text(label)


def _as_text(label: str) -> Term:
    return Term(rf"\text{{{escape_latex(label)}}}")
