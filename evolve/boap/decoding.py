"""Genomes to ordinary programs, by sloppy evaluation."""

import numpy as np

from evolve.boap.genomes import MAX_LEAVES, RIGHT, ZigzagAlphabet
from evolve.boap.sloppy import APPLY, Call, Combinator, Postfix, Value, reduce
from evolve.kernel import inline, kernel
from evolve.programs.population import Population

NO_LEAF = -1
_HAS_COMBINATOR = -1  # as a size


def decode(
    alphabet: ZigzagAlphabet, genomes: Population, max_size: int, max_height: int
) -> tuple[Population, np.ndarray]:
    """The programs, and for each of their nodes the index of its gene in `genomes.symbols`.

    A genome with no result, or with one past a limit, gives an empty program.
    """
    origins, sizes = _decode(
        genomes.symbols, genomes.offsets, alphabet.language.arities, max_size, max_height
    )
    if len(left_out := np.flatnonzero(sizes == _HAS_COMBINATOR)):
        results = [_with_combinators(alphabet, genomes, int(k), max_size, max_height) for k in left_out]
        places = np.maximum(sizes, 0).cumsum()[left_out]
        sizes[left_out] = list(map(len, results))
        origins = np.insert(origins, places.repeat(sizes[left_out]), np.concatenate(results))
    symbols, constants = genomes.symbols[origins] >> 1, genomes.constants[origins]
    return Population.of(alphabet.language, symbols, sizes, constants).scored(genomes.errors), origins


def _with_combinators(
    alphabet: ZigzagAlphabet, genomes: Population, index: int, max_size: int, max_height: int
) -> np.ndarray:
    start, end = genomes.offsets[index : index + 2].tolist()
    symbols = alphabet.language.symbols
    program: Postfix = []
    for origin, gene in enumerate(genomes.symbols[start:end].tolist(), start):
        code = gene >> 1
        leaf: Value = (
            [Call(origin, symbols[code].arity)] if code < len(symbols) else Combinator(alphabet.names[code])
        )
        program = [*program, leaf] if gene & RIGHT else [leaf, *program]
        if origin > start:
            program.append(APPLY)
    result = reduce(program)
    fits = result and result.size <= max_size and result.height <= max_height
    return np.array([call.label for call in result.prefix()] if result and fits else [], np.int64)


@kernel
def _decode(
    genes: np.ndarray, offsets: np.ndarray, arities: np.ndarray, max_size: int, max_height: int
) -> tuple[np.ndarray, np.ndarray]:
    """Without combinators the value is always one list, which each leaf joins, feeds or eats from.

    The evaluator of curried genomes could do this too, but takes nearly half as long again.
    """
    origins, sizes, n_nodes = np.empty(len(genes), np.int64), np.zeros(len(offsets) - 1, np.int64), 0
    queue, stack = np.empty(2 * MAX_LEAVES + 2, np.int64), np.empty(MAX_LEAVES, np.int64)
    missing, height = np.empty(MAX_LEAVES, np.int64), np.empty(MAX_LEAVES, np.int64)
    last_argument, argument_before = np.empty(MAX_LEAVES, np.int64), np.empty(MAX_LEAVES, np.int64)
    for genome in range(len(sizes)):
        start = offsets[genome]
        front = back = MAX_LEAVES + 1
        for leaf in range(offsets[genome + 1] - start):
            gene = genes[start + leaf]
            if gene >> 1 >= len(arities):
                sizes[genome] = _HAS_COMBINATOR
                break
            missing[leaf], height[leaf], last_argument[leaf] = arities[gene >> 1], 0, NO_LEAF
            carried = leaf
            while front < back and (missing[queue[front]] > 0) != (missing[carried] > 0):
                operator, number = (carried, queue[front]) if missing[carried] else (queue[front], carried)
                argument_before[number], last_argument[operator] = last_argument[operator], number
                height[operator] = max(height[operator], height[number] + 1)
                missing[operator] -= 1
                carried, front, gene = operator, front + 1, 0  # what is made goes to the front
            if gene & RIGHT:
                queue[back] = carried
                back += 1
            else:
                front -= 1
                queue[front] = carried
        if sizes[genome] == _HAS_COMBINATOR:
            continue
        while front < back and missing[queue[front]] and last_argument[queue[front]] == NO_LEAF:
            front += 1
        if front == back:
            continue
        calls = missing, height, last_argument, argument_before
        sizes[genome] = write_result(
            queue[front], calls, start, origins[n_nodes:], stack, max_size, max_height
        )
        n_nodes += sizes[genome]
    return origins[:n_nodes], sizes


@inline
def write_result(
    root: int,
    calls: tuple[np.ndarray, ...],
    start: int,
    origins: np.ndarray,
    stack: np.ndarray,
    max_size: int,
    max_height: int,
) -> int:
    """List the genes of a number's tree, or of the first that an operator holds. Past a limit the size is 0.

    `calls` are indexed by gene, counted from `start`.
    """
    missing, height, last_argument, argument_before = calls
    if missing[root]:
        root = last_argument[root]
        while argument_before[root] != NO_LEAF:
            root = argument_before[root]
    stack[0], top, size = root, 1, 0
    while top:
        top -= 1
        origins[size] = start + stack[top]
        size += 1
        argument = last_argument[stack[top]]
        while argument != NO_LEAF:
            stack[top], argument = argument, argument_before[argument]
            top += 1
    return size if size <= max_size and height[root] <= max_height else 0
