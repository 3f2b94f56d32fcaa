import numpy as np
import pytest

from evolve import InputError, Language, Population, parse
from evolve.boap import Zigzag, evaluate, parse_tree, trace
from evolve.boap.decoding import decode
from evolve.boap.genomes import ZigzagAlphabet
from evolve.programs.interpreter import Interpreter

LANGUAGE = Language.of({"sin": 1, "-": 2, "*": 2, "if": 3}, ["x", "y", "z"])


@pytest.mark.parametrize(
    ("genome", "result"),
    [
        ("x R3", "x"),
        ("x L3", "3"),
        ("x R3 R-", "(- x 3)"),
        ("x L3 R-", "(- 3 x)"),
        ("x L- L3", "(- x 3)"),
        ("x Ry Rz R- R/", "(% (- x y) z)"),
        ("x R+ L*", "x"),
        ("+ R-", None),
        ("sin Rcos Rx", "(cos (sin x))"),
        ("sin Lcos Rx", "(sin (cos x))"),
        ("- Rsin Rx R3", "(sin (- x 3))"),
        ("x L* Rx L+ Rx L* Rx L+ Rx", "(+ (* (+ (* x x) x) x) x)"),
        ("x RI", "x"),
        ("x LK R3", "x"),
        ("* LW Rx", "(* x x)"),
        ("- LS Rsin Rx", "(- x (sin x))"),
        ("sin LB Rcos Rx", "(sin (cos x))"),
        ("sin LP Rcos Rx", "(sin (cos x))"),
        ("x LK", None),
        ("W RW RW", None),
    ],
)
def test_each_rule(genome, result):
    assert evaluate(Zigzag.parse(genome)) == result


def test_the_example_of_section_2_3():
    text = "42 + (+ -) (3 4) 9 8 *"
    assert trace(text)[-4:] == ["((-<49> 9) 8) *", "(40 8) *", "[40, 8] *", "320"]
    assert str(Zigzag.of(parse_tree(text))) == "42 R+ LB R+ R- LB R3 R4 R9 R8 R*"
    assert evaluate(Zigzag.of(parse_tree(text))) == "320"


def test_the_example_of_appendix_b():
    text = "x(*(+x)S)Wx"
    assert str(Zigzag.of(parse_tree(text))) == "+ Rx L* RS Lx RW Rx"
    assert trace(text)[:2] == ["((x ((* (+ x)) S)) W) x", "((x ((* +<x>) S)) W) x"]
    program, x = parse([evaluate(text)]), np.linspace(-2, 2, 9)
    np.testing.assert_allclose(Interpreter(program.language, {"x": x})(program)[0], x + x**2 + x**3 + x**4)


def test_a_program_that_never_ends_is_stopped():
    assert trace("W W W")[-1] == "a limit is reached: no result"
    assert evaluate("(S I I) (S I I)") is None


def test_a_result_of_exponential_size_is_refused_at_once():
    text = "W * (" * 60 + "x" + ")" * 60
    with pytest.raises(InputError, match="past the limit"):
        evaluate(text)
    assert trace(text)[-1] == "..."


def test_any_tree_has_a_zigzag_of_the_same_value_and_under_twice_the_leaves():
    rng = np.random.default_rng(0)

    def tree(leaves):
        if leaves == 1:
            return str(rng.choice(["x", "y", "z", "x", "-", "*", "sin", "K", "S", "W"]))
        left = int(rng.integers(1, leaves))
        return tree(left), tree(leaves - left)

    for leaves in rng.integers(2, 14, 500):
        original = tree(leaves)
        zigzag = Zigzag.of(original)
        assert len(zigzag.leaves) <= 2 * leaves - 2
        assert evaluate(zigzag) == evaluate(original)


@pytest.mark.parametrize("combinators", ["", "IKWBSP"])
@pytest.mark.parametrize(("max_size", "max_height"), [(128, 128), (6, 2)])
def test_genomes_decode_as_the_rules_say(combinators, max_size, max_height):
    rng, alphabet = np.random.default_rng(1), ZigzagAlphabet(LANGUAGE, combinators)
    sizes = np.append(rng.integers(1, 14, 600), [] if combinators else [128] * 5).astype(int)
    genomes = Population.of(alphabet.genes, rng.integers(len(alphabet.genes), size=sizes.sum()), sizes)
    programs, _ = decode(alphabet, genomes, max_size, max_height)
    for index in range(len(genomes)):
        text = evaluate(alphabet.zigzag(genomes, index))
        fits = text and parse([text]).sizes[0] <= max_size and parse([text]).heights[0] <= max_height
        assert programs.text(index) == (text if fits else "")
    assert 0 < (programs.sizes == 0).sum() < len(programs)


@pytest.mark.parametrize("text", ["", "(x", "x)", "x ()"])
def test_broken_text_is_refused(text):
    with pytest.raises(InputError):
        parse_tree(text)
    with pytest.raises(InputError):
        Zigzag.parse(text + " y" * bool(text))
