"""A profile from problems, studies or programs."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from evolve import InputError, Population, Problem, Sampler
from evolve.algorithms import Algorithm
from evolve.errors import LARGEST, check_count, check_seed
from evolve.fingerprint import fingerprint
from evolve.memory import PROGRAM_BYTES, check_population
from evolve.problems import is_built_in, members
from evolve.programs.relatives import CONTEXT, relatives
from popstat.evidence.dependencies import local_edges
from popstat.evidence.independent import FIRST_GENERATIONS, IndependentPrograms, selected_at_start
from popstat.learning.programs import given_folds
from popstat.learning.runs import LearningRuns
from popstat.learning.saving import ProfileFile
from popstat.options import Method, Names
from popstat.profile import Profile
from popstat.profile.best_programs import BestProgram
from popstat.profile.informed import plain_algorithm
from popstat.profile.training import TrainingData
from popstat.sources.problems import find_problem
from popstat.sources.reading import Hints, Reading
from popstat.sources.runs import read_runs
from popstat.sources.tree_types import typed_by_tree
from popstat.store import Folder, PathLike
from popstat.store.origin import Fingerprints
from popstat.studies.study import Study
from popstat.studies.verdicts import MAX_EXPERIMENTS
from popstat.workers import Workers

MAX_RUNS = 10_000


def learn(
    *sources: Any,
    out: PathLike | None = None,
    algorithm: str | Algorithm | Callable[..., Sampler] = "patterns",
    runs: int | None = None,
    evaluations: int | None = None,
    experiments: int = 100_000,
    population: int | None = None,
    max_height: int | None = None,
    max_size: int | None = None,
    context: str | Sequence[str] | None = None,
    max_parents: int = Method.max_parents,
    roles: Mapping[str, str] | None = None,
    target: str | None = None,
    ignore: Names = (),
    functions: Names | None = None,
    hints: Hints | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Profile:
    """Learn a `Profile`, which is a model of what good programs look like, for use on larger or related problems.

    For example, `learn("parity:bits=3")` solves a small parity problem several times and models the solutions.
    `compare("parity", algorithms="gp,gp+profile", profile=profile)` then tests whether that helps.

    Args:
        *sources: What to learn from, singly or in lists. A problem is run: give its name, a suite's name, a
            `Problem`, or a table with its `target`. A study, or its folder, is used as it is. Programs may be
            in any form that `analyze` reads. From a log of generations with errors, each run's best program is
            taken. Otherwise every program counts as a good one.
        out: A file to save the profile in. It replaces only an unedited profile of the same sources. With
            a slow fitness, the work so far is kept beside it, so that the same call carries on after Ctrl-C.
        algorithm: The algorithm that finds good programs for the problems.
        runs: The number of runs on each problem. By default 10, or 3 if there are four problems or more.
        evaluations: The fitness evaluations that each run may use. By default the problem's budget, up to 30,000.
        experiments: The further evaluations that may be spent on finding and checking what a node's symbol
            depends on, or 0 for none. They make good programs that share no ancestor, so that inheritance is
            not mistaken for a dependency. With four problems or more none are spent, since the best programs
            already share no ancestor.
        population: The number of programs in a generation.
        max_height: The limit on a tree's height, where a lone terminal has height 0.
        max_size: The limit on the number of nodes in a program.
        context: What a node's symbol depends on, if you want to state that and not learn it. Examples are
            `parent/slot` and `none`. The slot is which argument of its parent a node is.
        max_parents: The most things, such as its parent or its depth, that a node's symbol may depend on.
        roles: What symbols mean, where that should not be inferred. `{"s0": "address", "s1": "address"}` puts
            two variables in one class, and `{"times": "*"}` treats one function as another. You may include
            names that only later problems have.
        target: A table's column to predict. If it is given, files are read as tables of data and not as programs.
        ignore: A table's columns to leave out.
        functions: The functions for a table.
        hints: A `Hints`, to correct how files are read.
        seed: The random seed.
        jobs: Worker processes; by default one for each core. It does not change the result.
        scheduler: The address of a Dask scheduler to run on.
        progress: Show a progress bar.

    Returns:
        The profile. Print it to see what it holds and what it cost.

    Raises:
        InputError: No run beat a constant, so there is nothing to learn.
    """
    limits = {"population": population, "max_height": max_height, "max_size": max_size}
    for name, value in {**limits, "evaluations": evaluations, "runs": runs}.items():
        if value is not None:
            check_count(name, value, 1, MAX_RUNS if name == "runs" else LARGEST)
    check_count("experiments", experiments, 0, MAX_EXPERIMENTS)
    check_seed(seed)
    method = Method(max_parents=max_parents)
    if not sources:
        raise InputError("name at least one problem, study or file of programs to learn from")
    stated_context = None if context is None else relatives(context, known=CONTEXT)
    check_population(population or 1)
    chosen = algorithm if isinstance(algorithm, Algorithm) else plain_algorithm(algorithm)
    chosen = chosen.with_defaults(**{name: value for name, value in limits.items() if value is not None})
    workers = Workers(jobs, scheduler, progress, PROGRAM_BYTES * chosen.population)

    training, names, problems = _gathered(list(_flattened(sources)), target, ignore, functions, hints, method)
    learning = LearningRuns(chosen, runs, evaluations, experiments, seed, method)
    with Fingerprints(*problems, is_stored=False) as fingerprints, ExitStack() as stack:
        file = None if out is None else ProfileFile(out, fingerprint(training, fingerprints.of(*problems)))
        if file:
            file.check()
        if problems:
            pace, folder = learning.pace(problems), Folder(None)
            if file and not learning.is_brief(problems, pace):
                sampler = stack.enter_context(Fingerprints(chosen, is_stored=False)).of(chosen)
                work = fingerprint(sampler, learning.identity, list(map(fingerprints.of_problem, problems)))
                folder = stack.enter_context(file.unfinished(work))
            learning.add_to(training, problems, workers.suited_to(*problems), pace, folder)
        if training.is_worthwhile:
            names += [problem.name for problem in problems]
            profile = training.profile(
                names=names, roles=roles or {}, context=stated_context, max_parents=max_parents
            )
            if file:
                file.write(profile)
            return profile
    raise InputError(
        f"none of the {len(training.runs)} runs beat a constant or a lone terminal, so there is nothing to "
        "learn; allow more evaluations, or learn from an easier problem"
    )


def _gathered(
    sources: list[Any],
    target: str | None,
    ignore: Names,
    functions: Names | None,
    hints: Hints | None,
    method: Method,
) -> tuple[TrainingData, list[str], list[Problem]]:
    """What studies and programs give at once, their names, and the problems that are still to be run."""
    training, problems, logs = TrainingData(), [], []
    names: list[str] = []
    options = target, ignore, functions, hints
    has_files = not all(map(_is_problem, sources))  # without any, a problem must suit the options itself
    for source in sources:
        if _is_problem(source):
            problems.append(find_problem(source) if has_files else find_problem(source, *options))
        elif study := _as_study(source):
            training.add_study(study.finds, study.verdicts, study.helpful_blocks)
            training.add_network(study.independent, local_edges(study.independent, method))
            names.append(f"study {len(names) + 1}" if study.folder.temporary else str(study.folder.path))
        elif target is not None or (isinstance(source, tuple) and np.ndim(source[0]) == 2):
            problems.append(find_problem(source, *options))
        else:
            logs.append(source)
    if logs and (ignore or functions):
        raise InputError(
            "ignore and functions apply to tables of data, which need a target; name its column with --target"
        )
    if logs:
        reading = Reading(hints)
        _add_programs(training, typed_by_tree(read_runs(*logs, reading=reading)), method)
        names.append("the logs")
        reading.show()
    training.given = len(training.runs)
    return training, names, problems


def _flattened(sources: Iterable[Any]) -> Iterator[Any]:
    """A list is one source if it holds programs, and several if it holds problems or studies."""
    for source in sources:
        items = source if isinstance(source, list | tuple) else []
        if any(isinstance(item, Problem | Study) or _is_named(item) for item in items):
            yield from _flattened(items)
        else:
            yield from members(source) if _is_named(source) else [source]


def _is_named(source: Any) -> bool:
    return isinstance(source, str) and (is_built_in(source) or members(source) != [source])


def _is_problem(source: Any) -> bool:
    """A text that is no file can only be a problem's name or import path."""
    if isinstance(source, str):
        return is_built_in(source) or not Path(source).expanduser().exists()
    return isinstance(source, Problem)


def _as_study(source: Any) -> Study | None:
    if not isinstance(source, str | os.PathLike):
        return source if isinstance(source, Study) else None
    if not (Path(source).expanduser() / "manifest.json").exists():
        return None
    folder = Folder.open(source)
    if folder.manifest["kind"] not in ("study", "analysis"):
        raise InputError(f"{folder.path} holds a {folder.manifest['kind']}, not a study")
    return Study(folder)


def _add_programs(training: TrainingData, runs: Sequence[Mapping[int, Population]], method: Method) -> None:
    """One generation is a list of good programs, whatever errors stand beside them. Several are a log."""
    logs = []
    for run in runs:
        programs = run[max(run)]
        if len(run) > 1 and np.isfinite(programs.errors).any():
            logs.append(run)
        else:
            training.programs += given_folds(programs)
    training.bests.append(list(map(BestProgram.in_log, logs)))
    if logs:
        sample = IndependentPrograms(selected_at_start(logs), FIRST_GENERATIONS)
        training.add_network(sample, local_edges(sample, method))
