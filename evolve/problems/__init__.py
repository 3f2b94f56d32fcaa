"""The built-in problems, by name and with settings: `pagie`, `multiplexer:bits=11`, `keijzer-4:scaling=linear`."""

import inspect
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name

from evolve.errors import InputError, check_choice
from evolve.problems.base import Problem
from evolve.problems.known import KNOWN
from evolve.problems.scaling import Scaled
from evolve.problems.settings import split_settings
from evolve.problems.standard import BENCHMARKS, SUITES, standard
from evolve.problems.surfaces import SURFACES, surface
from evolve.problems.typed import TASKS, TypedProblem
from evolve.submodules import submodule

__getattr__ = partial(submodule, __name__)

FACTORIES = {  # imported on use. A factory's parameters are the problem's settings.
    "multiplexer": "boolean.multiplexer",
    "parity": "boolean.parity",
    "ant": "ant.Ant",
    "linear": "looks.linear",
    "sunspots": "looks.sunspots",
    "quartic": "looks.quartic",
    "max": "structured.maximum",
    "dmax": "structured.dmax",
    "dmax-weak": "structured.weak_dmax",
    "dmax-strong": "structured.strong_dmax",
    "royal-tree": "structured.royal_tree",
    "order": "structured.order",
    "trap": "structured.trap",
}
PROBLEMS = (*SURFACES, *FACTORIES, *TASKS, *BENCHMARKS, *KNOWN)


def is_built_in(text: str) -> bool:
    """Whether a text names one of our problems or suites, with or without settings."""
    return text.partition(":")[0] in (*PROBLEMS, *SUITES)


def members(text: str) -> list[str]:
    """The problems of a suite, each with the suite's settings. Any other text stands for itself."""
    name, colon, settings = text.partition(":")
    return [member + colon + settings for member in SUITES.get(name, [name])]


def find_problem(problem: str | Problem) -> Problem:
    """A built-in problem, named as it is typed. Every numeric one has the setting `scaling`."""
    if isinstance(problem, Problem):
        return problem
    name, settings = split_settings(problem)
    factory = _factory(name)
    for setting in settings:
        check_choice(f"{name} setting", setting, [*inspect.signature(factory).parameters, "scaling"])
    scaling = settings.pop("scaling", "none")
    found = factory(**settings)
    found.name = problem
    return found if scaling == "none" else Scaled(found, str(scaling))


def _factory(name: str) -> Callable[..., Problem]:
    if name in SUITES:
        raise InputError(f"{name} is a suite; name one of its problems, from {name}-1 to {SUITES[name][-1]}")
    if name not in PROBLEMS:
        choices = [*SURFACES, *FACTORIES, *TASKS, *SUITES, *KNOWN]
        check_choice("problem", name, SUITES.get(name.partition("-")[0], choices))
    if name in KNOWN:
        return KNOWN[name]
    if name in TASKS:
        return partial(TypedProblem, name)
    if name in FACTORIES:
        return resolve_name(f"{__name__}.{FACTORIES[name]}")
    return partial(surface if name in SURFACES else standard, name)
