"""Groups of symbols that interact wherever they stand.

These are the trials of `couplings` on distant nodes, with a dozen symbols at each node in place of two.
One reversal involves four symbols; a whole grid shows which two of them caused it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from evolve import Language, Population
from evolve.programs.index import TreeIndex
from evolve.programs.typechecking import read_types
from popstat.evidence.evaluator import Evaluator, exceeds
from popstat.evidence.grids import TrialGrids
from popstat.evidence.pairs import are_distant
from popstat.evidence.substitutes import Substitutes

ALPHA = 0.005  # the chance of any false group
MIN_SIDE, MAX_SIDE = 4, 12  # the symbols tried at one node
MEETINGS = 400  # how often a study tries each two symbols together, if its budget allows
MIN_MEETINGS = 20
MAX_SYMBOLS = 256
REVERSED_SHARE = 0.25  # of a symbol's rivals, for it to count as interacting
CONTRAST = 5  # how much more often a group's symbols interact with each other than with the rest
COLUMNS = ["group", "symbol", "inside"]


def candidates(language: Language) -> np.ndarray:
    """The symbols with enough rivals to take part."""
    substitutes = Substitutes(language)
    return np.unique(substitutes.symbols[substitutes.choices >= MIN_SIDE])


def count_interactions(
    shapes: Population, evaluator: Evaluator, programs: int, repeats: int, rng: np.random.Generator
) -> np.ndarray:
    """How often each two candidates met and interacted, in up to `programs` changed programs.

    The axes are two independent halves of the trials, meetings or interactions, and the two candidates.
    Only the shapes of the given programs are kept: evolved ones have lost the variety that groups need.
    """
    substitutes = Substitutes(shapes.language)
    signatures = substitutes.redrawn(read_types(shapes).signatures, rng)
    symbols = substitutes.symbols[signatures]
    index = TreeIndex(replace(shapes, symbols=symbols, constants=substitutes.constants(signatures, rng)))
    pairs = _distant_pairs(index, substitutes.choices[signatures], programs, rng)
    taking_part = candidates(shapes.language)
    counts = np.zeros((2, 2, len(taking_part), len(taking_part)), np.int64)
    kinds = substitutes.kinds[signatures[pairs]]
    for both_kinds in np.unique(kinds, axis=0):
        alike = pairs[(kinds == both_kinds).all(axis=1)]
        rows, columns = (
            _rivals(np.flatnonzero(substitutes.kinds == kind), len(alike), rng) for kind in both_kinds
        )
        constants = substitutes.constants(rows, rng), substitutes.constants(columns, rng)
        rows, columns = substitutes.symbols[rows], substitutes.symbols[columns]
        errors = TrialGrids(alike, rows, columns, *constants).errors(index, evaluator, repeats)
        interacted = _changes_rank(errors) & _changes_rank(errors.swapaxes(1, 2)).swapaxes(1, 2)
        half = index.program[alike[:, :1, None]] % 2
        cells = taking_part.searchsorted(rows)[:, :, None], taking_part.searchsorted(columns)[:, None, :]
        np.add.at(counts[:, 0], (half, *cells), 1)
        np.add.at(counts[:, 1], (half, *cells), interacted)
    return counts


def _distant_pairs(
    index: TreeIndex, choices: np.ndarray, programs: int, rng: np.random.Generator
) -> np.ndarray:
    """As many pairs as `programs` pays for, given how many symbols each node may have."""
    sides = np.minimum(choices, MAX_SIDE)
    usable = np.flatnonzero(sides >= MIN_SIDE)
    if not len(usable):
        return np.empty((0, 2), int)
    ones = rng.choice(usable, 4 * programs // sides[usable].min() ** 2 + 1)
    own = index.program[usable]
    first, last = (own.searchsorted(index.program[ones], side) for side in ("left", "right"))
    pairs = np.column_stack([ones, usable[rng.integers(first, last)]])
    pairs = pairs[are_distant(index, *pairs.T)]
    return pairs[sides[pairs].prod(axis=1).cumsum() <= programs]


def _rivals(signatures: np.ndarray, grids: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(np.tile(signatures, (grids, 1)), axis=1)[:, :MAX_SIDE]


def _changes_rank(errors: np.ndarray) -> np.ndarray:
    """For each cell of each grid, whether its row's standing among the rows is not what most columns give."""
    is_worse = exceeds(errors.min(axis=3)[:, :, None], errors.max(axis=3)[:, None, :])  # in every repeat
    orders = is_worse.astype(np.int8) - is_worse.swapaxes(1, 2)  # by grid, row, rival row and column
    usual = np.median(orders, axis=3, keepdims=True)
    reversals = (orders * usual < 0).sum(axis=2)
    return reversals >= max(2, REVERSED_SHARE * (errors.shape[1] - 1))


def confirmed_groups(counts: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    """A row for each symbol in a group, from the `count_interactions` of all runs added up.

    One half of the trials suggests groups, and the other must confirm them.
    """
    counts = (counts + counts.swapaxes(2, 3)) * (1 - np.eye(len(names), dtype=int))
    suggested = _communities(counts[0, 1])
    confirmed = [group for group in suggested if _chance(counts[1], group) * len(suggested) < ALPHA]
    meetings, interactions = counts.sum(axis=0)
    rows = []
    groups = [
        _members(meetings, interactions, group)
        for group in _communities(interactions)
        if any((group & seen).sum() > seen.sum() / 2 for seen in confirmed)
    ]
    for number, group in enumerate(sorted((g for g in groups if g.sum() > 1), key=np.argmax), 1):
        for symbol in np.flatnonzero(group).tolist():
            inside = interactions[symbol, group].sum() / interactions[symbol].sum()
            rows.append((number, names[symbol], inside))
    return pd.DataFrame(rows, columns=COLUMNS)


def _communities(interactions: np.ndarray) -> list[np.ndarray]:
    """Masks of symbols that interact mostly with each other."""
    if not interactions.any():
        return []
    import networkx as nx  # which workers would import for nothing

    found = nx.community.louvain_communities(nx.from_numpy_array(interactions), seed=0)
    return [np.isin(np.arange(len(interactions)), list(symbols)) for symbols in found if len(symbols) > 1]


def _chance(counts: np.ndarray, group: np.ndarray) -> float:
    """The chance of so many interactions inside a group, were they only twice as likely as across its edge."""
    meetings, interactions = counts[:, group][:, :, group].sum(axis=(1, 2)) // 2
    meetings_across, interactions_across = counts[:, group][:, :, ~group].sum(axis=(1, 2))
    if not interactions or not meetings_across:
        return 1.0
    share = 2 * meetings / (2 * meetings + meetings_across)
    return float(bdtrc(interactions - 1, interactions + interactions_across, share))


def _members(meetings: np.ndarray, interactions: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Those of a group's symbols that clearly belong to it."""
    inside, outside = (
        interactions[:, side].sum(axis=1) / np.maximum(meetings[:, side].sum(axis=1), 1)
        for side in (group, ~group)
    )
    return group & (interactions[:, group].sum(axis=1) > 1) & (inside > CONTRAST * outside)
