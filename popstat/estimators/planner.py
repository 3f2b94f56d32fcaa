"""Each run's choices. They are drawn at random, so that one run's blind spot is not the next one's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from evolve.programs.assembly import call, number
from evolve.programs.definitions import Definition
from evolve.programs.powers import Tree
from popstat.estimators.clues import LogCurvature, groups, likeliest_variables
from popstat.estimators.combining import PartCombiner
from popstat.estimators.forms import FORMS, PRODUCT, SUM, Form
from popstat.estimators.noises import Noise
from popstat.estimators.parts import RunPlan
from popstat.estimators.trees import variable, variables_in

Choice = TypeVar("Choice")

ALGEBRA = ("+", "-", "*", "%", "square")
OUTSIDE_ONLY = ("asin", "acos")  # forms write them, and they are too slow to search with
MOST_VARIABLES = 12  # in one run
SIZES = (7, 9, 11, 14, 19)
PROBED_ROWS = (32, 32, 32, 96)
THRESHOLDS = (0.03, 0.25)  # of curvature, under which a variable is taken for a plain factor
PLAIN_SIZES = (0.05, 20)  # of variables that suit the sampler's constants


class PlanChances(NamedTuple):
    """How often a run takes each option.

    They were tuned on half of the benchmark's laws. Where an option can be turned off, the comment gives how
    many of 100 laws are then recovered, against 90 with all of them (docs/results/fitting.md).
    """

    # The form. Each option is drawn only if those above it were not taken; the last resort is any form.
    product_form: float = 0.35  # a product of powers; 83
    best_form: float = 0.45  # the form of the best formula
    plain_sum: float = 0.35
    other_noise: float = 0.2  # any noise, in place of the best formula's

    # The variables and the terminals.
    known_variables: float = 0.3  # only those of the best formula
    curvature: float = 0.7  # without those that are plain factors; 90
    rescaled: float = 0.5  # very large and very small ones are brought near 1
    groups: float = 0.5  # groups of variables, such as v / c, are terminals too; 91
    group_alone: float = 0.3  # of those runs, the share whose only terminal is one group
    constants: float = 0.2  # ephemeral constants

    # The parts that the new one is scored beside.
    carry_on: float = 0.55  # parts of earlier runs are kept; 92
    small_part: float = 0.4  # of those runs, the share that keep one small part, and not the best formula's
    drop_a_part: float = 0.6  # of the best formula's, drawn again after each
    beside_variables: float = 0.4  # in a sum, the bare variables too

    # The functions.
    algebra_only: float = 0.3
    other_function: float = 0.6  # for each of the others, in the remaining runs
    powers: float = 0.4  # `pow`, which is slow, may be among them
    exponent: float = 0.2  # the part is exp(f), and the run looks for f; 89


CHANCES = PlanChances()


class RunPlanner:
    """Plans runs from what the earlier ones found. `small` has, for each form, each run's best part for its size."""

    def __init__(
        self, combiner: PartCombiner, functions: Mapping[str, int | Definition], rng: np.random.Generator
    ) -> None:
        self.combiner, self.selector, self.rows = combiner, combiner.selector, combiner.selector.rows
        self.functions, self.rng = functions, rng
        self.small: dict[Form, list[Tree]] = defaultdict(list)

    @property
    def forms(self) -> list[Form]:
        """Those that suit the targets, apart from the outliers that are known by now."""
        if self.selector.is_classifier:
            return [SUM]
        targets = self.selector.targets[~self.selector.best.outliers]
        return [form for form in FORMS if form.suits(targets) and form.link in (None, *self.functions)]

    def plan(self) -> RunPlan:
        form = self._form()
        noise = self._noise()
        known = sorted(variables_in(self.selector.best.tree))
        variables = involved = known if known and self._chance(CHANCES.known_variables) else self.variables()
        curvature = self._curvature(variables)
        if curvature:
            threshold = np.exp(self.rng.uniform(*np.log(THRESHOLDS)))
            involved = curvature.involved(threshold) or variables
            if not form.is_product and form.factor == SUM.factor:
                form = form._replace(factor=tuple(curvature.factor(threshold)))
                variables = involved
        kept, plain = self._kept(form), list(map(variable, variables))
        leaves = self._leaves(involved, curvature)
        return RunPlan(
            regression=self.combiner.regression(form, noise),
            kept=kept,
            plain=plain,
            beside=[*kept, *plain] if form.is_product or self._chance(CHANCES.beside_variables) else kept,
            leaves=leaves,
            functions=self._functions(every=len(leaves) == 1),
            has_constants=self._chance(CHANCES.constants),
            is_exponent=form == PRODUCT and "exp" in self.functions and self._chance(CHANCES.exponent),
            max_size=self._one_of(SIZES),
            probed_rows=self._one_of(PROBED_ROWS),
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

    def _curvature(self, variables: list[int]) -> LogCurvature | None:
        if (
            PRODUCT in self.forms
            and len(self.rows) > 2 * len(variables) ** 2
            and self._chance(CHANCES.curvature)
        ):
            best = self.selector.best
            # The residuals of a rough formula say little of the noise.
            is_rough = best.error > 0.1 * self.selector.targets[~self.selector.best.outliers].std()
            noise = self.selector.noises[-1] if is_rough else best.noise
            return LogCurvature(self.combiner.regression(PRODUCT, noise), variables)
        return None

    def _kept(self, form: Form) -> list[Tree]:
        if form not in self.combiner.best_by_form or not self._chance(CHANCES.carry_on):
            return []
        if form in self.small and self._chance(CHANCES.small_part):
            return [self._one_of(self.small[form])]
        parts = list(self.combiner.best_by_form[form].parts)
        while (found := [part for part in parts if len(part) > 1]) and self._chance(CHANCES.drop_a_part):
            parts.remove(self._one_of(found))
        return parts

    def _leaves(self, variables: list[int], curvature: LogCurvature | None) -> list[Tree]:
        leaves = list(map(variable, variables))
        if self._chance(CHANCES.rescaled):
            sizes = abs(self.rows.columns[variables]).mean(axis=1)
            leaves = [
                leaf if PLAIN_SIZES[0] < size < PLAIN_SIZES[1] else call("*", number(1 / size), leaf)
                for leaf, size in zip(leaves, sizes, strict=True)
            ]
        if not self._chance(CHANCES.groups):
            return leaves
        parts = [part for parts in self.small.values() for part in parts]
        pieces = [list(groups(self._one_of(parts))) for _ in range(2 if parts else 0)]
        found = [curvature.group(self._one_of((1, 2)))] if curvature else []
        found = [group for group in [*found, *map(self._one_of, filter(None, pieces))] if len(group) > 1]
        return [self._one_of(found)] if found and self._chance(CHANCES.group_alone) else [*leaves, *found]

    def _functions(self, every: bool) -> dict[str, int | Definition]:
        share = 1.0 if every else 0.0 if self._chance(CHANCES.algebra_only) else CHANCES.other_function
        known = {*ALGEBRA, *(label for label, _ in self.selector.best.tree if self._chance(share))}
        left_out = OUTSIDE_ONLY if self._chance(CHANCES.powers) else (*OUTSIDE_ONLY, "pow")
        usable = [name for name in self.functions if name not in left_out]
        return {name: self.functions[name] for name in usable if name in known or self._chance(share)}

    def _chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def _one_of(self, choices: Sequence[Choice]) -> Choice:
        return choices[int(self.rng.integers(len(choices)))]
