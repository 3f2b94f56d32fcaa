"""The distribution of a node's symbol given its relatives, and trees sampled from it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evolve.counts.contexts import ContextCounts, draw_observation
from evolve.kernel import inline, kernel
from evolve.ofgp.typed import TypedCounts, grow_typed
from evolve.programs.context import contexts, read_relatives
from evolve.programs.growing import least_height, random_trees, type_choices
from evolve.programs.index import AT_DEPTH, NONE
from evolve.programs.levels import GrowingTree, append_tree, grown_programs, set_symbol
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.programs.relatives import CONTEXT, RELATIVES
from evolve.programs.typechecking import read_types

ANY_ARITY = -1
FIRST_HEIGHT = 5  # of the random trees that a typed language starts from
FIRST_WEIGHT = 0.2
MOST_FIRST = 200  # programs of the first counts, since every generation counts them again


class ContextModel:
    """The chances of a node's symbol given its relatives, as counted in some programs.

    P(symbol | context) = (count + smoothing * P(symbol | less context)) / (total + smoothing).

    With `backoff`, relatives are dropped from the end of `context` one by one; without, all at once. The
    last resort is uniform. Where a node's arity is given, only the symbols of that arity are counted.
    A share `noise` of each arity's probability is spread evenly over its symbols.

    `first_counts` are programs that were not selected, such as draws from a profile's network. Together they weigh
    FIRST_WEIGHT as much as the `programs`, so they decide in the contexts that those seldom have.
    """

    def __init__(
        self,
        programs: Population,
        context: Sequence[str],
        smoothing: float,
        backoff: bool = True,
        noise: float = 0.0,
        first_counts: Population | None = None,
    ) -> None:
        self.programs = programs
        self.context = tuple(context)
        self.smoothing = float(smoothing)
        self.noise = float(noise)
        self._shortest = 0 if backoff else len(context)
        self._columns = np.array([RELATIVES.index(name) for name in context], np.int64)
        self._width = self._columns.max(initial=len(CONTEXT) - 1) + 1
        self._observed, self._weights = programs, np.ones(len(programs.symbols))
        if first_counts:
            first = first_counts.take(slice(MOST_FIRST))
            weight = FIRST_WEIGHT * len(programs) / len(first) if len(programs) else 1.0
            self._observed = Population.join([programs, first])
            self._weights = np.append(self._weights, np.full(len(first.symbols), weight))
        self._contexts = contexts(self._observed, self._width).take(self._columns, axis=1)

    def counts(self) -> Counter[tuple[str | int | None, ...]]:
        """How often each (*context, symbol) was seen in the `programs`. A relative that does not exist is None."""
        names = [*(symbol.name for symbol in self.programs.language.symbols), None]
        symbols = self.programs.symbols
        is_number = [name in ("slot", "depth") for name in (*self.context, "symbol")]
        return Counter(
            tuple(value if number else names[value] for value, number in zip(row, is_number, strict=True))
            for row in np.column_stack([self._contexts[: len(symbols)], symbols]).tolist()
        )

    def sample(
        self, rng: np.random.Generator, count: int, limits: Limits, shapes: np.ndarray | None = None
    ) -> Population:
        """New trees, in the `shapes` from `bubble_down` or else in shapes of the model's own choice.

        An ephemeral constant has the value of the node that it copies, or a new one if it copies none.
        In a typed language the model always chooses, since the types rule out most shapes.
        """
        language = self.programs.language
        if language.is_typed:
            return self._sample_typed(rng, count, limits)
        grown, sizes = _grow(
            given_arity=self._given_arity,
            any_arity=self._any_arity if shapes is None else self._given_arity,
            noise=self.noise,
            row=np.empty(self._width + 1, np.int16),
            tree=GrowingTree.empty(limits.size),
            arities=language.arities,
            shapes=np.empty(0, np.int16) if shapes is None else shapes,
            count=count,
            max_height=limits.height,
            rng=rng,
        )
        return grown_programs(language, grown, sizes, self._observed.constants, rng)

    def _sample_typed(self, rng: np.random.Generator, count: int, limits: Limits) -> Population:
        language = self.programs.language
        if not len(self._observed):
            height = max(min(FIRST_HEIGHT, limits.height), least_height(language, *limits))
            return random_trees(language, rng, count, height, limits.size)
        signatures, wanted = read_types(self._observed)
        of_terminals = np.where(language.arities[self._observed.symbols], NONE, wanted)
        grown, sizes = grow_typed(
            counts=TypedCounts(self._given(wanted, signatures), self._given(of_terminals, signatures)),
            noise=self.noise,
            row=np.empty(self._width + 1, np.int16),
            tree=GrowingTree.empty(limits.size),
            arities=language.arities,
            types=language.type_table,
            choices=type_choices(language),
            count=count,
            max_height=limits.height,
            rng=rng,
        )
        return grown_programs(language, grown, sizes, self._observed.constants, rng)

    @cached_property
    def _any_arity(self) -> ContextCounts:
        return ContextCounts.of(
            self._columns,
            self._contexts,
            self._observed.symbols,
            self._weights,
            self.smoothing,
            self._shortest,
        )

    @cached_property
    def _given_arity(self) -> ContextCounts:
        return self._given(self.programs.language.arities[self._observed.symbols], self._observed.symbols)

    def _given(self, known: np.ndarray, outcomes: np.ndarray) -> ContextCounts:
        """What is `known` follows a row of relatives, but comes first in the context and is never dropped."""
        columns, values = np.append(self._width, self._columns), np.column_stack([known, self._contexts])
        return ContextCounts.of(columns, values, outcomes, self._weights, self.smoothing, self._shortest + 1)


@kernel
def _grow(
    given_arity: ContextCounts,
    any_arity: ContextCounts,
    noise: float,
    row: np.ndarray,
    tree: GrowingTree,
    arities: np.ndarray,
    shapes: np.ndarray,
    count: int,
    max_height: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The trees' nodes, as `append_tree` gives them, and their sizes."""
    grown, sizes, end = np.empty((count + 1, 2), np.int32), np.empty(count, np.int64), 0
    relatives, seen = row[:-1], given_arity.outcomes
    for program in range(count):
        node, size, is_full = 0, 1, False
        while node < size:
            read_relatives(node, tree.symbols, tree.links, relatives)
            arity = row[-1] = 0 if is_full else shapes[end + node] if len(shapes) else ANY_ARITY
            if arity == ANY_ARITY:
                original = draw_observation(any_arity, row, rng.random())
            else:
                original = draw_observation(given_arity, row, rng.random())
            if original != NONE and noise and rng.random() < noise:
                arity, original = arities[seen[original]], NONE
            symbol = _uniform_symbol(arities, arity, rng) if original == NONE else seen[original]
            arity = arities[symbol]
            is_full = arity > 0 and (
                tree.links[node, AT_DEPTH] == max_height or size + arity > len(tree.symbols)
            )
            if not is_full:  # otherwise the node is drawn again, as a terminal
                tree.originals[node] = original
                set_symbol(tree, node, symbol, arity, size)
                node, size = node + 1, size + arity
        grown = append_tree(grown, end, tree, size, arities)
        sizes[program], end = size, end + size
    return grown[:end], sizes


@inline
def _uniform_symbol(arities: np.ndarray, arity: int, rng: np.random.Generator) -> int:
    while True:
        symbol = int(rng.random() * len(arities))
        if arity == ANY_ARITY or arities[symbol] == arity:
            return symbol
