"""An edited program as a draft: the few nodes that change, with whole subtrees of the pool as its leaves.

A draft is a run of tokens in prefix order. A token is a node of the pool, standing for its subtree, or
DONOR, or `~symbol` for a new node. Several edits may share a draft, each with its own donor and constant.
Most edits are never evaluated, so a draft stands in for a splice, which would copy the whole program.
"""

from typing import NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.patterns.pool import Pool, copy_row, output_hash, slot
from evolve.programs.index import NONE
from evolve.programs.interpreter import compute, fill
from evolve.programs.population import mix
from evolve.seen import admit_smaller, has_met

DONOR = -(1 << 20)
UNKNOWN = 0  # as an output hash
ACTION = np.dtype(  # what an edit does, whatever its site and donor. A field that does not apply is 0.
    [
        ("move", "i1"),  # these three take the values in moves.py
        ("filler", "i1"),
        ("kin", "i1"),
        ("every_copy", "?"),  # whether more sites than one are changed
        ("is_mixed", "?"),  # whether a wrap's other arguments differ
        ("operator", "i2"),  # of a wrap, or the site's new one
        ("slot", "i2"),  # of the site in a wrap
        ("scaler", "i2"),  # the function of a scaled filler
    ],
    align=True,
)
EDIT = np.dtype(
    [
        ("start", "i4"),  # its draft is tokens[start:stop]
        ("stop", "i4"),
        ("parent", "i4"),
        ("site", "i4"),
        ("donor", "i4"),
        ("size", "i4"),  # the child's, before it is simplified
        ("action", ACTION),
        ("constant", "f8"),  # NaN if it has none
        ("output_hash", "u8"),  # the child's, once it has run on the probe
    ],
    align=True,
)
SPAN = np.dtype([("size", "i4"), ("height", "i4"), ("end", "i4")])  # of the subtree that a token heads


class Drafts(NamedTuple):
    """Candidate edits, whose programs have not been written out."""

    tokens: np.ndarray
    edits: np.ndarray  # of EDIT


class Children(NamedTuple):
    """The programs of the edits that were chosen."""

    edits: np.ndarray  # the index of the edit that made each
    outputs: np.ndarray  # on the probe
    symbols: np.ndarray  # these three as in a Population
    sizes: np.ndarray
    constants: np.ndarray
    probe_runs: int  # those of the edits that were passed over included


@inline
def rewrite(pool: Pool, root: int, sites: np.ndarray, piece: np.ndarray, tokens: np.ndarray, end: int) -> int:
    """Append the draft of the subtree at `root` with `piece` at each of `sites`, which are in order."""
    node = root
    stop = root + pool.subtrees[root]["size"]
    n_done = 0
    while node < stop:
        next_site = sites[n_done] if n_done < len(sites) else stop
        after = node + pool.subtrees[node]["size"]
        if node == next_site:
            for token in piece:
                tokens[end] = token
                end += 1
            node = after
            n_done += 1
        else:
            is_above_site = next_site < after
            tokens[end] = ~pool.symbols[node] if is_above_site else node
            node = node + 1 if is_above_site else after
            end += 1
    return end


@inline
def measure(pool: Pool, draft: np.ndarray, donor: int, spans: np.ndarray) -> None:
    """Fill a SPAN for each token."""
    for index in range(len(draft) - 1, -1, -1):
        token = donor if draft[index] == DONOR else draft[index]
        size, height, end = 1, 0, index + 1
        if token >= 0:
            size, height = pool.subtrees[token]["size"], pool.subtrees[token]["height"]
        else:
            for _ in range(pool.arities[~token]):
                argument = spans[end]
                size += argument["size"]
                height = max(height, argument["height"] + 1)
                end = argument["end"]
        spans[index]["size"] = size
        spans[index]["height"] = height
        spans[index]["end"] = end


