"""The numeric meaning of programs, computed over many fitness cases at once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from evolve.errors import InputError, check_choice
from evolve.kernel import inline, kernel
from evolve.programs.elementary import exponential, hyperbolic_tangent, protected_log, sine, tangent
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.language import CONSTANT, Language
from evolve.programs.population import Population

# Functions of two arguments also take more, folding from the left: (- a b c) is (a - b) - c.
_BINARY = ("+", "-", "*", "%", "min", "max", "and", "or", "xor", "nand", "nor", "<", "por", "pow", "aq")
_UNARY = ("neg", "sin", "cos", "exp", "log", "sqrt", "not", "pnot", "square")
_RARE_UNARY = ("cube", "inv", "abs", "negexp", "tan", "tanh")
FUNCTIONS = {**dict.fromkeys(_BINARY, 2), **dict.fromkeys(_UNARY + _RARE_UNARY, 1), "if": 3}
ADD, SUB, MUL, DIV, MIN, MAX, AND, OR, XOR, NAND, NOR, LESS, POR, POW, AQ = range(len(_BINARY))
NEG, SIN, COS, EXP, LOG, SQRT, NOT, PNOT, SQUARE, CUBE, INV, ABS, NEGEXP, TAN, TANH, IF = range(
    len(_BINARY), len(FUNCTIONS)
)
EPHEMERAL = -1
DEFINED = -2  # a function that the language defines in numpy
LANES = 32  # rows of a multiple of this many cases leave vectorised loops no remainder
_BLOCK = 768  # cases at a time, so that the stack stays in the processor's cache


class Interpreter:
    """Runs programs of one language on fixed inputs.

    As in ECJ, `%` gives 1 for a zero divisor and `log` is ln|a|, or 0 at zero. `sqrt` and `pow` take |a|
    too, and `inv` is `1 % a`. `aq` is the analytic quotient a / sqrt(1 + b^2), and `negexp` is exp(-a).
    The logical functions read a positive number as true, and give 0 or 1, as `<` does. `por` is
    a + b - ab and `pnot` is 1 - a: the `or` and `not` of probabilities.
    A terminal is a key of `inputs`, or a name that spells a number.
    """

    def __init__(self, language: Language, inputs: Mapping[str, ArrayLike]) -> None:
        self.language = language
        self.inputs = columns = {name: np.asarray(values, np.float64) for name, values in inputs.items()}
        if len({column.shape for column in columns.values()}) != 1:
            raise InputError("the inputs must be one or more columns of equal length")
        self.cases = len(next(iter(columns.values())))
        terminals: list[np.ndarray] = []
        meanings = []  # a function's operation, or a terminal's row
        for symbol in language.symbols:
            if symbol.arity:
                meanings.append(DEFINED if symbol.name in language.definitions else _operation(*symbol))
            elif symbol == CONSTANT:
                meanings.append(EPHEMERAL)
            else:
                meanings.append(len(terminals))
                is_input = symbol.name in columns
                terminals.append(columns[symbol.name] if is_input else _literal(symbol.name, self.cases))
        self.meanings = np.array(meanings)
        self.terminals = np.array(terminals).reshape(-1, self.cases)

    def __call__(self, programs: Population) -> np.ndarray:
        """A row of outputs for each program. An empty program gives NaN."""
        programs = programs.translated(self.language)
        if self.language.definitions:
            return self._level_by_level(programs)
        arrays = programs.symbols, programs.constants, programs.offsets
        return program_outputs(*arrays, self.language.arities, self.meanings, self.terminals)

    def variants(self, copies: Population, constants: np.ndarray) -> np.ndarray:
        """The outputs of programs of this language with other constants. It spares a fit's inner loop the checks."""
        if self.language.definitions:
            return self(replace(copies, constants=constants))
        constants = constants.view()
        constants.flags.writeable = False  # as in a population, so that one compiled kernel serves both
        return program_outputs(
            copies.symbols, constants, copies.offsets, self.language.arities, self.meanings, self.terminals
        )

    def _level_by_level(self, programs: Population) -> np.ndarray:
        """Kernels cannot call numpy functions. So each function is called once for all its nodes at a depth."""
        depths = TreeIndex(programs).depth
        outputs = np.full((len(programs), self.cases), np.nan)
        below = values = np.empty((0, self.cases))
        for depth in range(depths.max(initial=NONE), NONE, -1):
            symbols = programs.symbols[depths == depth]
            arities = self.language.arities[symbols]
            first_arguments = arities.cumsum() - arities  # nodes of one depth are in their parents' order
            values = np.empty((len(symbols), self.cases))
            values[:] = programs.constants[depths == depth, None]
            for symbol in set(symbols.tolist()) - {self.language.constant}:
                rows = first_arguments[symbols == symbol]
                arguments = [below[rows + slot].ravel() for slot in range(self.language.arities[symbol])]
                values[symbols == symbol] = self._call(symbol, arguments).reshape(-1, self.cases)
            below = values
        outputs[programs.sizes > 0] = values
        return outputs

    def _call(self, symbol: int, arguments: list[np.ndarray]) -> np.ndarray:
        name, arity = self.language.symbols[symbol]
        if not arity:
            return self.terminals[self.meanings[symbol]]
        if self.meanings[symbol] != DEFINED:
            return apply(name, arguments)
        with np.errstate(all="ignore"):
            return np.asarray(self.language.definitions[name](*arguments), np.float64)


