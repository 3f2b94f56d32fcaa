"""Random trees."""

import numpy as np

from evolve.errors import check_count
from evolve.kernel import kernel
from evolve.memory import MAX_NODES
from evolve.programs.chance import below, new_stream, one_of, uniform
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population

EARLY_LEAF = 0.4  # the chance of a terminal above the last level, in the half of the trees that are not full


def random_trees(
    language: Language, rng: np.random.Generator, count: int, max_height: int = 4, max_size: int = 63
) -> Population:
    """Random programs by ramped half-and-half: every other tree is full, and the rest may end early.

    Args:
        language: The symbols to draw from.
        rng: The source of every random choice.
        count: How many programs to make. Some may be equal.
        max_height: Each tree's own limit is drawn uniformly from 0, a lone terminal, up to this.
        max_size: No tree has more nodes. One that would is finished with terminals.
    """
    limits = Limits.checked(language, max_height, max_size)
    check_count("count", count, 0, MAX_NODES // limits.size)
    return ramped(language, new_stream(rng), int(count), limits.height, limits.size)


def ramped(language: Language, stream: np.ndarray, count: int, height: int, max_size: int) -> Population:
    """`random_trees` for a caller that has a stream, and has checked its limits."""
    low, high = map(float, language.constant_range)
    symbols, offsets, constants = _grow(
        stream,
        count,
        height,
        max_size,
        arities=language.arities,
        functions=np.flatnonzero(language.arities),
        terminals=np.flatnonzero(language.arities == 0),
        constant=language.constant,
        low=low,
        high=high,
    )
    return Population(language, symbols, offsets, constants, np.full(count, np.nan))


@kernel
def _grow(
    stream: np.ndarray,
    count: int,
    height: int,
    max_size: int,
    arities: np.ndarray,
    functions: np.ndarray,
    terminals: np.ndarray,
    constant: int,
    low: float,
    high: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    symbols, constants = np.empty(count * max_size, np.int16), np.empty(count * max_size)
    offsets, levels_left = np.zeros(count + 1, np.int64), np.empty(max_size, np.int64)
    end = 0
    for program in range(count):
        levels_left[0], top, size = below(stream, height + 1), 1, 1
        while top:
            top -= 1
            levels, symbol = levels_left[top], one_of(stream, functions)
            ends_early = program % 2 == 1 and size > 1 and uniform(stream) < EARLY_LEAF
            if ends_early or not levels or size + arities[symbol] > max_size:
                symbol = one_of(stream, terminals)
            symbols[end] = symbol
            constants[end] = low + (high - low) * uniform(stream) if symbol == constant else 0.0
            end += 1
            size += arities[symbol]
            for _ in range(arities[symbol]):
                levels_left[top] = levels - 1
                top += 1
        offsets[program + 1] = end
    return symbols[:end], offsets, constants[:end]
