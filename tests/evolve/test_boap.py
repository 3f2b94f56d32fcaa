from itertools import islice

import numpy as np
import pytest

from evolve import InputError, Language, Population, parse, search
from evolve.algorithms import Algorithm
from evolve.boap import BOAP
from evolve.boap.affinities import affinities, relation_weights
from evolve.boap.decoding import decode
from evolve.boap.encoding import ZigzagEncoding
from evolve.boap.genomes import ZigzagAlphabet, cross, from_root
from evolve.problems.classification import Classification, split
from evolve.problems.looks import Linear, Sunspots, quartic

ALPHABET = ZigzagAlphabet(Language.of({"-": 2, "sin": 1}, ["x"], (-5, 5)))


def rng(seed=0):
    return np.random.default_rng(seed)


def chains(count=200):
    return ALPHABET.chains(rng().integers(1, 20, count), 128, rng())


def start(name, problem, seed=0, **settings):
    return Algorithm.find(name).given(**settings).start(problem, rng(seed))


def test_chains_are_well_typed_and_survive_encoding():
    genomes, encoding = chains(), ZigzagEncoding(ALPHABET)
    np.testing.assert_array_equal(decode(ALPHABET, genomes, 128, 128)[0].sizes, genomes.sizes)
    np.testing.assert_array_equal(encoding.genomes(encoding.encode(genomes)[1]).hashes, genomes.hashes)


def test_genomes_are_aligned_at_the_root():
    assert from_root(Population.of(ALPHABET.genes, [1, 2, 3, 4], [3, 1])).tolist() == [[3, 2, 1], [4, -1, -1]]


@pytest.mark.parametrize("span", [0, 2])
def test_crossover_keeps_each_pairs_genes_and_the_limit(span):
    parents = chains()
    children = cross(parents, 20, rng(), span)
    assert 1 <= children.sizes.min() <= children.sizes.max() == 20
    assert np.mean(children.hashes != parents.hashes) > 0.5
    for first in range(0, len(parents), 2):
        before, after = (each.take([first, first + 1]) for each in (parents, children))
        assert sorted(zip(before.symbols, before.constants, strict=True)) == sorted(
            zip(after.symbols, after.constants, strict=True)
        )


@pytest.mark.parametrize(
    ("name", "budget", "population"),
    [("boap", 25_000, 1000), ("boap:model=none", 25_000, 676), ("boap", 280_000, 10_000)],
)
def test_the_population_follows_the_budget_as_in_the_thesis(name, budget, population):
    assert start(name, Linear(), evaluations=budget).population_size == population


@pytest.mark.parametrize("name", ["boap", "boap:replacement=tournament", "boap:combinators=SWK"])
def test_a_generation_keeps_its_size_and_its_best_and_renews_six_tenths(name):
    problem, best = quartic(), np.inf
    sampler = start(name, problem, population=300)
    for generation, step in enumerate(islice(search(sampler, problem), 6)):
        best, population = min(best, step.evaluated.errors.min()), sampler.population
        assert (len(population), population.errors.min()) == (300, best)
        assert np.isinf(population.errors[population.sizes == 0]).all()
        assert len(step.evaluated) == pytest.approx(180 if generation else 300, abs=15)


def test_learned_models_solve_linear_targets_and_the_ablations_do_not():
    def successes(name):
        problems = [Linear(rng(seed)) for seed in range(6)]
        runs = [(problem, search(start(name, problem), problem, 25_000)) for problem in problems]
        return sum(any(problem.solved(step.evaluated).any() for step in steps) for problem, steps in runs)

    assert successes("boap-tuned") >= 5
    assert successes("boap") >= successes("boap:model=empty") + 2
    assert successes("boap:model=none") <= 1


