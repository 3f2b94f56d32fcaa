"""Counts with back-off, against the formula written out."""

import numpy as np
import pytest

from evolve.counts.contexts import ContextCounts, draw_observation, find_cell
from evolve.prior.conditional import FACTS, UNUSED, Conditional
from evolve.programs.index import NONE

COLUMNS = np.array([2, 0, 1])
SMOOTHING, N_OUTCOMES = 2.0, 4
_rng = np.random.default_rng(0)
ROWS = _rng.integers(NONE, 2, (30, 3)).astype(np.int16)
OUTCOMES = _rng.integers(N_OUTCOMES, size=30)
WEIGHTS = _rng.choice([0, 0.1, 1, 5], 30)
ASKED = np.int16([*ROWS[:8], [7, 0, 0], [0, 7, 0], [0, 0, 7]])


def counted(shortest):
    return ContextCounts.of(COLUMNS, ROWS[:, COLUMNS], OUTCOMES, WEIGHTS, SMOOTHING, shortest)


def by_the_formula(row, shortest):
    chances = np.full(N_OUTCOMES, 1 / N_OUTCOMES)
    for length in range(shortest, len(COLUMNS) + 1):
        alike = (row == ROWS)[:, COLUMNS[:length]].all(axis=1)
        counts = np.bincount(OUTCOMES, WEIGHTS * alike, N_OUTCOMES)
        chances = (counts + SMOOTHING * chances) / (counts.sum() + SMOOTHING)
    return chances


@pytest.mark.parametrize("shortest", [0, 1, 3])
def test_chances_and_draws_follow_the_formula(shortest):
    counts = counted(shortest)
    chances = counts.chances(np.zeros(N_OUTCOMES, int))
    for row in ASKED:
        expected = by_the_formula(row, shortest)
        np.testing.assert_allclose(chances[find_cell(counts.trie, row)], expected)
        drawn = np.array([draw_observation(counts, row, chance) for chance in np.arange(500) / 500])
        copied = np.bincount(OUTCOMES[drawn[drawn != NONE]], minlength=N_OUTCOMES) / len(drawn)
        np.testing.assert_allclose(copied + (drawn == NONE).mean() / N_OUTCOMES, expected, atol=0.02)


def test_more_unused_variables_than_were_seen_count_as_the_most():
    seen = Conditional(("unused",), {(0,): {"terminal": 9}, (2,): {"function": 9}})
    counts, _ = seen.coded([("function", "terminal")], ())
    facts = np.zeros((5, len(FACTS)), np.int16)
    facts[:, UNUSED] = range(5)
    assert [find_cell(counts.trie, row) for row in facts] == [1, 0, 2, 2, 2]
