"""Individuals of several trees, with and without ADFs."""

import operator
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from time import sleep

import numpy as np
import pytest
from deap import base, gp
from told import told

import popstat
from evolve import InputError, parse, random_trees
from evolve.fingerprint import fingerprint
from evolve.programs.typechecking import is_well_typed, read_types
from popstat.evidence.evaluator import translated
from popstat.evidence.substitutes import Substitutes
from popstat.sources.runs import read_runs
from popstat.sources.trees import population_of
from popstat.store.origin import behaviour

QUICK = {"views": "local", "controls": "none", "jobs": 1}
X = np.linspace(-1, 1, 7)


class Least(base.Fitness):
    weights = (-1.0,)


class Team(list):
    pass


def arithmetic(name, inputs):
    pset = gp.PrimitiveSet(name, inputs)
    for function in operator.add, operator.sub, operator.mul:
        pset.addPrimitive(function, 2)
    return pset


def adf_sets():
    """They share names, and the main set's constants can equal the ADF's fixed number."""
    main, adf = arithmetic("MAIN", 1), arithmetic("ADF0", 2)
    main.addADF(adf)
    main.addEphemeralConstant("unit", partial(random.randint, -1, 1))
    adf.addTerminal(1)
    return [main, adf]


def adf_error(psets, trees, meanwhile=lambda: None):
    function = gp.compileADF(trees, psets)
    meanwhile()
    return (float(np.mean(np.abs(function(X) - X**4 - X))),)


def teams(psets, evaluate, count=60, seed=0, heights=(2, 4)):
    random.seed(seed)
    made = [Team(gp.PrimitiveTree(gp.genHalfAndHalf(pset, *heights)) for pset in psets) for _ in range(count)]
    for team in made:
        team.fitness = Least(evaluate(team))
    return made


def texts(team):
    return list(map(str, team))


def keeps_to(pset, tree):
    return all(node.name in pset.mapping or (pset.name == "MAIN" and not node.arity) for node in tree)


def test_recorded_individuals_come_back_as_they_were_and_get_their_errors():
    psets = adf_sets()
    problem = popstat.DeapProblem(psets, partial(adf_error, psets))
    recorded = teams(psets, partial(adf_error, psets))
    programs = translated(population_of(recorded), problem.language)
    assert list(map(texts, problem.individuals(programs))) == list(map(texts, recorded))
    assert problem.errors(programs).tolist() == programs.errors.tolist()


def test_each_tree_keeps_to_its_own_set():
    problem = popstat.DeapProblem(adf_sets(), len)
    strays = ["(<trees> ARG1 ARG0)", "(<trees> ARG0 (ADF0 ARG0 ARG0))", "(add ARG0 ARG0)", "ARG0"]
    assert problem.individuals(parse(strays, problem.language, lisp=True)) == [None] * 4
    drawn = problem.individuals(random_trees(problem.language, np.random.default_rng(0), 200))
    names = [{node.name for team in drawn for node in team[tree]} for tree in (0, 1)]
    assert (names[0] - names[1], names[1] - names[0]) == ({"ADF0", "-1", "0"}, {"ARG1"})


def test_typed_sets_keep_their_own_subtypes():
    psets = [gp.PrimitiveSetTyped(name, [int, bool], kind) for name, kind in (("count", int), ("test", bool))]
    for pset in psets:
        pset.addPrimitive(operator.lt, [int, int], bool)
    problem = popstat.DeapProblem(psets, len)
    written = ["(<trees> (lt ARG0 ARG1) ARG1)", "(<trees> ARG1 (lt ARG1 ARG1))", "(<trees> ARG0 ARG0)"]
    assert problem.errors(parse(written, problem.language, lisp=True)).tolist() == [2, 2, np.inf]


def test_a_shared_name_has_the_substitutes_of_the_tree_that_it_stands_in():
    language = popstat.DeapProblem(adf_sets(), len).language
    program, substitutes = parse(["(<trees> ARG0 ARG0)"], language, lisp=True), Substitutes(language)
    rng, signatures = np.random.default_rng(0), read_types(program).signatures
    others = [substitutes.symbols[substitutes.others(own.repeat(50), rng)] for own in signatures[1:]]
    names = [{language.symbols[code].name for code in codes} for codes in others]
    assert names == [{"<constant>", "1.0"}, {"ARG1", "1.0"}]


def test_the_users_compiled_individual_keeps_its_adfs():
    psets = adf_sets()
    trees = map(gp.PrimitiveTree.from_string, ["ADF0(ARG0, ARG0)", "sub(mul(ARG0, ARG1), 1)"], psets)
    function = gp.compileADF(list(trees), psets)
    popstat.DeapProblem(psets, partial(adf_error, psets))
    assert function(5) == 24


def test_the_adfs_that_were_compiled_last_are_no_part_of_the_problem():
    psets = adf_sets()
    problem = popstat.DeapProblem(psets, partial(adf_error, psets))
    before = fingerprint(problem)
    teams(psets, partial(adf_error, psets), count=1)
    assert fingerprint(problem) == before


def test_a_change_in_what_the_fitness_reads_is_seen(tmp_path):
    (file := tmp_path / "factor").write_text("1")
    problem = popstat.DeapProblem(adf_sets(), lambda team: len(team[1]) * int(file.read_text()))
    before = behaviour(problem)
    file.write_text("2")
    assert behaviour(problem) != before


