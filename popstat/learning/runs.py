"""Running problems for their good programs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evolve import Population, Problem, search
from evolve.algorithms import Algorithm
from evolve.prior import Prior
from evolve.search import generator
from popstat.evidence.dependencies import local_edges
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.experiments import Record, experiment_findings, experiment_on_run
from popstat.evidence.independent import SEARCHES, IndependentPrograms, searched
from popstat.evidence.measures import smallest_of_best
from popstat.options import Method
from popstat.profile.best_programs import BestProgram
from popstat.profile.counting import learn_prior
from popstat.profile.informed import guided
from popstat.profile.training import ENOUGH_SOLVED, MANY_PROBLEMS, TrainingData
from popstat.workers import Workers

MOST_EVALUATIONS = 30_000  # of a run, unless more are asked for
LEAST_SHRINKING = 500  # evaluations after a solution
RUNS_ALONE, ROUNDS = 10, 3  # of each problem
FOR_EXPERIMENTS = 50  # programs of each generation
SHARE_FOR_NETWORK = 0.4  # of the experiments' budget. The rest checks the network


@dataclass(frozen=True)
class LearningRuns:
    """The runs that `learn` makes. One that solves its problem goes on as long again, for a smaller solution."""

    algorithm: Algorithm
    runs: int | None
    evaluations: int | None
    experiments: int
    seed: int
    method: Method

    def add_to(self, training: TrainingData, problems: Sequence[Problem], workers: Workers) -> None:
        if len(problems) >= MANY_PROBLEMS:
            training.bests += self._in_rounds(problems, workers)
            return
        runs = self.runs or RUNS_ALONE
        for problem in problems:
            tasks = [(problem, run, runs) for run in range(runs)]
            done = dict(workers.run("runs", self._alone, range(runs), tasks.__getitem__))
            bests, records = zip(*(done[run] for run in range(runs)), strict=True)
            tested = experiment_findings([record for record in records if record])
            training.add_study(bests, tested.verdicts)
            training.experiments += tested.evaluations
            if sum(best.solved for best in bests) < ENOUGH_SOLVED:  # otherwise the solutions show the network
                self._add_network(training, [Evaluator(self._instance(problem, run)) for run in range(runs)])

    def _add_network(self, training: TrainingData, evaluators: Sequence[Evaluator]) -> None:
        rng = generator(self.seed, 0, "independent", evaluators[0].problem.name)
        programs = searched(evaluators, int(self.experiments * SHARE_FOR_NETWORK), rng)
        sample = IndependentPrograms(programs, SEARCHES)
        training.add_network(sample, local_edges(sample, self.method))
        training.experiments += sum(evaluator.evaluations for evaluator in evaluators)

    def _in_rounds(self, problems: Sequence[Problem], workers: Workers) -> list[list[BestProgram]]:
        """Each round has the prior of those before it, so that easy problems help with hard ones."""
        so_far = TrainingData(bests=[[] for _ in problems])
        for run in range(self.runs or ROUNDS):
            prior = None
            if so_far.is_worthwhile:
                prior = learn_prior(so_far.folds()[0], max_parents=self.method.max_parents).prior
            tasks = [(problem, run, prior) for problem in problems]
            done = workers.run(f"round {run + 1}", self._in_round, range(len(tasks)), tasks.__getitem__)
            for index, best in done:
                so_far.bests[index].append(best)
        return so_far.bests

    def _in_round(self, problem: Problem, run: int, prior: Prior | None) -> BestProgram:
        usable = prior if prior and prior.shares_function(problem.language) else None
        return self._search(self._instance(problem, run), run, usable)[0]

    def _alone(self, problem: Problem, run: int, runs: int) -> tuple[BestProgram, Record | None]:
        """One run's best program, and its share of the experiments that check the network."""
        problem = self._instance(problem, run)
        best, generations = self._search(problem, run, prior=None)
        if not self.experiments or not len(best.program):
            return best, None
        rng = generator(self.seed, run, "experiments", problem.name)
        budget = int(self.experiments * (1 - SHARE_FOR_NETWORK))
        return best, experiment_on_run(dict(enumerate(generations)), problem, budget, runs, rng)

    def _instance(self, problem: Problem, run: int) -> Problem:
        """From a stream that comparisons do not use, so that a drawn target is not theirs."""
        return self.algorithm.posed(problem.for_run(run, generator(self.seed, run, "problem", "learning")))

    def _search(
        self, problem: Problem, run: int, prior: Prior | None
    ) -> tuple[BestProgram, list[Population]]:
        """What one run found, and the best of each of its generations."""
        rng = generator(self.seed, run, "learning", problem.name)
        budget = self.evaluations or min(problem.evaluations, MOST_EVALUATIONS)
        algorithm = self.algorithm.with_defaults(evaluations=budget)
        sampler = guided(algorithm, problem, rng, prior) if prior else algorithm.start(problem, rng)
        solution = Population.of(problem.language, [], [])
        generations, spent, end = [], 0, budget
        for programs, spent in search(sampler, problem, budget):
            if len(programs):
                generations.append(programs.best(FOR_EXPERIMENTS))
                solutions = Population.join([solution, programs.take(problem.solved(programs))])
                solution = solutions.take(np.argsort(solutions.sizes, kind="stable")[:1])
            if len(solution):
                end = min(end, 2 * spent + LEAST_SHRINKING)
            if spent >= end:
                break
        best = solution if len(solution) else smallest_of_best(Population.join([solution, *generations]))
        return BestProgram.of(best, problem, spent), generations
