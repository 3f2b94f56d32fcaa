"""Programs that are given as good ones, such as published formulas, as folds."""

from collections.abc import Iterable

import numpy as np

from evolve import Language, Population, Symbol
from evolve.prior import Fold
from evolve.prior.roles import own_role
from evolve.programs.assembly import assembled, call
from evolve.programs.printing import fold

MOST_PROGRAMS = 2000  # evenly spaced, out of a longer file
POWERS = range(2, 6)  # that are written out as products
MOST_REPEATED = 50  # nodes in the base of such a power

_Nodes = list[tuple[str, int]]


def given_folds(programs: Population) -> list[Fold]:
    """A fold for each distinct program. Its language has every function, but only its own terminals."""
    programs = programs.take(programs.sizes > 0).distinct()
    chosen = np.unique(np.linspace(0, len(programs) - 1, min(len(programs), MOST_PROGRAMS)).astype(int))
    trees = [_without_powers(programs.nodes(index)) for index in chosen]
    functions = dict.fromkeys(Symbol(*node) for nodes in trees for node in nodes if node[1])
    languages = (
        Language(tuple(functions | dict.fromkeys(Symbol(*node) for node in nodes))) for nodes in trees
    )
    return [Fold(assembled([nodes], language)) for nodes, language in zip(trees, languages, strict=True)]


def _without_powers(nodes: Iterable[tuple[str, int]]) -> _Nodes:
    """`x**2` becomes `x*x`, since most languages for GP have no power."""

    def combine(label: str, arguments: list[_Nodes]) -> _Nodes:
        if len(arguments) == 2 and own_role(Symbol(label, 2)) == "pow" and len(arguments[0]) <= MOST_REPEATED:
            base, exponent = arguments
            for power in POWERS:
                if exponent in ([(f"{power}", 0)], [(f"{power}.0", 0)]):
                    return [("*", 2)] * (power - 1) + base * power
        return call(label, *arguments)

    return fold(nodes, combine) or []
