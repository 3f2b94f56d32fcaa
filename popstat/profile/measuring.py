"""What a node's context tells about its symbol in one population, descent included."""

from collections import Counter
from collections.abc import Callable
from math import log
from typing import Any

import numpy as np

from evolve import Population
from evolve.programs.relatives import CONTEXT, N_ANCESTORS
from popstat.networks.bases import Columns
from popstat.networks.families import FamilyScores, joined
from popstat.options import Method
from popstat.views.view import LOCAL


def measure(programs: Population) -> dict[str, Any]:
    """The descriptive fields of a `Profile`."""
    table = LOCAL.tabulate(programs)
    families = LOCAL.families(table, Method())
    per_node = 1 / (max(table.cells.shape[1], 1) * log(2))
    alone = np.where(families.allowed[0], families.extended(0, ()), 0).clip(0)[1:] * per_node
    added = _chain(families, lambda gains, _: int(gains.argmax())) * per_node
    ancestors = _chain(families, lambda _, level: 1 + level) * per_node
    sizes = Counter(programs.sizes[programs.sizes > 0].tolist())
    return dict(
        bits=dict(zip(CONTEXT, alone.tolist(), strict=True)),
        sizes={size: count / sizes.total() for size, count in sizes.items()},
        mean_size=len(programs.symbols) / max(sizes.total(), 1),
        added_bits=dict(zip(CONTEXT, added.tolist(), strict=True)),
        ancestor_bits=dict(zip(CONTEXT[:N_ANCESTORS], ancestors.tolist(), strict=False)),
    )


def _chain(families: FamilyScores, choose: Callable[[np.ndarray, int], int]) -> np.ndarray:
    """What each part of the context gains when parts are added as `choose` says, while any gains."""
    gained = np.zeros(1 + len(CONTEXT))
    parents: Columns = ()
    while len(parents) < len(CONTEXT):
        gains = np.where(families.allowed[0] & (gained == 0), families.extended(0, parents) - gained.sum(), 0)
        column = choose(gains, len(parents))
        if gains[column] <= 0:
            break
        gained[column], parents = gains[column], joined(parents, column)
    return gained[1:]
