"""The chances of an outcome given a context, and the choice of that context on held-out folds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from evolve.counts.contexts import ContextCounts
from evolve.programs.index import NONE
from evolve.programs.relatives import CONTEXT
from evolve.t_test import SampleMean

# What a node's chances may depend on. `unused` is the number of variables that are not in the program yet,
# less the other nodes that wait to be drawn. `headroom` is the number of levels left under a tight limit.
FACTS = (*CONTEXT, "unused", "headroom")
UNUSED, HEADROOM = range(len(CONTEXT), len(FACTS))

Value = str | int | None  # a relative's role, a number, or None where there is no such thing

SMOOTHINGS = (1.0, 4.0, 16.0)  # nodes' worth of belief that a context tells nothing beyond its shorter form
WORTHWHILE = 0.01  # bits per node that a fact must add
LEVEL = 0.02  # of the one-sided test, across folds, that it adds anything
FAVOUR = 3.0  # times its gain, in the choice of the next fact
LONGEST = 4  # facts in a context
PORTABLE = ("unused", "headroom")  # these carry over to larger problems
PORTABLE_FAVOUR = 1.3


@dataclass(frozen=True)
class Conditional:
    """A table of counts by context, written in roles. It is how a prior holds and stores its `ContextCounts`."""

    context: tuple[str, ...]
    counts: Mapping[tuple[Value, ...], Mapping[str, float]]  # by the context's values, then by outcome
    smoothing: float = SMOOTHINGS[0]

    def given(self, kept: Collection[str]) -> "Conditional":
        """The same counts, summed over the facts that are not `kept`."""
        places = [place for place, name in enumerate(self.context) if name in kept]
        counts: dict[tuple[Value, ...], Counter[str]] = defaultdict(Counter)
        for values, outcomes in self.counts.items():
            counts[tuple(values[place] for place in places)].update(outcomes)
        return Conditional(tuple(self.context[place] for place in places), dict(counts), self.smoothing)

    def coded(self, kinds: Sequence[Sequence[str]], roles: Sequence[str]) -> tuple[ContextCounts, np.ndarray]:
        """The counts, with each role as its place in `roles`, and their chances by cell and outcome.

        The outcomes are those of `kinds`, end to end. The chances of each kind sum to 1.
        """
        codes: dict[Any, int] = {None: NONE} | {role: code for code, role in enumerate(roles)}
        outcomes = {outcome: code for code, outcome in enumerate(chain(*kinds))}
        rows = [
            [*(codes.get(value, value) for value in values), outcomes[outcome], count]
            for values, seen in self.counts.items()
            for outcome, count in seen.items()
        ]
        table = np.array(rows, float).reshape(len(rows), len(self.context) + 2)
        contexts, columns = table[:, :-2], np.array([FACTS.index(name) for name in self.context], np.int64)
        counts = ContextCounts.of(
            columns, contexts, table[:, -2].astype(int), table[:, -1].copy(), self.smoothing
        )
        counts.smoothing[0] = SMOOTHINGS[0]
        for level, name in enumerate(self.context):
            if name in PORTABLE:  # more than was ever seen counts as the most
                counts.trie.ceilings[counts.cells[:, level]] = 0
                np.maximum.at(
                    counts.trie.ceilings, counts.cells[:, level], contexts[:, level].astype(np.int16)
                )
        return counts, counts.chances(np.repeat(np.arange(len(kinds)), [len(kind) for kind in kinds]))

    def chances(
        self, kinds: Sequence[Sequence[str]], roles: Sequence[str]
    ) -> dict[tuple[Value, ...], np.ndarray]:
        """Those of `coded`, for the empty context and each whole one that was seen."""
        counts, chances = self.coded(kinds, roles)
        contexts = [values for values, seen in self.counts.items() for _ in seen]
        return {(): chances[0]} | dict(zip(contexts, chances[counts.cells[:, -1]], strict=True))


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

    def chosen_context(self, favoured: Collection[str] = ()) -> dict[str, float]:
        """The facts that predict, each with the bits per node that it adds to those before it.

        A fact must add significantly, unless it is `favoured`: then any gain will do, and counts for more.
        """
        favours = dict.fromkeys(PORTABLE, PORTABLE_FAVOUR) | dict.fromkeys(favoured, FAVOUR)
        added: dict[str, float] = {}
        while len(added) < LONGEST:
            before = self.held_out_bits(list(added))
            gains = {
                name: self.held_out_bits([*added, name]) - before for name in self.facts if name not in added
            }
            merits = {
                name: round(gain.mean() * favours.get(name, 1), 6)
                for name, gain in gains.items()
                if gain.mean() >= WORTHWHILE and (name in favoured or _is_significant(gain))
            }
            if not merits:
                break
            best = max(merits, key=merits.__getitem__)
            # Having no grandparent tells a node's level too, but only in trees as high as those learned from.
            if "headroom" in merits and gains["headroom"].mean() > gains[best].mean() - WORTHWHILE:
                best = "headroom"
            added[best] = round(float(gains[best].mean()), 4)
        return added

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
