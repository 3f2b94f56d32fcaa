import numpy as np
import pytest
from scipy import stats

from evolve.t_test import SampleMean


def test_it_agrees_with_scipy_on_columns_with_gaps():
    values = np.random.default_rng(0).normal(0.5, size=(8, 3))
    values[:3, 1] = np.nan
    mean = SampleMean.of(values)
    expected = stats.ttest_1samp(values, 0, nan_policy="omit")
    above = stats.ttest_1samp(values, 0, nan_policy="omit", alternative="greater")
    assert mean.p_two_sided == pytest.approx(expected.pvalue)
    assert mean.p_above_zero == pytest.approx(above.pvalue)
    assert np.allclose(mean.interval(0.9), expected.confidence_interval(0.9))


def test_values_that_agree_get_the_least_spread():
    assert SampleMean.of(np.ones(4), least_sd=3).standard_error == 1.5


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_values_give_no_p(count):
    assert np.isnan(SampleMean.of(np.ones(count)).p_above_zero)
