"""Problems whose optimum and building blocks are known. Each has an error of 0 at its optimum.

They have no probe, since a program's output is its score.
"""

from abc import abstractmethod
from collections.abc import Mapping
from math import factorial, log
from string import ascii_uppercase
from sys import float_info

import numpy as np

from evolve.errors import InputError, check_count, check_number
from evolve.kernel import kernel
from evolve.problems.base import Problem
from evolve.programs.language import Language
from evolve.programs.population import Population


class KnownOptimum(Problem):
    """A problem whose score has a known maximum under a limit on height. Taller programs fail."""

    def __init__(self, name: str, language: Language, height: int, optimum: float, size: int) -> None:
        self.name, self.language, self.optimum = name, language, optimum
        self.limits = {"max_height": height, "max_size": size}

    @abstractmethod
    def scores(self, programs: Population) -> np.ndarray:
        """The published fitness of each program."""

    def shortfall(self, scores: np.ndarray) -> np.ndarray:
        """About log(optimum / score), for scores that span many powers of ten and may be negative."""
        return np.arcsinh(self.optimum) - np.arcsinh(scores)

    def errors(self, programs: Population) -> np.ndarray:
        allowed = (programs.sizes > 0) & (programs.heights <= self.limits["max_height"])
        return np.where(allowed, np.maximum(self.shortfall(self.scores(programs)), 0), np.inf)


class MaxProblem(KnownOptimum):
    """MAX and DMAX: the score is the real part of an expression of sums and products."""

    def __init__(
        self, name: str, arity: int, terminals: Mapping[str, complex], height: int, optimum: float
    ) -> None:
        language = Language.of({"+": arity, "*": arity}, terminals)
        super().__init__(name, language, height, optimum, _full_size(arity, height))
        self._values = np.array([0, 1, *terminals.values()], complex)  # a function's is its identity

    def scores(self, programs: Population) -> np.ndarray:
        programs = programs.translated(self.language)
        return _real_parts(programs.symbols, programs.offsets, self.language.arities, self._values)


class RoyalTree(KnownOptimum):
    """Punch's royal tree, which rewards each subtree for being perfect at its level.

    A child weighs 2 if it is the perfect tree of the next lower level, 1 if only its root is right, and
    otherwise 1/3. A perfect node doubles its sum.
    """

    def __init__(self, level: int) -> None:
        optimum = 4**level * factorial(level)
        functions = {name: arity for arity, name in enumerate(ascii_uppercase[:level], 1)}
        super().__init__(
            "royal-tree", Language.of(functions, ["x"]), level, optimum, _full_size(level, level)
        )

    def scores(self, programs: Population) -> np.ndarray:
        programs = programs.translated(self.language)
        return _royal_scores(programs.symbols, programs.offsets, self.language.arities)


