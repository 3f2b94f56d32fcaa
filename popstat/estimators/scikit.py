"""The scikit-learn estimators."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from math import ceil, inf
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evolve import Formula, InputError, Language
from evolve.errors import check_count, check_number
from evolve.problems.meter import Meter
from evolve.problems.numeric import rmse
from evolve.programs.assembly import assembled
from evolve.programs.formulas.names import variable_names
from evolve.programs.functions import Functions, function_set
from evolve.programs.interpreter import Interpreter
from evolve.programs.printing import lisp
from popstat.estimators.columns import InputColumns
from popstat.estimators.fitting import FitTask, FoundFormulas, _working, starter
from popstat.estimators.intervals import ConstantIntervals
from popstat.estimators.model import Model, chances, predicted
from popstat.estimators.predicting import table_outputs
from popstat.estimators.units import Unit
from popstat.sources.cells import Table
from popstat.sources.codings import Coding
from popstat.sources.weights import relative

if TYPE_CHECKING:
    from sympy import Expr

FUNCTIONS = "+,-,*,/,square,sqrt,exp,log,sin,cos,tanh,pow,asin,acos,abs,min,max,if"
SECONDS = 2.0
MAX_CLASSES = 100
FRONT_ROWS = 5000  # on which the front is measured and written out

Progress = Callable[[float, float], None]  # hears the share of the budget that is spent, and the best error


class TrainingRows(NamedTuple):
    """The rows of a fit whose weight is not zero."""

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    mask: np.ndarray  # of them, among all that were given


class _Estimator(BaseEstimator):
    """The search for formulas that `Regressor` and `Classifier` share."""

    def __init__(
        self,
        seconds: float | None = None,
        evaluations: int | None = None,
        functions: Functions = FUNCTIONS,
        max_size: int = 50,
        profile: Any = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.seconds = seconds
        self.evaluations = evaluations
        self.functions = functions
        self.max_size = max_size
        self.profile = profile
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.non_deterministic = self.seconds is not None or self.evaluations is None
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def sympy(self) -> "Expr | dict[Any, Expr]":
        """The formula as a SymPy expression in the columns' names. For three or more classes, a mapping with
        one for each.
        """
        return self._each(lambda formula: formula.sympy(self.model_.definitions))

    def latex(self) -> str | dict[Any, str]:
        """The formula for LaTeX's math mode, with only the digits that the data support."""
        return self._each(Formula.latex, printed=True)

    def infix(self) -> str | dict[Any, str]:
        """The formula as text, such as `2 * a + sin(b)`."""
        return self._each(Formula.infix)

    def _each(self, form: Callable[[Formula], Any], printed: bool = False) -> Any:
        check_is_fitted(self)
        formulas = self.model_.formulas
        if printed and "printed" in self.front_:  # the pickles of earlier releases lack it
            formulas = self.front_["printed"][self.front_["chosen"]].tolist()
        forms = list(map(form, formulas))
        return forms[0] if len(forms) == 1 else dict(zip(self.model_.classes, forms, strict=True))

    def _validated(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, **checks: Any
    ) -> TrainingRows:
        if hasattr(self, "model_"):
            del self.model_  # if this fit fails, an earlier model must not meet the new columns
        inputs, targets = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan", **checks)
        weights = np.ones(len(targets)) if sample_weight is None else _checked(sample_weight, len(targets))
        kept = slice(None) if weights.all() else weights > 0  # a large X is not copied without need
        return TrainingRows(inputs[kept], targets[kept], relative(weights[kept]), weights > 0)

    def _task(self, classify: bool) -> FitTask:
        functions = function_set(self.functions)
        Language.of(functions, [])  # tries the user's own functions
        check_count("max_size", self.max_size, 1, 1000)
        seconds = SECONDS if self.seconds is None and self.evaluations is None else self.seconds
        if seconds is not None:
            check_number("seconds", seconds, 0.001)
        if self.evaluations is not None:
            check_count("evaluations", self.evaluations, 1000)
        return FitTask(
            functions, self.max_size, self.evaluations or inf, seconds or inf, classify, starter(self.profile)
        )

    def _fit(
        self,
        rows: TrainingRows,
        targets: Mapping[Any, np.ndarray],
        classes: ArrayLike,
        progress: Progress | None,
    ) -> None:
        """A formula for each of the targets. What one leaves of its share of the budget goes to the others."""
        if not (progress is None or callable(progress)):
            raise InputError("progress must be a function; weights are given by name, as sample_weight=")
        task, meter = self._task(classify=bool(np.size(classes))), Meter()
        header = self._header()
        names = variable_names(header)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        with meter.running():
            columns = InputColumns(names, rows.inputs)

        def report(size: float, error: float) -> None:
            spent = max(meter.seconds / task.seconds, meter.evaluations / task.evaluations)
            if progress:
                progress(spent, size * error)

        fronts, constants = [], []
        for place, (label, values) in enumerate(targets.items(), 1):
            unit, share = Unit.of_targets(values), place / len(targets)
            own = replace(task, evaluations=share * task.evaluations, seconds=share * task.seconds)
            found = own.run(
                columns.measured(),
                unit.measured(values),
                rng,
                meter,
                partial(report, unit.size),
                rows.weights,
            )
            trees = [columns.restored(unit.as_output(tree, task.functions)) for tree in found.front]
            found = found._replace(front=trees)
            with _working(meter):
                front = _front(found, columns, values, rows.weights, task)
                front, table = _with_intervals(front, found, columns, unit, task)
            own_class = {"class": label} if len(targets) > 1 else {}
            fronts.append(front.assign(**own_class))
            constants.append(table.assign(**own_class))
        self.front_, self.constants_ = (pd.concat(each, ignore_index=True) for each in (fronts, constants))
        self.model_ = _model(self.front_, columns, dict(zip(names, header, strict=True)), classes, task)
        self.outliers_ = np.zeros(len(rows.mask), bool)
        self.outliers_[rows.mask] = found.outliers
        self.size_ = sum(map(len, self.model_.programs))
        self.evaluations_, self.seconds_ = meter.evaluations, meter.seconds

    def _header(self) -> list[str]:
        header = list(getattr(self, "feature_names_in_", [f"x{k}" for k in range(self.n_features_in_)]))
        if len(set(header)) < len(header):
            raise InputError(f"two columns are called {max(header, key=header.count)!r}")
        return header

    def _outputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        checked = validate_data(self, X, reset=False, dtype=None, ensure_all_finite=False)
        cells = pd.DataFrame(checked, columns=list(self.model_.header), copy=False)
        return table_outputs(self.model_, Table("X", cells, "row"))


