"""Which edits pay in which context: an online logistic model over hashed features.

A feature joins a subject (an action, alone or with its donor) and a condition on the site.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from evolve.kernel import inline, kernel
from evolve.patterns.pool import Pool
from evolve.programs.context import read_context
from evolve.programs.index import NONE
from evolve.programs.population import mix
from evolve.programs.relatives import CONTEXT

# The columns of an edit's facts. An outline is a subtree's root and height. The relatives come last.
ACTION, DONOR, DONOR_OUTLINE, ANYWHERE, SITE, SITE_OUTLINE, GROWTH, FIRST_RELATIVE = range(8)
WEIGHT_BITS = 16
STEP, OFFSET_STEP = 0.5, 0.02
LISTED_GENERATIONS = 250  # the listing counts the children of this many
_MAX_GROWTH = 20
_ODD = np.uint64(0x9E3779B97F4A7C15)


class EditTable:
    """The learned log-odds that an edit pays, as a sum of one weight for each of its features."""

    def __init__(self, context: Sequence[str]) -> None:
        self.relatives = np.array([CONTEXT.index(name) for name in context], np.int64)
        kinds = [(ACTION, ANYWHERE), (DONOR, ANYWHERE), (DONOR_OUTLINE, ANYWHERE), (ACTION, GROWTH)]
        if context:
            kinds += [(ACTION, SITE), (DONOR, SITE), (DONOR_OUTLINE, SITE_OUTLINE)]
            kinds += [(DONOR, FIRST_RELATIVE + index) for index in range(len(context))]
        self.kinds = np.array(kinds)
        self.weights, self._evidence = np.zeros((2, 1 << WEIGHT_BITS), np.float32)
        self._offset = np.array([-3.0])
        self.history: deque[tuple[np.ndarray, ...]] = deque(maxlen=LISTED_GENERATIONS)

    def facts(self, pool: Pool, edits: np.ndarray) -> np.ndarray:
        return _facts(pool, edits, self.relatives)

    def log_odds(self, facts: np.ndarray) -> np.ndarray:
        return self.weights.take(self.slots(facts)).sum(axis=0).astype(np.float64)

    def learn(self, actions: np.ndarray, facts: np.ndarray, baseline: np.ndarray, paid: np.ndarray) -> None:
        """The weights learn what `baseline`, a log-odds from elsewhere, leaves unexplained."""
        _learn(self.slots(facts), baseline, paid, self.weights, self._evidence, self._offset)
        self.history.append((actions, facts, paid))

    def slots(self, facts: np.ndarray) -> np.ndarray:
        """For each kind of feature and each edit, its place in `weights`."""
        return _slots(facts, self.kinds)


@kernel
def _facts(pool: Pool, edits: np.ndarray, relatives: np.ndarray) -> np.ndarray:
    symbols, subtrees, offsets, links = pool.symbols, pool.subtrees, pool.offsets, pool.links
    facts = np.empty((len(edits), FIRST_RELATIVE + len(relatives)), np.int64)
    context = np.empty(len(CONTEXT), np.int16)
    site = NONE
    for index in range(len(edits)):
        edit = edits[index]
        if edit["site"] != site:
            site = edit["site"]
            read_context(site, symbols, links, context)
        donor = edit["donor"]
        growth = edit["size"] - subtrees[offsets[edit["parent"]]]["size"]
        facts[index, ACTION] = _action_hash(edit["action"])
        facts[index, ANYWHERE] = 0
        facts[index, DONOR] = 0 if donor == NONE else np.int64(subtrees[donor]["hash"])
        facts[index, DONOR_OUTLINE] = 0 if donor == NONE else _outline(symbols, subtrees, donor)
        facts[index, SITE] = subtrees[site]["hash"]
        facts[index, SITE_OUTLINE] = _outline(symbols, subtrees, site)
        facts[index, GROWTH] = max(min(growth, _MAX_GROWTH), -_MAX_GROWTH) // 2 * 2
        for column in range(len(relatives)):
            facts[index, FIRST_RELATIVE + column] = context[relatives[column]]
    return facts


@inline
def _outline(symbols: np.ndarray, subtrees: np.ndarray, node: int) -> int:
    return 1 + symbols[node] + (subtrees[node]["height"] << 16)


@inline
def _action_hash(action: np.void) -> int:
    """No two actions share one, since each field is multiplied past the values of the next."""
    total = 2 * action["slot"] + action["is_mixed"]
    total = 2**16 * total + action["operator"]
    total = 8 * total + action["kin"]
    total = 2 * total + action["every_copy"]
    total = 2**16 * total + action["filler"] + action["scaler"]
    return 4 * total + action["move"]


@kernel
def _slots(facts: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    slots = np.empty((len(kinds), len(facts)), np.int64)
    for edit in range(len(facts)):
        action = mix(np.uint64(facts[edit, ACTION] + 1))
        for kind in range(len(kinds)):
            subject = np.uint64(facts[edit, np.uint32(kinds[kind, 0])])
            condition = np.uint64(facts[edit, np.uint32(kinds[kind, 1])])
            feature = (action * np.uint64(2 * kind + 1) + subject) * _ODD + condition
            slots[kind, edit] = feature * _ODD >> np.uint64(64 - WEIGHT_BITS)
    return slots


@kernel
def _learn(
    slots: np.ndarray,
    baseline: np.ndarray,
    paid: np.ndarray,
    weights: np.ndarray,
    evidence: np.ndarray,
    offset: np.ndarray,
) -> None:
    """One pass of AdaGrad."""
    for edit in range(len(paid)):
        total = offset[0] + baseline[edit]
        for slot in slots[:, edit]:
            total += weights[slot]
        surprise = paid[edit] - 1 / (1 + np.exp(-total))
        offset[0] += OFFSET_STEP * surprise
        for slot in slots[:, edit]:
            evidence[slot] += surprise**2
            weights[slot] += STEP * surprise / np.sqrt(1 + evidence[slot])
