"""A formula's values, by the usual meaning of what is printed."""

from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from evolve.errors import InputError
from evolve.programs.definitions import Definition
from evolve.programs.formulas import notation
from evolve.programs.formulas.logic import as_arithmetic
from evolve.programs.printing import Nodes, fold
from evolve.programs.syntax import NUMBER


def _undefined_at_zero(a: np.ndarray) -> np.ndarray:
    """An infinity would not do, since tanh or another division makes a number of it."""
    return np.where(a == 0, np.nan, a)


_OPERATORS: dict[str, Callable[..., np.ndarray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: a / _undefined_at_zero(b),
}
_MEANINGS: dict[tuple[str, int], Callable[..., np.ndarray]] = {
    (notation.STEP, 1): lambda a: np.heaviside(a, 0),
    (notation.ABOVE, 2): lambda a, b: np.heaviside(a - b, 0),
    (notation.CHOICE, 3): lambda a, b, c: np.select([a == 1, a == 0], [b, c], np.nan),
    (notation.GUARDED_DIVISION, 2): lambda a, b: np.where(b == 0, 1.0, a / b),
    (notation.GUARDED_LOG, 1): lambda a: np.where(a == 0, 0.0, np.log(abs(a))),
    ("log", 1): lambda a: np.log(_undefined_at_zero(a)),
    ("^", 2): np.power,
    ("neg", 1): np.negative,
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
    **{(name, 1): getattr(np, name) for name in ("abs", "sqrt", "exp", "sin", "cos", "tan", "tanh")},
}


def as_values(
    nodes: Nodes, inputs: Mapping[str, np.ndarray], rows: int, definitions: Mapping[str, Definition]
) -> np.ndarray:
    def combine(label: str, arguments: list[np.ndarray]) -> np.ndarray:
        if not arguments:
            return _terminal(label, inputs, rows)
        if label in definitions:
            return np.asarray(definitions[label](*arguments), np.float64)
        if (label, len(arguments)) in _MEANINGS:
            return _MEANINGS[label, len(arguments)](*arguments)
        if label in _OPERATORS and len(arguments) > 1:
            return reduce(_OPERATORS[label], arguments)
        raise InputError(f"there is no function {label!r} of {len(arguments)} arguments")

    with np.errstate(all="ignore"):
        values = fold(as_arithmetic(nodes), combine)
    return np.full(rows, np.nan) if values is None else np.where(np.isfinite(values), values, np.nan)


def _terminal(label: str, inputs: Mapping[str, np.ndarray], rows: int) -> np.ndarray:
    if label in inputs:
        return np.array(inputs[label], np.float64)
    if label != notation.PI and not NUMBER.fullmatch(label):
        raise InputError(f"the terminal {label!r} is neither an input nor a number")
    return np.full(rows, np.pi if label == notation.PI else float(label))
