"""A page's quote of a program's output, in which a line "..." stands for any lines that are left out."""

import re
from difflib import SequenceMatcher
from itertools import groupby

GAP = "..."
SLACK = 2  # the lines by which a passage may have grown or shrunk


def is_quoted_from(quote, printed):
    pattern = "".join(r"(?:.*\n)*" if line == GAP else re.escape(line) + "\n" for line in _lines(quote))
    return re.fullmatch(pattern, _text(_lines(printed))) is not None


def refreshed(quote, printed):
    """The quote, with each passage between its gaps replaced by the printed lines that are most like it."""
    old, left = _lines(quote), _lines(printed)
    if GAP not in old:
        return _text(left)
    new = []
    for is_gap, passage in groupby(old, GAP.__eq__):
        if is_gap or not left:
            continue
        start, stop = _most_alike(list(passage), left)
        new += [GAP] * (start > 0) + left[start:stop]
        left = left[stop:]
    return _text(new + [GAP] * bool(left))


def _most_alike(passage, lines):
    words = " ".join(passage).split()

    def likeness(span):
        candidate = lines[slice(*span)]
        ratio = SequenceMatcher(None, words, " ".join(candidate).split(), autojunk=False).ratio()
        return ratio, -len(candidate)

    lengths = range(max(1, len(passage) - SLACK), len(passage) + SLACK + 1)
    return max(((start, start + length) for start in range(len(lines)) for length in lengths), key=likeness)


def _lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def _text(lines):
    return "".join(line + "\n" for line in lines)
