"""Making many new programs at once, each a copy of a parent in which some nodes are replaced."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.population import Population


class Splices(NamedTuple):
    """Replacements of some consecutive nodes by others. The fields are broadcast against each other.

    In prefix order a subtree is such a stretch, and so is one node. Either stretch may be empty.
    """

    child: np.ndarray  # the new program in which this replacement is made
    start: np.ndarray  # the nodes start:stop of its parent go
    stop: np.ndarray
    first: np.ndarray  # and the new nodes first:last take their place
    last: np.ndarray


def spliced(
    programs: Population, parents: np.ndarray, splices: Splices, symbols: np.ndarray, constants: np.ndarray
) -> Population:
    """A child of each of the `parents`, which it records. Of two splices that overlap, only the earlier is made.

    Args:
        programs: The programs that `parents` and the replaced nodes refer to.
        parents: For each child, the program that it is a copy of.
        splices: The replacements, in any order. A child may have any number.
        symbols: The new nodes. For crossover, they are those of `programs`.
        constants: Their values.
    """
    rows = np.column_stack([field.ravel() for field in np.broadcast_arrays(*splices)]).astype(np.int64)
    child, start, stop = rows.T[:3]
    rows = rows[np.lexsort((stop, start, child))]
    sources, sizes = _sources(programs.offsets, parents.astype(np.int64), rows)
    symbols = np.append(programs.symbols, symbols.astype(np.int16))
    constants = np.append(programs.constants, constants)
    return replace(
        Population.of(programs.language, symbols[sources], sizes, constants[sources]), parents=parents
    )


def relabelled(index: TreeIndex, nodes: np.ndarray, symbols: np.ndarray, constants: np.ndarray) -> Population:
    """A child for each row of `nodes`, which are of one program, with these symbols and constants at them.

    A function that gets fewer arguments loses its last ones, and one that gets more gains the first terminal.
    The symbol NONE drops a function of one argument.
    """
    arities = index.programs.language.arities
    child, first = np.arange(len(nodes))[:, None], np.arange(nodes.size).reshape(nodes.shape)
    changes = [(nodes, nodes + 1, first, first + (symbols != NONE))]
    gained = np.where(symbols == NONE, 0, arities[symbols] - index.arity[nodes])
    if gained.any():
        lost_from = index.child(nodes, index.arity[nodes] + gained.clip(max=0))
        padding = np.full(nodes.shape, nodes.size)
        changes.append((lost_from, index.end[nodes], padding, padding + gained.clip(min=0)))
    terminals = np.full(arities.max(), np.argmin(arities))
    return spliced(
        index.programs,
        parents=index.program[nodes[:, 0]],
        splices=Splices(child, *map(np.hstack, zip(*changes, strict=True))),
        symbols=np.append(symbols, terminals),
        constants=np.append(constants, np.zeros(len(terminals))),
    )


@kernel
def _sources(offsets: np.ndarray, parents: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The node that each of the children's copies, and their sizes. New nodes are numbered after the old."""
    room = 0
    for parent in parents:
        room += offsets[parent + 1] - offsets[parent]
    for row in range(len(rows)):
        room += rows[row, 4] - rows[row, 3]
    sources, sizes = np.empty(room, np.int64), np.empty(len(parents), np.int64)
    row = end = 0
    for child, parent in enumerate(parents):
        begun, done = end, offsets[parent]
        while row < len(rows) and rows[row, 0] == child:
            _, start, stop, first, last = rows[row]
            if start >= done:
                end = _append(sources, end, done, start)
                end = _append(sources, end, offsets[-1] + first, offsets[-1] + last)
                done = stop
            row += 1
        end = _append(sources, end, done, offsets[parent + 1])
        sizes[child] = end - begun
    return sources[:end], sizes


@inline
def _append(sources: np.ndarray, end: int, start: int, stop: int) -> int:
    for node in range(start, stop):
        sources[end + node - start] = node
    return end + stop - start
