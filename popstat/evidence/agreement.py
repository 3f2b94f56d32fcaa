"""Whether a problem gives programs the errors that a log has for them."""

from decimal import Decimal

import numpy as np
import pandas as pd

from evolve import InputError, Population, Problem
from popstat.evidence.evaluator import Evaluator, order, translated
from popstat.evidence.logs import best_lead

CHECKED_PROGRAMS = 200
CORRELATED = 0.5  # a rank correlation that shows two errors to be related
ARITHMETIC = 1e-4  # of an error's distance from the best, for sums in single precision or in another order
NOISE = 20  # times the gap between two evaluations. Noise puts a third that far away once in 35
MOST_DIFFERING = 0.1  # of the programs


class LoggedErrorCheck:
    """Some of the logged programs that did not fail, with the problem's `own` errors beside theirs."""

    def __init__(self, problem: Problem, logged: Population) -> None:
        self._evaluator = Evaluator(problem)
        programs = translated(logged.take(logged.sizes > 0), problem.language)
        self.programs = programs.take(np.flatnonzero(np.isfinite(programs.errors))[:CHECKED_PROGRAMS])
        self.logged = self.programs.errors
        self.own = self._evaluator.errors(self.programs)
        both = pd.DataFrame({"logged": self.logged, "own": self.own})[np.isfinite(self.own)]
        self.correlation = both.rank().corr().iloc[0, 1]  # NaN without logged errors

    @property
    def is_opposite(self) -> bool:
        return bool(self.correlation < -CORRELATED)

    def check_runnable(self) -> None:
        """Experiments on a problem that fails where the runs did not would only show what fails."""
        failed = np.flatnonzero(np.isinf(self.own))
        if len(failed) > len(self.own) / 2:
            raise InputError(
                f"{self._evaluator.problem.name} fails on {len(failed)} of {len(self.own)} programs that have an "
                f"error in the log, such as {self.programs.text(failed[0])}; check that it is the problem "
                "that these runs faced"
            )

    def disagreement(self) -> str:
        """How the two errors differ by more than rounding and noise, or nothing if they do not."""
        unequal = np.flatnonzero(order(self.own, self.logged))
        if not len(unequal):
            return ""
        own, logged = self.own[unequal], self.logged[unequal]
        distance = logged - self.logged.min() + best_lead(self.logged)
        rounding = _rounding(self.logged)[unequal] + ARITHMETIC * distance
        with np.errstate(invalid="ignore", over="ignore"):  # failed programs have infinite errors
            noise = NOISE * np.abs(own - self._evaluator.errors(self.programs.take(unequal)))
            differing = unequal[np.isinf(own) | (np.abs(own - logged) > rounding + noise)]
        if len(differing) > MOST_DIFFERING * len(self.own):
            shown = differing[self.programs.sizes[differing].argmin()]
            return (
                f"for {len(differing)} of {len(self.own)} programs, such as {self.programs.text(shown)}, "
                f"which has {self.own[shown]:.8g} and was logged with {self.logged[shown]:.8g}"
            )
        if self.correlation < CORRELATED:
            return f"in their order (rank correlation {self.correlation:.2f})"
        return ""


def _rounding(logged: np.ndarray) -> np.ndarray:
    """How far each error may have moved when it was logged.

    A log keeps a number of decimals, a number of significant digits, or single precision. The longest of its
    numbers show how many.
    """
    numbers = [Decimal(repr(error)).normalize() for error in logged.tolist()]
    digits = np.array([len(number.as_tuple().digits) for number in numbers])
    first_places = np.array([number.adjusted() for number in numbers])
    last_decimal = min((first_places - digits + 1).min(), 0)
    last_places = np.maximum(first_places - digits.max() + 1, last_decimal)
    with np.errstate(over="ignore"):
        is_single = (logged.astype(np.float32) == logged).all()
    return 10.0**last_places / 2 + is_single * np.finfo(np.float32).eps * np.abs(logged)
