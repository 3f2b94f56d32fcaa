"""The measures of a run, by generation. Each needs only what it needs, and is NaN where that is lacking."""

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np
import pandas as pd

from evolve import Language, Numeric, Population, Problem, Scaled
from evolve.problems.numeric import rmse, summed_error
from evolve.programs.population import case_fingerprints
from evolve.pruning import ROUNDING, pruned
from popstat.evidence.behaviour import CASES
from popstat.evidence.evaluator import Evaluator, spelt_number
from popstat.evidence.logs import Run
from popstat.evidence.standings import without_rounding

COLUMNS = (
    *("run", "generation", "best_error", "median_error", "constant_error", "test_error"),
    *("constant_test_error", "distinct_programs", "distinct_behaviours", "distinct_errors"),
    *("mean_size", "best_size", "inactive", "failed", "scaled_error"),
)
SHARE_FOR_MEASURES = 1 / 40  # of a study's budget for experiments, if the fitness is a user's own
BUILT_IN_EVALUATIONS = 10_000  # for each run, if it is not. Those are cheap, and are not charged
SCALED_PROGRAMS = 4  # of a generation, besides its best
PRUNED_GENERATIONS = 8  # of a run at most, besides its last
FIRST_CONSTANTS = np.concatenate([-np.logspace(6, -2, 9), [0], np.logspace(-2, 6, 9)])
REFINEMENTS, REFINED_CONSTANTS = 5, 9


