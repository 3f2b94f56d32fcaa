"""Kernels that run one program, and find how its output moves with each node's value.

That is reverse-mode differentiation. It takes one pass down the tree, however many constants there are.
"""

from typing import NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.programs.elementary import protected_log
from evolve.programs.interpreter import ADD, DIV, EPHEMERAL, IF, MUL, POW, SUB, aligned_rows, compute, fill

_NUDGE = 1e-7  # relative, for the slopes of the functions that have no rule here


class Tape(NamedTuple):
    """One program on some rows. Each array has an entry for each node, in prefix order."""

    meanings: np.ndarray  # as the interpreter has them
    arities: np.ndarray
    children: np.ndarray  # [node, slot], the last argument first
    values: np.ndarray  # [node, row], and then two spare rows
    slopes: np.ndarray  # [node, row]: of the weighted output, by the node's value


@kernel
def new_tape(meanings: np.ndarray, arities: np.ndarray, terminals: np.ndarray, weights: np.ndarray) -> Tape:
    """With the variables' values filled in."""
    size, rows = len(meanings), len(weights)
    children, stack, top = np.zeros((size, 3), np.int64), np.empty(size, np.int64), 0
    values, slopes = aligned_rows(size + 2, rows), aligned_rows(size, rows)
    for node in range(size - 1, -1, -1):
        top -= arities[node]
        for slot in range(arities[node]):
            children[node, slot] = stack[top + slot]
        stack[top] = node
        top += 1
        if not arities[node] and meanings[node] != EPHEMERAL:
            for row in range(rows):
                values[node, row] = terminals[meanings[node], row]
    for row in range(rows):
        slopes[0, row] = weights[row]
    return Tape(meanings, arities, children, values, slopes)


@kernel
def run_up(tape: Tape, constants: np.ndarray, is_due: np.ndarray) -> None:
    """Compute the values of the nodes that are due."""
    for node in range(len(is_due) - 1, -1, -1):
        if is_due[node] and tape.arities[node]:
            _call(tape.meanings[node], tape.values, node, tape.children[node], tape.arities[node])
        elif is_due[node] and tape.meanings[node] == EPHEMERAL:
            fill(tape.values, node, constants[node])


@kernel
def run_down(tape: Tape, is_due: np.ndarray) -> None:
    """Compute the slopes of the nodes that are due. Their ancestors must be due too."""
    for node in range(len(is_due)):
        for slot in range(tape.arities[node]):
            if is_due[tape.children[node, slot]]:
                _chain(tape, node, slot)


@kernel
def _call(operation: int, values: np.ndarray, result: int, arguments: np.ndarray, arity: int) -> None:
    """Keeps to one compiled copy of the interpreter's functions."""
    compute(operation, values, result, arguments, 0, arity)


@inline
def _chain(tape: Tape, node: int, slot: int) -> None:
    """The slope of one argument: that of the node, times the node's own by that argument."""
    operation, arity, values, slopes = tape.meanings[node], tape.arities[node], tape.values, tape.slopes
    own, child = np.uint32(node), np.uint32(tape.children[node, slot])
    first, last = np.uint32(tape.children[node, arity - 1]), np.uint32(tape.children[node, 0])
    nudged, result = np.uint32(len(slopes)), np.uint32(len(slopes) + 1)
    rows = values.shape[1]
    if operation in (ADD, SUB):
        sign = -1.0 if operation == SUB and child == last else 1.0
        for i in range(rows):
            slopes[child, i] = sign * slopes[own, i]
    elif operation == MUL:
        other = last if child == first else first
        for i in range(rows):
            slopes[child, i] = slopes[own, i] * values[other, i]
    elif operation == DIV:
        for i in range(rows):
            slope = slopes[own, i] * (1.0 if child == first else -values[own, i]) / values[last, i]
            slopes[child, i] = slope if values[last, i] != 0 else 0.0
    elif operation == IF:
        for i in range(rows):
            is_taken = (child != first) & ((values[first, i] > 0) == (child != last))
            slopes[child, i] = slopes[own, i] if is_taken else 0.0
    elif operation == POW and child == last:
        protected_log(values[result], values[first], rows)
        for i in range(rows):
            slopes[child, i] = slopes[own, i] * values[own, i] * values[result, i]
    elif operation == POW:
        for i in range(rows):
            slope = slopes[own, i] * values[own, i] * values[last, i] / values[first, i]
            slopes[child, i] = slope if values[first, i] != 0 else 0.0
    else:
        for i in range(rows):
            values[nudged, i] = values[child, i] * (1 + _NUDGE)
        tape.children[node, slot] = nudged
        _call(operation, values, len(slopes) + 1, tape.children[node], arity)
        tape.children[node, slot] = child
        for i in range(rows):
            step = values[nudged, i] - values[child, i]
            slope = slopes[own, i] * (values[result, i] - values[own, i]) / step
            slopes[child, i] = slope if step != 0 else 0.0
