"""Each fragment's effect on logged errors, beyond its symbols and the fragments that explain more."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr, stdtr, stdtrit

from evolve.programs.fragments import Fragment
from popstat.evidence.baseline import plain_features, symbol_counts
from popstat.evidence.logs import LEAST_RUNS, LogSample
from popstat.evidence.regression import Errors, solve, square_root
from popstat.evidence.verdicts import FALSE_DISCOVERIES

LEAST_VARIATION = 0.01  # the share of a count's variance in a run that the model must leave over
CRUMBS = (
    0.05  # of the errors' variance: added to the noise, so that a near-perfect fit leaves nothing to find
)
LEAST_ROWS = 150
LEAST_BATCHES = 6
MOST_STEPS = 30
PER_NODE = (
    0.8  # what a score is multiplied by for each node or hole: of two that explain the same, the smaller wins
)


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
    errors = Errors(log)
    cross = plain.T @ errors.ramps
    merit = -errors.ramps @ errors.best_scale(cross.T @ solve(plain.T @ plain, cross))
    fits = [
        _Fit(log.centred(copies[rows].toarray(), rows), plain[rows], merit[rows]) for rows in _batches(log)
    ]

    plainness = np.array([PER_NODE ** (fragment.size + fragment.holes) for fragment in fragments])
    table = alone = _across_runs(fits)
    chosen: dict[int, pd.Series] = {}
    while True:
        is_turned = table.effect * alone.effect < 0  # an effect that others turn round is theirs
        table = table.assign(q=_rates(table, plainness, len(chosen)).mask(is_turned, 1))
        passed = (table.score.abs() * plainness)[table.q < FALSE_DISCOVERIES]
        if passed.empty or len(chosen) == MOST_STEPS:
            break
        best = passed.idxmax()
        chosen[best] = table.loc[best]
        for fit in fits:
            fit.add(best)
        table = _across_runs(fits)
    table = table.mask(table.q.isna(), alone.assign(q=alone.p * 0 + 1))  # the chosen ones account for these
    for best, row in chosen.items():
        table.loc[best] = row
    return table[["effect", "low", "high", "score", "q"]]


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


def _rates(table: pd.DataFrame, plainness: np.ndarray, discoveries: int) -> pd.Series:
    """The false-discovery rate at which each fragment would be the next discovery.

    Ten runs are too few for a t test among a thousand equals. But a t statistic does not depend on the
    scores' sum of squares, so that may say which fragments get most of the rate: the k-th gets 1 / k of it.
    """
    places = (np.sqrt(table.squares) * plainness).rank(ascending=False, method="first") + discoveries
    shares = 1 / places / (1 / np.arange(1, len(table) + 1)).sum()
    rates = np.maximum(table.p / shares, table.pooled_p * len(table)) / (discoveries + 1)
    return rates.clip(upper=1)


class _Fit:
    """One run's regression, to which counts are added one at a time (Gram and Schmidt's method)."""

    def __init__(self, counts: np.ndarray, plain: np.ndarray, merit: np.ndarray) -> None:
        self.columns = np.column_stack([counts, merit])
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
        noise = (self.left[-1] + CRUMBS * self.squares[-1] + 1e-9) / max(
            len(self.columns) - len(self.fitted), 1
        )
        spread = np.where(self._varies(), self.left, np.nan)[:-1]
        return np.array([self.covariances[:-1] / np.sqrt(spread * noise), np.sqrt(spread / noise)])


def _across_runs(fits: list[_Fit]) -> pd.DataFrame:
    """A t test of each count, and a test of all runs pooled, which heeds only each run's own noise."""
    scores, precisions = map(pd.DataFrame, np.stack([fit.slopes() for fit in fits], axis=1))
    runs = scores.count().where(lambda count: count >= LEAST_RUNS)
    mean, precision = scores.mean().where(runs > 0), precisions.mean()
    error = scores.std().clip(lower=1) / np.sqrt(runs)
    margin = error * runs.map({count: stdtrit(count - 1, 0.975) for count in runs.dropna().unique()})
    return pd.DataFrame(
        {
            "effect": mean / precision,
            "low": (mean - margin) / precision,
            "high": (mean + margin) / precision,
            "score": mean * runs,
            "squares": (scores**2).sum(),
            "pooled_p": 2 * ndtr(-mean.abs() * np.sqrt(runs)),
            "p": 2 * stdtr(runs - 1, -(mean / error).abs()),
        }
    )
