"""Removing dead code: the parts of a program that its error does not need."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, compress
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evolve.programs.index import NONE, TreeIndex
from evolve.programs.population import Population
from evolve.programs.splicing import Splices, spliced
from evolve.programs.syntax import NUMBER
from evolve.programs.typechecking import is_well_typed

REACH = 3  # levels by which a subtree may be lifted in one cut
ROUNDING = 1e-9  # errors that differ by this share are the same
MOST_NUMBERS = 3  # of the language's, tried in place of a subtree
MOST_PAIRED_NODES = 40  # larger programs have too many pairs of leaves to try


class _Cut(NamedTuple):
    """The nodes start:stop give way to first:last: nodes of the program, or numbers listed after them."""

    start: int
    stop: int
    first: int = 0
    last: int = 0


_Edit = Sequence[_Cut]  # which do not overlap


def pruned(
    programs: Population,
    errors: Callable[[Population], ArrayLike],
    allowed: ArrayLike | None = None,
    budget: float = inf,
) -> Population:
    """The programs made as small as they can be, by cuts that do not raise their errors.

    A cut puts one of a subtree's own subtrees in its place, or a number of the language. Two cuts that
    each drop the same leaf are also tried together, since `x * y / y` needs both. Cuts that would
    break the language's types are not tried.

    Args:
        programs: The programs, with their errors. Failed ones are left as they are.
        errors: Gives the errors of candidates, as `Problem.errors` does. Count its programs to charge them.
        allowed: The highest error to accept, for all programs or for each. By default, a program's own.
        budget: The most candidates to evaluate for each program.

    Returns:
        The programs in the same order, with their new errors.
    """
    limits = np.broadcast_to(programs.errors if allowed is None else allowed, len(programs))
    results = [programs.take(slice(0))]
    for index, limit in enumerate(limits):
        steps = pruning(programs.take([index]), limit, budget)
        try:
            candidates = next(steps)
            while True:
                candidates = steps.send(np.asarray(errors(candidates), np.float64))
        except StopIteration as finished:
            results.append(finished.value[0])
    return Population.join(results)


def pruning(
    program: Population, allowed: float, budget: float = inf
) -> Generator[Population, np.ndarray, tuple[Population, int]]:
    """`pruned` for one program, turned inside out so that a sampler can ask for the candidates.

    It yields candidates, is sent their errors, and returns the program and how many it has asked for.
    """
    asked = 0
    limit = allowed + ROUNDING * abs(allowed)
    while np.isfinite(program.errors[0]) and program.sizes[0] > 1:
        index = TreeIndex(program)
        for edits in _single_cuts(index), _paired_cuts(index):
            harmless, smallest, spent = yield from _tried(program, list(edits), limit, budget - asked)
            asked += spent
            if harmless:
                _, smaller, spent = yield from _tried(program, _together(harmless), limit, budget - asked)
                asked += spent
                program = smaller if smaller.sizes[0] < smallest.sizes[0] else smallest
                break
        if program.sizes[0] == len(index):
            break
    return program, asked


def _tried(
    program: Population, edits: list[_Edit], limit: float, budget: float
) -> Generator[Population, np.ndarray, tuple[list[_Edit], Population, int]]:
    """The harmless edits, by the size that they leave; the smallest program; and how many were evaluated."""
    edits = sorted(edits, key=_growth)[: int(min(budget, len(edits)))]
    candidates = _edited(program, edits)
    keeps_types = is_well_typed(candidates)
    edits, candidates = list(compress(edits, keeps_types)), candidates.take(keeps_types)
    if not edits:
        return [], program, 0
    errors = yield candidates
    passed = np.flatnonzero(errors <= limit)
    passed = passed[np.lexsort((errors[passed], candidates.sizes[passed]))]
    smallest = candidates.scored(errors).take(passed[:1]) if len(passed) else program
    return [edits[index] for index in passed], smallest, len(edits)


def _growth(edit: _Edit) -> int:
    return sum((cut.last - cut.first) - (cut.stop - cut.start) for cut in edit)


def _edited(program: Population, edits: list[_Edit]) -> Population:
    rows = np.reshape([(child, *cut) for child, edit in enumerate(edits) for cut in edit], (-1, 5))
    numbers = _numbers(program)
    symbols, constants = np.append(program.symbols, numbers), np.append(program.constants, 0 * numbers)
    children = spliced(program, np.zeros(len(edits), int), Splices(*rows.T), symbols, constants)
    return replace(children, parents=None)  # a sampler that asks for them has another generation before


def _single_cuts(index: TreeIndex) -> Iterator[_Edit]:
    parents, ends = index.parent.tolist(), index.end.tolist()
    numbers = range(len(index), len(index) + len(_numbers(index.programs)))
    for node, end in enumerate(ends):
        ancestor = parents[node]
        for _ in range(REACH):
            if ancestor != NONE:
                yield [_Cut(ancestor, ends[ancestor], node, end)]
                ancestor = parents[ancestor]
        if end > node + 1:
            yield from ([_Cut(node, end, number, number + 1)] for number in numbers)


def _paired_cuts(index: TreeIndex) -> Iterator[_Edit]:
    """Drop two equal leaves, each with its parent of two arguments."""
    parents, symbols = index.parent, index.programs.symbols
    leaves = np.flatnonzero((index.arity == 0) & (index.arity[parents] == 2)).tolist()
    for one, other in combinations(leaves if len(index) <= MOST_PAIRED_NODES else [], 2):
        if symbols[one] == symbols[other] and parents[one] != parents[other]:
            yield [_Cut(node, node + 1) for node in (one, other, parents[one], parents[other])]


def _together(harmless: list[_Edit]) -> list[_Edit]:
    """Ever more of the edits at once, leaving out those that overlap an earlier one."""
    joined: list[_Edit] = [harmless[0]]
    for edit in harmless[1:]:
        if all(new.stop <= old.start or old.stop <= new.start for new in edit for old in joined[-1]):
            joined.append([*joined[-1], *edit])
    return joined[1:]


def _numbers(program: Population) -> np.ndarray:
    spelt = [not arity and bool(NUMBER.fullmatch(name)) for name, arity in program.language.symbols]
    return np.flatnonzero(spelt)[:MOST_NUMBERS]
