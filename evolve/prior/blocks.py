"""Fragments of programs, written in roles so that other variables can take their places."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from evolve.prior.model import Block
from evolve.prior.nodes import Fold
from evolve.prior.roles import is_variable, own_role
from evolve.programs.fragments import Fragment
from evolve.programs.index import TreeIndex
from evolve.programs.language import Symbol
from evolve.programs.printing import fold

SIZES = range(3, 25)  # of the subtrees that are counted
MOST_BLOCKS = 300
MOST_VARIABLES = 9  # in a block

_PLACEHOLDER = re.compile(r"(<.*>)([1-9])")


def blocks_of(
    folds: Sequence[Fold], real: Sequence[Fragment], roles: Mapping[Symbol, str]
) -> tuple[Block, ...]:
    """The `real` blocks, weighing as if every fold had them, and then the subtrees that recur."""
    known = set(roles.values())
    trees = [list(fragment.nodes()) for fragment in real]
    respelt = {symbol: own_role(symbol) for tree in trees for symbol in tree if not is_variable(symbol)}
    roles = {symbol: role for symbol, role in respelt.items() if role in known} | dict(roles)  # `1.0` is `1`
    fragments = _in_roles(trees, roles)
    blocks = [Block(fragment, len(folds), real=True) for fragment in fragments]
    return (*blocks, *(block for block in _recurring(folds, roles) if block.fragment not in fragments))


def _recurring(folds: Sequence[Fold], roles: Mapping[Symbol, str]) -> list[Block]:
    """The subtrees that most folds have. A fold counts for the share of its programs that have one."""
    weights: Counter[Fragment] = Counter()
    for programs, _ in folds:
        symbols = [programs.language.symbols[code] for code in programs.symbols]
        ends = TreeIndex(programs).end
        for start, stop in zip(programs.offsets, programs.offsets[1:], strict=False):
            subtrees = (
                symbols[node : ends[node]] for node in range(start, stop) if ends[node] - node in SIZES
            )
            weights.update(dict.fromkeys(_in_roles(subtrees, roles), 1 / len(programs)))
    return [Block(fragment, round(weight, 3)) for fragment, weight in weights.most_common(MOST_BLOCKS)]


def _in_roles(trees: Iterable[Sequence[Symbol]], roles: Mapping[Symbol, str]) -> list[Fragment]:
    """The distinct fragments that trees in prefix order make. A symbol with no role is a hole."""
    fragments = []
    for tree in trees:
        names = {symbol: roles[symbol] for symbol in tree if symbol in roles}
        variables = [symbol for symbol in names if is_variable(symbol)]
        for number, variable in enumerate(variables, 1):
            names[variable] += str(number)
        fragment = fold(tree, partial(_renamed, names))
        if fragment and fragment.arguments and len(variables) <= MOST_VARIABLES:
            fragments.append(fragment)
    return list(dict.fromkeys(fragments))


def _renamed(names: Mapping[Symbol, str], name: str, arguments: list[Fragment | None]) -> Fragment | None:
    """A node under its new name or, if it has none, a hole in place of it and all below it."""
    symbol = Symbol(name, len(arguments))
    return Fragment(symbol._replace(name=names[symbol]), tuple(arguments)) if symbol in names else None


def placeholder(word: str) -> tuple[str, int] | None:
    """The class and the number, from 0, of a block's variable."""
    match = _PLACEHOLDER.fullmatch(word)
    return (match[1], int(match[2]) - 1) if match else None
