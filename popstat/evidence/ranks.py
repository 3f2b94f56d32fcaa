"""The Mann-Whitney test, with an exact p also where runs tie."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

MOST_UNTIED_PAIRS = 10_000  # of runs. Beyond these two limits an exact p is slow, and the normal one is close
MOST_ADDITIONS = 100_000_000


class RankTest(NamedTuple):
    """The result of a rank test between two samples of runs."""

    effect: float  # Vargha and Delaney's A: the chance that one's run is lower than the other's, ties as half
    p: float  # twice the smaller tail


def rank_test(one: ArrayLike, other: ArrayLike) -> RankTest:
    """Whether one sample tends to be lower or higher than the other. Values may be infinite."""
    own, theirs = np.split(scipy.stats.rankdata(np.append(one, other)), [np.size(one)])
    pairs = len(own) * len(theirs)
    has_ties = len(np.union1d(own, theirs)) < len(own) + len(theirs)
    method = "asymptotic" if has_ties or pairs > MOST_UNTIED_PAIRS else "exact"
    wins, p = scipy.stats.mannwhitneyu(theirs, own, method=method)
    if has_ties and (exact := _tied_p(*sorted([own, theirs], key=len))) is not None:
        p = exact
    return RankTest(float(wins / pairs), float(p))


def _tied_p(own: np.ndarray, theirs: np.ndarray) -> float | None:
    """The exact p of a sum of mean ranks, or None if it takes too long. SciPy can only list every split.

    The runs in the largest tie are interchangeable, so it is enough to know how many of them a split draws.
    """
    ranks = np.sort(2 * np.append(own, theirs)).astype(int)  # doubled, which makes them whole
    commonest = np.bincount(ranks).argmax()
    rest = ranks[ranks != commonest]
    if not len(rest):
        return 1.0
    scores = rest - rest[0]
    most = min(len(own), len(rest))
    if len(rest) * most * (scores[-most:].sum() + len(rest)) > MOST_ADDITIONS:
        return None
    ways = _subset_sums(scores, most)
    drawn = np.arange(most + 1)  # from the rest
    chances = scipy.stats.hypergeom.pmf(drawn, len(ranks), len(rest), len(own))
    shares = ways * (chances / ways.sum(axis=1))[:, None]
    sums = (drawn * rest[0] + (len(own) - drawn) * commonest)[:, None] + np.arange(ways.shape[1])
    observed = 2 * own.sum()
    return min(1.0, 2 * shares[sums <= observed].sum(), 2 * shares[sums >= observed].sum())


def _subset_sums(scores: np.ndarray, most: int) -> np.ndarray:
    """[size, sum]: how many subsets of up to `most` ascending scores have each (Streitberg and Röhmel, 1986)."""
    ways = np.zeros((most + 1, scores[-most:].sum() + 1))
    ways[0, 0] = 1
    for seen, score in enumerate(scores):
        sizes = min(seen + 1, most)  # a subset that takes this score has up to `sizes - 1` earlier ones
        sums = scores[seen - sizes + 1 : seen].sum() + 1
        ways[1 : sizes + 1, score : score + sums] += ways[:sizes, :sums]
    return ways