def measures_table(
    runs: Sequence[Run],
    evaluators: Sequence[Evaluator] = (),
    evaluations: int = 0,
    is_noisy: bool = False,
) -> pd.DataFrame:
    """A row of COLUMNS for each run and generation.

    Args:
        runs: In the problem's language, if there is a problem.
        evaluators: One for each run, or none if there is only the log. They count the calls of a user's fitness.
        evaluations: The most that all of them together may spend.
        is_noisy: Whether a program's error varies, in which case no cut can be shown to be harmless.
    """
    tables = [
        _run_measures(runs[run], evaluators[run] if evaluators else None, evaluations // len(runs), is_noisy)
        for run in range(len(runs))
    ]
    table = pd.concat(dict(enumerate(tables)), names=["run", "generation"])
    return table.reset_index().reindex(columns=COLUMNS)


def logged_measures(programs: Population, problem: Problem | None = None) -> dict[str, float]:
    """The measures of one generation that call no fitness of a user's. A failed program has an error of infinity."""
    errors = programs.errors[~np.isnan(programs.errors)]
    errors = np.where(np.isfinite(errors), errors, np.inf)
    row = {
        "distinct_programs": len(programs.first_copies) / len(programs),
        "distinct_behaviours": _distinct_behaviours(programs, problem),
        "mean_size": programs.sizes.mean(),
    }
    if not len(errors):
        return row
    return row | {
        "best_error": errors.min(),
        "median_error": 2 * np.median(errors / 2),  # the two in the middle may overflow if they are added
        "constant_error": _least_without_inputs(programs),
        "distinct_errors": len(np.unique(_rounded(errors))) / len(errors),
        "failed": np.isinf(errors).mean(),
    }


def by_error_and_size(programs: Population) -> np.ndarray:
    """Their indices, from the least error up, and among equal errors from the least size."""
    return np.lexsort((programs.sizes, programs.errors))


def smallest_of_best(programs: Population) -> Population:
    """The one program of least error and then least size, or none of none."""
    return programs.take(by_error_and_size(programs)[:1])


def _run_measures(run: Run, evaluator: Evaluator | None, evaluations: int, is_noisy: bool) -> pd.DataFrame:
    if evaluator and runs_no_users_code(evaluator.problem):
        evaluator, evaluations = copy(evaluator), BUILT_IN_EVALUATIONS  # it shares all but the counts
    rows, bests = {}, {}
    for generation, programs in run.items():
        rows[generation] = logged_measures(programs, evaluator.problem if evaluator else None)
        if len(best := smallest_of_best(programs.take(np.isfinite(programs.errors) & (programs.sizes > 0)))):
            bests[generation] = best
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(columns=COLUMNS[2:])
    table["best_size"] = pd.Series(
        {generation: best.sizes[0] for generation, best in bests.items()}, dtype=float
    )
    table["constant_error"] = table.constant_error.min()
    if evaluator is None or not bests:
        return table

    problem, limit = evaluator.problem, evaluator.evaluations + evaluations
    if np.isnan(constant := problem.constant_error()):
        constant = np.fmin(table.constant_error.min(), _searched_constant(evaluator, limit))
    table["constant_error"] = constant
    table["scaled_error"] = _scaled_errors(run, bests, problem)
    if problem.has_test_set:
        table["constant_test_error"] = problem.constant_error(held_out=True)
        table["test_error"] = _test_errors(bests, evaluator, limit)
    if not is_noisy:
        table["inactive"] = _inactive_shares(bests, evaluator, limit)
    return table


def _rounded(values: np.ndarray) -> np.ndarray:
    """All that are not finite become infinity."""
    with np.errstate(over="ignore"):
        return without_rounding(np.where(np.isfinite(values), values, np.inf), 0)


def _distinct_behaviours(programs: Population, problem: Problem | None) -> float:
    """The share of the programs that differ in what they do. Those that failed all behave alike."""
    _, firsts, copy_of = np.unique(programs.hashes, return_index=True, return_inverse=True)
    fingerprints = _behaviours(programs.take(firsts), problem)
    if fingerprints is None:
        return np.nan
    return len(np.unique(np.where(np.isinf(programs.errors), np.uint64(0), fingerprints[copy_of]))) / len(
        programs
    )


def _behaviours(programs: Population, problem: Problem | None) -> np.ndarray | None:
    """A fingerprint for each. What a run kept comes last, so that every sampler of a problem is measured alike."""
    if problem is not None and (probe := problem.probe(np.random.default_rng(0), CASES)):
        outputs = probe(programs)
        # The error tells apart programs that differ only on cases which the probe lacks.
        seen = np.column_stack([outputs > 0 if probe.signs_only else outputs, programs.errors])
        return case_fingerprints(_rounded(seen))
    if problem is not None and runs_no_users_code(problem) and problem.has_cases:
        batches = np.array_split(np.arange(len(programs)), len(programs) // 256 + 1)  # cases may be very many
        by_case = (problem.errors_by_case(programs.take(batch))[1] for batch in batches)
        return np.concatenate([case_fingerprints(_rounded(cases)) for cases in by_case])
    return programs.case_fingerprints


def runs_no_users_code(problem: Problem) -> bool:
    """Whether scoring a program runs none of a user's code."""
    parts = type(problem), getattr(problem, "loss", Problem)
    is_ours = all(
        getattr(part, "__module__", "").startswith(("evolve.", "popstat.sources.formulas")) for part in parts
    )
    return is_ours and not problem.language.definitions


def are_inputs(language: Language) -> np.ndarray:
    """Whether each symbol is a terminal that is not a number."""
    is_input = np.array([not symbol.arity and np.isnan(spelt_number(symbol)) for symbol in language.symbols])
    return is_input & (np.arange(len(language)) != language.constant)


def _least_without_inputs(programs: Population) -> float:
    """The least error of a program whose leaves are all numbers, unless the language has nothing else."""
    is_input = are_inputs(programs.language)
    inputs_so_far = np.append(0, is_input[programs.symbols].cumsum())
    is_constant = (np.diff(inputs_so_far[programs.offsets]) == 0) & (programs.sizes > 0) & is_input.any()
    return np.fmin.reduce(programs.errors[is_constant & np.isfinite(programs.errors)], initial=np.nan)


def _searched_constant(evaluator: Evaluator, limit: int) -> float:
    """The least error of a lone ephemeral constant, whose value is sought on ever finer grids."""
    language, values, least = evaluator.problem.language, FIRST_CONSTANTS, np.inf
    needed = len(values) + REFINEMENTS * REFINED_CONSTANTS
    takes_any_number = language.constant >= 0 and not language.is_typed  # types may forbid one, or its value
    if not takes_any_number or not are_inputs(language).any() or evaluator.evaluations + needed > limit:
        return np.nan
    for _ in range(1 + REFINEMENTS):
        ones = np.ones(len(values), int)
        errors = evaluator.errors(Population.of(language, ones * language.constant, ones, values))
        best, least = int(errors.argmin()), min(least, errors.min())
        values = np.linspace(
            values[max(best - 1, 0)], values[min(best + 1, len(ones) - 1)], REFINED_CONSTANTS
        )
    return least if np.isfinite(least) else np.nan


def _scaled_errors(run: Run, bests: dict[int, Population], problem: Problem) -> pd.Series:
    """The least error with linear scaling, of each generation's best and of those that it suits on a few cases."""
    if not (
        isinstance(problem, Numeric)
        and problem.has_plain_outputs
        and type(problem).errors is Numeric.errors
        and runs_no_users_code(problem)
        and problem.loss in (rmse, summed_error)
    ):
        return pd.Series(dtype=float)
    interpreter, targets = problem.training
    rows = np.random.default_rng(0).permutation(len(targets))[:CASES]
    inputs = {name: column[rows] for name, column in interpreter.inputs.items()}
    on_few, on_all = (
        Scaled(Numeric("", problem.language, (inputs, targets[rows]))),
        Evaluator(Scaled(problem)),
    )
    least = {}
    for generation, best in bests.items():
        programs = run[generation].distinct()
        suited = programs.scored(on_few.errors(programs)).best(SCALED_PROGRAMS)
        least[generation] = on_all.errors(Population.join([best, suited])).min()
    return pd.Series(least, dtype=float)


def _test_errors(bests: dict[int, Population], evaluator: Evaluator, limit: int) -> pd.Series:
    """A test costs an evaluation, and the latest programs get theirs first."""
    latest_first = Population.join(list(bests.values())[::-1])
    tested = latest_first.distinct().take(slice(limit - evaluator.evaluations))
    evaluator.evaluations += len(tested)
    errors = Evaluator(evaluator.problem, held_out=True).errors(tested)
    return pd.Series(latest_first.hashes, list(bests)[::-1]).map(pd.Series(errors, tested.hashes))


def _inactive_shares(bests: dict[int, Population], evaluator: Evaluator, limit: int) -> pd.Series:
    """Of the best programs of the last generation, and then of evenly spaced ones.

    They are a power of two apart, so that runs of unequal length have some in common.
    """
    *earlier, last = bests
    step = 2 ** (max(len(earlier) - 1, 0) // PRUNED_GENERATIONS).bit_length()
    measured = {generation: bests[generation] for generation in (last, *earlier[::step])}
    shares: dict[int, float] = {}
    for best in measured.values():
        if best.hashes[0] not in shares and evaluator.evaluations < limit:
            shares[best.hashes[0]] = _inactive_share(best, evaluator, limit)
    return pd.Series(
        {generation: shares.get(best.hashes[0], np.nan) for generation, best in measured.items()}
    )


def _inactive_share(program: Population, evaluator: Evaluator, limit: int) -> float:
    """The share of its nodes that can be cut with no change in its error, or NaN if the budget ran out."""
    error = evaluator.errors(program)[0]
    changes = partial(_changes, evaluator, error)
    smaller = pruned(program.scored([0.0]), changes, budget=limit - evaluator.evaluations)
    is_finished = evaluator.evaluations < limit and np.isfinite(error)
    return 1 - smaller.sizes[0] / program.sizes[0] if is_finished else np.nan


def _changes(evaluator: Evaluator, error: float, candidates: Population) -> np.ndarray:
    """Pruning accepts a cut that lowers the error, but the code that it removed did something."""
    rounding = evaluator.problem.rounding
    is_solved = abs(error) < rounding
    return ~np.isclose(evaluator.errors(candidates), error, rtol=ROUNDING, atol=rounding if is_solved else 0)
