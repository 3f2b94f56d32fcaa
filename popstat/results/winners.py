"""A comparison in words: what was compared, who wins, by how much, and how surely."""

import re
from itertools import count
from math import factorial
from textwrap import shorten
from typing import Any

import numpy as np

from popstat.evidence.league import OVERALL_LEVEL, SHUFFLES
from popstat.evidence.standings import as_wins, least_p
from popstat.results import typeset
from popstat.results.comparison import ComparisonTables
from popstat.results.descriptions import problem_in_words
from popstat.results.plain_text import WIDTH, as_text, on_one_screen, wrapped
from popstat.results.standings import main_table
from popstat.words import as_given, counted, listed, score_name

FEW = 3  # problems, which are each shown in full, and names in a list


def some(names: list[str], noun: str) -> str:
    """A few names, or their number."""
    return listed(names) if len(names) <= FEW else counted(len(names), noun)


def opening(comparison: ComparisonTables) -> str:
    """The problems, the runs and the budget."""
    problems = some(list(map(problem_in_words, comparison.problems)), "problem")
    runs = _span(comparison.standings.runs, ",")
    each = " on each problem" if len(comparison.problems) > 1 else ""
    who = "Each algorithm" if len(comparison.algorithms) > 1 else "It"
    if comparison.unit == "seconds":
        budget = f"{_span(comparison.budgets, 'g')} seconds of CPU time"
    else:
        budget = f"{_span(comparison.budgets, ',')} evaluations"
    return (
        f"{counted(len(comparison.algorithms), 'algorithm')} ran on {problems}. "
        f"{who} had {runs} run{'s' * (runs != '1')}{each}, with a budget of {budget} for a run."
    )


def _span(values: Any, style: str) -> str:
    return " to ".join(dict.fromkeys(f"{value:{style}}" for value in (min(values), max(values))))


def runs_needed(pairs: int, level: float) -> int:
    """The fewest runs on each side with which one of so many pairs can differ."""
    return next(runs for runs in count(2) if least_p(runs, runs) * pairs < level)


def too_few_runs(comparison: ComparisonTables) -> str:
    """A sentence, if no pair could have differed whatever the runs had found."""
    tests, level = comparison.tests, comparison.friedman.level_for_pairs
    needed = runs_needed(len(tests), level)
    if tests.empty or tests.differs.any() or comparison.standings.runs.max() >= needed:
        return ""
    where = " on any one problem" if len(comparison.problems) > 1 else ""
    return f"There are too few runs to name a winner{where}: it takes at least {needed} of each algorithm."


def headline(comparison: ComparisonTables) -> str:
    if len(comparison.problems) == 1:
        return f"{problem_headline(comparison, comparison.problems[0])} {too_few_runs(comparison)}".strip()
    problems = counted(len(comparison.problems), "problem")
    if len(comparison.algorithms) == 1:
        solved = f"{comparison.results.success.sum():,} of {counted(len(comparison.results), 'run')}"
        return f"On {problems}, {comparison.algorithms[0]} found a solution in {solved}."
    if comparison.friedman.problems < 2:
        return f"Too few of the {problems} have runs of every algorithm to rank them overall."
    return f"{_overall(comparison)} {too_few_runs(comparison)}".strip()


def _overall(comparison: ComparisonTables) -> str:
    test, ranks = comparison.friedman, comparison.ranks
    first, second = ranks.head(2).itertuples()
    over = f"Over {counted(test.problems, 'problem')}"
    order = (
        f"The mean rank, where 1 is best, is {first.mean_rank:.2f} for {first.algorithm} "
        f"and {second.mean_rank:.2f} for {second.algorithm}."
    )
    if not test.is_testable:
        # The least p is the chance that every problem puts the algorithms in the same order.
        needed = next(n for n in count(2) if factorial(len(ranks)) ** (n - 1) > 1 / OVERALL_LEVEL)
        return f"{over}, no overall winner can be named: it takes at least {needed} problems. {order}"
    p = f"Friedman's test, p {'<= 0.0001' if test.p <= 1 / (SHUFFLES + 1) else f'= {test.p:.2g}'}"
    if not test.differs:
        return f"{over}, no algorithm is clearly ahead ({p}, which is not under {OVERALL_LEVEL}). {order}"
    rivals = ranks.iloc[1:]
    close = list(rivals.algorithm[rivals.mean_rank - first.mean_rank <= test.critical_difference])
    critical = f"A lead is significant if it is over {test.critical_difference:.2f}"
    if not close:
        return f"{over}, the winner is {first.algorithm} ({p}). {order} {critical}."
    return (
        f"{over}, the algorithms differ ({p}). {order} "
        f"{critical}, so the lead over {some(close, 'other')} may be chance."
    )


