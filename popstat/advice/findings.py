"""The flaws that a run's measures can show. To add one, write its test and list it in FINDINGS."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from popstat.profile.best_programs import BestProgram
from popstat.store.records import ReferenceRecord

ROUNDING = 1e-6  # of the size of a run's errors
LATE, FEWEST_LATE = 1 / 3, 3  # of a run's generations
# The next three are shares of a run's `unit`.
NEAR_CONSTANT = 0.15
PROGRESS = 0.05
CLEARLY_WORSE = 0.1
FAR_BETTER = 0.5  # a factor on an error that is a distance from the targets
FEW_PROGRAMS, FEW_BEHAVIOURS = 0.3, 0.1  # distinct ones, as shares of a population
GROWTH, SMALL_SIZE = 3, 20  # growth up to a mean of so many nodes is not counted
MANY_FAILED = 0.1

Numbers = dict[str, float] | None  # the evidence in one run, or None if the run does not have the flaw


class MeasuredRun:
    """One run's measures, in the generations in which some program has an error."""

    def __init__(
        self, measures: pd.DataFrame, found: BestProgram, reference: ReferenceRecord | None = None
    ) -> None:
        self.measures, self.found, self.reference = measures, found, reference
        self.rows = measures[np.isfinite(measures.best_error)].set_index("generation")
        self.best_so_far = self.rows.best_error.cummin()
        self.first, self.best = self.best_so_far.iloc[[0, -1]]
        self.late = self.rows.tail(1 + max(round(LATE * (len(self.rows) - 1)), FEWEST_LATE))

    @cached_property
    def span(self) -> float:
        """From the best error of all up to that of a typical program at the start."""
        typical = self.rows.median_error.iloc[0]
        return (typical if np.isfinite(typical) else self.first) - self.best

    @cached_property
    def rounding(self) -> float:
        """The span alone will not do, since a typical random program may have a huge error or a penalty."""
        return ROUNDING * min(self.span, max(abs(self.first), 1))

    def unit(self, error: float) -> float:
        """What a change in an error is compared with: the error itself, if it is a distance from perfection.

        A fitness may be negated or have an offset. So unless the error is known to compare outputs with targets,
        the unit is at most the span, which no offset moves. A fitness that has just passed zero is not small for
        that reason, so the run's whole gain stands in for it.
        """
        size = error if error >= 0 else max(-error, self.first - self.best)
        has_targets = self.rows.constant_test_error.notna().any()
        return max(size if has_targets else min(size, self.span), self.rounding)

    @property
    def needed_lead(self) -> float:
        """By how much its best program must beat a constant, if the run is not to count as stalled there."""
        return NEAR_CONSTANT * self.unit(self.best)

    @cached_property
    def is_solved(self) -> bool:
        """Without the problem's own word, an error of zero counts, unless most programs have it from the start."""
        last = self.rows.loc[self.rows.best_error.idxmin(), ["best_error", "test_error"]]
        return self.found.solved or last.abs().max() < self.rounding

    @cached_property
    def late_progress(self) -> dict[str, float]:
        start, end = self.late.index[[0, -1]]
        return {"start": start, "end": end, "early": self.best_so_far[start], "best": self.best}

    @property
    def is_improving(self) -> bool:
        return self.late_progress["early"] - self.best > PROGRESS * self.unit(self.best)


def _constant(run: MeasuredRun) -> Numbers:
    """On a target that is noise the training error falls, so the test error decides too."""
    best = run.rows.loc[run.rows.best_error.idxmin()]
    if best.constant_error - run.best <= run.needed_lead:
        return {"best": run.best, "constant": best.constant_error, "tested": False}
    if not run.found.beats_constant and best.test_error >= (1 - PROGRESS) * best.constant_test_error:
        return {"best": best.test_error, "constant": best.constant_test_error, "tested": True}
    return None


def _scale(run: MeasuredRun) -> Numbers:
    """Scaling makes any program as good as a constant, and a program that is only that proves nothing."""
    scaled, unscaled = run.rows.scaled_error, np.fmin(run.best, run.rows.constant_error.iloc[0])
    if not scaled.min() < FAR_BETTER * unscaled:
        return None
    return {"best": run.best, "scaled": scaled.min(), "start": scaled.idxmin()}


