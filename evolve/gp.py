"""Standard tree GP as a DEAP toolbox, with ECJ's rules where the two differ.

DEAP's own operators draw from the module `random`, whose state belongs to the user. These take a generator.
They work on DEAP's lists of nodes, and not on arrays as `evolve.programs.growing` does, so that any of them can
be exchanged for one of DEAP's. They also grow trees by ECJ's rules, which agreement with its runs needs.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, compress, cycle, islice, pairwise, repeat
from operator import is_not
from random import Random
from typing import Any, NamedTuple

import numpy as np
from deap import base, gp

from evolve.errors import InputError, check_count
from evolve.programs.language import CONSTANT, Language
from evolve.programs.limits import check_language
from evolve.programs.population import COPY, INITIAL, NO_PARENT, Population
from evolve.settings import Configurable, choice, integer, population_setting

OPERATORS = {"standard": 0.9, "crossover": 1.0, "mutation": 0.0, "point": 0.0}  # chance of a crossover
INITIAL_HEIGHT = 5
MUTATION_HEIGHT = 4
FUNCTION_BIAS = 0.9
MAX_ENTRANTS = 50_000_000  # in all of a generation's tournaments
RETRIES = 100  # for an initial tree that is a duplicate or too large
_FIRST_NAME = 256  # a node is named by one character, so that one `join` encodes a whole generation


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

    __slots__ = ("fitness",)
    fitness: Fitness
    __init__ = list.__init__
    __setitem__ = list.__setitem__  # DEAP would check that each slice is a whole subtree, which is slow

    def __deepcopy__(self, memo: dict[int, Any]) -> "Tree":
        copy: Tree = super().__deepcopy__(memo)  # which knows nothing of slots
        if hasattr(self, "fitness"):
            copy.fitness = Fitness(self.fitness)
        return copy


class _Offspring(NamedTuple):
    """A new generation, with the record of how it was bred."""

    children: list[Tree]
    parents: list[Tree]  # one for each child, and one more that may be the last child's mate
    clones: list[Tree]  # of the parents, as the operators got them
    matings: list[int]  # each k such that children k and k + 1 were mated


class GP(Configurable):
    """Koza's GP as ECJ runs it. Parents win tournaments; there is no elitism.

    `operators` is `standard` (breed by crossover 0.9, for two children, or by subtree mutation 0.1, for
    one), or only `crossover`, `mutation` or `point` mutation. A child past a limit becomes its parent.

    To replace an operator, register another `select`, `mate` or `mutate` in `toolbox`, with DEAP's signature.
    `pset` is the primitive set. `population` carries each program's parent, donor and operator.
    """

    population_size: int = population_setting(2000)
    max_height: int = integer(16, 1)
    max_size: int = integer(10_000, 1)
    tournament: int = integer(7, 1)
    operators: str = choice("standard", OPERATORS)

    def __post_init__(self) -> None:
        check_count("tournament", self.tournament, 1, MAX_ENTRANTS // self.population_size)
        check_language(self.language)
        self._random = Random(int(self.rng.integers(2**63)))
        self.pset = _primitive_set(self.language, self._random)
        self._trees: list[Tree] = []
        self._adopted: list[Tree] = []

        self.toolbox = base.Toolbox()
        self.toolbox.register("clone", Tree)  # nodes never change, so trees share them
        self.toolbox.register("select", select_by_tournament, tournsize=self.tournament, rng=self._random)
        self.toolbox.register("mate", swap_subtrees, rng=self._random)
        mutation = mutate_point if self.operators == "point" else mutate_subtree
        self.toolbox.register("mutate", mutation, pset=self.pset, rng=self._random)

    def ask(self) -> Population:
        with _no_collection():
            offspring = self._breed() if self._trees else _Offspring(self._initial_trees(), [], [], [])
        programs = self._encode(offspring.children)
        self._offspring = offspring
        self._fits = (programs.heights <= self.max_height) & (programs.sizes <= self.max_size)
        self._asked = programs.take(self._fits)
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        with _no_collection():
            children = list(compress(self._offspring.children, self._fits.tolist()))
            for child, error in zip(children, errors.tolist(), strict=True):
                child.fitness = Fitness(-error)
            self._origins = _origins(self._offspring, self._fits, self._trees)
            self._trees = children + list(compress(self._offspring.parents, (~self._fits).tolist()))
            del self._offspring  # frees the last generation, which would slow the breeding of the next
        self._adopted = []
        self._told = self._asked

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere enter the next tournaments."""
        nodes = deap_nodes(programs, sorted(_nodes(self.pset), key=lambda node: node.name))
        self._adopted = [Tree(program) for program in nodes]
        for tree, error in zip(self._adopted, programs.errors.tolist(), strict=True):
            tree.fitness = Fitness(-error)

    @property
    def population(self) -> Population:
        errors = [-tree.fitness for tree in self._trees]
        programs = Population.join([self._told, self._encode(self._trees[len(self._told) :])])
        return replace(programs, errors=np.array(errors), **self._origins)

    def _initial_trees(self) -> list[Tree]:
        """Ramped half-and-half, without duplicates as far as retries can avoid them."""
        trees, seen = [], set()
        for _ in range(self.population_size):
            for _ in range(RETRIES):
                height = self._random.randint(1, min(INITIAL_HEIGHT, self.max_height))
                if self._random.random() < 0.5:
                    nodes = generate_full(self.pset, height, height, self._random)
                else:
                    nodes = generate_grown(self.pset, height, self._random)
                key = tuple([node.name if type(node) is gp.Primitive else node.value for node in nodes])
                if key not in seen and len(nodes) <= self.max_size:
                    break
            seen.add(key)
            if len(nodes) > self.max_size:
                nodes = generate_grown(self.pset, 0, self._random)
            trees.append(Tree(nodes))
        return trees

    def _breed(self) -> _Offspring:
        toolbox, size = self.toolbox, self.population_size
        count = size + 1  # the last child may need a mate
        selected = toolbox.select(self._trees + self._adopted, count)
        parents = list(islice(cycle(selected), count))  # some of DEAP's selections return no tree twice
        clones = list(map(toolbox.clone, parents))
        waiting = iter(clones)
        children: list[Tree] = []
        matings = []
        while len(children) < size:
            if self._random.random() < OPERATORS[self.operators]:
                matings.append(len(children))
                children += _returned("mate", toolbox.mate(next(waiting), next(waiting)), 2)
            else:
                children += _returned("mutate", toolbox.mutate(next(waiting)), 1)
        return _Offspring(children[:size], parents, clones, matings)

    def _encode(self, trees: list[Tree]) -> Population:
        names = "".join([node.name for tree in trees for node in tree])
        symbols = np.frombuffer(names.encode("utf-16-le"), np.int16) - _FIRST_NAME
        constants = np.zeros(len(symbols))
        if self.language.constant >= 0:
            is_constant = symbols == self.language.constant
            nodes = compress(chain.from_iterable(trees), is_constant.tolist())
            constants[is_constant] = [node.value for node in nodes]
        return Population.of(self.language, symbols, list(map(len, trees)), constants)


