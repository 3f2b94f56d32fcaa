"""Summaries for a terminal, which fit on one screen."""

from collections.abc import Sequence
from textwrap import fill

import pandas as pd

WIDTH = 110
LINES = 38  # the command adds two more
MOST_ROWS = 20
_LEFT_OUT = "This is a summary. The results folder has the rest, in report.html and in its tables."


def wrapped(*paragraphs: str, indent: str = "") -> str:
    """Each begins a line, and `indent` sets in its further lines."""
    return "\n".join(
        fill(text, WIDTH, subsequent_indent=indent, break_on_hyphens=False) for text in paragraphs if text
    )


def as_text(table: pd.DataFrame) -> str:
    """Set to the left, since cells differ too much in length for pandas's way."""
    rows = [list(table.columns), *table.head(MOST_ROWS).astype(str).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    more = [f"and {len(table) - MOST_ROWS:,} more rows"] if len(table) > MOST_ROWS else []
    return "\n".join(lines + more)


def on_one_screen(sections: Sequence[tuple[int, str]]) -> str:
    """The sections that fit, in their order. Each comes with its turn for room, and turn 0 is always shown."""
    sections = [(turn, text) for turn, text in sections if text]
    whole = "\n\n".join(text for _, text in sections)
    if whole.count("\n") < LINES:
        return whole
    room, shown = LINES - 1, {}
    for place, (turn, text) in sorted(enumerate(sections), key=lambda item: item[1][0]):
        lines = text.count("\n") + 2
        if turn == 0 or lines <= room:
            room -= lines
            shown[place] = text
    return "\n\n".join([*(shown[place] for place in sorted(shown)), _LEFT_OUT])
