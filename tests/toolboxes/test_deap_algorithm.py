"""A user's toolbox runs as it does in DEAP's own loops."""

import operator
import random
import subprocess
import sys
import threading
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from deap import algorithms, base, creator, gp, tools

import popstat
from evolve import InputError, Language, Numeric, search
from evolve.algorithms import Algorithm
from evolve.fingerprint import fingerprint
from popstat import DeapAlgorithm
from popstat.evidence.evaluator import translated
from tests.toolboxes import set_ups
from tests.toolboxes.set_ups import lexicase, objectives, regression, roulette, two_trees, typed

SIZE = 24
SMALL = {"runs": 2, "generations": 2, "experiments": 0, "views": "shape", "figures": False, "jobs": 1}


def started(algorithm, problem, seed=0, **settings):
    algorithm = Algorithm.find(algorithm).given(**settings)
    problem = algorithm.posed(problem)
    return algorithm.start(problem, np.random.default_rng(seed)), problem


def generations(algorithm, problem, count, **settings):
    sampler, problem = started(algorithm, problem, **settings)
    return [(sampler.population, step.evaluations) for step in islice(search(sampler, problem), count)]


@pytest.mark.parametrize(
    ("set_up", "children"),
    [
        (regression, None),
        (roulette, None),
        (lexicase, None),
        (typed, None),
        (two_trees, None),
        (objectives, 30),
    ],
)
def test_one_seed_gives_the_very_run_of_deaps_own_loop(set_up, children):
    toolbox, problem = set_up()
    ours = generations(DeapAlgorithm(toolbox, SIZE, 0.6, 0.3, lambda_=children), problem, 7)

    seed = int(np.random.default_rng(0).integers(2**63))
    random.seed(seed)
    np.random.seed(seed % 2**32)
    recorder = popstat.Recorder(objective=problem.objective)
    first = [toolbox.individual() for _ in range(SIZE)]
    loop = partial(algorithms.eaMuPlusLambda, mu=SIZE, lambda_=children) if children else algorithms.eaSimple
    _, log = loop(first, toolbox, cxpb=0.6, mutpb=0.3, ngen=6, stats=recorder, verbose=False)

    assert [spent for _, spent in ours] == np.cumsum(log.select("nevals")).tolist()
    for (own, _), theirs in zip(ours, recorder.generations.values(), strict=True):
        np.testing.assert_array_equal(own.hashes, translated(theirs, problem.language).hashes)
        np.testing.assert_allclose(own.errors, theirs.errors)


def test_the_callers_generators_are_left_as_they_were():
    toolbox, problem = regression()
    random.seed(5)
    np.random.seed(5)
    generations(DeapAlgorithm(toolbox, SIZE), problem, 3)
    assert (random.random(), np.random.random()) == (
        random.Random(5).random(),
        np.random.RandomState(5).rand(),
    )


def test_workers_give_the_same_runs_as_one_process():
    first, _ = regression()
    second, problem = lexicase()  # its classes take the names of the first's
    entered = [DeapAlgorithm(first, SIZE), DeapAlgorithm(second, SIZE, name="lexicase")]
    here, there = (
        popstat.compare(problem, algorithms=entered, runs=2, evaluations=60, jobs=jobs).results
        for jobs in (1, 2)
    )
    assert here.train_error.tolist() == there.train_error.tolist() and here.train_error.nunique() > 1


def test_a_fitness_in_a_worker_has_the_users_classes_and_may_write_to_its_arrays():
    pset, scratch = set_ups.primitives(), np.zeros(200_000)  # so large that workers share it
    creator.create("ScratchTree", gp.PrimitiveTree)

    def evaluate(tree):
        scratch[0] = len(creator.ScratchTree(tree))
        return (scratch[0],)

    problem = popstat.DeapProblem(pset, evaluate)
    results = popstat.compare(
        problem, algorithms="deap:population=10", runs=2, evaluations=10, jobs=2
    ).results
    del creator.ScratchTree
    assert np.isfinite(results.train_error).all()


def climbing(toolbox, calls):
    """Its mutation keeps the best of three. It calls `evaluate` by two names, and that calls itself."""
    inner, plain = toolbox.evaluate, toolbox.mutate

    def evaluate(tree, is_first=True):
        calls.extend([tree] * is_first)
        return evaluate(tree, False) if is_first else inner(tree)

    def mutate(tree):
        evaluate(tree)
        return (min((plain(toolbox.clone(tree))[0] for _ in range(3)), key=toolbox.evaluate),)

    toolbox.register("evaluate", evaluate)
    toolbox.decorate("evaluate", tools.DeltaPenalty(bool, 0))
    toolbox.register("mutate", mutate)
    return toolbox


