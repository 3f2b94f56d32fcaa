"""A comparison in words: who wins, by how much, and how surely."""

from textwrap import fill
from typing import Any

import numpy as np

from popstat.evidence.league import OVERALL_LEVEL, SHUFFLES
from popstat.evidence.standings import LEVEL, as_wins, least_p
from popstat.results import typeset
from popstat.results.comparison import ComparisonTables
from popstat.words import as_given, counted, listed, score_name

MOST_ROWS = 40  # of the standings, or of pairs, in plain text
WIDTH = 110


def headline(comparison: ComparisonTables) -> str:
    if len(comparison.problems) == 1:
        return problem_headline(comparison, comparison.problems[0])
    problems = counted(len(comparison.problems), "problem")
    if len(comparison.algorithms) == 1:
        solved = f"{comparison.results.success.sum():,} of {counted(len(comparison.results), 'run')}"
        return f"On {problems}, {comparison.algorithms[0]} succeeds in {solved}."
    if comparison.friedman.problems < 2:
        return f"Too few of the {problems} have runs of every algorithm to rank them overall."
    return _overall(comparison)


def _overall(comparison: ComparisonTables) -> str:
    test, ranks = comparison.friedman, comparison.ranks
    first, second = ranks.head(2).itertuples()
    problems = counted(test.problems, "problem")
    order = f"{first.algorithm} has a mean rank of {first.mean_rank:.2f}, and {second.algorithm} {second.mean_rank:.2f}"
    if not test.is_testable:
        return f"Over {problems}, {order}. That is too few problems to test an overall order."
    p = f"Friedman's p {'<= 0.0001' if test.p <= 1 / (SHUFFLES + 1) else f'= {test.p:.2g}'}"
    if not test.differs:
        return f"Over {problems}, no algorithm is clearly ahead ({p}, and it takes {OVERALL_LEVEL}): {order}."
    rivals = ranks.iloc[1:]
    is_close = rivals.mean_rank - first.mean_rank <= test.critical_difference
    critical = f"the critical difference of {test.critical_difference:.2f}"
    if not is_close.any():
        return (
            f"Over {problems}, {first.algorithm} wins ({p}). {order}, which is more than {critical} behind."
        )
    close = listed(rivals.algorithm[is_close])
    return (
        f"Over {problems}, the algorithms differ ({p}). {order}. The lead over {close} is within {critical}."
    )


def problem_headline(comparison: ComparisonTables, problem: str) -> str:
    """Sets the algorithm in first place on a problem against the next."""
    standings = comparison.standings
    first, *others = standings[standings.problem == problem].sort_values("rank", kind="stable").itertuples()
    if not others:
        return f"On {problem}, {_alone(first, comparison.unit, comparison.maximized)}."
    second = others[0]
    margin = _margin(first, second, comparison.unit, comparison.maximized)
    tests = as_wins(comparison.tests[comparison.tests.problem == problem])
    led = tests[tests.algorithm == first.algorithm].set_index("other")
    beaten = [other.algorithm for other in others if led.differs.get(other.algorithm, False)]
    if not tests.differs.any() and least_p(first.runs, second.runs) * len(comparison.tests) >= LEVEL:
        return f"On {problem}, there are too few runs to name a winner. {margin}."
    if not beaten:
        return f"On {problem}, no algorithm is clearly best. {margin}."
    if len(beaten) < len(others):
        close = listed([other.algorithm for other in others if other.algorithm not in beaten])
        surely = f"p {'=' if len(beaten) == 1 else '<='} {led.p_adjusted[beaten].max():.2g}"
        return f"On {problem}, {first.algorithm} beats {listed(beaten)} ({surely}), but not clearly {close}. {margin}."
    test = led.loc[second.algorithm]
    surely = f"{first.algorithm} is the better in {test.effect:.0%} of their pairs of runs (p = {test.p_adjusted:.2g})"
    return f"On {problem}, {first.algorithm} wins. {margin}. {surely}."


def _alone(row: Any, unit: str, maximized: bool) -> str:
    solves = f"{row.algorithm} succeeds in {typeset.successes(row)} of {counted(row.runs, 'run')}"
    if np.isfinite(row.cost):
        return f"{solves}, after a median of {typeset.cost(row.cost, unit)} {unit}"
    return f"{solves}, and has a median {_error(row, maximized)}"


