"""Problems that fit a few constants to each program's outputs, so that a sampler need only find its shape."""

from typing import TypeVar

import numpy as np

from evolve.errors import InputError, check_choice
from evolve.kernel import in_any_order, kernel
from evolve.problems.base import Problem
from evolve.problems.numeric import Numeric, Sample, share_wrong
from evolve.problems.power_law import PowerLaw, log_error
from evolve.problems.probe import Probe
from evolve.programs.assembly import assembled, call, number
from evolve.programs.language import Language
from evolve.programs.population import Population
from evolve.programs.printing import Nodes

NEGLIGIBLE = 1e-13  # of the targets' size: a term this small is only rounding
FLAT = 1e-10  # outputs that vary by less than this share of their size count as constant
Kind = TypeVar("Kind", bound=Problem)


class Line:
    """Keijzer's linear scaling: a + b f, with a and b by least squares."""

    def __init__(self, problem: Numeric) -> None:
        targets = problem.training.targets
        self.targets = np.where(targets > 0, 1.0, -1.0) if problem.loss is share_wrong else targets

    def fit(self, outputs: np.ndarray) -> np.ndarray:
        """A row of constants for each row of training outputs."""
        return _lines(outputs, self.targets)

    def apply(self, constants: np.ndarray, outputs: np.ndarray, sample: Sample) -> np.ndarray:
        return constants[:, :1] + constants[:, 1:] * outputs

    def write(self, constants: np.ndarray, nodes: Nodes) -> Nodes:
        offset, slope = constants
        if slope == 0:
            return number(offset)
        if abs(slope - 1) > NEGLIGIBLE:
            nodes = call("*", number(slope), nodes)
        return (
            call("+", nodes, number(offset)) if abs(offset) > NEGLIGIBLE * abs(self.targets).mean() else nodes
        )


SCALINGS: dict[str, type[Line | PowerLaw]] = {"linear": Line, "power": PowerLaw}


class Scaled(Numeric):
    """A numeric problem whose programs are scaled to fit the training cases before they are scored.

    Held-out cases are scored with the same constants, and `model` writes them into the program.

    Args:
        problem: The problem without scaling.
        scaling: `linear` scores a + b f in place of a program f. `power` scores c x1^a1 x2^a2 ... f^b, and
            makes the error a relative one: the root mean square of ln(output / target).
    """

    is_fitted = True

    def __init__(self, problem: Problem, scaling: str = "linear") -> None:
        check_choice("scaling", scaling, SCALINGS)
        problem = without_scaling(problem)
        if not isinstance(problem, Numeric) or type(problem).errors is not Numeric.errors:
            raise InputError(
                f"scaling needs a problem that compares numbers with targets, which {problem.name} does not"
            )
        vars(self).update(vars(problem))
        for name in ("tolerance", "hit", "evaluations", "limits"):  # which may be its class's
            setattr(self, name, getattr(problem, name))
        self.unscaled: Numeric = problem
        self.scaling = scaling
        self._fitter = SCALINGS[scaling](problem)
        if scaling == "power":
            self.loss, self.hit = log_error, None
            self.tolerance = max(
                Problem.tolerance, problem.tolerance / np.sqrt(np.mean(self.training.targets**2))
            )

    def _fitted(self, trained: np.ndarray, outputs: np.ndarray, sample: Sample) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self._fitter.apply(self._fitter.fit(trained), outputs, sample)

    def model(self, programs: Population) -> Population:
        with np.errstate(all="ignore"):
            fitted = self._fitter.fit(self.training.interpreter(programs))
        written = (
            self._fitter.write(constants, programs.nodes(k))
            if np.isfinite(constants).all()
            else programs.nodes(k)
            for k, constants in enumerate(fitted)
        )
        return assembled(written, self.language).scored(programs.errors)

    def probe(self, rng: np.random.Generator, cases: int) -> Probe | None:
        return self.unscaled.probe(rng, cases)

    def in_language(self, language: Language) -> "Scaled":
        return Scaled(self.unscaled.in_language(language), str(self.scaling))

    def _with_cases(self, training: Sample, held_out: Sample | None) -> "Scaled":
        return Scaled(self.unscaled._with_cases(training, held_out), str(self.scaling))

    def for_run(self, run: int, rng: np.random.Generator) -> "Scaled":
        drawn = self.unscaled.for_run(run, rng)
        return self if drawn is self.unscaled else Scaled(drawn, str(self.scaling))


@kernel
def _lines(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    lines = np.empty((len(outputs), 2))
    mean_target = targets.mean()
    for program in range(len(outputs)):
        mean, variance, covariance = _moments(outputs, program, targets, mean_target)
        slope = 0.0 if variance <= (FLAT * mean) ** 2 and np.isfinite(mean) else covariance / variance
        lines[program, 0] = mean_target - slope * mean
        lines[program, 1] = slope
    return lines


@in_any_order
def _moments(
    outputs: np.ndarray, program: int, targets: np.ndarray, mean_target: float
) -> tuple[float, float, float]:
    cases = len(targets)
    total = squares = products = 0.0
    for case in range(cases):
        total += outputs[program, case]
    mean = total / cases
    for case in range(cases):
        deviation = outputs[program, case] - mean
        squares += deviation * deviation
        products += deviation * (targets[case] - mean_target)
    return mean, squares / cases, products / cases


def without_scaling(problem: Kind) -> Kind | Numeric:
    return problem.unscaled if isinstance(problem, Scaled) else problem
