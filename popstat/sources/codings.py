"""How a column's cells become inputs. It is decided on one table, and then reads any other in the same way."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from popstat.sources.cells import BLANKS, TRUTHS, Table, as_number

SWITCHES = [("no", "yes"), ("n", "y"), ("f", "t"), ("false", "true"), ("off", "on")]
BLANK = ""  # as a category

_WHOLE = re.compile(r"([-+]?\d+)\.0+")  # as pandas and spreadsheets write the whole numbers of a column


@dataclass(frozen=True)
class Coding:
    """A column of categories or, if it has none, of numbers.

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
            keys = {category_key(category): place for place, category in enumerate(self.categories)}
            found = np.array([_place(category_key(text), keys) for text in texts], int)[places]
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


def category_key(text: str) -> str:
    """What the spellings of one category share: `Red` and `red.`, or `1` and `1.0`. `none` is no blank."""
    key = unicodedata.normalize("NFKC", text).strip().lower().rstrip(".")
    if whole := _WHOLE.fullmatch(key):
        return whole[1]
    return BLANK if key in BLANKS and key != "none" else key


def _place(key: str, keys: Mapping[str, int]) -> int:
    """Or -1. A number may have been written again in another way, as 2.5 for 2.50."""
    if key in keys:
        return keys[key]
    number = as_number(key)
    if number is None or abs(number) > 2**53:  # beyond that, distinct codes are equal as floats
        return -1
    equal = [place for known, place in keys.items() if as_number(known) == number]
    return equal[0] if len(equal) == 1 else -1
