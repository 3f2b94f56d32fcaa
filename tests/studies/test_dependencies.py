"""The networks without descent, and the profile that is one of them, where the answer is known."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.inference import VariableElimination
from told import told

import popstat
from evolve import InputError, Language, Numeric, Problem, search
from evolve.gp import GP
from evolve.problems import find_problem
from evolve.problems.known import NULLS, PLANTED, null, planted
from evolve.programs.relatives import NODE_RELATIVES
from evolve.programs.typechecking import is_well_typed
from evolve.programs.types import Types
from popstat.evidence.dependencies import local_edges
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.independent import SEARCHES, IndependentPrograms, searched, selected_at_start
from popstat.options import Method

SMALL = {"runs": 4, "population": 100, "generations": 4, "views": "local", "controls": "none", "jobs": 1}


def relatives_in(problem, evaluations=30_000):
    rng = np.random.default_rng(0)
    evaluator = Evaluator(problem.for_run(0, rng))
    programs = searched([evaluator], evaluations, rng)
    assert 0.9 * evaluations < evaluator.evaluations <= evaluations
    edges = local_edges(IndependentPrograms(programs, SEARCHES), Method())
    return [name for name in edges.relation if name in NODE_RELATIVES]


def generations(problem, seed, population, count=3):
    sampler = GP(problem.language, np.random.default_rng(seed), population=population, max_height=5)
    return [sampler.population for _ in zip(range(count), search(sampler, problem), strict=False)]


@pytest.fixture(scope="module")
def study():
    return popstat.study("planted-sibling:seed=21", experiments=150_000, **SMALL)


@pytest.mark.parametrize("relation", PLANTED)
def test_the_network_has_exactly_the_planted_relative(relation):
    assert relatives_in(planted(relation, seed=20)) == [relation]


@pytest.mark.parametrize("kind", NULLS)
def test_a_null_problem_gives_no_relative(kind):
    assert relatives_in(null(kind, seed=20)) == []


def test_the_searches_find_a_laws_product_but_not_once_its_targets_are_shuffled():
    rng = np.random.default_rng(0)
    inputs = dict(zip("abc", rng.uniform(1, 3, (3, 60)), strict=True))
    language, targets = Language.of({"+": 2, "-": 2, "*": 2}, list(inputs)), inputs["a"] * inputs["b"]

    def share_with_product(values):
        programs = searched([Evaluator(Numeric("law", language, (inputs, values)))], 10_000, rng)
        texts = map(programs.text, range(len(programs)))
        return np.mean(["(* a b)" in text or "(* b a)" in text for text in texts])

    assert share_with_product(targets) > 0.7 > 0.3 > share_with_product(rng.permutation(targets))


@pytest.mark.parametrize(("least_height", "count"), [(1, 20), (3, 20), (6, 0)])
def test_the_searches_keep_to_types_that_need_high_programs_and_share_symbols(least_height, count):
    wrappers = [(f"f{k}", f"t{k}", [f"t{k + 1}"]) for k in range(least_height)]
    last = f"t{least_height}"
    shared = [(name, kind, [kind, kind]) for kind in ("t0", last) for name in "+*"]
    types = Types([*wrappers, *shared, ("x", last), ("y", last)], root="t0")

    class Sized(Problem):
        name = "sized"
        language = Language.of({one[0]: len(one[2]) for one in wrappers + shared}, "xy", types=types)

        def errors(self, programs):
            assert programs.symbols.max() < len(self.language) and is_well_typed(programs).all()
            return np.abs(programs.sizes - 20.0)

    evaluator = Evaluator(Sized())
    assert len(searched([evaluator], 2500, np.random.default_rng(0))) == count
    assert not evaluator.failed


def test_the_table_the_profile_and_the_summary_name_the_same_relative(study):
    found = study.dependencies.query("edges > 0").groupby("view").relation.agg(set)
    assert found["local"] & set(NODE_RELATIVES) == {"sibling"} == found["labels"]
    assert set(study.profile.network.get_parents("node")) & set(NODE_RELATIVES) == {"sibling"}
    assert "a node's symbol depends on its sibling" in told(study)
    assert "confirm that a node interacts with its left sibling" in str(study.profile)
    assert study.testing["evaluations"] <= study.testing["budget"]


def test_the_networks_table_has_the_priors_chances(study):
    prior, network = study.profile.prior, study.profile.network
    assert network.check_model()
    for values, counts in prior.symbols.counts.items():
        given = {
            name: "absent" if value is None else value
            for name, value in zip(prior.symbols.context, values, strict=True)
        }
        factor = VariableElimination(network).query(["node"], given, show_progress=False)
        chances = pd.Series(factor.values, factor.state_names["node"])
        expected = prior.symbols.chances([prior.functions, prior.terminals], prior.role_names)[values]
        kinds = chances.index.isin(prior.functions)
        np.testing.assert_allclose(chances / chances.groupby(kinds).transform("sum"), expected)
        if sum(counts.values()) > 50:
            assert chances.idxmax() == max(counts, key=counts.get)


def test_without_parents_the_profile_has_no_context():
    study = popstat.study("planted-sibling:seed=21", experiments=50_000, max_parents=0, **SMALL)
    assert "sibling" in study.verdicts.query("verdict == 'real'").relation.tolist()
    assert study.dependencies.edges.sum() == 0 and study.profile.context == ()
    assert list(study.profile.network) == ["node"]
    assert "sibling" in popstat.learn(study).context  # which has its own `max_parents`
    assert str(study.profile).count("the nodes around it, since `max_parents` is 0") == 2
    reasons = {change.setting: change.why for change in popstat.informed.changes("ofgp", study.profile)}
    assert reasons["context"] == "unchanged: the profile's context has no relative"
    assert popstat.learn("multiplexer", runs=4, experiments=0, max_parents=0, jobs=1).context == ()


def test_pgmpys_own_search_chooses_the_context(monkeypatch):
    texts = ["(if a (if b x y) z)", "(if b (if a y z) x)", "(if a z (if b x y))", "(if b y (if a x z))"] * 2
    texts = [f"(and {text} {leaf})" for text, leaf in zip(texts, "xyzxzxyy", strict=True)]
    roles = dict.fromkeys("ab", "address") | dict.fromkeys("xyz", "data")
    assert popstat.learn(texts, roles=roles).context
    fit = HillClimbSearch.fit
    monkeypatch.setattr(
        HillClimbSearch,
        "fit",
        lambda self, table: fit(self.set_params(max_indegree=0, start_dag=None), table),
    )
    assert popstat.learn(texts, roles=roles).context == ()


def test_too_few_programs_give_an_empty_network_and_advice():
    study = popstat.study("planted-sibling", experiments=0, **SMALL)
    assert study.dependencies.edges.sum() == 0 and study.profile.context == ()
    assert "more runs or a larger population" in told(study)
    assert "`experiments` of at least 25,000" in told(study)
    assert popstat.study("planted-sibling", experiments=25_000, **SMALL).independent.are_enough


def test_a_log_without_its_problem_has_the_network_of_its_first_generations():
    problem = planted("sibling", seed=21, strength=3)
    runs = [generations(problem, seed, population=2000, count=2) for seed in range(5)]
    study = popstat.analyze(*runs, views="local", controls="none", jobs=1)
    assert (study.independent.source, len(study.independent.programs)) == ("first generations", 1000)
    assert set(study.profile.context) & set(NODE_RELATIVES) == {"sibling"}


@pytest.mark.parametrize("name", ["null-sum", "pagie", "multiplexer", "dmax-weak:height=3"])
def test_a_log_that_begins_after_selection_has_no_independent_programs(name):
    first, _, third = generations(find_problem(name), seed=0, population=300)
    assert len(selected_at_start([{0: first}])) == 30
    assert len(selected_at_start([{0: third}])) == 0


def test_a_log_that_begins_mid_run_is_not_told_to_add_runs():
    late = generations(find_problem("pagie"), seed=0, population=300)[2:]
    summary = told(popstat.analyze(late, views="local", controls="none", jobs=1))
    assert "log each run from its random start" in summary and "more runs" not in summary


def test_a_function_named_absent_is_not_a_missing_relative():
    network = popstat.learn(["(absent x (f x x))", "(f x (absent x x))"], context="parent").network
    assert set(network.states["parent"]) == {"absent", "f", "(absent)"}
    chance = partial(network.get_cpds("node").get_value, node="<variable>")
    assert chance(parent="(absent)") < chance(parent="absent")  # no root is a variable


def test_a_function_named_like_a_class_keeps_its_own_role(tmp_path):
    texts = ["(<variable> x (f x y))", "(f y (<variable> x y))"]
    popstat.learn(texts, context="parent", out=tmp_path / "profile.json")
    profile = popstat.Profile.load(tmp_path / "profile.json")
    roles = profile.mapping(Language.of({"<variable>": 2, "f": 2}, "xy"))
    assert (roles["<variable>"], roles["<variable'>"]) == (["<variable>"], ["x", "y"])
    assert profile.network.check_model()


def test_a_log_without_errors_says_why_its_profile_has_no_network():
    profile = popstat.analyze(["(f x y)", "(f y x)"], views="local", controls="none", jobs=1).profile
    with pytest.raises(InputError, match="made from programs without fitness"):
        _ = profile.network
    assert "Ancestors matter 1 level up" in str(replace(profile, ancestors=1))
