import operator
import random
from functools import partial
from itertools import pairwise, permutations

import pytest
from deap import base, gp
from told import told

import popstat
from evolve import InputError, parse
from evolve.fingerprint import fingerprint
from popstat.evidence.evaluator import translated
from popstat.sources.trees import population_of

QUICK = {"views": "local", "controls": "none", "jobs": 1}


class Individual(gp.PrimitiveTree):
    pass


def plain_set():
    pset = gp.PrimitiveSet("main", 2)
    pset.renameArguments(ARG0="x", ARG1="y")
    for function in (operator.add, operator.mul, operator.sub):
        pset.addPrimitive(function, 2)
    pset.addTerminal(0.5)
    pset.addEphemeralConstant("small_whole", partial(random.randint, -9, 9))
    return pset


def typed_set():
    pset = gp.PrimitiveSetTyped("main", [float, float], float)
    for function in (operator.add, operator.mul):
        pset.addPrimitive(function, [float, float], float)
    for function in (operator.lt, operator.gt):
        pset.addPrimitive(function, [float, float], bool)
    pset.addPrimitive(lambda test, one, other: one if test else other, [bool, float, float], float, "choose")
    pset.addPrimitive(round, [float, int], float)
    pset.addTerminal(1.0, float)
    pset.addEphemeralConstant("any_truth", partial(random.choice, [True, False]), bool)
    pset.addEphemeralConstant("any_digits", partial(random.randint, 0, 3), int)
    pset.addEphemeralConstant("any_share", random.random, float)
    return pset


def run(pset, evaluate, seed, weight=-1.0, size=60):
    random.seed(seed)
    fitness = type("Fitness", (base.Fitness,), {"weights": (weight,)})
    individuals = [Individual(gp.genHalfAndHalf(pset, 3, 4)) for _ in range(size)]
    for individual in individuals:
        individual.fitness = fitness(evaluate(individual))
    return individuals


def recorded(pset, evaluate, weight=-1.0):
    recorders = [popstat.Recorder() for _ in range(3)]
    for seed, recorder in enumerate(recorders):
        recorder.record(run(pset, evaluate, seed, weight))
    return recorders


def left_x_under_mul(tree):
    """A point for `x` as the first argument of `mul`, and one off for it under any other function."""
    pairs = pairwise(tree)
    return (sum(1 if a.name == "mul" else -1 for a, b in pairs if a.arity and b.name == "ARG0"),)


@pytest.mark.parametrize("make", [plain_set, typed_set])
def test_it_gives_recorded_programs_their_recorded_errors(make):
    pset = make()

    def evaluate(tree):
        return (abs(gp.compile(tree, pset)(0.3, 1.7) - 2),)

    state = random.getstate()
    problem = popstat.DeapProblem(pset, evaluate)
    assert random.getstate() == state
    logged = population_of(run(pset, evaluate, seed=0))
    assert problem.errors(translated(logged, problem.language)) == pytest.approx(logged.errors)
    assert problem.language.is_typed == (make is not plain_set)


def test_experiments_on_own_runs_find_the_relation_and_count_failures():
    raised = []

    def evaluate(tree):
        if len(tree) == 31 and tree[0].name == "sub":
            raised.append(tree)
            raise ZeroDivisionError
        return left_x_under_mul(tree)

    pset = plain_set()
    problem = popstat.DeapProblem(pset, evaluate)
    result = popstat.analyze(recorded(pset, left_x_under_mul), problem=problem, experiments=50_000, **QUICK)
    assert result.verdicts.query("verdict == 'real'").relation.tolist() == ["parent"]
    assert set(result.verdicts.query("verdict == 'real'").evidence) == {"experiment"}
    # As in the budget, a program counts each time that it is asked for, though it is run only once.
    assert 0 < len(set(map(str, raised))) <= result.testing["failed"] < result.testing["evaluations"]
    assert f"{result.testing['failed']:,} changed programs failed" in told(result)


def test_changed_programs_keep_their_types():
    pset = typed_set()
    problem = popstat.DeapProblem(pset, left_x_under_mul)
    result = popstat.analyze(recorded(pset, left_x_under_mul), problem=problem, experiments=20_000, **QUICK)
    assert result.testing["evaluations"] > 1000 and result.testing["failed"] == 0


def test_a_fitness_that_the_runs_maximised_is_maximised(recwarn):
    pset = plain_set()
    runs = recorded(pset, left_x_under_mul, weight=1.0)
    popstat.analyze(runs, problem=popstat.DeapProblem(pset, left_x_under_mul), experiments=0, **QUICK)
    assert not recwarn
    with pytest.raises(InputError, match="opposite order"):
        popstat.analyze(runs, problem=popstat.DeapProblem(pset, left_x_under_mul, maximize=False), **QUICK)
    with pytest.warns(UserWarning, match="faced another problem"):
        popstat.analyze(runs, problem=popstat.DeapProblem(pset, len), experiments=0, **QUICK)


@pytest.mark.parametrize("tolerance", [None, -5.0])
def test_maximized_is_the_same_as_maximize(tolerance):
    made = partial(popstat.DeapProblem, plain_set(), len, tolerance=tolerance)
    assert made().maximized().tolerance == (tolerance or -float("inf"))
    assert fingerprint(made().maximized()) == fingerprint(made(maximize=True))


