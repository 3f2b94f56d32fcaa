"""Programming with annotated grammar estimation (Hasegawa and Iba 2009), in its EM form."""

import numpy as np

from evolve.errors import check_count
from evolve.grammars.annotations import Annotated, Subtrees, fit
from evolve.grammars.generations import GrammarSampler
from evolve.grammars.grammar import Grammar
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population


class PAGE(GrammarSampler):
    """Every node has a hidden annotation, and EM finds what each annotation stands for, wherever it is.

    Args:
        language: The symbols of the programs.
        rng: The source of every random choice.
        population: The programs in a generation.
        max_height: The greatest height of a program.
        max_size: The most nodes in a program.
        annotations: The number of nonterminals. With 1 the model is a plain stochastic grammar.
        selection: The share of a generation that is learned from, and lives on.
    """

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        population: int = 1000,
        max_height: int = 8,
        max_size: int = 127,
        annotations: int = 16,
        selection: float = 0.1,
    ) -> None:
        limits = Limits.checked(language, max_height, max_size)
        super().__init__(language, rng, population=population, selection=selection, limits=limits)
        check_count("annotations", annotations, 1)
        self.check_entries(annotations, len(language) * annotations, remedy="annotations")
        self.annotations = annotations

    def select(self) -> Population:
        return self.population.best(self.n_selected)

    def learn(self, selected: Population) -> Grammar:
        language, subtrees = self.language, Subtrees.of(selected)
        frequencies = np.bincount(selected.symbols, minlength=len(language))
        model, posteriors = fit(subtrees, Annotated.random(frequencies, self.annotations, self.rng))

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
