"""A profile's description, on priors whose every number is known."""

import pytest

from evolve.prior import Prior
from evolve.prior.conditional import FACTS, Conditional
from evolve.prior.model import Block, VariableClass
from evolve.programs.fragments import Fragment
from popstat.profile import Profile
from popstat.profile.provenance import Provenance
from popstat.profile.words import caption, description

GROUNDS = Provenance("run", 5)
SYMBOLS = Conditional((), {(): {"*": 1, "<x|y>": 3}})


def described(novelty=1.0, **parts):
    classes = {"<x|y>": VariableClass(("x", "y"), novelty), "<z>": VariableClass(("z",))}
    return description(Prior(("*",), (), classes, symbols=SYMBOLS, sizes={3: 1.0}, **parts), GROUNDS)


def test_a_rule_is_a_sentence_with_its_condition_and_the_usual_chance():
    counts = {(3, None): {"function": 1000}, (0, "*"): {"terminal": 3000}}
    lines = described(branching=Conditional(("unused", "ancestor4"), counts))
    assert (
        "- A node is a function 100% of the time if 3 variables are still to be used and it has no ancestor "
        "4 levels up, against 25% overall."
    ) in lines


@pytest.mark.parametrize(
    ("novelty", "preference"),
    [
        (0.4, " One that is already in the program is 2.5 times as likely as a new one."),
        (3.0, " One that is not yet in the program is 3.0 times as likely as one that is."),
        (1.0, ""),
    ],
)
def test_a_class_of_variables_says_which_members_are_preferred(novelty, preference):
    assert f"<x|y> stands for any of x, y.{preference}" in described(novelty)


def test_a_block_is_written_with_a_key_to_its_variables():
    nodes = [("*", 2), ("*", 2), ("<x|y>1", 0), ("<z>2", 0), ("*", 2), ("<x|y>3", 0), ("_", 0)]
    assert described(blocks=(Block(Fragment.of(nodes), 5, real=True),))[-1] == (
        "- (* (* v1 z) (* v3 _)), where v1 and v3 are different variables among x, y; _ is any subtree"
    )


@pytest.mark.parametrize("fact", [fact for fact in FACTS if fact not in ("parent", "grandparent", "depth")])
def test_a_caption_explains_the_words_in_its_figures_rows(fact):
    assert f"“{fact}” is " in caption(Prior(branching=Conditional((fact,), {})), "branching")


@pytest.mark.parametrize(
    ("given", "cost"),
    [
        (0, ", at a cost of 785 evaluations."),
        (4, ", at a cost of 785 evaluations, not counting the 4 runs that you gave."),
        (10, "."),
    ],
)
def test_a_cost_is_not_passed_off_as_that_of_runs_made_before(given, cost):
    grounds = Provenance("run", 10, runs=10, evaluations=785, given=given)
    prior = Prior(("*",), (), {"<x|y>": VariableClass(("x", "y"))}, symbols=SYMBOLS, sizes={3: 1.0})
    assert description(prior, grounds)[0] == f"Learned from 10 runs{cost}"


def test_a_profiles_repr_names_all_that_its_network_depends_on():
    prior = Prior(symbols=Conditional(("uncle", "headroom"), {}))
    profile = Profile({}, ("uncle",), 0, {3: 1.0}, 3.0, prior=prior, grounds=GROUNDS)
    assert repr(profile) == "<Profile from 5 runs: a node's symbol given uncle and headroom>"
    assert repr(Profile({}, (), 0, {3: 1.0}, 3.0)) == "<Profile of 1 run, with no prior>"
