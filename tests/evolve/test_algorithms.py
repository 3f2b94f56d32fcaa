import numpy as np
import pytest

from evolve import InputError, Sampler
from evolve.algorithms import Algorithm
from evolve.gp import GP
from evolve.problems.structured import order


class Open(Sampler):
    def __init__(self, language, rng, **settings):
        self.settings = settings


class Subclass(GP):
    def __init__(self, language, rng, flavour="plain", **settings):
        super().__init__(language, rng, **settings)


def start(algorithm):
    return algorithm.start(order(4), np.random.default_rng(0))


def test_a_sampler_with_open_settings_gets_the_options_the_limits_and_what_is_typed():
    algorithm = (
        Algorithm.find(Open).given(flavour="sharp").with_defaults(max_size=5, population=9, evaluations=100)
    )
    assert start(algorithm).settings == {"flavour": "sharp", "max_size": 5, "population": 9, "max_height": 3}


def test_a_subclass_that_hands_its_settings_on_takes_those_of_its_base():
    algorithm = Algorithm.find(Subclass).given(flavour="sharp", tournament=3)
    sampler = start(algorithm.with_defaults(max_size=5, evaluations=100))
    assert (sampler.tournament, sampler.max_size) == (3, 5)
    with pytest.raises(InputError, match="did you mean tournament"):
        algorithm.given(tornament=2)
