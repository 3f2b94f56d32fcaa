from dataclasses import replace

import numpy as np
import pytest

from evolve import InputError, Language, Problem, parse, random_trees
from evolve.problems.known import null
from evolve.programs.types import Signature, Types
from popstat.evidence.blocks import COLUMNS, find_blocks
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.shortlist import promising

REWARDED = {"(% (- (* _ _) _) _)", "(* w z)"}


class Rewarding(Problem):
    """Points for each copy of (% (- (* _ _) _) _) and of (* z w), on top of a sum over symbols."""

    name = "rewarding"
    language = Language.of({"*": 2, "-": 2, "%": 2}, "xyzw")
    weights = np.array([0.1, 0.0, 0.2, 0.1, 0.2, 0.0, 0.1])

    def errors(self, programs):
        texts = map(programs.text, range(len(programs)))
        points = [
            2 * text.count("(% (- (* ") + text.count("(* z w)") + text.count("(* w z)") for text in texts
        ]
        return -np.array(points) - np.add.reduceat(self.weights[programs.symbols], programs.offsets[:-1])


@pytest.fixture(scope="module")
def runs(evolved):
    return evolved(Rewarding(), runs=8, population=300)[0]


def typed(language, signatures):
    """Each symbol's signature is a word: the type that it returns, then those that it takes."""
    named = zip(language.symbols, signatures.split(), strict=True)
    listed = tuple(Signature(symbol.name, word[0], tuple(word[1:])) for symbol, word in named)
    return replace(language, types=Types(listed, listed[0].returns))


def without_constants(blocks):
    return blocks.table[~blocks.table.reason.str.contains("only builds a constant")]


def real(blocks):
    return set(blocks.table.block[blocks.table.verdict == "real"])


def test_the_log_names_the_rewarded_blocks_and_not_those_around_them(runs):
    blocks = find_blocks(runs)
    assert real(blocks) == REWARDED and blocks.reason == ""
    row = blocks.table.set_index("block").loc["(* w z)"]
    assert 0 < row.low < row.effect < row.high and row.runs == 8 and 0.5 < row.kept < 1

    def share(programs):
        texts = map(programs.text, range(len(programs)))
        return np.mean(["(* z w)" in text or "(* w z)" in text for text in texts])

    assert row.first_share == pytest.approx(np.mean([share(run[0]) for run in runs]), abs=1e-4)
    assert row.last_share == pytest.approx(np.mean([share(run[4]) for run in runs]), abs=1e-4)
    assert share(parse([row.example])) == 1
    assert len(blocks.shares) == len(blocks.table) * 8 * 5


def test_a_logs_blocks_stay_in_their_order_of_promise_whatever_their_verdicts(runs, monkeypatch):
    def backwards(*arguments):
        return 1 / promising(*arguments)

    monkeypatch.setattr("popstat.evidence.blocks.promising", backwards)
    blocks = find_blocks(runs)
    assert real(blocks) == REWARDED
    assert blocks.table.verdict.iloc[0] != "real"


def test_knock_outs_tell_causes_from_passengers_within_their_budget(runs):
    evaluator = Evaluator(Rewarding())
    blocks = find_blocks(runs, evaluators=[evaluator] * 8, evaluations=6000)
    tried = blocks.table.query("evidence == 'experiment'").set_index("block")
    assert tried.verdict["(* w z)"] == "real" and tried.knockout["(* w z)"] > 0.9
    assert (tried.verdict == "not detected").sum() > 3 and 0 < evaluator.evaluations <= 6000
    assert real(blocks) >= REWARDED
    assert all(
        block.count("(") == 1 or block.count("_") > 2 for block in real(blocks)
    )  # parts, and no unions


def test_knock_outs_keep_to_the_types(runs):
    class Typed(Rewarding):
        language = typed(Rewarding.language, "fab gab gab a a b b")

        def errors(self, programs):
            kinds = np.array(list("fggaabb"))[programs.symbols]
            seen.update("".join(part) for part in np.split(kinds, programs.offsets[1:-1]))
            return super().errors(programs)

    seen, logged = set(), set()
    for run in runs[:3]:
        for programs in run.values():
            Typed().errors(programs)
    logged, seen = seen, set()
    find_blocks(runs[:3], evaluators=[Evaluator(Typed())] * 3, evaluations=1500)
    assert seen and seen <= logged


