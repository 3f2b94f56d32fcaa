"""Which symbols may take each other's place in an experiment."""

import numpy as np
import pandas as pd

from evolve import Language
from evolve.programs.index import NONE


class Substitutes:
    """The symbols of a language, sorted into kinds whose members can replace each other.

    A kind's symbols have the same arity and types. With `changes_arity`, all functions are of one kind.

    Attributes:
        kinds: A number for each symbol.
        choices: For each symbol, how many symbols its kind has.
        can_drop: For each symbol, whether its one argument can take its place.
    """

    def __init__(self, language: Language, changes_arity: bool = False) -> None:
        self.language, self.changes_arity = language, changes_arity
        signatures = language.types.of_symbols(language.symbols)
        types = [frozenset((one.returns, one.takes) for one in own) for own in signatures]
        self.kinds = pd.factorize(language.arities > 0 if changes_arity else pd.Series(types))[0]
        self.choices = np.bincount(self.kinds)[self.kinds]
        self.can_drop = np.array([all(one.takes == (one.returns,) for one in own) for own in signatures])

    def others(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each symbol, another of its kind at random, or NONE if it is the only one."""
        by_kind = np.argsort(self.kinds, kind="stable")
        place = np.argsort(by_kind)[symbols]
        first = np.searchsorted(self.kinds[by_kind], self.kinds)[symbols]
        choices = self.choices[symbols]
        moved = (place - first + rng.integers(1, np.maximum(choices, 2))) % choices
        return np.where(choices > 1, by_kind[first + moved], NONE)

    def redrawn(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each symbol, any of its kind at random, itself included."""
        stays = rng.random(symbols.shape) * self.choices[symbols] < 1
        return np.where(stays, symbols, self.others(symbols, rng))

    def constants(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Values to go beside new symbols: a fresh one for each ephemeral constant, and 0 for the rest."""
        values = rng.uniform(*self.language.constant_range, symbols.shape)
        return np.where(symbols == self.language.constant, values, 0.0)
