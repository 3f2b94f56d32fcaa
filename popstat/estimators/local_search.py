"""A search over whole formulas, in which every candidate has its constants fitted before it is judged."""

from collections.abc import Sequence

import numpy as np

from evolve import Population
from evolve.programs.interpreter import FUNCTIONS
from evolve.programs.powers import Tree
from popstat.estimators.edits import Neighbourhood
from popstat.estimators.exponents import with_best_exponents
from popstat.estimators.insertions import insertions, replacements
from popstat.estimators.lengths import lengths
from popstat.estimators.monomials import collected
from popstat.estimators.noises import EXACT
from popstat.estimators.pieces import PieceDrawer, Pieces
from popstat.estimators.simplifying import tidied, with_outer_weights
from popstat.estimators.switches import with_best_conditions, with_steps
from popstat.estimators.trees import is_fitted
from popstat.estimators.variable_projection import VariableProjection

CUTS, RANDOM_EDITS = 20, 15  # in one step
LONGEST_PARENT = 45  # nats
SHORT_FIRST = 0.01  # what a nat of length adds to the logarithm of a parent's error
REVISIT = 5.0  # and what each earlier step from it adds
PRICES = np.geomspace(0.003, 0.7, 12)  # of a nat, in the same units. The front has the best formula at each
SPARE_NODES = 4  # past the limit, for outer weights that may turn out to be 0 or 1
TRIES = 40


class LocalSearch:
    """Keeps every formula that it has fitted. A step edits the best new one under a random limit on length."""

    def __init__(
        self, fitter: VariableProjection, drawer: PieceDrawer, starts: Sequence[Tree], max_size: int
    ) -> None:
        self.fitter, self.drawer, self.random, self.max_size = fitter, drawer, drawer.random, max_size
        self._barred = {(name, arity) for name, arity in FUNCTIONS.items() if name not in drawer.functions}
        self._barred |= {node for tree in starts for node in tree if node[0] in fitter.rows.definitions}
        self._pieces = Pieces.of(list(filter(self._is_allowed, drawer.pieces())), fitter.rows)
        self._rounding = (
            np.log((EXACT / 30) ** 2 * np.sum(np.square(fitter.targets * fitter.weights)) + 1e-300) / 2
        )
        # Each of these has an entry for each formula so far. An error is a logarithm.
        self._places: list[tuple[Population, int]] = []
        self._errors = self._lengths = self._sizes = self._visits = np.empty(0)
        self._edited: dict[
            tuple[tuple[str, int], ...], int
        ] = {}  # by their nodes other than fitted constants
        self._enter(list(map(with_outer_weights, starts)))

    @property
    def is_exact(self) -> bool:
        return bool(self._errors.min() <= self._rounding)

    def step(self) -> None:
        tree = self._parent()
        if tree is None:
            return
        if "if" in self.drawer.functions and (stepped := with_steps(tree, self.fitter)) != tree:
            tree = with_outer_weights(stepped)
        tree = with_best_conditions(tree, self.fitter)
        near = Neighbourhood(list(self.fitter.fitted([tree]).nodes(0)), self.fitter, self.drawer)
        pieces, cuts = self._pieces.joined(near.subtrees()), near.cuts()
        self._enter(
            [
                near.tree,
                *self.random.sample(cuts, min(len(cuts), CUTS)),
                *(near.random_edit() for _ in range(RANDOM_EDITS)),
                *insertions(near, pieces),
                *replacements(near, pieces),
                *with_best_exponents(near),
            ]
        )

    def front(self) -> list[Tree]:
        """From the shortest to the most accurate."""
        errors = np.where(self._sizes <= self.max_size, self._errors, np.inf)
        best = (errors + PRICES[:, None] * self._lengths).argmin(axis=1)
        return list(map(self._tree, dict.fromkeys(best[::-1])))

    def shortest_exact(self) -> list[Tree]:
        """The shortest exact formula, and what it becomes if it is rewritten for as long as that shortens it."""
        found = [self._tree(np.lexsort((self._lengths, self._errors))[0])]
        least = np.inf
        while True:
            near = Neighbourhood(found[-1], self.fitter, self.drawer)
            trees = filter(self._is_allowed, map(tidied, [near.tree, *near.cuts(), *near.rewrites()]))
            fitted = self.fitter.fitted(list(trees))
            is_exact = np.log(fitted.errors) / 2 <= self._rounding
            sizes = np.where(is_exact, lengths(fitted, constant=10), np.inf)
            if not sizes.min(initial=np.inf) < least:
                return [found[-1], found[0]]
            least = sizes.min()
            found.append(list(fitted.nodes(int(sizes.argmin()))))

    def _parent(self) -> Tree | None:
        """In a tidy form. None if those that were drawn have all been edited already, under other spellings."""
        for _ in range(TRIES):
            index = self._drawn()
            if self._visits[index] and self.random.random() > 0.1:
                continue
            self._visits[abs(self._errors - self._errors[index]) < (0 if self.is_exact else 1e-6)] += 1
            self._visits[index] += self.is_exact
            tree = with_outer_weights(collected(self._tree(index), self.fitter.rows.unsigned))
            first = self._edited.setdefault(tuple(node for node in tree if not is_fitted(node)), index)
            if self._is_allowed(tree) and (
                first == index or self._errors[index] < self._errors[first] - 0.05
            ):
                return tree
            self._visits[index] = 1e9
        return None

    def _drawn(self) -> int:
        scores = self._errors + SHORT_FIRST * self._lengths + REVISIT * self._visits
        if self.is_exact or self.random.random() < 0.1:
            return int(scores.argmin())
        longest = min(self._lengths[self._errors.argmin()], LONGEST_PARENT)
        limit = max(longest * self.random.random() ** 0.7, self._lengths.min())
        return int(np.where(self._lengths <= limit, scores, np.inf).argmin())

    def _tree(self, index: int) -> Tree:
        programs, place = self._places[index]
        return list(programs.nodes(place))

    def _is_allowed(self, tree: Tree) -> bool:
        return len(tree) <= self.max_size + SPARE_NODES and self._barred.isdisjoint(tree)

    def _enter(self, trees: list[Tree]) -> None:
        fitted = self.fitter.fitted(list(filter(self._is_allowed, trees)))
        self._places += [(fitted, place) for place in range(len(fitted))]
        self._errors = np.append(self._errors, np.maximum(np.log(fitted.errors) / 2, self._rounding))
        self._lengths = np.append(self._lengths, lengths(fitted))
        self._sizes = np.append(self._sizes, fitted.sizes)
        self._visits = np.append(self._visits, np.zeros(len(fitted)))
