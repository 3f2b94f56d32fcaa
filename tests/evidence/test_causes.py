from copy import copy

import numpy as np
import pandas as pd
import pytest

from evolve import Language, parse
from evolve.problems import find_problem
from evolve.problems.base import case_orders
from evolve.problems.classification import Multiclass
from evolve.problems.numeric import Numeric
from evolve.problems.scaling import Scaled
from evolve.programs.fragments import Fragment
from evolve.programs.index import TreeIndex
from popstat.evidence.behaviour import Behaviour
from popstat.evidence.blocks import find_blocks
from popstat.evidence.causes import has_signal, leading
from popstat.evidence.couplings import SHUFFLED, relation_verdicts
from popstat.evidence.evaluator import Evaluator, Shuffles
from popstat.evidence.experiments import experiment_on_run
from popstat.evidence.independent import random_programs
from popstat.evidence.meanings import disguises_by_spelling, meanings
from popstat.evidence.verdicts import RELATIONS


def table(law, has_test_set=True):
    language = Language.of({"+": 2, "-": 2, "*": 2, "sin": 1, "cos": 1}, [*"abcd", "1.0"])
    values = np.random.default_rng(1).uniform(-2, 2, (1 + has_test_set, 4, 80))
    return Numeric("table", language, *((dict(zip("abcd", own, strict=True)), law(*own)) for own in values))


PRODUCTS = table(lambda a, b, c, d: a * b + c * d)
NOISE = table(lambda a, *_: 2 + np.sin(1e6 * a))
COLUMN = np.linspace(1, 2, 30)
WITH_TARGETS = {
    "plain": PRODUCTS,
    "linear": Scaled(PRODUCTS),
    "power": Scaled(NOISE, "power"),
    "classes": Multiclass("classes", {"x": COLUMN, "y": COLUMN**2}, np.arange(30) // 10),
    **{name: find_problem(name) for name in ("multiplexer", "parity:bits=3", "loan", "rotate")},
}


class InOrders:
    """Stands in for a generator, and shuffles as the first control of `errors_with_shuffles` does."""

    def permutation(self, targets):
        return targets[case_orders(len(targets), 2)[1]]


@pytest.mark.parametrize("name", WITH_TARGETS)
def test_one_evaluation_gives_the_errors_that_a_shuffled_problem_would(name):
    problem = WITH_TARGETS[name]
    programs = random_programs(problem, np.random.default_rng(0), 60)
    errors, control = problem.errors_with_shuffles(programs, 2), problem.shuffled(InOrders())
    np.testing.assert_array_equal(errors[:, 0], problem.errors(programs))
    np.testing.assert_allclose(errors[:, 1], control.errors(programs))
    assert not np.allclose(errors[:, 0], errors[:, 1], equal_nan=True)
    held_out = problem.errors_with_shuffles(programs, 2, held_out=True)
    np.testing.assert_array_equal(held_out[:, 0], problem.test_errors(programs))
    if name not in ("linear", "power", "classes"):  # whose fit stays that to the real training targets
        np.testing.assert_allclose(held_out[:, 1], control.test_errors(programs))


def test_a_problem_that_scores_in_its_own_way_has_no_targets_to_shuffle():
    class Penalised(Numeric):
        def errors(self, programs):
            return super().errors(programs) + programs.sizes

    penalised = copy(PRODUCTS)
    penalised.__class__ = Penalised
    for problem in penalised, find_problem("ant"):
        assert not problem.has_targets and problem.shuffled(np.random.default_rng(0)) is None
        assert has_signal([], [Evaluator(problem)], 100, np.random.default_rng(0)) is None


def test_the_control_of_relations_costs_no_evaluation_and_changes_no_trial():
    run = {0: random_programs(PRODUCTS, np.random.default_rng(0), 100)}
    plain, controlled = (
        experiment_on_run(run, PRODUCTS, 3000, 1, np.random.default_rng(0), finds_cause=finds)
        for finds in (False, True)
    )
    assert all(controlled["trials"].pop(name) for name in SHUFFLED) and controlled == plain
    assert Evaluator(PRODUCTS).errors(run[0].take([]), Shuffles(3)).shape == (0, 4)


@pytest.mark.parametrize(
    ("shuffled_rates", "signal", "cause"),
    [
        ([0.1] * 5, True, "target"),
        ([0.4] * 5, True, "language"),
        ([0.0, 0.1, 0.2, 0.3, 0.4], True, "language"),  # the runs agree, but sets of targets do not
        ([0.1] * 5, False, "language"),
        ([], None, "unknown"),
    ],
)
def test_a_relation_is_the_targets_only_beyond_the_spread_of_shuffles(shuffled_rates, signal, cause):
    rng = np.random.default_rng(0)
    rates = dict(zip(["related", *SHUFFLED], [0.4, *shuffled_rates], strict=False))
    trials = pd.DataFrame({name: 1.0 * (rng.random(2000) < rate) for name, rate in rates.items()})
    trials = trials.assign(relation="uncle", run=np.arange(2000) % 10, program=0, distant=0.0, reshaped=False)
    causes = relation_verdicts(trials, False, signal).set_index("relation").cause
    assert causes.pop("uncle") == cause and set(causes) == {"unknown"}


@pytest.mark.parametrize(
    ("evidence", "strengths", "leads"),
    [
        ("experiment", [0.21, 0.14, 0.1, 0.07, 0.09, 0.04, 0.03], []),
        ("experiment", [0.21, 0.14, 0.1, 0.07, 0.09, 0.15, 0.03], ["uncle"]),
        ("experiment", [0.1, 0, 0, 0, 0, 0, 0], ["parent"]),
        ("experiment", [np.nan] * 4 + [0.1, 0, 0], ["sibling"]),
        ("prediction", [0.08, 0, 0, 0, 0, 0, 0], []),
        ("prediction", [0.6, 0, 0, 0, 0, 0, 0], ["parent"]),
    ],
)
def test_a_relation_of_unknown_cause_leads_if_it_breaks_the_usual_pattern(evidence, strengths, leads):
    verdicts = pd.DataFrame({"relation": RELATIONS, "strength": strengths, "evidence": evidence})
    verdicts = verdicts.assign(low=verdicts.strength - 0.02, high=verdicts.strength + 0.02, cause="unknown")
    verdicts["verdict"] = np.where(verdicts.low > 0, "real", "not detected")
    assert verdicts.relation[leading(verdicts)].tolist() == leads


def meant(problem, texts):
    """For each text, what it is in disguise, or else its smallest spelling."""
    rng = np.random.default_rng(0)
    index = TreeIndex(random_programs(problem, rng, 300))
    found = meanings(list(map(Fragment.parse, texts)), index, Behaviour.of(problem), rng)
    return {
        text: row.disguised or texts[row.smallest]
        for text, row in zip(texts, found.itertuples(), strict=True)
    }


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (
            PRODUCTS,
            {"(* a 1.0)": "a", "(+ a a)": "a", "(* 1.0 _)": "_", "(+ 1.0 (sin _))": "(sin _)"}
            | dict.fromkeys(["(- b b)", "(sin 1.0)", "(* (- a a) _)"], "constants")
            | dict.fromkeys(["(* 1.0 (* a b))", "(* a b)", "(* b a)"], "(* a b)")
            | dict.fromkeys(["(* a _)", "(* (* a 1.0) _)"], "(* a _)")
            | {text: text for text in ("(- a _)", "(- _ a)", "(* a a)", "(+ 1.0 (* a b))")},
        ),
        (
            WITH_TARGETS["multiplexer"],
            {"(if _ d0 d0)": "d0", "(or a0 (not a0))": "constants", "(not (not _))": "_"}
            | {"(not a0)": "a0", "(not (and _ _))": "(not (and _ _))"}
            | dict.fromkeys(["(if a0 d1 d0)", "(if (not a0) d0 d1)"], "(if a0 d1 d0)"),
        ),
        (
            WITH_TARGETS["loan"],
            {
                "(< debt debt)": "constants",
                "(= region _)": "(= region _)",
                "(+ debt debt)": "debt",
                "(and employed employed)": "employed",
            },
        ),
    ],
)
def test_fragments_are_known_by_what_they_compute(problem, expected):
    assert meant(problem, list(expected)) == expected


