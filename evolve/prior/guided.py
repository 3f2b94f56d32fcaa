"""The one way in which any sampler takes a prior."""

from dataclasses import replace

import numpy as np

from evolve.prior.sampler import PriorSampler
from evolve.prior.shares import AdaptiveShare
from evolve.programs.checking import checked
from evolve.programs.population import COPY, Population
from evolve.search import Sampler, knows_constants, tell, wants_cases

OPENING = 600  # evaluations that the guide has to itself, and has again after each large gain
LARGE_GAIN = 0.1  # a fall in the best error by this share
LEAST_TURN = 0.25  # of a generation, however many are repeats, since breeding them takes time too
REMEMBERED = 1 << 18  # errors, before they are all forgotten
REMEMBERED_BY_CASE = 1 << 23  # likewise
_GUIDE, _SAMPLER = range(2)


class Guided:
    """A sampler that takes turns with a guide: a `PriorSampler`, which edits the best programs of them both.

    A sampler needs nothing for this. If it has a method `adopt(programs)`, then before each of its later
    generations it is handed the guide's best programs, with their errors, to learn from. Whichever lately
    lowered the error more often gets more of the evaluations. A program that either has had evaluated is
    not asked for again: the sampler is told its known error.

    Args:
        sampler: Any sampler that has not been asked yet.
        guide: It should keep to the sampler's limits.

    Attributes:
        share: The guide's present share of the evaluations.
    """

    def __init__(self, sampler: Sampler, guide: PriorSampler) -> None:
        self.sampler = sampler
        self.guide = guide
        self.share = 1.0
        self.wants_cases, self.knows_constants = wants_cases(sampler), knows_constants(sampler)
        self._guide_share = AdaptiveShare(least=0.1, first=0.5, most=0.8)
        self._owed = float(OPENING)  # to the guide, before the sampler's next generation
        self._found: list[Population] = []  # by the guide, since the sampler's last
        self._errors: dict[int, float] = {}  # by the programs' hashes
        self._cases: dict[int, np.ndarray] = {}  # likewise, if the sampler wants them
        self._best = self._after_large_gain = np.inf
        self._has_started = False

    @property
    def population(self) -> Population:
        if not self._has_started:
            return self.guide.population
        if self._last_told == _SAMPLER:
            return self.sampler.population
        again = self.sampler.population  # while the guide has its turn, each program is a copy of itself
        if again.parents is None:
            return again
        return replace(
            again.without_parents(), parents=np.arange(len(again)), operators=np.full(len(again), COPY)
        )

    def ask(self) -> Population:
        while self._owed > 0:
            self._owed -= self.guide.batch
            self._turn, self._asked = _GUIDE, self.guide.ask()
            if len(self._asked):
                return self._asked
        if self._has_started:
            self._hand_over()
        cases = len(next(iter(self._cases.values()), ()))
        if len(self._errors) > REMEMBERED or len(self._errors) * cases > REMEMBERED_BY_CASE:
            self._errors.clear()
            self._cases.clear()
        generation = checked(self.sampler.ask()).translated(self.guide.language)
        self._hashes = generation.hashes.tolist()
        new = [index for index in generation.first_copies.tolist() if self._hashes[index] not in self._errors]
        self._turn, self._asked = _SAMPLER, generation.take(new)
        return self._asked

    def tell(self, errors: np.ndarray, cases: np.ndarray | None = None) -> None:
        self._last_told = self._turn
        if cases is not None:
            self._cases.update(zip(self._asked.hashes.tolist(), cases, strict=True))
        self._errors.update(zip(self._asked.hashes.tolist(), errors.tolist(), strict=True))
        if self._has_started:  # the first gains come easily, to whoever is first
            self._guide_share.record(self._turn, errors, self._best)
        self._best = errors.min(initial=self._best)
        if self._turn == _GUIDE:
            self.guide.tell(errors)
            self._found.append(self._asked.scored(errors))
            if not self._has_started and self._best + LARGE_GAIN * abs(self._best) < self._after_large_gain:
                self._after_large_gain, self._owed = self._best, OPENING
            return
        self.guide.adopt(self._asked.scored(errors))
        known = np.array([self._errors[program] for program in self._hashes], np.float64)
        tell(self.sampler, known, self._known_cases(self._hashes) if self.wants_cases else None)
        self._has_started = True
        self.share = self._guide_share.next_share()
        turn = max(len(errors), LEAST_TURN * len(self._hashes)) or self.guide.batch
        self._owed += turn * self.share / (1 - self.share)

    def adopt(self, programs: Population) -> None:
        """Programs found elsewhere go to the guide, which hands the best of them on. This may come first."""
        self._best = programs.errors.min(initial=self._best)
        self.guide.adopt(programs)

    def _hand_over(self) -> None:
        if self._found and hasattr(self.sampler, "adopt"):
            found = Population.join([self.guide.kept, *self._found]).distinct()
            if self.wants_cases:
                found = found.take(np.isin(found.hashes, np.fromiter(self._cases, np.uint64)))
            count = min(len(self.sampler.population), np.isfinite(found.errors).sum())
            if count:
                best = found.best(count)
                if self.wants_cases:
                    best = best.with_cases(self._known_cases(best.hashes.tolist()))
                self.sampler.adopt(best)
        self._found = []

    def _known_cases(self, hashes: list[int]) -> np.ndarray:
        return np.array([self._cases[program] for program in hashes])
