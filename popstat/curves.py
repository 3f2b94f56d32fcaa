"""The tables behind a study's figures, for drawing them with `popstat.plots.trends`."""

from popstat.results.curves import (
    SIBLING_OVER_CHILDREN,
    best_error,
    block_shares,
    connections,
    edge_ceiling,
    measures,
    relation_ratios,
    total_edges,
)

__all__ = [
    "SIBLING_OVER_CHILDREN",
    "best_error",
    "block_shares",
    "connections",
    "edge_ceiling",
    "measures",
    "relation_ratios",
    "total_edges",
]
