"""A reproduction's claims, as its page shows them."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from popstat.store import Folder
from popstat.words import counted, listed


class Claims(NamedTuple):
    """A paper's claims, each with what its reproduction found."""

    name: str  # of the table's file, without .csv
    table: pd.DataFrame  # claim, found and verdict

    @classmethod
    def read(cls, folder: Folder, name: str) -> "Claims | None":
        if not folder.has(f"{name}.csv"):
            return None
        table = pd.read_csv(folder.path / f"{name}.csv", dtype=str, keep_default_na=False)
        return cls(name, table[["claim", "verdict", "found"]])

    @property
    def tally(self) -> str:
        counts = (f"{count} “{verdict}”" for verdict, count in Counter(self.table.verdict).most_common())
        return f"The verdicts on {counted(len(self.table), 'claim')}: {listed(counts)}."
