"""The room that text takes in LaTeX's own type, Computer Modern."""

import re

from evolve.programs.printing import escape_latex

_GROUPS = {
    0.28: "!',.:;[]`il|",
    0.34: " -fj",
    0.39: "()Irst",
    0.45: "cez",
    0.5: '"$*/0123456789\\^_ago{}~?',
    0.56: "JSbdhknpquvxy",
    0.78: "&+<=>@ABCDEFGHKLNOPQRTUVXYZw",
    0.84: "#%m",
    1.03: "MW",
}
_EMS = {character: ems for ems, characters in _GROUPS.items() for character in characters}
_WIDEST_SIGN, _CODE_POINT = 1.03, 5.6
_BREAKS = [re.compile(places) for places in ("(?<=[:;,/])", "(?<=[=_])", "")]  # the best first


def text_width(text: str) -> float:
    """In ems, and a little too much sooner than too little. It allows for what `escape_latex` writes."""
    return sum(_EMS.get(character) or _other_width(character) for character in text)


def _other_width(character: str) -> float:
    return _CODE_POINT if "[U+" in escape_latex(character) else _WIDEST_SIGN


def pieces(word: str, widest: float) -> list[str]:
    """A word cut into pieces of at most so many ems, after its punctuation where that is enough."""
    cut = [word]
    for places in _BREAKS:
        cut = [
            piece for part in cut for piece in (places.split(part) if text_width(part) > widest else [part])
        ]
    return list(filter(None, cut))
