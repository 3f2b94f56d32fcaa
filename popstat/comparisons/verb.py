"""Algorithms side by side, at equal budgets."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from evolve import InputError, Problem
from evolve.errors import check_count, check_flag, check_number, check_seed, warn
from evolve.fingerprint import fingerprint
from evolve.memory import PROGRAM_BYTES
from evolve.problems import is_built_in, members
from popstat.comparisons.algorithms import GivenAlgorithm, find_algorithms
from popstat.comparisons.comparison import Comparison
from popstat.comparisons.compiling import compile_samplers
from popstat.comparisons.runs import Budget, RunFailure, RunSetup
from popstat.comparisons.same_data import note_data, other_data
from popstat.evidence.forecast import announce_tasks, pace_of_runs
from popstat.options import MAX_RUNS, Names
from popstat.profile import Profile
from popstat.report.repeat import inputs
from popstat.results.comparison import KIND, listed_runs, run_file
from popstat.results.descriptions import about_algorithm, about_problem
from popstat.sources.deap_problem import DeapProblem
from popstat.sources.problems import find_problem, is_table
from popstat.sources.reading import Hints, Reading
from popstat.store import Folder, PathLike
from popstat.store.manifest import MANIFEST
from popstat.store.origin import Fingerprints
from popstat.store.places import DefaultOut
from popstat.workers import Workers

LEAST_SECONDS = 0.001
_FEWER_CALLS = "The algorithms' own work comes on top. For fewer calls, lower `runs` or `evaluations`."


class RunFailed(InputError):
    """A sampler or a problem raised an error. `comparison` holds the runs that did finish."""

    comparison: Comparison


def compare(
    *problems: Any,
    algorithms: GivenAlgorithm | Iterable[GivenAlgorithm] = "gp,ofgp,ofgp-elite,ofgp-elite+profile",
    runs: int = 30,
    evaluations: int | None = None,
    seconds: float | None = None,
    population: int | None = None,
    max_height: int | None = None,
    max_size: int | None = None,
    seed: int = 0,
    profile: Profile | PathLike | None = None,
    roles: Mapping[str, str] | None = None,
    guide: bool = True,
    stop_at_success: bool = False,
    target: str | None = None,
    ignore: Names = (),
    functions: Names | None = None,
    hints: Hints | None = None,
    out: PathLike | None = None,
    figures: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Comparison:
    """Run every algorithm on every problem at equal budgets, and say which does best.

    Args:
        *problems: Names of problems or suites, tables, or Problems, singly or in lists.
        algorithms: Names with their settings, samplers' classes, `DeapAlgorithm`s or Algorithms.
        runs: Of each algorithm on each problem.
        evaluations: The budget of a run, with the probe's share charged. By default, each problem's own.
        seconds: A budget in CPU time, in place of `evaluations`. Results then vary with the machine.
        population: Programs in a generation, for the samplers that have the setting.
        max_height: Edges on a program's longest path, likewise.
        max_size: Nodes in a program, likewise.
        seed: Of all runs.
        profile: For the algorithms that take one, in place of a pilot in each run.
        roles: The roles that symbols play in that profile, where they should not be inferred.
        guide: Whether a profile's prior takes turns with the sampler. Without the guide, `+profile` and
            `+frequencies` act only through the sampler's own model, and differ only by the dependencies.
        stop_at_success: End a run with the generation that solves the training cases.
        target: A table's column to predict.
        ignore: A table's columns to leave out.
        functions: The functions for a table.
        hints: Overrides for how a table is read.
        out: The results folder. Runs that it already holds are not repeated.
        figures: Whether to draw the figures and report.html, besides the tables.
        jobs: Worker processes. By default, one for each core.
        scheduler: The address of a Dask scheduler to run on.
        progress: Whether to show a progress bar.

    Raises:
        RunFailed: A sampler or a problem raised an error. The runs that finished are kept.
    """
    check_count("runs", runs, 1, MAX_RUNS)
    check_seed(seed)
    check_flag("guide", guide)
    if seconds is not None:
        check_number("seconds", seconds, LEAST_SECONDS)
        if evaluations is not None:
            raise InputError("a budget is in evaluations or in seconds; give only one of them")
    given = {"population": population, "max_height": max_height, "max_size": max_size}
    for name, value in {**given, "evaluations": evaluations}.items():
        if value is not None:
            check_count(name, value, 1)
    options = {name: value for name, value in given.items() if value is not None}
    workers = Workers(jobs, scheduler, progress)
    supplied = profile if profile is None or isinstance(profile, Profile) else Profile.load(profile)
    if roles and supplied is None:
        raise InputError("roles apply to a supplied profile, and none is given")
    supplied = supplied.with_roles(roles) if roles and supplied else supplied
    chosen = find_algorithms(algorithms, supplied, guide)
    problems = tuple(list(given) if _is_group(given) else given for given in problems)
    singly = list(_flattened(problems))
    tasks = _problems(singly, target, ignore, functions, hints)
    built_in = {name for name in singly if isinstance(name, str) and is_built_in(name)}
    _check_names("algorithm", [compared.name for compared in chosen])
    _check_names("problem", [problem.name for problem in tasks])
    if supplied and not any(compared.is_informed for compared in chosen):
        raise InputError("no algorithm uses the profile; add +profile to a name, as in ofgp-elite+profile")
    setups = [
        RunSetup(problem, compared, _budget(problem, evaluations, seconds), options, seed, stop_at_success)
        for problem in tasks
        for compared in chosen
    ]
    folder = Folder(out)
    settings = {
        **given,
        "evaluations": evaluations,
        "seconds": seconds,
        "seed": seed,
        "stop_at_success": stop_at_success,
        **({} if guide else {"guide": False}),  # a folder from before this option had the guide
    }
    workers = replace(workers, task_bytes=PROGRAM_BYTES * max(setup.population for setup in setups))
    _compiler = compile_samplers(workers, setups)  # which ends when this function does
    if not folder.has(MANIFEST) and runs * len(setups) > 1:
        workers.suited_to(*tasks).start(RunSetup.__module__)
    with Fingerprints(RunSetup, *tasks, *chosen, is_stored=out is not None) as fingerprints:
        for setup in setups:
            setup.check()
        placed = _placed(setups, fingerprints)
        with folder.claim(KIND, settings, partial(other_data, tasks, isinstance(out, DefaultOut))):
            earlier = listed_runs(folder.manifest)
            folder.note(runs=runs, trials=[_described(*item, built_in) for item in placed.items()])
            note_data(folder, tasks)
            _warn_of_losses(folder, earlier)
            folder.note(
                inputs=inputs(
                    problems,
                    target=target,
                    ignore=ignore,
                    functions=functions,
                    profile=profile,
                    roles=",".join(f"{name}={role}" for name, role in (roles or {}).items()) or None,
                    **Reading(hints).hints.given,
                )
            )
            failures = _run_missing(folder, placed, runs, workers.suited_to(*tasks))
            comparison = Comparison(folder, partial=bool(failures))
            if out is not None and len(comparison.results):
                comparison.report(figures, 1 if scheduler else jobs)
    if failures:
        place = "the error's `comparison`" if out is None else folder.path
        error = RunFailed(
            f"{failures[0].message}; {len(comparison.results)} finished runs are kept in {place}"
        )
        error.comparison = comparison
        error.add_note(failures[0].traceback)
        raise error
    return comparison


def _budget(problem: Problem, evaluations: int | None, seconds: float | None) -> Budget:
    return Budget(None, float(seconds)) if seconds else Budget(evaluations or problem.evaluations, None)


def _placed(setups: list[RunSetup], fingerprints: Fingerprints) -> dict[str, RunSetup]:
    """Each setup by the directory of its runs, which changes with anything that makes them."""
    problems = {setup.problem.name: setup.problem for setup in setups}
    by_problem = {name: fingerprints.of_problem(problem) for name, problem in problems.items()}
    placed = {}
    for setup in setups:
        words = re.sub(r"[^A-Za-z0-9]+", "-", f"{setup.problem.name[:40]} {setup.label[:60]}")
        sampler = fingerprints.of(RunSetup, setup.compared), setup.start_fingerprint()
        origin = fingerprint(by_problem[setup.problem.name], sampler, setup.budget)
        placed[f"runs/{words}-{origin}"] = setup
    return placed


def _warn_of_losses(folder: Folder, earlier: Mapping[str, Mapping[str, Any]]) -> None:
    """Name the earlier command's runs that leave the tables, and those whose files are gone."""
    asked = listed_runs(folder.manifest)
    if dropped := [run for name, run in earlier.items() if name not in asked and folder.has(name)]:
        counts = Counter(f"{run['algorithm']} on {run['problem']}" for run in dropped)
        listing = ", ".join(f"{count} of {setup}" for setup, count in counts.items())
        warn(
            f"the tables in {folder.path} now leave out finished runs that this command does not ask for, or "
            f"that other code made ({listing}); their files are kept, and the earlier command brings them "
            "back if it runs the earlier code",
            stacklevel=3,
        )
    missing = [name for name in earlier if name in asked and not folder.has(name)]
    if missing and folder.has("results.csv"):  # before there are tables, gaps are only an interruption
        others = f", with {len(missing) - 1} more" if missing[1:] else ""
        warn(f"{folder.path / missing[0]} is missing{others}; making it again", stacklevel=3)


