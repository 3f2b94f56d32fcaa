"""What every reader of programs gives, and the steps that they share."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pandas as pd

from evolve import InputError, Language, Population, Symbol, parse
from evolve.programs.index import TreeIndex
from evolve.programs.parsing import ParseError

TREES = "<trees>"  # the root that makes one program of an individual's several trees


class Direction(Enum):
    """What is known about whether more fitness is better."""

    SETTLED = auto()
    USUALLY_LESS = auto()  # one of ECJ's several objectives
    USUALLY_MORE = auto()  # a score
    UNKNOWN = auto()


class Listing(NamedTuple):
    """One file's programs, with each one's run and generation if the file states them."""

    programs: Population
    generations: np.ndarray | None = None
    runs: np.ndarray | None = None
    direction: Direction = Direction.SETTLED
    parents: pd.DataFrame | None = None  # as `logged_parents` gives them

    def scored(
        self, fitness: np.ndarray, maximized: bool | None, otherwise: Direction = Direction.UNKNOWN
    ) -> "Listing":
        """Until the direction is settled, the errors are the fitness as it stands."""
        direction = otherwise if maximized is None else Direction.SETTLED
        return self._replace(
            programs=with_fitness(self.programs, fitness, bool(maximized)), direction=direction
        )


def parse_lines(
    name: str, texts: Sequence[str], lines: Sequence[object], unit: str = "line", lisp: bool = False
) -> Population:
    """Like `parse`, but a refusal names the file and the line."""
    try:
        return parse(texts, lisp=lisp)
    except ParseError as error:
        raise InputError(f"{name}, {unit} {lines[error.program]}: {error.cause}") from None


def ranked(fitness: np.ndarray, maximize: bool | np.ndarray) -> np.ndarray:
    """Fitness as an error. Among programs that have one, those that have none rank last."""
    errors = np.where(maximize, 0 - fitness, fitness)
    return errors if np.isnan(errors).all() else np.where(np.isfinite(errors), errors, np.inf)


def with_fitness(programs: Population, fitness: np.ndarray, maximize: bool) -> Population:
    return replace(programs, errors=ranked(fitness, maximize), maximized=maximize)


def grafted(trees: Population, counts: np.ndarray) -> Population:
    """One program for each individual, where `counts` says how many of the trees in turn are its own."""
    if (counts == 1).all():
        return trees
    arities, kinds = np.unique(counts, return_inverse=True)
    language = Language((*trees.language.symbols, *(Symbol(TREES, arity) for arity in arities.tolist())))
    starts = trees.offsets[np.append(0, counts.cumsum())]
    symbols = np.insert(trees.symbols, starts[:-1], len(trees.language) + kinds)
    return Population.of(language, symbols, np.diff(starts) + 1, np.insert(trees.constants, starts[:-1], 0))


def tree_counts(programs: Population) -> list[int]:
    """The numbers of trees that some individual has, in order."""
    codes = np.unique(programs.symbols[programs.offsets[:-1][programs.sizes > 0]])
    roots = [programs.language.symbols[code] for code in codes]
    return sorted({root.arity if root.name == TREES else 1 for root in roots})


def one_tree(programs: Population, tree: int) -> Population:
    """Each individual's tree of that number."""
    counts = tree_counts(programs)
    if tree >= counts[0]:
        raise InputError(f"there is no tree {tree}: an individual has {counts[0]}, numbered from 0")
    if counts == [1]:
        return programs
    index = TreeIndex(programs)
    depths = index.depth
    branch = np.maximum.accumulate(np.where(depths <= 1, np.arange(len(depths)), 0))  # its latest top node
    kept = (depths > 0) & (index.slot[branch] == tree)
    sizes = np.add.reduceat(kept, programs.offsets[:-1], dtype=np.int64)
    offsets = np.append(0, sizes.cumsum())
    return replace(
        programs, symbols=programs.symbols[kept], offsets=offsets, constants=programs.constants[kept]
    )
