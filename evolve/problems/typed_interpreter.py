"""Running programs over numbers, truth values and short sequences, for the built-in typed problems.

A value is a row of floats. A number is the first of them, and so is a truth value or a character's code.
A list or a text has its length there, and then its items.

Every function gives a value for all arguments. Sums, differences and products stop at a million, either side
of zero.

- `(div a b)` is a over b, rounded down, or 0 if b is 0.
- `(at s i)` is item i, counted from 0 and wrapping round, or 0 if there are none.
- `(find s item)` is the item's first place, or the length if it is missing.
- `(take s n)` is the first n items, and `(drop s n)` is the rest. A negative n counts as 0.
- `(join s t)` keeps at most 16 items.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from evolve.kernel import inline, kernel
from evolve.programs.population import Population

LONGEST = 16  # items; joining drops any more
LARGEST = 1e6  # arithmetic stops at this size

FUNCTIONS = (
    *("+", "-", "*", "div", "<", "=", "and", "or", "not", "if", "length", "sum", "at", "find"),
    *("take", "drop", "reverse", "sort", "join"),
)
ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, EQUAL, AND, OR, NOT, IF, LENGTH, SUM, AT, FIND = range(14)
TAKE, DROP, REVERSE, SORT, JOIN = range(14, len(FUNCTIONS))  # these give sequences
EPHEMERAL = -1


def encoded(values: Iterable[Any]) -> np.ndarray:
    """A row for each number, truth value, list or text."""
    rows = []
    for value in values:
        items = list(map(ord, value)) if isinstance(value, str) else value
        row = [len(items), *items] if isinstance(items, Sequence) else [value]
        rows.append(row + [0] * (1 + LONGEST - len(row)))
    return np.array(rows, np.float64)


def distances(
    programs: Population, terminals: np.ndarray, targets: np.ndarray | None, are_sequences: bool
) -> np.ndarray:
    """[program, case]: how far each output is from its target. Between sequences, that is the edit distance.

    Args:
        programs: They must be well typed, and not empty.
        terminals: [terminal, case, ...]: the values of the language's terminals in order, bar the ephemeral constant.
        targets: A value for each case, or several sets of them end to end.
            With None, the outputs themselves are given, and a digest for a sequence.
        are_sequences: Whether the targets are.
    """
    language = programs.language
    rows = iter(range(len(terminals)))
    meanings = [
        FUNCTIONS.index(name) if arity else EPHEMERAL if code == language.constant else next(rows)
        for code, (name, arity) in enumerate(language.symbols)
    ]
    depth = 1 + programs.heights.max(initial=0) * (int(language.arities.max()) - 1)  # of the stack
    values = np.concatenate([terminals, np.zeros((2 * depth, *terminals.shape[1:]))])
    code = np.array(meanings)[programs.symbols], language.arities[programs.symbols], programs.constants
    return _distances(*code, programs.offsets, values, depth, targets, are_sequences)


@kernel
def _distances(
    meanings: np.ndarray,
    arities: np.ndarray,
    constants: np.ndarray,
    offsets: np.ndarray,
    values: np.ndarray,
    depth: int,
    targets: np.ndarray | None,
    are_sequences: bool,
) -> np.ndarray:
    """Each place of the stack has two rows at the end of `values`, so that a result overwrites no argument."""
    found = np.empty((len(offsets) - 1, values.shape[1] if targets is None else len(targets)))
    stack, costs = np.zeros(depth, np.int64), np.empty(LONGEST + 1, np.int64)
    for program in range(len(found)):
        top = 0
        for node in range(offsets[program + 1] - 1, offsets[program] - 1, -1):
            meaning, arity = meanings[node], arities[node]
            top -= arity
            row = len(values) - 2 * (top + 1)
            row += stack[top] == row
            if arity:
                last = top + arity - 1  # where the first argument is
                first, second, third = stack[last], stack[max(last - 1, top)], stack[top]
                _apply(meaning, values[first], values[second], values[third], values[row])
            elif meaning == EPHEMERAL:
                values[row, :, 0] = constants[node]
            else:
                row = meaning
            stack[top] = row
            top += 1
        outputs = values[stack[0]]
        for first_column in range(0, found.shape[1], len(outputs)):
            for case in range(len(outputs)):
                column = first_column + case
                if targets is None:
                    found[program, column] = _digest(outputs[case]) if are_sequences else outputs[case, 0]
                elif are_sequences:
                    found[program, column] = _edit_distance(outputs[case], targets[column], costs)
                else:
                    found[program, column] = abs(outputs[case, 0] - targets[column, 0])
    return found


@inline
def _apply(function: int, first: np.ndarray, second: np.ndarray, third: np.ndarray, out: np.ndarray) -> None:
    for case in range(len(out)):
        if function < LENGTH:
            out[case, 0] = _of_numbers(function, first[case, 0], second[case, 0], third[case, 0])
        elif function < TAKE:
            out[case, 0] = _of_sequence(function, first[case], second[case, 0])
        else:
            out[case, 0] = _new_sequence(function, first[case], second[case], out[case])


@inline
def _of_numbers(function: int, a: float, b: float, c: float) -> float:
    if function <= MULTIPLY:
        result = a + b if function == ADD else a - b if function == SUBTRACT else a * b
        return min(max(result, -LARGEST), LARGEST)
    if function == DIVIDE:
        return np.floor(a / b) if b else 0.0
    if function == LESS:
        return a < b
    if function == EQUAL:
        return a == b
    if function == AND:
        return min(a, b)
    if function == OR:
        return max(a, b)
    if function == NOT:
        return 1 - a
    return b if a else c


@inline
def _of_sequence(function: int, sequence: np.ndarray, number: float) -> float:
    length = int(sequence[0])
    if function == LENGTH or not length:
        return length
    if function == AT:
        return sequence[1 + int(number) % length]
    total = 0.0
    for index in range(length):
        if function == FIND and sequence[1 + index] == number:
            return index
        total += sequence[1 + index]
    return total if function == SUM else length


@inline
def _new_sequence(function: int, sequence: np.ndarray, other: np.ndarray, out: np.ndarray) -> int:
    """Write the items, and return how many they are."""
    length = int(sequence[0])
    cut = int(min(max(other[0], 0), length))
    start, stop = cut if function == DROP else 0, cut if function == TAKE else length
    count = stop - start
    for index in range(count):
        item, place = sequence[length - index if function == REVERSE else 1 + start + index], 1 + index
        while function == SORT and place > 1 and out[place - 1] > item:
            out[place] = out[place - 1]
            place -= 1
        out[place] = item
    added = min(int(other[0]), LONGEST - count) if function == JOIN else 0
    for index in range(added):
        out[1 + count + index] = other[1 + index]
    return count + added


@inline
def _digest(sequence: np.ndarray) -> float:
    """One number for a sequence's length and items, which is seldom that of another sequence or of a number."""
    total = np.pi
    for index in range(1 + int(sequence[0])):
        total += sequence[index] * np.sin(1.0 + index)
    return total


@inline
def _edit_distance(one: np.ndarray, other: np.ndarray, costs: np.ndarray) -> int:
    """Levenshtein's, keeping one row of its table in `costs`."""
    width = int(other[0])
    for column in range(width + 1):
        costs[column] = column
    for row in range(1, int(one[0]) + 1):
        diagonal, costs[0] = costs[0], row
        for column in range(1, width + 1):
            replacing = diagonal + (one[row] != other[column])
            diagonal = costs[column]
            costs[column] = min(replacing, diagonal + 1, costs[column - 1] + 1)
    return costs[width]
