"""A study's reference solution, its parts and its variables, where the answer is known."""

import operator
import random
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import gp
from latex import assert_fit_for_a_paper
from told import on_screen

import popstat
from evolve import InputError, Language, Numeric, Problem, parse
from evolve.problems import find_problem
from evolve.problems.numeric import rmse, share_wrong
from evolve.programs.assembly import assembled
from popstat.cli import main
from popstat.evidence.evaluator import translated
from popstat.evidence.parts import SpeltParts
from popstat.sources.problems import table_problem
from popstat.sources.solutions import read_solution
from popstat.studies.reference import ESTIMATOR, RUNS, ReferenceSearch

SMALL = {"runs": 3, "population": 60, "generations": 3, "views": "local", "controls": "none", "jobs": 1}
SMALL |= {"experiments": 15_000, "trial_runs": 0, "figures": False}
INPUTS = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (120, 4)), columns=list("abcd"))
A, B, C, D = (INPUTS[name] for name in INPUTS)
NOISE = np.random.default_rng(1).normal(size=120)
FIXTURES = Path(__file__).parent.parent / "fixtures"


def study_of(targets, **options):
    return popstat.study(INPUTS.assign(y=targets), target="y", **SMALL | options)


def real(study):
    return set(study.variables.variable[study.variables.verdict == "real"])


def values(study):
    return study.solution.values({name: INPUTS[name].to_numpy() for name in INPUTS}, len(INPUTS), {})


@pytest.fixture(scope="module")
def law(tmp_path_factory):
    return study_of(37.5 * A * B + 400, out=tmp_path_factory.mktemp("law"), figures=True)


def test_a_law_is_its_own_reference_and_only_its_variables_are_real(law):
    np.testing.assert_allclose(values(law), 37.5 * A * B + 400)
    assert "It is exact on the held-out cases" in on_screen(law)
    assert real(law) == {"a", "b"}
    assert law.variables.set_index("variable").in_solution[["c", "d"]].tolist() == [0, 0]
    assert (law.variables.low <= law.variables.importance).all()
    assert (law.variables.importance <= law.variables.high).all()


def test_a_law_that_was_made_but_for_its_scale_is_said_to_be(law):
    assert law.parts.made.tolist() == [3]
    assert "In 3 runs it only ever had a wrong factor or offset" in on_screen(law)
    assert "scale" in law.diagnosis.finding.tolist()
    assert "missing-function" not in law.diagnosis.finding.tolist()


def test_the_work_on_the_parts_is_charged():
    record = study_of(A * B + C, solution="a*b + c").solution_record
    assert record["evaluations"] > record["parts"]["evaluations"] > 500


def test_a_folder_keeps_the_solution(law):
    again = popstat.load(law.folder.path)
    assert again.solution == law.solution
    assert again.summary() == law.summary()
    for name in "parts", "variables":
        pd.testing.assert_frame_equal(getattr(again, name), getattr(law, name))
        assert len(pd.read_csv(law.folder.path / f"{name}.csv")) == len(getattr(law, name))
    assert (law.folder.path / "figures/solution.png").exists()
    assert "The target depends on" in (law.folder.path / "report.html").read_text()
    assert "since <code>trial_runs</code> is 0" in (law.folder.path / "report.html").read_text()
    assert_fit_for_a_paper(law.folder.path)


def test_a_notebook_shows_the_solution_and_sets_options_as_code(law):
    html = law._repr_html_()
    assert "The reference solution is" in html
    assert "since <code>trial_runs</code> is 0" in html


def test_a_noisy_law_is_not_called_exact():
    study = study_of(A * B + 0.5 * NOISE)
    assert "It is not exact" in on_screen(study)
    assert real(study) == {"a", "b"}


