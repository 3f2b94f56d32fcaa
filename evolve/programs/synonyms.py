"""The other names by which a function is known."""

import re

SYNONYMS = {  # by the usual name
    "+": ("add", "plus", "sum"),
    "-": ("sub", "subtract", "minus"),
    "*": ("mul", "mult", "multiply", "times"),
    "/": ("div", "divide", "truediv", "division"),
    "pow": ("^", "**", "power"),
    "log": ("ln",),
    "neg": ("negative", "negate"),
    "if": ("ifthenelse", "ifelse", "ite"),
    "and": ("&", "&&"),
    "or": ("|", "||"),
    "not": ("!", "~"),
    "<": ("lt", "less"),
}
_USUAL = {synonym: usual for usual, synonyms in SYNONYMS.items() for synonym in synonyms}
_PROTECTED = {"/": "%", "pdiv": "%", "rlog": "log", "plog": "log"}
_DECORATION = re.compile(r"^(protected|safe)|_")


def usual_name(name: str) -> str:
    """In ordinary mathematics, where nothing is protected: `Div` is `/`."""
    return _USUAL.get(name.lower(), name.lower())


def protected_name(name: str) -> str:
    """In a program, whose functions are all protected: `div` and `protectedDiv` are both `%`."""
    usual = usual_name(_DECORATION.sub("", name.lower()) or name)
    return _PROTECTED.get(usual, usual)
