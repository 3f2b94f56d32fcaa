import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from trees import MIXED

from evolve import InputError, Language, parse, random_trees, search
from evolve.positional import ECGP, EDP, GOMEA, HPIPE, PIPE, POLE
from evolve.positional.ecgp import marginal_product
from evolve.positional.networks import k2, sample_network
from evolve.positional.pipe import ScoredGenome
from evolve.positional.prototype import Genomes, Prototype
from evolve.problems import structured

BINARY = Language.of({"+": 2, "*": 2}, ["x", "y"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def tangled(seed):
    """Columns that are noisy sums of a few earlier ones, and a constant one."""
    rng = np.random.default_rng(seed)
    table = rng.integers(rng.integers(2, 4, (9, 1)), size=(9, 400))
    for column in range(2, 8):
        parents = rng.permutation(column)[: rng.integers(3)]
        if len(parents):
            table[column] = np.where(
                rng.random(400) < 0.8, np.minimum(table[parents].sum(axis=0), 2), table[column]
            )
    table[8] = 5
    return table.astype(np.int16)


def nats(table, columns):
    cells = Counter(zip(*table[list(columns)].tolist(), strict=True))
    return -sum(count * math.log(count / table.shape[1]) for count in cells.values())


def n_cells(table, columns):
    return math.prod(len(set(table[column])) for column in columns)


@pytest.mark.parametrize("expanded", [False, True])
def test_genomes_are_read_from_the_root_down(expanded, rng):
    prototype = Prototype(MIXED, 3, 0.6, expanded)
    genomes = prototype.sample(prototype.initial_chances, 50, rng)

    def text(program, route=()):
        cell = prototype.positions.routes.index(route), program
        if genomes.symbols[cell] == len(MIXED):
            return text(program, (*route, 0))
        if genomes.symbols[cell] == MIXED.constant:
            return repr(float(genomes.constants[cell]))
        name, arity = MIXED.symbols[genomes.symbols[cell]]
        arguments = " ".join(text(program, (*route, slot)) for slot in range(arity))
        return f"({name} {arguments})" if arity else name

    programs = prototype.express(genomes)
    assert list(map(programs.text, range(50))) == list(map(text, range(50)))
    assert (genomes.symbols == len(MIXED)).any() == expanded


def test_symbols_follow_the_initial_chances(rng):
    prototype = Prototype(BINARY, 1, 0.9)
    shares = [
        np.bincount(row, minlength=5) / 20_000
        for row in prototype.sample(prototype.initial_chances, 20_000, rng)[0]
    ]
    np.testing.assert_allclose(shares, [[0.45, 0.45, 0.05, 0.05, 0], *[[0, 0, 0.5, 0.5, 0]] * 2], atol=0.012)


@pytest.mark.parametrize("seed", range(5))
def test_groups_are_merged_greedily_by_description_length(seed):
    table = tangled(seed)

    def length(group):
        return math.log(401) * (n_cells(table, group) - 1) + nats(table, group)

    def saving(pair):
        return length(pair[0]) + length(pair[1]) - length(pair[0] + pair[1])

    groups = [(column,) for column in range(len(table))]
    while saving(pair := max(combinations(groups, 2), key=saving)) > 1e-6:
        groups = [group for group in groups if group not in pair] + [pair[0] + pair[1]]
    assert sorted(map(sorted, marginal_product(table))) == sorted(map(sorted, groups))
    assert len(groups) < len(table)


@pytest.mark.parametrize(("seed", "max_parents"), [(0, 1), (1, 8), (2, 8), (3, 2), (4, 8)])
def test_k2_adds_parents_greedily_by_bic(seed, max_parents):
    table = tangled(seed)

    def bic(column, parents):
        free = n_cells(table, parents) * (n_cells(table, [column]) - 1)
        return nats(table, parents) - nats(table, (*parents, column)) - math.log(400) / 2 * free

    expected = {}
    for column in range(len(table)):
        parents = ()
        for _ in range(max_parents):
            families = [parents, *((*parents, other) for other in range(column) if other not in parents)]
            parents = max(families, key=lambda family: round(bic(column, family), 6))
        expected[column] = parents
    assert k2(table, {column: np.arange(column) for column in expected}, max_parents) == expected


def test_a_network_is_sampled_by_its_weighted_frequencies(rng):
    def genomes(symbols):
        return Genomes(np.array(symbols, np.int16), np.array(symbols) / 2)

    selected, weights = genomes([[0, 0, 1], [1, 2, 3]]), np.array([3.0, 1, 1])
    children = sample_network({0: (), 1: (0,)}, selected, weights, genomes(np.full((2, 20_000), 9)), 0.1, rng)
    shares = {
        pair: count / 20_000 for pair, count in Counter(zip(*children.symbols.tolist(), strict=True)).items()
    }
    expected = {(0, 1): 0.486, (0, 2): 0.162, (1, 3): 0.162, (0, 9): 0.072, (1, 9): 0.018, (9, 9): 0.1}
    assert shares == pytest.approx(expected, abs=0.012)
    np.testing.assert_array_equal(children.constants, children.symbols / 2)


def test_who_may_be_a_parent(rng):
    pole, edp = POLE(BINARY, rng, max_height=3), EDP(BINARY, rng, max_height=3, ancestors=2)
    names = np.array(pole.prototype.positions.names)
    position = names.tolist().index("r.1.1.0")
    assert set(names[pole.candidates[position]]) == {"r.1", "r.1.0", "r.1.1", "r.1.0.0", "r.1.0.1"}
    assert list(names[list(edp.network[position])]) == ["r.1.1", "r.1"]


def test_pipe_raises_the_best_round_by_round(rng):
    pipe = PIPE(BINARY, rng, population=1, max_height=2, functions=1.0)
    genome = pipe.prototype.sample(pipe.chances, 1, rng)
    program, positions = pipe.prototype.express(genome), pipe.prototype.visited(genome)
    chances = pipe.chances[positions, program.symbols]
    target = chances.prod() + (1 - chances.prod()) * 0.05 * 0.5
    while chances.prod() < target:
        chances += 0.1 * 0.05 * (1 - chances)
    pipe.adapt(ScoredGenome(genome, positions, 0.0), 0.5)
    np.testing.assert_allclose(pipe.chances[positions, program.symbols], chances)
    np.testing.assert_allclose(pipe.chances.sum(axis=1), 1)


def test_pipe_forgets_what_lies_under_a_certain_terminal(rng):
    pipe = PIPE(BINARY, rng, max_height=1, mutation=0, elitist=0)
    pipe.chances[:] = [0, 0, 1, 0, 0]
    pipe.tell(np.ones(len(pipe.ask())))
    np.testing.assert_allclose(pipe.chances, [[0, 0, 1, 0, 0], *pipe.prototype.initial_chances[1:]])


@pytest.mark.parametrize(
    ("kind", "problem"),
    [
        (PIPE, structured.order(12)),
        (EDP, structured.maximum(5)),
        (ECGP, structured.order()),
        (POLE, structured.weak_dmax(3)),
    ],
)
def test_each_solves_a_problem_that_it_suits(kind, problem, rng):
    sampler = kind(problem.language, rng, max_height=problem.limits["max_height"])
    assert any(problem.solved(step.evaluated).any() for step in search(sampler, problem, 60_000))


@pytest.mark.parametrize("kind", [PIPE, EDP, ECGP, POLE, HPIPE, GOMEA])
@pytest.mark.parametrize(
    ("language", "settings", "cause"),
    [
        (MIXED, {"max_height": 6}, "arity 5 and height 6 is past the limit of 4,096 positions"),
        (BINARY, {"max_height": 10**9}, "limit of 4,096 positions"),
        (BINARY, {"population": 10**8}, "population must be"),
        (Language.of({}, ["x"]), {}, "both functions and terminals"),
    ],
)
def test_what_cannot_run_is_refused(kind, language, settings, cause, rng):
    with pytest.raises(InputError, match=cause):
        kind(language, rng, **settings)


@pytest.mark.parametrize("expanded", [False, True])
def test_programs_that_fit_are_encoded_exactly(expanded, rng):
    prototype = Prototype(MIXED, 3, 0.6, expanded, max_size=30)
    programs = random_trees(MIXED, rng, 200, max_height=4)
    kept, genomes = prototype.encode(programs, rng)
    fitting = programs.take((programs.heights <= 3) & (programs.sizes <= 30))
    assert 0 < len(fitting) < 200
    assert kept.hashes.tolist() == fitting.hashes.tolist() == prototype.express(genomes).hashes.tolist()


def test_a_function_that_would_pass_max_size_gives_way_to_its_first_argument(rng):
    _, genomes = Prototype(BINARY, 2, 0.9).encode(parse(["(+ (* x y) (* y x))"], BINARY), rng)
    assert Prototype(BINARY, 2, 0.9, max_size=6).express(genomes).text(0) == "(+ (* x y) y)"


def test_hpipe_keeps_other_functions_from_the_top_and_skips_to_any_part(rng):
    hpipe = HPIPE(BINARY, rng, max_height=2, levels=1, skips=0, mutation=1)
    for _ in range(20):
        programs = hpipe.ask()
        assert all(programs.text(index).startswith("(+ ") for index in range(len(programs)))
        hpipe.tell(rng.random(len(programs)))
    _, genome = hpipe.prototype.encode(parse(["(+ (* x x) (* y x))"], BINARY), rng)
    genome.symbols[0] = len(BINARY) + 1
    assert hpipe.prototype.express(genome).text(0) == "(* y x)"


def test_hpipe_recalls_the_parts_of_its_best_program(rng):
    hpipe = HPIPE(BINARY, rng, max_height=4, skips=0, recall=1)
    first = hpipe.ask()
    hpipe.tell(np.arange(len(first), dtype=float))
    assert set(hpipe.ask().hashes) == {first.hashes[0]}


def test_hpipe_refuses_a_top_function_that_the_language_lacks(rng):
    with pytest.raises(InputError, match="unknown function 'sin'"):
        HPIPE(BINARY, rng, top="+/sin")
