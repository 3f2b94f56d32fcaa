"""The search for a formula: short runs of a sampler, each for one part, in turn with local searches."""

from collections.abc import Callable, Mapping
from math import inf

import numpy as np

from evolve import Population, Problem, Sampler, search
from evolve.algorithms import Algorithm
from evolve.problems.meter import Meter
from evolve.programs.definitions import Definition
from evolve.retention import retained
from popstat.estimators.algebra import multiplied_out
from popstat.estimators.combining import PartCombiner
from popstat.estimators.enumeration import TRIED_ROWS, exact_polynomial, small_matches
from popstat.estimators.forms import SUM
from popstat.estimators.local_runs import LocalPlan, LocalRun
from popstat.estimators.noises import GaussianNoise
from popstat.estimators.parts import PartProblem
from popstat.estimators.planner import ALGEBRA, RunPlanner
from popstat.estimators.regression import FormRegression
from popstat.estimators.selection import ScoredFormula
from popstat.estimators.trees import is_fitted, subtrees, variable, variables_in

Starter = Callable[[Algorithm, Problem, np.random.Generator], Sampler]

ENUMERATED = 0.25  # the share of the budget that the small programs of one size may take
PATIENCE, GAIN = 9000, 0.05  # a run ends after so many evaluations without such a gain
LONGEST_RUN = 60_000
CONSIDERED = 15  # of a run's programs
NODE = 0.2  # the share of its error that each node of a run's small part must save
REFINE_SMALL = 0.3  # the chance that the small part is refined, beside the best one

LOCAL_SHARE = 0.5  # of the evaluations, which go to local searches
SAMPLER_LEAD = 20_000  # evaluations before the first of those, since a plain law takes the sampler fewer
LOCAL_RESERVE = 5000  # for a local search's last step

SHORT_ENOUGH = 14  # nodes. The effort to shorten an exact formula grows with the square of its size past this


