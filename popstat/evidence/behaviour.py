"""What programs and their subtrees compute on some cases, and when two of them compute the same."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from evolve import Population, Problem
from evolve.problems.boolean import TruthTable
from evolve.problems.numeric import Numeric
from evolve.problems.scaling import FLAT
from evolve.problems.typed import TypedProblem
from evolve.programs.index import TreeIndex, ends_from_arities
from evolve.programs.interpreter import Interpreter
from evolve.programs.population import case_fingerprints

CASES = 64  # enough to tell formulas apart. Conditions that are seldom true need more
KEPT_BITS = 26  # of an output, about eight digits. Two spellings of a formula differ in the rest
NOISE, NOISE_BITS = 1e-12, 10  # what a cancellation leaves is smaller than this, and has no more bits
_BASE = 0x9E3779B97F4A7C15  # of the hash. It is odd, and so has an inverse in 64 bits.


class Behaviour:
    """Runs programs, or subtrees of any type, on some of a problem's training inputs. It sees no target.

    Attributes:
        cases: How many inputs those are.
        has_scale: Whether the outputs are real numbers, of which a factor and an offset make sense.
        evaluations: The work so far. A run on a tenth of the training cases is a tenth of an evaluation.
    """

    def __init__(self, run: Callable[[Population], np.ndarray], cases: int, of: int, has_scale: bool) -> None:
        self._run, self._share = run, cases / of
        self.cases, self.has_scale, self.evaluations = cases, has_scale, 0.0

    @classmethod
    def of(cls, problem: Problem, cases: int = CASES) -> "Behaviour | None":
        """On at most that many cases, which are the same each time. None where outputs cannot be seen."""
        rng = np.random.default_rng(0)
        if isinstance(problem, TruthTable):
            probe = problem.probe(rng, cases)
            return cls(probe, probe.cases, problem.rows, has_scale=False)
        if isinstance(problem, TypedProblem):
            rows = rng.permutation(problem.cases)[:cases]
            return cls(partial(problem.outputs, cases=rows), len(rows), problem.cases, has_scale=False)
        if isinstance(problem, Numeric):
            training = problem.training.interpreter
            rows = rng.permutation(training.cases)[:cases]
            inputs = {name: column[rows] for name, column in training.inputs.items()}
            return cls(partial(_in_own_language, problem, inputs), len(rows), training.cases, has_scale=True)
        return None

    def outputs(self, programs: Population) -> np.ndarray:
        """[program, case]. Numeric programs may use built-in functions that the problem's language lacks."""
        self.evaluations += len(programs) * self._share
        return self._run(programs)


def subtree_hashes(programs: Population) -> np.ndarray:
    """For each node, a polynomial hash of the nodes from it to its subtree's end. It goes by the symbols' names."""
    names = pd.util.hash_array(np.array(list(map(repr, programs.language.symbols)), object))
    keys = pd.util.hash_array(names[programs.symbols] ^ programs.constants.view(np.uint64))
    up, down = (np.full(len(keys), base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, 2**64)))
    sums = np.append(np.uint64(0), (keys * up).cumsum())
    return (sums[ends_from_arities(programs.language.arities[programs.symbols])] - sums[:-1]) * down


def distinct_subtrees(programs: Population) -> tuple[Population, np.ndarray]:
    """Each subtree once, as a program, and for each node which of those is its subtree."""
    of_node, hashes = pd.factorize(subtree_hashes(programs))
    examples = np.empty(len(hashes), int)
    examples[of_node] = np.arange(len(of_node))
    return TreeIndex(programs).subtrees(examples), of_node


def is_constant(outputs: np.ndarray) -> np.ndarray:
    """Which rows are the same on every case but for rounding, as that of (x / y) y - x is, or never finite."""
    with np.errstate(all="ignore"):
        highest, lowest = outputs.max(axis=1), outputs.min(axis=1)
        largest = np.maximum(highest, -lowest)
        is_flat = np.isfinite(largest) & (highest - lowest <= FLAT * largest)
    leading = np.ldexp(np.frexp(outputs[largest < NOISE])[0], NOISE_BITS)
    is_flat[largest < NOISE] |= (np.abs(leading - leading.round()) < 1e-6).all(axis=1)
    return is_flat | ~np.isfinite(outputs).any(axis=1)


def standardised(outputs: np.ndarray) -> np.ndarray:
    """Rows of mean 0 and length 1, whose products are correlations. One that is constant or not finite is all 0."""
    varies = np.isfinite(outputs).all(axis=1) & ~is_constant(outputs)
    rows = outputs[varies]
    rows /= np.abs(rows).max(axis=1, keepdims=True)  # first, so that no sum or square overflows or vanishes
    rows -= rows.mean(axis=1, keepdims=True)
    found = np.zeros(outputs.shape)
    found[varies] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return found


def fingerprints(outputs: np.ndarray, up_to_scale: bool = False) -> np.ndarray:
    """64 bits for each row, which are equal for rows that behave alike.

    With `up_to_scale`, f and 2 - 3 f are alike, and so are all the rows that are constant or not finite.
    """
    if up_to_scale:
        rows = standardised(outputs)
        signs = np.sign(rows @ np.sin(1.0 + np.arange(rows.shape[1])))  # any fixed direction would do
        return case_fingerprints(np.round(np.ldexp(rows * signs[:, None], KEPT_BITS)))
    fractions, exponents = np.frexp(np.where(np.isfinite(outputs), outputs, np.inf))
    with np.errstate(over="ignore"):
        return case_fingerprints(np.ldexp(np.round(np.ldexp(fractions, KEPT_BITS)), exponents - KEPT_BITS))


def _in_own_language(problem: Problem, inputs: dict[str, np.ndarray], programs: Population) -> np.ndarray:
    return Interpreter(problem.language.merged(programs.language), inputs)(programs)
