"""The prior's edits: kernels that turn programs into templates of their children, and rank the children.

patterns/moves.py says why its edits are not these. The templates are written here and not by `spliced`,
which takes no less code to call and slows the guide by about a fifth.
"""

from math import log

import numpy as np

from evolve.counts.contexts import find_cell
from evolve.kernel import inline, kernel
from evolve.prior.conditional import FACTS
from evolve.prior.placing import PlacedPrior, read_facts
from evolve.prior.templates import OPEN
from evolve.programs.chance import below, uniform
from evolve.programs.index import NONE, TO_PARENT

# NUDGE changes only constants, so here it is a copy.
REGROW, INSERT, REPEAT, RELABEL, LIFT, NUDGE = range(6)
MOVE_NAMES = np.array(["regrow", "insert", "repeat", "relabel", "lift", "nudge"])


@kernel
def edit(
    symbols: np.ndarray,
    offsets: np.ndarray,
    ends: np.ndarray,
    links: np.ndarray,
    parents: np.ndarray,
    moves: np.ndarray,
    placed: PlacedPrior,
    stream: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Make each move at a random node of its parent.

    The node's subtree is regrown; or goes under a new function, whose other arguments are open or repeat a
    subtree of the parent; or is lifted into its parent's place. Or the node gets another symbol.

    Returns the templates' codes, the node that each code copies (or NONE), and the templates' offsets.
    """
    arities, roles, facts = placed.arities, placed.roles[symbols], np.empty(len(FACTS), np.int16)
    room = len(parents) * (2 * np.diff(offsets).max() + arities.max())
    codes, copied = np.full(room, OPEN), np.full(room, NONE)
    new_offsets, end = np.zeros(len(parents) + 1, np.int64), 0
    for child, (parent, move) in enumerate(zip(parents, moves)):  # noqa: B905 (numba has no `strict`)
        start, stop = offsets[parent], offsets[parent + 1]
        site = start + below(stream, stop - start)
        read_facts(site, roles, links, placed.max_height, facts)
        chances = placed.settled_symbols.chances[find_cell(placed.settled_symbols.trie, facts)]
        replaced = links[site, TO_PARENT] if move == LIFT and site > start else site
        end = _copy(symbols, start, replaced, codes, copied, end)
        if move == REGROW:
            end += 1
        elif move == RELABEL:
            codes[end] = _symbol(chances, arities, arities[symbols[site]], symbols[site], stream)
            end = _copy(symbols, site + 1, ends[site], codes, copied, end + 1)
        elif move in (LIFT, NUDGE):
            end = _copy(symbols, site, ends[site], codes, copied, end)
        else:
            function = codes[end] = _symbol(chances, arities, NONE, NONE, stream)
            own_slot = below(stream, arities[function])
            second_slot = (own_slot + 1) % arities[function] if move == REPEAT else NONE
            second = site if uniform(stream) < 0.5 else start + below(stream, stop - start)
            end += 1
            for slot in range(arities[function]):
                root = site if slot == own_slot else second if slot == second_slot else NONE
                end = end + 1 if root == NONE else _copy(symbols, root, ends[root], codes, copied, end)
        end = new_offsets[child + 1] = _copy(symbols, ends[replaced], stop, codes, copied, end)
    return codes[:end], copied[:end], new_offsets


@kernel
def surprise(symbols: np.ndarray, offsets: np.ndarray, links: np.ndarray, placed: PlacedPrior) -> np.ndarray:
    """For each program, how much less likely its nodes are in their contexts than anywhere, in nats.

    Nodes that suit their contexts count as 0, so a large program is no more surprising than a small one.
    """
    roles, facts = placed.roles[symbols], np.empty(len(FACTS), np.int16)
    branching, labels = placed.settled_branching, placed.settled_symbols
    totals = np.zeros(len(offsets) - 1)
    for program in range(len(totals)):
        for node in range(offsets[program], offsets[program + 1]):
            read_facts(node, roles, links, placed.max_height, facts)
            symbol, branch = symbols[node], int(placed.arities[symbols[node]] == 0)
            lift = branching.chances[find_cell(branching.trie, facts), branch] / branching.chances[0, branch]
            lift *= labels.chances[find_cell(labels.trie, facts), symbol] / labels.chances[0, symbol]
            if lift < 1:
                totals[program] -= log(lift)
    return totals


@inline
def _copy(symbols: np.ndarray, start: int, stop: int, codes: np.ndarray, copied: np.ndarray, end: int) -> int:
    for node in range(start, stop):
        codes[end], copied[end] = symbols[node], node
        end += 1
    return end


@inline
def _symbol(chances: np.ndarray, arities: np.ndarray, arity: int, old: int, stream: np.ndarray) -> int:
    """One of that arity, or for NONE any function. It is the `old` one only if there is no other."""
    chosen, total = old, 0.0
    for symbol, chance in enumerate(chances):
        if symbol != old and (arities[symbol] > 0 if arity == NONE else arities[symbol] == arity):
            total += chance
            if uniform(stream) * total <= chance:
                chosen = symbol
    return chosen
