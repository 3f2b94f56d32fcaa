import random

import numpy as np
import pytest
from trees import population, random_tree

from evolve import Language
from evolve.problems.projection import Projection
from evolve.programs.assembly import assembled
from evolve.programs.interpreter import Interpreter
from evolve.programs.powers import Factor, product
from popstat.estimators.algebra import multiplied_out
from popstat.estimators.monomials import collected
from popstat.estimators.simplifying import loosened, spelt, tidied, with_outer_weights
from popstat.estimators.trees import arguments, subtrees

LANGUAGE = Language.of(
    {"+": 2, "-": 2, "*": 2, "%": 2, "square": 1, "sin": 1}, ["x0", "x1", "1.0", "-1.0"], (-2, 2)
)
INPUTS = dict(zip(["x0", "x1"], np.random.default_rng(0).uniform(-2, 2, (2, 20)), strict=True))


def run(trees):
    programs = assembled(trees)
    return Interpreter(programs.language, INPUTS)(programs)


def divides_by_zero(tree):
    """The rewrites take no divisor to be zero."""
    divisors = [arguments(part)[1] for part in subtrees(tree) if part[0][0] == "%"]
    return bool(divisors) and abs(run(divisors)).min() < 1e-12


@pytest.mark.parametrize(
    "rewrite",
    [
        tidied,
        loosened,
        multiplied_out,
        with_outer_weights,
        lambda tree: collected(tree, ()),
        lambda tree: spelt(tree, ["+", "*", "%", "sin"]),
    ],
)
def test_rewriting_keeps_the_values(rewrite):
    rng = random.Random(0)
    programs = population([random_tree(LANGUAGE, 4, rng) for _ in range(200)], LANGUAGE)
    trees = [list(programs.nodes(k)) for k in range(len(programs))]
    trees = [tree for tree in trees if not divides_by_zero(tree)]
    assert len(trees) > 150
    np.testing.assert_allclose(run(list(map(rewrite, trees))), run(trees), rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize("exponent", [-3, -1, -0.5, 0, 0.5, 1, 1.7, 2, 6, 11])
@pytest.mark.parametrize("signed", [True, False])
def test_a_product_of_powers(exponent, signed):
    x, y = INPUTS.values()
    tree = product(2.5, [Factor([("x0", 0)], exponent, signed), Factor([("x1", 0)], 0.5, False)])
    np.testing.assert_allclose(
        run([tree])[0], 2.5 * abs(x) ** exponent * np.sign(x) ** signed * abs(y) ** 0.5
    )


def test_projection_agrees_with_least_squares():
    rng = np.random.default_rng(0)
    design, values, (targets, weights) = (
        rng.normal(size=(3, 30)),
        rng.normal(size=(4, 30)),
        rng.uniform(1, 2, (2, 30)),
    )
    design, values[3] = np.vstack([design, design[0] - design[1]]), 2 * design[2]

    def error(*rows):
        columns = (np.vstack([design, *rows]) * weights).T
        return np.sqrt(
            np.mean((columns @ np.linalg.lstsq(columns, targets * weights)[0] - targets * weights) ** 2)
        )

    projection = Projection(design, targets, weights)
    with np.errstate(all="ignore"):
        coefficients = projection.coefficients(values)
        np.testing.assert_allclose(projection.errors(values), list(map(error, values)))
        errors, slopes = projection.product_fits(values[:2], values[1:3])
        assert errors[0, 1] == pytest.approx(error(values[0] * values[2]))
        assert slopes[0, 1] == pytest.approx(projection.coefficients(values[:1] * values[2])[0, -1])
    fits = coefficients[:, :-1] @ design + coefficients[:, -1:] * values
    np.testing.assert_allclose(
        np.sqrt(np.mean(((fits - targets) * weights) ** 2, axis=1)), list(map(error, values))
    )
