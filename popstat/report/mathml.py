"""A formula typeset as MathML, which browsers draw without a script or a font of ours."""

from functools import reduce

from markupsafe import Markup, escape

from evolve.programs.formulas import notation
from evolve.programs.formulas.infix import as_text
from evolve.programs.formulas.logic import CONDITIONS, condition, with_conditions
from evolve.programs.formulas.notation import ATOM, POWER, PRODUCT, Term, bracketed, joined, negated
from evolve.programs.printing import Nodes, fold
from evolve.programs.syntax import NUMBER

MAX_NODES = 150  # a larger formula is easier to read as text that wraps

# Until the end a minus is a bare "-", by which `notation` knows a negative term.
_SIGNS = {"+": "<mo>+</mo>", "-": "-", "*": "<mo>·</mo>"}
_BRACKETS = "<mrow><mo>(</mo>{}<mo>)</mo></mrow>"
_FRACTION = "<mfrac><mrow>{}</mrow><mrow>{}</mrow></mfrac>"
_POWER = "<msup><mrow>{}</mrow><mrow>{}</mrow></msup>"
_TEMPLATES = {
    (notation.PI, 0): "<mi>π</mi>",
    (notation.INDICATOR, 1): "<mrow><mo>[</mo>{}<mo>]</mo></mrow>",
    ("abs", 1): "<mrow><mo>|</mo>{}<mo>|</mo></mrow>",
    ("sqrt", 1): "<msqrt>{}</msqrt>",
}
_WORD = '<mo lspace="{}em" rspace="0.3em">{}</mo>'
_CONDITIONS = {
    notation.AND: "{}<mo>\N{LOGICAL AND}</mo>{}",
    notation.OR: "{}<mo>\N{LOGICAL OR}</mo>{}",
    notation.XOR: "{}<mo>\N{CIRCLED PLUS}</mo>{}",
    notation.NOT: "<mrow><mo>¬</mo>{}</mrow>",
    notation.IF_THEN: "{}".join(
        [_WORD.format(0, "if"), _WORD.format(0.3, "then"), _WORD.format(0.3, "else"), ""]
    ),
    notation.ABOVE: "{}<mo>&gt;</mo>{}",
    notation.BELOW: "{}<mo>&lt;</mo>{}",
}
_NAMES = {notation.CHOICE: "if", notation.GUARDED_DIVISION: "div", notation.GUARDED_LOG: "rlog", "log": "ln"}
_LEGENDS = {
    notation.GUARDED_DIVISION: "div(a, b) is a / b, or 1 where b = 0.",
    notation.GUARDED_LOG: "rlog(a) is ln |a|, or 0 where a = 0.",
    notation.INDICATOR: "A condition in square brackets is 1 where it holds, and otherwise 0.",
    notation.XOR: "a \N{CIRCLED PLUS} b is true where exactly one of a and b is.",
    notation.CHOICE: "if(a, b, c) is b where a holds, and otherwise c.",
}


def mathml(nodes: Nodes, digits: int = 4) -> Markup:
    """The `nodes` and `digits` of an `evolve.Formula`, with a line on any function that is not the usual."""
    nodes = list(nodes)
    if len(nodes) > MAX_NODES:
        return Markup("<p><code>{}</code></p>").format(as_text(nodes, digits))
    short = [(notation.shortened(label, digits), arity) for label, arity in with_conditions(nodes)]
    text = (fold(short, _term) or Term("")).text.replace("-", "<mo>\N{MINUS SIGN}</mo>")
    formula = Markup(f'<div class="scroll" tabindex="0"><math display="block">{text}</math></div>')
    legends = [legend for name, legend in _LEGENDS.items() if any(label == name for label, _ in short)]
    return formula + Markup('<p class="quiet">{}</p>').format(" ".join(legends)) if legends else formula


def _term(label: str, terms: list[Term]) -> Term:
    texts = [term.text for term in terms]
    if label in CONDITIONS:
        return condition(label, terms, _CONDITIONS, _BRACKETS)
    if (label, len(terms)) in _TEMPLATES:
        return Term(_TEMPLATES[label, len(terms)].format(*texts))
    if label in ("/", "%") and len(terms) > 1:
        return Term(reduce(_FRACTION.format, texts), POWER)
    if label in _SIGNS and len(terms) > 1:
        return joined(label, _SIGNS[label], terms, _BRACKETS)
    if (label, len(terms)) == ("^", 2):
        return Term(_POWER.format(bracketed(terms[0], ATOM, _BRACKETS), texts[1]), POWER)
    if label in ("neg", "-") and terms:
        return negated(terms[0], _BRACKETS)
    if terms:
        return Term(_name(_NAMES.get(label, label)) + _BRACKETS.format("<mo>,</mo>".join(texts)))
    return _number(label) if NUMBER.fullmatch(label) else Term(_name(label))


def _name(label: str) -> str:
    return f"<mi>{str(escape(label)).replace('-', '&#45;')}</mi>"


def _number(label: str) -> Term:
    if label.startswith("-"):
        return negated(_number(label[1:]), _BRACKETS)
    mantissa, _, exponent = label.lower().partition("e")
    if not exponent:
        return Term(f"<mn>{mantissa}</mn>")
    scale = _POWER.format("<mn>10</mn>", _number(str(int(exponent))).text)
    return Term(f"<mn>{mantissa}</mn><mo>\N{MULTIPLICATION SIGN}</mo>{scale}", PRODUCT)
