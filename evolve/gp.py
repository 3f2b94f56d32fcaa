"""Standard tree GP on DEAP, with ECJ's rules where the two differ."""

import gc
import random
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, compress, pairwise
from typing import Any

import numpy as np
from deap import gp, tools

from evolve.errors import check_choice, check_count
from evolve.memory import check_population
from evolve.programs.language import CONSTANT, Language
from evolve.programs.limits import check_language
from evolve.programs.population import Population

OPERATORS = {"standard": 0.9, "crossover": 1.0, "mutation": 0.0, "point": 0.0}  # chance of a crossover
INITIAL_HEIGHT = 5
MUTATION_HEIGHT = 4
FUNCTION_BIAS = 0.9
MAX_ENTRANTS = 50_000_000  # in all of a generation's tournaments
RETRIES = 100  # for an initial tree that is a duplicate or too large
_FIRST_NAME = 256  # a node is named by one character, so that one `join` encodes a whole generation
_ONE_AT_A_TIME = threading.Lock()


class Tree(gp.PrimitiveTree):
    __slots__ = ("fitness",)  # minus the error, as a plain float: DEAP's Fitness compares slowly
    __init__ = list.__init__
    __setitem__ = list.__setitem__  # DEAP would check that each slice is a whole subtree, which ours are


class _Random(random.Random):
    def choice(self, options: Any) -> Any:
        """The standard draw without its helper calls: making trees takes one for each node."""
        count = len(options)
        while (index := self.getrandbits(count.bit_length())) >= count:
            if not count:
                raise IndexError("there is nothing to choose from")
        return options[index]

    def many_choices(self, options: list[Any], count: int) -> list[Any]:
        """What `count` calls of `choice` would give. Each takes the top bits of 32, until they are an index."""
        pool, chosen = np.fromiter(options, object, len(options)), list[Any]()
        while missing := count - len(chosen):
            words = np.frombuffer(self.randbytes(4 * missing), "<u4") >> (32 - len(options).bit_length())
            chosen += pool[words[words < len(options)]].tolist()
        return chosen


