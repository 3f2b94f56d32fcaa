"""The hot loop: for a set of columns and every other column x, the terms of the table of the set by x."""

from typing import NamedTuple

import numpy as np

from evolve.counts.cells import NO_COLUMN, cell_keys, group_others
from evolve.counts.rows import CHUNK, IndicatorRows, tally_rows
from evolve.counts.term_table import Strata
from evolve.kernel import inline, kernel
from evolve.scores import TABULATED, cell_term


class _LevelSums(NamedTuple):
    """The sums of one level's terms. A cell's row of `terms` is its column's offset plus its digit's."""

    terms: np.ndarray
    by_column: np.ndarray  # the offset for each column x
    by_digit: np.ndarray  # the offset for the key's last digit, in base len(by_digit)
    sums: np.ndarray  # by column
    in_column: np.ndarray  # scratch: by column, a cell's rows that are not in state 0


@kernel
def nested_terms(
    sets: np.ndarray,
    is_nested: np.ndarray,
    term_rows: np.ndarray,
    strata: Strata,
    terms: np.ndarray,
    codes: np.ndarray,
    n_states: np.ndarray,
    rows: IndicatorRows,
) -> np.ndarray:
    """See `Counts.nested_terms`."""
    sums = np.zeros((len(sets), 2, len(codes)))
    in_column = np.zeros(len(codes), np.uint32)
    for index in range(len(sets)):
        last = sets[index, -1]
        keys = cell_keys(codes, n_states, sets[index, :-1])
        states, n_strata = 1, 1
        if last != NO_COLUMN:
            states = n_states[last]
            n_strata = _append_stratum_and_state(keys, codes[last], strata.of_state[last, :states])
        by_state, by_stratum = (
            strata.state_term_rows[last, :states],
            strata.stratum_term_rows[last, :n_strata],
        )
        of_cells = _LevelSums(terms, term_rows[index, 0], by_state, sums[index, 0], in_column)
        of_outer_cells = _LevelSums(terms, term_rows[index, 1], by_stratum, sums[index, 1], in_column)
        _sum_terms(keys, states if is_nested[index] else 0, rows, of_cells, of_outer_cells)
    return sums


@inline
def _append_stratum_and_state(keys: np.ndarray, codes: np.ndarray, strata: np.ndarray) -> int:
    """Two more digits for each key. Returns the base of the first."""
    states, n_strata = len(strata), 1
    for stratum in strata:
        n_strata = max(n_strata, stratum + 1)
    if n_strata == 1:  # without a look-up, the loop is vectorised
        for row in range(len(keys)):
            keys[row] = keys[row] * states + codes[row]
    else:
        for row in range(len(keys)):
            keys[row] = (keys[row] * n_strata + strata[codes[row]]) * states + codes[row]
    return n_strata


