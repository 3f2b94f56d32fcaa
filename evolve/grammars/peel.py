"""Program evolution with explicit learning (after Shan, McKay, Abbass and Essam 2003)."""

import numpy as np
from scipy.special import xlogy

from evolve.errors import check_count, check_flag, check_number
from evolve.grammars.generations import GrammarSampler
from evolve.grammars.grammar import Grammar, blind_chances, mutated
from evolve.programs.index import TreeIndex
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population

LEAST_GAIN = 2.0  # in nats of the selected programs' likelihood, for which a place is split off


class PEEL(GrammarSampler):
    """A nonterminal stands for a set of places in the tree, and the best programs leave a trail on its rules.

    At first all places of one depth share a nonterminal. Places that the best programs fill differently
    are split off. The symbols above a place never matter.

    Args:
        language: The symbols of the programs.
        rng: The source of every random choice.
        population: The programs in a generation.
        max_height: The greatest height of a program.
        max_size: The most nodes in a program.
        selection: The share of a generation that leaves a trail.
        evaporation: The share of a used nonterminal's trail that each generation replaces. With 0,
            nothing is learned.
        mutation: How many nodes of a program, on average, ignore the trail.
        nonterminals: The most that splitting may lead to.
        elitist: Whether the selected programs live on. The original keeps none.
    """

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        population: int = 500,
        max_height: int = 10,
        max_size: int = 127,
        selection: float = 0.04,
        evaporation: float = 0.5,
        mutation: float = 2.0,
        nonterminals: int = 1000,
        elitist: bool = False,
    ) -> None:
        limits = Limits.checked(language, max_height, max_size)
        super().__init__(language, rng, population=population, selection=selection, limits=limits)
        check_number("evaporation", evaporation, 0, 1)
        check_number("mutation", mutation, 0)
        check_count("nonterminals", nonterminals, 1)
        check_flag("elitist", elitist)
        n_depths = min(limits.height + 1, limits.size)
        self.check_entries(max(nonterminals, n_depths), len(language), remedy="nonterminals")
        self.elitist = elitist
        self.evaporation = evaporation
        self.mutation = mutation
        self.max_nonterminals = nonterminals
        self.trails = np.tile(blind_chances(language), (n_depths, 1))  # [nonterminal, symbol]
        deeper = np.minimum(np.arange(n_depths) + 1, n_depths - 1)
        self.below = np.repeat(
            deeper[:, None], language.arities.max(), axis=1
        )  # [nonterminal, slot]: a nonterminal

    def learn(self, selected: Population) -> Grammar:
        places = self._follow_and_split(selected)
        counts = _table(places, selected.symbols, self.trails.shape)
        used = counts.any(axis=1)
        shares = counts[used] / counts[used].sum(axis=1, keepdims=True)
        self.trails[used] += self.evaporation * (shares - self.trails[used])
        chances = mutated(self.trails, selected, self.mutation)
        arguments = np.repeat(self.below[:, None], len(self.language), axis=1)
        return Grammar.by_symbol(chances, arguments, selected, of_node=places)

    def _follow_and_split(self, selected: Population) -> np.ndarray:
        """The nonterminal of each node, found level by level from the roots, with the splits on the way."""
        index = TreeIndex(selected)
        places = np.zeros(len(index), np.int64)
        for depth in range(1, index.depth.max() + 1):
            nodes = np.flatnonzero(index.depth == depth)
            ways = places[index.parent[nodes]] * self.below.shape[1] + index.slot[nodes]
            if len(self.trails) < self.max_nonterminals:
                self._split(ways, selected.symbols[nodes])
            places[nodes] = self.below.flat[ways]
        return places

    def _split(self, ways: np.ndarray, symbols: np.ndarray) -> None:
        """Give its own copy of a nonterminal to the way into it whose symbols differ most from the others'.

        A way is a nonterminal and a slot, as an index into `below`.
        """
        ways, rows = np.unique(ways, return_inverse=True)
        own = _table(rows, symbols, (len(ways), len(self.language)))
        targets = self.below.flat[ways]
        pooled = (targets[:, None] == targets) @ own
        gains = _nats(pooled) - _nats(own) - _nats(pooled - own)
        if gains.max() > LEAST_GAIN:
            shared = targets[gains.argmax()]
            self.below.flat[ways[gains.argmax()]] = len(self.trails)
            self.trails = np.vstack([self.trails, self.trails[shared]])
            self.below = np.vstack([self.below, self.below[shared]])


def _table(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def _nats(counts: np.ndarray) -> np.ndarray:
    """What each row's symbols cost to write down, at their own frequencies."""
    totals = counts.sum(axis=1)
    return xlogy(totals, totals) - xlogy(counts, counts).sum(axis=1)