@pytest.mark.parametrize(("kind", "noise"), [("monotone", 0), ("sum", 0.5), ("hash", 0)])
def test_no_block_is_real_without_a_cause(evolved, kind, noise):
    runs, instances = evolved(null(kind, seed=3, noise=noise), population=100)
    assert real(find_blocks(runs)) == set()
    assert real(find_blocks(runs, evaluators=list(map(Evaluator, instances)))) == set()


def test_the_user_says_what_commutes(runs):
    assert {"(* w z)", "(* z w)"} <= set(find_blocks(runs[:3], commutative="none").table.block)
    with pytest.raises(InputError, match=r"'and'.*%, \*, -"):
        find_blocks(runs, commutative="*,and")


def test_many_tiny_runs_are_fitted_together():
    rng = np.random.default_rng(0)
    populations = [random_trees(Rewarding.language, rng, 30) for _ in range(80)]
    assert "(* w z)" in real(
        find_blocks([{0: part.scored(Rewarding().errors(part))} for part in populations])
    )


def test_one_run_lists_blocks_but_cannot_test_them(runs):
    blocks = find_blocks(runs[:1])
    assert "only one" in blocks.reason and set(without_constants(blocks).verdict) == {"cannot be tested"}


@pytest.mark.parametrize(("error", "reason"), [(np.nan, "no errors"), (0, "vary")])
def test_without_errors_what_recurs_is_listed(runs, error, reason):
    blocks = find_blocks([{4: run[4].scored(np.full(300, error))} for run in runs])
    assert reason in blocks.reason and "(* w z)" in set(blocks.table.block[:3])
    assert set(blocks.table.verdict) == {"cannot be tested"} and blocks.table.kept.isna().all()


def test_knock_outs_on_a_constant_error_test_nothing(runs):
    class Flat(Rewarding):
        def errors(self, programs):
            return np.zeros(len(programs))

    logs = [{4: run[4].scored(np.zeros(300))} for run in runs]
    blocks = find_blocks(logs, evaluators=[Evaluator(Flat())] * 8, evaluations=1000)
    assert "vary" in blocks.reason and set(blocks.table.verdict) == {"cannot be tested"}


def test_no_block_recurs_in_random_trees():
    rng = np.random.default_rng(0)
    assert find_blocks([{0: random_trees(Rewarding.language, rng, 200)} for _ in range(4)]).table.empty


@pytest.mark.parametrize("texts", [["x"], ["x", "y"] * 20, ["(f x)"] * 30])
def test_programs_with_nothing_to_compare_give_a_reason(texts):
    programs = parse(texts).scored(np.arange(len(texts)))
    blocks = find_blocks([{0: programs, 1: programs}] * 3)
    assert blocks.reason and blocks.table.columns.tolist() == COLUMNS and not real(blocks)


class LoneSine(Problem):
    """Points for each (sin x), where no other function has one argument."""

    name = "lone-sine"
    language = Language.of({"+": 2, "*": 2, "sin": 1}, "xyz")

    def errors(self, programs):
        return programs.sizes / 10 - [programs.text(k).count("(sin x)") for k in range(len(programs))]


def test_a_lone_unary_function_is_knocked_out_by_dropping_it(evolved):
    runs, instances = evolved(LoneSine(), generations=2)
    table = find_blocks(runs, evaluators=list(map(Evaluator, instances))).table.set_index("block")
    assert table.loc["(sin x)", ["verdict", "evidence", "cause"]].tolist() == [
        "real",
        "experiment",
        "unknown",
    ]
    assert table.verdict.get("(sin y)") != "real"


def test_a_block_with_no_fair_knock_out_is_never_ruled_out(evolved):
    class Typed(LoneSine):
        language = typed(LoneSine.language, "aaa aaa ab b c d")  # no terminal can be changed

    runs, _ = evolved(LoneSine(), generations=2)
    table = find_blocks(runs, evaluators=[Evaluator(Typed())] * len(runs)).table
    unfair = table[table.block.str.count(r"[+*]") < 2]
    assert set(unfair.verdict) == {"real", "cannot be tested"}
    assert unfair.reason.str.contains("same arity and types").all()


def test_a_block_that_the_budget_leaves_to_the_log_says_so(runs):
    table = without_constants(find_blocks(runs, evaluators=[Evaluator(Rewarding())] * 8, evaluations=300))
    assert ((table.evidence == "prediction") == table.reason.str.contains("knock-outs")).all()
    assert table.reason.str.contains("budget").any()
