from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from evolve import InputError, Language, Problem, parse, random_trees
from evolve.problems.known import NULLS, PLANTED, null, planted
from evolve.problems.structured import order, royal_tree, trap
from evolve.programs.index import TreeIndex
from evolve.programs.positions import relation
from evolve.programs.relatives import STEPS
from popstat.evidence.couplings import relation_verdicts
from popstat.evidence.evaluator import Evaluator, translated
from popstat.evidence.experiments import experiment_findings, experiment_on_run
from popstat.evidence.pairs import are_distant, random_pairs

MIXED = Language.of({"neg": 1, "f": 2, "g": 2, "if": 3}, "xyz", constants=(-1, 1))
ONE_OF_EACH = Language.of({"a": 1, "b": 2, "c": 3}, "xyz")


def experiments(problem, runs=3, evaluations=60_000, height=5):
    records = []
    for run in range(runs):
        rng = np.random.default_rng(run)
        programs = random_trees(problem.language, rng, 200, max_height=height)
        records.append(experiment_on_run({0: programs}, problem.for_run(run, rng), evaluations, runs, rng))
    return experiment_findings(records)


def real(found):
    return found.verdicts.relation[found.verdicts.verdict == "real"].tolist()


class Wrapped(Problem):
    name = "wrapped"

    def __init__(self, language, errors):
        self.language, self._errors = language, errors

    def errors(self, programs):
        return self._errors(programs)


def routes(index):
    found = []
    for node in range(len(index)):
        found.append(() if index.parent[node] < 0 else (*found[index.parent[node]], index.slot[node]))
    return found


def test_pairs_of_nodes_have_the_relation_that_positions_give_them():
    rng = np.random.default_rng(0)
    index = TreeIndex(random_trees(MIXED, rng, 30, max_height=5))
    route = routes(index)
    for name in STEPS:
        pairs = random_pairs(index, name, rng)
        assert {relation(route[a], route[b]) for a, b in pairs} == {name}
        assert (index.program[pairs[:, 0]] == index.program[pairs[:, 1]]).all()
    pairs = np.array([p for k in range(30) for p in combinations(np.flatnonzero(index.program == k), 2)])
    assert are_distant(index, *pairs.T).tolist() == [
        relation(route[a], route[b]) == "other" for a, b in pairs
    ]


@pytest.mark.parametrize("kind", NULLS)
def test_a_null_problem_has_no_relation_and_no_group(kind):
    found = experiments(null(kind))
    assert set(found.verdicts.verdict) == {"not detected"}
    assert found.groups.empty


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_relation_is_named_alone(name):
    found = experiments(planted(name, seed=5, language=MIXED))
    assert real(found) == [name]
    assert not found.noisy and 0 < found.evaluations <= 60_000


@pytest.mark.parametrize("name", ["parent", "grandparent", "sibling"])
def test_changes_of_arity_do_not_pass_one_relation_off_as_another(name):
    assert real(experiments(planted(name, language=ONE_OF_EACH))) == [name]


def test_the_royal_tree_couples_parents_though_each_arity_has_one_symbol():
    verdicts = experiments(royal_tree(), height=4).verdicts.set_index("relation")
    assert verdicts.strength.idxmax() == "parent" and verdicts.verdict["parent"] == "real"


def test_a_coupling_deep_in_the_tree_is_found():
    def errors(programs):
        index = TreeIndex(programs)
        alike = (index.depth > 5) & (programs.symbols % 2 == programs.symbols[index.parent] % 2)
        return np.bincount(index.program, alike, len(programs))

    problem = Wrapped(Language.of({"f": 2, "g": 2}, "xy"), errors)
    rng = np.random.default_rng(0)
    programs = random_trees(problem.language, rng, 100, max_height=7, max_size=255)
    found = experiment_findings([experiment_on_run({0: programs}, problem, 40_000, 1, rng)])
    assert real(found) == ["parent"]
    assert found.couplings.query("rate > 0").depth.min() == 6


