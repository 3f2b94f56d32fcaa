"""A table made ready for counting."""

import numpy as np

from evolve.counts.cells import NO_COLUMN, cell_keys
from evolve.counts.numbering import HashNumbering, numbers
from evolve.counts.rows import arranged
from evolve.counts.term_table import Strata, TermTable
from evolve.counts.terms import nested_terms
from evolve.errors import InputError
from evolve.kernel import kernel
from evolve.programs.population import mix
from evolve.scores import LIKELIHOOD

MAX_CELLS = 500_000_000  # rows times columns


class Counts:
    """A table of discrete columns, ready for counting the rows that agree on any set of them.

    Equal rows are merged into weights. Each column's states are those that occur, the commonest first.
    """

    def __init__(
        self, table: np.ndarray, weights: np.ndarray | None = None, term_table: TermTable | None = None
    ) -> None:
        """`table[column, row]` holds integers from -1 up. A row of weight w counts as w rows, and w is not 0."""
        check_cells(*table.shape)
        table = np.ascontiguousarray(table, np.int16)
        examples, copies = _distinct_rows(table, weights)
        distinct = table if len(examples) == table.shape[1] else table.take(examples, axis=1)
        frequencies = _frequencies(distinct, copies, int(distinct.max(initial=0)) + 2)
        ranked = np.argsort(-frequencies, axis=1, kind="stable")

        self.n_columns = len(table)
        self.n_rows = int(copies.sum())
        self.n_states = np.maximum((frequencies > 0).sum(axis=1), 1)
        self.values = ranked - 1  # [column, state]: the value in `table`
        self.frequencies = np.take_along_axis(frequencies, ranked, axis=1)  # [column, state]
        self.term_table = term_table or TermTable()
        codes = np.empty(distinct.shape, np.uint16)
        for column, states in enumerate(np.argsort(ranked, axis=1).astype(np.uint16)):
            codes[column] = states.take(distinct[column] + 1)
        order, self._rows = arranged(codes, copies, self.frequencies)
        self.codes = codes.take(order, axis=1)  # [column, merged row]: the state
        self.weights = self._rows.weights
        self.origins = examples[order]  # by merged row: one of its rows in `table`
        zeros = np.zeros(ranked.shape, np.uint32)
        self.no_strata = Strata(zeros, zeros, zeros)

    def keys(self, columns: tuple[int, ...]) -> np.ndarray:
        """A number for each merged row, equal for rows that agree on `columns`."""
        return cell_keys(self.codes, self.n_states, np.array(columns, np.int64))

    def by_state(self, beside: np.ndarray) -> np.ndarray:
        """[column, state], from a [column, row] that depends only on the table's cells. Unused states get 0."""
        found = np.zeros(self.frequencies.shape, np.uint32)
        np.put_along_axis(found, self.codes, beside.take(self.origins, axis=1), axis=1)
        return found

    def nested_terms(
        self, sets: np.ndarray, is_nested: np.ndarray, term_rows: np.ndarray, strata: Strata | None = None
    ) -> np.ndarray:
        """[set, level, x]: the sum of the cell terms of the table of a set of columns by each column x.

        Level 0 is the whole set. Level 1 costs little more: it has the set's last column reduced to its
        strata, or left out if there are none.

        Args:
            sets: [set, member], padded at the front with NO_COLUMN.
            is_nested: For each set, whether level 1 is wanted.
            term_rows: [set, level, x], as rows of `self.term_table`. They are 0 if `strata` has them.
            strata: Of the last column's states.
        """
        strata = strata or self.no_strata
        return nested_terms(
            sets, is_nested, term_rows, strata, self.term_table.terms, self.codes, self.n_states, self._rows
        )

    def log_likelihood_terms(self, columns: tuple[int, ...]) -> np.ndarray:
        """For every column x, the sum of n ln n over the cells of `columns` and x."""
        term_rows = np.full((1, 2, self.n_columns), self.term_table.rows(np.array(LIKELIHOOD)))
        return self.nested_terms(np.array([(NO_COLUMN, *columns)]), np.array([False]), term_rows)[0, 0]


def check_cells(columns: int, rows: int) -> None:
    if columns * rows > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows by {columns:,} columns are past the limit of {MAX_CELLS:,} table cells"
        )


def _distinct_rows(table: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """One row of each set of copies, and their summed weights. Rows of equal hash count as the same."""
    copy_of = numbers(HashNumbering.empty(table.shape[1]), _row_hashes(table).view(np.int64))
    copies = np.bincount(copy_of, weights).astype(np.uint32)
    examples = np.empty(len(copies), np.int64)
    examples[copy_of] = np.arange(len(copy_of))
    return examples, copies


@kernel
def _row_hashes(table: np.ndarray) -> np.ndarray:
    """Four columns share one scrambling."""
    hashes = np.zeros(table.shape[1], np.uint64)
    for column in range(len(table)):
        shift = np.uint64(16 * (column % 4))
        for row in range(len(hashes)):
            hashes[row] += np.uint64(table[column, row] + 2) << shift
        if column % 4 == 3:
            for row in range(len(hashes)):
                hashes[row] = mix(hashes[row])
    return hashes


@kernel
def _frequencies(table: np.ndarray, weights: np.ndarray, n_values: int) -> np.ndarray:
    frequencies = np.zeros((len(table), n_values), np.int64)
    for column in range(len(table)):
        for row in range(len(weights)):
            frequencies[column, np.uint32(table[column, row] + 1)] += weights[row]
    return frequencies