def _run_missing(
    folder: Folder, setups: Mapping[str, RunSetup], runs: int, workers: Workers
) -> list[RunFailure]:
    """Run by run, so that a comparison that is cut short has about as many runs of each algorithm."""
    missing = [
        (directory, run)
        for run in range(runs)
        for directory in setups
        if not folder.finished(run_file(directory, run))
    ]
    _announce([setups[directory] for directory, _ in missing], workers)
    failures = []
    for (directory, run), outcome in workers.run(
        "runs", RunSetup.attempt, missing, lambda key: (setups[key[0]], key[1])
    ):
        if isinstance(outcome, RunFailure):
            failures.append(outcome)
        else:
            folder.write_record(run_file(directory, run), outcome)
    return failures


def _announce(unmade: Sequence[RunSetup], workers: Workers) -> None:
    """Tell the user if these runs will spend long in the fitness. A budget in seconds says so itself."""
    problems = {setup.problem.name: setup.problem for setup in unmade}
    calls: Counter[str] = Counter()
    for setup in unmade:
        calls[setup.problem.name] += setup.budget.evaluations or 0
    if calls.total():
        pace = pace_of_runs([(problems[name], count) for name, count in calls.items()])
        announce_tasks("The runs", pace, calls.total(), len(unmade), workers, _FEWER_CALLS)