def _returned(operator: str, trees: Any, count: int) -> Sequence[Tree]:
    """What one of the toolbox's operators returned, which must be `count` trees."""
    match trees:
        case [gp.PrimitiveTree()] | [gp.PrimitiveTree(), gp.PrimitiveTree()] if len(trees) == count:
            return trees
    example = "return first, second" if count == 2 else "return (tree,)"
    raise InputError(f"the toolbox's {operator} must return a tuple of trees, as in `{example}`")


def _origins(offspring: _Offspring, fits: np.ndarray, last: list[Tree]) -> dict[str, Any]:
    """The parents, donors and operators of the children that fit, and then of the copies that replace the rest.

    A parent that was adopted is not in the `last` generation, so it has no index.
    """
    size = len(fits)
    if not offspring.parents:
        nobody = np.full(size, NO_PARENT)
        return {"parents": nobody, "donors": nobody, "operators": np.full(size, INITIAL)}
    index = dict(zip(map(id, last), range(len(last)), strict=True))
    parents = np.fromiter(map(index.get, map(id, offspring.parents), repeat(NO_PARENT)), np.int32)
    donors, operators = np.full(size + 1, NO_PARENT), np.full(size + 1, "mutate")
    firsts = np.array(offspring.matings, np.intp)
    donors[firsts], donors[firsts + 1] = parents[firsts + 1], parents[firsts]
    operators[firsts] = operators[firsts + 1] = "mate"
    is_copy = ~fits
    mated_with_next = set(offspring.matings)
    # A user's operator may return a pair in either order or, as DEAP's staticLimit does, either parent.
    for child in np.flatnonzero(fits & list(map(is_not, offspring.children, offspring.clones))):
        tree, own = offspring.children[child], child
        if operators[child] == "mate":
            mate = child + 1 if child in mated_with_next else child - 1
            if tree is offspring.clones[mate] or tree == offspring.parents[mate]:
                own, parents[child], donors[child] = mate, donors[child], parents[child]
        is_copy[child] = tree == offspring.parents[own]
    donors[:size][is_copy], operators[:size][is_copy] = NO_PARENT, COPY
    order = np.argsort(~fits, kind="stable")
    return {"parents": parents[order], "donors": donors[order], "operators": operators[order]}