def problem_headline(comparison: ComparisonTables, problem: str) -> str:
    """Sets the algorithm in first place on a problem against the next."""
    first, *others = comparison.placed([problem]).itertuples()
    on, maximized = f"On {problem_in_words(problem)}", comparison.is_maximized(problem)
    if not others:
        return f"{on}, {_alone(first, comparison.unit, maximized)}."
    second = others[0]
    margin = _margin(first, second, comparison.unit, maximized)
    tests = as_wins(comparison.tests[comparison.tests.problem == problem])
    led = tests[tests.algorithm == first.algorithm].set_index("other")
    beaten = [other.algorithm for other in others if led.differs.get(other.algorithm, False)]
    if not beaten:
        return f"{on}, no algorithm is clearly best. {margin}."
    if close := [other.algorithm for other in others if other.algorithm not in beaten]:
        surely = f"p {'=' if len(beaten) == 1 else '<='} {led.p_adjusted[beaten].max():.2g}"
        return (
            f"{on}, {first.algorithm} beats {some(beaten, 'other')} ({surely}), "
            f"but its lead over {some(close, 'other')} may be chance. {margin}."
        )
    test = led.loc[second.algorithm]
    return (
        f"{on}, the winner is {first.algorithm}. {margin}. "
        f"Set against each other, the runs of {first.algorithm} beat those of {second.algorithm} "
        f"{test.effect:.0%} of the time "
        f"(p = {test.p_adjusted:.2g})."
    )


def _alone(row: Any, unit: str, maximized: bool) -> str:
    solves = f"{row.algorithm} found a solution in {typeset.successes(row)} of {counted(row.runs, 'run')}"
    if np.isfinite(row.cost):
        return f"{solves}, after a median of {typeset.cost(row.cost, unit)} {unit}"
    error = f"median {_error(row, maximized)} of {as_given(row.test_error, maximized):.3g}"
    return f"{solves}, and has a {error}" if row.success_rate else f"{row.algorithm} has a {error}"


def _margin(first: Any, second: Any, unit: str, maximized: bool) -> str:
    """In the measure that decides most of their runs."""

    def each(own: str, theirs: str) -> str:
        return f"{own} for {first.algorithm} and {theirs} for {second.algorithm}"

    both = first, second
    if np.isfinite([first.cost, second.cost]).all():
        own, theirs = (typeset.cost(row.cost, unit) for row in both)
        return f"A solution took a median of {each(f'{own} {unit}', theirs)}"
    own, theirs = (f"{typeset.successes(row)} of {counted(row.runs, 'run')}" for row in both)
    solved = f"A solution was found in {own} of {first.algorithm}, and in {theirs} of {second.algorithm}"
    if np.isfinite([first.cost, second.cost]).any():
        return solved
    errors = (f"{as_given(row.test_error, maximized):.3g}" for row in both)
    medians = f"The median {_error(first, maximized)} is {each(*errors)}"
    return f"{medians}. {solved}" if first.success_rate or second.success_rate else medians


def _error(row: Any, maximized: bool) -> str:
    return f"{'test' if row.has_test_set else 'training'} {score_name(maximized)}"


def about_program(comparison: ComparisonTables, row: Any) -> str:
    """Such as `27 nodes, with a training error of 0.1`, for a row of `results` or `best`."""
    maximized = comparison.is_maximized(row.problem)
    errors = {"training": row.train_error} | ({"test": row.test_error} if row.has_test_set else {})
    scores = (
        f"a {cases} {score_name(maximized)} of {as_given(e, maximized):.3g}" for cases, e in errors.items()
    )
    return f"{counted(row.size, 'node')}, with {listed(scores)}"


def about_best(comparison: ComparisonTables, problem: str) -> str:
    """Introduces the best program that any algorithm found."""
    row = comparison.best_run(problem)
    what = "solves the problem. It " if row.success else ""
    measured = about_program(comparison, row)
    return f"The best program, which {row.algorithm} found, {what}has {measured}. As a formula, it is:"


def about_pairs(comparison: ComparisonTables) -> str:
    """How many pairs differ, or why none does."""
    tests, level = comparison.tests, comparison.friedman.level_for_pairs
    if tests.empty or too_few_runs(comparison):
        return too_few_runs(comparison)
    tested = f"{counted(len(tests), 'test')} of one algorithm against another"
    if tests.differs.any():
        return f"A significant difference (p < {level}) was found in {tests.differs.sum():,} of {tested}."
    return f"No significant difference (p < {level}) was found in {tested}. More runs may show one."


