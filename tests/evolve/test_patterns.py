import os
import random
import subprocess
import sys
from itertools import groupby

import numpy as np
import pytest
import trees
from trees import AWKWARD, MIXED

from evolve import InputError, Language, Numeric, Population, parse, search
from evolve.patterns import EliteGP, Patterns
from evolve.patterns.drafts import ACTION, DONOR, EDIT, Drafts, build
from evolve.patterns.edit_table import FIRST_RELATIVE, EditTable
from evolve.patterns.forecast import Forecast
from evolve.patterns.moves import Moves, describe, draw
from evolve.patterns.pool import Pool
from evolve.problems import find_problem
from evolve.problems.meter import Meter
from evolve.problems.numeric import share_wrong
from evolve.programs.chance import new_stream
from evolve.programs.growing import ramped
from evolve.programs.index import TO_PARENT
from evolve.programs.printing import lisp
from evolve.seen import Seen

X, Y = np.random.default_rng(0).uniform(-2, 2, (2, 24))
PROBLEM = Numeric("toy", MIXED, ({"x": X, "y": Y}, 3 * X + Y))
PROBE = PROBLEM.probe(np.random.default_rng(0), 64)
MAX_SIZE, MAX_HEIGHT = 40, 5


def texts(programs):
    return [programs.text(program) for program in range(len(programs))]


def children(pool, drafts, simplify):
    count = len(drafts.edits)
    built = build(pool, drafts, np.arange(count), count, Seen(1 << 16).entries, simplify)
    programs = Population.of(MIXED, built.symbols, built.sizes, built.constants)
    return drafts.edits[built.edits], built.outputs, programs


def one_draft(tokens, donor=0, constant=np.nan):
    edits = np.zeros(1, EDIT)
    edits["stop"], edits["donor"], edits["constant"] = len(tokens), donor, constant
    return Drafts(np.array(tokens, np.int32), edits)


def new(name):
    return ~[symbol.name for symbol in MIXED.symbols].index(name)


def until_solved(kind, problem, budget, seed=0, **settings):
    sampler = kind(
        problem.language, np.random.default_rng(seed), probe=problem.probe, **problem.limits, **settings
    )
    steps = search(sampler, problem, budget)
    return next((step.evaluations for step in steps if problem.solved(step.evaluated).any()), np.inf)


@pytest.fixture(scope="module")
def drawn():
    stream = new_stream(np.random.default_rng(1))
    parents = ramped(MIXED, stream, 60, 4, MAX_SIZE)
    pool = Pool.of(parents, PROBE, MAX_SIZE)
    moves = Moves(
        wrap=0.5,
        every_copy=0.5,
        kin=0.2,
        relabel=0.3,
        greed=1.0,
        variants=3,
        max_size=MAX_SIZE,
        max_height=MAX_HEIGHT,
        functions=np.flatnonzero(MIXED.arities),
        constant_range=(-2.0, 2.0),
    )
    return parents, pool, draw(pool, len(parents), 0, moves, stream, 3000)


@pytest.mark.parametrize("forest", AWKWARD.values(), ids=AWKWARD)
def test_the_pool_measures_and_runs_every_subtree(forest):
    programs = trees.population(forest)
    pool = Pool.of(programs, PROBE, programs.sizes.max())
    each = trees.population([subtree for tree in forest for _, subtree in trees.walk(tree)])
    np.testing.assert_array_equal(pool.subtrees["size"], each.sizes)
    np.testing.assert_array_equal(pool.subtrees["height"], each.heights)
    np.testing.assert_array_equal(pool.values[pool.subtrees["row"]], PROBE(each))
    hashes = pool.subtrees["hash"].tolist()
    assert len(set(hashes)) == len(set(texts(each))) == len(set(zip(hashes, texts(each), strict=True)))


def test_a_child_is_its_parent_with_the_described_edit(drawn):
    parents, pool, drafts = drawn
    edits, _, programs = children(pool, drafts, simplify=False)
    nodes = [node for parent in range(len(parents)) for node in parents.nodes(parent)]

    def subtree(root):
        return lisp(nodes[root : root + pool.subtrees["size"][root]])

    checked = set()
    for edit, child in zip(edits, texts(programs), strict=True):
        site, parent = subtree(edit["site"]), parents.text(edit["parent"])
        old, piece = describe(edit["action"], MIXED, site, subtree(edit["donor"])).split(" -> ")
        piece = piece.replace("constant", repr(float(edit["constant"])))
        if "..." not in piece:
            assert piece in child
            if parent.count(site) == 1:
                assert child == parent.replace(site, piece)
        checked.add(old.startswith("every"))
    assert checked == {True, False}
    np.testing.assert_array_equal(programs.sizes, edits["size"])


