"""Two-variable regression targets, all under the language of Hemberg et al."""

from collections.abc import Callable

import numpy as np

from evolve.problems.numeric import Cases, Numeric
from evolve.programs.language import Language

LANGUAGE = Language.of({"+": 2, "-": 2, "*": 2, "%": 2}, ["x", "y", "0.1", "1.0"])

# A target, and the range of both inputs.
SURFACES: dict[str, tuple[Callable[..., np.ndarray], float, float]] = {
    "pagie": (lambda x, y: 1 / (1 + x**-4) + 1 / (1 + y**-4), -5, 5),
    "kotanchek": (lambda x, y: np.exp(-((x - 1) ** 2)) / (1.2 + (y - 2.5) ** 2), 0.3, 4),
    "keijzer15": (lambda x, y: x**3 / 5 + y**3 / 2 - y - x, -3, 3),
    "sincos": (lambda x, y: 2 * np.sin(x) * np.cos(y), -3, 3),
    "ripple": (lambda x, y: (x - 3) * (y - 3) + 2 * np.sin((x - 4) * (y - 4)), 0.05, 6.05),
}


def surface(name: str) -> Numeric:
    """RMSE on a 26 x 26 grid. The test set is 1,000 fixed random points of the same square."""
    target, low, high = SURFACES[name]

    def cases(x: np.ndarray, y: np.ndarray) -> Cases:
        return {"x": x, "y": y}, target(x, y)

    axis = low + (high - low) / 25 * np.arange(26)
    scattered = np.random.default_rng(0).uniform(low, high, (2, 1000))
    return Numeric(name, LANGUAGE, cases(np.repeat(axis, 26), np.tile(axis, 26)), cases(*scattered))
