"""Selected programs that share no ancestor. What their symbols have in common cannot be descent.

The two sources are never mixed. Well selected programs have better symbols everywhere, so a mixture would make all
nodes seem to depend on each other.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from evolve import InputError, Population, Problem
from evolve.programs.chance import new_stream
from evolve.programs.checking import is_allowed
from evolve.programs.constants import with_constants_in_range
from evolve.programs.growing import least_height, ramped, random_trees
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.limits import Limits
from evolve.programs.splicing import Splices, spliced
from evolve.programs.typechecking import read_types
from popstat.evidence.evaluator import Evaluator, exceeds
from popstat.evidence.substitutes import Substitutes
from popstat.store.origin import fixed_programs
from popstat.views.controls import shuffled

SEARCHES, FIRST_GENERATIONS = "short searches", "first generations"  # where the programs can come from
LEAST = {SEARCHES: 20, FIRST_GENERATIONS: 100}  # programs, for a network. The searches select far harder

SHARE_FOR_SEARCHES = 1 / 10  # of a study's budget for experiments. It comes out of the blocks' share
LIMITS = Limits(height=5, size=63)  # the paper's prototype tree, which has room for a fourth ancestor
STARTS = 10  # random programs, of which a search keeps the best
EVALUATIONS = 125  # of one search, with its starts
MOST_SEARCHES = 2000
MOST_INSTANCES = 10  # of a problem that differs from run to run
MOST_ROUNDS = 1000  # of mutations; those that break a type or a limit cost no evaluation
DONORS, DONOR_HEIGHT = 1000, 2  # the trees whose subtrees mutations take, and their height above the least
FUNCTION_ODDS = 3  # of a function, against a terminal, to be the root of such a subtree

SELECTED = 0.1  # of a first generation
MOST_SELECTED = 5000
EXAMINED = 1000  # programs of a first generation, for signs of descent
LEAST_VARIETY = 0.9  # its distinct subtrees, against those of the same programs with their symbols shuffled


class IndependentPrograms(NamedTuple):
    """Selected programs of which no two share an ancestor, and where they come from."""

    programs: Population
    source: str  # SEARCHES or FIRST_GENERATIONS

    @property
    def are_enough(self) -> bool:
        return len(self.programs) >= LEAST[self.source]


def searched(evaluators: Sequence[Evaluator], evaluations: int, rng: np.random.Generator) -> Population:
    """The results of as many short searches as `evaluations` pay for, or none if those would be too few.

    Args:
        evaluators: For each run, its instance of the problem. They share the searches.
        evaluations: The most to spend.
        rng: The source of every random choice.
    """
    count = min(evaluations // EVALUATIONS, MOST_SEARCHES)
    nothing = Population.of(evaluators[0].problem.language, [], [])
    if count < LEAST[SEARCHES]:
        return nothing
    instances = list({id(evaluator.problem): evaluator for evaluator in evaluators}.values())[:MOST_INSTANCES]
    shares = map(len, np.array_split(np.arange(count), len(instances)))
    found = Population.join([_climbed(*pair, rng) for pair in zip(instances, shares, strict=True)])
    return found.take(np.isfinite(found.errors))


def search_limits(problem: Problem) -> Limits:
    """LIMITS, or the problem's own where they are tighter."""
    return Limits(*map(min, Limits.among(problem.limits), LIMITS))


def random_programs(problem: Problem, rng: np.random.Generator, count: int) -> Population:
    """Programs that may be given to the problem, and that no error has selected."""
    try:
        programs = ramped(problem.language, new_stream(rng), count, *search_limits(problem))
    except InputError:  # its types allow no program that is so small
        programs = fixed_programs(problem.language)
    return with_constants_in_range(programs, problem.language)