def given_trees(pset, trees):
    """What `evaluate` gets for these trees, once they have been through a log."""
    given = []
    problem = popstat.DeapProblem(pset, lambda tree: given.append(tree) or 0)
    given.clear()
    problem.errors(translated(population_of(trees), problem.language))
    return given


CONSTANTS = {
    "whole": partial(random.randint, -5000, 5000),
    "real": partial(random.uniform, -9, 9),
    "mixed": partial(random.choice, [7001, 0.5, 8000.0]),
    "fixed": 9000,
}


@pytest.mark.parametrize("order", list(permutations(CONSTANTS, 3)))
def test_constants_reach_evaluate_as_they_were_in_any_order(order):
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.add, 2)
    for name in order:
        if name == "fixed":
            pset.addTerminal(CONSTANTS[name])
        else:
            pset.addEphemeralConstant(name, CONSTANTS[name])
    trees = run(pset, lambda tree: (0,), seed=0, size=10)
    assert list(map(str, given_trees(pset, trees))) == list(map(str, trees))


def test_a_reported_program_has_the_constants_that_were_evaluated():
    problem = popstat.DeapProblem(plain_set(), lambda tree: tree[2].value)
    programs = translated(parse(["add(x, 2.7)"]), problem.language)
    assert (problem.errors(programs)[0], problem.model(programs).text(0)) == (3, "(add x 3.0)")


def overloaded_set():
    pset = gp.PrimitiveSetTyped("main", [float, float, int, int], bool)
    pset.addPrimitive(operator.xor, [bool, bool], bool)
    for kind in int, float:
        pset.addPrimitive(operator.lt, [kind, kind], bool)
        pset.addPrimitive(operator.gt, [kind, kind], bool)
        pset.addPrimitive(operator.neg, [kind], kind)
    pset.addTerminal(True, bool)
    pset.addEphemeralConstant("count", partial(random.randint, 2, 9), int)
    pset.addEphemeralConstant("share", random.random, float)
    return pset


def test_a_name_with_two_signatures_is_told_by_its_arguments():
    pset = overloaded_set()
    trees = run(pset, lambda tree: (0,), seed=0)
    given = given_trees(pset, trees)
    assert list(map(str, given)) == list(map(str, trees))
    assert [[node.ret for node in tree] for tree in given] == [[node.ret for node in tree] for tree in trees]


def test_names_with_the_same_signatures_may_replace_each_other():
    language = popstat.DeapProblem(overloaded_set(), len).language
    listed = language.types.of_symbols(language.symbols)
    signatures = {own[0].name: {(one.returns, one.takes) for one in own} for own in listed}
    assert signatures["lt"] == signatures["gt"] != signatures["xor"]


def test_a_broken_function_is_refused_though_deap_cannot_grow_the_sets_trees():
    pset = gp.PrimitiveSetTyped("main", [float], str)
    pset.addPrimitive(round, [float], int)
    pset.addPrimitive(bytes, [int], bytes)
    pset.addPrimitive(repr, [bytes], str)
    with pytest.raises(InputError, match=r"such as repr\(bytes\(round\(ARG0"):
        popstat.DeapProblem(pset, lambda tree: None)


def test_study_and_compare_take_it():
    problem = popstat.DeapProblem(plain_set(), left_x_under_mul, maximize=True)
    result = popstat.study(problem, runs=1, population=40, generations=4, experiments=0, **QUICK)
    assert result.generations.best_error.iloc[-1] < result.generations.best_error.iloc[0] < 0
    comparison = popstat.compare(problem, algorithms="gp", runs=2, population=20, evaluations=60, jobs=1)
    assert (comparison.results.evaluations == 60).all()


def test_a_broken_set_up_is_refused_with_its_cause():
    with pytest.raises(InputError, match=r"failed on every program tried.*AttributeError"):
        popstat.DeapProblem(plain_set(), lambda tree: tree.misspelt)
    with pytest.raises(InputError, match="takes a DEAP primitive set and a function"):
        popstat.DeapProblem(len, plain_set())


def test_a_fixed_number_takes_only_the_types_that_can_hold_it():
    pset = gp.PrimitiveSetTyped("main", [float], float)
    pset.addPrimitive(operator.mul, [float, int], float)
    for number in 0.5, 3.0, float("inf"):
        pset.addTerminal(number, float)
    pset.addEphemeralConstant("teen", partial(random.randint, 13, 19), int)
    problem = popstat.DeapProblem(pset, len)
    whole = {one.name for one in problem.language.types.signatures if one.returns == "int"}
    assert whole == {"3.0", "<constant>"}
    programs = parse(["(mul ARG0 0.5)", "(mul ARG0 3.0)"], problem.language)
    assert problem.errors(programs).tolist() == [float("inf"), 3]


def test_every_text_of_an_ephemeral_constant_is_a_symbol():
    pset = gp.PrimitiveSet("MAIN", 0)
    pset.addPrimitive(max, 2)
    pset.addEphemeralConstant("column", partial(random.choice, [f"c{k}" for k in range(150)]))
    assert len(popstat.DeapProblem(pset, len).language) == 1 + 150