def _margin(first: Any, second: Any, unit: str, maximized: bool) -> str:
    """In the measure that decides most of their runs."""
    if np.isfinite([first.cost, second.cost]).all():
        own, theirs = (typeset.cost(row.cost, unit) for row in (first, second))
        return f"{first.algorithm} succeeds after a median of {own} {unit}, and {second.algorithm} after {theirs}"
    if np.isfinite([first.cost, second.cost]).any():
        own, theirs = (f"{typeset.successes(row)} of {row.runs}" for row in (first, second))
        return f"{first.algorithm} succeeds in {own} runs, and {second.algorithm} in {theirs}"
    errors = (
        f"{first.algorithm} has a median {_error(first, maximized)}, "
        f"and {second.algorithm} {as_given(second.test_error, maximized):.3g}"
    )
    if first.success_rate or second.success_rate:
        return f"{errors}; they succeed in {typeset.successes(first)} and {typeset.successes(second)} runs"
    return errors


def _error(row: Any, maximized: bool) -> str:
    cases = "test" if row.has_test_set else "training"
    return f"{cases} {score_name(maximized)} of {as_given(row.test_error, maximized):.3g}"


def cautions(comparison: ComparisonTables) -> list[str]:
    """What a reader must know before trusting the headlines."""
    standings, results = comparison.standings, comparison.results
    notes = []
    if comparison.folder.manifest["settings"].get("guide") is False and comparison.first_changes:
        notes.append(
            "These runs had no guide: a profile only gave each sampler its settings and first programs, "
            "and the sampler made every later program itself."
        )
    if results.probe_evaluations.isna().any():
        notes.append(
            "These runs were made by popstat 0.1.0, which neither charged the probe nor tested a success."
        )
    if len(untested := standings.problem[~standings.has_test_set].unique()):
        score = score_name(comparison.maximized)
        notes.append(
            f"There is no test set for {listed(list(untested))}, so the training {score} decides there."
        )
    stated = {setup["problem"]: setup.get("error_note") for setup in comparison.folder.manifest["trials"]}
    notes += [f"In {problem}, {note}." for problem, note in stated.items() if note]
    trials = comparison.folder.manifest["trials"]
    negated = list(dict.fromkeys(setup["problem"] for setup in trials if setup.get("maximized")))
    if negated and not comparison.maximized:
        notes.append(f"In {listed(negated)}, the error is minus the fitness.")
    repaired = results[results.repaired > 0].groupby("algorithm", sort=False).repaired.mean()
    if len(repaired):
        shares = listed([f"{share:.1%} for {algorithm}" for algorithm, share in repaired.items()])
        notes.append(
            f"Some programs broke the types, and were repaired before they were evaluated: {shares}."
        )
    if overfitted := standings.overfitted.sum():
        notes.append(
            f"In {counted(overfitted, 'run')} the best program solves the training cases but fails the test set, "
            "which is no success."
        )
    if comparison.unit == "seconds" and (late := (results.seconds > 2 * comparison.budgets).sum()):
        notes.append(
            f"{counted(late, 'run')} took over twice the budget, since a generation is never cut short."
        )
    return notes


def summary(comparison: ComparisonTables) -> str:
    standings = comparison.standings
    lead = [headline(comparison)]
    parts = []
    if len(comparison.problems) > 1 and len(comparison.algorithms) > 1:
        parts.append(typeset.league(comparison.ranks).to_string(index=False))
        if len(standings) <= MOST_ROWS:
            lead += [problem_headline(comparison, problem) for problem in comparison.problems]
    if len(standings) <= MOST_ROWS or not parts:
        table = typeset.brief(standings, comparison.unit, comparison.maximized).to_string(index=False)
        parts.append(f"{table}\nMedians over runs, with 95% intervals from six runs on.")
    else:
        parts.append("Each problem's figures are in `standings`, which is summary.csv.")
    parts += [_pairs(comparison), *_changes(comparison)]
    sentences = (fill(sentence, WIDTH, break_on_hyphens=False) for sentence in lead + cautions(comparison))
    return "\n\n".join(filter(None, ["\n".join(sentences), *parts]))


def _pairs(comparison: ComparisonTables) -> str:
    tests = comparison.tests
    if tests.empty:
        return ""
    clear = as_wins(tests[tests.differs])
    lines = [
        f"{len(clear):,} of {len(tests):,} pairs differ (Holm's p < {comparison.friedman.level_for_pairs})."
    ]
    if len(clear) <= MOST_ROWS:
        lines += [
            f"  {test.problem}: {test.algorithm} beats {test.other} (A = {test.effect:.2f}, p = {test.p_adjusted:.2g})"
            for test in clear.itertuples()
        ]
    return "\n".join(lines)


def _changes(comparison: ComparisonTables) -> list[str]:
    blocks = []
    for run, changes in comparison.first_changes.items():
        lines = [f"  {change.setting}: {typeset.changed(change)}\n    {change.why}" for change in changes]
        blocks.append("\n".join([f"What the profile set for {run}:", *lines]))
    return blocks
