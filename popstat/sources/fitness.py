"""How a fitness of several values gives one error, wherever the fitness comes from."""

from typing import NamedTuple

import numpy as np

from evolve.errors import InputError, check_count, check_flag

MOST_OBJECTIVES = 3  # more values are errors by case, unless the user says otherwise


class ErrorRule(NamedTuple):
    """Which of a fitness's values count. It prints as a clause that says so."""

    values: int
    objective: int | None  # None if the values are errors by case

    @classmethod
    def of(cls, values: int, cases: bool | None, objective: int | None) -> "ErrorRule":
        """For a fitness of that many values, under the user's options."""
        if cases is None:
            cases = objective is None and values > MOST_OBJECTIVES
        if (objective or 0) >= values:
            raise InputError(
                f"there is no objective {objective or 0}: the fitness has {values}, numbered from 0"
            )
        return cls(values, None if cases else int(objective or 0))

    @property
    def counted(self) -> slice:
        """The values whose mean is the error."""
        return slice(None) if self.objective is None else slice(self.objective, self.objective + 1)

    def __str__(self) -> str:
        if self.objective is None:
            return f"the error is the mean of the fitness's {self.values:,} values, taken for errors by case"
        return f"the error is objective {self.objective} of the fitness's {self.values:,}, counted from 0"


def check_rule(cases: bool | None, objective: int | None) -> None:
    if cases is not None:
        check_flag("cases", cases)
    if objective is not None:
        check_count("objective", objective, 0)
    if cases and objective is not None:
        raise InputError(
            "a fitness's values are either errors by case or objectives; give only one of those two options"
        )


def mean_errors(values: np.ndarray) -> np.ndarray:
    """From a row of counted values for each program. One value that is not finite makes its program fail."""
    with np.errstate(invalid="ignore", over="ignore"):
        return values.mean(axis=-1)
