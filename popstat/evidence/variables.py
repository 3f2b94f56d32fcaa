"""Which variables a program's accuracy rests on, found by shuffling their values among the held-out cases.

1. A case is run as it is, and in a few copies that take some variables' values from other cases.
2. If the target does not depend on those variables, the true case is as likely as any copy to have the least error.
3. So the rank of its error among theirs has a known mean and variance, whatever the errors' distribution.

With all the variables shuffled at once, this tests whether a program has learned anything.
"""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from evolve import Population
from evolve.problems.base import CaseTable
from evolve.t_test import SampleMean
from popstat.evidence.evaluator import order
from popstat.evidence.verdicts import NOT_DETECTED, REAL, UNTESTABLE

COLUMNS = ("variable", "importance", "low", "high", "runs", "in_solution", "verdict")
MOST_CASES, COPIES = 1000, 8
KEPT_ERRORS = 0.95  # the largest errors are cut down to this quantile, so that no pole decides an importance
LEVEL = 0.01  # for all the variables together
NEGLIGIBLE = 1e-6  # an importance that is only rounding
CONSTANT_NATS = 3  # what the value of a constant adds to a program's length


class InputShuffles:
    """Some programs' errors on held-out cases, as these are and with variables shuffled.

    Attributes:
        variables: The language's inputs that differ between cases.
        evaluations: The runs of a program on the cases so far.
    """

    def __init__(self, programs: Population, cases: CaseTable, rng: np.random.Generator) -> None:
        self.programs, self._cases = programs, cases
        varying = (name for name, column in cases.inputs.items() if (column != column[0]).any())
        self.variables = [name for name in varying if (name, 0) in programs.language.symbols]
        self.evaluations = 0
        self._rows = rng.permutation(len(cases.targets))[:MOST_CASES]
        self._donors = np.concatenate([self._rows, *(rng.permutation(self._rows) for _ in range(COPIES))])
        self._unrelated = self._errors(self.variables)

    def uses(self, variable: str) -> np.ndarray:
        return np.array([(variable, 0) in self.programs.nodes(k) for k in range(len(self.programs))], bool)

    def log_p(self, variable: str | None = None) -> np.ndarray:
        """For each program, against the hypothesis that the target does not depend on the variable, or on any."""
        errors = self._unrelated if variable is None else self._errors([variable])
        ranks = np.sum([order(errors[:, [copy]], errors) for copy in range(1 + COPIES)], axis=0)
        spread = np.sqrt(np.mean(ranks**2, axis=1).sum(axis=1))
        return log_ndtr(-ranks[:, 0].sum(axis=1) / np.maximum(spread, 1))

    def importance(self, variable: str) -> np.ndarray:
        """The rise in each program's mean error, as a share of its error when all the variables are shuffled."""
        if not self.uses(variable).any():
            return np.zeros(len(self.programs))
        found = []
        for errors, unrelated in zip(self._errors([variable]), self._unrelated[:, 1:], strict=True):
            misses = unrelated[np.isfinite(unrelated) & (unrelated > 0)]
            most = np.quantile(misses, KEPT_ERRORS) if len(misses) else 1.0
            errors, unrelated = np.minimum(errors, most) / most, np.minimum(unrelated, most) / most
            found.append(np.mean(errors[1:] - errors[0]) / (unrelated.mean() or 1))
        return np.array(found)

    def _errors(self, shuffled: Collection[str]) -> np.ndarray:
        """[program, copy, case], where copy 0 is the true case. A failure is an infinite error."""
        inputs, targets, errors_on = self._cases
        rows = np.tile(self._rows, 1 + COPIES)
        copies = {name: column[self._donors if name in shuffled else rows] for name, column in inputs.items()}
        self.evaluations += len(self.programs) * (1 + COPIES)
        with np.errstate(all="ignore"):
            errors = errors_on(self.programs, copies, targets[rows])
        return np.where(np.isnan(errors), np.inf, errors).reshape(
            len(self.programs), 1 + COPIES, len(self._rows)
        )


def description_length(programs: Population) -> np.ndarray:
    """In nats. A program that was fitted to the cases that test it is one of about e to this power.

    Adding it to `log_p` therefore corrects for all the programs of its size that a search could have tried.
    """
    constants = np.add.reduceat(programs.symbols == programs.language.constant, programs.offsets[:-1])
    return programs.sizes * np.log(len(programs.language)) + CONSTANT_NATS * constants


def variables_table(
    of_runs: Sequence[InputShuffles],
    solution: InputShuffles | None,
    is_exact: bool,
    is_held_out: bool,
    is_given: bool = False,
) -> pd.DataFrame:
    """The runs' best programs give the importance and its interval. The reference solution gives the verdict.

    Runs often miss a variable that matters, and share a useless one that happens to fit the training cases.
    A given solution that is not exact says nothing of a variable that it leaves out, since no search chose that.
    Nor does any such solution without held-out cases, where a larger and better one may have failed its test.
    """
    variables = list(dict.fromkeys(name for shuffles in of_runs for name in shuffles.variables))
    used = [name for name in variables if solution and solution.uses(name)[0]]
    can_rule_out = is_exact or (is_held_out and not is_given)
    rows = []
    for name in variables:
        mean = SampleMean.of(np.concatenate([shuffles.importance(name) for shuffles in of_runs]))
        runs = sum(int(shuffles.uses(name).sum()) for shuffles in of_runs)
        in_solution = solution.importance(name)[0] if solution else np.nan
        verdict = NOT_DETECTED if solution and (can_rule_out or name in used) else UNTESTABLE
        if solution and in_solution > NEGLIGIBLE:
            fitted = 0 if is_held_out else description_length(solution.programs)[0]
            is_real = is_exact or solution.log_p(name)[0] + fitted <= np.log(LEVEL / len(used))
            # The correction for fitting is so strict that to fail it says nothing against a variable.
            verdict = REAL if is_real else NOT_DETECTED if is_held_out else UNTESTABLE
        rows.append((name, mean.value, *mean.interval(), runs, in_solution, verdict))
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.sort_values(["verdict", "in_solution", "importance"], ascending=False, ignore_index=True)
