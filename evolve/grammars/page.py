"""Programming with annotated grammar estimation (Hasegawa and Iba 2009), in its EM form."""

import numpy as np

from evolve.grammars.annotations import AnnotatedGrammar, Subtrees, fit
from evolve.grammars.generations import GrammarSampler
from evolve.grammars.grammar import Grammar
from evolve.programs.population import Population
from evolve.settings import integer, population_setting


class PAGE(GrammarSampler):
    """A grammar EDA: each node has a hidden annotation, and EM finds what each annotation stands for.

    The defaults are the paper's, but for the limits. There is no mutation, so a run that has converged stays where
    it is.

    Args:
        annotations: The number of nonterminals. With 1 the model is a plain stochastic grammar.
        selection: The share of a generation that is learned from, and lives on.
    """

    population_size: int = population_setting(1000, least=2)
    max_height: int = integer(8, 1)
    annotations: int = integer(16, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_entries(self.annotations, len(self.language) * self.annotations, remedy="annotations")

    def select(self) -> Population:
        return self.population.best(self.n_selected)

    def learn(self, selected: Population) -> Grammar:
        language, subtrees = self.language, Subtrees.of(selected)
        frequencies = np.bincount(selected.symbols, minlength=len(language))
        model, posteriors = fit(subtrees, AnnotatedGrammar.random(frequencies, self.annotations, self.rng))

        # A function has a rule for each annotation of its arguments, and a terminal just one.
        is_function = language.arities > 0
        chances = model.chances.transpose(1, 0, 2).copy()  # [x, symbol, y]
        chances[:, ~is_function, 0] = chances[:, ~is_function].sum(axis=2)
        symbols, below = np.nonzero(is_function[:, None] | (np.arange(self.annotations) == 0))
        shape = self.annotations, len(symbols), language.arities.max()
        is_constant = selected.symbols == language.constant
        return Grammar(
            language,
            symbols=symbols,
            chances=chances[:, symbols, below],
            arguments=np.broadcast_to(below[:, None], shape),
            roots=model.roots,
            constants=selected.constants[is_constant],
            owners=posteriors.argmax(axis=1)[subtrees.of_node[is_constant]],
        )