@inline
def run(pool: Pool, draft: np.ndarray, donor: int, constant: float, stack: np.ndarray) -> int:
    """The row of a draft's outputs on the probe. The new node at index i fills the spare row i."""
    top = 0
    for index in range(len(draft) - 1, -1, -1):
        token = donor if draft[index] == DONOR else draft[index]
        row = len(pool.donors) + index
        if token >= 0:
            row = pool.subtrees[np.uint32(token)]["row"]
        elif ~token == pool.constant:
            fill(pool.values, row, constant)
        else:
            top -= pool.arities[~token]
            compute(pool.meanings[~token], pool.values, row, stack, top, pool.arities[~token])
        stack[np.uint32(top)] = row
        top += 1
    return stack[0]


@kernel
def build(
    pool: Pool, drafts: Drafts, order: np.ndarray, count: int, seen: np.ndarray, simplify: bool
) -> Children:
    """The first `count` children in `order` that are new, or smaller than any seen that behaved alike."""
    room = len(pool.n_fitting)
    cases = pool.values.shape[1]
    chosen = np.empty(count, np.int64)
    outputs = np.empty((count, cases))
    symbols = np.empty(count * room, np.int16)
    constants = np.empty(count * room)
    sizes = np.empty(count, np.int64)
    constant_bits = constants.view(np.uint64)
    stack = np.empty(room, np.int64)
    spans = np.empty(room, SPAN)
    built = start = row = probe_runs = 0
    for index in order:
        edit = drafts.edits[index]
        if edit["output_hash"] != UNKNOWN and has_met(seen, edit["output_hash"], edit["size"]):
            continue
        draft = drafts.tokens[edit["start"] : edit["stop"]]
        if cases:
            row = run(pool, draft, edit["donor"], edit["constant"], stack)
            measure(pool, draft, edit["donor"], spans)
            probe_runs += 1
        stop = _write(pool, draft, edit, spans, simplify and cases > 0, symbols, constants, start)
        hashed = output_hash(pool, row) if cases else _hash(symbols, constant_bits, start, stop)
        if not admit_smaller(seen, hashed, stop - start):
            continue
        copy_row(pool.values, row, outputs, built)
        chosen[built] = index
        sizes[built] = stop - start
        start = stop
        built += 1
        if built == count:
            break
    return Children(
        chosen[:built], outputs[:built], symbols[:start], sizes[:built], constants[:start], probe_runs
    )


@inline
def _write(
    pool: Pool,
    draft: np.ndarray,
    edit: np.void,
    spans: np.ndarray,
    simplify: bool,
    symbols: np.ndarray,
    constants: np.ndarray,
    end: int,
) -> int:
    """Append a draft's program. A new subtree gives way to a smaller one or a constant that acts alike."""
    index = 0
    while index < len(draft):
        token = edit["donor"] if draft[index] == DONOR else draft[index]
        constant = edit["constant"]
        row = len(pool.donors) + index
        following = index + 1
        if token < 0 and simplify:
            alike = _smaller(pool, output_hash(pool, row), spans[index])
            if alike != NONE:
                token = alike
                following = spans[index]["end"]
            elif pool.constant >= 0 and _is_constant(pool.values, row):
                token = ~pool.constant
                constant = pool.values[row, 0]
                following = spans[index]["end"]
        if token < 0:
            symbols[end] = ~token
            constants[end] = constant if ~token == pool.constant else 0.0
            end += 1
        else:
            for node in range(token, token + pool.subtrees[token]["size"]):
                to, source = np.uint64(end), np.uint64(node)
                symbols[to], constants[to] = pool.symbols[source], pool.constants[source]
                end += 1
        index = following
    return end


@inline
def _smaller(pool: Pool, hashed: np.uint64, span: np.void) -> int:
    node = pool.smallest_alike[slot(hashed)]
    known = pool.subtrees[node]
    alike = node != NONE and known["output_hash"] == hashed
    return node if alike and known["size"] < span["size"] and known["height"] <= span["height"] else NONE


@inline
def _is_constant(values: np.ndarray, row: int) -> bool:
    for case in range(1, values.shape[1]):
        if values[row, case] != values[row, 0]:
            return False
    return np.isfinite(values[row, 0])


@inline
def _hash(symbols: np.ndarray, constant_bits: np.ndarray, start: int, stop: int) -> np.uint64:
    total = np.uint64(0)
    for node in range(start, stop):
        total = mix(total + np.uint64(symbols[node] + 1) ^ constant_bits[node])
    return total
