"""Scaling by a power law of all the inputs, and the relative error that goes with it."""

import numpy as np

from evolve.errors import InputError
from evolve.problems.numeric import Numeric, Sample, share_wrong
from evolve.problems.projection import Projection, logarithms
from evolve.programs.powers import Factor, product
from evolve.programs.printing import Nodes

ROUNDING = 1e-11  # an exponent this near to a multiple of a half is written as one


class PowerLaw:
    """Scales a program f to c x1^a1 x2^a2 ... f^b, by least squares on the logarithms of absolute values.

    A factor keeps its sign where its exponent is nearest to an odd number. Inputs that are ever zero take no part.
    """

    def __init__(self, problem: Numeric) -> None:
        self.training, self.held_out = problem.training, problem.held_out or problem.training
        targets, inputs = self.training.targets, self.training.interpreter.inputs
        if problem.loss is share_wrong or not (targets.all() and self.held_out.targets.all()):
            raise InputError(
                f"power scaling needs targets that are numbers and never zero, and those of {problem.name} are not"
            )
        self.names = [name for name in inputs if (name, 0) in problem.language.symbols and inputs[name].all()]
        design = logarithms(self._bases(self.training))
        self.projection = Projection(design, logarithms(targets), np.ones(len(targets)))

    def fit(self, outputs: np.ndarray) -> np.ndarray:
        """A row for each row of training outputs: the sign and logarithm of c, and the exponents."""
        fitted = self.projection.coefficients(logarithms(outputs))
        agreement = self._signs(fitted, outputs, self.training) @ np.sign(self.training.targets)
        return np.column_stack([np.where(agreement < 0, -1, 1), fitted])

    def apply(self, constants: np.ndarray, outputs: np.ndarray, sample: Sample) -> np.ndarray:
        sign, fitted = constants[:, :1], constants[:, 1:]
        sizes = np.exp(fitted[:, :-1] @ logarithms(self._bases(sample))) * abs(outputs) ** fitted[:, -1:]
        return sign * self._signs(fitted, outputs, sample) * sizes

    def write(self, constants: np.ndarray, nodes: Nodes) -> Nodes:
        sign, log_scale, *exponents = constants.tolist()
        bases = [*([(name, 0)] for name in self.names), list(nodes)]
        lowest = np.hstack([self._bases(self.training), self._bases(self.held_out)])[1:].min(axis=1)
        factors = []
        for base, exponent, may_be_negative in zip(bases, exponents, [*(lowest < 0), True], strict=True):
            half = round(2 * exponent) / 2
            signed = round(exponent) % 2 == 1 if may_be_negative else None
            factors.append(Factor(base, half if abs(exponent - half) < ROUNDING else exponent, signed))
        return product(sign * np.exp(log_scale), factors)

    def _bases(self, sample: Sample) -> np.ndarray:
        """The inputs, after a row of e, whose exponent is the logarithm of c."""
        inputs = [sample.interpreter.inputs[name] for name in self.names]
        return np.array([np.exp(np.ones(len(sample.targets))), *inputs])

    def _signs(self, exponents: np.ndarray, outputs: np.ndarray, sample: Sample) -> np.ndarray:
        is_odd = np.round(exponents) % 2
        negatives = is_odd[:, :-1] @ (self._bases(sample) < 0) + is_odd[:, -1:] * (outputs < 0)
        return 1 - 2 * (negatives % 2)


def log_error(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The root mean square of ln(output / target). A wrong sign counts as in the complex logarithm: pi."""
    ratios = outputs / targets
    return np.sqrt(np.mean(np.log(abs(ratios)) ** 2 + np.pi**2 * (ratios < 0), axis=1))
