"""A user's table as a problem: regression or classification."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from deap import gp

from evolve import InputError, Language, Numeric, Problem, Scaled, problems
from evolve.errors import counted
from evolve.problems.checking import check_problem
from evolve.problems.classification import FOLDS, Classification, Multiclass, split
from evolve.problems.numeric import relative_tolerance
from evolve.programs.formulas.names import variable_names
from evolve.programs.functions import Functions, function_set
from popstat.options import Names
from popstat.sources.cells import Table
from popstat.sources.codings import Coding
from popstat.sources.decisions.columns import input_coding, target_column
from popstat.sources.files import stem
from popstat.sources.reading import Hints, Reading, split_names
from popstat.sources.tables import load_table
from popstat.sources.weights import WeightColumn, weighed

ARITHMETIC = {"+": 2, "-": 2, "*": 2, "%": 2}
MIN_ROWS = 6
PLAIN_SPREADS = 0.01, 1000  # of targets that programs reach with constants from -1 to 1

_ROW_NUMBERS = ("", "Unnamed: 0")  # their header as pandas writes it, and as it reads that back


class CodedTable(NamedTuple):
    """A table as inputs and targets, with all that it takes to read another in the same way."""

    inputs: dict[str, np.ndarray]  # by names fit for formulas, with NaN for blanks
    targets: np.ndarray  # floats, or labels
    has_classes: bool  # by the user's word, or since the targets are labels or have two values
    table: Table
    target: str  # as the table spells it
    codings: dict[str, Coding]  # by column
    origins: dict[str, tuple[str, str]]  # each input's column, and its category or ''
    weighing: WeightColumn | None
    whole: Table  # with the rows whose weight is zero, which are in nothing else here


def find_problem(
    problem: Any,
    target: str | None = None,
    ignore: Names = (),
    functions: Functions | None = None,
    hints: Hints | None = None,
) -> Problem:
    """A Problem, a built-in name, an import path (`mymodule.MyProblem`), or what `table_problem` takes.

    For a table, it prints how that was read.
    """
    reading = Reading(hints)
    if (
        isinstance(problem, str)
        and problems.is_built_in(problem)
        and not (target and Path(problem).is_file())
    ):
        problem = problems.find_problem(problem)
    elif isinstance(problem, str) and not target and not is_table(problem):
        problem = _imported(problem) if "." in problem else problems.find_problem(problem)
    elif isinstance(problem, type):
        raise InputError(
            f"{problem.__name__} is a class; give a problem made from it: {problem.__name__}(...)"
        )
    elif isinstance(problem, gp.PrimitiveSetTyped):
        raise InputError(
            "a problem needs an evaluation function as well as a primitive set; "
            "give popstat.DeapProblem(pset, evaluate)"
        )
    if not isinstance(problem, Problem):
        problem = table_problem(problem, target, ignore, functions, reading=reading)
        reading.show()
        return problem
    check_problem(problem)
    if target or ignore or functions:
        raise InputError(
            f"target, ignore and functions apply only to a table of data, which {problem.name} is not"
        )
    if others := [hint for hint in reading.hints.given if hint != "scaling"]:
        raise InputError(f"{others[0]} applies only to a table of data, which {problem.name} is not")
    return problem if reading.hints.scaling in (None, "none") else Scaled(problem, str(reading.hints.scaling))


def is_table(problem: Any) -> bool:
    if isinstance(problem, str):
        return not problems.is_built_in(problem) and Path(problem).expanduser().exists()
    return not isinstance(problem, Problem)


def _imported(name: str) -> Problem:
    """A Problem, or a class or function that makes one."""
    try:
        found = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{name} is not a file, and cannot be imported as a problem: {error}") from None
    try:
        problem = found() if callable(found) and not isinstance(found, Problem) else found
    except TypeError as error:
        raise InputError(f"{name}() does not make a problem: {error}") from error
    if not isinstance(problem, Problem):
        raise InputError(f"{name} gives a {type(problem).__name__}, not an evolve.Problem")
    return problem


def table_problem(
    table: Any,
    target: str | None = None,
    ignore: Names = (),
    functions: Functions | None = None,
    *,
    classify: bool | None = None,
    test_fraction: float = 0.25,
    seed: int = 0,
    reading: Reading | None = None,
) -> Problem:
    """Predict one column of a table from the others.

    Args:
        table: A path, a data frame, or arrays `(X, y)`.
        target: The column to predict.
        ignore: Columns to leave out.
        functions: The programs' functions, such as `"+,-,*,/,sin"`.
        classify: Whether the target holds classes. By default it does if it is text or has two values.
        test_fraction: The share of rows that a regression holds out.
        seed: Draws those rows.
        reading: Has the user's hints, and hears what was decided.
    """
    if not 0 < test_fraction < 1:
        raise InputError(f"test_fraction must lie between 0 and 1, not {test_fraction!r}")
    reading = reading or Reading()
    chosen: Any = function_set(functions) if functions else None
    inputs, targets, has_classes, *_ = coded_table(table, target, ignore, reading, classify)
    name = stem(Path(table)) if isinstance(table, str | os.PathLike) else "table"
    problem: Problem
    if has_classes:
        classes = len(np.unique(targets))
        problem = (Multiclass if classes > 2 else Classification)(name, inputs, targets, chosen)
        reading.say("rows", f"each run holds out one of {FOLDS} folds")
        reading.say("target", f"{classes} classes")
        reading.say("fitness", "less is better: the share of rows in the wrong class")
        scaling = reading.hints.scaling or "none"
    else:
        ranks = np.random.default_rng(seed).permutation(len(targets))
        held_out = ranks < np.clip(round(test_fraction * len(targets)), 1, len(targets) - 1)
        trained = targets[~held_out]
        is_plain = PLAIN_SPREADS[0] <= trained.std() <= PLAIN_SPREADS[1]
        scaling = reading.hints.scaling or ("none" if is_plain else "linear")
        terminals = [*inputs, *(_offset(trained) if scaling == "none" else [])]
        language = Language.of(chosen or ARITHMETIC, terminals, constants=(-1.0, 1.0))
        problem = Numeric(name, language, *split(inputs, targets, held_out))
        problem.tolerance = relative_tolerance(trained)
        reading.say("rows", f"{held_out.sum():,} held out")
        reading.say("target", f"numbers, with a standard deviation of {trained.std():.3g}")
        reading.say("fitness", "less is better: the RMSE")
    if scaling == "none":
        return problem
    reading.say("fitness", f"with {scaling} scaling of each program (--scaling none overrides)")
    return Scaled(problem, scaling)


def coded_table(
    source: Any,
    target: str | None,
    ignore: Names = (),
    reading: Reading | None = None,
    classify: bool | None = None,
    weights: str | None = None,
    error_bars: str | None = None,
) -> CodedTable:
    reading = reading or Reading()
    if isinstance(source, tuple) and len(source) == 2:
        table, target = _paired(*source)
    else:
        table = load_table(source, reading, [] if target is None else [str(target)])
    if target is None:
        raise InputError(_choose_target(table, [weights, error_bars, *split_names(ignore, table.cells)]))
    target = table.column(target)
    whole = table
    table, weighing = weighed(whole, target, weights, error_bars, reading)
    roles = {target, weighing.name} if weighing else {target}
    ignored = {*_ROW_NUMBERS, *map(table.column, split_names(ignore, table.cells))} - roles
    reading.say("rows", f"{len(table.cells):,}")
    reading.say("target", repr(target))
    reading.say(
        "unused",
        *(repr(column) if column else "the row names" for column in table.cells if column in ignored),
    )
    if len(table.cells) < MIN_ROWS:
        kept = "" if table is whole else " with a weight above zero"
        raise InputError(
            f"{table.name} has {counted(len(table.cells), 'row')}{kept}, and a problem needs {MIN_ROWS} or more"
        )
    classify = reading.hints.task == "classification" if reading.hints.task else classify
    targets = target_column(table, target, classify, reading)
    has_classes = targets.dtype.kind != "f" or (
        len(np.unique(targets)) == 2 if classify is None else classify
    )
    if has_classes and error_bars is not None:
        raise InputError(
            f"{target!r} holds classes, which have no error bars; give weights, or --task regression"
        )
    codings = _codings(table, [column for column in table.cells if column not in roles | ignored], reading)
    found = {
        (column, category): values
        for column, coding in codings.items()
        for category, values in coding.read(table, column)[0].items()
    }
    if not found:
        left_out = "".join(f"; left out: {fact}" for fact in reading.facts["unused"])
        left_out += f"; {weighing.name!r} weighs the rows" if weighing else ""
        raise InputError(f"{table.name} has no column to predict {target!r} from{left_out}")
    names = variable_names([f"{column}_{category}" if category else column for column, category in found])
    origins = dict(zip(names, found, strict=True))
    reading.say("inputs", *renamings(origins))
    reading.warn()
    inputs = {name: found[origin] for name, origin in origins.items()}
    return CodedTable(inputs, targets, has_classes, table, target, codings, origins, weighing, whole)


def _choose_target(table: Table, taken: list[str | None]) -> str:
    """The request for a target. It does not offer the columns that are `taken` for something else."""
    others = {table.column(name) for name in taken if isinstance(name, str)}
    offered = replace(table, cells=table.cells.drop(columns=list(others)))
    return f"choose the target column of {table.name} (--target) from {offered.listing}"


def renamings(origins: Mapping[str, tuple[str, str]]) -> list[str]:
    """What each variable stands for, where that takes more than an underscore for a space."""
    return [
        f"{name} is 1 where {column!r} is {category!r}" if category else f"{name} is the column {column!r}"
        for name, (column, category) in origins.items()
        if name != "_".join(f"{column} {category}".split())
    ]


def _codings(table: Table, columns: list[str], reading: Reading) -> dict[str, Coding]:
    categories = set(map(table.column, split_names(reading.hints.categories, table.cells)))
    found, faults = {}, []
    for column in columns:
        try:
            found[column] = input_coding(table, column, column in categories, reading)
        except InputError as error:
            faults.append(str(error).removeprefix(f"{table.name}, "))
    if faults:
        advice = "correct each column, leave it out with --ignore, or read it with --decimal or --categories"
        raise InputError(f"{table.name}, {'; '.join(faults)}; {advice}")
    return {column: coding for column, coding in found.items() if coding}


def _paired(inputs: Any, targets: Any) -> tuple[Table, str]:
    frame, values = load_table(inputs).cells, np.ravel(targets)
    if len(values) != len(frame):
        raise InputError(f"X has {len(frame):,} rows, and y has {len(values):,} values")
    return Table.of(frame.assign(**{"<target>": values})), "<target>"


def _offset(targets: np.ndarray) -> list[str]:
    """The mean of a target far from zero, as a terminal. Otherwise runs are spent on building it."""
    return [f"{targets.mean():.6g}"] if abs(targets.mean()) > 5 * targets.std() else []
