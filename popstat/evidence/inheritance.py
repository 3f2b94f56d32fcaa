"""How blocks spread through the generations of runs, and how often breeding keeps them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evolve import Population
from evolve.programs.fragments import Fragment, Matcher
from evolve.programs.index import TreeIndex
from evolve.programs.population import NO_PARENT
from evolve.search import generator
from popstat.evidence.logs import Run, spread_generations

SAMPLED = 150  # programs of each generation but the first and the last, which are counted in full
BREEDINGS = 6  # pairs of successive generations
CHILDREN = 60  # in each
LEAST_PARENTS = 20  # for a share of children to be given
_NODES_AT_ONCE = 500_000


class BlockHistory(NamedTuple):
    """How common some blocks are through one run, and how often children inherit them."""

    generations: list[int]
    shares: np.ndarray  # [generation, block]: of the programs, clones included
    parents: np.ndarray  # for each block: the sampled children whose parent has it
    inherited: np.ndarray  # and those of them that have it too


def block_histories(
    runs: Sequence[Run], blocks: list[list[Fragment]], commutes: Collection[str], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For each block its text, runs, first_share, last_share and kept; and the table of all shares.

    A block is given as its spellings. The first names it, and a program may have any.
    """
    names = [str(spellings[0]) for spellings in blocks]
    histories = [history(runs[k], blocks, commutes, generator(seed, k, "history")) for k in range(len(runs))]
    first, last = (np.array([one.shares[end] for one in histories]) for end in (0, -1))
    parents = pd.Series(sum(one.parents for one in histories))
    summary = {
        "block": names,
        "runs": (last > 0).sum(axis=0),
        "first_share": first.mean(axis=0),
        "last_share": last.mean(axis=0),
        "kept": sum(one.inherited for one in histories) / parents.where(parents >= LEAST_PARENTS),
    }
    shares = [
        pd.DataFrame(
            {
                "block": np.tile(names, len(one.generations)),
                "run": run,
                "generation": np.repeat(one.generations, len(names)),
                "share": one.shares.ravel(),
            }
        )
        for run, one in enumerate(histories)
    ]
    return pd.DataFrame(summary).round(4), pd.concat(shares, ignore_index=True).round(4)


def history(
    run: Run, blocks: list[list[Fragment]], commutative: Collection[str], rng: np.random.Generator
) -> BlockHistory:
    generations = spread_generations(run)
    counted = [run[generation] for generation in generations]
    counted[1:-1] = [_sample(programs, SAMPLED, rng) for programs in counted[1:-1]]
    later = [generation for generation in sorted(run) if generation - 1 in run]
    bred = [
        _parents_and_children(run[later[place] - 1], run[later[place]], rng) for place in _evenly(len(later))
    ]
    parts = [*counted, *(parents for parents, _ in bred), *(children for _, children in bred)]

    has = carried(Population.join(parts), [one for spellings in blocks for one in spellings], commutative)
    has = np.logical_or.reduceat(has, np.cumsum([0, *map(len, blocks)])[:-1], axis=1)
    *by_generation, in_bred = np.split(has, np.cumsum(list(map(len, counted))))
    in_parents, in_children = np.split(in_bred, 2)
    shares = np.array([part.sum(axis=0) / max(len(part), 1) for part in by_generation])
    return BlockHistory(generations, shares, in_parents.sum(axis=0), (in_parents & in_children).sum(axis=0))


def carried(programs: Population, blocks: list[Fragment], commutative: Collection[str]) -> np.ndarray:
    """[program, block]. An index needs ten times its programs' memory, so it holds only some at a time."""
    has = np.empty((len(programs), len(blocks)), bool)
    step = 1 + _NODES_AT_ONCE * len(programs) // max(len(programs.symbols), 1)
    for start in range(0, len(programs), step):
        matcher = Matcher(TreeIndex(programs.take(slice(start, start + step))), commutative)
        for column, block in enumerate(blocks):
            has[start : start + step, column] = matcher.carriers(block)
    return has


def _parents_and_children(
    before: Population, after: Population, rng: np.random.Generator
) -> tuple[Population, Population]:
    """Some children that differ from their parents, and before them, the parent of each."""
    parents = after.column("parents")
    known = np.flatnonzero((parents != NO_PARENT) & (after.sizes > 0))
    hashes = Population.join([before, after]).hashes  # their languages may differ
    changed = known[hashes[len(before) + known] != hashes[parents[known]]]
    children = rng.permutation(changed)[:CHILDREN]
    return before.take(parents[children]), after.take(children)


def _sample(programs: Population, most: int, rng: np.random.Generator) -> Population:
    return programs.take(rng.permutation(len(programs))[:most])


def _evenly(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, BREEDINGS)).astype(int)
