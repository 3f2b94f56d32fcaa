"""The forms that found parts are set in: a sum or a product of powers, under one last function."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from evolve.problems.projection import logarithms
from evolve.programs.assembly import call, number
from evolve.programs.powers import Factor, Tree, product


class Form(NamedTuple):
    """The outer shape of a formula, into which its parts f1, f2 and so on are put.

    It is y = link(c + w1 f1 + w2 f2 ...), or y = link(c f1^w1 f2^w2 ...), which is a sum in logarithms."""

    is_product: bool
    link: str | None = None
    factor: tuple[tuple[str, int], ...] = (("1.0", 0),)  # multiplies the whole

    @property
    def joiners(self) -> tuple[str, ...]:
        """The functions at the top of a part whose work the weights can do."""
        return (
            ("*", "%", "sqrt", "square", "abs", "inv", "neg", "cube")
            if self.is_product
            else ("+", "-", "neg")
        )

    def suits(self, targets: np.ndarray) -> bool:
        return self.link is None or _LINKS[self.link].suits(targets)

    def inner(self, targets: np.ndarray) -> np.ndarray:
        """What the sum or product must equal."""
        return _LINKS[self.link].inverse(targets) if self.link else targets

    def linear(self, targets: np.ndarray) -> np.ndarray:
        """What is linear in the weights."""
        return np.log(abs(self.inner(targets))) if self.is_product else self.inner(targets)

    def columns(self, outputs: np.ndarray) -> np.ndarray:
        return logarithms(outputs) if self.is_product else outputs

    def written(
        self, parts: Sequence[Tree], weights: np.ndarray, outputs: np.ndarray, targets: np.ndarray
    ) -> Tree:
        """The whole formula. `weights` begin with the constant's, and `outputs` has a row for each part."""
        if self.is_product:
            sign, signed = _signs(weights[1:], outputs, self.inner(targets))
            tree = product(sign * np.exp(weights[0]), map(Factor, parts, weights[1:], signed))
        else:
            terms = [call("*", number(weight), part) for weight, part in zip(weights[1:], parts, strict=True)]
            tree = reduce(partial(call, "+"), [*terms, number(weights[0])])
        return self.around(tree)

    def around(self, tree: Tree) -> Tree:
        """The whole formula, given the sum or the product."""
        if self.link == "%":
            return call("%", self.factor, tree)
        return call("*", self.factor, call(self.link, tree) if self.link else tree)


class _Link(NamedTuple):
    """A form's last function: its inverse, and whether it can give some targets."""

    inverse: Callable[[np.ndarray], np.ndarray]
    suits: Callable[[np.ndarray], bool]


def _within(low: float, high: float) -> Callable[[np.ndarray], bool]:
    """An angle that is small all over is hard to tell from its sine, and is left to the other forms."""
    return lambda targets: low <= targets.min() and 0.5 < abs(targets).max() <= high


_LINKS = {
    "sqrt": _Link(np.square, lambda targets: targets.min() >= 0),
    "%": _Link(np.reciprocal, lambda targets: targets.min() > 0 or targets.max() < 0),
    "asin": _Link(np.sin, _within(-np.pi / 2, np.pi / 2)),
    "acos": _Link(np.cos, _within(0, np.pi)),
}
SUM, PRODUCT = Form(False), Form(True)
FORMS = (PRODUCT, SUM, Form(False, "sqrt"), Form(False, "%"), Form(True, "asin"), Form(True, "acos"))


def _signs(
    exponents: np.ndarray, outputs: np.ndarray, targets: np.ndarray
) -> tuple[float, list[bool | None]]:
    """The product's sign, and which parts hand it theirs: those of odd exponent, unless the targets disagree."""
    signs = np.where(outputs < 0, -1.0, 1.0)
    signed = np.round(exponents) % 2 == 1
    agreement = np.sign(targets) * signs[signed].prod(axis=0)
    for part, flips in enumerate(signs):
        if abs(agreement @ flips) > abs(agreement.sum()) + np.sqrt(len(targets)):
            signed[part] ^= True
            agreement *= flips
    has_signs = [(row < 0).any() for row in outputs]
    return np.sign(agreement.sum()) or 1.0, [
        bool(s) if has else None for s, has in zip(signed, has_signs, strict=True)
    ]
