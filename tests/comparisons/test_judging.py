"""A comparison judges as a user would: on held-out cases, with ties that tie and all work charged."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from latex import assert_fit_for_a_paper
from scripted import LANGUAGE, SMALL, TRAINING, Script, line, script

from evolve import Language, Numeric, Problem, parse
from evolve.algorithms import Algorithm
from popstat import compare
from popstat.comparisons import RunFailed
from popstat.report.comparison_page import write_comparison_report
from popstat.report.figures import write_figure
from popstat.report.overviews import league_drawings
from popstat.report.repeat import command


def run_of(*texts, **options):
    return compare(line(), algorithms=script(*texts), **SMALL | options).results.iloc[0]


def test_a_success_must_pass_the_test_set():
    comparison = compare(line(), algorithms=script("0.1", "z"), **SMALL)
    run = comparison.results.iloc[0]
    assert (run.train_success, run.success, run.test_error) == (True, False, 1)
    assert "0/1" in comparison.summary() and "fails the test set" in comparison.summary()


@pytest.mark.parametrize("stop_at_success", [False, True])
def test_errors_below_zero_solve_nothing(stop_at_success):
    class Shifted(Problem):
        name, language = "shifted", LANGUAGE

        def errors(self, programs):
            return 1.0 - programs.sizes

    algorithms = [script("(+ x x)", "(+ x (+ x x))", name="far"), script("x", name="zero")]
    comparison = compare(Shifted(), algorithms=algorithms, stop_at_success=stop_at_success, **SMALL)
    results = comparison.results
    assert (results.evaluations[0], results.train_error[0], results["rank"].tolist()) == (12, -4, [1, 2])
    assert not results.success.any() and results.evaluations_to_success.isna().all()
    assert "solution" not in comparison.headline


@pytest.mark.parametrize("stop_at_success", [False, True])
def test_the_test_set_chooses_no_program(stop_at_success):
    run = run_of("z", "(+ x (- x x))", "x", stop_at_success=stop_at_success)
    assert (run.program, run.success) == ("z", False)


def test_a_success_dates_from_when_the_best_program_began_to_pass():
    run = run_of("0.1", "(+ z (- (- x x) (- x x)))", "(+ x (- x x))", "0.2", "x")
    assert (run.program, run.success, run.evaluations_to_success) == ("x", True, 3)
    assert run.repeats == pytest.approx(7 / 12)


def test_the_smallest_exact_program_is_the_best_whatever_its_rounding():
    rounded, exact = "(- (+ x 0.3) 0.3)", "(+ x (- (- x x) (- x x)))"
    assert line().errors(parse([rounded], LANGUAGE))[0] > 0
    assert run_of(exact, rounded).program == rounded

    class Either(Script):
        def __init__(self, language, rng):
            super().__init__(language, rng, [rng.choice([rounded, exact])])

    comparison = compare(line(), algorithms=Either, **SMALL | {"runs": 6})
    assert comparison.results.program.nunique() == 2 and comparison.best.program.item() == rounded


def test_the_overfitter_loses():
    algorithms = [script("(+ z 0.1)", name="overfitter"), script("(+ x 0.2)", name="plain")]
    comparison = compare(line(), algorithms=algorithms, **SMALL | {"runs": 6})
    assert comparison.tests[["effect", "train_effect", "differs"]].to_numpy().tolist() == [[0, 1, True]]
    assert comparison.headline.startswith(
        "On line, the winner is plain. The median test error is 0.2 for plain and 1.1 for overfitter."
    )


def test_where_runs_succeed_their_speed_decides():
    algorithms = [script(*["0.1"] * 9, "x", name="slow"), script("0.1", "(- (+ x 0.3) 0.3)", name="quick")]
    comparison = compare(line(), algorithms=algorithms, **SMALL | {"runs": 6})
    assert (
        "is quick. A solution took a median of 2 evaluations for quick and 10 for slow."
        in comparison.headline
    )
    assert "10 [10, 10]" in comparison.summary()


def test_equals_and_single_runs_have_no_winner():
    algorithms = [script("0.1", name="a"), script("0.1", name="b")]
    assert (
        "no algorithm is clearly best"
        in compare(line(), algorithms=algorithms, **SMALL | {"runs": 6}).headline
    )
    assert "too few runs" in compare(line(), algorithms=[script("x"), algorithms[0]], **SMALL).headline


def test_a_problem_without_a_test_set_says_so(tmp_path):
    comparison = compare(line(test=None), algorithms=script("0.1"), out=tmp_path, **SMALL)
    assert "median training error" in comparison.headline
    for text in (
        comparison.summary(),
        (tmp_path / "report.html").read_text(),
        (tmp_path / "summary.tex").read_text(),
    ):
        assert "no test set" in text


def test_coin_flips_are_never_solved():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30, 4)), columns=list("abcd")).assign(y=rng.integers(2, size=30))
    results = compare(table, target="y", algorithms="patterns", runs=3, evaluations=8000, jobs=1).results
    assert results.train_success.any() and not results.success.any()


def test_a_samplers_own_probe_is_charged_from_its_constructor_on():
    class Peeker(Script):
        def __init__(self, language, rng, probe):
            super().__init__(language, rng, ["x"])
            probe(rng, 5)(self.programs.take([0] * 20))

    run = compare(line(), algorithms=Peeker, **SMALL).results.iloc[0]
    assert (run.evaluations, run.probe_evaluations, run.evaluations_to_success) == (12, 5, 6)


def test_a_budget_in_seconds(monkeypatch):
    clock = [0.0]
    for name in "thread_time", "process_time":
        monkeypatch.setattr(f"time.{name}", lambda: clock[0])

    class Timed(Script):
        def __init__(self, language, rng, texts, pace):
            super().__init__(language, rng, texts)
            self.pace = pace

        def tell(self, errors):
            clock[0] += self.pace

    algorithms = [
        Algorithm("frugal", Timed, {"texts": ["x"], "pace": 4}),
        Algorithm("hasty", Timed, {"texts": ["0.1", "0.2", "x"], "pace": 1}),
    ]
    comparison = compare(line(), algorithms=algorithms, seconds=10, runs=1, jobs=1)
    columns = ["evaluations", "seconds_to_success", "rank"]
    assert comparison.results[columns].to_numpy().tolist() == [[2, 4, 2], [10, 3, 1]]
    assert comparison.curves.query("best_error == 0").groupby("algorithm").seconds.min().tolist() == [4, 3]
    assert "--seconds=10" in command(comparison.folder.manifest)


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    algorithms = [
        script("0.1", "x", name="a_1"),
        script("0.1", "0.3", name="b & c"),
        script("0.1", name="[d]"),
    ]
    problems = [line(f"line {number}%") for number in range(4)]
    out = tmp_path_factory.mktemp("league")
    return compare(problems, algorithms=algorithms, out=out, figures=False, **SMALL | {"runs": 6})


def test_many_problems_give_mean_ranks_and_a_marked_table(league):
    assert league.ranks[["mean_rank", "wins", "losses"]].to_numpy().tolist() == [
        [1, 8, 0],
        [2, 4, 4],
        [3, 0, 8],
    ]
    assert league.friedman.p == pytest.approx(6 / 6**4)
    assert "if it is over 1.66, so the lead over b & c may be chance" in league.headline
    table = (league.folder.path / "league.tex").read_text()
    assert r"line 0\% & \textbf{in 2 evals} & 0.37$^\dagger$ & 0.526$^\dagger$ \\" in table
    assert "Bold marks first place" in re.sub("(?m)^%.*", "", table)


def test_the_report_of_many_problems_opens_with_the_overall_verdict(league):
    for name, drawing in league_drawings(league).items():
        write_figure(league.folder, f"figures/{name}", drawing.table, drawing.images())
    write_comparison_report(league)
    page = (league.folder.path / "report.html").read_text(encoding="utf-8")
    assert (
        page.index("Over 4 problems, the algorithms differ")
        < page.index("<math")
        < page.index("Which differences")
    )
    assert "b & c" not in page and 'href="league.tex"' in page
    assert "critical difference 1.66" in (league.folder.path / "figures/ranks.svg").read_text(
        encoding="utf-8"
    )
    assert_fit_for_a_paper(league.folder.path)


@pytest.mark.parametrize("finished", [0, 2])
def test_failed_runs_leave_a_comparison_that_reads(tmp_path, finished):
    class Picky(Script):
        """Fails at its first batch, on the problems that have so many symbols."""

        def __init__(self, language, rng, symbols):
            super().__init__(language, rng, ["x"])
            self.fails = not finished or len(language) == symbols

        def tell(self, errors):
            assert not self.fails

    small = Numeric("small", Language.of({"+": 2}, ["x"]), TRAINING)
    algorithms = [Algorithm(f"not {size}", Picky, {"symbols": size}) for size in (2, len(LANGUAGE))]
    with pytest.raises(RunFailed) as failure:
        compare(line(), small, algorithms=algorithms, out=tmp_path, figures=False, **SMALL)
    assert len(failure.value.comparison.results) == finished
    assert ("Too few of the 2 problems" if finished else "no runs") in failure.value.comparison.summary()


def test_curves_are_exported_as_iohprofiler_has_them(league):
    folder = league.folder.path / "ioh"
    description = json.loads((folder / "IOHprofiler_f2_a1.json").read_text())
    assert (description["function_name"], description["algorithm"]["name"]) == ("line 1%", "a_1")
    (scenario,) = description["scenarios"]
    assert scenario["runs"][5] == {"instance": 6, "evals": 12, "best": {"evals": 2, "y": 0, "x": []}}
    lines = (folder / scenario["path"]).read_text().splitlines()
    assert [line.split()[0] for line in lines] == ["evaluations", "1", "2", "12"] * 6
