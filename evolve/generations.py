"""The loop of most EDAs: keep some programs, and sample the others from a model of the best."""

from abc import ABC, abstractmethod

import numpy as np

from evolve.programs.population import Population
from evolve.settings import Configurable


class GenerationalEDA(Configurable, ABC):
    """An EDA in which each generation is new programs, beside survivors that are not evaluated again."""

    population_size: int

    def __post_init__(self) -> None:
        self.population = self._survivors = Population.of(self.language, [], [])

    @abstractmethod
    def _breed(self) -> Population:
        """The new programs. If any programs live on beside them, it sets `_survivors`."""

    def _update_model(self) -> None:
        """Called whenever the population has changed. A model may instead be fitted in `_breed`."""

    def ask(self) -> Population:
        self._asked = self._breed()
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        self.population = Population.join([self._asked.scored(errors), self._survivors])
        self._update_model()

    def adopt(self, programs: Population) -> None:
        """Programs that were found elsewhere join the generation, unless it has them, and its worst leave."""
        self._admit(programs.take(~np.isin(programs.hashes, self.population.hashes)))
        self._update_model()

    def _admit(self, programs: Population) -> np.ndarray:
        """Returns the indices of those that stay, in the generation followed by `programs`."""
        candidates = Population.join([self.population, programs])
        kept = np.argsort(candidates.errors, kind="stable")[: max(len(self.population), self.population_size)]
        self.population = candidates.take(kept)
        return kept


def starting_with(given: Population, drawn: Population) -> Population:
    """A first generation as large as the one that was `drawn`, with the `given` programs in place of its first."""
    return Population.join([given, drawn]).take(slice(len(drawn))) if given else drawn
