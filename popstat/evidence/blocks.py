"""The building blocks of a set of runs: which fragments to list, and the evidence on each."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evolve import InputError
from evolve.programs.fragments import Fragment, Matcher
from evolve.programs.synonyms import SYNONYMS
from evolve.search import generator
from popstat.evidence.corrections import benjamini_hochberg
from popstat.evidence.effects import effects
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.inheritance import block_histories
from popstat.evidence.knockouts import knock_out
from popstat.evidence.logs import LEAST_RUNS, LogSample, Run, last_programs, read_log, too_few_runs
from popstat.evidence.mining import mine
from popstat.evidence.shortlist import enriched, promising
from popstat.evidence.verdicts import FALSE_DISCOVERIES, NOT_DETECTED, REAL, UNTESTABLE

COMMUTATIVE = ("+", "*", *SYNONYMS["+"], *SYNONYMS["*"])
PROMISING = 20  # blocks listed whatever their verdict
MORE_REAL = 10  # and others listed because their effect is real
COLUMNS = [
    *("block", "effect", "low", "high", "runs", "first_share", "last_share", "q", "verdict"),
    *("evidence", "size", "kept", "knockout", "example", "reason"),
]
SHARE_COLUMNS = ["block", "run", "generation", "share"]


class BlockFindings(NamedTuple):
    """The listed blocks of a set of runs, with their verdicts."""

    table: pd.DataFrame  # a row for each block, best first, with COLUMNS
    shares: pd.DataFrame  # with SHARE_COLUMNS
    reason: str  # why no block could be tested, or ""


def find_blocks(
    runs: Sequence[Run],
    commutative: str | Iterable[str] | None = None,
    evaluators: Sequence[Evaluator] | None = None,
    evaluations: int = 25_000,
    seed: int = 0,
) -> BlockFindings:
    """Name the subtrees and fragments that go with low errors, and test whether they cause them.

    Args:
        runs: Independent runs, each a mapping from generation to population. They are read one at a time.
        commutative: The functions whose arguments match in any order, as a list, as `and,or` or as `none`.
            By default they are `+` and `*`, under any of their usual names.
        evaluators: Each run's problem, for knock-outs. The runs must be in its language.
        evaluations: The most that knock-outs may spend.
        seed: Picks the programs that are sampled from large runs, and the knock-outs.

    Returns:
        The table, each block's share by run and generation, and the reason if nothing could be tested.
        Without errors the table lists what recurs, and makes no claim about its cause.
    """
    first = runs[0]
    commutes = commutative_names(commutative, first[max(first)].language.symbols)
    log = read_log(runs, seed)
    if isinstance(log, str):
        reason, log = log, last_programs(runs, seed)
        table = _what_recurs(log, commutes, seed)
    else:
        reason = too_few_runs(len(log.rows_by_run))
        table = _what_helps(log, commutes)
    if table.empty:
        reason = reason or ("no program has two nodes" if log.programs.sizes.max(initial=0) < 2 else "")
        return BlockFindings(pd.DataFrame(columns=COLUMNS), pd.DataFrame(columns=SHARE_COLUMNS), reason)

    table, matcher = table.assign(knockout=np.nan, reason=""), Matcher(log.index, commutes)
    if evaluators:
        rng = generator(seed, 0, "knock-outs")
        knockouts = knock_out(list(table.fragment), log, matcher, evaluators, evaluations, rng)
        if any(evaluator.errors_vary for evaluator in evaluators):
            table = _decided_by(table, knockouts)
    untested = table.q.isna()
    table["verdict"] = np.select([untested, table.is_real], [UNTESTABLE, REAL], NOT_DETECTED)
    why = reason or f"fewer than {LEAST_RUNS} runs vary it apart from its symbols"
    table.loc[untested & (table.reason == ""), "reason"] = why
    table["size"] = [block.size for block in table.fragment]
    table["example"] = [_example(block, matcher) for block in table.fragment]
    spread, shares = block_histories(runs, list(table.fragment), commutes, seed)
    table = table.join(spread)[COLUMNS].round(dict.fromkeys(["effect", "low", "high", "knockout"], 4))
    reason = (reason or "; ".join(table.reason.unique())) if untested.all() else ""
    return BlockFindings(table, shares, reason)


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


def _what_helps(log: LogSample, commutes: Collection[str]) -> pd.DataFrame:
    fragments, copies = mine(Matcher(log.index, commutes), log.weights)
    if not fragments:
        return pd.DataFrame()
    table = effects(log, fragments, copies).assign(fragment=pd.Series(fragments), evidence="prediction")
    table["is_real"] = (table.q < FALSE_DISCOVERIES) & (table.effect > 0)
    promise = promising(log, fragments, copies, PROMISING)
    promise *= 1 + table.is_real[promise.index]
    more = table.score[table.is_real].drop(promise.index, errors="ignore").nlargest(MORE_REAL)
    return table.loc[[*promise.sort_values(ascending=False, kind="stable").index, *more.index]].reset_index()


def _what_recurs(log: LogSample, commutes: Collection[str], seed: int) -> pd.DataFrame:
    recurring = enriched(log, commutes, generator(seed, 0, "shuffle"), in_most_runs=True)[:PROMISING]
    table = pd.Series(recurring, dtype=object).to_frame("fragment")
    return table.assign(
        evidence="recurrence", is_real=False, effect=np.nan, low=np.nan, high=np.nan, q=np.nan
    )


def _decided_by(table: pd.DataFrame, knockouts: pd.DataFrame) -> pd.DataFrame:
    """Experiments overrule the log wherever they could run, and the causes that they find come first.

    A block with no fair knock-out can be confirmed, by mild ones or by the log, but not ruled out.
    """
    q = benjamini_hochberg(knockouts.p)
    q = q[knockouts.is_fair[q.index] | (q < FALSE_DISCOVERIES)]
    table = table.assign(knockout=knockouts.knockout, reason=knockouts.reason)
    table.loc[~knockouts.is_fair & ~table.is_real, "q"] = np.nan
    table.loc[q.index, ["evidence", "reason"]] = "experiment", ""
    table.loc[q.index, "q"] = q
    table.loc[q.index, "is_real"] = q < FALSE_DISCOVERIES
    return table.sort_values("is_real", ascending=False, kind="stable", ignore_index=True)


def _example(block: Fragment, matcher: Matcher) -> str:
    """The smallest of the ten best programs that have it."""
    best = matcher.programs.take(matcher.carriers(block)).best(10)
    return best.text(int(best.sizes.argmin()))
