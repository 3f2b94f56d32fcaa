"""Programs from their nodes: the way back from `Population.nodes`."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from evolve.programs.language import CONSTANT, Language, Symbol
from evolve.programs.population import Population
from evolve.programs.printing import Nodes
from evolve.programs.syntax import NUMBER


def assembled(programs: Iterable[Nodes], language: Language | None = None) -> Population:
    """The programs in `language`, which gains any symbol that it lacks.

    A number is an ephemeral constant, unless the language has a terminal of that name.
    """
    language = Language(()) if language is None else language
    codes = {symbol: code for code, symbol in enumerate(language.symbols)}
    trees = [list(nodes) for nodes in programs]
    nodes = list(chain.from_iterable(trees))
    distinct = {node: place for place, node in enumerate(dict.fromkeys(nodes))}  # each is read only once
    symbols, constants = np.empty(len(distinct), np.int64), np.zeros(len(distinct))
    for node, place in distinct.items():
        if node in codes:
            symbols[place] = codes[node]
        elif not node[1] and NUMBER.fullmatch(node[0]):
            symbols[place], constants[place] = codes.setdefault(CONSTANT, len(codes)), float(node[0])
        else:
            symbols[place] = codes.setdefault(Symbol(*node), len(codes))
    if len(codes) > len(language):
        language = replace(language, symbols=tuple(codes))
    places = np.fromiter(map(distinct.__getitem__, nodes), np.int64, len(nodes))
    return Population.of(language, symbols[places], list(map(len, trees)), constants[places])


def call(function: str, *arguments: Nodes) -> list[tuple[str, int]]:
    """The nodes of a function of these arguments."""
    return [(function, len(arguments)), *chain(*arguments)]


def number(value: float) -> list[tuple[str, int]]:
    """The one node of a constant."""
    return [(repr(float(value)), 0)]