def _missing_function(run: MeasuredRun) -> Numbers:
    if not (run.reference and run.reference["missing"]):
        return None
    return {"best": run.reference["own_error"], "reference": run.reference["error"]}


def _no_progress(run: MeasuredRun) -> Numbers:
    if run.first - run.best > PROGRESS * run.unit(run.best):
        return None
    return {"early": run.first, "best": run.best}


def _takeover(run: MeasuredRun) -> Numbers:
    programs, behaviours = run.late[["distinct_programs", "distinct_behaviours"]].iloc[1:].median()
    if run.is_improving or not (programs < FEW_PROGRAMS or behaviours < FEW_BEHAVIOURS):
        return None
    return run.late_progress | {"programs": programs, "behaviours": behaviours}


def _bloat(run: MeasuredRun) -> Numbers:
    """From some generation on, the size is multiplied by far more than the error is divided by."""
    sizes = run.rows.mean_size
    growth = sizes.iloc[-1] / sizes.clip(lower=SMALL_SIZE)
    improvement = 1 + (run.best_so_far - run.best) / (run.unit(run.best) or 1)
    excess = (growth / improvement)[growth >= GROWTH]
    if not excess.max() >= GROWTH - 1:
        return None
    start = excess.idxmax()
    grown = {"start": start, "small": sizes[start], "large": sizes.iloc[-1]}
    return grown | {"early": run.best_so_far[start], "best": run.best}


def _lost_best(run: MeasuredRun) -> Numbers:
    errors = run.rows.best_error
    if errors.iloc[-1] - run.best <= CLEARLY_WORSE * run.unit(run.best):
        return None
    return {"start": errors.idxmin(), "best": run.best, "last": errors.iloc[-1]}


def _overfitting(run: MeasuredRun) -> Numbers:
    """The test error rose while the training error fell, or it stayed where it was while that was halved.

    The least of many noisy test errors is flattered, so each is a median of three generations.
    """
    tests = run.rows.test_error.dropna().clip(upper=np.finfo(float).max / 2)
    tests = tests.rolling(3, center=True).median().dropna()
    if tests.empty:
        return None
    start, last, best = tests.idxmin(), tests.iloc[-1], run.best_so_far[tests.index[-1]]
    gains, unit = run.best_so_far - best, run.unit(best)
    has_risen = last - tests[start] > CLEARLY_WORSE * run.unit(tests[start])
    if not (has_risen and gains[start] > PROGRESS * unit):
        start = (tests - last <= PROGRESS * run.unit(last)).idxmax()  # the first that is as good as the last
        if gains[start] <= unit:
            return None
    trained = {"start": start, "early": run.best_so_far[start], "best": best}
    return trained | {"early_test": tests[start], "last_test": last}


def _failures(run: MeasuredRun) -> Numbers:
    """Random programs often fail, and selection removes them at once, so the first generation is left out."""
    share = run.measures.failed.iloc[1:].mean()
    return {"share": share} if share >= MANY_FAILED else None


def _still_improving(run: MeasuredRun) -> Numbers:
    return run.late_progress if run.is_improving else None


class Finding(NamedTuple):
    """A flaw, with its test, its words and the changes that may cure it."""

    title: str
    test: Callable[[MeasuredRun], Numbers]
    evidence: str  # a template for the test's numbers. What stands after ` | ` needs a number that may be NaN
    changes: tuple[str, ...]  # keys of CHANGES. Untried, the advice is the first that suits the runs
    when_solved: bool = False  # whether a run that solved its problem can have it
    yields_to: tuple[str, ...] = ()  # the findings that say the same more exactly


_BETTER_SEARCH = ("scaling", "lexicase", "stronger-selection", "mutation", "taller", "editing")
_LATE = "the best {error} went from {early} in generation {start} to {best} in generation {end}"
UNSOLVED = "unsolved"  # named only if a change is shown to help

