import json
import random

import numpy as np
import pytest
import sympy
from latex import faults
from trees import population, random_tree

from evolve import Formula, Language, Numeric, parse
from evolve.programs.assembly import assembled
from evolve.programs.formulas.truth_tables import without_redundant_logic
from evolve.programs.interpreter import FUNCTIONS, Interpreter
from evolve.programs.printing import escape_latex

EVERYTHING = Language.of(FUNCTIONS, ["x", "y", "0", "1"], constants=(-2, 2))
ARITHMETIC = Language.of({"+": 2, "-": 2, "*": 2, "%": 2, "log": 1, "sqrt": 1, "inv": 1}, ["x", "y", "1"])
GRID = dict(zip("xy", np.indices((5, 5)).reshape(2, -1) * 0.75 - 1.5, strict=True))  # with zeros
POSITIVE = {"u": np.array([0.5, 1.25, 3]), "v": np.array([1.5, 2, 4])}
BITS = dict(zip("abcd", np.indices((2,) * 4).reshape(4, -1), strict=True))
AWKWARD_NAMES = ["\u03b1", "数据", "größe", "a_b#1", "\\input{$", "x^2", "tab\there", "µ", "a&b%"]


def formula(text, inputs=None):
    return Formula.of(parse([text]).nodes(0), inputs)


def random_programs(language, count, height=3):
    rng = random.Random(1)
    return population([random_tree(language, height, rng) for _ in range(count)], language)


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


def test_a_constant_that_was_worked_out_keeps_them_too():
    assert str(formula("(- t (* 4001 4001))", {"t": [16008001, 16008002]})) == "t - 16008001.0"
    assert str(formula("(- t (exp 1))", {"t": [2.7, 2.8]})) == "t - 2.718282"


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


def simplified(text, inputs=POSITIVE):
    return formula(text, inputs).simplified(inputs)


@pytest.mark.parametrize(
    ("program", "text"),
    [
        ("(+ (* u 1) (* (sin v) 0))", "u"),
        ("(+ u (* u (+ u (* u (+ u (* u u))))))", "u**4 + u**3 + u**2 + u"),
        ("(* (+ (* u (* u u)) u) (+ 1 u))", "u**4 + u**3 + u**2 + u"),
        ("(% (* u (* v v)) (* v u))", "v"),
        ("(- (+ u (- v u)) (+ 0.1 (+ v 0.2)))", "-0.3"),
        ("(+ (- (+ u 0.1234567) u) 1)", "1.12346"),
        ("(+ (log (exp u)) u)", "2 * u"),
        ("(sin (+ u (+ u (- v v))))", "sin(2 * u)"),
        ("(* (+ u v) (* (+ u v) (+ v u)))", "(u + v)**3"),
        ("(- 1 (- (% u (+ v (- u v))) (* 2 v)))", "2 * v"),
        ("(if (- (+ u 1) u) v u)", "v"),
        ("(* (+ u 1) (+ v 2))", "(u + 1) * (v + 2)"),
    ],
)
def test_like_terms_are_collected(program, text):
    assert str(simplified(program)) == text


def test_one_huge_output_does_not_hide_what_simplifying_would_change():
    inputs = {"x": [1.0, 2, 3, 4, 5], "y": [1.0, 2, 3, 4, 200]}
    written = formula("(+ (- (+ x 1e20) 1e20) (exp y))", inputs)  # in which x is lost to rounding
    assert written.simplified(inputs) == written


def test_a_program_that_relies_on_rounding_is_not_simplified():
    program = "(- (+ u 1e20) 1e20)"
    assert simplified(program) == formula(program, POSITIVE)


@pytest.mark.parametrize("language", [EVERYTHING, ARITHMETIC])
def test_a_simplified_formula_has_the_interpreters_values(language):
    programs, shortened = random_programs(language, 150, height=4), 0
    for k, expected in enumerate(Interpreter(language, GRID)(programs)):
        written = Formula.of(programs.nodes(k), GRID)
        simple, finite = written.simplified(GRID), np.isfinite(expected)
        scale = abs(expected[finite]).max(initial=1)
        np.testing.assert_allclose(simple.values(GRID, 25)[finite], expected[finite], 1e-9, 1e-9 * scale)
        shortened += len(simple.nodes) < len(written.nodes)
    assert shortened > 15


def test_simplified_logic_has_the_same_truth_table():
    language = Language.of({"and": 2, "or": 2, "xor": 2, "nand": 2, "nor": 2, "not": 1, "if": 3}, list(BITS))
    programs, sizes = random_programs(language, 200, height=4), 0
    for k, expected in enumerate(Interpreter(language, BITS)(programs)):
        simple = Formula(without_redundant_logic(Formula.of(programs.nodes(k), BITS).nodes))
        assert simple.values(BITS, 16).tolist() == expected.tolist(), programs.text(k)
        sizes += len(simple.nodes)
    assert sizes < 0.7 * programs.sizes.sum()


@pytest.mark.parametrize(
    ("program", "text", "latex"),
    [
        ("(or a (and b c))", "a or (b and c)", r"a \lor \left(b \land c\right)"),
        ("(and (and a (not b)) c)", "a and not b and c", r"a \land \lnot b \land c"),
        (
            "(nand a (xor b c))",
            "not (a and (b xor c))",
            r"\lnot \left(a \land \left(b \oplus c\right)\right)",
        ),
        ("(or (not (not a)) (and a b))", "a", "a"),
        (
            "(if (not a) (if a d c) b)",
            "if a then b else c",
            r"\text{if } a \mathrel{\text{then}} b \mathrel{\text{else}} c",
        ),
        ("(< a (+ b c))", "a < b + c", "a < b + c"),
        ("(+ d (< 0.5 a))", "d + (a > 0.5)", r"d + \mathbf{1}\left[a > 0.5\right]"),
    ],
)
def test_logic_and_comparisons_are_written_as_such(program, text, latex):
    written = simplified(program, BITS)
    assert (str(written), written.latex()) == (text, latex)


def test_the_infix_of_logic_stays_arithmetic_for_sympy():
    assert formula("(or a (and b (not c)))", BITS).infix() == "max(a, b * (1 - c))"


def test_formulas_of_any_size_and_with_any_names_fit_a_page(tmp_path):
    named = assembled([(name, 1), ("square", 1), (name, 0)] for name in [*AWKWARD_NAMES, "W" * 400])
    deep = parse(["(sin " * 300 + "x" + ")" * 300, "(% x (+ y " * 100 + "x" + "))" * 100])
    small, large = random_programs(EVERYTHING, 100), random_programs(EVERYTHING, 40, height=7)
    lines = [f"{escape_latex(name)}\n" for name in AWKWARD_NAMES]
    for programs in small, large, random_programs(ARITHMETIC, 40, height=6), named, deep:
        lines += [Formula.of(programs.nodes(k)).latex_display() for k in range(len(programs))]
    (tmp_path / "formulas.tex").write_text("\n".join(lines), "ascii")
    assert faults([tmp_path / "formulas.tex"]) == faults([tmp_path / "formulas.tex"], points=12) == {}
