import json
import random
import shutil
import subprocess

import numpy as np
import pytest
import sympy
from trees import population, random_tree

from evolve import Formula, Language, Numeric, parse
from evolve.programs.assembly import assembled
from evolve.programs.interpreter import FUNCTIONS, Interpreter
from evolve.programs.printing import escape_latex

EVERYTHING = Language.of(FUNCTIONS, ["x", "y", "0", "1"], constants=(-2, 2))
ARITHMETIC = Language.of({"+": 2, "-": 2, "*": 2, "%": 2, "log": 1, "sqrt": 1, "inv": 1}, ["x", "y", "1"])
GRID = dict(zip("xy", np.indices((5, 5)).reshape(2, -1) * 0.75 - 1.5, strict=True))  # with zeros
AWKWARD_NAMES = ["\u03b1", "数据", "größe", "a_b#1", "\\input{$", "x^2", "tab\there", "µ", "a&b%"]


def formula(text, inputs=None):
    return Formula.of(parse([text]).nodes(0), inputs)


def random_programs(language, count):
    rng = random.Random(1)
    return population([random_tree(language, 3, rng) for _ in range(count)], language)


def values(expression, inputs):
    with np.errstate(all="ignore"):
        return sympy.lambdify(list(inputs), expression, "numpy")(*inputs.values()) + np.zeros(25)


@pytest.mark.parametrize(("language", "inputs"), [(EVERYTHING, None), (ARITHMETIC, GRID)])
def test_infix_and_sympy_have_the_interpreters_values(language, inputs):
    programs = random_programs(language, 50)
    for k, expected in enumerate(Interpreter(language, GRID)(programs)):
        written = Formula(*json.loads(json.dumps(Formula.of(programs.nodes(k), inputs))))
        finite = np.isfinite(expected)
        np.testing.assert_allclose(written.values(GRID, 25)[finite], expected[finite], 1e-9, 1e-12)
        for expression in written.sympy(), sympy.sympify(written.infix()):
            found = values(expression, GRID)
            np.testing.assert_allclose(found[finite], expected[finite], 1e-9, 1e-12, err_msg=programs.text(k))


@pytest.mark.parametrize(
    ("program", "infix", "latex"),
    [
        ("(% u v)", "u / v", r"\frac{u}{v}"),
        (
            "(+ (log u) (sqrt u))",
            "log(abs(u)) + sqrt(abs(u))",
            r"\ln\left(\left|u\right|\right) + \sqrt{\left|u\right|}",
        ),
        ("(sqrt (* v (exp u)))", "sqrt(v * exp(u))", r"\sqrt{v \cdot \exp\left(u\right)}"),
        ("(- (- u v) (+ u -1.0))", "u - v - (u - 1)", r"u - v - \left(u - 1\right)"),
        ("(% u (* v v))", "u / v**2", r"\frac{u}{v^{2}}"),
        ("(% u (- v v))", "1", "1"),
        ("(square (neg u))", "(-u)**2", r"\left(-u\right)^{2}"),
        ("(* u -1e-07)", "u * (-1e-07)", r"u \cdot \left(-1 \times 10^{-7}\right)"),
        ("(* 0.30000000000000004 u)", "0.3 * u", r"0.3 \cdot u"),
        ("(* 0.07957747154594767 u)", "1 / (4 * pi) * u", r"\frac{1}{4 \cdot \pi} \cdot u"),
        ("(* 1.2345001234 u)", "1.2345001234 * u", r"1.2345 \cdot u"),
    ],
)
def test_known_forms(program, infix, latex):
    written = formula(program, {"u": [-2, 1, 3], "v": [1, 2, 4]})
    assert (written.infix(), written.latex()) == (infix, latex)


def test_a_zero_divisor_is_provided_for_only_where_it_can_occur():
    guarded = formula("(% u v)", {"u": [1, 2], "v": [0, 1]})
    assert guarded == formula("(% u v)")._replace(digits=guarded.digits)
    assert guarded.latex().startswith(r"\operatorname{div}\left(u, v\right), \quad")
    assert [guarded.sympy().subs({"u": 6, "v": v}) for v in (0, 3)] == [1, 2]


@pytest.mark.parametrize(
    "program", ["(% u v)", "(tanh (% u v))", "(exp (log v))", "(sqrt u)", "(< 0 (% u v))"]
)
def test_a_formula_has_no_value_where_its_printed_form_has_none(program):
    written = formula(program, {"u": [1, 2], "v": [1, 2]})
    found = written.values({"u": np.array([1.0, -4]), "v": np.array([1.0, 0])}, 2)
    assert np.isnan(found).tolist() == [False, True]


def test_a_constant_keeps_the_digits_that_cancellation_needs():
    assert str(formula("(- t 1700000000.25)", {"t": [1.7e9, 1.7e9 + 1]})) == "t - 1700000000.25"


def test_nested_guards_do_not_double_the_text_for_ever():
    assert len(formula("(% x (+ y " * 200 + "x" + "))" * 200).infix()) < 20_000


def test_an_empty_program_is_written_as_nothing():
    assert Formula.of([], GRID).infix() == Formula.of([]).latex() == ""


def test_names_stay_names_in_sympy():
    expression = Formula.of([("+", 2), ("gamma", 0), ("__import__('os')", 0)]).sympy()
    assert {symbol.name for symbol in expression.free_symbols} == {"gamma", "__import__('os')"}


def test_a_users_function_stays_a_call_that_sympy_can_evaluate():
    language = Language.of({"%": 2, "log": lambda a: a + 1.5}, ["x", "y"])
    program = parse(["(% y (log x))"], language)
    written = Numeric("own", language, (GRID, GRID["x"])).formula(program)
    expected = Interpreter(language, GRID)(program)[0]
    np.testing.assert_allclose(values(written.sympy(language.definitions), GRID), expected)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_latex_compiles(tmp_path):
    named = assembled([(name, 1), ("square", 1), (name, 0)] for name in AWKWARD_NAMES)
    lines = [escape_latex(name) for name in AWKWARD_NAMES]
    for programs in random_programs(EVERYTHING, 100), named:
        lines += [rf"\[ {Formula.of(programs.nodes(k)).latex()} \]" for k in range(len(programs))]
    head = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "a.tex").write_text("\n".join([head, *lines, r"\end{document}"]), "ascii")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "-draftmode", "a.tex"], cwd=tmp_path, capture_output=True
    )
    assert run.returncode == 0, run.stdout[-500:]
