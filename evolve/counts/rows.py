"""A table's rows in two forms that are quick to add up. An indicator is a column in a state other than 0."""

from typing import NamedTuple

import numpy as np

from evolve.counts.vectors import VECTOR, sum_rows
from evolve.kernel import inline, kernel

CHUNK = 8
_NIBBLE_LIMIT = 15
_BYTE_LIMIT = 255
_LOW_NIBBLES = np.uint64(0x0F0F0F0F0F0F0F0F)
_FEW_TO_PACK = 4  # rows of a cell, below which emptying the packed counters costs more than they save


class IndicatorRows(NamedTuple):
    """Every row is a list of its indicators. Long rows are also packed, so that one addition counts 16 indicators."""

    weights: np.ndarray  # by row: how many equal rows it stands for
    total_weight: int
    starts: np.ndarray  # row r's indicators fill the chunks from starts[r] up to starts[r + 1]
    chunks: np.ndarray  # of CHUNK indicators each, end to end
    column_of_indicator: np.ndarray
    first_indicators: np.ndarray  # by column, and then the number of indicators
    totals: np.ndarray  # by indicator: its count in the whole table
    packed: np.ndarray  # [row, word]: four bits for each indicator. It has the first rows, whose weight is 1
    nibbles: np.ndarray  # scratch: the sum of a few packed rows
    byte_counts: np.ndarray  # scratch: by indicator
    byte_words: np.ndarray  # the same memory, eight indicators at a time


def arranged(
    codes: np.ndarray, weights: np.ndarray, frequencies: np.ndarray
) -> tuple[np.ndarray, IndicatorRows]:
    """The order that the rows must stand in, and their indicators in that order.

    Rows of one length come together, since loops of few lengths end predictably.
    """
    columns, states = np.nonzero(frequencies[:, 1:])
    n_indicators = len(columns)
    indicators = np.zeros(frequencies.shape, np.uint16 if n_indicators + CHUNK < 2**16 else np.uint32)
    indicators[columns, states + 1] = np.arange(n_indicators)
    words = -(-n_indicators // (16 * VECTOR)) * VECTOR

    lengths = -(-np.count_nonzero(codes, axis=0) // CHUNK)
    is_packed = (weights == 1) & (4 * CHUNK * lengths > words)  # a word costs about a quarter of an indicator
    order = np.argsort(np.where(is_packed, 0, lengths + 1).astype(np.uint16), kind="stable")
    starts = np.append(0, lengths[order].cumsum()).astype(np.uint32)
    chunks = np.empty(int(starts[-1]) * CHUNK + 1, indicators.dtype)
    packed = np.zeros((is_packed.sum(), 8 * words), np.uint8)
    _fill(codes, order, starts, indicators, n_indicators, chunks, packed)
    byte_counts = np.zeros(16 * words, np.uint8)
    return order, IndicatorRows(
        weights=weights[order],
        total_weight=int(weights.sum()),
        starts=starts,
        chunks=chunks,
        column_of_indicator=columns.astype(np.uint32),
        first_indicators=columns.searchsorted(np.arange(len(codes) + 1)).astype(np.uint32),
        totals=frequencies[columns, states + 1].astype(np.uint32),
        packed=packed.view(np.uint64),
        nibbles=np.zeros(words, np.uint64),
        byte_counts=byte_counts,
        byte_words=byte_counts.view(np.uint64),
    )


@kernel
def _fill(
    codes: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    indicators: np.ndarray,
    n_indicators: int,
    chunks: np.ndarray,
    packed: np.ndarray,
) -> None:
    """Lists are padded to whole chunks with spare indicators. Of the 16 in a word, the first 8 take low nibbles."""
    for row in range(len(order)):
        start = end = starts[row] * CHUNK
        original = np.uint64(order[row])
        for column in range(len(codes)):
            chunks[np.uint64(end)] = indicators[column, codes[column, original]]
            end += codes[column, original] != 0
        for spare in range(starts[row + 1] * CHUNK - end):
            chunks[end + spare] = n_indicators + spare
        if row < len(packed):
            for indicator in chunks[start:end]:
                packed[row, np.uint64(indicator >> 4 << 3 | indicator & 7)] |= 1 << (indicator >> 1 & 4)


@inline
def tally_rows(tally: np.ndarray, rows: IndicatorRows, members: np.ndarray) -> None:
    """Count the indicators of some rows, given in increasing order. The tally's last entry gets their weight."""
    n_packed = len(members)
    while n_packed and (n_packed < _FEW_TO_PACK or members[np.uint64(n_packed - 1)] >= len(rows.packed)):
        n_packed -= 1
    for start in range(0, n_packed, _BYTE_LIMIT):
        _tally_packed(tally, rows, members[start : min(start + _BYTE_LIMIT, n_packed)])
    n_rows = n_packed
    for row in members[n_packed:]:
        weight = rows.weights[row]
        n_rows += weight
        chunk, end = rows.starts[row], rows.starts[row + np.uint32(1)]
        while chunk < end:
            for entry in range(CHUNK):
                tally[rows.chunks[np.uint64(chunk * CHUNK + entry)]] += weight
            chunk += 1
    tally[-1] = n_rows


@inline
def _tally_packed(tally: np.ndarray, rows: IndicatorRows, members: np.ndarray) -> None:
    """Nibbles are added until they could overflow, then poured into bytes, and at last into the tally."""
    packed, nibbles, byte_words = rows.packed, rows.nibbles, rows.byte_words
    words = packed.shape[1]
    for start in range(0, len(members), _NIBBLE_LIMIT):
        for word in range(0, words, VECTOR):
            sum_rows(nibbles, packed, members[start : start + _NIBBLE_LIMIT], word)
        for word in range(words):
            byte_words[np.uint64(2 * word)] += nibbles[word] & _LOW_NIBBLES
            byte_words[np.uint64(2 * word + 1)] += nibbles[word] >> np.uint64(4) & _LOW_NIBBLES
    byte_counts = rows.byte_counts
    for indicator in range(len(byte_counts)):
        tally[indicator] += byte_counts[indicator]
    for word in range(len(byte_words)):
        byte_words[word] = 0
