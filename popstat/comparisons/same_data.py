"""A comparison's folder may gain problems and lose them, but it never takes other data in their place."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from evolve import InputError, Numeric, Problem, parse
from evolve.problems.power_law import log_error
from evolve.problems.scaling import without_scaling
from evolve.programs.assembly import assembled
from evolve.search import generator
from popstat.results.comparison import listed_runs
from popstat.store import Folder
from popstat.store.origin import cases_fingerprint


def note_data(folder: Folder, problems: Sequence[Problem]) -> None:
    """Add the fingerprints of these problems' data to those of every problem that the folder has had."""
    held = folder.manifest.get("data", {})
    folder.note(data=held | {problem.name: _fingerprint(problem) for problem in problems})


def other_data(problems: Sequence[Problem], is_default: bool, folder: Folder) -> str | None:
    """Why the folder holds the results of other data, if it does. A default folder only gains problems."""
    held = folder.manifest.get("data", {})
    names = [*held, *(setup["problem"] for setup in folder.manifest.get("trials", ()))]
    asked = {problem.name for problem in problems}
    lacking = [name for name in names if name not in asked]
    if lacking and (is_default or (asked and asked.isdisjoint(names))):
        return f"this command lacks its problem {lacking[0]}"
    for problem in problems:
        if problem.name in held:
            if held[problem.name] != _fingerprint(problem):
                return f"its problem {problem.name} had other data"
        elif isinstance(problem, Numeric) and not _gives_stored_errors(problem, folder):
            return f"its programs for {problem.name} have other errors on these data"
    return None


def _fingerprint(problem: Problem) -> str:
    return cases_fingerprint(problem) if isinstance(problem, Numeric) else ""


def _gives_stored_errors(problem: Numeric, folder: Folder) -> bool:
    """Up to 0.2.0 a manifest had no fingerprints, so the stored runs' best programs are evaluated again."""
    for file, listed in listed_runs(folder.manifest).items():
        if listed["problem"] != problem.name or not folder.finished(file):
            continue
        record, run = folder.read_record(file), listed["run"]
        if not np.isfinite(record["train_error"]):
            continue
        instance = problem.for_run(run, generator(folder.manifest["settings"]["seed"], run, "problem"))
        stored = record["train_error"], record["test_error"]
        try:
            possible = _possible_errors(record["program"], cast(Numeric, instance))
        except InputError:  # it has a variable that these data lack
            return False
        if not any(np.allclose(errors, stored, atol=problem.rounding) for errors in possible):
            return False
    return True


def _possible_errors(text: str, problem: Numeric) -> np.ndarray:
    """A stored program's training and test errors, under each scaling that its run may have had.

    Scaling wrote its constants into the program, perhaps with functions that the problem lacks. They are not
    fitted again, since new ones could fit other data.
    """
    problem = without_scaling(problem)
    program = assembled([parse([text]).nodes(0)], problem.language)
    scorers = [problem] if program.language == problem.language else []
    if type(problem).errors is Numeric.errors:  # no other can be scaled
        samples = filter(None, [problem.training, problem.held_out])
        cases = [(sample.interpreter.inputs, sample.targets) for sample in samples]
        scorers += [
            Numeric(problem.name, program.language, cases[0], cases[-1], loss)
            for loss in (problem.loss, log_error)
        ]
    errors = np.array([(scorer.errors(program)[0], scorer.test_errors(program)[0]) for scorer in scorers])
    return np.where(np.isnan(errors), np.inf, errors)
