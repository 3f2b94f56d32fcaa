"""The commonest fragments of a population, grown from small to large. It never looks at an error."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from evolve.programs.fragments import Fragment, Matcher

KEPT = {2: 200, 3: 250, 4: 120, 5: 50, 6: 20, 7: 20}  # by size, in each class of `hole_class`
MOST_SLOTS = 8  # later arguments are always holes


class Level(NamedTuple):
    """The kept fragments of one size, and a row for each way in which one matches at a kind of node."""

    fragments: list[Fragment]
    codes: np.ndarray  # of each fragment: a hash to which each argument adds a term
    holes: np.ndarray  # of each fragment
    kind: np.ndarray  # of each row
    fragment: np.ndarray
    last_slot: np.ndarray  # the row's last argument that is no hole, or -1
    at_kinds: sparse.csr_array  # [kind, fragment]: the rows again, without repeats


def hole_class(holes: np.ndarray) -> np.ndarray:
    """Fragments with many holes are the commonest, so each class has a quota of its own."""
    return np.minimum(holes, 2)


def mine(matcher: Matcher, weights: np.ndarray) -> tuple[list[Fragment], sparse.csr_array]:
    """The fragments of two nodes or more, and [program, fragment]: their copies. Programs have `weights`."""
    kinds = _Kinds(matcher, weights)
    levels = {1: kinds.symbols()}
    for size, quota in KEPT.items():
        levels[size] = kinds.grown([(levels[own], levels[size - own]) for own in range(1, size)], quota)
    mined = [levels[size] for size in KEPT]
    ones = np.ones(len(kinds.of_node), np.float32)
    in_programs = sparse.csr_array((ones, kinds.of_node, matcher.programs.offsets))
    at_kinds = sparse.hstack([level.at_kinds for level in mined], format="csr")
    return [fragment for level in mined for fragment in level.fragments], in_programs @ at_kinds


class _Kinds:
    """Nodes of one kind have the same subtree as deep as any fragment reaches, so one stands for all."""

    def __init__(self, matcher: Matcher, weights: np.ndarray) -> None:
        self.matcher = matcher
        symbols = matcher.programs.symbols.astype(np.uint64)
        by_slot = [np.flatnonzero(matcher.index.arity > slot) for slot in range(MOST_SLOTS)]
        children = [matcher.index.child(nodes, slot) for slot, nodes in enumerate(by_slot)]
        codes = own = _scrambled(symbols)
        for _ in range(max(KEPT) - 1):
            below, codes = codes, own.copy()
            for slot, nodes in enumerate(by_slot):
                codes[nodes] += _scrambled(below[children[slot]] + np.uint64(slot))
        self.of_node, distinct = pd.factorize(codes)
        self.example = np.empty(len(distinct), int)
        self.example[self.of_node] = np.arange(len(codes))
        self.weight = np.bincount(self.of_node, weights[matcher.index.program])
        self.symbol = matcher.programs.symbols[self.example].astype(int)

    def symbols(self) -> Level:
        language = self.matcher.programs.language
        fragments = [Fragment(symbol, (None,) * symbol.arity) for symbol in language.symbols]
        codes = _scrambled(np.arange(len(language), dtype=np.uint64))
        kinds = np.arange(len(self.symbol))
        return self._level(fragments, codes, kinds, self.symbol, np.full(len(kinds), -1))

    def grown(self, splits: list[tuple[Level, Level]], quota: int) -> Level:
        """Each fragment is a smaller one, its stem, with one more argument after its last."""
        rows = pd.concat([self._joined(*split).assign(split=k) for k, split in enumerate(splits)])
        candidate, codes = pd.factorize(rows.code.to_numpy())
        example = np.empty(len(codes), int)
        example[candidate] = np.arange(len(candidate))
        candidates = pd.DataFrame(
            {
                "weight": np.bincount(candidate, self.weight[rows.kind]),
                "holes": hole_class(rows.holes.to_numpy()[example]),
            }
        )
        kept = (
            candidates.sort_values("weight", ascending=False, kind="stable")
            .groupby("holes")
            .head(quota)
            .index
        )
        fragments = []
        for row in rows.iloc[example[kept]].itertuples():
            stems, arguments = splits[row.split]
            commutes = self.matcher.commutes[self.symbol[row.kind]]
            fragments.append(
                stems.fragments[row.stem].filled(row.slot, arguments.fragments[row.argument], commutes)
            )
        number = np.full(len(codes), -1)
        number[kept] = np.arange(len(kept))
        rows = rows.assign(fragment=number[candidate])[number[candidate] >= 0]
        return self._level(
            fragments, codes[kept], *(rows[name].to_numpy() for name in ("kind", "fragment", "slot"))
        )

    def _joined(self, stems: Level, arguments: Level) -> pd.DataFrame:
        """A row for each match of a stem, later slot, and match of an argument in that slot."""
        slots = self.matcher.index.arity[self.example[stems.kind]].clip(max=MOST_SLOTS)
        row, slot = _ranges(stems.last_slot + 1, slots)
        child = self.of_node[self.matcher.index.child(self.example[stems.kind[row]], slot)]
        matches = arguments.at_kinds
        pair, entry = _ranges(matches.indptr[child], matches.indptr[child + 1])
        kind, stem, slot = stems.kind[row[pair]], stems.fragment[row[pair]], slot[pair]
        argument = matches.indices[entry]
        place = np.where(self.matcher.commutes[self.symbol[kind]], 0, slot).astype(np.uint64)
        code = stems.codes[stem] + _scrambled(arguments.codes[argument] + place)
        holes = stems.holes[stem] - 1 + arguments.holes[argument]
        return pd.DataFrame(dict(kind=kind, stem=stem, slot=slot, argument=argument, code=code, holes=holes))

    def _level(
        self,
        fragments: list[Fragment],
        codes: np.ndarray,
        kind: np.ndarray,
        fragment: np.ndarray,
        last_slot: np.ndarray,
    ) -> Level:
        shape = len(self.symbol), len(fragments)
        at_kinds = sparse.csr_array((np.ones(len(kind), bool), (kind, fragment)), shape).astype(np.float32)
        holes = np.array([part.holes for part in fragments], int)
        return Level(fragments, codes, holes, kind, fragment, last_slot, at_kinds)


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (k, value) with starts[k] <= value < stops[k]."""
    lengths = stops - starts
    which = np.repeat(np.arange(len(lengths)), lengths)
    return which, np.arange(len(which)) + (stops - lengths.cumsum())[which]


def _scrambled(codes: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(codes + np.uint64(1))
