from itertools import pairwise

import numpy as np
import pytest

from evolve import Language, editing, parse
from evolve.patterns import EliteGP, Patterns
from evolve.prior import PriorSampler

LANGUAGE = Language.of({"+": 2, "neg": 1}, ["x", "y"])
each_sampler = pytest.mark.parametrize("kind", [EliteGP, Patterns, PriorSampler])


def texts(programs):
    return [programs.text(program) for program in range(len(programs))]


@each_sampler
def test_adopted_programs_are_kept_only_within_the_limits(kind):
    sampler = kind(LANGUAGE, np.random.default_rng(0), max_height=2, max_size=5)
    too_large, too_high, fits, failed = "(+ (+ x y) (+ x y))", "(neg (neg (neg x)))", "(+ y (neg x))", "x"
    sampler.adopt(parse([too_large, too_high, fits, failed]).scored([0, 1, 2, np.inf]))
    assert texts(sampler.kept) == [fits]
    children = sampler.ask()
    assert (children.sizes.max(), children.heights.max()) == (5, 2)


@each_sampler
def test_the_newer_of_equally_good_programs_comes_first(kind):
    sampler = kind(LANGUAGE, np.random.default_rng(0))
    for text in "x", "y":
        sampler.adopt(parse([text], LANGUAGE).scored([1.0]))
    assert texts(sampler.kept) == ["y", "x"]


@each_sampler
def test_a_search_goes_on_when_every_program_has_failed(kind):
    sampler = kind(LANGUAGE, np.random.default_rng(0))
    sampler.tell(np.full(len(sampler.ask()), np.inf))
    children = sampler.ask()
    sampler.tell(children.sizes.astype(float))
    assert sampler.kept.errors[0] == children.sizes.min()


@each_sampler
def test_each_program_has_its_true_parent_through_adoption_and_restarts(kind, monkeypatch):
    monkeypatch.setattr(editing, "LEAST_PATIENCE", 150)
    sampler = kind(LANGUAGE, np.random.default_rng(0), population=40)
    noise, run, proposals = np.random.default_rng(1), [], []
    for generation in range(25):
        if generation == 3:
            sampler.adopt(parse(["(neg (neg (neg (neg (+ x x)))))"]).scored([-1]))
        asked = sampler.ask()
        proposals.append((texts(sampler.kept), sampler._proposed))
        assert not asked.optional_columns and not sampler.kept.optional_columns
        sampler.tell(noise.random(len(asked)))
        run.append(sampler.population)
    assert set(run[0].operators) == {"initial"}
    for (last, now), (kept, proposed) in zip(pairwise(run), proposals[1:], strict=True):
        drawn = [] if proposed.parents is None else proposed.parents
        edited = {child: kept[parent] for child, parent in enumerate(drawn) if parent >= 0}
        for child, (parent, operator) in enumerate(zip(now.parents, now.operators, strict=True)):
            source = now.text(child) if operator == "copy" else edited.get(child)
            assert (
                last.text(parent) == source if parent >= 0 else source not in texts(last) or sampler.restart
            )
            if operator == "relabel" and parent >= 0 and kind is PriorSampler:
                assert now.sizes[child] == last.sizes[parent]
    assert np.mean(np.concatenate([now.parents[now.operators != "initial"] >= 0 for now in run])) > 0.7


@pytest.mark.parametrize("kind", [EliteGP, Patterns])
def test_an_edit_s_child_has_the_nodes_of_its_parent_and_its_donor(kind):
    language = Language.of(
        {"+": 2, "*": 2}, [f"x{k}" for k in range(300)]
    )  # so that terminals tell them apart
    sampler = kind(language, np.random.default_rng(0), population=200, swap=False)
    sampler.tell(-1.0 * sampler.ask().sizes)
    last = sampler.population
    sampler.tell(np.zeros(len(sampler.ask())))
    now = sampler.population
    assert (now.donors >= 0).sum() > 5 and {"wrap", "replace"} <= set(now.operators)
    for child, (parent, donor, operator) in enumerate(
        zip(now.parents, now.donors, now.operators, strict=True)
    ):
        terminals = {name for name, arity in now.nodes(child) if not arity}
        assert operator != "wrap" or terminals >= {name for name, arity in last.nodes(parent) if not arity}
        assert donor < 0 or terminals & {name for name, _ in last.nodes(donor)}
