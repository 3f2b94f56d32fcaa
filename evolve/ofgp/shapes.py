"""Unlabelled trees of a chosen size."""

import numpy as np

from evolve.kernel import kernel
from evolve.programs.language import Language
from evolve.programs.limits import Limits


def bubble_down(
    language: Language, rng: np.random.Generator, count: int, mean_size: float, limits: Limits
) -> np.ndarray:
    """The arities of `count` trees, each level by level. Sizes are uniform within a third of `mean_size`.

    A random key that is bubbled down a binary search tree is as likely to reach any empty slot as any other.
    So each new function takes a uniformly drawn empty slot, which works for every arity.
    """
    sizes = rng.uniform(2 * mean_size / 3, 4 * mean_size / 3, count).clip(max=limits.size)
    arities = language.arities[language.arities > 0]
    # This is found here, since numba is slow to compile `max`.
    room = int(sizes.max(initial=0)) + int(arities.max()) + 1
    return _shapes(sizes, arities, room, limits.height, limits.size, rng)


@kernel
def _shapes(
    sizes: np.ndarray,
    arities: np.ndarray,
    room: int,
    max_height: int,
    max_size: int,
    rng: np.random.Generator,
) -> np.ndarray:
    arity, depth = np.empty(room, np.int16), np.zeros(room, np.int64)
    first_child, empty = np.empty(room, np.int64), np.empty(room, np.int64)
    shapes, queue, end = np.empty(len(sizes) * room, np.int16), np.zeros(room, np.int64), 0
    for wanted in sizes:
        size, n_empty, empty[0], arity[0] = 1, 1, 0, 0
        while n_empty:
            children = arities[int(rng.random() * len(arities))]
            # Stopping at the nearest size, and not the next, keeps the mean from drifting upwards.
            if size + children > max_size or (size > 1 and size + children / 2 > wanted):
                break
            pick = int(rng.random() * n_empty)
            n_empty -= 1
            node, empty[pick] = empty[pick], empty[n_empty]
            arity[node], first_child[node] = children, size
            for child in range(size, size + children):
                arity[child], depth[child], empty[n_empty] = 0, depth[node] + 1, child
                n_empty += depth[child] < max_height
            size += children
        queued = 1
        for place in range(size):
            node = queue[place]
            shapes[end + place] = arity[node]
            for slot in range(arity[node]):
                queue[queued] = first_child[node] + slot
                queued += 1
        end += size
    return shapes[:end]
