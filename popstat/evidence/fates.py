"""What became of a solution's parts: which runs made each, whether selection favoured it, and which kept it."""

from collections.abc import Callable, Collection, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evolve import Numeric, Population, Problem
from evolve.programs.printing import Nodes, lisp
from evolve.programs.syntax import NUMBER
from evolve.t_test import SampleMean
from popstat.evidence.behaviour import Behaviour
from popstat.evidence.corrections import bonferroni
from popstat.evidence.logs import LEAST_RUNS, Run
from popstat.evidence.measures import by_error_and_size
from popstat.evidence.parts import SIMILAR, BehavingParts, SpeltParts
from popstat.evidence.standings import without_rounding
from popstat.evidence.verdicts import NOT_DETECTED, UNTESTABLE
from popstat.store.records import PartsRecord

FATES = "kept", "made and lost", "seldom made", "never made", "bypassed"
KEPT, LOST, SELDOM_MADE, NEVER_MADE, BYPASSED = FATES
FAVOURED = "favoured"
COLUMNS = (
    *("part", "made", "kept", "verdict", "generation", "selection", "p"),
    *("imitation", "imitated", "likeness", "size", "drawn"),
)
KEPT_SHARE = 0.25  # of a run's last generation
LEVEL = 0.005  # the chance of any false claim, about the parts and again about their imitations
LARGEST_Z = 5  # so that runs in which selection is plain count alike
NODES_PER_RUN = 2_000_000  # a run that has more is followed through evenly spaced generations
TALLEST = 100  # a taller solution is not taken apart


class RunFates(NamedTuple):
    """One run's evidence. The arrays have an item for each part, and then for each part's imitations."""

    first: np.ndarray  # the generation in which it was first seen, or NaN
    kept: np.ndarray
    z: np.ndarray  # how much better its holders were than their like, or NaN if they had none
    is_unscaled: bool  # whether the whole solution was made with its own factor and offset
    has_gaps: bool  # whether some generations were not seen
    last: Population
    in_last: np.ndarray  # [program, item]


def follow_parts(
    solution: Population,
    runs: Sequence[Run],
    problem: Problem | None,
    is_exact: bool,
    commutative: Collection[str] = (),
    infix: Callable[[Nodes], str] | None = None,
) -> PartsRecord:
    """It runs subtrees on the problem's inputs where it can, and never calls a fitness.

    Args:
        solution: One program, which may use built-in functions that the runs lack.
        runs: In the problem's language.
        problem: Without one whose outputs can be seen, parts are matched by their spelling.
        is_exact: If it is not, its constants were fitted, and a part that has some is matched less strictly.
        commutative: The functions whose arguments match in any order, where spelling decides.
        infix: Writes a part as a formula. If programs are formulas, the table then has that too.
    """
    if solution.heights[0] > TALLEST:
        return NO_PARTS
    behaviour = Behaviour.of(problem) if problem else None
    parts = (
        BehavingParts(solution, problem, behaviour, is_exact)
        if problem and behaviour
        else SpeltParts(solution, commutative, problem.rounding if problem else 0)
    )
    fates = [_run_fates(run, parts) for run in runs]
    count, first = len(parts.parts), pd.DataFrame([run.first for run in fates])
    p = bonferroni(_p_favoured(np.array([run.z for run in fates])), count)
    if parts.goes_by_error:
        p[0] = np.nan  # the errors decided who holds the whole
    table, imitations = (
        pd.DataFrame({"made": first.count(), "kept": sum(run.kept.astype(int) for run in fates), "p": p})
        .assign(generation=first.quantile(0.5, interpolation="lower"))
        .iloc[start : start + count]
        .reset_index(drop=True)
        for start in (0, count)
    )
    table["part"] = [_text(part.nodes()) for part in parts.parts]
    table["size"] = [part.size for part in parts.parts]
    table["verdict"] = [_fate(row.made, row.kept, len(runs)) for row in table.itertuples()]
    if table.verdict[0] == KEPT:  # then a part that most of those runs lack was not needed
        beside_whole = np.mean([run.kept[:count] for run in fates if run.kept[0]], axis=0)
        table.loc[(table.verdict != KEPT) & (beside_whole < 0.5), "verdict"] = BYPASSED
    table["selection"] = np.select([table.p <= LEVEL, table.p.notna()], [FAVOURED, NOT_DETECTED], UNTESTABLE)
    table = table.assign(imitation="", imitated=0, likeness=np.nan)
    has_scale, columns = bool(behaviour and behaviour.has_scale), list(COLUMNS)
    write = infix if infix and has_scale else _text
    table = table.assign(formula=[write(part.nodes()) for part in parts.parts], imitation_formula="")
    columns += ["formula", "imitation_formula"] * (write is infix)
    if isinstance(parts, BehavingParts):  # whatever is like the whole is no imitation, but a good fit
        for part in imitations.index[1:][imitations.p[1:] <= LEVEL]:
            if found := _imitation(parts, fates, part, write):
                table.loc[part, list(found)] = list(found.values())

    # The figure shows the grouping with which the runs got furthest.
    costs = (2 * (len(runs) - table.made) + len(runs) - table.kept + len(runs) * (table.made == 0)).tolist()
    nodes = parts.groupings.cheapest(parts.solution, parts.number, costs)
    table["drawn"] = table.index.isin([number for _, number in nodes])
    order = [*table[1:].sort_values(["size", "part"]).index, 0]  # the whole is last
    rescaled = sum(not np.isnan(run.first[0]) and not run.is_unscaled for run in fates)
    is_scale_free = isinstance(problem, Numeric) and (problem.is_fitted or problem.has_classes)
    return PartsRecord(
        parts=table.loc[order, columns].to_dict("list"),
        tree=[(*symbol, order.index(k) if k >= 0 else -1) for symbol, k in nodes],
        cases=parts.cases,
        goes_by_error=parts.goes_by_error,
        has_scale=has_scale,
        rescaled=0 if is_scale_free else rescaled,
        has_gaps=any(run.has_gaps for run in fates),
        evaluations=ceil(parts.evaluations),
    )