@pytest.mark.parametrize("simplify", [False, True])
def test_children_keep_the_limits_and_act_as_their_drafts(drawn, simplify):
    edits, outputs, programs = children(*drawn[1:], simplify)
    assert (programs.sizes.max(), programs.heights.max()) == (MAX_SIZE, MAX_HEIGHT)
    np.testing.assert_allclose(PROBE(programs), outputs, rtol=1e-6, atol=1e-6)
    assert (programs.sizes <= edits["size"]).all()
    assert (programs.sizes < edits["size"]).any() == simplify
    assert len(drawn[2].edits) > len(programs.distinct()) > 0.98 * len(programs)  # the table may forget a few


def test_a_donor_that_is_kin_is_the_one_that_its_action_names(drawn):
    _, pool, drafts = drawn
    words = np.array([describe(action, MIXED, "here") for action in drafts.edits["action"]])
    selves, siblings = (drafts.edits[np.char.find(words, kin) >= 0] for kin in ("site", "sibling"))
    assert len(selves) and (selves["donor"] == selves["site"]).all()
    parents_of = pool.links[:, TO_PARENT]
    assert len(siblings) and (parents_of[siblings["donor"]] == parents_of[siblings["site"]]).all()


def charged(work):
    meter = Meter()
    with meter.running():
        work()
    return meter.probed / PROBE.share


def test_the_pool_pays_for_each_program_that_it_has_to_run():
    first, second = (
        parse(["(+ x y)", "x", "(neg (neg y))"], MIXED),
        parse(["(neg y)", "(neg (+ x y))"], MIXED),
    )
    earlier = Pool.of(first, PROBE, MAX_SIZE)
    assert charged(lambda: Pool.of(first, PROBE, MAX_SIZE)) == 2
    assert charged(lambda: Pool.of(second, PROBE, MAX_SIZE, earlier)) == 1
    pool = Pool.of(second, PROBE, MAX_SIZE, earlier)
    np.testing.assert_array_equal(pool.outputs(2), PROBE(second))


@pytest.mark.parametrize(("fit", "runs"), [(False, 1), (True, 3)])
def test_a_forecast_pays_for_each_run(fit, runs):
    pool = Pool.of(parse(["(+ x x)"], MIXED), PROBE, MAX_SIZE)
    drafts = one_draft([new("%"), DONOR, ~MIXED.constant], donor=1, constant=0.45)
    assert charged(lambda: Forecast(PROBE).scores(pool, drafts, np.ones(1), np.ones(1), fit)) == runs


@pytest.mark.parametrize(("kind", "runs_per_child"), [(EliteGP, 1), (Patterns, 11)])
def test_a_search_pays_for_every_child_and_candidate(kind, runs_per_child):
    meter = Meter()
    sampler = kind(MIXED, np.random.default_rng(0), cases=6, probe=PROBLEM.probe)
    first, *_, last = search(sampler, PROBLEM, 2000, meter=meter)
    assert last.evaluations == 2000
    assert meter.probed >= (meter.programs - len(first.evaluated)) * runs_per_child * 6 / 24


def test_the_probe_is_left_alone_where_it_does_not_pay():
    meter, problem = Meter(), find_problem("multiplexer")
    list(
        search(
            Patterns(problem.language, np.random.default_rng(0), probe=problem.probe),
            problem,
            300,
            meter=meter,
        )
    )
    assert (meter.programs, meter.probe_evaluations) == (300, 0)


@pytest.mark.parametrize(("restart", "turns"), [(True, [0, 1, 0, 1]), (False, [0])])
def test_a_stalled_search_takes_turns_with_fresh_starts(restart, turns):
    """One lucky first generation, and nothing as good after it."""
    sampler = EliteGP(MIXED, np.random.default_rng(0), population=500, restart=restart)
    bests = []
    for generation in range(20):
        sampler.tell(np.full(len(sampler.ask()), min(generation, 1.0)))
        bests.append(sampler.kept.errors[0])
    assert [best for best, _ in groupby(bests)] == turns


def test_children_are_simplified():
    pool = Pool.of(parse(["(neg x)", "0.5"], MIXED), PROBE, MAX_SIZE)
    assert texts(children(pool, one_draft([new("neg"), 0]), True)[2]) == ["x"]
    assert texts(children(pool, one_draft([new("+"), 1, new("+"), 2, 2]), True)[2]) == ["(+ x 1.0)"]


def test_a_constant_is_fitted_to_the_estimated_targets():
    """The only parent is 2x, so that is the estimate, and (x / c) fits it at c = 0.5."""
    pool = Pool.of(parse(["(+ x x)"], MIXED), PROBE, MAX_SIZE)
    drafts = one_draft([new("%"), DONOR, ~MIXED.constant], donor=1, constant=0.45)
    Forecast(PROBE).scores(pool, drafts, np.ones(1), np.ones(1), fit=True)
    assert drafts.edits["constant"][0] == pytest.approx(0.5, abs=0.006)


