"""A DEAP primitive set as a language with one symbol for each node, so that a program names its nodes exactly."""

from itertools import chain
from typing import Any

from deap import gp

from evolve import CONSTANT, InputError, Language, Symbol
from popstat.sources.deap_types import deap_types
from popstat.sources.trees import deap_meaning


def set_list(given: Any) -> list[gp.PrimitiveSetTyped]:
    """A user's primitive set, or the set of each tree, as a list."""
    psets = list(given) if isinstance(given, list | tuple) and given else [given]
    for pset in psets:
        if not isinstance(pset, gp.PrimitiveSetTyped):
            raise InputError(
                f"this needs a DEAP primitive set, or a list with one for each tree, not {pset!r:.60}"
            )
    return psets


def language_of(pset: gp.PrimitiveSetTyped) -> tuple[Language, list[Any]]:
    """A symbol for each of the set's nodes, and those nodes. A class among them is an ephemeral constant."""
    nodes = {node_key(node): node for node in chain(*pset.primitives.values(), *pset.terminals.values())}
    symbols: dict[Symbol, None] = {}
    for node in nodes.values():
        symbol, value = (CONSTANT, None) if isinstance(node, type) else deap_meaning(node)
        if symbol == CONSTANT and value is not None:
            symbol = Symbol(repr(value), 0)
        if symbol == CONSTANT or symbol in symbols:
            symbol = unnamed_symbol(len(symbols), symbol.arity)
        symbols[symbol] = None
    types = deap_types(zip(symbols, nodes.values(), strict=True), [pset.ret])
    return Language(tuple(symbols), types=types), list(nodes.values())


def unnamed_symbol(code: int, arity: int) -> Symbol:
    return Symbol(f"{CONSTANT.name}{code}", arity)


def node_key(node: Any) -> tuple[Any, ...]:
    """The same for a node, its copies, and the values of an ephemeral constant."""
    return node.name, node.ret, *getattr(node, "args", ())
