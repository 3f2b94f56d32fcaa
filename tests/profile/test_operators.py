"""A profile's initialiser and mutation, in DEAP."""

import operator
import pickle
import random
from collections import Counter
from functools import partial

import pytest
from deap import gp

import popstat
from evolve import InputError, parse

PROFILE_SOURCE = ["a*b", "a*b*c", "p*q*r", "u*v + w", "x*y*2", "k*m*n*s"]


@pytest.fixture(scope="module")
def profile():
    return popstat.learn(PROFILE_SOURCE)


def plain_set():
    pset = gp.PrimitiveSet("main", 3)
    for function in operator.add, operator.mul, operator.sub:
        pset.addPrimitive(function, 2)
    pset.addEphemeralConstant("noise", partial(random.uniform, 5, 6))
    pset.renameArguments(ARG0="mass")
    return pset


def typed_set():
    """No terminal is a bool, and the root is one."""
    pset = gp.PrimitiveSetTyped("main", [float, float], bool)
    pset.addPrimitive(operator.mul, [float, float], float)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(operator.and_, [bool, bool], bool)
    pset.addPrimitive(lambda test, a, b: a if test else b, [bool, float, float], float, name="choose")
    pset.addPrimitive(lambda value, count: value * count, [float, int], float, name="scale")
    pset.addEphemeralConstant("whole", partial(random.randint, 1, 3), int)
    pset.addEphemeralConstant("real", random.random, float)
    pset.addTerminal(1, int)
    return pset


def is_well_typed(tree, root):
    wanted = [root]
    for node in tree:
        if not issubclass(node.ret, wanted.pop()):
            return False
        wanted += reversed(getattr(node, "args", []))
    return not wanted


@pytest.mark.parametrize("make", [plain_set, typed_set])
def test_trees_keep_to_types_and_limits_and_follow_the_seed(profile, make):
    pset = make()
    initialize, mutate = profile.initializer(pset, max_height=4), profile.mutation(pset, max_height=4)

    def history():
        random.seed(1)
        texts = []
        for _ in range(30):
            tree = gp.PrimitiveTree(initialize())
            for _ in range(5):
                assert is_well_typed(tree, pset.ret) and tree.height <= 4
                gp.compile(tree, pset)(*[1.0] * len(pset.arguments))
                texts.append(str(tree))
                assert mutate(tree)[0] is tree
        return texts

    texts = history()
    assert texts == history() and len(set(texts)) > 50


def test_new_trees_follow_the_profile(profile):
    random.seed(0)
    initialize = profile.initializer(plain_set())
    names = [node.name for _ in range(200) for node in initialize()]
    assert names.count("mul") > 3 * names.count("add") > 0
    assert profile.mapping(plain_set())["<variable>"] == ["mass", "ARG1", "ARG2"]
    assert any("noise" in names for names in profile.mapping(plain_set()).values())


def test_a_mutation_keeps_the_constants_that_it_does_not_touch(profile):
    pset = plain_set()
    random.seed(0)
    constant, mutate = pset.mapping["noise"](), profile.mutation(pset)
    nodes = [pset.mapping["mul"], constant, *gp.PrimitiveTree.from_string("add(ARG1, mul(mass, ARG2))", pset)]
    kept = [str(constant.value) in str(mutate(gp.PrimitiveTree(nodes))[0]) for _ in range(50)]
    assert sum(kept) > 25


def set_without_constants():
    pset = gp.PrimitiveSet("main", 2)
    for function in operator.add, operator.mul:
        pset.addPrimitive(function, 2)
    pset.renameArguments(ARG0="mass")
    return pset


@pytest.mark.parametrize(
    ("make", "text", "literal"),
    [
        (plain_set, "add(mul(0.25, mass), mul(ARG1, -3))", "0.25"),
        (set_without_constants, "add(mul(0.25, mass), mul(ARG1, -1.5e-07))", "-1.5e-07"),
        (set_without_constants, "0.25", "0.25"),
        (typed_set, "and_(True, lt(scale(-0.5, 7), ARG0))", "True"),
    ],
)
def test_a_tree_from_text_is_mutated_and_keeps_its_literals(profile, make, text, literal):
    pset = make()
    stored, mutate = pickle.dumps(gp.PrimitiveTree.from_string(text, pset)), profile.mutation(pset)
    random.seed(0)
    mutants = [mutate(pickle.loads(stored))[0] for _ in range(40)]
    for mutant in mutants:
        assert is_well_typed(mutant, pset.ret)
        gp.compile(mutant, pset)(*[1.0] * len(pset.arguments))
    assert sum(str(mutant) != text for mutant in mutants) > 35
    assert sum(literal in str(mutant) for mutant in mutants) > 10


