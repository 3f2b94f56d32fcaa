import numpy as np
import pandas as pd
import pytest

from popstat.evidence.corrections import benjamini_hochberg


def test_weights_move_the_false_discovery_rate_between_tests():
    p = pd.Series([0.03, np.nan, 0.03, 0.9])
    assert benjamini_hochberg(p).to_dict() == pytest.approx({0: 0.045, 2: 0.045, 3: 0.9})
    weighted = benjamini_hochberg(p, pd.Series([4, 100, 1, 1]))
    assert weighted.to_dict() == pytest.approx({0: 0.045, 2: 0.09, 3: 1})
