"""How two sources of programs split the evaluations."""

import numpy as np

MARGIN = 0.01  # of the best error so far, by which a program must beat it to count as a gain
MEMORY = 0.95  # how much of the record is left after each round
PSEUDO_GAINS, PSEUDO_EVALUATIONS = 0.6, 300  # what a source starts with, on average


class AdaptiveShare:
    """The share of the evaluations that the first of two sources gets, by their recent gains per evaluation.

    Args:
        least: The lowest share, so that the source can still prove itself.
        first: Its share while nothing is known.
        most: Its highest.
    """

    def __init__(self, least: float, first: float, most: float) -> None:
        self.least = least
        self.most = most
        self._pseudo_gains = 2 * PSEUDO_GAINS * np.array([first, 1 - first])
        self._gains = np.zeros(2)
        self._spent = np.zeros(2)

    def record(self, source: int, errors: np.ndarray, best: float) -> None:
        """Gains in one batch are mostly the same gain, so only their square root counts."""
        if np.isfinite(best):
            self._gains[source] += np.sqrt(np.sum(errors < best - MARGIN * abs(best)))
            self._spent[source] += len(errors)

    def next_share(self) -> float:
        """The first source's share of the coming round."""
        self._gains *= MEMORY
        self._spent *= MEMORY
        rates = (self._gains + self._pseudo_gains) / (self._spent + PSEUDO_EVALUATIONS)
        return float(np.clip(rates[0] / rates.sum(), self.least, self.most))
