"""Which relations' pairs of symbols predict the error in runs that the model has not seen."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.linalg.lapack import dtrtri

from evolve.programs.relatives import N_ANCESTORS
from popstat.evidence.baseline import commonest, placed_symbols, plain_features, symbol_counts
from popstat.evidence.intervals import mean_interval
from popstat.evidence.logs import LogSample, Run, read_log, too_few_runs
from popstat.evidence.pairs import REACH, related_pairs
from popstat.evidence.regression import ErrorScales, solve, square_root
from popstat.evidence.verdicts import NOT_DETECTED, REAL, RELATIONS, UNTESTABLE

COLUMNS = ["relation", "evidence", "strength", "low", "high", "verdict", "reason"]
LEVEL = 1 - 0.1 / len(RELATIONS)  # of each interval: 5% above for all relations together
FOLDS = 5
MOST_PAIRS = 300  # the commonest pairs of symbols in each relation take part, or fewer in a small log
MULTIPLIED = 12  # the commonest symbols' counts are also multiplied in pairs
RIDGE = 0.2
FEATURES_PER_PROGRAM = 0.2  # past which the ridge grows
NOISE_FLOOR = (
    0.01  # of the errors' variance: added to what is missed, so that a near-perfect fit gains nothing
)
MARGIN = 0.01  # taken from every strength, for what the baseline can only approximate


def predict_relations(runs: Sequence[Run], seed: int = 0) -> pd.DataFrame:
    """Give each relation a verdict from logged errors alone.

    A linear model predicts errors from symbol counts, shape and every relation's pairs of symbols. It is
    fitted without some runs and judged on them, with and without each relation.

    Args:
        runs: Independent runs, each a mapping from generation to population. They are read one at a time.
        seed: Picks the programs that are sampled from large runs.

    Returns:
        A row for each relation. `strength` is the share of the otherwise unexplained variance that its pairs
        explain, less a margin; `low` and `high` bound it across runs. It is `real` if `low` is above 0.
    """
    log = read_log(runs, seed)
    if isinstance(log, str):
        return _table(pd.DataFrame(), log)
    if reason := too_few_runs(len(log.rows_by_run)):
        return _table(pd.DataFrame(), reason)
    # Whether a node has a sibling or an uncle gives away its ancestors' arities. So those relations are tested
    # first, and the ones that add nothing make way, or they could stand in for an ancestor and hide it.
    regression = _CrossValidation(log)
    sideways = regression.strengths(RELATIONS[N_ANCESTORS:])
    means = sideways.groupby("relation").strength.mean()
    ancestors = regression.strengths(RELATIONS[:N_ANCESTORS], ignored=list(means.index[means <= 0]))
    # Runs that agree more closely than the margin show only that the baseline left nothing to explain.
    strengths = pd.concat([ancestors, sideways]).assign(least_sd=MARGIN)
    intervals = mean_interval(strengths, ["relation"], "strength", LEVEL, "least_sd").set_index("relation")
    return _table(intervals, "the programs have no such pairs, or their shape alone decides the symbols")


def _table(intervals: pd.DataFrame, reason: str) -> pd.DataFrame:
    """The relations that have no interval get the reason."""
    table = intervals.reindex(index=list(RELATIONS), columns=["mean", "low", "high"]).astype(float).round(6)
    untested = table["mean"].isna()
    return table.assign(
        relation=RELATIONS,
        evidence="prediction",
        strength=table["mean"],
        verdict=np.select([untested, table.low > 0], [UNTESTABLE, REAL], NOT_DETECTED),
        reason=np.where(untested, reason, ""),
    ).reset_index(drop=True)[COLUMNS]


def _features(log: LogSample) -> tuple[np.ndarray, np.ndarray]:
    """[program, feature], and each feature's group: `plain`, `products`, `shape`, `places` or a relation."""
    counts = symbol_counts(log)
    symbols = log.programs.symbols.astype(int)
    arities = np.unique(log.programs.language.arities, return_inverse=True)[1][symbols]
    most = min(MOST_PAIRS, 50 + len(log.programs) // 10)
    one, other = np.triu_indices(min(counts.shape[1], MULTIPLIED))
    parts = [
        ("plain", plain_features(log, counts)),
        ("products", counts[:, one] * counts[:, other]),
        ("places", placed_symbols(log)),
    ]
    for relation, (relatives, nodes, ways) in related_pairs(log.index):
        shapes, pairs = (
            commonest(log, nodes, (codes[relatives] * (codes.max() + 1) + codes[nodes]) * REACH + ways, most)
            for codes in (arities, symbols)
        )
        parts.append(("shape", shapes))
        if pairs.shape[1] > shapes.shape[1] and np.ptp(symbols[relatives]) and np.ptp(symbols[nodes]):
            parts.append((relation, pairs))
    groups = np.concatenate([[group] * part.shape[1] for group, part in parts])
    return np.hstack([part for _, part in parts]), groups


class _CrossValidation:
    """The cross products of each fold of runs, from which a model of any groups of features can be fitted."""

    def __init__(self, log: LogSample) -> None:
        self.log = log
        self.features, self.groups = _features(log)
        self.folds = [log.rows_by_run[fold::FOLDS] for fold in range(min(FOLDS, len(log.rows_by_run)))]
        scales = ErrorScales(log)
        self.grams, crosses = [], []
        for members in self.folds:
            centred = np.vstack([log.centred(self.features[rows], rows) for rows in members])
            self.grams.append(centred.T @ centred)
            crosses.append(centred.T @ np.vstack([scales.ramps[rows] for rows in members]))
        self.gram, cross = np.sum(self.grams, axis=0), np.sum(crosses, axis=0)

        explained = cross.T @ solve(self.gram, cross)
        scale = scales.best_scale(explained)
        self.errors = scales.ramps @ scale
        self.crosses_without = [(cross - own) @ scale for own in crosses]
        unexplained = 1 - scale @ explained @ scale / len(self.errors)
        # With few programs for each feature, any fit looks good.
        crowding = len(self.groups) / len(self.errors)
        ridge = RIDGE * min(unexplained + crowding**2, 1) * max(crowding / FEATURES_PER_PROGRAM, 1)
        self.penalties = ridge * _spreads(self.gram, self.groups)

    def strengths(self, relations: Sequence[str], ignored: Sequence[str] = ()) -> pd.DataFrame:
        """A row for each run and relation that has pairs, from a model fitted to other runs."""
        used = ~np.isin(self.groups, ignored)
        tested = [relation for relation in relations if relation in self.groups]
        left_out = [self.groups[used] == relation for relation in tested]
        models = np.zeros((len(used), len(tested) + 3))  # whole, without each relation, plain, and empty
        plain = self.groups == "plain"
        found: list[tuple[str, float]] = []
        for members, gram, cross in zip(self.folds, self.grams, self.crosses_without, strict=True):
            training = self.gram - gram
            root = square_root(training[used][:, used], self.penalties[used])
            models[used, :-2] = _models(root, cross[used], left_out)
            models[plain, -2] = solve(training[plain][:, plain], cross[plain])
            for rows in members:
                found += zip(tested, self._gains(models, rows) - MARGIN, strict=True)
        return pd.DataFrame(found, columns=["relation", "strength"]).astype({"strength": float})

    def _gains(self, models: np.ndarray, rows: slice) -> np.ndarray:
        """How much less of one run's errors the whole model misses than the one without each relation.

        More features can steady a model that overfits, whatever they mean. So it must beat the simplest too.
        """
        errors = self.errors[rows]
        missed = ((errors[:, None] - self.log.centred(self.features[rows] @ models, rows)) ** 2).sum(axis=0)
        whole, without = missed[0], missed[1:-2].clip(max=missed[-2:].min())
        return (without - whole) / (np.maximum(without, whole) + NOISE_FLOOR * errors @ errors + 1e-9)


def _spreads(gram: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The sum of squares that each feature's penalty is a share of. Rare features borrow their group's."""
    own = pd.Series(gram.diagonal())
    return np.where(groups == "plain", 0, (own + own.groupby(groups).transform("mean")) / 2)


def _models(root: np.ndarray, cross: np.ndarray, left_out: list[np.ndarray]) -> np.ndarray:
    """[feature, model]: the whole regression, then the same refitted without each set of features.

    With `root` inverted, coefficients are `inverse @ z`. The best fit that holds some of them at 0 takes from
    `z` its projection on their rows, which is far cheaper than a new factorisation.
    """
    inverse = dtrtri(root, overwrite_c=True)[0]
    whole = inverse.T @ cross
    parts = [inverse[features] for features in left_out]
    refitted = [whole - rows.T @ np.linalg.solve(rows @ rows.T, rows @ whole) for rows in parts]
    return inverse @ np.column_stack([whole, *refitted])
