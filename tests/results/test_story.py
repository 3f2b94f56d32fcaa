"""A study tells one story: what was run, and four questions, each with what to do next."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from told import on_screen, told

import popstat
from popstat.advice.findings import FINDINGS
from popstat.results.passages import DETAIL, LINES, SPARE, WIDTH, Chapter, Passage, as_screen
from popstat.results.reference import about_reference
from popstat.results.story import Story
from popstat.results.typeset_study import starred
from popstat.sources.preview import preview

SMALL = {"population": 100, "generations": 5, "views": "local", "controls": "none", "jobs": 1}


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (80, 2)), columns=["a", "b"])
    table["y"] = 57.3 * table.a**3 * table.b - 400
    out, hints = tmp_path_factory.mktemp("product"), popstat.Hints(scaling="none")
    return popstat.study(
        table,
        target="y",
        solution="57.3*a^3*b - 400",
        hints=hints,
        runs=3,
        experiments=20_000,
        out=out,
        **SMALL,
    )


def log(generations=(0, 1, 2, 3), errors=(4.0, 3.0, 3.0, 3.0), column="error", program="(+ x y)"):
    rows = [
        {"generation": generation, "program": text, column: error + worse}
        for generation, error in zip(generations, errors, strict=True)
        for text, worse in [(program, 0), ("(* x x)", 1)]
    ]
    return pd.DataFrame(rows)


def analysed(table, **options):
    return popstat.analyze(table, views="local", controls="none", jobs=1, **options)


def assert_fits(summary):
    lines = summary.splitlines()
    assert len(lines) <= LINES and max(map(len, lines)) <= WIDTH
    assert len(re.findall(r"^\d\. .*\?$", summary, re.MULTILINE)) == summary.count("\nNext: ") == 4


def test_the_story_opens_with_the_problem_the_set_up_and_the_best_program(product):
    opening = on_screen(product).partition("1. How")[0]
    for fact in "RMSE", "Functions: ", "3 runs of gp", "100 programs", "generations 0 to 5", "No run solved":
        assert fact in opening
    run = product.generations.run[product.generations.best_error.idxmin()]
    assert f"(run {run}, simplified, training error {product.finds[run].program.errors[0]:.4g})" in opening
    assert_fits(product.summary())


def test_the_page_and_the_cell_tell_every_passage(product):
    for html in (product.folder.path / "report.html").read_text(encoding="utf-8"), product._repr_html_():
        unfolded = re.sub("<details.*?</details>", "", html, flags=re.DOTALL)
        whole, shown = (unescape(re.sub("</?code>", "`", text)) for text in (html, unfolded))
        for chapter in Story.of(product):
            assert chapter.question in shown
            assert all(passage.text in shown for passage in chapter.shown)
            assert all(passage.text in whole and passage.text not in shown for passage in chapter.details)
        sections = re.split(r"<h[24][^>]*>\d\. ", unfolded)[1:]
        assert len(sections) == 4 and all(re.search("<svg|<img", section) for section in sections)


def test_the_parts_of_a_formula_are_in_infix_as_it_is(product):
    assert product.parts.set_index("part").formula["(* a b)"] == "a * b"
    assert "(*" not in re.sub(
        "`.*?`", "", told(product).partition("reference solution")[2].partition("block")[0]
    )


def test_the_summary_has_no_word_that_needs_the_manual(product):
    assert not re.search(r"hash|the view|groups of symbols|knock-out|coupl|\bbits\b", on_screen(product))


def test_the_profiles_caption_ranks_what_its_figure_draws(product):
    drawn = pd.read_csv(product.folder.path / "figures/profile.csv").nlargest(1, "bits").iloc[0]
    page = unescape((product.folder.path / "report.html").read_text(encoding="utf-8"))
    assert f"symbol: {drawn.relative} ({drawn.bits:.2f} bits)" in page


def test_a_star_is_not_passed_off_as_an_interaction(product):
    study = popstat.load(product.folder.path)
    stars = {"relation": ["parent", "uncle"], "exceeds": [True, False]}
    study.excess = pd.DataFrame(stars).assign(view="raw", measure="edges", control="hash")
    study.verdicts = pd.DataFrame({"relation": ["parent", "uncle"], "verdict": ["not detected", "real"]})
    assert "detected for parent, despite the star. There is no star for uncle" in starred(study, ["raw"])


def test_every_finding_at_once_with_a_long_program_fits_one_screen(product):
    study = popstat.load(product.folder.path)
    row = study.diagnosis.iloc[[0]]
    study.diagnosed.table = pd.concat([row.assign(finding=name, advice=f"{name}.") for name in FINDINGS])
    study.solution_record["best"] = " + ".join(["a * b"] * 500)
    study.folder.manifest["about_problem"] = "A long description. " * 100
    assert_fits(study.summary())
    assert "Best program" in study.summary() and "Problem: " in study.summary()
    assert told(study).count("Also, ") == len(FINDINGS) - 1


def test_a_log_with_long_names_fits_one_screen():
    assert_fits(analysed(log(program=f"(+ x {'v' * 3000})")).summary())


def test_a_passage_is_shown_whole_or_in_brief_or_not_at_all():
    long = "word " * 2000
    passages = [
        Passage(long, brief="Brief."),
        Passage(long, SPARE),
        Passage("Fits.", SPARE),
        Passage("No.", DETAIL),
    ]
    assert as_screen([Chapter("", passages)], [], "End.") == "Brief.\nFits.\n\nEnd."


def test_one_logged_run_is_not_called_runs_and_snapshots_are_not_called_generations():
    said = on_screen(analysed(log(generations=[0, 10, 20, 40], errors=[3.0] * 4)))
    assert "1 run made elsewhere, 2 programs, 4 snapshots from generations 0 to 40" in said
    assert "The search got no further" in said and "The runs" not in said and "In that run" not in said
    assert "cannot tell whether that error solves" in said and "Next: Give `problem`" in said


def test_a_maximised_fitness_is_told_as_it_was_given():
    said = on_screen(analysed(log(errors=[60, 70, 80, 180], column="fitness"), maximize=True))
    assert "fitness 181): (* x x)" in said and "A higher fitness is better" in said and "-18" not in said


def test_what_cannot_be_tested_comes_with_a_remedy(product):
    study = popstat.load(product.folder.path)
    untested = ["cannot be tested", "the programs allow too few trials"]
    study.verdicts.loc[study.verdicts.relation == "ancestor4", ["verdict", "reason"]] = untested
    assert "too few trials). More runs or taller programs may allow a test." in told(study)


def test_unused_variables_are_joined_by_or(product):
    study = popstat.load(product.folder.path)
    study.solution_record["variables"]["runs"] = [0, 0]
    assert re.search(r"No run's best program uses [ab] or [ab], except in code", told(study))


def test_advice_of_many_generations_says_how_to_save_time(product):
    study = popstat.load(product.folder.path)
    assert "--controls none" not in told(study)
    (study.folder.path / ".last-report.json").unlink()  # which holds the summary
    study.diagnosis.loc[0, "option"] = "--algorithm gp-elite --generations 140"
    assert "`--views local --controls none` will save much time" in on_screen(study)


def test_a_studys_populations_are_read_without_its_statistics_and_controls(tmp_path):
    options = SMALL | {"population": 20, "generations": 1, "controls": "random,hash", "figures": False}
    popstat.study("quartic", runs=2, experiments=0, out=tmp_path, **options)
    populations = tmp_path / "populations"
    for paths in [populations], sorted((populations / "data").iterdir()):
        said = str(preview(*paths))
        assert "2 runs" in said and "json.gz" not in said
    assert "hash (a study's control" in str(preview(populations))


def test_the_page_has_one_name_for_crossover_and_needs_no_variable_named_study(product):
    page = (product.folder.path / "report.html").read_text(encoding="utf-8")
    assert "made by crossover" in page and not re.search("by mate|>mate<", page)
    assert "`popstat.load(FOLDER).ancestry(" in told(product)


def test_the_second_question_names_a_change(product):
    study = popstat.load(product.folder.path)
    assert study.diagnosis.option[0] == "--scaling linear"
    assert "Try linear scaling, as advised above, and see whether more runs" in on_screen(study)
    study.diagnosed.table = study.diagnosis[:0]
    assert re.search("Try a larger population, and see whether .* This advice is untried", told(study))


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"algorithm": "gp:selection=lexicase"}, "gp:selection=lexicase"),
        ({"operators": "point"}, "gp:operators=point"),
    ],
)
def test_a_variant_is_not_passed_off_as_the_original(settings, name):
    study = popstat.study("pagie", runs=1, experiments=0, **SMALL | {"population": 10} | settings)
    assert f"of {name} (by default, gp is Koza's GP" in on_screen(study)
    assert "solves the problem, since `experiments` is too small to check" in on_screen(study)


@pytest.mark.parametrize("is_exact", [True, False])
def test_a_solution_whose_cases_are_hidden_is_not_called_noise(product, is_exact):
    record = product.solution_record | {"has_cases": False, "has_test_set": False}
    record["reference"] = record["reference"] | {"is_exact": is_exact}
    said = about_reference(record, maximized=False)
    assert "noise" not in said and "no held-out cases" in said
    assert ("A better program may exist" in said) == (not is_exact)
