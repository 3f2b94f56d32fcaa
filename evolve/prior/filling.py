"""Drawing programs from a prior, by filling the open nodes of templates level by level."""

from typing import NamedTuple

import numpy as np

from evolve.counts.contexts import find_cell
from evolve.kernel import inline, kernel
from evolve.prior.blocks import MOST_VARIABLES
from evolve.prior.conditional import FACTS, UNUSED
from evolve.prior.model import MOST_UNUSED
from evolve.prior.placing import PlacedPrior, read_facts
from evolve.prior.templates import OPEN, ROLE, SYMBOL, VARIABLE, Productions
from evolve.programs.chance import new_stream, uniform
from evolve.programs.index import AT_DEPTH, NONE, ends_from_arities
from evolve.programs.language import Language
from evolve.programs.levels import GrowingTree, append_tree, grown_programs, set_symbol
from evolve.programs.population import Population
from evolve.programs.types import TypeTable

NEW, USED, LEFT_OUT = range(3)  # what a variable is to the program being drawn
LEFT_OUT_WEIGHT = 0.01  # beside 1 for a used variable


class Templates(NamedTuple):
    """Unfinished programs, and what is asked of each."""

    symbols: np.ndarray  # in prefix order, end to end, with OPEN where a subtree is to be drawn
    constants: np.ndarray  # beside `symbols`; NaN for a new one
    offsets: np.ndarray
    least: np.ndarray  # nodes: the last open one branches until there are this many
    most: np.ndarray
    leaving_out: np.ndarray  # the chance that a variable which it lacks is left out of it


class _Filling(NamedTuple):
    """The working arrays of the kernels that fill templates. Each node of the tree has its original in `nodes`."""

    nodes: np.ndarray  # the productions' and then the templates'
    ends: np.ndarray  # of their subtrees
    tree: GrowingTree
    roles: np.ndarray  # by node of the tree
    wanted: np.ndarray  # by node of the tree: the type that its place wants
    heads: np.ndarray  # by node of the tree: the root of the production that it came from
    bound: np.ndarray  # [head, number]: the symbol that a block's variable has taken, or OPEN
    states: np.ndarray  # by symbol: NEW, USED or LEFT_OUT
    facts: np.ndarray  # of the node being drawn
    weights: np.ndarray  # of the symbols, for the node being drawn
    class_totals: np.ndarray
    stream: np.ndarray


def fill(
    templates: Templates, prior: PlacedPrior, language: Language, rng: np.random.Generator
) -> Population:
    """A program for each template. It is empty if it cannot be finished within its limits and types."""
    start = len(prior.productions.nodes)
    nodes = np.full((start + len(templates.symbols), 3), NONE, np.int32)
    nodes[:start], nodes[start:, SYMBOL] = prior.productions.nodes, templates.symbols
    arities = np.append(language.arities, np.int16(0))  # the last is that of an open node
    room = templates.most.max()
    work = _Filling(
        nodes=nodes,
        ends=ends_from_arities(arities.take(nodes[:, SYMBOL])),
        tree=GrowingTree.empty(room),
        roles=np.empty(room, np.int16),
        wanted=np.zeros(room, np.int64),
        heads=np.zeros(room, np.int64),
        bound=np.empty((room, MOST_VARIABLES), np.int64),
        states=np.empty(len(language), np.int64),
        facts=np.empty(len(FACTS), np.int16),
        weights=np.empty(len(language)),
        class_totals=np.empty((2, len(language))),
        stream=new_stream(rng),
    )
    constants = np.append(np.full(start, np.nan), templates.constants)
    return grown_programs(language, *_fill_all(templates, prior, work), constants, rng)


@kernel
def _fill_all(templates: Templates, prior: PlacedPrior, work: _Filling) -> tuple[np.ndarray, np.ndarray]:
    grown, end = np.empty((len(templates.symbols), 2), np.int32), 0
    sizes = np.empty(len(templates.most), np.int64)
    for program in range(len(sizes)):
        sizes[program] = _fill_one(templates, program, prior, work)
        grown = append_tree(grown, end, work.tree, sizes[program], prior.arities)
        end += sizes[program]
    return grown[:end], sizes


@inline
def _fill_one(templates: Templates, program: int, prior: PlacedPrior, work: _Filling) -> int:
    """Grow the tree of one template. Returns its size, or 0 if it fails."""
    tree, productions = work.tree, prior.productions
    template = templates.symbols[templates.offsets[program] : templates.offsets[program + 1]]
    n_new, n_open = _start(template, templates.leaving_out[program], prior.classes, work)
    least, most, planned_size = templates.least[program], templates.most[program], len(template)
    if planned_size > most:
        return 0
    tree.originals[0] = len(productions.nodes) + templates.offsets[program]
    node, size = 0, 1
    while node < size:
        symbol = _given_symbol(node, work)
        if symbol == OPEN:
            n_open -= 1
            spare, must_branch = most - planned_size, n_open == 0 and planned_size < least
            symbol = _draw_symbol(node, n_new - n_open, spare, must_branch, prior, work)
            if symbol == NONE:
                return 0
            n_new -= work.states[symbol] == NEW
            work.states[symbol] = USED
            production = _draw_production(productions, symbol, spare, n_new - n_open, work.stream)
            planned_size += productions.offsets[production + 1] - productions.offsets[production] - 1
            n_open += productions.n_open[production]
            tree.originals[node], work.heads[node] = productions.offsets[production], node
            if productions.n_variables[production]:
                work.bound[node] = OPEN
        is_too_deep = prior.arities[symbol] > 0 and tree.links[node, AT_DEPTH] == prior.max_height
        if is_too_deep or not prior.fits[work.wanted[node], symbol]:
            return 0
        _place(node, symbol, size, prior, work)
        node, size = node + 1, size + prior.arities[symbol]
    return size


