"""`popstat fit`: the estimators on users' tables."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn

from evolve import Formula, InputError
from evolve.errors import check_count, counted, printable, warn
from evolve.programs.functions import Functions, function_set
from popstat.estimators import scikit
from popstat.estimators.fit_folder import CONSTANTS, FRONT, LATEX, OUTLIERS, PREDICTIONS, FitFolder
from popstat.estimators.held_out import HeldOut
from popstat.estimators.model import FILE, Model, chances, predicted
from popstat.estimators.outliers import outlier_sentences
from popstat.estimators.predicting import check_width, outputs_and_causes, predictions, table_for
from popstat.estimators.sentences import (
    blank_sentences,
    constant_lines,
    error_bar_hints,
    shown_constants,
    weight_sentences,
)
from popstat.options import Names
from popstat.sources.cells import folded
from popstat.sources.decisions.columns import class_values
from popstat.sources.problems import CodedTable, coded_table, renamings
from popstat.sources.reading import Hints, Reading
from popstat.sources.tables import load_table
from popstat.store import PathLike
from popstat.store.folder import as_csv

_FEW_HELD_OUT = 8  # rows, of a table that has about four times as many
_WIDEST_FORMULA = 90  # characters, on the printed front
_PIECEWISE = "Piecewise((A, condition), (B, True))"  # as SymPy writes a switch


@dataclass(frozen=True, repr=False)
class Fit:
    """What `popstat.fit` returns. It prints as its summary.

    Attributes:
        model: The chosen formula.
        front: The best formula of each size, with its errors on the training and the held-out rows.
        test_error: The model's RMSE on the held-out rows or, for classes, the share of them that it gets wrong.
        baseline: The same error for always predicting the training rows' mean, or their commonest class.
            The mean leaves out the rows that the fit does.
        held_out: The number of held-out rows.
        unpredicted: How many of them get no prediction. Each counts as the mean, or as a wrong class.
        outliers: The rows that lie far from the formula, the farthest first, with their target and prediction.
        test_error_without_outliers: The RMSE on the held-out rows that are not among those. NaN for classes.
        earlier: The folder to which an earlier fit's files were moved, if any were.
        constants: The model's constants, each with its `value` and the `low` and `high` ends of its 95% interval.
        printed: The model's formulas with only the digits that the data support.
        weights: The column of weights, if there is one. All the errors are then weighted.
        error_bars: The column of error bars, likewise.
        reduced_chi_square: The reduced chi-square of the training rows, without outliers. NaN if there are no
            error bars.
        degrees_of_freedom: The number of those rows, less the number of constants.
        blanks: How many training rows, and how many held-out rows, have a blank in an input of the formula.
        blanks_left_out: How many of those training rows lay so far off that the fit left them out.
    """

    model: Model
    front: pd.DataFrame
    test_error: float
    baseline: float
    held_out: int
    unpredicted: int = 0
    outliers: pd.DataFrame = field(default_factory=pd.DataFrame)
    test_error_without_outliers: float = np.nan
    earlier: Path | None = None
    constants: pd.DataFrame = field(default_factory=pd.DataFrame)
    printed: Sequence[Formula] = ()
    weights: str | None = None
    error_bars: str | None = None
    reduced_chi_square: float = np.nan
    degrees_of_freedom: int = 0
    blanks: tuple[int, int] = (0, 0)
    blanks_left_out: int = 0

    def summary(self) -> str:
        """The front, and then the chosen formula with its held-out error and its constants."""
        lines = [
            f"The best formula of each size, with its {self._measure} on the training and the held-out rows.",
            "The star marks the chosen one, which best balances size against training error.",
            f"  size  {'training':>9}  {'held out':>9}  formula",
        ]
        if "class" in self.front:
            lines.insert(1, "Each formula and its errors are for one class against all the others.")
        for row in self.front.to_dict("records"):
            text = f"{row['class']}: " if "class" in row else ""
            text += shorten(row["formula"], _WIDEST_FORMULA, placeholder=" ...")
            errors = f"{row['train_error']:9.3g}  {row['test_error']:9.3g}"
            lines.append(f"{'*' if row['chosen'] else ' '} {row['size']:4}  {errors}  {text}")
        lines += ["", *(f"{side} = {formula}" for side, formula in self._equations()), *self._sentences()]
        if self._has_switch:
            lines.append(f"{_PIECEWISE} is A where the condition holds, and otherwise B.")
        lines += constant_lines(self.constants)
        if self.earlier:
            lines.append(f"The earlier fit's files are now in {self.earlier}.")
        return printable("\n".join(lines))

    __repr__ = summary

    def _equations(self) -> list[tuple[str, Formula]]:
        model = self.model
        sides = [
            f"log-odds that {model.target} is {label}" for label in model.classes[-len(model.formulas) :]
        ]
        return list(zip(sides or [model.target], self.printed or model.formulas, strict=True))

    @property
    def _has_switch(self) -> bool:
        return any("Piecewise(" in formula for formula in self.front["formula"])

    @property
    def _measure(self) -> str:
        weighted = "" if self.weights is None and self.error_bars is None else "weighted "
        return weighted + ("error rate" if self.model.classes else "RMSE")

    def _sentences(self) -> list[str]:
        model = self.model
        plain = "commonest class" if model.classes else "mean"
        lines = [
            f"On {counted(self.held_out, 'held-out row')}, which the search never saw, "
            f"the {self._measure} is {self.test_error:.3g}. "
            f"Always predicting the {plain} gives {self.baseline:.3g}.",
            *weight_sentences(
                self.weights, self.error_bars, self.reduced_chi_square, self.degrees_of_freedom
            ),
            *blank_sentences(*self.blanks, self.blanks_left_out),
        ]
        if not model.fills and self.front.train_error.any():
            advice = " More rows could change that." if self.held_out < _FEW_HELD_OUT else ""
            lines.append(
                "The formula uses no input, because no larger one that the search tried gained enough on the "
                f"training rows to pay for its size.{advice}"
            )
        if self.unpredicted:
            lines.append(
                f"In {self.unpredicted:,} of the held-out rows, the formula has no value or meets a new category. "
                f"Each counts as {'wrong' if model.classes else 'if the mean had been predicted'}."
            )
        lines += outlier_sentences(self.outliers, model.target, self.test_error_without_outliers)
        if not model.classes and self.weights is None and self.error_bars is None:
            lines += error_bar_hints(column for column, category in model.origins.values() if not category)
        if legend := renamings(model.origins):
            lines.append(f"In the formula, {'; '.join(legend)}.")
        return lines


def fit(
    table: Any,
    *,
    target: str | None = None,
    ignore: Names = (),
    weights: str | None = None,
    error_bars: str | None = None,
    seconds: float | None = None,
    evaluations: int | None = None,
    functions: Functions = scikit.FUNCTIONS,
    max_size: int = 50,
    profile: Any = None,
    seed: int = 0,
    predict: Any = None,
    hints: Hints | None = None,
    out: PathLike | None = None,
    figures: bool = True,
    progress: bool = False,
) -> Fit:
    """Find a formula that predicts one column of a table from the others.

    For example, `print(fit("data.csv", target="y"))` shows the best formula of each size, and the chosen one.
    The search sees three quarters of the rows, and the formulas are tested on the rest. Give the result's
    `model` to `predict` to apply it to new rows.

    A whole-number weight pulls on the constants as that many copies of its row would, but it adds no
    evidence. A weighted RMSE is about the size of the smallest error bars among its rows, so with very uneven
    weights the held-out error compares with the mean's error, and not with the training error.

    Args:
        table: A path, a data frame, or arrays `(X, y)`.
        target: The column to predict. If it holds text or only two values, the task is classification.
        ignore: Columns to leave out.
        weights: The column that says how much each row counts. Only the ratios matter, and 0 leaves a row out.
        error_bars: The column of the target's standard errors, in place of `weights`. An error bar s is a
            weight of 1 / s².
        seconds: How long to search, in CPU seconds. It is 2 if `evaluations` is not given either.
        evaluations: A budget of evaluations. If it is the only budget, a seed always gives the same formula.
        functions: The functions that the formula may use besides `+` and `*`, such as `"/,sqrt,exp"`.
        max_size: The limit on the number of nodes in the formula.
        profile: A `Profile` or its file, to guide the search.
        seed: The random seed, for the search and for choosing the held-out rows.
        predict: Another table, whose predictions are written to `out`.
        hints: A `Hints`, to correct how the tables are read.
        out: A folder for `model.json`, `report.html` and the tables. An earlier fit of the same table and
            target is moved to a subfolder. A folder that holds any other results is refused.
        figures: Whether to draw report.html and its figure there, which takes about a second.
        progress: Whether to say how the table was read, and show a progress bar.
    """
    check_count("seed", seed, 0, 2**32 - 1)
    if predict is not None and out is None:
        raise InputError(
            "predictions need a folder to be saved in; give `out`, or call popstat.predict(result.model, table)"
        )
    reading = Reading(hints)
    data = _read(table, target, ignore, reading, weights, error_bars)
    folder = None if out is None else FitFolder(out, data.whole, data.target)
    if progress:
        reading.show()
    if predict is not None:
        _check_predictable(predict, data, hints)
    rows = HeldOut(data, seed)
    estimator = (scikit.Classifier if rows.classify else scikit.Regressor)(
        seconds=seconds,
        evaluations=evaluations,
        functions=functions,
        max_size=max_size,
        profile=profile,
        random_state=seed,
    )
    with _progress_bar(progress) as report:
        estimator.fit(rows.training_inputs, rows.known, report, rows.training_weights)
    rows.left_out = estimator.outliers_
    origins = {variable: data.origins[variable] for variable in estimator.model_.fills}
    model = replace(
        estimator.model_,
        origins=origins,
        target=data.target if target else "y",
        codings={column: rows.codings[column] for column, _ in origins.values()},
        header=_header(data),
        decimal=reading.hints.decimal,
    )
    outputs = outputs_and_causes(model, data.table)[0]
    found = predicted(outputs, model.classes)
    error, unpredicted = rows.error(found[rows.mask]), int(pd.isna(found[rows.mask]).sum())
    front = _tested(estimator.front_, model, rows, functions)
    result = Fit(model, front, error, rows.baseline, len(rows), unpredicted)
    column = data.weighing.name if data.weighing else None
    freedom = int((~estimator.outliers_).sum()) - len(estimator.constants_)
    has_blank = rows.has_blank(model.fills)
    result = replace(
        result,
        constants=estimator.constants_,
        printed=estimator.front_["printed"][front["chosen"]].tolist(),
        weights=None if weights is None else column,
        error_bars=None if error_bars is None else column,
        reduced_chi_square=rows.reduced_chi_square(found, freedom),
        degrees_of_freedom=freedom,
        blanks=(int(has_blank[~rows.mask].sum()), int(has_blank[rows.mask].sum())),
        blanks_left_out=int(has_blank[~rows.mask][rows.left_out].sum()),
    )
    if rows.classify:
        drawn = _chances(rows.beside(found), outputs, model.classes)
        result = replace(
            result, model=replace(model, classes=class_values(model.classes, data.table, data.target))
        )
    else:
        is_outlier = rows.outliers(found, model.fills)
        drawn = rows.beside(found).assign(outlier=is_outlier)
        if variable := _lone_variable(model):
            drawn["input"] = data.inputs[variable]
        without = rows.error(found[rows.mask], ~is_outlier[rows.mask])
        result = replace(
            result, outliers=rows.described(is_outlier, found), test_error_without_outliers=without
        )
    if folder is None:
        return result
    files = _files(result)
    if figures:
        files = _with_report(result, files, drawn)
    if predict is not None:
        new = predictions(result.model, table_for(model, predict, hints))
        files[PREDICTIONS] = as_csv(new.reset_index(allow_duplicates=True), header=True)
    return replace(result, earlier=folder.write(files))


def _read(
    table: Any,
    target: str | None,
    ignore: Names,
    reading: Reading,
    weights: str | None,
    error_bars: str | None,
) -> CodedTable:
    """The targets are text if they are classes."""
    if reading.hints.scaling:
        raise InputError("scaling does not apply to fit, which already fits every constant; leave it out")
    data = coded_table(table, target, ignore, reading, weights=weights, error_bars=error_bars)
    if data.has_classes and data.targets.dtype.kind == "f":
        spellings = dict(zip(data.targets, data.table.texts(data.target), strict=True))
        return data._replace(targets=np.array([spellings[value] for value in data.targets]))
    return data


def _header(data: CodedTable) -> list[str | None]:
    return [None if column == data.target else column for column in data.table.cells]


def _check_predictable(source: Any, data: CodedTable, hints: Hints | None) -> None:
    """Refuse a table that would suit no formula. Which of the inputs it needs is known only after the search."""
    table = load_table(source, Reading(hints), list(data.codings), every_row=True)
    if not table.has_names:
        check_width(table, _header(data))
    elif set(map(folded, data.codings)).isdisjoint(map(folded, table.cells)):
        inputs = ", ".join(map(repr, data.codings))
        raise InputError(f"{table.name} has none of the inputs {inputs}; its columns are {table.listing}")


def _tested(front: pd.DataFrame, model: Model, rows: HeldOut, functions: Functions) -> pd.DataFrame:
    definitions = {name: given for name, given in function_set(functions).items() if callable(given)}
    second = model.classes[-1] if model.classes else None
    errors = [
        rows.formula_error(row["written"], definitions, row.get("class", second))
        for row in front.to_dict("records")
    ]
    front = front.drop(columns=["nodes", "written", "printed"]).rename(columns={"error": "train_error"})
    front.insert(2, "test_error", errors)
    return front


def _files(result: Fit) -> dict[str, bytes]:
    latex = "".join(formula.latex_display() for formula in result.printed)
    files = {FRONT: as_csv(result.front, header=True), LATEX: latex.encode()}
    if len(result.constants):
        files[CONSTANTS] = as_csv(result.constants, header=True)
    if len(result.outliers):
        files[OUTLIERS] = as_csv(result.outliers.reset_index(), header=True)
    try:
        files[FILE] = result.model.to_json().encode()
    except InputError as error:
        warn(str(error), stacklevel=3)
    return files


def _chances(rows: pd.DataFrame, outputs: np.ndarray, classes: Sequence[Any]) -> pd.DataFrame:
    """For each class that has a formula, and each row, the class's chance and whether it is the true one."""
    rows = rows.assign(weight=rows.get("weight", 1.0))
    sought = list(zip(classes, chances(outputs).T, strict=True))[-len(outputs) :]
    return pd.concat(
        rows.assign(target=1 * (rows.target == label), prediction=chance, **{"class": label})
        for label, chance in sought
    )


