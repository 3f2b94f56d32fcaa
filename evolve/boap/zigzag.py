"""Curried programs as binary trees, and the zigzag trees that can stand for any of them."""

import re
from dataclasses import dataclass
from typing import TypeAlias

from evolve.errors import InputError

CurriedTree: TypeAlias = "str | tuple[CurriedTree, CurriedTree]"  # a leaf, or one tree applied to another

_TOKEN = re.compile(r"\d+\.?\d*|[a-z][a-z\d_]*|\S")


def parse_tree(text: str) -> CurriedTree:
    """Read the thesis's notation, such as `x(*(+x)S)Wx`, where application associates to the left."""
    unclosed: list[CurriedTree] = [""]
    for token in _TOKEN.findall(text):
        if token == "(":
            unclosed.append("")
            continue
        tree = unclosed.pop() if token == ")" else token
        if not tree or not unclosed:
            raise InputError("a ')' closes nothing")
        unclosed[-1] = (unclosed[-1], tree) if unclosed[-1] else tree
    if len(unclosed) > 1 or not unclosed[0]:
        raise InputError("a '(' is never closed" if len(unclosed) > 1 else "the expression is empty")
    return unclosed[0]


@dataclass(frozen=True)
class Zigzag:
    """A tree in which every application has a leaf on one side. It is written `x L* Rx`.

    The first leaf is the deepest. Each later one joins the tree so far on its left (L) or its right (R).
    """

    leaves: tuple[str, ...]
    flags: str  # an L or an R for each leaf after the first

    @classmethod
    def parse(cls, text: str) -> "Zigzag":
        first, *rest = text.split() or [""]
        if not first or not all(re.fullmatch("[LR].+", word) for word in rest):
            raise InputError(f"{text!r} is not a leaf followed by flagged leaves, as in 'x L* Rx'")
        return cls((first, *(word[1:] for word in rest)), "".join(word[0] for word in rest))

    @classmethod
    def of(cls, tree: CurriedTree) -> "Zigzag":
        """Appendix A's conversion, which less than doubles the leaves: x (y z) becomes B x y z."""
        words = []
        while not isinstance(tree, str):
            left, right = tree
            if isinstance(right, str):
                words.append(f"R{right}")
                tree = left
            elif isinstance(left, str):
                words.append(f"L{left}")
                tree = right
            else:
                tree = (("B", left), right[0]), right[1]
        return cls.parse(" ".join([tree, *reversed(words)]))

    @property
    def tree(self) -> CurriedTree:
        tree: CurriedTree = self.leaves[0]
        for flag, leaf in zip(self.flags, self.leaves[1:], strict=True):
            tree = (leaf, tree) if flag == "L" else (tree, leaf)
        return tree

    def __str__(self) -> str:
        return " ".join(flag + leaf for flag, leaf in zip(["", *self.flags], self.leaves, strict=True))
