"""The types in programs: whether they are kept, and which type each node's place wants."""

from typing import NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.programs.index import TreeIndex
from evolve.programs.population import Population
from evolve.programs.types import TypeTable


class NodeTypes(NamedTuple):
    """For each node of a population, two indices into its language's `type_table`."""

    signatures: np.ndarray  # the one by which its symbol stands there
    wanted: np.ndarray  # the type that its place wants


def is_well_typed(programs: Population) -> np.ndarray:
    """Whether each program keeps its language's types. An empty one, which stands for a failure, breaks none."""
    is_sound = np.ones(len(programs), bool)
    if programs.language.is_typed:
        has_root = programs.sizes > 0
        is_sound[has_root] = fitting_types(TreeIndex(programs))[programs.offsets[:-1][has_root], 0]
    return is_sound


def fitting_types(index: TreeIndex) -> np.ndarray:
    """[node, type]: whether its subtree may stand where that type is wanted, by any signature of its symbol."""
    return _fitting_types(index.programs.symbols, index.end, index.programs.language.type_table)


def read_types(programs: Population) -> NodeTypes:
    """Of a symbol's signatures, the first that suits both its place and its arguments, or else the first of all."""
    if not programs.language.is_typed:
        return NodeTypes(programs.symbols.astype(np.int64), np.zeros(len(programs.symbols), np.int64))
    index = TreeIndex(programs)
    return NodeTypes(*_read(programs.symbols, index.end, fitting_types(index), programs.language.type_table))


@kernel
def _fitting_types(symbols: np.ndarray, ends: np.ndarray, table: TypeTable) -> np.ndarray:
    fits = np.zeros((len(symbols), len(table.fits)), np.bool_)
    for node in range(len(symbols) - 1, -1, -1):
        mark_fitting(symbols[node], node, ends, fits, table)
    return fits


@inline
def mark_fitting(symbol: int, node: int, ends: np.ndarray, fits: np.ndarray, table: TypeTable) -> None:
    """Fill a node's row of `fits`, which is all false, from the rows of its children."""
    signature = int(symbol)
    while signature >= 0:
        if _takes_arguments(signature, node, ends, fits, table):
            for kind in range(len(table.fits)):
                fits[node, kind] |= table.fits[kind, signature]
        signature = table.following[signature]


@inline
def _takes_arguments(signature: int, node: int, ends: np.ndarray, fits: np.ndarray, table: TypeTable) -> bool:
    child, slot = node + 1, 0
    while child < ends[node]:
        if not fits[child, table.arguments[signature, slot]]:
            return False
        child, slot = ends[child], slot + 1
    return True


@kernel
def _read(
    symbols: np.ndarray, ends: np.ndarray, fits: np.ndarray, table: TypeTable
) -> tuple[np.ndarray, np.ndarray]:
    signatures, wanted = symbols.astype(np.int64), np.zeros(len(symbols), np.int64)
    for node in range(len(symbols)):
        signature = signatures[node]
        while signature >= 0:
            if table.fits[wanted[node], signature] and _takes_arguments(signature, node, ends, fits, table):
                signatures[node] = signature
                break
            signature = table.following[signature]
        child, slot = node + 1, 0
        while child < ends[node]:
            wanted[child] = table.arguments[signatures[node], slot]
            child, slot = ends[child], slot + 1
    return signatures, wanted