@kernel
def _sum_terms(
    keys: np.ndarray, base: int, rows: IndicatorRows, of_cells: _LevelSums, of_outer_cells: _LevelSums
) -> None:
    """Sum the terms of each cell (the rows of one key), and of each outer cell (those of one key // base).

    The cells are visited in order of key, so those of one outer cell come together. Each is tallied and
    scored, and its tally is poured into its outer cell's, which is scored in turn when it is complete.
    The commonest cell is never visited: it is what is left of the totals at the end.

    A tally has a count for each indicator, then the padding's, and last the number of rows. Indices are unsigned
    throughout, which spares numba its test for negative ones.
    """
    n_indicators = len(rows.totals)
    tallies = np.zeros((4, max(n_indicators + CHUNK, len(rows.byte_counts)) + 1), np.uint32)
    cell, outer, common_outer, done = tallies[0], tallies[1], tallies[2], tallies[3]

    common = _common_key(keys)
    order, bounds = group_others(keys, common)
    outer_start = 0
    for index in range(len(bounds) - 1):
        start, end = bounds[index], bounds[index + 1]
        key = keys[order[start]]
        tally_rows(cell, rows, order[start:end])
        if not base:
            receiver = done
        elif key // base == common // base:
            receiver = common_outer  # which must wait for the commonest cell
        else:
            receiver = outer
        _score(of_cells, key, cell, receiver, rows, order[start:end])

        if outer[-1] == 0:  # no outer cell is under way
            outer_start = end
        elif end == len(order) or keys[order[end]] // base != key // base:
            _score(of_outer_cells, key // base, outer, done, rows, order[outer_start:end])
            outer_start = end

    for indicator in range(n_indicators):
        cell[indicator] = rows.totals[indicator] - done[indicator] - common_outer[indicator]
    cell[-1] = rows.total_weight - done[-1] - common_outer[-1]
    unlisted = order[:0]
    _score(of_cells, common, cell, common_outer, rows, unlisted)
    if base:
        _score(of_outer_cells, common // base, common_outer, done, rows, unlisted)


@inline
def _score(
    level: _LevelSums,
    key: int,
    tally: np.ndarray,
    receiver: np.ndarray,
    rows: IndicatorRows,
    members: np.ndarray,
) -> None:
    """Add a tally's terms to the sums, and pour it into `receiver`. `members` are its rows, if they are known."""
    digit_offset = level.by_digit[key % len(level.by_digit)]
    if 0 < len(members) * len(level.sums) < len(rows.totals) // 2:
        _score_by_rows(level, digit_offset, tally, receiver, rows, members)
    else:
        _score_by_indicators(level, digit_offset, tally, receiver, rows)
    receiver[-1] += tally[-1]
    tally[-1] = 0


@inline
def _score_by_indicators(
    level: _LevelSums, digit_offset: int, tally: np.ndarray, receiver: np.ndarray, rows: IndicatorRows
) -> None:
    terms, by_column, _, sums, _ = level
    indicator, n_rows = np.uint32(0), tally[-1]
    for column in range(len(sums)):
        term_row, total, left = by_column[column] + digit_offset, 0.0, n_rows
        end = rows.first_indicators[column + 1]
        while indicator != end:
            count = tally[indicator]
            # The first test is the same throughout, so most cells get a loop that only looks up.
            total += terms[term_row, count] if n_rows < TABULATED else cell_term(terms, term_row, count)
            left -= count
            indicator += np.uint32(1)
        sums[column] += total + cell_term(terms, term_row, left)  # state 0 has the rows that are left
    for filled in range(len(rows.totals)):
        receiver[filled] += tally[filled]
    for filled in range(len(rows.totals)):
        tally[filled] = 0


@inline
def _score_by_rows(
    level: _LevelSums,
    digit_offset: int,
    tally: np.ndarray,
    receiver: np.ndarray,
    rows: IndicatorRows,
    members: np.ndarray,
) -> None:
    """For a cell of so few rows that revisiting them is quicker than going through all the indicators.

    With 44 states a column, that saves about a sixth of a search's time.
    """
    terms, by_column, _, sums, in_column = level
    for row in members:
        for entry in range(rows.starts[row] * CHUNK, rows.starts[row + 1] * CHUNK):
            indicator = rows.chunks[np.uint64(entry)]
            if indicator >= len(rows.totals):
                break
            column, count = rows.column_of_indicator[indicator], tally[indicator]
            sums[column] += cell_term(terms, by_column[column] + digit_offset, count)
            in_column[column] += count
            receiver[indicator] += count
            tally[indicator] = 0
    for column in range(len(sums)):
        sums[column] += cell_term(terms, by_column[column] + digit_offset, tally[-1] - in_column[column])
        in_column[column] = 0


@inline
def _common_key(keys: np.ndarray) -> int:
    """The commonest key in a small sample."""
    step = len(keys) // 16 + 1
    common, most = 0, 0
    for row in range(0, len(keys), step):
        matches = 0
        for other in range(row, len(keys), step):
            matches += keys[other] == keys[row]
        if matches > most:
            common, most = keys[row], matches
    return common
