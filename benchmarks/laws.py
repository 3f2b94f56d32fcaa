"""The sets of laws that benchmarks/estimators.py recovers, each sampled as its authors do."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy

import popstat
from evolve import Formula

Sampling = Callable[[np.random.Generator, int, float], tuple[np.ndarray, np.ndarray]]
USUAL_NAMES = {"**": "^", "ln": "log", "arcsin": "asin", "arccos": "acos", "pi": "(pi)"}


class Law(NamedTuple):
    """`sample` takes a generator, a number of rows and how many times wider the box is to be."""

    sample: Sampling
    expression: Callable[[], sympy.Expr]  # over x0, x1 and so on
    is_positive: list[bool]  # for each variable


def laws(path: str, irrelevant: int) -> dict[str, Law]:
    """From a file of formulas. SRSD's has log-uniform ranges, and Strogatz's has its rows in files beside it."""
    table = pd.read_csv(path)
    if "finite_share" in table:
        return {row.name: _srsd_law(row.formula, row.variables) for row in table.itertuples()}
    if "nrmse_of_formula" in table:
        files = {name: Path(path).with_name(f"{name}.csv") for name in table.name}
        return {
            row.name: _strogatz_law(row.formula, pd.read_csv(files[row.name])) for row in table.itertuples()
        }
    return {
        problem.name: Law(
            partial(_of_problem, problem),
            partial(_expression, problem),
            [low >= 0 for low, _ in problem.ranges.values()],
        )
        for problem in popstat.formulas(path, irrelevant=irrelevant, scaling=None)
    }


def _expression(problem) -> sympy.Expr:
    names = USUAL_NAMES | {name: f"x{index}" for index, name in enumerate(problem.ranges)}
    return Formula([(names.get(label, label), arity) for label, arity in problem.target.nodes]).sympy()


def _in_a_box(
    low: np.ndarray, high: np.ndarray, rng: np.random.Generator, rows: int, wider: float
) -> np.ndarray:
    low, high = np.where(low < 0, low * wider, low / wider), np.where(high < 0, high / wider, high * wider)
    return rng.uniform(low, high, (rows, len(low)))


def _of_problem(problem, rng: np.random.Generator, rows: int, wider: float) -> tuple[np.ndarray, np.ndarray]:
    X = _in_a_box(*np.array(list(problem.ranges.values())).T, rng, rows, wider)
    y = problem.target(dict(zip(problem.ranges, X.T, strict=True)))
    return X[np.isfinite(y)], y[np.isfinite(y)]


def _strogatz_law(formula: str, table: pd.DataFrame) -> Law:
    expression = sympy.sympify(formula, {"x": sympy.Symbol("x0"), "y": sympy.Symbol("x1")})
    function, known = sympy.lambdify(["x0", "x1"], expression), table[["x", "y"]].to_numpy()

    def sample(rng: np.random.Generator, rows: int, wider: float) -> tuple[np.ndarray, np.ndarray]:
        far = _in_a_box(known.min(axis=0), known.max(axis=0), rng, rows, wider)
        return (far, function(*far.T)) if wider > 1 else (known, table.label.to_numpy())

    return Law(sample, lambda: expression, list(known.min(axis=0) >= 0))


def _srsd_law(formula: str, variables: str) -> Law:
    specs = [each.split(":") for each in variables.split(";")]
    expression = sympy.sympify(formula, {"ln": sympy.log})
    function = sympy.lambdify([spec[0] for spec in specs], expression)

    def sample(rng: np.random.Generator, rows: int, wider: float) -> tuple[np.ndarray, np.ndarray]:
        columns = np.array([_srsd_column(*spec[1:], rng, 20 * rows, wider) for spec in specs])
        y = function(*columns)
        kept = np.flatnonzero(np.isfinite(y))[:rows]
        return columns.T[kept], y[kept]

    return Law(sample, lambda: expression, [spec[4] == "pos" for spec in specs])


def _srsd_column(
    low: str, high: str, kind: str, sign: str, rng: np.random.Generator, rows: int, wider: float
) -> np.ndarray:
    if kind == "log":
        sizes = np.exp(rng.uniform(np.log(float(low) / wider), np.log(float(high) * wider), rows))
    else:
        sizes = rng.uniform(float(low), float(high) * wider, rows)
    signs = {"pos": 1, "neg": -1, "both": rng.choice([-1, 1], rows)}[sign]
    return signs * (np.round(sizes) if kind == "integer" else sizes)
