"""Small programs, drawn at random, that an edit can put in a formula."""

from collections.abc import Collection, Sequence
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np

from evolve.programs.assembly import call, number
from evolve.programs.interpreter import FUNCTIONS
from evolve.programs.powers import Factor, Tree, product
from popstat.estimators.lengths import lengths
from popstat.estimators.rows import InputRows
from popstat.estimators.trees import ONE, ZERO, variable

GROUPS, PLAIN, SHIFTED, SHIFTED_TWICE = (
    40,
    200,
    300,
    50,
)  # the draws of each kind; groups are for each variable
FACTORS = (1, 1, 2, 2, 2, 3, 3, 4)  # in a group
EXPONENTS = (1, 1, 1, -1, -1, 2, -2)
SPANS = {"sin": (2, 60), "cos": (2, 60), "exp": (0.5, 20)}  # the least and greatest range of an argument
USUAL_SPAN = (1, 40)
SAMPLED_VALUES = 64


class Pieces(NamedTuple):
    """Small programs, with their outputs on a search's rows."""

    trees: list[Tree]
    outputs: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, trees: list[Tree], rows: InputRows) -> "Pieces":
        """Without those whose squares would overflow."""
        programs = rows.programs(trees)
        outputs = rows.run(programs)
        usable = np.flatnonzero(abs(outputs).max(axis=1) < 1e100)
        return cls([trees[index] for index in usable], outputs[usable], lengths(programs)[usable])

    def joined(self, other: "Pieces") -> "Pieces":
        outputs = np.vstack([self.outputs, other.outputs])
        return Pieces(self.trees + other.trees, outputs, np.append(self.lengths, other.lengths))


class PieceDrawer:
    """Draws pieces whose constants suit the values on these rows. Python's generator is quick for single draws."""

    def __init__(self, rows: InputRows, functions: Collection[str], random: Random) -> None:
        self.rows, self.random = rows, random
        self.functions = {"-", "square", *functions} - rows.definitions.keys()  # `spelt` can write those two
        self.variables = list(map(variable, range(len(rows.columns))))
        unary = [name for name, arity in FUNCTIONS.items() if arity == 1 and name in self.functions]
        self.unary = unary or [
            "square"
        ]  # the user's own square may leave none. A search then drops these draws
        others = ("%", "%", "pow", "max", "min", "if")
        self._shifting = [*self.unary, *(name for name in others if name in self.functions)]

    def pieces(self) -> list[Tree]:
        """Groups of variables, plain functions of those, and functions with constants inside."""
        choice, variables = self.random.choice, self.variables
        pairs = [call(name, *pair) for pair in combinations(variables, 2) for name in "*-"]
        groups = _distinct([*variables, *pairs, *(self.group() for _ in range(GROUPS * len(variables)))])
        small = [group for group in groups if len(group) <= 3]
        plain = [call(name, each) for name in self.unary for each in variables]
        plain += [call("square", group) for group in groups if group[0][0] in "+-"]
        plain += [call(choice(self.unary), choice(choice([small, groups]))) for _ in range(PLAIN)]
        shifted = self._each_shifted([choice(choice([variables, small])) for _ in range(SHIFTED)])
        return _distinct([ONE, *groups, *plain, *shifted, *self._each_shifted(shifted[:SHIFTED_TWICE])])

    def group(self) -> Tree:
        """A product of powers of a few variables, or the sum or the difference of two."""
        random = self.random
        chosen = random.sample(self.variables, min(random.choice(FACTORS), len(self.variables)))
        if len(chosen) == 2 and random.random() < 0.4:
            return call(random.choice("+--"), *chosen)
        exponents = EXPONENTS if len(chosen) > 1 else (-2, -1, 2, 3, 4)
        return product(1, [Factor(each, random.choice(exponents)) for each in chosen])

    def shifted(self, tree: Tree, values: Sequence[float]) -> Tree:
        """A random function of a tree, which is shifted and scaled so that the function bends among its `values`."""
        random, low, high = self.random, min(values), max(values)
        if not 0 < high - low < np.inf:
            return tree
        name, middle = random.choice(self._shifting), random.choice(values)
        match name:
            case "max" | "min":
                return call(name, tree, number((middle + random.choice(values)) / 2))
            case "if":
                return call(name, call("-", tree, number(middle)), ONE, ZERO)
            case "square" | "abs":
                return call(name, call("-", tree, number(middle)))
            case "%" | "pow" | "sqrt" | "log":  # their pole or their zero lies a little outside the values
                distance = (high - low) * 10 ** random.uniform(-2, 0.5)
                away = call(
                    "-", tree, number(random.choice([low - distance, low - distance, high + distance]))
                )
                if name == "pow":
                    return call(name, random.choice([tree, away]), number(random.uniform(-3, 4)))
                return call(name, ONE, away) if name == "%" else call(name, away)
        least, most = SPANS.get(name, USUAL_SPAN)
        scale = least * (most / least) ** random.random() / (high - low)
        if name == "exp":
            return call(name, call("*", number(random.choice([-scale, -scale, scale])), tree))
        return call(name, call("+", call("*", number(scale), tree), number(-scale * middle)))

    def _each_shifted(self, trees: list[Tree]) -> list[Tree]:
        distinct = _distinct(trees)
        outputs = self.rows.outputs(*distinct)[:, :SAMPLED_VALUES].tolist()
        values = dict(zip(map(tuple, distinct), outputs, strict=True))
        return [self.shifted(tree, values[tuple(tree)]) for tree in trees]


def _distinct(trees: list[Tree]) -> list[Tree]:
    return list({tuple(tree): tree for tree in trees}.values())
