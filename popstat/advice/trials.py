"""Trying advice in fresh runs, at equal evaluations.

1. The set-up runs again as it is. That gives the error before, and the evaluations that every other run may take.
2. Each change gets a few runs, which only decide the order in which the changes are tested.
3. In that order a change gets runs of its own, until each finding has a change that helped. Another
   algorithm comes last.

The best of several noisy results flatters its change, so no run of step 2 is part of a reported error.

A trial run ends when its evaluations are spent, and a study after its generations. So a change that evaluates more
programs in a generation, as more mutation does in DEAP, costs somewhat more when it is typed than it did here.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from evolve import InputError, Population, Problem, Scaled, search
from evolve.errors import check_count
from evolve.fingerprint import fingerprint
from evolve.patterns import EliteGP
from evolve.search import generator
from popstat.advice.changes import CHANGES, LAST_RESORT, StudySetup, as_option, suited
from popstat.advice.findings import FINDINGS
from popstat.evidence.forecast import announce_tasks
from popstat.evidence.pace import Pace
from popstat.evidence.progress import RunProgress
from popstat.evidence.ranks import rank_test
from popstat.evidence.standings import LEVEL, without_rounding
from popstat.options import MAX_RUNS
from popstat.store import Folder
from popstat.store.layout import advice_file, trial_run_file
from popstat.store.records import AdviceRecord
from popstat.workers import Workers

SHARES = 6  # of the budget: one for the set-up as it is, two to order the changes, and three to test them
FEWEST_RUNS, USUAL_RUNS = 30, 60
LEAST_GAIN = 0.02  # of the error before
SLOW = 1e-3  # seconds for an evaluation, beyond which advice is tried only if the user asks for it
MOST_CASES = 512  # with more, lexicase selection takes many times as long as the evaluations
UNCHANGED = "unchanged"
_FEWER_CALLS = "It may end sooner. To leave the advice untried, set `trial_runs` to 0."


@dataclass(frozen=True)
class AdviceTrials:
    """How a study tries its advice."""

    setup: StudySetup
    budget: int | None  # in runs. By default it follows from the study's own
    seed: int

    def __post_init__(self) -> None:
        if self.budget is not None:
            check_count("trial_runs", self.budget, 0, MAX_RUNS)
            if 0 < self.budget < FEWEST_RUNS:
                raise InputError(
                    f"trial_runs must be 0 or at least {FEWEST_RUNS}, since fewer runs cannot show a gain"
                )

    def with_missing(self, functions: Sequence[str]) -> "AdviceTrials":
        return replace(self, setup=self.setup._replace(missing=",".join(functions)))

    def store(
        self, folder: Folder, studied: int, findings: Sequence[str], last: Population, workers: Workers
    ) -> str:
        """Make the runs that the folder lacks, and give the name under which it keeps their outcome.

        The study has `studied` runs, and `last` is a last generation.
        """
        runs = min(SHARES * studied, USUAL_RUNS) if self.budget is None else self.budget
        wanted = {change for finding in findings for change in FINDINGS[finding].changes}
        changes = {key: new for key in CHANGES if key in wanted and (new := suited(self.setup, key))}
        may_be_reused = runs >= FEWEST_RUNS and not folder.temporary
        # The folder's settings cover the rest of the code.
        code = (_TrialRuns, Scaled, EliteGP) if may_be_reused else None
        name = fingerprint(list(findings), changes, runs, self.budget, code)[:12]
        if not folder.finished(advice_file(name)):
            options = {key: as_option(self.setup.algorithm, new) for key, new in changes.items()}
            changes.pop("longer", None)  # it takes more evaluations
            untried = self._why_not(runs, last, workers) if changes else "none of it can be tried here"
            record = AdviceRecord(options=options, untried=untried)
            if not untried:
                if "lexicase" in changes and self._problem.errors_by_case(last.best(1))[1].size > MOST_CASES:
                    del changes["lexicase"]
                _TrialRuns(self, folder, name, workers, changes, runs).add_outcome(record, findings)
            folder.write_record(advice_file(name), record)
        return name

    @property
    def _problem(self) -> Problem:
        return self.setup.problem.for_run(0, np.random.default_rng(0))

    def _why_not(self, runs: int, last: Population, workers: Workers) -> str:
        """The reason why no trial runs are made. If there is none and they will take long, the user is told."""
        remedy = f"set `trial_runs` to {USUAL_RUNS} to try it"
        if not runs:
            return "`trial_runs` is 0"
        if runs < FEWEST_RUNS:
            return f"the study has fewer than {FEWEST_RUNS // SHARES} runs; {remedy}"
        pace = Pace.of(self._problem, last)
        if self.budget is None and pace.each > SLOW:
            return f"evaluations are slow; {remedy} anyway"
        calls = runs * len(last) * (self.setup.generations + 1)
        announce_tasks("Trying the advice", pace, calls, runs // SHARES, workers, _FEWER_CALLS)
        return ""


@dataclass
class _TrialRuns:
    """The runs of one study's trials, which its folder keeps one by one."""

    trials: AdviceTrials
    folder: Folder
    name: str
    workers: Workers
    changes: Mapping[str, Mapping[str, Any]]  # the settings of each
    budget: int
    spent: int = 0
    evaluations: int | None = None

    def add_outcome(self, record: AdviceRecord, findings: Sequence[str]) -> None:
        runs = self.budget // SHARES
        unchanged = self._made("testing", [UNCHANGED], runs) if self.changes else None
        if unchanged is None or unchanged.error.isna().any():
            record["untried"] = "no change could be run at equal evaluations"
            return
        self.evaluations, before = int(unchanged.evaluations.median()), unchanged.error.to_numpy()
        helped: dict[str, float] = {}
        solved = {UNCHANGED: int(unchanged.solved.sum())}
        tried, waiting = [change for change in self.changes if change != LAST_RESORT], list(findings)
        has_last_resort = LAST_RESORT in self.changes
        for change in [*self._promising(tried, before), *[LAST_RESORT] * has_last_resort]:
            cured = [finding for finding in waiting if change in FINDINGS[finding].changes]
            reserved = runs if has_last_resort and change != LAST_RESORT else 0
            if not cured or self.spent + runs + reserved > self.budget:
                continue
            after = self._made("testing", [change], runs)
            if has_helped(before, after.error.to_numpy()):
                helped[change], solved[change] = float(after.error.median()), int(after.solved.sum())
                waiting = [finding for finding in waiting if finding not in cured]
            if change == LAST_RESORT:
                tried.append(change)
        record["outcome"] = {
            "error_before": float(np.median(before)),
            "errors_after": helped,
            "solved": solved,
            "tried": tried,
            "runs_each": runs,
            "runs": self.spent,
            "budget": self.budget,
            "evaluations": self.evaluations,
            "has_test_set": bool(self.trials.setup.problem.has_test_set),
        }

    def _promising(self, changes: Sequence[str], before: np.ndarray) -> list[str]:
        """Those of which a few runs did better than the set-up as it is, the best first."""
        if not changes:
            return []
        runs = self._made("ordering", changes, max(2 * len(before) // max(len(changes), 5), 1))
        errors = runs.error.fillna(np.inf)
        ranks = errors.rank().groupby(runs.change).mean().sort_values(kind="stable")
        return [
            change for change in ranks.index if errors[runs.change == change].median() < np.median(before)
        ]

    def _made(self, step: str, changes: Iterable[str], runs: int) -> pd.DataFrame:
        """The `change`, held-out `error`, `solved` and `evaluations` of so many runs of each change."""
        keys = [(change, run) for change in changes for run in range(runs)]
        files = {key: trial_run_file(self.name, step, *key) for key in keys}
        missing = [key for key in keys if not self.folder.finished(files[key])]

        def arguments(key: tuple[str, int]) -> tuple[Any, ...]:
            setup = self.trials.setup.changed(self.changes.get(key[0], {}))
            return setup, self.evaluations, self.trials.seed, step, key[1]

        for key, outcome in self.workers.run("trying advice", trial_run, missing, arguments):
            self.folder.write_record(files[key], outcome)
        self.spent += len(keys)
        return pd.DataFrame({"change": key[0], **self.folder.read_record(files[key])} for key in keys)


def trial_run(setup: StudySetup, evaluations: int | None, seed: int, step: str, run: int) -> dict[str, float]:
    """The held-out error of a fresh run's best program. Without a budget, it takes the set-up's generations."""
    problem = setup.algorithm.posed(setup.problem.for_run(run, generator(seed, run, step, "problem")))
    progress = RunProgress(problem)
    try:
        sampler = setup.algorithm.start(problem, generator(seed, run, step, "search"))
        generations = None if evaluations else setup.generations + 1
        for generation in islice(search(sampler, problem, evaluations), generations):
            progress.add(generation, seconds=0)
        error = float(without_rounding(progress.test_error(), problem.rounding))
        solved = progress.is_solved and progress.outcome()["success"]
    except Exception:  # a user's code may refuse what a change leads to, and that must not cost the study
        error, solved = np.nan, False
    return {"error": error, "solved": solved, "evaluations": progress.evaluations}


def has_helped(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether the median error is clearly lower, and a one-sided rank test agrees."""
    if np.isnan(after).any():
        return False
    old, new = np.median(before), np.median(after)
    test = rank_test(after, before)
    return bool(new < old * (1 - np.sign(old) * LEAST_GAIN) and test.effect > 0.5 and test.p / 2 <= LEVEL)
