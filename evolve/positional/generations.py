"""What EDP, eCGP and POLE share: each generation is bred from a model of the last one's best."""

from abc import abstractmethod

import numpy as np

from evolve.generations import GenerationalEDA
from evolve.positional.prototype import Genomes, PrototypeSampler
from evolve.programs.population import Population
from evolve.settings import number


class PrototypeEDA(PrototypeSampler, GenerationalEDA):
    """An EDA that keeps a genome beside each program. The share `elite` of each generation lives on."""

    functions: float = number(0.9, 0, 1)

    elite = 0.0
    expanded = False  # whether the prototype is an expanded parse tree

    def __post_init__(self) -> None:
        super().__post_init__()
        self.prototype = self._prototype(self.functions, self.expanded)
        self.genomes = self.random_genomes(0)  # of `population`

    @abstractmethod
    def sample_model(self, count: int) -> Genomes:
        """Select from the current generation, fit the model, and sample it."""

    def random_genomes(self, count: int) -> Genomes:
        return self.prototype.sample(self.prototype.initial_chances, count, self.rng)

    def best(self, share: float) -> np.ndarray:
        """The indices of that share of the generation, and of one program at least, best first."""
        count = max(1, round(share * self.population_size))
        return np.argsort(self.population.errors, kind="stable")[:count]

    def _breed(self) -> Population:
        elite = self.best(1)[: int(self.elite * self.population_size)]
        sample = self.sample_model if len(self.population) else self.random_genomes
        children = sample(self.population_size - len(elite))
        self._survivors = self.population.take(elite)
        self._next_genomes = Genomes.join(children, self.genomes.take(elite))
        return self.prototype.express(children)

    def tell(self, errors: np.ndarray) -> None:
        super().tell(errors)
        self.genomes = self._next_genomes

    def _admit(self, programs: Population) -> np.ndarray:
        programs, genomes = self.prototype.encode(programs, self.rng)
        kept = super()._admit(programs)
        self.genomes = Genomes.join(self.genomes, genomes).take(kept)
        return kept
