"""Text to programs. The text is never evaluated."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress, pairwise

import numpy as np

from evolve.errors import InputError
from evolve.programs.language import CONSTANT, MAX_SYMBOLS, Language, Symbol
from evolve.programs.literals import restored, set_aside
from evolve.programs.population import Population
from evolve.programs.syntax import ARITY, END, FAULTS, MAX_PROGRAM_BYTES, NUMBER, START, scan

MAX_HEIGHT = 10_000
MAX_ARITY = 10_000

# Lisp opens with an operator, or with a name that no operator follows.
_LISP = re.compile(r"\s*\(\s*(?:[+*/%^<>=&|]+[\s(]|[^\s(),]++\s++(?![-+*/%^<>=!&|]+[\s(]|\)))")
_WORD = re.compile(r"(?!.*\w[+*^]+\w)\s*+(?:[^\s(),]++|\([^\s(),]++\))\s*")
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u00a0": " ", "\ufeff": " "})
_BATCH = 1 << 18  # bytes at a time, so that the work stays in the processor's cache


class ParseError(InputError):
    """A text that is not a program. `program` is its index, so that a reader can name its line."""

    def __init__(self, program: int, cause: str) -> None:
        super().__init__(f"program {program + 1}: {cause}")
        self.program, self.cause = program, cause

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return ParseError, (self.program, self.cause)


def parse(texts: Iterable[str], language: Language | None = None, *, lisp: bool = False) -> Population:
    """Read programs in Lisp, call or infix syntax: `(+ x (* 0.5 y))`, `add(x, mul(0.5, y))`, `x + 0.5*y`.

    Quoted text, lists, tuples and slices such as `x[:, 0]` are one terminal each, and `np.float64(0.5)` is
    its number. Among Lisp programs, a lone `turn-left` is a name.

    Args:
        texts: One text for each program.
        language: The programs' language. A number is an ephemeral constant unless it has a terminal of that
            name. By default the language is made of the symbols that occur.
        lisp: Every text is known to be Lisp, so even a number may name a function.
    """
    texts, literals = set_aside([text if text.isascii() else text.translate(_TYPOGRAPHY) for text in texts])
    is_lisp = np.ones(len(texts), bool) if lisp else _which_are_lisp(texts)
    named = set(language.symbols if language else ())
    terminals = {name for name, arity in named if not arity}
    codes: dict[tuple[str, int], int] = {}
    parts = [(np.empty(0, np.int16), np.empty(0, np.int64), np.empty(0))]
    for first, sizes, nodes, names, arities in _scanned(texts, is_lisp, literals):
        is_number = np.array([NUMBER.fullmatch(name) is not None and name not in terminals for name in names])
        is_number &= arities == 0
        symbols, values = np.empty(len(names), np.int16), np.zeros(len(names))
        if is_number.any():
            values[is_number] = list(map(float, compress(names, is_number.tolist())))
            symbols[is_number] = codes.setdefault(CONSTANT, len(codes))
        for index in np.flatnonzero(~is_number).tolist():
            node = names[index], int(arities[index])
            if node not in codes and node not in named and (cause := _objection(node, len(codes), lisp)):
                program = np.searchsorted(sizes.cumsum(), np.argmax(nodes == index), "right")
                raise ParseError(first + int(program), f"{node[0][:40]!r} {cause}")
            symbols[index] = codes.setdefault(node, len(codes))
        parts.append((symbols[nodes], sizes, values[nodes]))
    found = Language(tuple(Symbol(*node) for node in codes))
    population = Population.of(found, *map(np.concatenate, zip(*parts, strict=True)))
    if population.sizes.max(initial=0) > MAX_HEIGHT and population.heights.max() > MAX_HEIGHT:
        raise ParseError(int(population.heights.argmax()), f"it is nested past the limit of {MAX_HEIGHT:,}")
    return population.translated(language or Language(tuple(sorted(found.symbols))))


def _which_are_lisp(texts: list[str]) -> np.ndarray:
    is_lisp = np.array(list(map(_LISP.match, texts)), bool)
    if is_lisp.any():
        is_lisp[~is_lisp] = [_WORD.fullmatch(texts[k]) is not None for k in np.flatnonzero(~is_lisp).tolist()]
    return is_lisp


def _objection(symbol: tuple[str, int], known: int, numbers_are_names: bool) -> str | None:
    if known >= MAX_SYMBOLS:
        return f"is past the limit of {MAX_SYMBOLS:,} symbols"
    if symbol[1] > MAX_ARITY:
        return f"is past the limit of {MAX_ARITY:,} arguments"
    if symbol[1] and NUMBER.fullmatch(symbol[0]):
        return None if numbers_are_names else "is a number, and takes no arguments"
    if re.match(r"(Plus|Times|Power|Sin|Cos|Exp|Log|Sqrt)\[", symbol[0]):
        return "is a call as Mathematica writes it; write calls with round brackets"
    if symbol[0] in ("#NAME?", "#N/A", "#N"):  # infix reads #N/A as a division
        return "is a spreadsheet's error, not a program"
    return "is neither a number nor a name" if re.match(r"[-+]?\d*[.,]\d", symbol[0]) else None


def _scanned(
    texts: list[str], is_lisp: np.ndarray, literals: list[str]
) -> Iterator[tuple[int, np.ndarray, np.ndarray, list[str], np.ndarray]]:
    """For each batch: its first program, the sizes, and each node's index into the names and arities.

    Nothing is kept as a tuple or list for each node: those would wake the garbage collector again and again.
    """
    lengths = np.array([len(text if text.isascii() else text.encode()) + 1 for text in texts], np.int64)
    if lengths.max(initial=0) > MAX_PROGRAM_BYTES:
        raise ParseError(int(lengths.argmax()), f"it is past the limit of {MAX_PROGRAM_BYTES:,} bytes")
    offsets = np.append(0, lengths.cumsum())
    firsts = np.unique(offsets[:-1] // _BATCH, return_index=True)[1].tolist()
    for first, end in pairwise([*firsts, len(texts)]):
        data = " ".join([*texts[first:end], ""]).encode()
        starts, room = offsets[first : end + 1] - offsets[first], lengths[first:end].max()
        sizes, nodes, rows, fault = scan(np.frombuffer(data, np.uint8), starts, is_lisp[first:end], room)
        names = [
            data[a:b].decode() for a, b in zip(rows[:, START].tolist(), rows[:, END].tolist(), strict=True)
        ]
        if literals:
            names = [restored(name, literals) for name in names]
        if fault:
            raise ParseError(first + len(sizes), FAULTS[fault].format(names[0][:40]))
        yield first, sizes, nodes, names, rows[:, ARITY]