def apply(name: str, arguments: Sequence[np.ndarray]) -> np.ndarray:
    """One built-in function of columns of equal length."""
    slots = [str(slot) for slot in range(len(arguments))]
    language = Language.of({name: len(slots)}, slots)
    call = Population.of(language, range(len(language)), [len(language)])
    return Interpreter(language, dict(zip(slots, arguments, strict=True)))(call)[0]


def _operation(name: str, arity: int) -> int:
    if (name, arity) == ("-", 1):
        return NEG
    check_choice("function", name, FUNCTIONS)
    if arity != FUNCTIONS[name] and not (name in _BINARY and arity > 2):
        raise InputError(f"the function {name!r} takes {FUNCTIONS[name]} arguments, not {arity}")
    return list(FUNCTIONS).index(name)


def _literal(name: str, cases: int) -> np.ndarray:
    try:
        return np.full(cases, float(name))
    except ValueError:
        raise InputError(f"the terminal {name!r} is neither an input nor a number") from None


@kernel
def program_outputs(
    symbols: np.ndarray,
    constants: np.ndarray,
    offsets: np.ndarray,
    arities: np.ndarray,
    meanings: np.ndarray,
    terminals: np.ndarray,
) -> np.ndarray:
    n_terminals, n_cases = terminals.shape
    outputs = np.empty((len(offsets) - 1, n_cases))
    deepest = deepest_stack(symbols, offsets, arities)
    # The stack holds row numbers, so terminals are never copied. Each level owns two rows and
    # writes to the one it is not reading, because loops that work in place are not vectorised.
    blocks = max(-(-n_cases // _BLOCK), 1)
    width = max(-(-n_cases // (blocks * LANES)), 1) * LANES
    rows = aligned_rows(n_terminals + 2 * deepest, width)
    stack = np.empty(deepest, np.int64)
    for start in range(0, n_cases, width):
        n = min(width, n_cases - start)
        for terminal in range(n_terminals):
            for i in range(width):
                rows[terminal, i] = terminals[terminal, start + min(i, n - 1)]
        for program in range(len(outputs)):
            top = 0
            for node in range(offsets[program + 1] - 1, offsets[program] - 1, -1):
                meaning, arity = meanings[symbols[node]], arities[symbols[node]]
                top -= arity
                own = n_terminals + 2 * top
                result = meaning
                if meaning == EPHEMERAL:
                    result = own
                    fill(rows, own, constants[node])
                elif arity:
                    result = own + (stack[top] == own)
                    compute(meaning, rows, result, stack, top, arity)
                stack[top] = result
                top += 1
            if not top:
                stack[0] = n_terminals
                fill(rows, n_terminals, np.nan)
            _copy(outputs[program, start:], rows[stack[0]], n)
    return outputs


@inline
def fill(rows: np.ndarray, row: int, value: float) -> None:
    for i in range(rows.shape[1]):
        rows[row, i] = value


@inline
def _copy(target: np.ndarray, source: np.ndarray, n: int) -> None:
    for i in range(n):
        target[i] = source[i]


@kernel
def deepest_stack(symbols: np.ndarray, offsets: np.ndarray, arities: np.ndarray) -> int:
    deepest = 1
    for program in range(len(offsets) - 1):
        top = 0
        for node in range(offsets[program + 1] - 1, offsets[program] - 1, -1):
            top += 1 - arities[symbols[node]]
            if top < 1:
                raise ValueError("a program has a function with too few arguments")
            deepest = max(deepest, top)
        if top > 1:
            raise ValueError("a program has nodes left over after its last argument")
    return deepest


@kernel
def aligned_rows(count: int, width: int) -> np.ndarray:
    """Scratch rows that start on a cache line, as wide vector instructions prefer."""
    memory = np.empty(count * width + 8)
    skip = -np.int64(memory.ctypes.data) % 64 // 8
    return memory[skip : skip + count * width].reshape((count, width))


@inline
def compute(operation: int, rows: np.ndarray, result: int, stack: np.ndarray, top: int, arity: int) -> None:
    """Fill the row `result` with a function of the rows `stack[top : top + arity]`, last argument first."""
    out, first = np.uint32(result), np.uint32(stack[top + arity - 1])
    last = np.uint32(stack[top])
    if operation >= NEG:
        top, arity = top + arity // 2, 2  # one step, whose second argument is the middle one
    for argument in range(top + arity - 2, top - 1, -1):
        _apply(operation, rows, out, first, np.uint32(stack[argument]), last)
        first = out


@inline
def _apply(
    operation: int, rows: np.ndarray, out: np.uint32, a: np.uint32, b: np.uint32, c: np.uint32
) -> None:
    n = rows.shape[1]
    if operation == ADD:
        for i in range(n):
            rows[out, i] = rows[a, i] + rows[b, i]
    elif operation == SUB:
        for i in range(n):
            rows[out, i] = rows[a, i] - rows[b, i]
    elif operation == MUL:
        for i in range(n):
            rows[out, i] = rows[a, i] * rows[b, i]
    elif operation == DIV:
        for i in range(n):
            quotient = rows[a, i] / rows[b, i]
            rows[out, i] = quotient if rows[b, i] != 0 else 1.0
    elif operation == IF:
        for i in range(n):
            rows[out, i] = rows[b, i] if rows[a, i] > 0 else rows[c, i]
    elif operation in (MIN, MAX):
        for i in range(n):
            rows[out, i] = (
                np.minimum(rows[a, i], rows[b, i]) if operation == MIN else np.maximum(rows[a, i], rows[b, i])
            )
    elif operation in (AND, NAND):
        for i in range(n):
            rows[out, i] = ((rows[a, i] > 0) & (rows[b, i] > 0)) ^ (operation == NAND)
    elif operation in (OR, NOR, NOT):  # a function of one argument has it as b too
        for i in range(n):
            rows[out, i] = ((rows[a, i] > 0) | (rows[b, i] > 0)) ^ (operation != OR)
    elif operation == XOR:
        for i in range(n):
            rows[out, i] = (rows[a, i] > 0) ^ (rows[b, i] > 0)
    elif operation == NEG:
        for i in range(n):
            rows[out, i] = -rows[a, i]
    elif operation == SQRT:
        for i in range(n):
            rows[out, i] = np.sqrt(abs(rows[a, i]))
    elif operation == LESS:
        for i in range(n):
            rows[out, i] = rows[a, i] < rows[b, i]
    elif operation == POR:
        for i in range(n):
            rows[out, i] = rows[a, i] + rows[b, i] - rows[a, i] * rows[b, i]
    elif operation == PNOT:
        for i in range(n):
            rows[out, i] = 1 - rows[a, i]
    elif operation == LOG:
        protected_log(rows[out], rows[a], n)
    elif operation == EXP:
        exponential(rows[out], rows[a], n, 1.0)
    elif operation in (SIN, COS):
        sine(rows[out], rows[a], n, int(operation == COS))
    elif operation == SQUARE:
        for i in range(n):
            rows[out, i] = rows[a, i] * rows[a, i]
    else:
        _apply_rare(operation, rows[out], rows[a], rows[b], n)


@kernel
def _apply_rare(operation: int, out: np.ndarray, a: np.ndarray, b: np.ndarray, n: int) -> None:
    """Compiled once, where `_apply` is compiled into each of its callers."""
    if operation == POW:
        for i in range(n):
            out[i] = abs(a[i]) ** b[i]
    elif operation == AQ:
        for i in range(n):
            out[i] = a[i] / np.sqrt(1 + b[i] * b[i])
    elif operation == CUBE:
        for i in range(n):
            out[i] = a[i] * a[i] * a[i]
    elif operation == INV:
        for i in range(n):
            quotient = 1 / a[i]
            out[i] = quotient if a[i] != 0 else 1.0
    elif operation == ABS:
        for i in range(n):
            out[i] = abs(a[i])
    elif operation == NEGEXP:
        exponential(out, a, n, -1.0)
    elif operation == TAN:
        tangent(out, a, n)
    else:
        hyperbolic_tangent(out, a, n)
