"""One tree of individuals that have several, as a problem of its own."""

from copy import copy

import numpy as np

from evolve import Population, Problem
from evolve.programs.index import TreeIndex
from evolve.programs.splicing import Splices, spliced
from popstat.sources.deap_problem import DeapProblem


class OneTreeProblem(Problem):
    """A tree is scored in its place in one individual, whose other trees stay as they are.

    Args:
        whole: The problem of whole individuals.
        tree: Which of their trees this is about, from 0.
        hosts: That individual for each run, in the language of `whole`.
    """

    def __init__(self, whole: DeapProblem, tree: int, hosts: Population) -> None:
        self._whole, self._tree, self._hosts = whole, tree, hosts
        self.name, self.tolerance = whole.name, whole.tolerance
        self.language = whole.sets[tree].language

    @property
    def has_map(self) -> bool:
        return self._whole.has_map

    def for_run(self, run: int, rng: np.random.Generator) -> "OneTreeProblem":
        if len(self._hosts) == 1:
            return self
        instance = copy(self)
        instance._hosts = self._hosts.take([run])
        return instance

    def errors(self, programs: Population) -> np.ndarray:
        trees, host = programs.translated(self._whole.language), self._hosts.take([0])
        index = TreeIndex(host)
        root = index.child(np.array([0]), np.array([self._tree]))
        children = np.arange(len(trees))
        splices = Splices(children, root, index.end[root], trees.offsets[:-1], trees.offsets[1:])
        return self._whole.errors(spliced(host, 0 * children, splices, trees.symbols, trees.constants))

    def model(self, programs: Population) -> Population:
        return self._whole.model(programs)
