"""The quarter of a table that `fit` holds out, and formulas' errors on it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from evolve import Formula
from evolve.problems.classification import split
from evolve.programs.definitions import Definition
from popstat.estimators.model import Model, predicted
from popstat.estimators.outliers import outliers
from popstat.estimators.scikit import errors
from popstat.sources.codings import BLANK, Coding
from popstat.sources.problems import CodedTable


class HeldOut:
    """No row escapes an error by getting no prediction: it counts as a wrong class, or as if given the mean."""

    def __init__(self, data: CodedTable, seed: int) -> None:
        self.classify = data.targets.dtype.kind != "f"
        is_held_out = _every_fourth(data.targets, self.classify, seed)
        (train, _), (test, _) = split(data.inputs, data.targets, is_held_out)
        self._is_held_out, self._places = is_held_out, data.table.cells.index.rename(data.table.unit)
        self.known, self.unknown = data.targets[~is_held_out], data.targets[is_held_out]
        self.codings = {column: _as_trained(data, column, ~is_held_out) for column in data.codings}
        rows = data.table.without(~is_held_out)
        is_new = {column: coding.read(rows, column)[1] for column, coding in self.codings.items()}
        self.training_inputs = pd.DataFrame(train)
        self.inputs = {name: np.where(is_new[data.origins[name][0]], np.nan, test[name]) for name in test}

    def __len__(self) -> int:
        return len(self.unknown)

    def values(self, formula: Formula, definitions: Mapping[str, Definition]) -> np.ndarray:
        return formula.values(self.inputs, len(self), definitions)

    def error(self, values: np.ndarray, sought: str | None = None) -> float:
        """Of one formula's values, which are the log-odds of the class `sought` if there is one."""
        if self.classify:
            return float(np.mean(np.isnan(values) | ((values > 0) != (self.unknown == sought))))
        filled = np.where(np.isnan(values), self.known.mean(), values)
        return float(errors(filled[None], self.unknown, classify=False)[0])

    def model_error(self, model: Model) -> tuple[float, int]:
        """With the number of rows that get no prediction."""
        outputs = np.array([self.values(formula, model.definitions) for formula in model.formulas])
        found = predicted(outputs, model.classes)
        error = float(np.mean(found != self.unknown)) if self.classify else self.error(found)
        return error, int(pd.isna(found).sum())

    def outliers(self, model: Model, in_training: np.ndarray) -> pd.DataFrame:
        """The rows `in_training` that the fit left out, and the held-out rows that lie as far from the formula."""
        formula, held_out = model.formulas[0], self._is_held_out
        targets, predictions = np.empty((2, len(held_out)))
        targets[held_out], targets[~held_out] = self.unknown, self.known
        predictions[held_out] = self.values(formula, model.definitions)
        training = {name: column.to_numpy() for name, column in self.training_inputs.items()}
        predictions[~held_out] = formula.values(training, len(self.known), model.definitions)
        is_outlier = outliers(targets, predictions)
        is_outlier[~held_out] = in_training
        table = pd.DataFrame(
            {"target": targets, "prediction": predictions, "held_out": held_out}, self._places
        )
        farthest_first = np.argsort(-abs(targets - predictions))
        return table.iloc[farthest_first[is_outlier[farthest_first]]]

    @property
    def baseline(self) -> float:
        """The error of the training rows' mean, or of their commonest class."""
        if self.classify:
            return float(np.mean(pd.Series(self.known).mode()[0] != self.unknown))
        return self.error(np.full(len(self), self.known.mean()))


def _every_fourth(targets: np.ndarray, classify: bool, seed: int) -> np.ndarray:
    """Every fourth row of a shuffle, in which each class's rows stand together."""
    draws = np.random.default_rng(seed).random(len(targets))
    order = np.lexsort((draws, targets)) if classify else draws.argsort()
    return order.argsort() % 4 == 3


def _as_trained(data: CodedTable, column: str, is_training: np.ndarray) -> Coding:
    """The column's coding without the categories that only held-out rows have, of which nothing is learned."""
    coding = data.codings[column]
    if not coding.categories:
        return coding
    marks = coding.read(data.table.without(~is_training), column)[0]
    marks[BLANK] = ~np.any(list(marks.values()), axis=0)
    return replace(coding, categories=tuple(name for name in coding.categories if marks[name].any()))
