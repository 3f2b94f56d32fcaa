"""The regression benchmarks of Koza, Nguyen, Keijzer, Korns and Vladislavleva.

They follow the revised tables of McDermott et al. (2012), as ECJ holds them.
The definitions come from its `Benchmarks.java`, and have not been checked against the original papers.

We depart from ECJ in these ways:

- Keijzer's constants are uniform and not normal, with the same deviation, since our samplers draw from a
  range.
- Korns's constants have the range of the inputs, where ECJ allows any finite number.
- Korns 5, 6, 8, 9 and 15 take roots and logarithms of absolute values.
- Vladislavleva's constants are ordinary ephemeral ones, and `pow` takes any exponent. In ECJ they occur only
  as n^c, n + c and c n.
- The test grid of Vladislavleva 5 has the steps 0.15, 0.1 and 0.15, as in deep-symbolic-optimization, so that
  x and z are alike. ECJ has 0.15, 0.15 and 0.1.
- Nguyen 11 and 12, which the revised tables leave out, are kept and sampled like Nguyen 10.
"""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from evolve.errors import InputError, check_count, check_seed
from evolve.problems.numeric import HIT, MAX_CASES, Cases, Numeric, relative_tolerance, rmse, summed_error
from evolve.problems.targets import TargetFormula
from evolve.programs.functions import function_set
from evolve.programs.language import Language

Span = tuple[float, float]


class Uniform(NamedTuple):
    """Cases whose inputs are drawn at random."""

    cases: int
    spans: Sequence[Span]  # one for each variable

    def points(self, rng: np.random.Generator) -> list[np.ndarray]:
        return [rng.uniform(low, high, self.cases) for low, high in self.spans]


class Grid(NamedTuple):
    """Cases whose inputs are evenly spaced."""

    axes: Sequence[tuple[float, float, float]]  # each variable's first value, upper limit and step

    def points(self, rng: np.random.Generator) -> list[np.ndarray]:
        ticks = [np.arange(low, high + step / 1000, step).round(9) + 0.0 for low, high, step in self.axes]
        return [column.ravel() for column in np.meshgrid(*ticks, indexing="ij")]


class FunctionSet(NamedTuple):
    """A benchmark's functions, by name, and the range of its ephemeral constants."""

    functions: str
    constants: Span | None = None


class Benchmark(NamedTuple):
    """A published regression problem: its formula, its functions, and how its cases are chosen."""

    formula: str
    primitives: FunctionSet
    train: Uniform | Grid
    test: Uniform | Grid | None = None


def _uniform(low: float, high: float, cases: int, variables: int = 1) -> Uniform:
    return Uniform(cases, [(low, high)] * variables)


def _grid(low: float, high: float, step: float, variables: int = 1) -> Grid:
    return Grid([(low, high, step)] * variables)


KOZA = FunctionSet("+,-,*,%,sin,cos,exp,log")
KEIJZER = FunctionSet("+,*,inv,neg,sqrt", (-5 * sqrt(3), 5 * sqrt(3)))  # a standard deviation of 5
KORNS = FunctionSet("+,-,*,%,sin,cos,exp,log,square,cube,sqrt,tan,tanh", (-50.0, 50.0))
VLADISLAVLEVA_A = FunctionSet("+,-,*,%,square,pow", (-5.0, 5.0))
VLADISLAVLEVA_B = FunctionSet("+,-,*,%,square,pow,exp,negexp", (-5.0, 5.0))
VLADISLAVLEVA_C = FunctionSet("+,-,*,%,square,pow,exp,negexp,sin,cos", (-5.0, 5.0))

_LINE, _SQUARE = _uniform(-1, 1, 20), _uniform(0, 1, 100, variables=2)
_PLANE = _uniform(-3, 3, 20, variables=2), _grid(-3, 3, 0.01, variables=2)
_WIDE = _uniform(-50, 50, 10_000, variables=5)
_SALUSTOWICZ = "x^3 * exp(-x) * cos(x) * sin(x) * (sin(x)^2 * cos(x) - 1)"

