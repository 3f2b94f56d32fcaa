"""Shortening a program with the subtrees that the runs found, where they compute the same as its own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evolve import Population
from evolve.programs.index import TreeIndex
from evolve.programs.splicing import Splices, spliced
from evolve.programs.typechecking import is_well_typed
from popstat.evidence.behaviour import Behaviour, distinct_subtrees, fingerprints

CASES = 256
MOST_SUBTREES = 4000  # the smallest, so that their outputs take a few megabytes


def shortened(program: Population, others: Sequence[Population], behaviour: Behaviour) -> Population:
    """The greatest saving comes first. Only the behaviour's cases are checked, so the result needs a test."""
    pool, _ = distinct_subtrees(Population.join(others))
    pool = pool.take(np.argsort(pool.sizes, kind="stable")[:MOST_SUBTREES])
    prints = pd.Index(fingerprints(behaviour.outputs(pool)))
    pool, prints = pool.take(~prints.duplicated()), prints.drop_duplicates()
    while True:
        index = TreeIndex(program)
        own = index.subtrees(np.arange(program.sizes[0]))
        twins = prints.get_indexer(fingerprints(behaviour.outputs(own)))
        nodes = np.flatnonzero((twins >= 0) & (pool.sizes[twins] < own.sizes))
        starts, stops = pool.offsets[twins[nodes]], pool.offsets[twins[nodes] + 1]
        splices = Splices(np.arange(len(nodes)), nodes, index.end[nodes], starts, stops)
        children = spliced(program, np.zeros_like(nodes), splices, pool.symbols, pool.constants)
        children = children.take(is_well_typed(children))
        if not len(children):
            return program
        program = children.take([int(children.sizes.argmin())])
