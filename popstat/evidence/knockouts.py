"""Breaking a block inside good programs, to tell a cause from a passenger.

A trial changes some of the block's nodes to other symbols, or drops a unary function that has no other.
Cutting any edge of the block gives two parts. The block is a cause if four things hold:

1. Every part is needed: changing it hurts.
2. The two parts of every cut work together: changing one hurts more than it does once the other is changed.
3. The symbols are not simply good ones: it hurts to swap a node with one elsewhere in the program.
   A swap keeps the shape and every symbol's count, so no function of those can pass.
4. The program is not simply lucky: breaking the block still hurts after a change elsewhere.

Whether it is the target that rewards the block is a separate test, `p_beyond_shuffles`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evolve import Population
from evolve.programs.fragments import Fragment, Matcher
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.splicing import relabelled
from evolve.programs.typechecking import read_types
from evolve.t_test import SampleMean
from popstat.evidence.causes import beyond_shuffles, standard_scores
from popstat.evidence.evaluator import Evaluator, Shuffles, errors_shape, order
from popstat.evidence.logs import LogSample
from popstat.evidence.substitutes import Substitutes

STAGES = (16, 48, 128)  # trials in all. A block goes on to the next stage only while it is in doubt
LEAST_TRIALS = 10
MOST_FROM_A_RUN = 32
SETTLED = 1e-3  # a p-value that needs no more trials
LUCK = 0.1  # a margin on the last condition, which is all that stands between a hash and a finding
SHUFFLES, SHUFFLED_TRIALS = Shuffles(19, held_out=True), 48
DOUBTS = (  # in words, for each of the conditions
    "it has a part whose change did not clearly hurt",
    "its parts were not found to help more together than apart",
    "its symbols were not found to do worse elsewhere in the program",
    "after a change elsewhere in the program, breaking it did not clearly hurt",
)


class KnockoutSites(NamedTuple):
    """Where one block can be knocked out."""

    copies: np.ndarray  # [copy, node]: the block's changeable nodes, in one program after another
    cuts: np.ndarray  # [cut, node]: the nodes on one side
    is_fair: bool  # whether two of the nodes have other symbols. Dropping a function is a milder change


class KnockoutOutcomes(NamedTuple):
    """How some knock-outs came out on each of the four conditions: 1 for it, -1 against, and 0 for a tie."""

    harm: np.ndarray  # [trial, part]
    synergy: np.ndarray  # [trial, cut]
    swap_harm: np.ndarray  # [trial, 1]
    lasting_harm: np.ndarray  # [trial, 1], less LUCK


def knock_out(
    blocks: list[Fragment],
    log: LogSample,
    matcher: Matcher,
    evaluators: Sequence[Evaluator],
    evaluations: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each block: `p`, and `knockout`, the net share of trials that its least needed part hurt.

    Both are NaN for a block that could not be tried. Earlier blocks are served first. `is_fair` is as in
    `KnockoutSites`, and `reason` is the one to give if the trials decide nothing. `doubt` words the weakest condition.
    """
    substitutes = Substitutes(evaluators[0].problem.language)  # every run has the same
    signatures = read_types(log.programs).signatures
    sites = [_sites(block, log, signatures, matcher, substitutes, rng) for block in blocks]
    done: list[list[KnockoutOutcomes]] = [[] for _ in blocks]
    table = pd.DataFrame(np.nan, index=range(len(blocks)), columns=["knockout", "p"]).assign(doubt="")
    waiting = [k for k, found in enumerate(sites) if len(found.cuts) and len(found.copies) >= LEAST_TRIALS]
    for start, stop in zip((0, *STAGES), STAGES, strict=False):
        for block in waiting:
            copies, cuts = sites[block].copies[start:stop], sites[block].cuts
            cost = len(copies) * (2 * len(cuts) + 5)
            if len(copies) and cost <= evaluations:
                evaluations -= cost
                done[block].append(_tried(copies, cuts, log, substitutes, evaluators, rng))
                table.loc[block] = _tested(done[block])
        waiting = list(table.index[table.p.between(SETTLED, 0.3 if start else 0.7)])
    return table.assign(is_fair=[found.is_fair for found in sites], reason=list(map(_obstacle, sites)))


