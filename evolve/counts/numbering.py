"""A dictionary that kernels can use: it numbers 64-bit hashes in the order that it meets them."""

from typing import NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.programs.population import mix

UNKNOWN = -1


class HashNumbering(NamedTuple):
    """A hash table that gives each new hash the next number."""

    buckets: np.ndarray  # open addressing, at most half full: a hash's number, or UNKNOWN
    hashes: np.ndarray  # by number
    used: np.ndarray  # one element: how many numbers are given out

    @classmethod
    def empty(cls, room: int) -> "HashNumbering":
        buckets = np.full(2 << room.bit_length(), UNKNOWN, np.int32)
        return cls(buckets, np.empty(len(buckets) // 2, np.int64), np.zeros(1, np.int64))

    def with_room(self, more: int) -> "HashNumbering":
        """Kernels cannot grow a numbering, so their callers make room first."""
        if self.used[0] + more <= len(self.hashes):
            return self
        larger = HashNumbering.empty(2 * (int(self.used[0]) + more))
        numbers(larger, self.hashes[: self.used[0]])
        return larger


@inline
def _bucket(numbering: HashNumbering, hashed: int) -> np.uint64:
    mask = np.uint64(len(numbering.buckets) - 1)
    bucket = mix(np.uint64(hashed)) & mask
    while numbering.buckets[bucket] != UNKNOWN and numbering.hashes[numbering.buckets[bucket]] != hashed:
        bucket = (bucket + np.uint64(1)) & mask
    return bucket


@inline
def is_known(numbering: HashNumbering, hashed: int) -> bool:
    return numbering.buckets[_bucket(numbering, hashed)] != UNKNOWN


@inline
def number(numbering: HashNumbering, hashed: int) -> int:
    """A new hash gets the next number."""
    bucket = _bucket(numbering, hashed)
    if numbering.buckets[bucket] == UNKNOWN:
        numbering.buckets[bucket] = numbering.used[0]
        numbering.hashes[numbering.used[0]] = hashed
        numbering.used[0] += 1
    return numbering.buckets[bucket]


@kernel
def numbers(numbering: HashNumbering, hashes: np.ndarray) -> np.ndarray:
    found = np.empty(len(hashes), np.uint32)
    for place in range(len(hashes)):
        found[place] = number(numbering, hashes[place])
    return found
