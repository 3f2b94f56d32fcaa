import io

import numpy as np
import pytest

import popstat
from evolve import InputError, parse
from popstat.cli import main

HEAD = "name,formula,variables\n"
LAWS = HEAD + "energy,m*v**2/2,m:1:5;v:-3:3\nwave,sin(pi*x)/x,x:-1:1\n"


@pytest.fixture
def problems(tmp_path):
    def read(text=LAWS, **options):
        (tmp_path / "laws.csv").write_text(text)
        return popstat.formulas(tmp_path / "laws.csv", **options)

    return read


def succeeds(problem, text):
    program = parse([text], problem.language)
    return bool(problem.solved(program.scored(problem.errors(program)))[0] and problem.passed(program)[0])


def test_each_row_is_a_problem_that_its_shape_solves(problems):
    energy, wave = problems()
    assert (energy.name, wave.name) == ("energy", "wave")
    assert succeeds(energy, "(* m (* v v))")
    assert not succeeds(energy, "(* v v)")
    assert str(energy.formula(parse(["(* m (* v v))"]))) == "0.5 * m * v**2"
    assert not succeeds(problems(scaling=None)[0], "(* m (* v v))")


def test_a_problem_does_not_depend_on_the_other_rows(problems):
    alone = problems(HEAD + LAWS.splitlines()[2])[0]
    np.testing.assert_array_equal(alone.training.targets, problems()[1].training.targets)


@pytest.mark.parametrize("scale", ["1e-12", "1e24"])
def test_the_tolerance_follows_the_spread(problems, scale):
    (problem,) = problems(f"{HEAD}law,{scale}*a*b,a:1:2;b:1:2")
    assert [succeeds(problem, text) for text in ("(* a b)", "a")] == [True, False]


def test_noise_is_on_the_training_targets_alone(problems):
    clean, noisy = (problems(noise=noise, cases=2000)[0] for noise in (0, 0.1))
    added = noisy.training.targets - clean.training.targets
    assert added.std() / clean.training.targets.std() == pytest.approx(0.1, rel=0.05)
    np.testing.assert_array_equal(noisy.held_out.targets, clean.held_out.targets)
    assert [succeeds(noisy, text) for text in ("(* m (* v v))", "(* v v)")] == [True, False]


def test_irrelevant_inputs_are_in_the_language_and_not_in_the_formula(problems):
    energy = problems(irrelevant=3)[0]
    assert len(set(energy.ranges) - {"m", "v"}) == 3
    assert all((name, 0) in energy.language.symbols for name in energy.ranges)
    assert succeeds(energy, "(* m (* v v))")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("bad,x*+,x:1:2", "does not parse"),
        ("bad,,x:1:2", "does not parse"),
        ("bad,x*z,x:1:2", "'z', which is not among its variables"),
        ("bad,__import__(x),x:1:2", "unknown function"),
        ("bad,sqrt(x),x:-0.00001:2", "not finite at x = -"),
        ("bad,1/x,x:-1:2", "not finite at x = 0"),
        ("bad,exp(exp(x)),x:1:9", "not finite"),
        ("bad,x,x:2:1", "from a lower number"),
        ("bad,x,x", "a name and a range"),
        ("energy,x,x:1:2", "the name of an earlier row"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(problems, row, cause):
    with pytest.raises(InputError, match=f"line 4, .*{cause}"):
        problems(LAWS + row)


def test_the_command_runs_every_row_whatever_the_terminals_encoding(tmp_path, monkeypatch):
    (tmp_path / "laws.csv").write_text(HEAD + "数据,3*\u03b1*b,\u03b1:1:2;b:1:2", "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    words = "compare --formulas laws.csv --noise 0.01 --algorithms gp --runs 1 --evaluations 200 --jobs 1"
    assert main(words.split()) == 0
    assert popstat.load("results/compare-laws").results.problem.tolist() == ["数据"]
