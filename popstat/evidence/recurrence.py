"""Which pairs of symbols are common in run after run. It needs no errors, and so it names no cause.

Common descent makes symbols go together in every run, but each run pairs its own. A pair that recurs has
some cause that the runs share, which may be the problem, the types or the operators.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evolve import Population
from evolve.programs.context import contexts
from evolve.programs.relatives import DEPTH, NODE_RELATIVES
from evolve.t_test import SampleMean
from popstat.evidence.corrections import bonferroni
from popstat.evidence.logs import too_few_runs

SYMBOLS = 24  # the commonest take part
LEAST_LIFT = 0.15
NAMED_PAIRS = 4
COLUMNS = ["relative", "agreement", "chance", "p", "recurs", "pairs", "reason"]
_WORDS = {"parent": "{} over {}", "sibling": "{} beside {}"}

Pairings = dict[
    str, Any
]  # `symbols`; then `surplus` and `lift`: [relative, the relative's symbol, the node's symbol]


def pairings(generations: Sequence[Population]) -> Pairings:
    """For one run, the correlation of each pair of symbols among nodes of the same depth, arities and types.

    Clones count: they are only descent, whereas leaving them out would bend every run the same way.
    """
    language = generations[0].language
    frequencies = sum(np.bincount(part.symbols, minlength=len(language)) for part in generations)
    common = np.argsort(-frequencies, kind="stable")[:SYMBOLS]
    strata = language.strata[common]
    same_stratum = (strata[:, None] == strata).astype(float)
    counts = [_pair_counts(part, common) for part in generations]
    return {
        "symbols": [language.symbols[code] for code in common],
        "surplus": np.mean([_correlations(part, same_stratum) for part in counts], axis=0).round(7),
        "lift": _lifts(np.concatenate(counts, axis=1), same_stratum).round(4),
    }


def _pair_counts(programs: Population, common: np.ndarray) -> np.ndarray:
    """[relative, depth, the relative's symbol, the node's symbol], for the `common` symbols."""
    width = len(common) + 1
    place = np.full(len(programs.language) + 1, width - 1)  # rare symbols and missing relatives come last
    place[common] = np.arange(len(common))
    context = contexts(programs)
    depths = context[:, DEPTH].astype(int)
    shape = depths.max(initial=0) + 1, width, width
    own, steps = depths * width**2 + place.take(programs.symbols), place * width
    cells = (own + steps.take(relatives) for relatives in context.T[: len(NODE_RELATIVES)])
    counts = [np.bincount(each, minlength=np.prod(shape)).reshape(shape) for each in cells]
    return np.array(counts)[..., :-1, :-1]


def _correlations(counts: np.ndarray, same_stratum: np.ndarray) -> np.ndarray:
    """Mantel and Haenszel's statistic over the depths, scaled to lie between -1 and 1."""
    totals = np.maximum(same_stratum @ counts @ same_stratum, 1)
    row_shares, column_shares = counts @ same_stratum / totals, same_stratum @ counts / totals
    expected = totals * row_shares * column_shares
    variances = (expected * (1 - row_shares) * (1 - column_shares)).sum(axis=1)
    pairs = counts.sum(axis=(1, 2, 3))[:, None, None]
    return (counts - expected).sum(axis=1) / np.sqrt(np.where(variances > 0, variances * pairs, np.inf))


def _lifts(counts: np.ndarray, same_stratum: np.ndarray) -> np.ndarray:
    """How much likelier the relative's symbol makes the node's than its usual share, or an even one, is.

    Selection makes some symbols rare, and they then meet in fresh subtrees. But there they have only their
    even share, so that is no lift.
    """
    given = counts @ same_stratum
    usual = same_stratum @ counts / np.maximum(same_stratum @ given, 1)
    expected = given * np.maximum(usual, 1 / same_stratum.sum(axis=0))
    return (counts - expected).sum(axis=1) / np.maximum(given.sum(axis=1), 1)


def recurrence(runs: Sequence[Pairings]) -> pd.DataFrame:
    """A row for each relative: whether any pair of symbols recurs in it, and which.

    Each pair's correlation gets a t test across runs. `p` is the best pair's, corrected for the number of
    pairs, and `recurs` holds at 95% for all relatives together. `reason` says why a relative cannot be
    tested, if it cannot. `agreement` is the mean cosine between two runs' correlations, and `chance` is
    how far from 0 it would typically lie if their signs were random.
    """
    if len(runs) < 2:
        return pd.DataFrame(columns=COLUMNS)
    listed = Counter(tuple(symbol) for run in runs for symbol in run["symbols"])
    symbols = [symbol for symbol, _ in listed.most_common(SYMBOLS)]
    surplus = np.array([_aligned(run, "surplus", symbols) for run in runs])
    # Records of format 1 have no lifts, and their correlations are of much the same size.
    lifts = np.mean([_aligned(run, "lift" if "lift" in run else "surplus", symbols) for run in runs], axis=0)
    pairs = [(relative, node) for relative, _ in symbols for node, _ in symbols]
    tested = surplus.any(axis=(0, 2, 3)).sum()
    rows = []
    # The records of releases before 0.3 end before the cousin.
    for relative, tables, lift in zip(NODE_RELATIVES, surplus.swapaxes(0, 1), lifts, strict=False):
        by_pair = tables.reshape(len(runs), -1)
        reason = too_few_runs(len(runs)) or ("" if by_pair.any() else "depth and arity decide the symbols")
        p = pd.Series(dtype=float) if reason else _p_values(by_pair)
        passed = p[bonferroni(p, tested) < 0.05]
        found = passed[lift.ravel()[passed.index] >= LEAST_LIFT].nsmallest(NAMED_PAIRS).index
        if len(passed) and not len(found):
            reason = "the runs agree, but no more than selection for single symbols can make them"
        words = _WORDS.get(relative, f"{{}} as {relative} of {{}}")
        named = ", ".join(words.format(*pairs[pair]) for pair in found)
        rows.append([relative, *_agreement(by_pair), p.min(), bool(named), named, reason])
    return pd.DataFrame(rows, columns=COLUMNS).round(4)


def _aligned(run: Pairings, table: str, symbols: list[tuple[str, int]]) -> np.ndarray:
    """One of a run's tables over these symbols, with 0 for those that it lacks."""
    own = {tuple(symbol): place for place, symbol in enumerate(run["symbols"])}
    places = np.array([own.get(symbol, -1) for symbol in symbols])
    return np.pad(run[table], ((0, 0), (0, 1), (0, 1)))[:, places[:, None], places]


def _p_values(by_pair: np.ndarray) -> pd.Series:
    """For each column that varies, that its mean is above 0."""
    varying = pd.DataFrame(by_pair).loc[:, by_pair.any(axis=0)]
    # Among many pairs, one with a small spread has it by luck.
    means = SampleMean.of(varying.to_numpy(), least_sd=np.sqrt(varying.var().mean() + 1e-12))
    tests = len(varying.T.round(6).drop_duplicates())  # two symbols a side make four pairs, but two tests
    return pd.Series(bonferroni(means.p_above_zero, tests), varying.columns)


def _agreement(by_pair: np.ndarray) -> tuple[float, float]:
    units = by_pair / np.maximum(np.linalg.norm(by_pair, axis=1, keepdims=True), 1e-12)
    cosines = (units @ units.T)[np.triu_indices(len(units), 1)]
    return cosines.mean(), np.linalg.norm(cosines) / len(cosines)