class Regressor(RegressorMixin, _Estimator):
    """Symbolic regression as a scikit-learn estimator: `Regressor().fit(X, y).infix()` gives a formula for y.

    It chooses the formula that best balances size against training error, by minimum description length. The
    search ends early if a formula is exact. A blank input is filled with its column's median.

    Args:
        seconds: How long to search, in CPU seconds, not counting compilation. It is 2 if `evaluations` is not
            given either.
        evaluations: A budget of evaluations. If it is the only budget, a seed always gives the same formula.
        functions: Names with commas between them, or a list that may hold your own numpy functions. A formula
            uses only these, and `+` and `*`.
        max_size: The limit on the number of nodes in a formula.
        profile: A `Profile` or its file, to guide the search.
        random_state: A seed, as elsewhere in scikit-learn.

    Attributes:
        front_: A table of the best formula of each size, with its error on the training rows.
        constants_: A table of the chosen formula's constants: each one's `value`, the `low` and `high` ends of
            its 95% interval, its `kind`, and how it is `printed`. The intervals hold only if the form is right.
        outliers_: A mask of the training rows that lie far from the formula. The fit leaves them out, and so do
            the errors in `front_`.
        size_: The number of nodes in the chosen formula.
        model_: The chosen formula as a `Model`, which can be saved as JSON.
        evaluations_: The number of evaluations that the fit took.
        seconds_: The CPU time that its search took.
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        progress: Progress | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Search for the formula.

        Args:
            X: A row for each case. A frame's columns name the variables, which are otherwise x0, x1 and so on.
            y: The targets.
            progress: A function that is called with the share of the budget spent, and the best error so far.
            sample_weight: How much each row counts, such as 1 / s² for an error bar s. Only the ratios matter,
                and a weight of zero leaves its row out. The errors in `front_` are then weighted too.
        """
        rows = self._validated(X, y, sample_weight, y_numeric=True)
        targets = np.asarray(rows.targets, np.float64)
        self._fit(rows, {None: targets}, (), progress)
        is_kept = ~self.outliers_[rows.mask]
        self._mean = np.average(targets[is_kept], weights=rows.weights[is_kept])
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The formula's value for each row of `X`. Rows that have none get NaN, and one warning."""
        return self._outputs(X)[0]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The R² of the predictions. A row that gets none counts as if the training rows' mean had been predicted."""
        return r2_score(y, np.nan_to_num(self.predict(X), nan=self._mean), sample_weight=sample_weight)