def test_the_evaluations_that_operators_make_are_charged():
    (toolbox, problem), calls, tracer = regression(), [], sys.gettrace()
    assert DeapAlgorithm(toolbox, SIZE).charged_code is None
    algorithm = DeapAlgorithm(climbing(toolbox, calls), SIZE, mutpb=0.2)
    sampler, _ = started(algorithm, problem)
    calls.clear()
    steps = list(islice(search(sampler, problem), 4))
    assert calls and steps[-1].evaluations == len(calls) + sum(len(step.evaluated) for step in steps)
    assert sys.gettrace() is tracer

    here, there = (
        popstat.compare(problem, algorithms=algorithm, runs=2, evaluations=100, jobs=jobs).results
        for jobs in (1, 2)
    )
    assert here.probe_evaluations.tolist() == there.probe_evaluations.tolist()
    assert here.probe_evaluations.all()


def test_a_variant_that_changes_an_earlier_one_is_refused():
    toolbox, problem = regression()
    first = DeapAlgorithm(toolbox, SIZE)
    toolbox.register("select", tools.selRandom)
    started(first, problem)
    toolbox.register("expr_mut", gp.genFull, min_=0, max_=0)  # the mutation looks it up as it runs
    with pytest.raises(InputError, match="have changed since it was made"):
        started(first, problem)


def test_with_lambda_a_child_has_only_one_operator():
    toolbox, problem = regression()
    with pytest.raises(InputError, match="may be at most 1"):
        started(DeapAlgorithm(toolbox, SIZE, 0.9, 0.2, lambda_=5), problem)


def test_what_cannot_be_sent_to_a_worker_is_named():
    lock = threading.Lock()
    toolbox, problem = regression(select=lambda pool, k: lock and tools.selRandom(pool, k))
    with pytest.raises(InputError, match=r"cannot be sent to a worker .*lock"):
        popstat.compare(problem, algorithms=DeapAlgorithm(toolbox, SIZE), runs=2, evaluations=60, jobs=2)


@pytest.mark.parametrize(("set_up", "children"), [(roulette, None), (lexicase, None), (objectives, SIZE)])
def test_a_study_has_its_controls_and_carries_on(set_up, children, tmp_path):
    toolbox, problem = set_up()
    options = SMALL | {"out": tmp_path, "controls": "random,hash"}
    popstat.study(problem, algorithm=DeapAlgorithm(toolbox, SIZE, lambda_=children), **options)
    stored = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npz")}
    toolbox, problem = set_up()
    popstat.study(problem, algorithm=DeapAlgorithm(toolbox, SIZE, lambda_=children), **options)
    assert stored and all(path.stat().st_mtime_ns == written for path, written in stored.items())
    toolbox.decorate("mate", gp.staticLimit(len, 20))
    with pytest.raises(InputError, match="code"):
        popstat.study(problem, algorithm=DeapAlgorithm(toolbox, SIZE, lambda_=children), **options)


def test_the_fingerprint_is_the_toolboxs_in_any_process():
    def changed(change=lambda toolbox: None, **options):
        toolbox, _ = regression(**options)
        change(toolbox)
        return fingerprint(DeapAlgorithm(toolbox, SIZE))

    script = (
        "import popstat, evolve.fingerprint as f, tests.toolboxes.set_ups as s\n"
        f"print(f.fingerprint(popstat.DeapAlgorithm(s.regression()[0], {SIZE})))"
    )
    there = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2], text=True)
    assert changed() == there.strip()
    others = [
        changed(weights=(-2.0,)),
        changed(select=partial(tools.selTournament, tournsize=4)),
        changed(lambda toolbox: toolbox.register("expr_mut", gp.genFull, min_=0, max_=1)),
        changed(lambda toolbox: toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)),
    ]
    assert len({changed(), *others}) == 5


def test_a_profile_is_learned_with_a_toolbox():
    toolbox, problem = objectives()
    algorithm = DeapAlgorithm(toolbox, SIZE, lambda_=SIZE)
    profile = popstat.learn(problem, algorithm=algorithm, runs=2, evaluations=400, experiments=0, jobs=1)
    assert profile.prior is not None


def built_in(functions=("add", "sub", "mul")):
    definitions = {name: lambda a, b, name=name: getattr(operator, name)(a, b) for name in functions}
    language = Language.of({name: partial(one) for name, one in definitions.items()}, ["x"], (-1, 1))
    return Numeric("cubic", language, ({"x": set_ups.X}, set_ups.TARGET))


@pytest.mark.parametrize("set_up", [regression, roulette])
def test_on_another_problem_selection_favours_low_errors_within_its_limits(set_up):
    algorithm = DeapAlgorithm(set_up()[0], 100)
    run = [programs for programs, _ in generations(algorithm, built_in(), 10, max_size=7)]
    assert np.median(run[-1].errors) < 0.8 * np.median(run[0].errors)
    assert max(programs.sizes.max() for programs in run) == 7