MISSING_FUNCTION = "missing-function"

FINDINGS = {  # the most important first
    MISSING_FUNCTION: Finding(
        "A far better solution needs a function that the language lacks",
        _missing_function,
        "the reference solution uses {missing}, and its {error} is {reference}. The best that was found with the "
        "language's own functions has {best}",
        ("functions",),
    ),
    "constant": Finding(
        "The search stalled at a constant",
        _constant,
        "the best program's {kind} {error} is {best}, and a constant's is {constant}",
        _BETTER_SEARCH,
    ),
    "no-progress": Finding(
        "The search got no further than its first generation",
        _no_progress,
        "the best {error} was {early} in the first generation, and never got past {best}",
        _BETTER_SEARCH,
        yields_to=("constant", "still-improving"),
    ),
    "scale": Finding(
        "The search made far better programs than its best, but with the wrong scale",
        _scale,
        "the best {error} was {best}, but a program of generation {start} has {scaled} once a factor and an offset "
        "are fitted to it",
        ("scaling",),
    ),
    "overfitting": Finding(
        "The programs overfit",
        _overfitting,
        "from generation {start} on, the training {error} went from {early} to {best}, but the test {error} went "
        "from {early_test} to {last_test}",
        ("smaller", "double-tournament", "scaling", "lexicase"),
    ),
    "failures": Finding(
        "Many programs fail",
        _failures,
        "{share} of the programs after the first generation have no finite {error}, as happens when a function "
        "overflows or is not protected",
        ("smaller", "double-tournament"),
        when_solved=True,
    ),
    "takeover": Finding(
        "Copies took over the population",
        _takeover,
        f"{_LATE}. In that time {{programs}} of a generation's programs were distinct"
        " | , and {behaviours} had distinct behaviours",
        ("lexicase", "scaling", "mutation", "weaker-selection", "larger-population", "editing"),
    ),
    "lost-best": Finding(
        "The search lost its best program",
        _lost_best,
        "the best {error} was {best} in generation {start}, but {last} in the last generation. "
        "A hall of fame would have kept that program",
        ("elite", "mu-plus-lambda", "stronger-selection"),
        when_solved=True,
    ),
    "bloat": Finding(
        "The programs bloated",
        _bloat,
        "from generation {start} on, the mean size grew from {small} to {large} nodes, while the best {error} went "
        "from {early} to {best}",
        ("double-tournament", "smaller"),
        when_solved=True,
    ),
    "still-improving": Finding(
        "The search was still improving when it ended", _still_improving, _LATE, ("longer", *_BETTER_SEARCH)
    ),
    UNSOLVED: Finding(
        "The search did not solve the problem, and another set-up does better",
        lambda run: run.late_progress,
        _LATE,
        _BETTER_SEARCH,
        yields_to=("constant", "no-progress", "scale", "takeover", "still-improving"),
    ),
}


def measured_runs(
    measures: pd.DataFrame, bests: Sequence[BestProgram], reference: ReferenceRecord | None = None
) -> list[MeasuredRun]:
    """Those that have errors in two generations or more. One generation shows no progress, nor any lack of it."""
    return [
        MeasuredRun(rows, bests[run], reference)
        for run, rows in measures.groupby("run")
        if np.isfinite(rows.best_error).sum() > 1
    ]


def lead_over_a_constant(runs: Sequence[MeasuredRun]) -> float:
    """What the best of the runs needs."""
    return min(runs, key=lambda run: run.best).needed_lead if runs else 0


def find(runs: Sequence[MeasuredRun]) -> dict[str, pd.DataFrame]:
    """The findings that at least half of the runs have, each with a row of numbers for every such run."""
    found = {}
    for name, finding in FINDINGS.items():
        tested = (finding.test(run) for run in runs if finding.when_solved or not run.is_solved)
        numbers = list(filter(None, tested))
        if numbers and 2 * len(numbers) >= len(runs):
            found[name] = pd.DataFrame(numbers, dtype=float)
    return {name: rows for name, rows in found.items() if not found.keys() & FINDINGS[name].yields_to}
