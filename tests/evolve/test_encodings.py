"""The two encodings that BOAP's thesis rejects."""

import numpy as np
import pytest
from trees import MIXED

from evolve import InputError, Language, Population, parse, random_trees
from evolve.boap import BOAP
from evolve.boap.curried import MAX_ADDRESSES, CurriedEncoding
from evolve.boap.gep import GEPEncoding
from evolve.boap.sloppy import APPLY, Call, reduce
from evolve.programs.checking import checked
from evolve.programs.limits import Limits
from evolve.programs.positions import occupancy

ROOMY = Limits(99, 99)
both = pytest.mark.parametrize(
    "encoding", [GEPEncoding(MIXED, ROOMY, 30), CurriedEncoding(MIXED, ROOMY, 30)], ids=["gep", "curried"]
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def any_curried(encoding, rng, count):
    """Random binary trees with any symbols as their leaves, so that few are well typed."""
    return random_trees(encoding.genes, rng, count, max_height=5)


@both
def test_programs_survive_being_spelt_and_tabulated(encoding, rng):
    programs = random_trees(MIXED, rng, 60, max_height=3, max_size=12)
    genomes = encoding.spell(programs, rng)
    assert encoding.decode(genomes)[0].hashes.tolist() == programs.hashes.tolist()
    assert encoding.genomes(encoding.encode(genomes)[1]).hashes.tolist() == genomes.hashes.tolist()


@both
def test_crossover_keeps_each_pairs_genes_and_makes_whole_genomes(encoding, rng):
    parents = encoding.spell(random_trees(MIXED, rng, 60, max_size=30), rng)
    children = encoding.cross(parents, rng)
    assert np.mean(children.hashes != parents.hashes) > 0.7
    for first in range(0, 60, 2):
        pair = slice(first, first + 2)
        assert sorted(children.take(pair).symbols) == sorted(parents.take(pair).symbols)
    checked(children if isinstance(encoding, CurriedEncoding) else encoding.decode(children)[0])


def test_a_gep_genome_is_read_level_by_level_within_the_limits():
    language = Language.of({"+": 2, "neg": 1}, ["x", "y"])
    for limits, expected in [(ROOMY, "(+ (neg (neg y)) x)"), (Limits(2, 99), ""), (Limits(99, 4), "")]:
        gep = GEPEncoding(language, limits, head=4)
        genome = Population.of(gep.genes, [0, 1, 2, 1, 3, 2, 2, 2, 2], [9])
        assert gep.decode(genome)[0].hashes == parse([expected or "x"], language).hashes * bool(expected)


def test_curried_trees_are_evaluated_by_the_sloppy_rules(rng):
    curried = CurriedEncoding(MIXED, ROOMY, 99)
    genomes = any_curried(curried, rng, 400)
    programs, origins = curried.decode(genomes)

    def postfix(nodes):
        node = next(nodes)
        if genomes.symbols[node] == len(MIXED):
            return [*postfix(nodes), *postfix(nodes), APPLY]
        return [[Call(node, MIXED.arities[genomes.symbols[node]])]]

    results = [reduce(postfix(iter(range(start, len(genomes.symbols))))) for start in genomes.offsets[:-1]]
    assert programs.sizes.tolist() == [result.size if result else 0 for result in results]
    assert origins.tolist() == [call.label for result in results if result for call in result.prefix()]
    assert programs.sizes.max() > 10


def test_only_as_many_curried_genomes_are_modelled_as_fit(rng):
    curried = CurriedEncoding(MIXED, ROOMY, 99)
    genomes = curried.spell(random_trees(MIXED, rng, 200), rng)
    modelled = curried.modelled(genomes)
    assert 1 < len(modelled) < 200
    assert len(occupancy(modelled, 10**6)) <= MAX_ADDRESSES


def test_every_encoding_starts_from_the_same_programs():
    firsts = [
        BOAP(MIXED, np.random.default_rng(0), genome=genome).ask() for genome in ("zigzag", "gep", "curried")
    ]
    assert len({first.hashes.tobytes() for first in firsts}) == 1


@pytest.mark.parametrize("settings", [{"combinators": "S"}, {"replacement": "tournament"}])
def test_what_needs_zigzag_genomes_is_refused(settings, rng):
    with pytest.raises(InputError, match="need zigzag genomes"):
        BOAP(MIXED, rng, genome="gep", **settings)
