"""The search that `prior`, `gp-elite` and `patterns` share: keep a few good programs, and edit them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evolve.programs.limits import Limits
from evolve.programs.population import COPY, INITIAL, NO_PARENT, Population
from evolve.retention import retained
from evolve.seen import Seen
from evolve.settings import Configurable

LEAST_PATIENCE = 2000  # evaluations
PATIENCE = 0.5  # of what an attempt has spent, where that is more
PROGRESS = 0.05  # of the best error


class BatchSizes(NamedTuple):
    """How many programs a generation has. Small generations learn sooner, and large ones take less time."""

    fewest: int
    most: int
    growth: float  # between those, a generation costs this share of what its attempt has spent


class Attempt:
    """The state of an editing search since its last random start."""

    def __init__(self, kept: Population, seen: Seen) -> None:
        self.kept = kept
        self.places = np.full(len(kept), NO_PARENT)  # of the kept, in the generation that was last told
        self.seen = seen
        self.spent = 0.0  # evaluations
        self.deadline: float = LEAST_PATIENCE  # once it has spent more, it has stalled
        self._error_to_beat = np.inf

    @property
    def error(self) -> float:
        return self.kept.errors.min(initial=np.inf)

    def keep(self, programs: Population, places: np.ndarray) -> None:
        """Progress puts the deadline off."""
        self.kept, self.places = programs, places
        if self.error < self._error_to_beat:
            self._error_to_beat = self.error - PROGRESS * abs(self.error)
            self.deadline = max(self.deadline, self.spent + max(LEAST_PATIENCE, PATIENCE * self.spent))


class EditingSearch(Configurable, ABC):
    """A sampler that keeps the best programs for their size, and asks for new edits of them.

    A subclass supplies the proposer and the ranker. Its `_propose` draws `candidates` edits for each child,
    ranks them, and returns the first that the attempt has not seen. Its `_learn` is told how they did.
    """

    keep = 20  # programs
    greed = 2.0  # a parent's rank is a uniform number to this power
    candidates = 3  # for each child, since some give nothing new
    restart = False  # whether a search that has stalled takes turns with fresh starts
    _tolerance = -1.0  # of `retained`. No errors count as alike, so the search drifts across plateaus.

    def _start(self, limits: Limits, batch_sizes: BatchSizes, seen_slots: int) -> None:
        self.limits = limits
        self._latest = Population.of(self.language, [], [])
        self._origins: Callable[[], dict[str, Any]] = dict  # of the generation. Most searches never ask.
        self._batch_sizes = batch_sizes
        self._attempt = self._best_attempt = Attempt(self._latest, Seen(seen_slots))

    @property
    def population(self) -> Population:
        """The programs last told, and then those that were kept before."""
        return replace(self._latest, **self._origins())

    @property
    def kept(self) -> Population:
        """The parents of the next generation, best first. After a restart they lack the run's best."""
        return self._attempt.kept

    @property
    def batch(self) -> int:
        """How many programs the next generation should have."""
        fewest, most, growth = self._batch_sizes
        return min(max(int(growth * self._attempt.spent / self._cost_of_child()), fewest), most)

    def ask(self) -> Population:
        if self.restart and self._attempt.spent > self._attempt.deadline:
            self._change_attempt()
        self._proposed = self._propose(self.batch)
        self._asked = self._proposed.without_parents()
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        self._learn(errors)
        self._origins = partial(_origins, self._proposed, self._attempt.places)
        self._select(self._asked.scored(errors), np.arange(len(errors) + len(self.kept)))

    def adopt(self, programs: Population) -> None:
        """Let scored programs that were found elsewhere compete for a place among the kept."""
        fits = (programs.sizes <= self.limits.size) & (programs.heights <= self.limits.height)
        adopted = programs.take(fits & np.isfinite(programs.errors)).translated(self.language)
        places = np.append(np.full(len(adopted), NO_PARENT), self._attempt.places)
        self._origins = dict
        self._select(adopted.without_parents(), places)

    @abstractmethod
    def _propose(self, count: int) -> Population:
        """Up to `count` children of the kept programs, or new programs if none are kept.

        Children have their operators, and their parents and any donors as indices into the kept.
        """

    def _learn(self, errors: np.ndarray) -> None:
        """Take in the errors of the programs last proposed, before those can join the kept."""

    def _cost_of_child(self) -> float:
        """About how many evaluations it takes."""
        return 1.0

    def _select(self, newer: Population, places: np.ndarray) -> None:
        """`places` are those of the newer and then of the kept."""
        self._latest = Population.join([newer, self.kept])  # the newer come first, and so win ties
        best = retained(self._latest, self.keep, self._tolerance, by_size=True)
        self._attempt.keep(self._latest.take(best), places[best])

    def _change_attempt(self) -> None:
        """Fresh starts find exact solutions, and long attempts refine approximations.

        So the two take turns, and the best attempt gets as much again as each fresh one spent.
        """
        stalled, best = self._attempt, self._best_attempt
        if stalled.error <= best.error:
            self._best_attempt = stalled
            self._attempt = Attempt(stalled.kept.take(slice(0)), Seen(len(stalled.seen.entries)))
        else:
            best.deadline = best.spent + stalled.spent
            best.places = np.full(len(best.kept), NO_PARENT)  # the last generation was the stalled one's
            self._attempt = best


def _origins(proposed: Population, kept: np.ndarray) -> dict[str, Any]:
    """Of the proposed, and then of the kept, which go on as copies. `kept` holds their `Attempt.places`."""
    places = np.append(kept, NO_PARENT)  # so that NO_PARENT leads to itself
    parents = proposed.column("parents")
    operators = np.where(parents == NO_PARENT, INITIAL, proposed.column("operators"))
    return {
        "parents": np.append(places[parents], kept),
        "donors": np.append(places[proposed.column("donors")], np.full(len(kept), NO_PARENT)),
        "operators": np.append(operators, np.full(len(kept), COPY)),
    }
