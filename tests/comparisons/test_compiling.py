"""The process that compiles samplers early is silent, so its work is tried here."""

import pytest

import popstat
from evolve.algorithms import ALGORITHMS
from popstat.comparisons import compiling


@pytest.fixture
def asked_for(monkeypatch):
    names = []
    monkeypatch.setattr(compiling, "EarlyCompiler", lambda *arguments: names.extend(arguments[-1]))
    return names


def test_it_is_given_the_bundled_samplers_of_numeric_problems(asked_for):
    small = {"runs": 1, "evaluations": 100, "population": 50}
    popstat.compare("parity", algorithms="gp", **small)
    assert asked_for == []
    popstat.compare("quartic", algorithms=["gp:tournament=3", "ofgp"], **small)
    assert sorted(asked_for) == ["gp", "ofgp"]


@pytest.mark.parametrize("name", [name for name in ALGORITHMS if name != "prior"])
def test_each_sampler_starts_without_running_a_program(name, monkeypatch):
    calls = []
    monkeypatch.setattr("evolve.Numeric.errors", lambda *arguments: calls.append(arguments))
    compiling._start_searching(name)
    assert calls == []
