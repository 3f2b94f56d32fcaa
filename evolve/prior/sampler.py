"""The prior as a sampler in its own right."""

import numpy as np

from evolve.editing import BatchSizes, EditingSearch
from evolve.errors import InputError
from evolve.prior.grower import Grower
from evolve.prior.model import Prior
from evolve.prior.shares import AdaptiveShare
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.settings import population_setting, setting

FIRST_BATCH, BATCH_GROWTH = 40, 0.08
NEW_HALF_LIFE, LEAST_NEW = 60, 0.1  # the share of new programs halves in this many evaluations
SEEN_SLOTS = 1 << 18


class PriorSampler(EditingSearch):
    """Draws programs from a profile's model of good programs (its prior), and uses it to edit the best so far.

    The prior does not change during the run. Some edits ignore it, and their share grows if they do better.
    No program is proposed twice.

    Args:
        population: The most programs in a generation, which has 40 or 8% of those so far.
        max_height: Edges on a program's longest path.
        max_size: Nodes in a program.
        prior: By default, one that knows nothing.
    """

    population_size: int = population_setting(1000)
    max_height: int = setting(16)
    max_size: int = setting(127)
    prior: Prior | None = setting(None)

    def __post_init__(self) -> None:
        if not isinstance(self.prior, Prior | None):
            raise InputError(f"prior must be an evolve.prior.Prior, not {self.prior!r}")
        limits = Limits.checked(self.language, self.max_height, self.max_size)
        self._with_prior = Grower(self.prior or Prior(), self.language, limits)
        self._without_prior = Grower(Prior(), self.language, limits)
        self._share_with_prior = AdaptiveShare(least=0.2, first=0.75, most=0.9)
        batch_sizes = BatchSizes(FIRST_BATCH, int(self.population_size), BATCH_GROWTH)
        self._start(limits._replace(size=self._with_prior.max_size), batch_sizes, SEEN_SLOTS)

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere may be edited too, and are not asked for again."""
        self._attempt.seen.admit(programs.translated(self.language).hashes)
        super().adopt(programs)

    def _propose(self, count: int) -> Population:
        share_new = max(LEAST_NEW, 1 / (1 + self._attempt.spent / NEW_HALF_LIFE)) if len(self.kept) else 1.0
        n_new = round(share_new * count)
        n_with_prior = round(self._share_with_prior.next_share() * (count - n_new))
        new = self._unseen(self._with_prior.draw(self.rng, self.candidates * max(n_new, 1)), n_new)
        with_prior = self._children(self._with_prior, n_with_prior)
        without_prior = self._children(self._without_prior, count - len(new) - len(with_prior))
        self._bounds = len(new), len(new) + len(with_prior)
        return Population.join([new, with_prior, without_prior])

    def _learn(self, errors: np.ndarray) -> None:
        for source, part in enumerate(np.split(errors, self._bounds)[1:]):
            self._share_with_prior.record(source, part, self._attempt.error)
        self._attempt.spent += len(errors)

    def _children(self, grower: Grower, count: int) -> Population:
        """The grower ranks its edits by how well they suit its prior."""
        if not count or not len(self.kept):
            return self.kept.take(slice(0))
        parents = (self.rng.random(self.candidates * count) ** self.greed * len(self.kept)).astype(np.int64)
        return self._unseen(grower.edit(self.rng, self.kept, parents), count)

    def _unseen(self, programs: Population, count: int) -> Population:
        return programs.take(self._attempt.seen.admit_first(programs.hashes, count))
