"""Changing programs that break their language's types into similar ones that keep them."""

from dataclasses import replace

import numpy as np

from evolve.kernel import inline, kernel
from evolve.programs.growing import TypeChoices, least_height, type_choices
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.limits import Limits
from evolve.programs.population import Population, mix
from evolve.programs.typechecking import fitting_types, is_well_typed
from evolve.programs.types import TypeTable


def repaired(programs: Population, limits: Limits, salt: int = 0) -> Population:
    """The programs, with each that breaks the types mended within the limits. The others stay as they are.

    From the root down, a symbol that fits its place stays. One that does not gives way to a symbol that does, of
    the nearest arity, and of those to one that suits the most of its arguments. Spare arguments are dropped, and
    a missing one is a smallest subtree of its type.

    Ties are broken by a hash of the old symbol and the `salt`. So a program is always repaired in the same way,
    and what a sampler learns about the program that it drew holds for the one that was evaluated.
    """
    is_broken = ~is_well_typed(programs)
    if not is_broken.any():
        return programs
    language, broken = programs.language, programs.take(is_broken)
    least_height(language, limits.height, limits.size)  # refuses limits that no program keeps
    index, choices = TreeIndex(broken), type_choices(language)
    growth = int(choices.nodes[np.isfinite(choices.nodes)].max())  # of the nodes that one may turn into
    symbols, sources, keys, sizes = _mend(
        old=broken.symbols,
        old_keys=broken.constants.view(np.uint64) + broken.symbols.astype(np.uint64) + np.uint64(salt),
        roots=broken.offsets[:-1],
        ends=index.end,
        fits=fitting_types(index),
        arities=language.arities,
        types=language.type_table,
        choices=choices,
        limits=limits,
        room=np.minimum(broken.sizes * growth, limits.size).sum(),
    )
    low, high = language.constant_range
    is_kept = (sources != NONE) & (broken.symbols[sources] == symbols)
    values = np.where(is_kept, broken.constants[sources], low + (high - low) * (keys / 2.0**64))
    mended = Population.of(language, symbols, sizes, np.where(symbols == language.constant, values, 0.0))
    order = np.where(is_broken, len(programs) + is_broken.cumsum() - 1, np.arange(len(programs)))
    merged = Population.join([programs, mended]).take(order)
    return replace(programs, symbols=merged.symbols, offsets=merged.offsets, constants=merged.constants)


@kernel
def _mend(
    old: np.ndarray,
    old_keys: np.ndarray,
    roots: np.ndarray,
    ends: np.ndarray,
    fits: np.ndarray,
    arities: np.ndarray,
    types: TypeTable,
    choices: TypeChoices,
    limits: Limits,
    room: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each new node its symbol, the old node that it stands for or NONE, and a hash; and the programs' sizes."""
    symbols, sources, keys = np.empty(room, np.int16), np.empty(room, np.int64), np.empty(room, np.uint64)
    sizes = np.empty(len(roots), np.int64)
    places = np.empty((limits.size, 3), np.int64)  # a stack: the old node, the type wanted, the levels below
    end, last_row = 0, len(choices.nodes) - 1
    for program, root in enumerate(roots):
        places[0, 0], places[0, 1], places[0, 2], top = root, 0, limits.height, 1
        start = end
        size = choices.fewest[min(limits.height, last_row), 0]  # if every open place were ended now
        while top:
            top -= 1
            source, wanted, levels = places[top, 0], places[top, 1], places[top, 2]
            row = min(levels, last_row)
            size -= choices.fewest[row, wanted]
            key = mix(keys[end - 1] if source == NONE else old_keys[source])
            chosen, best = 0, (np.inf, key)
            for signature in range(len(types.symbols)):
                nodes = choices.nodes[row, signature]
                if types.fits[wanted, signature] and size + nodes <= limits.size:
                    change = (
                        nodes
                        if source == NONE
                        else _change(source, signature, nodes, old, ends, fits, arities, types)
                    )
                    rank = change, mix(key + np.uint64(signature))
                    if rank < best:
                        chosen, best = signature, rank
            size += choices.nodes[row, chosen]
            symbols[end], sources[end], keys[end] = types.symbols[chosen], source, key
            arity = arities[symbols[end]]
            end, top, child = end + 1, top + arity, source + 1
            for slot in range(arity):
                is_given = source != NONE and child < ends[source]
                place = places[top - 1 - slot]
                place[0] = child if is_given else NONE
                place[1], place[2] = types.arguments[chosen, slot], levels - 1
                child = ends[child] if is_given else child
        sizes[program] = end - start
    return symbols[:end], sources[:end], keys[:end], sizes


@inline
def _change(
    node: int,
    signature: int,
    least_nodes: float,
    old: np.ndarray,
    ends: np.ndarray,
    fits: np.ndarray,
    arities: np.ndarray,
    types: TypeTable,
) -> float:
    """How much it changes a program to put a signature at a node. Arguments that do not fit count for under 1."""
    symbol = types.symbols[signature]
    arity, old_arity = arities[symbol], arities[old[node]]
    if not old_arity:
        return least_nodes + (symbol != old[node])
    child, misfits = node + 1, 0
    for slot in range(min(arity, old_arity)):
        misfits += not fits[child, types.arguments[signature, slot]]
        child = ends[child]
    return (symbol != old[node]) + abs(arity - old_arity) + misfits / (old_arity + 1)
