"""Types, parents and cases on their way from DEAP to a store, and types against DEAP's own rule."""

import pickle
import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from deap import base, gp

import popstat
from evolve import InputError, Language, parse, random_trees
from evolve.programs.checking import checked
from evolve.programs.types import Signature, Types
from popstat.sources import recorder as recording
from popstat.sources.constants import name_constants
from popstat.sources.deap_sets import language_of
from popstat.sources.runs import read_runs
from popstat.sources.trees import population_of
from popstat.store.archive import Archive, pack


def random_set(seed):
    """Up to five classes, some of them subclasses, and all of one name. Some lack terminals or functions."""
    rng = random.Random(seed)
    kinds = []
    for _ in range(rng.randint(2, 5)):
        kinds.append(type("Kind", (rng.choice([object, object, *kinds]),), {}))
    pset = gp.PrimitiveSetTyped("main", [], rng.choice(kinds))
    pset.addPrimitive(
        max, rng.choices(kinds, k=2), pset.ret, "f"
    )  # DEAP lists only for types that it has met
    for k in range(rng.randint(1, 6)):
        pset.addPrimitive(max, rng.choices(kinds, k=rng.randint(1, 3)), rng.choice(kinds), f"f{k % 3}")
    for k in range(rng.randint(1, 3)):
        pset.addTerminal(k, rng.choice(kinds), f"t{k}")
    return pset


def deap_accepts(pset, programs, k):
    """Whether some reading of the names has each node among those that the set lists for its place."""
    labels = list(programs.nodes(k))

    def suits(at):  # the types that the subtree at `at` can stand for, and its end
        name, arity = labels[at]
        arguments, end = [], at + 1
        for _ in range(arity):
            kinds, end = suits(end)
            arguments.append(kinds)
        listed = pset.primitives if arity else pset.terminals
        return {
            kind
            for kind, nodes in listed.items()
            for node in nodes
            if (node.name, node.arity) == (name, arity)
            and all(node.args[slot] in kinds for slot, kinds in enumerate(arguments))
        }, end

    return pset.ret in suits(0)[0]


def fewest_nodes(pset, height):
    """In a tree of the root's type, by DEAP's lists."""
    fewest = {}
    for _ in range(height + 1):
        fewest = {
            kind: min(
                [1] * len(pset.terminals[kind])
                + [
                    1 + sum(fewest.get(taken, np.inf) for taken in node.args)
                    for node in pset.primitives[kind]
                ],
                default=np.inf,
            )
            for kind in list(pset.primitives)
        }
    return fewest.get(pset.ret, np.inf)


def test_a_symbol_fits_where_deap_lists_it():
    for pset in map(random_set, range(40)):
        language, nodes = language_of(pset)
        fits, arguments, *_ = language.type_table
        places = [(pset.ret, 0)]
        for code, node in enumerate(nodes):
            places += zip(getattr(node, "args", ()), arguments[code], strict=False)
        for kind, number in places:
            listed = pset.primitives[kind] + pset.terminals[kind]
            assert fits[number].tolist() == [node in listed for node in nodes]


@pytest.mark.parametrize(("height", "size"), [(1, 3), (2, 4), (4, 12), (7, 60)])
def test_random_trees_keep_deaps_types_and_are_refused_only_if_there_are_none(height, size):
    outcomes = []
    for seed in range(60):
        pset = random_set(seed)
        language = popstat.DeapProblem(pset, len).language
        grow = partial(random_trees, language, np.random.default_rng(seed), 20, height, size)
        outcomes.append(fewest_nodes(pset, height) <= size)
        if not outcomes[-1]:
            with pytest.raises(InputError, match=r"no program|no terminal can give"):
                grow()
            continue
        programs = checked(grow())
        assert programs.heights.max() <= height and programs.sizes.max() <= size
        assert all(deap_accepts(pset, programs, k) for k in range(len(programs)))
    assert 5 < sum(outcomes) < 55


def test_a_type_that_cannot_be_completed_is_named():
    types = Types((Signature("first", "number", ("list",)), Signature("t", "truth")), "number")
    language = replace(Language.of({"first": 1}, "t"), types=types)
    with pytest.raises(InputError, match=r"the type list \(needed by first\)"):
        random_trees(language, np.random.default_rng(0), 1)


class ByCase(base.Fitness):
    weights = (-1.0,) * 4


def individuals(typed):
    number, truth = (float, bool) if typed else (object, object)
    pset = gp.PrimitiveSetTyped("main", [number], number)
    pset.addPrimitive(max, [number, number], truth, "lt")
    pset.addPrimitive(min, [truth], number, "neg")
    pset.addPrimitive(abs, [number], number, "abs")
    texts = "neg(lt(ARG0, 2.5))", "abs(ARG0)", "ARG0"
    trees = [gp.PrimitiveTree.from_string(text, pset) for text in texts]
    for tree, values in zip(trees, [(1, 2, 3, 4), (4, 3, 2, 1), (1, 2, 3, 4)], strict=True):
        tree.fitness = ByCase(values)
    return trees


@pytest.mark.parametrize("to_folder", [False, True])
def test_a_recorded_run_keeps_its_types_and_cases(to_folder, tmp_path):
    recorder = popstat.Recorder(out=tmp_path if to_folder else None)
    recorder.record(individuals(typed=True)[1:])  # floats alone
    recorder.record(individuals(typed=True))
    programs = read_runs(recorder)[0][1]
    assert programs.language.types.root == "float"
    assert Signature("lt", "bool", ("float", "float")) in programs.language.types.signatures
    first, reversed_, same = programs.case_fingerprints
    assert first == same != reversed_
    assert to_folder or programs.case_errors.tolist() == [[1, 2, 3, 4], [4, 3, 2, 1], [1, 2, 3, 4]]
    assert not read_runs(individuals(typed=False))[0][0].language.is_typed


