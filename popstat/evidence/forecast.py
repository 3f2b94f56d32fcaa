"""How often runs and experiments will call the fitness. Experiments are rehearsed with made-up errors."""

from collections.abc import Callable, Sequence
from math import sqrt
from time import perf_counter

import numpy as np

from evolve import Population, Problem
from popstat.evidence import groups
from popstat.evidence.calls import ProblemCalls
from popstat.evidence.evaluator import Evaluator, Shuffles
from popstat.evidence.experiments import NOISY_REPEATS
from popstat.evidence.independent import random_programs
from popstat.evidence.pace import Pace, rounded
from popstat.workers import Workers

RANDOM_PROGRAMS = 1000  # enough to keep a large pool busy
REHEARSING = 0.5  # seconds, after which the other runs are taken to be like the last
NEW_IN_LATER_STEPS = 0.35  # of the programs that searches and knock-outs try. It varies from 0.2 to 0.7


class _Rehearsal(Evaluator):
    """Notes the programs that it is given. Their errors are random, so no groups are sought."""

    def __init__(self, calls: ProblemCalls, run: int, met: set[int]) -> None:
        super().__init__(calls.instance(run))
        self._calls, self._run_number, self._met = calls, run, met

    def _run(self, programs: Population, shuffles: Shuffles | None) -> np.ndarray:
        self._met.update(self._calls.keys(self._run_number, programs))
        errors = programs.hashes / 2.0**64
        return np.outer(errors, np.ones(1 + shuffles.sets)) if shuffles else errors


def pace_of_runs(calls: Sequence[tuple[Problem, int]]) -> Pace:
    """The mean pace of some problems, each given with its number of calls."""
    paces = [_random_pace(problem) for problem, _ in calls]
    each = np.average([pace.each for pace in paces], weights=[count for _, count in calls])
    return max(paces)._replace(each=float(each))


def announce_tasks(subject: str, pace: Pace, calls: int, tasks: int, workers: Workers, advice: str) -> None:
    """Tell the user if some tasks will take long. At most `tasks` of them can be under way at once."""
    if pace.is_long(calls):  # asking a cluster for its size takes time
        pace.announce(subject, calls, min(workers.at_once(), tasks), advice)


def announce_runs(pace: Pace, calls: int, tasks: int, workers: Workers, advice: str) -> None:
    """The same, for runs on which there may be experiments."""
    advice += " Any experiments get an estimate of their own."
    announce_tasks("The runs", pace, calls, tasks, workers, advice)


def _random_pace(problem: Problem) -> Pace:
    """Before any run, random programs stand in for those that it will make."""
    rng = np.random.default_rng(0)
    programs = random_programs(problem, rng, RANDOM_PROGRAMS)
    return Pace.of(problem.for_run(0, rng), programs)


def announce_experiments(
    calls: ProblemCalls,
    experiment: Callable[[int, int, Evaluator], object],
    runs: Sequence[int],
    evaluations: int,
    later: float,
    is_kept: bool,
) -> float:
    """The calls to expect, or 0 if they are too brief to count. If they will take long, the user is told.

    Args:
        calls: With what is known already.
        experiment: Makes a run's experiments, given the run, the budget of all runs, and an evaluator.
        runs: Those whose experiments are still to be made.
        evaluations: That budget.
        later: The evaluations of the steps that follow.
        is_kept: Whether the work goes to a folder that outlasts the command.
    """
    if calls.is_brief:
        return 0
    advice = "For fewer, set `experiments` to the most that you allow. "
    advice += f"{'The' if is_kept else 'If you give an `out`, the'} same command carries on after Ctrl-C."
    repeats = NOISY_REPEATS if calls.noisy else 1
    met, begun = set(calls.known), perf_counter()
    fewest = most = new = 0.0
    symbols = len(groups.candidates(calls.instance(0).language))
    for_groups = repeats * groups.MEETINGS * symbols**2 / 2 if symbols <= groups.MAX_SYMBOLS else 0
    for place, run in enumerate(runs):
        if place < 2 or perf_counter() - begun < REHEARSING:  # the second shows how much runs share
            rehearsal, before = _Rehearsal(calls, run, met), len(met)
            experiment(run, evaluations // repeats, rehearsal)
            tried = repeats * rehearsal.evaluations
            new = tried if calls.noisy else len(met) - before
        fewest += new
        most += new + min(for_groups / calls.runs, evaluations / calls.runs - tried)
    after = later if calls.noisy else later * NEW_IN_LATER_STEPS
    fewest, most = fewest + after, most + after
    expected = sqrt(fewest * most)  # off by the same factor either way
    if most > 2 * fewest:
        spread = f"from {rounded(fewest):,} to {rounded(most):,}"
        advice = f"That may be {spread} calls, since not every problem allows a search for groups. {advice}"
    if calls.known:
        advice = f"The errors of {len(calls.known):,} programs are known from before. {advice}"
    jobs: float = calls.jobs
    if calls.noisy and expected:  # workers get whole runs, and none of the later steps
        jobs = expected / (after + (expected - after) / max(min(jobs, len(runs)), 1))
    calls.pace.announce("Experiments", expected, jobs, advice)
    return expected
