"""What a comparison says and shows, to a reader who has opened no manual."""

import operator
import re
import time

import numpy as np
import pandas as pd
import pytest
from deap import gp
from matplotlib.figure import Figure
from matplotlib.image import imread
from scripted import SMALL, line, script

from evolve import InputError
from evolve.algorithms import ALGORITHMS, Algorithm
from evolve.problems import PROBLEMS, find_problem
from evolve.problems.targets import TargetFormula
from popstat import DeapProblem, compare
from popstat.evidence.league import FriedmanTest
from popstat.plots.comparisons import plot_curves, short_names
from popstat.plots.league import plot_critical_difference
from popstat.report.overviews import league_drawings
from popstat.results.descriptions import SAMPLERS, about_algorithm, about_problem

RIVALS = [script("0.1", name="poor"), script("x", name="good")]


def words(comparison):
    return " ".join(comparison.summary().split())


def deap_problem(evaluate, **options):
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.add, 2)
    return DeapProblem(pset, evaluate, **options)


def test_every_form_begins_with_the_problem_and_the_budget(tmp_path):
    comparison = compare("pagie", algorithms="gp:population=20", runs=2, evaluations=40, jobs=1, out=tmp_path)
    for text in words(comparison), comparison._repr_html_(), (tmp_path / "report.html").read_text():
        assert text.index("2 runs, with a budget of 40 evaluations") < text.index("On pagie, gp")
        assert "find 1/(1 + x^-4) + 1/(1 + y^-4). The error is the RMSE on 676 training cases" in text
        assert text.index("RMSE") < text.index("GP, as ECJ runs it") < text.index("On pagie, gp")


def test_a_boolean_program_is_shown_as_logic():
    comparison = compare("parity", algorithms=script("(or d0 (and d1 d2))"), **SMALL)
    assert "\N{LOGICAL OR}" in comparison._repr_html_() and "max" not in comparison.summary()


def test_each_of_our_algorithms_is_described():
    assert [about_algorithm(Algorithm.find(name)) for name in ALGORITHMS] == [SAMPLERS[n] for n in ALGORITHMS]
    assert "your own sampler (Offers these programs" in about_algorithm(RIVALS[0])


@pytest.mark.parametrize("name", [name for name in PROBLEMS if not re.search(r"-([2-9]|\d\d)$", name)])
def test_each_of_our_problems_is_described_and_a_stated_target_is_the_true_one(name):
    problem = find_problem(name)
    text = about_problem(problem, is_built_in=True)
    assert text.startswith("The task is to") and "<constant>" not in text
    assert "task" not in about_problem(problem, is_built_in=False)  # a user's problem may have the same name
    if (target := re.match(r"The task is to find (.*?)\. The error", text)) and name != "linear":
        inputs = problem.training.interpreter.inputs
        np.testing.assert_allclose(TargetFormula(target[1], list(inputs))(inputs), problem.training.targets)


def test_the_best_program_is_a_solution_even_if_a_loser_found_it(tmp_path):
    made = []

    def lucky(language, rng):
        made.append(rng)
        return RIVALS[0].sampler(language, rng, ["x" if len(made) == 6 else "0.1"])

    algorithms = [Algorithm("lucky", lucky, {}), script("(+ x 0.1)", name="steady"), script("z", name="z")]
    comparison = compare(line(), algorithms=algorithms, **SMALL | {"runs": 6})
    assert comparison.results.success.sum() == 1 and "the winner is steady" in comparison.headline
    assert str(comparison.best_of_all("line")) == "x"
    assert "which lucky found, solves the problem" in words(comparison)
    rows = re.findall(r"(?m)^(lucky|steady|z) +\d", comparison.summary())
    assert rows == ["steady", "lucky", "z"]


@pytest.mark.parametrize(("problems", "needed"), [(1, 4), (4, 5), (12, 6)])
def test_the_runs_that_are_said_to_be_needed_are_just_enough(problems, needed):
    lines = [line(f"line{number}") for number in range(problems)]
    few, enough = (compare(lines, algorithms=RIVALS, **SMALL | {"runs": n}) for n in (needed - 1, needed))
    assert f"it takes at least {needed} of each algorithm" in few.headline and " wins " not in few.summary()
    assert enough.tests.differs.all() and "too few" not in enough.headline


def test_the_problems_that_are_said_to_be_needed_are_just_enough():
    lines = [line(f"line{number}") for number in range(7)]
    assert "it takes at least 7 problems" in compare(lines[:6], algorithms=RIVALS, **SMALL).headline
    assert "the winner is good" in compare(lines, algorithms=RIVALS, **SMALL).headline


def test_a_page_says_that_no_pair_differs(tmp_path):
    equals = [script("0.1", name="a"), script("0.1", name="b")]
    compare(line(), algorithms=equals, out=tmp_path, **SMALL | {"runs": 4})
    assert (
        "No significant difference (p &lt; 0.05) was found in 1 test"
        in (tmp_path / "report.html").read_text()
    )


