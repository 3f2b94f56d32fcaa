"""Running problems for their good programs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evolve import Language, Population, Problem, search
from evolve.algorithms import Algorithm
from evolve.fingerprint import fingerprint
from evolve.prior import Prior
from evolve.search import generator
from popstat.evidence.calls import ProblemCalls
from popstat.evidence.dependencies import local_edges
from popstat.evidence.evaluator import Evaluator, translated
from popstat.evidence.experiments import Record, experiment_findings, experiment_on_run, programs_to_change
from popstat.evidence.forecast import announce_experiments, announce_runs, pace_of_runs
from popstat.evidence.independent import SEARCHES, IndependentPrograms, searched
from popstat.evidence.measures import smallest_of_best
from popstat.evidence.pace import Pace
from popstat.options import Method
from popstat.profile.best_programs import BestProgram
from popstat.profile.counting import learn_prior
from popstat.profile.informed import guided
from popstat.profile.training import ENOUGH_SOLVED, MANY_PROBLEMS, TrainingData
from popstat.store import Folder
from popstat.store.archive import population_record, recorded_population
from popstat.store.layout import errors_file
from popstat.workers import Workers

MOST_EVALUATIONS = 30_000  # of a run, unless more are asked for
LEAST_SHRINKING = 500  # evaluations after a solution
RUNS_ALONE, ROUNDS = 10, 3  # of each problem
FOR_EXPERIMENTS = 50  # programs of each generation
SHARE_FOR_NETWORK = 0.4  # of the experiments' budget. The rest checks the network
USUAL_PRUNING = 200  # evaluations for a run's best program
_FEWER_CALLS = "A run that solves its problem stops sooner. For fewer, lower `runs` or `evaluations`."

Result = TypeVar("Result")


class SearchedRun(NamedTuple):
    """What one run found."""

    best: Population  # its best program, or none
    spent: int
    generations: dict[int, Population]  # the best programs of each

    def to_record(self) -> Record:
        """The populations are joined, since a run may have thousands of small generations."""
        parts = [self.best, *self.generations.values()]
        programs = population_record(Population.join(parts))
        return {"programs": programs, "counts": list(map(len, parts)), "spent": self.spent}

    @classmethod
    def from_record(cls, record: Record, language: Language) -> "SearchedRun":
        programs = translated(recorded_population(record["programs"]), language)
        bounds = np.cumsum([0, *record["counts"]])
        best, *generations = (programs.take(slice(*pair)) for pair in pairwise(bounds))
        return cls(best, record["spent"], dict(enumerate(generations)))


@dataclass(frozen=True)
class LearningRuns:
    """The runs that `learn` makes. One that solves its problem goes on as long again, for a smaller solution."""

    algorithm: Algorithm
    runs: int | None
    evaluations: int | None
    experiments: int
    seed: int
    method: Method

    @property
    def identity(self) -> str:
        """What the kept work depends on, beside the problems and the algorithm. Fewer runs or experiments share it."""
        cls = LearningRuns
        code = cls._search, cls._instance, cls._budget, cls._in_rounds, cls._in_round, cls._experiment
        return fingerprint(code, self.evaluations, self.seed, self.method)

    def pace(self, problems: Sequence[Problem]) -> Pace:
        return pace_of_runs([(problem, self._budget(problem)) for problem in problems])

    def is_brief(self, problems: Sequence[Problem], pace: Pace) -> bool:
        return pace.is_brief(self._runs(problems) * sum(map(self._budget, problems)) + self.experiments)

    def add_to(
        self,
        training: TrainingData,
        problems: Sequence[Problem],
        workers: Workers,
        pace: Pace,
        folder: Folder,
    ) -> None:
        """Only what the folder lacks is done. A temporary one is left empty."""
        is_in_rounds, runs = len(problems) >= MANY_PROBLEMS, self._runs(problems)
        files = [
            [f"problem{index}/run{run}.json.gz" for run in range(runs)] for index in range(len(problems))
        ]
        unmade = [sum(not folder.has(file) for file in own) for own in files]
        calls = int(np.dot(unmade, list(map(self._budget, problems))))
        tasks = sum(map(bool, unmade)) if is_in_rounds else max(unmade)
        announce_runs(pace, calls, tasks, workers, _FEWER_CALLS)
        if is_in_rounds:
            training.bests += self._in_rounds(problems, workers, folder, files)
            return
        for index, problem in enumerate(problems):
            found = self._searched(problem, workers, folder, files[index])
            self._add_runs(training, problem, found, workers, folder, f"problem{index}")

    def _searched(
        self, problem: Problem, workers: Workers, folder: Folder, files: list[str]
    ) -> list[SearchedRun]:
        made = workers.run("runs", self._search, folder.missing(files), lambda run: (problem, run))
        return _kept(
            folder,
            files,
            made,
            SearchedRun.to_record,
            lambda _, record: SearchedRun.from_record(record, problem.language),
        )

    def _runs(self, problems: Sequence[Problem]) -> int:
        return self.runs or (ROUNDS if len(problems) >= MANY_PROBLEMS else RUNS_ALONE)

    def _add_runs(
        self,
        training: TrainingData,
        problem: Problem,
        runs: Sequence[SearchedRun],
        workers: Workers,
        folder: Folder,
        name: str,
    ) -> None:
        """Each run's best program, pruned, and the experiments that make and check the network."""
        budget, for_pruning = int(self.experiments * (1 - SHARE_FOR_NETWORK)), USUAL_PRUNING * len(runs)
        instance, numbers = partial(self._instance, problem), range(len(runs))
        rng = generator(self.seed, 0, "pace")
        pace = Pace.of(
            instance(0), programs_to_change(runs[0].generations or {0: runs[0].best}, problem.language, rng)
        )
        calls = ProblemCalls(instance, len(runs), workers, pace, self.experiments + for_pruning)
        calls.load(folder, errors_file(name))
        files = [f"{name}/experiments-{budget}-{len(runs)}/run{run}.json.gz" for run in numbers]
        missing = folder.missing(files)
        needs_network = sum(problem.solved(run.best).any() for run in runs) < ENOUGH_SOLVED
        expected = announce_experiments(
            calls,
            lambda run, *rest: self._experiment(runs[run], run, len(runs), *rest),
            missing,
            budget,
            later=self.experiments * SHARE_FOR_NETWORK * needs_network + for_pruning,
            is_kept=not folder.temporary,
        )
        with calls.kept_in(folder, errors_file(name)), calls.shown(expected):
            made = calls.each_run(self._experiment, missing, lambda run: (runs[run], run, len(runs), budget))
            records = _kept(folder, files, made, dict, lambda _, record: record)
            tested = experiment_findings([record for record in records if record])
            calls.noisy |= tested.noisy
            bests = [BestProgram.of(runs[run].best, calls.evaluator(run), runs[run].spent) for run in numbers]
            training.add_study(bests, tested.verdicts)
            training.experiments += tested.evaluations
            if sum(best.solved for best in bests) < ENOUGH_SOLVED:  # otherwise the solutions show the network
                self._add_network(training, list(map(calls.evaluator, numbers)))

    def _add_network(self, training: TrainingData, evaluators: Sequence[Evaluator]) -> None:
        rng = generator(self.seed, 0, "independent", evaluators[0].problem.name)
        programs = searched(evaluators, int(self.experiments * SHARE_FOR_NETWORK), rng)
        sample = IndependentPrograms(programs, SEARCHES)
        training.add_network(sample, local_edges(sample, self.method))
        training.experiments += sum(evaluator.evaluations for evaluator in evaluators)

    def _in_rounds(
        self, problems: Sequence[Problem], workers: Workers, folder: Folder, files: list[list[str]]
    ) -> list[list[BestProgram]]:
        """Each round has the prior of those before it, so that easy problems help with hard ones.

        The price is that the problems' good programs are not wholly independent when each is held out in turn.
        """

        def recorded_best(index: int, record: Record) -> BestProgram:
            program = translated(recorded_population(record.pop("program")), problems[index].language)
            return BestProgram(program, **record)

        so_far = TrainingData(bests=[[] for _ in problems])
        for run, in_round in enumerate(zip(*files, strict=True)):
            prior = None
            if so_far.is_worthwhile:
                prior = learn_prior(so_far.folds()[0], max_parents=self.method.max_parents).prior
            tasks = [(problem, run, prior) for problem in problems]
            made = workers.run(
                f"round {run + 1}", self._in_round, folder.missing(in_round), tasks.__getitem__
            )
            for index, best in enumerate(_kept(folder, in_round, made, _best_record, recorded_best)):
                so_far.bests[index].append(best)
        return so_far.bests

    def _in_round(self, problem: Problem, run: int, prior: Prior | None) -> BestProgram:
        usable = prior if prior and prior.shares_function(problem.language) else None
        found = self._search(problem, run, usable)
        return BestProgram.of(found.best, Evaluator(self._instance(problem, run)), found.spent)

    def _experiment(
        self, found: SearchedRun, run: int, runs: int, budget: int, evaluator: Evaluator
    ) -> Record:
        """One run's share of the experiments that check the network. It is empty if there are none."""
        if not self.experiments or not np.isfinite(found.best.errors).any():
            return {}
        rng = generator(self.seed, run, "experiments", evaluator.problem.name)
        return experiment_on_run(found.generations, evaluator.problem, budget, runs, rng, evaluator)

    def _budget(self, problem: Problem) -> int:
        return self.evaluations or min(problem.evaluations, MOST_EVALUATIONS)

    def _instance(self, problem: Problem, run: int) -> Problem:
        """From a stream that comparisons do not use, so that a drawn target is not theirs."""
        return self.algorithm.posed(problem.for_run(run, generator(self.seed, run, "problem", "learning")))

    def _search(self, problem: Problem, run: int, prior: Prior | None = None) -> SearchedRun:
        problem = self._instance(problem, run)
        rng = generator(self.seed, run, "learning", problem.name)
        budget = self._budget(problem)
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
        return SearchedRun(best, spent, dict(enumerate(generations)))


def _kept(
    folder: Folder,
    files: Sequence[str],
    made: Iterator[tuple[int, Result]],
    to_record: Callable[[Any], Record],
    from_record: Callable[[int, Record], Result],
) -> list[Result]:
    """A result for each file. Those that are `made`, by their places, are stored as they come. The rest are read."""
    results = {}
    for place, result in made:
        results[place] = result
        if not folder.temporary:
            folder.write_record(files[place], to_record(result))
    for place in set(range(len(files))) - results.keys():
        results[place] = from_record(place, folder.read_record(files[place]))
    return [results[place] for place in range(len(files))]


def _best_record(best: BestProgram) -> Record:
    """Unlike a study's record of it, this keeps the program's error."""
    return best._asdict() | {"program": population_record(best.program)}
