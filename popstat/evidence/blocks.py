"""The building blocks of a set of runs: which fragments to list, and the evidence on each."""

from collections.abc import Collection, Iterable, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evolve import InputError
from evolve.programs.fragments import HOLE, Fragment, Matcher
from evolve.programs.synonyms import SYNONYMS
from evolve.search import generator
from popstat.evidence.behaviour import Behaviour
from popstat.evidence.corrections import benjamini_hochberg
from popstat.evidence.effects import effects
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.inheritance import block_histories
from popstat.evidence.knockouts import SHUFFLED_TRIALS, knock_out, p_beyond_shuffles
from popstat.evidence.logs import LEAST_RUNS, LogSample, Run, last_programs, read_log, too_few_runs
from popstat.evidence.meanings import CONSTANTS, affordable_fragments, disguises_by_spelling, meanings
from popstat.evidence.mining import mine
from popstat.evidence.shortlist import enriched, promising
from popstat.evidence.verdicts import (
    FALSE_DISCOVERIES,
    LANGUAGE,
    NOT_DETECTED,
    REAL,
    TARGET,
    UNKNOWN,
    UNTESTABLE,
)

COMMUTATIVE = ("+", "*", *SYNONYMS["+"], *SYNONYMS["*"])
PROMISING = 20  # blocks listed whatever their verdict
MORE_REAL = 10  # and others listed because their effect is real
SHARE_FOR_MEANINGS = SHARE_FOR_CAUSES = 1 / 4  # of the budget, at most
COLUMNS = [
    *("block", "effect", "low", "high", "runs", "first_share", "last_share", "q", "verdict"),
    *("evidence", "size", "kept", "knockout", "example", "reason", "cause", "spellings"),
]
SHARE_COLUMNS = ["block", "run", "generation", "share"]


class BlockFindings(NamedTuple):
    """The listed blocks of a set of runs, with their verdicts."""

    table: pd.DataFrame  # a row for each block, best first, with COLUMNS
    shares: pd.DataFrame  # with SHARE_COLUMNS
    reason: str  # why no block could be tested, or ""
    helpful: list[str]  # every spelling that lowers errors, whatever the cause. Samplers can use them all


