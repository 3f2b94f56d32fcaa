"""Folds as one table, with a row for each node."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evolve.prior.conditional import FACTS, HEADROOM, UNUSED
from evolve.prior.model import MOST_UNUSED, TIGHT_HEIGHT
from evolve.prior.roles import is_variable
from evolve.programs.context import contexts
from evolve.programs.index import NONE
from evolve.programs.language import Symbol
from evolve.programs.population import Population
from evolve.programs.relatives import DEPTH, NODE_RELATIVES


class Fold(NamedTuple):
    """Good programs of one run or problem, which cross-validation holds out together. They weigh as one."""

    programs: Population
    max_height: int | None = None  # their problem's own limit

    @property
    def variables(self) -> list[str]:
        return [symbol.name for symbol in self.programs.language.symbols if is_variable(symbol)]


class NodeTable(NamedTuple):
    """The nodes of all the folds, with their contexts. A program's come level by level, as they are drawn."""

    alphabet: tuple[Symbol, ...]  # of all the folds' languages
    symbols: np.ndarray  # as indices into the alphabet
    facts: np.ndarray  # with the columns of FACTS
    is_new: np.ndarray  # the first copy of a variable in its program
    programs: np.ndarray
    folds: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, folds: Sequence[Fold]) -> "NodeTable":
        alphabet = dict.fromkeys(symbol for fold in folds for symbol in fold.programs.language.symbols)
        codes = {symbol: code for code, symbol in enumerate(alphabet)}
        columns, n_programs = [], 0
        for index, fold in enumerate(folds):
            symbols, facts, is_new, programs = _in_drawing_order(fold)
            recoded = np.array([*(codes[symbol] for symbol in fold.programs.language.symbols), NONE])
            facts[:, : len(NODE_RELATIVES)] = recoded[facts[:, : len(NODE_RELATIVES)]]
            same = np.full(len(symbols), index), np.full(len(symbols), 1 / len(fold.programs))
            columns.append((recoded[symbols], facts, is_new, n_programs + programs, *same))
            n_programs += len(fold.programs)
        return cls(tuple(alphabet), *map(np.concatenate, zip(*columns, strict=True)))

    def recoded(self, codes: np.ndarray) -> np.ndarray:
        """The facts, with each relative's symbol replaced by its code."""
        facts = self.facts.copy()
        facts[:, : len(NODE_RELATIVES)] = np.append(codes, NONE)[facts[:, : len(NODE_RELATIVES)]]
        return facts


def _in_drawing_order(fold: Fold) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    population, language = fold.programs, fold.programs.language
    facts = np.full((len(population.symbols), len(FACTS)), NONE, np.int64)
    facts[:, :UNUSED] = contexts(population)
    if fold.max_height is not None and fold.max_height <= TIGHT_HEIGHT:
        facts[:, HEADROOM] = np.maximum(fold.max_height - facts[:, DEPTH], 0)
    programs = np.repeat(np.arange(len(population)), population.sizes)
    order = np.lexsort((facts[:, DEPTH], programs))
    symbols, facts = population.symbols[order].astype(np.int64), facts[order]

    def earlier(values: np.ndarray) -> np.ndarray:
        """The sum over the nodes of the same program that are drawn before each."""
        sums = np.cumsum(values) - values
        return sums - sums[population.offsets[programs]]

    is_new = np.zeros(len(symbols), bool)
    is_new[np.unique(programs * len(language) + symbols, return_index=True)[1]] = True
    is_new &= np.array([is_variable(symbol) for symbol in language.symbols])[symbols]
    waiting = earlier(language.arities[symbols] - 1)
    facts[:, UNUSED] = np.clip(len(fold.variables) - earlier(is_new) - waiting, 0, MOST_UNUSED)
    return symbols, facts, is_new, programs
