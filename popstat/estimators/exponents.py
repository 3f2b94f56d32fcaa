"""Finding a term's variables by fitting their exponents, which takes one fit in place of a search."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce

import numpy as np

from evolve.problems.projection import logarithms
from evolve.programs.assembly import call, number
from evolve.programs.powers import Factor, Tree, product
from popstat.estimators.edits import PRODUCTS, Neighbourhood
from popstat.estimators.monomials import collected
from popstat.estimators.trees import NEARLY_ONE, is_fitted, variable

TERMS = (1, 2, 9)  # whose exponents are fitted at once
MOST_EXPONENTS, HIGHEST = 24, 4
NEAR_A_HALF = 0.12


def with_best_exponents(near: Neighbourhood) -> Iterator[Tree]:
    """Formulas in which some terms are multiplied by the products of whole or half powers that suit them best."""
    rows = near.fitter.rows
    positive = np.flatnonzero((rows.columns > 0).all(axis=1)).tolist()
    if not positive:
        return
    variables = list(map(variable, positive))
    logs = reduce(partial(call, "+"), (call("*", number(1e-3), call("log", each)) for each in variables))
    free = call("*", number(NEARLY_ONE), call("exp", logs))
    constants = np.array([place for place, node in enumerate(free) if is_fitted(node)])

    inside = (*PRODUCTS, "pow", "if")
    terms = [
        node
        for node, (label, _) in enumerate(near.tree)
        if near.above[node] not in inside and label not in "+-"
    ]
    counts = sorted({min(count, len(terms), max(MOST_EXPONENTS // len(variables), 1)) for count in TERMS})
    choices = [np.sort(near.random.sample(terms, count)) for count in counts if count]
    fitted = near.fitter.fitted(
        [_with_factors(near.tree, nodes, 0, [free] * len(nodes)) for nodes in choices]
    )

    for index in np.flatnonzero(np.isfinite(fitted.errors)).tolist():
        starts = choices[index] + (1 + len(free)) * np.arange(len(choices[index]))
        values = fitted.constants[fitted.offsets[index] + 1 + starts[:, None] + constants]
        for rounded in _roundings(values[:, 1:]):
            scales = values[:, 0] * np.exp(
                (values[:, 1:] - rounded) @ logarithms(rows.columns[positive]).mean(axis=1)
            )
            factors = [
                product(scale, map(Factor, variables, own))
                for scale, own in zip(scales, rounded.tolist(), strict=True)
            ]
            yield collected(
                _with_factors(list(fitted.nodes(index)), starts, 1 + len(free), factors), rows.unsigned
            )


def _with_factors(tree: Tree, places: np.ndarray, replaced: int, factors: Sequence[Tree]) -> Tree:
    """At each place a factor takes the place of so many nodes, and multiplies the subtree that follows."""
    tree = list(tree)
    for place, factor in reversed(list(zip(places.tolist(), factors, strict=True))):
        tree[place : place + replaced] = [("*", 2), *factor]
    return tree


def _roundings(exponents: np.ndarray) -> Iterator[np.ndarray]:
    whole, halves = (np.clip(np.round(exponents / step) * step, -HIGHEST, HIGHEST) for step in (1, 0.5))
    if whole.any():
        yield whole
    if (halves % 1).any() and abs(halves - exponents).max() < NEAR_A_HALF:
        yield halves
