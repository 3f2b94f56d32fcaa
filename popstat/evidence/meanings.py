"""What fragments compute, so that `(* x 1.0)` is known for `x`, and `(- y y)` for a constant.

A fragment is run with a few small subtrees in its holes. Every fragment gets the same ones, hole by hole.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np
import pandas as pd

from evolve import CONSTANT, Language, Population
from evolve.programs.fragments import HOLE, Fragment
from evolve.programs.index import TreeIndex
from evolve.programs.interpreter import FUNCTIONS
from evolve.programs.synonyms import protected_name
from evolve.programs.typechecking import read_types
from popstat.evidence.behaviour import Behaviour, fingerprints, is_constant, standardised
from popstat.evidence.evaluator import spelt_number
from popstat.evidence.measures import are_inputs
from popstat.evidence.substitutes import Substitutes

FILLINGS = 4  # the ways in which holes are filled
CANDIDATES = 40  # subtrees of each type, among which the fillers are found
FILLER_SIZE = 4
HOLES = 3  # a fragment may only pass on one of its first few holes
CONSTANTS = "constants"  # stands for the meaning of every fragment that only builds one

Node = tuple[int, float]  # a symbol's index, and an ephemeral constant's value


def affordable_fragments(language: Language, evaluations: float) -> int:
    """How many `meanings` can take, after what it needs for the fillers and the lone symbols."""
    types = len(language.types.wanted(language.symbols))
    return max(int((evaluations - types * CANDIDATES) / FILLINGS) - len(language) - types * HOLES, 0)


def meanings(
    fragments: Sequence[Fragment], index: TreeIndex, behaviour: Behaviour, rng: np.random.Generator
) -> pd.DataFrame:
    """A row for each fragment, which must occur in the programs of `index`.

    `smallest` is the row of the smallest fragment that behaves alike. `disguised` is CONSTANTS, or the lone symbol
    or hole that the fragment amounts to, but for any factor and offset. Otherwise it is empty.
    """
    filler = _Filler(index, behaviour, rng)
    lone = filler.lone_symbols()
    programs = [filler.fillings(fragment) for fragment in [*fragments, *lone]] + filler.lone_holes()
    names = [*map(str, lone), *[HOLE] * (len(programs) - len(fragments) - len(lone))]
    outputs = filler.outputs([nodes for fillings in programs for nodes in fillings])
    are_constants = is_constant(outputs).reshape(-1, FILLINGS).min(axis=1)
    outputs = outputs.reshape(len(programs), -1)

    exact = fingerprints(outputs)
    loose = np.where(standardised(outputs).any(axis=1), fingerprints(outputs, up_to_scale=True), exact)
    own, terminals = len(fragments), [str(one) for one in lone if not one.holes]
    disguised = np.full(own, "", object)
    for row, name in enumerate(names, own):
        # Among truth values, `(not a)` is only a variable, but `(not (and _ _))` is a new function.
        keys = loose if behaviour.has_scale or name in terminals else exact
        disguised[keys[:own] == keys[row]] = name
    disguised[are_constants[:own]] = CONSTANTS
    lengths = pd.Series([fragment.size + fragment.holes for fragment in fragments])
    alike = pd.Series(exact[:own]).where(~are_constants[:own], 0)
    return pd.DataFrame({"smallest": lengths.groupby(alike).transform("idxmin"), "disguised": disguised})


def disguises_by_spelling(fragments: Iterable[Fragment], language: Language) -> list[str]:
    """For fragments that cannot be run: CONSTANTS for those like `(sin 0.5)` and `(- y y)`, and otherwise nothing.

    A language without variables, as the MAX problem's, has nothing else to build.
    """
    has_inputs = are_inputs(language).any()
    return [CONSTANTS if has_inputs and _spells_constant(one) else "" for one in fragments]


def _spells_constant(fragment: Fragment | None) -> bool:
    """Only the built-in functions count, since a user's own may read a sensor or a memory."""
    if fragment is None:
        return False
    if not fragment.arguments:
        return fragment.symbol == CONSTANT or not np.isnan(spelt_number(fragment.symbol))
    name = protected_name(fragment.symbol.name)
    if _spells_zero(fragment) or (name == "%" and _has_twin_leaves(fragment)):
        return True
    return name in FUNCTIONS and all(map(_spells_constant, fragment.arguments))


