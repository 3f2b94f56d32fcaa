"""A table of formulas as regression problems."""

import os
import string
from collections.abc import Mapping
from itertools import islice, product
from typing import Any

import numpy as np

from evolve import InputError, Language, Numeric
from evolve.errors import check_choice, check_count, check_number, check_seed
from evolve.problems.numeric import MAX_CASES, relative_tolerance
from evolve.problems.scaling import SCALINGS, Scaled
from evolve.problems.targets import TargetFormula
from evolve.programs.functions import Functions, function_set
from evolve.programs.syntax import NUMBER
from evolve.search import generator
from popstat.sources.tables import load_table

FUNCTIONS = "+,-,*,%,sin,cos,exp,log,sqrt"
TERMINALS = "1,2"
TEST_CASES = 200
MAX_IRRELEVANT = 20
_COLUMNS = ("name", "formula", "variables")
_CHECKED_POINTS = 2000

Ranges = Mapping[str, tuple[float, float]]


class FormulaProblem(Numeric):
    """The RMSE from a formula, at points drawn uniformly from its variables' ranges.

    Attributes:
        target: The formula.
        ranges: Each input's lowest and highest value. The inputs that `target` lacks are irrelevant.
    """

    def __init__(
        self,
        name: str,
        language: Language,
        target: TargetFormula,
        ranges: Ranges,
        cases: int,
        noise: float,
        rng: np.random.Generator,
    ) -> None:
        self.target, self.ranges = target, ranges
        test, train = _uniform(ranges, TEST_CASES, rng), _uniform(ranges, cases, rng)
        truth = target(train)
        added = rng.normal(0, noise * truth.std(), cases)
        super().__init__(name, language, (train, truth + added), (test, target(test)))
        self.tolerance = relative_tolerance(truth) + float(np.sqrt(np.mean(added**2)))


class FormulaProblems(list[Numeric]):
    """A table's problems. `options` are those of the command that makes them, if any command does."""

    options: Mapping[str, Any] | None = None


def formulas(
    table: Any,
    *,
    functions: Functions = FUNCTIONS,
    terminals: str = TERMINALS,
    constants: tuple[float, float] | None = None,
    cases: int = 48,
    noise: float = 0.0,
    irrelevant: int = 0,
    scaling: str | None = "linear",
    seed: int = 0,
) -> FormulaProblems:
    """Make a symbolic-regression problem from each row of a table of formulas, for `compare` or `learn`.

    A program succeeds when its RMSE is under a millionth of the targets' spread, on the training cases and on
    200 more. With noise, it need only do as well as the formula itself does on the noisy cases.

    Args:
        table: A file or a data frame with the columns `name`, `formula` (as in `m*v**2/2`) and `variables`
            (each with its range, as in `m:1:5;v:0:3`).
        functions: The functions that programs may use.
        terminals: The fixed numbers that programs may use, with commas between them.
        constants: A range for ephemeral constants, if programs are to have them.
        cases: The number of training cases.
        noise: Gaussian noise to add to the training targets. 0.1 is a tenth of their standard deviation.
        irrelevant: The number of further inputs that the formula does not use.
        scaling: `linear` or `power`, to fit constants to each program's outputs (see `evolve.Scaled`), or None.
        seed: The random seed for the cases. Each problem's cases also depend on its name.

    Raises:
        InputError: A formula does not parse, or is not finite on its ranges. The message names its row.
    """
    check_count("cases", cases, 3, MAX_CASES)
    check_number("noise", noise, 0)
    check_count("irrelevant", irrelevant, 0, MAX_IRRELEVANT)
    check_seed(seed)
    check_choice("scaling", scaling or "none", [*SCALINGS, "none"])
    chosen, numbers = function_set(functions), _numbers(terminals)
    Language.of(chosen, numbers)  # a fault in a user's function is no fault of the first row
    rows = load_table(table, known=_COLUMNS)
    columns = list(map(rows.column, _COLUMNS))
    problems: dict[str, Numeric] = {}
    for row, cells in enumerate(rows.cells[columns].fillna("").astype(str).to_numpy()):
        name, text, variables = map(str.strip, cells)
        if not name or name in problems:
            raise rows.refusal(
                row, columns[0], f"{name!r} is also the name of an earlier row" if name else "it is blank"
            )
        try:
            ranges = _ranges(variables)
        except InputError as error:
            raise rows.refusal(row, columns[2], f"{name}: {error}") from None
        try:
            target = TargetFormula(text, list(ranges))
            _check_finite(target, ranges)
            rng = generator(seed, 0, name)
            ranges = _with_irrelevant(ranges, irrelevant, rng)
            language = Language.of(chosen, [*ranges, *numbers], constants)
            problem = FormulaProblem(name, language, target, ranges, cases, noise, rng)
            problems[name] = problem if scaling in (None, "none") else Scaled(problem, str(scaling))
        except InputError as error:
            raise rows.refusal(row, columns[1], f"{name}: {error}") from None
    made = FormulaProblems(problems.values())
    if isinstance(table, str | os.PathLike) and (terminals, constants, seed) == (TERMINALS, None, 0):
        made.options = {
            "formulas": table,
            "cases": cases,
            "noise": noise or None,
            "irrelevant": irrelevant or None,
            "functions": None if functions == FUNCTIONS else functions,
            "scaling": None if scaling == "linear" else scaling or "none",
        }
    return made


