import numpy as np
import pytest
from trees import MIXED

from evolve import InputError, Language, random_trees
from evolve.programs.checking import checked


def test_random_trees_are_whole_and_fill_their_limits():
    programs = checked(random_trees(MIXED, np.random.default_rng(0), 500, max_height=3, max_size=20))
    assert len(programs) == 500
    assert set(programs.heights) == {0, 1, 2, 3}
    assert programs.sizes.max() == 20
    assert set(programs.symbols) == set(range(len(MIXED)))


@pytest.mark.parametrize(
    ("language", "count", "cause"),
    [(MIXED, -1, "count"), (MIXED, 10**10, "limit"), (Language.of({}, ["x"]), 1, "functions and terminals")],
)
def test_what_cannot_be_grown_is_refused(language, count, cause):
    with pytest.raises(InputError, match=cause):
        random_trees(language, np.random.default_rng(0), count)


def test_a_language_may_be_given_in_lists():
    usual = Language.of({"+": 2}, ["x"], (0, 1))
    listed = Language(list(usual.symbols), [0, 1])
    first, second = (random_trees(language, np.random.default_rng(0), 5) for language in (usual, listed))
    assert first.hashes.tolist() == second.hashes.tolist()
