import re
import shutil
from dataclasses import replace
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
from told import on_screen

import popstat
from popstat.informed import Change
from popstat.plots.relations import plot_parents
from popstat.results.findings import artefacts, other_edges, without_descent
from popstat.results.typeset import changed
from popstat.results.typeset_study import profile_source

SMALL = {"runs": 3, "population": 200, "generations": 4, "views": "raw", "controls": "none", "jobs": 1}
BLAMED = "So they seem to be artefacts of common descent"


def text_of(result):
    page = (result.folder.path / "report.html").read_text(encoding="utf-8")
    return " ".join(unescape(re.sub("<[^>]*>", " ", page)).split())


def descent(study):
    return f"{other_edges(study)} {artefacts(study)}".strip()


@pytest.fixture(scope="module")
def uncles(tmp_path_factory):
    return popstat.study("planted-uncle", experiments=200_000, out=tmp_path_factory.mktemp("uncles"), **SMALL)


def test_every_relation_but_the_planted_one_is_put_down_to_descent(uncles):
    kept, lost = descent(uncles).split(". ")[:2]
    assert kept == "Edges to the uncle also occur without descent"
    assert "parent, grandparent" in lost and "sibling" in lost and "uncle" not in lost
    assert BLAMED in descent(uncles)
    for shown in (
        text_of(uncles).partition("How the interactions")[0],
        on_screen(uncles),
        unescape(uncles._repr_html_()),
    ):
        assert artefacts(uncles) in shown


def test_an_edge_that_only_the_prototype_tree_has_is_told_apart(uncles):
    study = popstat.load(uncles.folder.path)
    study.dependency_edges = pd.concat([study.local_edges, study.local_edges.assign(relation="sibling")])
    assert descent(study).startswith(
        "Edges to the uncle also occur without descent. Edges to the sibling occur"
    )
    assert "only between fixed positions" in descent(study)


def test_the_figure_has_the_networks_without_descent(uncles):
    drawn = pd.read_csv(uncles.folder.path / "figures/dependencies.csv")
    assert set(drawn[drawn["view"] == "labels"].relation) == {"uncle"}
    boxes = [text.get_text() for text in plot_parents(uncles.local_edges).texts]
    assert f"uncle\n{uncles.local_edges.bits[0]:.2g} bits" in boxes
    assert "sibling" in boxes


def test_the_report_lists_what_each_sampler_is_given(uncles):
    page = text_of(uncles)
    for setting in "ofgp context uncle, ", "ofgp-elite context uncle, ", "boap relevance uncle 0.":
        assert setting in page
    assert "Its network has the edges of the one without descent" in page
    assert "extra_context" not in page


def test_an_earlier_releases_study_is_described_as_it_is(tmp_path):
    """It made no short searches whatever its budget, and its `context` could be relations that its prior lacked."""
    study = popstat.load(
        shutil.copytree(Path(__file__).parents[1] / "fixtures/format2/study", tmp_path / "study")
    )
    study.testing["budget"] = 500_000
    study.profile = replace(study.profile, context=("uncle",))
    assert without_descent(study).endswith("use more runs or a larger population.")
    assert profile_source(study).endswith("depends on nothing.")


def test_a_null_problem_keeps_no_edge():
    said = descent(popstat.study("null-sum", experiments=50_000, **SMALL))
    assert BLAMED in said and "also occur" not in said


def test_what_the_problem_couples_is_never_put_down_to_descent():
    sizes = SMALL | {"runs": 6, "population": 400, "generations": 15, "views": "local"}
    study = popstat.study("multiplexer", experiments=50_000, trial_runs=0, **sizes)
    assert "But those nodes do interact" in descent(study)
    assert BLAMED not in descent(study) and "so it may miss these too" in descent(study)
    assert "learned from solutions" in profile_source(study)


def test_without_independent_programs_nothing_is_put_down_to_descent(planted):
    page = text_of(planted)
    assert "log the errors" in page and "cannot say which edges" in page and BLAMED not in page
    assert "descent included" in page
    assert "with experiments of at least 25,000" in page  # set as code, without backticks
    assert not planted.folder.has("figures/dependencies.svg")


def test_without_parents_there_is_no_edge_to_speak_of():
    assert not descent(popstat.study("planted-uncle", experiments=25_000, max_parents=0, **SMALL))


@pytest.mark.parametrize("guide", [False, True])
def test_a_comparison_says_when_it_had_no_guide(uncles, guide, tmp_path):
    sizes = {"runs": 1, "population": 50, "evaluations": 100, "jobs": 1, "out": None if guide else tmp_path}
    result = popstat.compare(
        "planted-uncle", algorithms="boap+profile", profile=uncles.profile, guide=guide, **sizes
    )
    assert ("had no guide" in result.summary()) == ("had no guide" in result._repr_html_()) == (not guide)
    assert "relevance: uncle 0." in result.summary()
    if not guide:
        assert "had no guide" in text_of(result) and "relevance uncle 0." in text_of(result)


@pytest.mark.parametrize(
    ("setting", "default", "value", "text"),
    [
        ("initial_sizes", None, {"3": 0.2, "11": 0.5, "25": 0.3}, "from 3 to 25 nodes, most often 11"),
        (
            "relevance",
            None,
            {"parent": 0.0, "slot": 0.1, "uncle": 0.234},
            "uncle 0.23, slot 0.1, the others 0",
        ),
        ("relevance", None, {"parent": 0.0}, "0 for all"),
        ("context", ("parent",), ["uncle", "parent"], "uncle, parent (default: parent)"),
        ("context", None, None, "as by default"),
        ("extra_context", (), [], "none (as by default)"),
    ],
)
def test_a_setting_reads_as_words(setting, default, value, text):
    assert changed(Change(setting, default, value, "")) == text
