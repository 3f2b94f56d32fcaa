"""Profiles of format 2: learning, storing, and use in comparisons."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import popstat
from evolve import InputError, Language, Numeric, parse
from evolve.problems import find_problem
from popstat import Profile, informed
from popstat.cli import main
from popstat.profile.best_programs import BestProgram
from popstat.profile.training import TrainingData

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format1/analysis/profile.json"
LAWS = ["m*g*h", "m*v**2/2", "q/C", "G*M*m/r**2", "n*k*T/V", "F*d*cos(t)", "p*V", "I**2*R"]


@pytest.fixture(scope="module")
def parity():
    return popstat.learn("parity:bits=4", algorithm="prior", runs=6, evaluations=3000, experiments=0, jobs=1)


def compared(problem, algorithms, **options):
    options = {
        "runs": 2,
        "evaluations": 2000,
        "population": 100,
        "stop_at_success": True,
        "jobs": 1,
    } | options
    return popstat.compare(problem, algorithms=algorithms, **options)


def test_a_small_problem_solves_a_larger_one_and_frequencies_do_not(parity):
    results = compared("parity:bits=10", "gp,gp+frequencies,gp+profile,prior+profile", profile=parity).results
    solved = results.groupby("algorithm", sort=False).success.sum()
    assert solved.tolist() == [0, 0, 2, 2]


def test_the_cost_is_every_program_that_was_run():
    class Counted(Numeric):
        count = 0

        def errors(self, programs):
            self.count += len(programs)
            return super().errors(programs)

    x = np.linspace(1, 2, 10)
    problem = Counted("square", Language.of({"+": 2, "*": 2}, ["x", "1"]), ({"x": x}, x * x + 1))
    profile = popstat.learn(
        problem, algorithm="gp:population=100", runs=2, evaluations=1000, experiments=500, jobs=1
    )
    assert 0 <= problem.count - profile.grounds.evaluations <= 160  # the fitness is timed first
    assert f"{profile.grounds.evaluations:,} evaluations" in str(profile)
    assert profile.prior.mean_size == 5


def test_runs_that_never_beat_a_constant_say_so():
    rng = np.random.default_rng(0)
    train, test = (({"x": rng.random(200)}, 1000 + rng.normal(size=200)) for _ in range(2))
    noise = Numeric("noise", Language.of({"+": 2, "-": 2}, ["x"]), train, test)
    with pytest.raises(InputError, match="none of the 2 runs beat a constant"):
        popstat.learn(noise, algorithm="prior", runs=2, evaluations=300, experiments=0, jobs=1)


def test_published_formulas_need_no_runs_and_lose_their_powers(tmp_path, capsys):
    (tmp_path / "laws.txt").write_text("\n".join(LAWS))
    assert main(["learn", str(tmp_path / "laws.txt"), "--out", str(tmp_path / "laws.json")]) == 0
    assert "Learned from 8 programs, with no evaluations" in capsys.readouterr().out
    prior = Profile.load(tmp_path / "laws.json").prior
    assert set(prior.functions) == {"*", "%", "cos"} and list(prior.classes) == ["<variable>"]
    assert prior.classes["<variable>"].novelty > 2


def test_a_family_is_held_out_problem_by_problem_and_the_seed_decides():
    rows = [("a*b", "a:1:2;b:1:2"), ("p/q", "p:1:2;q:1:2"), ("u*v/w", "u:1:2;v:1:2;w:1:2"), ("r*r", "r:1:2")]
    family = popstat.formulas(pd.DataFrame(rows, columns=["formula", "variables"]).assign(name=list("ABCD")))
    profile = popstat.learn(family, algorithm="prior", runs=2, evaluations=3000, jobs=1)
    assert (profile.grounds.unit, profile.grounds.lessons, profile.grounds.runs) == ("problem", 4, 8)
    assert profile == popstat.learn(*family, algorithm="prior", runs=2, evaluations=3000, jobs=1)


def test_a_studys_network_sets_the_context_and_the_samplers_settings(tmp_path):
    options = {
        "runs": 6,
        "population": 200,
        "generations": 8,
        "views": "local",
        "controls": "none",
        "jobs": 1,
    }
    study = popstat.study("planted-grandparent", experiments=40_000, trial_runs=0, **options)
    profile = study.profile
    assert profile.context == ("grandparent",) == popstat.learn(study).context
    for learned in profile, popstat.learn(study):  # neither knows what the runs cost
        assert learned.grounds.given == study.runs and "evaluations" not in str(learned)
    assert informed.changes("ofgp", profile)[0][::2] == ("context", ("grandparent", "depth", "parent"))
    relevance = informed.changes("boap", profile)[0].value
    assert [name for name, weight in relevance.items() if weight] == ["grandparent"]
    control = {change.setting: change.value for change in informed.changes("ofgp+frequencies", profile)}
    assert control.keys() == {"context", "initial_size", "first_generation", "first_counts"}
    assert control["context"] == ("depth", "parent", "grandparent")


def test_a_profile_survives_its_file_and_shows_itself(parity, tmp_path):
    stated = parity.with_roles({"bit": "variable"})
    stated.save(tmp_path / "profile.json")
    assert Profile.load(tmp_path / "profile.json") == stated
    assert json.loads(stated.to_json())["format"] == 2
    assert parity.mapping("parity:bits=5")["<variable>"] == ["d0", "d1", "d2", "d3", "d4"]
    np.testing.assert_allclose(parity.chances().sum(axis=1), 2)
    assert "&lt;variable&gt; stands for any of d0" in parity._repr_html_()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sizes": {}}, "no sizes"),
        ({"functions": "xor"}, "not a list of names"),
        ({"blocks": [{"pattern": ["xor", "nothing", "_"], "weight": 1, "real": False}]}, "unknown role"),
        ({"symbols": {"context": ["slot"], "smoothing": 1, "rows": [{"given": [99], "counts": {}}]}}, "slot"),
        (
            {"symbols": {"context": [], "smoothing": 1, "rows": [{"given": [], "counts": {"or": -1}}]}},
            "count",
        ),
        ({"branching": {"context": ["niece"], "smoothing": 1, "rows": []}}, "unknown fact"),
    ],
)
def test_a_damaged_prior_is_refused(parity, tmp_path, change, cause):
    fields = json.loads(parity.to_json())
    fields["prior"] |= change
    (tmp_path / "profile.json").write_text(json.dumps(fields))
    with pytest.raises(InputError, match=f"is damaged.*{cause}"):
        Profile.load(tmp_path / "profile.json")


def test_no_shared_function_is_refused_before_any_run_but_format_1_is_not(parity):
    with pytest.raises(InputError, match=r"shares no function.*lacks \+ - \* %"):
        compared("quartic", "ofgp+profile", profile=parity)
    assert len(compared("quartic", "ofgp+profile", profile=FORMAT_1, evaluations=200).results) == 2
    roles = {"+": "xor", "*": "and"}
    changes = compared("quartic", "gp+profile", profile=parity, roles=roles, evaluations=200).changes
    assert "'+' in the role 'xor'; '-', '%' with no role; '*' in the role 'and'" in changes.value.iloc[-1]


def test_another_file_is_not_overwritten(tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    with pytest.raises(InputError, match="exists and is not a profile"):
        popstat.learn(LAWS, out=tmp_path / "notes.json")


def test_a_pilot_is_charged_within_a_tenth_and_its_programs_count():
    problem = find_problem("pagie")
    comparison = compared(problem, "boap+profile,gp+frequencies", evaluations=3000, population=1000)
    results = comparison.results
    assert (results.evaluations == 3000).all() and results.pilot_evaluations.between(240, 300).all()
    assert np.isfinite(comparison.curves.best_error).all() and comparison.curves.evaluations.min() == 30
    assert "relevance" in set(comparison.changes.setting)


def test_a_verdict_checks_the_network_and_does_not_choose_it():
    optimum = BestProgram(parse(["(+ (+ x x) (+ x x))"]), solved=True)
    profile = TrainingData(bests=[[optimum] * 4], relations={"uncle": 0.2}).profile()
    assert profile.context == ()
    assert "interacts with its uncle (its parent's sibling), although" in str(profile)


def test_a_problem_that_is_left_out_is_named_with_the_reason(tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 30))
    targets = {"double": 2 * x, "square": x * x, "noise": noise, "cube": x**3, "both": x * x + x}
    language = Language.of({"+": 2, "*": 2}, ["x"])
    problems = [Numeric(name, language, ({"x": x}, y)) for name, y in targets.items()]
    sizes = {"runs": 1, "evaluations": 600, "population": 200, "max_height": 2, "jobs": 1}
    popstat.learn(problems, algorithm="gp", out=tmp_path / "profile.json", **sizes)
    first, second, third, *_ = str(popstat.Profile.load(tmp_path / "profile.json")).splitlines()
    assert first.startswith("Learned from 4 problems") and not third.startswith("Left out")
    assert second == "Left out noise: no run solved it, and the others gave enough solutions."


def test_a_function_named_like_a_hole_stays_in_its_blocks(tmp_path):
    learned = popstat.learn(["(_ x (+ x y))", "(+ y (_ x (+ x y)))"], out=tmp_path / "profile.json")
    assert ("_", 2) in [block.fragment.symbol for block in learned.prior.blocks]
    assert Profile.load(tmp_path / "profile.json").prior.blocks == learned.prior.blocks


@pytest.mark.parametrize("verb", [popstat.study, popstat.learn])
def test_only_a_comparison_takes_a_profile_after_the_algorithm(verb):
    with pytest.raises(InputError, match=r"\+profile works only in compare"):
        verb("quartic", algorithm="gp:tournament=3+profile")


def test_a_real_ancestor_does_not_stand_in_for_the_level_in_the_tree():
    profile = popstat.learn("dmax-weak:height=3", seed=3, jobs=1)
    assert "grandparent" in profile.grounds.relations
    assert set(profile.prior.symbols.context) == {"sibling", "headroom"}
