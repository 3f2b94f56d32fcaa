"""What a solution needs and what became of its parts, as summaries, notebooks and reports give it."""

import pandas as pd

from evolve.programs.formulas.infix import with_bare_names
from evolve.programs.printing import lisp
from popstat.evidence.fates import BYPASSED, FAVOURED, LOST, NEVER_MADE, TALLEST
from popstat.results.reference import about_reference, about_variables
from popstat.results.study import StudyTables
from popstat.results.typeset import interval
from popstat.words import counted

LISTED_PARTS, NAMED_IMITATIONS = 6, 2  # in a summary
PART_WIDTH, SOLUTION_WIDTH = 60, 300  # characters. The tables and `study.solution` have the whole texts


class SolutionText:
    """The words and the brief tables of a study's second question."""

    def __init__(self, study: StudyTables) -> None:
        self._study, self._record, self._parts = study, study.parts_record, study.parts
        self._solution = study.solution_record["reference"]
        self.is_formula = self._record["has_scale"]
        self._goes_by_error = self._record.get("goes_by_error", not self._record["cases"])
        self.reference = about_reference(study.solution_record, study.maximized)
        self.variables = about_variables(study.solution_record)

    @property
    def solution(self) -> str:
        """In infix if it is a formula, and otherwise in Lisp. Empty if there is none."""
        if self._solution is None:
            return ""
        text = (
            with_bare_names(str(self._study.solution)) if self.is_formula else lisp(self._solution["nodes"])
        )
        return _cut(text, SOLUTION_WIDTH)

    @property
    def fates(self) -> str:
        """Of the whole, of the parts where the runs came to a stop, and of any that were only imitated."""
        if self._parts.empty:
            return f"It is not taken apart, since its height is over {TALLEST}." if self.solution else ""
        sentences, parts = [self._whole()], self._drawn
        if len(unmade := parts.part[parts.verdict == NEVER_MADE]):
            sentences.append(f"The smallest part that no run made is {unmade.iloc[0]}.")
        if len(lost := parts.part[parts.verdict == LOST]):
            sentences.append(f"The largest part that was often made and mostly lost is {lost.iloc[-1]}.")
        if (parts.verdict == BYPASSED).any():
            sentences.append("Most runs that kept the whole solution did so without the bypassed parts.")
        likeness = "a correlation of {:.3g}" if self.is_formula else "the same output on {:.0%} of the cases"
        for row in self._parts[self._parts.imitated > 0].nlargest(NAMED_IMITATIONS, "imitated").itertuples():
            sentences.append(
                f"In place of {_cut(row.part)}, {row.imitated} runs kept blocks that only imitate it, most often "
                f"{row.imitation}, with {likeness.format(min(row.likeness, 0.999 if self.is_formula else 0.99))}."
            )
        return " ".join(sentences)

    def _whole(self) -> str:
        whole, runs = self._parts.iloc[-1], self._study.runs
        subject = "the whole solution" + " or a program as good" * self._goes_by_error
        if not whole.made:
            is_pruned = self._solution and self._solution["source"] == "runs" and not self._record["has_gaps"]
            return f"No run made {subject}{', since it was cut from a larger program' if is_pruned else ''}."
        sentence = (
            f"{whole.made} of {counted(runs, 'run')} made {subject}, and {whole.kept or 'none'} kept it."
        )
        if rescaled := self._record["rescaled"]:
            sentence += f" In {counted(rescaled, 'run')} it only ever had a wrong factor or offset."
        return sentence

    @property
    def caveats(self) -> str:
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
    def pieces(self) -> list[str]:
        """The texts in Lisp that the sentences may quote."""
        return [
            text for text in (*map(_cut, self._parts.part), *self._parts.imitation) if text.startswith("(")
        ]

    @property
    def _drawn(self) -> pd.DataFrame:
        """The parts of the figure, without the whole."""
        parts = self._parts.iloc[:-1]
        return parts[parts.drawn.astype(bool)].assign(part=lambda rows: rows.part.map(_cut))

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

    def __str__(self) -> str:
        if not self.solution:
            return self.reference
        lines = [
            f"The reference solution is {self.solution}",
            f"{self.reference} {self.variables}",
            self.fates,
        ]
        parts = self._drawn.head(LISTED_PARTS)
        if len(parts):
            verdicts = parts.verdict + (parts.selection == FAVOURED).map(
                {True: ", favoured by selection", False: ""}
            )
            lines.append(parts[["part", "made", "kept"]].assign(verdict=verdicts).to_string(index=False))
        if len(self._drawn) > len(parts):
            lines.append("These are the smallest parts. The table `parts` has them all.")
        return "\n".join(filter(None, map(str.rstrip, [*lines, self.caveats])))


def _cut(text: str, width: int = PART_WIDTH) -> str:
    return text if len(text) <= width else f"{text[: width - 4]} ..."
