"""Following a solution's parts, on hand-made runs with known answers and against a plain twin."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from plain_parts import LAWS, both_fates, evolved, plain_fates

from evolve import Language, Numeric, Scaled, parse, random_trees
from evolve.problems import find_problem
from evolve.problems.numeric import share_wrong
from evolve.programs.assembly import assembled
from evolve.programs.functions import function_set
from evolve.programs.interpreter import Interpreter
from popstat.evidence import fates
from popstat.evidence.evaluator import translated
from popstat.evidence.fates import follow_parts

INPUTS = dict(zip("abcd", np.random.default_rng(0).uniform(1, 5, (4, 100)), strict=True))
LANGUAGE = Language.of(function_set("+,-,*,%,sin,exp"), INPUTS, (-1, 1))


def law(text, language=LANGUAGE):
    return Numeric(
        "law", language, (INPUTS, Interpreter(LANGUAGE, INPUTS)(translated(parse([text]), LANGUAGE))[0])
    )


def run_of(problem, *generations):
    populations = [translated(parse(texts), problem.language) for texts in generations]
    return {k: programs.scored(problem.errors(programs)) for k, programs in enumerate(populations)}


def table_of(solution, runs, problem, is_exact=True, **options):
    record = follow_parts(parse([solution]), runs, problem, is_exact, **options)
    assert json.dumps(record)
    return pd.DataFrame(record["parts"]).set_index("part")


def is_made(solution, program, problem=None, is_exact=True):
    problem = problem or law(solution)
    return table_of(solution, [run_of(problem, [program])], problem, is_exact).made == 1


@pytest.mark.parametrize("formula", LAWS)
def test_the_counts_equal_a_plain_twins(formula):
    ours, plain = both_fates(formula, "gp:population=100:max_height=5", runs=3, generations=4, seed=0)
    assert ours == plain and any(made for made, _ in plain)


def test_a_multiplexers_counts_equal_a_plain_twins():
    problem = find_problem("multiplexer")
    runs = evolved(problem, "gp:population=200:max_height=4", 4, 4, seed=0)
    table = table_of("(if a0 (if a1 d3 d1) (if a1 d2 d0))", runs, problem)
    assert table.index[:2].tolist() == ["(if a1 d2 d0)", "(if a1 d3 d1)"]
    inputs = dict(zip(problem.inputs, np.array(list(product([0, 1], repeat=6))).T, strict=True))
    plain = plain_fates([[part] for part in table.index], runs, inputs, has_scale=False)
    assert list(zip(table.made, table.kept, strict=True)) == plain and table.made.any()


def test_parts_are_those_of_every_grouping_but_no_constant_or_disguised_variable():
    assert set(is_made("(+ (- (+ a b) (* 2 (* 3 c))) 7)", "a").index[:-1]) == {
        *("(+ a b)", "(- a (* 2.0 (* 3.0 c)))", "(- b (* 2.0 (* 3.0 c)))")
    }
    squares = follow_parts(parse(["(* c (square d))"]), [run_of(law("a"), ["(* d c)"])], law("a"), True)
    assert squares["parts"]["part"] == ["(square d)", "(* c d)", "(* c (square d))"]
    assert [label for label, *_ in squares["tree"]].count("*") == 2  # by way of c d, which the run made
    assert squares["parts"]["drawn"] == [False, True, True]


def test_a_part_may_be_respelt_and_rescaled_and_only_a_factor_may_be_inverted():
    assert is_made("(+ (* a b) c)", "(sin (- 3 (* b (+ a a))))").tolist() == [True, False]
    assert not is_made("(+ (* a b) c)", "(% (% 1 a) b)").any()
    assert is_made("(* (* a b) c)", "(% (% 1 a) b)")["(* a b)"]


def test_outputs_that_vanish_or_overflow_match_only_their_like():
    assert is_made("(+ (* a b) c)", "(* (* a 1e-300) b)").iloc[0]
    assert is_made("(+ (* a b) c)", "(* (* a 5e306) b)").iloc[0]
    assert not is_made("(+ (* a b) c)", "(+ (* (* a 1e-300) d) (exp (exp (exp (* a a)))))").any()
    steep = "(exp (* (* (* a a) a) 5))"  # one case outweighs all the others
    assert not is_made(f"(+ b (sin {steep}))", "(exp (* (* (* a a) (* a a)) 1.1))")[steep.replace("5", "5.0")]
    endless = "(+ b (% 1 (exp (exp (* a a)))))"  # a part that is infinite on most cases
    assert is_made(endless, "(exp (exp (* a a)))")["(exp (exp (* a a)))"]
    assert not is_made(endless, "(exp (exp (* c c)))").any()


def test_only_a_fitted_constant_may_be_a_little_off():
    assert is_made("(sin (* 2.001 a))", "(sin (+ a a))", is_exact=False).all()
    assert not is_made("(sin (* 2.001 a))", "(sin (+ a a))").any()


def test_truth_values_must_agree_on_more_than_a_few_cases():
    problem = find_problem("multiplexer:bits=11")
    rare = "(and (and (and a0 a1) (and a2 d0)) (and (and d1 d2) (and d3 (not {}))))"
    assert not is_made(rare.format("d4"), rare.format("d5"), problem).iloc[-1]
    assert is_made("(and a0 d1)", "(not (or (not d1) (not a0)))", problem).all()


def test_typed_parts_go_by_behaviour():
    solution = "(sum (drop (sort xs) (div (length xs) 2)))"
    made = is_made(solution, "(at (sort (reverse xs)) (length (sort xs)))", find_problem("top-half"))
    assert made[made].index.tolist() == ["(length xs)", "(sort xs)"] and len(made) == 5


def test_each_fate_and_when_a_part_was_made():
    solution = "(+ (* (sin a) (sin b)) (sin c))"
    problem = law(solution)
    runs = [run_of(problem, ["d"], ["(sin b)"], ["(sin a)"]) for _ in range(2)]
    runs.append(run_of(problem, ["(sin c)"], ["d"], ["d"]))
    table = table_of(solution, runs, problem)
    assert table.verdict.tolist() == ["kept", "made and lost", "seldom made", "never made", "never made"]
    assert table.generation[:3].tolist() == [2, 1, 0]
    other_way = run_of(law("(* a (+ b c))"), ["(+ (* a b) (* a c))"])
    assert table_of("(* a (+ b c))", [other_way], law("a")).verdict.tolist() == ["bypassed", "kept"]


def test_a_part_that_came_with_the_whole_is_not_bypassed():
    solution = "(* c (sin a))"
    problem = law(solution)
    runs = [run_of(problem, ["(sin a)"], [solution], [last]) for last in (solution, "d")]
    runs += [run_of(problem, ["(sin a)"], ["d"], ["d"]) for _ in range(2)]
    assert table_of(solution, runs, problem).verdict.tolist() == ["made and lost", "kept"]


def test_a_classifier_has_no_wrong_factor():
    problem = Numeric("classes", LANGUAGE, (INPUTS, INPUTS["a"] > INPUTS["b"]), loss=share_wrong)
    record = follow_parts(parse(["(* 3.2 (- a b))"]), [run_of(problem, ["(- a b)"])], problem, True)
    assert record["parts"]["made"] == [1] and record["rescaled"] == 0


def test_a_solution_made_but_for_its_scale_is_counted():
    solution = "(+ (* 37.5 (* a b)) 400)"
    problem = law(solution)
    runs = [run_of(problem, texts) for texts in (["(* b a)"], ["(* b a)", solution], ["c"])]
    record = follow_parts(parse([solution]), runs, problem, True)
    assert record["parts"]["made"] == [2] and record["rescaled"] == 1 and record["evaluations"] > 0
    assert follow_parts(parse([solution]), runs, Scaled(problem), True)["rescaled"] == 0


def test_gaps_in_the_generations_are_noted(monkeypatch):
    problem = law("(* a b)")
    run = run_of(problem, ["a"], ["(* a b)"], ["b"])
    assert not follow_parts(parse(["(* a b)"]), [run], problem, True)["has_gaps"]
    assert follow_parts(parse(["(* a b)"]), [{0: run[0], 5: run[2]}], problem, True)["has_gaps"]
    monkeypatch.setattr(fates, "NODES_PER_RUN", 2)
    assert follow_parts(parse(["(* a b)"]), [run], problem, True)["has_gaps"]


def test_without_outputs_spelling_decides_and_an_equal_error_makes_the_whole():
    programs = parse(["(g (f y x))", "(h 0.7)", "x"]).scored([3.0, 2.0, 1.0])
    solution = assembled([parse(["(k (f x y) (h 0.5))"]).nodes(0)]).scored([1.0])
    for commutative, made in ((), [1, 0, 1]), (["f"], [1, 1, 1]):
        record = follow_parts(solution, [{0: programs}], None, False, commutative)
        assert record["parts"]["made"] == made and record["cases"] == record["evaluations"] == 0


def random_runs(errors):
    """Ten runs of one random generation, whose errors are a function of the programs and of some luck."""
    runs = []
    for rng in map(np.random.default_rng, range(10)):
        programs = random_trees(Language.of({"+": 2, "*": 2}, "abc"), rng, 300, max_height=4)
        runs.append({0: translated(programs, LANGUAGE).scored(errors(programs, rng.random(300)))})
    return runs


def having(programs, *texts):
    return np.array([any(text in programs.text(k) for text in texts) for k in range(len(programs))])


@pytest.mark.parametrize(
    ("errors", "favoured", "imitation"),
    [
        (lambda _, luck: luck, [], ""),
        (lambda programs, luck: luck - programs.sizes, [], ""),  # large programs hold more parts
        (lambda programs, luck: luck - having(programs, "(* a b)", "(* b a)"), ["(* a b)"], ""),
        (
            lambda programs, luck: luck - having(programs, "(+ a b)", "(+ b a)") + 9 * having(programs, "*"),
            [],
            "(+",
        ),
    ],
)
def test_claims_about_selection_have_known_answers(errors, favoured, imitation):
    table = table_of("(+ (* a b) (* c c))", random_runs(errors), law("a"))
    assert table.index[table.selection == "favoured"].tolist() == favoured
    assert [text[:2] for text in table.imitation] == [imitation, "", ""]
    assert set(table_of("(* a b)", random_runs(errors)[:2], law("a")).selection) == {"cannot be tested"}
