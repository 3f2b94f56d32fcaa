"""Problems that compare a program's outputs with targets."""

import warnings
from collections.abc import Callable, Mapping
from copy import copy
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from evolve.errors import InputError
from evolve.kernel import in_any_order, kernel
from evolve.problems.base import CaseTable, Problem, case_orders
from evolve.problems.checking import check_case_memory
from evolve.problems.probe import Loss, Probe
from evolve.programs.formulas import Formula
from evolve.programs.interpreter import Interpreter
from evolve.programs.language import Language
from evolve.programs.population import Population

Cases = tuple[Mapping[str, ArrayLike], ArrayLike]  # inputs by name, and targets

HIT = 0.01  # Koza's test of success: every case is this close
MAX_CASES = 1_000_000  # that are drawn on request
_OUTPUTS_AT_ONCE = 1 << 17


def rmse(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    if outputs.shape[1:] != targets.shape:
        raise ValueError(f"outputs of shape {outputs.shape} do not match {len(targets)} targets")
    return np.sqrt(_squared_distances(outputs, targets) / len(targets))


@kernel
def _squared_distances(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    distances = np.empty(len(outputs))
    for program in range(len(outputs)):
        distances[program] = _squared_distance(outputs, program, targets)
    return distances


@in_any_order
def _squared_distance(outputs: np.ndarray, program: int, targets: np.ndarray) -> float:
    total = 0.0
    for case in range(len(targets)):
        total += (outputs[program, case] - targets[case]) ** 2
    return total


def summed_error(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.abs(outputs - targets).sum(axis=1)


def largest_error(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.abs(outputs - targets).max(axis=1)


def share_wrong(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The share of cases on the wrong side, where a positive number means true."""
    wrong = np.mean((outputs > 0) != (targets > 0), axis=1)
    return np.where(np.isfinite(outputs).all(axis=1), wrong, np.inf)


def relative_tolerance(targets: np.ndarray) -> float:
    """A millionth of the targets' spread, or of their value if they are all equal."""
    return Problem.tolerance * float((targets.std() if np.ptp(targets) else abs(targets[0])) or 1.0)


class Sample(NamedTuple):
    """Cases that are ready to run programs on."""

    interpreter: Interpreter
    targets: np.ndarray

    def shuffled(self, rng: np.random.Generator) -> "Sample":
        return self._replace(targets=rng.permutation(self.targets))


class Numeric(Problem):
    """Regression or classification on fixed cases.

    Args:
        name: What results call it.
        language: The functions and terminals. Each terminal is the name of an input, or a number such as `1`.
        train: The inputs by name, and the targets.
        test: The same for the held-out cases, if there are any.
        loss: A function that takes the outputs, with a row for each program, and the targets. It returns each
            program's error.
    """

    hit: float | None = None  # if set, success is every output this near its target, whatever the tolerance
    scaling: str | None = None
    is_fitted = False  # whether outputs pass through `_fitted`

    def __init__(
        self, name: str, language: Language, train: Cases, test: Cases | None = None, loss: Loss = rmse
    ) -> None:
        self.name, self.language, self.loss = name, language, loss
        self.training = self._prepare(train)
        self.held_out = self._prepare(test) if test else None

    def outputs(self, programs: Population, sample: Sample) -> np.ndarray:
        """The values that are compared with the targets of `sample`, with a row for each program."""
        outputs = sample.interpreter(programs)
        is_known = sample is self.training or not self.is_fitted
        return self._fitted(outputs if is_known else self.training.interpreter(programs), outputs, sample)

    def _fitted(self, trained: np.ndarray, outputs: np.ndarray, sample: Sample) -> np.ndarray:
        """A sample's outputs, after any fit to the targets of the outputs on the training cases."""
        return outputs

    def errors(self, programs: Population) -> np.ndarray:
        return self._measured(programs, self.training, self.loss)

    def errors_by_case(self, programs: Population) -> tuple[np.ndarray, np.ndarray]:
        """The error on a case is the loss on that case alone."""
        targets = self.training.targets
        check_case_memory(len(programs), len(targets))
        table = self._measured(programs, self.training, lambda outputs, _: outputs, len(targets))
        with np.errstate(all="ignore"):
            errors = self.loss(table, targets)
            for case in range(len(targets)):
                table[:, case] = self.loss(table[:, [case]], targets[[case]])
        return errors, table

    @property
    def has_cases(self) -> bool:
        """Whether the loss makes sense for a single case. A correlation, for example, does not."""
        target = self.training.targets[:1]
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                errors = np.asarray(self.loss(np.append(target, [-1, 0.25, 0.75])[:, None], target))
        except Exception:  # whatever a user's loss raises when it is given one case
            return False
        return super().has_cases and len(set(errors[np.isfinite(errors)])) > 1

    def test_errors(self, programs: Population) -> np.ndarray:
        return self._measured(programs, self.held_out or self.training, self.loss)

    @property
    def has_test_set(self) -> bool:
        return self.held_out is not None or type(self).test_errors is not Numeric.test_errors

    @property
    def has_plain_outputs(self) -> bool:
        """Whether the programs' outputs are compared with the targets as they are, with no scaling in between."""
        return type(self).outputs is Numeric.outputs and not self.is_fitted

    @property
    def has_classes(self) -> bool:
        return self.loss is share_wrong

    def held_out_cases(self) -> CaseTable | None:
        """Whatever the loss, a case's error here is the distance from its target, or 1 for a wrong class."""
        if (type(self).errors, type(self).test_errors) != (Numeric.errors, Numeric.test_errors):
            return None

        def errors(programs: Population, inputs: Mapping[str, np.ndarray], targets: np.ndarray) -> np.ndarray:
            outputs = self.outputs(programs, self._prepare((inputs, targets)))
            if self.loss is share_wrong:
                return 1.0 * ((outputs > 0) != (targets > 0))
            return 1.0 * (outputs != targets) if self.has_classes else np.abs(outputs - targets)

        interpreter, targets = self.held_out or self.training
        return CaseTable(interpreter.inputs, targets, errors)

    def in_language(self, language: Language) -> Self:
        """A copy with the same cases, for programs that have other functions or numbers."""
        other = copy(self)
        other.language = language
        other.training = other._prepare((self.training.interpreter.inputs, self.training.targets))
        if self.held_out:
            other.held_out = other._prepare((self.held_out.interpreter.inputs, self.held_out.targets))
        return other

    def constant_error(self, held_out: bool = False) -> float:
        """The error of the best constant: the mean for squared errors, the median for absolute ones, or the
        commonest class.
        """
        method = "test_errors" if held_out else "errors"
        if getattr(type(self), method) is not getattr(Numeric, method):  # then the loss is not the error
            return np.nan
        seen, scored = self.training.targets, ((held_out and self.held_out) or self.training).targets
        values, counts = np.unique(seen, return_counts=True)
        constants = np.array([seen.mean(), np.median(seen), values[counts.argmax()]])
        with np.errstate(all="ignore"):
            errors = self.loss(np.outer(constants, np.ones(len(seen))), seen)
            best = constants[np.argsort(errors, kind="stable")[0]]
            return float(self.loss(np.full((1, len(scored)), best), scored)[0])

    @property
    def rounding(self) -> float:
        largest_target = float(np.abs(self.training.targets).max(initial=1.0))
        return min(self.tolerance, Problem.tolerance * largest_target)

    def solved(self, programs: Population) -> np.ndarray:
        if self.hit is None:
            return super().solved(programs)
        solved = ~(programs.errors > self.hit * len(self.training.targets))  # only these can be
        solved[solved] = self._measured(programs.take(solved), self.training, largest_error) <= self.hit
        return solved

    def passed(self, programs: Population) -> np.ndarray:
        if self.hit is None:
            return super().passed(programs)
        return self._measured(programs, self.held_out or self.training, largest_error) <= self.hit

    def probe(self, rng: np.random.Generator, cases: int) -> Probe | None:
        if self.language.definitions:  # samplers run a probe's functions in compiled code
            return None
        interpreter = self.training.interpreter
        rows = rng.permutation(interpreter.cases)[:cases]
        inputs = {name: column[rows] for name, column in interpreter.inputs.items()}
        return Probe(self.language, inputs, self.loss, interpreter.cases)

    def shuffled(self, rng: np.random.Generator) -> "Numeric | None":
        if not self.has_targets:
            return None
        return self._with_cases(self.training.shuffled(rng), self.held_out and self.held_out.shuffled(rng))

    def errors_with_shuffles(self, programs: Population, shuffles: int, held_out: bool = False) -> np.ndarray:
        """As for `Problem`. Any scaling is fitted again to each shuffle of the training targets, but never to
        held-out ones.
        """
        sample = (held_out and self.held_out) or self.training
        targets = sample.targets[case_orders(len(sample.targets), shuffles)]
        is_refitted = self.is_fitted and sample is self.training
        controls = [self._with_cases(sample._replace(targets=own), None) for own in targets if is_refitted]

        def errors(batch: Population) -> np.ndarray:
            if not is_refitted:
                outputs = self.outputs(batch, sample)
                return np.column_stack([self.loss(outputs, own) for own in targets])
            trained = sample.interpreter(batch)
            fitted = (control._fitted(trained, trained, sample) for control in controls)
            return np.column_stack(list(map(self.loss, fitted, targets)))

        return _in_batches(errors, programs, sample, len(targets))

    def _with_cases(self, training: Sample, held_out: Sample | None) -> "Numeric":
        changed = copy(self)
        changed.training, changed.held_out = training, held_out
        return changed

    def formula(self, program: Population) -> Formula:
        trained, tested = (
            self.training.interpreter.inputs,
            (self.held_out or self.training).interpreter.inputs,
        )
        inputs = {name: np.append(trained[name], tested[name]) for name in trained.keys() & tested.keys()}
        definitions = self.language.definitions
        return Formula.of(self.model(program).nodes(0), inputs, definitions).simplified(inputs, definitions)

    def _prepare(self, cases: Cases) -> Sample:
        interpreter, targets = Interpreter(self.language, cases[0]), np.asarray(cases[1], np.float64)
        if targets.shape != (interpreter.cases,) or not np.isfinite(targets).all():
            raise InputError(f"{self.name} needs one finite target for each of its {interpreter.cases} cases")
        return Sample(interpreter, np.ascontiguousarray(targets))

    def _measured(self, programs: Population, sample: Sample, loss: Loss, *shape: int) -> np.ndarray:
        """`shape` is that of what the loss gives for each program, if it is more than a number."""
        return _in_batches(
            lambda batch: loss(self.outputs(batch, sample), sample.targets), programs, sample, *shape
        )


def _in_batches(
    measure: Callable[[Population], np.ndarray], programs: Population, sample: Sample, *shape: int
) -> np.ndarray:
    """Each distinct program is measured once, with so few at a time that their outputs stay in the cache."""
    _, firsts, copy_of = np.unique(programs.hashes, return_index=True, return_inverse=True)
    errors = np.empty((len(firsts), *shape))
    step = max(16, _OUTPUTS_AT_ONCE // len(sample.targets))
    with np.errstate(all="ignore"):
        for start in range(0, len(firsts), step):
            errors[start : start + step] = measure(programs.take(firsts[start : start + step]))
    return errors[copy_of]
