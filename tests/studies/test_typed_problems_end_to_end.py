"""Typed problems through `study`, `learn` and `compare`, and what the networks make of types."""

from dataclasses import replace

import numpy as np
import pytest
from told import told

import popstat
from evolve.problems import find_problem, known
from evolve.programs.growing import random_trees
from evolve.programs.positions import Positions, occupancy
from evolve.programs.typechecking import is_well_typed
from evolve.programs.types import Types
from popstat.options import Method
from popstat.views.controls import shuffled
from popstat.views.learning import learn
from popstat.views.view import LABELS, LOCAL

LANGUAGE = find_problem("loan").language


def selected(problem):
    """The best twentieth of some random programs of about one size, which share no ancestor."""
    programs = random_trees(problem.language, np.random.default_rng(0), 300_000, max_height=4)
    programs = programs.take((programs.sizes >= 12) & (programs.sizes <= 20))
    return programs.scored(problem.errors(programs)).best(len(programs) // 20)


def relations(view, programs):
    positions = Positions.most_occupied(occupancy(programs, 15), 15)
    network = learn(view, view.tabulate(programs, positions), Method(), np.random.default_rng(0))
    ends = [(parent, child) for child, own in enumerate(network.parents) for parent in own]
    return set(view.relations(positions, *np.array(ends, int).reshape(-1, 2).T))


@pytest.mark.parametrize("view", [LABELS, LOCAL])
@pytest.mark.parametrize("kind", ["hash", "size", "sum"])
def test_what_types_force_is_no_dependency(view, kind):
    programs = selected(known.null(kind, language=LANGUAGE))
    assert relations(view, programs) == set()
    assert "parent" in relations(view, replace(programs, language=replace(LANGUAGE, types=Types())))


@pytest.mark.parametrize("view", [LABELS, LOCAL])
@pytest.mark.parametrize("types", [LANGUAGE.types, Types()], ids=["typed", "untyped"])
def test_the_values_of_constants_make_no_edge_among_tiny_random_trees(view, types):
    programs = random_trees(replace(LANGUAGE, types=types), np.random.default_rng(0), 20_000, max_height=2)
    assert relations(view, programs) == set()


@pytest.mark.parametrize("view", [LABELS, LOCAL])
@pytest.mark.parametrize("relation", ["parent", "sibling"])
def test_a_relation_that_is_planted_among_types_is_found(view, relation):
    assert relation in relations(view, selected(known.planted(relation, language=LANGUAGE)))


@pytest.mark.parametrize(("name", "context"), [("null-size", ()), ("planted-sibling", ("sibling",))])
def test_a_studys_dependencies_and_profile_leave_out_what_types_force(name, context):
    study = popstat.study(
        known.KNOWN[name](1, LANGUAGE), runs=3, generations=2, population=50, controls=[], jobs=1
    )
    assert study.profile.context == tuple(study.dependency_edges.relation.unique()) == context


def test_the_shuffle_keeps_types_and_removes_a_planted_relation():
    programs = shuffled(selected(known.planted("parent", language=LANGUAGE)), np.random.default_rng(0))
    assert is_well_typed(programs).all() and relations(LOCAL, programs) == set()


@pytest.mark.parametrize(("algorithm", "needs_repair"), [("gp", False), ("pipe", True)])
def test_a_study_stores_what_was_evaluated_and_says_how_much_was_repaired(algorithm, needs_repair):
    options = {"runs": 2, "generations": 2, "population": 40, "experiments": 500, "jobs": 1}
    study = popstat.study("rotate", algorithm=algorithm, controls=["shuffle", "random", "hash"], **options)
    programs = study.population()
    np.testing.assert_array_equal(programs.errors, find_problem("rotate").errors(programs))
    assert np.isfinite(programs.errors).all()
    assert (study.repaired > 0) == (f"types in {study.repaired:.1%} of" in told(study)) == needs_repair


@pytest.mark.parametrize("guide", [True, False])
def test_a_learned_profile_serves_a_comparison_which_counts_repairs(guide):
    profile = popstat.learn("zero-span", runs=2, evaluations=2000, jobs=1)
    algorithms = ["ofgp-elite+profile", "boap+profile", "boap"]
    result = popstat.compare(
        "rotate", algorithms=algorithms, profile=profile, guide=guide, runs=1, evaluations=2000, jobs=1
    )
    repaired = dict(zip(algorithms, result.results.repaired, strict=True))
    assert repaired["ofgp-elite+profile"] == 0 < repaired["boap"] <= 1
    assert f"{repaired['boap']:.1%} for boap" in " ".join(result.summary().split())
    assert np.isfinite(result.results.test_error).all()
