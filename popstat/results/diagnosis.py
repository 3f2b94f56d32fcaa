"""A study's diagnosis, as a table and in words: each finding, its evidence, and one change to make."""

import re
from functools import cached_property
from shlex import quote
from typing import Any

import numpy as np
import pandas as pd

from evolve.algorithms import Algorithm
from evolve.programs.synonyms import protected_name
from popstat.advice.changes import CHANGES, FUNCTIONS, GENERATIONS, LAST_RESORT, SCALING, as_option
from popstat.advice.findings import FINDINGS, MISSING_FUNCTION, SMALL_SIZE, UNSOLVED, MeasuredRun, find
from popstat.advice.trials import UNCHANGED
from popstat.results.passages import DETAIL, IMPORTANT, Passage, next_step
from popstat.store.records import AdviceRecord, TrialOutcome
from popstat.words import as_given, listed, score_name

COLUMNS = ("finding", "runs", "evidence", "advice", "error_before", "error_after", "option", "python", "deap")
NOT_OURS = AdviceRecord(options={}, untried="popstat did not run the algorithm")
NOT_STORED = AdviceRecord(options={}, untried="this folder holds no trial runs")
_COST = (
    "Trying changes took {runs} of the {budget} fresh runs allowed, with {evaluations:,} evaluations each."
)
_NO_ERRORS = "There is no diagnosis, since that takes the errors of two generations or more."
MANY_GENERATIONS = 40
_FEWER_NETWORKS = "Each generation gets networks, so `--views local --controls none` will save much time."
_PROTECT = "Protect the functions that can fail, such as a division, a logarithm or a root."
_MEDIANS = "A few runs picked each change, and its median comes from {runs_each} further runs."
_STEADY = {  # what the evidence says in place of a change, if the two numbers that are named read the same
    "went from {early} in generation {start} to {best} in generation {end}": (
        "stayed at {best} from generation {start} to {end}",
        ("early", "best"),
    ),
    "went from {early} to {best}": ("stayed at {best}", ("early", "best")),
    "went from {early_test} to {last_test}": ("began and ended at {last_test}", ("early_test", "last_test")),
}
_IN_NUMPY = {"+": "add", "-": "subtract", "*": "multiply", "%": "divide", "min": "minimum", "max": "maximum"}
_FORMATS = {  # of the evidence's numbers that are not errors
    **dict.fromkeys(("start", "end", "small", "large"), ".0f"),
    **dict.fromkeys(("share", "programs", "behaviours"), ".0%"),
}