def _described(directory: str, setup: RunSetup, built_in: set[str]) -> Mapping[str, Any]:
    problem, compared = setup.problem, setup.compared
    source = "the profile that you gave" if compared.profile else "a profile from a short pilot run"
    guided = f", helped by {source}" if compared.is_informed else ""
    return {
        "problem": problem.name,
        "algorithm": setup.label,
        "budget": setup.budget.seconds or setup.budget.evaluations,
        "directory": directory,
        "error_note": problem.error_note,
        "maximized": bool(getattr(problem, "maximize", False)),
        "timeout": float(problem.calls.timeout or 0) if isinstance(problem, DeapProblem) else 0,
        "about_problem": about_problem(problem, problem.name in built_in),
        "about_algorithm": about_algorithm(compared.algorithm) + guided,
    }


def _is_group(given: Any) -> bool:
    """A tuple holds several problems, unless it is `(X, y)`."""
    return isinstance(given, tuple) and all(isinstance(each, str | Problem) for each in given)


def _flattened(problems: Iterable[Any]) -> Iterator[Any]:
    """A list holds several problems, and so does a suite's name."""
    for given in problems:
        for problem in given if isinstance(given, list) else [given]:
            yield from members(problem) if isinstance(problem, str) else [problem]


def _problems(problems: Sequence[Any], *columns: Any) -> list[Problem]:
    """`columns` say how to read tables, which may stand beside other problems."""
    tables = list(map(is_table, problems))
    return [
        find_problem(problem, *columns) if table or not any(tables) else find_problem(problem)
        for problem, table in zip(problems, tables, strict=True)
    ]


def _check_names(kind: str, names: list[str]) -> None:
    if not names:
        raise InputError(f"name at least one {kind}")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"the {kind} {name!r} is named twice; if the two differ, give each its own name=")