class BitStringProblem(KnownOptimum):
    """ORDER and TRAP: leaves spell a string of bits. A group of them with u ones scores `payoffs[u]`."""

    def __init__(self, name: str, bits: int, payoffs: list[float]) -> None:
        check_count("bits", bits, 2, 4096)
        self.bits, self.group, self._payoffs = bits, len(payoffs) - 1, np.array(payoffs)
        if bits % self.group:
            raise InputError(
                f"{bits} bits do not split into groups of {self.group}; give a multiple of {self.group}"
            )
        language = Language.of({"join": 2}, [f"{sign}{bit + 1}" for bit in range(bits) for sign in "XN"])
        height = (bits - 1).bit_length() + 1  # one more than the optimum needs
        super().__init__(name, language, height, bits // self.group, _full_size(2, height))

    def expressed(self, programs: Population) -> np.ndarray:
        """A row of bits for each program. Bit i is set if Xi occurs, and before any Ni."""
        programs = programs.translated(self.language)
        return _expressed(programs.symbols, programs.offsets, self.bits)

    def scores(self, programs: Population) -> np.ndarray:
        groups = self.expressed(programs).reshape(len(programs), self.bits // self.group, self.group)
        return self._payoffs[groups.sum(axis=2)].sum(axis=1)

    def shortfall(self, scores: np.ndarray) -> np.ndarray:
        return self.optimum - scores


def maximum(height: int = 6) -> MaxProblem:
    """MAX: the largest value that +, * and 0.5 can make."""
    check_count("height", height, 3, 11)
    return MaxProblem("max", 2, {"0.5": 0.5}, height, 4.0 ** (2 ** (height - 3)))


def dmax(arity: int = 3, root: int = 2, height: int = 4) -> MaxProblem:
    """Deceptive MAX: sums of `lambda`, a root of unity, beat sums of 0.95 only `root` at a time."""
    check_count("arity", arity, 3, 100)
    check_count("root", root, 2, 6)
    check_count("height", height, 2, 6)
    sums = arity ** (height - 1)
    if sums * log(arity) > log(float_info.max):
        raise InputError(f"the optimum of DMAX overflows at arity {arity} and height {height}")
    terminals = {"0.95": 0.95, "lambda": np.exp(2j * np.pi / root)}
    return MaxProblem("dmax", arity, terminals, height, float(arity) ** sums * 0.95 ** (sums % root))


def weak_dmax(height: int = 4) -> MaxProblem:
    return dmax(3, 2, height)


def strong_dmax(height: int = 3) -> MaxProblem:
    return dmax(5, 3, height)


def royal_tree(level: int = 4) -> RoyalTree:
    """A perfect tree has the function of arity `level` at its root, over perfect trees a level lower."""
    check_count("level", level, 1, 6)
    return RoyalTree(level)


def order(bits: int = 24) -> BitStringProblem:
    """ORDER: a point for each bit that is set."""
    return BitStringProblem("order", bits, [0.0, 1.0])


def trap(bits: int = 24, k: int = 3, delta: float = 0.25) -> BitStringProblem:
    """TRAP: `k` ones score 1, and fewer lead away from that, to 1 - `delta` for none."""
    check_count("k", k, 2, 4096)
    check_number("delta", delta, 1e-9, 1)
    return BitStringProblem("trap", bits, [*((1 - delta) * (1 - ones / (k - 1)) for ones in range(k)), 1.0])


def _full_size(arity: int, height: int) -> int:
    return sum(arity**depth for depth in range(height + 1))


@kernel
def _real_parts(
    symbols: np.ndarray, offsets: np.ndarray, arities: np.ndarray, values: np.ndarray
) -> np.ndarray:
    parts = np.zeros(len(offsets) - 1)
    stack = np.empty(len(symbols), np.complex128)
    for program in range(len(parts)):
        top = 0
        for node in range(offsets[program + 1] - 1, offsets[program] - 1, -1):
            symbol = symbols[node]
            value = values[symbol]
            for _ in range(arities[symbol]):
                top -= 1
                value = value * stack[top] if symbol else value + stack[top]
            stack[top], parts[program] = value, value.real
            top += 1
    return parts


@kernel
def _royal_scores(symbols: np.ndarray, offsets: np.ndarray, arities: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(offsets) - 1)
    scores, levels, perfect = np.empty(len(symbols)), np.empty_like(symbols), np.empty(len(symbols), np.bool_)
    for program in range(len(totals)):
        top = 0
        for node in range(offsets[program + 1] - 1, offsets[program] - 1, -1):
            level, score, flawless = arities[symbols[node]], 0.0, True
            for _ in range(level):
                top -= 1
                belongs = levels[top] == level - 1
                score += scores[top] * (1 + perfect[top] if belongs else 1 / 3)
                flawless &= belongs and perfect[top]
            totals[program] = score * (1 + flawless) if level else 1.0
            scores[top], levels[top], perfect[top] = totals[program], level, flawless
            top += 1
    return totals


@kernel
def _expressed(symbols: np.ndarray, offsets: np.ndarray, bits: int) -> np.ndarray:
    table = np.zeros((len(offsets) - 1, bits), np.bool_)
    for program in range(len(table)):
        for node in range(offsets[program + 1] - 1, offsets[program] - 1, -1):  # the leftmost writes last
            if symbols[node]:
                table[program, (symbols[node] - 1) // 2] = symbols[node] % 2
    return table