_SUITES = {
    "koza": [
        Benchmark("x^4 + x^3 + x^2 + x", KOZA, _LINE),
        Benchmark("x^5 - 2*x^3 + x", KOZA, _LINE),
        Benchmark("x^6 - 2*x^4 + x^2", KOZA, _LINE),
    ],
    "nguyen": [
        Benchmark("x^3 + x^2 + x", KOZA, _LINE),
        Benchmark("x^4 + x^3 + x^2 + x", KOZA, _LINE),
        Benchmark("x^5 + x^4 + x^3 + x^2 + x", KOZA, _LINE),
        Benchmark("x^6 + x^5 + x^4 + x^3 + x^2 + x", KOZA, _LINE),
        Benchmark("sin(x^2) * cos(x) - 1", KOZA, _LINE),
        Benchmark("sin(x) + sin(x + x^2)", KOZA, _LINE),
        Benchmark("log(x + 1) + log(x^2 + 1)", KOZA, _uniform(0, 2, 20)),
        Benchmark("sqrt(x)", KOZA, _uniform(0, 4, 20)),
        Benchmark("sin(x) + sin(y^2)", KOZA, _SQUARE),
        Benchmark("2 * sin(x) * cos(y)", KOZA, _SQUARE),
        Benchmark("x^y", KOZA, _SQUARE),
        Benchmark("x^4 - x^3 + y^2/2 - y", KOZA, _SQUARE),
    ],
    "keijzer": [
        *(
            Benchmark(
                "0.3 * x * sin(2*pi*x)", KEIJZER, _grid(-reach, reach, 0.1), _grid(-reach, reach, 0.001)
            )
            for reach in (1, 2, 3)
        ),
        Benchmark(_SALUSTOWICZ, KEIJZER, _grid(0, 10, 0.05), _grid(0.05, 10.05, 0.05)),
        Benchmark(
            "30*x*z / ((x - 10) * y^2)",
            KEIJZER,
            Uniform(1000, [(-1, 1), (1, 2), (-1, 1)]),
            Uniform(10_000, [(-1, 1), (1, 2), (-1, 1)]),
        ),
        Benchmark("harmonic(x)", KEIJZER, _grid(1, 50, 1), _grid(1, 120, 1)),
        Benchmark("log(x)", KEIJZER, _grid(1, 100, 1), _grid(1, 100, 0.1)),
        Benchmark("sqrt(x)", KEIJZER, _grid(0, 100, 1), _grid(0, 100, 0.1)),
        Benchmark("arcsinh(x)", KEIJZER, _grid(0, 100, 1), _grid(0, 100, 0.1)),
        Benchmark("x^y", KEIJZER, _SQUARE, _grid(0, 1, 0.01, variables=2)),
        Benchmark("x*y + sin((x - 1) * (y - 1))", KEIJZER, *_PLANE),
        Benchmark("x^4 - x^3 + y^2/2 - y", KEIJZER, *_PLANE),
        Benchmark("6 * sin(x) * cos(y)", KEIJZER, *_PLANE),
        Benchmark("8 / (2 + x^2 + y^2)", KEIJZER, *_PLANE),
        Benchmark("x^3/5 + y^3/2 - y - x", KEIJZER, *_PLANE),
    ],
    "korns": [  # the absolute values are ours: without them, five targets are undefined on most cases
        Benchmark(formula, KORNS, _WIDE, _WIDE)
        for formula in (
            "1.57 + 24.3*v",
            "0.23 + 14.2 * (v + y) / (3*w)",
            "-5.41 + 4.9 * (v - x + y/w) / (3*w)",
            "-2.3 + 0.13 * sin(z)",
            "3 + 2.13 * log(abs(w))",
            "1.3 + 0.13 * sqrt(abs(x))",
            "213.80940889 * (1 - exp(-0.54723748542*x))",
            "6.87 + 11 * sqrt(abs(7.23*x*v*w))",
            "sqrt(abs(x)) / log(abs(y)) * exp(z) / v^2",
            "0.81 + 24.3 * (2*y + 3*z^2) / (4*v^3 + 5*w^4)",
            "6.87 + 11 * cos(7.23*x^3)",
            "2 - 2.1 * cos(9.8*x) * sin(1.3*w)",
            "32 - 3 * tan(x) / tan(y) * tan(z) / tan(v)",
            "22 - 4.2 * (cos(x) - tan(y)) * tanh(z) / sin(v)",
            "12 - 6 * tan(x) / exp(y) * (log(abs(z)) - tan(v))",
        )
    ],
    "vladislavleva": [
        Benchmark(
            "exp(-(x - 1)^2) / (1.2 + (y - 2.5)^2)",
            VLADISLAVLEVA_B,
            _uniform(0.3, 4, 100, variables=2),
            _grid(-0.2, 4.2, 0.1, variables=2),
        ),
        Benchmark(_SALUSTOWICZ, VLADISLAVLEVA_C, _grid(0.05, 10, 0.1), _grid(-0.5, 10.5, 0.05)),
        Benchmark(
            f"{_SALUSTOWICZ} * (y - 5)",
            VLADISLAVLEVA_C,
            Grid([(0.05, 10, 0.1), (0.05, 10.05, 2)]),
            Grid([(-0.5, 10.5, 0.05), (-0.5, 10.5, 0.5)]),
        ),
        Benchmark(
            "10 / (5 + (x - 3)^2 + (y - 3)^2 + (z - 3)^2 + (v - 3)^2 + (w - 3)^2)",
            VLADISLAVLEVA_A,
            _uniform(0.05, 6.05, 1024, variables=5),
            _uniform(-0.25, 6.35, 5000, variables=5),
        ),
        Benchmark(
            "30 * (x - 1) * (z - 1) / (y^2 * (x - 10))",
            VLADISLAVLEVA_A,
            Uniform(300, [(0.05, 2), (1, 2), (0.05, 2)]),
            Grid([(-0.05, 2.1, 0.15), (0.95, 2.05, 0.1), (-0.05, 2.1, 0.15)]),
        ),
        Benchmark(
            "6 * sin(x) * cos(y)",
            VLADISLAVLEVA_B,
            _uniform(0.1, 5.9, 30, variables=2),
            _grid(-0.05, 6.05, 0.02, variables=2),
        ),
        Benchmark(
            "(x - 3) * (y - 3) + 2 * sin((x - 4) * (y - 4))",
            VLADISLAVLEVA_C,
            _uniform(0.05, 6.05, 300, variables=2),
            _uniform(-0.25, 6.35, 1000, variables=2),
        ),
        Benchmark(
            "((x - 3)^4 + (y - 3)^3 - (y - 3)) / ((y - 2)^4 + 10)",
            VLADISLAVLEVA_A,
            _uniform(0.05, 6.05, 50, variables=2),
            _grid(-0.25, 6.35, 0.2, variables=2),
        ),
    ],
}
SUITES = {suite: tuple(f"{suite}-{k + 1}" for k in range(len(members))) for suite, members in _SUITES.items()}
BENCHMARKS = {
    name: member for suite in SUITES for name, member in zip(SUITES[suite], _SUITES[suite], strict=True)
}


