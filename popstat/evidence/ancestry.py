"""What true parents show: how each operator's children fare, when one ancestor takes over, and who gave what."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from evolve import Population
from evolve.programs.population import INITIAL, NO_PARENT
from popstat.evidence.logs import Run
from popstat.evidence.measures import by_error_and_size

UNKNOWN = "unknown"  # the operator of a child whose source names none
OUTCOMES = ["better", "same", "worse"]
OPERATOR_COLUMNS = ["operator", "children", *OUTCOMES, "gains", "survivors_only"]
ROUNDING = 1e-9  # errors that differ by a smaller share are the same


class Parentage(NamedTuple):
    """Some programs' columns of those names, with NO_PARENT and empty texts for whatever is unknown."""

    parents: np.ndarray
    donors: np.ndarray
    operators: np.ndarray

    @classmethod
    def of(cls, programs: Population, follows: bool = True) -> "Parentage":
        """Unless their generation `follows` one that is at hand, no parent is known."""
        known = programs if follows else programs.without_parents()
        return cls(known.column("parents"), known.column("donors"), programs.column("operators"))


class Ancestors(NamedTuple):
    """One generation's ancestors of a program."""

    generation: int
    indices: np.ndarray  # in that generation, in order
    programs: Population
    parentage: Parentage


def with_parentage(run: Run) -> Iterator[tuple[int, Population, Parentage]]:
    last = None
    for generation, programs in run.items():
        yield generation, programs, Parentage.of(programs, last == generation - 1)
        last = generation


def best_index(programs: Population) -> int:
    """The least error, and of several the smallest program."""
    return int(by_error_and_size(programs)[0])


def ancestors(run: Run) -> Iterator[Ancestors]:
    """The last generation's best program, and then its ancestors by parents and donors, as far back as is known."""
    generations, generation = set(run), max(run)
    indices = np.array([best_index(run[generation])])
    while len(indices):
        programs = run[generation].take(indices)
        parentage = Parentage.of(programs, generation - 1 in generations)
        yield Ancestors(generation, indices, programs, parentage)
        generation, indices = generation - 1, np.setdiff1d([parentage.parents, parentage.donors], NO_PARENT)


def children(run: Run) -> pd.DataFrame:
    """By operator: the `children` with a known parent, and counts of their outcomes and of the `survivors`."""
    batches, errors = [], np.empty(0)
    for _, programs, (parents, _, operators) in with_parentage(run):
        known = parents != NO_PARENT
        own, inherited = programs.errors[known], errors[parents[known]]
        same = np.isclose(own, inherited, rtol=ROUNDING, atol=0)
        better, worse = (own < inherited) & ~same, (own > inherited) & ~same
        outcomes = [np.ones_like(same), better, same, worse, programs.column("survivors")[known]]
        names, kinds = np.unique(operators[known], return_inverse=True)
        counts = np.column_stack([np.bincount(kinds[outcome], minlength=len(names)) for outcome in outcomes])
        batches.append(pd.DataFrame(counts, names, ["children", *OUTCOMES, "survivors"]))
        errors = programs.errors
    return pd.concat(batches).groupby(level=0).sum()


def gains(run: Run) -> pd.Series:
    """By operator, its share of the fall in error from the best program's earliest ancestors to the program itself.

    An ancestor that beats all the ancestors of earlier generations earns the difference for its operator.
    Falls below the final error were lost again, so they do not count.
    """
    best = [found.programs.best(1) for found in ancestors(run)][::-1]
    errors = np.array([one.errors[0] for one in best])
    records = np.fmin.accumulate(np.maximum(errors, errors[-1]))
    is_finite = np.isfinite(records)
    operators = np.concatenate([one.column("operators") for one in best])[is_finite]
    falls = pd.Series(-np.diff(records[is_finite]), operators[1:]).groupby(level=0).sum()
    return falls[falls > 0] / falls.sum()


def operator_table(counts: list[pd.DataFrame], shares: list[pd.Series]) -> pd.DataFrame:
    """From each run's `children` and `gains`. A run whose best program gained nothing has no share to give."""
    total = pd.concat(counts).groupby(level=0).sum()
    gained = pd.concat(shares).groupby(level=0).sum()
    total = total.reindex(total.index.union(gained.index), fill_value=0)  # a new random program may gain too
    table = total[OUTCOMES].div(total[OUTCOMES].sum(axis=1), axis=0)
    table["children"] = total.children
    table["gains"] = gained.reindex(total.index, fill_value=0) / gained.sum() if len(gained) else np.nan
    table["survivors_only"] = 2 * total.survivors.sum() > total.children.sum()
    table = table.rename({"": UNKNOWN}).rename_axis("operator").reset_index()
    return table.sort_values("children", ascending=False, kind="stable", ignore_index=True)[OPERATOR_COLUMNS]


def founders(run: Run) -> pd.Series:
    """By generation, how many founders its programs descend from, by parents alone.

    A founder is a program of the first generation, or a later one that was made anew. The count is NaN while some
    program's line is not known.
    """
    counts: dict[int, float] = {}
    lines, made = np.empty(0), 0
    for generation, programs, (parents, _, operators) in with_parentage(run):
        is_founder = (parents == NO_PARENT) & ((operators == INITIAL) | (not counts))
        inherited = np.append(lines, np.nan)[parents]  # NO_PARENT is the last place
        lines = np.where(is_founder, made + np.arange(len(programs)), inherited)
        made += len(programs)
        counts[generation] = np.nan if np.isnan(lines).any() else len(np.unique(lines))
    return pd.Series(counts)


def one_ancestor(counts: pd.Series) -> float:
    """The generation from which the `founders` are one to the end, or NaN."""
    is_settled = (counts == 1)[::-1].cummin()
    return float(is_settled.index[is_settled].min())