class Classifier(ClassifierMixin, _Estimator):
    """Symbolic classification as a scikit-learn estimator.

    With two classes, it finds one formula, for the log-odds of the second class. With more, it finds a formula
    for each class against the rest, and the classes share the budget.

    It has the parameters and attributes of `Regressor`, and also `classes_`. It never leaves a row out as an
    outlier.
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        progress: Progress | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Search for the formulas.

        Args:
            X: A row for each case. A frame's columns name the variables, which are otherwise x0, x1 and so on.
            y: The classes.
            progress: A function that is called with the share of the budget spent, and the error rate so far.
            sample_weight: How much each row counts. Only the ratios matter, and a weight of zero leaves its row
                out.
        """
        rows = self._validated(X, y, sample_weight)
        check_classification_targets(rows.targets)
        classes, codes = np.unique(rows.targets, return_inverse=True)
        if not 2 <= len(classes) <= MAX_CLASSES:
            found = "1 class" if len(classes) == 1 else f"{len(classes):,}"
            raise InputError(f"the target must have from 2 to {MAX_CLASSES} classes, and it has {found}")
        sought = range(1 if len(classes) == 2 else 0, len(classes))
        self._fit(rows, {classes[code]: 1.0 * (codes == code) for code in sought}, classes, progress)
        self.classes_ = classes
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The formula's value for each row of `X`. With three or more classes, a column for each."""
        outputs = self._outputs(X)
        return outputs[0] if len(outputs) == 1 else outputs.T

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's chance, for each row of `X`."""
        return chances(self._outputs(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class for each row of `X`. Rows where a formula has no value get NaN, and one warning."""
        return predicted(self._outputs(X), self.classes_)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows that get the right class. A row that gets no prediction counts as wrong."""
        is_right = self.predict(X) == np.ravel(y)
        return accuracy_score(np.ones_like(is_right), is_right, sample_weight=sample_weight)


def _checked(sample_weight: ArrayLike, rows: int) -> np.ndarray:
    try:
        weights = np.asarray(pd.DataFrame(np.asarray(sample_weight)).fillna(np.nan), np.float64)
    except (ValueError, TypeError) as error:
        raise InputError(f"sample_weight must be a number for each row: {error}") from None
    if weights.shape != (rows, 1):
        raise InputError(
            f"sample_weight must be a number for each of {rows:,} rows, not of shape {np.shape(sample_weight)}"
        )
    for fault, is_wrong in {
        "missing": np.isnan(weights),
        "infinite": np.isinf(weights),
        "negative": weights < 0,
    }.items():
        if is_wrong.any():
            raise InputError(f"sample_weight[{is_wrong.argmax()}] is {fault}")
    if not weights.any():
        raise InputError("sample_weight is zero for every row")
    return weights.ravel()


def _model(
    front: pd.DataFrame, columns: InputColumns, header: Mapping[str, str], classes: ArrayLike, task: FitTask
) -> Model:
    """`header` has each variable's column."""
    programs = front["nodes"][front["chosen"]].tolist()
    used = columns.used_by(programs)
    called = {label for tree in programs for label, arity in tree if arity}
    return Model(
        programs=programs,
        formulas=front["written"][front["chosen"]].tolist(),
        fills={name: columns.fill(name) for name in used},
        classes=list(np.ravel(classes)),
        definitions={name: given for name, given in task.definitions.items() if name in called},
        origins={name: (header[name], "") for name in used},
        codings={header[name]: Coding.of_numbers(values) for name, values in used.items()},
        header=list(header.values()),
    )


def _front(
    found: FoundFormulas, columns: InputColumns, targets: np.ndarray, weights: np.ndarray, task: FitTask
) -> pd.DataFrame:
    """The errors leave out the chosen formula's outliers."""
    trees, chosen, outliers = found.front, found.chosen, found.outliers
    inputs = columns.used_by(trees) or {"": targets}
    rows = np.arange(0, len(targets), ceil(len(targets) / FRONT_ROWS))
    sample = {name: column[rows] for name, column in inputs.items()}
    called = {label for tree in trees for label, _ in tree}
    definitions = {name: given for name, given in task.definitions.items() if name in called}
    programs = assembled(trees, Language((), definitions=definitions))
    outputs, targets = Interpreter(programs.language, sample)(programs), targets[rows]
    is_kept = ~outliers[rows]
    written = [Formula.of(tree, sample, definitions) for tree in trees]
    # The chosen formula is written for all the rows, so that each of them has a value.
    written[chosen] = Formula.of(trees[chosen], columns.used_by([trees[chosen]]) or sample, definitions)
    return pd.DataFrame(
        {
            "size": list(map(len, trees)),
            "error": errors(outputs[:, is_kept], targets[is_kept], weights[rows][is_kept], task.classify),
            "program": list(map(lisp, trees)),
            "nodes": trees,
            "written": written,
            "chosen": np.arange(len(trees)) == chosen,
        }
    )


def _with_intervals(
    front: pd.DataFrame, found: FoundFormulas, columns: InputColumns, unit: Unit, task: FitTask
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The front with each formula as it is printed, and the table of the chosen one's constants."""
    inputs = {name: column[found.rows] for name, column in columns.used_by(found.front).items()}

    def outputs(formula: Formula) -> np.ndarray:
        return unit.measured(formula.values(inputs, len(found.rows), task.definitions))

    fixed = {*columns.unit_numbers, unit.size} - {1}
    intervals = ConstantIntervals(
        front["written"][found.chosen], outputs, found.noise, fixed, task.definitions
    )
    table = intervals.table()
    chosen, table["printed"] = intervals.printed(table)
    printed = [chosen if row.chosen else intervals.shortened(row.written) for row in front.itertuples()]
    front.insert(2, "formula", list(map(str, printed)))
    return front.assign(printed=pd.Series(printed)), table


def errors(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, classify: bool) -> np.ndarray:
    """For each row of outputs, the weighted share of cases on the wrong side, or the weighted RMSE."""
    if classify:
        return np.average(np.isnan(outputs) | ((outputs > 0) != targets), axis=1, weights=weights)
    size, roots = abs(targets).max() or 1.0, np.sqrt(weights / weights.mean())  # squares must not overflow
    return size * rmse(outputs / size * roots, targets / size * roots)
