"""What every problem provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import lru_cache
from inspect import getattr_static, isfunction
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from evolve.problems.checking import giving_errors
from evolve.problems.probe import Probe
from evolve.programs.formulas import Formula
from evolve.programs.language import Language
from evolve.programs.population import Population


class CaseTable(NamedTuple):
    """Cases, with the way to score programs on others like them."""

    inputs: Mapping[str, np.ndarray]  # a row for each case
    targets: np.ndarray
    errors: Callable[[Population, Mapping[str, np.ndarray], np.ndarray], np.ndarray]  # [program, case]


@lru_cache(maxsize=2)
def case_orders(cases: int, shuffles: int) -> np.ndarray:
    """A row with the cases in their own order, and then a row for each shuffle."""
    orders = np.tile(np.arange(cases, dtype=np.int32), (1 + shuffles, 1))
    orders[1:] = np.random.default_rng([cases, shuffles]).permuted(orders[1:], axis=1)
    return orders


class Problem(ABC):
    """What a GP run tries to solve: a set of symbols, and an error to minimise.

    To define your own, make a subclass that sets `name` and `language` and defines `errors`. The rest is optional.
    """

    name: str
    language: Language
    tolerance: float = 1e-6  # a run succeeds with an error under this
    evaluations: int = 80_000  # the budget of a run, unless another is asked for
    limits: Mapping[str, int] = MappingProxyType({})  # its own max_height or max_size, if any
    error_note: str = ""  # a clause for the output on what the error is, where that had to be decided

    def __init_subclass__(cls, **options: Any) -> None:
        """Whoever asks a problem for errors gets an array of floats, or a line that names the mistake."""
        super().__init_subclass__(**options)
        for name in ("errors", "test_errors"):
            method = getattr_static(cls, name)
            is_new = method is not vars(Problem)[name] and not hasattr(method, "gives_errors")
            if is_new and isfunction(method):
                setattr(cls, name, giving_errors(method))

    @abstractmethod
    def errors(self, programs: Population) -> np.ndarray:
        """The training error of each program."""

    def errors_by_case(self, programs: Population) -> tuple[np.ndarray, np.ndarray]:
        """The programs' errors as `errors` gives them, and a table of each program's error on each training case.

        Lexicase selection needs this. Both should come from one evaluation.
        """
        raise NotImplementedError(f"{self.name} has no errors by case")

    @property
    def has_cases(self) -> bool:
        """Whether `errors_by_case` can be used. It cannot if a subclass redefines `errors` without redefining
        it too.
        """
        return self._is_current("errors_by_case", "errors")

    def test_errors(self, programs: Population) -> np.ndarray:
        """The error of each program on held-out cases; the training error where there are none."""
        return self.errors(programs)

    @property
    def has_test_set(self) -> bool:
        """Whether `test_errors` has cases of its own."""
        return type(self).test_errors is not Problem.test_errors

    def held_out_cases(self) -> CaseTable | None:
        """The cases that `test_errors` uses, or None if the problem does not expose its inputs and targets."""
        return None

    def constant_error(self, held_out: bool = False) -> float:
        """The error of the best constant prediction, or NaN if it is not known.

        The constant is chosen on the training cases. With `held_out`, it is scored on the held-out ones.
        """
        return np.nan

    @property
    def has_map(self) -> bool:
        """Whether the problem runs its own evaluations in parallel. If so, it is not sent to a worker process."""
        return False

    @property
    def rounding(self) -> float:
        """Errors nearer to zero than this differ only by rounding, so they tie."""
        return min(self.tolerance, Problem.tolerance)

    def solved(self, programs: Population) -> np.ndarray:
        """Which programs solve the training cases. The programs must already have their training errors."""
        return programs.errors < self.tolerance

    def passed(self, programs: Population) -> np.ndarray:
        """Which programs solve the held-out cases. A run succeeds with a program that is both `solved` and
        `passed`.
        """
        return self.solved(programs.scored(self.test_errors(programs)))

    def model(self, programs: Population) -> Population:
        """The programs as they are really scored, with any fitted scaling written in. Reports show these."""
        return programs

    def formula(self, program: Population) -> Formula:
        """The first program's `model` as a `Formula`, for infix, LaTeX or SymPy. By default symbols keep their
        names.
        """
        return Formula(list(self.model(program).nodes(0)))

    def probe(self, rng: np.random.Generator, cases: int) -> Probe | None:
        """An interpreter that runs programs on a few training inputs, or None if the problem has no inputs.

        A sampler may use this probe to see what a program computes. It never sees the targets.
        """
        return None

    def shuffled(self, rng: np.random.Generator) -> "Problem | None":
        """A copy of the problem with its targets shuffled among the cases, as a control with nothing to learn.

        Training and held-out targets are shuffled separately. It is None if the problem does not expose its
        targets. Call it on the result of `for_run`, which may have drawn new targets.
        """
        return None

    def errors_with_shuffles(self, programs: Population, shuffles: int, held_out: bool = False) -> np.ndarray:
        """From one evaluation, a row for each program: its error, and then its errors with shuffled targets.

        The shuffles are the same at every call. With `held_out`, the cases are those of `test_errors`.
        """
        raise NotImplementedError(f"{self.name} has no targets to shuffle")

    @property
    def has_targets(self) -> bool:
        """Whether `errors_with_shuffles` can be used. It cannot if a subclass changes only how programs are scored."""
        return self._is_current("errors_with_shuffles", "errors", "test_errors", "outputs")

    def _is_current(self, method: str, *basis: str) -> bool:
        """Whether a subclass defines a method, and no later one redefines what that has to agree with."""
        nearest = next(kind for kind in type(self).__mro__ if vars(kind).keys() & {method, *basis})
        return nearest is not Problem and method in vars(nearest)

    def for_run(self, run: int, rng: np.random.Generator) -> "Problem":
        """The problem for one run. Most return themselves, but some draw a new target or a new fold for each run."""
        return self
