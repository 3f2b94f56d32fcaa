"""Where each part of a run's best program first arose.

A subtree is followed back from the program, to each parent or donor that has the very same subtree. It arose in
the earliest ancestor that is reached. So a program elsewhere that happened to have it too does not count.
"""

from string import ascii_uppercase

import numpy as np
import pandas as pd

from evolve import Population
from evolve.programs.index import TreeIndex
from evolve.programs.population import INITIAL, NO_PARENT
from evolve.programs.printing import lisp
from popstat.evidence.ancestry import UNKNOWN, Ancestors, ancestors
from popstat.evidence.behaviour import subtree_hashes
from popstat.evidence.logs import Run

MOST_PARTS = 8  # besides the whole program


def origins(run: Run) -> pd.DataFrame:
    """The best program's main parts, oldest first and each after those within it. The last is the whole.

    A row has the `part`'s letter, its `text` with letters for the parts within, its `size`, and the part that it is
    `within`. Then come the `generation`, `index`, `operator` and `error` of the ancestor in which it arose.
    """
    program = next(ancestors(run)).programs
    if not program.sizes[0]:
        return pd.DataFrame()
    index, hashes = TreeIndex(program), subtree_hashes(program)
    table = subtree_origins(run).assign(size=index.end - np.arange(len(index)), hash=hashes)
    table = table.loc[_main_parts(index, hashes, table.generation.to_numpy())].sort_values(
        ["generation", "size"]
    )
    taken = {symbol.name for symbol in program.language.symbols}  # a terminal may be called A
    free = [letter for letter in ascii_uppercase if letter not in taken] + [
        f"#{k}" for k in range(len(table))
    ]
    letters = dict(zip(table.hash, free, strict=False))

    nodes, texts = list(program.nodes(0)), []
    within: dict[str, str] = {}
    for root, letter in zip(table.index, letters.values(), strict=True):
        shown, node = [nodes[root]], root + 1
        while node < index.end[root]:
            if inner := letters.get(hashes[node]):
                within.setdefault(inner, letter)
            shown.append((inner, 0) if inner else nodes[node])
            node = index.end[node] if inner else node + 1
        texts.append(lisp(shown))
    table = table.assign(
        part=list(letters.values()), text=texts, within=list(map(within.get, letters.values()))
    )
    columns = ["part", "text", "size", "within", "generation", "index", "operator", "error"]
    return table[columns].reset_index(drop=True)


def subtree_origins(run: Run) -> pd.DataFrame:
    """For each node of the best program, the ancestor in which its subtree arose."""
    line = ancestors(run)
    later = next(line)
    distinct, of_node = np.unique(subtree_hashes(later.programs), return_inverse=True)
    # [ancestor, subtree]: whether the program has it from there
    passed_on = np.ones((1, len(distinct)), bool)
    found = dict.fromkeys(range(len(distinct)), _described(later, 0))
    for earlier in line:
        is_wanted = np.zeros((len(earlier.indices), len(distinct)), bool)
        for column in (later.parentage.parents, later.parentage.donors):
            known = column != NO_PARENT
            np.logical_or.at(is_wanted, np.searchsorted(earlier.indices, column[known]), passed_on[known])
        later, passed_on = earlier, is_wanted & _holds(earlier.programs, distinct)
        for subtree in np.flatnonzero(passed_on.any(axis=0)).tolist():
            found[subtree] = _described(earlier, int(passed_on[:, subtree].argmax()))
    return pd.DataFrame(
        [found[subtree] for subtree in of_node], columns=["generation", "index", "operator", "error"]
    )


def _described(found: Ancestors, row: int) -> tuple[int, int, str, float]:
    """Where the record of parents ends, the subtree may be older still, so no operator gets the credit."""
    operator = str(found.parentage.operators[row])
    is_known = operator == INITIAL or (operator and found.parentage.parents[row] != NO_PARENT)
    return found.generation, found.indices[row], operator if is_known else UNKNOWN, found.programs.errors[row]


def _holds(programs: Population, subtrees: np.ndarray) -> np.ndarray:
    """[program, subtree], for sorted hashes of subtrees."""
    hashes = subtree_hashes(programs)
    places = np.searchsorted(subtrees, hashes).clip(max=len(subtrees) - 1)
    is_match = subtrees[places] == hashes
    holds = np.zeros((len(programs), len(subtrees)), bool)
    holds[np.arange(len(programs)).repeat(programs.sizes)[is_match], places[is_match]] = True
    return holds


def _main_parts(index: TreeIndex, hashes: np.ndarray, generations: np.ndarray) -> list[int]:
    """The roots of the whole and of a few subtrees that are older than what surrounds them.

    Each in turn is the one that divides most nodes from the rest of their part, and a repeated one counts each time.
    """
    is_candidate = (generations < generations[index.parent]) & (index.arity > 0)
    roots, is_root = [0], np.arange(len(index)) == 0
    for _ in range(MOST_PARTS):
        # A node's own nodes are those below it that are not in a part further down.
        own, owner = np.ones(len(index), int), np.arange(len(index))
        for node in range(len(index) - 1, 0, -1):
            own[index.parent[node]] += 0 if is_root[node] else own[node]
        for node in np.flatnonzero(~is_root).tolist():
            owner[node] = owner[index.parent[node]]
        divided = pd.Series(own * (own[owner] - own) * is_candidate).groupby(hashes).transform("sum")
        if not divided.max():
            break
        roots.append(int(divided.argmax()))
        is_root |= hashes == hashes[roots[-1]]
    return roots
