"""A log's columns of ids and parents, turned into indices into the generation before."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evolve import InputError
from evolve.errors import counted
from evolve.programs.population import COPY, INITIAL, NO_PARENT
from popstat.sources.cells import BLANKS, Table
from popstat.sources.decisions.parents import ParentColumns
from popstat.sources.reading import Reading

_NOBODY = 0  # as the hash of an id
_NO_ID = {*BLANKS, "-", "-1", "<na>", "nil", "\u2013", "\u2014"}
_LONGEST_OPERATOR = 60  # letters. An array of texts gives every row the room of the longest.
_GROUPED = re.compile(r"\d{1,3}([,\s']\d{3})+")  # 1,002
_ROLES = ["parent", "donor"]
_ADVICE = "(--parent-column none reads the log without parents)"
_IF_PARENTS = "(--id-column and --parent-column name the columns)"


def logged_parents(table: Table, columns: ParentColumns) -> pd.DataFrame:
    """For each row its `id`, `parent` and `donor` as hashes, its `operator`, and the `source` and `row` it is in."""
    ids = table.texts(columns.id)
    cells = list(zip(*map(table.texts, columns.parents), strict=True))
    if len(columns.parents) == 1 and not any(map(_GROUPED.fullmatch, ids)):
        # A cell may list both parents, as in `[3, 7]`, `3;7` or `3 7`.
        listed = re.compile(r"[^,;|]+" if any(" " in text for text in ids) else r"[^,;|\s]+")
        cells = [tuple(listed.findall(cell)) for (cell,) in cells]
    named = [[*filter(None, map(_plain_id, names)), "", ""] for names in cells]
    operators = table.texts(columns.operator) if columns.operator else [""] * len(ids)
    operators = ["" if text.lower() in BLANKS else text[:_LONGEST_OPERATOR] for text in operators]
    logged = {
        "id": _hashes(list(map(_plain_id, ids))),
        "parent": _hashes([names[0] for names in named]),
        "donor": _hashes([names[1] for names in named]),
        "operator": pd.Categorical(operators),
        "source": pd.Categorical([f"{table.name}, {table.unit}"] * len(ids)),
        "row": table.cells.index.to_numpy(),
    }
    return pd.DataFrame(logged)


def _plain_id(text: str) -> str:
    """pandas writes 12 as 12.0 in a column that has blanks, and a spreadsheet writes 012 as 12."""
    text = text.replace("np.int64", "").strip(" \xa0[](){}'\"").replace("\u2212", "-")
    if _GROUPED.fullmatch(text):
        text = re.sub(r"\D", "", text)
    if number := re.fullmatch(r"\+?(-?)0*(\d+)(\.0*)?", text):
        text = number[1] + number[2]
    return "" if text.lower() in _NO_ID else text


def _hashes(ids: list[str]) -> np.ndarray:
    texts = np.array(ids, object)
    return np.where(texts == "", _NOBODY, pd.util.hash_array(texts).view(np.int64))


def linked(logged: Mapping[int, Sequence[pd.DataFrame]], reading: Reading) -> dict[int, dict[str, Any]]:
    """Each generation's columns of a `Population`, from a run's `logged_parents` with each `program` as a hash.

    An id may name one program throughout the run, or be given anew in each generation, as an index is.
    Headers alone do not prove that columns hold ids and parents, so those that mostly fail to are left out.
    """
    parts = [
        part.assign(generation=generation) for generation in sorted(logged) for part in logged[generation]
    ]
    log = pd.concat(parts, ignore_index=True).astype({"operator": object})
    log["index"] = log.groupby("generation").cumcount()
    named = log[log.id != _NOBODY].drop_duplicates(["generation", "id", "program"])
    is_shared = named.duplicated(["generation", "id"])
    is_found = log.parent[(log.parent != _NOBODY) & (log.generation > log.generation.min())].isin(named.id)
    if reading.hints.parent_column is None and (is_shared.mean() >= 0.5 or is_found.mean() < 0.5):
        reading.leave_out(f"the column of parents does not name programs of the log {_IF_PARENTS}", "unused")
        return {}
    _refuse_any(named, is_shared, "another program of its generation has its id")
    are_lasting = not (named.drop_duplicates(["id", "program"]).id.duplicated().any() or _are_indices(log))

    places = pd.Series(named["index"].to_numpy(), pd.MultiIndex.from_frame(named[["generation", "id"]]))
    before = {
        role: places.reindex(pd.MultiIndex.from_arrays([log.generation - 1, log[role]]), fill_value=NO_PARENT)
        for role in ("id", *_ROLES)
    }
    own, parents, donors = (found.to_numpy(copy=True) for found in before.values())
    # A survivor is listed again under its id, often with the parents that it was born of.
    has_survived = are_lasting & (own != NO_PARENT) & ((parents == NO_PARENT) | (log.parent == log.id))
    has_survived |= are_lasting & (own != NO_PARENT) & log.duplicated(["id", *_ROLES])
    is_lost = (log[_ROLES] != _NOBODY) & (np.column_stack([parents, donors]) == NO_PARENT)
    is_lost[has_survived] = False
    _check_lost(log, is_lost, named if are_lasting else named.head(0), reading)

    parents[has_survived], donors[has_survived] = own[has_survived], NO_PARENT
    operators = log.operator.mask(has_survived, COPY)
    operators = operators.mask((log.generation == 0) & (log.parent == _NOBODY), INITIAL).to_numpy()
    return {
        generation: {"parents": parents[rows], "donors": donors[rows], "operators": operators[rows]}
        for generation, rows in log.groupby("generation").indices.items()
    }


def _are_indices(log: pd.DataFrame) -> bool:
    """Whether the ids count each generation's rows, from 0 or from 1."""
    numbers = _hashes(list(map(str, range(log["index"].max() + 2))))
    return any((log.id == numbers[log["index"] + first]).all() for first in (0, 1))


