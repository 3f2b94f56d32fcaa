"""The quarter of a table that `fit` holds out, and formulas' errors on it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evolve import Formula, InputError
from evolve.problems.classification import split
from evolve.programs.definitions import Definition
from popstat.estimators.outliers import far_rows
from popstat.estimators.scikit import errors
from popstat.sources.codings import BLANK, Coding
from popstat.sources.problems import CodedTable

PLAUSIBLE_BARS = 3  # a held-out row within so many of its error bars is no outlier


class HeldOut:
    """A table's held-out rows, whose targets are `unknown`, and its training rows, whose targets are `known`.

    No row escapes an error by getting no prediction: it counts as a wrong class, or as if given the mean.
    Errors and that mean are weighted, if the table has weights.
    """

    def __init__(self, data: CodedTable, seed: int) -> None:
        self.classify = data.has_classes
        is_held_out = _every_fourth(data.targets, self.classify, seed)
        (train, _), (test, _) = split(data.inputs, data.targets, is_held_out)
        self._data, self.mask = data, is_held_out
        self.known, self.unknown = data.targets[~is_held_out], data.targets[is_held_out]
        self._weights = data.weighing.weights if data.weighing else np.ones(len(is_held_out))
        self.training_weights, self._test_weights = self._weights[~is_held_out], self._weights[is_held_out]
        self.codings = {column: _as_trained(data, column, ~is_held_out) for column in data.codings}
        rows = data.table.without(~is_held_out)
        is_new = {column: coding.read(rows, column)[1] for column, coding in self.codings.items()}
        self.training_inputs = pd.DataFrame(train)
        self.left_out = np.zeros(len(self.known), bool)  # the training rows that the fit took for outliers
        self.inputs = {name: np.where(is_new[data.origins[name][0]], np.nan, test[name]) for name in test}

    def __len__(self) -> int:
        return len(self.unknown)

    def error(self, predictions: np.ndarray, counted: np.ndarray | slice = slice(None)) -> float:
        """Of the values or the classes that are predicted for the held-out rows, or for those that are `counted`."""
        predictions, targets, weights = (
            predictions[counted],
            self.unknown[counted],
            self._test_weights[counted],
        )
        if not len(targets):
            return np.nan
        if self.classify:
            return float(np.average(predictions != targets, weights=weights))
        filled = np.where(np.isnan(predictions), self._guess(), predictions)
        return float(errors(filled[None], targets, weights, classify=False)[0])

    def formula_error(self, formula: Formula, definitions: Mapping[str, Definition], sought: Any) -> float:
        """Of one formula of a front, which gives the log-odds of the class `sought` if there are classes."""
        values = formula.values(self.inputs, len(self), definitions)
        if self.classify:
            return float(errors(values[None], self.unknown == sought, self._test_weights, classify=True)[0])
        return self.error(values)

    def outliers(self, predictions: np.ndarray, used: Iterable[str]) -> np.ndarray:
        """A mask of the training rows that are `left_out`, and of the held-out rows that lie as far off.

        `predictions` are for the whole table. A row with a blank in a `used` input is expected to be off.
        """
        is_complete = ~self.has_blank(used)
        is_kept = ~self.mask
        is_kept[~self.mask] = ~self.left_out
        is_far = far_rows(self._data.targets, predictions, self._weights, is_kept & is_complete)
        if (weighing := self._data.weighing) and weighing.has_error_bars:
            is_far &= abs(self._data.targets - predictions) > PLAUSIBLE_BARS * weighing.values
        return np.where(self.mask, is_far, ~is_kept) & is_complete

    def has_blank(self, used: Iterable[str]) -> np.ndarray:
        """A mask of the table's rows in which one of the `used` inputs is blank."""
        return np.isnan(sum((self._data.inputs[name] for name in used), np.zeros(len(self.mask))))

    def described(self, is_outlier: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
        """The outliers by their places in the table, the farthest first."""
        farthest_first = np.argsort(-abs(self._data.targets - predictions))
        return self.beside(predictions).iloc[farthest_first[is_outlier[farthest_first]]]

    def beside(self, predictions: np.ndarray) -> pd.DataFrame:
        """Every row's target and prediction, by its place in the table."""
        table, weighing = self._data.table, self._data.weighing
        columns = {"target": self._data.targets, "prediction": predictions, "held_out": self.mask}
        if weighing:
            columns["error_bar" if weighing.has_error_bars else "weight"] = weighing.values
        return pd.DataFrame(columns, table.cells.index.rename(table.unit))

    def reduced_chi_square(self, predictions: np.ndarray, freedom: int) -> float:
        """Of the training rows that are not `left_out`. NaN without error bars, or with too few rows."""
        rows = self.beside(predictions)[~self.mask][~self.left_out]
        if "error_bar" not in rows or freedom <= 0:
            return np.nan
        return float((((rows.target - rows.prediction) / rows.error_bar) ** 2).sum() / freedom)

    @property
    def baseline(self) -> float:
        """The error of the training rows' mean, or of their commonest class."""
        return self.error(np.full(len(self), self._guess()))

    def _guess(self) -> Any:
        if self.classify:
            return pd.Series(self.training_weights).groupby(self.known).sum().idxmax()
        # A wrong target that the formula is spared must not count against the mean either.
        return np.average(self.known[~self.left_out], weights=self.training_weights[~self.left_out])


def _every_fourth(targets: np.ndarray, classify: bool, seed: int) -> np.ndarray:
    """Every fourth row of a shuffle, in which each class's rows stand together.

    A class's only row stays for training, or the model would lack that class.
    """
    draws = np.random.default_rng(seed).random(len(targets))
    if not classify:
        return draws.argsort().argsort() % 4 == 3
    order = np.lexsort((draws, targets))
    spare = order[pd.Index(targets).duplicated(keep=False)[order]][3::4]
    if not len(spare):
        raise InputError(
            "nearly every row has a class of its own, so none can be held out; give more rows of each"
        )
    return np.isin(np.arange(len(targets)), spare)


def _as_trained(data: CodedTable, column: str, is_training: np.ndarray) -> Coding:
    """The column's coding without the categories that only held-out rows have, of which nothing is learned."""
    coding = data.codings[column]
    if not coding.categories:
        return coding
    marks = coding.read(data.table.without(~is_training), column)[0]
    marks[BLANK] = ~np.any(list(marks.values()), axis=0)
    return replace(coding, categories=tuple(name for name in coding.categories if marks[name].any()))
