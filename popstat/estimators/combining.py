"""From parts to whole formulas."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from evolve.programs.powers import Tree
from popstat.estimators.algebra import cleared, multiplied_out
from popstat.estimators.forms import Form
from popstat.estimators.noises import Noise
from popstat.estimators.regression import FormRegression
from popstat.estimators.selection import FormulaSelector

MARGIN = 0.05  # nats for each row that fitting a whole formula's constants might still save
FRONT_PARTS = 3  # the most parts in the formulas that are made only to fill the front


class BestOfForm(NamedTuple):
    """The length and the parts of a form's best formula so far."""

    length: float
    parts: list[Tree]


class PartCombiner:
    """Fits the weights of parts in a form, and passes the promising formulas to the selector."""

    def __init__(self, selector: FormulaSelector) -> None:
        self.selector = selector
        self.best_by_form: dict[Form, BestOfForm] = {}
        self._has_powers = "pow" in selector.functions or {"exp", "log"} <= set(selector.functions)

    @property
    def best_form(self) -> Form:
        return min(self.best_by_form, key=lambda form: self.best_by_form[form].length)

    def try_parts(self, regression: FormRegression, parts: Sequence[Tree]) -> None:
        """Try these parts. If they give their form's best formula, try them multiplied out too."""
        if not regression.is_usable or not self._improves(regression, parts):
            return
        used = self.best_by_form[regression.form].parts
        opened = list(map(cleared if regression.form.is_product else multiplied_out, used))
        if opened != used:
            variables = [part for part in parts if len(part) == 1]
            self._improves(regression, [*opened, *variables])
        if self.selector.best.is_exact:
            self.selector.consider(multiplied_out(self.selector.best.tree), regression.noise)

    def fill_front(self) -> None:
        """Score the best formula with fewer and fewer of its parts."""
        if not self.best_by_form:
            return
        regression, parts = self.regression(self.best_form), self.best_by_form[self.best_form].parts
        while len(parts) > 1 and regression.is_usable:
            parts = regression.without_weakest(parts)
            if len(parts) <= FRONT_PARTS:
                self.selector.consider(regression.weighed(parts, self._has_powers).tree, regression.noise)

    def regression(self, form: Form, noise: Noise | None = None) -> FormRegression:
        """Weighted by the best formula's outputs, and by default under its noise."""
        best = self.selector.best
        return FormRegression(form, self.selector.rows, noise or best.noise, best.outputs)

    def _improves(self, regression: FormRegression, parts: Sequence[Tree]) -> bool:
        weighed = regression.weighed(parts, self._has_powers)
        while len(weighed.tree) > self.selector.max_size and weighed.parts:
            weighed = regression.weighed(regression.without_weakest(weighed.parts), self._has_powers)
        to_beat = self.best_by_form[regression.form].length if regression.form in self.best_by_form else inf
        if not self.selector.rough_length(weighed.tree) < to_beat + MARGIN * len(regression.rows):
            return False
        scored = self.selector.consider(weighed.tree, regression.noise)
        if not scored or scored.length >= to_beat:
            return False
        self.best_by_form[regression.form] = BestOfForm(scored.length, weighed.parts)
        return True
