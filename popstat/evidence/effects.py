"""Each fragment's effect on logged errors, beyond its symbols and the fragments that explain more."""

import numpy as np
import pandas as pd
from scipy import sparse

from evolve.programs.fragments import Fragment
from evolve.t_test import SampleMean
from popstat.evidence.baseline import plain_features, symbol_counts
from popstat.evidence.corrections import benjamini_hochberg
from popstat.evidence.logs import LEAST_RUNS, LogSample
from popstat.evidence.regression import ErrorScales, solve, square_root
from popstat.evidence.verdicts import FALSE_DISCOVERIES

LEAST_VARIATION = 0.01  # the share of a count's variance in a run that the model must leave over
NOISE_FLOOR = 0.05  # of the errors' variance: added to the noise, so that a near-perfect fit finds nothing
LEAST_ROWS = 150
LEAST_BATCHES = 6
MOST_STEPS = 30
PER_NODE = 0.8  # multiplies a score for each node or hole: of two that explain the same, the smaller wins


def effects(log: LogSample, fragments: list[Fragment], copies: sparse.csr_array) -> pd.DataFrame:
    """A row for each fragment: effect, low, high, score and q. They are NaN if too few runs vary it.

    Each run has a regression of its own, and the slopes are tested across runs. Of the fragments that pass,
    the one that explains most joins every regression, and the others are tested again. So a fragment that
    only overlaps a real one loses its effect. An effect is the fall in the error for each copy, in standard
    deviations among the better half of a generation's new programs.
    """
    better = _better_half(log)
    log, copies = log.take(better), copies[better]
    plain = log.centred(plain_features(log, symbol_counts(log)))
    scales = ErrorScales(log)
    cross = plain.T @ scales.ramps
    fitness = -scales.ramps @ scales.best_scale(cross.T @ solve(plain.T @ plain, cross))
    fits = [
        _RunRegression(log.centred(copies[rows].toarray(), rows), plain[rows], fitness[rows])
        for rows in _batches(log)
    ]

    simplicity = np.array([PER_NODE ** (fragment.size + fragment.holes) for fragment in fragments])
    table = alone = _across_runs(fits, simplicity)
    chosen: dict[int, pd.Series] = {}
    while len(chosen) < MOST_STEPS and (table.q < FALSE_DISCOVERIES).any():
        best = (table.score.abs() * simplicity)[table.q < FALSE_DISCOVERIES].idxmax()
        chosen[best] = table.loc[best]
        for fit in fits:
            fit.add(best)
        table = _across_runs(fits, simplicity)
        table.loc[table.effect * alone.effect < 0, "q"] = 1  # an effect that others turn round is theirs
    is_explained = table.q.isna() & alone.q.notna()  # it no longer varies beside the chosen ones
    table.loc[is_explained] = alone.assign(q=1.0)
    for best, row in chosen.items():
        table.loc[best] = row
    return table


def _better_half(log: LogSample) -> np.ndarray:
    """The rows to fit: the rest show only what does least harm when broken. Each cohort keeps two errors."""
    errors = pd.Series(log.programs.errors).groupby(log.cohort)
    return np.flatnonzero((errors.rank(method="min", pct=True) <= 0.5) | (errors.rank(method="dense") <= 2))


def _batches(log: LogSample) -> list[slice]:
    """The rows of each run, or of a few runs together where one alone has too few for a regression."""
    runs = log.rows_by_run
    count = min(max(len(log.programs) // LEAST_ROWS, LEAST_BATCHES), len(runs))
    return [
        slice(runs[batch[0]].start, runs[batch[-1]].stop) for batch in np.array_split(range(len(runs)), count)
    ]


class _RunRegression:
    """One run's regression, to which counts are added one at a time (Gram and Schmidt's method).

    Each addition updates the slopes of a thousand fragments, where a solver would have to start again.
    """

    def __init__(self, counts: np.ndarray, plain: np.ndarray, fitness: np.ndarray) -> None:
        self.columns = np.column_stack([counts, fitness])
        basis = plain @ np.linalg.inv(square_root(plain.T @ plain))
        self.fitted = basis.T @ self.columns  # [direction of the model, column]
        self.squares = np.einsum("ij,ij->j", self.columns, self.columns)
        self.left = self.squares - (self.fitted**2).sum(axis=0)
        self.covariances = self._left_with(-1)

    def _left_with(self, column: int) -> np.ndarray:
        """The products of every column with one, in the part that the model leaves over."""
        return self.columns[:, column] @ self.columns - self.fitted[:, column] @ self.fitted

    def _varies(self) -> np.ndarray:
        return self.left > LEAST_VARIATION * self.squares + 1e-6

    def add(self, column: int) -> None:
        if self._varies()[column]:
            direction = self._left_with(column) / np.sqrt(self.left[column])
            self.fitted = np.vstack([self.fitted, direction])
            self.left -= direction**2
            self.covariances -= direction * direction[-1]

    def slopes(self) -> np.ndarray:
        """Two rows: each count's slope over its standard error, and one over that error."""
        freedom = max(len(self.columns) - len(self.fitted), 1)
        noise = (self.left[-1] + NOISE_FLOOR * self.squares[-1] + 1e-9) / freedom
        spread = np.where(self._varies(), self.left, np.nan)[:-1]
        return np.array([self.covariances[:-1] / np.sqrt(spread * noise), np.sqrt(spread / noise)])


def _across_runs(fits: list[_RunRegression], simplicity: np.ndarray) -> pd.DataFrame:
    """A t test of each fragment's slopes across the runs, corrected for the number of fragments.

    With about ten runs and a thousand fragments, a correction that treats all alike would let almost nothing
    pass. So the tests are weighted: the fragment whose slopes have the k-th largest sum of squares, adjusted by
    `simplicity`, gets the weight 1 / k. That is valid because, where there is no effect, the t statistic is
    independent of that sum.
    """
    scores, precisions = np.stack([fit.slopes() for fit in fits], axis=1)
    scores[:, np.isfinite(scores).sum(axis=0) < LEAST_RUNS] = np.nan
    mean = SampleMean.of(scores, least_sd=1)  # which is each run's own noise
    precision = SampleMean.of(precisions).value
    low, high = mean.interval()
    lengths = pd.Series(np.sqrt(np.nansum(scores**2, axis=0)))
    weights = 1 / (lengths * simplicity).rank(ascending=False, method="first")
    table = pd.DataFrame({"effect": mean.value / precision, "low": low / precision, "high": high / precision})
    return table.assign(
        score=mean.value * mean.size, q=benjamini_hochberg(pd.Series(mean.p_two_sided), weights)
    )
