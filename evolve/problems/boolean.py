"""Boolean functions of any number of bits. The error is the share of the truth table that is wrong."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy

import numpy as np

from evolve.errors import InputError, check_count
from evolve.kernel import inline, kernel
from evolve.problems.base import CaseTable, Problem, case_orders
from evolve.problems.checking import check_case_memory
from evolve.problems.numeric import share_wrong
from evolve.problems.probe import Probe
from evolve.programs.formulas import Formula
from evolve.programs.interpreter import AND, IF, NOT, OR, Interpreter, deepest_stack
from evolve.programs.language import Language
from evolve.programs.population import Population

MAX_BITS = 264
MAX_WHOLE_BITS = 20  # past this, a sample stands in for the table
SAMPLED_ROWS = 1 << 16
_WORD = 64
_BLOCK = 256  # words at a time, so that the stack stays in the processor's cache
_WORDS_AT_ONCE = 1 << 21


class TruthTable(Problem):
    """A Boolean problem. It runs a program on 64 rows at once, one in each bit of a word.

    `truth` takes a row of bits for each input. A table that is too large is sampled, and so is a test set.
    """

    def __init__(
        self,
        name: str,
        functions: Mapping[str, int],
        inputs: Sequence[str],
        truth: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.name, self.language, self.inputs = name, Language.of(functions, inputs), inputs
        self._meanings = Interpreter(self.language, self._corners()).meanings
        if len(inputs) <= MAX_WHOLE_BITS:
            tables = [np.indices((2,) * len(inputs), np.uint8).reshape(len(inputs), -1)]
        else:
            tables = list(
                np.random.default_rng(0).integers(2, size=(2, len(inputs), SAMPLED_ROWS), dtype=np.uint8)
            )
        self.rows = tables[0].shape[1]
        self.tolerance = min(Problem.tolerance, 0.5 / self.rows)
        self._words = [_packed(np.vstack([bits, truth(bits)])) for bits in tables]

    def errors(self, programs: Population) -> np.ndarray:
        return self._share_wrong(programs, self._words[0])

    def errors_by_case(self, programs: Population) -> tuple[np.ndarray, np.ndarray]:
        """A case is a row of the table, and its error is 0 or 1."""
        check_case_memory(len(programs), self.rows)
        misses = np.empty((len(programs), self._words[0].shape[1]), "<u8")
        errors = self._share_wrong(programs, self._words[0], misses)
        bits = np.unpackbits(misses.view(np.uint8), axis=1, count=self.rows, bitorder="little")
        return errors, bits.astype(np.float64)

    def test_errors(self, programs: Population) -> np.ndarray:
        return self._share_wrong(programs, self._words[-1])

    @property
    def has_test_set(self) -> bool:
        return len(self._words) > 1

    def held_out_cases(self) -> CaseTable:
        def errors(programs: Population, inputs: Mapping[str, np.ndarray], targets: np.ndarray) -> np.ndarray:
            return np.abs(Interpreter(self.language, inputs)(programs) - targets)

        *bits, truth = np.unpackbits(
            self._words[-1].view(np.uint8), axis=1, count=self.rows, bitorder="little"
        )
        return CaseTable(dict(zip(self.inputs, bits, strict=True)), truth, errors)

    def constant_error(self, held_out: bool = False) -> float:
        trained, tested = (np.unpackbits(self._words[k][-1].view(np.uint8)).mean() for k in (0, -1))
        true = tested if held_out else trained
        return float(1 - true if trained > 0.5 else true)

    def probe(self, rng: np.random.Generator, cases: int) -> Probe:
        words, places = np.divmod(rng.permutation(self.rows)[:cases], _WORD)
        bits = self._words[0][:-1, words] >> places.astype(np.uint64) & np.uint64(1)
        return Probe(self.language, dict(zip(self.inputs, bits, strict=True)), share_wrong, self.rows)

    def shuffled(self, rng: np.random.Generator) -> "TruthTable | None":
        control = copy(self)
        control._words = [words.copy() for words in self._words]
        for words in control._words:
            words[-1:] = _packed(rng.permutation(self._truth(words))[None])
        return control if self.has_targets else None

    def errors_with_shuffles(self, programs: Population, shuffles: int, held_out: bool = False) -> np.ndarray:
        words = self._words[-1 if held_out else 0]
        changes = words[-1] ^ _packed(self._truth(words).take(case_orders(self.rows, shuffles)))
        errors, step = np.empty((len(programs), len(changes))), max(1, _WORDS_AT_ONCE // changes.size)
        for start in range(0, len(programs), step):
            batch = programs.take(slice(start, start + step))
            misses = np.empty((len(batch), words.shape[1]), "<u8")
            self._share_wrong(batch, words, misses)
            errors[start : start + step] = np.bitwise_count(misses[:, None] ^ changes).mean(axis=2) / _WORD
        return np.where(programs.sizes[:, None] > 0, errors, np.inf)

    def _truth(self, words: np.ndarray) -> np.ndarray:
        return np.unpackbits(words[-1].view(np.uint8), count=self.rows, bitorder="little")

    def formula(self, program: Population) -> Formula:
        return Formula.of(program.nodes(0), self._corners()).simplified(self._corners())

    def _corners(self) -> dict[str, list[int]]:
        return {name: [0, 1] for name in self.inputs}

    def _share_wrong(
        self, programs: Population, words: np.ndarray, misses: np.ndarray | None = None
    ) -> np.ndarray:
        programs = programs.translated(self.language)
        wrong = _count_wrong(
            programs.symbols, programs.offsets, self.language.arities, self._meanings, words, misses
        )
        return np.where(programs.sizes > 0, wrong / (_WORD * words.shape[1]), np.inf)


def multiplexer(bits: int = 6) -> TruthTable:
    """Address bits `a0`, `a1`, ... select one of the data bits `d0`, `d1`, ... `bits` counts both kinds."""
    addresses = {k + 2**k: k for k in range(1, 9)}
    if bits not in list(addresses):
        raise InputError(f"a multiplexer has {', '.join(map(str, addresses))} bits, not {bits!r}")
    k = addresses[bits]

    def selected(table: np.ndarray) -> np.ndarray:
        address = sum(table[place].astype(np.int16) << place for place in range(k))
        return table[k + address, np.arange(table.shape[1])]

    inputs = [*(f"a{place}" for place in range(k)), *(f"d{place}" for place in range(2**k))]
    return TruthTable("multiplexer", {"and": 2, "or": 2, "not": 1, "if": 3}, inputs, selected)


def parity(bits: int = 6) -> TruthTable:
    """True when an even number of the inputs are."""
    check_count("bits", bits, 2, MAX_BITS)
    inputs = [f"d{place}" for place in range(bits)]
    functions = {"and": 2, "or": 2, "xor": 2, "not": 1}
    return TruthTable("parity", functions, inputs, lambda table: table.sum(axis=0) % 2 == 0)


def _packed(bits: np.ndarray) -> np.ndarray:
    """A table of fewer rows than a word is repeated, which changes no share."""
    repeated = np.tile(bits, max(_WORD // bits.shape[1], 1))
    return np.packbits(repeated, axis=1, bitorder="little").view("<u8")


@kernel
def _count_wrong(
    symbols: np.ndarray,
    offsets: np.ndarray,
    arities: np.ndarray,
    meanings: np.ndarray,
    words: np.ndarray,
    misses: np.ndarray | None,
) -> np.ndarray:
    """`words` has a row for each input, and then the truth. The stack works as the interpreter's does.

    Any `misses` get a row for each program, with a bit set for each row of the table that it has wrong.
    """
    fixed, width = len(words), min(words.shape[1], _BLOCK)
    deepest = deepest_stack(symbols, offsets, arities)
    rows, stack = np.empty((fixed + 2 * deepest, width), np.uint64), np.zeros(deepest, np.uint32)
    wrong = np.zeros(len(offsets) - 1, np.int64)
    for start in range(0, words.shape[1], width):
        for row in range(fixed):
            for i in range(width):
                rows[row, i] = words[row, start + i]
        for program in range(len(wrong)):
            top = 0
            for node in range(offsets[program + 1] - 1, offsets[program] - 1, -1):
                meaning, arity = meanings[symbols[node]], arities[symbols[node]]
                top -= arity
                out = np.uint32(meaning)
                if arity:
                    out = np.uint32(fixed + 2 * top + (stack[top] == fixed + 2 * top))
                    _combine(meaning, rows, out, stack[top + arity - 1], stack[top + arity // 3], stack[top])
                stack[top] = out
                top += 1
            ones = np.uint64(0)
            for i in range(width):
                ones += _ones(rows[stack[0], i] ^ rows[np.uint32(fixed - 1), i])
            wrong[program] += ones
            if misses is not None:
                for i in range(width):
                    misses[program, start + i] = rows[stack[0], i] ^ rows[np.uint32(fixed - 1), i]
    return wrong


@inline
def _combine(operation: int, rows: np.ndarray, out: np.uint32, a: int, b: int, c: int) -> None:
    width = rows.shape[1]
    if operation == AND:
        for i in range(width):
            rows[out, i] = rows[a, i] & rows[b, i]
    elif operation == OR:
        for i in range(width):
            rows[out, i] = rows[a, i] | rows[b, i]
    elif operation == NOT:
        for i in range(width):
            rows[out, i] = ~rows[a, i]
    elif operation == IF:
        for i in range(width):
            rows[out, i] = rows[a, i] & rows[b, i] | ~rows[a, i] & rows[c, i]
    else:
        for i in range(width):
            rows[out, i] = rows[a, i] ^ rows[b, i]


@inline
def _ones(word: np.uint64) -> np.uint64:
    """Sums of neighbouring bits, then of pairs, then of halves of bytes, then of all the bytes."""
    word -= word >> np.uint64(1) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (word >> np.uint64(2) & np.uint64(0x3333333333333333))
    word = word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return word * np.uint64(0x0101010101010101) >> np.uint64(56)
