"""A study's reference solution and its variables, in words."""

import numpy as np
import pandas as pd

from popstat.evidence.variables import COLUMNS, NEGLIGIBLE
from popstat.evidence.verdicts import NOT_DETECTED, REAL, UNTESTABLE
from popstat.store.records import SolutionRecord
from popstat.words import listed, scored

NO_PROBLEM = "programs cannot be run without their problem"
NOT_SOUGHT = (
    "this folder was made before popstat looked for one. For a built-in problem, "
    "`popstat report --experiments 500000` adds it. For a table, run the study again in a new folder"
)
MOST_NAMED = 8  # variables in a sentence
CLEARLY_BETTER = 0.8  # times the error of a given solution
_SOURCES = {
    "runs": "It comes from the best evolved programs.",
    "estimator": "popstat found it by a search of its own.",
    "given": "It is the one that you gave.",
}


def no_solution(reason: str) -> SolutionRecord:
    variables: dict[str, list[float]] = {name: [] for name in COLUMNS}
    return SolutionRecord(
        reference=None, reason=reason, has_cases=False, has_test_set=False, variables=variables, evaluations=0
    )


def about_reference(record: SolutionRecord, maximized: bool) -> str:
    """Where the reference came from and how good it is, to follow its formula. Or why there is none."""
    reference = record["reference"]
    if reference is None:
        return f"There is no reference solution to take apart, since {record['reason']}."
    cases = "held-out cases" if record["has_test_set"] else "training cases, since none are held out"
    constant = reference["constant_error"]
    if not record["has_cases"]:
        quality = "It solves the problem, with" if reference["is_exact"] else "It has"
        quality += f" {scored(reference['error'], maximized)}."
        if not record["has_test_set"]:
            quality += " There are no held-out cases to check it on."
        if not reference["is_exact"]:
            quality += " A better program may exist, with other parts."
    elif reference["is_exact"]:
        quality = f"It is exact on the {cases}."
    else:
        quality = f"It is not exact. It has {scored(reference['error'], maximized)} on the {cases}"
        quality += "." if np.isnan(constant) else f", and a constant has {constant:.4g}."
        if (
            reference["source"] == "given"
            and 0 <= reference["own_error"] < CLEARLY_BETTER * reference["error"]
        ):
            quality += f" The study found a better program, with {scored(reference['own_error'], maximized)}."
    return f"{_SOURCES[reference['source']]} {quality}"


def about_variables(record: SolutionRecord) -> str:
    """Nothing without a reference and its cases, since the verdicts rest on them."""
    table = pd.DataFrame(record["variables"])
    if record["reference"] is None or not record["has_cases"]:
        return ""
    is_real, is_untested = table.verdict == REAL, table.verdict == UNTESTABLE
    is_exact, is_used = record["reference"]["is_exact"], table.in_solution > NEGLIGIBLE
    # An inexact solution may use a variable only in place of one that it correlates with.
    real = "The target depends on {}." if is_exact else "The solution's accuracy rests on {}."
    # A variable that adds nothing may still have an effect, such as a copy of one that the solution uses.
    others = "The solution is exact without {}." if is_exact else "No further effect of {} was detected."
    unproven = "It also uses" if is_real.any() else "The solution uses"
    unproven += " {}, but without held-out cases that cannot be told from a fit to noise."
    whose = "your" if record["reference"]["source"] == "given" else "the"
    claims = {
        real: is_real,
        unproven: is_untested & is_used,
        others: (table.verdict == NOT_DETECTED) & is_real.any(),
        f"The target may also depend on {{}}, which {whose} solution leaves out.": is_untested & ~is_used,
    }
    sentences = [claim.format(_named(table.variable[rows])) for claim, rows in claims.items() if rows.any()]
    if (unused := is_real & (table.runs == 0)).any():
        either = " or ".join(_named(table.variable[unused]).rsplit(" and ", 1))
        sentences.append(f"No run's best program uses {either}, except in code that hardly matters.")
    return " ".join(sentences if is_real.any() else ["No single variable was shown to matter.", *sentences])


def _named(variables: pd.Series) -> str:
    others = len(variables) - MOST_NAMED
    return listed([*variables[:MOST_NAMED], f"{others:,} others"] if others > 1 else variables)
