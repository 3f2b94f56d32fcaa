"""Search over node orders: annealing, while the parent sets near each network are scored.

A study has hundreds of networks, and pgmpy's searches take seconds for each. Every generation starts afresh: in
`raw`, a short search from the last generation's network scores worse than a fresh one of the same length.
"""

import math

import numpy as np

from evolve.counts import NO_COLUMN
from popstat.networks.bases import Columns
from popstat.networks.candidates import CandidateParents
from popstat.networks.families import FamilyScores
from popstat.networks.sweeps import sweep_orders

FEWEST_ROUNDS, MOST_ROUNDS = 4, 22
POLISHING_ROUNDS = 10  # at most
LEADERS = 4  # a lone child's best parent sets, all of which are explored
USUAL_NODES = 63
SWEEPS = 5  # in each round
HARDEST = 0.5  # the share of nodes with several parents that gets the most rounds
HOT, COLD = 0.012, 0.0002  # temperatures, in score a row


def search_orders(
    families: FamilyScores, max_parents: int, rng: np.random.Generator, effort: float = 1
) -> tuple[list[Columns], float]:
    """The parents of each column in the best network found, and its score.

    Orders are annealed over the parent sets known so far, and after each round the sets near the current
    network are scored. `effort` scales the number of rounds.
    """
    n = len(families.allowed)
    extra = np.clip(USUAL_NODES / n, 1, 2)  # a longer search costs little with few nodes
    breadth = min(math.sqrt(USUAL_NODES / n), 1)  # and a narrower one loses little with many
    candidates = CandidateParents(families, max_parents, breadth)
    movers = np.flatnonzero(families.allowed.any(axis=0) | families.allowed.any(axis=1))
    order = rng.permutation(movers).astype(np.uint32)
    entries = np.zeros(n, np.int64)

    def sweep(count: int, temperature: float) -> float:
        return sweep_orders(
            candidates.sets, order, entries, movers, rng.random((count, len(order))), temperature
        )

    sweeps = math.ceil(SWEEPS * extra**2 * breadth)
    best_score, best_order = -np.inf, order.copy()
    has_order = families.allowed.any(axis=1).sum() > 1  # a lone child simply goes last
    if not has_order:
        candidates.explore_leaders(LEADERS)
    cooled = 0.0  # from 0 at HOT to 1 at COLD
    while has_order and cooled <= 1:
        score = sweep(sweeps, HOT * (COLD / HOT) ** cooled * max(families.counts.n_rows, 500))
        if score > best_score:
            best_score, best_order = score, order.copy()
        candidates.explore(entries)
        # A forest is as good from any root, so only nodes with several parents make orders hard.
        several = np.count_nonzero(candidates.network[:, -2:-1] != NO_COLUMN)
        difficulty = 1 if extra > 1.5 else min(several / (HARDEST * n), 1)
        rounds = FEWEST_ROUNDS + difficulty * (MOST_ROUNDS - FEWEST_ROUNDS)
        if cooled == 0:  # the first round knew only single parents
            rounds = MOST_ROUNDS
        cooled += 1 / (max(effort, 0.01) * extra * rounds)
    order[:] = best_order
    for _ in range(math.ceil(POLISHING_ROUNDS * max(effort, 1) * extra)):
        score = sweep(2, 1e-3)
        if not candidates.explore(entries) and score <= best_score + 1e-6:
            break
        best_score = max(score, best_score)
    return candidates.parents(), score
