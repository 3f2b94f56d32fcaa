"""The length of a formula's description, in nats."""

from functools import lru_cache
from math import log

import numpy as np

from evolve import Population, Symbol
from evolve.programs.index import ends_from_arities
from evolve.programs.powers import Tree
from popstat.estimators.trees import are_simple, value_of

ARITHMETIC, OTHER_FUNCTION, VARIABLE = 0.6, 2.0, 0.5
SIMPLE_NUMBER, RARER_NUMBER = 1.5, 3.0  # up to 2, and such as 3 and π
SEARCHED_CONSTANT = 2.0  # in a local search, which is to keep formulas whose constants will prove simple
# Waves, and one of these functions inside another, imitate any curve with few constants. Laws seldom have them.
WAVE, NESTED = 3.0, 3.0
DIGITS = 0.3  # the share of the price of its further digits that a constant pays. In full it would favour imitations
_TRANSCENDENTAL = ("sin", "cos", "tan", "tanh", "asin", "acos", "exp", "log", "pow")
_PRICES = {
    **dict.fromkeys(("+", "-", "*"), ARITHMETIC),
    **dict.fromkeys(("%", "square"), 2 * ARITHMETIC),
    **dict.fromkeys(("sin", "cos", "tan", "tanh"), WAVE),
}


def length(tree: Tree, variables: int, constant: float) -> float:
    """A formula's length, where each fitted constant takes `constant`."""
    prices, is_transcendental = _by_symbol(tree, variables)
    values = np.array([value for node in tree if (value := value_of([node])) is not None])
    nesting = _nesting(is_transcendental, np.array([arity for _, arity in tree], np.int16))
    return float(prices.sum() + _of_constants(values, constant).sum() + nesting.sum())


def lengths(programs: Population, constant: float = SEARCHED_CONSTANT) -> np.ndarray:
    """The `length` of each of many programs of few variables."""
    prices, is_transcendental = (each[programs.symbols] for each in _by_language(programs.language.symbols))
    is_constant = programs.symbols == programs.language.constant
    prices[is_constant] = _of_constants(programs.constants[is_constant], constant)
    prices += _nesting(is_transcendental, programs.language.arities[programs.symbols])
    return np.add.reduceat(prices, programs.offsets[:-1])


def constant_length(variance: float, working: np.ndarray, weights: np.ndarray) -> float:
    """A constant needs more digits when there are more rows, and when the fit is closer."""
    mean = (working * weights) @ weights / (weights @ weights)
    closeness = max(np.mean(((working - mean) * weights) ** 2) / variance, 1.0)
    return (log(len(working)) + DIGITS * log(closeness)) / 2


def _by_symbol(symbols: Tree, variables: int) -> tuple[np.ndarray, np.ndarray]:
    """The price of each, which is 0 for a constant, and whether it is transcendental."""
    variable = VARIABLE + log(max(variables, 3))
    prices = [
        _PRICES.get(label, OTHER_FUNCTION) if arity else variable * (label[0] == "x")
        for label, arity in symbols
    ]
    return np.array(prices), np.array([label in _TRANSCENDENTAL for label, _ in symbols])


@lru_cache(16)
def _by_language(symbols: tuple[Symbol, ...]) -> tuple[np.ndarray, np.ndarray]:
    return _by_symbol(list(symbols), 1)


def _of_constants(values: np.ndarray, constant: float) -> np.ndarray:
    simple = np.where(abs(values) <= 2, SIMPLE_NUMBER, min(RARER_NUMBER, max(constant, SIMPLE_NUMBER)))
    return np.where(are_simple(values), simple, constant)


def _nesting(is_transcendental: np.ndarray, arities: np.ndarray) -> np.ndarray:
    """What each node pays for the transcendental functions below it, if it is one itself."""
    counts = np.cumsum(is_transcendental)
    return NESTED * is_transcendental * (counts[ends_from_arities(arities) - 1] - counts)
