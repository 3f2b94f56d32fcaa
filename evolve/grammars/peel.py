"""Program evolution with explicit learning (after Shan, McKay, Abbass and Essam 2003).

The trail, the splits by place and keeping no population come from the opening of "Program Evolution with Explicit
Learning", and from its descriptions by Looks (2005, section 3.2.2) and by Hasegawa and Iba. The rest is ours.
"""

import numpy as np
from scipy.special import xlogy

from evolve.grammars.generations import GrammarSampler
from evolve.grammars.grammar import Grammar, blind_chances, mutated
from evolve.programs.index import TreeIndex
from evolve.programs.population import Population
from evolve.settings import flag, integer, number

LEAST_GAIN = 2.0  # in nats of the selected programs' likelihood, for which a place is split off


class PEEL(GrammarSampler):
    """A grammar EDA in which a nonterminal stands for a set of places in the tree.

    As in ant colony optimisation, the best programs leave a trail on the rules that they use, which makes those
    likelier.

    At first all places of one depth share a nonterminal. Places that the best programs fill differently
    are split off. The symbols above a place never matter.

    Args:
        selection: The share of a generation that leaves a trail.
        evaporation: The share of a used nonterminal's trail that each generation replaces. With 0,
            nothing is learned.
        mutation: How many nodes of a program, on average, ignore the trail.
        nonterminals: The most that splitting may lead to.
        elitist: Whether the selected programs live on. The original keeps none.
    """

    selection: float = number(0.04, 0, 0.9)
    evaporation: float = number(0.5, 0, 1)
    mutation: float = number(2.0, 0)
    nonterminals: int = integer(1000, 1)
    elitist: bool = flag(False)

    def __post_init__(self) -> None:
        super().__post_init__()
        n_depths, arity = min(self.max_height + 1, self.max_size), self.language.arities.max()
        self.check_entries(max(self.nonterminals, n_depths), len(self.language), remedy="nonterminals")
        self.trails = np.tile(blind_chances(self.language), (n_depths, 1))  # [nonterminal, symbol]
        deeper = np.minimum(np.arange(n_depths) + 1, n_depths - 1)
        self.below = np.repeat(deeper[:, None], arity, axis=1)  # [nonterminal, slot]: a nonterminal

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
            if len(self.trails) < self.nonterminals:
                self._split(ways, selected.symbols[nodes])
            places[nodes] = self.below.flat[ways]
        return places

    def _split(self, ways: np.ndarray, symbols: np.ndarray) -> None:
        """Give its own copy of a nonterminal to the way into it whose symbols differ most from the others'.

        A way is a nonterminal and a slot, as an index into `below`.
        """
        ways, rows = np.unique(ways, return_inverse=True)
        own = _table(rows, symbols, (len(ways), len(self.language)))
        reached = self.below.flat[ways]
        pooled = (reached[:, None] == reached) @ own
        gains = _nats(pooled) - _nats(own) - _nats(pooled - own)
        if gains.max() > LEAST_GAIN:
            shared = reached[gains.argmax()]
            self.below.flat[ways[gains.argmax()]] = len(self.trails)
            self.trails = np.vstack([self.trails, self.trails[shared]])
            self.below = np.vstack([self.below, self.below[shared]])


def _table(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def _nats(counts: np.ndarray) -> np.ndarray:
    """What each row's symbols cost to write down, at their own frequencies."""
    totals = counts.sum(axis=1)
    return xlogy(totals, totals) - xlogy(counts, counts).sum(axis=1)
