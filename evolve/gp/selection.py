"""Choosing parents: by tournament, by double tournament, and by lexicase selection."""

from random import Random

import numpy as np

from evolve.gp.trees import Tree
from evolve.kernel import kernel
from evolve.programs.chance import below
from evolve.programs.population import case_fingerprints

PARSIMONY = 0.7  # the chance that the smaller of two trees wins, which is DEAP's `parsimony_size` of 1.4


def select_by_tournament(trees: list[Tree], k: int, tournsize: int, rng: Random) -> list[Tree]:
    """The winners of `k` tournaments, whose entrants are drawn with replacement."""
    fitnesses = np.array([tree.fitness for tree in trees], float)
    entrants = _random_indices(len(trees), k * tournsize, rng).reshape(k, tournsize)
    winners = entrants[np.arange(k), fitnesses[entrants].argmax(axis=1)]
    return [trees[winner] for winner in winners.tolist()]


def select_by_double_tournament(trees: list[Tree], k: int, tournsize: int, rng: Random) -> list[Tree]:
    """The winners of two tournaments meet in one of size (Luke and Panait 2002)."""
    winners = select_by_tournament(trees, 2 * k, tournsize, rng)
    pairs = (sorted(pair, key=len) for pair in zip(winners[:k], winners[k:], strict=True))
    return [smaller if rng.random() < PARSIMONY else larger for smaller, larger in pairs]


def select_by_lexicase(trees: list[Tree], k: int, rng: Random) -> list[Tree]:
    """Each parent is left when the cases, in a random order, have each removed the trees that are not best on it.

    Unless all errors are whole numbers, a tree also stays if it is within epsilon of the best. That is the
    median absolute deviation among the trees that are left, as in DEAP's `selAutomaticEpsilonLexicase`.
    """
    trees = [tree for tree in trees if tree.fitness > -np.inf] or trees
    table = np.array([tree.case_errors for tree in trees])
    table[~np.isfinite(table)] = np.inf
    _, firsts, behaviours = np.unique(case_fingerprints(table), return_index=True, return_inverse=True)
    errors, copies = np.ascontiguousarray(table[firsts].T), np.bincount(behaviours)
    is_exact = np.array_equal(errors, errors.round())
    winners = _lexicase(errors, copies, is_exact, k, np.array([rng.getrandbits(64)], np.uint64))
    return [trees[winner] for winner in np.argsort(behaviours, kind="stable")[winners].tolist()]


@kernel
def _lexicase(
    errors: np.ndarray, copies: np.ndarray, is_exact: bool, count: int, stream: np.ndarray
) -> np.ndarray:
    """The winners' places among the trees, were those sorted by behaviour.

    `errors` is [case, behaviour]. The `copies` of a behaviour go or stay together, so they are compared once.
    """
    ends, order = copies.cumsum(), np.arange(len(errors))
    everyone, pool, room = np.arange(len(copies)), np.arange(len(copies)), np.empty(ends[-1])
    first_limits = np.full(len(errors), np.nan)  # by case: the first step is the slowest, and never varies
    winners = np.empty(count, np.int64)
    for event in range(count):
        left = everyone
        for step in range(len(order)):
            drawn = step + below(stream, len(order) - step)
            order[step], order[drawn] = order[drawn], order[step]
            case = order[step]
            limit = np.nan if step else first_limits[case]
            if np.isnan(limit):
                limit = _limit(errors[case], left, copies, is_exact, room)
            if not step:
                first_limits[case] = limit
            kept = 0
            for behaviour in left:
                pool[kept] = behaviour
                kept += errors[case, behaviour] <= limit
            left = pool[:kept]
            if kept == 1:
                break
        ticket = below(stream, copies[left].sum())
        for behaviour in left:
            ticket -= copies[behaviour]
            if ticket < 0:
                winners[event] = ends[behaviour] + ticket
                break
    return winners


@kernel
def _limit(
    errors: np.ndarray, left: np.ndarray, copies: np.ndarray, is_exact: bool, room: np.ndarray
) -> float:
    """The highest error on a case that lets a tree stay. Infinite errors have no part in epsilon."""
    best, worst = np.inf, -np.inf
    for behaviour in left:
        best, worst = min(best, errors[behaviour]), max(worst, errors[behaviour])
    if is_exact or best == worst:
        return best
    finite = 0
    for behaviour in left:
        for _ in range(copies[behaviour] if errors[behaviour] < np.inf else 0):
            room[finite] = errors[behaviour]
            finite += 1
    return best + np.median(np.abs(room[:finite] - np.median(room[:finite])))


def _random_indices(stop: int, count: int, rng: Random) -> np.ndarray:
    """What `count` calls of `randrange(stop)` would give. Each takes the top bits of 32, until they are in range."""
    indices = np.empty(0, np.uint32)
    while missing := count - len(indices):
        words = np.frombuffer(rng.randbytes(4 * missing), "<u4") >> (32 - stop.bit_length())
        indices = np.append(indices, words[words < stop])
    return indices