NO_PARTS = PartsRecord(
    parts={name: [] for name in COLUMNS},
    tree=[],
    cases=0,
    has_scale=False,
    rescaled=0,
    has_gaps=False,
    evaluations=0,
)


def _run_fates(run: Run, parts: BehavingParts | SpeltParts) -> RunFates:
    stored = sorted(run)
    nodes = len(stored) * len(run[stored[-1]].symbols)
    generations = sorted({stored[0], *stored[:: -ceil((nodes + 1) / NODES_PER_RUN)]})
    populations = [run[generation] for generation in generations]
    programs, last = Population.join(populations), populations[-1]
    copy_of, _ = pd.factorize(programs.hashes)  # numbered as they are first met
    new = programs.take(programs.first_copies)
    born = np.repeat(generations, list(map(len, populations)))[programs.first_copies]
    holders = parts.holders(new)
    holds = np.hstack([holders.part, holders.imitation])
    in_last = holds[copy_of[len(programs) - len(last) :]]
    best = by_error_and_size(last)[: int(np.isfinite(last.errors).any())]
    return RunFates(
        first=np.where(holds.any(axis=0), born[holds.argmax(axis=0)], np.nan),
        kept=(in_last.mean(axis=0) >= KEPT_SHARE) | in_last[best].any(axis=0),
        z=_rank_z(holds, new, born),
        is_unscaled=bool(holders.unscaled.any()),
        has_gaps=len(generations) <= generations[-1] - min(generations[0], 1),
        last=last,
        in_last=in_last,
    )


def _rank_z(holds: np.ndarray, programs: Population, born: np.ndarray) -> np.ndarray:
    """Van Elteren's rank test of the holders' errors against those of the others of their generation and size.

    Each program counts once, when it is new, so the copies of a lucky one prove nothing.
    """
    scored = ~np.isnan(programs.errors)
    keys = [born[scored], programs.sizes[scored]]
    errors = pd.Series(without_rounding(programs.errors[scored], 0)).groupby(keys)
    counts = errors.transform("size")
    scores = 0.5 - errors.rank() / (counts + 1)  # they sum to 0 in each group
    groups = pd.DataFrame(holds[scored]).groupby(keys)
    sizes, holders = groups.size().to_numpy()[:, None], groups.sum().to_numpy(float)
    squares = (scores**2).groupby(keys).sum().to_numpy()
    variance = squares @ (holders * (sizes - holders) / np.maximum(sizes * (sizes - 1), 1))
    return scores.to_numpy() @ holds[scored] / np.sqrt(np.where(variance > 0, variance, np.nan))


def _p_favoured(z: np.ndarray) -> np.ndarray:
    """From [run, item]. The runs must agree, and each z is taken to vary at least as much as by chance."""
    mean = SampleMean.of(z.clip(-LARGEST_Z, LARGEST_Z), least_sd=1)
    return np.where(mean.size >= LEAST_RUNS, mean.p_above_zero, np.nan)


def _fate(made: int, kept: int, runs: int) -> str:
    if 2 * made < runs:
        return SELDOM_MADE if made else NEVER_MADE
    return KEPT if 2 * kept >= made else LOST


def _imitation(
    parts: BehavingParts, fates: list[RunFates], part: int, write: Callable[[Nodes], str]
) -> dict[str, Any]:
    """The commonest of the blocks that two runs or more kept in place of a part, if it is like it on more cases."""
    item = len(parts.parts) + part
    imitating = [run for run in fates if run.kept[item] and not run.kept[part]]
    if len(imitating) < 2:
        return {}
    programs = Population.join([run.last.take(run.in_last[:, item]) for run in imitating])
    block, likeness = parts.commonest_imitation(programs, part)
    found = {"imitation": _text(block.nodes(0)), "imitated": len(imitating), "likeness": likeness}
    return found | {"imitation_formula": write(block.nodes(0))} if likeness >= 1 - SIMILAR else {}


def _text(nodes: Nodes) -> str:
    """In Lisp, with long numbers cut to four digits."""
    return lisp(
        (f"{float(label):.4g}" if len(label) > 6 and NUMBER.fullmatch(label) else label, arity)
        for label, arity in nodes
    )
