"""The search for one more part of a formula, as a problem for a sampler."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evolve import Language, Population, Problem
from evolve.algorithms import Algorithm
from evolve.patterns.least_squares import LeastSquaresGP
from evolve.problems.numeric import rmse
from evolve.problems.probe import Probe
from evolve.problems.projection import logarithms
from evolve.programs.definitions import Definition
from evolve.programs.interpreter import Interpreter
from evolve.programs.powers import Tree
from popstat.estimators.regression import FormRegression
from popstat.estimators.trees import substituted, trees_of

NUMBERS = ("1", "2")
CONSTANTS = (-3.0, 3.0)
SEARCHED_ROWS = 192


class RunPlan(NamedTuple):
    """What one run of the sampler looks for."""

    regression: FormRegression
    kept: list[Tree]  # parts of earlier runs that stay
    plain: list[Tree]  # bare variables, which may join the formula
    beside: list[Tree]  # those of both that the new part is scored beside
    leaves: list[Tree]  # its terminals: variables, or small programs
    functions: Mapping[str, int | Definition]
    has_constants: bool
    max_size: int
    probed_rows: int


class PartProblem(Problem):
    """The error that is left when a program joins the other parts, as a share of that without it."""

    name = "part"

    def __init__(self, plan: RunPlan, rng: np.random.Generator) -> None:
        regression = plan.regression
        self.plan = plan
        self._leaves = {f"u{index}": leaf for index, leaf in enumerate(plan.leaves)}
        self.language = Language.of(
            plan.functions, [*self._leaves, *NUMBERS], CONSTANTS if plan.has_constants else None
        )
        self._in_logarithms = regression.form.is_product
        # Noise drowns a small target's logarithm.
        favour = 2 * np.log(regression.weights) if regression.form.is_product else 0
        self._picked = np.argsort(-favour - rng.gumbel(size=len(regression.rows)))[:SEARCHED_ROWS]
        self._projection = regression.projection(plan.beside, self._picked)
        outputs = regression.rows.outputs(*plan.leaves)[:, self._picked]
        self._interpreter = Interpreter(self.language, dict(zip(self._leaves, outputs, strict=True)))

    def errors(self, programs: Population) -> np.ndarray:
        outputs = self._interpreter(programs)
        errors = self._projection.errors(logarithms(outputs) if self._in_logarithms else outputs)
        shares = errors / np.sqrt(np.mean(self._projection.left**2))
        return np.maximum(shares, self.tolerance)  # so that exact programs tie

    def probe(self, rng: np.random.Generator, cases: int) -> Probe | None:
        """Always the same rows. A run on them is charged in full, since it too gives an error."""
        if self.language.definitions:
            return None
        inputs = {name: column[: self.plan.probed_rows] for name, column in self._interpreter.inputs.items()}
        return Probe(self.language, inputs, rmse, min(self.plan.probed_rows, self._interpreter.cases))

    def algorithm(self) -> Algorithm:
        projection = self.plan.regression.projection(self.plan.beside, self._picked[: self.plan.probed_rows])
        settings = {
            "projection": projection,
            "in_logarithms": self._in_logarithms,
            "max_size": self.plan.max_size,
        }
        return Algorithm("patterns", LeastSquaresGP, settings)

    def trees(self, programs: Population) -> list[Tree]:
        """The programs as parts, over the table's own variables."""
        return [substituted(tree, self._leaves) for tree in trees_of(programs)]
