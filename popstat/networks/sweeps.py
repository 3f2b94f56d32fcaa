"""Moving nodes about in an order. An order gives each node its best known parents among the nodes before it."""

from typing import NamedTuple

import numpy as np

from evolve.counts.vectors import trailing_zeros
from evolve.kernel import inline, kernel
from popstat.networks.parent_sets import ParentSets, first_within, toggle, within

_NEGLIGIBLE = 15  # temperatures below the best place, from which a place is never drawn


class _NodeOrder(NamedTuple):
    """An order of the nodes with their parent sets, as arrays by place.

    Indices are unsigned where it counts, which spares numba its test for negatives.
    """

    nodes: np.ndarray
    entries: np.ndarray  # of the nodes' parent sets
    before: np.ndarray  # [place, word]: the nodes at earlier places, as bits
    # Scratch, for a move to each place:
    crossed: np.ndarray  # the entry that the node there takes when the mover crosses it
    own: np.ndarray  # the mover's entry
    gains: np.ndarray  # the others' gain over a move to the first place, and then with the mover's score


@kernel
def sweep_orders(
    sets: ParentSets,
    order: np.ndarray,
    entries: np.ndarray,
    movers: np.ndarray,
    draws: np.ndarray,
    temperature: float,
) -> float:
    """Put each mover back at a place drawn in proportion to exp(score / temperature), once for each row of draws.

    Updates `order` and the `entries` of the nodes' parent sets, and returns the network's score. A node that
    is not in the order has no parents.
    """
    n, words = len(order), len(sets.bits)
    held, crossed, own = np.empty(n, np.uint32), np.empty(n, np.uint32), np.empty(n, np.uint32)
    state = _NodeOrder(order, held, np.zeros((n + 1, words), np.uint64), crossed, own, np.empty(n))
    _recount(state, 0, n)
    for place in range(n):
        held[place] = first_within(sets.bits, sets.starts[order[place]], state.before[place])
    first = _first_entries(sets)
    for sweep in range(len(draws)):
        for turn, mover in enumerate(movers):
            _move(sets, state, mover, first[mover], draws[sweep, turn], temperature)
    for node in range(len(entries)):
        entries[node] = sets.ends[node] - 1
    for place in range(n):
        entries[order[place]] = held[place]
    total = 0.0
    for entry in entries:
        total += sets.scores[entry]
    return total


@inline
def _move(
    sets: ParentSets, state: _NodeOrder, mover: int, first: np.ndarray, uniform: float, temperature: float
) -> None:
    nodes, entries, _, crossed, own, gains = state
    margin = _NEGLIGIBLE * temperature
    home = _cross_earlier(sets, state, mover, first)
    end = _cross_later(sets, state, home, margin)
    start, top = _add_own(sets, state, home, end, margin)
    chosen = start + _draw(gains[start:end], top, temperature, uniform)

    step = 1 if chosen > home else -1
    for place in range(home, chosen, step):
        nodes[np.uint64(place)] = nodes[np.uint64(place + step)]
        entries[np.uint64(place)] = crossed[np.uint64(place + step)]
    nodes[chosen], entries[chosen] = mover, own[chosen]
    _recount(state, min(home, chosen), max(home, chosen))


@inline
def _cross_earlier(sets: ParentSets, state: _NodeOrder, mover: int, first: np.ndarray) -> int:
    """The nodes before the mover may gain a parent. Returns the mover's place."""
    nodes, entries, before, crossed, _, gains = state
    place, gain = np.uint64(0), 0.0
    while nodes[place] != mover:
        gains[place] = gain
        entry = crossed[place] = entries[place]
        if first[nodes[place]] < entry:
            crossed[place] = _first_when_toggled(sets.bits, first[nodes[place]], before[place], mover)
            gain -= sets.scores[crossed[place]] - sets.scores[entry]
        place += np.uint64(1)
    gains[place] = gain
    return int(np.int64(place))


@inline
def _cross_later(sets: ParentSets, state: _NodeOrder, home: int, margin: float) -> int:
    """Those after it may lose one. Returns the place at which that costs more than the mover could ever gain."""
    nodes, entries, before, crossed, _, gains = state
    mover, gain = int(np.int64(nodes[home])), gains[home]
    least = gain + sets.scores[entries[home]] - sets.scores[sets.starts[mover]] - margin
    word, bit = np.uint64(mover >> 6), np.uint64(1) << np.uint64(mover & 63)
    for later in range(home + 1, len(nodes)):
        place = np.uint64(later)
        entry = crossed[place] = entries[place]
        if sets.bits[word, entry] & bit:
            crossed[place] = _first_when_toggled(sets.bits, entry, before[place], mover)
            gain += sets.scores[crossed[place]] - sets.scores[entry]
            if gain < least:
                return later
        gains[place] = gain
    return len(nodes)


@inline
def _add_own(sets: ParentSets, state: _NodeOrder, home: int, end: int, margin: float) -> tuple[int, float]:
    """Add the mover's own score to the gains, from `end` backwards. Returns the last place reached, and the top.

    It can stop early: going further only costs the mover, and gives the others at most the first place's 0.
    """
    nodes, _, before, _, own, gains = state
    entry, top, start = sets.starts[nodes[home]], -np.inf, end
    while start and sets.scores[np.uint64(entry)] > top - margin:
        start -= 1
        place, allowed = np.uint64(start), before[np.uint64(start + (start > home))]
        if not within(sets.bits, entry, allowed):
            entry = first_within(sets.bits, entry, allowed)
        own[place] = entry
        gains[place] += sets.scores[np.uint64(entry)]
        top = max(top, gains[place])
    return start, top


@inline
def _first_when_toggled(bits: np.ndarray, entry: int, allowed: np.ndarray, node: int) -> int:
    toggle(allowed, node)
    found = first_within(bits, int(np.int64(entry)), allowed)
    toggle(allowed, node)
    return found


@inline
def _recount(state: _NodeOrder, start: int, end: int) -> None:
    """Bring `before` up to date after the nodes at these places."""
    for word in range(state.before.shape[1]):
        seen = state.before[start, word]
        for place in range(start, end):
            node = state.nodes[np.uint64(place)]
            seen |= np.uint64(node >> 6 == word) << np.uint64(node & 63)
            state.before[np.uint64(place + 1), word] = seen


@inline
def _draw(gains: np.ndarray, top: float, temperature: float, uniform: float) -> int:
    """A place, in proportion to exp(gain / temperature). The gains are overwritten with running weights."""
    total, previous, weight = 0.0, np.inf, 0.0
    for place in range(len(gains)):
        if gains[place] != previous:  # neighbouring places often tie
            previous = gains[place]
            deficit = (top - previous) / temperature
            weight = np.exp(-deficit) if deficit < _NEGLIGIBLE else 0.0
        total += weight
        gains[place] = total
    place = 0
    while gains[place] <= uniform * total:
        place += 1
    return place


@kernel
def _first_entries(sets: ParentSets) -> np.ndarray:
    """[x, node]: the node's best entry whose set holds x, or one past its last."""
    n = len(sets.ends)
    first = np.empty((n, n), np.uint32)
    for node in range(n):
        for x in range(n):
            first[x, node] = sets.ends[node]
        for word in range(len(sets.bits)):
            seen = np.uint64(0)
            for entry in range(sets.starts[node], sets.ends[node]):
                new = sets.bits[word, np.uint64(entry)] & ~seen
                seen |= new
                while new:
                    first[64 * word + np.int64(trailing_zeros(new)), node] = entry
                    new &= new - np.uint64(1)
    return first
