"""A study's experiments: those of each run, and what they show together."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evolve import Language, Population, Problem
from evolve.programs.index import TreeIndex
from evolve.programs.relatives import STEPS
from popstat.evidence import couplings, groups
from popstat.evidence.evaluator import Evaluator, translated
from popstat.evidence.verdicts import UNKNOWN, UNTESTABLE

GENERATIONS = 8  # of a run supply the programs to change
MAX_NODES = 200_000  # in those programs
NOISE_CHECKS = 20  # programs that are run twice
NOISY_REPEATS = 3
SHARE_FOR_BLOCKS = 1 / 5  # of a study's budget. The experiments here have the rest
SHARE_FOR_RELATIONS = 1 / 5  # of that rest, for each repeat, before groups have their turn
ROUND = len(STEPS) * couplings.PROGRAMS_IN_TRIAL  # the evaluations in one trial of every relation
FIRST_FOR_RELATIONS = 2 * couplings.MIN_TRIALS * ROUND  # comes before groups, however small the budget
USUAL_FOR_RELATIONS = 80_000  # by default. On a smaller budget they get what groups leave, up to this
DENSE = 0.1  # where distant nodes reverse more choices than this, no group can stand out

Record = dict[str, Any]


class ExperimentFindings(NamedTuple):
    """What the experiments on relations and on groups of symbols show, over all the runs."""

    verdicts: pd.DataFrame
    couplings: pd.DataFrame
    groups: pd.DataFrame
    groups_reason: str  # why groups cannot be tested, or nothing
    evaluations: int
    failed: int
    noisy: bool


def experiment_on_run(
    generations: Mapping[int, Population],
    problem: Problem,
    evaluations: int,
    runs: int,
    rng: np.random.Generator,
    evaluator: Evaluator | None = None,
    finds_cause: bool = False,
) -> Record:
    """One run's share of a study's experiments, as plain data.

    Args:
        generations: The run's populations.
        problem: The instance that this run faced.
        evaluations: The most that all the runs may spend together.
        runs: How many runs share them.
        rng: This run's own stream.
        evaluator: An unused one for that instance, if it is to share its calls with others.
        finds_cause: Whether to score the trials of relations against shuffled targets too.
    """
    evaluator = evaluator or Evaluator(problem)
    budget = evaluations // runs
    programs = programs_to_change(generations, problem.language, rng)
    noisy = evaluator.is_noisy(programs.take(slice(min(NOISE_CHECKS, budget // 20))))
    repeats = NOISY_REPEATS if noisy else 1

    def affordable(wanted: float) -> int:
        return int(min(wanted, (budget - evaluator.evaluations) / repeats))

    index = TreeIndex(programs)
    rounds = affordable(max(budget * SHARE_FOR_RELATIONS, FIRST_FOR_RELATIONS / runs)) // ROUND
    trials = couplings.try_relations(index, evaluator, rounds, repeats, rng, finds_cause)

    symbols = groups.candidates(problem.language)
    wanted = groups.MEETINGS * len(symbols) ** 2 // (2 * runs)
    meetings = None
    if 0 < len(symbols) <= groups.MAX_SYMBOLS and not trials.distant.mean() > DENSE:
        meetings = groups.count_interactions(programs, evaluator, affordable(wanted), repeats, rng)

    if (more := affordable(USUAL_FOR_RELATIONS / runs - rounds * ROUND) // ROUND) > 0:
        trials = pd.concat(
            [trials, couplings.try_relations(index, evaluator, more, repeats, rng, finds_cause)]
        )
    return {
        "trials": trials.to_dict("list"),
        "budget": budget,
        "symbols": [problem.language.symbols[code].name for code in symbols],
        "meetings": meetings,
        "evaluations": evaluator.evaluations,
        "failed": evaluator.failed,
        "noisy": noisy,
        "errors_vary": evaluator.errors_vary,
        "fixed": couplings.fixed_relations(problem.language),
    }


def programs_to_change(
    generations: Mapping[int, Population], language: Language, rng: np.random.Generator
) -> Population:
    """Distinct programs that did not fail, from the first generation to the last, in random order."""
    numbers = sorted(generations)
    parts = []
    for place in np.unique(np.linspace(0, len(numbers) - 1, GENERATIONS).round().astype(int)):
        programs = generations[numbers[place]].distinct()
        usable = rng.permutation(np.flatnonzero((programs.sizes > 0) & ~np.isinf(programs.errors)))
        fits = programs.sizes[usable].cumsum() <= MAX_NODES // GENERATIONS
        parts.append(translated(programs.take(usable[fits]), language))
    programs = Population.join(parts).distinct()
    return programs.take(rng.permutation(len(programs)))


def experiment_findings(
    runs: Sequence[Record], instances_differ: bool = True, signal: bool | None = None
) -> ExperimentFindings:
    """What the records of `experiment_on_run` show together. Without any, nothing can be tested.

    Args:
        runs: A record for each run.
        instances_differ: False if every run faced the very same problem.
        signal: Whether the targets differ from noise, if that was tested.
    """
    if not runs:
        reason = "that takes experiments on the problem"
        verdicts = pd.DataFrame({"relation": list(STEPS)}, columns=couplings.COLUMNS)
        verdicts = verdicts.assign(evidence="experiment", verdict=UNTESTABLE, reason=reason, cause=UNKNOWN)
        tally, found = pd.DataFrame(columns=couplings.TALLY_COLUMNS), pd.DataFrame(columns=groups.COLUMNS)
        return ExperimentFindings(verdicts, tally, found, reason, evaluations=0, failed=0, noisy=False)
    evaluations = sum(run["evaluations"] for run in runs)
    failed = sum(run["failed"] for run in runs)
    parts = [pd.DataFrame(record["trials"]).assign(run=run) for run, record in enumerate(runs)]
    trials = pd.concat(parts, ignore_index=True)
    verdicts = couplings.relation_verdicts(trials, instances_differ, signal)
    has_too_few, is_fixed = verdicts.trials < couplings.MIN_TRIALS, verdicts.relation.isin(runs[0]["fixed"])
    verdicts.loc[has_too_few, "reason"] = _too_few_trials(runs, FIRST_FOR_RELATIONS)
    verdicts.loc[is_fixed, "reason"] = "no symbol can take the place of another"
    found, groups_reason = _groups(runs)
    if evaluations and not any(run["errors_vary"] for run in runs):
        groups_reason = "every program failed" if failed == evaluations else "the error is constant"
        verdicts = verdicts.assign(
            strength=np.nan, low=np.nan, high=np.nan, verdict=UNTESTABLE, reason=groups_reason, cause=UNKNOWN
        )
    return ExperimentFindings(
        verdicts=verdicts,
        couplings=couplings.tally(trials),
        groups=found,
        groups_reason=groups_reason,
        evaluations=evaluations,
        failed=failed,
        noisy=any(run["noisy"] for run in runs),
    )


def _too_few_trials(runs: Sequence[Record], needed: int) -> str:
    """Blames the budget if it has no room for `needed` changed programs, and otherwise the programs."""
    repeats = NOISY_REPEATS if any(run["noisy"] for run in runs) else 1
    for_each_run = (ceil(needed / len(runs)) + ROUND) * repeats + 2 * NOISE_CHECKS
    if runs[0]["budget"] >= for_each_run:
        return "the programs allow too few trials"
    thousands = ceil(for_each_run * len(runs) / (1 - SHARE_FOR_BLOCKS) / 1000)
    return f"the budget allows too few trials, so raise `experiments` to at least {1000 * thousands:,}"


def _groups(runs: Sequence[Record]) -> tuple[pd.DataFrame, str]:
    """The groups, and why none could be sought."""
    names = runs[0]["symbols"]
    counts = [run["meetings"] for run in runs if run["meetings"] is not None]
    least = groups.MIN_MEETINGS * len(names) ** 2 // 2
    if not names:
        reason = f"no arity has {groups.MIN_SIDE} symbols that can take each other's place"
    elif len(names) > groups.MAX_SYMBOLS:
        reason = f"the language has more than {groups.MAX_SYMBOLS} symbols"
    elif len(counts) <= len(runs) / 2:
        reason = "distant nodes are coupled too often for a group to stand out"
    elif (total := np.sum(counts, axis=0))[:, 0].sum() < least:
        reason = _too_few_trials(runs, 2 * (FIRST_FOR_RELATIONS + least))
    else:
        return groups.confirmed_groups(total, names), ""
    return pd.DataFrame(columns=groups.COLUMNS), reason