def _check_lost(log: pd.DataFrame, is_lost: pd.DataFrame, lasting: pd.DataFrame, reading: Reading) -> None:
    """Parents that are not in the generation before. A log of only some generations is bound to have them."""
    born = lasting.groupby("id").generation.min()
    births = log[_ROLES].apply(lambda ids: ids.map(born)).where(is_lost)
    is_later = births.ge(log.generation, axis=0)
    if is_later.any(axis=None):
        _refuse_cycle(log)
    _refuse_any(log, births.gt(log.generation, axis=0).any(axis=1), "its parent is of a later generation")
    is_checkable = (log.generation - 1).isin(log.generation) | (log.generation == 0)
    where = "of its run" if len(lasting) else "of the generation before"
    is_unknown = (is_lost & births.isna()).any(axis=1) & is_checkable
    _refuse_any(log, is_unknown, f"its parent names no program {where}; a blank or -1 means no parent")
    if count := (is_lost.any(axis=1) & (log.generation > log.generation.min())).sum():
        reading.doubts.append(
            f"the parents of {counted(count, 'program')} are left blank, since they are not in the generation "
            "before; log every program of every generation, survivors included"
        )


def _refuse_cycle(log: pd.DataFrame) -> None:
    import networkx as nx  # slow to import, and a sound log never gets here

    births = log[log.id != _NOBODY].drop_duplicates("id")
    graph = nx.DiGraph(pair for role in _ROLES for pair in zip(births.id, births[role], strict=True))
    cycle: list[int] = next(nx.simple_cycles(graph), [])
    _refuse_any(births, births.id.isin(cycle), "its parents form a cycle, in which it is its own ancestor")


def _refuse_any(log: pd.DataFrame, is_wrong: pd.Series, cause: str) -> None:
    if is_wrong.any():
        first = log[is_wrong].iloc[0]
        raise InputError(f"{first.source} {first.row}: {cause} {_ADVICE}")
