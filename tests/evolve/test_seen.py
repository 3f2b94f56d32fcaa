import numpy as np

from evolve.seen import Seen, admit_smaller


def test_a_growing_store_agrees_with_a_set():
    rng, seen, known = np.random.default_rng(0), Seen(), set()
    for count in (0, 1, 5, 300, 2000, 40):
        hashes = rng.integers(1, 3000, count).astype(np.uint64) << np.uint64(52)
        expected = []
        for value in hashes.tolist():
            expected.append(value not in known)
            known.add(value)
        assert seen.admit(hashes).tolist() == expected


def test_a_fixed_store_forgets_a_hash_only_when_another_takes_its_slot():
    seen = Seen(slots=8)
    assert seen.admit(np.array([1, 2, 2], np.uint64)).tolist() == [True, True, False]
    assert seen.admit(np.array([1, 9], np.uint64)).tolist() == [False, True]
    assert seen.admit(np.array([1, 2], np.uint64)).tolist() == [True, False]


def test_a_smaller_program_of_a_known_hash_is_admitted():
    entries = Seen(slots=8).entries
    assert [admit_smaller(entries, np.uint64(3), size) for size in (5, 5, 7, 4)] == [True, False, False, True]


def test_hashes_past_the_count_are_not_remembered():
    seen, hashes = Seen(slots=8), np.array([1, 1, 2, 3], np.uint64)
    assert seen.admit_first(hashes, 2).tolist() == [True, False, True, False]
    assert seen.admit_first(hashes, 2).tolist() == [False, False, False, True]