def _climbed(evaluator: Evaluator, count: int, rng: np.random.Generator) -> Population:
    """`count` hill climbers side by side. Each keeps a mutant that is better, or as good and no larger."""
    language, limits = evaluator.problem.language, search_limits(evaluator.problem)
    try:
        lowest = least_height(language, *limits)
    except InputError:  # its types allow no program that is so small
        return Population.of(language, [], [])
    starts = with_constants_in_range(random_trees(language, rng, count * STARTS, *limits), language)
    errors = evaluator.errors(starts)
    programs = starts.scored(errors).take(errors.reshape(count, STARTS).argmin(1) + STARTS * np.arange(count))
    donors = TreeIndex(random_trees(language, rng, DONORS, lowest + DONOR_HEIGHT))
    substitutes = Substitutes(language)
    left = np.full(count, EVALUATIONS - STARTS)
    for _ in range(MOST_ROUNDS):
        mutants = with_constants_in_range(_mutants(programs, donors, substitutes, rng), language)
        is_tried = (left > 0) & (mutants.hashes != programs.hashes) & is_allowed(mutants, limits)
        errors = np.full(count, np.inf)
        errors[is_tried] = evaluator.errors(mutants.take(is_tried))
        is_no_worse = ~exceeds(errors, programs.errors) & (mutants.sizes <= programs.sizes)
        is_kept = is_tried & (is_no_worse | exceeds(programs.errors, errors))
        programs = Population.join([programs, mutants.scored(errors)]).take(
            np.arange(count) + count * is_kept
        )
        left -= is_tried
        if left.mean() < 1:
            break
    return programs


def _mutants(
    programs: Population, donors: TreeIndex, substitutes: Substitutes, rng: np.random.Generator
) -> Population:
    """At a random node of each program, either the symbol is changed or a random subtree is put in."""
    each = np.arange(len(programs))
    nodes = programs.offsets[:-1] + rng.integers(programs.sizes)
    others = substitutes.others(read_types(programs).signatures[nodes], rng)
    roots = rng.choice(np.arange(len(donors)).repeat(np.where(donors.arity, FUNCTION_ODDS, 1)), len(each))
    is_point = (others != NONE) & (rng.random(len(each)) < 0.5)
    first = np.where(is_point, len(donors) + each, roots)
    splices = Splices(
        child=each,
        start=nodes,
        stop=np.where(is_point, nodes + 1, TreeIndex(programs).end[nodes]),
        first=first,
        last=np.where(is_point, first + 1, donors.end[roots]),
    )
    symbols = np.append(donors.programs.symbols, substitutes.symbols[others])
    mutants = spliced(programs, each, splices, symbols, substitutes.constants(symbols, rng))
    return replace(mutants, parents=None)


def selected_at_start(runs: Iterable[Mapping[int, Population]]) -> Population:
    """The best tenth of each run's first generation, unless that has no errors or shows signs of descent."""
    parts: list[Population] = []
    rng = np.random.default_rng(0)  # the same log always gives the same programs
    for run in runs:
        first = run[min(run)]
        first = first.take(rng.permutation(np.flatnonzero(first.sizes)))  # so that ties fall at random
        best = first.best(ceil(SELECTED * len(first)))
        is_usable = np.isfinite(first.errors).any() and not _is_related(first.take(slice(EXAMINED)), rng)
        parts.append(best.take(np.isfinite(best.errors) & is_usable))
        if sum(map(len, parts)) >= MOST_SELECTED:
            break
    return Population.join(parts).take(slice(MOST_SELECTED))


def _is_related(programs: Population, rng: np.random.Generator) -> bool:
    """A log may begin in the middle of a run, when its programs already share their subtrees."""
    return _distinct_subtrees(programs) < LEAST_VARIETY * _distinct_subtrees(shuffled(programs, rng))


def _distinct_subtrees(programs: Population) -> int:
    sizes = TreeIndex(programs).end - np.arange(len(programs.symbols))
    roots = np.flatnonzero((sizes > 1) & (sizes <= LIMITS.size))
    sizes = sizes[roots]
    nodes = np.repeat(roots + sizes - sizes.cumsum(), sizes) + np.arange(sizes.sum())
    return len(Population.of(programs.language, programs.symbols[nodes], sizes).first_copies)
