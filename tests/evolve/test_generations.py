import numpy as np
import pytest

from evolve import Language, parse
from evolve.algorithms import Algorithm

LANGUAGE = Language.of({"+": 2, "*": 2}, ["x", "y"])


@pytest.mark.parametrize("name", ["ofgp", "ofgp-elite", "edp", "ecgp", "pole", "page", "peel", "prodigy"])
def test_a_new_program_takes_the_place_of_the_worst_and_a_known_one_takes_none(name):
    sampler = Algorithm.find(name).sampler(LANGUAGE, np.random.default_rng(0), population=20)
    sampler.tell(1.0 + np.arange(len(sampler.ask())))
    before = sampler.population
    new = parse(["(* (* y y) (* y (* y y)))"], LANGUAGE).scored([0.0])
    sampler.adopt(new)
    sampler.adopt(before.best(1))
    assert sampler.population.hashes.tolist() == [*new.hashes, *before.hashes[:19]]
