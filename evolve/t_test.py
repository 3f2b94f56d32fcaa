"""Student's t test and interval for a mean. `scipy.stats` is slow to import, so this uses `scipy.special`."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit


class SampleMean(NamedTuple):
    """The mean of `size` independent values. Each field is a number, or an array with one for each sample."""

    value: Any
    standard_error: Any
    size: Any

    @classmethod
    def of(cls, values: np.ndarray, least_sd: Any = 0) -> "SampleMean":
        """From an array with a column for each sample. NaNs are left out.

        A few values can agree by luck, so their standard deviation is taken to be at least `least_sd`.
        """
        count = np.sum(~np.isnan(values), axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):  # fewer than two values have no spread
            mean = np.nansum(values, axis=0) / count
            variance = np.nansum((values - mean) ** 2, axis=0) / (count - 1)
            return cls(mean, np.maximum(np.sqrt(variance), least_sd) / np.sqrt(count), count)

    @property
    def p_above_zero(self) -> Any:
        """The one-sided p-value against a true mean of zero or less."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return stdtr(self.size - 1, -self.value / self.standard_error)

    @property
    def p_two_sided(self) -> Any:
        return 2 * self._replace(value=abs(self.value)).p_above_zero

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The ends of a two-sided confidence interval."""
        margin = self.standard_error * stdtrit(self.size - 1, (1 + level) / 2)
        return self.value - margin, self.value + margin
