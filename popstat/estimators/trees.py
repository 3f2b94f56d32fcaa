"""Single programs as lists of nodes: tidied, taken apart, and given constants to fit."""

from collections.abc import Collection, Iterator
from math import log, pi

import numpy as np

from evolve.programs.assembly import call, number
from evolve.programs.interpreter import FUNCTIONS, apply
from evolve.programs.powers import Tree
from evolve.programs.printing import fold

SIMPLE = np.array([0.0, *(sign * value for value in (0.5, 1, 2, 3, 4, pi, 2 * pi) for sign in (1, -1))])
_SIMPLE = set(SIMPLE.tolist())
_SCALE_MATTERS = ("sin", "cos", "tan", "exp", "tanh", "negexp")


def variable(index: int) -> Tree:
    return [(f"x{index}", 0)]


def variables_in(tree: Tree) -> set[int]:
    return {int(label[1:]) for label, arity in tree if not arity and label[0] == "x"}


def value_of(tree: Tree) -> float | None:
    """The value of a lone constant. Variables have names that start with a letter."""
    label, arity = tree[0]
    return None if arity or (label[0].isalpha() and label not in ("inf", "nan")) else float(label)


def is_fitted(node: tuple[str, int]) -> bool:
    """Whether a node is a constant, and none of the simple ones."""
    value = value_of([node])
    return value is not None and value not in _SIMPLE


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


def loosened(tree: Tree) -> Tree:
    """With a factor of 1 wherever a fit could use one: in sums, and under functions such as sin."""

    def scaled(part: Tree) -> Tree:
        return part if _has_scale(part) else call("*", number(1), part)

    def combine(label: str, parts: list[Tree]) -> Tree:
        if label in _SCALE_MATTERS or (label in ("+", "-") and not _has_scale(parts[0])):
            parts[-1] = scaled(parts[-1])
        return call(label, *parts)

    return fold(tree, combine) or []


def _has_scale(tree: Tree) -> bool:
    return value_of(tree) is not None or (tree[0][0] in ("*", "%") and any(map(_has_scale, arguments(tree))))


def tidied(tree: Tree) -> Tree:
    """With constant parts worked out, and without factors of 1 or terms of 0."""
    return fold(tree, _tidy_call) or []


def _tidy_call(label: str, parts: list[Tree]) -> Tree:
    values = list(map(value_of, parts))
    if parts and None not in values and label in FUNCTIONS:
        return number(apply(label, [np.array([value]) for value in values])[0])
    match label, *values:
        case ("*", 0, _) | ("*", _, 0) | ("%", 0, _):
            return number(0)
        case "pow", _, 0:
            return number(1)
        case ("*", 1, _) | ("+", 0, _):
            return parts[1]
        case ("*" | "%" | "pow", _, 1) | ("+" | "-", _, 0):
            return parts[0]
        case "*", None, float():
            return _tidy_call("*", parts[::-1])
        case "%", None, float(divisor) if divisor:
            return _tidy_call("*", [number(1 / divisor), parts[0]])
        case "pow", None, float() if parts[0][0][0] == "exp":
            return call("exp", _tidy_call("*", [parts[1], parts[0][1:]]))
        case "pow", None, float(power) if parts[0][0][0] == "pow" and (base := value_of(parts[0][1:])):
            return call("exp", _tidy_call("*", [number(power * log(abs(base))), parts[0][2:]]))
        case ("*" | "%" | "square", *_) if any(map(_is_scaled, parts)):  # one factor, at the front
            scales, rests = map(list, zip(*map(_scale_and_rest, parts), strict=True))
            return _tidy_call("*", [_tidy_call(label, scales), _tidy_call(label, rests)])
        case "*", -1, None if parts[1][0][0] == "-":
            return call("-", *arguments(parts[1])[::-1])
        case "*", None, None if parts[0][:2] == [("%", 2), *number(1)]:
            return call("%", parts[1], parts[0][2:])
        case "*", None, None if parts[1][:2] == [("%", 2), *number(1)]:
            return call("%", parts[0], parts[1][2:])
        case "*", float(), None if parts[1][0][0] == "%" and value_of(parts[1][1:]) is not None:
            return call("%", _tidy_call("*", [parts[0], parts[1][1:2]]), parts[1][2:])
        case "+" | "-", _, None if _is_scaled(parts[1]) and (scale := float(parts[1][1][0])) < 0:
            return call(
                "-" if label == "+" else "+", parts[0], _tidy_call("*", [number(-scale), parts[1][2:]])
            )
    return call(label, *parts)


def _scale_and_rest(tree: Tree) -> tuple[Tree, Tree]:
    if _is_scaled(tree):
        return tree[1:2], tree[2:]
    return (number(1), tree) if value_of(tree) is None else (tree, number(1))


def _is_scaled(tree: Tree) -> bool:
    return tree[0][0] == "*" and value_of(tree[1:]) is not None


def spelt(tree: Tree, functions: Collection[str]) -> Tree | None:
    """The same program with only these functions, or None if we know no way to write it so."""

    def combine(label: str, parts: list[Tree]) -> Tree:
        match label if label not in functions else None, parts:
            case "square", [a]:
                return call("*", a, a)
            case "abs", [a]:
                return call("sqrt", combine("square", [a]))
            case "-", [a, b]:
                return call("+", a, call("*", number(-1), b))
            case "pow", [a, b]:
                return call("exp", call("*", b, call("log", a)))
        return call(label, *parts)

    written = fold(tree, combine) or []
    return written if all(label in functions for label, arity in written if arity) else None
