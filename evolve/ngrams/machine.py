"""A register machine for any language, and the tree that a list of its instructions computes."""

import numpy as np

from evolve.kernel import kernel
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population

N_CONSTANTS = 8  # the values of an ephemeral constant that a run can use
SWAP = -1  # in place of a symbol


class RegisterMachine:
    """Runs linear programs. An instruction stores a symbol's value in a register, or swaps one with the first.

    A function takes its arguments from the first registers. All start with the language's first terminal,
    and the result is in the first. An instruction whose tree would pass a limit does nothing.
    """

    def __init__(self, language: Language, registers: int, limits: Limits, rng: np.random.Generator) -> None:
        self.language = language
        self.registers = registers
        self.limits = limits
        operations = [(symbol, 0.0) for symbol in range(len(language)) if symbol != language.constant]
        if language.constant >= 0:
            operations += [
                (language.constant, value) for value in rng.uniform(*language.constant_range, N_CONSTANTS)
            ]
        stores = [(*operation, register) for operation in operations for register in range(registers)]
        swaps = [(SWAP, 0.0, register) for register in range(1, registers)]
        # Each of these is indexed by instruction.
        self.symbols, self.values, self.destinations = map(np.array, zip(*stores, *swaps, strict=True))
        self._start = int(np.flatnonzero(language.arities[self.symbols[: len(stores)]] == 0)[0])

    def __len__(self) -> int:
        return len(self.symbols)

    def initial_chances(self) -> np.ndarray:
        """Uniform, except that functions get at least half: among many terminals no tree would grow."""
        is_function = (self.symbols != SWAP) & (self.language.arities[self.symbols] > 0)
        share = max(is_function.mean(), 0.5)
        return np.where(is_function, share / is_function.sum(), (1 - share) / (~is_function).sum())

    def run(self, listings: np.ndarray, lengths: np.ndarray) -> Population:
        """The tree of each listing: a row of instructions, of which the first `lengths[row]` count."""
        instructions, sizes = _run(
            listings,
            lengths,
            symbols=self.symbols,
            destinations=self.destinations,
            arities=self.language.arities,
            start=self._start,
            n_registers=self.registers,
            max_height=self.limits.height,
            max_size=self.limits.size,
        )
        return Population.of(self.language, self.symbols[instructions], sizes, self.values[instructions])

    def assemble(self, program: Population) -> list[int] | None:
        """Instructions for one program, with the nearest constants.

        There are none if a function has two arguments that are functions, since each needs the registers.
        """
        stack: list[list[int]] = []  # the listings of finished subtrees, which store in the first register
        for symbol, value in zip(program.symbols[::-1], program.constants[::-1], strict=True):
            arguments = [stack.pop() for _ in range(self.language.arities[symbol])]
            if sum(len(argument) > 1 for argument in arguments) > 1:
                return None
            listing = []
            for slot, (*steps, last) in sorted(enumerate(arguments), key=lambda item: -len(item[1])):
                listing += [*steps, last + slot]  # the next instructions store in the next registers
            distances = np.where(self.symbols == symbol, np.abs(self.values - value), np.inf)
            stack.append([*listing, int(distances.argmin())])
        return stack[0]


@kernel
def _run(
    listings: np.ndarray,
    lengths: np.ndarray,
    symbols: np.ndarray,
    destinations: np.ndarray,
    arities: np.ndarray,
    start: int,
    n_registers: int,
    max_height: int,
    max_size: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The instruction behind each node, in prefix order, and the trees' sizes.

    A register holds the number of the step that made its value. The last row is the value at the start.
    """
    n_steps = listings.shape[1]
    sizes, heights = np.ones(n_steps + 1, np.int64), np.zeros(n_steps + 1, np.int64)
    arguments, registers = np.empty((n_steps, n_registers), np.int64), np.empty(n_registers, np.int64)
    nodes, pending = np.empty(len(lengths) * max_size, np.int32), np.empty(max_size, np.int64)
    tree_sizes, end = np.empty(len(lengths), np.int64), 0
    for program in range(len(lengths)):
        registers[:] = n_steps
        for step in range(lengths[program]):
            symbol, destination = symbols[listings[program, step]], destinations[listings[program, step]]
            if symbol == SWAP:
                registers[0], registers[destination] = registers[destination], registers[0]
                continue
            sizes[step], heights[step] = 1, 0
            for slot in range(arities[symbol]):
                argument = arguments[step, slot] = registers[slot]
                sizes[step] += sizes[argument]
                heights[step] = max(heights[step], heights[argument] + 1)
            if sizes[step] <= max_size and heights[step] <= max_height:
                registers[destination] = step
        tree_sizes[program] = sizes[registers[0]]
        pending[0], top = registers[0], 1
        while top:
            top -= 1
            step = pending[top]
            instruction = nodes[end] = start if step == n_steps else listings[program, step]
            end += 1
            for slot in range(arities[symbols[instruction]] - 1, -1, -1):
                pending[top] = arguments[step, slot]
                top += 1
    return nodes[:end], tree_sizes