def standard(name: str, cases: int | None = None, seed: int = 0) -> Numeric:
    """One of the benchmarks. Koza's and Nguyen's have his summed error and hits, and the others the RMSE.

    Args:
        name: Such as `nguyen-7`.
        cases: The number of random training cases, in place of the published one.
        seed: Draws the random cases, which are the same in every run.
    """
    formula, primitives, train, test = BENCHMARKS[name]
    check_seed(seed)
    if cases is not None:
        check_count("cases", cases, 2, MAX_CASES)
        if isinstance(train, Grid):
            raise InputError(f"{name} is trained on a grid, so its number of cases is fixed")
        train = train._replace(cases=cases)
    variables = "xyzvw"[: len(train[-1])]
    target = TargetFormula(formula, list(variables))

    def sampled(sampling: Uniform | Grid, stream: int) -> Cases:
        inputs = dict(zip(variables, sampling.points(np.random.default_rng([seed, stream])), strict=True))
        return inputs, target(inputs)

    language = Language.of(function_set(primitives.functions), variables, primitives.constants)
    loss = summed_error if primitives is KOZA else rmse
    problem = Numeric(name, language, sampled(train, 0), sampled(test, 1) if test else None, loss)
    if primitives is KOZA:
        problem.hit = HIT
    else:
        problem.tolerance = relative_tolerance(problem.training.targets)
    return problem
