"""A fitted formula with all that it needs to predict, and its JSON file."""

import errno
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from evolve import Formula, InputError
from evolve.programs.assembly import assembled
from evolve.programs.checking import checked
from evolve.programs.definitions import Definition
from evolve.programs.powers import Tree
from popstat.sources.codings import SWITCHES, Coding
from popstat.store import PathLike, write_file

FORMAT = 2
KIND = "popstat model"
KIND_OF_FOLDER = "fit"
FILE = "model.json"


@dataclass(frozen=True)
class Model:
    """A fitted formula, with all that is needed to apply it to a new table with `popstat.predict`.

    Attributes:
        programs: The nodes of one program or, for three or more classes, of one for each class.
        formulas: The same programs as `evolve.Formula`s. Predictions are the values of these.
        fills: For each variable in the formulas, the value that is used where its cell is blank.
        classes: The classes, or nothing for regression. With two classes, the one formula gives the log-odds of
            the second.
        definitions: The numpy functions that the formulas call.
        origins: For each variable, the column that it comes from and, for a 0-or-1 variable, the category that
            it marks.
        target: The name of what is predicted.
        codings: How each of those columns is read: its categories, or its words for yes and no.
        header: All the fitted table's columns, in order, with None for the target. Files of the old format 1
            lack it.
        decimal: That table's decimal mark, if the user had to give it.
    """

    programs: Sequence[Tree]
    formulas: Sequence[Formula]
    fills: Mapping[str, float]
    classes: Sequence[Any] = ()
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    origins: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    target: str = "y"
    codings: Mapping[str, Coding] = field(default_factory=dict)
    header: Sequence[str | None] = ()
    decimal: str | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle may come from an earlier release."""
        vars(self).update(state, formulas=list(map(Formula.from_stored, state["formulas"])))

    def origin(self, variable: str) -> tuple[str, str]:
        """The column that a variable comes from, and its category if it marks one."""
        return self.origins.get(variable, (variable, ""))

    def outputs(self, inputs: Mapping[str, np.ndarray], rows: int) -> np.ndarray:
        """The values of the formulas, with a row for each formula and a column for each of the `rows` cases.

        `inputs` has an array for each variable in `fills`. A case for which any formula has no value gets NaN
        in all.
        """
        filled = {
            name: np.where(np.isnan(inputs[name]), fill, inputs[name]) for name, fill in self.fills.items()
        }
        values = np.array([formula.values(filled, rows, self.definitions) for formula in self.formulas])
        return np.where(np.isnan(values).any(axis=0), np.nan, values)

    def predict(self, inputs: Mapping[str, np.ndarray], rows: int) -> np.ndarray:
        """The predicted value, or the likeliest class, for each case. For a table, use `popstat.predict`."""
        return predicted(self.outputs(inputs, rows), self.classes)

    def to_json(self) -> str:
        """The model as JSON text. It may call built-in functions and numpy's, but none of your own."""
        for name, definition in self.definitions.items():
            if definition is not _from_numpy(name):
                raise InputError(
                    f"a model that calls your function {name!r} cannot be saved as JSON; pickle it"
                )
        content = {
            "kind": KIND,
            "format": FORMAT,
            "target": self.target,
            "infix": [formula.infix() for formula in self.formulas],  # for people; it is not read back
            "classes": np.asarray(self.classes).tolist(),
            "fills": self.fills,
            "header": self.header,
            "decimal": self.decimal,
            "origins": self.origins,
            "codings": {column: asdict(coding) for column, coding in self.codings.items()},
            "numpy": list(self.definitions),
            "programs": self.programs,
            "formulas": self.formulas,
        }
        return (
            "{\n" + ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in content.items()) + "\n}\n"
        )

    def save(self, path: PathLike) -> None:
        """Write the model to a new JSON file, `path`."""
        if Path(path).expanduser().exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
        write_file(path, self.to_json())

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        """The model in the JSON file `path`, or in the folder that `popstat fit` wrote."""
        path = Path(path).expanduser()
        path = path / FILE if path.is_dir() else path
        try:
            model = _parsed(json.loads(path.read_bytes()))
            _check(model)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path} is not a model that this popstat can read: {cause}") from None
        return model


