"""Templates: pieces of programs with open nodes, which the prior fills in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evolve.prior.blocks import placeholder
from evolve.prior.model import Prior
from evolve.prior.roles import Roles
from evolve.programs.fragments import HOLE, Fragment
from evolve.programs.index import NONE

OPEN = NONE  # the symbol of a node that has none yet

# The columns of a table of templates' nodes, which stand in prefix order. An open node takes any subtree,
# unless it is a block's variable: then it has a role, and a number that it shares with its copies in the block.
SYMBOL, ROLE, VARIABLE = range(3)
_Node = tuple[int, int, int]


class Productions(NamedTuple):
    """What may follow from drawing each symbol: first its own open arguments, then the blocks that it heads."""

    nodes: np.ndarray  # of all of them, end to end
    offsets: np.ndarray
    first: np.ndarray  # those of symbol s are first[s]:first[s + 1]
    odds: np.ndarray  # of each, against the symbol's first
    n_variables: np.ndarray
    n_open: np.ndarray  # the copies of a variable count once

    @classmethod
    def of(cls, prior: Prior, roles: Roles) -> "Productions":
        """With the blocks that a language of these roles can spell."""
        spelling = {
            (role, symbol.arity): code for code, (symbol, own) in enumerate(roles.items()) for role in own
        }
        uses = prior.symbols.given(()).counts.get((), {})
        found = [
            ([(code, NONE, NONE)] + [(OPEN, NONE, NONE)] * symbol.arity, 1.0)
            for code, symbol in enumerate(roles)
        ]
        for block in prior.blocks:
            if nodes := _spelt(block.fragment, spelling, prior.role_names):
                found.append((nodes, block.weight / (1 + uses.get(block.fragment.symbol.name, 0))))
        templates, odds = zip(*sorted(found, key=lambda pair: pair[0][0][SYMBOL]), strict=True)
        n_variables = np.array([len({node for node in nodes if node[ROLE] != NONE}) for nodes in templates])
        return cls(
            nodes=np.concatenate(templates),
            offsets=np.cumsum([0, *map(len, templates)]),
            first=np.searchsorted([nodes[0][SYMBOL] for nodes in templates], np.arange(len(roles) + 1)),
            odds=np.array(odds),
            n_variables=n_variables,
            n_open=n_variables + [nodes.count((OPEN, NONE, NONE)) for nodes in templates],
        )


def _spelt(fragment: Fragment, spelling: dict[tuple[str, int], int], names: Sequence[str]) -> list[_Node]:
    """A block as a template, or nothing if the language lacks a part of it."""
    nodes = []
    for word, arity in fragment.nodes():
        variable = placeholder(word)
        if (word, arity) == (HOLE, 0):
            nodes.append((OPEN, NONE, NONE))
        elif variable and (variable[0], 0) in spelling:
            nodes.append((OPEN, names.index(variable[0]), variable[1]))
        elif (word, arity) in spelling:
            nodes.append((spelling[word, arity], NONE, NONE))
        else:
            return []
    return nodes
