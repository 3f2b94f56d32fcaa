import numpy as np
import pytest
from trees import MIXED, text, walk

from evolve import InputError, Language, parse
from evolve.ngrams import NGramGP
from evolve.ngrams.machine import SWAP, RegisterMachine
from evolve.ngrams.model import NGrams
from evolve.programs.chance import new_stream
from evolve.programs.limits import Limits

SMALL = Language.of({"+": 2, "-": 2, "neg": 1}, ["x", "y"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_listings_compute_what_a_plain_machine_does(rng):
    machine = RegisterMachine(MIXED, 6, Limits(4, 25), rng)

    def run(listing):
        registers = [("x",)] * 6
        for instruction in listing:
            symbol, destination = machine.symbols[instruction], machine.destinations[instruction]
            if symbol == SWAP:
                registers[0], registers[destination] = registers[destination], registers[0]
                continue
            name, arity = MIXED.symbols[symbol]
            tree = (
                repr(machine.values[instruction].item()) if symbol == MIXED.constant else name,
                *registers[:arity],
            )
            depths = [len(route) for route, _ in walk(tree)]
            if len(depths) <= 25 and max(depths) <= 4:
                registers[destination] = tree
        return text(registers[0])

    listings, lengths = rng.integers(len(machine), size=(100, 60), dtype=np.int32), rng.integers(61, size=100)
    programs = machine.run(listings, lengths)
    assert programs.sizes.max() > 20
    assert list(map(programs.text, range(100))) == [
        run(row[:n]) for row, n in zip(listings, lengths, strict=True)
    ]


@pytest.mark.parametrize("program", ["y", "(- y x)", "(- x (neg (+ (- y y) x)))"])
def test_a_chain_is_assembled(program, rng):
    machine = RegisterMachine(SMALL, 2, Limits(9, 99), rng)
    listing = machine.assemble(parse([program], SMALL))
    assert machine.run(np.array([listing], np.int32), np.array([len(listing)])).text(0) == program
    assert machine.assemble(parse(["(+ (neg x) (neg y))"], SMALL)) is None


def test_instructions_follow_the_ngrams_wherever_they_are(rng):
    ngrams = NGrams(np.full(4, 1 / 4), 3)
    ngrams.learn([np.array([0, 1, 2, 0, 1, 3, 0, 1, 2, 0, 1])], rate=0.99)
    listings = ngrams.sample(np.full(500, 30), 0, new_stream(rng))
    after = listings[:, 2:][(listings[:, :-2] == 0) & (listings[:, 1:-1] == 1)]
    assert np.bincount(after) / len(after) == pytest.approx([0, 0, 2 / 3, 1 / 3], abs=0.025)


def test_a_long_run_neither_overflows_nor_sticks_in_a_forgotten_context(rng):
    ngrams = NGrams(np.full(3, 1 / 3), 2)
    for _ in range(300):
        ngrams.learn([np.array([0, 1])], rate=0.99)
    assert ngrams.chances[0, 1] == pytest.approx(1)
    assert set(ngrams.sample(np.full(50, 3), 0, new_stream(rng))[:, 2]) == {0, 1, 2}


def test_a_generation_is_blended_into_the_model(rng):
    sampler = NGramGP(SMALL, rng, n=2, max_length=10, rate=0.5, length_rate=0.2)
    sampler.adopt(parse(["(neg (neg y))"], SMALL).scored([0.0]))
    cells = len(sampler.machine) ** 2
    np.testing.assert_allclose(
        np.sort(sampler.ngrams.chances, axis=None)[-3:], 0.5 / cells + np.array([0, 0.25, 0.25])
    )
    assert sampler.lengths[[2, 3]] == pytest.approx([0.08, 0.28])


def test_too_many_ngrams_and_too_few_registers_are_refused(rng):
    with pytest.raises(InputError, match="limit of 10,000,000; lower n"):
        NGramGP(MIXED, rng, n=5)
    with pytest.raises(InputError, match="registers must be a whole number from 5"):
        NGramGP(MIXED, rng, registers=2)