def test_a_variable_of_another_set_is_refused(profile):
    tree = gp.PrimitiveTree.from_string("add(mass, ARG2)", plain_set())
    with pytest.raises(InputError, match="no node ARG2"):
        profile.mutation(set_without_constants())(tree)


def test_a_name_with_two_signatures_keeps_both(profile):
    pset = typed_set()
    pset.addPrimitive(operator.lt, [int, int], bool)
    random.seed(0)
    initialize, mutate = profile.initializer(pset), profile.mutation(pset)
    trees = [mutate(gp.PrimitiveTree(initialize()))[0] for _ in range(100)]
    assert all(is_well_typed(tree, bool) for tree in trees)
    assert {node.args[0] for tree in trees for node in tree if node.name == "lt"} == {float, int}


def test_a_set_that_shares_no_function_is_refused(profile):
    pset = gp.PrimitiveSet("logic", 2)
    pset.addPrimitive(operator.xor, 2)
    with pytest.raises(InputError, match="shares no function"):
        profile.mutation(pset)


def set_of(names):
    pset = gp.PrimitiveSet("main", len(names))
    for function in operator.add, operator.mul:
        pset.addPrimitive(function, 2)
    pset.renameArguments(**{f"ARG{k}": name for k, name in enumerate(names)})
    return pset


NAMES = [f"x{k}" for k in range(20)]


@pytest.fixture(scope="module")
def of_runs(tmp_path_factory):
    """Of twenty variables in one class, the best programs have only two. It has been through its file."""
    runs = []
    for best in "add(x3, x7)", "mul(x3, x7)", "mul(add(x3, x7), x7)":
        texts = [best, *(f"mul({name}, add(x0, {name}))" for name in NAMES)]
        runs.append({0: parse(texts).scored([0] + [1] * len(NAMES))})
    study = popstat.analyze(*runs, views="local", controls="none", jobs=1)
    path = tmp_path_factory.mktemp("profiles") / "runs.json"
    popstat.learn(study, roles=dict.fromkeys(NAMES, "input"), out=path)
    return popstat.Profile.load(path)


@pytest.mark.parametrize("frequencies", [False, True])
@pytest.mark.parametrize(
    ("names", "is_kept"),
    [(NAMES, True), (NAMES[::-1], True), (NAMES[:10], False), ([f"x{k}" for k in range(40)], False)],
)
def test_the_variables_that_matter_are_kept_where_the_names_are_the_same(
    of_runs, names, is_kept, frequencies
):
    pset = set_of(names)
    initialize = of_runs.initializer(pset, frequencies=frequencies)
    mutate = of_runs.mutation(pset, frequencies=frequencies)
    random.seed(0)
    new = [initialize() for _ in range(150)]
    mutants = [mutate(gp.PrimitiveTree.from_string("add(x0, x0)", pset))[0] for _ in range(150)]
    for trees in new, mutants:
        uses = Counter(node.value for tree in trees for node in tree if not node.arity and node.value != "x0")
        share = (uses["x3"] + uses["x7"]) / uses.total()
        assert 0.5 < share < 1 if is_kept else share < 4 / len(names)


def test_the_control_keeps_the_frequencies_and_not_where_symbols_stand():
    profile = popstat.learn([f"a{k}*b{k} + c{k}*d{k}" for k in range(8)], context="parent")

    def shares(**options):
        random.seed(0)
        initialize = profile.initializer(set_of("wxyz"), **options)
        trees = [initialize() for _ in range(200)]
        functions = Counter(node.name for tree in trees for node in tree if node.arity)
        return functions["mul"] / functions.total(), sum(tree[0].name == "add" for tree in trees) / len(trees)

    (mul, at_root), (mul_in_control, at_root_in_control) = shares(), shares(frequencies=True)
    assert mul == pytest.approx(mul_in_control, abs=0.15)
    assert at_root > 0.8 > 0.5 > at_root_in_control