def test_errors_alone_teach_the_forecast_which_children_are_better():
    parent = parse(["(+ x y)"], MIXED)
    pool, forecast, errors = Pool.of(parent, PROBE, MAX_SIZE), Forecast(PROBE), PROBLEM.errors(parent)
    better, worse = one_draft([new("+"), 0, 1]), one_draft([new("+"), 0, new("neg"), 1])

    def scores():
        return [forecast.scores(pool, drafts, errors, errors, False)[0] for drafts in (better, worse)]

    assert scores()[0] == pytest.approx(scores()[1])
    rng = random.Random(0)
    tried = trees.population([trees.random_tree(MIXED, 2, rng) for _ in range(300)])
    forecast.learn(np.zeros(len(tried), np.int32), PROBE(tried), PROBLEM.errors(tried))
    assert scores()[0] > 0 > scores()[1]


def learned_on_order(**settings):
    problem = find_problem("order")
    sampler = Patterns(problem.language, np.random.default_rng(0), **problem.limits, **settings)
    assert sampler.learned().empty
    list(search(sampler, problem, 1000))
    return sampler.learned(tried=1)


def test_the_listing_shows_what_pays():
    learned = learned_on_order()
    assert learned.paid[0] > learned.expected[0]
    assert {"depth is 2", "parent is join", "no sibling"} <= set(learned.context)
    anywhere = learned[learned.context == "anywhere"]
    ones, zeros = (anywhere[anywhere.edit.str.contains(rf"join (?:site )?{sign}\d")] for sign in "XN")
    assert ones.paid.sum() > 3 * zeros.paid.sum()
    assert ones.weight.mean() > zeros.weight.mean()


def test_the_listing_can_be_read_just_after_a_restart():
    sampler = Patterns(MIXED, np.random.default_rng(0), population=500)
    sampler.tell(np.ones(len(sampler.ask())))
    for _ in range(5):
        sampler.tell(np.ones(len(sampler.ask())))
    sampler.ask()
    assert not len(sampler.kept) and "anywhere" in set(sampler.learned().context)


def test_the_table_learns_which_context_pays():
    facts = np.zeros((400, FIRST_RELATIVE + 1), np.int64)
    facts[:, FIRST_RELATIVE] = parent = np.arange(400) % 2
    informed, blind = EditTable(["parent"]), EditTable([])
    for table in informed, blind:
        table.learn(np.zeros(400, ACTION), facts, np.zeros(400), parent == 1)
    assert np.diff(informed.log_odds(facts[:2])) > 3
    assert np.diff(blind.log_odds(facts[:2])) == 0


def test_without_context_no_feature_looks_at_the_site():
    contexts = learned_on_order(context="none").context
    assert {context.split()[0] for context in contexts} == {"anywhere", "size"}


@pytest.mark.parametrize("name", ["pagie", "dmax-weak", "dmax-strong"])
def test_known_optima_are_found(name):
    assert np.median([until_solved(Patterns, find_problem(name), 15_000, seed) for seed in range(5)]) < np.inf


def test_the_learning_saves_evaluations():
    def typical(kind):
        return np.median([until_solved(kind, find_problem("pagie"), 20_000, seed) for seed in range(5)])

    assert 2 * typical(Patterns) < typical(EliteGP)


@pytest.mark.parametrize("kind", [Patterns, EliteGP])
def test_a_case_that_the_first_probe_misses_is_still_learned(kind):
    bits = dict(zip("abcde", np.indices((2,) * 5).reshape(5, -1), strict=True))
    truth = np.prod(list(bits.values()), axis=0)
    problem = Numeric("all", Language.of({"and": 2, "or": 2}, bits), (bits, truth), loss=share_wrong)
    assert until_solved(kind, problem, 20_000, cases=8) < np.inf


@pytest.mark.parametrize("max_size", [1, 2, 300])
def test_any_arity_and_any_room(max_size):
    problem = Numeric("wide", Language.of({"+": 40, "neg": 1}, ["x"], (0, 1)), ({"x": X}, 80 * X))
    sampler = Patterns(problem.language, np.random.default_rng(0), max_size=max_size, probe=problem.probe)
    programs = Population.join([step.evaluated for step in search(sampler, problem, 500)])
    assert programs.sizes.max() in range(min(max_size, 41), max_size + 1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"context": "aunt"}, "unknown relative"),
        ({"swap": "no"}, "true or false"),
        ({"wrap": 2}, "wrap"),
        ({"cases": 5000}, "limit"),
        ({"max_size": 10_000, "candidates": 1000}, "limit"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        Patterns(MIXED, np.random.default_rng(0), **settings)


SEEDED_RUN = """
import numpy as np
from evolve import search
from evolve.algorithms import Algorithm
from evolve.problems import find_problem

problem = find_problem("multiplexer")
sampler = Algorithm.find("patterns").start(problem, np.random.default_rng(0))
for _ in zip(range(8), search(sampler, problem)):
    print(sampler.population.hashes.tolist())
"""


def test_a_seed_gives_the_same_run_whichever_vector_instructions_numpy_has():
    def run(disabled):
        environment = os.environ | {"NPY_DISABLE_CPU_FEATURES": " ".join(disabled)}
        return subprocess.check_output([sys.executable, "-c", SEEDED_RUN], env=environment)

    assert run([]) == run(np.show_config(mode="dicts")["SIMD Extensions"].get("found", []))
