"""A problem as experiments use it: which symbols may replace each other, and a tally of what was run."""

from dataclasses import replace

import numpy as np

from evolve import CONSTANT, InputError, Language, Population, Problem, Symbol
from evolve.programs.syntax import NUMBER

ROUNDING = 1e-12  # errors that differ by a smaller share tie. With more, an offset would hide differences


class Evaluator:
    """Runs changed programs on one run's problem.

    Attributes:
        kinds: A number for each symbol. Symbols of one kind have the same arity and types.
        choices: For each symbol, how many symbols its kind has.
        can_drop: For each symbol, whether its one argument can take its place.
        evaluations: The programs run so far.
        failed: Those of them that gave no finite error.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.language = problem.language
        self.is_typed = self.language.is_typed
        numbers: dict[object, int] = {}
        signatures = self.language.types.of_symbols(self.language.symbols)
        described = [frozenset((one.returns, one.takes) for one in own) for own in signatures]
        self.kinds = np.array([numbers.setdefault(kind, len(numbers)) for kind in described])
        self.choices = np.bincount(self.kinds)[self.kinds]
        self.can_drop = np.array([all(one.takes == (one.returns,) for one in own) for own in signatures])
        self.evaluations = 0
        self.failed = 0
        self._least = np.inf
        self._greatest = -np.inf

    def translated(self, programs: Population) -> Population:
        """The same programs in the problem's language."""
        return translated(programs, self.language)

    def errors(self, programs: Population) -> np.ndarray:
        """Each program's error, or infinity if it failed."""
        errors = self._run(programs)
        worked = np.isfinite(errors)
        self.evaluations += len(errors)
        self.failed += int(np.count_nonzero(~worked))
        self._least = errors.min(initial=self._least, where=worked)
        self._greatest = errors.max(initial=self._greatest, where=worked)
        return np.where(worked, errors, np.inf)

    @property
    def errors_vary(self) -> bool:
        """Whether the programs that worked have had more than one error."""
        return bool(self._least < self._greatest)

    def _run(self, programs: Population) -> np.ndarray:
        """A problem may raise on programs that no search would have made, so those are found by halving."""
        if not len(programs):
            return np.empty(0)
        try:
            return np.asarray(self.problem.errors(programs), np.float64).reshape(len(programs))
        except Exception:
            if len(programs) == 1:
                return np.array([np.inf])
            middle = len(programs) // 2
            halves = programs.take(slice(middle)), programs.take(slice(middle, None))
        return np.concatenate([self._run(half) for half in halves])

    def others(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each symbol, another of its kind at random, or -1 if it is the only one."""
        return other_of_kind(self.kinds, symbols, rng)

    def constants(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Values to go beside new symbols: a fresh one for each ephemeral constant, and 0 for the rest."""
        values = rng.uniform(*self.language.constant_range, symbols.shape)
        return np.where(symbols == self.language.constant, values, 0.0)


def exceeds(ones: np.ndarray | float, others: np.ndarray | float) -> np.ndarray:
    """Where one error is the greater by more than rounding. Two failed programs tie."""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.subtract(ones, others) > ROUNDING * np.minimum(np.abs(ones), np.abs(others))


def order(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """1 where one error is the greater, -1 where it is the smaller, and 0 for a tie."""
    return exceeds(ones, others).astype(np.int8) - exceeds(others, ones)


def other_of_kind(kinds: np.ndarray, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each symbol, another of its kind at random, or -1 if it is the only one."""
    by_kind = np.argsort(kinds, kind="stable")
    place = np.argsort(by_kind)[symbols]
    first = np.searchsorted(kinds[by_kind], kinds)[symbols]
    choices = np.bincount(kinds)[kinds][symbols]
    moved = (place - first + rng.integers(1, np.maximum(choices, 2))) % choices
    return np.where(choices > 1, by_kind[first + moved], -1)


def any_of_kind(kinds: np.ndarray, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each symbol, any of its kind at random, itself included."""
    stays = rng.random(symbols.shape) * np.bincount(kinds)[kinds][symbols] < 1
    return np.where(stays, symbols, other_of_kind(kinds, symbols, rng))


def translated(programs: Population, language: Language) -> Population:
    """Programs in a problem's language, however their source treated numbers.

    A number becomes the terminal of that value if there is one, and otherwise an ephemeral constant.
    """
    if programs.language.symbols == language.symbols:
        return replace(programs, language=language)
    index = {symbol: code for code, symbol in enumerate(language.symbols)}
    codes = np.array([index.get(symbol, -1) for symbol in programs.language.symbols])
    symbols = codes[programs.symbols]

    numbers = np.array([_number(symbol) for symbol in programs.language.symbols])
    values = np.where(codes < 0, numbers, np.nan)[programs.symbols]
    is_constant = programs.symbols == programs.language.constant
    values[is_constant] = programs.constants[is_constant]
    symbols[~np.isnan(values)] = language.constant
    for code, symbol in enumerate(language.symbols):
        if not np.isnan(value := _number(symbol)):
            symbols[values == value] = code

    if (symbols < 0).any():
        node = np.argmin(symbols)
        name, arity = symbol = programs.language.symbols[programs.symbols[node]]
        lacked = f"number {values[node]:g}" if symbol == CONSTANT else f"{name!r} with {arity} arguments"
        known = ", ".join(symbol.name for symbol in language.symbols[:20])
        raise InputError(f"the programs use the {lacked}, which the problem lacks; it has {known}")
    constants = np.where(symbols == language.constant, values, 0.0)
    return replace(programs, language=language, symbols=symbols, constants=constants)


def _number(symbol: Symbol) -> float:
    return float(symbol.name) if not symbol.arity and NUMBER.fullmatch(symbol.name) else np.nan
