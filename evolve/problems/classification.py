"""Rows to be put in classes, by one number that a program gives for each."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from evolve.errors import InputError
from evolve.problems.numeric import Cases, Numeric, Sample, share_wrong
from evolve.problems.probe import Loss
from evolve.programs.language import Language

FOLDS = 3


class CrossValidated(Numeric):
    """A classification problem, whose error is the share of rows put in the wrong class. Run r holds out fold r % 3.

    The three folds are stratified, and the same whatever the seed. An input is NaN where it is blank.
    """

    evaluations = 280_000
    functions: Mapping[str, int]  # unless others are given

    def __init__(
        self,
        name: str,
        inputs: Mapping[str, ArrayLike],
        labels: ArrayLike,
        functions: Mapping[str, int] | None = None,
        fold: int = 0,
    ) -> None:
        self.inputs, self.labels, self.functions = inputs, labels, dict(functions or self.functions)
        self.classes = np.unique(labels)
        loss = self._loss(name)
        self.train, self.test = fold_of(name, inputs, labels, fold)
        super().__init__(name, Language.of(self.functions, inputs, (-1.0, 1.0)), self.train, self.test, loss)

    @property
    def has_classes(self) -> bool:
        return True

    def in_language(self, language: Language) -> Self:
        other = super().in_language(language)
        arities = {name: arity for name, arity in language.symbols if arity}
        other.functions = {**arities, **language.definitions}  # type: ignore[dict-item]
        return other

    def for_run(self, run: int, rng: np.random.Generator) -> Self:
        return type(self)(self.name, self.inputs, self.labels, self.functions, run % FOLDS)

    def _loss(self, name: str) -> Loss:
        return share_unequal


class Classification(CrossValidated):
    """Two classes (Looks 2005, section 4.3). A positive output means the class that sorts last."""

    functions = MappingProxyType({"+": 2, "-": 2, "*": 2, "%": 2, "<": 2, "por": 2, "pnot": 1})

    def _loss(self, name: str) -> Loss:
        if len(self.classes) != 2:
            raise InputError(f"the target of {name} must have two classes, but it has {len(self.classes):,}")
        return share_wrong


class Multiclass(CrossValidated):
    """Three or more classes. A row gets the one whose training rows have the mean output nearest to its own.

    So the classes need no order, and the program no particular scale.
    """

    functions = MappingProxyType({"+": 2, "-": 2, "*": 2, "%": 2, "<": 2})
    is_fitted = True

    def _fitted(self, trained: np.ndarray, outputs: np.ndarray, sample: Sample) -> np.ndarray:
        """Indices into `classes`, and NaN where a program fails."""
        nearest, least = np.full(outputs.shape, np.nan), np.full(outputs.shape, np.inf)
        for index in range(len(self.classes)):
            centres = trained[:, self.training.targets == index].mean(axis=1, keepdims=True)
            distances = np.abs(outputs - centres)
            nearest[distances < least] = index
            least = np.minimum(least, distances)
        return np.where(np.isfinite(least), nearest, np.nan)

    def probe(self, rng: np.random.Generator, cases: int) -> None:
        """None: a probe predicts errors from distances to targets, and a class has no fixed output."""


def share_unequal(classes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(classes).any(axis=1), np.inf, np.mean(classes != targets, axis=1))


def fold_of(name: str, inputs: Mapping[str, ArrayLike], labels: ArrayLike, fold: int) -> tuple[Cases, Cases]:
    """Training and test cases with one stratified fold held out. The targets number the sorted classes."""
    classes, targets, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if counts.min() < FOLDS:
        rare = classes[counts.argmin()]
        raise InputError(
            f"{FOLDS} folds need {FOLDS} rows of each class; {name} has {counts.min()} of {rare}"
        )
    dealt = np.lexsort((np.random.default_rng(0).random(len(targets)), targets))
    return split(inputs, targets, dealt.argsort() % FOLDS == fold)


def filler(column: np.ndarray) -> float:
    """What stands in for a column's blanks: the median of its other values, or 0 if it has none."""
    known = column[~np.isnan(column)]
    return float(np.median(known)) if len(known) else 0.0


def split(inputs: Mapping[str, ArrayLike], targets: ArrayLike, held_out: np.ndarray) -> tuple[Cases, Cases]:
    """Training and test cases. Blanks are filled from the column's training rows."""
    filled = {}
    for name, values in inputs.items():
        column = np.asarray(values, np.float64)
        if column.shape != held_out.shape:
            raise InputError(f"the input {name!r} has {column.size:,} values for {held_out.size:,} targets")
        filled[name] = np.where(np.isnan(column), filler(column[~held_out]), column)

    def cases(rows: np.ndarray) -> Cases:
        return {name: column[rows] for name, column in filled.items()}, np.asarray(targets)[rows]

    return cases(~held_out), cases(held_out)
