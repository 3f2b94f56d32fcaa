"""Other libraries' programs in memory: DEAP's trees and gplearn's programs. They are only read."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain
from operator import iadd
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evolve import CONSTANT, InputError, Language, Population, Symbol, parse
from evolve.errors import warn
from evolve.programs.literals import plain
from evolve.programs.population import case_fingerprints
from popstat.sources.deap_types import deap_types
from popstat.sources.fitness import ErrorRule, mean_errors
from popstat.sources.listing import grafted, ranked, with_fitness

Meaning = tuple[Symbol, float]  # a node's symbol, and its value if it is a constant


class Snapshot(NamedTuple):
    """One generation of a user's run, with copies of only what the run may go on to change."""

    population: Callable[[], Population]  # does the rest of the work
    rule: ErrorRule | None = None  # if the programs have a DEAP fitness


def is_program(item: Any) -> bool:
    is_individual = hasattr(item, "fitness") and not isinstance(item, Population)
    return isinstance(item, str) or is_individual or _is_tree(item) or hasattr(item, "raw_fitness_")


def population_of(programs: Sequence[Any]) -> Population:
    return snapshot(programs).population()


def snapshot(
    programs: Sequence[Any], cases: bool | None = None, objective: int | None = None, room: float = np.inf
) -> Snapshot:
    """Of texts, DEAP individuals or gplearn programs. The error is minus a fitness that is maximised.

    Of more than `room` errors by case, only the fingerprints are kept.
    """
    if not len(programs):
        raise InputError("the population is empty")
    if isinstance(programs, Population):
        return Snapshot(lambda: programs)
    try:
        if isinstance(programs[0], list):
            return _deap_snapshot(programs, cases, objective, room)
        population = parse(programs) if isinstance(programs[0], str) else _gplearn(programs)
        return Snapshot(lambda: population)
    except (AttributeError, TypeError):
        if any(program is None for program in programs):
            raise InputError("the population has gaps; gplearn keeps only `_programs[-1]` whole") from None
        kinds = " and ".join(sorted({type(program).__name__ for program in programs}))
        raise InputError(f"expected texts, DEAP trees or gplearn programs of one kind, not {kinds}") from None


def _deap_snapshot(
    individuals: Sequence[Any], cases: bool | None, objective: int | None, room: float
) -> Snapshot:
    """The nodes need no copies: DEAP shares them among trees, so it replaces them and never edits one."""
    counts = [1] * len(individuals) if _is_tree(individuals[0]) else list(map(len, individuals))
    trees = individuals if _is_tree(individuals[0]) else list(chain.from_iterable(individuals))
    if not _is_tree(trees[0]):
        raise TypeError
    if hasattr(trees[0], "fitness") and not hasattr(individuals[0], "fitness"):
        raise InputError(
            "these are several populations; join the islands into one list, or record each apart"
        )
    nodes, sizes = _flattened(trees)
    columns: dict[str, Any] = {}
    rule = None
    if hasattr(individuals[0], "fitness"):
        values, rule = _deap_values([one.fitness for one in individuals], cases, objective)
        columns["errors"] = ranked(mean_errors(values), maximize=True)
        weights = np.resize(individuals[0].fitness.weights, rule.values)  # one may stand for all the cases
        columns["maximized"] = bool((weights[rule.counted] >= 0).all())
        if rule.objective is None:
            by_case = 0 - values
            columns["case_errors"] = by_case if by_case.size <= room else None
            columns["case_fingerprints"] = case_fingerprints(by_case)
    return Snapshot(lambda: replace(_deap_programs(nodes, sizes, counts), **columns), rule)


def _deap_programs(flat: list[Any], sizes: list[int], counts: list[int]) -> Population:
    """A run does not show its primitive set, so the types are those of the nodes that occur."""
    trees, nodes = _encode(flat, sizes, deap_meaning)
    _warn_of_namesakes(nodes)
    programs = grafted(trees, np.array(counts))
    roots = [flat[start].ret for start in trees.offsets[:-1].tolist()]
    types = deap_types(nodes, roots if programs is trees else [object])
    return replace(programs, language=replace(programs.language, types=types))


