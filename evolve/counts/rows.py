"""A table's rows in two forms that are quick to add up. A slot is a column in a state other than 0."""

from typing import NamedTuple

import numpy as np

from evolve.counts.vectors import VECTOR, sum_rows
from evolve.kernel import inline, kernel

BLOCK = 8
_NIBBLE_LIMIT = 15
_BYTE_LIMIT = 255
_LOW_NIBBLES = np.uint64(0x0F0F0F0F0F0F0F0F)
_FEW_TO_PACK = 4  # rows of a cell, below which emptying the packed counters costs more than they save


class Rows(NamedTuple):
    """Every row is a list of its slots. Long rows are also packed, so that one addition counts 16 slots."""

    weights: np.ndarray  # by row: how many equal rows it stands for
    total_weight: int
    starts: np.ndarray  # row r's slots fill the blocks from starts[r] up to starts[r + 1]
    blocks: np.ndarray  # of BLOCK slots each, end to end
    column_of_slot: np.ndarray
    first_slots: np.ndarray  # by column, and then the number of slots
    totals: np.ndarray  # by slot: its count in the whole table
    packed: np.ndarray  # [row, word]: four bits for each slot. It has the first rows, whose weight is 1
    nibbles: np.ndarray  # scratch: the sum of a few packed rows
    byte_counts: np.ndarray  # scratch: by slot
    byte_words: np.ndarray  # the same memory, eight slots at a time


def arranged(codes: np.ndarray, weights: np.ndarray, frequencies: np.ndarray) -> tuple[np.ndarray, Rows]:
    """The order that the rows must stand in, and their slots in that order.

    Rows of one length come together, since loops of few lengths end predictably.
    """
    columns, states = np.nonzero(frequencies[:, 1:])
    n_slots = len(columns)
    slots = np.zeros(frequencies.shape, np.uint16 if n_slots + BLOCK < 2**16 else np.uint32)
    slots[columns, states + 1] = np.arange(n_slots)
    words = -(-n_slots // (16 * VECTOR)) * VECTOR

    lengths = -(-np.count_nonzero(codes, axis=0) // BLOCK)
    is_packed = (weights == 1) & (4 * BLOCK * lengths > words)  # a word costs about a quarter of a slot
    order = np.argsort(np.where(is_packed, 0, lengths + 1).astype(np.uint16), kind="stable")
    starts = np.append(0, lengths[order].cumsum()).astype(np.uint32)
    blocks = np.empty(int(starts[-1]) * BLOCK + 1, slots.dtype)
    packed = np.zeros((is_packed.sum(), 8 * words), np.uint8)
    _fill(codes, order, starts, slots, n_slots, blocks, packed)
    byte_counts = np.zeros(16 * words, np.uint8)
    return order, Rows(
        weights=weights[order],
        total_weight=int(weights.sum()),
        starts=starts,
        blocks=blocks,
        column_of_slot=columns.astype(np.uint32),
        first_slots=columns.searchsorted(np.arange(len(codes) + 1)).astype(np.uint32),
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
    slots: np.ndarray,
    n_slots: int,
    blocks: np.ndarray,
    packed: np.ndarray,
) -> None:
    """Lists are padded to whole blocks with spare slots. Of a word's 16 slots, the first 8 take low nibbles."""
    for row in range(len(order)):
        start = end = starts[row] * BLOCK
        original = np.uint64(order[row])
        for column in range(len(codes)):
            blocks[np.uint64(end)] = slots[column, codes[column, original]]
            end += codes[column, original] != 0
        for spare in range(starts[row + 1] * BLOCK - end):
            blocks[end + spare] = n_slots + spare
        if row < len(packed):
            for slot in blocks[start:end]:
                packed[row, np.uint64(slot >> 4 << 3 | slot & 7)] |= 1 << (slot >> 1 & 4)


@inline
def tally_rows(tally: np.ndarray, rows: Rows, members: np.ndarray) -> None:
    """Count the slots of some rows, given in increasing order. The tally's last entry gets their weight."""
    n_packed = len(members)
    while n_packed and (n_packed < _FEW_TO_PACK or members[np.uint64(n_packed - 1)] >= len(rows.packed)):
        n_packed -= 1
    for start in range(0, n_packed, _BYTE_LIMIT):
        _tally_packed(tally, rows, members[start : min(start + _BYTE_LIMIT, n_packed)])
    n_rows = n_packed
    for row in members[n_packed:]:
        weight = rows.weights[row]
        n_rows += weight
        block, end = rows.starts[row], rows.starts[row + np.uint32(1)]
        while block < end:
            for entry in range(BLOCK):
                tally[rows.blocks[np.uint64(block * BLOCK + entry)]] += weight
            block += 1
    tally[-1] = n_rows


@inline
def _tally_packed(tally: np.ndarray, rows: Rows, members: np.ndarray) -> None:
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
    for slot in range(len(byte_counts)):
        tally[slot] += byte_counts[slot]
    for word in range(len(byte_words)):
        byte_words[word] = 0
