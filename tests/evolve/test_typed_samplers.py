"""Every sampler on typed languages, judged by DEAP's own rule for types."""

import random
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pytest
from deap import gp

from evolve import InputError, Language, Population, Problem, parse, search
from evolve.algorithms import ALGORITHMS, Algorithm, check_sampler
from evolve.positional import PIPE
from evolve.prior import Prior
from evolve.problems import find_problem
from evolve.problems.meter import Meter
from evolve.programs.growing import random_trees
from evolve.programs.limits import Limits
from evolve.programs.repair import repaired
from evolve.programs.typechecking import is_well_typed, read_types
from evolve.programs.types import Types
from popstat import DeapProblem
from popstat.evidence.evaluator import Evaluator
from popstat.evidence.independent import searched
from popstat.evidence.substitutes import Substitutes
from popstat.profile.informed import guided
from popstat.profile.pilot import Piloted

SETS = range(8)
LIMITS = {"max_height": 4, "max_size": 40}
BUDGET = 240
NEVER_REPAIRED = ["deap", "gp", "gp:operators=point", "ofgp", "ofgp-elite", "prior", "patterns", "gp-elite"]


def random_set(seed):
    """Five classes, some inheriting from others. Some have no terminal, and some names have two signatures."""
    rng = random.Random(seed)
    kinds = []
    for number in range(5):
        bases = rng.sample(kinds, 1) if number == 1 or (kinds and rng.random() < 0.3) else []
        kinds.append(type(f"T{number}", tuple(bases), {}))
    pset = gp.PrimitiveSetTyped("main", [kinds[1]], rng.choice(kinds))
    for number, kind in enumerate(kinds):
        if number and rng.random() < 0.3:
            pset.addPrimitive(max, [kinds[0]], kind, f"make{number}")
        else:
            pset.addTerminal(kind(), kind, f"t{number}")
        pset.addPrimitive(max, rng.choices(kinds, k=rng.randint(1, 3)), kind, f"f{number}")
    for _ in range(3):
        pset.addPrimitive(max, rng.choices(kinds, k=2), rng.choice(kinds), "g")
    pset.addEphemeralConstant(f"c{seed}", partial(random.uniform, -1, 1), rng.choice(kinds))
    return pset


def keeps_types(tree, root):
    wanted = [root]
    for node in tree:
        if not issubclass(node.ret, wanted.pop()):
            return False
        wanted += reversed(getattr(node, "args", ()))
    return not wanted


class Watched(Problem):
    """A DEAP problem on a random set. It would fail an ill-typed program, so no failure means that none came."""

    name = "watched"
    limits = LIMITS

    def __init__(self, seed):
        pset = random_set(seed)
        self.inner = DeapProblem(
            pset, lambda tree: abs(len(tree) - 12) if keeps_types(tree, pset.ret) else 1 / 0
        )
        self.language = self.inner.language
        self.seen = set()

    def errors(self, programs):
        errors = self.inner.errors(programs)
        assert np.isfinite(errors[programs.sizes > 0]).all()
        self.seen.update(programs.hashes.tolist())
        return errors + programs.hashes / 2**64


class Careless:
    """A user's sampler, which knows nothing of types."""

    def __init__(self, language, rng):
        self.language, self.rng = Language(language.symbols), rng

    def ask(self):
        self.asked = random_trees(self.language, self.rng, 40, **LIMITS)
        return self.asked

    def tell(self, errors):
        self.population = self.asked.scored(errors)


def small(name):
    return Algorithm.find(name).with_defaults(population=40, evaluations=BUDGET)


@pytest.mark.parametrize("name", [*ALGORITHMS, "boap:genome=gep", "gp:operators=point", Careless])
def test_only_well_typed_programs_are_evaluated_and_they_are_the_population(name):
    for seed in SETS:
        problem, meter = Watched(seed), Meter()
        sampler = small(name).start(problem, np.random.default_rng(seed))
        for step in islice(search(sampler, problem, meter=meter), 6):
            assert (step.evaluated.heights <= 4).all() and (step.evaluated.sizes <= 40).all()
            population = sampler.population.take(sampler.population.sizes > 0)
            assert problem.seen >= set(population.hashes.tolist())
            np.testing.assert_array_equal(population.errors, problem.errors(population))
        assert problem.seen and meter.drawn == meter.programs
        assert name not in NEVER_REPAIRED or meter.repaired == 0


