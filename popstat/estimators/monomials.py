"""Joining the like factors of a product, whose exponents may be any real numbers."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from evolve.programs.assembly import call
from evolve.programs.powers import Factor, Tree, product
from evolve.programs.printing import fold
from popstat.estimators.simplifying import tidied
from popstat.estimators.trees import value_of


class Monomial(NamedTuple):
    """A number times powers. Each base has the exponent of its absolute value, and whether its sign counts."""

    scale: float
    powers: dict[tuple[tuple[str, int], ...], tuple[float, bool]]

    def times(self, other: "Monomial") -> "Monomial":
        powers = dict(self.powers)
        for base, (exponent, is_signed) in other.powers.items():
            own_exponent, own_is_signed = powers.get(base, (0, False))
            powers[base] = own_exponent + exponent, own_is_signed != is_signed
        return Monomial(self.scale * other.scale, powers)

    def raised(self, exponent: float, keeps_sign: bool = False) -> "Monomial":
        scale = np.float64(self.scale if keeps_sign else abs(self.scale)) ** exponent
        powers = {
            base: (own * exponent, signed and keeps_sign) for base, (own, signed) in self.powers.items()
        }
        return Monomial(scale, powers)

    def written(self, unsigned: Collection[str]) -> Tree:
        factors = [
            Factor(list(base), exponent, None if base[0][0] in (*unsigned, "exp") else is_signed)
            for base, (exponent, is_signed) in self.powers.items()
        ]
        return product(self.scale, factors)


def collected(tree: Tree, unsigned: Collection[str]) -> Tree:
    """Such as x**1.3 / y for x * x**0.3 / y. `unsigned` names the variables that are never negative."""

    def combine(label: str, parts: list[Monomial]) -> Monomial:
        match label, parts:
            case _, [] if (value := value_of([(label, 0)])) is not None:
                return Monomial(value, {})
            case "*", [a, b]:
                return a.times(b)
            case "%", [a, b] if b.scale:
                return a.times(b.raised(-1, keeps_sign=True))
            case "square" | "sqrt", [a]:
                return a.raised(2 if label == "square" else 0.5)
            case "pow", [a, b] if not any(exponent or is_signed for exponent, is_signed in b.powers.values()):
                return a.raised(b.scale)
        return Monomial(1.0, {tuple(call(label, *(part.written(unsigned) for part in parts))): (1, True)})

    return tidied((fold(tree, combine) or Monomial(0, {})).written(unsigned))
