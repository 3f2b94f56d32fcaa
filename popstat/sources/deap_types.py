"""The types of DEAP's nodes, as a language's types."""

from collections.abc import Iterable
from itertools import chain, permutations
from typing import Any

from evolve import Symbol
from evolve.programs.types import ANY, Signature, Types


def deap_types(nodes: Iterable[tuple[Symbol, Any]], roots: Iterable[type]) -> Types:
    """The types that these nodes give their symbols. As in DEAP, a class may stand for those that it inherits.

    The root's type is the narrowest that all of `roots` fit. A node that was made by hand may have None, or
    anything else, in place of a class, and then says nothing.
    """
    roots = {root for root in roots if isinstance(root, type)}
    listed = dict.fromkeys((symbol.name, node.ret, *getattr(node, "args", ())) for symbol, node in nodes)
    described: list[Any] = [one for one in listed if all(isinstance(kind, type) for kind in one[1:])]
    names = _names(chain(*(classes for _, *classes in described), roots))
    candidates = [kind for kind in names if all(issubclass(root, kind) for root in roots)]
    narrowest = [kind for kind in candidates if all(issubclass(kind, other) for other in candidates)]
    wanted = {*narrowest, *(kind for _, _, *takes in described for kind in takes)}
    if len(names) == 1 or wanted <= {object}:
        return Types()
    signatures = [
        Signature(name, names[returns], tuple(names[kind] for kind in takes))
        for name, returns, *takes in described
    ]
    subtypes = [(names[one], names[other]) for one, other in permutations(names, 2) if issubclass(one, other)]
    return Types(
        tuple(sorted(signatures)), names[narrowest[0]] if narrowest else ANY, tuple(sorted(subtypes))
    )


def type_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def _names(classes: Iterable[type]) -> dict[type, str]:
    """A name for each class. Classes that share theirs are told apart by primes."""
    names: dict[type, str] = {}
    for kind in dict.fromkeys(classes):
        name = type_name(kind)
        while name in names.values():
            name += "'"
        names[kind] = name
    return names
