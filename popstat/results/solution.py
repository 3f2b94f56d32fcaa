"""What a solution needs and what became of its parts, as summaries, notebooks and reports give it."""

import pandas as pd

from evolve.programs.formulas.infix import with_bare_names
from evolve.programs.printing import lisp
from popstat.evidence.fates import BYPASSED, KEPT, LOST, NEVER_MADE, TALLEST
from popstat.results.passages import IMPORTANT, USEFUL, Passage, cut, in_python, next_step
from popstat.results.reference import about_reference, about_variables
from popstat.results.study import StudyTables
from popstat.results.typeset import interval
from popstat.words import counted

NAMED_IMITATIONS = 2
PART_WIDTH, SOLUTION_WIDTH = 60, 150  # characters. The tables and `study.solution` have the whole texts


class SolutionText:
    """The words and the brief tables of a study's second question."""

    def __init__(self, study: StudyTables) -> None:
        self._study, self._record = study, study.parts_record
        self._solution = study.solution_record["reference"]
        self.is_formula = self._record["has_scale"]
        self._goes_by_error = self._record.get("goes_by_error", not self._record["cases"])
        parts = study.parts
        if "formula" in parts:  # earlier releases stored only Lisp
            parts = parts.assign(part=parts.formula, imitation=parts.imitation_formula)
        self._parts = parts.assign(part=[cut(text, PART_WIDTH) for text in parts.part])

    def passages(self, on_blocks: list[Passage]) -> list[Passage]:
        advice = self._without_solution if self._solution is None else self._advice
        return [*self.findings, *on_blocks, next_step(advice)]

    @property
    def findings(self) -> list[Passage]:
        """The solution, its parts and its variables."""
        record = self._study.solution_record
        reference = about_reference(record, self._study.maximized)
        if self._solution is None:
            return [Passage(reference)]
        formula = self._study.solution
        text = with_bare_names(str(formula)) if formula and self.is_formula else lisp(self._solution["nodes"])
        return [
            Passage(f"The reference solution is {cut(text, SOLUTION_WIDTH)}. {reference}"),
            Passage(f"{self._fates} {self._caveats}".strip()),
            Passage(about_variables(record), IMPORTANT),
            Passage(self._imitations, USEFUL),
        ]

    @property
    def _without_solution(self) -> str:
        if not self._study.has_problem:
            return "Give `problem`, so that popstat can run programs and look for a solution."
        if self._study.solution_record["has_cases"]:
            return "If you know a solution, give it as `solution`. If not, try more data or other functions."
        block = "".join(f'("{block}")' for block in self._study.blocks.block[:1])
        call = f"{in_python(self._study.folder)}.follow{block}"
        return f"In Python, `{call}` counts a piece of program in each run."

    @property
    def _advice(self) -> str:
        if self._parts.empty:
            return "Give a smaller solution as `solution`, to see what became of its parts."
        if self._parts.verdict.iloc[-1] == KEPT:
            if self._solution and self._solution["is_exact"]:
                return "The search can build and keep this solution, so its parts call for no change."
            return (
                "If you know a better solution, give it as `solution`, to see which parts the search misses."
            )
        if len(lost := self._drawn[self._drawn.verdict == LOST]):
            goal = f"keep {lost.part.iloc[-1]}"
        elif len(unmade := self._drawn.part[self._drawn.verdict == NEVER_MADE]):
            goal = f"make {unmade.iloc[0]}"
        else:
            goal = "make and keep the whole solution"
        if change := self._study.diagnosed.advised_change:
            return f"Try {change}, as advised above, and see whether more runs {goal}."
        return f"Try a larger population, and see whether more runs {goal}. This advice is untried."

    @property
    def _fates(self) -> str:
        """Of the whole, and of the parts where the runs came to a stop."""
        if self._parts.empty:
            return f"It is not taken apart, since its height is over {TALLEST}."
        sentences, parts = [self._whole()], self._drawn
        if len(unmade := parts.part[parts.verdict == NEVER_MADE]):
            sentences.append(f"The smallest part that was never made is {unmade.iloc[0]}.")
        if len(lost := parts[parts.verdict == LOST]):
            part = lost.iloc[-1]
            count = f" in {counted(part.made, 'run')}, and kept in {part.kept or 'none'}"
            sentences.append(
                f"The part {part.part} was made{count if self._study.runs > 1 else ' and lost'}."
            )
        if (parts.verdict == BYPASSED).any():
            sentences.append("Some parts were not needed: the solution was mostly kept without them.")
        return " ".join(sentences)

    @property
    def _imitations(self) -> str:
        likeness = "a correlation of {:.3g}" if self.is_formula else "the same output on {:.0%} of the cases"
        rows = self._parts[self._parts.imitated > 0].sort_values("imitated", ascending=False, kind="stable")
        return " ".join(
            f"In place of {row.part}, {row.imitated} runs kept subtrees that only imitate it, most often "
            f"{row.imitation}, with {likeness.format(min(row.likeness, 0.999 if self.is_formula else 0.99))}."
            for row in rows.head(NAMED_IMITATIONS).itertuples()
        )

    def _whole(self) -> str:
        whole, runs = self._parts.iloc[-1], self._study.runs
        subject = "the whole solution" + " or a program as good" * self._goes_by_error
        if not whole.made:
            is_pruned = self._solution and self._solution["source"] == "runs" and not self._record["has_gaps"]
            reason = ", since it was cut from a larger program" if is_pruned else ""
            return f"{'No run made' if runs > 1 else 'The run never made'} {subject}{reason}."
        sentence = f"{whole.made} of {runs} runs made {subject}, and {whole.kept or 'none'} kept it."
        if runs == 1:
            sentence = f"The run made {subject}, and {'kept' if whole.kept else 'lost'} it."
        if rescaled := self._record["rescaled"]:
            sentence += f" In {counted(rescaled, 'run')} it only ever had a wrong factor or offset."
        return sentence

    @property
    def _caveats(self) -> str:
        """Where `made` means less than it seems to."""
        sentences = []
        if len(self._parts) and not self._record["cases"]:
            sentences.append(
                "Parts are matched by their spelling, since popstat cannot see what this problem's subtrees compute."
            )
        elif len(self._drawn) and self._solution and not self._solution["is_exact"]:
            sentences.append("Since the solution is not exact, the true one may have other parts.")
        if len(self._drawn) and self.is_formula and self._goes_by_error:
            sentences.append(
                "Power scaling fits a power of each variable, so the runs need not make every part."
            )
        if self._record["has_gaps"]:
            sentences.append("Only some generations were seen, so a part may have been made in the others.")
        return " ".join(sentences)

    @property
    def method(self) -> str:
        """How a part was recognised, and what the whole step cost."""
        evaluations = counted(self._study.solution_record["evaluations"], "evaluation")
        cost = f"The solution, its parts and its variables took {evaluations}."
        if not self._record["cases"]:
            return cost
        scale = ", but for a factor and an offset" if self.is_formula else ""
        cases = counted(self._record["cases"], "training case")
        return f"A program holds a part if one of its subtrees computes the same on {cases}{scale}. {cost}"

    @property
    def _drawn(self) -> pd.DataFrame:
        """The parts of the figure, without the whole."""
        parts = self._parts.iloc[:-1]
        return parts[parts.drawn.astype(bool)]

    @property
    def brief_parts(self) -> pd.DataFrame:
        parts = self._drawn
        table = parts[["part", "made", "kept", "verdict"]].assign(
            generation=["" if pd.isna(first) else f"{first:.0f}" for first in parts.generation],
            selection=parts.selection.where(parts.made > 0, ""),
        )
        return table.rename(columns={"generation": "first made"})

    @property
    def brief_variables(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "variable": row.variable,
                "verdict": row.verdict,
                "to the solution": f"{row.in_solution:z.2f}",
                "to the runs": interval(row.importance, row.low, row.high, "z.2f"),
                "runs": row.runs,
            }
            for row in self._study.variables.itertuples()
        )
