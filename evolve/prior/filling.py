"""The kernel that draws programs: it fills the open places of templates, level by level."""

from typing import NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.prior.blocks import MOST_VARIABLES
from evolve.prior.model import FACTS, MOST_UNUSED, UNUSED
from evolve.prior.placing import OPEN, Blocks, Placed, read_facts, role_and_number, trie_row
from evolve.programs.chance import uniform
from evolve.programs.context import AT_DEPTH, AT_SLOT, NONE, TO_PARENT
from evolve.programs.levels import link_children, prefix_order
from evolve.programs.types import TypeTable

NEW, USED, LEFT_OUT = range(3)  # what a variable is to the program being drawn
LEFT_OUT_WEIGHT = 0.01  # beside 1 for a used variable


class Templates(NamedTuple):
    """Unfinished programs, and what is asked of each."""

    codes: np.ndarray  # in prefix order, end to end: a symbol, or OPEN
    constants: np.ndarray  # beside `codes`; NaN for a new one
    offsets: np.ndarray
    least: np.ndarray  # nodes: the last open place branches until there are this many
    most: np.ndarray
    leaving_out: np.ndarray  # the chance that a variable which it lacks is left out of it


@kernel
def fill(
    templates: Templates,
    material: np.ndarray,
    ends: np.ndarray,
    placed: Placed,
    types: TypeTable,
    stream: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The programs' symbols, where in `material` each came from (or NONE), and their sizes.

    `material` is the templates' codes and then the blocks', with the `ends` of their subtrees. A template
    that cannot be finished within its limits and types gives an empty program.
    """
    room, arities, blocks = templates.most.max(), placed.arities, placed.blocks
    symbols, roles, first_child = np.empty(room, np.int16), np.empty(room, np.int16), np.empty(room, np.int64)
    sources, block_roots = np.empty(room, np.int64), np.zeros(room, np.int64)
    bound = np.empty((room, MOST_VARIABLES), np.int64)  # by a block's root: the variables that it has drawn
    links = np.full((room, 5), NONE, np.int32)
    links[0, AT_SLOT] = links[0, AT_DEPTH] = 0
    facts, states = np.empty(len(FACTS), np.int16), np.empty(len(arities), np.int64)
    weights, scratch = np.empty(len(arities)), np.empty((2, len(arities)))
    drawn, sizes, end = np.empty((room, 2), np.int64), np.zeros(len(templates.most), np.int64), 0

    for program in range(len(sizes)):
        template = templates.codes[templates.offsets[program] : templates.offsets[program + 1]]
        n_new, n_open = _start(template, placed.classes, templates.leaving_out[program], states, stream)
        spare = templates.most[program] - len(template)  # nodes that may still be added
        sources[0] = templates.offsets[program]
        node, size = 0, 1
        while node < size and spare >= 0:
            parent, headroom = links[node, TO_PARENT], placed.max_height - links[node, AT_DEPTH]
            fits = types.fits[0 if parent == NONE else types.arguments[symbols[parent], links[node, AT_SLOT]]]
            symbol = OPEN if sources[node] == NONE else material[sources[node]]
            role, number = NONE, NONE
            if symbol < OPEN:
                role, number = role_and_number(symbol)
                symbol = bound[block_roots[node], number]
            if symbol == OPEN:
                n_open -= 1
                read_facts(node, roles, links, placed.max_height, facts)
                facts[UNUSED] = min(max(n_new - n_open, 0), MOST_UNUSED)
                branching = placed.branching.chances[trie_row(placed.branching, facts), 0]
                if n_open == 0 and templates.most[program] - spare < templates.least[program]:
                    branching = 1.0
                _weigh(placed, trie_row(placed.symbols, facts), states, weights, scratch)
                if role != NONE:
                    _keep_to_role(placed.plays[role], bound[block_roots[node]], weights)
                widest = spare if headroom > 0 and role == NONE else 0
                symbol = _choose(weights, arities, fits, widest, branching, stream)
                if symbol == NONE:
                    break
                n_new -= states[symbol] == NEW
                states[symbol], sources[node] = USED, NONE
                if role != NONE:
                    bound[block_roots[node], number] = symbol
                block = _choose_block(blocks, symbol, spare, n_new - n_open, stream)
                if block == NONE:
                    spare -= arities[symbol]
                    n_open += arities[symbol]
                else:
                    spare -= blocks.offsets[block + 1] - blocks.offsets[block] - 1
                    n_open += blocks.n_holes[block] + blocks.n_variables[block]
                    sources[node], block_roots[node] = len(templates.codes) + blocks.offsets[block], node
                    bound[node] = OPEN
            arity = arities[symbol]
            if not fits[symbol] or (arity > 0 and headroom == 0):
                break
            symbols[node], roles[node], first_child[node] = symbol, placed.roles[symbol], size
            link_children(links, node, size, arity)
            source = sources[node] + 1
            for child in range(size, size + arity):
                sources[child], block_roots[child] = NONE, block_roots[node]
                if sources[node] != NONE:
                    sources[child], source = source, ends[source]
            node, size = node + 1, size + arity

        if node == size:
            if end + size > len(drawn):
                drawn = np.concatenate((drawn, drawn))
            for node in prefix_order(symbols, arities, first_child, size):
                drawn[end, 0], drawn[end, 1] = symbols[node], sources[node]
                end += 1
            sizes[program] = size
    return drawn[:end, 0], drawn[:end, 1], sizes


@inline
def _start(
    template: np.ndarray, classes: np.ndarray, leaving_out: float, states: np.ndarray, stream: np.ndarray
) -> tuple[int, int]:
    """Set each symbol's state. Returns the numbers of new variables and of open places."""
    n_new = n_open = 0
    for symbol in range(len(states)):
        states[symbol] = (
            USED if classes[symbol] == NONE else LEFT_OUT if uniform(stream) < leaving_out else NEW
        )
    for code in template:
        if code == OPEN:
            n_open += 1
        else:
            states[code] = USED
    for state in states:
        n_new += state == NEW
    return n_new, n_open


@inline
def _weigh(placed: Placed, row: int, states: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> None:
    """The symbols' chances in a context. Within each class of variables, the new ones take more of them."""
    for symbol in range(len(weights)):
        totals[0, symbol] = totals[1, symbol] = 0.0
    for symbol, state in enumerate(states):
        chance, group = placed.symbols.chances[row, symbol], placed.classes[symbol]
        weights[symbol] = chance * (
            placed.novelty[symbol] if state == NEW else 1.0 if state == USED else LEFT_OUT_WEIGHT
        )
        if group != NONE:
            totals[0, group] += chance
            totals[1, group] += weights[symbol]
    for symbol, group in enumerate(placed.classes):
        if group != NONE:
            weights[symbol] *= totals[0, group] / totals[1, group]


@inline
def _keep_to_role(plays: np.ndarray, taken: np.ndarray, weights: np.ndarray) -> None:
    """A block's variable is of its class, and differs from the block's others."""
    for symbol in range(len(weights)):
        weights[symbol] *= plays[symbol] > 0
    for symbol in taken:
        if symbol != OPEN:
            weights[symbol] = 0.0


@inline
def _choose(
    weights: np.ndarray,
    arities: np.ndarray,
    fits: np.ndarray,
    widest: int,
    branching: float,
    stream: np.ndarray,
) -> int:
    """A function with the chance `branching`, else a terminal; the other kind if none fits; NONE if neither."""
    functions = terminals = 0.0
    for symbol, arity in enumerate(arities):
        weights[symbol] *= fits[symbol] and arity <= widest
        functions += weights[symbol] * (arity > 0)
        terminals += weights[symbol] * (arity == 0)
    branches = terminals == 0 or (functions > 0 and uniform(stream) < branching)
    pick = uniform(stream) * (functions if branches else terminals)
    for symbol, arity in enumerate(arities):
        pick -= weights[symbol] * ((arity > 0) == branches)
        if pick < 0:
            return symbol
    return NONE


@inline
def _choose_block(blocks: Blocks, symbol: int, spare: int, unused: int, stream: np.ndarray) -> int:
    """One of the blocks under `symbol` that there are nodes and variables for, or NONE."""
    chosen, total = NONE, 1.0
    for block in range(blocks.first[symbol], blocks.first[symbol + 1]):
        is_small = blocks.offsets[block + 1] - blocks.offsets[block] <= spare + 1
        if is_small and blocks.n_variables[block] <= max(unused, 0) + 1:
            total += blocks.odds[block]
            if uniform(stream) * total < blocks.odds[block]:
                chosen = block
    return chosen