def test_what_the_sets_force_is_no_dependency_in_recorded_runs():
    main, adf = arithmetic("MAIN", 2), arithmetic("ADF0", 4)
    main.addADF(adf)
    recorder = popstat.Recorder()
    recorder.record(teams([main, adf], lambda _: (random.random(),), 3000))
    recorder.record(teams([main, adf], lambda _: (random.random(),), seed=1))
    assert popstat.analyze(recorder, **QUICK).edges.empty
    profile = popstat.learn(recorder, jobs=1)
    assert not profile.context and all(map(keeps_to, [main, adf], profile.initializer([main, adf])()))


def test_one_tree_of_typed_individuals_has_only_its_own_types():
    psets = [gp.PrimitiveSetTyped(kind.__name__, [kind], float) for kind in (int, bool)]
    for pset, function in zip(psets, (abs, float), strict=True):
        pset.addPrimitive(function, pset.ins, float)
    team = Team(map(gp.PrimitiveTree.from_string, ["abs(ARG0)", "float(ARG0)"], psets))
    team.fitness = Least((1,))
    assert is_well_typed(read_runs([team], tree=1)[0][0]).all()


def test_threads_do_not_mix_individuals_adfs():
    psets = adf_sets()
    logged = population_of(teams(psets, partial(adf_error, psets), count=30))
    with ThreadPoolExecutor(4) as pool:
        evaluate = partial(adf_error, psets, meanwhile=partial(sleep, 0.001))
        problem = popstat.DeapProblem(psets, evaluate, map=pool.map)
        assert problem.errors(translated(logged, problem.language)).tolist() == logged.errors.tolist()


def planted(tree):
    """A point for ARG0 as the first argument of `mul`, and one off for it under any other function."""
    return sum(1 if a.name == "mul" else -1 for a, b in pairwise(tree) if a.arity and b.name == "ARG0")


@pytest.mark.parametrize(("tree", "real"), [(None, ["parent"]), (0, []), (1, ["parent"])])
def test_experiments_find_a_relation_that_is_planted_in_one_tree(tree, real, recwarn):
    psets, given = adf_sets(), []

    def evaluate(team):
        given.append(team)
        return (planted(team[1]) + str(team[0]).count("add"),)

    runs = [[teams(psets, evaluate, seed=seed, heights=(3, 4))] for seed in range(2)]
    problem = popstat.DeapProblem(psets, evaluate)
    study = popstat.analyze(*runs, problem=problem, tree=tree, experiments=15_000, **QUICK)
    assert study.verdicts.query("verdict == 'real'").relation.tolist() == real
    assert study.verdicts.set_index("relation").evidence["parent"] == "experiment"
    assert not study.testing["failed"] and not recwarn
    assert all(keeps_to(pset, tree) for team in given for pset, tree in zip(psets, team, strict=True))


def test_one_tree_may_have_a_problem_of_its_own():
    psets = adf_sets()
    recorded = teams(psets, lambda team: (planted(team[1]),))
    problem = popstat.DeapProblem(psets[1], planted)
    study = popstat.analyze(recorded, problem=problem, tree=1, experiments=1000, **QUICK)
    assert study.testing["evaluations"] and not study.testing["failed"]


def of_a_pair(team):
    first, second = team
    return (len(first) + 2 * len(second),)


def of_any_number(team):
    return (sum(tree.height for tree in team),)


@pytest.mark.parametrize(("evaluate", "trees"), [(of_a_pair, 2), (of_any_number, 5)])
def test_a_lone_set_serves_all_the_trees(evaluate, trees, recwarn):
    pset = arithmetic("main", 2)
    problem, recorded = popstat.DeapProblem(pset, evaluate), teams([pset] * trees, evaluate)
    study = popstat.analyze(recorded, problem=problem, experiments=1000, **QUICK)
    assert f"a list of {trees} trees" in told(study)
    assert study.testing["evaluations"] and not study.testing["failed"] and not recwarn


def test_a_list_of_one_set_gives_a_list_of_one_tree():
    problem = popstat.DeapProblem([arithmetic("main", 1)], lambda team: len(team[0]))
    assert problem.errors(parse(["(add ARG0 ARG0)"], problem.language)).tolist() == [3]


def test_sets_that_do_not_match_the_runs_are_refused():
    psets = adf_sets()
    with pytest.raises(InputError, match="have 3 trees, but those of the runs have 2"):
        popstat.analyze(teams(psets, of_a_pair), problem=popstat.DeapProblem([*psets, psets[1]], len))
    with pytest.raises(InputError, match="a list with one for each tree, not 'ADF0'"):
        popstat.DeapProblem([psets[0], "ADF0"], len)


@pytest.mark.parametrize("lone", [False, True])
def test_a_profiles_mutation_changes_one_tree_within_its_set(lone):
    psets = [arithmetic("main", 2)] * 2 if lone else adf_sets()
    profile = popstat.learn(["x*y + x", "x - y*y"])
    initialize, mutate = profile.initializer(psets), profile.mutation(psets[0] if lone else psets)
    random.seed(0)
    changed = []
    for team in (Team(initialize()) for _ in range(40)):
        before = texts(team)
        assert mutate(team)[0] is team and all(map(keeps_to, psets, team))
        changed.append(tuple(map(operator.ne, before, texts(team))))
    assert {(True, False), (False, True)} <= set(changed) and (True, True) not in changed
    with pytest.raises(InputError, match="a list of 2 trees"):
        profile.mutation(psets)(team[0])
