"""Problems whose couplings are known, for checking any method that claims to find them.

The null problems couple no nodes that are related. Each planted problem couples exactly one relation.
None has a solution: the point is what a study says about them.
"""

from collections.abc import Callable
from copy import copy
from functools import partial
from math import inf

import numpy as np

from evolve.errors import InputError, check_choice, check_number, check_seed
from evolve.problems.base import Problem
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.language import Language
from evolve.programs.population import Population

LANGUAGE = Language.of({"+": 2, "-": 2, "*": 2, "%": 2}, ["x", "y", "z", "w"])
NULLS = ("size", "height", "count", "sum", "monotone", "hash")
PLANTED = ("parent", "grandparent", "ancestor3", "ancestor4", "sibling", "uncle", "cousin")
MAX_HEIGHT = 5  # most of these errors fall without end as trees grow


class KnownCouplings(Problem):
    """What null and planted problems share: a random weight for each symbol, and optional noise."""

    tolerance = -inf

    def __init__(self, name: str, seed: int, language: Language | None, noise: float) -> None:
        check_seed(seed)
        check_number("noise", noise, 0)
        if not isinstance(language, Language | None):
            raise InputError(f"language must be an evolve.Language, not {language!r}")
        self.name = name
        self.language = language or LANGUAGE
        self.limits = {"max_height": MAX_HEIGHT}
        self.seed = seed
        self.noise = noise
        self.weights = np.random.default_rng([seed, 0]).random(len(self.language))
        self._rng = np.random.default_rng([seed, 1])
        self._salt = np.uint64(0x9E3779B97F4A7C15)

    def scores(self, programs: Population) -> np.ndarray:
        """The error without noise, negated. By default, the sum of the weights of a program's symbols."""
        return _totals(programs, self.weights[programs.symbols])

    def errors(self, programs: Population) -> np.ndarray:
        scores = self.scores(programs.translated(self.language))
        return self.noise * self._rng.standard_normal(len(programs)) - scores

    def for_run(self, run: int, rng: np.random.Generator) -> "KnownCouplings":
        own = copy(self)
        own._rng = rng
        own._salt = rng.integers(2**64, dtype=np.uint64) | np.uint64(1)
        return own


class NullProblem(KnownCouplings):
    """A problem with no relation and no building block to find.

    Args:
        kind: What it rewards: a program's `size`, its `height`, the `count` of one terminal, the `sum` of
            a weight for each symbol, a `monotone` function of that sum, or a `hash` that differs in each run.
        seed: Picks the weights, and the terminal that is counted.
        language: By default, four binary functions and four terminals.
        noise: The standard deviation of the noise that each evaluation adds.
    """

    def __init__(
        self, kind: str = "sum", seed: int = 0, language: Language | None = None, noise: float = 0
    ) -> None:
        check_choice("null problem", kind, NULLS)
        super().__init__(f"null-{kind}", seed, language, noise)
        self.kind = kind

    def scores(self, programs: Population) -> np.ndarray:
        sums = super().scores(programs)
        terminals = np.flatnonzero(self.language.arities == 0)
        counted = terminals[self.seed % len(terminals)]
        scores: dict[str, Callable[[], np.ndarray]] = {
            "size": lambda: programs.sizes,
            "height": lambda: programs.heights,
            "count": lambda: _totals(programs, programs.symbols == counted),
            "sum": lambda: sums,
            "monotone": lambda: sums**3,
            "hash": lambda: programs.hashes * self._salt / 2.0**64,
        }
        return scores[self.kind]()


class PlantedProblem(KnownCouplings):
    """A sum over symbols, plus points from a random table for each node's symbol and its relative's.

    Args:
        relation: The relative: `parent`, `grandparent`, `ancestor3`, `ancestor4`, `sibling`, `uncle` or
            `cousin`.
        seed: Picks the weights, which lie between 0 and 1, and the table.
        language: By default, four binary functions and four terminals.
        noise: The standard deviation of the noise that each evaluation adds.
        strength: The standard deviation of the table's points.
    """

    def __init__(
        self,
        relation: str = "parent",
        seed: int = 0,
        language: Language | None = None,
        noise: float = 0,
        strength: float = 1,
    ) -> None:
        check_choice("planted relation", relation, PLANTED)
        check_number("strength", strength, 0)
        super().__init__(f"planted-{relation}", seed, language, noise)
        self.relation = relation
        self.table = np.random.default_rng([seed, 2]).normal(0, strength, (len(self.language),) * 2)

    def scores(self, programs: Population) -> np.ndarray:
        relatives = _relatives(programs, self.relation)
        points = self.table[programs.symbols[relatives], programs.symbols]
        return super().scores(programs) + _totals(programs, np.where(relatives == NONE, 0, points))


null, planted = NullProblem, PlantedProblem
KNOWN: dict[str, Callable[..., KnownCouplings]] = {
    **{f"null-{kind}": partial(null, kind) for kind in NULLS},
    **{f"planted-{relation}": partial(planted, relation) for relation in PLANTED},
}


def _totals(programs: Population, values: np.ndarray) -> np.ndarray:
    """The sum over each program of a value for each node."""
    return np.bincount(np.repeat(np.arange(len(programs)), programs.sizes), values, len(programs))


def _relatives(programs: Population, relation: str) -> np.ndarray:
    """Each node's relative, or NONE. A sibling is the left one, and a cousin is the uncle's first child."""
    index = TreeIndex(programs)
    nodes = np.arange(len(index))
    if relation == "sibling":
        return index.left
    if relation == "uncle":
        return index.uncle(nodes)
    if relation == "cousin":
        return index.first_child(index.uncle(nodes))
    return index.ancestor(nodes, 1 + PLANTED.index(relation))
