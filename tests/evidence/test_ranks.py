from itertools import combinations
from math import comb

import numpy as np
import pytest
from scipy import stats

from popstat.evidence import ranks
from popstat.evidence.ranks import rank_test


def enumerated(one, other):
    both = np.append(one, other)
    beats = (both[:, None] < both) + (both[:, None] == both) / 2

    def wins(own):
        return np.delete(beats[list(own)], own, axis=1).sum()

    observed = wins(range(len(one)))
    splits = np.array([wins(own) for own in combinations(range(len(both)), len(one))])
    tail = min(np.mean(splits <= observed), np.mean(splits >= observed))
    return observed / (len(one) * len(other)), min(1, 2 * tail)


@pytest.mark.parametrize("values", [1, 2, 4, 10, 10**6])
def test_p_is_that_of_listing_every_split(values):
    rng = np.random.default_rng(values)
    for _ in range(15):
        one, other = (rng.integers(values, size=rng.integers(1, 7)).astype(float) for _ in range(2))
        other[other == 1] = np.inf
        assert rank_test(one, other) == pytest.approx(enumerated(one, other))


@pytest.mark.parametrize("runs", [3, 8, 9, 30, 100])
@pytest.mark.parametrize("step", [0, 1])
def test_runs_that_are_wholly_apart_have_the_least_p(runs, step):
    lower = np.arange(runs) * step
    assert rank_test(lower, lower + 1000) == pytest.approx((1, 2 / comb(2 * runs, runs)), rel=1e-9, abs=0)


def test_a_few_successes_among_hundreds_of_tied_runs_get_fishers_p():
    one_sided = stats.fisher_exact([[5, 295], [0, 300]], alternative="greater").pvalue
    assert rank_test([1, 2, 3, 4, 5] + [np.inf] * 295, [np.inf] * 300).p == pytest.approx(2 * one_sided)


def test_p_does_not_jump_where_the_normal_approximation_takes_over(monkeypatch):
    rng = np.random.default_rng(0)
    one, other = rng.integers(20, size=60), rng.integers(20, size=60) + 2
    exact = rank_test(one, other).p
    monkeypatch.setattr(ranks, "MOST_ADDITIONS", 0)
    assert 0 < abs(rank_test(one, other).p - exact) < 0.05 * exact
