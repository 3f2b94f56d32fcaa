from math import comb

import numpy as np
import pandas as pd
import pytest

from popstat.evidence.corrections import holm
from popstat.evidence.standings import (
    is_below_zero,
    median_interval,
    quartile_curves,
    rank_tests,
    run_ranks,
    summarise,
)


def results(evaluations_to_success=np.nan, rounding=1e-6, **errors):
    rows = [("p", name, error, error) for name, values in errors.items() for error in values]
    table = pd.DataFrame(rows, columns=["problem", "algorithm", "train_error", "test_error"])
    table = table.assign(evaluations_to_success=evaluations_to_success, rounding=rounding)
    table["success"] = table["train_success"] = table.evaluations_to_success.notna()
    return table.assign(rank=run_ranks(table))


@pytest.mark.parametrize("runs", [6, 10, 30, 101])
def test_the_medians_interval_is_the_narrowest_that_covers_95_percent(runs):
    def coverage(rank):
        return sum(comb(runs, below) for below in range(rank, runs - rank + 1)) / 2**runs

    _, low, high = median_interval(np.arange(1, runs + 1))
    assert high == runs + 1 - low
    assert coverage(int(low)) >= 0.95 > coverage(int(low) + 1)


def test_five_runs_have_no_interval():
    np.testing.assert_array_equal(median_interval([1, 2, 3, 4, np.inf]), [3, np.nan, np.nan])


def test_holm():
    np.testing.assert_allclose(holm([0.04, 0.01, 0.03, 0.9, 0.005]), [0.09, 0.04, 0.09, 0.9, 0.025])


def test_effects_count_wins_and_half_the_ties():
    tests = rank_tests(results(a=[1, 2, 3, 4], b=[5, 6, 7, 8], c=[2, 2, np.inf, np.inf]))
    assert tests.effect.tolist() == [1, (8 + 2 + 1) / 16, 0.5]
    assert tests.p[0] == pytest.approx(2 / comb(8, 4))
    assert tests.p_adjusted[0] == pytest.approx(3 * tests.p[0])


@pytest.mark.parametrize(("a", "b"), [(1e-16, 1e-14), (0.1 + 0.2, 0.3), (1e24, 1e24 + 1e9)])
def test_rounding_noise_is_a_tie(a, b):
    tests = rank_tests(results(a=[a] * 9, b=[b] * 9))
    assert (tests.effect[0], tests.p[0]) == (0.5, 1)


def test_small_errors_do_not_tie_where_the_targets_are_small():
    assert results(a=[2e-12, 1e-12], rounding=1e-14)["rank"].tolist() == [2, 1]


def test_successes_rank_first_by_their_cost_and_the_rest_by_error():
    runs = results([900, 200, np.nan, np.nan, np.nan], a=[0, 1e-3, np.inf, 1e-4, np.inf])
    assert runs["rank"].tolist() == [2, 1, 4.5, 3, 4.5]


def test_errors_below_zero_are_no_surprise_to_a_tolerance_below_zero():
    assert is_below_zero(-3, rounding=1e-6) and not is_below_zero(-3, rounding=-2)
    assert not is_below_zero(-1e-9, rounding=1e-6)
    assert results([1, 5], a=[-3, -9], rounding=-2)["rank"].tolist() == [1, 2]


def test_expected_evaluations_charge_the_failed_runs():
    runs = results([100, 300, np.nan, np.nan], a=[0, 0, 1, 1])
    runs = runs.assign(
        size=3, seconds=1.0, evaluations=1000, has_test_set=True, probe_evaluations=0, repeats=0.0
    )
    row = summarise(runs).iloc[0]
    assert (row.success_rate, row.expected_evaluations) == (0.5, 1200)
    assert (row.success_low, row.success_high) == pytest.approx((0.15, 0.85), abs=0.001)


def test_a_checkpoint_that_only_some_runs_have_is_left_out():
    curves = results(a=[3, 5, 1]).rename(columns={"train_error": "best_error"}).assign(evaluations=[9, 8, 9])
    assert quartile_curves(curves)[["evaluations", "median"]].to_numpy().tolist() == [[9, 2]]


def test_bands_survive_infinite_errors():
    curves = (
        results(a=[1, 2, 3, 4, np.inf]).rename(columns={"train_error": "best_error"}).assign(evaluations=9)
    )
    assert quartile_curves(curves)[["low", "median", "high"]].to_numpy().tolist() == [[2, 3, 4]]
