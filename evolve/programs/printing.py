"""Programs as text. Nothing here recurses, so any height prints."""

import unicodedata
from collections.abc import Callable, Iterable
from typing import TypeVar

Nodes = Iterable[tuple[str, int]]  # labels and arities, in prefix order
Value = TypeVar("Value")

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi "
    "psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_NAMES.split(), strict=True))
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_SIGNS = {"\u00d7": "times", "·": "cdot", "≤": "leq", "≥": "geq", "≈": "approx", "→": "to", "∞": "infty"}
_LATEX_ESCAPES = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}"},
    **{"\u00b5": r"\ensuremath{\mu}", "°": r"\ensuremath{{}^\circ}", "±": r"\ensuremath{\pm}"},
    **{"²": r"\ensuremath{{}^2}", "³": r"\ensuremath{{}^3}", "\u2013": "--", "\u2212": r"\ensuremath{-}"},
    **{"…": r"\dots{}", "“": "``", "”": "''", "\u2018": "`", "\u2019": "'", "\u2014": "---", "\u00a0": "~"},
    **{sign: rf"\ensuremath{{\{name}}}" for sign, name in _SIGNS.items()},
    "†": r"$^\dagger$",
}


def fold(nodes: Nodes, combine: Callable[[str, list[Value]], Value]) -> Value | None:
    """Apply `combine(label, arguments)` from the leaves up. An empty program gives None."""
    stack: list[Value] = []
    for label, arity in reversed(list(nodes)):
        stack.append(combine(label, [stack.pop() for _ in range(arity)]))
    return stack[0] if stack else None


def lisp(nodes: Nodes) -> str:
    def combine(label: str, arguments: list[str]) -> str:
        return f"({label} {' '.join(arguments)})" if arguments else label

    return fold(nodes, combine) or ""


def escape_latex(text: str) -> str:
    """Any text, in ASCII that pdflatex sets without further packages."""
    return "".join(map(_latex_character, unicodedata.normalize("NFC", text)))


def _latex_character(character: str) -> str:
    """Where LaTeX has no such character, its code point stands in, as in [U+6570]."""
    if character in _LATEX_ESCAPES:
        return _LATEX_ESCAPES[character]
    if character.isascii():
        return character if character.isprintable() else " "
    if character in GREEK:
        return rf"\ensuremath{{\{GREEK[character]}}}"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[U+{ord(character):04X}]}}"