@pytest.mark.parametrize("name", ["noise", "pagie", "multiplexer", "loan"])
def test_noise_and_shuffled_targets_have_no_reference_no_part_and_no_variable(name):
    if name == "noise":
        study = study_of(NOISE)
    else:
        study = popstat.study(find_problem(name).shuffled(np.random.default_rng(0)), **SMALL)
    assert study.solution is None
    assert study.parts.empty
    assert len(study.variables) > 1
    assert set(study.variables.verdict) == {"cannot be tested"}
    assert not {"scale", "missing-function"} & set(study.diagnosis.finding)
    assert "There is no reference solution" in on_screen(study)


def test_a_function_that_the_language_lacks_is_named():
    study = study_of(A * np.sin(B), functions="+,-,*")
    [row] = study.diagnosis[study.diagnosis.finding == "missing-function"].itertuples()
    assert row.advice == "Add sin to the functions."
    assert row.option == "--functions '+,-,*,sin'"
    assert study.parts.verdict.iloc[-1] == "never made"


@pytest.mark.parametrize(
    ("solution", "targets", "missing"),
    [
        ("max(a, b) * c", np.maximum(A, B) * C, ["max"]),
        ("min(a, 3) + abs(b - c)", np.minimum(A, 3) + abs(B - C), ["abs", "min"]),
        ("(if (- a 3) (* b c) b)", np.where(A > 3, B * C, B), ["if"]),
        ("pow(a, b) + c", A**B + C, ["pow"]),
    ],
    ids=["max", "min and abs", "if", "pow"],
)
def test_a_reference_may_have_switches_and_powers(solution, targets, missing):
    problem = table_problem(INPUTS.assign(y=targets), "y", functions="+,-,*")
    search = ReferenceSearch(problem, np.random.default_rng(0))
    search.add([read_solution(solution, problem)], ESTIMATOR)
    assert (search.reference.is_exact, search.reference.missing) == (True, missing)

    study = study_of(targets, functions="+,-,*", solution=solution)
    np.testing.assert_allclose(values(study), targets)
    assert real(study) == {"a", "b", "c"}
    assert study.parts.verdict.iloc[-1] == "never made"
    advice = study.diagnosis.set_index("finding").python["missing-function"]
    assert advice == f"functions='+,-,*,{','.join(missing)}'"


def test_a_close_imitation_of_a_root_is_not_exact_and_does_not_hide_the_missing_function():
    problem = table_problem(INPUTS.assign(y=np.sqrt(1 + A / 100)), "y")
    series = "1 + 0.005*a - 1.25e-5*a*a + 6.25e-8*a*a*a - 3.8e-10*a*a*a*a"
    search = ReferenceSearch(problem, np.random.default_rng(0))
    search.add([read_solution(series, problem)], ESTIMATOR)
    assert search.reference.error < 1e-6 * problem.training.targets.std()
    assert not search.reference.is_exact
    search.add([read_solution("sqrt(1 + a/100)", problem)], ESTIMATOR)
    assert (search.reference.is_exact, search.reference.missing) == (True, ["sqrt"])


def test_a_multiplexer_has_the_parts_of_the_given_solution():
    study = popstat.study("multiplexer", solution="(if a1 (if a0 d3 d2) (if a0 d1 d0))", **SMALL)
    assert study.parts.part.tolist()[:2] == ["(if a0 d1 d0)", "(if a0 d3 d2)"]
    assert len(real(study)) == 6
    assert "It is the one that you gave. It is exact" in on_screen(study)


def test_a_given_solution_that_is_no_better_than_a_constant_gives_no_parts():
    study = study_of(A * B, solution="c * d")
    assert study.solution is None
    assert study.parts.empty
    assert "the one that you gave was not shown to beat a constant" in on_screen(study)
    problem = table_problem(INPUTS.assign(y=A * B), "y")
    assert f"Its error is {problem.test_errors(parse(['(* c d)'], problem.language))[0]:.4g}," in on_screen(
        study
    )


