"""Programs as DEAP's trees, and a language as its primitive set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress, pairwise
from random import Random
from typing import Any

import numpy as np
from deap import gp

from evolve.programs.growing import type_choices
from evolve.programs.language import CONSTANT, Language
from evolve.programs.population import Population
from evolve.programs.typechecking import read_types
from evolve.programs.types import ANY, Signature

_FIRST_NAME = 256  # a node is named by one character, so that one `join` encodes a whole generation

Options = list[dict[Any, list[Any]]]  # [levels allowed below][type]: nodes. The last row serves for more


class Fitness(float):
    """A tree's fitness for DEAP's selections: minus its error. DEAP's own class would slow a run by a quarter."""

    __slots__ = ("crowding_dist",)
    weights = (-1.0,)

    @property
    def values(self) -> tuple[float]:
        return (-self,)

    @property
    def wvalues(self) -> tuple[float]:
        return (float(self),)

    def dominates(self, other: "Fitness") -> bool:
        return self > other


class Tree(gp.PrimitiveTree):
    """One individual, as DEAP's operators take it: a list of nodes in prefix order, with a fitness."""

    __slots__ = ("case_errors", "fitness")
    fitness: Fitness
    case_errors: np.ndarray  # only if the sampler wants cases
    __init__ = list.__init__
    __setitem__ = list.__setitem__  # DEAP would check that each slice is a whole subtree, which is slow

    def __deepcopy__(self, memo: dict[int, Any]) -> "Tree":
        copy: Tree = super().__deepcopy__(memo)  # which knows nothing of slots
        if hasattr(self, "fitness"):
            copy.fitness = Fitness(self.fitness)
        if hasattr(self, "case_errors"):
            copy.case_errors = self.case_errors
        return copy


class LanguageSet(gp.PrimitiveSetTyped):
    """A language as DEAP's primitive set, with a node for each signature. A type is its name, or `object` for any.

    Attributes:
        fitting: Each pair of a type that is returned and one that it may stand for.
        grown: The nodes whose subtrees can be finished in time.
        full: The functions among those, if there are any.
        smallest: The roots of the smallest subtrees.
    """

    def __init__(self, language: Language, rng: Random) -> None:
        types = language.types
        super().__init__("program", [], _deap_type(types.root))
        self.language = language
        signatures = types.in_order(language.symbols)
        self._nodes = [self._node(rng, code, signature) for code, signature in signatures]
        kinds = dict.fromkeys(types.wanted(language.symbols) + [one.returns for _, one in signatures])
        self.fitting = {(_deap_type(a), _deap_type(b)) for a in kinds for b in kinds if types.fits(a, b)}
        for node, (_, signature) in zip(self._nodes, signatures, strict=True):
            self.prims_count += bool(signature.takes)
            self.terms_count += not signature.takes
            for kind in map(_deap_type, kinds):
                if (node.ret, kind) in self.fitting:
                    (self.primitives if signature.takes else self.terminals)[kind].append(node)

        sizes = np.where(language.type_table.fits, type_choices(language).nodes[:, None, :], np.inf)
        can_end = np.isfinite(sizes)  # [levels, type, signature]
        can_branch = can_end & (sizes > 1)
        self.grown = self._options(can_end)
        self.full = self._options(np.where(can_branch.any(axis=2, keepdims=True), can_branch, can_end))
        self.smallest = self._options(can_end & (sizes == sizes.min(axis=2, keepdims=True)))

    def encode(self, trees: Sequence[Tree]) -> Population:
        names = "".join([node.name for tree in trees for node in tree])
        symbols = np.frombuffer(names.encode("utf-16-le"), np.int16) - _FIRST_NAME
        constants = np.zeros(len(symbols))
        if self.language.constant >= 0:
            is_constant = symbols == self.language.constant
            nodes = compress(chain.from_iterable(trees), is_constant.tolist())
            constants[is_constant] = [node.value for node in nodes]
        return Population.of(self.language, symbols, list(map(len, trees)), constants)

    def decode(self, programs: Population) -> list[Tree]:
        """They must be in this language, and keep its types."""
        if self.language.is_typed:
            programs = replace(programs, symbols=read_types(programs).signatures)
        return list(map(Tree, deap_nodes(programs, self._nodes)))

    def wanted_types(self, tree: Tree) -> list[Any]:
        """The type that each node's place wants, which may be wider than the one that the node returns."""
        if not self.language.is_typed:
            return [object] * len(tree)
        wanted, waiting = [], [self.ret]
        for node in tree:
            wanted.append(waiting.pop())
            if node.arity:
                waiting += reversed(node.args)
        return wanted

    def _node(self, rng: Random, code: int, signature: Signature) -> Any:
        name, returns = chr(_FIRST_NAME + code), _deap_type(signature.returns)
        if signature.symbol == CONSTANT:
            return gp.MetaEphemeral(name, partial(rng.uniform, *self.language.constant_range), returns)
        # Not DEAP's Terminal: Python reads the attributes of nodes much faster if all have one class.
        return gp.Primitive(name, list(map(_deap_type, signature.takes)), returns)

    def _options(self, is_allowed: np.ndarray) -> Options:
        wanted = list(map(_deap_type, self.language.types.wanted(self.language.symbols)))
        order = np.argsort(self.language.arities[self.language.type_table.symbols] == 0, kind="stable")
        return [
            {
                kind: [self._nodes[k] for k in order[row[order]]]
                for kind, row in zip(wanted, rows, strict=True)
            }
            for rows in is_allowed
        ]


def deap_nodes(programs: Population, nodes: Sequence[Any]) -> list[list[Any]]:
    """Each program as a list of DEAP's nodes, given one for each symbol. A class is an ephemeral constant."""
    flat = [nodes[code] for code in programs.symbols.tolist()]
    for place in np.flatnonzero(np.array([isinstance(node, type) for node in nodes])[programs.symbols]):
        flat[place] = flat[place]()
        flat[place].value = float(programs.constants[place])
    return [flat[start:stop] for start, stop in pairwise(programs.offsets.tolist())]


def _deap_type(name: str) -> Any:
    return object if name == ANY else name