def predicted(outputs: np.ndarray, classes: Sequence[Any] | np.ndarray) -> np.ndarray:
    """The values or, if there are classes, the likeliest. A case without outputs gets NaN."""
    if not len(classes):
        return outputs[0]
    likeliest, is_blank = np.asarray(classes)[chances(outputs).argmax(axis=1)], np.isnan(outputs).any(axis=0)
    if not is_blank.any():
        return likeliest
    return np.where(is_blank, np.nan, likeliest.astype(float if likeliest.dtype.kind in "iuf" else object))


def chances(log_odds: np.ndarray) -> np.ndarray:
    """A row of the classes' chances for each case, from each class's log-odds against the rest."""
    log_odds = np.vstack([-log_odds, log_odds]) if len(log_odds) == 1 else log_odds
    return scipy.special.softmax(scipy.special.log_expit(log_odds), axis=0).T


def _parsed(content: Any) -> Model:
    if content["kind"] != KIND or content["format"] > FORMAT:
        raise ValueError("it is of another kind, or from a newer popstat")
    if content["format"] == 1:
        content |= {"header": [], "decimal": None, "codings": _codings_of_format_1(content)}
    return Model(
        programs=list(map(_nodes, content["programs"])),
        formulas=list(map(Formula.from_stored, content["formulas"])),
        fills={name: float(fill) for name, fill in content["fills"].items()},
        classes=content["classes"],
        definitions={name: _from_numpy(name) for name in content["numpy"]},
        origins={name: (column, category) for name, (column, category) in content["origins"].items()},
        target=content["target"],
        codings={
            column: Coding(
                tuple(own["categories"]),
                {word: float(value) for word, value in own["words"].items()},
                bool(own["is_open"]),
                bool(own.get("allows_blanks", True)),
            )
            for column, own in content["codings"].items()
        },
        header=list(content["header"]),
        decimal=content["decimal"],
    )


def _nodes(stored: Any) -> Tree:
    return [(str(label), int(arity)) for label, arity in stored]


def _codings_of_format_1(content: Any) -> dict[str, Any]:
    """It has only the categories that its formulas use, and does not say which words meant yes and no."""
    words = {word: value for pair in SWITCHES for value, word in enumerate(pair)}
    codings: dict[str, Any] = {}
    for name in content["fills"]:
        column, category = content["origins"].get(name, (name, ""))
        coding = codings.setdefault(column, {"categories": [], "words": words, "is_open": True})
        coding["categories"] += [category] if category else []
    return codings


def _check(model: Model) -> None:
    """The file may have been edited by hand."""
    categories = [category for coding in model.codings.values() for category in coding.categories]
    names = [model.target, *categories, *(column for column in model.header if column is not None)]
    if not all(isinstance(name, str) for name in names):
        raise ValueError("its target, columns and categories must be texts")
    if model.decimal not in (None, ".", ","):
        raise ValueError("its decimal mark must be a point, a comma or null")
    classes = model.classes
    if not isinstance(classes, list) or not all(isinstance(label, str | int | float) for label in classes):
        raise ValueError("its classes must be a list of texts or numbers")
    if len(classes) == 1 or len(set(classes)) < len(classes):
        raise ValueError("it must have no classes, or two or more that differ")
    needed = len(classes) if len(classes) > 2 else 1
    if not len(model.programs) == len(model.formulas) == needed:
        raise ValueError(f"the number of its programs, and of its formulas, must be {needed}")
    trees = [*model.programs, *(formula.nodes for formula in model.formulas)]
    if not checked(assembled(trees), are_few=True).sizes.all():
        raise ValueError("a program or a formula is empty")
    for name, fill in model.fills.items():
        column, category = model.origin(name)
        if bool(category) != bool(model.codings[column].categories) or not np.isfinite(fill):
            raise ValueError(f"the variable {name!r} lacks a valid column name or a value for blanks")
    if unknown := [name for name, definition in model.definitions.items() if definition is None]:
        raise ValueError(f"{unknown[0]!r} is not one of numpy's elementwise functions")
    if model.outputs(dict.fromkeys(model.fills, np.zeros(3)), 3).shape != (needed, 3):
        raise ValueError("a formula does not give one value for each row")


def _from_numpy(name: str) -> Any:
    """Only elementwise arithmetic, so that no file can have anything else called."""
    found = vars(np).get(name)
    return found if isinstance(found, np.ufunc) else None
