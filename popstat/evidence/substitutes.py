"""Which symbols may take each other's place in an experiment."""

import numpy as np
import pandas as pd

from evolve import Language
from evolve.programs.index import NONE


class Substitutes:
    """The signatures of a language, sorted into kinds whose members can replace each other.

    A symbol that has several signatures, as one that two trees' sets share does, has other substitutes under
    each. `read_types` gives each node's. With `changes_arity`, all functions are of one kind.

    Attributes:
        symbols: For each signature, whose it is.
        kinds: A number for each signature. Those of a kind have the same arity and types.
        choices: For each signature, how many its kind has.
        can_drop: For each signature, whether its one argument can take its place.
    """

    def __init__(self, language: Language, changes_arity: bool = False) -> None:
        self.language, self.changes_arity = language, changes_arity
        self.symbols = language.type_table.symbols
        listed = [signature for _, signature in language.types.in_order(language.symbols)]
        types = pd.Series([(one.returns, one.takes) for one in listed])
        self.kinds = pd.factorize(language.arities[self.symbols] > 0 if changes_arity else types)[0]
        self.choices = np.bincount(self.kinds)[self.kinds]
        self.can_drop = np.array([one.takes == (one.returns,) for one in listed])
        ranges = {one.returns: (one.low, one.high) for one in language.ranges_by_type if language.is_typed}
        self._ranges = np.array([ranges.get(one.returns, language.constant_range) for one in listed])

    def others(self, signatures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each signature, another of its kind at random, or NONE if it is the only one."""
        by_kind = np.argsort(self.kinds, kind="stable")
        place = np.argsort(by_kind)[signatures]
        first = np.searchsorted(self.kinds[by_kind], self.kinds)[signatures]
        choices = self.choices[signatures]
        moved = (place - first + rng.integers(1, np.maximum(choices, 2))) % choices
        return np.where(choices > 1, by_kind[first + moved], NONE)

    def redrawn(self, signatures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each signature, any of its kind at random, itself included."""
        stays = rng.random(signatures.shape) * self.choices[signatures] < 1
        return np.where(stays, signatures, self.others(signatures, rng))

    def constants(self, signatures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Values for new nodes: a fresh one in its type's range for an ephemeral constant, and 0 for the rest."""
        values = rng.uniform(self._ranges[signatures, 0], self._ranges[signatures, 1])
        return np.where(
            (signatures != NONE) & (self.symbols[signatures] == self.language.constant), values, 0.0
        )
