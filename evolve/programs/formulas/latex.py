"""A formula for LaTeX's math mode."""

import re
from collections import Counter
from math import inf
from textwrap import fill

from evolve.programs.formulas import notation
from evolve.programs.formulas.logic import CONDITIONS, condition, with_conditions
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
from evolve.programs.formulas.widths import pieces, text_width
from evolve.programs.printing import GREEK, Nodes, escape_latex, fold

LINE_WIDTH = 31.0  # ems. An article has 33 or more.

_BRACKETS = r"\left({}\right)"
_SIGNS = {"+": " + ", "-": " - ", "*": r" \cdot "}
_TEMPLATES = {
    (notation.PI, 0): r"\pi",
    (notation.INDICATOR, 1): r"\mathbf{{1}}\left[{0}\right]",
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
_CONDITIONS = {
    notation.AND: r"{0} \land {1}",
    notation.OR: r"{0} \lor {1}",
    notation.XOR: r"{0} \oplus {1}",
    notation.NOT: r"\lnot {0}",
    notation.IF_THEN: r"\text{{if }} {0} \mathrel{{\text{{then}}}} {1} \mathrel{{\text{{else}}}} {2}",
    notation.ABOVE: "{0} > {1}",
    notation.BELOW: "{0} < {1}",
}
_OPERATOR_WIDTHS = {
    **dict.fromkeys(("+", "-", "neg", *CONDITIONS), 1.4),
    **{"*": 0.8, "^": 0.1, notation.IF_THEN: 3.1},
}
_BREAK = r"\penalty900 "  # where a line may end, if it cannot end after an operator
_BREAKABLE_SIGNS = {
    **{sign: rf" {sign}\allowbreak " for sign in "+-"},
    **{"*": r" \cdot ", "/": r" \mathbin{/} ", "%": r" \mathbin{/} "},
}
_NAMES = {notation.GUARDED_DIVISION: "div", notation.GUARDED_LOG: "rlog", "log": "ln", "^": "pow"}
_LEGENDS = {
    notation.GUARDED_DIVISION: r"\operatorname{div}(a, b) = a / b \text{, or 1 at } b = 0",
    notation.GUARDED_LOG: r"\operatorname{rlog}(a) = \ln|a| \text{, or 0 at } a = 0",
}
_NUMBER = re.compile(r"(-?\d+\.?\d*)(?:e([-+]?\d+))?", re.ASCII)
_LETTER = re.compile(rf"([A-Za-z]|{'|'.join([*GREEK, *GREEK.values()])})([0-9]*|_[A-Za-z0-9]+)")


def as_latex(nodes: Nodes, digits: int) -> str:
    nodes = list(nodes)
    return r", \quad ".join([_typeset(nodes, digits, inf)[0].text, *_legends(nodes)])


def as_latex_display(nodes: Nodes, digits: int) -> str:
    """A formula that is wider than a line is set as a paragraph, in which LaTeX can break it."""
    nodes = list(nodes)
    term, width = _typeset(nodes, digits, LINE_WIDTH)
    if width <= LINE_WIDTH:
        lines = [rf"\[ {term.text} \]"]
    else:
        source = fill(term.text, break_long_words=False, break_on_hyphens=False, width=100)
        lines = [
            r"\par\medskip{\centering\setlength{\lineskip}{4pt}$\displaystyle",
            source,
            r"$\par}\medskip",
        ]
    return "\n".join([*lines, *(rf"\[ {legend} \]" for legend in _legends(nodes)), ""])


def _legends(nodes: list[tuple[str, int]]) -> list[str]:
    return [legend for guard, legend in _LEGENDS.items() if any(label == guard for label, _ in nodes)]


def _typeset(nodes: list[tuple[str, int]], digits: int, widest: float) -> tuple[Term, float]:
    """With its width. Parts of more than `widest` ems are written in a form that can be broken."""
    # x1 and x_1 would look alike, and so would a variable called pi and the number.
    variables = {label for label, arity in nodes if not arity and _LETTER.fullmatch(label)}
    meanings = Counter([r"\pi", *(_terminal(label).text for label in variables)])

    def combine(label: str, parts: list[tuple[Term, float]]) -> tuple[Term, float]:
        label = shortened(label, digits)
        terms, width = [term for term, _ in parts], _width(label, parts)
        if width > widest:
            return _breakable(label, terms), width
        if terms or label == notation.PI:
            return _call(label, terms), width
        term = _terminal(label)
        return _as_text(label) if meanings[term.text] > 1 else term, width

    return fold(with_conditions(nodes), combine) or (Term(""), 0.0)


def _width(label: str, parts: list[tuple[Term, float]]) -> float:
    """In ems, and too much sooner than too little."""
    widths = [width for _, width in parts]
    if not parts:
        return 1.1 * text_width(label) + (3 if "e" in label and _NUMBER.fullmatch(label) else 0.2)
    if label in ("/", "%"):
        return max(widths) + sum(widths) / 8 + 0.5  # the sum keeps it from growing higher than a page
    if label not in _OPERATOR_WIDTHS:
        return text_width(label) + 2.5 + 0.5 * len(parts) + sum(widths)
    loosest = PRODUCT if label in _SIGNS else ATOM if label == "^" else POWER  # that needs no brackets
    may_need_brackets = (term for term, _ in parts[label in ("+", "-") and len(parts) > 1 :])
    bracketed_parts = sum(term.binding < loosest or term.text.startswith("-") for term in may_need_brackets)
    return _OPERATOR_WIDTHS[label] * max(len(parts) - 1, 1) + 1.8 * bracketed_parts + sum(widths)


def _call(label: str, terms: list[Term]) -> Term:
    texts = [term.text for term in terms]
    if label in CONDITIONS:
        return condition(label, terms, _CONDITIONS, _BRACKETS)
    if (label, len(terms)) in _TEMPLATES:
        return Term(_TEMPLATES[label, len(terms)].format(*texts))
    if label in ("/", "%") and len(terms) > 1:
        return Term(r"\frac{" * (len(texts) - 1) + texts[0] + "".join(f"}}{{{t}}}" for t in texts[1:]), POWER)
    if label in _SIGNS and len(terms) > 1:
        return joined(label, _SIGNS[label], terms, _BRACKETS)
    if (label, len(terms)) == ("^", 2):
        return Term(f"{bracketed(terms[0], ATOM, _BRACKETS)}^{{{texts[1]}}}", POWER)
    if label in ("neg", "-"):
        return negated(terms[0], _BRACKETS)
    return Term(_as_text(label).text + _BRACKETS.format(", ".join(texts)))


def _breakable(label: str, terms: list[Term]) -> Term:
    """LaTeX breaks no fraction, root or exponent, and nothing between brackets that grow."""
    texts, brackets = [term.text for term in terms], f"({_BREAK}{{}}{_BREAK})"
    if label in CONDITIONS:
        return condition(label, terms, _CONDITIONS, brackets)
    if label == notation.CHOICE:
        return Term(brackets.format(_CONDITIONS[notation.IF_THEN].format(*texts)))
    if label == notation.INDICATOR:
        return Term(rf"\mathbf{{1}}[{_BREAK}{texts[0]}{_BREAK}]")
    if label in _BREAKABLE_SIGNS and len(terms) > 1:
        return joined(label, _BREAKABLE_SIGNS[label], terms, brackets)
    if (label, len(terms)) == ("^", 2) and texts[1].isdigit():
        return Term(f"{brackets.format(texts[0])}^{{{texts[1]}}}", POWER)
    if label in ("neg", "-") and terms:
        return negated(terms[0], brackets)
    name = _BREAK.join(_as_text(piece).text for piece in pieces(_NAMES.get(label, label), LINE_WIDTH / 2))
    return Term(name + brackets.format(f",{_BREAK}".join(texts)) if terms else name)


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
