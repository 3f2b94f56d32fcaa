import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from latex import assert_fit_for_a_paper
from matplotlib.figure import Figure

from evolve import InputError, Language, Population, Problem, parse
from evolve.algorithms import Algorithm
from evolve.problems import find_problem
from evolve.programs.relatives import CONTEXT
from popstat import Comparison, Profile, compare, informed
from popstat.comparisons import RunFailed
from popstat.plots.comparisons import plot_curves, plot_finals
from popstat.report.repeat import command

SMALL = {"runs": 2, "evaluations": 2000, "population": 100, "jobs": 1, "figures": False}
BITS = dict.fromkeys(CONTEXT, 0.001) | {"sibling": 0.3, "parent": 0.2, "uncle": 0.05, "depth": 0.1}
PROFILE = Profile(BITS, ("sibling", "parent"), 1, {9: 1.0}, 9.0)


class Length(Problem):
    """The error is the distance of a chain's size from 7."""

    name, language = "length", Language.of({"neg": 1}, ["x"])

    def errors(self, programs):
        return np.abs(programs.sizes - 7.0)

    def test_errors(self, programs):
        return programs.sizes + 100.0


class Counting:
    """Offers chains of 1, 2, 3, ... nodes, four at a time."""

    def __init__(self, language, rng, fail_above=1.0):
        self.language, self.asked, self.fails = language, 0, rng.random() > fail_above

    def ask(self):
        if self.fails:
            raise ZeroDivisionError("oops")
        sizes = self.asked + np.arange(1, 5)
        self.asked += 4
        return Population.of(self.language, [s for size in sizes for s in [0] * (size - 1) + [1]], sizes)

    def tell(self, errors):
        pass


def small(*problems, **options):
    return compare(*problems, **SMALL | options)


def timeless(comparison):
    return comparison.results.drop(columns=["seconds", "seconds_to_success"])


def test_a_known_run_is_recorded_evaluation_by_evaluation():
    comparison = compare(Length(), algorithms=Counting, runs=1, evaluations=10)
    row = comparison.results.iloc[0]
    assert (row.evaluations, row.train_error, row.test_error, row["size"]) == (10, 0, 107, 7)
    assert (row.algorithm, row.train_success, row.success, row.repeats) == ("Counting", True, False, 0)
    assert comparison.curves.best_error.tolist() == [6, 5, 4, 3, 2, 1, 0, 0, 0, 0]
    assert list(comparison.tests.columns[:6]) == [
        "problem",
        "algorithm",
        "other",
        "effect",
        "p",
        "p_adjusted",
    ]
    stopped = compare(Length(), algorithms=Counting, runs=1, evaluations=99, stop_at_success=True)
    assert stopped.results.evaluations[0] == 8


def test_a_folder_holds_tables_and_figures_and_opens_again(tmp_path):
    names = ["gp", "ofgp:n=4:alpha=0.1", "ofgp-elite+profile"]
    comparison = small("pagie", algorithms=names, out=tmp_path, figures=True)
    results, pagie = pd.read_csv(tmp_path / "results.csv"), find_problem("pagie")
    assert list(results.algorithm.unique()) == names and (results.evaluations == 2000).all()
    programs = parse(results.program, pagie.language)
    np.testing.assert_allclose(pagie.errors(programs), results.train_error)
    np.testing.assert_allclose(pagie.test_errors(programs), results.test_error)
    last = comparison.curves.groupby(["algorithm", "run"], sort=False).best_error.last()
    np.testing.assert_allclose(last, results.train_error)
    written = {file.name for file in tmp_path.rglob("*")}
    assert {"summary.csv", "summary.tex", "best.tex", "1-pagie.png", "1-pagie-trees.svg"} <= written
    assert Comparison.load(tmp_path).summary() == comparison.summary()
    assert re.search(r"initial_size: [\d.]+ \(default: 24\)", comparison.summary())
    assert_fit_for_a_paper(tmp_path)


def test_the_same_command_resumes_and_results_do_not_depend_on_company(tmp_path):
    small("pagie", algorithms="ofgp", out=tmp_path)
    kept, damaged = sorted(tmp_path.glob("runs/*/*"))
    written = kept.stat().st_mtime_ns
    damaged.write_bytes(damaged.read_bytes()[:20])
    with pytest.warns(UserWarning, match="damaged"):
        more = small("pagie", algorithms="ofgp-elite,ofgp", out=tmp_path, runs=3)
    assert kept.stat().st_mtime_ns == written
    pd.testing.assert_frame_equal(
        timeless(more), timeless(small("pagie", algorithms="ofgp-elite,ofgp", runs=3, jobs=2))
    )
    kept.unlink()
    with pytest.warns(UserWarning, match="1 of 6 runs are missing"):
        assert len(Comparison.load(tmp_path).results) == 5
    with pytest.warns(UserWarning, match=f"{kept.name} is missing; making it again"):
        assert len(small("pagie", algorithms="ofgp-elite,ofgp", out=tmp_path, runs=3).results) == 6
    with pytest.raises(InputError, match="seed is 0 there"):
        small("pagie", algorithms="ofgp", out=tmp_path, seed=1)


def test_a_smaller_command_says_what_leaves_the_tables(tmp_path):
    options = {"algorithms": Counting, "evaluations": 8, "out": tmp_path}
    small(Length(), **options, runs=3)
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "1-earlier.svg").write_text("<svg/>")
    with pytest.warns(UserWarning, match=r"leave out finished runs .*\(2 of Counting on length\)"):
        small(Length(), **options, runs=1, figures=True)
    assert (tmp_path / "report.html").read_text().count("data:image/svg") == 3
    assert len(list(tmp_path.glob("runs/*/*"))) == 3


