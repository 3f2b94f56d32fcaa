"""The operators of a user's toolbox, and the trial that they must pass before any run."""

import inspect
import random
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np
from deap import algorithms, base

from evolve import InputError
from evolve.errors import warn
from evolve.fingerprint import fingerprint
from evolve.stock.global_random import GlobalRandom
from popstat.sources.trees import population_of

TRIED = 100  # individuals
_LEAST_TO_JUDGE = 20  # individuals. Of fewer, a selection may take each one once by chance


def operators_of(toolbox: base.Toolbox, cxpb: float, mutpb: float) -> base.Toolbox:
    """Only what breeding needs, as it is now. The user's `map` may hold processes, which cannot be sent on."""
    first = "population" if hasattr(toolbox, "population") else "individual"
    own = base.Toolbox()
    for name in filter(None, [first, "clone", "select", cxpb and "mate", mutpb and "mutate"]):
        if not callable(operator := getattr(toolbox, str(name), None)):
            raise InputError(
                f"the toolbox has no {name!r}, only {', '.join(vars(toolbox))}; if yours has another name, "
                f"add toolbox.register({name!r}, toolbox.that_name)"
            )
        setattr(own, str(name), operator)
    own.register("population", _initial, first, getattr(own, first))
    return own


def own_size(toolbox: base.Toolbox) -> int | None:
    """The size of the population, if the toolbox's `population` needs to be told none."""
    if not hasattr(toolbox, "population") or not _takes(toolbox.population):
        return None
    with GlobalRandom(0).installed():
        return len(toolbox.population())


def try_out(toolbox: base.Toolbox, settings: Mapping[str, Any]) -> list[Any]:
    """Run DEAP's own loop for a generation, on fitnesses that are made up. Returns its first individuals."""
    size = min(settings.get("population", TRIED), TRIED)
    try:
        (first, outcome), (_, repeated) = (_one_generation(toolbox, size, settings) for _ in range(2))
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"a generation of DEAP's own loop fails with this toolbox, on made-up fitnesses: {error!r}"
        ) from error
    if not np.array_equal(outcome, repeated):
        raise InputError(
            "one seed gives two different runs of this toolbox; its operators must draw only from the "
            "modules random and numpy.random, and keep nothing from one run to the next"
        )
    if not settings.get("lambda_") and size >= _LEAST_TO_JUDGE:
        with GlobalRandom(0).installed():
            selected = toolbox.select(list(first), size)
        if len({individual.fitness.wvalues for individual in selected}) == size:
            warn(
                "this toolbox's select keeps every individual, as selNSGA2 and selBest do in eaSimple, so "
                "fitness decides nothing; give lambda_=, the number of children, to run eaMuPlusLambda",
                stacklevel=3,
            )
    return first


def check_evaluate(evaluate: Callable[[Any], Any], individual: Any) -> None:
    """The problem evaluates programs in place of this function, and hands back nothing but numbers."""
    is_changed = is_nested = False
    with suppress(Exception), GlobalRandom(0).installed():  # a program may fail
        del individual.fitness.values
        before = fingerprint(individual)
        values = evaluate(individual)
        del individual.fitness.values
        is_changed = fingerprint(individual) != before
        is_nested = any(np.size(value) > 1 for value in values)
    if is_changed:
        raise InputError(
            "the toolbox's evaluate changes the individual or stores something on it, which the operators would "
            "not see here; return that in the fitness or, if they do not need it, unregister evaluate"
        )
    if is_nested:
        raise InputError("the toolbox's fitness holds several numbers under one weight; give each a weight")


def _one_generation(toolbox: base.Toolbox, size: int, settings: Mapping[str, Any]) -> tuple[list[Any], Any]:
    """The first individuals, and the hashes of their children."""
    toolbox = copy(toolbox)
    toolbox.register("evaluate", lambda one: [random.random() for _ in one.fitness.weights])
    chances = settings["cxpb"], settings["mutpb"]
    with GlobalRandom(0).installed():
        first = toolbox.population(size)[:size]
        if not all(isinstance(one, list) and hasattr(one, "fitness") for one in first):
            raise InputError(
                "the toolbox's individuals must be trees, or lists of trees, that have a fitness"
            )
        if settings.get("lambda_"):
            last, _ = algorithms.eaMuPlusLambda(list(first), toolbox, size, size, *chances, 1, verbose=False)
        else:
            last, _ = algorithms.eaSimple(list(first), toolbox, *chances, 1, verbose=False)
    return first, population_of([list(individual) for individual in last]).hashes


def _initial(name: str, make: Callable[..., Any], size: int) -> list[Any]:
    """At least `size` individuals, from the toolbox's operator of that name."""
    individuals: list[Any] = []
    for _ in range(size):
        if name == "individual":
            individuals.append(make())
        elif _takes(make, n=size):
            individuals += make(n=size)
        else:
            individuals += make(size) if _takes(make, size) else make()
        if len(individuals) >= size:
            break
    for individual in individuals:
        if hasattr(individual, "fitness"):
            del individual.fitness.values  # one that is loaded from a file may have had another problem
    return individuals


def _takes(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True
