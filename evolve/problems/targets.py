"""A formula that a problem is to find. Our own parser reads it, so its text is never run."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import numpy as np
import scipy

from evolve.errors import InputError, check_choice
from evolve.programs.parsing import ParseError, parse
from evolve.programs.printing import fold
from evolve.programs.synonyms import usual_name
from evolve.programs.syntax import NUMBER

_NAMED_NUMBERS = {"pi": np.pi, "π": np.pi, "e": np.e}
_TRIGONOMETRY = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_UNARY: dict[str, Callable[..., np.ndarray]] = {
    **{name: getattr(np, name) for name in (*_TRIGONOMETRY, "exp", "log", "log2", "log10", "sqrt", "cbrt")},
    **{name: getattr(np, name) for name in ("abs", "square", "sign", "floor", "ceil")},
    **{prefix + name: getattr(np, f"arc{name}") for name in _TRIGONOMETRY for prefix in ("arc", "a")},
    "-": np.negative,
    "neg": np.negative,
    "inv": np.reciprocal,
    "cube": lambda a: a**3,
    "erf": lambda x: scipy.special.erf(x),  # scipy.special is imported on use
    "harmonic": lambda n: scipy.special.digamma(n + 1) + np.euler_gamma,  # 1 + 1/2 + ... + 1/n
}
_BINARY: dict[str, Callable[..., np.ndarray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "pow": np.power,
    "min": np.minimum,
    "max": np.maximum,
}


class TargetFormula:
    """A formula in the usual mathematics, where nothing is protected.

    Attributes:
        text: The formula as it was given.
        variables: Its variables. A variable may be called `pi` or `e`, and then hides that number.
        nodes: Its labels and arities, in prefix order.
    """

    def __init__(self, text: str, variables: Sequence[str]) -> None:
        self.text, self.variables = text, tuple(variables)
        try:
            self.nodes = list(parse([text]).nodes(0))
        except ParseError as error:
            raise InputError(f"the formula does not parse: {error.cause}") from None
        for label, arity in self.nodes:
            if arity:
                _function(label, arity)
            elif not (label in variables or label in _NAMED_NUMBERS or NUMBER.fullmatch(label)):
                raise InputError(f"the formula has {label[:40]!r}, which is not among its variables")

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> np.ndarray:
        """The formula's value in each case: NaN or infinity where it has none."""

        def combine(label: str, arguments: list[np.ndarray]) -> np.ndarray:
            if not arguments:
                return np.asarray(
                    inputs[label] if label in self.variables else _NAMED_NUMBERS.get(label, label), float
                )
            function = _function(label, len(arguments))
            return function(*arguments) if len(arguments) == 1 else reduce(function, arguments)

        with np.errstate(all="ignore"):
            values = np.asarray(fold(self.nodes, combine))
        return values + np.zeros(len(inputs[self.variables[0]]))


def _function(label: str, arity: int) -> Callable[..., np.ndarray]:
    name = usual_name(label)
    check_choice("function", name, _UNARY | _BINARY)
    functions = _UNARY if arity == 1 else _BINARY
    if name not in functions:
        wanted = "two arguments" if arity == 1 else "one argument"
        raise InputError(f"the function {label!r} takes {wanted}, not {arity}")
    return functions[name]