def p_beyond_shuffles(
    blocks: list[Fragment],
    log: LogSample,
    matcher: Matcher,
    evaluators: Sequence[Evaluator],
    rng: np.random.Generator,
) -> np.ndarray:
    """For each block, the p-value that changing a node of it hurts no more than it does with shuffled targets.

    The cases are held-out ones if there are any. It is NaN for a block that could not be tried.
    """
    substitutes = Substitutes(evaluators[0].problem.language)
    signatures = read_types(log.programs).signatures
    p = np.full(len(blocks), np.nan)
    for place, block in enumerate(blocks):
        copies = _sites(block, log, signatures, matcher, substitutes, rng).copies[:SHUFFLED_TRIALS]
        if len(copies) >= LEAST_TRIALS:
            picked = copies[np.arange(len(copies)), np.arange(len(copies)) % copies.shape[1]][:, None]
            others = substitutes.others(signatures[picked], rng)
            programs, runs, nodes = _hosts(picked, log)
            symbols = np.where(others == NONE, NONE, substitutes.symbols[others])
            changed = relabelled(TreeIndex(programs), nodes, symbols, substitutes.constants(others, rng))
            errors = _errors(Population.join([programs, changed]), runs, evaluators, SHUFFLES)
            whole, broken = errors[:, 0], errors[:, 1]
            with np.errstate(invalid="ignore"):
                harm = standard_scores(broken - whole, np.hstack([whole, broken]))
            p[place] = np.nan_to_num(beyond_shuffles(harm.mean(axis=0)).p_above_zero, nan=1)
    return p


def _hosts(copies: np.ndarray, log: LogSample) -> tuple[Population, np.ndarray, np.ndarray]:
    """The program and the run of each copy, and the copies' nodes among those programs."""
    owners = log.index.program[copies[:, 0]]
    programs = log.programs.take(owners)
    return programs, log.run[owners], copies + (programs.offsets[:-1] - log.programs.offsets[owners])[:, None]


def _obstacle(sites: KnockoutSites) -> str:
    if not sites.is_fair:
        return "knock-outs need two of its symbols to have others of the same arity and types"
    if len(sites.copies) < LEAST_TRIALS:
        return "too few programs have it for knock-outs"
    return "the budget for knock-outs ran out"


def _sites(
    block: Fragment,
    log: LogSample,
    signatures: np.ndarray,
    matcher: Matcher,
    substitutes: Substitutes,
    rng: np.random.Generator,
) -> KnockoutSites:
    """A copy in each of the best programs that have one. Runs take turns, and none gives more than its share."""
    can_replace = substitutes.choices[signatures] > 1
    copies = rng.permutation(matcher.copies(block))
    replaceable = can_replace[copies].all(axis=0)
    changeable = replaceable | substitutes.can_drop[signatures[copies]].all(axis=0)
    copies, cuts = copies[:, changeable], block.cuts()[:, changeable]
    cuts = np.unique(cuts[cuts.any(axis=1) & ~cuts.all(axis=1)], axis=0)
    if not replaceable.any():
        return KnockoutSites(copies[:0], cuts, is_fair=False)
    owners = log.index.program[copies[:, 0]]
    table = pd.DataFrame({"owner": owners, "run": log.run[owners], "error": log.programs.errors[owners]})
    has_more = np.bincount(log.index.program, can_replace)[owners] > replaceable.sum()
    table = table[has_more].drop_duplicates("owner").sort_values("error", kind="stable")
    best = table.groupby("run").head(MOST_FROM_A_RUN).head(STAGES[-1])
    in_turns = best.groupby("run").cumcount().sort_values(kind="stable").index
    return KnockoutSites(copies[in_turns], cuts, is_fair=replaceable.sum() > 1)


