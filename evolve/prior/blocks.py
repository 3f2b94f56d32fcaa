"""Fragments of programs, written in roles so that other variables can take their places."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from evolve.prior.model import HOLE, Block, Pattern
from evolve.prior.nodes import Fold
from evolve.prior.roles import is_variable, own_role
from evolve.programs.index import TreeIndex
from evolve.programs.language import Symbol

SIZES = range(3, 25)  # of the subtrees that are counted
MOST_BLOCKS = 300
MOST_VARIABLES = 9  # in a block

_PLACEHOLDER = re.compile(r"(<.*>)([1-9])")


def blocks_of(
    folds: Sequence[Fold], real: Sequence[Sequence[Symbol]], roles: Mapping[Symbol, str]
) -> tuple[Block, ...]:
    """The `real` blocks, weighing as if every fold had them, and then the subtrees that recur."""
    known = set(roles.values())
    respelt = {symbol: own_role(symbol) for tree in real for symbol in tree if not is_variable(symbol)}
    roles = {symbol: role for symbol, role in respelt.items() if role in known} | dict(roles)  # `1.0` is `1`
    patterns = dict.fromkeys(pattern_of(tree, roles) for tree in real)
    blocks = [Block(pattern, len(folds), real=True) for pattern in patterns if isinstance(pattern, tuple)]
    return (*blocks, *(block for block in _recurring(folds, roles) if block.pattern not in patterns))


def _recurring(folds: Sequence[Fold], roles: Mapping[Symbol, str]) -> list[Block]:
    """The subtrees that most folds have. A fold counts for the share of its programs that have one."""
    weights: Counter[Pattern] = Counter()
    for programs, _ in folds:
        symbols = [programs.language.symbols[code] for code in programs.symbols]
        ends = TreeIndex(programs).end
        for start, stop in zip(programs.offsets, programs.offsets[1:], strict=False):
            subtrees = (
                symbols[node : ends[node]] for node in range(start, stop) if ends[node] - node in SIZES
            )
            patterns = dict.fromkeys(pattern_of(subtree, roles) for subtree in subtrees)
            weights.update({pattern: 1 / len(programs) for pattern in patterns if pattern})
    return [Block(pattern, round(weight, 3)) for pattern, weight in weights.most_common(MOST_BLOCKS)]


def pattern_of(symbols: Sequence[Symbol], roles: Mapping[Symbol, str]) -> "Pattern | None":
    """A tree in prefix order as a pattern, unless it has too many variables. A symbol with no role is a hole."""
    variables = list(dict.fromkeys(symbol for symbol in symbols if is_variable(symbol) and symbol in roles))
    stack: list[Pattern] = []
    for symbol in reversed(symbols):
        arguments = [stack.pop() for _ in range(symbol.arity)]
        if symbol in variables:
            stack.append(f"{roles[symbol]}{variables.index(symbol) + 1}")
        elif symbol not in roles:
            stack.append(HOLE)
        else:
            stack.append((roles[symbol], *arguments) if arguments else roles[symbol])
    return stack[0] if len(variables) <= MOST_VARIABLES else None


def prefix(pattern: Pattern) -> Iterator[tuple[str, int]]:
    """The pattern's words in prefix order, with their numbers of arguments."""
    if isinstance(pattern, str):
        yield pattern, 0
    else:
        yield str(pattern[0]), len(pattern) - 1
        for argument in pattern[1:]:
            yield from prefix(argument)


def placeholder(word: str) -> tuple[str, int] | None:
    """The class and the number, from 0, of a pattern's variable."""
    match = _PLACEHOLDER.fullmatch(word)
    return (match[1], int(match[2]) - 1) if match else None