@pytest.mark.parametrize(
    ("problem", "solution", "cause"),
    [
        ("pagie", "(+ x", "."),
        ("pagie", "", "give it as text"),
        ("pagie", 3, "give it as text"),
        ("pagie", "x + z", "'z'"),
        ("pagie", "gamma(x)", "'gamma'"),
        ("pagie", "(sin x y)", "takes 1 argument"),
        ("pagie", "x * 1e308 * 1e308", "no finite error"),
        ("multiplexer", "(sin a0)", "'sin'.*choose from and, or, not, if$"),
        ("multiplexer", "(xor a0 a1)", "choose from and, or, not, if$"),
        ("pagie", "x + q", "choose from x, y(, [^<]*)?$"),
        ("pagie", "z = x + y", "only what follows the '='"),
        ("loan", "(and income employed)", "types"),
    ],
)
def test_a_solution_that_cannot_be_used_is_refused_before_the_study(problem, solution, cause, tmp_path):
    with pytest.raises(InputError, match=f"the solution cannot be used: .*{cause}"):
        popstat.study(problem, solution=solution, out=tmp_path / "study", **SMALL)
    assert not (tmp_path / "study").exists()


@pytest.mark.usefixtures("blank_images")
def test_logs_have_a_solution_only_with_their_problem(law):
    runs = [[law.population(run, generation) for generation in range(4)] for run in range(3)]
    options = {"views": "local", "controls": "none", "jobs": 1, "experiments": 0}
    assert "without their problem" in popstat.analyze(runs, **options).solution_record["reason"]
    with pytest.raises(InputError, match="give `problem` too"):
        popstat.analyze(runs, solution="a*b", **options)
    table = INPUTS.assign(y=37.5 * A * B + 400)
    study = popstat.analyze(runs, problem=table, target="y", solution="37.5*a*b + 400", **options)
    assert study.parts.made.tolist() == law.parts.made.tolist()


def test_the_estimator_never_sees_the_held_out_cases():
    known = table_problem(INPUTS.assign(y=A * B), "y")
    inputs, targets = known.held_out.interpreter.inputs, known.held_out.targets
    training = known.training.interpreter.inputs, known.training.targets
    problem = Numeric("changed", known.language, training, (inputs, targets[::-1]))
    search = ReferenceSearch(problem, np.random.default_rng(0))
    search.estimate(20_000)
    assert min(candidate.program.errors[0] for candidate in search.candidates) < 1e-9
    assert search.reference is None


def test_the_command_takes_a_solution_and_a_report_keeps_it(tmp_path, capsys):
    small = "--runs 2 --population 40 --generations 2 --views local --controls none --jobs 1 --no-figures"
    command = ["study", "koza-1", *small.split(), "--experiments", "0", "--out", str(tmp_path)]
    assert main([*command, "--solution", "x^4 + x^3 + x^2 + x"]) == 0
    assert "It is the one that you gave" in capsys.readouterr().out
    assert main(["report", str(tmp_path), "--experiments", "2000", "--no-figures"]) == 0
    assert "It is the one that you gave" in on_screen(popstat.load(tmp_path))
    assert main(command) == 0
    assert "It is the one that you gave" not in on_screen(popstat.load(tmp_path))


def test_a_released_study_has_no_solution_and_says_how_to_get_one(tmp_path):
    shutil.copytree(FIXTURES / "format2/study", tmp_path, dirs_exist_ok=True)
    study = popstat.load(tmp_path)
    assert study.solution is None
    assert study.parts.empty
    assert study.variables.empty
    assert main(["report", str(tmp_path)]) == 0
    assert "before popstat looked for one" in (tmp_path / "report.html").read_text()
    assert "<code>popstat report --experiments 500000</code>" in (tmp_path / "report.html").read_text()


def test_a_problem_that_fits_the_scale_itself_is_not_said_to_lack_it():
    study = study_of(37.5 * A * B + 400, hints=popstat.Hints(scaling="linear"))
    np.testing.assert_allclose(values(study), 37.5 * A * B + 400)
    assert study.measures.scaled_error.isna().all()
    assert "a wrong factor or offset" not in on_screen(study)


