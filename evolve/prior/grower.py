"""New programs from a prior, and edits of old ones."""

from dataclasses import replace

import numpy as np

from evolve.prior import editing
from evolve.prior.conditional import HEADROOM, UNUSED
from evolve.prior.filling import Templates, fill
from evolve.prior.model import Prior
from evolve.prior.placing import PlacedPrior
from evolve.prior.templates import OPEN
from evolve.programs.chance import new_stream
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population

MOVES = (0.3, 0.3, 0.15, 0.125, 0.125)  # how often to regrow, insert, repeat, relabel and lift
NUDGED = 0.3  # the share of edits that move constants instead, if the language has any
FINEST = 1e-3  # their steps are log-uniform, from this share of the constants' range up to all of it
USUAL_SIZES = {size: size**-2.0 for size in range(3, 22)}  # for a prior that has none
LARGEST = 2000  # nodes, whatever the limit
SPARE = 3  # draws for each program of a sample, since some fail or repeat
COMPLETE = 0.5  # the share of new programs that leave no variable out. A new problem may have irrelevant ones
MOST_LEFT_OUT = 0.6  # the others leave each one out with a chance of up to this


class Grower:
    """Draws new programs from a prior, and edits old ones with it, in one language.

    Draws that break a limit or a type are dropped. The rest come with those that suit the prior first, so
    ask for more than you need.

    Args:
        prior: Where the chances come from.
        language: The symbols to draw.
        limits: The height and size that programs keep to.
    """

    def __init__(self, prior: Prior, language: Language, limits: Limits) -> None:
        self.language = language
        self.max_size = min(limits.size, LARGEST)
        self._placed = PlacedPrior.of(prior, language, limits.height)
        self._knows_when_to_stop = bool({UNUSED, HEADROOM}.intersection(self._placed.branching.trie.columns))
        self._has_context = bool(prior.symbols.context or prior.branching.context)
        sizes = prior.sizes or USUAL_SIZES
        self._sizes = np.array(list(sizes))
        self._shares_up_to = np.cumsum(list(sizes.values())) / sum(sizes.values())

    def draw(self, rng: np.random.Generator, count: int) -> Population:
        """New programs, for the guide."""
        return self._least_surprising_first(rng, self._drawn(rng, count), 0.0)

    def _drawn(self, rng: np.random.Generator, count: int) -> Population:
        """They are about as large as the prior's, unless its context says when to stop."""
        if self._knows_when_to_stop:
            least, most = np.zeros(count, np.int64), np.full(count, self.max_size)
        else:
            sizes = self._some_sizes(rng, count)
            least, most = 2 * sizes // 3, 4 * sizes // 3
        leaving_out = rng.uniform(0, MOST_LEFT_OUT, count) * (rng.random(count) > COMPLETE)
        codes, constants = np.full(count, OPEN), np.full(count, np.nan)
        return self._filled(rng, Templates(codes, constants, np.arange(count + 1), least, most, leaving_out))

    def sample(self, rng: np.random.Generator, count: int) -> Population:
        """Up to `count` distinct new programs, in no order."""
        drawn = self._drawn(rng, SPARE * count)
        return drawn.take(drawn.sizes > 0).distinct().take(slice(count))

    def edit(self, rng: np.random.Generator, parents: Population, chosen: np.ndarray) -> Population:
        """A child of each `chosen` parent, changed at one node. See `editing.edit` for how."""
        count = len(chosen)
        moves = np.searchsorted(np.cumsum(MOVES), rng.random(count))
        if self.language.constant != NONE:
            moves[rng.random(count) < NUDGED] = editing.NUDGE
        index = TreeIndex(parents)
        shape = parents.symbols, parents.offsets, index.end, index.links
        codes, copied, offsets = editing.edit(*shape, chosen, moves, self._placed, new_stream(rng))
        constants, sizes = np.where(copied == NONE, np.nan, parents.constants[copied]), np.diff(offsets)
        if self.language.constant != NONE:
            is_nudged = (moves == editing.NUDGE).repeat(sizes)
            self._nudge(rng, constants, is_nudged & (codes == self.language.constant))
        most = sizes + self._some_sizes(rng, count) - 1
        children = self._filled(rng, Templates(codes, constants, offsets, 0 * sizes, most, rng.random(count)))
        children = replace(children, parents=chosen, operators=editing.MOVE_NAMES[moves])
        return self._least_surprising_first(rng, children, self._surprise(parents)[chosen])

    def _least_surprising_first(
        self, rng: np.random.Generator, programs: Population, allowed: np.ndarray | float
    ) -> Population:
        """A random order, in which each nat of surprise beyond what is `allowed` divides a program's odds by e."""
        keys = np.maximum(self._surprise(programs) - allowed, 0) - rng.gumbel(size=len(programs))
        order = np.argsort(keys)
        return programs.take(order[programs.sizes[order] > 0])

    def _surprise(self, programs: Population) -> np.ndarray:
        if not self._has_context:
            return np.zeros(len(programs))
        return editing.surprise(programs.symbols, programs.offsets, TreeIndex(programs).links, self._placed)

    def _nudge(self, rng: np.random.Generator, constants: np.ndarray, allowed: np.ndarray) -> None:
        places = np.flatnonzero(allowed & (rng.random(len(allowed)) < 0.5))
        scales = np.ptp(self.language.constant_range) * FINEST ** rng.random(len(places))
        constants[places] += rng.normal(0, scales)

    def _some_sizes(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self._sizes[np.searchsorted(self._shares_up_to[:-1], rng.random(count))]

    def _filled(self, rng: np.random.Generator, templates: Templates) -> Population:
        templates = templates._replace(most=templates.most.clip(1, self.max_size))
        return fill(templates, self._placed, self.language, rng)