def cautions(comparison: ComparisonTables) -> list[str]:
    """What a reader must know before trusting the headlines."""

    def where(problems: Any) -> str:
        return some(list(map(problem_in_words, dict.fromkeys(problems))), "problem")

    def shares(runs: Any, column: str) -> str:
        means = runs.groupby("algorithm", sort=False)[column].mean()
        if len(means) > FEW:
            return f"up to {means.max():.1%}, for {means.idxmax()}"
        return listed([f"{share:.1%} for {algorithm}" for algorithm, share in means.items()])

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
    if len(untested := standings.problem[~standings.has_test_set]):
        notes.append(f"There is no test set for {where(untested)}, so the training cases decide there.")
    stated = comparison.stated("problem", "error_note")
    for note in dict.fromkeys(stated.values()):
        notes.append(f"In {where(problem for problem in stated if stated[problem] == note)}, {note}.")
    if (negated := comparison.stated("problem", "maximized")) and not comparison.maximized:
        notes.append(f"In {where(negated)} more is better, so a column of errors has minus the fitness.")
    if len(repaired := results[results.repaired > 0]):
        notes.append(
            "Some programs broke the types, and were repaired before they were evaluated: "
            f"{shares(repaired, 'repaired')}."
        )
    timed = results[results.problem.isin(list(comparison.stated("problem", "timeout")))]
    if timed.failed.any():
        notes.append(
            f"Some programs ran out of time or gave no result: {shares(timed, 'failed')}. "
            "They count as the worst, so a longer timeout may change the outcome."
        )
    if overfitted := standings.overfitted.sum():
        notes.append(
            f"In {counted(overfitted, 'run')} the best program solves the training cases but fails the test set, "
            "so it does not count as a solution."
        )
    if comparison.unit == "seconds" and (late := (results.seconds > 2 * comparison.budgets).sum()):
        notes.append(
            f"{counted(late, 'run')} took over twice the budget, since a generation is never cut short."
        )
    return notes


def problems_in_words(comparison: ComparisonTables) -> list[str]:
    stated = comparison.stated("problem", "about_problem")
    return [text if len(stated) == 1 else f"{name}: {text}" for name, text in stated.items()]


def algorithms_in_words(comparison: ComparisonTables) -> dict[str, str]:
    """By their names without the settings, so that each kind is described once."""
    stated = comparison.stated("algorithm", "about_algorithm")
    return {re.sub(r":\w[\w-]*=[^:+]*", "", name): words for name, words in stated.items()}


def summary(comparison: ComparisonTables) -> str:
    is_alone = len(comparison.problems) == 1
    algorithms = (f"{name} is {words}." for name, words in algorithms_in_words(comparison).items())
    table, caption = main_table(comparison)
    return on_one_screen(
        [
            (0, wrapped(opening(comparison))),
            (4 if is_alone else 7, wrapped(*problems_in_words(comparison), indent="  ")),
            (6, wrapped(*algorithms, indent="  ")),
            (0, wrapped(headline(comparison))),
            (1, wrapped(*cautions(comparison))),
            (2, f"{as_text(table)}\n{wrapped(caption)}"),
            (3, _best(comparison) if is_alone else _each_problem(comparison)),
            (8, _pairs(comparison)),
            *((5, changes) for changes in _changes(comparison)),
        ]
    )


def _best(comparison: ComparisonTables) -> str:
    [problem] = comparison.problems
    formula = shorten(str(comparison.best_of_all(problem)), 2 * WIDTH - 20, placeholder=" ...")
    return wrapped(about_best(comparison, problem)) + "\n" + wrapped(f"  {formula}", indent="  ")


def _each_problem(comparison: ComparisonTables) -> str:
    return wrapped(*(problem_headline(comparison, problem) for problem in comparison.problems), indent="  ")


def _pairs(comparison: ComparisonTables) -> str:
    """The headlines tell of the only pair on each problem, and of too few runs."""
    if len(comparison.algorithms) < 3 or too_few_runs(comparison):
        return ""
    lines = [
        f"  {test.problem}: {test.algorithm} beats {test.other} (p = {test.p_adjusted:.2g})"
        for test in as_wins(comparison.tests[comparison.tests.differs]).itertuples()
    ]
    return "\n".join([about_pairs(comparison), *lines])


def _changes(comparison: ComparisonTables) -> list[str]:
    blocks = []
    for run, changes in comparison.first_changes.items():
        lines = [f"  {change.setting}: {typeset.changed(change)}" for change in changes]
        blocks.append(
            wrapped(f"What the profile set for {run} (changes.csv says why):", *lines, indent="    ")
        )
    return blocks