def _deap_values(
    fitnesses: Sequence[Any], cases: bool | None, objective: int | None
) -> tuple[np.ndarray, ErrorRule]:
    """A row of the values that count for each program, signed so that more is better.

    A weight's sign says whether its value is maximised. Its size does not count, as in DEAP's selection.
    """
    weights = np.abs(fitnesses[0].weights)
    rows = [fitness.wvalues for fitness in fitnesses]
    is_valid = np.array(list(map(bool, rows)))
    rows = list(filter(None, rows))
    if rows and len(weights) == 1 and np.ndim(rows[0][0]):  # all the cases in one array, under one weight
        rows = [np.ravel(row) for row in rows]
        weights = weights.repeat(len(rows[0]))
    rule = ErrorRule.of(len(weights), cases, objective)
    counted, weights = rule.counted, weights[rule.counted]
    is_kept = weights > 0  # DEAP keeps only a value's product with its weight
    if not is_kept.any():
        raise InputError(f"{rule}, but its weight is 0, so DEAP does not keep it")
    weighted = np.full((len(fitnesses), len(weights)), np.nan)
    if rows:
        weighted[is_valid] = [row[counted] for row in rows]
    return weighted.compress(is_kept, axis=1) / weights[is_kept], rule


def _is_tree(item: Any) -> bool:
    return isinstance(item, list) and bool(item) and hasattr(item[0], "arity") and hasattr(item[0], "ret")


def deap_meaning(node: Any) -> Meaning:
    """A node goes by the name that DEAP prints, so that it reads alike from memory and from text."""
    if node.arity or not hasattr(node, "value"):
        return Symbol(node.name, node.arity), 0.0
    value = node.value  # a renamed argument has its new name only here
    if isinstance(value, (float, int, np.number)) and not isinstance(value, bool):
        return CONSTANT, float(value)
    is_ephemeral = hasattr(node, "func")
    if is_ephemeral and not isinstance(value, str | bool | np.bool_):
        return Symbol(node.name, 0), 0.0  # its family's name
    return Symbol(plain(node.format()), 0), 0.0


def _gplearn(programs: Sequence[Any]) -> Population:
    names = programs[0].feature_names

    def meaning(node: Any) -> Meaning:
        if isinstance(node, float):
            return CONSTANT, node
        if isinstance(node, int | np.integer):
            return Symbol(f"X{node}" if names is None else str(names[node]), 0), 0.0
        return Symbol(node.name, node.arity), 0.0

    fitness = np.array([program.raw_fitness_ for program in programs], np.float64)
    encoded, _ = _encode(*_flattened([program.program for program in programs]), meaning)
    return with_fitness(encoded, fitness, bool(programs[0].metric.greater_is_better))


def _flattened(trees: Sequence[list[Any]]) -> tuple[list[Any], list[int]]:
    nodes: list[Any] = reduce(iadd, map(list.copy, trees), [])  # only a plain list extends another in bulk
    return nodes, list(map(len, trees))


def _encode(
    flat: list[Any], sizes: list[int], meaning: Callable[[Any], Meaning]
) -> tuple[Population, list[tuple[Symbol, Any]]]:
    """The programs, and each distinct node with its symbol. Trees share nodes, so each is looked at once."""
    copy_of, identities = pd.factorize(np.fromiter(map(id, flat), np.intp, len(flat)))
    examples = np.empty(len(identities), np.intp)
    examples[copy_of] = np.arange(len(flat))
    nodes = [flat[example] for example in examples.tolist()]
    symbols, values = zip(*map(meaning, nodes), strict=True)
    language = Language(tuple(sorted(set(symbols))))
    codes = {symbol: code for code, symbol in enumerate(language.symbols)}
    coded = np.array([codes[symbol] for symbol in symbols], np.int16)
    programs = Population.of(language, coded[copy_of], sizes, np.array(values)[copy_of])
    return programs, list(zip(symbols, nodes, strict=True))


def _warn_of_namesakes(nodes: Sequence[tuple[Symbol, Any]]) -> None:
    """Unnamed objects differ only in their addresses, which do not last from one run to the next."""
    unnamed = {(name, node.name) for (name, _), node in nodes if name.endswith(" object>")}
    for name, count in Counter(name for name, _ in unnamed).items():
        if count > 1:
            warn(
                f"{count} terminals count as the one symbol {name}; give addTerminal a name for each",
                stacklevel=2,
            )