def find_blocks(
    runs: Sequence[Run],
    commutative: str | Iterable[str] | None = None,
    evaluators: Sequence[Evaluator] | None = None,
    evaluations: int = 25_000,
    seed: int = 0,
    signal: bool | None = None,
) -> BlockFindings:
    """Name the subtrees and fragments that go with low errors, and test whether they cause them.

    Args:
        runs: Independent runs, each a mapping from generation to population. They are read one at a time.
        commutative: The functions whose arguments match in any order, as a list, as `and,or` or as `none`.
            By default they are `+` and `*`, under any of their usual names.
        evaluators: Each run's problem, for knock-outs. The runs must be in its language.
        evaluations: The most that all the tests may spend.
        seed: Picks the programs that are sampled from large runs, and the knock-outs.
        signal: What `has_signal` found. If it is given, a block is real only if it is the target's.

    Returns:
        The table, each block's share by run and generation, and the reason if nothing could be tested.
        Without errors the table lists what recurs, and makes no claim about its cause.
    """
    first = runs[0]
    commutes = commutative_names(commutative, first[max(first)].language.symbols)
    log, rng = read_log(runs, seed), generator(seed, 0, "knock-outs")
    evaluators = evaluators or []
    limit = evaluations + _spent(evaluators)
    behaviour = Behaviour.of(evaluators[0].problem) if evaluators else None
    if isinstance(log, str):
        reason, log = log, last_programs(runs, seed)
        table = _what_recurs(log, commutes, seed)
    else:
        reason = too_few_runs(len(log.rows_by_run))
        table = _what_helps(log, commutes, behaviour, evaluations * SHARE_FOR_MEANINGS, seed)
    if behaviour:
        evaluators[0].evaluations += ceil(behaviour.evaluations)
    if table.empty:
        reason = reason or ("no program has two nodes" if log.programs.sizes.max(initial=0) < 2 else "")
        return BlockFindings(pd.DataFrame(columns=COLUMNS), pd.DataFrame(columns=SHARE_COLUMNS), reason, [])

    table = table.assign(knockout=np.nan, reason="", doubt="", cause=UNKNOWN)
    matcher = Matcher(log.index, commutes)
    if evaluators:
        left = limit - _spent(evaluators) - int(evaluations * SHARE_FOR_CAUSES) * bool(signal)
        knockouts = knock_out(list(table.fragment), log, matcher, evaluators, left, rng)
        if any(evaluator.errors_vary for evaluator in evaluators):
            table = _decided_by(table, knockouts)
    too_few = (
        f"too few runs (under {LEAST_RUNS}) tell it apart from its symbols alone, so add runs or programs"
    )
    table = _with_verdicts(table, reason or too_few)
    helpful = list(map(str, table.fragment[table.verdict == REAL]))
    table = _merged(table, bool(behaviour and behaviour.has_scale))
    if signal is not None:
        real = table.fragment[table.verdict == REAL]
        tried = real.head(max(limit - _spent(evaluators), 0) // (2 * SHUFFLED_TRIALS))
        p = pd.Series(1.0, real.index)
        if signal:
            p = pd.Series(p_beyond_shuffles(list(tried), log, matcher, evaluators, rng), tried.index)
        table = _with_causes(table, benjamini_hochberg(p), signal, evaluators[0].problem.has_test_set)
        # Only here: without shuffled targets, the real blocks are often variants of one, which hide the others.
        table = real_first(table).reset_index(drop=True)

    is_plain = table.disguised == ""
    table["size"] = [spellings[0].size for spellings in table.spellings]
    table["example"] = [_example(block, matcher) for block in table.fragment]
    spread, shares = block_histories(runs, list(table.spellings), commutes, seed)
    table["spellings"] = [", ".join(map(str, spellings[1:])) for spellings in table.spellings]
    table = table.join(spread)[COLUMNS].round(dict.fromkeys(["effect", "low", "high", "knockout"], 4))
    plain = table[is_plain]
    is_untested = len(plain) and (plain.verdict == UNTESTABLE).all()
    reason = (reason or "; ".join(plain.reason.unique())) if is_untested else ""
    return BlockFindings(table, shares, reason, helpful)


def _spent(evaluators: Sequence[Evaluator]) -> int:
    return sum(evaluator.evaluations for evaluator in set(evaluators))


def real_first(blocks: pd.DataFrame) -> pd.DataFrame:
    return blocks.sort_values("verdict", key=lambda verdicts: verdicts != REAL, kind="stable")


def commutative_names(
    given: str | Iterable[str] | None, symbols: Iterable[tuple[str, int]]
) -> frozenset[str]:
    """The names in the option `commutative`, each of which must be a function among `symbols`."""
    if given is None:
        return frozenset(COMMUTATIVE)
    names = {str(name).strip() for name in (given.split(",") if isinstance(given, str) else given)}
    functions = sorted({name for name, arity in symbols if arity > 1})
    if unknown := names - {*functions, *COMMUTATIVE, "none", ""}:
        raise InputError(
            f"commutative names {min(unknown)!r}, but the functions of several arguments are {', '.join(functions)}"
        )
    return frozenset(names - {"none"})


def _what_helps(
    log: LogSample, commutes: Collection[str], behaviour: Behaviour | None, evaluations: float, seed: int
) -> pd.DataFrame:
    """The blocks to list. Each has the `smallest` fragment that behaves alike, and what it is if `disguised`."""
    fragments, copies = mine(Matcher(log.index, commutes), log.weights)
    if not fragments:
        return pd.DataFrame()
    table = effects(log, fragments, copies).assign(fragment=pd.Series(fragments), evidence="prediction")
    table = table.assign(
        smallest=table.fragment, disguised=disguises_by_spelling(fragments, log.programs.language)
    )
    table["is_real"] = (table.q < FALSE_DISCOVERIES) & (table.effect > 0)

    def most_promising(rows: pd.Index) -> list[int]:
        promise = promising(log, list(table.fragment[rows]), copies[:, rows], PROMISING)
        promise.index = rows[promise.index]
        promise *= 1 + table.is_real[promise.index]
        return list(promise.sort_values(ascending=False, kind="stable").index)

    listed = most_promising(table.index)
    listed += list(table.score[table.is_real].drop(listed, errors="ignore").nlargest(MORE_REAL).index)
    # The fragments come from small to large, so a small budget leaves out those that could name no other.
    known = pd.Index([*listed, *table.index]).unique()
    known = known[: affordable_fragments(log.programs.language, evaluations)].sort_values()
    if behaviour and len(known) >= max(len(listed), 1):
        found = meanings(list(table.fragment[known]), log.index, behaviour, generator(seed, 0, "meanings"))
        table.loc[known, "smallest"] = table.fragment[known[found.smallest]].to_numpy()
        table.loc[known, "disguised"] = found.disguised.to_numpy()
        # Constants and disguises can fill the list, so the plain spellings of other blocks get one of their own.
        plain = known[(found.smallest == found.index) & (found.disguised == "")]
        listed = list(dict.fromkeys([*(most_promising(plain) if len(plain) else []), *listed]))
    return table.loc[listed].reset_index()


def _what_recurs(log: LogSample, commutes: Collection[str], seed: int) -> pd.DataFrame:
    recurring = enriched(log, commutes, generator(seed, 0, "shuffle"), in_most_runs=True)[:PROMISING]
    table = pd.Series(recurring, dtype=object).to_frame("fragment")
    table = table.assign(smallest=table.fragment, disguised="", evidence="recurrence", is_real=False)
    return table.assign(effect=np.nan, low=np.nan, high=np.nan, q=np.nan)


def _decided_by(table: pd.DataFrame, knockouts: pd.DataFrame) -> pd.DataFrame:
    """Experiments overrule the log wherever they could run, and the causes that they find come first.

    A block with no fair knock-out can be confirmed, by mild ones or by the log, but not ruled out.
    """
    q = benjamini_hochberg(knockouts.p)
    q = q[knockouts.is_fair[q.index] | (q < FALSE_DISCOVERIES)]
    table = table.assign(knockout=knockouts.knockout, reason=knockouts.reason, doubt=knockouts.doubt)
    table.loc[~knockouts.is_fair & ~table.is_real, "q"] = np.nan
    table.loc[q.index, ["evidence", "reason"]] = "experiment", ""
    table.loc[q.index, "q"] = q
    table.loc[q.index, "is_real"] = q < FALSE_DISCOVERIES
    return table.sort_values("is_real", ascending=False, kind="stable", ignore_index=True)


def _with_verdicts(table: pd.DataFrame, untested: str) -> pd.DataFrame:
    """Each row gets its verdict and the reason for it. `untested` is that of a row with no test and no other."""

    def reason(row: Any) -> str:
        if np.isnan(row.q):
            return row.reason or untested
        if row.evidence == "experiment":
            return "breaking it hurts good programs" if row.is_real else row.doubt
        found = "have lower errors" if row.is_real else "were not found to have lower errors"
        return f"logged programs with it {found}" + (f", and {row.reason}" if row.reason else "")

    verdicts = np.select([table.q.isna(), table.is_real], [UNTESTABLE, REAL], NOT_DETECTED)
    return table.assign(verdict=verdicts, reason=list(map(reason, table.itertuples())))


def _merged(table: pd.DataFrame, has_scale: bool) -> pd.DataFrame:
    """One row for the `spellings` that behave alike, with the evidence of the first. Disguises come last."""
    meaning = table.disguised.where(table.disguised != "", table.smallest.map(str))
    rows = []
    for _, alike in table.groupby(meaning, sort=False):
        row = alike.iloc[0].to_dict()
        spellings = [*([] if row["disguised"] else [row["smallest"]]), *alike.fragment]
        row["spellings"] = sorted(dict.fromkeys(spellings), key=lambda one: one.size + one.holes)
        if row["disguised"]:
            reason = _disguise(row["disguised"], len(alike), has_scale)
            row.update(verdict=NOT_DETECTED, q=np.nan, cause=LANGUAGE, reason=reason)
        rows.append(row)
    merged = pd.DataFrame(rows)
    return merged.sort_values("disguised", key=lambda names: names != "", kind="stable", ignore_index=True)


def _disguise(name: str, spellings: int, has_scale: bool) -> str:
    if name == CONSTANTS:
        return "it only builds a constant" + f", and stands for all {spellings} that do" * (spellings > 1)
    does = "it only passes on the subtree in a hole" if name == HOLE else f"it is only {name} in disguise"
    return f"{does}, but for any {'factor or offset' if has_scale else 'negation or factor'}"


def _with_causes(table: pd.DataFrame, q: pd.Series, signal: bool, has_test_set: bool) -> pd.DataFrame:
    """A block stays real only if it passes against shuffled targets. `q` has the blocks that were tried."""
    cases = " on held-out cases" if has_test_set else ""
    for row in table.index[table.verdict == REAL]:
        verdict, cause, clause = UNTESTABLE, UNKNOWN, "but too few trials were possible with shuffled targets"
        if row in q and q[row] < FALSE_DISCOVERIES:
            verdict, cause, clause = REAL, TARGET, f"and{cases} it helps more than with shuffled targets"
        elif row in q:
            verdict, cause = NOT_DETECTED, LANGUAGE
            clause = "but it was not found to help more than with shuffled targets"
            if not signal:  # so the block itself was not tried
                clause = "but programs do not clearly fit the targets better than shuffled ones"
        table.loc[row, ["verdict", "cause", "reason"]] = verdict, cause, f"{table.reason[row]}, {clause}"
        table.loc[row, "q"] = np.maximum(table.q[row], q.get(row, np.nan))
    return table


def _example(block: Fragment, matcher: Matcher) -> str:
    """The smallest of the ten best programs that have it."""
    best = matcher.programs.take(matcher.carriers(block)).best(10)
    return best.text(int(best.sizes.argmin()))
