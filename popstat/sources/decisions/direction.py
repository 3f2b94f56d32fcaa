"""Whether more fitness is better."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import scipy

from evolve import InputError, Population
from popstat.sources.decisions.programs import BARE, ERROR, MERIT, words
from popstat.sources.listing import Direction
from popstat.sources.reading import Reading

_STRONG = 0.6  # a rank correlation that is clear in even a few programs
_FEWEST = 4
_SIGNIFICANT = 3.0  # standard errors
_AGREEING = 0.8  # the share of runs


def settled(maximized: bool | None, why: str, reading: Reading) -> bool | None:
    """The user's word, or else what the file says, if it does. None leaves it to the trend."""
    if reading.hints.maximize or reading.hints.minimize:
        maximized = reading.hints.maximize
        why = "by --maximize" if maximized else "by --minimize"
    if maximized is not None:
        reading.say("fitness", f"{'more' if maximized else 'less'} is better, {why}")
    return maximized


def by_header(header: str) -> bool | None:
    found = set(words(re.sub(r"[()\[\]]", " ", header)))
    if "better" in found and found & {"higher", "more", "lower", "less"}:
        return bool(found & {"higher", "more"})
    if found & {"neg", "negative", "negated"}:  # scikit-learn's neg_mean_squared_error
        return True if found & set(ERROR) else None
    if found & {*ERROR, "cost", "standardized", "standardised"}:
        return False
    return True if found & {*MERIT, "adjusted"} - {"score"} else None


def is_score(header: str) -> bool:
    """More is usually better, but some tools call their error a score."""
    return "score" in words(header) and set(BARE).isdisjoint(words(header))


def by_runs(
    runs: Sequence[Mapping[int, Population]], known: Direction, needs_fittest: bool, reading: Reading
) -> bool | None:
    """For a fitness that neither a hint nor its name settles. None means that it is not to be used.

    Without a clear trend, a `score` is maximised, and a bare `fitness` of several generations is refused.
    That of one generation is not used, and one of ECJ's objectives is minimised; both are refused under
    `--top`.
    """
    finite = (p.errors[np.isfinite(p.errors)] for run in runs for p in run.values())
    values = (value for errors in finite for value in np.unique(errors))
    first = next(values, None)
    if all(value == first for value in values):
        reading.say("fitness", "the same for all programs")
        return known == Direction.USUALLY_MORE
    if (rises := _trend(runs)) is not None:
        return settled(rises, f"as it {'rises' if rises else 'falls'} over the generations", reading)
    if known == Direction.USUALLY_MORE:
        return settled(True, "as is usual for a score", reading)
    has_generations = any(len(run) > 1 for run in runs)
    doubt = "its trend is unclear" if has_generations else "one generation shows no trend"
    doubt += "; give --maximize or --minimize"
    if needs_fittest or (has_generations and known == Direction.UNKNOWN):
        raise InputError(f"cannot tell whether more fitness is better: {doubt}")
    if known == Direction.USUALLY_LESS:
        reading.doubts.append(f"the objective is taken to be minimised, but {doubt}")
        return settled(False, "as is usual for an objective", reading)
    reading.say("fitness", f"not used: {doubt}")
    reading.doubts.append(f"the fitness is not used, as more or less may be better: {doubt}")
    return None


def _trend(runs: Sequence[Mapping[int, Population]]) -> bool | None:
    """Whether the fitness rises over the generations, if the runs clearly agree.

    Each run gives the rank correlation of its programs' fitness with their generation.
    """
    correlations, counts = [], []
    for run in runs:
        parts = [programs.errors for programs in run.values()]
        fitness, generations = np.concatenate(parts), np.repeat(list(run), list(map(len, parts)))
        fitness, generations = fitness[np.isfinite(fitness)], generations[np.isfinite(fitness)]
        if len(fitness) and np.ptp(fitness) and np.ptp(generations):
            correlations.append(scipy.stats.spearmanr(generations, fitness).statistic)
            counts.append(len(fitness))
    if sum(counts) < _FEWEST:
        return None
    trend = np.average(correlations, weights=counts)
    is_clear = abs(trend) >= min(_STRONG, _SIGNIFICANT / np.sqrt(sum(counts) - len(counts)))
    agree = np.mean(np.sign(correlations) == np.sign(trend)) >= _AGREEING
    rises = bool(trend > 0)
    return rises if is_clear and agree and _improves(runs, rises) else None


def _improves(runs: Sequence[Mapping[int, Population]], maximized: bool) -> bool:
    """A population that converges or spreads has a trend too. Neither its best nor its worse quarter may decline."""
    gains = np.zeros(2)
    for run in runs:
        first, last = (
            run[generation].errors * (1 if maximized else -1) for generation in (min(run), max(run))
        )
        first, last = first[np.isfinite(first)], last[np.isfinite(last)]
        if len(first) and len(last):
            gains += np.sign(np.quantile(last, [0.25, 1]) - np.quantile(first, [0.25, 1]))
    return bool((gains >= 0).all())
