"""Each run's choices. They are drawn at random, so that one run's blind spot is not the next one's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from evolve.programs.assembly import call, number
from evolve.programs.definitions import Definition
from evolve.programs.powers import Tree
from popstat.estimators.assembler import Assembler
from popstat.estimators.clues import Curvature, groups, likeliest_variables
from popstat.estimators.forms import FORMS, PRODUCT, SUM, Form
from popstat.estimators.noises import Noise, Student
from popstat.estimators.parts import Plan
from popstat.estimators.trees import variable, variables_in

Choice = TypeVar("Choice")

ALGEBRA = ("+", "-", "*", "%", "square")
OUTSIDE_ONLY = ("asin", "acos")  # forms write them, and they are too slow to search with
MOST_VARIABLES = 12  # in one run
SIZES = (7, 9, 11, 14, 19)
PROBED_ROWS = (32, 32, 32, 96)
THRESHOLDS = (0.03, 0.25)  # of curvature, under which a variable is taken for a plain factor
PLAIN_SIZES = (0.05, 20)  # of variables that suit the sampler's constants

# The chance that a run ...
PRODUCT_FORM = 0.35
BEST_FORM = 0.45  # if not that
PLAIN_SUM = 0.35  # if neither
OTHER_NOISE = 0.2
KNOWN_VARIABLES = 0.3  # has only those of the best formula
CURVATURE = 0.7  # leaves out the plain factors
CARRY_ON = 0.55  # keeps parts of earlier runs
SMALL_PART = 0.4  # and then keeps one small part, not the best formula's
DROP_A_PART = 0.6
BESIDE_VARIABLES = 0.4  # judges a term of a sum beside the bare variables
GROUPS = 0.5  # has groups of variables as terminals
GROUP_ALONE = 0.3  # and then has only one
RESCALED = 0.5
EXPONENT = 0.2
ALGEBRA_ONLY = 0.3
OTHER_FUNCTION = 0.6  # has any one of the others, if not that
POWERS = 0.4  # may have `pow`, which is slow
CONSTANTS = 0.2


class Planner:
    """Plans runs from what the earlier ones found. `small` has, for each form, each run's best part for its size."""

    def __init__(
        self, assembler: Assembler, functions: Mapping[str, int | Definition], rng: np.random.Generator
    ) -> None:
        self.assembler, self.judge, self.rows = assembler, assembler.judge, assembler.judge.rows
        self.functions, self.rng = functions, rng
        self.small: dict[Form, list[Tree]] = defaultdict(list)

    @property
    def forms(self) -> list[Form]:
        """Those that suit the targets, apart from the outliers that are known by now."""
        if self.judge.is_classifier:
            return [SUM]
        targets = self.judge.targets[~self.judge.best.outliers]
        return [form for form in FORMS if form.suits(targets) and form.link in (None, *self.functions)]

    def plan(self) -> Plan:
        form = self._form()
        noise = self._noise()
        known = sorted(variables_in(self.judge.best.tree))
        variables = involved = known if known and self._chance(KNOWN_VARIABLES) else self.variables()
        curvature = self._curvature(variables)
        if curvature:
            threshold = np.exp(self.rng.uniform(*np.log(THRESHOLDS)))
            involved = curvature.involved(threshold) or variables
            if not form.is_product and form.factor == SUM.factor:
                form = form._replace(factor=tuple(curvature.factor(threshold)))
                variables = involved
        kept, plain = self._kept(form), list(map(variable, variables))
        leaves = self._leaves(involved, curvature)
        return Plan(
            frame=self.assembler.frame(form, noise),
            kept=kept,
            plain=plain,
            beside=[*kept, *plain] if form.is_product or self._chance(BESIDE_VARIABLES) else kept,
            leaves=leaves,
            functions=self._functions(every=len(leaves) == 1),
            has_constants=self._chance(CONSTANTS),
            is_exponent=form == PRODUCT and "exp" in self.functions and self._chance(EXPONENT),
            max_size=self._one_of(SIZES),
            probed_rows=self._one_of(PROBED_ROWS),
        )

    def variables(self) -> list[int]:
        """Those of the best formula, and as many others as a run can use."""
        best = self.judge.best
        known = variables_in(best.tree)
        most = max(min(MOST_VARIABLES, len(self.rows) // 3), len(known) + 2)
        varying = self.rows.varying
        if len(varying) > most:
            aims, weights = best.noise.aims(best.outputs)
            varying = varying[
                likeliest_variables(self.rows.columns[varying], (aims - best.outputs) * weights, self.rng)
            ]
        return sorted([*known, *(index for index in varying.tolist() if index not in known)][:most])

    def _form(self) -> Form:
        if self._chance(PRODUCT_FORM):
            return self.forms[0]
        if self.assembler.held and self._chance(BEST_FORM):
            return self.assembler.best_form
        return SUM if self._chance(PLAIN_SUM) else self._one_of(self.forms)

    def _noise(self) -> Noise:
        if self.judge.best.is_exact:  # only its outliers are left to explain
            return Student(self.judge.targets)
        return self._one_of(self.judge.noises) if self._chance(OTHER_NOISE) else self.judge.best.noise

    def _curvature(self, variables: list[int]) -> Curvature | None:
        if PRODUCT in self.forms and len(self.rows) > 2 * len(variables) ** 2 and self._chance(CURVATURE):
            best = self.judge.best
            # The residuals of a rough formula say little of the noise.
            is_rough = best.error > 0.1 * self.judge.targets[~self.judge.best.outliers].std()
            noise = self.judge.noises[-1] if is_rough else best.noise
            return Curvature(self.assembler.frame(PRODUCT, noise), variables)
        return None

    def _kept(self, form: Form) -> list[Tree]:
        if form not in self.assembler.held or not self._chance(CARRY_ON):
            return []
        if form in self.small and self._chance(SMALL_PART):
            return [self._one_of(self.small[form])]
        parts = list(self.assembler.held[form].parts)
        while (found := [part for part in parts if len(part) > 1]) and self._chance(DROP_A_PART):
            parts.remove(self._one_of(found))
        return parts

    def _leaves(self, variables: list[int], curvature: Curvature | None) -> list[Tree]:
        leaves = list(map(variable, variables))
        if self._chance(RESCALED):
            sizes = abs(self.rows.columns[variables]).mean(axis=1)
            leaves = [
                leaf if PLAIN_SIZES[0] < size < PLAIN_SIZES[1] else call("*", number(1 / size), leaf)
                for leaf, size in zip(leaves, sizes, strict=True)
            ]
        if not self._chance(GROUPS):
            return leaves
        parts = [part for parts in self.small.values() for part in parts]
        pieces = [list(groups(self._one_of(parts))) for _ in range(2 if parts else 0)]
        found = [curvature.group(self._one_of((1, 2)))] if curvature else []
        found = [group for group in [*found, *map(self._one_of, filter(None, pieces))] if len(group) > 1]
        return [self._one_of(found)] if found and self._chance(GROUP_ALONE) else [*leaves, *found]

    def _functions(self, every: bool) -> dict[str, int | Definition]:
        share = 1.0 if every else 0.0 if self._chance(ALGEBRA_ONLY) else OTHER_FUNCTION
        known = {*ALGEBRA, *(label for label, _ in self.judge.best.tree if self._chance(share))}
        left_out = OUTSIDE_ONLY if self._chance(POWERS) else (*OUTSIDE_ONLY, "pow")
        usable = [name for name in self.functions if name not in left_out]
        return {name: self.functions[name] for name in usable if name in known or self._chance(share)}

    def _chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def _one_of(self, choices: Sequence[Choice]) -> Choice:
        return choices[int(self.rng.integers(len(choices)))]
