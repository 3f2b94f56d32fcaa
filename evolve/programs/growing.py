"""Random trees that keep to a language's types."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evolve.errors import InputError, check_count, warn
from evolve.kernel import kernel
from evolve.memory import MAX_NODES
from evolve.programs.chance import below, new_stream, uniform
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.programs.types import TypeTable

EARLY_LEAF = 0.4  # the chance of a terminal above the last level, in the half of the trees that are not full
BLIND_CHILDREN = 0.8  # of a node that a model draws knowing nothing, on average, so that its trees end


def random_trees(
    language: Language, rng: np.random.Generator, count: int, max_height: int = 4, max_size: int = 63
) -> Population:
    """Random programs by ramped half-and-half: every other tree is full, and the rest may end early.

    In a typed language, a branch ends with the smallest subtree of its type, and a tree's own limit is raised
    if no tree of the root's type is so low.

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
        least_height=least_height(language, height, max_size),
        max_height=height,
        max_size=max_size,
        arities=language.arities,
        types=language.type_table,
        choices=type_choices(language),
        constant=language.constant,
        low=low,
        high=high,
    )
    return Population(language, symbols, offsets, constants, np.full(count, np.nan))


class TypeChoices(NamedTuple):
    """What may stand in a place, by its type and by the levels that are allowed below it.

    A smallest tree repeats no type along a path, so the tables stop at as many levels as there are types.
    """

    nodes: np.ndarray  # [levels, signature]: the fewest in a subtree with that root, or infinity
    fewest: np.ndarray  # [levels, type]: likewise, with any root of that type
    functions: np.ndarray  # [type, k]: the signatures of the functions that fit
    n_functions: np.ndarray  # [type]
    endings: np.ndarray  # [levels, type, k]: the roots of the smallest subtrees; the terminals, if any fit
    n_endings: np.ndarray  # [levels, type]


@lru_cache(maxsize=8)
def type_choices(language: Language) -> TypeChoices:
    fits, arguments, symbols, _ = language.type_table
    arities = language.arities[symbols]
    has_slot = np.arange(arguments.shape[1]) < arities[:, None]
    nodes = np.empty((len(fits) + 1, len(symbols)))
    fewest = np.empty((len(fits) + 1, len(fits)))
    in_arguments = np.full(len(fits), np.inf)
    for levels in range(len(nodes)):
        nodes[levels] = 1 + in_arguments[arguments].sum(axis=1, where=has_slot)
        fewest[levels] = in_arguments = np.where(fits, nodes[levels], np.inf).min(axis=1, initial=np.inf)
    is_ending = fits & (nodes[:, None, :] == fewest[:, :, None])
    return TypeChoices(nodes, fewest, *_listed(fits & (arities > 0)), *_listed(is_ending))


def _listed(is_chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Along the last axis, the chosen indices before the others, and how many they are."""
    return np.argsort(~is_chosen, kind="stable"), is_chosen.sum(axis=-1)


def least_height(language: Language, max_height: int, max_size: int) -> int:
    """That of the lowest program within the limits. If there is none, the cause is named."""
    low_enough = np.flatnonzero(type_choices(language).fewest[: max_height + 1, 0] <= max_size)
    if len(low_enough):
        return int(low_enough[0])
    if np.isinf(type_choices(language).fewest[-1, 0]):
        check_completable(language)
    raise InputError(
        f"no program of type {language.types.root} keeps to max_height {max_height} and max_size {max_size}; raise them"
    )


def check_completable(language: Language) -> None:
    """Refuse a language with a place that no subtree can fill."""
    is_endless = np.isinf(type_choices(language).fewest[-1])
    if is_endless.any():
        root = f"the type {language.types.root} (needed by the root)" if is_endless[0] else ""
        if endless := _needs(language, is_endless) or root:
            raise InputError(
                f"no terminal can give {endless}, even through functions; add a terminal of that type"
            )


def warn_of_missing_terminals(language: Language) -> None:
    if lacking := _needs(language, np.isinf(type_choices(language).fewest[0])):
        warn(
            f"no terminal has {lacking}, so where a branch of that type must end, "
            "the smallest subtree of that type is used; add a terminal to avoid this"
        )


def _needs(language: Language, is_named: np.ndarray) -> str:
    """Those of the named types that some program's function takes, each with the functions that take it."""
    fits, arguments, symbols, _ = language.type_table
    needing: dict[int, list[str]] = {}
    reached = [0]
    for kind in reached:  # which grows meanwhile
        for signature in np.flatnonzero(fits[kind]):
            name, arity = language.symbols[symbols[signature]]
            for taken in arguments[signature, :arity].tolist():
                needing.setdefault(taken, []).append(name)
                if taken not in reached:
                    reached.append(taken)
    names = language.types.wanted(language.symbols)
    return " or ".join(
        f"the type {names[kind]} (needed by {', '.join(dict.fromkeys(functions))})"
        for kind, functions in needing.items()
        if is_named[kind]
    )


@kernel
def _grow(
    stream: np.ndarray,
    count: int,
    least_height: int,
    max_height: int,
    max_size: int,
    arities: np.ndarray,
    types: TypeTable,
    choices: TypeChoices,
    constant: int,
    low: float,
    high: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    nodes, fewest, functions, n_functions, endings, n_endings = choices
    symbols, constants = np.empty(count * max_size, np.int16), np.empty(count * max_size)
    offsets = np.zeros(count + 1, np.int64)
    open_levels, open_types = np.empty(max_size, np.int64), np.empty(max_size, np.int64)  # a stack of places
    end, last_row = 0, len(nodes) - 1
    for program in range(count):
        height = max(below(stream, max_height + 1), least_height)
        open_levels[0], open_types[0], top = height, 0, 1
        size = fewest[min(height, last_row), 0]  # if every open place were ended now
        while top:
            top -= 1
            levels, wanted = open_levels[top], open_types[top]
            row = min(levels, last_row)
            size -= fewest[row, wanted]
            signature = functions[wanted, below(stream, n_functions[wanted])]
            ends_early = program % 2 == 1 and end > offsets[program] and uniform(stream) < EARLY_LEAF
            if ends_early or not n_functions[wanted] or size + nodes[row, signature] > max_size:
                signature = endings[row, wanted, below(stream, n_endings[row, wanted])]
            size += nodes[row, signature]
            symbol = symbols[end] = types.symbols[signature]
            constants[end] = low + (high - low) * uniform(stream) if symbol == constant else 0.0
            end += 1
            for slot in range(arities[symbol] - 1, -1, -1):
                open_levels[top], open_types[top] = levels - 1, types.arguments[signature, slot]
                top += 1
        offsets[program + 1] = end
    return symbols[:end], offsets, constants[:end]
