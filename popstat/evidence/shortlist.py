"""Which fragments are worth a reader's attention. These scores only order the list; they test nothing."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import sparse

from evolve import Population
from evolve.programs.fragments import Fragment, Matcher
from evolve.programs.index import TreeIndex
from popstat.evidence.logs import LogSample
from popstat.evidence.mining import mine
from popstat.evidence.regression import solve
from popstat.views.controls import shuffled

CONSIDERED = 150
ELITE = 0.05  # of each cohort, or as much more as gives LEAST_ELITE programs
LEAST_ELITE = 300
PER_NODE = 0.85  # what a score is multiplied by for each node, and for each hole
PER_HOLE = 0.5
OWN = 0.5
MOST = 0.8  # of the runs
DEVIATIONS = 4  # by which a fragment that recurs must beat the shuffle
SAME = 0.95  # a part that is this seldom seen without the whole explains whatever the whole does


def promising(log: LogSample, fragments: list[Fragment], copies: sparse.csr_array, count: int) -> pd.Series:
    """Scores by fragment, best first: how much better the elite programs that have it are than the rest.

    Most of a generation is broken offspring, whose errors say what does no harm rather than what helps. So
    only its elite take part, and they are compared across generations and runs.
    """
    errors = pd.Series(log.programs.errors)
    places = errors.groupby(log.cohort).rank(method="first") - 1
    share = min(max(ELITE, LEAST_ELITE / len(errors)), 0.5)
    elite = np.flatnonzero(places < share * np.bincount(log.cohort)[log.cohort])
    weights = np.sqrt(log.weights[elite])[:, None]
    sizes = np.column_stack([np.ones(len(elite)), np.log(log.programs.sizes[elite])]) * weights
    columns = np.column_stack([-errors[elite].rank(pct=True), copies[elite].toarray() > 0]) * weights
    columns -= sizes @ solve(sizes.T @ sizes, sizes.T @ columns)
    merit, has = columns[:, 0], columns[:, 1:]
    covariances = ((log.run[elite] == np.unique(log.run)[:, None]) * merit) @ has  # [run, fragment]

    alone = _agreed(covariances, (has**2).sum(axis=0)) * _plainness(fragments)
    listed = _considered(alone, fragments, copies)
    alone, covariances, plainness = alone[listed], covariances[:, listed], _plainness(fragments)[listed]
    gram = has[:, listed].T @ has[:, listed]

    # A fragment's score is partly its own, and partly what it adds to those before it.
    added = alone
    scores: dict[int, float] = {}
    for _ in range(min(count, len(listed))):
        waiting = pd.Series(OWN * alone + (1 - OWN) * added.clip(min=0)).drop(list(scores))
        scores[waiting.idxmax()] = waiting.max()
        given = list(scores)
        slopes = solve(gram[np.ix_(given, given)], gram[given])
        left = covariances - covariances[:, given] @ slopes
        added = _agreed(left, gram.diagonal() - (gram[given] * slopes).sum(axis=0)) * plainness
    return pd.Series(list(scores.values()), listed[list(scores)], dtype=float)


def enriched(
    log: LogSample, commutes: Collection[str], rng: np.random.Generator, in_most_runs: bool
) -> list[Fragment]:
    """The fragments that are commoner than when each run's symbols are shuffled, best first."""
    count = len(log.programs)
    if not count:
        return []
    controls = [shuffled(log.programs.take(rows), rng) for rows in log.rows_by_run]
    both = Matcher(TreeIndex(Population.join([log.programs, *controls])), commutes)
    fragments, copies = mine(both, np.append(log.weights, np.zeros(count)))
    surplus = copies[:count].sqrt() - copies[count:].sqrt()
    by_run = np.array([surplus[rows].mean(axis=0) for rows in log.rows_by_run])
    scores = _agreed(by_run.clip(min=0), 1.0) * _plainness(fragments)
    if in_most_runs:
        is_beyond_noise = surplus.sum(axis=0) > DEVIATIONS * np.sqrt(surplus.power(2).sum(axis=0))
        scores *= is_beyond_noise & ((by_run > 0).mean(axis=0) >= MOST)
    return [fragments[index] for index in _considered(scores, fragments, copies[:count])]


def _agreed(by_run: np.ndarray, sum_of_squares: np.ndarray | float) -> np.ndarray:
    """A sum over runs under square roots, so that many runs outweigh one that is struck by luck."""
    scaled = by_run / np.sqrt(np.maximum(sum_of_squares, 0.01))
    return (np.sign(scaled) * np.sqrt(np.abs(scaled))).sum(axis=0)


def _plainness(fragments: list[Fragment]) -> np.ndarray:
    return np.array([PER_NODE**fragment.size * PER_HOLE**fragment.holes for fragment in fragments])


def _considered(scores: np.ndarray, fragments: list[Fragment], copies: sparse.csr_array) -> np.ndarray:
    """The best fragments, less those that a smaller one stands for."""
    best = np.argsort(-scores, kind="stable")[:CONSIDERED]
    best = best[scores[best] > 0]
    has = (copies[:, best].toarray() > 0).astype(np.float32)
    together = has.T @ has
    carriers = together.diagonal()
    is_part = together >= carriers  # [part, whole]: every program with the whole has the part
    totals = copies[:, best].sum(axis=0)
    sizes = np.array([fragments[index].size for index in best])
    stands_for = (
        is_part
        & (sizes[:, None] < sizes)
        & (totals >= SAME * totals[:, None])
        & (together >= SAME * carriers[:, None])
    )
    return best[~stands_for.any(axis=0)]