@pytest.mark.parametrize("name", ["gp", "ofgp-elite", "boap", "gomea", Careless])
def test_a_sampler_with_a_profile_keeps_types_too(name):
    problem, rng = Watched(0), np.random.default_rng(0)
    for sampler in (
        guided(small(name), problem, rng, Prior()),
        Piloted(small(name), problem, rng, 2000, "profile"),
    ):
        assert list(search(sampler, problem, 2000))[-1].evaluations == 2000
        assert is_well_typed(sampler.population).all()


@pytest.mark.parametrize("name", ["page", "peel", "prodigy"])
def test_a_grammar_keeps_types_by_itself_where_each_has_a_terminal(name):
    problem, meter = find_problem("loan"), Meter()
    list(search(small(name).start(problem, np.random.default_rng(0)), problem, 400, meter=meter))
    assert meter.drawn >= 400 and meter.repaired == 0


@pytest.mark.parametrize("name", ["ofgp", "prior", "patterns", "page", "boap", "gomea"])
def test_each_of_several_trees_keeps_to_its_own_set(name):
    sets = [random_set(1), random_set(2)]
    trees = []
    problem, meter = DeapProblem(sets, lambda individual: trees.append(individual) or len(trees) % 7), Meter()
    trees.clear()
    list(search(small(name).start(problem, np.random.default_rng(0)), problem, 200, meter=meter))
    assert len(trees) == meter.programs == 200
    assert all(keeps_types(tree, own.ret) for pair in trees for tree, own in zip(pair, sets, strict=True))
    assert name not in NEVER_REPAIRED or meter.repaired == 0


def problem_with_two_constants():
    """With a list of the values that its fitness is given."""
    pset = gp.PrimitiveSetTyped("main", [], float)
    pset.addPrimitive(max, [float, int], float)
    pset.addEphemeralConstant("index", partial(random.randint, 0, 3), int)
    pset.addEphemeralConstant("weight", partial(random.uniform, 10, 50), float)
    leaves = []
    problem = DeapProblem(
        pset, lambda tree: leaves.extend(one.value for one in tree if not one.arity) or len(tree) % 5
    )
    leaves.clear()
    return problem, leaves


def assert_in_their_ranges(leaves):
    assert {leaf for leaf in leaves if isinstance(leaf, int)} == {0, 1, 2, 3}
    assert all(10 <= leaf <= 50 for leaf in leaves if isinstance(leaf, float))


@pytest.mark.parametrize("name", ["gp", "patterns", "pipe", "guided"])
def test_each_type_of_constant_keeps_to_its_range_and_is_stored_as_it_was_evaluated(name):
    (problem, leaves), rng = problem_with_two_constants(), np.random.default_rng(0)
    sampler = (
        guided(small("gp"), problem, rng, Prior()) if name == "guided" else small(name).start(problem, rng)
    )
    list(search(sampler, problem, 1000))
    assert_in_their_ranges(leaves)
    assert set(sampler.population.constants) <= set(leaves)


def test_constants_keep_to_their_ranges_with_a_sampler_that_was_built_by_hand():
    problem, leaves = problem_with_two_constants()
    list(search(PIPE(problem.language, np.random.default_rng(0), max_height=3), problem, 200))
    assert_in_their_ranges(leaves)


def test_an_experiments_new_constants_keep_to_their_ranges():
    (problem, leaves), rng = problem_with_two_constants(), np.random.default_rng(0)
    programs, substitutes = random_trees(problem.language, rng, 100), Substitutes(problem.language)
    problem.errors(replace(programs, constants=substitutes.constants(read_types(programs).signatures, rng)))
    assert_in_their_ranges(leaves)


def test_the_constants_of_short_searches_keep_to_their_ranges():
    problem, leaves = problem_with_two_constants()
    searched([Evaluator(problem)], 2500, np.random.default_rng(0))
    assert_in_their_ranges(leaves)


def test_the_loop_repairs_for_a_sampler_that_was_built_by_hand():
    problem = Watched(1)
    sampler = PIPE(problem.language, np.random.default_rng(0), max_height=3)
    assert list(search(sampler, problem, 200))[-1].evaluations == 200


