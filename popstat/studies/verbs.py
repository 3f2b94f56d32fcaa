"""The two ways into a study: evolving populations, or reading them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evolve import InputError, Problem, Sampler
from evolve.algorithms import check_sampler, start_fingerprint
from evolve.counts import check_cells
from evolve.errors import check_count, warn
from evolve.fingerprint import fingerprint
from evolve.gp import GP
from evolve.problems import is_built_in
from popstat.advice.changes import StudySetup
from popstat.advice.trials import AdviceTrials
from popstat.evidence.blocks import commutative_names
from popstat.evidence.forecast import announce_runs, pace_of_runs
from popstat.options import CONTROLS, MAX_GENERATIONS, MAX_RUNS, Names, check_run
from popstat.profile.informed import plain_algorithm
from popstat.report.repeat import inputs
from popstat.results.descriptions import about_algorithm, about_problem
from popstat.sources.constants import name_constants
from popstat.sources.deap_problem import DeapProblem
from popstat.sources.problems import find_problem
from popstat.sources.reading import Hints, Reading
from popstat.sources.runs import read_runs
from popstat.sources.tree_types import typed_by_tree
from popstat.store import Folder, PathLike
from popstat.store.layout import EVOLVED
from popstat.store.manifest import MANIFEST
from popstat.store.origin import Fingerprints
from popstat.store.runs import extends, run_fingerprint
from popstat.studies.analysis import Analysis
from popstat.studies.evolution import evolve_run, store_run
from popstat.studies.memory import USUAL_SIZE
from popstat.studies.steps import StudySteps
from popstat.studies.study import Study
from popstat.studies.verdicts import EXPERIMENTS, VerdictProcedure
from popstat.views.view import VIEWS
from popstat.workers import Workers

POPULATION, HEIGHT = 1000, 5
_ANALYSERS = (Analysis, *VIEWS.values())  # the code that turns populations into stored results
_FEWER_CALLS = "For fewer, lower `runs`, `population` or `generations`, or set `controls` to `shuffle`."


def study(
    problem: Any = "pagie",
    *,
    algorithm: str | Callable[..., Sampler] = "gp",
    runs: int = 10,
    generations: int = 13,
    population: int | None = None,
    max_height: int | None = None,
    max_size: int | None = None,
    operators: str | None = None,
    target: str | None = None,
    ignore: Names = (),
    functions: Names | None = None,
    hints: Hints | None = None,
    solution: str | None = None,
    experiments: int = EXPERIMENTS,
    trial_runs: int | None = None,
    commutative: Names | None = None,
    views: Names = tuple(VIEWS),
    controls: Names = CONTROLS,
    seed: int = 0,
    out: PathLike | None = None,
    figures: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **method: Any,
) -> Study:
    """Evolve populations, test which nodes interact and which blocks help, and learn each generation's networks.

    Args:
        problem: A built-in name, a Problem, its import path, or a table with its `target`.
        algorithm: A name with settings, such as `ofgp:n=4`, a sampler's class or a `DeapAlgorithm`. `gp` has
            the settings of Hemberg et al.'s Table 1, but fewer programs and generations.
        runs: Independent runs. Verdicts gain more from these than from larger runs.
        generations: Those after the initial one.
        population: Programs in a generation; by default 1,000.
        max_height: Edges on a program's longest path. By default the problem's limit, or 5 for `gp`.
        max_size: Nodes in a program.
        operators: For `gp`: `standard`, `crossover`, `mutation` or `point`.
        target: A table's column to predict.
        ignore: A table's columns to leave out.
        functions: The functions for a table.
        hints: Overrides how a table is read.
        solution: Your own reference solution, in Lisp or infix. By default the study looks for one.
        experiments: The most evaluations that experiments may take, in all. With 0, verdicts rest on the
            runs' own errors.
        trial_runs: The most fresh runs in which the diagnosis may try its advice, or 0 for none. By default
            six for each of `runs`, up to 60, and none if evaluations are slow or `runs` is under 5.
        commutative: The functions whose arguments match a block in any order, or `none`. By default `+`
            and `*`, under any of their usual names.
        views: Of `raw`, `shape`, `labels` and `local`.
        controls: Of `shuffle`, `random` and `hash`, or `none`.
        seed: The seed of all runs.
        out: The results folder. The same call carries on in it. Without one, no report is written.
        figures: Whether to draw the figures and report.html in `out`, besides the tables.
        jobs: Worker processes; by default one for each core.
        scheduler: The address of a Dask scheduler to run on.
        progress: Whether to show progress bars, and the first findings as soon as they are known.
        **method: How networks are learned: `top`, `learner`, `score`, `ess`, `max_parents`, `max_positions`
            and `bootstrap`, as in the command's options.
    """
    check_count("runs", runs, 1, MAX_RUNS)
    check_count("generations", generations, 0, MAX_GENERATIONS)
    steps = StudySteps(views, controls, seed, method, Workers(jobs, scheduler, progress), figures)
    procedure = VerdictProcedure(
        experiments=experiments, commutative=commutative, seed=seed, solution=solution
    )
    table_options = {"target": target, "ignore": ignore, "functions": functions, **Reading(hints).hints.given}
    given = inputs(
        [problem],
        algorithm=algorithm,
        solution=solution,
        trial_runs=trial_runs,
        **table_options,
        **procedure.options,
    )
    is_ours = isinstance(problem, str) and is_built_in(problem)
    problem = find_problem(problem, target, ignore, functions, hints)
    typed = {"population": population, "max_height": max_height, "max_size": max_size, "operators": operators}
    kind = plain_algorithm(algorithm).given(**{name: v for name, v in typed.items() if v is not None})
    kind = kind.with_defaults(**problem.limits).with_defaults(population=POPULATION)
    if isinstance(kind.sampler, type) and issubclass(kind.sampler, GP):
        kind = kind.with_defaults(max_height=HEIGHT)
    trials = AdviceTrials(StudySetup(problem, kind, generations), trial_runs, seed)
    programs = kind.settings.get("population", 0)
    check_cells(steps.method.max_positions, programs)
    check_run(programs * (generations + 1))
    expected = generations + 1, programs, USUAL_SIZE * programs
    steps.memory.check(*expected)
    commutative_names(commutative, problem.language.symbols)  # refuses a wrong name before any run

    folder = Folder(out)
    makers = replace(steps.workers, task_bytes=steps.memory.in_bytes(*expected))
    if not folder.has(MANIFEST):
        makers.suited_to(problem).start(__name__)
    with Fingerprints(problem, kind.sampler, is_stored=out is not None) as fingerprints:
        check_sampler(kind.start(kind.posed(problem), np.random.default_rng(0)))  # refuses wrong settings now
        procedure = procedure.with_problem(problem, fingerprints)
        procedure.check_solution()
        sampler = fingerprints.of(kind.sampler), start_fingerprint(kind, problem)
        settings = {
            "problem": f"{problem.name}#{procedure.problem_fingerprint}",
            "algorithm": kind.name,
            "code": fingerprint(sampler, evolve_run, *_ANALYSERS),
            "generations": generations,
            **{name: kind.defaults[name] for name in typed if name in kind.defaults},
            **kind.settings,
        }
        with folder.claim("study", settings | steps.settings):
            folder.note(inputs=given, error_note=problem.error_note)
            folder.note(about_problem=about_problem(problem, is_ours), about_algorithm=about_algorithm(kind))
            unmade = len(steps.unmade(folder, runs))
            if calls := unmade * kind.population * (generations + 1):
                pace = pace_of_runs([(problem, calls)])
                announce_runs(pace, calls, unmade, steps.workers.suited_to(problem), _FEWER_CALLS)
            return steps.run(
                folder,
                runs,
                procedure,
                makers,
                evolve_run,
                lambda key: (problem, kind, generations, key[0], seed, key[1], steps.memory),
                trials,
            )


def analyze(
    *sources: Any,
    problem: Any = None,
    target: str | None = None,
    ignore: Names = (),
    functions: Names | None = None,
    solution: str | None = None,
    experiments: int = EXPERIMENTS,
    commutative: Names | None = None,
    constants: str = "auto",
    tree: int | None = None,
    column: str | None = None,
    maximize: bool = False,
    hints: Hints | None = None,
    views: Names = tuple(VIEWS),
    controls: Names = "shuffle",
    seed: int = 0,
    out: PathLike | None = None,
    figures: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **method: Any,
) -> Study:
    """Analyse populations made elsewhere. It first prints how it read them.

    Args:
        *sources: Files, folders, recorders, or lists of programs.
        problem: What the runs faced, as for `study`: often a `DeapProblem`. With it verdicts rest on
            experiments, and without it on the logged errors.
        target: If the problem is a table, its column to predict.
        ignore: That table's columns to leave out.
        functions: The functions for that table.
        solution: Your own reference solution to the problem, in Lisp or infix.
        experiments: The most evaluations that experiments may take, in all.
        commutative: The functions whose arguments match a block in any order, or `none`. By default `+`
            and `*`, under any of their usual names.
        constants: Numbers are `pooled` as one symbol or kept `distinct`; `auto` pools them unless there are
            only a few.
        tree: Which tree to read, of individuals that have several. Experiments keep the others as they are
            in each run's best individual.
        column: A table's column of programs.
        maximize: Whether more of a logged fitness is better.
        hints: Overrides each decision on how files are read.
        views: Of `raw`, `shape`, `labels` and `local`.
        controls: `shuffle` or `none`.
        seed: The seed of the experiments, the control and the search for networks.
        out: The results folder. The same call carries on in it. Without one, no report is written.
        figures: Whether to draw the figures and report.html in `out`, besides the tables.
        jobs: Worker processes; by default one for each core.
        scheduler: The address of a Dask scheduler to run on.
        progress: Whether to show progress bars, and the first findings as soon as they are known.
        **method: How networks are learned, as for `study`.
    """
    steps = StudySteps(views, controls, seed, method, Workers(jobs, scheduler, progress), figures)
    if needing := [control for control in steps.controls if control in EVOLVED]:
        raise InputError(
            f"the control {needing[0]} reruns the algorithm, so only `shuffle` suits these populations"
        )
    procedure = VerdictProcedure(
        experiments=experiments, commutative=commutative, seed=seed, solution=solution
    )
    reading = Reading(hints, column=column, maximize=maximize)
    options = {
        "problem": problem,
        "target": target,
        "ignore": ignore,
        "functions": functions,
        "solution": solution,
        **procedure.options,
        **reading.hints.given,
    }
    is_ours = isinstance(problem, str) and is_built_in(problem)
    if problem is not None:
        problem = find_problem(problem, target, ignore, functions, reading.hints.about_columns)
    elif target or ignore or functions:
        raise InputError("target, ignore and functions describe the table that is given as the problem")
    # A problem of several trees needs whole individuals, even to score one of their trees.
    needs_whole = tree is not None and isinstance(problem, DeapProblem) and len(problem.sets) > 1
    as_read = read_runs(
        *sources, tree=None if needs_whole else tree, reading=reading, needs_fittest=steps.method.top < 1
    )
    runs = read_runs(*as_read, tree=tree) if needs_whole else typed_by_tree(as_read)
    runs = name_constants(runs, constants)
    logged = as_read[0][min(as_read[0])]
    if isinstance(problem, DeapProblem):
        problem = problem.suited_to(logged)
    symbols = set(() if problem is None else problem.language.symbols)
    for programs in (programs for run in runs for programs in run.values()):
        symbols.update(programs.language.symbols)
        check_cells(steps.method.max_positions, len(programs))
        if steps.method.top < 1 and np.isnan(programs.errors).all():
            raise InputError("top picks the fittest programs, and these have no fitness")
    commutative_names(commutative, symbols)  # refuses a wrong name before anything is stored
    notes = list(map(str, reading.error_rules))
    if problem is not None and problem.error_note not in ["", *notes]:
        notes.append(f"in experiments, {problem.error_note}")
        reading.say("fitness", notes[-1])
    reading.show()

    if problem is not None:
        _warn_of_other_rule(problem, reading)

    def for_tree(whole: VerdictProcedure) -> VerdictProcedure:
        return whole.for_one_tree(tree, as_read) if tree is not None and needs_whole else whole

    folder, digests = Folder(out), list(map(run_fingerprint, runs))
    place = (
        "analysis",
        steps.settings | {"code": fingerprint(*_ANALYSERS)},
        partial(_other_populations, digests),
    )
    folder.choose(*place)
    with Fingerprints(problem, is_stored=False) as fingerprints:
        if problem is not None:
            procedure = procedure.with_problem(problem, fingerprints)
            forecast = for_tree(procedure).announce_if_due(folder, runs, steps.workers)
            procedure = replace(for_tree(procedure.checked(logged)), forecast=forecast)
        procedure.check_solution()
        with folder.claim(*place):
            about = "" if problem is None else about_problem(problem, is_ours)
            folder.note(digests=digests, error_note="; ".join(notes), about_problem=about)
            folder.note(run_names=reading.run_names)
            folder.note(inputs=inputs(sources, constants=constants, tree=tree, **options))
            here = Workers(jobs=1, progress=progress)  # a worker could only be sent a whole run, unpacked
            return steps.run(
                folder,
                len(runs),
                procedure,
                here,
                store_run,
                lambda key: (runs[key[1]].items(), steps.memory),
            )


def _warn_of_other_rule(problem: Problem, reading: Reading) -> None:
    own = problem.rule if isinstance(problem, DeapProblem) else None
    for logged in reading.error_rules:
        if own and own.values == logged.values and own != logged:
            warn(
                f"in the runs {logged}, but in the problem {own}; give both the same cases= or objective=",
                stacklevel=3,
            )


def _other_populations(fingerprints: list[str], folder: Folder) -> str | None:
    return None if extends(fingerprints, folder.manifest.get("digests", [])) else "it is of other populations"