def _lone_variable(model: Model) -> str | None:
    """The variable of a regression formula that has only one, unless that stands for a category or for yes and no."""
    if model.classes or len(model.fills) != 1:
        return None
    [variable] = model.fills
    coding = model.codings[model.origin(variable)[0]]
    return None if coding.categories or (coding.words and not coding.is_open) else variable


def _curve(model: Model) -> tuple[str, Callable[[np.ndarray], np.ndarray]] | None:
    """The column of a formula's lone variable, and the formula as a function of it."""
    if (variable := _lone_variable(model)) is None:
        return None
    return model.origin(variable)[0], lambda values: model.predict({variable: values}, len(values))


def _with_report(result: Fit, files: dict[str, bytes], rows: pd.DataFrame) -> dict[str, bytes]:
    from popstat.report.fit_page import fit_report  # matplotlib is slow to import, and `predict` needs none

    switch = f"In the table of formulas, as in SymPy, if(condition, A, B) is written {_PIECEWISE}."
    return fit_report(
        files,
        result.front,
        rows,
        result.model.target,
        result._measure,
        _curve(result.model),
        formulas=result._equations(),
        sentences=result._sentences() + [switch] * result._has_switch,
        constants=shown_constants(result.constants),
    )


@contextmanager
def _progress_bar(is_shown: bool) -> Iterator[scikit.Progress]:
    columns = "searching", BarColumn(), TaskProgressColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), disable=not is_shown) as bar:
        task = bar.add_task("", total=1)
        yield lambda spent, error: bar.update(task, completed=spent, description=f"best error {error:.3g}")
        bar.update(task, completed=1)
