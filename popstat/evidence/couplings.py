"""Whether the better symbol at a node depends on the symbol at a related node, found by changing both.

A trial tries two symbols at each of two nodes, which makes four programs. A node's choice is reversed if
one of its symbols is the better beside one of the other node's, and the worse beside the other. Only the
order of errors counts, so no sum over symbols can reverse a choice, however it is rescaled. Each trial has a
control: the same program and the same four symbols, with one of the nodes exchanged for a distant one.
Where the problem has targets, the same programs are also scored against shuffled ones.
"""

from typing import Any

import numpy as np
import pandas as pd

from evolve import Language
from evolve.programs.index import NONE, TreeIndex
from evolve.programs.relatives import STEPS
from evolve.programs.typechecking import read_types
from evolve.t_test import SampleMean
from popstat.evidence.causes import beyond_shuffles
from popstat.evidence.evaluator import Evaluator, Shuffles, order
from popstat.evidence.grids import TrialGrids
from popstat.evidence.pairs import distant_nodes, random_pairs
from popstat.evidence.substitutes import Substitutes
from popstat.evidence.verdicts import LANGUAGE, NOT_DETECTED, REAL, TARGET, UNKNOWN, UNTESTABLE

ALPHA = 0.02  # the chance of any false `real` among the relations
TARGET_ALPHA = 0.01  # and of crediting any to the target that is no stronger than with shuffled targets
SHUFFLES = Shuffles(5)
SHUFFLED = [f"shuffled{k}" for k in range(SHUFFLES.sets)]  # a trial's columns of related less distant
PROGRAMS_IN_TRIAL = 8  # with its control
SPARES = 8  # pairs drawn for each trial, since not all have a control
MIN_TRIALS = 100
MIN_UNITS = 3
ENOUGH_RUNS = 6  # with fewer, a test across runs has little power
REUSES = 4  # of one pair of nodes, where pairs are scarce
TALLY_COLUMNS = ["run", "relation", "depth", "trials", "rate", "baseline"]
COLUMNS = [
    "relation",
    "evidence",
    "strength",
    "low",
    "high",
    "verdict",
    "reason",
    "rate",
    "baseline",
    "trials",
    "cause",
    "shuffled",
]


