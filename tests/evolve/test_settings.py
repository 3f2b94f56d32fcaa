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


def test_a_plain_value_is_a_new_default_and_keeps_its_check():
    class Plain(Base):
        rate = 0.25
        population = 4

    class Annotated(Base):
        rate: float = 0.25
        population: int = 4
        depth: int = integer(3, 1)

    class ByHand(Base):
        def __init__(self, language, rng, **settings):
            super().__init__(language, rng, **settings)
            self.is_by_hand = True

    class Later(ByHand):
        rate = 0.25
        population_size = 4

    for kind in Plain, Annotated, Later:
        assert (kind(*START).n_changed, kind(*START, rate=1).n_changed) == (1, 4)
        with pytest.raises(InputError, match="rate"):
            kind(*START, rate=2)
    assert Later(*START).is_by_hand and Algorithm.find(Plain).population == 4 and Base(*START).rate == 0.5
    with pytest.raises(InputError, match="rate"):
        type("Wrong", (Base,), {"rate": 2})(*START)


@pytest.mark.parametrize(
    ("name", "wrong"),
    [("gp", {"tournament": True}), ("gp", {"operators": ["point"]}), ("patterns", {"probe": 3})],
)
def test_a_value_of_the_wrong_kind_is_refused(name, wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Algorithm.find(name).sampler(*START, **wrong)
