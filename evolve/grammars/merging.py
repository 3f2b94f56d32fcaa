"""A grammar of some programs, made by merging nonterminals while that shortens the description.

The first grammar has a nonterminal for every path from a root, where a path names the symbols and the slots
on its way. The nonterminals are then settled one by one, from the root down.
"""

from typing import NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.programs.index import AT_SLOT, NONE, TO_PARENT, TreeIndex
from evolve.programs.population import Population
from evolve.scores import n_log_n


class PathGrammar(NamedTuple):
    """A grammar whose nonterminals are sets of paths from the root.

    A way is a function and one of its slots. Nonterminal 0 is the roots'.
    """

    counts: np.ndarray  # [nonterminal, symbol]
    below: np.ndarray  # [nonterminal, way]: a nonterminal, or NONE if no program goes that way
    of_node: np.ndarray  # the nonterminal of each node of the programs


def first_ways(arities: np.ndarray) -> np.ndarray:
    """By symbol: the way through its first slot."""
    return arities.cumsum() - arities


def merged_paths(programs: Population, price: float) -> PathGrammar:
    """The description is `price` nats for each rule, plus the programs' negative log-likelihood."""
    arities = programs.language.arities
    links = TreeIndex(programs).links
    counts, below, of_node = _paths(programs.symbols, links, first_ways(arities), arities.sum())
    kept, merged_into = _merge(counts, below, float(price))
    numbers = np.full(len(counts) + 1, NONE)  # NONE indexes the last
    numbers[kept] = np.arange(len(kept))
    return PathGrammar(counts[kept], numbers[below[kept]], numbers[merged_into[of_node]])


@kernel
def _paths(
    symbols: np.ndarray, links: np.ndarray, first_ways: np.ndarray, n_ways: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts = np.zeros((len(symbols), len(first_ways)), np.int32)
    below = np.full((len(symbols), n_ways), NONE, np.int32)
    of_node, n_paths = np.zeros(len(symbols), np.int32), 1
    for node in range(len(symbols)):
        parent = links[node, TO_PARENT]
        if parent != NONE:
            above, way = of_node[parent], first_ways[symbols[parent]] + links[node, AT_SLOT]
            if below[above, way] == NONE:
                below[above, way] = n_paths
                n_paths += 1
            of_node[node] = below[above, way]
        counts[of_node[node], symbols[node]] += 1
    return counts[:n_paths], below[:n_paths], of_node


@kernel
def _merge(counts: np.ndarray, below: np.ndarray, price: float) -> tuple[np.ndarray, np.ndarray]:
    """Change the grammar in place. Returns the nonterminals that are kept, and what each has become.

    The most used nonterminal just under the kept ones is merged into the one of them that saves most, with
    all that lies under it. If none saves anything, it is kept too.
    """
    n_logs = np.array([n_log_n(count) for count in range(counts.sum() + 1)])
    totals, merged_into = counts.sum(axis=1), np.arange(len(counts))
    kept, is_kept, n_kept = np.zeros(len(counts), np.int64), np.zeros(len(counts), np.bool_), 1
    is_kept[0] = True
    pairs = np.empty((len(counts), 2), np.int32)  # a stack of nonterminals to merge, and what into
    while True:
        above, way, candidate = NONE, NONE, NONE
        for one in kept[:n_kept]:
            for index, other in enumerate(below[one]):
                if (
                    other != NONE
                    and not is_kept[other]
                    and (candidate == NONE or totals[other] > totals[candidate])
                ):
                    above, way, candidate = one, index, other
        if candidate == NONE:
            break
        host, most = NONE, 0.0
        for one in kept[:n_kept]:
            saving = _saving(counts, totals, below, candidate, one, price, n_logs, pairs)
            if saving > most:
                host, most = one, saving
        if host == NONE:
            kept[n_kept], is_kept[candidate] = candidate, True
            n_kept += 1
        else:
            below[above, way] = host
            _fold(counts, totals, below, candidate, host, merged_into, pairs)
    for nonterminal in range(len(counts)):
        while not is_kept[merged_into[nonterminal]]:
            merged_into[nonterminal] = merged_into[merged_into[nonterminal]]
    return kept[:n_kept], merged_into


@inline
def _saving(
    counts: np.ndarray,
    totals: np.ndarray,
    below: np.ndarray,
    guest: int,
    host: int,
    price: float,
    n_logs: np.ndarray,
    pairs: np.ndarray,
) -> float:
    """The nats that `_fold` would save, with each pair of nonterminals priced as if it alone were merged."""
    pairs[0, 0], pairs[0, 1], top, saving = guest, host, 1, 0.0
    while top:
        top -= 1
        guest, host = pairs[top, 0], pairs[top, 1]
        if guest == host:
            continue
        saving -= n_logs[totals[guest] + totals[host]] - n_logs[totals[guest]] - n_logs[totals[host]]
        for symbol in range(counts.shape[1]):
            one, other = counts[guest, symbol], counts[host, symbol]
            if one and other:
                saving += price + n_logs[one + other] - n_logs[one] - n_logs[other]
        for way in range(below.shape[1]):
            if below[guest, way] != NONE and below[host, way] != NONE:
                pairs[top, 0], pairs[top, 1] = below[guest, way], below[host, way]
                top += 1
    return saving


@inline
def _fold(
    counts: np.ndarray,
    totals: np.ndarray,
    below: np.ndarray,
    guest: int,
    host: int,
    merged_into: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Merge two nonterminals, and then those that the same way leads to from both."""
    pairs[0, 0], pairs[0, 1], top = guest, host, 1
    while top:
        top -= 1
        guest, host = pairs[top, 0], pairs[top, 1]
        merged_into[guest] = host
        totals[host] += totals[guest]
        for symbol in range(counts.shape[1]):
            counts[host, symbol] += counts[guest, symbol]
        for way in range(below.shape[1]):
            if below[host, way] == NONE:
                below[host, way] = below[guest, way]
            elif below[guest, way] != NONE:
                pairs[top, 0], pairs[top, 1] = below[guest, way], below[host, way]
                top += 1
