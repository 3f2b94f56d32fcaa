"""The regression problems of Looks (2005): sections 4.1 and 4.2, and Appendix B."""

from importlib.resources import files

import numpy as np

from evolve.errors import check_count
from evolve.problems.numeric import HIT, Cases, Numeric, summed_error
from evolve.programs.language import Language

ARITHMETIC = {"+": 2, "-": 2, "*": 2, "%": 2}
POINTS = 20


class Polynomial(Numeric):
    """A polynomial to find, by the summed absolute error at 20 random points of [-1, 1]. 20 more are the test."""

    evaluations = 25_000
    hit = HIT

    def __init__(
        self, name: str, language: Language, coefficients: np.ndarray, rng: np.random.Generator
    ) -> None:
        train, test = (({"x": x}, np.polyval(coefficients, x)) for x in rng.uniform(-1, 1, (2, POINTS)))
        super().__init__(name, language, train, test, summed_error)


class Linear(Polynomial):
    """The polynomial a x + b, with a and b drawn from [-5, 5] afresh for each run."""

    def __init__(self, rng: np.random.Generator | None = None) -> None:
        rng = rng or np.random.default_rng(0)
        self.coefficients = rng.uniform(-5, 5, 2)
        super().__init__("linear", Language.of(ARITHMETIC, ["x"], (-5.0, 5.0)), self.coefficients, rng)

    def for_run(self, run: int, rng: np.random.Generator) -> "Linear":
        return Linear(rng)


def linear() -> Linear:
    return Linear()


def quartic() -> Polynomial:
    """x + x^2 + x^3 + x^4, without constants."""
    coefficients = np.array([1, 1, 1, 1, 0])
    return Polynomial("quartic", Language.of(ARITHMETIC, ["x"]), coefficients, np.random.default_rng(0))


FIRST_YEAR, LAGS = 1700, 6
SCALE = 191.2
VARIANCE = 0.041056  # of the scaled series; the thesis prints 0.41056


def relative_variance(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Equation 4.1: the mean squared error, over the variance of the whole series."""
    residuals = outputs - targets
    return np.einsum("ij,ij->i", residuals, residuals) / (len(targets) * VARIANCE)


class Sunspots(Numeric):
    """A year's sunspot number from those of the six years before: `x1` is the latest.

    `train` and `test` are the first and last years to predict.

    The thesis names x as the only terminal, which we read as these six. The series is in the public domain,
    and comes from the US National Geophysical Data Center by way of statsmodels.
    """

    evaluations = 598_000

    def __init__(self, train: tuple[int, int] = (1706, 1920), test: tuple[int, int] = (1921, 1955)) -> None:
        series = np.loadtxt((files(__package__) / "sunspots.txt").read_text().splitlines()).ravel() / SCALE

        def cases(first: int, last: int) -> Cases:
            years = np.arange(first, last + 1) - FIRST_YEAR
            return {f"x{lag}": series[years - lag] for lag in range(1, LAGS + 1)}, series[years]

        for first, last in (train, test):
            check_count("the first year", first, FIRST_YEAR + LAGS, FIRST_YEAR + len(series) - 1)
            check_count("the last year", last, first, FIRST_YEAR + len(series) - 1)
        language = Language.of({**ARITHMETIC, "sin": 1, "cos": 1, "log": 1, "exp": 1}, cases(*train)[0])
        super().__init__("sunspots", language, cases(*train), cases(*test), relative_variance)


def sunspots() -> Sunspots:
    return Sunspots()