def _spells_zero(fragment: Fragment | None) -> bool:
    if fragment is None:
        return False
    name = protected_name(fragment.symbol.name)
    if name == "*":
        return any(map(_spells_zero, fragment.arguments))
    return spelt_number(fragment.symbol) == 0 or (name == "-" and _has_twin_leaves(fragment))


def _has_twin_leaves(fragment: Fragment) -> bool:
    """Two ephemeral constants have one name, but not one value."""
    first, *others = fragment.arguments or [None]
    return bool(first and others == [first] and not first.arguments and first.symbol != CONSTANT)


class _Filler:
    """Makes programs of fragments. The subtrees for a hole have stood where its type is wanted."""

    def __init__(self, index: TreeIndex, behaviour: Behaviour, rng: np.random.Generator) -> None:
        self._behaviour, self._language = behaviour, index.programs.language
        language = self._language
        self._codes = {symbol: code for code, symbol in enumerate(language.symbols)}
        self._takes = [own[0].takes for own in language.types.of_symbols(language.symbols)]
        constants = np.full(CANDIDATES, language.constant)
        self._constants = Substitutes(language).constants(constants, rng).tolist()
        wanted, sizes = read_types(index.programs).wanted, index.end - np.arange(len(index))
        self._fillers: dict[str, list[list[Node]]] = {}
        for number, name in enumerate(language.types.wanted(language.symbols)):
            nodes = rng.permutation(np.flatnonzero(wanted == number))
            nodes = nodes[np.argsort(sizes[nodes] > FILLER_SIZE, kind="stable")[: 20 * CANDIDATES]]
            if len(nodes):
                self._fillers[name] = self._varied(index.subtrees(nodes).distinct().take(slice(CANDIDATES)))

    def _varied(self, subtrees: Population) -> list[list[Node]]:
        """Those that differ from each other. A constant would hide what a fragment does, so it is a last resort."""
        outputs = self._behaviour.outputs(subtrees)
        is_distinct = ~pd.Index(fingerprints(outputs, self._behaviour.has_scale)).duplicated()
        varies = is_distinct & np.isfinite(outputs).all(axis=1) & ~is_constant(outputs)
        nodes = list(zip(subtrees.symbols.tolist(), subtrees.constants.tolist(), strict=True))
        chosen = np.flatnonzero(varies if varies.sum() >= FILLINGS else is_distinct)
        return [nodes[subtrees.offsets[k] : subtrees.offsets[k + 1]] for k in chosen]

    def lone_symbols(self) -> list[Fragment]:
        """Each symbol whose holes can be filled."""
        pairs = zip(self._language.symbols, self._takes, strict=True)
        return [Fragment(one, (None,) * one.arity) for one, takes in pairs if {*takes} <= {*self._fillers}]

    def lone_holes(self) -> list[list[list[Node]]]:
        return [
            [self._subtree(name, hole, filling) for filling in range(FILLINGS)]
            for name in self._fillers
            for hole in range(HOLES)
        ]

    def fillings(self, fragment: Fragment) -> list[list[Node]]:
        return [list(self._nodes(fragment, filling, count(), count())) for filling in range(FILLINGS)]

    def outputs(self, programs: list[list[Node]]) -> np.ndarray:
        symbols, constants = zip(*(node for nodes in programs for node in nodes), strict=True)
        filled = Population.of(self._language, symbols, list(map(len, programs)), constants)
        _, firsts, copy_of = np.unique(filled.hashes, return_index=True, return_inverse=True)
        return self._behaviour.outputs(filled.take(firsts))[copy_of]

    def _nodes(
        self, fragment: Fragment, filling: int, holes: Iterator[int], constants: Iterator[int]
    ) -> Iterator[Node]:
        code = self._codes[fragment.symbol]
        yield code, self._constants[next(constants)] if code == self._language.constant else 0.0
        for argument, name in zip(fragment.arguments, self._takes[code], strict=True):
            if argument:
                yield from self._nodes(argument, filling, holes, constants)
            else:
                yield from self._subtree(name, next(holes), filling)

    def _subtree(self, name: str, hole: int, filling: int) -> list[Node]:
        fillers = self._fillers[name]
        return fillers[(hole + filling * max(len(fillers) // FILLINGS, 1)) % len(fillers)]
