"""Populations with real GP shapes and clones, whose symbols are drawn afresh with a known dependency."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from evolve import Language, Population, search
from evolve.gp import GP
from evolve.problems import find_problem
from evolve.programs.index import AT_DEPTH, TO_LEFT, TO_PARENT, TO_RIGHT, TreeIndex
from evolve.programs.positions import Positions, occupancy
from popstat.options import Method
from popstat.views.learning import learn
from popstat.views.view import VIEWS

PAIRS = {  # a dependency of each relation, between two well occupied positions
    "parent": ("r.0", "r.0.1"),
    "sibling": ("r.1.0", "r.1.1"),
    "uncle": ("r.0", "r.1.0"),
    "grandparent": ("r", "r.1.1"),
}


def gp_shapes(
    population: int, seed: int, generations: tuple[int, ...] = (3, 13, 25, 40)
) -> Iterator[Population]:
    problem = find_problem("pagie")
    sampler = GP(problem.language, np.random.default_rng(seed), population=population, max_height=5)
    for generation, _ in enumerate(islice(search(sampler, problem), max(generations) + 1)):
        if generation in generations:
            yield sampler.population


def planted(
    shapes: Population,
    rng: np.random.Generator,
    symbols: int = 8,
    skew: float = 0,
    pair: tuple[str, str] | None = None,
    relative: str | None = None,
    strength: float = 0,
    depth: int | None = None,
) -> Population:
    """Each distinct program gets independent symbols, with frequencies proportional to 1 / rank ** skew.

    Then, with probability `strength`, the second position of `pair` takes the rank of the first, or every
    node (at `depth`, if given) takes that of its `relative`. Programs are copied as often as in `shapes`.
    """
    _, firsts, copies = np.unique(shapes.hashes, return_index=True, return_inverse=True)
    programs, half = shapes.take(firsts), symbols // 2
    weights = 1 / np.arange(1, half + 1) ** skew
    ranks = rng.choice(half, len(programs.symbols), p=weights / weights.sum())
    linked = TreeIndex(programs).links
    causes = _causes(linked, pair, relative)
    copying = (causes >= 0) & (rng.random(len(ranks)) < strength)
    for level in range(6) if depth is None else [depth]:
        nodes = copying & (linked[:, AT_DEPTH] == level)
        ranks[nodes] = ranks[causes[nodes]]
    language = Language.of({f"f{rank}": 2 for rank in range(half)}, [f"t{rank}" for rank in range(half)])
    is_terminal = programs.language.arities[programs.symbols] == 0
    return replace(programs, language=language, symbols=ranks + half * is_terminal).take(copies)


def found(programs: Population, view: str) -> set[frozenset[str]]:
    """The pairs of columns that the default analysis joins."""
    table = VIEWS[view].tabulate(programs, Positions.most_occupied(occupancy(programs, 63), 63))
    parents = learn(VIEWS[view], table, Method(), np.random.default_rng(0)).parents
    return {
        frozenset((table.columns[p], child))
        for child, ps in zip(table.columns, parents, strict=True)
        for p in ps
    }


def _causes(linked: np.ndarray, pair: tuple[str, str] | None, relative: str | None) -> np.ndarray:
    parent, left, right = (np.append(linked[:, link], -1) for link in (TO_PARENT, TO_LEFT, TO_RIGHT))
    if relative:
        uncle = np.where(left[parent] < 0, right[parent], left[parent])
        return {"parent": parent, "sibling": left, "uncle": uncle, "grandparent": parent[parent]}[relative][
            :-1
        ]
    causes = np.full(len(parent), -1)
    if pair:
        first_child = np.where(np.roll(parent, -1) == np.arange(len(parent)), np.arange(len(parent)) + 1, -1)
        ends = []
        for name in pair:
            nodes = np.flatnonzero(parent[:-1] < 0)
            for slot in name.split(".")[1:]:
                nodes = first_child[nodes] if slot == "0" else right[first_child[nodes]]
            ends.append(nodes)
        causes[ends[1]] = ends[0]
    return causes[:-1]
