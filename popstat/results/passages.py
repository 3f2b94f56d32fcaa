"""The pieces of a study's story, and how they are fitted to one screen."""

import re
from collections.abc import Mapping, Sequence
from textwrap import wrap
from typing import NamedTuple

from evolve.errors import printable
from popstat.store import Folder

WIDTH = 100
LINES = 37  # the command adds three more
# A passage's turn for room in a terminal. A page shows them all, and folds away those that are DETAIL.
ESSENTIAL, IMPORTANT, USEFUL, SPARE, DETAIL = range(5)


class Passage(NamedTuple):
    """Sentences that are shown together or not at all, so that no claim loses its caveat."""

    text: str
    turn: int = ESSENTIAL
    brief: str = ""  # what a terminal shows in its place if room is short
    is_advice: bool = False
    typed: Mapping[str, str] = {}  # what to type, by where it is typed


class Chapter(NamedTuple):
    """One question with its answer, which the first passage gives. The opening has no question."""

    question: str
    passages: Sequence[Passage]

    @property
    def shown(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.text and passage.turn < DETAIL]

    @property
    def details(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.text and passage.turn == DETAIL]


def next_step(text: str, typed: Mapping[str, str] | None = None) -> Passage:
    return Passage(text, is_advice=True, typed=typed or {})


def in_python(folder: Folder) -> str:
    """How a reader gets at the study. One who typed a command has only its folder."""
    return "study" if folder.temporary else "popstat.load(FOLDER)"


def as_screen(chapters: Sequence[Chapter], places: Sequence[str], last_line: str) -> str:
    """The passages that fit in LINES, in their order. Of what can be typed, it gives that for `places`."""
    offers = []
    for number, chapter in enumerate(chapters):
        for order, passage in enumerate(chapter.shown):
            if passage.brief:
                offers.append((passage.turn, (number, order), wrapped(passage.brief)))
            offers.append(
                (SPARE if passage.brief else passage.turn, (number, order), passage_lines(passage, places))
            )

    headings = [
        [f"{k}. {chapter.question}"] if chapter.question else [] for k, chapter in enumerate(chapters)
    ]
    room = LINES - sum(len(heading) + 1 for heading in headings) - 1
    shown: dict[tuple[int, int], list[str]] = {}
    for _, key, lines in sorted(offers, key=lambda offer: offer[0]):
        if (more := len(lines) - len(shown.get(key, ()))) <= room:
            shown[key], room = lines, room - more

    for (number, _), lines in sorted(shown.items()):
        headings[number] += lines
    return "\n\n".join([*map("\n".join, headings), last_line])


def passage_lines(passage: Passage, places: Sequence[str]) -> list[str]:
    lines = wrapped("Next: " * passage.is_advice + passage.text)
    typed = [f"{place}: {line}" for place, line in passage.typed.items() if place in places]
    if len(together := "    ".join(typed)) + 2 <= WIDTH:
        typed = [together]
    return lines + [line for text in typed for line in wrapped(text, "  ")]


def wrapped(text: str, indent: str = "") -> list[str]:
    """What stands between backticks is to be typed, so it stays on one line."""
    glued = re.sub("`[^`]*`", lambda code: code[0].replace(" ", "\0"), printable(text))
    lines = wrap(glued, WIDTH, initial_indent=indent, subsequent_indent=2 * indent, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 4]} ..."
