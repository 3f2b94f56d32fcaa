"""The mistakes that a user's own problem may have, each named in one line."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np

from evolve.errors import InputError, check_choice, check_count, check_number
from evolve.memory import check_memory
from evolve.programs.language import Language
from evolve.programs.population import Population

_CASE_BYTES = 64  # for each error by case, of which evaluation and selection hold several copies


def check_problem(problem: Any) -> None:
    """Its attributes only. What its methods return is checked at each call."""
    kind = type(problem).__name__
    if not isinstance(getattr(problem, "name", None), str) or not problem.name:
        raise InputError(f'the problem {kind} needs a name: add name = "{kind.lower()}" to its class')
    if not isinstance(getattr(problem, "language", None), Language):
        raise InputError(
            f"the problem {kind} needs a language: add language = evolve.Language.of(functions, terminals)"
        )
    if not isinstance(problem.limits, Mapping):
        raise InputError(f"{kind}.limits must be a mapping, such as {{'max_height': 6}}")
    for limit in problem.limits:
        check_choice(f"limit of {kind}", limit, ("max_height", "max_size"))
    check_count(f"{kind}.evaluations", problem.evaluations, 1)
    if not isinstance(problem.tolerance, float):  # infinity may stand for never or always
        check_number(f"{kind}.tolerance", problem.tolerance, -np.inf)


def giving_errors(method: Callable[..., Any]) -> Callable[..., np.ndarray]:
    """A method that gives one float for each program. DEAP's `(error,)` tuples will do."""

    @wraps(method)
    def checked(problem: Any, programs: Population, *more: Any, **named: Any) -> np.ndarray:
        given = method(problem, programs, *more, **named)
        try:
            errors = np.asarray(given if isinstance(given, np.ndarray) else list(given))
        except (TypeError, ValueError):
            errors = np.asarray(None)
        is_numeric = errors.dtype.kind in "biuf" or (
            errors.dtype == object and all(map(_is_real, errors.flat))
        )
        if is_numeric and errors.shape in ((len(programs),), (len(programs), 1)):
            return errors.astype(np.float64, copy=False).ravel()
        shown = f"an array of shape {errors.shape}" if is_numeric else " ".join(f"{given!r:.60}".split())
        raise InputError(
            f"{type(problem).__name__}.{method.__name__} must return one number for each of the {len(programs):,} "
            f"programs that it is given, not {shown}"
        )

    checked.gives_errors = True  # type: ignore[attr-defined]
    return checked


def check_case_memory(programs: int, cases: int) -> None:
    check_memory(
        f"keeping the errors of {programs:,} programs on {cases:,} cases", _CASE_BYTES * programs * cases
    )


def checked_cases(problem: Any, programs: Population) -> tuple[np.ndarray, np.ndarray]:
    """What `errors_by_case` gives, as arrays of floats."""
    given = problem.errors_by_case(programs)
    with suppress(TypeError, ValueError):
        errors, cases = (np.asarray(part, np.float64) for part in given)
        if cases.ndim == 2 and cases.size and errors.shape == cases.shape[:1] == (len(programs),):
            return errors, cases
    raise InputError(
        f"{type(problem).__name__}.errors_by_case must return a pair: an error for each of the {len(programs):,} "
        "programs that it is given, and a table with a row for each program and a column for each case"
    )


def _is_real(value: Any) -> bool:
    return hasattr(value, "__float__")
