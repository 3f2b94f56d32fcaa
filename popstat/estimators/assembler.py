"""From parts to whole formulas: it weighs them in their form, and shows the promising ones to the judge."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from evolve.programs.powers import Tree
from popstat.estimators.algebra import cleared, multiplied_out
from popstat.estimators.forms import Form
from popstat.estimators.frames import Frame
from popstat.estimators.judge import Judge
from popstat.estimators.noises import Noise

MARGIN = 0.05  # nats for each row that fitting a whole formula's constants might still save
FRONT_PARTS = 3  # the most parts in the formulas that are made only to fill the front


class Held(NamedTuple):
    length: float
    parts: list[Tree]


class Assembler:
    """`held` has the length and the parts of each form's best formula."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.held: dict[Form, Held] = {}
        self._has_powers = "pow" in judge.functions or {"exp", "log"} <= set(judge.functions)

    @property
    def best_form(self) -> Form:
        return min(self.held, key=lambda form: self.held[form].length)

    def offer(self, frame: Frame, parts: Sequence[Tree]) -> None:
        """Try these parts. If they give their form's best formula, try them multiplied out too."""
        if not frame.is_usable or not self._improves(frame, parts):
            return
        used = self.held[frame.form].parts
        opened = list(map(cleared if frame.form.is_product else multiplied_out, used))
        if opened != used:
            variables = [part for part in parts if len(part) == 1]
            self._improves(frame, [*opened, *variables])
        if self.judge.best.is_exact:
            self.judge(multiplied_out(self.judge.best.tree), frame.noise)

    def fill_front(self) -> None:
        """Show the judge the best formula with fewer and fewer of its parts."""
        if not self.held:
            return
        frame, parts = self.frame(self.best_form), self.held[self.best_form].parts
        while len(parts) > 1 and frame.is_usable:
            parts = frame.without_weakest(parts)
            if len(parts) <= FRONT_PARTS:
                self.judge(frame.weighed(parts, self._has_powers).tree, frame.noise)

    def frame(self, form: Form, noise: Noise | None = None) -> Frame:
        """Weighted by the best formula's outputs, and by default under its noise."""
        best = self.judge.best
        return Frame(form, self.judge.rows, noise or best.noise, best.outputs)

    def _improves(self, frame: Frame, parts: Sequence[Tree]) -> bool:
        weighed = frame.weighed(parts, self._has_powers)
        while len(weighed.tree) > self.judge.max_size and weighed.parts:
            weighed = frame.weighed(frame.without_weakest(weighed.parts), self._has_powers)
        to_beat = self.held[frame.form].length if frame.form in self.held else inf
        if not self.judge.rough_length(weighed.tree) < to_beat + MARGIN * len(frame.rows):
            return False
        verdict = self.judge(weighed.tree, frame.noise)
        if not verdict or verdict.length >= to_beat:
            return False
        self.held[frame.form] = Held(verdict.length, weighed.parts)
        return True
