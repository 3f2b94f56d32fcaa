"""What an edit will do to the error, predicted from what it does to the outputs on the probe.

If a child's outputs are its parent's p plus a change d, the mean squared residual grows by the mean of
d (d + 2p - 2t). That is linear in the unknown targets t, so the errors of past children let a regression
estimate them. The estimate also absorbs how the probe's cases stand in for all the others.

The form is exact for RMSE and for the share of wrong signs, and approximate for other losses. It takes no account
of linear scaling.
"""

import numpy as np
from scipy.linalg.lapack import dposv

from evolve.kernel import in_any_order, kernel
from evolve.patterns.drafts import Drafts, run
from evolve.patterns.pool import Pool, copy_row, output_hash
from evolve.problems.probe import Probe

MEMORY = 0.97  # the share of the evidence that outlives a generation
LOWEST_SCORE = -8.0  # the score of a child that fails on the probe, or acts there like its parent
LEAST_UNSEEN = 0.01  # even on all the cases, a loss other than squares is only approximated
_NUDGE = 1e-3  # of a constant, to find the slope of the outputs
_NUDGED, _AS_DRAWN, _FINAL = range(3)  # the runs of an edit whose constant is fitted


class Forecast:
    """Predicts the errors of edits, from an estimate of the targets on the probe's cases."""

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self.targets = np.zeros(probe.cases)
        self._gram = np.zeros((probe.cases, probe.cases))
        self._moments = np.zeros(probe.cases)
        self._unseen = max(1 - float(probe.share), LEAST_UNSEEN)  # the share of the cases that it lacks

    def scores(
        self, pool: Pool, drafts: Drafts, errors: np.ndarray, errors_to_beat: np.ndarray, fit: bool
    ) -> np.ndarray:
        """For each edit, by how many standard errors it should fall below its error to beat, as an arcsinh.

        `errors` are the parents', best first. With `fit`, each edit's constant first moves to its best value.
        Each edit gets its output hash, and the probe is charged for every run.
        """
        signs_only = self.probe.signs_only
        with np.errstate(all="ignore"):
            self._parents = self._counted(pool.outputs(len(errors)))
            self._squares = self.probe.mean_squares(errors)
            self._estimate_targets()
            growth, change, runs = _predict(
                pool, drafts, self._parents, self.targets, signs_only, fit and not signs_only
            )
            self.probe.charge(runs)
            before = self._squares[drafts.edits["parent"]]
            margin = self.probe.mean_squares(errors_to_beat) - before - growth
            scores = np.arcsinh(margin / np.sqrt(change * before / self.probe.cases))
            return np.where(np.isfinite(scores) & (change > 1e-12 * before), scores, LOWEST_SCORE)

    def learn(self, parents: np.ndarray, outputs: np.ndarray, errors: np.ndarray) -> None:
        """From children's outputs on the probe, and their errors."""
        with np.errstate(all="ignore"):
            squares = self.probe.mean_squares(errors)
            changes, observed = _equations(
                self._counted(outputs),
                squares,
                parents,
                self._parents,
                self._squares,
                self.targets,
                self._unseen,
            )
            self._gram = MEMORY * self._gram + changes.T @ changes
            self._moments = MEMORY * self._moments + observed @ changes

    def _counted(self, outputs: np.ndarray) -> np.ndarray:
        return (outputs > 0).astype(np.float64) if self.probe.signs_only else outputs

    def _estimate_targets(self) -> None:
        """Before any evidence, they are the best program's outputs, give or take its error."""
        best, precision = self._parents[0], 1 / self._squares[0]
        gram = self._gram + precision * np.eye(len(best))
        _, targets, failed = dposv(gram, self._moments + precision * best)
        self.targets = best if failed or not np.isfinite(targets).all() else targets


@kernel
def _predict(
    pool: Pool, drafts: Drafts, parents: np.ndarray, targets: np.ndarray, signs_only: bool, fit: bool
) -> tuple[np.ndarray, np.ndarray, int]:
    """For each edit, the growth of the mean squared residual, and the mean squared change of the outputs.

    The third result is the number of runs on the probe.
    """
    cases = len(targets)
    growth = np.empty(len(drafts.edits))
    change = np.empty(len(drafts.edits))
    stack = np.empty(len(pool.n_fitting), np.int64)
    nudged = np.empty((1, cases))
    runs = row = 0
    for index in range(len(drafts.edits)):
        edit = drafts.edits[index]
        draft = drafts.tokens[edit["start"] : edit["stop"]]
        nudge = _NUDGE * edit["constant"]
        # One Gauss-Newton step fits a constant. It is a loop so that `run` is compiled into it only once.
        for step in range(_NUDGED if fit and np.isfinite(nudge) else _FINAL, _FINAL + 1):
            constant = edit["constant"] + nudge if step == _NUDGED else edit["constant"]
            row = run(pool, draft, edit["donor"], constant, stack)
            runs += 1
            if step == _NUDGED:
                copy_row(pool.values, row, nudged, 0)
            elif step == _AS_DRAWN:
                square, slope = _compare(pool.values, row, nudged, 0, targets, False)
                if not np.isfinite(nudge * slope / square):
                    break
                edit["constant"] += nudge * (1 + slope / square)
        edit["output_hash"] = output_hash(pool, row)
        square, slope = _compare(pool.values, row, parents, edit["parent"], targets, signs_only)
        growth[index] = (square + 2 * slope) / cases
        change[index] = square / cases
    return growth, change, runs


@in_any_order
def _compare(
    rows: np.ndarray, row: int, olds: np.ndarray, old: int, targets: np.ndarray, signs_only: bool
) -> tuple[float, float]:
    """The sums of d d and of d (old - target), where d is one row less an old one."""
    square = slope = 0.0
    for case in range(len(targets)):
        value, before = rows[np.uint32(row), case], olds[np.uint32(old), case]
        change = (1.0 * (value > 0) if signs_only else value) - before
        square += change * change
        slope += change * (before - targets[case])
    return square, slope


@kernel
def _equations(
    outputs: np.ndarray,
    squares: np.ndarray,
    parent_of: np.ndarray,
    parents: np.ndarray,
    parent_squares: np.ndarray,
    targets: np.ndarray,
    unseen: float,
) -> tuple[np.ndarray, np.ndarray]:
    """For each child, its change d and the d . t that its error implies, both over their standard error.

    That grows with the change, and with the surprise, so that a pole between the cases cannot mislead.
    """
    count, cases = outputs.shape
    changes, observed = np.zeros((count, cases)), np.zeros(count)
    for child in range(count):
        parent = parent_of[child]
        square, slope = _compare(outputs, child, parents, parent, targets, False)
        before = parent_squares[parent]
        surprise = (square + 2 * slope - (squares[child] - before) * cases) / 2
        from_sampling = unseen * square * (square / (4 * cases) + before)
        from_rounding = 1e-7 * cases * before**2
        spread = np.sqrt(from_sampling + from_rounding + surprise**2 / 2)
        if 0 < spread < np.inf:
            observed[child] = surprise / spread
            for case in range(cases):
                changes[child, case] = (outputs[child, case] - parents[parent, case]) / spread
                observed[child] += changes[child, case] * targets[case]
    return changes, observed
