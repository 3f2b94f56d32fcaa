import numpy as np
import pytest

from evolve import Language, parse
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
