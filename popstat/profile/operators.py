"""An initialiser and a mutation for users' own DEAP runs. Like DEAP's, they follow `random.seed`."""

import random
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from deap import gp

from evolve import InputError, Language, Population
from evolve.errors import check_flag, counted
from evolve.prior import Prior
from evolve.prior.grower import Grower
from evolve.prior.roles import is_variable
from evolve.programs.limits import Limits
from popstat.sources.deap_sets import language_of, node_key, set_list, unnamed_symbol
from popstat.sources.deap_types import deap_types
from popstat.sources.listing import TREES

TRIES = (3, 30, 300, 3000)  # candidates at a time, since types and limits may rule out most


class PriorOperators:
    """An initialiser and a mutation for DEAP's individuals, which draw from a prior.

    `psets` is a primitive set, or a list with the set of each of an individual's trees. With `frequencies`, they
    use the prior's control.
    """

    def __init__(self, prior: Prior, psets: Any, max_height: int, max_size: int, frequencies: bool) -> None:
        self._has_lone_set = isinstance(psets, gp.PrimitiveSetTyped)
        psets = set_list(psets)
        check_flag("frequencies", frequencies)
        variables = {
            symbol.name for pset in psets for symbol in language_of(pset)[0].symbols if is_variable(symbol)
        }
        prior = (prior.frequencies() if frequencies else prior).by_name(variables)
        if TREES in prior.functions and not self._has_lone_set:
            prior = _for_one_of(len(psets), prior)
        self._by_tree = [_TreeOperators(prior, pset, max_height, max_size) for pset in psets]

    def initialize(self) -> list[Any]:
        """A new tree's nodes or, for a list of sets, a new tree of each."""
        if self._has_lone_set:
            return self._by_tree[0].initialize()
        return [gp.PrimitiveTree(operators.initialize()) for operators in self._by_tree]

    def mutate(self, individual: list[Any]) -> tuple[list[Any]]:
        """Change an individual in place, at one node. Of several trees, each is as likely as another."""
        if self._has_lone_set and not isinstance(individual[0], list):
            self._by_tree[0].mutate(individual)
            return (individual,)
        by_tree = self._by_tree * len(individual) if self._has_lone_set else self._by_tree
        if len(individual) != len(by_tree) or not all(isinstance(tree, list) for tree in individual):
            raise InputError(
                f"this mutation takes a list of {counted(len(by_tree), 'tree')}, one for each set"
            )
        tree = random.randrange(len(individual))
        by_tree[tree].mutate(individual[tree])
        return (individual,)


def _for_one_of(trees: int, prior: Prior) -> Prior:
    """The sizes in a prior of whole individuals are shared among their trees."""
    sizes: dict[int, float] = defaultdict(float)
    for size, share in prior.sizes.items():
        sizes[max(size // trees, 1)] += share
    return replace(prior, sizes=dict(sizes))


class _TreeOperators:
    """The initialiser and the mutation for the trees of one primitive set."""

    def __init__(self, prior: Prior, pset: gp.PrimitiveSetTyped, max_height: int, max_size: int) -> None:
        self._prior, self._pset = prior, pset
        self._language, self._nodes = language_of(pset)
        self._limits = Limits.checked(self._language, max_height, max_size)
        self._codes = {node_key(node): code for code, node in enumerate(self._nodes)}
        self._ephemerals = {node.ret: code for code, node in enumerate(self._nodes) if callable(node)}
        self._growers: dict[tuple[type, ...], Grower] = {}
        self._grower([])  # refuses a set that the prior does not suit

    def initialize(self) -> list[Any]:
        """A new tree's nodes."""
        rng = _generator()
        for count in TRIES:
            if len(drawn := self._grower([]).draw(rng, count)):
                return _first(drawn, self._nodes, [])
        raise InputError("no tree of the primitive set's types was found within max_height and max_size")

    def mutate(self, individual: gp.PrimitiveTree) -> None:
        """Change a tree in place, at one node. It stays as it is if no change keeps to the limits."""
        codes, literals = self._coded(individual)
        grower = self._grower(literals)
        # Each node carries its place as its constant, so that those with values of their own are found again.
        parent = Population.of(grower.language, codes, [len(codes)], np.arange(len(codes)) + 1)
        rng = _generator()
        for count in TRIES[:2]:
            children = grower.edit(rng, parent, np.zeros(count, np.int64))
            if len(changed := children.take(children.hashes != parent.hashes[0])):
                individual[0 : len(individual)] = _first(changed, self._nodes + literals, list(individual))
                return

    def _coded(self, tree: gp.PrimitiveTree) -> tuple[list[int], list[Any]]:
        """The tree's symbols, and a literal for each symbol that the set's language lacks.

        `from_string` makes literals that are not in the set. Each counts as the ephemeral constant of its
        type, and a type that has none gets a further symbol.
        """
        codes = []
        literals: list[Any] = []
        by_type = dict(self._ephemerals)
        for node in tree:
            if (code := self._codes.get(node_key(node))) is None:
                if not isinstance(node, gp.Terminal) or node.format() != repr(node.value):
                    raise InputError(f"the primitive set has no node {node.name}, which this tree uses")
                if node.ret not in by_type:
                    by_type[node.ret] = len(self._nodes) + len(literals)
                    literals.append(node)
                code = by_type[node.ret]
            codes.append(code)
        return codes, literals

    def _grower(self, literals: list[Any]) -> Grower:
        """For the set's nodes and these."""
        types = tuple(node.ret for node in literals)
        if types not in self._growers:
            nodes = self._nodes + literals
            further = (unnamed_symbol(code, 0) for code in range(len(self._nodes), len(nodes)))
            symbols = (*self._language.symbols, *further)
            language = Language(symbols, types=deap_types(zip(symbols, nodes, strict=True), [self._pset.ret]))
            self._growers[types] = Grower(self._prior, language, self._limits)
        return self._growers[types]


def _first(programs: Population, by_code: list[Any], old_nodes: list[Any]) -> list[Any]:
    size = programs.sizes[0]
    places = programs.constants[:size].astype(int).tolist()
    nodes = (
        old_nodes[place - 1] if place else by_code[code]
        for code, place in zip(programs.symbols[:size], places, strict=True)
    )
    return [node() if isinstance(node, type) else node for node in nodes]


def _generator() -> np.random.Generator:
    return np.random.default_rng(random.getrandbits(64))
