"""A fitness is made to seem slow by a clock that each of its calls moves, so nothing here waits."""

import os
import re
from contextvars import ContextVar

import numpy as np
import pytest
from told import told

import popstat
from evolve import Problem, random_trees
from evolve.problems import find_problem
from popstat.evidence import pace
from popstat.evidence.calls import ProblemCalls
from popstat.evidence.measures import measures_table
from popstat.evidence.pace import Pace
from popstat.workers import Workers

QUICK = {"views": "labels", "controls": "none", "jobs": 1, "figures": False}
PLANTED = find_problem("planted-parent")
PROGRAMS = random_trees(PLANTED.language, np.random.default_rng(0), 200, 4).distinct()
LOGS = [[part.scored(PLANTED.errors(part))] for part in map(PROGRAMS.take, [slice(40), slice(40, 80)])]
CHECKS = (
    250  # calls that may repeat a program, to time the fitness and to see whether it is noisy or has changed
)


METER = ContextVar("meter")  # out of the sight of fingerprints, or each call would make another problem


class Meter:
    """Counts calls, tells the time, and presses Ctrl-C."""

    def __init__(self):
        self.hashes, self.now, self.seconds, self.stop = [], 0.0, 0.02, np.inf

    def time(self):
        return self.now

    def count(self, programs):
        if len(self.hashes) + len(programs) > self.stop:
            raise KeyboardInterrupt
        self.hashes += programs.hashes.tolist()
        self.now += self.seconds * len(programs)

    def restart(self, stop=np.inf):
        """The calls since the last restart."""
        calls, self.hashes, self.stop = len(self.hashes), [], stop
        return calls


class Slow(Problem):
    def __init__(self, name):
        self.quick = find_problem(name)
        self.name, self.language, self.limits = name, self.quick.language, self.quick.limits

    def errors(self, programs):
        METER.get().count(programs)
        return self.quick.errors(programs)


@pytest.fixture
def meter(monkeypatch):
    meter = Meter()
    METER.set(meter)
    monkeypatch.setattr(pace, "perf_counter", meter.time)
    return meter


def analyze(out=None, problem="planted-parent", experiments=8000, **options):
    study = popstat.analyze(
        *LOGS, problem=Slow(problem), experiments=experiments, out=out, **QUICK, **options
    )
    return study.verdicts.to_csv(), study.blocks.to_csv(), study.testing


def study(out):
    found = popstat.study(
        Slow("pagie"), runs=2, population=100, generations=3, experiments=8000, out=out, **QUICK
    )
    return found.verdicts.to_csv(), found.blocks.to_csv(), found.testing


def learn(out):
    return popstat.learn(Slow("pagie"), runs=2, evaluations=600, experiments=8000, out=out, jobs=1).to_json()


def learn_in_rounds(out):
    problems = [Slow(f"nguyen-{number}") for number in range(1, 5)]
    return popstat.learn(*problems, runs=2, evaluations=1000, out=out, jobs=1).to_json()


def test_the_calls_and_their_time_are_foretold_and_the_bar_counts_them(meter, capsys):
    analyze(progress=True)
    said = capsys.readouterr().err
    calls, seconds = re.search(r"call the fitness about ([\d,]+) times.* about (\d+) seconds", said).groups()
    assert 0.5 < int(calls.replace(",", "")) / len(meter.hashes) < 2
    assert 0.5 < int(seconds) / meter.now < 2
    assert len(meter.hashes) - CHECKS < int(re.search(r"experiments.* (\d+)/\1", said)[1]) < len(meter.hashes)


@pytest.mark.parametrize("command", [analyze, learn])
def test_a_quick_fitness_gets_no_message_and_the_same_result(command, meter, capsys, tmp_path):
    slow = command(None)
    assert "Experiments will call" in capsys.readouterr().err
    meter.seconds = 1e-6
    assert command(tmp_path / "out") == slow
    assert "will call" not in capsys.readouterr().err and not list(tmp_path.rglob("errors-*"))


@pytest.mark.parametrize("trial_runs", [None, 30])
def test_advice_is_tried_only_if_that_is_asked_for_and_then_with_an_estimate(trial_runs, meter, capsys):
    sizes = {"runs": 5, "population": 30, "generations": 3, "experiments": 0}
    found = popstat.study(Slow("pagie"), trial_runs=trial_runs, **sizes, **QUICK)
    estimates = re.findall(r"(.*) will call the fitness about ([\d,]+)", capsys.readouterr().err)
    assert [subject for subject, _ in estimates] == ["The runs", "Trying the advice"][: 1 + bool(trial_runs)]
    assert ("evaluations are slow" in told(found)) == (trial_runs is None)
    assert 0.5 < sum(int(calls.replace(",", "")) for _, calls in estimates) / len(meter.hashes) < 2


