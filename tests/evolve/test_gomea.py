import math
from collections import Counter
from itertools import combinations, islice, product

import numpy as np
import pytest
from trees import MIXED

from evolve import InputError, Language, search
from evolve.positional import GOMEA
from evolve.positional.linkage import LinkageSets, corrected_information, coupling, joint_entropies, proximity
from evolve.positional.mixing import MixingPopulation
from evolve.positional.prototype import Prototype
from evolve.problems.known import null

BINARY = Language.of({"+": 2, "*": 2}, ["x", "y", "z"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_linkage_tree_merges_the_most_similar_on_average(rng):
    similarity = rng.random((12, 12))
    similarity += similarity.T
    clusters = [[position] for position in range(12)]
    expected = list(clusters)
    while len(clusters) > 2:
        pair = max(combinations(clusters, 2), key=lambda pair: similarity[np.ix_(*pair)].mean())
        expected.append(sorted(pair[0] + pair[1]))
        clusters = [cluster for cluster in clusters if cluster not in pair] + expected[-1:]
    order, starts, stops = LinkageSets.clustered(similarity, rng)
    assert sorted(sorted(order[start:stop]) for start, stop in zip(starts, stops, strict=True)) == sorted(
        expected
    )


def test_joint_entropies_agree_with_plain_counting(rng):
    prototype = Prototype(BINARY, 2, 0.5)
    genomes = prototype.sample(prototype.initial_chances, 90, rng)
    entropies = joint_entropies(genomes, BINARY)
    for one, other in product(range(7), repeat=2):
        counts = Counter(zip(genomes.symbols[one], genomes.symbols[other], strict=True)).values()
        assert entropies[one, other] == pytest.approx(-sum(n / 90 * math.log(n / 90) for n in counts))


def test_the_correction_hides_what_the_first_generation_had_and_shows_what_is_new(rng):
    prototype = Prototype(BINARY, 2, 0.5)
    genomes = prototype.sample(prototype.initial_chances, 500, rng)
    genomes.symbols[3] = genomes.symbols[2]
    initial = joint_entropies(genomes, BINARY)
    np.testing.assert_allclose(corrected_information(initial, initial), 0, atol=1e-12)
    genomes.symbols[6] = genomes.symbols[5]
    information = corrected_information(joint_entropies(genomes, BINARY), initial)
    assert np.argwhere(information > 0.1).tolist() == [[5, 6], [6, 5]]


def test_fixed_similarities_follow_the_relations():
    prototype = Prototype(Language.of({"if": 3}, ["x"]), 3, 0.5)
    relations = prototype.positions.relations
    expected = (relations == "uncle") + 0.25 * (relations == "grandparent")
    np.testing.assert_allclose(
        coupling(prototype, {"uncle": 0.4, "grandparent": 0.1, "parent": -1}), expected
    )
    for name, edges in {"parent": 1, "sibling": 2, "grandparent": 2, "uncle": 3, "cousin": 4}.items():
        np.testing.assert_allclose(proximity(prototype)[relations == name], 1 - edges / 7)


def test_a_candidate_is_asked_for_exactly_when_the_program_changes(rng):
    prototype = Prototype(MIXED, 2, 0.5)
    mixer = MixingPopulation(prototype, prototype.sample(prototype.initial_chances, 30, rng), rng)
    before, genomes = mixer.ask(), mixer.genomes.symbols.copy()
    mixer.tell(np.zeros(30))
    mixer.begin(LinkageSets.clustered(proximity(prototype), rng))
    while len(candidates := mixer.ask()):
        assert (candidates.hashes != before.hashes[mixer.members]).all()
        mixer.tell(np.ones(len(candidates)))
    assert mixer.n_candidates > 30
    assert prototype.express(mixer.genomes).hashes.tolist() == before.hashes.tolist()
    assert (mixer.genomes.symbols != genomes).any()  # changes that no program shows are kept


def test_populations_double_and_take_turns(rng):
    problem = null("hash")
    gomea = GOMEA(problem.language, rng, population=8, max_height=3, interleave=2)
    running = [
        [(len(mixer), mixer.generation) for mixer in gomea.mixers]
        for _ in islice(search(gomea, problem), 600)
    ]
    assert next(state for state in running if len(state) > 1) == [(8, 1), (16, 0)]
    assert running[-1][0][0] > 8  # the first has converged, or was overtaken
    assert all([size for size, _ in state] == sorted({size for size, _ in state}) for state in running)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"linkage": "profile"}, "needs couplings"),
        ({"linkage": "learnt"}, "did you mean learned"),
        ({"couplings": "aunt"}, "unknown relation 'aunt'"),
        ({"couplings": "uncle/uncle"}, "names a relation twice"),
        ({"couplings": {"uncle": "strong"}}, "must be a number"),
        ({"population": 1}, "from 2 to"),
    ],
)
def test_bad_settings_are_refused(settings, cause, rng):
    with pytest.raises(InputError, match=cause):
        GOMEA(BINARY, rng, **settings)