def test_noise_is_noticed_and_neither_makes_nor_hides_a_relation():
    found = experiments(planted("sibling", noise=0.7), runs=8, evaluations=100_000)
    assert found.noisy and real(found) == ["sibling"] and found.evaluations <= 100_000
    assert real(experiments(null("sum", noise=0.7))) == []


def test_one_run_is_not_many_trials():
    def verdict(rates):
        columns = {"relation": "parent", "program": range(500), "distant": 0.0, "reshaped": False}
        runs = [pd.DataFrame(columns).assign(run=run, related=rate) for run, rate in enumerate(rates)]
        return relation_verdicts(pd.concat(runs, ignore_index=True), instances_differ=False).verdict[0]

    assert verdict([1.0] + [0.0] * 7) == "not detected"
    assert verdict([0.125] * 8) == "real"


@pytest.mark.parametrize(("runs", "verdict"), [(2, "cannot be tested"), (4, "not detected")])
def test_the_luck_of_a_few_rugged_instances_is_no_finding(runs, verdict):
    found = experiments(null("hash", language=Language.of({"f": 2, "g": 2}, "ab")), runs, 200_000)
    assert set(found.verdicts.verdict) == {verdict}


@pytest.mark.parametrize("k", [3, 4])
def test_the_groups_of_trap_are_found_exactly(k):
    found = experiments(trap(12, k), evaluations=200_000)
    bits = found.groups.groupby("group").symbol.agg(lambda names: {int(name[1:]) for name in names})
    assert bits.tolist() == [set(range(first, first + k)) for first in range(1, 13, k)]
    assert found.verdicts.reason[0] == "no symbol can take the place of another"


def test_order_has_no_group():
    found = experiments(order(12), evaluations=200_000)
    assert found.groups.empty and not found.groups_reason


@pytest.mark.parametrize(
    ("error", "reason"), [(1.0, "the error is constant"), (np.nan, "every program failed")]
)
def test_an_error_that_says_nothing_cannot_be_tested(error, reason):
    found = experiments(Wrapped(MIXED, lambda programs: np.full(len(programs), error)))
    assert set(found.verdicts.verdict) == {"cannot be tested"}
    assert set(found.verdicts.reason) == {reason}


@pytest.mark.parametrize(("evaluations", "height"), [(10, 5), (60_000, 1)])
def test_too_small_a_budget_or_programs_cannot_be_tested(evaluations, height):
    found = experiments(planted(), evaluations=evaluations, height=height)
    assert set(found.verdicts.verdict) == {"cannot be tested"} and "too few" in found.groups_reason
    assert found.evaluations <= evaluations


def test_only_the_programs_that_raise_count_as_failed():
    def errors(programs):
        if (programs.sizes == 2).any():
            raise ZeroDivisionError
        return programs.sizes

    evaluator = Evaluator(Wrapped(MIXED, errors))
    programs = translated(parse(["x", "(neg x)", "(f x y)"]), MIXED)
    assert evaluator.errors(programs).tolist() == [1, np.inf, 3]
    assert (evaluator.evaluations, evaluator.failed) == (3, 1)


def test_numbers_become_the_problems_terminals_or_constants():
    language = Language.of({"f": 2}, ["x", "1"], constants=(0, 1))
    pooled = parse(["(f 1.0 0.25)"])
    named = parse(["(f a b)"])
    renamed = {"a": "1.0", "b": "0.25"}
    symbols = tuple(s._replace(name=renamed.get(s.name, s.name)) for s in named.language.symbols)
    for programs in (pooled, replace(named, language=Language(symbols))):
        assert translated(programs, language).text(0) == "(f 1 0.25)"
    with pytest.raises(InputError, match=r"number 0\.25, which the problem lacks"):
        translated(pooled, Language.of({"f": 2}, ["x", "1"]))