def test_a_wrong_given_solution_is_no_evidence_against_the_variables_that_it_leaves_out():
    study = study_of(A * B + C, solution="a*b + 3")
    assert study.variables.set_index("variable").verdict["c"] == "cannot be tested"
    assert "The target may also depend on c and d, which your solution leaves out" in on_screen(study)
    assert "was detected of" not in on_screen(study)


def test_a_given_solution_that_the_runs_beat_is_said_to_be():
    assert "The study found a better program" in on_screen(study_of(A * B, solution="a*b + 0.2*c"))
    assert "The study found a better program" not in on_screen(study_of(A * B + NOISE, solution="a*b"))


def test_a_copy_of_a_variable_is_not_said_to_have_no_effect():
    summary = on_screen(popstat.study(INPUTS.assign(c=A, y=A * B), target="y", solution="a*b", **SMALL))
    assert "The solution is exact without c and d" in summary.replace("d and c", "c and d")


def test_a_part_that_is_nearly_a_variable_is_not_listed():
    study = study_of(A * B + C + 0.1 * NOISE, solution="a*b + (c + 0.001*d)")
    assert "(* a b)" in study.parts.part.tolist()
    assert "(+ c (* 0.001 d))" not in study.parts.part.tolist()
    assert "the true one may have other parts" in on_screen(study)


def test_a_tiny_table_with_an_exact_solution_is_not_said_to_be_like_noise():
    summary = on_screen(popstat.study(INPUTS.assign(y=A * B)[:6], target="y", **SMALL))
    assert "It is exact" in summary
    assert "do not clearly fit" not in summary


def test_a_solution_with_a_name_that_sympy_reserves_is_shown_plainly_and_can_be_given_back():
    table = INPUTS.assign(y=A * B).rename(columns={"a": "lambda"})
    study = popstat.study(table, target="y", solution="Symbol('lambda') * b", **SMALL)
    assert str(study.solution) == "Symbol('lambda') * b"
    assert "The reference solution is lambda * b" in on_screen(study)


def test_errors_that_differ_only_by_rounding_are_as_good_as_the_solutions():
    programs = parse(["(f x x)", "(g x)", "x"]).scored([0, 1e-30, 1e-3])
    parts = SpeltParts(programs.take([0]), (), rounding=1e-9)
    assert parts.holders(programs).part[:, 0].tolist() == [True, True, False]


def test_a_program_is_as_good_as_the_solution_where_no_error_counts_as_solved():
    programs = parse(["(f x x)", "(g x)", "x"]).scored([-3, -3, -2])
    parts = SpeltParts(programs.take([0]), (), rounding=-np.inf)  # as a maximised fitness has
    assert parts.holders(programs).part[:, 0].tolist() == [True, True, False]


def test_an_exact_fit_to_a_few_random_classes_is_no_reference():
    inputs = {name: INPUTS[name].to_numpy()[:8] for name in INPUTS}
    language = Language.of({"-": 2, "*": 2, "<": 2}, inputs)
    for loss in share_wrong, rmse:
        problem = Numeric("flips", language, (inputs, 1.0 * (inputs["a"] < inputs["b"])), loss=loss)
        search = ReferenceSearch(problem, np.random.default_rng(0))
        search.add([read_solution("(< a b)", problem)], RUNS)
        assert search.candidates[0].is_exact
        assert search.reference is None


def test_an_exact_fit_to_a_whole_truth_table_needs_no_test():
    inputs = {"a": np.array([0, 0, 1, 1]), "b": np.array([0, 1, 0, 1])}
    problem = Numeric("and", Language.of({"*": 2}, inputs), (inputs, [0, 0, 0, 1]), loss=share_wrong)
    search = ReferenceSearch(problem, np.random.default_rng(0))
    search.add([read_solution("a * b", problem)], RUNS)
    assert search.reference.is_exact


