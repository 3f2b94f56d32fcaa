"""Programs, the problems they are scored on, and the algorithms that search over them."""

from functools import partial
from typing import TYPE_CHECKING

from evolve.errors import InputError
from evolve.problems.base import Problem
from evolve.problems.meter import Meter
from evolve.problems.numeric import Numeric
from evolve.problems.scaling import Scaled
from evolve.programs.formulas import Formula
from evolve.programs.growing import random_trees
from evolve.programs.language import CONSTANT, Language, Symbol
from evolve.programs.parsing import parse
from evolve.programs.population import Population
from evolve.search import Sampler, search
from evolve.submodules import submodule

__all__ = [
    "CONSTANT",
    "Formula",
    "InputError",
    "Language",
    "Meter",
    "Numeric",
    "Population",
    "Problem",
    "Sampler",
    "Scaled",
    "Symbol",
    "parse",
    "random_trees",
    "search",
]

if not TYPE_CHECKING:  # a checker would take any misspelt name for a module
    __getattr__ = partial(submodule, __name__)
