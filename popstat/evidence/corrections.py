"""Corrections of p-values for the number of tests."""

from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike


def bonferroni(p: Any, tests: int | np.ndarray) -> Any:
    """Bounds the chance of any false finding among so many tests."""
    return np.minimum(p * tests, 1)


def holm(p: ArrayLike) -> np.ndarray:
    """Gives the same bound with more power, where all the tests' p-values are at hand."""
    values = np.asarray(p, np.float64)
    order = np.argsort(values)
    adjusted = np.maximum.accumulate(bonferroni(values[order], np.arange(len(values), 0, -1)))
    return adjusted[np.argsort(order)]


def benjamini_hochberg(p: pd.Series, weights: pd.Series | None = None) -> pd.Series:
    """q for each p that is not NaN, which bounds the expected share of false findings.

    A test with more weight passes more easily. Weights must not depend on the p-values of tests with nothing
    to find (Genovese, Roeder and Wasserman, 2006, "False discovery control with p-value weighting").
    """
    p = p.dropna()
    if weights is not None:
        p = (p * weights[p.index].mean() / weights[p.index]).clip(upper=1)
    return pd.Series(scipy.stats.false_discovery_control(p), p.index)
