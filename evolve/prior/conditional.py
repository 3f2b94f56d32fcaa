"""The chances of an outcome given a context."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from evolve.counts.contexts import ContextCounts
from evolve.programs.index import NONE
from evolve.programs.relatives import CONTEXT

# What a node's chances may depend on. `unused` is the number of variables that are not in the program yet,
# less the other nodes that wait to be drawn. `headroom` is the number of levels left under a tight limit.
FACTS = (*CONTEXT, "unused", "headroom")
UNUSED, HEADROOM = range(len(CONTEXT), len(FACTS))

Value = str | int | None  # a relative's role, a number, or None where there is no such thing

SMOOTHINGS = (1.0, 4.0, 16.0)  # nodes' worth of belief that a context tells nothing beyond its shorter form
WORTHWHILE = 0.01  # bits per node that a fact must add
PORTABLE = ("unused", "headroom")  # these carry over to larger problems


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