class GP:
    """Koza's GP as ECJ runs it. Parents win tournaments; there is no elitism.

    `operators` is `standard` (breed by crossover 0.9, for two children, or by subtree mutation 0.1, for
    one), or only `crossover`, `mutation` or `point` mutation. A child past a limit becomes its parent.
    """

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        population: int = 2000,
        max_height: int = 16,
        max_size: int = 10_000,
        tournament: int = 7,
        operators: str = "standard",
    ) -> None:
        check_population(population)
        check_count("max_height", max_height, 1)
        check_count("max_size", max_size, 1)
        check_count("tournament", tournament, 1, MAX_ENTRANTS // population)
        check_choice("operators", operators, OPERATORS)
        check_language(language)
        self.language = language
        self.population_size = population
        self.max_height = max_height
        self.max_size = max_size
        self.tournament = tournament
        self.operators = operators
        self._random = _Random(int(rng.integers(2**63)))
        self._primitives = _primitive_set(language, self._random)
        self._nodes = self._primitives.primitives[object] + self._primitives.terminals[object]
        self._trees: list[Tree] = []
        self._adopted: list[Tree] = []

    def ask(self) -> Population:
        with _lent_to_deap(self._random), _no_collection():
            children, parents = self._breed() if self._trees else (self._initial_trees(), [])
        programs = self._encode(children)
        fits = (programs.heights <= self.max_height) & (programs.sizes <= self.max_size)
        self._asked = programs.take(fits)
        self._children = list(compress(children, fits.tolist()))
        self._survivors = list(compress(parents, (~fits).tolist()))
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        for child, error in zip(self._children, errors.tolist(), strict=True):
            child.fitness = -error
        self._trees = self._children + self._survivors
        self._adopted = []
        self._told = self._asked

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere enter the next tournaments."""
        nodes = deap_nodes(programs, sorted(self._nodes, key=lambda node: node.name))
        self._adopted = [Tree(program) for program in nodes]
        for tree, error in zip(self._adopted, programs.errors.tolist(), strict=True):
            tree.fitness = -error

    @property
    def population(self) -> Population:
        errors = [-tree.fitness for tree in self._trees]
        return Population.join([self._told, self._encode(self._trees[len(self._told) :])]).scored(errors)

    def _initial_trees(self) -> list[Tree]:
        """Ramped half-and-half, without duplicates as far as retries can avoid them."""
        trees, seen = [], set()
        for _ in range(self.population_size):
            for _ in range(RETRIES):
                height = self._random.randint(1, min(INITIAL_HEIGHT, self.max_height))
                full = self._random.random() < 0.5
                nodes = gp.genFull(self._primitives, height, height) if full else self._grow(height)
                key = tuple([node.name if type(node) is gp.Primitive else node.value for node in nodes])
                if key not in seen and len(nodes) <= self.max_size:
                    break
            seen.add(key)
            trees.append(Tree(nodes if len(nodes) <= self.max_size else self._grow(0)))
        return trees

    def _grow(self, height: int) -> list[Any]:
        """Unlike DEAP's grow, any symbol may stand at any level."""
        nodes, room = [], [height]
        while room:
            below = room.pop()
            node = self._random.choice(self._nodes if below else self._primitives.terminals[object])
            nodes.append(node() if isinstance(node, type) else node)  # a class is an ephemeral constant
            room += [below - 1] * nodes[-1].arity
        return nodes

    def _breed(self) -> tuple[list[Tree], list[Tree]]:
        """The children, and the parent that each was copied from."""
        parents = self._winners(self._trees + self._adopted, self.population_size + 1)
        children = [Tree(parent) for parent in parents]
        uniform, crossover, bred = self._random.random, OPERATORS[self.operators], 0
        while bred < self.population_size:
            child = children[bred]
            if uniform() < crossover:
                bred += 1
                mate = children[bred]
                here, there = _subtree(child, uniform), _subtree(mate, uniform)
                child[here], mate[there] = mate[there], child[here]
            elif self.operators == "point":
                gp.mutNodeReplacement(child, self._primitives)
            else:
                child[_subtree(child, uniform)] = self._grow(MUTATION_HEIGHT)
            bred += 1
        return children[: self.population_size], parents[: self.population_size]

    def _winners(self, trees: list[Tree], count: int) -> list[Tree]:
        """DEAP holds the tournaments. Their entrants are drawn in bulk beforehand, which is far quicker."""
        entrants = iter(self._random.many_choices(trees, count * self.tournament))
        tournaments = zip(*[entrants] * self.tournament, strict=True)
        tools.selection.selRandom = lambda _trees, _size: next(tournaments)
        return tools.selTournament(trees, count, self.tournament)

    def _encode(self, trees: list[Tree]) -> Population:
        names = "".join([node.name for tree in trees for node in tree])
        symbols = np.frombuffer(names.encode("utf-16-le"), np.int16) - _FIRST_NAME
        constants = np.zeros(len(symbols))
        if self.language.constant >= 0:
            is_constant = symbols == self.language.constant
            nodes = compress(chain.from_iterable(trees), is_constant.tolist())
            constants[is_constant] = [node.value for node in nodes]
        return Population.of(self.language, symbols, list(map(len, trees)), constants)


def deap_nodes(programs: Population, nodes: Sequence[Any]) -> list[list[Any]]:
    """Each program as a list of DEAP's nodes, given one for each symbol. A class is an ephemeral constant."""
    flat = [nodes[code] for code in programs.symbols.tolist()]
    for place in np.flatnonzero(np.array([isinstance(node, type) for node in nodes])[programs.symbols]):
        flat[place] = flat[place]()
        flat[place].value = float(programs.constants[place])
    return [flat[start:stop] for start, stop in pairwise(programs.offsets.tolist())]


@contextmanager
def _lent_to_deap(generator: random.Random) -> Iterator[None]:
    """DEAP draws from the module `random`, whose state belongs to the caller and to other threads."""
    with _ONE_AT_A_TIME:
        gp.random = generator
        try:
            yield
        finally:
            gp.random, tools.selection.selRandom = random, tools.selRandom


@contextmanager
def _no_collection() -> Iterator[None]:
    """Trees hold no cycles, and looking for some in every new one would add a quarter to breeding."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _subtree(tree: Tree, uniform: Callable[[], float]) -> slice:
    """Koza's choice of a node, which unlike DEAP's may be the root."""
    size = len(tree)
    terminal = uniform() >= FUNCTION_BIAS or size == 1
    while True:
        index = int(uniform() * size)
        if (not tree[index].arity) is terminal:
            return tree.searchSubtree(index)


def _primitive_set(language: Language, generator: random.Random) -> gp.PrimitiveSetTyped:
    def draw_constant() -> float:
        return generator.uniform(*language.constant_range)

    primitives = gp.PrimitiveSetTyped("program", [], object)
    for code, symbol in enumerate(language.symbols):
        name = chr(_FIRST_NAME + code)
        if symbol.arity:
            primitives.addPrimitive(None, [object] * symbol.arity, object, name)
        elif symbol == CONSTANT:
            primitives.addEphemeralConstant(name, draw_constant, object)
        else:
            # Not DEAP's Terminal: Python reads the attributes of nodes much faster if all have one class.
            primitives.terminals[object].append(gp.Primitive(name, [], object))
    return primitives
