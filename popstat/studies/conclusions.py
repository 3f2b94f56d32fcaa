"""What a study concludes from its runs and their experiments, beginning with what the diagnosis needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from evolve import Population, Problem
from evolve.search import generator
from popstat.evidence.blocks import find_blocks
from popstat.evidence.causes import SHARE_FOR_SIGNAL, has_signal
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.experiments import ExperimentFindings, Record, experiment_findings
from popstat.evidence.independent import SHARE_FOR_SEARCHES, searched
from popstat.evidence.logs import Run
from popstat.evidence.measures import SHARE_FOR_MEASURES, measures_table
from popstat.evidence.prediction import predict_relations
from popstat.evidence.verdicts import UNKNOWN, UNTESTABLE
from popstat.options import Names
from popstat.profile.best_programs import BestProgram
from popstat.store.archive import population_record
from popstat.store.records import Evidence, ExperimentSummary, RunEvidence

SHARE_FOR_PRUNING = 1 / 40  # out of the blocks' share, for the programs that the profile learns from


class _BeforeBlocks(NamedTuple):
    """All that comes before the blocks, which get the evaluations that it leaves."""

    on_runs: RunEvidence
    found: ExperimentFindings
    evaluators: list[Evaluator]
    independent: Population | None
    signal: bool | None
    pruning: int  # evaluations


@dataclass
class Conclusions:
    """The evidence that follows from some runs, and from the `records` of their experiments if there were any."""

    runs: Sequence[Run]
    records: list[Record]
    problem: Problem | None
    evaluator: Callable[[int], Evaluator]  # a new one for a run, if there is a problem
    experiments: int
    commutative: Names | None
    seed: int

    def on_runs(self) -> RunEvidence:
        return self._before_blocks.on_runs

    def evidence(self) -> Evidence:
        on_runs, found, evaluators, independent, signal, pruning = self._before_blocks
        searching = sum(evaluator.evaluations for evaluator in evaluators)  # and measuring
        blocks = find_blocks(
            self.runs,
            commutative=self.commutative,
            evaluators=evaluators or None,
            evaluations=self.experiments - found.evaluations - pruning - searching,
            seed=self.seed,
            signal=signal,
        )
        testing = ExperimentSummary(
            evaluations=found.evaluations + sum(evaluator.evaluations for evaluator in evaluators) + pruning,
            budget=self.experiments if self.records else 0,
            failed=found.failed + sum(evaluator.failed for evaluator in evaluators),
            noisy=found.noisy,
            blocks_reason=blocks.reason,
            groups_reason=found.groups_reason,
            signal=signal,
        )
        return Evidence(
            verdicts=self._verdicts(found).to_dict("list"),
            couplings=found.couplings.to_dict("list"),
            blocks=blocks.table.to_dict("list"),
            block_shares=blocks.shares.to_dict("list"),
            groups=found.groups.to_dict("list"),
            testing=testing,
            searched=population_record(independent) if independent else None,
            helpful_blocks=blocks.helpful,
            **on_runs,
        )

    @cached_property
    def _before_blocks(self) -> _BeforeBlocks:
        runs = range(len(self.runs))
        evaluators = list(map(self.evaluator, runs)) if self.records else []
        for_pruning = int(self.experiments * SHARE_FOR_PRUNING / len(runs))
        bests = [
            BestProgram.in_log(self.runs[run], self.evaluator(run) if self.problem else None, for_pruning)
            for run in runs
        ]
        for_searches, rng = int(self.experiments * SHARE_FOR_SEARCHES), generator(self.seed, 0, "independent")
        independent = searched(evaluators, for_searches, rng) if evaluators else None
        for_signal, rng = int(self.experiments * SHARE_FOR_SIGNAL), generator(self.seed, 0, "signal")
        signal = has_signal(self.runs, evaluators, for_signal, rng)
        instances_differ = any(evaluator.problem is not self.problem for evaluator in evaluators)
        found = experiment_findings(self.records, instances_differ, signal)
        measurers = evaluators or [self.evaluator(run) for run in runs if self.problem]
        for_measures = int(self.experiments * SHARE_FOR_MEASURES)
        measures = measures_table(self.runs, measurers, for_measures, found.noisy)
        on_runs = RunEvidence(finds=[best.to_record() for best in bests], measures=measures.to_dict("list"))
        pruning = sum(best.evaluations for best in bests)
        return _BeforeBlocks(on_runs, found, evaluators, independent, signal, pruning)

    def _verdicts(self, found: ExperimentFindings) -> pd.DataFrame:
        """Experiments decide where they can, and prediction otherwise. The reason why they could not is kept."""
        verdicts = found.verdicts
        is_open = verdicts.verdict == UNTESTABLE
        if not is_open.any():
            return verdicts
        predicted = predict_relations(self.runs, self.seed).reindex(columns=verdicts.columns)
        predicted["cause"] = UNKNOWN
        if self.records:
            is_open &= predicted.verdict != UNTESTABLE
            predicted["reason"] = verdicts.reason
        return pd.concat([verdicts[~is_open], predicted[is_open]]).sort_index()
