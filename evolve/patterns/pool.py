"""The subtrees that one generation builds from, each measured and run on the probe once."""

from typing import NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.problems.probe import Probe
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.interpreter import EPHEMERAL, aligned_rows, compute, fill
from evolve.programs.population import Population, mix

# Equal subtrees share a `hash` and a `row` of values. Those that act alike share an `output_hash`.
SUBTREE = np.dtype([("size", "i4"), ("height", "i4"), ("row", "i8"), ("hash", "u8"), ("output_hash", "u8")])
SLOTS = 1 << 14  # of a hash table that forgets: a clash costs only a saving
MAX_CASES = 1024
_SALTS = np.random.default_rng(0).integers(2**64, size=MAX_CASES, dtype=np.uint64) | np.uint64(1)
_NOISE_BITS = 20  # of a value's 52, which rounding errors may have touched


class Pool(NamedTuple):
    """All the subtrees of some programs, with their sizes, hashes and outputs on the probe."""

    symbols: np.ndarray  # these three as in a Population
    constants: np.ndarray
    offsets: np.ndarray
    links: np.ndarray
    arities: np.ndarray
    meanings: np.ndarray  # the interpreter's
    constant: int  # the symbol of the ephemeral constant, or -1
    subtrees: np.ndarray  # a SUBTREE for each node
    by_hash: np.ndarray  # by slot of hash: the root of such a subtree, or NONE
    smallest_alike: np.ndarray  # by slot of output_hash: the root of the smallest such subtree, or NONE
    donors: np.ndarray  # a root of each distinct subtree, smallest first
    n_fitting: np.ndarray  # by size: how many donors are no larger
    values: np.ndarray  # [row, case]: each donor's outputs, then spare rows. Without a probe it has no cases.
    bits: np.ndarray  # the same memory as integers

    @classmethod
    def of(
        cls, programs: Population, probe: Probe | None, max_size: int, earlier: "Pool | None" = None
    ) -> "Pool":
        """The probe is charged for each program that has a part to run.

        `earlier` is a pool on the same probe, whose subtrees need not run again.
        """
        language = programs.language
        subtrees, roots, by_hash = _measure(programs.symbols, programs.constants, language.arities)
        sizes = subtrees["size"][roots]
        values = aligned_rows(len(roots) + max_size + 2, probe.cases if probe else 0)
        pool = cls(
            symbols=programs.symbols,
            constants=programs.constants,
            offsets=programs.offsets,
            links=TreeIndex(programs).links,
            arities=language.arities,
            meanings=probe.meanings if probe else np.zeros(len(language), np.int64),
            constant=language.constant,
            subtrees=subtrees,
            by_hash=by_hash,
            smallest_alike=np.full(SLOTS, NONE, np.int32),
            donors=roots[np.argsort(sizes.astype(np.uint16), kind="stable")],
            n_fitting=np.bincount(sizes, minlength=max_size + 1).cumsum(),
            values=values,
            bits=values.view(np.uint64),
        )
        if probe:
            earlier = earlier or pool._replace(by_hash=np.full(SLOTS, NONE, np.int32))
            probe.charge(_run_all(pool, roots, probe.terminals, earlier))
        return pool

    def outputs(self, n_programs: int) -> np.ndarray:
        """A row for each of the first programs."""
        return self.values[self.subtrees["row"][self.offsets[:n_programs]]]


@inline
def output_hash(pool: Pool, row: int) -> np.uint64:
    """A hash of a row of values, to about nine digits."""
    total = np.uint64(0)
    for case in range(pool.bits.shape[1]):
        bits = (pool.bits[np.uint32(row), case] + np.uint64(1 << _NOISE_BITS - 1)) >> np.uint64(_NOISE_BITS)
        bits = bits if bits << np.uint64(_NOISE_BITS + 1) else np.uint64(0)  # minus zero is zero
        total += (bits ^ bits >> np.uint64(21)) * _SALTS[case]
    return mix(total)


@inline
def slot(hashed: np.uint64) -> np.uint64:
    return hashed % np.uint64(SLOTS)


@kernel
def _measure(symbols: np.ndarray, constants: np.ndarray, arities: np.ndarray) -> tuple[np.ndarray, ...]:
    """A pool's `subtrees`, the root of the subtree that owns each row, and its `by_hash`.

    Rows go from the last node to the first, so arguments come before their functions.
    """
    subtrees = np.empty(len(symbols), SUBTREE)
    roots = np.empty(len(symbols), np.int32)
    by_hash = np.full(SLOTS, NONE, np.int32)
    constant_bits = constants.view(np.uint64)
    n_rows = 0
    for node in range(len(symbols) - 1, -1, -1):
        hashed = mix(np.uint64(symbols[node] + 1) ^ constant_bits[node])
        height = 0
        child = node + 1
        for _ in range(arities[symbols[node]]):
            hashed = mix(hashed * _SALTS[0] + subtrees[child]["hash"])
            height = max(height, subtrees[child]["height"] + 1)
            child += subtrees[child]["size"]
        subtree = subtrees[node]
        subtree["size"] = child - node
        subtree["height"] = height
        subtree["hash"] = hashed
        subtree["row"] = _known_row(by_hash, subtrees, hashed)
        if subtree["row"] == NONE:
            subtree["row"] = n_rows
            roots[n_rows] = by_hash[slot(hashed)] = node
            n_rows += 1
    return subtrees, roots[:n_rows], by_hash


@inline
def _known_row(by_hash: np.ndarray, subtrees: np.ndarray, hashed: np.uint64) -> int:
    twin = by_hash[slot(hashed)]
    return subtrees[twin]["row"] if twin != NONE and subtrees[twin]["hash"] == hashed else NONE


@kernel
def _run_all(pool: Pool, roots: np.ndarray, terminals: np.ndarray, earlier: Pool) -> int:
    """Fill the rows of `values` and the output hashes. Returns how many programs had a function to run."""
    subtrees, values, smallest_alike = pool.subtrees, pool.values, pool.smallest_alike
    stack = np.empty(len(pool.n_fitting), np.int64)
    has_run = np.zeros(len(pool.offsets) - 1, np.bool_)
    program = len(has_run) - 1
    for row, node in enumerate(roots):
        while node < pool.offsets[program]:
            program -= 1
        meaning = pool.meanings[pool.symbols[node]]
        arity = pool.arities[pool.symbols[node]]
        earlier_row = _known_row(earlier.by_hash, earlier.subtrees, subtrees[node]["hash"])
        if earlier_row != NONE:
            copy_row(earlier.values, earlier_row, values, row)
        elif arity:
            child = node + 1
            for argument in range(arity - 1, -1, -1):
                stack[argument] = subtrees[child]["row"]
                child += subtrees[child]["size"]
            compute(meaning, values, row, stack, 0, arity)
            has_run[program] = True
        elif meaning == EPHEMERAL:
            fill(values, row, pool.constants[node])
        else:
            copy_row(terminals, meaning, values, row)
        subtrees[node]["output_hash"] = hashed = output_hash(pool, row)
        rival = smallest_alike[slot(hashed)]
        if rival == NONE or subtrees[rival]["size"] > subtrees[node]["size"]:
            smallest_alike[slot(hashed)] = node
    return has_run.sum()


@inline
def copy_row(source: np.ndarray, source_row: int, target: np.ndarray, target_row: int) -> None:
    for case in range(target.shape[1]):
        target[target_row, case] = source[source_row, case]