@pytest.mark.parametrize(
    ("problem", "settings", "context"),
    [
        ("loan", "", "parent/slot/grandparent/ancestor3"),
        ("loan", ":context=sibling/parent:extra_context=depth/slot", "sibling/parent/slot/depth"),
        ("loan", ":context=parent/depth/slot", "parent/depth/slot"),
        ("loan", ":context=depth", "depth"),
        ("pagie", "", "parent/grandparent/ancestor3"),
    ],
)
def test_a_typed_elite_knows_which_argument_it_fills(problem, settings, context):
    sampler = small("ofgp-elite" + settings).start(find_problem(problem), np.random.default_rng(0))
    assert "/".join(sampler.model.context) == context


def test_the_meter_counts_the_repairs():
    problem, meter = Watched(2), Meter()
    sampler = Algorithm.find(Careless).start(problem, np.random.default_rng(0))
    next(search(sampler, problem, meter=meter))
    broken = np.isinf(problem.inner.errors(sampler.sampler.asked))
    assert 0 < meter.repaired == broken.sum() and meter.repaired_share == broken.mean()


@pytest.mark.parametrize("seed", SETS)
def test_a_repair_depends_on_the_program_alone_and_leaves_sound_ones(seed):
    language, limits = Watched(seed).language, Limits(4, 15)
    drawn = Careless(language, np.random.default_rng(seed)).ask().translated(language)
    programs = Population.join([drawn, Population.of(language, [], [0])]).scored(np.arange(41))
    mended, is_sound = repaired(programs, limits), is_well_typed(programs)
    assert is_well_typed(mended).all() and mended.sizes[-1] == 0 and mended.errors.tolist() == list(range(41))
    assert (mended.hashes == programs.hashes).tolist() == is_sound.tolist()
    assert (mended.sizes[~is_sound] <= 15).all() and (mended.heights <= 4).all()
    backwards = slice(None, None, -1)
    assert (
        repaired(programs.take(backwards), limits).take(backwards).hashes.tolist() == mended.hashes.tolist()
    )


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("(length (reverse 1))", "(length (reverse xs))"),
        ("(if (+ 1 2) 0 1)", "(if (< 1 2) 0 1)"),
        ("(if (length xs) 0 1)", "(if true 0 1)"),
        ("(length (sum (sort xs)))", "(length (sort (sort xs)))"),
    ],
)
def test_a_repair_changes_little(broken, mended):
    programs = parse([broken], find_problem("top-half").language)
    assert mended in {repaired(programs, Limits(5, 20), salt).text(0) for salt in range(60)}


def test_a_name_with_two_signatures_is_read_by_its_arguments():
    signatures = [("=", "bool", ["int", "int"]), ("=", "bool", ["str", "str"]), ("n", "int"), ("s", "str")]
    language = Language.of({"=": 2}, "ns", types=Types(signatures, "bool"))
    wanted = read_types(parse(["(= s s)", "(= n n)"], language)).wanted
    names = language.types.wanted(language.symbols)
    assert [names[kind] for kind in wanted] == ["bool", "str", "str", "bool", "int", "int"]


def set_without_texts():
    pset = gp.PrimitiveSetTyped("main", [float], float)
    pset.addPrimitive(max, [float, float], float)
    pset.addPrimitive(len, [str], float)
    pset.addPrimitive(str.upper, [str], str)
    return pset


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_type_that_nothing_can_give_is_refused_with_the_functions_that_need_it(name):
    problem = DeapProblem(set_without_texts(), len)
    with pytest.raises(InputError, match=r"no terminal can give the type str \(needed by len, upper\)"):
        small(name).start(problem, np.random.default_rng(0))


def test_a_type_that_only_functions_give_is_named_and_the_run_goes_on():
    pset = set_without_texts()
    pset.addPrimitive(repr, [float], str)
    problem = DeapProblem(pset, len)
    sampler = small("pipe").start(problem, np.random.default_rng(0))
    with pytest.warns(UserWarning, match=r"no terminal has the type str \(needed by len, upper\)"):
        check_sampler(sampler)
    assert np.isfinite(next(search(sampler, problem)).evaluated.errors).all()


def test_limits_that_no_typed_program_keeps_are_refused():
    signatures = [("<", "bool", ["int", "int"]), ("length", "int", ["str"]), ("s", "str")]
    problem = Watched(0)
    problem.language = Language.of({"<": 2, "length": 1}, "s", types=Types(signatures, "bool"))
    with pytest.raises(InputError, match="no program of type bool keeps to max_height 1"):
        small("pipe:max_height=1").start(problem, np.random.default_rng(0))