class FormulaSearch:
    """Decides what each step of a fit does, and passes what it finds to the selector."""

    def __init__(
        self,
        combiner: PartCombiner,
        functions: Mapping[str, int | Definition],
        start: Starter,
        rng: np.random.Generator,
    ) -> None:
        self.combiner, self.selector, self.rows = combiner, combiner.selector, combiner.selector.rows
        self.start, self.rng = start, rng
        self._planner = RunPlanner(combiner, functions, rng)
        self._forms = self._planner.forms
        self._bare = [*self._forms[:2], *self._forms]  # the second round has better weights
        self._has_enumerated = self._has_tried_polynomials = self.selector.is_classifier
        self._first_evaluation, self._spent_locally, self._shortenings = 0, 0, 0

    @property
    def is_done(self) -> bool:
        if self._explains_all:
            return self._shortenings >= _shortenings_for(self.selector.best)
        return not len(self.rows.varying) or len(self.rows) < 4

    @property
    def _explains_all(self) -> bool:
        return self.selector.best.is_exact and not self.selector.best.outliers.any()

    @property
    def has_a_baseline(self) -> bool:
        """Whether the plain sum and product have been fitted, which even the shortest time allows for."""
        return len(self._bare) <= len(self._forms)

    def step(self, evaluations: float, seconds: float) -> None:
        """The first steps fit each form on the bare variables, and the next tries every small program.

        Later ones run the sampler or a local search, within these limits. The last shorten an exact formula.
        """
        if self._explains_all:
            if evaluations > LOCAL_RESERVE:
                self._search_locally(
                    self._planner.shortening_plan(not self._shortenings), evaluations, seconds
                )
            self._shortenings += 1
        elif self._bare:
            regression = self.combiner.regression(self._bare.pop(0))
            self.combiner.try_parts(regression, list(map(variable, self._planner.variables())))
        elif not self._has_enumerated:
            self._try_small_programs(ENUMERATED * evaluations)
            self._first_evaluation = self.rows.meter.evaluations
        elif not self._is_time_for_local_search(evaluations):
            part = PartProblem(self._planner.plan(), self.rng)
            found = self._search(part, evaluations, seconds)
            if len(found):
                self._take_in(part, found)
        elif not self._has_tried_polynomials:  # only now, since the sampler finds a small one in factors
            self._try_polynomials()
        else:
            self._search_locally(self._planner.local_plan(), evaluations, seconds)

    def _is_time_for_local_search(self, evaluations: float) -> bool:
        spent = self.rows.meter.evaluations - self._first_evaluation
        return evaluations > LOCAL_RESERVE and self._spent_locally < LOCAL_SHARE * (spent - SAMPLER_LEAD)

    def _search_locally(self, plan: LocalPlan, evaluations: float, seconds: float) -> None:
        before = self.rows.meter.evaluations
        found = LocalRun(plan, self.rng, evaluations - LOCAL_RESERVE, seconds).found(
            self.selector.best.outputs
        )
        self.selector.consider_best(found, plan.regression.noise)
        self._spent_locally += self.rows.meter.evaluations - before

    def simplify(self) -> None:
        """The first exact formula may go a long way round, as in acos(cos(u)). Try its pieces in the plain forms."""
        for form in self._planner.forms if self.selector.best.is_exact else []:
            regression, tree = self.combiner.regression(form), self.selector.best.tree
            pieces = [piece for piece in subtrees(tree) if 1 < len(piece) < len(tree)]
            if pieces:
                plain = list(map(variable, sorted(variables_in(tree))))
                beside = regression.projection(plain)
                best = regression.best_part([*pieces, *map(multiplied_out, pieces)], beside)
                self.combiner.try_parts(regression, [*plain, regression.refined(best, beside)])

    def _try_small_programs(self, evaluations: float) -> None:
        self._has_enumerated = True
        if len(self.rows) < TRIED_ROWS:
            return
        regression = self._exact_regression()
        for tree in small_matches(
            regression, self._planner.variables(), self._planner.functions, evaluations
        ):
            self.selector.consider(tree, regression.noise)
            self.combiner.try_parts(regression, [tree])
            if self._explains_all:
                return

    def _try_polynomials(self) -> None:
        self._has_tried_polynomials, regression = True, self._exact_regression()
        if terms := exact_polynomial(regression, self._planner.variables()):
            self.combiner.try_parts(regression, terms)

    def _exact_regression(self) -> FormRegression:
        """For formulas that match every target, however small."""
        targets = self.selector.targets
        return FormRegression(SUM, self.rows, GaussianNoise(targets, relative=True), outputs=targets)

    def _search(self, part: PartProblem, evaluations: float, seconds: float) -> Population:
        """The best programs for their sizes, once the sampler has stalled."""
        meter, sampler = Meter(), self.start(part.algorithm(), part, self.rng)
        budget = None if evaluations == inf else int(evaluations)
        to_beat, gained_at = inf, 0
        for step in search(sampler, part, budget, seconds, meter):
            least = step.evaluated.errors.min(initial=inf)
            if least < to_beat:
                to_beat, gained_at = least * (1 - GAIN), meter.evaluations
            if meter.evaluations > min(gained_at + PATIENCE, LONGEST_RUN):
                break
        self.rows.meter.programs += meter.evaluations
        return sampler.population.take(retained(sampler.population, CONSIDERED, by_size=True))

    def _take_in(self, part: PartProblem, found: Population) -> None:
        plan, regression, trees = part.plan, part.plan.regression, part.trees(found)
        small = trees[np.argmin(np.log(found.errors) + NODE * found.sizes)]
        self._planner.small[regression.form].append(small)
        beside = regression.projection(plan.beside)
        chosen = [regression.best_part(trees, beside)]
        if (len(plan.leaves) == 1 or self.rng.random() < REFINE_SMALL) and small not in chosen:
            chosen.append(small)
        for tree in chosen:
            if not self._explains_all:
                self.combiner.try_parts(
                    regression, [*plan.kept, *plan.plain, regression.refined(tree, beside)]
                )


def _shortenings_for(exact: ScoredFormula) -> int:
    """How many local searches look for a shorter formula. A long one is likely to be a detour, or an imitation."""
    if all(label in ("+", "-", "*") or not arity for label, arity in exact.tree):
        return 0
    rare_nodes = sum(is_fitted(node) or (node[1] > 0 and node[0] not in ALGEBRA) for node in exact.tree)
    return int(((len(exact.tree) + 2 * rare_nodes) / SHORT_ENOUGH) ** 2)