def test_experiments_and_short_searches_evaluate_each_program_once(meter):
    *_, testing = analyze(experiments=60_000)
    assert len(meter.hashes) - len(set(meter.hashes)) < CHECKS
    assert len(meter.hashes) < testing["evaluations"] - 10 * CHECKS


def test_the_measures_share_the_known_errors_and_are_counted(meter):
    evaluator = ProblemCalls(
        lambda _: Slow("pagie"), 1, Workers(jobs=1), Pace(0.02, 1, True, False), 1000
    ).evaluator(0)
    programs = random_trees(evaluator.problem.language, np.random.default_rng(0), 20, 4)
    run = {0: programs.scored(evaluator.problem.errors(programs))}
    meter.restart()
    first = measures_table([run], [evaluator], evaluations=500)
    assert 0 < meter.restart() <= evaluator.evaluations <= 500
    assert measures_table([run], [evaluator], evaluations=500).equals(first) and not meter.restart()


@pytest.mark.filterwarnings("ignore:the errors that the problem")
def test_a_noisy_fitness_is_called_every_time_and_its_errors_are_not_kept(meter, tmp_path):
    *_, testing = analyze(tmp_path, "planted-parent:noise=0.1")
    assert testing["noisy"] and len(meter.hashes) >= testing["evaluations"]
    assert not list(tmp_path.rglob("errors-*"))


@pytest.mark.parametrize("command", [analyze, study, learn, learn_in_rounds])
def test_the_same_command_carries_on_after_ctrl_c(command, meter, tmp_path):
    whole = command(tmp_path / "whole")
    calls = meter.restart()
    meter.restart(stop=0.8 * calls)
    with pytest.raises(KeyboardInterrupt):
        command(tmp_path / "broken")
    meter.restart()
    assert command(tmp_path / "broken") == whole
    assert meter.restart() < 0.45 * calls
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "whole"]


def test_learn_does_not_carry_on_from_the_work_on_another_problem(meter, tmp_path):
    meter.restart(stop=2000)
    with pytest.raises(KeyboardInterrupt):
        learn(tmp_path / "profile.json")
    meter.restart()
    options = {"runs": 2, "evaluations": 600, "experiments": 0, "jobs": 1}
    other = popstat.learn(Slow("quartic"), out=tmp_path / "profile.json", **options)
    assert other.to_json() == popstat.learn(Slow("quartic"), **options).to_json()


def test_instances_that_differ_do_not_share_errors():
    instances = [find_problem(f"planted-parent:seed={seed}") for seed in (0, 1, 0)]
    calls = ProblemCalls(instances.__getitem__, 3, Workers(jobs=1), Pace(0.02, 1, True, False), 1000)
    for run, instance in enumerate(instances):
        assert calls.evaluator(run).errors(PROGRAMS).tolist() == instance.errors(PROGRAMS).tolist()
    assert len(calls.known) == 2 * len(PROGRAMS)


class ProcessId(Problem):
    name, language = "process", PLANTED.language

    def errors(self, programs):
        return os.getpid() + programs.sizes / 1000


def test_workers_get_the_new_programs_and_the_errors_keep_their_order():
    problem = ProcessId()
    calls = ProblemCalls(lambda _: problem, 1, Workers(jobs=2), Pace(0.02, 1, True, False), 1000)
    sizes, processes = np.modf(calls.evaluator(0).errors(PROGRAMS))
    assert os.getpid() not in processes
    assert (1000 * sizes).round().tolist() == PROGRAMS.sizes.tolist()


def test_a_map_is_given_enough_programs_to_keep_its_pool_busy(meter):
    class Pooled(ProcessId):
        has_map = True

        def errors(self, programs):
            meter.now += 0.02 * np.ceil(len(programs) / 16)
            return PLANTED.errors(programs)

    found = Pace.of(Pooled(), PROGRAMS)
    assert found.each == pytest.approx(0.02 / 16, rel=0.3) and found.batch > 4 * 16


def test_a_comparison_foretells_the_runs_that_it_has_still_to_make(meter, capsys, tmp_path):
    def said(runs, out=tmp_path, **budget):
        options = {"algorithms": "gp,deap", "population": 50, "jobs": 1, "figures": False}
        popstat.compare(Slow("pagie"), runs=runs, out=out, **options, **budget)
        return capsys.readouterr().err

    assert "about 1,200 times, which will take about 24 seconds" in said(2, evaluations=300)
    assert "about 600 times, which will take about 12 seconds" in said(3, evaluations=300)
    assert not said(3, evaluations=300)
    assert not said(1, None, seconds=0.01)
