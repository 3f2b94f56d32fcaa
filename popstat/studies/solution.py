"""The step of a study that settles on a reference solution, and finds which variables matter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evolve import Formula, InputError, Population, Problem
from evolve.fingerprint import fingerprint
from evolve.problems.classification import FOLDS, CrossValidated
from evolve.problems.scaling import without_scaling
from evolve.programs.assembly import assembled
from evolve.programs.constants import with_constants_in_range, with_whole_constants
from evolve.programs.formulas.infix import with_bare_names
from evolve.programs.printing import Nodes
from evolve.programs.typechecking import is_well_typed
from evolve.search import generator
from popstat.advice.findings import lead_over_a_constant, measured_runs
from popstat.evidence.behaviour import Behaviour
from popstat.evidence.blocks import commutative_names
from popstat.evidence.evaluator import Evaluator, exceeds, translated
from popstat.evidence.fates import follow_parts
from popstat.evidence.logs import Run
from popstat.evidence.measures import COLUMNS as MEASURES
from popstat.evidence.measures import runs_no_users_code
from popstat.evidence.variables import variables_table
from popstat.options import Names
from popstat.profile.best_programs import BestProgram
from popstat.results.reference import no_solution
from popstat.sources.solutions import in_wider_language, read_solution, takes_any_function
from popstat.store import Folder
from popstat.store.layout import DATA, solution_file, statistics_file
from popstat.store.records import ReferenceRecord, RunEvidence, SolutionRecord
from popstat.studies.reference import (
    GIVEN,
    RUNS,
    Candidate,
    ReferenceSearch,
    as_written,
    best_of,
    shuffles_of,
)

# The estimator's budget is the less of these multiples of `experiments` and of the runs' programs.
PER_EXPERIMENT, PER_PROGRAM = 3, 100
_DRAWN_ANEW = "each run faces its own instance of the problem"


def _briefly(formula: Formula) -> str:
    """For a sentence, in which four digits of a constant are enough."""
    return with_bare_names(str(formula._replace(digits=4)))


@dataclass(frozen=True)
class SolutionStep:
    """How a study gets its reference solution. It calls a user's own fitness only to try a given one."""

    problem: Problem
    instance: Callable[[int], Problem]  # that a run faced
    given: str | None
    experiments: int
    commutative: Names | None
    seed: int

    def check(self) -> None:
        """Refuse a given solution that cannot be read or run."""
        try:
            if not self._folds:
                raise InputError(_DRAWN_ANEW)
            program = self._given()
            if not is_well_typed(program)[0]:
                raise InputError("it breaks the problem's types")
            if (with_whole_constants(program, program.language).constants != program.constants).any():
                raise InputError("it has a fraction, and the problem's ephemeral constants are whole numbers")
            if (with_constants_in_range(program, program.language).constants != program.constants).any():
                raise InputError("it has a number outside the range of the problem's constants")
            if not np.isfinite(Evaluator(as_written(self.instance(0), program)).errors(program)[0]):
                raise InputError("it fails on the training cases, or gives no finite error")
        except InputError as error:
            raise InputError(f"the solution cannot be used: {error}") from None

    def store(
        self, folder: Folder, evidence: str, on_runs: Callable[[], RunEvidence], runs: Sequence[Run]
    ) -> str:
        """Make the record if the folder lacks it, and give its name. `evidence` names the study's evidence."""
        name = fingerprint(evidence, self.given, None if folder.temporary else SolutionStep)[:12]
        if not folder.finished(solution_file(name)):
            found = on_runs()
            bests = list(map(BestProgram.from_record, found["finds"]))
            statistics = [folder.read_record(statistics_file(DATA, run)) for run in range(len(runs))]
            tables = [pd.DataFrame(own["generations"]) for own in statistics]
            errors = [best.program.errors.min(initial=np.inf) for best in bests]  # which pruning may change
            programs = sum(int(table.programs.sum()) for table in tables)
            record = self.record(bests, errors, programs, runs, self._to_beat(found, bests))
            run = int(
                pd.Series([table.best_error.min() for table in tables], dtype=float).fillna(np.inf).idxmin()
            )
            behaviour = Behaviour.of(problem := self.instance(run))
            if len(bests[run].program) and behaviour and behaviour.has_scale:
                record["best"] = _briefly(problem.formula(translated(bests[run].program, problem.language)))
            folder.write_record(solution_file(name), record)
        return name

    def record(
        self,
        bests: Sequence[BestProgram],
        errors: Sequence[float],
        programs: int,
        runs: Sequence[Run],
        to_beat: float = np.inf,
    ) -> SolutionRecord:
        """From each run's best program with its error, and the number of programs in all the runs.

        If the problem's cases are out of reach, a reference must have an error under `to_beat`.
        """
        if not self._folds:
            return no_solution(_DRAWN_ANEW)
        problem = self.instance(0)
        record = no_solution("")
        record["has_cases"] = bool(problem.held_out_cases())
        record["has_test_set"] = bool(problem.has_test_set)
        if record["has_cases"]:
            budget = min(PER_EXPERIMENT * self.experiments, PER_PROGRAM * programs)
            reference, own_error = self._tested(bests, runs, budget, record)
        else:
            reference, own_error = self._untested(bests, errors, to_beat, record), np.nan
        if reference is None:
            subject = (
                "no program that was found was" if self.given is None else "the one that you gave was not"
            )
            cases = "on held-out cases" if problem.has_test_set else "by more than a fit to noise could"
            record["reason"] = (
                f"{subject} shown to beat a constant {cases if record['has_cases'] else 'clearly'}"
            )
            if self.given and np.isfinite(constant := problem.constant_error(held_out=True)):
                record["reason"] += f". Its error is {own_error:.4g}, and a constant's is {constant:.4g}"
            return record
        record["reference"] = ReferenceRecord(
            nodes=list(reference.program.nodes(0)),
            formula=as_written(problem, reference.program).formula(reference.program),
            source=reference.source,
            is_exact=reference.is_exact,
            error=reference.error,
            constant_error=problem.constant_error(held_out=True),
            missing=list(reference.missing),
            own_error=own_error,
        )
        program = reference.program
        commutative = commutative_names(self.commutative, problem.language.symbols)

        def infix(nodes: Nodes) -> str:
            part = assembled([list(nodes)], program.language)
            return _briefly(as_written(problem, part).formula(part))

        record["parts"] = follow_parts(program, runs, problem, reference.is_exact, commutative, infix)
        record["evaluations"] += record["parts"]["evaluations"]
        return record

    def _tested(
        self, bests: Sequence[BestProgram], runs: Sequence[Run], budget: int, record: SolutionRecord
    ) -> tuple[Candidate | None, float]:
        """The reference and the least error within the language, or else the error of a given one that failed.

        The record gets the variables and the cost.
        """
        problem, rng = self.instance(0), generator(self.seed, 0, "solution")
        by_fold = [
            [list(best.program.nodes(0)) for best in bests[fold :: self._folds] if len(best.program)]
            for fold in range(self._folds)
        ]
        search = ReferenceSearch(problem, rng)
        search.add([list(self._given().nodes(0))] if self.given else [], GIVEN)
        # The other folds' runs were trained on the cases that this one holds out.
        search.add(by_fold[0], RUNS)
        search.shorten(run[max(run)] for run in runs)
        search.estimate(budget)
        reference = search.reference

        of_runs = []
        for fold, trees in enumerate(by_fold):
            if trees:
                instance = self.instance(fold)
                of_runs.append(shuffles_of(instance, instance.model(assembled(trees, problem.language)), rng))
        solution = shuffles_of(problem, reference.program, rng) if reference else None
        is_exact = bool(reference and reference.is_exact)
        variables = variables_table(of_runs, solution, is_exact, problem.has_test_set, bool(self.given))
        record["variables"] = variables.to_dict("list")
        shuffling = sum(shuffles.evaluations for shuffles in (*of_runs, solution) if shuffles)
        record["evaluations"] = search.evaluations + shuffling
        is_refuted = self.given and not reference
        return reference, search.candidates[0].error if is_refuted else search.least_own_error

    def _to_beat(self, evidence: RunEvidence, bests: Sequence[BestProgram]) -> float:
        """The error of the best constant that is known, less the lead that an evolved program may owe to noise.

        A built-in problem has no noise, and its task may be to build a constant, as DMAX's is.
        """
        measures = pd.DataFrame(evidence.get("measures", {})).reindex(columns=MEASURES)
        if runs_no_users_code(self.problem) or measures.constant_error.isna().all():
            return np.inf
        lead = 0 if self.given else lead_over_a_constant(measured_runs(measures, bests))
        return measures.constant_error.min() - lead

    def _untested(
        self, bests: Sequence[BestProgram], errors: Sequence[float], to_beat: float, record: SolutionRecord
    ) -> Candidate | None:
        """Where the cases are out of reach, a program need only beat the lone terminals, and `to_beat`."""
        if self.given:
            evaluator = Evaluator(self.instance(0))
            best = BestProgram.of(self._given(), evaluator, budget=0)
            record["evaluations"] = evaluator.evaluations
            bests, errors = [best], best.program.errors.tolist()
        candidates = [
            Candidate(
                translated(best.program, self.problem.language).scored([error]),
                GIVEN if self.given else RUNS,
                float(error),
                best.solved,
            )
            for best, error in zip(bests, errors, strict=True)
            if best.beats_constant and len(best.program) and (best.solved or exceeds(to_beat, error))
        ]
        return best_of(candidates, within=1)

    def _given(self) -> Population:
        tree = read_solution(self.given, self.problem)  # type: ignore[arg-type]
        if takes_any_function(self.problem):
            return in_wider_language([tree], self.problem.language)
        return translated(assembled([tree]), self.problem.language)

    @property
    def _folds(self) -> int:
        """How many instances the runs share one target between, or 0 if each run has a target of its own."""
        if isinstance(without_scaling(self.problem), CrossValidated):
            return FOLDS
        return int(self.instance(0) is self.problem)