def _numbers(terminals: Any) -> list[str]:
    given = terminals.split(",") if isinstance(terminals, str) else map(str, terminals)
    numbers = [number.strip() for number in given if number.strip()]
    for number in numbers:
        if not NUMBER.fullmatch(number):
            raise InputError(f"terminals must be numbers, not {number!r}")
    return numbers


def _ranges(text: str) -> Ranges:
    ranges = {}
    for entry in filter(str.strip, text.split(";")):
        name, *limits = map(str.strip, entry.split(":"))
        is_number = [bool(NUMBER.fullmatch(part)) for part in (name, *limits)]
        if not name.isidentifier() or is_number != [False, True, True]:
            raise InputError(f"{entry[:40]!r} is not a name and a range, as in x:1:5")
        low, high = map(float, limits)
        if not 0 <= high - low < np.inf:
            raise InputError(f"the range of {name} must run from a lower number to a higher one")
        if name in ranges:
            raise InputError(f"{name} is listed twice")
        ranges[name] = low, high
    if not ranges:
        raise InputError("there are no variables; list them as in x:1:5;y:0:3")
    return ranges


def _uniform(ranges: Ranges, cases: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {name: rng.uniform(low, high, cases) for name, (low, high) in ranges.items()}


def _check_finite(target: TargetFormula, ranges: Ranges) -> None:
    """Try random points, and those where faults gather: the ends and middles of the ranges, and zero.

    A formula such as sin(x)/x may be 0/0 at one of these, if it has values just beside it.
    """
    inside = np.array(list(_uniform(ranges, _CHECKED_POINTS, np.random.default_rng(0)).values()))
    marks = [(low, high, (low + high) / 2, min(max(low, 0.0), high)) for low, high in ranges.values()]
    marked = np.array(list(islice(product(*map(dict.fromkeys, marks)), _CHECKED_POINTS))).T
    beside = marked + 1e-7 * (inside[:, : marked.shape[1]] - marked)
    for points, may_be_nan in (inside, False), (beside, False), (marked, True):
        values = target(dict(zip(ranges, points, strict=True)))
        faults = np.isinf(values) if may_be_nan else ~np.isfinite(values)
        if faults.any():
            point = zip(ranges, points[:, faults.argmax()], strict=True)
            raise InputError(
                f"the formula is not finite at {', '.join(f'{name} = {x:.4g}' for name, x in point)}"
            )


def _with_irrelevant(ranges: Ranges, count: int, rng: np.random.Generator) -> Ranges:
    """Neither the name, the range nor the place of an irrelevant input gives it away."""
    entries = list(ranges.items())
    for name in rng.permutation([letter for letter in string.ascii_letters if letter not in ranges])[:count]:
        borrowed = entries[rng.integers(len(entries))][1]
        entries.insert(rng.integers(len(entries) + 1), (str(name), borrowed))
    return dict(entries)
