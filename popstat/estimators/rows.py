"""Rows of inputs that run programs, and count each run."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from evolve import Language, Population
from evolve.problems.meter import Meter
from evolve.programs.assembly import assembled
from evolve.programs.definitions import Definition
from evolve.programs.interpreter import FUNCTIONS, Interpreter
from evolve.programs.powers import Tree


class InputRows:
    """Rows of inputs on which programs run. Programs call the variables x0, x1 and so on."""

    def __init__(
        self, columns: Mapping[int, np.ndarray], definitions: Mapping[str, Definition], meter: Meter
    ) -> None:
        self.definitions, self.meter = definitions, meter
        self.columns = np.array(list(columns.values()))
        self.varying = np.flatnonzero(np.ptp(self.columns, axis=1))
        self.inputs = {f"x{index}": column for index, column in columns.items()}
        self.interpreter = Interpreter(Language.of(FUNCTIONS, self.inputs, (-1, 1)), self.inputs)

    def __len__(self) -> int:
        return self.columns.shape[1]

    def with_columns(self, columns: np.ndarray) -> "InputRows":
        """Other values of the same variables, on the same meter."""
        return InputRows(dict(enumerate(columns)), self.definitions, self.meter)

    def programs(self, trees: Sequence[Tree]) -> Population:
        programs = assembled(trees, self.interpreter.language)
        is_plain = programs.language is self.interpreter.language and self.definitions.keys().isdisjoint(
            FUNCTIONS
        )
        return programs if is_plain else assembled(trees, self._with_definitions.language)

    def run(self, programs: Population, constants: np.ndarray | None = None) -> np.ndarray:
        """The outputs of programs that `programs` has made, with their own constants or with others."""
        self.meter.programs += len(programs)
        interpreter = self._with_definitions if programs.language.definitions else self.interpreter
        return interpreter.variants(programs, programs.constants if constants is None else constants)

    def outputs(self, *trees: Tree) -> np.ndarray:
        return self.run(self.programs(trees))

    @cached_property
    def unsigned(self) -> set[str]:
        """The variables that are never negative."""
        return {name for name, column in self.inputs.items() if column.min() >= 0}

    @cached_property
    def _with_definitions(self) -> Interpreter:
        return Interpreter(Language.of({**FUNCTIONS, **self.definitions}, self.inputs, (-1, 1)), self.inputs)
