"""The check of quoted outputs notices a difference, and refreshing mends it."""

import pytest

from tests.docs.quotes import is_quoted_from, refreshed

PRINTED = "Ten runs were made.\n\nIt was solved in 2 runs.\nThat took 0.3 seconds.\nUse lexicase selection.\n"


@pytest.mark.parametrize(
    ("stale", "fresh"),
    [
        ("Nine runs were made.\n", PRINTED),
        ("It was solved in 2 runs.\n...\n", "...\nIt was solved in 2 runs.\n...\n"),
        ("...\nIt was solved in 3 runs.\n...\n", "...\nIt was solved in 2 runs.\n...\n"),
        ("...\nIt was solved\nin 2 runs.\n...\n", "...\nIt was solved in 2 runs.\n...\n"),
        (
            "Ten runs were made.\n...\nUse tournament selection.\n",
            "Ten runs were made.\n...\nUse lexicase selection.\n",
        ),
    ],
)
def test_a_stale_quote_is_noticed_and_refreshed(stale, fresh):
    assert not is_quoted_from(stale, PRINTED)
    assert refreshed(stale, PRINTED) == fresh
    assert is_quoted_from(fresh, PRINTED)


def test_passages_must_be_quoted_in_their_order():
    assert not is_quoted_from("...\nUse lexicase selection.\n...\nTen runs were made.\n...\n", PRINTED)
