"""Whose finding it is: what shows as much against shuffled targets is the language's, and not the target's.

Programs have fitted the luck of their training targets too. So nothing is credited to the target until
`has_signal` finds that programs do better on real targets that did not select them than on shuffled ones.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evolve import Population
from evolve.t_test import SampleMean
from popstat.evidence.behaviour import CASES, Behaviour
from popstat.evidence.evaluator import ROUNDING, Evaluator, Shuffles
from popstat.evidence.independent import random_programs
from popstat.evidence.logs import Run, spread_generations
from popstat.evidence.verdicts import REAL, TARGET, UNKNOWN

SHUFFLES = 49  # the real targets must beat them all, which noise does once in 50 studies
RANDOM_PROGRAMS = 2000
SHARE_FOR_SIGNAL = 1 / 50  # of a study's budget, at most
MOST_RUNS, BEST = 10, 2  # the runs that are read, and the programs from each of their generations

STANDS_OUT = 2  # times its neighbour's strength
USUAL_BY_PREDICTION = 0.15  # on noise, prediction often finds the parent alone, with up to about 0.1
NEIGHBOURS = {  # the next nearer relation, which a language couples more. The parent has only a farther one
    "parent": "grandparent",
    "grandparent": "parent",
    "ancestor3": "grandparent",
    "ancestor4": "ancestor3",
    "sibling": "parent",
    "uncle": "sibling",
    "cousin": "uncle",
}


def has_signal(
    runs: Sequence[Run], evaluators: Sequence[Evaluator], evaluations: int, rng: np.random.Generator
) -> bool | None:
    """Whether the targets differ from noise, by a permutation test. None if the test cannot be made.

    It scores the runs' best programs on held-out cases, or random programs where there are no such cases.
    """
    if not evaluators or not evaluators[0].problem.has_targets:
        return None
    problem = evaluators[0].problem
    # Another instance may have been trained on the cases that this one holds out.
    alike = [runs[run] for run, own in enumerate(evaluators[:MOST_RUNS]) if own.problem is problem]
    bests = [run[generation].distinct().best(BEST) for run in alike for generation in spread_generations(run)]
    programs = Population.join(bests).distinct()
    if not problem.has_test_set:
        behaviour = Behaviour.of(problem)
        if problem.solved(programs).any() and behaviour and behaviour.cases == CASES:
            return True  # no search fits that many random targets exactly
        programs = random_programs(problem, rng, RANDOM_PROGRAMS).distinct()
    programs = programs.take(rng.permutation(np.flatnonzero(programs.sizes))[:evaluations])
    if not len(programs):
        return None
    errors = evaluators[0].errors(programs, Shuffles(SHUFFLES, held_out=True))
    scores = (standard_scores(-errors, errors).clip(min=0) ** 3).sum(axis=0)  # a few good programs decide
    return bool(scores[0] > scores[1:].max())


def standard_scores(values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """[row, set of targets]: each row less its mean, over its deviation. The real targets count as any others.

    A row is 0 if it is not finite, or varies only by the rounding of the `errors` that it was found from.
    """
    with np.errstate(all="ignore"):
        spread = values.std(axis=1, keepdims=True)
        varies = np.isfinite(spread) & (spread > ROUNDING * np.abs(errors).max(axis=1, keepdims=True))
        return np.where(varies, (values - values.mean(axis=1, keepdims=True)) / spread, 0)


def beyond_shuffles(by_targets: np.ndarray) -> SampleMean:
    """A statistic of the real targets, which come first, less its mean over the shuffled ones.

    The standard error is that of one more shuffle, so it allows for the luck of one set of targets.
    """
    shuffled = SampleMean.of(by_targets[1:])
    standard_error = shuffled.standard_error * np.sqrt(shuffled.size + 1)
    return SampleMean(by_targets[0] - shuffled.value, standard_error, shuffled.size)


def leading(verdicts: pd.DataFrame) -> pd.Series:
    """Which relations say something about this problem: the target's, and those of unknown cause that stand out."""
    is_notable = (verdicts.cause == TARGET) | ((verdicts.cause == UNKNOWN) & _stand_out(verdicts))
    return (verdicts.verdict == REAL) & is_notable


def are_usual(verdicts: pd.DataFrame) -> bool:
    """Whether there are real relations, but only such as almost any target would give."""
    return bool((verdicts.verdict == REAL).any() and not leading(verdicts).any())


def _stand_out(verdicts: pd.DataFrame) -> pd.Series:
    """Which relations break the pattern of almost any language, in which strength fades with distance."""
    verdicts = verdicts.astype(dict.fromkeys(["strength", "low", "high"], float))
    neighbour = verdicts.set_index("relation").reindex(verdicts.relation.map(NEIGHBOURS))
    strength, high = (neighbour[name].to_numpy() for name in ("strength", "high"))
    # A parent is usually the strongest, so it must clearly be alone.
    for_parent = np.fmax(STANDS_OUT * high, (verdicts.evidence == "prediction") * USUAL_BY_PREDICTION)
    for_others = np.minimum(STANDS_OUT * strength, high + verdicts.strength - verdicts.low)
    return ~(verdicts.strength <= for_parent.where(verdicts.relation == "parent", for_others))
