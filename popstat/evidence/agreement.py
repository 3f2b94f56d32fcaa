"""Whether a problem gives programs the errors that a log has for them."""

import numpy as np
import pandas as pd

from evolve import InputError, Population, Problem
from popstat.evidence.evaluator import Evaluator, order, translated
from popstat.evidence.logs import best_lead

CHECKED_PROGRAMS = 200
CORRELATED = 0.5  # a rank correlation that shows two errors to be related
LOGGED_ROUNDING = 0.05  # of an error's distance from the best, for logs that keep few digits
NOISE = 20  # times the gap between two evaluations. Noise puts a third that far away once in 35
MOST_DIFFERING = 0.1  # of the programs


class Rescoring:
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
        rounding = LOGGED_ROUNDING * (logged - self.logged.min() + best_lead(self.logged))
        with np.errstate(invalid="ignore", over="ignore"):  # failed programs have infinite errors
            noise = NOISE * np.abs(own - self._evaluator.errors(self.programs.take(unequal)))
            differing = unequal[np.isinf(own) | (np.abs(own - logged) > rounding + noise)]
        if len(differing) > MOST_DIFFERING * len(self.own):
            shown = differing[self.programs.sizes[differing].argmin()]
            return (
                f"for {len(differing)} of {len(self.own)} programs, such as {self.programs.text(shown)}, "
                f"which has {self.own[shown]:.8g} and was logged with {self.logged[shown]:.8g}"
            )
        return (
            f"in their order (rank correlation {self.correlation:.2f})"
            if self.correlation < CORRELATED
            else ""
        )
