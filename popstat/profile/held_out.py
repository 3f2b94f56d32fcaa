"""How well a context predicts the nodes of held-out folds, and the context that predicts best."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from evolve.prior.conditional import PORTABLE, SMOOTHINGS, WORTHWHILE
from evolve.t_test import SampleMean

LEVEL = 0.02  # of the one-sided test, across folds, that a fact adds anything
# Having no grandparent tells a node's level as `headroom` does, but only in trees as high as those learned from.
PORTABLE_FAVOUR = 1.3  # times the gain of a fact that carries over to larger problems
# A second start for the search. Which argument of which function a node is may tell more than the sibling, where
# neither of the two does alone.
ARGUMENT = ("parent", "slot")


class Observations(NamedTuple):
    """Nodes whose outcomes are to be predicted from their facts. All is coded as whole numbers from 0."""

    facts: Mapping[str, np.ndarray]  # by name
    outcomes: np.ndarray
    kinds: np.ndarray  # beside `outcomes`; an outcome competes only with those of its kind
    folds: np.ndarray
    weights: np.ndarray

    def held_out_bits(self, context: Sequence[str]) -> np.ndarray:
        """For each fold, the log chance of its outcomes per node, under the counts of all the others."""
        return max(self._bits_by_smoothing(context), key=np.mean)

    def best_smoothing(self, context: Sequence[str]) -> float:
        return SMOOTHINGS[self._bits_by_smoothing(context).mean(axis=1).argmax()]

    def learned_context(self, max_parents: int, required: Sequence[str] = ()) -> tuple[str, ...]:
        """Choose the facts about a node, such as its parent or its depth, that the outcome depends on.

        They are returned in the order in which they are used. pgmpy's structure search chooses them. Its score
        is the gain in predicting held-out folds, less a penalty for each fact. A gain that is not significant
        counts as zero.
        """
        from popstat.networks.one_child import best_parents  # pgmpy takes over a second to import

        bits = cache(self.held_out_bits)

        @cache
        def merit(before: tuple[str, ...], name: str) -> float:
            gains = bits((*before, name)) - bits(before)
            counts = name in required or gains.mean() < 0 or _is_significant(gains)
            return round(
                (gains.mean() * counts - WORTHWHILE) * (PORTABLE_FAVOUR if name in PORTABLE else 1), 6
            )

        def ordered(parents: tuple[str, ...]) -> tuple[str, ...]:
            """The best first, since chances back off from the end."""
            context: tuple[str, ...] = ()
            while others := [name for name in parents if name not in context]:
                context += (max(others, key=partial(merit, context)),)
            return context

        def score(parents: tuple[str, ...]) -> float:
            context = ordered(parents)
            return sum(merit(context[:place], name) for place, name in enumerate(context))

        starts: list[Sequence[str]] = [()]
        if self.facts.keys() >= set(ARGUMENT) and len({*ARGUMENT, *required}) <= max_parents:
            starts.append(ARGUMENT)
        found = (best_parents(list(self.facts), score, max_parents, required, start) for start in starts)
        return ordered(max(found, key=score))

    def added_bits(self, context: Sequence[str]) -> dict[str, float]:
        """What each fact adds to those before it, in bits per node."""
        bits = [self.held_out_bits(context[:length]).mean() for length in range(len(context) + 1)]
        return dict(zip(context, np.diff(bits).round(4).tolist(), strict=True))

    def _bits_by_smoothing(self, context: Sequence[str]) -> np.ndarray:
        cells = self.kinds
        rivals = np.bincount(self.kinds[np.unique(self.outcomes, return_index=True)[1]])
        chances = self._refined(1 / rivals[self.kinds], cells, np.full((len(SMOOTHINGS), 1), SMOOTHINGS[0]))
        for name in context:
            cells = _crossed(cells, self.facts[name])
            chances = self._refined(chances, cells, np.array(SMOOTHINGS)[:, None])
        totals = [np.bincount(self.folds, self.weights * bits) for bits in np.log2(chances)]
        return np.array(totals) / np.bincount(self.folds, self.weights)

    def _refined(self, shorter: np.ndarray, cells: np.ndarray, smoothings: np.ndarray) -> np.ndarray:
        alike = self._elsewhere(_crossed(cells, self.outcomes))
        return (alike + smoothings * shorter) / (self._elsewhere(cells) + smoothings)

    def _elsewhere(self, cells: np.ndarray) -> np.ndarray:
        """For each node, the weight of the other folds' nodes in its cell."""
        own = _crossed(cells, self.folds)
        return np.bincount(cells, self.weights)[cells] - np.bincount(own, self.weights)[own]


def _crossed(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.unique(one.astype(np.int64) * (int(other.max()) + 1) + other, return_inverse=True)[1]


def _is_significant(gains: np.ndarray) -> bool:
    return bool(SampleMean.of(gains).p_above_zero < LEVEL)
