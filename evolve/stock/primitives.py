"""A language as a DEAP primitive set, in which each node is named by its symbol's index."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from deap import gp

from evolve.errors import InputError
from evolve.programs.language import Language
from evolve.programs.types import ANY

_STAND_IN = "stand-in"
_EVERY_TYPE = -1  # what a place wants if it takes any type. A node that returns ANY is of a narrower one


class LanguagePrimitives(gp.PrimitiveSetTyped):
    """The types are numbers: DEAP's crossover draws from a set of them, and classes have no fixed order there.

    DEAP's generators fail at a type that has no function or no terminal. Such a type lists a stand-in, which
    `generate` replaces with one of the lowest subtrees of that type.
    """

    def __init__(self, language: Language) -> None:
        types, by_symbol = language.types, language.types.of_symbols(language.symbols)
        signatures = [(code, signature) for code, own in enumerate(by_symbol) for signature in own]
        names = dict.fromkeys([*types.wanted(language.symbols), *(one.returns for _, one in signatures)])
        returned: dict[str, Any] = {name: number for number, name in enumerate(names)}
        wanted = returned | {ANY: _EVERY_TYPE}
        if not language.is_typed:
            returned = wanted = dict.fromkeys(names, object)
        super().__init__("program", [], wanted[types.root])

        fitting: dict[Any, list[Any]] = {kind: [] for kind in [*returned.values(), *wanted.values()]}
        for code, signature in signatures:
            node = _node(
                language, code, returned[signature.returns], [wanted[one] for one in signature.takes]
            )
            places = {wanted[name] for name in names if types.fits(signature.returns, name)}
            for kind in places | {node.ret}:
                fitting[kind].append(node)
        self.endings = _lowest_roots(fitting)
        if self.ret not in self.endings:
            raise InputError(f"no program of type {types.root} can be completed with terminals")
        for kind in self.endings:
            usable = [node for node in fitting[kind] if self.endings.keys() >= set(_arguments(node))]
            stand_in = [gp.Primitive(_STAND_IN, [], kind)]
            self.primitives[kind] = [node for node in usable if _arguments(node)] or stand_in
            self.terminals[kind] = [node for node in usable if not _arguments(node)] or stand_in
        self.prims_count = sum(bool(signature.takes) for _, signature in signatures)
        self.terms_count = len(signatures) - self.prims_count


def generate(
    method: Callable[..., list[Any]], pset: LanguagePrimitives, min_: int, max_: int, type_: Any = None
) -> list[Any]:
    """The nodes that one of DEAP's generators gives, without stand-ins."""
    nodes: list[Any] = []
    for node in method(pset, min_, max_, type_):
        nodes += _lowest_subtree(pset, node.ret) if node.name == _STAND_IN else [node]
    return nodes


def _lowest_subtree(pset: LanguagePrimitives, kind: Any) -> Iterator[Any]:
    node = random.choice(pset.endings[kind])
    yield node() if callable(node) else node
    for argument in _arguments(node):
        yield from _lowest_subtree(pset, argument)


def _lowest_roots(fitting: dict[Any, list[Any]]) -> dict[Any, list[Any]]:
    """The roots of each type's lowest subtrees. A type that has no finite subtree is left out."""
    roots: dict[Any, list[Any]] = {}
    for _ in fitting:
        lower = set(roots)
        for kind, nodes in fitting.items():
            if found := [node for node in nodes if lower.issuperset(_arguments(node))]:
                roots.setdefault(kind, found)
    return roots


def _node(language: Language, code: int, returns: Any, takes: list[Any]) -> Any:
    if code == language.constant:
        return gp.MetaEphemeral(str(code), partial(random.uniform, *language.constant_range), returns)
    return gp.Primitive(str(code), takes, returns) if takes else gp.Terminal(code, False, returns)


def _arguments(node: Any) -> list[Any]:
    return getattr(node, "args", [])
