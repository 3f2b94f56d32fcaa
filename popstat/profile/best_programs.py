"""What a run found: its best program without dead code. Profiles are learned from these."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from evolve import Language, Numeric, Population, Problem, Symbol
from evolve.programs.assembly import assembled
from evolve.pruning import pruned
from popstat.evidence.evaluator import Evaluator, exceeds
from popstat.evidence.measures import smallest_of_best

PRUNING_BUDGET = 3000  # evaluations for each program
SLACK = 0.01  # of its lead over a constant, which a program may give up to be smaller, unless it solves
MARGIN = 0.01  # of a constant's loss on targets, by which a program must beat it
MOST_LONE_TERMINALS = 100


class BestProgram(NamedTuple):
    """A run's best program, pruned. Without a problem to run, it is as the log has it."""

    program: Population  # in the run's whole language; empty if none worked
    max_height: int | None = None  # the problem's own limit
    solved: bool = False
    beats_constant: bool = True
    evaluations: int = 0  # spent on the run, and on pruning

    @classmethod
    def of(
        cls, best: Population, evaluator: Evaluator, spent: int = 0, budget: int = PRUNING_BUDGET
    ) -> "BestProgram":
        """From a run's best program, after `spent` evaluations. An unused evaluator spends at most `budget` more."""
        problem = evaluator.problem
        max_height = problem.limits.get("max_height")
        best = best.scored(evaluator.errors(best))
        if not np.isfinite(best.errors).any():
            return cls(best.take(slice(0)), beats_constant=False, evaluations=spent)
        terminals = _lone_terminals(problem.language)
        trivial, error = _least_trivial(evaluator.errors(terminals), problem, held_out=False), best.errors[0]
        solved = _solves(best, problem, trivial)
        if solved:
            allowed = error + problem.rounding * (abs(error) < problem.rounding)
        else:
            allowed = error + SLACK * (trivial - error if error < trivial < np.inf else 0)
        program = pruned(best, evaluator.errors, allowed, max(budget - evaluator.evaluations, 0))
        if problem.has_test_set:
            trivial = _least_trivial(problem.test_errors(terminals), problem, held_out=True)
            error = np.ravel(problem.test_errors(program))[0]
        if isinstance(problem, Numeric):  # other errors have no known zero, so a share of them means nothing
            trivial *= 1 - MARGIN
        beats_constant = solved or bool(exceeds(trivial, error))
        return cls(program, max_height, solved, beats_constant, spent + evaluator.evaluations)

    @classmethod
    def in_log(
        cls, run: Mapping[int, Population], evaluator: Evaluator | None = None, budget: int = 0
    ) -> "BestProgram":
        """From stored generations. If nothing can be run, their own lone terminals stand in for a constant."""
        bests, trivial = [], np.inf
        for programs in run.values():
            scored = programs.take((programs.sizes > 0) & np.isfinite(programs.errors))
            bests.append(smallest_of_best(scored))
            trivial = min(trivial, scored.errors[scored.sizes == 1].min(initial=np.inf))
        best = smallest_of_best(Population.join(bests))
        if evaluator and budget > MOST_LONE_TERMINALS:
            return cls.of(best, evaluator, budget=min(budget, PRUNING_BUDGET))
        problem = evaluator and evaluator.problem
        error = best.errors.min(initial=np.inf)
        if isinstance(problem, Numeric) and problem.held_out and len(best):  # a test costs no evaluation
            trivial = (1 - MARGIN) * _least_trivial(np.empty(0), problem, held_out=True)
            error = np.ravel(problem.test_errors(best))[0]
        return cls(best, beats_constant=bool(exceeds(trivial, error)))

    def to_record(self) -> dict[str, Any]:
        nodes = [list(self.program.nodes(index)) for index in range(len(self.program))]
        symbols, errors = self.program.language.symbols, self.program.errors.tolist()
        return {**self._asdict(), "program": nodes, "symbols": symbols, "errors": errors}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "BestProgram":
        language = Language(tuple(Symbol(*symbol) for symbol in record["symbols"]))
        trees = [list(map(tuple, tree)) for tree in record["program"]]  # JSON has only lists
        errors = record.get("errors", [np.nan] * len(trees))  # earlier releases stored none
        return cls(assembled(trees, language).scored(errors), *(record[name] for name in cls._fields[1:]))


def _lone_terminals(language: Language) -> Population:
    terminals = np.flatnonzero(language.arities == 0)[:MOST_LONE_TERMINALS]
    return Population.of(language, terminals, np.ones(len(terminals)))


def _least_trivial(terminals_errors: np.ndarray, problem: Problem, held_out: bool) -> float:
    """The least error of a lone terminal or, where the problem knows it, of a constant."""
    errors = np.append(terminals_errors, problem.constant_error(held_out))
    return float(errors[np.isfinite(errors)].min(initial=np.inf))


def _solves(best: Population, problem: Problem, trivial: float) -> bool:
    """A tolerance marks no solution if errors fall below zero in spite of it, or a worse constant meets it too."""
    error = best.errors[0]
    if error < -problem.rounding < 0 or error < trivial < problem.tolerance:
        return False
    return bool(problem.solved(best)[0] and (not problem.has_test_set or problem.passed(best)[0]))