def blocks_of(evolved, problem, **options):
    runs, instances = evolved(problem, population=200, generations=6)
    evaluators = list(map(Evaluator, instances))
    signal = has_signal(runs, evaluators, 2000, np.random.default_rng(0))
    before = sum(evaluator.evaluations for evaluator in evaluators)
    blocks = find_blocks(runs, evaluators=evaluators, evaluations=20_000, **{"signal": signal} | options)
    assert sum(evaluator.evaluations for evaluator in evaluators) - before <= 20_000
    assert all(blocks.table.reason) and blocks.table.block.is_unique
    return signal, blocks.table.query("verdict == 'real'"), blocks


def test_the_products_of_a_law_lead_its_blocks(evolved):
    signal, real, _ = blocks_of(evolved, PRODUCTS)
    assert signal and set(real.block[:2]) == {"(* a b)", "(* c d)"} and set(real.cause) == {"target"}


def test_a_truth_table_has_real_blocks_without_held_out_cases(evolved):
    signal, real, _ = blocks_of(evolved, WITH_TARGETS["multiplexer"])
    assert signal and real.block.str.startswith("(if a").any()


@pytest.mark.parametrize("name", ["linear", "multiplexer"])
def test_no_block_is_real_with_shuffled_targets(evolved, name):
    signal, real, blocks = blocks_of(evolved, WITH_TARGETS[name].shuffled(np.random.default_rng(0)))
    assert signal is False and real.empty and blocks.helpful
    assert not blocks.table.reason.str.contains("help more than with shuffled").any()  # none was tried


def test_blocks_that_help_on_noise_fail_their_own_test_and_constants_share_a_row(evolved):
    _, real, blocks = blocks_of(evolved, NOISE, signal=True)
    assert real.empty and blocks.helpful
    (constants,) = blocks.table[blocks.table.reason.str.contains("builds a constant")].itertuples()
    outputs = Behaviour.of(NOISE).outputs(parse([constants.block]))
    assert constants.spellings and constants.cause == "language" and np.ptp(outputs) == 0


def test_constants_are_known_by_their_spelling_where_nothing_can_be_run():
    constants = ["(+ 0.1 <constant>)", "(sub y y)", "(protectedDiv y y)", "(mul (- y y) _)", "(cos (* 0 y))"]
    others = ["(- _ _)", "(- x y)", "(+ 0.1 _)", "(sensor 1)", "(* (- <constant> <constant>) y)", "(% 1 y)"]
    fragments = list(map(Fragment.parse, constants + others))
    assert disguises_by_spelling(fragments, PRODUCTS.language) == ["constants"] * 5 + [""] * 6
    assert not any(disguises_by_spelling(fragments, Language.of({"+": 2}, ["0.5"])))


def test_a_block_that_only_builds_a_constant_is_not_real_in_a_log(evolved):
    problem = table(lambda a, *_: 9 + np.sin(1e6 * a))
    blocks = find_blocks(evolved(problem, runs=8, population=200, generations=6)[0])
    whole = [text for text in blocks.helpful if "_" not in text]
    constants = {text for text in whole if np.ptp(Behaviour.of(problem).outputs(parse([text]))) == 0}
    assert constants and not constants & set(blocks.table.query("verdict == 'real'").block)
