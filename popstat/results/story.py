"""A study's story: what was run, then four questions. The summary, the report and a notebook's cell all tell it."""

from itertools import starmap
from typing import NamedTuple

import numpy as np

from evolve.algorithms import without_settings
from popstat.results.ancestry import ancestry_passages
from popstat.results.descriptions import SAMPLERS, about_symbols, problem_in_words
from popstat.results.findings import block_passages, dependency_passages
from popstat.results.passages import DETAIL, IMPORTANT, USEFUL, Chapter, Passage, as_screen, cut
from popstat.results.solution import SolutionText
from popstat.results.study import StudyTables
from popstat.words import counted, first_few, renumbering, score_name, scored

PROBLEM_WIDTH, BEST_WIDTH = 400, 130  # characters
NAMED_RUNS = 4


class Story(NamedTuple):
    """The chapters, in the order in which they are told."""

    opening: Chapter
    runs: Chapter
    solution: Chapter
    dependencies: Chapter
    ancestry: Chapter

    @classmethod
    def of(cls, study: StudyTables) -> "Story":
        return cls(
            Chapter("", _opening(study)),
            Chapter("How did the runs go, and what should I change?", study.diagnosed.passages),
            Chapter(
                "What does a solution need, and what became of those parts?",
                SolutionText(study).passages(block_passages(study)),
            ),
            Chapter("Which nodes depend on each other, and why?", dependency_passages(study)),
            Chapter("Where did the best program come from?", ancestry_passages(study)),
        )


def summary(study: StudyTables) -> str:
    """The story on one screen."""
    places = ["Command", "Python"] if study.problem_name else ["DEAP"]
    last_line = "The figures and the details are in report.html."
    if study.folder.temporary:
        last_line = "For a report with the figures and the details, give `out` a folder's name."
    elif not study.folder.has("report.html"):
        last_line = "`popstat report` adds report.html to the folder, with the figures and the details."
    return as_screen(Story.of(study), places, last_line)


def _opening(study: StudyTables) -> list[Passage]:
    repaired = f"The sampler broke the types in {study.repaired:.1%} of its programs, which were repaired."
    return [
        _problem(study),
        Passage(study.error_note, IMPORTANT),
        Passage(_setup(study)),
        Passage(_numbering(study), USEFUL),
        Passage(repaired if study.repaired else "", USEFUL),
        *_best(study),
    ]


def _problem(study: StudyTables) -> Passage:
    about = study.folder.manifest.get("about_problem") or about_symbols(study.population().language)
    if study.problem_name:
        text = f"Problem: {problem_in_words(study.problem_name)}. {about}"
    elif study.has_problem:
        text = f"Problem: the one that you gave. {about}"
    else:
        text = f"Problem: not given, so popstat could only read the programs, and not run them. {about}"
    text += " A higher fitness is better." * study.maximized
    return Passage(text, brief=cut(text, PROBLEM_WIDTH) if len(text) > PROBLEM_WIDTH else "")


def _setup(study: StudyTables) -> str:
    table, settings = study.generations, study.settings
    algorithm = " made elsewhere"
    if study.problem_name:
        algorithm = f" of {_algorithm(study)}"
    first, last = table.generation.min(), table.generation.max()
    span = f"generations {first:,} to {last:,}" if last > first else f"generation {first:,} only"
    if (seen := table.groupby("run").size().max()) <= last - first:
        span = f"{counted(seen, 'snapshot')} from {span}"
    programs = ("up to " if table.programs.nunique() > 1 else "") + counted(table.programs.max(), "program")
    height = f", height limit {settings['max_height']}" if settings.get("max_height") else ""
    return f"Set-up: {counted(study.runs, 'run')}{algorithm}, {programs}, {span}{height}."


def _numbering(study: StudyTables) -> str:
    if not study.run_names:
        return ""
    pairs = list(starmap(renumbering, study.run_names.items()))
    rest = " `run_names` has them all." * (len(pairs) > NAMED_RUNS)
    return f"The runs are numbered from 0 here, so {first_few(pairs, NAMED_RUNS)}.{rest}"


def _algorithm(study: StudyTables) -> str:
    """The description is of the algorithm as it comes, which other settings may belie."""
    name, about = study.settings["algorithm"], study.folder.manifest.get("about_algorithm")
    kind, operators = without_settings(name), study.settings.get("operators", "standard")
    if operators != "standard" and "operators=" not in name:
        name += f":operators={operators}"
    if about and name != kind and kind in SAMPLERS:
        about = f"by default, {kind} is {about}"
    return cut(name, 80) + (f" ({cut(about, 130)})" if about else "")


def _best(study: StudyTables) -> list[Passage]:
    logged = study.generations.groupby("run").best_error.min().dropna()
    if logged.empty or not len((found := study.finds[(run := int(logged.idxmin()))]).program):
        return [Passage("No best program can be named, since none has a finite error.")]
    last, error = study.generations.groupby("run").tail(1), found.program.errors[0]
    program = study.solution_record.get("best") or found.program.text(0)
    facts = [study.run_in_words(run)] * (study.runs > 1) + ["simplified"] * bool(found.evaluations)
    if np.isfinite(error):  # earlier releases stored none
        kind = "training " if study.measures.test_error.notna().any() else ""
        facts.append(kind + scored(error, study.maximized))
    label = f"Best program ({', '.join(facts)}): " if facts else "Best program: "
    typical = (
        f"The last generation has a median best {scored(last.best_error.median(), study.maximized)}, "
        f"and a mean size of {last.mean_size.mean():.1f} nodes."
    )
    return [
        Passage(label + cut(program, 20 * BEST_WIDTH), brief=label + cut(program, BEST_WIDTH)),
        Passage(_solved(study, is_checked=bool(found.evaluations), has_floor=logged[run] >= 0)),
        Passage(typical if last.best_error.notna().any() else "", DETAIL),
    ]


def _solved(study: StudyTables, is_checked: bool, has_floor: bool) -> str:
    """An error that falls below zero has no known best value, however many evaluations are allowed."""
    if solved := max(study.diagnosed.solved, sum(found.solved for found in study.finds)):
        where = f" in {solved} of {study.runs} runs" if study.runs > 1 else ""
        return f"The problem was solved{where}."
    if not (is_checked and has_floor):
        is_unchecked = study.has_problem and has_floor and not any(found.evaluations for found in study.finds)
        reason = ", since `experiments` is too small to check" if is_unchecked else ""
        return f"popstat cannot tell whether that {score_name(study.maximized)} solves the problem{reason}."
    return "No run solved the problem." if study.runs > 1 else "The run did not solve the problem."