def try_relations(
    index: TreeIndex,
    evaluator: Evaluator,
    trials: int,
    repeats: int,
    rng: np.random.Generator,
    finds_cause: bool = False,
) -> pd.DataFrame:
    """Up to `trials` rows for each relation, with the share of the two choices that were reversed."""
    shuffles = SHUFFLES if finds_cause and repeats == 1 and evaluator.problem.has_targets else None

    def reversals(grids: TrialGrids) -> np.ndarray:
        """[set of targets, trial]"""
        errors = grids.errors(index, evaluator, repeats, shuffles)
        return np.array([_reversed(part) for part in np.split(errors, errors.shape[-1] // repeats, axis=-1)])

    usual = Substitutes(index.programs.language)
    signatures = read_types(index.programs).signatures
    kinds = usual.kinds[signatures]
    parts = []
    for relation in STEPS:
        substitutes = _substitutes(usual, relation)
        related, distant = _designed(index, signatures, kinds, relation, substitutes, trials * SPARES, rng)
        if substitutes.changes_arity:
            fair = _reshapes_fairly(index, related) & _reshapes_fairly(index, distant)
            related, distant = related.take(fair), distant.take(fair)
        related, distant = related.take(slice(trials)), distant.take(slice(trials))
        near, far = reversals(related), reversals(distant)
        columns = {
            "relation": relation,
            "program": index.program[related.pairs[:, 0]],
            "depth": index.depth[related.pairs[:, 1]],
            "related": near[0],
            "distant": far[0],
            "reshaped": substitutes.changes_arity,
            **dict(zip(SHUFFLED, (near - far)[1:], strict=False)),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def fixed_relations(language: Language) -> list[str]:
    """The relations for whose nodes the language has no other symbols."""
    usual = Substitutes(language)
    return [name for name in STEPS if not _varies_upper_node(_substitutes(usual, name), name)]


def _varies_upper_node(substitutes: Substitutes, relation: str) -> bool:
    """Whether some symbol that the higher node can have has a substitute. An ancestor is a function."""
    can_be_upper = (substitutes.language.arities[substitutes.symbols] > 0) | (STEPS[relation][0] > 0)
    return bool((substitutes.choices[can_be_upper] > 1).any())


def _substitutes(usual: Substitutes, relation: str) -> Substitutes:
    """Functions of different arities stand in for each other only where nothing else can test the relation."""
    if usual.language.is_typed or _varies_upper_node(usual, relation):
        return usual
    return Substitutes(usual.language, changes_arity=True)


def _designed(
    index: TreeIndex,
    signatures: np.ndarray,
    kinds: np.ndarray,
    relation: str,
    substitutes: Substitutes,
    count: int,
    rng: np.random.Generator,
) -> tuple[TrialGrids, TrialGrids]:
    """Up to `count` trials on pairs of related nodes, and their controls, whose nodes are of the same `kinds`."""
    pairs = random_pairs(index, relation, rng)
    pairs = pairs[(substitutes.choices[signatures[pairs]] > 1).all(axis=1)]
    pairs = pairs[np.tile(rng.permutation(len(pairs)), REUSES)[:count]]

    trial, moved = np.arange(len(pairs)), rng.integers(2, size=len(pairs))
    controls = pairs.copy()
    controls[trial, moved] = distant_nodes(index, pairs[trial, 1 - moved], pairs[trial, moved], kinds, rng)
    # Neither symbol need be the program's own: related nodes that evolved together would then be special.
    firsts = substitutes.redrawn(signatures[pairs], rng)
    rows, columns = np.stack([firsts, substitutes.others(firsts, rng)], axis=-1).swapaxes(0, 1)
    constants = substitutes.constants(rows, rng), substitutes.constants(columns, rng)
    related = TrialGrids(pairs, substitutes.symbols[rows], substitutes.symbols[columns], *constants)
    has_control = (controls != NONE).all(axis=1)
    return related.take(has_control), related._replace(pairs=controls).take(has_control)


def _reshapes_fairly(index: TreeIndex, grids: TrialGrids) -> np.ndarray:
    """Which trials cut off neither node, and keep the height, through which any two nodes can interact."""
    upper, lower = grids.pairs.T
    fewest = np.minimum(index.programs.language.arities[grids.rows].min(axis=1), index.arity[upper])
    fair = (lower < index.child(upper, fewest)) | (lower >= index.end[upper])
    heights = grids.take(fair).programs(index).heights.reshape(-1, 4)
    fair[fair] = np.ptp(heights, axis=1) == 0
    return fair


def _reversed(errors: np.ndarray) -> np.ndarray:
    """The share of each trial's two choices that are reversed."""
    first_node = order(errors[:, 0], errors[:, 1])  # by trial, the other node's symbol, and repeat
    second_node = order(errors[:, :, 0], errors[:, :, 1])
    preferences = np.stack([first_node, second_node])
    repeats = errors.shape[-1]
    if repeats == 1:
        return (preferences.prod(axis=2) < 0).mean(axis=(0, 2))
    # Noise reverses choices too, but in either direction, so products across repeats leave only real ones.
    turns = (preferences[:, :, 0] - preferences[:, :, 1]) / 2
    products = turns.sum(axis=2) ** 2 - (turns**2).sum(axis=2)
    return products.mean(axis=0) / (repeats * (repeats - 1))


def tally(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials' means by run, relation and the depth of the lower node."""
    grouped = trials.groupby(["run", "relation", "depth"], as_index=False)
    return grouped.agg(trials=("related", "size"), rate=("related", "mean"), baseline=("distant", "mean"))


def relation_verdicts(
    trials: pd.DataFrame, instances_differ: bool, signal: bool | None = None
) -> pd.DataFrame:
    """A verdict for each relation, from trials that have their `run`. The intervals hold all together.

    `signal` is what `has_signal` found. Without it, no relation gets a cause.
    """
    rows = {name: _tested(trials[trials.relation == name], instances_differ, signal) for name in STEPS}
    reshaped = set(trials.relation[trials.reshaped.astype(bool)])
    real = {name: row["strength"] for name, row in rows.items() if row["verdict"] == REAL}
    # A change of arity also alters the nodes below, so a real relation among those could explain the finding.
    for name in reshaped & real.keys():
        for other, strength in real.items():
            is_below = other != name and all(np.greater_equal(STEPS[other], STEPS[name]))
            if is_below and (other not in reshaped or strength > real[name] / 2):
                reason = f"changing a node's arity also changes {other} pairs, which are coupled"
                rows[name] = {"verdict": UNTESTABLE, "reason": reason, "trials": rows[name]["trials"]}
    table = pd.DataFrame([{"relation": name, **row} for name, row in rows.items()], columns=COLUMNS)
    return table.assign(evidence="experiment", cause=table.cause.astype(object).fillna(UNKNOWN))


def _tested(trials: pd.DataFrame, instances_differ: bool, signal: bool | None) -> dict[str, Any]:
    # One instance of a rugged problem favours some relations by luck, which only other runs can reveal.
    may_be_luck = instances_differ and trials.distant.any()
    units = ["run"] if may_be_luck or trials.run.nunique() >= ENOUGH_RUNS else ["run", "program"]
    unit = trials.groupby(units).ngroup()
    if len(trials) < MIN_TRIALS or unit.nunique() < MIN_UNITS:
        reason = "the programs allow too few trials"
        if may_be_luck and len(trials) >= MIN_TRIALS:
            reason = f"a problem that changes from run to run takes {MIN_UNITS} runs"
        return {"verdict": UNTESTABLE, "reason": reason, "trials": len(trials)}
    excess, shuffled = trials.related - trials.distant, trials.reindex(columns=SHUFFLED).astype(float)
    low, high = _mean(excess, unit).interval(1 - 2 * ALPHA / len(STEPS))
    cause = UNKNOWN
    if low > 0 and signal is not None and shuffled.notna().all(axis=None):
        cause = TARGET if signal and _exceeds_shuffles(excess, shuffled, unit) else LANGUAGE
    return {
        "strength": excess.mean(),
        "low": low,
        "high": high,
        "verdict": REAL if low > 0 else NOT_DETECTED,
        "reason": "",
        "rate": trials.related.mean(),
        "baseline": trials.distant.mean(),
        "trials": len(trials),
        "cause": cause,
        "shuffled": shuffled.mean().mean(),
    }


def _mean(values: pd.Series, unit: pd.Series) -> SampleMean:
    """Of trials that are independent only between units."""
    residuals = values - values.mean()
    by_unit = residuals.groupby(unit).sum()
    # Runs can agree by luck when reversals are rare, so the variance of independent trials is a floor.
    between_units = (by_unit**2).sum() * len(by_unit) / (len(by_unit) - 1)
    standard_error = np.sqrt(max(between_units, (residuals**2).sum(), 1)) / len(values)
    return SampleMean(values.mean(), standard_error, len(by_unit))


def _exceeds_shuffles(excess: pd.Series, shuffled: pd.DataFrame, unit: pd.Series) -> bool:
    """All runs share one set of targets, so the spread between sets is added to that between runs."""
    gain = _mean(excess - shuffled.mean(axis=1), unit)
    between_sets = beyond_shuffles(np.append(excess.mean(), shuffled.mean())).standard_error
    gain = gain._replace(standard_error=np.hypot(gain.standard_error, between_sets))
    return bool(gain.p_above_zero < TARGET_ALPHA / len(STEPS))
