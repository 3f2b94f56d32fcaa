"""The commonest fragments of a population, grown from small to large. It never looks at an error."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from evolve.programs.fragments import Fragment, Matcher

KEPT = {2: 200, 3: 250, 4: 120, 5: 50, 6: 20, 7: 20}  # by size, for each of: no hole, one hole, more
MOST_SLOTS = 8  # later arguments are always holes


class MinedFragments(NamedTuple):
    """The kept fragments of one size, with a row for each way in which one matches at a distinct subtree."""

    fragments: list[Fragment]
    hashes: np.ndarray  # of each fragment: a hash to which each argument adds a term
    holes: np.ndarray  # of each fragment
    subtree: np.ndarray  # of each row
    fragment: np.ndarray
    last_slot: np.ndarray  # the row's last argument that is no hole, or -1
    at_subtrees: sparse.csr_array  # [subtree, fragment]: the rows again, without repeats


def mine(matcher: Matcher, weights: np.ndarray) -> tuple[list[Fragment], sparse.csr_array]:
    """The fragments of two nodes or more, and [program, fragment]: their copies. Programs have `weights`."""
    miner = _Miner(matcher, weights)
    by_size = {1: miner.symbols()}
    for size, quota in KEPT.items():
        by_size[size] = miner.grown([(by_size[own], by_size[size - own]) for own in range(1, size)], quota)
    mined = [by_size[size] for size in KEPT]
    ones = np.ones(len(miner.of_node), np.float32)
    in_programs = sparse.csr_array((ones, miner.of_node, matcher.programs.offsets))
    at_subtrees = sparse.hstack([part.at_subtrees for part in mined], format="csr")
    return [fragment for part in mined for fragment in part.fragments], in_programs @ at_subtrees


class _Miner:
    """Mines each distinct subtree once. Subtrees are the same if they agree as deep as any fragment reaches."""

    def __init__(self, matcher: Matcher, weights: np.ndarray) -> None:
        self.index, self.commutes = matcher.index, matcher.commutes
        symbols = matcher.programs.symbols.astype(np.uint64)
        by_slot = [np.flatnonzero(self.index.arity > slot) for slot in range(MOST_SLOTS)]
        children = [self.index.child(nodes, slot) for slot, nodes in enumerate(by_slot)]
        hashes = own = _scrambled(symbols)
        for _ in range(max(KEPT) - 1):
            below, hashes = hashes, own.copy()
            for slot, nodes in enumerate(by_slot):
                hashes[nodes] += _scrambled(below[children[slot]] + np.uint64(slot))
        self.of_node, distinct = pd.factorize(hashes)
        self.example = np.empty(len(distinct), int)
        self.example[self.of_node] = np.arange(len(hashes))
        self.weight = np.bincount(self.of_node, weights[self.index.program])
        self.symbol = matcher.programs.symbols[self.example].astype(int)

    def symbols(self) -> MinedFragments:
        language = self.index.programs.language
        fragments = [Fragment(symbol, (None,) * symbol.arity) for symbol in language.symbols]
        hashes = _scrambled(np.arange(len(language), dtype=np.uint64))
        subtrees = np.arange(len(self.symbol))
        return self._matched(fragments, hashes, subtrees, self.symbol, np.full(len(subtrees), -1))

    def grown(self, splits: list[tuple[MinedFragments, MinedFragments]], quota: int) -> MinedFragments:
        """Each fragment is a smaller one, its stem, with one more argument after its last."""
        rows = pd.concat([self._joined(*split).assign(split=k) for k, split in enumerate(splits)])
        candidate, hashes = pd.factorize(rows["hash"].to_numpy())
        example = np.empty(len(hashes), int)
        example[candidate] = np.arange(len(candidate))
        # Fragments with many holes are the commonest, so those with none or one have quotas of their own.
        holes = pd.Series(rows.holes.to_numpy()[example].clip(max=2))
        commonest_first = np.argsort(-np.bincount(candidate, self.weight[rows.subtree]), kind="stable")
        kept = holes[commonest_first].groupby(holes).head(quota).index
        fragments = []
        for row in rows.iloc[example[kept]].itertuples():
            stems, arguments = splits[row.split]
            commutes = self.commutes[self.symbol[row.subtree]]
            fragments.append(
                stems.fragments[row.stem].filled(row.slot, arguments.fragments[row.argument], commutes)
            )
        number = np.full(len(hashes), -1)
        number[kept] = np.arange(len(kept))
        rows = rows.assign(fragment=number[candidate])[number[candidate] >= 0]
        return self._matched(
            fragments, hashes[kept], *(rows[name].to_numpy() for name in ("subtree", "fragment", "slot"))
        )

    def _joined(self, stems: MinedFragments, arguments: MinedFragments) -> pd.DataFrame:
        """A row for each match of a stem, later slot, and match of an argument in that slot."""
        slots = self.index.arity[self.example[stems.subtree]].clip(max=MOST_SLOTS)
        row, slot = _ranges(stems.last_slot + 1, slots)
        child = self.of_node[self.index.child(self.example[stems.subtree[row]], slot)]
        matches = arguments.at_subtrees
        pair, entry = _ranges(matches.indptr[child], matches.indptr[child + 1])
        subtree, stem, slot = stems.subtree[row[pair]], stems.fragment[row[pair]], slot[pair]
        argument = matches.indices[entry]
        place = np.where(self.commutes[self.symbol[subtree]], 0, slot).astype(np.uint64)
        hashes = stems.hashes[stem] + _scrambled(arguments.hashes[argument] + place)
        holes = stems.holes[stem] - 1 + arguments.holes[argument]
        columns = dict(subtree=subtree, stem=stem, slot=slot, argument=argument, hash=hashes, holes=holes)
        return pd.DataFrame(columns)

    def _matched(
        self,
        fragments: list[Fragment],
        hashes: np.ndarray,
        subtree: np.ndarray,
        fragment: np.ndarray,
        last_slot: np.ndarray,
    ) -> MinedFragments:
        shape = len(self.symbol), len(fragments)
        is_match = sparse.csr_array((np.ones(len(subtree), bool), (subtree, fragment)), shape)
        holes = np.array([part.holes for part in fragments], int)
        return MinedFragments(
            fragments, hashes, holes, subtree, fragment, last_slot, is_match.astype(np.float32)
        )


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (k, value) with starts[k] <= value < stops[k]."""
    lengths = stops - starts
    which = np.repeat(np.arange(len(lengths)), lengths)
    return which, np.arange(len(which)) + (stops - lengths.cumsum())[which]


def _scrambled(hashes: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(hashes + np.uint64(1))
