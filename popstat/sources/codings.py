"""How a column's cells become inputs. It is decided on one table, and then reads any other in the same way."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from popstat.sources.cells import BLANKS, TRUTHS, Table, as_number

SWITCHES = [("no", "yes"), ("n", "y"), ("f", "t"), ("false", "true"), ("off", "on")]
BLANK = ""  # as a category

_WHOLE = re.compile(r"([-+]?\d+)\.0+")  # as pandas and spreadsheets write the whole numbers of a column


@dataclass(frozen=True)
class Coding:
    """How a table's column becomes inputs: as categories or, if it has none, as numbers.

    Attributes:
        categories: Those that the column may hold, with `BLANK` if it may be blank.
        words: The texts that stand for numbers, such as yes and no.
        is_open: Whether the column may hold more than these: any number, or any other category.
        allows_blanks: Whether a blank among numbers takes the fill value. Otherwise it cannot be read.
    """

    categories: tuple[str, ...] = ()
    words: Mapping[str, float] = field(default_factory=dict)
    is_open: bool = False
    allows_blanks: bool = True

    @classmethod
    def of_numbers(cls, values: np.ndarray) -> "Coding":
        """A column of 0 and 1 may come again as no and yes."""
        is_binary = ((values == 0) | (values == 1) | np.isnan(values)).all()
        return cls(words=TRUTHS if is_binary else {}, is_open=True)

    def read(self, table: Table, column: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The inputs, and a mask of the cells that cannot be read.

        Numbers are under the key '', with NaN for blanks. Otherwise each category has an input of 1 or 0.
        """
        if self.categories:
            places, texts = pd.factorize(np.array(table.texts(column), object))
            found = np.array(_places(texts, self.categories), int)[places]
            marks = {name: 1.0 * (found == place) for place, name in enumerate(self.categories) if name}
            return marks, (found < 0) & (not self.is_open)
        values, is_wrong = table.parsed(column, self.words, category_key)
        is_allowed = np.isfinite(values) if self.is_open else (values == 0) | (values == 1)
        return {"": values}, is_wrong | ~np.where(np.isnan(values), self.allows_blanks, is_allowed)

    @property
    def expected(self) -> str:
        """What a cell should be, for messages."""
        if self.categories:
            return "a category of the training rows"
        return "a finite number" if self.is_open else " or ".join(map(repr, list(self.words)[:2]))


def category_key(text: str, keeps_case: bool = False) -> str:
    """What the spellings of one category share: `Red` and `red.`, or `1` and `1.0`. `none` is no blank."""
    cased = unicodedata.normalize("NFKC", text).strip().rstrip(".")
    key = cased.lower()
    if whole := _WHOLE.fullmatch(key):
        return whole[1]
    if key in BLANKS and key != "none":
        return BLANK
    return cased if keeps_case else key


def _places(texts: Iterable[str], categories: Sequence[str]) -> list[int]:
    """Each text's category, or -1. Another case or another way to write a number must fit only one of them."""
    known = defaultdict(list)
    for place, category in enumerate(categories):
        for form in _forms(category):
            known[form].append(place)
    return [next((known[form][0] for form in _forms(text) if len(known[form]) == 1), -1) for text in texts]


def _forms(text: str) -> Iterator[tuple[str, str | float]]:
    """The ways in which a text can match a category, the most exact first."""
    yield "spelling", category_key(text, keeps_case=True)
    yield "any case", (key := category_key(text))
    if (number := as_number(key)) is not None and abs(number) <= 2**53:  # beyond it, distinct codes are equal
        yield "number", number
