"""Names for variables that cannot be misread in any form of a formula."""

from collections.abc import Sequence
from itertools import count, groupby

from evolve.programs.interpreter import FUNCTIONS
from evolve.programs.syntax import NUMBER

_TAKEN = {"pi", "\N{GREEK SMALL LETTER PI}", "asin", "acos", "atan", "sign", "_t", *FUNCTIONS}


def variable_names(wanted: Sequence[str]) -> list[str]:
    """A distinct name for each text. One that is already fit to be a name stays, and others make way for it."""
    names = list(map(_name, wanted))
    given = set()
    for place in sorted(range(len(names)), key=lambda place: names[place] != wanted[place]):
        if names[place] in given:
            numbered = (f"{names[place].rstrip('_')}_{number}" for number in count(2))
            names[place] = next(name for name in numbered if name not in names)
        given.add(names[place])
    return names


def _name(text: str) -> str:
    """`a+b` is a_b, `1e3` is x1e3, and `pi` is pi_."""
    runs = groupby(text, lambda character: f"x{character}".isidentifier())
    name = text if text.isidentifier() else "_".join("".join(run).strip("_") for fits, run in runs if fits)
    if not name.isidentifier():
        return f"x{name}"
    return f"{name}_" if name in _TAKEN or NUMBER.fullmatch(name) else name
