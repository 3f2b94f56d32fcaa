"""Each run's choices. They are drawn at random, so that one run's blind spot is not the next one's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from evolve.programs.assembly import call, number
from evolve.programs.definitions import Definition
from evolve.programs.powers import Tree
from popstat.estimators.clues import ReductionFinder, likeliest_variables
from popstat.estimators.combining import PartCombiner
from popstat.estimators.forms import FORMS, SUM, Form
from popstat.estimators.local_runs import LocalPlan
from popstat.estimators.noises import Noise
from popstat.estimators.parts import RunPlan
from popstat.estimators.simplifying import tidied
from popstat.estimators.symmetries import Reduction
from popstat.estimators.trees import subtrees, variable, variables_in

Choice = TypeVar("Choice")

ALGEBRA = ("+", "-", "*", "%", "square")
OUTSIDE_ONLY = ("asin", "acos")  # forms write them, and they are too slow to search with
SWITCHES = ("abs", "min", "max", "if")  # of little use until their thresholds are fitted
MOST_VARIABLES = 12  # in one run
SIZES = (7, 9, 11, 14, 19)
PROBED_ROWS = (32, 32, 32, 96)
PLAIN_SIZES = (0.05, 20)  # of variables that suit the sampler's constants
LOCAL_SIZES = (24, 32, 40, 1000)
LOCAL_ROWS, NOISY_ROWS = (64, 64, 64, 192), (64, 192, 384)  # few are quick, and enough without noise
EARLY_PLANS, NOISY = 2, 0.005
SPLITTING_PLANS = {2**power for power in range(1, 20)}  # ever more seldom, since the answer seldom changes


class PlanChances(NamedTuple):
    """How often a run takes each option. They were tuned on half of the benchmark's laws."""

    # The form. Each option is drawn only if those above it were not taken; the last resort is any form.
    product_form: float = 0.35  # a product of powers
    best_form: float = 0.45  # the form of the best formula
    plain_sum: float = 0.35
    other_noise: float = 0.2  # any noise, in place of the best formula's

    # The variables and the terminals.
    reduction: float = 0.65  # only the groups that the gradients suggest
    known_variables: float = 0.3  # only those of the best formula
    rescaled: float = 0.5  # very large and very small ones are brought near 1
    constants: float = 0.2  # ephemeral constants

    # The parts that the new one is scored beside.
    carry_on: float = 0.55  # parts of earlier runs are kept
    small_part: float = 0.4  # of those runs, the share that keep one small part, and not the best formula's
    drop_a_part: float = 0.6  # of the best formula's, drawn again after each
    beside_variables: float = 0.4  # in a sum, the bare variables too

    # The functions.
    algebra_only: float = 0.3
    other_function: float = 0.6  # for each of the others, in the remaining runs
    powers: float = 0.4  # `pow`, which is slow, may be among them

    # Local searches.
    link: float = 0.3  # any form's last function
    every_function: float = 0.6
    switches: float = 0.4
    start_from_front: float = 0.6


CHANCES = PlanChances()


