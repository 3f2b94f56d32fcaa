"""Conditions. A threshold has no slope to follow, so it is found by trying every gap between the rows."""

from functools import partial, reduce
from itertools import combinations, combinations_with_replacement

import numpy as np

from evolve import Population
from evolve.programs.assembly import call, number
from evolve.programs.powers import Tree
from popstat.estimators.simplifying import tidied, with_outer_weights
from popstat.estimators.trees import NEARLY_ONE, ONE, arguments, trees_of, value_of, variable
from popstat.estimators.variable_projection import VariableProjection

MOST_PAIRED = 5  # variables. With more, a condition tests only one, or what it tests already
SATURATED, STEEP = 3, 0.85  # a tanh is a step if its argument is past the first on this share of the rows
FIRST_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)  # quantiles
SETTLED_STARTS = 6
DEGREES = {1: 5, 2: 3, 3: 2, 4: 2, 5: 2}  # of the polynomial on each side, by the number of variables
NODE = 4  # rows' worth of squared error that each node of a tested quantity must save


def hoisted(tree: Tree) -> Tree:
    """With its first condition moved to the root, so that each side is a whole formula."""
    if ("if", 3) not in tree:
        return tree
    place = tree.index(("if", 3))
    condition, *sides = _arguments_at(tree, place)
    return call("if", condition, *(tidied(_replaced(tree, place, side)) for side in sides))


def likeliest_condition(fitter: VariableProjection) -> tuple[Tree, float]:
    """The condition that best parts the rows between two low polynomials, and their squared error."""
    variables = list(map(variable, range(len(fitter.rows.columns))))
    degrees = range(1, DEGREES.get(len(variables), 1) + 1)
    factors = (each for degree in degrees for each in combinations_with_replacement(variables, degree))
    terms = [reduce(partial(call, "*"), each) for each in factors]
    side = with_outer_weights(reduce(partial(call, "+"), terms))
    quantities = _plain_quantities(variables)
    thresholds = np.quantile(fitter.rows.outputs(*quantities), FIRST_THRESHOLDS, axis=1).T
    starts = fitter.fitted(
        [
            call("if", call("-", quantity, number(threshold)), side, side)
            for quantity, own in zip(quantities, thresholds, strict=True)
            for threshold in own
        ]
    )
    found = settled(trees_of(starts, np.argsort(starts.errors)[:SETTLED_STARTS]), fitter, 3)
    best = int(found.errors.argmin())
    return arguments(list(found.nodes(best)))[0], found.errors[best]


def settled(trees: list[Tree], fitter: VariableProjection, rounds: int = 2) -> Population:
    """The formulas fitted. Any conditions and the other constants are chosen in turn, since each moves the other."""
    for _ in range(rounds if any(("if", 3) in tree for tree in trees) else 1):
        fitted = fitter.fitted([with_best_conditions(tree, fitter) for tree in trees])
        trees = trees_of(fitted)
    return fitted


def with_steps(tree: Tree, fitter: VariableProjection) -> Tree:
    """A condition in place of the first tanh that is 1 or -1 on nearly all rows. A fit finds a jump as such a tanh."""
    for place in (place for place, node in enumerate(tree) if node == ("tanh", 1)):
        (inner,) = _arguments_at(tree, place)
        values = fitter.rows.outputs(inner)[0]
        if np.mean(abs(values) > SATURATED) > STEEP and values.min() < 0 < values.max():
            return hoisted(_replaced(tree, place, call("if", inner, ONE, number(-1))))
    return tree


def with_best_conditions(tree: Tree, fitter: VariableProjection) -> Tree:
    """Each condition becomes the one that best shares the rows between its two sides."""
    for place in reversed(range(len(tree))):
        if tree[place] == ("if", 3):
            tree = _replaced(tree, place, _best_switch(tree, place, fitter))
    return tree


def _best_switch(tree: Tree, place: int, fitter: VariableProjection) -> Tree:
    condition, *sides = _arguments_at(tree, place)
    outputs = fitter.rows.outputs(*(_replaced(tree, place, side) for side in sides))
    squares = np.fmin(np.square((outputs - fitter.targets) * fitter.weights), 1e300)
    regrets = squares - squares.min(axis=0)  # [side, row]
    quantities = sorted([*_usual_quantities(fitter, regrets), _without_threshold(condition)], key=len)
    values = fitter.rows.outputs(*quantities)
    order = np.argsort(values, axis=1)
    values, regrets = np.take_along_axis(values, order, axis=1), regrets[:, order]
    above, below = regrets[..., :0:-1].cumsum(axis=2)[..., ::-1], regrets[::-1, :, :-1].cumsum(axis=2)
    errors = above + below + squares.min(axis=0).sum()  # [the side that is above, quantity, gap]
    errors *= 1 + NODE * np.array(list(map(len, quantities)))[:, None] / len(fitter.targets)
    errors[:, ~(values[:, 1:] > values[:, :-1])] = np.inf
    if not np.isfinite(errors.min()):
        return call("if", condition, *sides)
    first, best, gap = np.unravel_index(errors.argmin(), errors.shape)
    threshold = number(_roundest(*values[best, gap : gap + 2]))
    return call("if", call("-", quantities[best], threshold), sides[first], sides[1 - first])


def _plain_quantities(variables: list[Tree]) -> list[Tree]:
    pairs = combinations(variables, 2) if len(variables) <= MOST_PAIRED else []
    return [*variables, *(call(name, *pair) for pair in pairs for name in "-+*%")]


def _usual_quantities(fitter: VariableProjection, regrets: np.ndarray) -> list[Tree]:
    """The plain ones, and the weighted sum of two variables that best parts the two sides' rows."""
    columns = fitter.rows.columns
    variables = list(map(variable, range(len(columns))))
    if not 1 < len(variables) <= MOST_PAIRED:
        return variables
    pairs = list(combinations(range(len(variables)), 2))
    terms = [
        call("*", number(1e-3 * NEARLY_ONE / abs(column).max()), each)
        for column, each in zip(columns, variables, strict=True)
    ]
    sums = [call("+", terms[a], terms[b]) for a, b in pairs]
    parting = VariableProjection(fitter.rows, np.sign(regrets[1] - regrets[0]), np.sign(regrets.max(axis=0)))
    lines = parting.fitted([call("tanh", call("+", each, number(1e-3))) for each in sums])
    best = int(lines.errors.argmin())
    first, second, _ = (value for node in lines.nodes(best) if (value := value_of([node])) is not None)
    a, b = pairs[best]
    return [
        *_plain_quantities(variables),
        call("+", variables[a], call("*", number(second / (first or 1)), variables[b])),
    ]


def _without_threshold(condition: Tree) -> Tree:
    """What a condition tests, without a constant term or a factor."""
    parts = arguments(condition)
    if condition[0][0] in ("+", "-") and value_of(parts[1]) is not None:
        return _without_threshold(parts[0])
    return parts[1] if condition[0][0] == "*" and value_of(parts[0]) is not None else condition


def _arguments_at(tree: Tree, place: int) -> list[Tree]:
    return arguments(tree[place:])[: tree[place][1]]


def _replaced(tree: Tree, place: int, subtree: Tree) -> Tree:
    return [*tree[:place], *subtree, *tree[place + 1 + sum(map(len, _arguments_at(tree, place))) :]]


def _roundest(low: float, high: float) -> float:
    """The number of the fewest digits between two others."""
    middle = low / 2 + high / 2
    rounded = [0.0, *(float(f"{middle:.{digits}e}") for digits in range(16))]
    return next((each for each in rounded if low < each < high), low)