def test_a_number_that_becomes_a_symbol_keeps_its_type():
    language = name_constants(read_runs(individuals(typed=True)), "distinct")[0][0].language
    assert language.types.of_symbols([("2.5", 0)]) == [[Signature("2.5", "float")]]


class Whole(float):
    pass


@pytest.mark.parametrize("whole", [int, Whole])
def test_numbers_of_different_types_do_not_share_them(whole):
    """Otherwise the networks would find that a number depends on its place."""
    pset = gp.PrimitiveSetTyped("main", [], float)
    pset.addPrimitive(pow, [float, whole], float)
    pset.addPrimitive(id, [object], float)
    for number, kind in (0.5, float), (1.5, float), (2, whole), (3, whole):
        pset.addTerminal(number, kind)
    random.seed(0)
    trees = [gp.PrimitiveTree(gp.genFull(pset, 1, 1)) for _ in range(60)]
    language = name_constants(read_runs(trees), "auto")[0][0].language
    half, one_and_a_half, two, three = language.strata[:4]
    assert half == one_and_a_half != two == three


@pytest.mark.parametrize(("other", "root"), [("bool", "int"), ("int", "int"), ("str", "")])
def test_merged_types_admit_the_programs_of_both(other, root):
    first = Types((Signature("n", "int"),), "int", (("bool", "int"),))
    second = Types((Signature("x", other),), other)
    assert first.merged(second).root == second.merged(first).root == root
    assert first.merged(Types()) == Types().merged(first) == first


def test_a_long_run_by_case_keeps_only_fingerprints(monkeypatch):
    monkeypatch.setattr(recording, "MOST_CASE_ERRORS", 20)
    recorder = popstat.Recorder()
    for _ in range(2):
        recorder.record(individuals(typed=False))
    early, late = recorder.generations.values()
    assert early.case_errors.shape == (3, 4) and late.case_errors is None
    assert late.case_fingerprints.tolist() == early.case_fingerprints.tolist()


def test_a_store_keeps_types_parents_operators_and_the_cases_fingerprints():
    typed = read_runs(individuals(typed=True))[0][0]
    typed = replace(typed, parents=[2, 0, 1], donors=[1, -1, -1], operators=["mate+mutate", "copy", ""])
    stored = Archive(pack([(0, parse(["x"])), (1, typed)]))
    assert not stored[0].optional_columns and not stored[0].language.is_typed
    assert stored[1].language == typed.language
    kept = {name: column.tolist() for name, column in stored[1].optional_columns.items()}
    assert kept == {
        name: getattr(typed, name).tolist() for name in typed.optional_columns.keys() - {"case_errors"}
    }


@pytest.mark.parametrize("kind", [None, "number"])
def test_a_node_made_by_hand_needs_no_class_for_its_type(kind):
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(max, 2)
    number = gp.Terminal(1.5, False, kind)
    trees = [
        gp.PrimitiveTree([pset.mapping["max"], pset.mapping["ARG0"], number]),
        gp.PrimitiveTree([number]),
    ]
    programs = population_of(trees)
    assert [programs.text(0), programs.text(1)] == [
        "(max ARG0 1.5)",
        "1.5",
    ] and not programs.language.is_typed


SIGNATURES = [("add", "real", ["real", "real"]), ("x", "real"), ("t", "truth")]
CHAIN = {"truth": "whole", "whole": "real"}


def test_types_made_by_hand_may_be_lists_and_subtypes_are_transitive():
    language = Language.of({"add": 2}, "xt", types=Types(SIGNATURES, "real", CHAIN))
    assert language.types.fits("truth", "real") and not language.types.fits("real", "truth")
    assert set(random_trees(language, np.random.default_rng(0), 50).symbols) == {0, 1, 2}
    assert {language} == {pickle.loads(pickle.dumps(language))}


@pytest.mark.parametrize(
    ("signatures", "root", "subtypes", "cause"),
    [
        ([("ad", "real", ["real", "real"])], "real", {}, "'ad' has a signature"),
        ([("add", "real", ["real"])], "real", {}, "arity 1"),
        ([("add", "real", ["real", "rael"])], "real", {}, "returns the type 'rael'"),
        ([("x", "rael")], "real", {}, "takes the type 'rael'"),
        ([], "rael", {}, "returns the type 'rael'"),
        ([], "real", {"turth": "real"}, "'turth' is among the subtypes"),
        ([("x", float)], "real", {}, "made of names"),
        ([("add", "real", "real")], "real", {}, "made of names"),
        ([], float, {}, "must be a name"),
        ([], "real", {"truth": ["real"]}, "two names"),
    ],
)
def test_a_mistake_in_types_made_by_hand_is_named(signatures, root, subtypes, cause):
    with pytest.raises(InputError, match=cause):
        Language.of({"add": 2}, "xt", types=Types(SIGNATURES + signatures, root, CHAIN | subtypes))


def test_a_signature_of_no_symbol_is_refused_however_the_language_was_made():
    language = replace(Language.of({"add": 1}, "xt"), types=Types(SIGNATURES, "real"))
    with pytest.raises(InputError, match="no such symbol"):
        random_trees(language, np.random.default_rng(0), 1)
