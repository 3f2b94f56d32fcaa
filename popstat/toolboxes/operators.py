"""The operators of a user's toolbox, and the trial that they must pass before any run."""

import inspect
import random
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from deap import algorithms, base

from evolve import InputError, Population
from evolve.errors import warn
from evolve.fingerprint import fingerprint
from evolve.stock.global_random import GlobalRandom
from popstat.sources.trees import population_of

TRIED = 100  # individuals
_LEAST_TO_JUDGE = 20  # individuals. Of fewer, a selection may take each one once by chance


class TrialGeneration(NamedTuple):
    """What a toolbox makes of fitnesses that are made up."""

    parents: list[Any]
    children: list[int]  # their hashes


def operators_of(toolbox: base.Toolbox, cxpb: float, mutpb: float) -> base.Toolbox:
    """Only what breeding needs, as it is now. The user's `map` may hold processes, which cannot be sent on."""
    first = "population" if hasattr(toolbox, "population") else "individual"
    own = base.Toolbox()
    varying = [name for name, chance in {"mate": cxpb, "mutate": mutpb}.items() if chance]
    for name in first, "clone", "select", *varying:
        if not callable(operator := getattr(toolbox, name, None)):
            raise InputError(
                f"the toolbox has no {name!r}, only {', '.join(vars(toolbox))}; if yours has another name, "
                f"add toolbox.register({name!r}, toolbox.that_name)"
            )
        setattr(own, name, operator)
    own.register("population", _initial, first, getattr(own, first))
    return own


def own_size(toolbox: base.Toolbox) -> int | None:
    """The size of the population, if the toolbox's `population` needs to be told none."""
    if not hasattr(toolbox, "population") or not _takes(toolbox.population):
        return None
    with GlobalRandom(0).installed():
        return len(toolbox.population())


def programs_of(individuals: list[Any]) -> Population:
    return population_of([list(individual) for individual in individuals])  # without their fitnesses


def try_out(toolbox: base.Toolbox, settings: Mapping[str, Any]) -> TrialGeneration:
    """One generation, which must neither fail nor change when it is made again."""
    try:
        trial, repeated = (trial_generation(toolbox, settings) for _ in range(2))
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"a generation of DEAP's own loop fails with this toolbox, on made-up fitnesses: {error!r}"
        ) from error
    if trial.children != repeated.children:
        raise InputError(
            "one seed gives two different runs of this toolbox; its operators must draw only from the "
            "modules random and numpy.random, and keep nothing from one run to the next"
        )
    if not settings.get("lambda_") and (size := len(trial.parents)) >= _LEAST_TO_JUDGE:
        with GlobalRandom(0).installed():
            selected = toolbox.select(list(trial.parents), size)
        if len({individual.fitness.wvalues for individual in selected}) == size:
            warn(
                "this toolbox's select keeps every individual, as selNSGA2 and selBest do in eaSimple, so "
                "fitness decides nothing; give lambda_=, the number of children, to run eaMuPlusLambda",
                stacklevel=3,
            )
    return trial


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


def trial_generation(toolbox: base.Toolbox, settings: Mapping[str, Any]) -> TrialGeneration:
    """Run DEAP's own loop for a generation, always from one seed, on fitnesses that are made up."""
    size = min(settings.get("population", TRIED), TRIED)
    toolbox = copy(toolbox)
    toolbox.register("evaluate", lambda one: [random.random() for _ in one.fitness.weights])
    chances = [0.5 if settings[name] else 0 for name in ("cxpb", "mutpb")]  # a rare operator is tried too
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
    return TrialGeneration(first, programs_of(last).hashes.tolist())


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