def _tried(
    copies: np.ndarray,
    cuts: np.ndarray,
    log: LogSample,
    substitutes: Substitutes,
    evaluators: Sequence[Evaluator],
    rng: np.random.Generator,
) -> KnockoutOutcomes:
    programs, runs, nodes = _hosts(copies, log)
    index, symbols = TreeIndex(programs), programs.symbols
    signatures = read_types(programs).signatures
    others = substitutes.others(signatures, rng)
    values = substitutes.constants(others, rng)
    others = np.where(others == NONE, NONE, substitutes.symbols[others])

    def errors(at: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """[trial, mask]: the errors once those of a trial's nodes that a mask picks have their other symbols."""
        at, changed = np.tile(at, (len(masks), 1)), masks.repeat(len(at), axis=0)
        constants = np.where(changed, values[at], programs.constants[at])
        variants = relabelled(index, at, np.where(changed, others[at], symbols[at]), constants)
        return _errors(variants, runs, evaluators)

    replaceable = nodes[:, others[nodes[0]] != NONE]
    picked = replaceable[np.arange(len(programs)), rng.integers(replaceable.shape[1], size=len(programs))]
    is_outside = ~np.isin(np.arange(len(others)), nodes)
    elsewhere = _one_of(is_outside & (others != NONE), index, picked, rng)
    own = signatures[picked[index.program]]
    can_swap = is_outside & (substitutes.kinds[signatures] == substitutes.kinds[own]) & (signatures != own)
    pairs = np.column_stack([picked, _one_of(can_swap, index, picked, rng)])
    swapped = relabelled(index, pairs, symbols[pairs[:, ::-1]], programs.constants[pairs[:, ::-1]])

    none = np.zeros(nodes.shape[1], bool)
    by_mask = errors(nodes, np.vstack([none, ~none, cuts, ~cuts]))
    whole, broken, lower_changed, upper_changed = np.hsplit(by_mask, [1, 2, 2 + len(cuts)])
    after_swap = _errors(swapped, runs, evaluators)
    disturbed = errors(np.column_stack([elsewhere, picked]), np.array([[True, True], [True, False]]))
    with np.errstate(invalid="ignore", over="ignore"):  # failed programs have infinite errors
        return KnockoutOutcomes(
            harm=order(np.hstack([lower_changed, upper_changed]), whole),
            synergy=order(lower_changed + upper_changed, whole + broken),
            swap_harm=order(after_swap, whole),
            lasting_harm=order(*np.hsplit(disturbed, 2)) - LUCK,
        )


def _one_of(
    allowed: np.ndarray, index: TreeIndex, otherwise: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A random allowed node of each program, if it has one."""
    drawn = pd.Series(allowed + rng.random(len(allowed))).groupby(index.program).idxmax().to_numpy()
    return np.where(allowed[drawn], drawn, otherwise)


def _errors(
    variants: Population, runs: np.ndarray, evaluators: Sequence[Evaluator], shuffles: Shuffles | None = None
) -> np.ndarray:
    """[trial, variant], each trial on the problem of its own run. The programs come a variant at a time."""
    run_of_program = np.resize(runs, len(variants))
    errors = np.empty(errors_shape(variants, shuffles))
    for run in np.unique(runs):
        errors[run_of_program == run] = evaluators[run].errors(variants.take(run_of_program == run), shuffles)
    return errors.reshape(-1, len(runs), *errors.shape[1:]).swapaxes(0, 1)


def _tested(stages: list[KnockoutOutcomes]) -> tuple[float, float, str]:
    """All conditions must hold, so the p-value is that of the weakest."""
    outcomes = KnockoutOutcomes(*map(np.vstack, zip(*stages, strict=True)))
    p = [SampleMean.of(condition, least_sd=0.5).p_above_zero.max() for condition in outcomes]
    return outcomes.harm.mean(axis=0).min(), max(p), DOUBTS[np.argmax(p)]
