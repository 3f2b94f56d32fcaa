"""The generations of `gp`, with the record of how each was bred."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from heapq import nlargest
from itertools import compress, cycle, islice, repeat
from operator import attrgetter, is_not
from random import Random
from typing import Any, NamedTuple

import numpy as np
from deap import base, gp

from evolve.errors import InputError, check_count
from evolve.gp.selection import select_by_double_tournament, select_by_lexicase, select_by_tournament
from evolve.gp.trees import Fitness, LanguageSet, Tree
from evolve.gp.variation import (
    generate,
    generate_full,
    generate_grown,
    mutate_point,
    mutate_subtree,
    mutate_typed_subtree,
    swap_subtrees,
    swap_typed_subtrees,
)
from evolve.programs.checking import is_allowed, usable
from evolve.programs.growing import least_height
from evolve.programs.limits import Limits, check_language
from evolve.programs.population import COPY, INITIAL, NO_PARENT, Population
from evolve.programs.typechecking import is_well_typed
from evolve.settings import Configurable, choice, integer, population_setting, programs_setting

OPERATORS = {"standard": 0.9, "crossover": 1.0, "mutation": 0.0, "point": 0.0}  # chance of a crossover
SELECTIONS = ("tournament", "lexicase", "double")
INITIAL_HEIGHT = 5
MAX_ENTRANTS = 50_000_000  # in all of a generation's tournaments
RETRIES = 100  # for an initial tree that is a duplicate or too large


class _Offspring(NamedTuple):
    """A new generation, with the record of how it was bred."""

    children: list[Tree]
    parents: list[Tree]  # one for each child, and one more that may be the last child's mate
    clones: list[Tree]  # of the parents, as the operators got them
    matings: list[int]  # each k such that children k and k + 1 were mated


class GP(Configurable):
    """Koza's GP as ECJ runs it.

    `selection` is `tournament`, `lexicase`, which needs errors by case, or `double`, a tournament that also
    favours small trees. The `elite` programs of least error pass to the next generation unchanged.

    For lexicase selection, a case is a training row, a row of a truth table, or one value of a DEAP fitness. A loss
    that needs several rows, such as a correlation, has no cases. The errors by case stay in memory, and a run for
    which they would not fit stops at its first generation.

    The programs of `first_generation` stand in for the random first ones. Those that break a limit or the types
    are left out, and random programs make up any shortfall.

    `operators` is `standard` (breed by crossover 0.9, for two children, or by subtree mutation 0.1, for
    one), or only `crossover`, `mutation` or `point` mutation. So 5.3% of the standard children are mutants.
    A child that passes a limit or breaks the types becomes its parent.

    To replace an operator, register another `select`, `mate` or `mutate` in `toolbox`, with DEAP's signature.
    `pset` is the primitive set. `population` carries each program's parent, donor and operator. To change only a
    default, give it a plain value in a subclass, such as `tournament = 2`.

    `mate` must return a tuple of two trees, and `mutate` a tuple of one. If `select` returns copies, their
    children's parents are unknown. A tree's `fitness.values` holds its error, and with lexicase its `case_errors`
    holds those by case. A node's symbol is `language.symbols[ord(node.name) - 256]`. DEAP's own operators draw from
    the global `random`, which popstat's seed does not set.
    """

    population_size: int = population_setting(2000)
    max_height: int = integer(16, 1)
    max_size: int = integer(10_000, 1)
    tournament: int = integer(7, 1)
    operators: str = choice("standard", OPERATORS)
    selection: str = choice("tournament", SELECTIONS)
    elite: int = integer(0, 0)
    first_generation: Population | None = programs_setting()

    def __post_init__(self) -> None:
        check_count("tournament", self.tournament, 1, MAX_ENTRANTS // self.population_size)
        check_count("elite", self.elite, 0, self.population_size - 1)
        check_language(self.language)
        least_height(self.language, self.max_height, self.max_size)  # refuses limits that no program can keep
        self._limits = Limits(self.max_height, self.max_size)
        self._random = Random(int(self.rng.integers(2**63)))
        self.pset = LanguageSet(self.language, self._random)
        self._trees: list[Tree] = []
        self._adopted: list[Tree] = []

        self.toolbox = base.Toolbox()
        self.toolbox.register("clone", Tree)  # nodes never change, so trees share them
        self.wants_cases = self.selection == "lexicase"
        if self.wants_cases:
            self.toolbox.register("select", select_by_lexicase, rng=self._random)
        else:
            select = select_by_double_tournament if self.selection == "double" else select_by_tournament
            self.toolbox.register("select", select, tournsize=self.tournament, rng=self._random)
        if self.language.is_typed:
            self.toolbox.register("mate", swap_typed_subtrees, pset=self.pset, rng=self._random)
        else:
            self.toolbox.register("mate", swap_subtrees, rng=self._random)
        subtree_mutation = mutate_typed_subtree if self.language.is_typed else mutate_subtree
        mutation = mutate_point if self.operators == "point" else subtree_mutation
        self.toolbox.register("mutate", mutation, pset=self.pset, rng=self._random)

    def ask(self) -> Population:
        with _no_collection():
            offspring = self._breed() if self._trees else _Offspring(self._initial_trees(), [], [], [])
        programs = self.pset.encode(offspring.children)
        self._offspring = offspring
        self._fits = is_allowed(programs, self._limits)
        if self._trees:
            self._fits[: self.elite] = False  # so each becomes its parent, and is not evaluated again
        self._asked = programs.take(self._fits)
        return self._asked

    def tell(self, errors: np.ndarray, cases: np.ndarray | None = None) -> None:
        with _no_collection():
            children = list(compress(self._offspring.children, self._fits.tolist()))
            _score(children, errors, cases)
            self._origins = _origins(self._offspring, self._fits, self._trees)
            self._trees = children + list(compress(self._offspring.parents, (~self._fits).tolist()))
            del self._offspring  # frees the last generation, which would slow the breeding of the next
        self._adopted = []
        self._told = self._asked

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere enter the next selection. For lexicase, they need their errors by case."""
        is_usable = is_well_typed(programs)
        if self.wants_cases:
            is_usable &= programs.case_fingerprints is not None and programs.case_fingerprints != 0
        programs = programs.take(is_usable)
        self._adopted = self.pset.decode(programs)
        _score(self._adopted, programs.errors, programs.case_errors)

    @property
    def population(self) -> Population:
        errors = [-tree.fitness for tree in self._trees]
        programs = Population.join([self._told, self.pset.encode(self._trees[len(self._told) :])])
        if self.wants_cases:
            programs = programs.with_cases([tree.case_errors for tree in self._trees])
        return replace(programs, errors=np.array(errors), **self._origins)

    def _initial_trees(self) -> list[Tree]:
        programs = usable(self.first_generation, self.language, self._limits)
        given = self.pset.decode(programs.take(slice(self.population_size)))
        return given + self._random_trees(self.population_size - len(given))

    def _random_trees(self, count: int) -> list[Tree]:
        """Ramped half-and-half, without duplicates as far as retries can avoid them."""
        trees, seen = [], set()
        for _ in range(count):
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
                nodes = generate(self.pset.smallest, self.pset.ret, self.max_height, self._random)
            trees.append(Tree(nodes))
        return trees

    def _breed(self) -> _Offspring:
        toolbox, size = self.toolbox, self.population_size
        count = size - self.elite + 1  # the last child may need a mate
        selected = toolbox.select(self._trees + self._adopted, count)
        parents = list(islice(cycle(selected), count))  # some of DEAP's selections return no tree twice
        parents[:0] = nlargest(self.elite, self._trees, key=attrgetter("fitness"))
        clones = list(map(toolbox.clone, parents))
        waiting = iter(clones)
        children = list(islice(waiting, self.elite))
        matings = []
        while len(children) < size:
            if self._random.random() < OPERATORS[self.operators]:
                matings.append(len(children))
                children += _returned("mate", toolbox.mate(next(waiting), next(waiting)), 2)
            else:
                children += _returned("mutate", toolbox.mutate(next(waiting)), 1)
        return _Offspring(children[:size], parents, clones, matings)


def _score(trees: list[Tree], errors: np.ndarray, cases: np.ndarray | None) -> None:
    for tree, error in zip(trees, errors.tolist(), strict=True):
        tree.fitness = Fitness(-error)
    if cases is not None:
        for tree, row in zip(trees, cases, strict=True):
            tree.case_errors = row.copy()  # a view would keep its whole generation's table alive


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
