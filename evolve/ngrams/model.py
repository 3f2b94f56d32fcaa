"""The joint distribution of n instructions in a row."""

from itertools import accumulate

import numpy as np

from evolve.errors import InputError
from evolve.kernel import inline, kernel
from evolve.programs.chance import below, uniform

MAX_NGRAMS = 10_000_000
_HEAVY = 1e100  # a total weight at which all are scaled back


class NGrams:
    """The chance of each n instructions in a row.

    At first each instruction has its `initial` chance. Old weights fade only because new ones grow.
    """

    def __init__(self, initial: np.ndarray, n: int) -> None:
        n_instructions = len(initial)
        if n_instructions**n > MAX_NGRAMS:
            raise InputError(
                f"the {n}-grams of {n_instructions:,} instructions are past the limit of {MAX_NGRAMS:,}; lower n"
            )
        self.n_instructions = n_instructions
        self.n = n
        # The weights of an n-gram's first 0, 1, ... n instructions, which are the digits of the index.
        self._marginals = tuple(accumulate([initial] * n, np.kron, initial=np.ones(1)))  # type: ignore[arg-type]

    @property
    def chances(self) -> np.ndarray:
        """With an axis for each instruction of an n-gram."""
        return (self._marginals[-1] / self._marginals[0]).reshape((self.n_instructions,) * self.n)

    def learn(self, listings: list[np.ndarray], rate: float) -> None:
        """Give the n-grams of these listings the share `rate` of the whole distribution."""
        lengths, instructions = np.array([len(listing) for listing in listings]), np.concatenate(listings)
        starts = np.flatnonzero(np.arange(len(instructions)) + self.n <= lengths.cumsum().repeat(lengths))
        if not len(starts):
            return
        total = self._marginals[0]
        weight = total.item() * rate / (1 - rate) / len(starts)
        total += weight * len(starts)
        prefixes = np.zeros(len(starts), np.int64)
        for step, marginal in enumerate(self._marginals[1:]):
            prefixes = prefixes * self.n_instructions + instructions[starts + step]
            np.add.at(marginal, prefixes, weight)
        if total.item() > _HEAVY:
            for marginal in self._marginals:
                marginal /= _HEAVY

    def sample(self, lengths: np.ndarray, mutation: float, stream: np.ndarray) -> np.ndarray:
        """A row of instructions for each length. About `mutation` in each row are random."""
        listings = np.zeros((len(lengths), lengths.max()), np.int32)
        _draw(listings, lengths, self._marginals, self.n_instructions, float(mutation), stream)
        return listings


@kernel
def _draw(
    listings: np.ndarray,
    lengths: np.ndarray,
    marginals: tuple[np.ndarray, ...],
    n_instructions: int,
    mutation: float,
    stream: np.ndarray,
) -> None:
    """Fill the listings. A mutation changes one instruction, and not those that were drawn after it."""
    n = len(marginals) - 1
    n_contexts = n_instructions ** (n - 1)
    for program in range(len(lengths)):
        context = 0  # the instructions just before, as the digits of one number
        for step in range(lengths[program]):
            known = min(step, n - 1)
            first, total = context * n_instructions, marginals[known][context]
            if total:
                instruction = _roulette(marginals[known + 1], first, n_instructions, uniform(stream) * total)
            else:  # nothing is remembered of this context
                instruction = below(stream, n_instructions)
            context = (first + instruction) % n_contexts
            if uniform(stream) * lengths[program] < mutation:
                instruction = below(stream, n_instructions)
            listings[program, step] = instruction


@inline
def _roulette(weights: np.ndarray, first: int, count: int, drawn: float) -> int:
    for index in range(count - 1):
        drawn -= weights[first + index]
        if drawn < 0:
            return index
    return count - 1