class RunPlanner:
    """Plans runs from what the earlier ones found. `small` has, for each form, each run's best part for its size."""

    def __init__(
        self, combiner: PartCombiner, functions: Mapping[str, int | Definition], rng: np.random.Generator
    ) -> None:
        self.combiner, self.selector, self.rows = combiner, combiner.selector, combiner.selector.rows
        self.functions, self.rng = functions, rng
        self.small: dict[Form, list[Tree]] = defaultdict(list)
        self._local_plans = 0

    @property
    def forms(self) -> list[Form]:
        """Those that suit the targets, apart from the outliers that are known by now."""
        if self.selector.is_classifier:
            return [SUM]
        targets = self.selector.targets[~self.selector.best.outliers]
        return [form for form in FORMS if form.suits(targets) and form.link in (None, *self.functions)]

    def plan(self) -> RunPlan:
        """For a run of the sampler."""
        form, reduction = self._form(), self._reduction()
        if reduction is None:
            plain = leaves = list(map(variable, self._some_variables()))
        elif form.is_product:
            plain, leaves = reduction.bases, reduction.groups
        else:
            form, plain = form._replace(factor=tuple(reduction.factor)), reduction.groups
            leaves = plain
        kept = self._kept(form)
        return RunPlan(
            regression=self.combiner.regression(form, self._noise()),
            kept=kept,
            plain=plain,
            beside=[*kept, *plain] if form.is_product or self._chance(CHANCES.beside_variables) else kept,
            leaves=self._rescaled(leaves),
            functions=self._functions(every=len(leaves) == 1),
            has_constants=self._chance(CHANCES.constants),
            max_size=self._one_of(SIZES),
            probed_rows=self._one_of(PROBED_ROWS),
        )

    def local_plan(self) -> LocalPlan:
        """For a local search."""
        self._local_plans += 1
        may_split = (
            "if" in self.functions
            and not self.selector.is_classifier
            and self._local_plans in SPLITTING_PLANS
        )
        reduction = None if may_split else self._reduction()
        links = [form.link for form in self.forms if form.link]
        link = self._one_of(links) if links and not may_split and self._chance(CHANCES.link) else None
        form = Form(False, link, tuple(reduction.factor) if reduction else SUM.factor)
        if not (regression := self.combiner.regression(form, self._noise())).is_usable:
            regression = self.combiner.regression(form._replace(link=None))
        functions = set(self._functions(every=self._chance(CHANCES.every_function)))
        has_bends = any(label in (*SWITCHES, "tanh") for label, _ in self.selector.best.tree)
        if may_split or has_bends or self._chance(CHANCES.switches):
            functions |= set(SWITCHES) & set(self.functions)
        outer_nodes = len(tidied(regression.form.around(variable(0)))) - 1
        has_starts = regression.form == SUM and not reduction and self._chance(CHANCES.start_from_front)
        return LocalPlan(
            regression=regression,
            leaves=reduction.groups if reduction else list(map(variable, self.variables())),
            functions=functions | ({"pow"} & set(self.functions)),
            starts=[each.tree for each in self.selector.front() if has_starts and self._chance(0.5)],
            max_size=min(self._one_of(LOCAL_SIZES), self.selector.max_size - outer_nodes),
            rows=self._one_of(NOISY_ROWS if self._seems_noisy() else LOCAL_ROWS),
            may_split=may_split,
        )

    def shortening_plan(self, is_first: bool) -> LocalPlan:
        """For a local search for a plainer exact formula: from the best one, or afresh from its pieces."""
        best = self.selector.best
        return LocalPlan(
            regression=self.combiner.regression(SUM),
            leaves=list(map(variable, sorted(variables_in(best.tree)))),
            functions=set(self.functions) - set(OUTSIDE_ONLY),
            starts=[best.tree]
            if is_first
            else [piece for piece in subtrees(best.tree) if 1 < len(piece) < len(best.tree) / 2],
            max_size=self.selector.max_size if is_first else len(best.tree),
            rows=self._one_of(LOCAL_ROWS),
        )

    def variables(self) -> list[int]:
        """Those of the best formula, and as many others as a run can use."""
        best = self.selector.best
        known = variables_in(best.tree)
        most = max(min(MOST_VARIABLES, len(self.rows) // 3), len(known) + 2)
        varying = self.rows.varying
        if len(varying) > most:
            working, weights = best.noise.working_targets(best.outputs)
            varying = varying[
                likeliest_variables(self.rows.columns[varying], (working - best.outputs) * weights, self.rng)
            ]
        return sorted([*known, *(index for index in varying.tolist() if index not in known)][:most])

    def _seems_noisy(self) -> bool:
        """Without noise, the first local searches find the law or a close imitation."""
        return (
            self._local_plans > EARLY_PLANS and self.selector.best.error > NOISY * self.selector.targets.std()
        )

    def _some_variables(self) -> list[int]:
        known = sorted(variables_in(self.selector.best.tree))
        return known if known and self._chance(CHANCES.known_variables) else self.variables()

    def _form(self) -> Form:
        if self._chance(CHANCES.product_form):
            return self.forms[0]
        if self.combiner.best_by_form and self._chance(CHANCES.best_form):
            return self.combiner.best_form
        return SUM if self._chance(CHANCES.plain_sum) else self._one_of(self.forms)

    def _noise(self) -> Noise:
        if self.selector.best.is_exact:  # only its outliers are left to explain
            return self.selector.heavy_tails
        return (
            self._one_of(self.selector.noises)
            if self._chance(CHANCES.other_noise)
            else self.selector.best.noise
        )

    def _reduction(self) -> Reduction | None:
        is_wanted = (
            "%" in self.functions and not self.selector.is_classifier and self._chance(CHANCES.reduction)
        )
        reduction = self._reductions.drawn() if is_wanted else None
        return reduction if reduction and len(reduction.groups) < len(self.variables()) else None

    @cached_property
    def _reductions(self) -> ReductionFinder:
        return ReductionFinder(self.selector, self.variables(), self.rng)

    def _kept(self, form: Form) -> list[Tree]:
        if form not in self.combiner.best_by_form or not self._chance(CHANCES.carry_on):
            return []
        if form in self.small and self._chance(CHANCES.small_part):
            return [self._one_of(self.small[form])]
        parts = list(self.combiner.best_by_form[form].parts)
        while (found := [part for part in parts if len(part) > 1]) and self._chance(CHANCES.drop_a_part):
            parts.remove(self._one_of(found))
        return parts

    def _rescaled(self, leaves: list[Tree]) -> list[Tree]:
        if not self._chance(CHANCES.rescaled):
            return leaves
        sizes = abs(self.rows.outputs(*leaves)).mean(axis=1)
        return [
            leaf if PLAIN_SIZES[0] < size < PLAIN_SIZES[1] else call("*", number(1 / size), leaf)
            for leaf, size in zip(leaves, sizes, strict=True)
        ]

    def _functions(self, every: bool) -> dict[str, int | Definition]:
        share = 1.0 if every else 0.0 if self._chance(CHANCES.algebra_only) else CHANCES.other_function
        known = {*ALGEBRA, *(label for label, _ in self.selector.best.tree if self._chance(share))}
        left_out = {*OUTSIDE_ONLY, *SWITCHES} | (set() if self._chance(CHANCES.powers) else {"pow"})
        usable = [name for name in self.functions if name not in left_out]
        return {name: self.functions[name] for name in usable if name in known or self._chance(share)}

    def _chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def _one_of(self, choices: Sequence[Choice]) -> Choice:
        return choices[int(self.rng.integers(len(choices)))]
