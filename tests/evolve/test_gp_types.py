import random

import numpy as np
import pytest
from deap import gp

from evolve import InputError, Language, parse
from evolve.gp import GP, OPERATORS, Tree
from evolve.programs.typechecking import is_well_typed
from evolve.programs.types import Types

RULES = Language.of(
    {"and": 2, "<": 2, "+": 2, "round": 1, "if": 3},
    ["x", "n"],
    (-1, 1),
    Types(
        [
            ("and", "bool", ["bool", "bool"]),
            ("<", "bool", ["float", "float"]),
            ("+", "float", ["float", "float"]),
            ("+", "int", ["int", "int"]),
            ("round", "int", ["float"]),
            ("if", "int", ["bool", "int", "int"]),
            ("x", "float"),
            ("n", "int"),
            ("<constant>", "float"),
            ("<constant>", "int"),
        ],
        root="bool",
        subtypes={"int": "float"},
    ),
)


def chain(length):
    """Its only program is that high."""
    signatures = [(f"f{k}", f"t{k}", [f"t{k + 1}"]) for k in range(length)]
    types = Types([*signatures, ("x", f"t{length}")], root="t0")
    return Language.of({name: 1 for name, *_ in signatures}, ["x"], types=types)


@pytest.mark.parametrize("operators", OPERATORS)
def test_every_child_keeps_the_types_so_none_is_turned_away(operators):
    sampler = GP(RULES, np.random.default_rng(0), population=100, operators=operators, max_height=100)
    seen = set()
    for _ in range(5):
        asked = sampler.ask()
        assert len(asked) == 100 and is_well_typed(asked).all()
        assert len(set(asked.hashes) - seen) > 30
        seen.update(asked.hashes)
        sampler.tell(np.ones(100))
        sampler.adopt(sampler.population)


def test_crossover_exchanges_a_subtype_with_its_supertype_where_both_places_allow():
    sampler = GP(RULES, np.random.default_rng(0))

    def first_children(*texts):
        parents = sampler.pset.decode(parse(texts, RULES))
        children = sampler.pset.encode([sampler.toolbox.mate(*map(Tree, parents))[0] for _ in range(500)])
        return {children.text(k) for k in range(500)}

    assert first_children("(< x x)", "(< n n)") == {"(< n n)", "(< n x)", "(< x n)"}
    assert "(< (if (< n n) x n) n)" not in first_children("(< (if (< n n) n n) n)", "(< x x)")


@pytest.mark.parametrize("limits", [{"max_height": 1}, {"max_size": 3}])
def test_the_first_generation_keeps_tight_limits(limits):
    asked = GP(RULES, np.random.default_rng(0), population=30, **limits).ask()
    assert asked.sizes.tolist() == [3] * 30 and is_well_typed(asked).all()


def test_trees_grow_as_high_as_the_types_need_and_lower_limits_are_refused():
    sampler = GP(chain(8), np.random.default_rng(0), population=4, operators="mutation")
    sampler.tell(np.ones(len(sampler.ask())))
    assert sampler.ask().heights.tolist() == [8] * 4
    with pytest.raises(InputError, match="no program of type t0 keeps to max_height 7"):
        GP(chain(8), np.random.default_rng(0), max_height=7)


def test_given_programs_that_break_the_types_are_left_out():
    given = parse(["(and x x)", "(< x (+ n n))"], RULES)
    sampler = GP(RULES, np.random.default_rng(0), population=1, first_generation=given)
    assert sampler.ask().text(0) == "(< x (+ n n))"


def test_deaps_typed_operators_fit_and_a_child_that_breaks_the_types_becomes_its_parent():
    random.seed(0)
    sampler = GP(RULES, np.random.default_rng(0), population=100, max_height=100)
    sampler.toolbox.register("mate", gp.cxOnePoint)
    sampler.toolbox.register("mutate", lambda tree: (Tree(tree[-1:]),))
    sampler.tell(np.ones(len(sampler.ask())))
    sampler.tell(np.ones(len(sampler.ask())))
    assert set(sampler.population.operators) == {"mate", "copy"} and is_well_typed(sampler.population).all()
