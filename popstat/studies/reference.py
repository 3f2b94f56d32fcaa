"""The search for a reference solution: the program that a study takes to be the answer to its problem.

1. The candidates are the runs' best programs, and for a numeric target what the estimator fits to the training cases.
2. A candidate must beat a constant on held-out cases, by a test that is corrected for their number.
3. The reference is the smallest of those that are about as good as the best.
4. One that needs a function which the language cannot build must be far better than all that do not.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from math import ceil
from typing import NamedTuple

import numpy as np

from evolve import InputError, Numeric, Population, Problem, Scaled
from evolve.problems.numeric import relative_tolerance, rmse
from evolve.problems.scaling import without_scaling
from evolve.programs.definitions import Definition
from evolve.programs.functions import function_set
from evolve.programs.identities import lacking, respelt, spellings, without_detours
from evolve.programs.interpreter import FUNCTIONS
from evolve.programs.powers import Tree
from popstat.estimators.trees import is_fitted
from popstat.evidence.behaviour import Behaviour
from popstat.evidence.evaluator import translated
from popstat.evidence.shortening import CASES, shortened
from popstat.evidence.variables import InputShuffles, description_length
from popstat.profile.best_programs import MARGIN
from popstat.sources.solutions import in_wider_language, takes_any_function

RUNS, ESTIMATOR, GIVEN = "runs", "estimator", "given"
LEVEL = 0.005  # of the test against a constant, for all the candidates together
AS_GOOD, FAR_BETTER = 1.05, 2  # ratios of held-out errors
SMALL = 20  # nodes. A larger formula that is not exact may use a function only to bend a curve
OWN_SHARE = 0.6  # of the estimator's budget, for its search with the language's own functions
FEW_VALUES = 3  # targets that have no more are as easily met by luck as classes
FEWEST_EVALUATIONS = 1000  # that the estimator takes
# With more fitted constants, arithmetic alone imitates a root or a sine to a millionth. So the tolerance shrinks.
FEW_CONSTANTS, STRICTER = 3, 1e-5
_ARITHMETIC = ("-", "%", "square", "sqrt", "pow")  # which it also gets if the language can build them


class Candidate(NamedTuple):
    """A program that may be the reference. Any scaling that the problem fits is written into it."""

    program: Population  # with its training error
    source: str
    error: float  # on the held-out cases, if there are any
    is_exact: bool
    missing: Sequence[str] = ()  # its functions that the problem's language cannot build
    log_p: float = -np.inf  # against its having learned nothing


class ReferenceSearch:
    """Gathers candidates for a problem that has `held_out_cases`, and chooses among them.

    Attributes:
        evaluations: The runs of programs so far, the estimator's included.
    """

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem, self._rng = problem, rng
        self.candidates: list[Candidate] = []
        self.evaluations = 0
        self._functions = {name: arity for name, arity in problem.language.symbols if arity}
        self._is_regression = isinstance(problem, Numeric) and not problem.has_classes

    def add(self, trees: Sequence[Tree], source: str) -> None:
        if not trees:
            return
        programs = in_wider_language(list(trees), self.problem.language)
        if isinstance(self.problem, Scaled) and source != ESTIMATOR:
            programs = self.problem.in_language(programs.language).model(programs)
        problem = as_written(self.problem, programs)
        programs = programs.scored(problem.errors(programs))
        may_imitate = [source == ESTIMATOR and sum(map(is_fitted, tree)) > FEW_CONSTANTS for tree in trees]
        errors = problem.test_errors(programs)
        exact = self._are_exact(problem, programs, np.where(may_imitate, STRICTER, 1))
        shuffles = shuffles_of(self.problem, programs, self._rng)
        log_p = shuffles.log_p() + (0 if problem.has_test_set else description_length(programs))
        log_p[exact & self._is_exactness_proof] = -np.inf
        is_no_better = errors >= (1 - MARGIN) * problem.constant_error(held_out=True)
        log_p[is_no_better | ~np.isfinite(errors)] = 0
        self.evaluations += 3 * len(programs) + shuffles.evaluations
        buildable = {*self._functions, *spellings(frozenset(self._functions))}
        for k, tree in enumerate(trees):
            program = in_wider_language([list(programs.nodes(k))], self.problem.language).scored(
                programs.errors[[k]]
            )
            missing = lacking(tree, buildable)
            self.candidates.append(
                Candidate(program, source, float(errors[k]), bool(exact[k]), missing, log_p[k])
            )

    def shorten(self, populations: Iterable[Population]) -> None:
        """With these programs' subtrees. A formula is left to the estimator, which writes it more plainly."""
        best, behaviour = self.reference, Behaviour.of(self.problem, CASES)
        if best is None or best.source != RUNS or behaviour is None or behaviour.has_scale:
            return
        program = shortened(translated(best.program, self.problem.language), list(populations), behaviour)
        self.evaluations += ceil(behaviour.evaluations)
        if program.sizes[0] < best.program.sizes[0]:
            self.add([list(program.nodes(0))], RUNS)

    def estimate(self, budget: int) -> None:
        """First with the language's functions, since with more it finds odd ways to write what those can."""
        problem = without_scaling(self.problem)
        if not (takes_any_function(problem) and problem.has_plain_outputs):
            return
        given = self._given
        if given and not given.missing:
            return
        if given:
            self.add([without_detours(given.program.nodes(0))], ESTIMATOR)
        own: dict[str, int | Definition] = {
            name: FUNCTIONS[name] for name in self._functions if name in FUNCTIONS
        }
        own |= {name: FUNCTIONS[name] for name in _ARITHMETIC if name in spellings(frozenset(own))}
        own |= problem.language.definitions
        best, limit = best_of(self._within_language), self.evaluations + budget
        if not (best and best.is_exact and best.program.sizes[0] <= SMALL / 2):
            self._fit(own, int(OWN_SHARE * budget))
        if not given and not any(candidate.is_exact for candidate in self._within_language):
            self._fit(own, limit - self.evaluations, widened=True)

    @property
    def reference(self) -> Candidate | None:
        """Its `missing` is empty unless nothing within the language comes near it."""
        best = self._given or best_of(self._passed)
        if best is None or not any(best is candidate for candidate in self._passed):
            return None
        if best.missing and self._is_far_better(best):
            return best
        own = None if best.source == GIVEN else best_of(self._within_language)
        return own or best._replace(missing=())

    @property
    def least_own_error(self) -> float:
        """Of the candidates that the language can build, and of a constant."""
        errors = [candidate.error for candidate in self.candidates if not candidate.missing]
        return float(np.fmin.reduce([*errors, self.problem.constant_error(held_out=True)]))

    @property
    def _given(self) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.source == GIVEN), None)

    @property
    def _passed(self) -> list[Candidate]:
        return [each for each in self.candidates if each.log_p <= np.log(LEVEL / len(self.candidates))]

    @property
    def _within_language(self) -> list[Candidate]:
        return [candidate for candidate in self._passed if not candidate.missing]

    @property
    def _is_exactness_proof(self) -> bool:
        """A few classes can be right by luck, unless the cases are all that there are, as in a whole truth table."""
        if not isinstance(self.problem, Numeric):
            return not self.problem.has_test_set
        interpreter, targets = self.problem.training
        if self._is_regression and len(np.unique(targets)) > FEW_VALUES:
            return True
        columns = interpreter.inputs.values()
        return len(targets) == 2 ** len(columns) and all(len(np.unique(one)) == 2 for one in columns)

    def _is_far_better(self, best: Candidate) -> bool:
        """Than all that the language can build, whether or not those were shown to beat a constant."""
        if any(each.is_exact and not each.missing for each in self.candidates):
            return False
        is_small = best.program.sizes[0] <= SMALL
        return best.is_exact or (is_small and 0 <= FAR_BETTER * best.error < self.least_own_error)

    def _fit(
        self, functions: Mapping[str, int | Definition], evaluations: int, widened: bool = False
    ) -> None:
        """The estimator gets the training cases as bare arrays, and nothing else of the problem."""
        assert isinstance(self.problem, Numeric)
        interpreter, targets = self.problem.training
        names = [name for name in interpreter.inputs if (name, 0) in self.problem.language.symbols]
        if evaluations < FEWEST_EVALUATIONS or not names:
            return
        from popstat.estimators import scikit  # scikit-learn is slow to import

        estimator = (scikit.Regressor if self._is_regression else scikit.Classifier)(
            evaluations=evaluations,
            functions={**function_set(scikit.FUNCTIONS), **functions} if widened else functions,
            random_state=int(self._rng.integers(2**31)),
        )
        with suppress(InputError):  # such as training cases that are all of one class
            inputs = np.column_stack([interpreter.inputs[name] for name in names])
            estimator.fit(inputs, targets if self._is_regression else targets > 0)
            self.evaluations += estimator.evaluations_
            leaves = {(f"x{index}", 0): (name, 0) for index, name in enumerate(names)}
            tree = [leaves.get(node, node) for node in estimator.model_.programs[0]]
            written = (respelt(nodes, self._functions) for nodes in (tree, without_detours(tree)))
            self.add(list(map(list, dict.fromkeys(map(tuple, written)))), ESTIMATOR)

    def _are_exact(self, problem: Problem, programs: Population, share: np.ndarray) -> np.ndarray:
        """Within this share of the usual tolerance. A regression's own may be looser, as Koza's hits are."""
        if not (isinstance(problem, Numeric) and self._is_regression):
            return problem.solved(programs) & problem.passed(programs)
        with np.errstate(all="ignore"):
            fits = [
                rmse(problem.outputs(programs, sample), sample.targets)
                < share * relative_tolerance(sample.targets)
                for sample in filter(None, (problem.training, problem.held_out))
            ]
        return np.all(fits, axis=0)


def best_of(candidates: Sequence[Candidate], within: float = AS_GOOD) -> Candidate | None:
    """The smallest of those that are exact, or else of those within this ratio of the least error."""
    least = min((candidate.error for candidate in candidates), default=0)
    as_good = [each for each in candidates if each.error - least <= (within - 1) * abs(least)]
    exact = [candidate for candidate in candidates if candidate.is_exact]
    return min(exact or as_good, key=lambda candidate: candidate.program.sizes[0], default=None)


def as_written(problem: Problem, programs: Population) -> Problem:
    """The problem that scores these programs as they stand, with no scaling, whichever symbols they have."""
    if not takes_any_function(problem):
        return problem
    plain = without_scaling(problem).in_language(programs.language)
    plain.loss = problem.loss
    return plain


def shuffles_of(problem: Problem, programs: Population, rng: np.random.Generator) -> InputShuffles:
    cases = as_written(problem, programs).held_out_cases()
    assert cases is not None
    return InputShuffles(programs, cases, rng)