def test_affinity_follows_the_decoded_relations():
    genomes = Population.of(ALPHABET.genes, [4, 2, 0, 5], [4])  # x Lsin L- Rx, which is (- (sin x) x)
    weights = relation_weights({"parent": 2.0, "grandparent": 1.0, "sibling": 0.5, "depth": 9.0})
    decoded = decode(ALPHABET, genomes, 128, 128)
    expected = [[1, 1, 0.25, 0], [1, 1, 1, 0.5], [0.25, 1, 1, 1], [0, 0.5, 1, 1]]
    np.testing.assert_allclose(affinities(genomes, *decoded, weights, False), expected)
    np.testing.assert_allclose(affinities(genomes, *decoded, weights, True), np.mean(expected))


def test_a_profiles_settings_give_the_sizes_and_steer_the_splits():
    def splits(**settings):
        problem = Linear()
        sampler = start("boap", problem, initial_size=21, **settings)
        first, _ = islice(search(sampler, problem), 2)
        assert (first.evaluated.sizes.min(), first.evaluated.sizes.max()) == (13, 27)
        edges = [(u, v) for u, v, count in sampler.model.graph.edges(data="splits") if count]
        return np.mean([abs(int(u.split()[1]) - int(v.split()[1])) for u, v in edges])

    assert splits(relevance={"parent": 1.0}, prior=2) < splits() - 1


@pytest.mark.parametrize(
    "name",
    [
        *("boap:model=tree", "boap:selection=2", "boap:combinators=X", "boap:width=wide", "boap:relevance=3"),
        *(
            "boap:model=none:crossover=0",
            "boap:initial_size=0",
            "boap-tuned:elite=0",
            "boap-tuned:repeats=no",
        ),
    ],
)
def test_bad_settings_are_refused(name):
    with pytest.raises(InputError):
        start(name, Linear())


def test_a_huge_language_is_refused():
    with pytest.raises(InputError, match="limit of 500"):
        BOAP(Language.of({"+": 2}, map(str, range(500))), rng())


def test_linear_success_needs_every_point_within_a_hundredth():
    problem = Linear()
    a, b = problem.coefficients
    programs = parse(
        [f"(+ (* {a + da} x) {b + db})" for da, db in [(0, 0.009), (0.014, 0)]], problem.language
    )
    errors = problem.errors(programs)
    assert errors[0] == pytest.approx(0.18) and errors[1] < errors[0]
    assert problem.solved(programs.scored(errors)).tolist() == [True, False]


def test_sunspots_are_scaled_lagged_and_split_by_year():
    problem = Sunspots(train=(1706, 1706), test=(1957, 1957))
    programs = parse(["x1", "x6"], problem.language)
    scale = 191.2**2 * 0.041056
    np.testing.assert_allclose(problem.errors(programs) * scale, [(29 - 58) ** 2, (29 - 5) ** 2])
    assert problem.test_errors(programs)[0] * scale == pytest.approx((190.2 - 141.7) ** 2)
    with pytest.raises(InputError, match="first year"):
        Sunspots(train=(1700, 1920))


def test_folds_are_stratified_and_hold_out_every_row_once():
    problem = Classification("toy", {"row": np.arange(30)}, ["no"] * 21 + ["yes"] * 9)
    tests = [problem.for_run(run, rng(run)).test for run in range(3)]
    assert sorted(np.concatenate([inputs["row"] for inputs, _ in tests])) == list(range(30))
    assert [targets.sum() for _, targets in tests] == [3, 3, 3]
    assert problem.errors(parse(["(< 20.5 row)"], problem.language)) == 0


def test_blanks_are_filled_from_the_training_rows_only():
    inputs = {"a": [1, 3, np.nan, 100, np.nan], "b": [np.nan, np.nan, np.nan, 7, np.nan]}
    (train, _), (test, _) = split(inputs, np.zeros(5), np.arange(5) > 2)
    assert (train["a"].tolist(), test["a"].tolist(), test["b"].tolist()) == ([1, 3, 2], [100, 2], [7, 0])


@pytest.mark.parametrize("labels", [[0] * 9, [0, 1, 2] * 3])
def test_a_target_must_have_two_classes(labels):
    with pytest.raises(InputError, match="two classes"):
        Classification("toy", {"a": np.arange(9)}, labels)
