"""Running programs on a problem for experiments, and comparing their errors."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evolve import CONSTANT, InputError, Language, Population, Problem, Symbol
from evolve.programs.syntax import NUMBER

ROUNDING = 1e-12  # errors that differ by a smaller share tie. With more, an offset would hide differences


class Shuffles(NamedTuple):
    """A request for errors against shuffled targets too, from the same evaluation of each program."""

    sets: int
    held_out: bool = False


def errors_shape(programs: Population, shuffles: Shuffles | None) -> tuple[int, ...]:
    return (len(programs), 1 + shuffles.sets) if shuffles else (len(programs),)


class Evaluator:
    """Runs programs on one run's problem, and counts them. A program that raises has failed.

    Attributes:
        evaluations: The programs asked for so far.
        failed: Those of them that gave no finite error.
    """

    def __init__(self, problem: Problem, held_out: bool = False) -> None:
        self.problem = problem
        self._held_out = held_out
        self.evaluations = 0
        self.failed = 0
        self._least = np.inf
        self._greatest = -np.inf

    def errors(self, programs: Population, shuffles: Shuffles | None = None) -> np.ndarray:
        """Each program's error, or infinity if it failed. With `shuffles`, a row that begins with that error."""
        found = self._run(programs, shuffles)
        errors = found[:, 0] if shuffles else found
        worked = np.isfinite(errors)
        self.evaluations += len(errors)
        self.failed += int(np.count_nonzero(~worked))
        self._least = errors.min(initial=self._least, where=worked)
        self._greatest = errors.max(initial=self._greatest, where=worked)
        return np.where(np.isfinite(found), found, np.inf)

    def is_noisy(self, programs: Population) -> bool:
        """Whether running these programs twice gives any of them two errors."""
        return bool(order(self.errors(programs), self.errors(programs)).any())

    @property
    def errors_vary(self) -> bool:
        """Whether the programs that worked have had more than one error."""
        return bool(self._least < self._greatest)

    def _run(self, programs: Population, shuffles: Shuffles | None) -> np.ndarray:
        """A problem may raise on programs that no search would have made, so those are found by halving."""
        shape = errors_shape(programs, shuffles)
        if not len(programs):
            return np.empty(shape)
        errors = self.problem.test_errors if self._held_out else self.problem.errors
        try:
            found = self.problem.errors_with_shuffles(programs, *shuffles) if shuffles else errors(programs)
            return np.asarray(found, np.float64).reshape(shape)
        except Exception:
            if len(programs) == 1:
                return np.full(shape, np.inf)
            middle = len(programs) // 2
            halves = programs.take(slice(middle)), programs.take(slice(middle, None))
        return np.concatenate([self._run(half, shuffles) for half in halves])


def exceeds(ones: np.ndarray | float, others: np.ndarray | float) -> np.ndarray:
    """Where one error is the greater by more than rounding. Two failed programs tie."""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.subtract(ones, others) > ROUNDING * np.minimum(np.abs(ones), np.abs(others))


def order(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """1 where one error is the greater, -1 where it is the smaller, and 0 for a tie."""
    return exceeds(ones, others).astype(np.int8) - exceeds(others, ones)


def translated(programs: Population, language: Language) -> Population:
    """Programs in a problem's language, however their source treated numbers.

    A number becomes the terminal of that value if there is one, and otherwise an ephemeral constant.
    """
    if programs.language.symbols == language.symbols:
        return replace(programs, language=language)
    index = {symbol: code for code, symbol in enumerate(language.symbols)}
    codes = np.array([index.get(symbol, -1) for symbol in programs.language.symbols])
    symbols = codes[programs.symbols]

    numbers = np.array([spelt_number(symbol) for symbol in programs.language.symbols])
    values = np.where(codes < 0, numbers, np.nan)[programs.symbols]
    is_constant = programs.symbols == programs.language.constant
    values[is_constant] = programs.constants[is_constant]
    symbols[~np.isnan(values)] = language.constant
    for code, symbol in enumerate(language.symbols):
        if not np.isnan(value := spelt_number(symbol)):
            symbols[values == value] = code

    if (symbols < 0).any():
        node = np.argmin(symbols)
        name, arity = symbol = programs.language.symbols[programs.symbols[node]]
        lacked = (
            f"number {values[node]:g}" if symbol == CONSTANT else f"symbol {name!r} with {arity} arguments"
        )
        known = ", ".join(symbol.name for symbol in language.symbols[:20])
        raise InputError(f"the programs use the {lacked}, which the problem lacks; it has {known}")
    constants = np.where(symbols == language.constant, values, 0.0)
    return replace(programs, language=language, symbols=symbols, constants=constants)


def spelt_number(symbol: Symbol) -> float:
    """The value of a terminal whose name is a number, and NaN for any other symbol."""
    return float(symbol.name) if not symbol.arity and NUMBER.fullmatch(symbol.name) else np.nan