@inline
def _start(template: np.ndarray, leaving_out: float, classes: np.ndarray, work: _Filling) -> tuple[int, int]:
    """Set each symbol's state. Returns the numbers of new variables and of open nodes."""
    n_new = n_open = 0
    for symbol, group in enumerate(classes):
        work.states[symbol] = (
            USED if group == NONE else LEFT_OUT if uniform(work.stream) < leaving_out else NEW
        )
    for symbol in template:
        if symbol == OPEN:
            n_open += 1
        else:
            work.states[symbol] = USED
    for state in work.states:
        n_new += state == NEW
    return n_new, n_open


@inline
def _given_symbol(node: int, work: _Filling) -> int:
    """That of the node's original or, for a block's variable, that of an earlier copy. It may be OPEN."""
    original = work.tree.originals[node]
    variable = work.nodes[original, VARIABLE]
    return work.nodes[original, SYMBOL] if variable == NONE else work.bound[work.heads[node], variable]


@inline
def _signature(symbol: int, wanted: int, types: TypeTable, stream: np.ndarray) -> int:
    """Any of the symbol's that fit."""
    chosen = signature = int(symbol)
    n_fitting = 0
    while signature != NONE:
        if types.fits[wanted, signature]:
            n_fitting += 1
            if n_fitting == 1 or uniform(stream) * n_fitting < 1:
                chosen = signature
        signature = types.following[signature]
    return chosen


@inline
def _place(node: int, symbol: int, size: int, prior: PlacedPrior, work: _Filling) -> None:
    """Give a node its symbol. Its children follow those of its original."""
    set_symbol(work.tree, node, symbol, prior.arities[symbol], size)
    work.roles[node] = prior.roles[symbol]
    original = work.tree.originals[node] + 1
    signature = _signature(symbol, work.wanted[node], prior.types, work.stream)
    for child in range(size, size + prior.arities[symbol]):
        work.tree.originals[child], work.heads[child] = original, work.heads[node]
        work.wanted[child] = prior.types.arguments[signature, child - size]
        original = work.ends[original]


@inline
def _draw_symbol(
    node: int, unused: int, spare: int, must_branch: bool, prior: PlacedPrior, work: _Filling
) -> int:
    """One that suits the node's context and type, with at most `spare` arguments, or NONE."""
    tree, facts, weights = work.tree, work.facts, work.weights
    read_facts(node, work.roles, tree.links, prior.max_height, facts)
    facts[UNUSED] = min(max(unused, 0), MOST_UNUSED)
    branching = 1.0 if must_branch else prior.branching.chances[find_cell(prior.branching.trie, facts), 0]
    _weigh(prior.symbols.chances[find_cell(prior.symbols.trie, facts)], prior, work)
    fits = prior.fits[work.wanted[node]]
    widest = spare if tree.links[node, AT_DEPTH] < prior.max_height else 0
    for symbol, arity in enumerate(prior.arities):
        weights[symbol] *= fits[symbol] and arity <= widest
    role, variable = work.nodes[tree.originals[node], ROLE], work.nodes[tree.originals[node], VARIABLE]
    if variable == NONE:
        return _choose(weights, prior.arities, branching, work.stream)
    bound = work.bound[work.heads[node]]
    _keep_to_role(prior.plays[role], bound, weights)
    bound[variable] = _choose(weights, prior.arities, branching, work.stream)
    return bound[variable]


@inline
def _weigh(chances: np.ndarray, prior: PlacedPrior, work: _Filling) -> None:
    """Set the weights to the `chances`. Within each class of variables, the new ones take more of them."""
    weights, before, after = work.weights, work.class_totals[0], work.class_totals[1]
    for group in range(len(before)):
        before[group] = after[group] = 0.0
    for symbol, state in enumerate(work.states):
        factor = prior.novelty[symbol] if state == NEW else 1.0 if state == USED else LEFT_OUT_WEIGHT
        weights[symbol], group = chances[symbol] * factor, prior.classes[symbol]
        if group != NONE:
            before[group] += chances[symbol]
            after[group] += weights[symbol]
    for symbol, group in enumerate(prior.classes):
        if group != NONE:
            weights[symbol] *= before[group] / after[group]


@inline
def _keep_to_role(plays: np.ndarray, taken: np.ndarray, weights: np.ndarray) -> None:
    """A block's variable is of its class, and differs from the block's others."""
    for symbol in range(len(weights)):
        weights[symbol] *= plays[symbol] > 0
    for symbol in taken:
        if symbol != OPEN:
            weights[symbol] = 0.0


@inline
def _choose(weights: np.ndarray, arities: np.ndarray, branching: float, stream: np.ndarray) -> int:
    """A function with the chance `branching`, else a terminal; the other kind if none fits; NONE if neither."""
    functions = terminals = 0.0
    for symbol, arity in enumerate(arities):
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
def _draw_production(
    productions: Productions, symbol: int, spare: int, unused: int, stream: np.ndarray
) -> int:
    """The symbol's own, or one of its blocks that there are nodes and variables for."""
    chosen, total = productions.first[symbol], 1.0
    for block in range(chosen + 1, productions.first[symbol + 1]):
        is_small = productions.offsets[block + 1] - productions.offsets[block] <= spare + 1
        if is_small and productions.n_variables[block] <= max(unused, 0) + 1:
            total += productions.odds[block]
            if uniform(stream) * total < productions.odds[block]:
                chosen = block
    return chosen
