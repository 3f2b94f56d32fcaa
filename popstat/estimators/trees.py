"""Single programs as lists of nodes: their variables, their constants and their parts."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from math import pi

import numpy as np

from evolve import Population
from evolve.programs.assembly import number
from evolve.programs.powers import Tree
from evolve.programs.printing import Nodes

SIMPLE = np.array([0.0, *(sign * value for value in (0.5, 1, 2, 3, 4, pi, 2 * pi) for sign in (1, -1))])
_SIMPLE = set(SIMPLE.tolist())
NEARLY_ZERO, NEARLY_ONE = 1e-300, 1 + 1e-9  # not simple, so a fit moves them
ZERO, ONE, TWO = map(number, range(3))


def trees_of(programs: Population, indices: Iterable[int] | None = None) -> list[Tree]:
    """All the programs, or those at these places."""
    return [list(programs.nodes(index)) for index in (range(len(programs)) if indices is None else indices)]


def variable(index: int) -> Tree:
    return [(f"x{index}", 0)]


def variables_in(tree: Tree) -> set[int]:
    return {int(label[1:]) for label, arity in tree if not arity and label[0] == "x"}


def substituted(nodes: Nodes, leaves: Mapping[str, Tree]) -> Tree:
    """With a program in place of each of these terminals."""
    return [new for node in nodes for new in leaves.get(node[0], [node])]


def value_of(tree: Tree) -> float | None:
    """The value of a lone constant. Variables have names that start with a letter."""
    label, arity = tree[0]
    return None if arity or (label[0].isalpha() and label not in ("inf", "nan")) else float(label)


def is_fitted(node: tuple[str, int]) -> bool:
    """Whether a node is a constant, and none of the simple ones."""
    value = value_of([node])
    return value is not None and value not in _SIMPLE


def are_simple(values: np.ndarray) -> np.ndarray:
    return (values[:, None] == SIMPLE).any(axis=1)


def arguments(tree: Tree) -> list[Tree]:
    parts: list[Tree] = []
    owed = 0
    for node in tree[1:]:
        if not owed:
            parts.append([])
            owed = 1
        parts[-1].append(node)
        owed += node[1] - 1
    return parts


def subtrees(tree: Tree) -> Iterator[Tree]:
    yield tree
    for argument in arguments(tree):
        yield from subtrees(argument)


def split(tree: Tree, operators: Collection[str]) -> list[Tree]:
    """The parts that `operators` join at the top of a tree, without the constants."""
    if tree[0][0] in operators:
        return [part for argument in arguments(tree) for part in split(argument, operators)]
    if tree[0][0] in ("*", "%", "pow"):
        left, right = arguments(tree)
        if tree[0][0] == "*" and value_of(left) is not None:
            return split(right, operators)
        if value_of(right) is not None and (tree[0][0] != "pow" or "sqrt" in operators):
            return split(left, operators)
    return [] if value_of(tree) is not None else [tree]
