"""Edits that the residuals suggest.

Adding c p to a node moves the output by about c p times that node's slope. So one linear fit says what the edit
would gain, with all the other constants free to make up for it. Thousands of edits are ranked by a few matrix
products, and only the best are then fitted.
"""

from collections.abc import Iterator

import numpy as np

from evolve.problems.projection import Projection
from evolve.programs.assembly import call, number
from evolve.programs.powers import Tree
from popstat.estimators.edits import PRODUCTS, Neighbourhood
from popstat.estimators.pieces import Pieces
from popstat.estimators.switches import hoisted
from popstat.estimators.trees import ONE

MOST_SITES = 12  # in one step
LENGTH_CLASSES = (2.5, 5.5, 9, np.inf)  # nats. Long pieces fit better by chance, so short ones compete apart
BEST_OF_A_CLASS = 2
LEFT_OUT = 0.25  # of the pieces, in each step, so that a second step from one formula differs from the first
FIRST_STEP = 0.3  # of the coefficient that the linear fit gives, which may overshoot


def insertions(near: Neighbourhood, pieces: Pieces) -> Iterator[Tree]:
    """Formulas in which some subtree u has become about u + c p u**k, for a piece p."""
    sites = _sites(near)
    nodes, powers = np.array(sites).T
    tangent = Projection(near.slopes[near.free], near.residuals, np.ones(len(near.residuals)))
    errors, coefficients = tangent.product_fits(
        near.slopes[nodes] * near.values[nodes] ** powers[:, None], pieces.outputs
    )
    for site, place in _best(errors, pieces, near):
        (node, power), piece = sites[site], pieces.trees[place]
        ways = _inserted(near.at(node), power, FIRST_STEP * coefficients[site, place], piece)
        yield from (near.replaced(node, way) for way in ways)
        if piece[0][0] == "if":
            yield hoisted(near.replaced(node, ways[0]))


def replacements(near: Neighbourhood, pieces: Pieces) -> Iterator[Tree]:
    """Formulas in which a random subtree has given way to a piece. That is how an imitation is undone."""
    node = near.random.choice(near.varying[1:] or [0])
    slope, value = near.slopes[node], near.values[node]
    outside = [other for other in near.free if not node <= other < near.ends[node]]
    # Without the factors, which might shrink the new piece's slope to nothing.
    others = [other for other in outside if near.above[other] not in ("*", "%")]
    without = Projection(near.slopes[[node, *others]], near.residuals + slope * value, np.ones(len(slope)))
    places = [place for _, place in _best(without.product_fits(slope[None], pieces.outputs)[0], pieces, near)]
    lines = Projection(np.ones((1, len(slope))), value, slope).coefficients(pieces.outputs[places])
    for place, (offset, factor) in zip(places, lines, strict=True):
        piece = pieces.trees[place]
        yield near.replaced(node, call("+", _times(factor, piece), number(offset)))
        yield near.replaced(node, _times(value.mean() / pieces.outputs[place].mean(), piece))


def _sites(near: Neighbourhood) -> list[tuple[int, int]]:
    """Nodes, each with a power k. Those that would only repeat the edit of the node above are left out."""
    weights = {node for node in range(len(near.tree)) if near.above[node] in ("*", "%")} - set(near.varying)
    sites = [
        (node, 0) for node, above in enumerate(near.above) if above not in ("+", "-") and node not in weights
    ]
    factors = [node for node in near.varying if near.above[node] not in PRODUCTS]
    sites += [(node, 1) for node in factors]
    sites += [(near.random.choice(factors), power) for power in (-1, 2) if factors]
    return near.random.sample(sites, min(len(sites), MOST_SITES))


def _best(errors: np.ndarray, pieces: Pieces, near: Neighbourhood) -> list[tuple[int, int]]:
    """The rows and columns of a few low errors. Each class gives those of different rows, if there are several."""
    near.fitter.rows.meter.programs += len(pieces.trees)  # as if each piece had been run again
    scores = np.log(errors) + 0.002 * pieces.lengths
    scores[np.isnan(scores)] = np.inf
    scores[:, np.frombuffer(near.random.randbytes(len(pieces.trees)), np.uint8) < 256 * LEFT_OUT] = np.inf
    found = []
    for longest in LENGTH_CLASSES:
        own = np.where(pieces.lengths <= longest, scores, np.inf)
        for _ in range(BEST_OF_A_CLASS):
            row, column = divmod(int(own.argmin()), own.shape[1])
            if own[row, column] < np.inf:
                found.append((row, column))
            scores[row, column] = own[row, column if len(own) == 1 else slice(None)] = np.inf
    return found


def _inserted(old: Tree, power: int, coefficient: float, piece: Tree) -> list[Tree]:
    """The ways to write u + c p u**k that agree for a small c. Only a fit can tell which is right."""

    def term(share: float = 1.0) -> Tree:
        return _times(share * coefficient, piece)

    if power == 0:
        return [call("+", old, term())]
    if power == -1:
        return [call("sqrt", call("+", call("square", old), term(2)))]
    if power == 2:
        return [call("%", old, call("-", ONE, call("*", term(), old)))]
    if piece == ONE:
        return [_times(1 + coefficient, old)]
    return [
        call("*", old, call("+", ONE, term())),
        call("%", old, call("-", ONE, term())),
        call("*", old, call("sqrt", call("+", ONE, term(2)))),
        call("%", old, call("sqrt", call("-", ONE, term(2)))),
        call("%", old, call("square", call("-", ONE, term(0.5)))),
        call(
            "*",
            old,
            call("pow", piece[1:], number(coefficient)) if piece[0][0] == "log" else call("exp", term()),
        ),
        call("+", old, call("*", old, term())),
        call("*", old, term()),  # where c p outweighs the 1
    ]


def _times(coefficient: float, piece: Tree) -> Tree:
    return number(coefficient) if piece == ONE else call("*", number(coefficient), piece)