def test_a_function_is_not_missing_if_an_unproven_program_does_as_well_without_it():
    inputs = {name: INPUTS[name].to_numpy()[:40] for name in INPUTS}
    targets = np.sqrt(inputs["a"]) + 0.02 * NOISE[:40]
    problem = Numeric("root", Language.of({"+": 2, "*": 2}, inputs), (inputs, targets))
    cubic = "0.42 + a * (0.66 + a * (-0.086 + a * 0.0054)) + 0 * b + 0 * c"
    search = ReferenceSearch(problem, np.random.default_rng(0))
    search.add([read_solution("sqrt(a)", problem)], ESTIMATOR)
    assert search.reference.missing == ["sqrt"]
    search.add([read_solution(cubic, problem)], ESTIMATOR)
    assert search.reference.program.text(0) == "(sqrt a)"
    assert not search.reference.missing


def test_a_language_without_variables_has_no_reference():
    problem = Numeric("blind", Language.of({"+": 2, "*": 2}, ["1.0"]), ({"a": A}, A))
    assert popstat.study(problem, **SMALL).solution is None


def test_without_held_out_cases_a_variable_of_the_solution_is_not_said_to_have_no_effect():
    inputs = {name: INPUTS[name].to_numpy() for name in INPUTS}
    targets = A * B + 0.2 * C + 0.5 * NOISE
    problem = Numeric("no test set", Language.of({"+": 2, "*": 2}, list("abc")), (inputs, targets))
    study = popstat.study(problem, solution="a*b + 0.2*c", **SMALL)
    verdicts = study.variables.set_index("variable").verdict.to_dict()
    assert verdicts == {"a": "real", "b": "real", "c": "cannot be tested"}  # no program can use d
    assert "also uses c, but without held-out cases" in on_screen(study)


def test_the_target_is_not_said_to_depend_on_a_variable_that_stands_in_for_another():
    table = INPUTS.assign(b=A + 0.1 * NOISE[::-1], y=A * A + NOISE)
    summary = on_screen(popstat.study(table, target="y", solution="b*b", **SMALL))
    assert "The solution's accuracy rests on b." in summary


def test_without_held_out_cases_a_variable_that_is_left_out_is_not_said_to_have_no_effect():
    inputs = {name: INPUTS[name].to_numpy() for name in "abc"}
    problem = Numeric("no test set", Language.of({"*": 2}, inputs), (inputs, A * B + 0.1 * C))
    study = popstat.study(problem, **SMALL | {"experiments": 0})
    assert study.variables.set_index("variable").verdict["c"] == "cannot be tested"
    assert "The target may also depend on c, which the solution leaves out" in on_screen(study)


def test_a_wrong_scale_gets_its_advice_in_logs_of_a_language_that_cannot_multiply():
    options = {"target": "y", "functions": "+,-", "views": "local", "controls": "none", "experiments": 2000}
    table = INPUTS.assign(y=37.5 * (A + B) + 400)
    study = popstat.study(table, **SMALL | options)
    runs = [[study.population(run, generation) for generation in range(4)] for run in range(3)]
    diagnosis = popstat.analyze(runs, problem=table, jobs=1, **options).diagnosis
    assert diagnosis.set_index("finding").option["scale"] == "--scaling linear"


def test_runs_that_solve_a_problem_with_power_scaling_made_the_whole_solution():
    study = study_of(3 * A**1.5 * B, hints=popstat.Hints(scaling="power"))
    solved = (study.generations.groupby("run").best_error.min() < 1e-12).sum()
    assert study.parts.made.iloc[-1] == solved > 0
    assert "made the whole solution or a program as good" in on_screen(study)


