"""Program distribution estimation with a grammar that is learned by description length (after Shan et al.).

Looks (2005, section 3.2.2) describes PRODIGY as a scheme for any learner of grammars. Ours follows Hasegawa and
Iba's description of the same group's GMPE. The way of merging, its price and the defaults are ours.
"""

import numpy as np

from evolve.grammars.generations import GrammarSampler
from evolve.grammars.grammar import Grammar, blind_chances, mutated
from evolve.grammars.merging import PathGrammar, first_ways, merged_paths
from evolve.programs.population import Population
from evolve.settings import number


class PRODIGY(GrammarSampler):
    """A grammar EDA: each grammar starts as the best programs themselves, and is made general by merging.

    A nonterminal has one rule for each symbol, so unlike PAGE it cannot make two arguments depend on each other.

    Args:
        selection: The share of a generation that is learned from, and lives on.
        price: What a rule costs to describe, in nats. With 0 nothing is merged, and with a high price everything.
        mutation: How many nodes of a program, on average, ignore the grammar's chances.
    """

    selection: float = number(0.06, 0, 0.9)
    price: float = number(1.0, 0)
    mutation: float = number(1.0, 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_entries(self.n_selected * self.max_size, len(self.language), "population or max_size")

    def learn(self, selected: Population) -> Grammar:
        paths = merged_paths(selected, self.price)
        shares = paths.counts / paths.counts.sum(axis=1, keepdims=True)
        chances = np.vstack([mutated(shares, selected, self.mutation), blind_chances(self.language)])
        return Grammar.by_symbol(chances, self._arguments(paths), selected, of_node=paths.of_node)

    def _arguments(self, paths: PathGrammar) -> np.ndarray:
        """For the learned nonterminals, and for a last one that draws blindly.

        A function that only mutation draws takes the arguments of the commonest symbol, if it has that
        arity. Otherwise it is put on top of the nonterminal, and its other arguments are blind.
        """
        arities, n_learned = self.language.arities, len(paths.counts)
        own, slots = np.arange(n_learned), np.arange(arities.max())
        ways = np.minimum(first_ways(arities)[:, None] + slots, arities.sum() - 1)  # [symbol, slot]
        learned = paths.below[:, ways]
        commonest = paths.counts.argmax(axis=1)
        wrapped = np.where(slots == 0, own[:, None], n_learned)
        is_alike = arities[commonest, None] == arities
        guessed = np.where(is_alike[:, :, None], learned[own, commonest][:, None], wrapped[:, None])
        arguments = np.where(paths.counts[:, :, None] > 0, learned, guessed)
        return np.vstack([arguments, np.full((1, *ways.shape), n_learned)])
