"""BOA programming, with the departures from the thesis that pay."""

from collections.abc import Mapping

import numpy as np

from evolve.boap.genomes import MAX_LEAVES, cross
from evolve.boap.model import Model
from evolve.boap.sampler import BOAP
from evolve.errors import LARGEST, check_count, check_flag, check_number
from evolve.programs.language import Language
from evolve.programs.population import Population
from evolve.retention import retained
from evolve.seen import Seen

GENERATIONS = 50  # the default population spreads the budget over these
POPULATIONS = (100, 4000)  # and stays within these bounds
REMEMBERED = 1 << 20  # programs, at most


class TunedBOAP(BOAP):
    """A small elite is modelled. Its members have a stretch redrawn from the model, or swap short substrings.

    docs/boap.md defines the settings, and says what each departure gains.
    """

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        evaluations: int = 25_000,
        population: int | None = None,
        max_size: int = 48,
        max_height: int = MAX_LEAVES,
        model: str = "trees",
        elite: int = 200,
        by_size: bool = True,
        crossover: float = 0.5,
        span: float = 2.0,
        stretch: float = 2.0,
        smoothing: float = 10.0,
        jitter: float = 0.2,
        repeats: bool = False,
        penalty: float = 0.0,
        width: float = 0.3,
        combinators: str = "",
        initial_size: float = 12,
        relevance: Mapping[str, float] | None = None,
        prior: float = 2.0,
        flat: bool = False,
    ) -> None:
        check_count("evaluations", evaluations, 1)
        check_count("elite", elite, 1)
        check_number("span", span, 0, LARGEST)
        check_number("stretch", stretch, 0, LARGEST)
        check_number("smoothing", smoothing, 0)
        check_number("jitter", jitter, 0)
        check_flag("by_size", by_size)
        check_flag("repeats", repeats)
        if population is None:
            population = int(np.clip(evaluations // GENERATIONS, *POPULATIONS))
        super().__init__(
            language,
            rng,
            population=population,
            max_size=max_size,
            max_height=max_height,
            model=model,
            crossover=crossover,
            penalty=penalty,
            width=width,
            combinators=combinators,
            initial_size=initial_size,
            relevance=relevance,
            prior=prior,
            flat=flat,
        )
        self.elite = elite
        self.by_size = by_size
        self.repeats = repeats
        self.span = span
        self.stretch = stretch
        self.smoothing = smoothing
        self.jitter = jitter * np.ptp(language.constant_range)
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
        pairs = (
            self.population_size // 2
            if self.kind == "none"
            else int(self.crossover * self.population_size) // 2
        )
        children = cross(
            elite.take(self.rng.integers(len(elite), size=2 * pairs)), self._max_leaves, self.rng, self.span
        )
        if self.kind == "none":
            return elite, children
        return elite, Population.join([self._sample(elite, self.population_size - len(children)), children])

    def _draw(self, model: Model, table: np.ndarray, count: int) -> np.ndarray:
        templates = None
        if self.stretch:
            templates = table.take(self.rng.integers(table.shape[1], size=count), axis=1)
            self._zigzags.blank(
                templates, self.rng.random(count), self.rng.geometric(1 / max(self.stretch, 1), count)
            )
        return model.sample(count, self.rng, self.width, self.smoothing, self.jitter, templates)
