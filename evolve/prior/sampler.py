"""The prior as a sampler in its own right."""

import numpy as np

from evolve.errors import InputError
from evolve.kernel import kernel
from evolve.memory import check_population
from evolve.prior.grower import Grower
from evolve.prior.model import Prior
from evolve.prior.payoff import Payoff
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.retention import retained
from evolve.seen import Seen, admit_smaller

KEEP = 20
KEEP_TIES = -1.0  # as a tolerance: the newer of equal programs wins, so the search drifts over plateaus
GREED = 2.0  # a parent's rank is a uniform number to this power
FIRST_BATCH, BATCH_GROWTH = 40, 0.08
CANDIDATES = 3  # drawn for each program, since some are repeats or fail
NEW_HALF_LIFE, LEAST_NEW = 60, 0.1  # the share of new programs halves in this many evaluations
TRUST = (0.2, 0.75, 0.9)  # the least, first and greatest share of edits that follow the prior
REMEMBERED = 1 << 18


class PriorSampler:
    """Draws programs from a prior, and edits the best so far with it. It learns no model.

    Some edits ignore the prior, and more do if they pay better. No program is asked for twice.

    Args:
        language: The symbols to draw.
        rng: The source of all chance.
        population: The most programs in a generation, which has 40 or 8% of those so far.
        max_height: Edges on a program's longest path.
        max_size: Nodes in a program.
        prior: By default, one that knows nothing.
    """

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        population: int = 1000,
        max_height: int = 16,
        max_size: int = 127,
        prior: Prior | None = None,
    ) -> None:
        check_population(population)
        if not isinstance(prior, Prior | None):
            raise InputError(f"prior must be an evolve.prior.Prior, not {prior!r}")
        self.limits = Limits.checked(language, max_height, max_size)
        self.language = language
        self.rng = rng
        self.kept = self.population = Population.of(language, [], [])
        self.population_size = population
        self._informed = Grower(prior or Prior(), language, self.limits)
        self._blind = Grower(Prior(), language, self.limits)
        self._payoff = Payoff(*TRUST)
        self._seen = Seen(slots=REMEMBERED)
        self._spent = 0

    @property
    def batch(self) -> int:
        return int(min(max(FIRST_BATCH, BATCH_GROWTH * self._spent), self.population_size))

    def ask(self) -> Population:
        share_new = max(LEAST_NEW, 1 / (1 + self._spent / NEW_HALF_LIFE)) if len(self.kept) else 1.0
        n_new = round(share_new * self.batch)
        n_informed = round(self._payoff.next_share() * (self.batch - n_new))
        new = self._unseen(self._informed.draw(self.rng, CANDIDATES * max(n_new, 1)), n_new)
        informed = self._children(self._informed, n_informed)
        blind = self._children(self._blind, self.batch - len(new) - len(informed))
        self._asked = Population.join([new, informed, blind])
        self._bounds = len(new), len(new) + len(informed)
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        for rival, part in enumerate(np.split(errors, self._bounds)[1:]):
            self._payoff.record(rival, part, self.kept.errors.min(initial=np.inf))
        self._spent += len(errors)
        self._keep(self._asked.scored(errors))

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere may be edited too."""
        programs = programs.translated(self.language)
        self._seen.admit(programs.hashes)
        self._keep(programs.take(programs.sizes <= self._informed.max_size))

    def _keep(self, programs: Population) -> None:
        self.population = Population.join([programs, self.kept])
        best = retained(self.population, KEEP, KEEP_TIES, by_size=True)
        self.kept = self.population.take(best[np.isfinite(self.population.errors[best])])

    def _children(self, grower: Grower, count: int) -> Population:
        if not count or not len(self.kept):
            return self.kept.take(slice(0))
        parents = (self.rng.random(CANDIDATES * count) ** GREED * len(self.kept)).astype(np.int64)
        return self._unseen(grower.edit(self.rng, self.kept, parents), count)

    def _unseen(self, programs: Population, count: int) -> Population:
        return programs.take(_admit_first(self._seen.entries, programs.hashes, count))


@kernel
def _admit_first(entries: np.ndarray, marks: np.ndarray, count: int) -> np.ndarray:
    """A mask of the first `count` new marks. The rest are not remembered, so they may be drawn again."""
    admitted = np.zeros(len(marks), np.bool_)
    for index, mark in enumerate(marks):
        admitted[index] = count > 0 and admit_smaller(entries, mark, 0)
        count -= admitted[index]
    return admitted