class Counting(Problem):
    """Its cases are out of reach. Each y gains so little that pruning gives it up."""

    name = "counting"
    language = Language.of({"f": 2}, "xy")

    def errors(self, programs):
        texts = map(programs.text, range(len(programs)))
        return np.array([100 - 10 * min(text.count("x"), 3) - 0.001 * text.count("y") for text in texts])


def test_the_error_of_a_pruned_reference_is_its_own():
    study = popstat.study(Counting(), **SMALL)
    reference = study.solution_record["reference"]
    assert reference["error"] == Counting().errors(assembled([list(map(tuple, reference["nodes"]))]))[0]
    assert reference["error"] > study.generations.best_error.min()


def deap_problem(targets):
    """popstat cannot see its cases, and its best constant takes several nodes to build."""
    pset = gp.PrimitiveSet("main", 2)
    for function in (operator.add, operator.sub, operator.mul):
        pset.addPrimitive(function, 2)
    pset.addTerminal(1.0)
    pset.addTerminal(0.125)
    inputs, targets = (A.to_numpy() - 3, B.to_numpy() - 3), np.asarray(targets)
    return popstat.DeapProblem(
        pset, lambda tree: (np.mean((gp.compile(tree, pset)(*inputs) - targets) ** 2),)
    )


@pytest.mark.parametrize("experiments", [0, 15_000])
def test_a_deap_problem_whose_runs_stall_at_a_constant_has_no_reference(experiments):
    study = popstat.study(deap_problem(2 + NOISE), **SMALL | {"experiments": experiments})
    assert "constant" in study.diagnosis.finding.tolist()
    assert study.solution is None
    assert study.parts.empty
    assert "no program that was found was shown to beat a constant" in on_screen(study)


def test_a_slight_lead_over_a_constant_is_enough_only_for_a_given_solution():
    problem = deap_problem(2 + NOISE + 0.15 * (A - 3) * (B - 3))
    texts = [
        "(add 1.0 1.0)",
        "(add (add 1.0 1.0) (mul ARG0 (mul ARG1 0.125)))",
        "(mul ARG0 ARG1)",
        "ARG0",
        "ARG1",
    ]
    programs = translated(parse(texts), problem.language)
    programs = programs.scored(problem.errors(programs))
    assert 0.9 * programs.errors[0] < programs.errors[1] < programs.errors[0]
    options = {"problem": problem, "experiments": 0, "views": "local", "controls": "none", "figures": False}
    assert popstat.analyze([programs, programs], **options).solution is None
    assert popstat.analyze([programs, programs], solution=texts[1], **options).solution is not None


def test_a_problem_whose_task_is_to_build_a_number_keeps_its_reference():
    options = SMALL | {"runs": 4, "population": 100, "generations": 8, "experiments": 0}
    assert popstat.study("dmax-weak:height=3", seed=4, **options).solution is not None


def test_a_deap_problem_with_a_law_has_a_reference_but_not_a_given_constant():
    problem, options = deap_problem((A - 3) * (B - 3) + 2 + 0.1 * NOISE), SMALL | {"experiments": 0}
    assert {"ARG0", "ARG1"} <= {label for label, _ in popstat.study(problem, **options).solution.nodes}
    assert popstat.study(problem, solution="(add (add 1.0 1.0) (sub ARG0 ARG0))", **options).solution is None


def test_a_study_shows_whole_constants_as_they_were_evaluated_and_refuses_a_fraction():
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.add, 2)
    pset.addEphemeralConstant("solution_whole", partial(random.randint, -2, 2))
    problem = popstat.DeapProblem(pset, lambda tree: abs(gp.compile(tree, pset)(0.3) - 3.3))
    study = popstat.study(problem, **SMALL)
    for programs in (study.population(), *(found.program for found in study.finds)):
        constants = programs.constants[programs.symbols == programs.language.constant]
        assert len(constants)
        assert (constants % 1 == 0).all()
    with pytest.raises(InputError, match="it has a fraction"):
        popstat.study(problem, solution="(add ARG0 2.6)", **SMALL)