@pytest.mark.parametrize("select", [tools.selRoulette, partial(tools.selTournament, tournsize=20)])
def test_a_program_that_fails_is_not_selected(select):
    def score(misses, tree):
        return (1 / (len(tree) != 3),)

    toolbox, problem = regression((1.0,), score, select, maximize=True)
    (first, _), (second, _) = generations(DeapAlgorithm(toolbox, 60, cxpb=0, mutpb=0), problem, 2)
    assert np.isinf(first.errors).any() and np.isfinite(second.errors).all()


@pytest.mark.parametrize(
    ("population", "size"),
    [
        (lambda make: partial(tools.initRepeat, list, make, n=7), 7),
        (lambda make: partial(tools.initRepeat, list, make, 7), 7),
        (lambda make: lambda count: [make() for _ in range(count)], 300),
    ],
)
def test_the_population_is_made_however_it_was_registered(population, size):
    toolbox, problem = regression()
    toolbox.register("population", population(toolbox.individual))
    toolbox.unregister("individual")
    toolbox.unregister("mutate")
    assert len(started(DeapAlgorithm(toolbox, mutpb=0), problem)[0].ask()) == size


def remember(tree):
    tree.errors = [1.0]
    return (1.0,)


@pytest.mark.parametrize(
    ("name", "function", "message"),
    [
        ("mate", None, "has no 'mate', only clone"),
        ("mutate", lambda tree: tree, "own loop fails"),
        ("select", lambda pool, k: sorted(pool, key=lambda one: one.errors), "no attribute 'errors'"),
        ("select", lambda pool, k, own=random.Random(1): own.choices(pool, k=k), "two different runs"),  # noqa: B008
        ("population", lambda n: [[0, 1]] * n, "must be trees"),
        ("evaluate", remember, "stores something"),
        ("evaluate", lambda tree: (np.ones(5),), "under one weight"),
    ],
)
def test_a_toolbox_that_cannot_work_is_refused(name, function, message):
    toolbox, _ = regression()
    setattr(toolbox, name, function)
    with pytest.raises(InputError, match=message):
        DeapAlgorithm(toolbox, SIZE, mutpb=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population": [1, 2]}, "number of individuals"),
        ({"population": 0}, "population must"),
        ({"cxpb": 2}, "cxpb"),
        ({"name": 3}, "name"),
    ],
)
def test_a_bad_setting_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        DeapAlgorithm(regression()[0], **options)


@pytest.mark.parametrize(
    ("set_up", "problem", "message"),
    [
        (roulette, lambda: regression()[1], "give the DeapProblem maximize=True"),
        (regression, lambda: roulette()[1], "is minimised"),
        (lambda: regression((1.0, -1.0) * 4), lambda: lexicase()[1], "give the DeapProblem an objective="),
        (lexicase, lambda: regression()[1], "8 values, but the problem gives 1 error"),
        (regression, lambda: built_in(["add", "sub"]), "'mul' with 2 arguments, which the problem lacks"),
    ],
)
def test_a_problem_that_does_not_suit_the_toolbox_is_refused(set_up, problem, message):
    with pytest.raises(InputError, match=message):
        popstat.study(problem(), algorithm=DeapAlgorithm(set_up()[0], SIZE), **SMALL)


def test_an_import_path_keeps_the_settings(monkeypatch):
    monkeypatch.setattr(set_ups, "mine", DeapAlgorithm(regression()[0], SIZE, 0.9), raising=False)
    found = Algorithm.find("tests.toolboxes.set_ups.mine")
    assert found.settings == {"population": SIZE, "cxpb": 0.9, "mutpb": 0.1}


def test_the_random_control_selects_at_random():
    toolbox, problem = regression(select=lambda pool, k: [min(pool, key=len)] * k)
    sampler, _ = started(DeapAlgorithm(toolbox, SIZE), problem, random_selection=True)
    list(islice(search(sampler, problem), 2))
    assert len(set(sampler.population.parents)) > SIZE / 3


def test_two_toolboxes_need_two_names():
    toolbox, problem = regression()
    with pytest.raises(InputError, match="its own name="):
        popstat.compare(problem, algorithms=[DeapAlgorithm(toolbox, SIZE), DeapAlgorithm(toolbox, SIZE, 0.9)])


def test_a_selection_that_keeps_everyone_is_pointed_out():
    with pytest.warns(UserWarning, match="give lambda_="):
        DeapAlgorithm(objectives()[0], SIZE)


def test_a_bare_toolbox_or_set_is_told_what_to_wrap_it_in():
    toolbox = base.Toolbox()
    for call in partial(popstat.study, algorithm=toolbox), partial(popstat.compare, algorithms=toolbox):
        with pytest.raises(InputError, match=r"DeapAlgorithm\(toolbox\)"):
            call("pagie")
    for verb in popstat.study, popstat.compare:
        with pytest.raises(InputError, match=r"DeapProblem\(pset, evaluate\)"):
            verb(set_ups.primitives())
