"""How long a problem's fitness takes, found by timing a few calls, and the line that warns of a long wait."""

import sys
from math import ceil
from statistics import mean, median
from time import perf_counter
from typing import NamedTuple

import numpy as np

from evolve import Population, Problem
from popstat.evidence.evaluator import Evaluator, order

FEWEST_TIMED, MOST_TIMED = 4, 20  # programs
TIMING = 0.3  # seconds, after which no more of them are begun
BATCH = 0.02  # seconds of work that a problem is given at once, since Ctrl-C loses that much
SERIAL = 0.7  # where a program takes this share of its time alone, a batch is no quicker
ROUNDS = 8  # where it is quicker, a batch lasts as long as this many calls, so that a pool seldom idles
QUICK_CALL, SLOW_CALL = 1e-4, 5e-3  # seconds
LONG_WAIT, LONG_WAIT_IF_SLOW = 30, 3  # seconds. Quick calls are timed less exactly


class Pace(NamedTuple):
    """The speed of a problem in one process, with its own `map` if it has one."""

    each: float  # seconds for each program of a batch
    batch: int  # the fewest programs that keep it busy
    is_slow: bool  # a typical call takes more than SLOW_CALL
    noisy: bool

    @classmethod
    def of(cls, problem: Problem, programs: Population) -> "Pace":
        """The first of these programs run one by one, then again together, and then others run in batches."""
        evaluator = Evaluator(problem)
        errors: list[float] = []
        seconds: list[float] = []

        def timed(start: int, count: int) -> tuple[np.ndarray, float]:
            batch = programs.take(np.arange(start, start + count) % max(len(programs), 1))
            begun = perf_counter()
            return evaluator.errors(batch), max(perf_counter() - begun, 1e-9) / max(count, 1)

        for program in range(min(len(programs), MOST_TIMED)):
            error, spent = timed(program, 1)
            errors.append(error[0])
            seconds.append(spent)
            if len(errors) >= FEWEST_TIMED and sum(seconds[1:]) > TIMING:
                break
        count = len(errors)
        again, each = timed(0, count)
        noisy = bool(order(np.array(errors), again).any())
        seconds = seconds[1:] or [each]  # the first call may compile, or start a pool
        alone, is_slow = mean(seconds), median(seconds) > SLOW_CALL
        if not is_slow:  # one pause of the machine must not make it seem so
            each = median([each, timed(count, count)[1], timed(2 * count, count)[1]])
        if each > SERIAL * alone and not problem.has_map:
            return cls(each, ceil(BATCH / each), is_slow, noisy)
        # A batch is quicker, through a `map` or a fixed cost. Larger ones show by how much.
        while is_slow and 4 * count <= len(programs):
            count *= 2
            each = timed(count, count)[1]
            if count * each > ROUNDS / 2 * alone:
                break
        return cls(each, ceil(max(BATCH, ROUNDS * alone) / each), is_slow, noisy)

    def is_brief(self, calls: int) -> bool:
        """Whether so many calls are too quick to be worth counting, or keeping on disk."""
        return self.each < QUICK_CALL and not self.is_long(calls)

    def is_long(self, calls: float) -> bool:
        """Whether the user should be told before so many calls."""
        return calls * self.each > (LONG_WAIT_IF_SLOW if self.is_slow else LONG_WAIT)

    def announce(self, subject: str, calls: float, jobs: float, advice: str) -> None:
        """If the wait is long, say on standard error how long it is with `jobs` calls under way at once."""
        if self.is_long(calls / jobs):
            wait = _duration(calls * self.each / jobs)
            line = f"{subject} will call the fitness about {rounded(calls):,} times, which will take about {wait}."
            print(f"{line} {advice}", file=sys.stderr, flush=True)


def rounded(number: float) -> int:
    """To two digits, which is all that an estimate has."""
    return round(float(f"{number:.2g}"))


def _duration(seconds: float) -> str:
    for unit, length in ("days", 86_400), ("hours", 3600), ("minutes", 60):
        if seconds >= 2 * length:
            return f"{rounded(seconds / length):,} {unit}"
    return f"{rounded(seconds)} seconds"
