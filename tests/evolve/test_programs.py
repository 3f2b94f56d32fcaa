import math
import pickle
from collections import Counter
from functools import reduce

import numpy as np
import pytest
from trees import AWKWARD, MIXED, population, text, walk

from evolve import CONSTANT, InputError, Language, Population, parse
from evolve.programs.context import contexts
from evolve.programs.interpreter import FUNCTIONS, Interpreter
from evolve.programs.positions import Positions, occupancy, route_to
from evolve.programs.relatives import closeness, relation

awkward = pytest.mark.parametrize("trees", AWKWARD.values(), ids=AWKWARD)

MEANINGS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "%": lambda a, b: a / b if b else 1.0,
    "min": min,
    "max": max,
    "and": lambda a, b: a > 0 and b > 0,
    "or": lambda a, b: a > 0 or b > 0,
    "xor": lambda a, b: (a > 0) != (b > 0),
    "nand": lambda a, b: not (a > 0 and b > 0),
    "nor": lambda a, b: not (a > 0 or b > 0),
    "neg": lambda a: -a,
    "sin": math.sin,
    "cos": math.cos,
    "exp": math.exp,
    "log": lambda a: math.log(abs(a)) if a else 0.0,
    "sqrt": lambda a: math.sqrt(abs(a)),
    "tan": math.tan,
    "tanh": math.tanh,
    "square": lambda a: a**2,
    "cube": lambda a: a**3,
    "inv": lambda a: 1 / a if a else 1.0,
    "abs": abs,
    "negexp": lambda a: math.exp(-a),
    "pow": lambda a, b: abs(a) ** b if a or b >= 0 else math.inf,
    "aq": lambda a, b: a / math.hypot(1, b),
    "not": lambda a: not a > 0,
    "if": lambda a, b, c: b if a > 0 else c,
}


def value(tree, case):
    label, arguments = tree[0], [value(child, case) for child in tree[1:]]
    if not arguments:
        return case[label] if label in case else float(label)
    return reduce(MEANINGS[label], arguments) if FUNCTIONS[label] == 2 else MEANINGS[label](*arguments)


def code(tree):
    symbol = (tree[0], len(tree) - 1)
    return MIXED.symbols.index(symbol if symbol in MIXED.symbols else CONSTANT)


@awkward
def test_text_sizes_and_heights(trees):
    programs = population(trees)
    assert [programs.text(k) for k in range(len(trees))] == list(map(text, trees))
    assert programs.sizes.tolist() == [len(list(walk(tree))) for tree in trees]
    assert programs.heights.tolist() == [max(len(route) for route, _ in walk(tree)) for tree in trees]


@awkward
def test_distinct_keeps_first_copies(trees):
    distinct = population(trees).distinct()
    assert [distinct.text(k) for k in range(len(distinct))] == list(dict.fromkeys(map(text, trees)))


def test_take_and_join_carry_errors_and_constants():
    programs = parse(["(+ x 0.5)", "y", "2.5"]).scored([3, 1, 2])
    joined = Population.join([programs.best(2), programs.take([0])])
    assert [joined.text(k) for k in range(3)] == ["y", "2.5", "(+ x 0.5)"]
    assert joined.errors.tolist() == [1, 2, 3]
    assert not pickle.loads(pickle.dumps(joined)).symbols.flags.writeable


@awkward
def test_interpreter_agrees_with_recursion(trees):
    x, y = np.random.default_rng(0).integers(-3, 4, (2, 1100)) / 2  # zeros, and more than one block
    outputs = Interpreter(MIXED, {"x": x, "y": y})(population(trees))
    for case in (0, 1, 2, 500, 1023, 1024, 1099):
        expected = [value(tree, {"x": x[case], "y": y[case]}) for tree in trees]
        np.testing.assert_allclose(outputs[:, case], expected, rtol=1e-12)


@pytest.mark.parametrize("name", MEANINGS)
def test_each_function(name):
    tree = (name, *[(variable,) for variable in "xyz"[: FUNCTIONS[name]]])
    inputs = dict(zip("xyz", np.indices((3, 3, 3)).reshape(3, -1) * 1.5 - 1.5, strict=True))
    programs = parse([text(tree)])
    expected = [value(tree, {key: column[case] for key, column in inputs.items()}) for case in range(27)]
    np.testing.assert_allclose(Interpreter(programs.language, inputs)(programs)[0], expected)


def test_interpreter_refuses_what_it_cannot_run():
    with pytest.raises(InputError, match="unknown function 'sine'"):
        Interpreter(Language.of({"sine": 1}, ["x"]), {"x": [1]})
    with pytest.raises(InputError, match="'z' is neither"):
        Interpreter(Language.of({}, ["z"]), {"x": [1]})
    language = Language.of({"+": 2}, ["x"])
    with pytest.raises(ValueError, match="too few arguments"):
        Interpreter(language, {"x": [1]})(Population.of(language, [0, 1], [2]))


@awkward
@pytest.mark.parametrize("cap", [1, 20, 10_000])
def test_flattening_agrees_with_a_recursive_walk(trees, cap):
    programs = population(trees)
    counts = Counter(route for tree in trees for route, _ in walk(tree))
    found = occupancy(programs, cap)
    assert found.items() <= counts.items()
    assert sorted(found.values(), reverse=True) == sorted(counts.values(), reverse=True)[:cap]
    positions = Positions.most_occupied(counts, cap)
    codes = [{route: code(subtree) for route, subtree in walk(tree)} for tree in trees]
    expected = [[program.get(route, -1) for program in codes] for route in positions.routes]
    assert positions.flatten(programs).tolist() == expected


def test_relations_of_the_papers_prototype():
    routes = [tuple(map(int, bin(n)[3:])) for n in range(1, 64)]
    counts = Counter(relation(a, b) for a in routes for b in routes if a < b)
    assert counts == dict(
        parent=62,
        grandparent=60,
        ancestor3=56,
        ancestor4=48,
        ancestor5=32,
        sibling=31,
        uncle=60,
        cousin=60,
        other=1544,
    )
    assert relation(route_to("r.1"), route_to("r.0.1")) == "uncle"


@awkward
def test_contexts_agree_with_the_definition(trees):
    expected = []
    for tree in trees:
        codes = {route: code(subtree) for route, subtree in walk(tree)}
        for route in codes:
            ancestors = [codes[route[:-up]] if up <= len(route) else -1 for up in (1, 2, 3, 4)]
            sibling = codes.get((*route[:-1], route[-1] - 1), -1) if route else -1
            uncle = codes.get((*route[:-2], route[-2] - 1 if route[-2] else 1), -1) if route[1:] else -1
            cousin = codes.get((*route[:-2], route[-2] - 1, 0), -1) if route[1:] else -1
            expected.append(
                [*ancestors, sibling, uncle, cousin, route[-1] if route else 0, min(len(route), 17)]
            )
    assert contexts(population(trees)).tolist() == expected


def test_populations_of_different_languages_are_joined_by_name():
    texts = ["(- u v)", "(max v w u)", "(- w)", "(+ x 0.25)"]
    parts = [*(parse([text]) for text in texts[:3]), parse(texts[3:], MIXED)]
    joined = Population.join([part.scored([error]) for error, part in enumerate(parts)])
    assert [joined.text(program) for program in range(4)] == texts
    assert joined.errors.tolist() == [0, 1, 2, 3]


def test_relations_sort_from_the_nearest_ancestor_to_the_distant():
    names = ["parent", "grandparent", "ancestor3", "ancestor12", "sibling", "uncle", "cousin", "other"]
    assert sorted(sorted(names), key=closeness) == names
