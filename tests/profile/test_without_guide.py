"""Samplers that take a profile through their own models alone."""

import numpy as np
import pytest

import popstat
from evolve import InputError, Language, parse
from evolve.algorithms import Algorithm
from evolve.ofgp.model import ContextModel
from evolve.prior.grower import Grower
from evolve.problems import find_problem
from evolve.programs.limits import Limits
from popstat.cli import main
from popstat.profile import informed

PROBLEM = "planted-sibling:seed=22"


@pytest.fixture(scope="module")
def study():
    options = {
        "runs": 8,
        "population": 300,
        "generations": 10,
        "views": "local",
        "controls": "none",
        "jobs": 1,
    }
    return popstat.study(PROBLEM, experiments=100_000, trial_runs=0, **options)


def median_error(algorithm, profile, evaluations):
    options = {"runs": 3, "population": 150, "guide": False, "jobs": 1}
    compared = popstat.compare(
        PROBLEM, algorithms=algorithm, profile=profile, evaluations=evaluations, **options
    )
    return compared.results.train_error.median()


def started(name, problem, profile, use):
    algorithm, rng = Algorithm.find(f"{name}:population=60:max_size=63"), np.random.default_rng(0)
    return informed.start(algorithm, find_problem(problem), rng, profile, use, guide=False)[0]


@pytest.mark.parametrize("sampler", ["boap", "ofgp", "ofgp-elite"])
def test_the_right_relative_halves_the_evaluations_and_a_wrong_one_does_not(study, sampler):
    control = median_error(f"{sampler}+frequencies", study.profile, 2000)
    wrong = popstat.learn(study, context="ancestor3")
    assert median_error(f"{sampler}+profile", study.profile, 1000) <= control
    assert median_error(f"{sampler}+profile", wrong, 1000) > control


@pytest.mark.parametrize("name", ["boap", "boap-tuned", "ofgp", "ofgp-elite", "gp"])
def test_the_prior_draws_the_first_generation_and_nothing_later(study, name, monkeypatch):
    problem, sampler = find_problem(PROBLEM), started(name, PROBLEM, study.profile, "profile")
    for method in "draw", "sample", "edit":
        monkeypatch.delattr(Grower, method)
    first = sampler.ask()
    assert len(first) == 60 and set(first.hashes) == set(sampler.first_generation.hashes)
    sampler.tell(problem.errors(first))
    assert not set(sampler.ask().hashes) <= set(first.hashes)


def test_the_control_has_neither_blocks_nor_relatives(study):
    prior = study.profile.prior
    assert prior.blocks and not prior.for_own_model(has_dependencies=True).blocks
    control = prior.for_own_model(has_dependencies=False)
    assert (control.blocks, control.symbols.context, control.branching.context) == ((), (), ("headroom",))


def test_a_profile_without_edges_runs_exactly_as_its_control():
    profile = popstat.learn("parity:bits=3", runs=4, experiments=0, max_parents=0, jobs=1)
    assert profile.prior.classes["<variable>"].novelty > 2
    for name in "boap", "ofgp":
        own, control = (started(name, "parity:bits=6", profile, use).ask() for use in informed.USES)
        assert own.hashes.tolist() == control.hashes.tolist()


def test_ofgp_backs_off_in_the_control_too():
    profile = popstat.learn(["(+ x (* x x))", "(* x (+ x x))"], context="parent")
    for use in informed.USES:
        sampler = started("ofgp", "quartic", profile, use)
        assert (sampler.context, sampler.backoff) == (("parent", "grandparent"), True)


@pytest.mark.parametrize("name", ["boap", "boap-tuned", "ofgp", "ofgp-elite"])
def test_a_users_first_generation_is_translated_and_kept_to_the_limits(name):
    algorithm, rng = Algorithm.find(f"{name}:population=10:max_height=2"), np.random.default_rng(0)
    given = parse(["(* y (* y (* y x)))", "(* y x)"])
    first = algorithm.given(first_generation=given).start(find_problem("pagie"), rng).ask()
    assert "(* y x)" in map(first.text, range(len(first))) and first.heights.max() <= 2
    with pytest.raises(InputError, match="first_generation must be a Population"):
        algorithm.given(first_generation="x").start(find_problem("pagie"), rng)


def test_first_counts_weigh_a_fifth_of_the_selected_programs():
    language = Language.of({"+": 2}, ["x", "y"])
    model = ContextModel(parse(["x"] * 3, language), (), 0, first_counts=parse(["y"] * 40, language))
    drawn = model.sample(np.random.default_rng(0), 6000, Limits(3, 9))
    assert np.mean(drawn.symbols == 2) == pytest.approx(1 / 6, abs=0.02)
    assert model.counts() == {("x",): 3}


@pytest.mark.parametrize("name", ["prior+profile", "patterns+frequencies"])
def test_a_sampler_that_cannot_take_it_is_refused_before_a_pilot(name):
    with pytest.raises(InputError, match=r"cannot run on.*without the guide"):
        popstat.compare("quartic", algorithms=name, guide=False)


def test_the_command_runs_a_pilot_without_the_guide_and_keeps_the_two_kinds_apart(tmp_path, capsys):
    words = ["compare", "quartic", "--algorithms=boap+profile", "--runs=1", "--evaluations=2000", "--jobs=1"]
    words += ["--no-figures", f"--out={tmp_path / 'out'}"]
    assert not main([*words, "--no-guide"])
    assert popstat.load(tmp_path / "out").results.pilot_evaluations[0] > 0
    assert main(words) and "it was made without the guide" in capsys.readouterr().err