def select_by_tournament(trees: list[Tree], k: int, tournsize: int, rng: Random) -> list[Tree]:
    """The winners of `k` tournaments, whose entrants are drawn with replacement."""
    fitnesses = np.array([tree.fitness for tree in trees], float)
    entrants = _random_indices(len(trees), k * tournsize, rng).reshape(k, tournsize)
    winners = entrants[np.arange(k), fitnesses[entrants].argmax(axis=1)]
    return [trees[winner] for winner in winners.tolist()]


def swap_subtrees(first: Tree, second: Tree, rng: Random) -> tuple[Tree, Tree]:
    here, there = _random_subtree(first, rng), _random_subtree(second, rng)
    first[here], second[there] = second[there], first[here]
    return first, second


def mutate_subtree(tree: Tree, pset: gp.PrimitiveSetTyped, rng: Random) -> tuple[Tree]:
    subtree = generate_grown(pset, MUTATION_HEIGHT, rng)
    tree[_random_subtree(tree, rng)] = subtree
    return (tree,)


def mutate_point(tree: Tree, pset: gp.PrimitiveSetTyped, rng: Random) -> tuple[Tree]:
    """A node other than the root is drawn again, from the symbols of its arity."""
    if len(tree) > 1:
        index = rng.randrange(1, len(tree))
        if arity := tree[index].arity:
            tree[index] = rng.choice([node for node in pset.primitives[object] if node.arity == arity])
        else:
            tree[index] = _random_node(pset.terminals[object], rng)
    return (tree,)


def generate_full(pset: gp.PrimitiveSetTyped, min_: int, max_: int, rng: Random) -> list[Any]:
    """Every terminal is at one depth, which is drawn from `min_` to `max_`."""
    return _generate(pset.primitives[object], pset.terminals[object], rng.randint(min_, max_), rng)


def generate_grown(pset: gp.PrimitiveSetTyped, height: int, rng: Random) -> list[Any]:
    """Unlike DEAP's grow, any symbol may stand at any level above the last."""
    return _generate(_nodes(pset), pset.terminals[object], height, rng)


def deap_nodes(programs: Population, nodes: Sequence[Any]) -> list[list[Any]]:
    """Each program as a list of DEAP's nodes, given one for each symbol. A class is an ephemeral constant."""
    flat = [nodes[code] for code in programs.symbols.tolist()]
    for place in np.flatnonzero(np.array([isinstance(node, type) for node in nodes])[programs.symbols]):
        flat[place] = flat[place]()
        flat[place].value = float(programs.constants[place])
    return [flat[start:stop] for start, stop in pairwise(programs.offsets.tolist())]


def _generate(inner: list[Any], terminals: list[Any], height: int, rng: Random) -> list[Any]:
    """A tree's nodes in prefix order. Those above the last level are drawn from `inner`."""
    nodes, room = [], [height]
    while room:
        below = room.pop()
        node = _random_node(inner if below else terminals, rng)
        nodes.append(node)
        room += [below - 1] * node.arity
    return nodes


def _random_node(options: list[Any], rng: Random) -> Any:
    node = rng.choice(options)
    return node() if type(node) is gp.MetaEphemeral else node


def _random_subtree(tree: Tree, rng: Random) -> slice:
    """Koza's choice of a node, which unlike DEAP's may be the root."""
    size = len(tree)
    terminal = rng.random() >= FUNCTION_BIAS or size == 1
    while True:
        index = int(rng.random() * size)
        if (not tree[index].arity) is terminal:
            return tree.searchSubtree(index)


def _random_indices(stop: int, count: int, rng: Random) -> np.ndarray:
    """What `count` calls of `randrange(stop)` would give. Each takes the top bits of 32, until they are in range."""
    indices = np.empty(0, np.uint32)
    while missing := count - len(indices):
        words = np.frombuffer(rng.randbytes(4 * missing), "<u4") >> (32 - stop.bit_length())
        indices = np.append(indices, words[words < stop])
    return indices


@contextmanager
def _no_collection() -> Iterator[None]:
    """Trees hold no cycles, and looking for some in every new one would add a quarter to breeding."""
    if enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _nodes(pset: gp.PrimitiveSetTyped) -> list[Any]:
    return pset.primitives[object] + pset.terminals[object]


def _primitive_set(language: Language, rng: Random) -> gp.PrimitiveSetTyped:
    primitives = gp.PrimitiveSetTyped("program", [], object)
    for code, symbol in enumerate(language.symbols):
        name = chr(_FIRST_NAME + code)
        if symbol.arity:
            primitives.addPrimitive(None, [object] * symbol.arity, object, name)
        elif symbol == CONSTANT:
            primitives.addEphemeralConstant(name, partial(rng.uniform, *language.constant_range), object)
        else:
            # Not DEAP's Terminal: Python reads the attributes of nodes much faster if all have one class.
            primitives.terminals[object].append(gp.Primitive(name, [], object))
    return primitives