class Diagnosis:
    """The findings of some runs, joined with what the trials of their advice showed."""

    def __init__(
        self, runs: list[MeasuredRun], record: AdviceRecord, maximized: bool = False, functions: str = ""
    ) -> None:
        """`functions` are a table's, as they are typed. No other problem has an option for them."""
        self._functions = functions
        self._missing = runs[0].reference["missing"] if runs and runs[0].reference else []
        self._runs, self._record, self._outcome = runs, record, record.get("outcome")
        self._maximized, self._score = maximized, score_name(maximized)
        self.solved = sum(run.is_solved for run in runs)
        self.found = find(runs)

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [
            {
                "finding": name,
                "runs": len(numbers),
                "evidence": self._evidence(name, numbers),
                **self._advices[name],
            }
            for name, numbers in self.found.items()
        ]
        table = pd.DataFrame(rows, columns=COLUMNS).astype({"error_before": float, "error_after": float})
        table = table[(table.finding != UNSOLVED) | table.error_after.notna()]
        return table.sort_values("error_after", kind="stable", ignore_index=True)

    @cached_property
    def _advices(self) -> dict[str, dict[str, Any]]:
        return {finding: self._advice(finding) for finding in self.found}

    @property
    def advised_change(self) -> str:
        """The name of the change that is advised first, if there is one."""
        first = next(iter(self.table.finding), "")
        change = self._advices.get(first, {}).get("change")
        return CHANGES[change].name if change else ""

    def _evidence(self, finding: str, numbers: pd.DataFrame) -> str:
        """The numbers of the run in the middle, since the medians of several runs need not fit together."""
        in_order = numbers.sort_values("best" if "best" in numbers else "share", kind="stable")
        typical = in_order.iloc[len(numbers) // 2]
        words = {
            name: format(value, _FORMATS[name]) if name in _FORMATS else self._number(value)
            for name, value in typical.items()
        }
        words |= {"error": self._score, "kind": "test" if typical.get("tested") else "training"}
        words["missing"] = listed(self._missing)
        template, _, optional = FINDINGS[finding].evidence.partition(" | ")
        for changing, (steady, (first, last)) in _STEADY.items():
            if changing in template and words[first] == words[last]:
                template = template.replace(changing, steady)
        sentence = (template + ("" if np.isnan(typical).any() else optional)).format_map(words)
        if finding == MISSING_FUNCTION or len(self._runs) == 1:  # so no run needs to be singled out
            return f"{sentence[0].upper()}{sentence[1:]}."
        opening = "In a typical one" if len(numbers) > 1 else "In that run"
        return f"{opening}, {sentence}."

    def _number(self, error: float) -> str:
        return f"{as_given(error, self._maximized):.4g}"

    def _advice(self, finding: str) -> dict[str, Any]:
        """A change that helped, or none if those that were tried did not, or else the first that suits."""
        changes, options, errors = FINDINGS[finding].changes, self._record["options"], {}
        if "overfitting" in self.found:  # which more generations make worse
            changes = tuple(change for change in changes if change != "longer")
        if self._outcome and self._tried(finding):
            after = self._outcome["errors_after"]
            changes = tuple(sorted(after.keys() & changes, key=lambda change: (after[change], change)))
            if not changes:
                return dict.fromkeys(("advice", "option", "python", "deap"), "")
            errors = {"error_before": self._outcome["error_before"], "error_after": after[changes[0]]}
        elif finding == "failures" and all(run.rows.mean_size.iloc[-1] < SMALL_SIZE for run in self._runs):
            return {"advice": _PROTECT, "option": "", "python": "", "deap": ""}  # a size limit would not bind
        if finding == MISSING_FUNCTION:
            return self._adding_functions() | errors | {"change": FUNCTIONS}
        if not options.keys() & changes:
            options = self._options_of_gp
        change = next(change for change in changes if change in options)
        command, python = options[change]
        typed = {"option": command, "python": python, "deap": CHANGES[change].deap}
        return {"change": change, "advice": f"{CHANGES[change].words}.", **typed, **errors}

    def _adding_functions(self) -> dict[str, Any]:
        words, names = CHANGES[FUNCTIONS].words, [_IN_NUMPY.get(name, name) for name in self._missing]
        deap = CHANGES[FUNCTIONS].deap.format(in_numpy=", ".join(f"np.{name}" for name in names))
        words, deap = words.format(missing=listed(self._missing)), deap if {*names} <= {*dir(np)} else ""
        typed = ",".join([self._functions, *self._missing])
        option, python = (
            (f"--functions {quote(typed)}", f"functions={typed!r}") if self._functions else ("", "")
        )
        return {"advice": f"{words}.", "option": option, "python": python, "deap": deap}

    def _tried(self, finding: str) -> list[str]:
        tried = self._outcome["tried"] if self._outcome else []
        return [change for change in FINDINGS[finding].changes if change in tried]

    @cached_property
    def _options_of_gp(self) -> dict[str, tuple[str, str]]:
        """For an algorithm that is unknown, or lacks the settings.

        Programs are taken to be formulas that can be scaled if they multiply, or if scaling was seen to help them.
        """
        gp, first = Algorithm.find("gp"), self._runs[0]
        now = gp.defaults | {GENERATIONS: int(first.measures.generation.max())}
        multiplies = any(protected_name(name) == "*" for name, _ in first.found.program.language.symbols)
        if "scale" in self.found or (multiplies and not self._record["options"]):
            now[SCALING] = None
        changed = {name: change.settings(now) for name, change in CHANGES.items()}
        return {name: as_option(gp, settings) for name, settings in changed.items() if settings}

    @property
    def flaws(self) -> list[str]:
        """Each finding with its evidence, and without advice."""
        if not self._runs:
            return [_NO_ERRORS]
        return [f"{self._title(row)} {row.evidence}" for row in self.table.itertuples()] or [self._no_flaw]

    @property
    def passages(self) -> list[Passage]:
        """The first finding with its advice, then the others. A change that serves several is spelt out once."""
        if not self._runs:
            return [
                Passage(_NO_ERRORS),
                next_step("Record every program's error, in two generations or more."),
            ]
        if self.table.empty:
            return [Passage(self._no_flaw), next_step(self._without_flaw), Passage(self._cost, DETAIL)]
        first, *others = self.table.itertuples()
        passages = [
            Passage(f"{self._title(first)} {first.evidence} {self._caveat}".strip()),
            next_step(self._advised(first), _typed(first)),
        ]
        given = {first.advice}
        for row in others:
            title = f"Also, {self._title(row)[0].lower()}{self._title(row)[1:]}"
            advice, typed = self._advised(row), _typed(row)
            if row.advice and row.advice in given:
                advice, typed = "The same change applies here.", {}
            given.add(row.advice)
            passages.append(Passage(f"{title} {row.evidence} {advice}", IMPORTANT, title, typed=typed))
        return [*passages, Passage(self._cost, DETAIL)]

    def _title(self, row: Any) -> str:
        title = FINDINGS[row.finding].title
        if row.finding == "constant" and self.found.keys() & {"still-improving", "overfitting"}:
            title = "The best programs do little or no better than a constant"  # but did not stall
        return f"{title} ({row.runs} of {len(self._runs)} runs)." if len(self._runs) > 1 else f"{title}."

    def _advised(self, row: Any) -> str:
        generations = re.search(r"--generations (\d+)", row.option)
        is_slow = self._record["options"] and generations and int(generations[1]) > MANY_GENERATIONS
        return " ".join(filter(None, [row.advice, self._result(row), _FEWER_NETWORKS if is_slow else ""]))

    def _result(self, row: Any) -> str:
        outcome, tried = self._outcome, self._tried(row.finding)
        if not outcome and row.Index == 0:
            return f"This advice is untried, since {self._record['untried']}."
        if not outcome or not tried:
            return "This advice is untried."
        return self._gain(row, outcome) if row.advice else self._no_gain(tried)

    @property
    def _tested_score(self) -> str:
        return f"{'test' if self._outcome and self._outcome['has_test_set'] else 'training'} {self._score}"

    def _gain(self, row: Any, outcome: TrialOutcome) -> str:
        """Once most runs solve the problem, their median error says less than their number."""
        medians = (
            f"median {self._tested_score} was {self._number(row.error_before)} without this change, "
            f"and {self._number(row.error_after)} with it."
        )
        solved, runs = outcome.get("solved", {}), outcome["runs_each"]  # earlier releases counted none
        before, after = solved.get(UNCHANGED, 0), solved.get(self._advices[row.finding]["change"], 0)
        counts = f"{after} of {runs} solved the problem with this change, and {before} of {runs} without it."
        if after > before and 2 * after >= runs:
            return f"In fresh runs at equal evaluations, {counts}"
        return f"In fresh runs at equal evaluations, the {medians}" + f" Of those runs, {counts}" * (
            after != before
        )

    def _no_gain(self, tried: list[str]) -> str:
        names = listed(CHANGES[change].name for change in tried)
        sentence = f"No change was shown to improve the {self._tested_score}. popstat tried {names}."
        if LAST_RESORT not in tried or "overfitting" in self.found:
            return sentence
        return f"{sentence} Those runs had equal evaluations, so a larger budget may still help."

    @property
    def _caveat(self) -> str:
        if self.solved or not self.found.keys() & {"takeover", "no-progress"} or self._runs[0].best >= 0:
            return ""
        return f"If that {self._score} is already the best possible, the search has not stalled."

    @property
    def _levelled(self) -> pd.DataFrame:
        """The late progress of the runs that ended on a plateau, which must not pass for success."""
        runs = self._runs if UNSOLVED in self.found else []
        return pd.DataFrame([run.late_progress for run in runs if not (run.is_solved or run.is_improving)])

    @property
    def _no_flaw(self) -> str:
        """It names only the checks that could be made."""
        runs, has_test_set = len(self._runs), self._runs[0].rows.test_error.notna().any()
        checks = [
            "bloat",
            *["overfitting"] * bool(has_test_set),
            "a takeover by copies",
            "the loss of the best program",
        ]
        sentence = f"popstat checked for flaws such as {listed(checks)}, and found none"
        sentence += " that most runs share." if runs > 1 else "."
        if (level := self._levelled).empty:
            return sentence
        where = f" in {len(level)} of {runs} runs" if runs > 1 else ""
        short = ", short of a solution" if self.solved else ""
        return f"{sentence} But progress levelled off{where}{short}. {self._evidence(UNSOLVED, level)}"

    @property
    def _without_flaw(self) -> str:
        if self._levelled.empty:
            return "The diagnosis gives no reason to change the set-up."
        if tried := self._tried(UNSOLVED):
            return self._no_gain(tried)
        suited = self._record["options"] or CHANGES
        others = "".join(
            f", or {CHANGES[change].name}" for change in ("lexicase", "mutation") if change in suited
        )
        condition = "To solve it more often" if self.solved else f"If that {self._score} is not good enough"
        return f"{condition}, try a larger population{others}. This advice is untried."

    @property
    def _cost(self) -> str:
        if not self._outcome:
            return ""
        template = f"{_COST} {_MEDIANS}" if self.table.error_after.notna().any() else _COST
        return template.format_map(self._outcome)


def _typed(row: Any) -> dict[str, str]:
    lines = {"Command": row.option, "Python": row.python, "DEAP": row.deap}
    return {place: line for place, line in lines.items() if line}
