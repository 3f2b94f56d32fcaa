"""What an edit table has learned, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from evolve.patterns.edit_table import ACTION, ANYWHERE, DONOR, FIRST_RELATIVE, GROWTH, SITE, EditTable
from evolve.patterns.moves import describe
from evolve.patterns.pool import Pool
from evolve.programs.index import NONE
from evolve.programs.population import Population
from evolve.programs.printing import lisp
from evolve.programs.relatives import CONTEXT, SLOT

if TYPE_CHECKING:
    from pandas import DataFrame


def listing(table: EditTable, kept: Population) -> "DataFrame":
    """A row for each feature, but for those that name a subtree which no kept program has.

    `expected` is how many children would have paid at their generations' average rate, and `weight` is what
    the feature now adds to the log-odds of paying.
    """
    from pandas import DataFrame  # slow to import, and no run needs it

    rows = list(_rows(table, _FactTexts(kept))) if table.history else []
    frame = DataFrame(rows, columns=["edit", "context", "tried", "paid", "expected", "weight"])
    # A terminal is its own outline, so two kinds of feature may read the same.
    totals = {"tried": "first", "paid": "first", "expected": "first", "weight": "sum"}
    frame = frame.groupby(["edit", "context"], as_index=False).agg(totals)
    excess = (frame.paid - frame.expected) / (frame.expected + 1) ** 0.5
    return frame.iloc[np.argsort(-excess.to_numpy(float), kind="stable")]


class _FactTexts:
    """Facts as text. A subtree that no kept program has gives an empty text."""

    def __init__(self, kept: Population) -> None:
        self.language = kept.language
        pool = Pool.of(kept, None, kept.sizes.max(initial=1))
        nodes = [node for program in range(len(kept)) for node in kept.nodes(program)]
        hashes, sizes = pool.subtrees["hash"].view(np.int64), pool.subtrees["size"]
        self._texts = {int(hashes[root]): lisp(nodes[root : root + sizes[root]]) for root in pool.donors}

    def subtree(self, column: int, value: int) -> str:
        if column in (DONOR, SITE):
            return self._texts.get(value, "")
        height, symbol = divmod(value - 1, 1 << 16)
        name = self.language.symbols[symbol].name
        return f"[{name} of height {height}]" if height else name

    def condition(self, column: int, value: int) -> str:
        if column == ANYWHERE:
            return "anywhere"
        if column == GROWTH:
            return f"size changes by about {value:+}"
        text = self.subtree(column, value)
        return text and f"site is {text}"

    def relative(self, relative: int, value: int) -> str:
        if value == NONE:
            return f"no {CONTEXT[relative]}"
        return f"{CONTEXT[relative]} is {value if relative >= SLOT else self.language.symbols[value].name}"


def _rows(table: EditTable, texts: _FactTexts) -> Iterator[tuple[str, str, int, int, float, float]]:
    actions, facts, paid = map(np.concatenate, zip(*table.history, strict=True))
    rates = np.concatenate([np.full(len(won), won.sum() / max(len(won), 1)) for *_, won in table.history])
    slots = table.slots(facts)
    for kind, (subject, condition) in enumerate(table.kinds.tolist()):
        columns = facts[:, [ACTION, subject, condition]]
        found, first, which, tried = np.unique(
            columns, return_index=True, return_inverse=True, return_counts=True, axis=0
        )
        won = np.bincount(which, paid).astype(int)
        expected = np.bincount(which, rates)
        numbers = zip(tried, won, expected, table.weights[slots[kind, first]], strict=True)
        for action, (_, donor, value), row in zip(actions[first], found.tolist(), numbers, strict=True):
            donor = texts.subtree(subject, donor) if subject != ACTION and donor else None
            if condition < FIRST_RELATIVE:
                context = texts.condition(condition, value)
            else:
                context = texts.relative(table.relatives[condition - FIRST_RELATIVE], value)
            if donor != "" and context:
                yield describe(action, texts.language, "site", donor), context, *row
