"""The algorithm `deap`. The tests of every sampler cover it too."""

import random
from itertools import islice, pairwise

import numpy as np
import pytest
from deap import algorithms, base, gp, tools

from evolve import InputError, Language, Problem, search
from evolve.programs.typechecking import is_well_typed
from evolve.programs.types import Types
from evolve.stock.sampler import StockGP, StockTree


class NearSize(Problem):
    name = "near size"

    def __init__(self, language):
        self.language = language

    def errors(self, programs):
        return np.abs(programs.sizes - 12.0)


PLAIN = NearSize(Language.of({"f": 2, "g": 1}, ["x", "y"]))


def generations(problem, count, **settings):
    sampler = StockGP(problem.language, np.random.default_rng(0), population=40, **settings)
    return [sampler.population for _ in islice(search(sampler, problem), count)]


def test_it_is_the_run_of_deaps_own_example():
    pset = gp.PrimitiveSet("MAIN", 2)
    pset.renameArguments(ARG0="x", ARG1="y")
    pset.addPrimitive(max, 2, "f")
    pset.addPrimitive(abs, 1, "g")
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda tree: (abs(len(tree) - 12),))
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("expr_mut", gp.genFull, min_=0, max_=2)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.expr_mut, pset=pset)
    for name in "mate", "mutate":
        toolbox.decorate(name, gp.staticLimit(lambda tree: tree.height, 4))
    random.seed(int(np.random.default_rng(0).integers(2**63)))
    trees = [StockTree(gp.genHalfAndHalf(pset, 1, 2)) for _ in range(40)]
    algorithms.eaSimple(trees, toolbox, 0.5, 0.1, 9, verbose=False)

    last = generations(PLAIN, 10, max_height=4)[-1]
    names = [[node.name if node.arity else node.value for node in tree] for tree in trees]
    assert [[name for name, _ in last.nodes(program)] for program in range(40)] == names


@pytest.mark.parametrize("settings", [{}, {"lambda_": 30}])
def test_each_program_has_its_parents(settings):
    run = generations(PLAIN, 8, cxpb=0.6, mutpb=0.3, max_height=3, **settings)
    assert set(run[0].operators) == {"initial"}
    for last, children in pairwise(run):
        is_copy = children.operators == "copy"
        assert (children.hashes == last.hashes[children.parents])[is_copy].all()
        np.testing.assert_array_equal(children.donors >= 0, np.char.startswith(children.operators, "mate"))
        mated = children.take(children.operators == "mate")  # DEAP's crossover keeps the root
        assert (mated.symbols[mated.offsets[:-1]] == last.symbols[last.offsets[mated.parents]]).all()
    assert {"copy", "mate", "mutate"} <= {name for programs in run for name in programs.operators}


@pytest.mark.parametrize("crossover", ["one-point", "leaf-biased"])
def test_types_are_kept_where_deaps_generators_would_fail(crossover):
    """No terminal is a bool, no function gives a text, and only `any`, with no signature, gives a list."""
    signatures = [
        ("if", "float", ["bool", "float", "float"]),
        ("<", "bool", ["float", "float"]),
        ("<", "bool", ["text", "text"]),
        ("len", "int", ["text"]),
        ("head", "int", ["list"]),
        ("s", "text"),
        ("x", "float"),
    ]
    untyped = Language.of({"if": 3, "<": 2, "len": 1, "head": 1, "any": 1}, ["s", "x"])
    language = Language(untyped.symbols, types=Types(signatures, "bool", {"int": "float"}))
    run = generations(NearSize(language), 10, mutpb=0.5, crossover=crossover, max_size=30)
    assert all(is_well_typed(programs).all() and programs.sizes.max() <= 30 for programs in run)
    used = {language.symbols[code].name for programs in run for code in programs.symbols}
    assert used == {"if", "<", "len", "head", "any", "s", "x"}


def test_limits_that_no_initial_tree_meets_are_named():
    with pytest.raises(InputError, match="max_size 1"):
        generations(PLAIN, 1, max_size=1)
