"""One population's network in one view."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from evolve import Population
from evolve.programs.positions import Positions
from popstat.networks.bases import Columns
from popstat.networks.families import FamilyScores
from popstat.networks.order import search_orders
from popstat.options import Method
from popstat.views.view import View, ViewTable

MIN_DISTINCT = 10  # among fewer programs, any edge would be an accident


class LearnedNetwork(NamedTuple):
    """Each column's parents, with the scores that chose them."""

    parents: list[Columns]
    score: float
    families: FamilyScores
    note: str = ""  # why it is empty, if it had to be


def fittest(population: Population, share: float) -> Population:
    """Empty programs, which stand for failures, are left out."""
    best = population.best(ceil(round(share * len(population), 6))) if share < 1 else population
    return best if best.sizes.all() else best.take(best.sizes > 0)


def learn(view: View, table: ViewTable, method: Method, rng: np.random.Generator) -> LearnedNetwork:
    families = view.families(table, method)
    note = ""
    if len(table.programs.first_copies) < MIN_DISTINCT:
        note = f"fewer than {MIN_DISTINCT} distinct programs"
    elif (families.counts.n_states > 1).sum() < 2:
        note = "fewer than 2 columns vary"
    if note or not families.allowed.any():
        return LearnedNetwork([()] * len(table.columns), float(families.alone().sum()), families, note)
    if method.learner == "order" or view.is_conditional:
        return LearnedNetwork(*search_orders(families, method.max_parents, rng), families)
    from popstat.networks.greedy import climb  # pgmpy takes each worker over a second to import

    parents = climb(method.learner, families, method.max_parents)
    return LearnedNetwork(parents, families.total(parents), families)


def bootstrap(
    view: View, programs: Population, positions: Positions, method: Method, rng: np.random.Generator
) -> Mapping[frozenset[int], float]:
    """The share of resampled populations in which each pair of columns is joined.

    A program that is drawn twice has twice the weight, even in a view that counts clones once.
    """
    table = view.tabulate(programs, positions)
    owners, count = view.row_programs(table), len(table.programs)
    found: Counter[frozenset[int]] = Counter()
    for _ in range(method.bootstrap):
        weights = np.bincount(rng.integers(max(count, 1), size=count), minlength=count)
        structure = learn(
            view, replace(table, cells=table.cells.repeat(weights[owners], axis=1)), method, rng
        )
        for child, parents in enumerate(structure.parents):
            found.update(frozenset((parent, child)) for parent in parents)
    return {pair: count / method.bootstrap for pair, count in found.items()}
