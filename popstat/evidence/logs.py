"""A bounded sample of the programs that runs have scored, read one run at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from evolve import Population
from evolve.programs.index import TreeIndex
from evolve.search import generator
from popstat.evidence.standings import without_rounding

Run = Mapping[int, Population]  # populations by generation

PROGRAMS = 12_000  # in a sample, shared equally among the runs
NODES_PER_PROGRAM = 60  # a sample of larger programs has fewer
MOST_RUNS = 100
MOST_GENERATIONS = 24  # of a run
LEAST_RUNS = 3
LEAST_PROGRAMS = 20  # for a run to count


@dataclass(frozen=True)
class LogSample:
    """A sample of the distinct programs that some runs have scored, in order of run and generation.

    A cohort is the programs that one generation of one run was the first to hold. Programs are only ever
    compared within a cohort, so that progress, and luck that a whole run shares, explain nothing.
    """

    programs: Population
    run: np.ndarray  # of each program, as an index into the runs that were read
    cohort: np.ndarray  # of each program, numbered from 0 without gaps

    @cached_property
    def index(self) -> TreeIndex:
        return TreeIndex(self.programs)

    @cached_property
    def rows_by_run(self) -> list[slice]:
        bounds = np.append(np.unique(self.run, return_index=True)[1], len(self.run))
        return list(map(slice, bounds[:-1], bounds[1:]))

    @cached_property
    def weights(self) -> np.ndarray:
        """One part says less about a large program's error, so a few bloated programs must not decide."""
        weights = 1 / self.programs.sizes
        return weights / weights.mean()

    def take(self, rows: np.ndarray) -> "LogSample":
        """Some rows, in their order."""
        return LogSample(self.programs.take(rows), self.run[rows], pd.factorize(self.cohort[rows])[0])

    def counts(self, nodes: np.ndarray | slice, columns: np.ndarray) -> np.ndarray:
        """[program, column]: how many of `nodes` fall in each column."""
        width = int(columns.max(initial=-1)) + 1
        cells = np.bincount(self.index.program[nodes] * width + columns, minlength=len(self.programs) * width)
        return cells.reshape(len(self.programs), width).astype(np.float32)

    def centred(self, values: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """The `values` of these rows less their cohort's mean, scaled so that least squares is weighted."""
        cohort, weights = self.cohort[rows] - self.cohort[rows][0], self.weights[rows]
        shares = weights / np.bincount(cohort, weights)[cohort]
        means = sparse.csr_array((shares, (cohort, np.arange(len(cohort))))) @ values
        centred = means[cohort]
        np.subtract(values, centred, out=centred)
        centred.T[...] *= np.sqrt(weights)
        return centred


def read_log(runs: Sequence[Run], seed: int) -> LogSample | str:
    """A sample of the runs, or the reason why their errors can teach nothing."""
    used = range(min(len(runs), MOST_RUNS))
    samples: dict[int, list[Population]] = {}
    has_errors = False
    for run in used:
        populations = runs[run]
        cohorts, met = [], np.empty(0, np.uint64)
        for generation in spread_generations(populations):
            programs = populations[generation]
            has_errors |= not np.isnan(programs.errors).all()
            cohorts.append(_cohort(programs, met))
            met = np.append(met, programs.hashes)
        cohorts = _thinned(cohorts, PROGRAMS // len(used), generator(seed, run, "log"))
        cohorts = [cohort for cohort in cohorts if len(np.unique(cohort.errors)) > 1]
        if sum(map(len, cohorts)) >= LEAST_PROGRAMS:
            samples[run] = cohorts
    if not has_errors:
        return "the programs have no errors"
    if not samples:
        return f"no run has {LEAST_PROGRAMS} distinct programs whose errors vary within a generation"
    return _joined(samples)


def last_programs(runs: Sequence[Run], seed: int) -> LogSample:
    """A sample of each run's last generation, with or without errors. A run is one cohort."""
    used = range(min(len(runs), MOST_RUNS))
    samples = {}
    for run in used:
        populations = runs[run]
        last = populations[max(populations)]
        programs = last.take(last.sizes > 0).distinct()
        samples[run] = _thinned([programs], PROGRAMS // len(used), generator(seed, run, "log"))
    return _joined(samples)


def too_few_runs(count: int) -> str:
    """Why this many runs cannot confirm each other, or "" if they can."""
    if count >= LEAST_RUNS:
        return ""
    return (
        f"it takes {LEAST_RUNS} independent runs, and there {'is only one' if count == 1 else f'are {count}'}"
    )


def spread_generations(run: Run) -> list[int]:
    """Up to MOST_GENERATIONS, from the first to the last. Early ones differ most, so more of them are taken."""
    held = sorted(run)
    steps = np.linspace(0, 1, min(len(held), MOST_GENERATIONS))
    places = np.arange(len(steps)) + np.rint(steps**2 * (len(held) - len(steps))).astype(int)
    return [held[place] for place in places]


def best_lead(errors: np.ndarray) -> float:
    """How far the least error is below the edge of the best tenth: a unit that moves with no offset.

    Each value counts once. The worse nine tenths are ignored, since they hold penalties and huge errors.
    """
    values = np.unique(without_rounding(errors[np.isfinite(errors)], 0))
    return float(np.quantile(values, 0.1, method="higher") - values[0]) if len(values) else np.nan


def _cohort(programs: Population, met: np.ndarray) -> Population:
    """The scored programs whose hashes are not among those already `met`."""
    programs = programs.distinct()
    is_new = ~pd.Index(programs.hashes).isin(met)
    is_usable = is_new & np.isfinite(programs.errors) & (programs.sizes > 0)
    return programs.scored(without_rounding(programs.errors, 0)).take(is_usable)


def _thinned(cohorts: list[Population], most: int, rng: np.random.Generator) -> list[Population]:
    """At most `most` programs, drawn with a liking for small ones."""
    sizes = np.concatenate([cohort.sizes for cohort in cohorts])
    order = np.argsort(rng.random(len(sizes)) * sizes)[:most]
    drawn = np.zeros(len(sizes), bool)
    drawn[order[sizes[order].cumsum() <= most * NODES_PER_PROGRAM]] = True
    by_cohort = np.split(drawn, np.cumsum(list(map(len, cohorts)))[:-1])
    return list(map(Population.take, cohorts, by_cohort))


def _joined(samples: dict[int, list[Population]]) -> LogSample:
    cohorts = [cohort for sample in samples.values() for cohort in sample]
    sizes = list(map(len, cohorts))
    run_of_cohort = np.repeat(list(samples), list(map(len, samples.values())))
    return LogSample(
        Population.join(cohorts), run_of_cohort.repeat(sizes), np.arange(len(sizes)).repeat(sizes)
    )
