"""Which columns of a log give each program's id, its parents and its operator."""

import re
import unicodedata
from typing import NamedTuple

from evolve import InputError
from popstat.sources.cells import Table
from popstat.sources.reading import NONE, Reading, split_names

# Whole headers, in lower case and without spaces or marks. Where a table has several, the earliest here counts.
_OWNER = "(program|individual|ind|tree|child|offspring|genome)"
_ID = (f"{_OWNER}?(id|uid|uuid)", f"{_OWNER}?(index|idx)")
_NAMED = "(ids?|uids?|uuids?|index|idx|indices)?"
_PARENT = (f"(parents?|firstparent|mother|mom)0?{_NAMED}0?", f"parent{_NAMED}[1a]{_NAMED}")
_DONOR = (f"parent{_NAMED}[2b]{_NAMED}", f"(donor|mate|secondparent|otherparent|father|dad){_NAMED}")
_OPERATOR = ("(genetic|variation)?(operators?|operation|op)(name)?", "origin|variation|createdby")


class ParentColumns(NamedTuple):
    """The columns of a log that say where each program came from."""

    id: str
    parents: list[str]  # the parent's and then any donor's; one may also list both
    operator: str | None

    @property
    def parts(self) -> list[tuple[str, str | None]]:
        """What each holds, and its name."""
        parents = zip(("parents", "donors"), self.parents, strict=False)
        return [("ids", self.id), *parents, ("operators", self.operator)]


def find_parent_columns(table: Table, reading: Reading) -> ParentColumns | None:
    hints = reading.hints
    if hints.parent_column == NONE and NONE not in table.cells:
        return None
    told = list(map(table.column, split_names(hints.parent_column or (), table.cells)))
    found = _matching(table, None, _PARENT)
    parents = told or (found and [*found, *_matching(table, None, _DONOR)][:2])
    ids = _matching(table, hints.id_column, _ID)
    operators = _matching(table, hints.operator_column, _OPERATOR)
    if told and not ids:
        raise InputError(f"{table.name} has no column of ids among {table.listing} (--id-column names one)")
    if parents and not ids:
        reading.leave_out(
            f"the column {parents[0]!r} needs a column of ids (--id-column names one)", "unused"
        )
    return ParentColumns(ids[0], parents, next(iter(operators), None)) if parents and ids else None


def _matching(table: Table, told: str | None, patterns: tuple[str, ...]) -> list[str]:
    """At most one column for each pattern. Of `parent`, `parent_index` and `parent_id`, it is the last."""
    if told is not None:
        return [] if told == NONE and told not in table.cells else [table.column(told)]
    plain = {name: re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower()) for name in table.cells}
    names = sorted(plain, key=lambda name: not plain[name].endswith(("id", "ids")))
    matches = ([name for name in names if re.fullmatch(pattern, plain[name])] for pattern in patterns)
    return [alike[0] for alike in matches if alike]
