"""What explains an error without any coupling: a program's symbols, size and height."""

import numpy as np
import pandas as pd
import scipy

from popstat.evidence.logs import LogSample
from popstat.evidence.regression import ErrorScales, knots, ramps, solve

MOST_SYMBOLS = 300  # the commonest are counted
MOST_PRESENT = 60  # and for these, whether a program has any
KNOTS = 12  # of a curve in the size or the height
SUM_KNOTS = 24
REFINEMENTS = 10
EXACT = 0.001  # refining stops once this little is missed,
SLOW = 0.995  # or this much of what was missed a step before


def commonest(log: LogSample, nodes: np.ndarray | slice, keys: np.ndarray, most: int) -> np.ndarray:
    """[program, key]: counts of the `most` commonest keys, commonest first. Each of `nodes` has a key."""
    if keys.max(initial=0) > len(keys):
        keys = np.unique(keys, return_inverse=True)[1]
    frequencies = np.bincount(keys)
    columns = np.empty(len(frequencies), int)
    columns[np.argsort(-frequencies, kind="stable")] = np.arange(len(frequencies))
    return log.counts(nodes, columns.clip(max=most)[keys])[:, :most]


def symbol_counts(log: LogSample) -> np.ndarray:
    return commonest(log, slice(None), log.programs.symbols.astype(int), MOST_SYMBOLS)


def plain_features(log: LogSample, counts: np.ndarray) -> np.ndarray:
    """[program, feature]: symbol counts, and curves in the size, the height and the best sum over symbols."""
    curves = [ramps(values, KNOTS) for values in (log.programs.sizes, log.programs.heights)]
    total = counts @ _straight_fit(log, counts)
    curves += [ramps(_refined(log, counts, total), SUM_KNOTS), _bends(total, log.programs.errors)]
    return np.hstack([counts, counts[:, :MOST_PRESENT] > 0, *curves], dtype=np.float32)


def _bends(total: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """[program, feature]: a step and a bend in the sum where it would reach the error's floor, and its ceiling."""
    ordered = np.sort(total)
    below = np.array([np.sum(errors == errors.min()), np.sum(errors < errors.max())]).clip(1, len(total) - 1)
    beyond = total[:, None] - (ordered[below - 1] + ordered[below]) / 2
    return np.hstack([beyond > 0, beyond.clip(min=0)])


def _refined(log: LogSample, counts: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The weighted sum of each program's counts through which a curve follows the errors' ranks most closely.

    An error with steps misleads the straight fit `total`, so Gauss and Newton's method refines that.
    """
    target = log.centred(scipy.stats.rankdata(log.programs.errors))
    target /= np.sqrt((target**2).mean())
    best, least, step = total, np.inf, np.zeros(len(counts))
    for _ in range(REFINEMENTS):
        total = best + step
        basis = log.centred(ramps(total, SUM_KNOTS))
        rises = solve(basis.T @ basis, basis.T @ target)
        missed = ((target - basis @ rises) ** 2).mean()
        if missed >= least:
            step /= 2
            continue
        if missed < EXACT or missed > SLOW * least or not len(rises):
            return total
        best, least, ends = total, missed, knots(total, SUM_KNOTS)
        slopes = (rises / np.diff(ends))[np.searchsorted(ends[1:-1], total)]
        both = np.hstack([basis, log.centred(slopes[:, None] * counts)])
        step = counts @ solve(both.T @ both, both.T @ target)[len(rises) :]
    return best


def _straight_fit(log: LogSample, counts: np.ndarray) -> np.ndarray:
    """A weight for each count. Programs at the error's floor or ceiling hide theirs, so the rest decide if they can."""
    values = log.programs.errors
    inside = np.flatnonzero((values > values.min()) & (values < values.max()))
    errors_by_cohort = pd.Series(values[inside]).groupby(log.cohort[inside]).nunique()
    if len(inside) > 2 * counts.shape[1] and errors_by_cohort.max() > 1:
        log, counts = log.take(inside), counts[inside]
    scales, centred = ErrorScales(log), log.centred(counts)
    cross = centred.T @ scales.ramps
    by_ramp = solve(centred.T @ centred, cross)
    return by_ramp @ scales.best_scale(cross.T @ by_ramp)


def placed_symbols(log: LogSample) -> np.ndarray:
    """[program, feature]: the symbols at each depth, and in each argument slot."""
    symbols = log.programs.symbols.astype(int)
    places = log.index.depth.clip(max=7), log.index.slot.clip(max=7)
    return np.hstack([commonest(log, slice(None), symbols * 8 + place, 100) for place in places])
