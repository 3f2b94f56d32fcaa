"""The networks of selected programs that share no ancestor."""

from math import log

import numpy as np
import pandas as pd

from evolve.programs.positions import Positions
from evolve.programs.relatives import NODE_RELATIVES
from popstat.evidence.independent import SEARCHES, IndependentPrograms
from popstat.networks.bases import Columns
from popstat.networks.families import FamilyScores
from popstat.networks.strength import edge_bits
from popstat.options import Method
from popstat.views.learning import learn
from popstat.views.view import LABELS, LOCAL, View

EDGE_COLUMNS = ["view", "source", "target", "relation", "bits"]

# A relative must add this much for each node. Selection for size alone leaves a trace of about a third of it.
LEAST_BITS = 0.005
# It must also add this share of what the best relative tells. A strong dependency shapes the trees, and the shapes
# then show faintly in other relatives.
LEAST_SHARE = 0.2
ARITY_PRICE = 3  # times as much, and alone, if only its arity tells anything. That is mostly shape


def local_edges(sample: IndependentPrograms, method: Method) -> pd.DataFrame:
    """The edges from its context to a node's symbol, as pgmpy's search finds them. The strongest comes first."""
    if not sample.are_enough:
        return pd.DataFrame(columns=EDGE_COLUMNS)
    from popstat.networks.one_child import best_parents  # pgmpy takes over a second to import

    table = LOCAL.tabulate(sample.programs)
    families, number = LOCAL.families(table, method), table.columns.index
    # The first generations are selected so weakly that even a planted relation stays under LEAST_BITS.
    least = LEAST_BITS * log(2) * table.cells.shape[1] if sample.source == SEARCHES else 0
    alone = {
        name: families.score(0, (number(name),))
        for name in LOCAL.context
        if families.allowed[0, number(name)]
    }
    best = max((alone[name] for name in alone if name in NODE_RELATIVES), default=0)
    price = max(least, LEAST_SHARE * best)
    by_symbol = LOCAL.families(table, method, beyond_arity=True).allowed[0]
    candidates = [name for name in alone if by_symbol[number(name)] or alone[name] > ARITY_PRICE * price]

    def score(names: tuple[str, ...]) -> float:
        prices = sum(price if name in NODE_RELATIVES else least for name in names)
        return families.score(0, tuple(map(number, names))) - prices

    parents = tuple(map(number, best_parents(candidates, score, method.max_parents)))
    edges = _edges(LOCAL, table.columns, families, [parents] + [()] * len(LOCAL.context))
    return edges.assign(relation=edges.source)


def positional_edges(
    sample: IndependentPrograms, positions: Positions, method: Method, rng: np.random.Generator
) -> pd.DataFrame:
    """The edges on the prototype tree, in the view `labels`, as the order search finds them."""
    if not sample.are_enough:
        return pd.DataFrame(columns=EDGE_COLUMNS)
    network = learn(LABELS, LABELS.tabulate(sample.programs, positions), method, rng)
    edges = _edges(LABELS, positions.names, network.families, network.parents)
    ends = (edges[end].map(positions.names.index).to_numpy(int) for end in ("source", "target"))
    return edges.assign(relation=LABELS.relations(positions, *ends))


def by_relation(edges: pd.DataFrame, positions: Positions) -> pd.DataFrame:
    """For each view and each relation that it can have, the number of edges and the sum of their bits."""
    rows = []
    for view in LOCAL, LABELS:
        for relation, possible in view.possible(positions).items():
            own = edges[(edges["view"] == view.name) & (edges.relation == relation)]
            rows.append([view.name, relation, len(own), possible, round(float(own.bits.sum()), 6)])
    return pd.DataFrame(rows, columns=["view", "relation", "edges", "possible", "bits"])


def _edges(view: View, names: list[str], families: FamilyScores, parents: list[Columns]) -> pd.DataFrame:
    ends = [(parent, child) for child, own in enumerate(parents) for parent in own]
    if view.is_positional:  # the score gives their direction no meaning
        ends = [(min(pair), max(pair)) for pair in ends]
    bits = edge_bits(families, parents).round(6)
    rows = [
        (view.name, names[one], names[other], "", own) for (one, other), own in zip(ends, bits, strict=True)
    ]
    return pd.DataFrame(rows, columns=EDGE_COLUMNS).sort_values("bits", ascending=False, ignore_index=True)
