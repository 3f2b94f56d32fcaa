"""DEAP's `eaSimple` and `eaMuPlusLambda`, a generation at a time, with the evaluation left to the caller."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from itertools import compress, filterfalse
from typing import Any

import numpy as np
from deap import algorithms, base, gp, tools

from evolve.errors import InputError
from evolve.memory import check_population
from evolve.programs.population import Population
from evolve.settings import Configurable, flag, integer, number, population_setting, setting
from evolve.stock.breeding import Pedigree, watch
from evolve.stock.global_random import GlobalRandom

POPULATION, CXPB, MUTPB = 300, 0.5, 0.1  # as in DEAP's example of symbolic regression
REDRAWS = 200  # of an initial individual that is past a limit


class DeapLoop(Configurable, ABC):
    """`eaSimple` on a toolbox or, with `lambda_` children in each generation, `eaMuPlusLambda`.

    It draws the same random numbers in the same order as they do. A child past a limit is replaced as by
    `staticLimit`. With `random_selection`, `selRandom` takes the place of the toolbox's `select`.
    """

    population_size: int = population_setting(POPULATION)
    cxpb: float = number(CXPB, 0, 1)
    mutpb: float = number(MUTPB, 0, 1)
    lambda_: int | None = setting(None, lambda _, value: check_population(value))
    max_height: int | None = integer(None, 1)
    max_size: int | None = integer(None, 1)
    random_selection: bool = flag(False)

    def __post_init__(self) -> None:
        if self.lambda_ and self.cxpb + self.mutpb > 1:
            raise InputError("with lambda_ a child has only one operator, so cxpb + mutpb may be at most 1")
        self._random = GlobalRandom(int(self.rng.integers(2**63)))
        self._individuals: list[Any] = []
        self._pedigree = Pedigree()
        self._errors: dict[int, float] = {}  # of the present generation, by its programs' hashes

    @abstractmethod
    def _toolbox(self) -> base.Toolbox:
        """With `clone`, `select`, `mate`, `mutate` and `population(n)`."""

    @abstractmethod
    def _encoded(self, individuals: list[Any]) -> Population:
        """The individuals as programs of the language."""

    def _fitness_values(self, errors: np.ndarray, cases: np.ndarray | None) -> np.ndarray:
        """A row for each program."""
        return errors[:, None]

    def ask(self) -> Population:
        with self._random.installed():
            self._offspring = self._bred() if self._individuals else self._initial()
        self._programs = self._encoded(self._offspring)
        # A `select` with an archive may bring back an individual whose error is no longer at hand.
        self._is_asked = [
            not individual.fitness.valid or program not in self._errors
            for individual, program in zip(self._offspring, self._programs.hashes.tolist(), strict=True)
        ]
        return self._programs.take(self._is_asked)

    def tell(self, errors: np.ndarray, cases: np.ndarray | None = None) -> None:
        if len(errors):
            rows = self._fitness_values(errors, cases).tolist()
            for individual, values in zip(compress(self._offspring, self._is_asked), rows, strict=True):
                individual.fitness.values = tuple(values)
        self._errors.update(zip(self._programs.hashes[self._is_asked].tolist(), errors.tolist(), strict=True))
        individuals, programs = self._offspring, self._programs
        if self._individuals and self.lambda_:
            with self._random.installed():
                individuals = list(self.toolbox.select(self._individuals + individuals, self.population_size))
            programs = self._encoded(individuals)
        self._errors = {program: self._errors.get(program, np.nan) for program in programs.hashes.tolist()}
        scored = programs.scored([self._errors[program] for program in programs.hashes.tolist()])
        self.population = replace(scored, **self._pedigree.read(individuals)())
        self._individuals = individuals

    def _initial(self) -> list[Any]:
        self.toolbox = self._prepared(copy(self._toolbox()))
        individuals: list[Any] = []
        for _ in range(REDRAWS):
            drawn = self.toolbox.population(self.population_size - len(individuals))
            individuals += filterfalse(self._is_past_limit, drawn)
            if len(individuals) >= self.population_size:
                return individuals[: self.population_size]
        raise InputError(
            f"too few initial programs keep to max_height {self.max_height} and max_size {self.max_size}; raise them"
        )

    def _prepared(self, toolbox: base.Toolbox) -> base.Toolbox:
        if self.random_selection:
            toolbox.register("select", tools.selRandom)
        for name in vars(toolbox).keys() & {"mate", "mutate"} if self.max_height or self.max_size else ():
            toolbox.register(name, gp.staticLimit(self._is_past_limit, False)(getattr(toolbox, name)))
        return toolbox

    def _bred(self) -> list[Any]:
        watch(self.toolbox)
        if self.lambda_:
            return algorithms.varOr(self._individuals, self.toolbox, self.lambda_, self.cxpb, self.mutpb)
        selected = self.toolbox.select(list(self._individuals), len(self._individuals))
        return algorithms.varAnd(selected, self.toolbox, self.cxpb, self.mutpb)

    def _is_past_limit(self, individual: Any) -> bool:
        """Several trees count as one program, with a root above them."""
        trees, root = (individual, 1) if isinstance(individual[0], list) else ([individual], 0)
        if self.max_size and root + sum(map(len, trees)) > self.max_size:
            return True
        return bool(self.max_height and root + max(tree.height for tree in trees) > self.max_height)
