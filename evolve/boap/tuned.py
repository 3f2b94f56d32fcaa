"""BOA programming, with the departures from the thesis that pay."""

import numpy as np

from evolve.boap.base import BaseBOAP
from evolve.boap.encoding import blank
from evolve.boap.genomes import cross
from evolve.boap.model import DecisionTreeNetwork
from evolve.errors import LARGEST
from evolve.programs.population import Population
from evolve.retention import retained
from evolve.seen import Seen
from evolve.settings import flag, integer, number

GENERATIONS = 50  # the default population spreads the budget over these
POPULATIONS = (100, 4000)  # and stays within these bounds
REMEMBERED = 1 << 20  # programs, at most


class TunedBOAP(BaseBOAP):
    """Our tuned form of BOA programming, which keeps a small elite.

    A child is a member of the elite with one stretch of its genome redrawn from the model, or with a short
    substring swapped in from another member.

    It fits no constants and does no scaling. The default population is a fiftieth of the budget, from 100 to 4,000.
    `benchmarks/boap_settings.py departures` measures what each departure from the thesis gains.

    Args:
        elite: How many genomes are kept. The best half as many are kept too, and equal errors count once.
        by_size: Whether the elite are those with the fewest better genomes of no greater size.
        span: The mean length of a swapped substring. With 0, its ends are uniform.
        stretch: The mean number of positions that are redrawn. With 0, whole genomes are sampled.
        smoothing: The rows that are added to each leaf of a symbol's decision tree, spread over all symbols.
        jitter: The most further noise on a constant, as a share of the constants' range.
        repeats: Whether programs that were seen before, and empty ones, are evaluated.
    """

    max_size: int = integer(48, 1)
    crossover: float = number(0.5, 0, 1)
    width: float = number(0.3, 0)
    elite: int = integer(200, 1)
    by_size: bool = flag(True)
    span: float = number(2.0, 0, LARGEST)
    stretch: float = number(2.0, 0, LARGEST)
    smoothing: float = number(10.0, 0)
    jitter: float = number(0.2, 0)
    repeats: bool = flag(False)

    def __post_init__(self) -> None:
        if self.population_size is None:
            self.population_size = int(np.clip(self.evaluations // GENERATIONS, *POPULATIONS))
        super().__post_init__()
        self._seen = Seen(slots=REMEMBERED)

    def ask(self) -> Population:
        programs = super().ask()
        if self.repeats:
            return programs
        novel = self._seen.admit(programs.hashes) & (programs.sizes > 0)
        self._asked = self._asked.take(novel)
        return programs.take(novel)

    def _breed(self) -> tuple[Population, Population]:
        small = retained(self.genomes, self.elite, by_size=self.by_size)
        elite = self.genomes.take(np.union1d(small, retained(self.genomes, self.elite // 2)))
        crossed = 1 if self.model_kind == "none" else self.crossover
        pairs = int(crossed * self.population_size) // 2
        parents = elite.take(self.rng.integers(len(elite), size=2 * pairs))
        children = cross(parents, self._encoding.max_leaves, self.rng, self.span)
        if self.model_kind == "none":
            return elite, children
        return elite, Population.join([self._sample(elite, self.population_size - len(children)), children])

    def _draw(self, model: DecisionTreeNetwork, table: np.ndarray, count: int) -> np.ndarray:
        templates = None
        if self.stretch:
            templates = table.take(self.rng.integers(table.shape[1], size=count), axis=1)
            places, lengths = self.rng.random(count), self.rng.geometric(1 / max(self.stretch, 1), count)
            blank(templates, places, lengths, self._encoding.kinds)
        jitter = self.jitter * np.ptp(self.language.constant_range)
        return model.sample(count, self.rng, self.width, self.smoothing, jitter, templates)
