import numpy as np
import pytest

from evolve import InputError, Language
from evolve.algorithms import Algorithm
from evolve.settings import Configurable, choice, flag, integer, number, population_setting

START = Language.of({"+": 2}, ["x"]), np.random.default_rng(0)


class Base(Configurable):
    population_size: int = population_setting(10)
    rate: float = number(0.5, 0, 1)
    kind: str = choice("trees", ["trees", "none"], keyword="model")

    def __post_init__(self):
        self.n_changed = self.rate * self.population_size


class Derived(Base):
    rate: float = number(2.0, 1)
    depth: int = integer(3, 1)
    swap: bool | None = flag(None)


def test_settings_are_inherited_in_order_and_may_be_redeclared():
    defaults = {"population": 10, "rate": 2.0, "model": "trees", "depth": 3, "swap": None}
    assert list(Algorithm.find(Derived).defaults.items()) == list(defaults.items())
    sampler = Derived(*START, 4, model="none")
    assert (sampler.population_size, sampler.kind, sampler.n_changed) == (4, "none", 8)


@pytest.mark.parametrize(
    "wrong", [{"population": 0}, {"rate": 0.5}, {"model": "tree"}, {"depth": None}, {"swap": "maybe"}]
)
def test_a_bad_value_is_refused_by_the_name_that_was_typed(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Derived(*START, **wrong)


def test_a_subclass_with_a_constructor_of_its_own_keeps_its_class_attributes():
    class Own(Base):
        names: tuple = ("a",)

        def __init__(self, language, rng, extra=1, **settings):
            super().__init__(language, rng, **settings)

    assert list(Algorithm.find(Own).defaults) == ["extra", "population", "rate", "model"]
    assert Own(*START, rate=1).n_changed == 10