@pytest.mark.parametrize(("problems", "algorithms"), [(1, 30), (30, 1), (12, 3), (3, 8)])
def test_the_summary_fits_a_screen(problems, algorithms):
    scripts = [script(*["0.1"] * (k % 10), "x", name=f"a sampler, number {k}") for k in range(algorithms)]
    lines = [line(f"line{number}", test=None) for number in range(problems)]
    comparison = compare(lines, algorithms=scripts, **SMALL | {"runs": 2})
    assert len(comparison.summary().splitlines()) <= 38
    assert comparison.headline in words(comparison) and "rank" in comparison.summary()


def test_figures_fit_a_page_when_scaled_to_its_width(tmp_path):
    scripts = [script("(+ x 0.1)", name=f"sampler {number}") for number in range(19)]
    compare(line(), algorithms=scripts, out=tmp_path, **SMALL)
    files = list(tmp_path.glob("figures/*.svg"))
    sizes = [re.search(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', file.read_text()).groups() for file in files]
    assert len(sizes) == 3 and all(345 * float(height) / float(width) < 550.1 for width, height in sizes)


def test_a_maximised_fitness_is_never_negated_for_the_reader(tmp_path):
    problems = [deap_problem(lambda tree: 180.5, maximize=True), line()]
    options = {"algorithms": "gp:population=4", "out": tmp_path, "figures": False}
    comparison = compare(problems, **SMALL | options)
    assert "fitness 180" in (tmp_path / "league.tex").read_text()
    assert "training fitness 180" in (tmp_path / "best.tex").read_text()
    assert "On your DEAP problem, gp:population=4 has a median training fitness of 180" in words(comparison)


def test_a_refusal_tells_the_algorithm_from_the_problem():
    with pytest.raises(InputError, match="the algorithm ofgp:n=0 cannot run on your DEAP problem: n must"):
        compare(deap_problem(len), algorithms="ofgp:n=0", **SMALL)


def test_programs_that_ran_out_of_time_are_counted():
    problem = deap_problem(lambda tree: time.sleep(9) if len(tree) == 31 else 1.0, timeout=0.2)
    large = "ARG0"
    for _ in range(15):
        large = f"(add ARG0 {large})"
    comparison = compare(problem, algorithms=script(large, "ARG0"), **SMALL | {"evaluations": 4})
    assert comparison.results.failed.item() == 0.25
    assert "ran out of time or gave no result: 25.0% for script" in words(comparison)


def test_short_labels_keep_what_tells_them_apart():
    names = [f"gp:population={size}:max_height=6" for size in (100, 500)]
    assert list(short_names(names).values()) == ["gp:population=100…", "gp:population=500…"]
    assert short_names(["gp", names[0]])[names[0]] == "gp:pop…=100:max…=6"
    alike = [f"{'a' * 20}{number}{'b' * 20}" for number in range(3)]
    assert len(set(short_names(alike).values())) == 3 and short_names(alike) == short_names(alike[::-1])


def test_a_long_label_loses_the_word_supplied_unless_that_tells_it_apart():
    names = ["ofgp-elite+frequencies (supplied)", "ofgp+profile (supplied)", "ofgp+profile"]
    first, second, third = short_names(names).values()
    assert (first, third) == ("ofgp-elite+frequencies", "ofgp+profile") and second.endswith("supplied)")


def test_the_key_of_the_curves_covers_neither_them_nor_their_axis():
    curves = compare(line(), algorithms=RIVALS, **SMALL).curves
    figure = Figure((4.6, 2.6), layout="constrained")
    ax = plot_curves(curves, figure.subplots())
    figure.draw_without_rendering()
    key = ax.get_legend().get_window_extent()
    assert 0 <= key.y0 < key.y1 <= ax.xaxis.label.get_window_extent().y0


def test_a_long_label_takes_no_room_from_the_grid_of_places(tmp_path):
    problems, heights = ["quartic", "pagie"], []
    for name in "b", "a_very_long_name_of_an_algorithm":
        rivals = [script("x", name="a"), script("(* x x)", name=name)]
        drawing = league_drawings(compare(problems, algorithms=rivals, **SMALL))["places"]
        (tmp_path / "places.png").write_bytes(drawing.images()["png"])
        is_coloured = np.ptp(imread(tmp_path / "places.png")[..., :3], axis=2) > 0.2
        heights.append(is_coloured.any(axis=1).sum())
    assert heights[1] > 0.8 * heights[0] > 0


def test_the_critical_difference_is_drawn_at_its_length():
    ranks = pd.DataFrame({"algorithm": ["a", "b"], "mean_rank": [1.0, 2.0]})
    ax = plot_critical_difference(ranks, FriedmanTest(2, 2.0, 0.5, 1.39, False), Figure().subplots())
    assert np.ptp(ax.lines[-1].get_xdata()) == pytest.approx(1.39) and ax.get_xlim()[1] >= 2.39
