"""Every small program and every low polynomial. A search may miss such a law, or find it a long way round."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations_with_replacement, product
from math import prod

import numpy as np

from evolve import Language, Population
from evolve.problems.projection import least_squares
from evolve.programs import powers
from evolve.programs.definitions import Definition
from evolve.programs.interpreter import Interpreter
from evolve.programs.powers import MOST_MULTIPLIED, Tree
from popstat.estimators.noises import EXACT
from popstat.estimators.parts import NUMBERS
from popstat.estimators.regression import FormRegression
from popstat.estimators.trees import variable

LARGEST = 5  # nodes
MOST_PROGRAMS = 300_000  # of one size
TRIED_ROWS = 8
MOST_TERMS = 130  # of a polynomial: four variables to the fifth degree
ROWS_FOR_A_TERM = 3
MATCH = 1e-6  # the share of a constant's error that a match may leave


def small_matches(
    regression: FormRegression,
    variables: Sequence[int],
    functions: Mapping[str, int | Definition],
    evaluations: float,
) -> Iterator[Tree]:
    """For each size, a program that gives a few of the targets exactly, up to a factor and an offset."""
    inputs = {f"x{index}": regression.rows.columns[index, :TRIED_ROWS] for index in variables}
    language = Language.of(functions, [*inputs, *NUMBERS])
    interpreter = Interpreter(language, inputs)
    line = regression.projection([], slice(TRIED_ROWS))
    smallest = abs(line.targets).argmin()
    for programs in all_programs(language, LARGEST, min(MOST_PROGRAMS, evaluations)):
        regression.rows.meter.programs += len(programs)
        outputs = interpreter(programs)
        outputs -= outputs[:, [smallest]]  # or a program that varies little would pass for a constant
        errors = np.nan_to_num(line.errors(outputs), nan=np.inf)
        if errors.min() < MATCH * np.linalg.norm(line.left):
            yield list(programs.nodes(int(errors.argmin())))


def exact_polynomial(regression: FormRegression, variables: Sequence[int]) -> list[Tree]:
    """The terms of the polynomial of the lowest degree that gives the targets exactly, if there is one."""
    rows = min(len(regression.rows), ROWS_FOR_A_TERM * MOST_TERMS)
    columns, weights = regression.rows.columns[:, :rows], regression.weights[:rows]
    targets = regression.working[:rows] * weights
    targets /= np.linalg.norm(targets)
    terms: list[tuple[int, ...]] = [()]
    for degree in range(1, MOST_MULTIPLIED + 1):
        terms += combinations_with_replacement(variables, degree)
        if ROWS_FOR_A_TERM * len(terms) > rows:
            break
        design = np.array([columns[list(term)].prod(axis=0) for term in terms]) * weights
        design /= np.linalg.norm(design, axis=1, keepdims=True)
        regression.rows.meter.programs += len(terms)
        if not np.isfinite([*design, targets]).all():
            break
        shares = least_squares(design, targets)
        if np.linalg.norm(shares @ design - targets) < EXACT:
            return [
                _monomial(term)
                for term, share in zip(terms, shares, strict=True)
                if term and abs(share) > MATCH
            ]
    return []


def _monomial(variables: Sequence[int]) -> Tree:
    return powers.product(
        1, (powers.Factor(variable(index), count) for index, count in Counter(variables).items())
    )


def all_programs(language: Language, largest: int, most: float) -> Iterator[Population]:
    """The programs of one node, then those of two, and so on, until a size has more than `most`."""
    by_size: dict[int, np.ndarray] = {}  # a row of symbols for each program
    for size in range(1, largest + 1):
        calls = [
            [np.array([[symbol]]), *(by_size[each] for each in sizes)]
            for symbol, arity in enumerate(language.arities)
            for sizes in product(by_size, repeat=arity)
            if sum(sizes) == size - 1
        ]
        if sum(prod(map(len, choices)) for choices in calls) > most:
            return
        if calls:
            by_size[size] = symbols = np.vstack(list(map(_every_combination, calls)))
            yield Population.of(language, symbols.ravel(), np.full(len(symbols), size))


def _every_combination(choices: list[np.ndarray]) -> np.ndarray:
    """One row of each array, end to end, in every way."""
    picks = np.indices([len(rows) for rows in choices]).reshape(len(choices), -1)
    return np.hstack([rows[picked] for rows, picked in zip(choices, picks, strict=True)])
