import threading
import time
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from evolve import InputError, Language, Numeric, Population, Problem, search
from evolve.problems.meter import Meter

LANGUAGE = Language.of({}, ["x"])


class Scripted(Problem):
    name, language = "scripted", LANGUAGE

    def errors(self, programs):
        return np.resize([np.nan, -np.inf, 1.0], len(programs))


class Repeater:
    def __init__(self, batch):
        self.batch, self.told = batch, []

    def ask(self):
        return Population.of(LANGUAGE, [0] * self.batch, [1] * self.batch)

    def tell(self, errors):
        self.told.append(errors.tolist())


def test_the_last_batch_is_trimmed_and_failures_rank_last():
    sampler = Repeater(3)
    assert [step.evaluations for step in search(sampler, Scripted(), 7)] == [3, 6, 7]
    assert sampler.told == [[np.inf, np.inf, 1.0]] * 2


def test_a_stalled_sampler_is_stopped():
    assert {step.evaluations for step in search(Repeater(0), Scripted(), 7)} == {0}


@pytest.mark.parametrize(
    ("symbols", "sizes", "cause"),
    [
        ([7], [1], "not an index"),
        ([1, 1], [2], "whole tree"),
        ([0, 1], [2], "whole tree"),
        ([1], [3], "sizes"),
    ],
)
def test_malformed_programs_never_reach_a_kernel(symbols, sizes, cause):
    sampler = Repeater(1)
    sampler.ask = lambda: Population.of(Language.of({"+": 2}, ["x"]), symbols, sizes)
    with pytest.raises(InputError, match=cause):
        next(search(sampler, Scripted()))


X = np.linspace(0, 1, 40)
LINE = Numeric("line", LANGUAGE, ({"x": X}, 2 * X))


class Peeker(Repeater):
    """Runs ten programs on a quarter of the cases for each batch."""

    def __init__(self, batch):
        super().__init__(batch)
        self.probe = LINE.probe(np.random.default_rng(0), 10)

    def ask(self):
        self.probe(Repeater(10).ask())
        return super().ask()


def test_a_run_on_the_probe_costs_its_share_of_an_evaluation():
    meter = Meter()
    steps = list(search(Peeker(3), LINE, 16, meter=meter))
    assert [(len(step.evaluated), step.evaluations) for step in steps] == [(3, 6), (3, 11), (2, 16)]
    assert (meter.programs, meter.probe_evaluations) == (8, 8)


def test_nothing_is_evaluated_once_the_probe_has_taken_the_budget():
    steps = list(search(Peeker(3), LINE, 7))
    assert [(len(step.evaluated), step.evaluations) for step in steps] == [(3, 6), (0, 7)]


def test_searches_in_turn_pay_only_for_their_own_probes():
    pairs = zip(search(Peeker(3), LINE, 11), search(Repeater(3), LINE, 11), strict=False)
    assert [(one.evaluations, other.evaluations) for one, other in pairs] == [(6, 3), (11, 6)]


@pytest.mark.parametrize(("seconds", "generations"), [(3.5, 3), (0.5, 1)])
def test_a_budget_in_seconds_drops_the_generation_that_ends_late(monkeypatch, seconds, generations):
    sampler = Repeater(3)
    monkeypatch.setattr("time.thread_time", lambda: len(sampler.told))
    assert len(list(search(sampler, LINE, seconds=seconds))) == generations


@pytest.mark.parametrize("is_another_run", [False, True])
def test_a_meter_is_charged_for_a_thread_that_it_waits_for_unless_that_is_another_run(is_another_run):
    def work():
        with Meter().running() if is_another_run else nullcontext():
            while time.thread_time() < 0.2:
                pass

    meter, other = Meter(), threading.Thread(target=work)
    with meter.running():
        other.start()
        other.join()
    assert (meter.seconds < 0.1) == is_another_run


@pytest.mark.parametrize(("waited", "charged"), [(40.0, 30.0), (0.5, 0.5)], ids=["simulator", "idle worker"])
def test_subprocesses_are_charged_for_as_long_as_the_run_waited(monkeypatch, waited, charged):
    clocks = SimpleNamespace(children_user=0.0, children_system=0.0, wall=0.0)
    monkeypatch.setattr("os.times", lambda: clocks)
    monkeypatch.setattr("time.perf_counter", lambda: clocks.wall)
    monkeypatch.setattr("time.thread_time", lambda: 0.0)
    monkeypatch.setattr("time.process_time", lambda: 0.0)
    meter = Meter()
    with meter.running():
        clocks.children_user, clocks.wall = 30.0, waited
    assert meter.seconds == charged