def test_an_interrupted_comparison_carries_on(tmp_path):
    started = []

    class Interrupted(Counting):
        def tell(self, errors):
            started.append(self)
            if len(started) == 3:
                raise KeyboardInterrupt

    options = {"algorithms": Interrupted, "evaluations": 4, "runs": 4, "out": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        small(Length(), **options)
    assert len(small(Length(), **options).results) == 4 and len(started) == 5


def test_tables_stand_beside_other_problems(tmp_path):
    pd.DataFrame({"a": range(8), "y": range(8)}).to_csv(tmp_path / "t.csv")
    problems = ("pagie", "evolve.problems.boolean.parity", str(tmp_path / "t.csv"))
    comparison = small(problems, target="y", algorithms="gp", evaluations=8, runs=1)
    assert comparison.results.problem.tolist() == ["pagie", "parity", "t"]
    assert " ".join(problems) in command(comparison.folder.manifest)


def test_names_stay_text_on_the_callers_axes():
    names = ["$a_$", "_b"]
    comparison = small(Length(), algorithms=[Algorithm(name, Counting, {}) for name in names], evaluations=8)
    left, right = (figure := Figure()).subplots(2)
    plot_finals(comparison.results, ax=left)
    assert [text.get_text() for text in plot_curves(comparison.curves, right).get_legend().texts] == names
    figure.draw_without_rendering()


def test_all_algorithms_face_the_same_instance_in_a_run():
    class Drawn(Length):
        offset = 0.0

        def for_run(self, run, rng):
            instance = Drawn()
            instance.offset = rng.random()
            return instance

        def errors(self, programs):
            return np.full(len(programs), self.offset)

    errors = small(Drawn(), algorithms=[Counting, "ofgp"], evaluations=8).results.train_error
    assert errors[0] == errors[2] != errors[1] == errors[3]


def test_a_users_sampler_gets_a_charged_pilot_and_then_the_priors_help():
    offered = {}

    class Stuck(Counting):
        def __init__(self, language, rng, evaluations=None, context=(), initial_size=1):
            self.language = language
            offered.update(evaluations=evaluations)

        def ask(self):
            return Population.of(self.language, [1] * 500, [1] * 500)

    comparison = small(Length(), algorithms=Algorithm("stuck+profile", Stuck, {}), runs=1)
    row = comparison.results.iloc[0]
    assert 0 < row.pilot_evaluations <= 200
    assert row.pilot_evaluations < row.evaluations < 2000  # it ends when the tiny language has nothing new
    assert offered["evaluations"] == 2000 - row.pilot_evaluations
    assert row.train_error == 0  # its own programs all have 6


def test_a_supplied_profile_is_free_and_sets_nothing_else(tmp_path):
    PROFILE.save(tmp_path / "profile.json")
    names = ["ofgp-elite+profile", "ofgp-elite:context=sibling/parent/depth/uncle:initial_size=9"]
    results = small("pagie", algorithms=names, profile=tmp_path / "profile.json", evaluations=500).results
    assert results.algorithm[0] == "ofgp-elite+profile (supplied)" and not results.pilot_evaluations.any()
    assert results.program[:2].tolist() == results.program[2:].tolist()


def test_typed_settings_and_an_empty_context_change_nothing():
    changes = informed.changes("ofgp-elite+profile:initial_size=5", PROFILE)
    assert {change.setting: change.value for change in changes} == {
        "context": ("sibling", "parent"),
        "extra_context": ("depth", "uncle"),
    }
    context, *_ = informed.changes("ofgp-elite", replace(PROFILE, context=()))
    assert context.value == context.default


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"algorithms": "gp,ofgp-elit"}, "did you mean ofgp-elite"),
        ({"algorithms": "ofgp:alpah=1"}, "did you mean alpha"),
        ({"algorithms": "gp,ofgp:n=0"}, "ofgp:n=0 cannot run on pagie: n must be"),
        ({"algorithms": "gp+profile", "profile": PROFILE}, "nothing to set"),
        ({"algorithms": "ofgp+profile", "evaluations": 1999}, "too small for the pilot"),
        ({"algorithms": "gp,gp"}, "named twice"),
        ({"algorithms": []}, "at least one algorithm"),
        ({"algorithms": [3]}, "an algorithm is"),
        ({"algorithms": "gp", "profile": PROFILE}, "no algorithm uses"),
        ({"runs": 0}, "runs must be"),
        ({"evaluations": 0}, "evaluations must be"),
        ({"seconds": 1}, "only one of them"),
        ({"seconds": float("nan"), "evaluations": None}, "seconds must be"),
    ],
)
def test_bad_input_is_refused_before_any_run(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        small("pagie", out=tmp_path / "new", **options)
    assert not (tmp_path / "new").exists()


def test_a_failing_sampler_is_named_and_finished_runs_are_kept(tmp_path):
    algorithms = [Algorithm("flaky", Counting, {"fail_above": 0.5}), Counting]
    with pytest.raises(
        RunFailed, match=r"flaky failed in run \d on length: ZeroDivisionError: oops"
    ) as failure:
        small(Length(), algorithms=algorithms, runs=8, evaluations=8, out=tmp_path)
    counts = pd.read_csv(tmp_path / "results.csv").algorithm.value_counts()
    assert counts["Counting"] == 8 > counts["flaky"] > 0
    assert len(failure.value.comparison.results) == counts.sum()


def test_runs_with_no_finite_error_are_reported(tmp_path):
    class Hopeless(Length):
        def errors(self, programs):
            return np.full(len(programs), np.nan)

    comparison = small(Hopeless(), algorithms=[Counting, "ofgp"], evaluations=8, out=tmp_path, figures=True)
    assert np.isinf(comparison.standings[["train_error", "test_error"]]).all(axis=None)
