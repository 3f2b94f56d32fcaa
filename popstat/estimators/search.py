"""The search for a formula: many short runs of a sampler, each for one part of a sum or a product."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from math import inf

import numpy as np

from evolve import Population, Problem, Sampler, search
from evolve.algorithms import Algorithm
from evolve.problems.meter import Meter
from evolve.programs.definitions import Definition
from evolve.programs.powers import Tree
from evolve.retention import retained
from popstat.estimators.algebra import multiplied_out
from popstat.estimators.combining import PartCombiner
from popstat.estimators.enumeration import TRIED_ROWS, small_matches
from popstat.estimators.forms import SUM, Form
from popstat.estimators.noises import GaussianNoise
from popstat.estimators.parts import PartProblem, RunPlan
from popstat.estimators.planner import RunPlanner
from popstat.estimators.regression import FormRegression
from popstat.estimators.trees import subtrees, variable, variables_in

Starter = Callable[[Algorithm, Problem, np.random.Generator], Sampler]

ENUMERATED = 0.25  # the share of the budget that the small programs of one size may take
PATIENCE, GAIN = 9000, 0.05  # a run ends after so many evaluations without such a gain
LONGEST_RUN = 60_000
CONSIDERED = 15  # of a run's programs
NODE = 0.2  # the share of its error that each node of a run's small part must save
REFINE_SMALL = 0.3  # the chance that the small part is refined, beside the best one

PAIR = 0.4  # the chance that a run is followed by a search for the best two pieces of all runs
PAIRED, LARGEST_PIECE = 400, 12  # how many pieces take part, and their most nodes
PAIR_NODE = 0.08  # as NODE


class FormulaSearch:
    """Plans a sampler's run, makes it, refines what it finds, and tries that as a part of the formula."""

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
        self._has_enumerated = False
        self._pieces: dict[Form, dict[tuple[tuple[str, int], ...], Tree]] = defaultdict(dict)

    @property
    def is_done(self) -> bool:
        explains_all = self.selector.best.is_exact and not self.selector.best.outliers.any()
        return explains_all or not len(self.rows.varying) or len(self.rows) < 4

    @property
    def has_a_baseline(self) -> bool:
        """Whether the plain sum and product have been fitted, which even the shortest time allows for."""
        return len(self._bare) <= len(self._forms)

    def step(self, evaluations: float, seconds: float) -> None:
        """The first steps fit each form on the bare variables, and the next tries every small program.

        Later ones run the sampler, within these limits.
        """
        if self._bare:
            regression = self.combiner.regression(self._bare.pop(0))
            self.combiner.try_parts(regression, list(map(variable, self._planner.variables())))
        elif not self._has_enumerated:
            self._try_small_programs(ENUMERATED * evaluations)
        else:
            part = PartProblem(self._planner.plan(), self.rng)
            found = self._search(part, evaluations, seconds)
            if len(found):
                self._take_in(part, found)

    def simplify(self) -> None:
        """The first exact formula may go a long way round, as in acos(cos(u)). Try its pieces in the plain forms."""
        for form in self._planner.forms[:2] if self.selector.best.is_exact else []:
            regression, tree = self.combiner.regression(form), self.selector.best.tree
            pieces = [piece for piece in subtrees(tree) if 1 < len(piece) < len(tree)]
            if pieces:
                plain = list(map(variable, sorted(variables_in(tree))))
                beside = regression.projection(plain)
                best = regression.best_part([*pieces, *map(multiplied_out, pieces)], beside)
                self.combiner.try_parts(regression, [*plain, regression.refined(best, beside)])

    def _try_small_programs(self, evaluations: float) -> None:
        self._has_enumerated = True
        if self.selector.is_classifier or len(self.rows) < TRIED_ROWS:
            return
        targets = self.selector.targets
        regression = FormRegression(SUM, self.rows, GaussianNoise(targets, relative=True), outputs=targets)
        for tree in small_matches(
            regression, self._planner.variables(), self._planner.functions, evaluations
        ):
            self.selector.consider(tree, regression.noise)
            self.combiner.try_parts(regression, [tree])
            if self.is_done:
                return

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
            if not self.is_done:
                self.combiner.try_parts(
                    regression, [*plan.kept, *plan.plain, regression.refined(tree, beside)]
                )
        pieces = (piece for tree in trees for piece in subtrees(tree) if 1 < len(piece) <= LARGEST_PIECE)
        self._pieces[regression.form].update((tuple(piece), piece) for piece in pieces)
        has_a_choice = (
            len(self._planner.small[regression.form]) > 1 and len(self._pieces[regression.form]) > 1
        )
        if has_a_choice and not self.is_done and self.rng.random() < PAIR:
            self._pair(plan)

    def _pair(self, plan: RunPlan) -> None:
        """Try the best two pieces from all the runs of a form."""
        regression, pieces = plan.regression, list(self._pieces[plan.regression.form].values())
        some = [pieces[index] for index in self.rng.permutation(len(pieces))[:PAIRED]]
        first, second = regression.best_pair(some, plan.plain, PAIR_NODE)
        first = regression.refined(first, regression.projection([*plan.plain, second]))
        second = regression.refined(second, regression.projection([*plan.plain, first]))
        self._planner.small[regression.form] += [first, second]
        self.combiner.try_parts(regression, [*plan.plain, first, second])
