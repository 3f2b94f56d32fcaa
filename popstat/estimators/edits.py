"""A fitted formula as its edits see it, and the edits that need no look at the residuals."""

from functools import partial
from math import ceil, floor

import numpy as np

from evolve.programs.assembly import call, number
from evolve.programs.index import ends_from_arities
from evolve.programs.powers import Factor, Tree, product
from popstat.estimators.algebra import multiplied_out
from popstat.estimators.monomials import collected
from popstat.estimators.pieces import SAMPLED_VALUES, PieceDrawer, Pieces
from popstat.estimators.simplifying import tidied
from popstat.estimators.switches import hoisted
from popstat.estimators.trees import NEARLY_ONE, ONE, SIMPLE, TWO, ZERO, arguments, is_fitted, value_of
from popstat.estimators.variable_projection import VariableProjection

LARGEST_REUSED = 12  # nodes, of a subtree that serves as a piece
PRODUCTS = ("*", "%", "square", "sqrt")  # a factor of their argument is a factor of theirs


class Neighbourhood:
    """One formula, whose constants are fitted. Lists and arrays have an entry for each node.

    Attributes:
        values: The node's value on each row.
        slopes: How the weighted output moves with that value.
        above: The function that the node is an argument of.
        varying: The nodes that are no constants.
        free: The fitted constants.
        residuals: The formula's own, weighted.
    """

    def __init__(self, tree: Tree, fitter: VariableProjection, drawer: PieceDrawer) -> None:
        self.tree, self.fitter, self.drawer, self.random = tree, fitter, drawer, drawer.random
        self.values, self.slopes = fitter.values_and_slopes(tree)
        self.residuals = (fitter.targets - self.values[0]) * fitter.weights
        self.ends = ends_from_arities(np.array([arity for _, arity in tree], np.int16)).tolist()
        self.above = [""] * len(tree)
        for node, (label, arity) in enumerate(tree):
            child = node + 1
            for _ in range(arity):
                self.above[child], child = label, self.ends[child]
        self.varying = [node for node in range(len(tree)) if value_of([tree[node]]) is None]
        self.free = [node for node in range(len(tree)) if is_fitted(tree[node])]

    def at(self, node: int) -> Tree:
        return self.tree[node : self.ends[node]]

    def replaced(self, node: int, subtree: Tree) -> Tree:
        return [*self.tree[:node], *subtree, *self.tree[self.ends[node] :]]

    def subtrees(self) -> Pieces:
        """The small ones. Laws often use the same piece twice."""
        nodes = [node for node in self.varying if 1 < self.ends[node] - node <= LARGEST_REUSED]
        trees = list(map(self.at, nodes))
        return Pieces(trees, self.values[nodes], np.array([1.2 * len(tree) for tree in trees]))

    def cuts(self) -> list[Tree]:
        """Each formula that is simpler by one step."""
        found = []
        for node in self.free:
            nearest = SIMPLE[1:][abs(SIMPLE[1:] - self.values[node, 0]).argmin()]
            found += [self.replaced(node, number(nearest))] if self.above[node] != "pow" else []
        for node in self.varying:
            found += [self.replaced(node, simpler) for simpler in _simpler(self.at(node))]
        return found

    def rewrites(self) -> list[Tree]:
        """Other ways to write the formula, once their constants are fitted again."""
        changed = [self.replaced(node, way) for node in self.varying for way in _other_ways(self.at(node))]
        changed += [self.tree, hoisted(self.tree)]
        collect = partial(collected, unsigned=self.fitter.rows.unsigned)
        return [*map(collect, changed), *map(multiplied_out, changed)]

    def random_edit(self) -> Tree:
        """A change too large for slopes to foresee, such as another function."""
        random, drawer = self.random, self.drawer
        node = random.choice(self.varying or [0])
        old, draw = self.at(node), random.random()
        if draw < 0.25:
            new = drawer.shifted(old, self.values[node, :SAMPLED_VALUES].tolist())
        elif draw < 0.35:
            new = call("pow", old, number(NEARLY_ONE))
        elif draw < 0.5:
            new = call(random.choice(drawer.unary), old[1:] if old[0][1] == 1 else old)
        elif draw < 0.52:
            new = multiplied_out(old)
        elif draw < 0.6:
            new = drawer.group()
        elif draw < 0.65:
            new = call("%", ONE, old)
        elif draw < 0.7 and ("if", 3) in self.tree:
            return hoisted(self.tree)
        else:
            new = call(random.choice("*%"), old, random.choice(drawer.variables))
        return self.replaced(node, new)


def _simpler(tree: Tree) -> list[Tree]:
    """What may take the place of one call: an argument, or a plainer function."""
    parts = arguments(tree)
    match tree[0][0]:
        case "if":
            return [*parts[1:], call("min", *parts[1:]), call("max", *parts[1:])]
        case "%":
            return [*parts, call("%", ONE, parts[1])]
        case "pow" if (exponent := value_of(parts[1])) is not None and abs(exponent) < 9:
            nearest = sorted({floor(exponent), ceil(exponent), round(2 * exponent) / 2})
            return [product(1, [Factor(parts[0], rounded)]) for rounded in nearest]
    return parts


def _other_ways(tree: Tree) -> list[Tree]:
    """Other ways to write one call. Some are right only if a constant is what it seems, which a fit will show."""
    label, parts = tree[0][0], arguments(tree)
    match label:
        case "*" | "%" | "+" | "-":
            return [multiplied_out(tree)]
        case "min" | "max":
            return [call(label, call("-", *parts), ZERO)]
        case "abs":
            return [call("-", call("*", TWO, call("max", *parts, ZERO)), *parts)]
        case "tanh":
            return [
                call("*", number(sign), _twice_logistic_less_one(call("*", number(2 * sign), *parts)))
                for sign in (1, -1)
            ]
        case "exp" if tree[1][0] in "+-":
            return [
                call("*" if tree[1][0] == "+" else "%", *(call("exp", term) for term in arguments(*parts)))
            ]
        case "sin" | "cos" if tree[1][0] in "+-":  # a phase may be whole quarter turns
            angle = arguments(*parts)[0]
            return [call("*", number(sign), call(name, angle)) for name in ("sin", "cos") for sign in (1, -1)]
    return []


def _twice_logistic_less_one(tree: Tree) -> Tree:
    return call("-", call("%", TWO, call("+", ONE, call("exp", tidied(call("*", number(-1), tree))))), ONE)
